"""Small texts are read without Polars, and large ones with it, to the same cells."""

import subprocess
import sys
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from ccp import TableError
from ccp.io import body

PIECES = ["a", "b", " ", ",", ";", "\n", '"', '""', '"x,y"', '"x\ny"', "\ufeff", "\u2028"]


def rows_or_error(text, separator, names):
    try:
        columns = body.Body(f"title\n{text}", separator, names, 1, "t.csv").columns()
    except TableError as error:
        return str(error)
    return list(zip(*([c.cells[code] for code in c.codes] for c in columns), strict=True))


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join),
    st.sampled_from(",;"),
    st.sampled_from([["x"], ["x", "y"], ["x", "y", "z"]]),
)
def test_size_changes_no_cell_and_no_message(text, separator, names):
    as_small = rows_or_error(text, separator, names)
    with patch.object(body, "SMALL", 0):
        assert rows_or_error(text, separator, names) == as_small


def test_a_small_table_needs_no_polars(write):
    path = write("t.csv", "user,item,rating\nana,m1,4\n")
    code = f"import ccp, sys; print(len(ccp.read_table({str(path)!r})), 'polars' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "1",
        "False",
    ]
