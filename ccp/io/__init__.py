"""From bytes to columns of text, whatever the format. Polars is imported only to read a file."""
