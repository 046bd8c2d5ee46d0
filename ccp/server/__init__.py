"""`ccp serve`: the service and the workbench. Needs the `serve` extra."""
