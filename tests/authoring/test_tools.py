import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from strategies import queries, rule_sets
from synthetic import table

import ccp
from ccp.authoring.formatting import formatted


@pytest.mark.parametrize(
    ("text", "place", "severity", "words"),
    [
        ("context mood\nmoood=a | rating +1", (2, 1), "error", 'did you mean "mood"'),
        ("context m\nattributes g\nm=a\n  | m=a ≻ m=b", (3, 1), "error", "attributes after it"),
        ("y∈<5..1> ≻ others", (1, 4), "error", "is empty"),
        ("y∈<5..<5> ≻ others", (1, 4), "error", "is empty"),
        ("m=a ∧ M=b | rating +1", (1, 7), "error", "can never hold"),
        ("t∈<..<5> ∧ t∈<5..> | rating +1", (1, 1), "error", "can never hold"),
        (
            "a=1 ∧ b=2 | g∈<x,y> ≻ g=z\nb=2 ∧ a=1 | g∈<Y,x> ≻ g=z by 2",
            (2, 1),
            "warning",
            "duplicates line 1",
        ),
        ("g∈<a,b> ≻ g=b", (1, 6), "warning", "on both sides"),
        ("y∈<1..5> ≻ y∈<5..9>", (1, 1), "warning", "on both sides"),
        ("g=a ≻ g=NA", (1, 9), "warning", "means unknown"),
        ("m=x | g∈<a,c> ≻ g=b\nm=x | g=b ≻ g=a", (2, 1), "warning", "contradicts line 1"),
        ("g=a ≻ g=b\ng=b ≻ g=c\ng=c ≻ g=a", (3, 1), "warning", "cycle with line 1 and line 2"),
        ("user=ana | rating +1", (1, 1), "error", "[user ID]"),
        ("g=a ≻ g=c#sharp by 2", (1, 9), "warning", "starts a comment"),
        ("country=NA | rating +1", (1, 9), "warning", "means unknown"),
        ("scale 1..5\nmean 7", (2, 1), "warning", "outside the scale"),
        ("method reorder\nrating +1", (2, 1), "warning", "leaves shifts out"),
    ],
)
def test_check_finds(text, place, severity, words):
    (problem,) = ccp.check(text).problems
    assert ((problem.line, problem.column), problem.severity) == (place, severity)
    assert words in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "m=x | g=a ≻ g=b\nm=y | g=b ≻ g=a",
        "g=a ≻ g=b\n[user u]\ng=b ≻ g=a",
        "t∈<..5> ∧ t∈<5..> | y∈<..<5> ≻ y∈<5..>",
    ],
)
def test_check_passes(text):
    assert ccp.check(text).problems == []


def test_check_reports_syntax_and_meaning_together(cli, write):
    assert cli("check film-night.ccp --strict") == (0, "", "")
    write("r.ccp", "g=a ≻ g=a")
    assert (cli("check r.ccp").status, cli("check r.ccp --strict").status) == (0, 1)
    write("r.ccp", "g=a ≻\ny∈<2..1> ≻ others")
    result = cli("check r.ccp --format json")
    assert (result.status, [problem["line"] for problem in result.json["problems"]]) == (1, [1, 2])


def test_the_ratings_give_their_verdict():
    ratings = table(4000, effect=lambda t: (t["mood"] == "sad") * (t["genre"] == "a") * 1.0)
    found = ccp.check(
        "mood=sad | genre=a ≻ genre=b\nmood=sad | others ≻ genre=a\n"
        "mood=glad | genre=a ≻ genre=zz\n"
        "wether=rain | rating +1\nmood=sad | rating +0.1\n[user nobody]\ngenre=a ≻ genre=b",
        ratings,
    )
    assert [e.verdict for e in found.evidence] == [
        "supported",
        "contradicted",
        "too little data",
        "too little data",
        "supported",
        "too little data",
    ]
    sad = ratings.filter(mood="sad")
    a, b = (sad.filter(genre=genre)["rating"] for genre in "ab")
    first = found.evidence[0]
    assert (first.ratings, first.gap) == (len(a) + len(b), approx(a.mean() - b.mean(), abs=1e-5))
    assert first.interval[0] < 1 < first.interval[1]
    messages = " ".join(problem.message for problem in found.problems)
    assert all(
        part in messages
        for part in ("contradict this", "no genre zz", 'did you mean "weather"', 'no user "nobody"')
    )


@given(rule_sets, queries, st.booleans(), st.randoms())
def test_fmt_changes_no_prediction_and_loses_no_comment(rules, query, ascii, rng):
    lines = ccp.dumps(rules).replace(" ∧", "\n and").replace(" |", "\n\n|").splitlines()
    comments = [f'# note "{number}" #' for number in range(len(lines))]
    text = "\n".join(
        line + rng.choice(["", " ", "\n"]) + c for line, c in zip(lines, comments, strict=True)
    )
    result = formatted(text, ascii=ascii)
    assert [line[line.index("#") :] for line in result.splitlines() if "#" in line] == comments
    assert formatted(result, ascii=ascii) == result
    assert ccp.Model(ccp.parse(result)).predict(query) == ccp.Model(rules).predict(query)


def test_fmt_wraps_checks_and_writes(cli, write, folder):
    write("r.ccp", "m in {a}|g in <" + ", ".join(map(str, range(60))) + "> over others\n\n\n")
    assert (
        cli("fmt r.ccp --check").status,
        cli("fmt r.ccp --write").status,
        cli("fmt r.ccp --check").status,
    ) == (1, 0, 0)
    lines = (folder / "r.ccp").read_text().splitlines()
    assert lines[0] == "m=a"
    assert max(map(len, lines)) <= 80
    assert cli("fmt r.ccp --ascii").out.isascii()


def test_fmt_leaves_a_broken_file_alone(cli, write, folder):
    assert cli(f"fmt {write('r.ccp', 'g=a  ≻')} --write").status == 2
    assert (folder / "r.ccp").read_text() == "g=a  ≻"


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


KIDS = {"context": {"company": "kids", "mood": "sad"}}
CARTOON = KIDS | {"item": "Otter Post"}
SAD_RULE = "mood in <sad,tired> | genre=comedy over genre=war by 1.0"


@pytest.mark.parametrize(
    ("query", "expect", "status"),
    [
        (
            CARTOON,
            {
                "rating": 4.4,
                "source": "rules",
                "rule": SAD_RULE,
                "not_rule": "mood=happy | rating +0.4",
            },
            0,
        ),
        (CARTOON, {"rating": 4.3}, 1),
        (CARTOON, {"rating": 4.3, "tolerance": 0.1}, 0),
        (CARTOON, {"rating": [1, 4]}, 1),
        (CARTOON, {"not_rule": SAD_RULE}, 1),
        (CARTOON, {"not_rule": "a=1 | rating +1"}, 1),
        (KIDS, {"order": ["Otter Post", "The Damp"]}, 0),
        (KIDS, {"order": ["The Damp", "Otter Post"]}, 1),
        (KIDS, {"order": ["Tax Day", "Soup for Nine", "Tax Day"]}, 1),
        (KIDS, {"order": ["Otter Post", "Typo Film"]}, 1),
        (CARTOON, {}, 2),
        (CARTOON, {"ratng": 4}, 2),
    ],
)
def test_cases(cli, write, query, expect, status):
    write("c.json", [{"query": query, "expect": expect}])
    assert cli("test film-night.ccp c.json --items films.csv").status == status


@pytest.mark.parametrize("content", ["[]", ""])
def test_no_cases_is_a_failure(cli, write, content):
    assert cli(f"test film-night.ccp {write('c.json', content)}").status == 1
