import csv
import io

import pytest


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ("", [7, 9, 8, 10, 11, 14]),
        ("--user ana", [14]),
        ("--context mood", [9, 10]),
        ("--context MOOD=tired", [9]),
        ("--attribute year", [11]),
        ("--attribute genre=war", [9]),
        ("--general --context company", [7, 8]),
    ],
)
def test_show_filters_and_sorts(cli, flags, lines):
    assert [
        entry["line"] for entry in cli(f"show film-night.ccp --format json {flags}").json
    ] == lines


@pytest.mark.parametrize(
    "labels",
    [
        "column,value,label\nGenre,1,Drama\n",
        "genre,name\n1.0,Drama\n",
        "label,note,value,column\nDrama,x,1,genre\n",
    ],
)
def test_show_reads_with_labels(cli, write, labels):
    (row,) = csv.DictReader(
        io.StringIO(cli(f"show paper.ccp --labels {write('l.csv', labels)} --format csv").out)
    )
    assert (
        row["reading"]
        == "When decision is 1 and physical is 1, people prefer genre Drama or 3 to 6 or 13."
    )
