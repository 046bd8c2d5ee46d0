import logging
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lark import Lark, logger
from strategies import any_rule_sets

import ccp
from ccp import (
    OTHERS,
    UNKNOWN,
    AllOf,
    Constraint,
    Preference,
    Range,
    Rule,
    Selector,
    Variable,
    VariableRange,
)
from ccp.language.needed import Needed
from ccp.language.syntax import grammar_text
from ccp.rules.values import canonical

A_OVER_B = Preference("g", ["a", "b"])


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        (
            "d=1 ∧ p=1 | g∈<1,3> ≻ g∈<6,13>",
            Rule([Selector("d", 1), Selector("p", 1)], [Preference("g", [[1, 3], [6, 13]])]),
        ),
        ("(m=sad) | (g=a) ≻ (g=b)", Rule([Selector("m", "sad")], [A_OVER_B])),
        (
            "m IN {x, y} AND n=? | g in <a> OVER g=b",
            Rule([Selector("m", ["x", "y"]), Selector("n", UNKNOWN)], [A_OVER_B]),
        ),
        ("g∈<a>>g∈<b>", Rule((), [A_OVER_B])),
        ("g=a\xa0≻ G=b # why", Rule((), [A_OVER_B])),
        ("g=a ≻ others ≻ g=b by .50", Rule((), [Preference("g", ["a", OTHERS, "b"], 0.5)])),
        (
            "t∈<..5, -2..<0.5, 7..> | rating -0.3",
            Rule([Selector("t", [Range(None, 5), Range(-2, 0.5, False), Range(7)])], shift=-0.3),
        ),
        (
            'scale="on foot" ∧ "in"="18-25" | rating +1',
            Rule([Selector("scale", "on foot"), Selector("in", "18-25")], shift=1),
        ),
        ("rating=PG ≻ rating=sci-fi", Rule((), [Preference("rating", ["PG", "sci-fi"])])),
        ("android=3D\n  # why\n\n  | g=a ≻ g=b", Rule([Selector("android", "3D")], [A_OVER_B])),
        ("\ufeff[user 196.0]\r\ng=a ≻ g=b\r\n", Rule((), [A_OVER_B], user=196)),
    ],
)
def test_text_gives_rule(text, rule):
    assert ccp.parse(text).rules == (rule,)


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        ("g=a ≻ g=b by +-.4", Rule((), [Preference("g", ["a", "b"], 0, 0.4)])),
        ("g=a ≻ g=b by 0.1 ± 0.4", Rule((), [Preference("g", ["a", "b"], 0.1, 0.4)])),
        (
            "(g=a and h=b) > h=c",
            Rule(
                (),
                [
                    Preference(
                        "g",
                        [
                            AllOf([Selector("g", "a"), Selector("h", "b")]),
                            AllOf([Selector("h", "c")]),
                        ],
                    )
                ],
            ),
        ),
        (
            "[Ranking]\nafter.g=a | g=a ≻ g=b",
            Rule([Selector("after.g", "a")], [A_OVER_B], ranking=True),
        ),
        ("[user u]\n[everyone]\ng=a ≻ g=b", Rule((), [A_OVER_B])),
        (
            "never=1 ∧ only in <2> | first=a ≻ first=b",
            Rule([Selector("never", 1), Selector("only", 2)], [Preference("first", ["a", "b"])]),
        ),
        (
            "[user u]\nm=x | NEVER first=a",
            Constraint("never", [Selector("first", "a")], [Selector("m", "x")], "u"),
        ),
        (
            'only t∈<1..<$hour, $"my day">',
            Constraint(
                "only",
                [Selector("t", [VariableRange(1, Variable("hour"), False), Variable("my day")])],
            ),
        ),
    ],
)
def test_text_gives_statement(text, statement):
    assert ccp.parse(text).statements[-1] == statement


def test_selectors_know_their_span():
    (rule,) = ccp.parse("# top\n  m in {a} ∧ n=b\n | (g=x ∧ h∈<1,\n  2>) ≻ g∈<y, z>").rules
    selectors = [*rule.conditions, *rule.preferences[0].selectors()]
    typed = [rule.origin.text[s.span.start : s.span.end] for s in selectors]
    assert typed == ["m in {a}", "n=b", "g=x", "h∈<1,\n  2>", "g∈<y, z>"]
    assert rule.origin.position(selectors[2].span.start) == (3, 5)


def test_the_papers_example():
    (rule,) = ccp.parse(
        "dominant_emo = 7 ∧ decision = 1\n∧ end_emo = 7 ∧ physical = 1\n"
        "| genre ∈ {1, 3, 7, 8, 10, 19, 21} ≻ genre ∈ {6, 13, 14, 17}\n"
        "∧ actor ∈ {1, 6, 8, 15} ≻ actor ∈ {2, 7, 9, 10, 13}"
    ).rules
    assert [c.name for c in rule.conditions] == ["dominant_emo", "decision", "end_emo", "physical"]
    assert rule.preferences[1] == Preference("actor", [[1, 6, 8, 15], [2, 7, 9, 10, 13]])


