import pytest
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


def test_fmt_keeps_an_edit_that_is_made_while_it_runs(cli, write, folder, monkeypatch):
    def interrupted(text, *rest, **flags):
        write("r.ccp", text + "never g=c\n")
        return formatted(text, *rest, **flags)

    monkeypatch.setattr("ccp.authoring.formatting.formatted", interrupted)
    status, _, err = cli(["fmt", write("r.ccp", "g=a  over g=b\n"), "--write"])
    assert (status, "changed in the meantime" in err) == (2, True)
    assert (folder / "r.ccp").read_text() == "g=a  over g=b\nnever g=c\n"
    assert not list(folder.glob(".r.ccp*"))


@pytest.mark.parametrize("rule", ["g=crème  over g=b", "g=a  ≻ g=b"])
def test_fmt_refuses_utf8_with_a_byte_of_another_encoding(cli, write, folder, rule):
    data = f"{rule}\n".encode() + "# café\n".encode("cp1252")
    status, _, err = cli(["fmt", write("r.ccp", data), "--write"])
    assert (status, "line 2 has a byte of another encoding" in err) == (2, True)
    assert (folder / "r.ccp").read_bytes() == data


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_fmt_rewrites_a_file_of_one_encoding_as_utf8(cli, write, folder, encoding):
    assert cli(["fmt", write("r.ccp", "g=crème over g=b".encode(encoding)), "--write"]).status == 0
    assert (folder / "r.ccp").read_bytes() == "g=crème ≻ g=b\n".encode()


def test_fmt_writes_through_a_link_and_refuses_a_loop(cli, write, folder):
    (folder / "link.ccp").symlink_to(write("r.ccp", "g=a over g=b"))
    assert cli("fmt link.ccp --write").status == 0
    assert (folder / "link.ccp").is_symlink()
    assert (folder / "r.ccp").read_text("utf-8") == "g=a ≻ g=b\n"
    (folder / "loop.ccp").symlink_to("loop.ccp")
    status, _, err = cli("fmt loop.ccp --write")
    assert (status, "cannot read loop.ccp" in err) == (2, True)
