import csv
import io
import json
import subprocess
import sys

import pytest
from hypothesis import given
from pytest import approx
from strategies import queries, rule_sets

import ccp

RULES = "mean 3\nmood=sad | genre=a ≻ genre=b by 1\n"
ASKED = [{"item": {"id": n, "genre": g}, "context": {"mood": "sad"}} for n, g in enumerate("abc")]


@pytest.fixture(autouse=True)
def rules(write):
    write("r.ccp", RULES)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.json", ASKED),
        ("q.jsonl", "\n".join(map(json.dumps, ASKED))),
        (
            "q.jsonl",
            "\n".join(
                json.dumps({"movieId": n, "Mood": "sad", "genre": g}) for n, g in enumerate("abc")
            ),
        ),
        ("q.csv", "item;MOOD;genre\n0;Sad;a\n1;sad;b\n2;sad;c\n"),
    ],
)
def test_forms_of_a_batch(cli, write, name, content):
    write(name, content)
    found = cli(f"eval r.ccp {name} --format json").json
    assert [(f["rating"], f["source"]) for f in found] == [
        (3.5, "rules"),
        (2.5, "rules"),
        (3, "baseline"),
    ]
    rows = list(csv.DictReader(io.StringIO(cli(f"eval r.ccp {name} --format csv").out)))
    assert [(row["genre"], row["prediction"]) for row in rows] == [
        ("a", "3.5"),
        ("b", "2.5"),
        ("c", "3.0"),
    ]
    assert cli(f"eval r.ccp {name}").out.split()[-3:] == ["3.00", "weighted", "baseline"]


def test_one_query_gives_an_object_and_a_list_a_list(cli, write):
    one = cli(f"eval r.ccp {write('q.json', ASKED[0])} --format json").json
    assert cli(f"eval r.ccp {write('q.json', ASKED[:1])} --format json").json == [one]
    assert cli(f"eval r.ccp {write('q.json', [])} --format json").json == []


def test_text_says_where_the_rating_came_from(cli, write):
    assert cli("eval paper.ccp paper.json").out.startswith("4.5  for m9\nFrom the rules and 5 past")
    assert "A baseline, the declared mean" in cli(f"eval r.ccp {write('q.json', ASKED[2])}").out


def test_flags_override_declarations(cli):
    assert (
        cli("eval paper.ccp paper.json --method weighted --format json").json["method"]
        == "weighted"
    )
    assert (
        cli("eval paper.ccp paper.json --use individual --format json").json["source"] == "history"
    )


def test_what_the_query_lacks_is_pointed_out(cli, write):
    result = cli(f"eval r.ccp {write('q.json', {'item': 'm'})}")
    assert "mood, which the context lacks" in result.err
    assert "genre, which the item lacks" in result.err
    assert "mood" in cli(f"eval r.ccp {write('q.csv', 'item,genre' + chr(10) + 'm,a')}").err
    write("q.json", {"item": {"genre": None}, "context": {"mood": None}})
    assert cli("eval r.ccp q.json").err == ""


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"item": "m", "contxt": {}}, 'contxt: unknown key; did you mean "context"'),
        ({"item": "m", "context": {"moood": "sad"}}, 'unknown key "moood"; did you mean "mood"'),
        ({"item": "m", "context": {"genre": "a"}}, '"genre" belongs under "item"'),
        ({"item": "m", "context": ["sad"]}, "context: expected an object"),
        ({"item": {"genre": {"a": 1}}}, "item.genre: expected text"),
        ({"context": {}}, 'needs one "item"'),
        ({"item": "m", "history": [{"item": "x", "rating": "good"}]}, "history[0].rating"),
        ([{"item": "m"}, {"item": "m", "history": 3}], "query 2: history: expected a list"),
        ('{"item": 1, "item": 2}', '"item" is given twice'),
        ('{"item": m}', "q.json, line 1, column 10: broken JSON"),
        ([{"item": "m", "histroy": []}], 'did you mean "history"'),
        ('{"item": NaN}', 'needs one "item"'),
        ('"r.ccp"', "expected an object"),
    ],
)
def test_bad_queries(cli, write, query, message):
    result = cli(f"eval r.ccp {write('q.json', query)}")
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("eval paper.json paper.ccp", "swapped"),
        ("eval ratings.csv query.json", "swapped"),
        ("eval missing.ccp query.json", "cannot read missing.ccp"),
        ("eval r.ccp .", "is a folder"),
        ("eval - -", "only one input"),
        ("eval r.ccp query.json --similarity 101", "from 0 to 100"),
        ("eval r.ccp query.json --fallback usr", 'did you mean "user"'),
        ("evl", 'did you mean "eval"'),
    ],
)
def test_could_not_run(cli, line, message):
    result = cli(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ({"user": "Ana"}, 'did you mean "ana"'),
        ({"context": {"company": "kid"}}, 'did you mean "kids"'),
        ({"context": {"food": "soup"}}, "which the context lacks"),
        ({"item": {"year": "2005-03-01"}}, "not a number"),
    ],
)
def test_doubtful_queries_get_a_note(query, words):
    assert words in " ".join(ccp.Model("film-night.ccp").predict({"item": "m"} | query).notes)


def test_a_row_without_an_item_is_refused(cli, write):
    write("q.csv", "user,item\nana,a\nTotal,\n")
    assert "q.csv, line 3: a query needs an item" in cli("eval r.ccp q.csv").err


def test_csv_output_stays_text(cli, write):
    write("q.csv", 'item,=x,genre\n=1+1,-2.5,"@a,""b"""\n')
    assert list(csv.reader(io.StringIO(cli("eval r.ccp q.csv --format csv").out))) == [
        ["item", "'=x", "genre", "prediction", "source"],
        ["'=1+1", "-2.5", '\'@a,"b"', "3.0", "baseline"],
    ]


def test_a_json_query_needs_no_table_library(folder):
    command = [sys.executable, "-X", "importtime", "-m", "ccp", "eval", "paper.ccp", "-"]
    done = subprocess.run(command, input=(folder / "paper.json").read_bytes(), capture_output=True)
    assert done.stdout.startswith(b"4.5")
    assert b"numpy" in done.stderr
    assert b"polars" not in done.stderr


@given(rule_sets, queries)
def test_contributions_add_up_to_the_rating(rules, query):
    model = ccp.Model(rules)
    found = model.explain(query)
    assert found.prediction == model.predict(query)
    assert sum(part.amount for part in found.contributions) == approx(
        found.prediction.rating, abs=1e-7
    )
    assert [entry.score for entry in found.entries] == sorted(
        (e.score for e in found.entries), reverse=True
    )
    assert sum(entry.asked for entry in found.entries) == 1


def test_explanation_of_the_worked_example(cli):
    found = cli("eval paper.ccp paper.json --explain --format json").json["explanation"]
    assert [(r["file"], r["line"], r["match"]) for r in found["rules"]] == [("paper.ccp", 1, 2)]
    marks = [(e["item"], e["asked"], e["neighbour"]) for e in found["list"][:4]]
    assert marks == [
        ("m1", False, True),
        ("m9", True, False),
        ("m2", False, True),
        ("m3", False, False),
    ]


def test_clipping_and_nearest_misses_are_explained(cli, write):
    write("r.ccp", "scale 1..5\nmean 7\n" + RULES.partition("\n")[2])
    out = cli(
        f"eval r.ccp {write('q.json', ASKED[0] | {'context': {'mood': 'glad'}})} --explain"
    ).out
    assert "needs mood=sad, but it is glad" in out
    assert "-2.00  clipped to the scale" in out
