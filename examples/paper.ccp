decision=1 ∧ physical=1 | genre∈<1,3> ≻ genre∈<6,13>
