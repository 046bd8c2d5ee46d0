import csv
import io

import pytest

import ccp
from ccp.authoring.listing import listing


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


MIXED = """\
[ranking]
after=m1 | item=m2 ≻ item∈<m3,m4> ≻ others by 9
daypart=morning ∧ after.genre=horror | genre=news ≻ others by 0.8
[user ana]
never item=m1
[everyone]
genre=horror ≻ genre=romance by ±2
item=m2 ≻ item=m3 by 0.1±0.4  # leans to Heat and Up over Jaws; 200 ratings
mood∈<sad,tired> ∧ age∈<18..25> | (genre=comedy ∧ year∈<2000..>) ≻ others by 2
company=2 | only opens∈<..$hour> ∧ genre="film noir"  # ask legal
first genre=jazz
"""
TITLES = {"m1": "Toy Story", "m2": "Heat", "m3": "Jaws 2"}


def test_every_kind_of_line_is_read_and_links_come_last():
    found = listing(ccp.parse(MIXED), titles=TITLES)
    assert [(entry.kind, entry.reading) for entry in found] == [
        (
            "constraint",
            "When company is 2, show only items with opens at most the context's hour "
            "and genre film noir.",
        ),
        ("constraint", "List first items with genre jazz."),
        (
            "rule",
            "When mood is sad or tired and age is between 18 and 25, people prefer "
            "genre comedy with year at least 2000 to the others, by 2.",
        ),
        (
            "theme",
            "People differ in how far they prefer genre horror to romance, "
            "typically by 2 one way or the other.",
        ),
        (
            "theme",
            "People differ in how far each leans to Heat and Up over Jaws, "
            "by 0.1 on average, give or take 0.4.",
        ),
        (
            "ranking",
            "When daypart is morning, after an item with genre horror, "
            "lists favour genre news over the others, by 0.8.",
        ),
        ("constraint", 'For user ana, never show "Toy Story".'),
        (
            "link",
            'After "Toy Story", lists favour first "Heat"; then "Jaws 2" or m4; '
            "then the others, by 9 a step.",
        ),
    ]


@pytest.mark.parametrize(
    ("search", "lines"),
    [
        ("mood=sad", [9]),
        ("MOOD = Tired  age=24", [9]),
        ("mood=sa", []),
        ("age=26", []),
        ("age=25..30", [9]),
        ("2", [10]),
        ("2000", [9]),
        ("200", []),
        ("genre=horror", [7, 3]),
        ("after.genre=horror", [3]),
        ("after=m1", [2]),
        ("item=m1", [5, 2]),
        ("item=toy", [5, 2]),
        ('"toy story" never', [5]),
        ('genre="film noir"', [10]),
        ("user=ana", [5]),
        ("hour", [10]),
        ("legal", [10]),
        ("com", [10, 9]),
        ("nothing=", []),
    ],
)
def test_search_finds_what_a_rule_holds(search, lines):
    assert [e.line for e in listing(ccp.parse(MIXED), search=search, titles=TITLES)] == lines


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        ("--kind link,constraint", [10, 11, 5, 2]),
        ("--context after=m1", [2]),
        ("--context hour", [10]),
        ("--context age=24", [9]),
        ("--attribute genre=horror", [7]),
        ("--search heat --kind link", [2]),
    ],
)
def test_show_takes_titles_from_a_catalogue(cli, write, flags, lines):
    write("i.csv", "item,title\n" + "".join(f"{i},{title}\n" for i, title in TITLES.items()))
    found = cli(f"show {write('r.ccp', MIXED)} --items i.csv --format json {flags}").json
    assert [entry["line"] for entry in found] == lines


def test_show_cuts_a_long_chain_and_refuses_unknown_filters(cli, write):
    write("r.ccp", " ≻ ".join(f"item={n}" for n in range(30)))
    assert cli("show r.ccp").out == (
        "People prefer first item 0; then 1; then 27 more tiers; then 29.\n"
        "  line 1: item=0 ≻ item=1 ≻ … 27 more sides ≻ item=29\n"
    )
    assert 'did you mean "item"' in cli("show r.ccp --attribute itm").err
    assert cli("show r.ccp --kind lnk").status == 2
