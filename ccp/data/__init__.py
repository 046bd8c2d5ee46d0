"""Ratings and queries in the integer-coded form that the engine and the miner work on."""