def test_rules_know_their_place():
    rules = ccp.parse("# one\n\na=1\n | rating +1\n[user u]\nrating +2", "my.ccp").rules
    assert [(rule.file, rule.line) for rule in rules] == [("my.ccp", 3), ("my.ccp", 6)]


@given(any_rule_sets, st.booleans())
def test_print_then_parse(rules, ascii):
    text = ccp.dumps(rules, ascii=ascii)
    assert ccp.parse(text) == rules
    assert ccp.dumps(ccp.parse(text), ascii=ascii) == text


@given(st.text('ag1 =∈<>≻∧|,."#[]()\n?-'))
def test_any_text_gives_rules_or_located_errors(text):
    try:
        rules = ccp.parse(text)
    except ccp.RuleError as error:
        assert all(1 <= problem.line <= text.count("\n") + 1 for problem in error.problems)
    else:
        assert ccp.parse(ccp.dumps(rules)) == rules


@pytest.mark.parametrize(
    ("text", "column", "words"),
    [
        ("g∈<1,3 ≻ g=2", 8, 'expected "," or ">"'),
        ("a=1 android=2 | rating +1", 5, 'found "android"'),
        ("b!=2 | rating +1", 2, 'there is no "not"'),
        ("age=18-25 | rating +1", 5, "18..25"),
        ("year>2000 | rating +1", 5, "range"),
        ("g=a ≻ g=b by 0,5", 15, "decimals with a point"),
        ("g=a ≻ g=b by -1", 14, "swap the sides"),
        ("g=a ≻ h=b", 7, "one attribute"),
        ('g="a ≻ g=b', 3, "never closed"),
        ("temp>20 | rating +1", 5, "with a range"),
        ("m=a | rating 0.3", 14, "has a sign"),
        ("m=a, n=b | rating +1", 4, "join with"),
        ("g in [a,b] > others", 6, "<a,b>"),
        ("g=comedy > drama", 17, "names the attribute"),
        ("contxt mood", 1, 'declaration "context"'),
        ("method wieghted", 1, 'did you mean "weighted"'),
        ("scale 5..1", 1, "lowest and the highest"),
        ("g=$m ≻ others", 1, "only after never"),
        ("others ≻ others", 1, "only one side"),
    ],
)
def test_errors_speak_plainly(text, column, words):
    with pytest.raises(ccp.RuleError) as caught:
        ccp.parse(f"# fine\n{text}", "r.ccp")
    first, snippet, caret, *_ = str(caught.value).split("\n")
    assert first.startswith(f"r.ccp:2:{column}: ")
    assert (snippet, caret.index("^")) == (f"    {text}", 3 + column)
    assert words in str(caught.value)


def test_all_errors_come_together():
    with pytest.raises(ccp.RuleError) as caught:
        ccp.parse("mean x\na==1\n | g=a ≻ g=b\ng=a ≻ g=b\ng=a ≻\n[user u]\nmean 3")
    assert [problem.line for problem in caught.value.problems] == [1, 2, 5, 7]


def test_grammar_has_no_conflicts(caplog):
    with caplog.at_level(logging.DEBUG, logger.name):
        Lark(grammar_text(), parser="lalr", debug=True)
        assert "conflict" not in caplog.text.lower()
        Lark('start: a\na: a a | "x"', parser="lalr", debug=True)
        assert "conflict" in caplog.text.lower()


@pytest.mark.parametrize(
    ("given_as", "value"),
    [
        (1.0, "1"),
        (" 1.50 ", "1.5"),
        ("007", "007"),
        ("1e3", "1e3"),
        (1e-5, "0.00001"),
        (Decimal("1E+3"), "1000"),
        ("-0.0", "0"),
        ("e\u0301", "é"),
        ("12345678901234567.0", "12345678901234567"),
    ],
)
def test_one_spelling_for_each_value(given_as, value):
    assert canonical(given_as) == value


def test_only_the_sections_asked_for_are_read():
    head = "method weighted\ncontext m\nattributes g\nunknown NA\n"
    body = "".join(f'[user "{n}.0"]\ng=a ≻ g=b by {n}\n' for n in range(2000))
    whole, part = ccp.parse(head + body), ccp.parse(head + body, needed=Needed({"0", "7", "1999"}))
    assert [(r, r.line) for r in part.rules] == [
        (r, r.line) for r in whole.rules if r.user in ("0", "7", "1999")
    ]
    with pytest.raises(ccp.RuleError) as error:
        ccp.parse(head + body.replace("by 7\n", "by\n"), needed=Needed({"0", "7"}))
    assert [(p.line, p.snippet) for p in error.value.problems] == [(20, "g=a ≻ g=b by")]
    # Without the declarations, another user's rule could decide the method.
    assert len(ccp.parse(body, needed=Needed({"7"})).rules) == 2000
