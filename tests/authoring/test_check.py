import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from strategies import any_rule_sets, ranges, rule_sets, values
from synthetic import table

import ccp
from ccp.authoring.check import Checker
from ccp.rules.membership import MemberIndex, common, shared

PLACES = [
    {"item": "r1", "name": "Luigi", "cuisine": "italian|pizza", "price": 18, "seats": "terrace"},
    {"item": "r2", "name": "Jardin", "cuisine": "french", "price": 85, "seats": "terrace|bar"},
    {"item": "r3", "name": "Green Bowl", "cuisine": "vegan", "price": 14, "seats": "sofa corner"},
]
VISITS = [
    {"user": user, "item": item, "rating": 3 + n // 3, "weather": ["sunny", "rainy"][n % 2]}
    for n, (user, item) in enumerate((u, i) for u in ("ana", "ben") for i in ("r1", "r2", "r3"))
]


def marked(text, problem):
    """The text with the problem's span in «»."""
    lines = text.split("\n")
    line, start = lines[problem.line - 1], problem.column - 1
    end = start + problem.length
    assert problem.snippet == line
    lines[problem.line - 1] = f"{line[:start]}«{line[start:end]}»{line[end:]}"
    return "\n".join(lines)


def only_problem(expected, **tables):
    text = expected.replace("«", "").replace("»", "")
    (problem,) = ccp.check(text, **tables).problems
    assert marked(text, problem) == expected
    return problem


@pytest.mark.parametrize(
    ("text", "severity", "words"),
    [
        ("context m\nattributes g\n«m»=a ≻ others", "error", "attributes after it"),
        ("y∈<«5..1»> ≻ others", "error", "is empty"),
        ("y∈<1, # 5..<5\n  «5..<5»> ≻ others", "error", "is empty"),
        ("never y∈<«5..1»>", "error", "is empty"),
        ("m=a ∧ «M=b» | rating +1", "error", "can never hold"),
        ("m=a ∧ «M=b» | never g=a", "error", "can never hold"),
        ("t∈<..<5> ∧ «t∈<5..>» | rating +1", "error", "can never hold"),
        (
            "a=1 ∧ b=2 | g∈<x,y> ≻ g=z\n«b=2 ∧ a=1 | g∈<Y,x> ≻ g=z by 2» # c",
            "warning",
            "duplicates line 1",
        ),
        ("g=a ≻ g=b\nh=a ≻ h=b ∧ «g=a ≻ g=b»", "warning", "duplicates line 1"),
        ("(a=1 ∧ b=2) ≻ others\n«(b=2 ∧ a=1) ≻ others»", "warning", "duplicates line 1"),
        ("g∈<a,b> ≻ g∈<c,«B»>", "warning", "on both sides"),
        ("y∈<1..5> ≻ y∈<«5..9»>", "warning", "partly on both sides"),
        ("y∈<1..5> ≻ y=«3»", "warning", "on both sides"),
        ("(a=1 ∧ b=2) ≻ («b=2 ∧ a=1»)", "warning", "on both sides"),
        ("(y∈<..5> ∧ «y∈<9..>») ≻ others", "warning", "no item can meet"),
        ("never item=a ∧ «item=b»", "warning", "no item can meet"),
        ("g=a ≻ g=«NA»", "warning", "means unknown"),
        ("m=x | g∈<a,c> ≻ g=b\n«m=x | g=b ≻ g=a»", "warning", "contradicts line 1"),
        ("(a=1 ∧ b=2) ≻ a=3\n«a=3 ≻ (b=2 ∧ a=1)»", "warning", "contradicts line 1"),
        ("g=a ≻ g=b\ng=b ≻ g=c\n«g=c ≻ g=a»", "warning", "cycle with line 1 and line 2"),
        ("[ranking]\nafter=a | g=a ≻ g=b\n«after=a | g=b ≻ g=a»", "warning", "contradicts line 2"),
        ("«user»=ana | rating +1", "error", "[user ID]"),
        ("«user»=ana | never g=a", "error", "[user ID]"),
        ("«after»=m1 | item=m2 ≻ others", "warning", "under [ranking]"),
        ("[ranking]\n«after.genre»=a | never g=a", "warning", "under [ranking]"),
        ("g=a ≻ g=«c»#sharp by 2", "warning", "starts a comment"),
        ("country=«NA» | rating +1", "warning", "means unknown"),
        ("scale 1..5\n«mean 7»", "warning", "outside the scale"),
        ("  «scale 5..1» # c", "error", "the lowest and the highest"),
        ("method reorder\nrating=1 | «rating +1»", "warning", "leaves shifts out"),
        ("method reorder\ng=a ≻ g=b by 1«±0.4»", "warning", "ignores ±"),
        ("method reorder\n«repeats 2»", "warning", 'ignores "repeats"'),
        ("g=a ≻ g=b\n[ranking]\n«g=a ≻ others by 1»", "warning", '"method weighted"'),
        ("never g∈<a,b>\nm=x | only «g=a»", "warning", "remove every item when m=x"),
        ("m=x | only g=a\nn=y | never «g∈<A,b>»", "warning", "contradicts line 1"),
        ("only y∈<..5>\n[user u]\nonly «y∈<6..>»", "warning", "contradicts line 1"),
        ("m=x | first «g=a ∧ y=3»\nnever y∈<1..5>", "warning", "line 2, which removes all"),
        ("context m\nonly y∈<..«$budget»>", "warning", "not declared"),
    ],
)
def test_check_finds(text, severity, words):
    problem = only_problem(text)
    assert problem.severity == severity
    assert words in problem.message


@pytest.mark.parametrize(
    "text",
    [
        "m=x | g=a ≻ g=b\nm=y | g=b ≻ g=a",
        "g=a ≻ g=b\n[user u]\ng=b ≻ g=a",
        "t∈<..5> ∧ t∈<5..> | y∈<..<5> ≻ y∈<5..>",
        'price="$5" ∧ price∈<1..10> | rating +1',
        "g=a ≻ g=b by 1\ng=b ≻ g=a by ±1\ng=a ≻ g=b by ±1\n[ranking]\ng=b ≻ g=a\nh=a ≻ others",
        "(a=1 ∧ b=2) ≻ others\n(a=1 ∧ b=3) ≻ others\n(g=a ∧ g=b) ≻ g=a",
        "context m\n[ranking]\nafter=a ∧ after=b | item=c ≻ others",
        "[ranking]\nafter=a | item=c ≻ others\nafter=A | item=c ≻ others",
        "m=x | never g=a\nm=y | only g=a\nn=z | first g=a",
        "only g=a\nonly g=b\nnever g=?\nonly opens∈<..$hour> ∧ opens∈<$start..>",
        "[user a]\nnever g=a\n[user b]\nonly g=a",
        "context after\nafter=work | rating +1",
    ],
)
def test_check_passes(text):
    assert ccp.check(text).problems == []


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("context weather\n«wether»=sunny | rating +1", "weather"),
        ("context weather\n«wether»=sunny | never cuisine=vegan", "weather"),
        ("«wether»=sunny | never cuisine=vegan", "weather"),
        ("context budget\nonly price∈<..«$budgt»>", "$budget"),
        ("weather=«suny» | never cuisine=vegan", "sunny"),
        ("seats∈<bar,«terace»> ≻ others", "terrace"),
        ("seats in {«sofa_corner»} ≻ others", '"sofa corner"'),
        ("(price∈<..20> ∧ cuisine=«itallian») ≻ others", "italian"),
        ("never «cusine»=vegan", "cuisine"),
        ("attributes price\nnever cuisine=«vgan»", "vegan"),
        ("never item=«luigi»", "r1"),
        ("[ranking]\n«after.cusine»=vegan | item=r1 ≻ others", "after.cuisine"),
        ("[ranking]\nafter.cuisine=«frnch» | item=r1 ≻ others", "french"),
    ],
)
def test_a_slip_comes_with_the_fix_that_mends_it(text, fix):
    tables = {"ratings": VISITS, "items": PLACES}
    problem = only_problem(text, **tables)
    assert problem.fix == fix
    assert "did you mean" in problem.message
    mended = text[: text.index("«")] + fix + text[text.index("»") + 1 :]
    assert ccp.check(mended, **tables).problems == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("mood=sad | seats=«terace» ≻ others", 'did you mean "terrace"'),
        ("[ranking]\nafter=«r9» | item=r1 ≻ others", "no item r9"),
        ("item∈<r1,«a»,b,c> ≻ item∈<d,e,f,g>", "a, b, c, d, e or 2 more"),
        ("never «cuisine=vegan ∧ price∈<50..>»", "holds no item"),
        ("only «price∈<100..>»", "so it removes every item"),
        ("first «price∈<100..> ∧ seats=$seat»", "holds no item"),
        ("never «price∈<10..>»", "removes every item"),
        ("(«cuisine=vegan ∧ seats=bar») ≻ others", "holds no item"),
        ("d=v | only cuisine=vegan\nw=s | only «seats=terrace»", "every item when d=v ∧ w=s"),
        ("never seats=terrace\nd=v | first «cuisine=french»", "removes all that it puts first"),
        ("never item=r1\nnever item=r2\nd=v | never «item=r3»", "together with line 1 and line 2"),
        ("«price»=5 | rating +1", "fixed for each item"),
    ],
)
def test_a_catalogue_alone_shows(text, words):
    assert words in only_problem(text, items=PLACES).message


