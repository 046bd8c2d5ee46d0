"""A syntax error names the likely slip."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ccp
from ccp.language.tokens import tokens


def problem_of(line):
    (problem,) = ccp.check(line).problems
    return problem


def mended(line, problem):
    return line[: problem.column - 1] + problem.fix + line[problem.column - 1 + problem.length :]


@pytest.mark.parametrize(
    "marked",
    [
        "genre=a «≻ »genre=b",
        "Genre=a «≻ »genre∈<b,c> by 1",
        "(genre=a) «≻ »(genre=b)",
        "(a=1 ∧ b=2) «≻ »others",
        "genre=a ≻ others «≻ »genre=c",
        "mood=sad | genre=a «≻ »others by 1",
        "mood=sad «| »genre=a ≻ genre=b",
        "mood=sad «| »genre in <a,b> over genre=c",
        "mood=sad ∧ company=kids «| »genre=a > others",
        "mood=sad «| »(a=1 ∧ b=2) ≻ others",
        "mood=sad «| »others ≻ genre=a",
        "mood=sad «| »rating +1",
        "mood=sad «| »never genre=a",
        "mood=sad «∧ »company=kids | genre=a ≻ genre=b",
        "genre=a ≻ genre=b by 1 «∧ »year=1 ≻ year=2",
        "never a=1 «∧ »b=2",
        "genre=a ≻ genre=b «by »0.5",
        "genre=a ≻ others «by »2  # two",
    ],
)
def test_a_missing_sign_is_named_and_put_in(marked):
    before, rest = marked.split("«")
    sign, after = rest.split("»")
    problem = problem_of(before + after)
    assert f'"{sign.strip()}"' in problem.hint
    assert "quotes" not in problem.hint
    assert mended(before + after, problem) == before + sign + after


@pytest.mark.parametrize(
    ("line", "typed", "meant"),
    [
        ("g=a ovr g=b", "ovr", "over"),
        ("m=a adn n=b | rating +1", "adn", "and"),
        ("g=a ≻ g=b bye 1", "bye", "by"),
        ("g=a ≻ othrs by 1", "othrs", "others"),
        ("m=a | frist g=x", "frist", "first"),
        ("m=a | ratng +0.3", "ratng", "rating"),
        ("contxt mood", "contxt", "context"),
    ],
)
def test_a_misspelt_keyword_is_mended(line, typed, meant):
    assert mended(line, problem_of(line)) == line.replace(typed, meant)
    ccp.parse(line.replace(typed, meant))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("g=on foot ≻ others", "double quotes"),
        ("day part=late | rating +1", "double quotes"),
        ("g=a ≻ g=Rocky 2", "double quotes"),
        ("mood sad | rating +1", 'put "="'),
        ("g∈<a b> ≻ others", 'put ","'),
        ("context mood company", 'put ","'),
        ("g∈a ≻ others", 'one value with "="'),
        ("m=a -> g=a ≻ others", 'end with "|"'),
        ("if m=a | rating +1", 'leave out "if"'),
        ("m=a ∧ g=a ≻ g=b", 'in place of the "∧"'),
        ("<<<<<<< on disk", "delete the marks"),
        ("m=a | g=a by 1", "two or more sides"),
    ],
)
def test_where_no_fix_is_clear_there_is_advice(line, words):
    problem = problem_of(line)
    assert words in problem.hint
    assert not problem.fix


@given(st.text('ag1 =∈<>≻∧|,."#[]()?-$'))
def test_tokens_cover_any_line(line):
    found = tokens(line)
    assert "".join("".join(line[t.start : t.end] for t in found).split()) == "".join(line.split())


@pytest.mark.parametrize(
    ("line", "kinds"),
    [
        ("land=in and by=2 | never x∈<..$h>", "name sign value sign name sign number sign keyword"),
        ("scale in <over> > others # x", "name sign sign value sign sign keyword comment"),
        ('context first, "a#b"', "declaration value sign value"),
        ('[user "a ]"] # x', "section comment"),
    ],
)
def test_a_word_is_what_its_place_makes_it(line, kinds):
    assert " ".join(token.kind for token in tokens(line)).startswith(kinds)
