from hypothesis import given, settings
from hypothesis import strategies as st

from ccp.lsp.document import Checked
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
    in_part = Checked.in_full(old, Tables({})).edited(new)
    assert errors(in_part) == errors(Checked.in_full(new, Tables({})))