def test_a_draft_is_checked_against_a_loaded_model(monkeypatch):
    head = "context mood\nattributes price\n"
    checker = Checker(ccp.Model(ccp.parse(head), VISITS, PLACES))
    drafts = [
        head + "weather=suny | never seats=terace\nprice=7 ≻",
        "context weather\nweather=suny | cuisine=vgan ≻ others\n[user anna]\nrating +1",
        'separator cuisine="i"\nnever cuisine=tal',
    ]
    for draft in drafts:
        expected = ccp.check(draft, VISITS, PLACES)
        assert checker.check(draft) == (expected.problems, [])
        assert checker.check(draft, verdicts=True) == expected
    assert [p.fix for p in checker.check(drafts[0]).problems] == ["sunny", "terrace", ""]
    assert "scale" in checker.check("scale 1..2").problems[0].message
    monkeypatch.setattr("ccp.authoring.check.Sources", None)
    assert checker.check(head + "price=18 ≻ others").problems == []


@settings(max_examples=40)
@given(any_rule_sets | rule_sets)
def test_every_finding_points_at_some_text(rules):
    text = ccp.dumps(rules)
    problems = ccp.check(text, items=PLACES).problems
    for problem in problems:
        assert marked(text, problem).replace("«»", "") != text
    assert bool(ccp.check(rules, items=PLACES).problems) == bool(problems)


@given(st.lists(st.lists(values.map(str) | ranges, max_size=3), min_size=2, max_size=4))
def test_sets_share_a_value_exactly_if_the_engine_finds_one_in_two(sets):
    sets = [[m for m in members if isinstance(m, str) or not m.is_empty] for members in sets]
    holders = [[MemberIndex(s).holds(f"{n / 2:g}") for s in sets] for n in range(9)]
    assert bool(shared(sets)) == any(sum(held) > 1 for held in holders)
    assert bool(common(*sets[:2])) == any(held[0] and held[1] for held in holders)


def test_of_very_many_findings_errors_are_kept(monkeypatch):
    monkeypatch.setattr("ccp.authoring.check.MOST_FINDINGS", 2)
    problems = ccp.check("rating +1\n" * 5 + "y∈<2..1> ≻ others").problems
    assert [(p.line, p.severity) for p in problems[:2]] == [(2, "warning"), (6, "error")]
    assert problems[2].message == "and 3 more findings"


def test_mined_rules_pass_strictly_with_their_tables():
    ratings = table(3000, effect=lambda t: (t["mood"] == "sad") * (t["genre"] == "a") * 1.0)
    assert ccp.check(ccp.dumps(ccp.mine(ratings)), ratings).problems == []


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
