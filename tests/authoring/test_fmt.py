from hypothesis import given
from hypothesis import strategies as st
from strategies import queries, rule_sets

import ccp
from ccp.authoring.formatting import formatted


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
