from hypothesis import given, settings
from hypothesis import strategies as st

import ccp
from ccp.authoring.excerpts import reparsed
from ccp.language.parser import parse_leniently
from ccp.lsp.tables import Tables

# No two of these can duplicate or contradict each other, which only a whole check would see.
LINES = ["", "# note", "mood=sad", "modd=sad", "  | never genre=a", "  ∧ yeer=1"]
LINES += ["only genre∈<a,\n    b>", "genre=a genre=b"]
HEAD = ["context mood,", "    company", "attributes genre, year"]


def errors(checked):
    return sorted((p.line, p.column, p.message) for p in checked.problems if p.severity == "error")


@settings(max_examples=60)
@given(st.lists(st.sampled_from(LINES), max_size=8), st.data())
def test_checking_the_changed_lines_finds_the_errors_of_the_whole(lines, data):
    start = data.draw(st.integers(0, len(lines)))
    typed = data.draw(st.lists(st.sampled_from(LINES), max_size=2))
    edited = [*lines[:start], *typed, *lines[start + data.draw(st.integers(0, 2)) :]]
    old, new = ("\n".join([*HEAD, "[user ana]", *part]) for part in (lines, edited))
    in_part = Tables({}).check(old).edited(new)
    assert errors(in_part) == errors(Tables({}).check(new))


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*LINES, "[ranking]", "mean 3"]), max_size=2), st.data())
def test_an_edit_is_read_as_the_whole_file_would_be(typed, data):
    lines = [*HEAD, "mood=sad", "# why", "  | rating +1", "", "[user ana]", "never genre=a", ""]
    start, gone = data.draw(st.integers(0, len(lines))), data.draw(st.integers(0, 2))
    old, new = "\n".join(lines), "\n".join([*lines[:start], *typed, *lines[start + gone :]])

    def seen(rules, problems):
        return [(s.line, s) for s in (*rules.rules, *rules.constraints)], rules, problems

    assert seen(*reparsed(ccp.parse(old, "f"), old, new, "f")) == seen(*parse_leniently(new, "f"))
