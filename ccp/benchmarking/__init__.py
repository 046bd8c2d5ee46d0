"""`ccp benchmark`: the rules beside baselines, on any table. Needs the `benchmark` extra."""
