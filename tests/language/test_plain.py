"""The shortcut for long files reads any text exactly as the grammar does without it."""

from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import any_rule_sets, rule_sets

import ccp
from ccp.authoring.findings import mentions_in
from ccp.language import parser
from ccp.language.syntax import lark

PLAIN = """\
mood∈<sad, 1.50> ∧ t∈<-5..<0.5>|genre=a≻genre="b | # c" by 0.6 ∧ y∈<1980..> ≻ others  # why

# A comment
in in <and,by> and by=? | over=others over over in <-1,007> > others and a.b=c-d ≻ A.B=ü
"a b"=1 | rating -0.3
[user u1]  # mine
after=m1
    | item=m2 ≻ item∈<m3,
        m4> ≻ others by 2
rating=1 | rating +1
"""
PIECES = [*' \n#"<>=|∧≻∈,.-?()[]$±_1é\t\xa0', "\n ", "..", "\n\n≻ a=1", "[ranking]\n", "0-"]
PIECES += [" and ", "\nand ", " over ", " in ", " by ", "others", "rating ", "never ", "mean "]


def read(text, small_file):
    with patch.object(parser, "SMALL_FILE", small_file):
        rules, problems = parser.parse_leniently(text, "r.ccp")
    lines = (*rules.rules, *rules.ranking, *rules.constraints)
    spans = [list(mentions_in(line)) for line in lines]
    return [(s, s.comment, s.origin) for s in rules.statements], spans, problems


def assert_same(text):
    assert read(text, 0) == read(text, 1 << 30)


def test_the_usual_layout_takes_the_shortcut():
    assert [token.type for token in lark(plain=True).parse(PLAIN)] == ["PLAIN_LINES"]
    assert_same(PLAIN * 30)


@pytest.mark.parametrize(
    "text", ["a=1 ≻ b=2", "others ≻ others", "[ranking]\nrating +1", 'a=1 ≻ a=2\n" "=1 | rating +1']
)
def test_a_fault_in_a_plain_rule_is_reported_alike(text):
    assert read(text, 0)[2]
    assert_same(text)


@pytest.mark.parametrize("text", ["g∈<a,\n  b > ≻ others", "# c\nand=1 | rating +1"])
def test_odd_layouts(text):
    assert_same(text)


@settings(max_examples=20)
@given(any_rule_sets | rule_sets, st.booleans())
def test_printed_rules(rules, ascii):
    assert_same(ccp.dumps(rules, ascii=ascii))


@settings(max_examples=120)
@given(st.integers(0, len(PLAIN)), st.integers(0, 3), st.sampled_from(["", *PIECES]))
def test_any_edit_of_plain_rules(place, removed, added):
    assert_same(PLAIN[:place] + added + PLAIN[place + removed :])
