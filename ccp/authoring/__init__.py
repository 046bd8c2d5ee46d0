"""Tools for the person who writes rules: check, format, read and test them."""
