"""From ratings to rule objects. docs/mining.md describes the steps."""
