"""The task of making a top 10 from the whole catalogue."""
