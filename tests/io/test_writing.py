"""Many rows are written as few are."""

import numpy as np

from ccp.io import writing
from ccp.io.table import Column


def test_many_rows_are_the_same_text(monkeypatch):
    cells = ["", '"a,""b"""', "'=1", "né", '"x\ny"', "\ud800"]
    columns = [Column("", cells, np.arange(6)[::-1]), np.array([4, 0.5, -1.123456789, 0, 1e6, 3.3])]
    monkeypatch.setattr(writing, "ROWS_AT_ONCE", 4)
    few = "".join(writing.joined(columns, 6)).encode(errors="backslashreplace")
    assert few.startswith(b'\\ud800,4.0\n"x\ny",0.5\n') and few.endswith(b"\n,3.3\n")
    monkeypatch.setattr(writing, "MANY_ROWS", 0)
    assert "".join(writing.joined(columns, 6)).encode() == few
