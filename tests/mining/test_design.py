"""A design in stretches and bundles is the matrix that it stands for."""

import numpy as np
import pytest
from pytest import approx

from ccp.engine.solver import Coordinates, solve
from ccp.mining.design import SCIPY_FROM, Block, Stretched


def coordinates(matrix):
    return Coordinates(*matrix.nonzero(), *matrix.shape)


@pytest.mark.parametrize("table_rows", [0, SCIPY_FROM])
@pytest.mark.parametrize("own_effects", [1, 5])
def test_products_and_the_solution_are_those_of_the_dense_matrix(table_rows, own_effects):
    rng = np.random.default_rng(0)
    bundles, own = rng.random((3, 4)) < 0.5, rng.random((9, own_effects)) < 0.4
    of_row = np.eye(3)[rng.integers(3, size=9)]
    own[4] = False  # a stretch of one row, without an entry
    dense = np.hstack([of_row @ bundles, own])
    rows, effects = [slice(0, 4), slice(4, 5), slice(5, 9)], dense.shape[1]
    blocks = [
        [
            Block.of(coordinates(of_row[some]), slice(-3, None), table_rows),
            Block.of(coordinates(own[some]), slice(4, effects), table_rows),
        ]
        for some in rows
    ]
    design = Stretched(rows, blocks, effects, coordinates(bundles))
    x, y, ridge = rng.random(effects), rng.random(9), np.full(effects, 0.5)
    assert design.matvec(x) == approx(dense @ x)
    assert design.rmatvec(y) == approx(y @ dense)
    assert design.gram_diagonal() == approx(np.diag(dense.T @ dense))
    exact = np.linalg.solve(dense.T @ dense + np.diag(ridge), y @ dense)
    assert solve(design, ridge, y @ dense, 1e-12) == approx(exact)
