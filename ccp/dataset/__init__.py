"""From columns and queries to the coded rows that the engine and the miner work on."""
