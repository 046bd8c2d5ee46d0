"""What the workbench shows. The page only draws it."""
