import numpy as np
import pytest
from scipy import sparse

from ccp.mining.ranking.matrices import strongest


@pytest.mark.parametrize("most", [0, 1, 3, 40])
def test_the_strongest_entries_of_short_and_long_rows(most):
    rng = np.random.default_rng(0)
    dense = rng.integers(1, 9, (12, 30)) * (rng.random((12, 30)) < np.linspace(0, 1, 12)[:, None])
    best = strongest(sparse.csr_array(dense.astype(np.float32)), most)
    for row, own in zip(dense.tolist(), np.split(best.indices, best.indptr[1:-1]), strict=True):
        by_size = sorted(np.flatnonzero(row), key=lambda column: -row[column])
        assert own.tolist() == by_size[:most]
