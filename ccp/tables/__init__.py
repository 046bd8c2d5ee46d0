"""Tables as people have them. Polars is imported only when a file is read."""
