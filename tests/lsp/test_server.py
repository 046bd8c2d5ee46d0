"""`ccp lsp` over a real pipe."""

import shutil
from pathlib import Path

import pytest
from lsp.editing import Editor, applied

import ccp

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
HEAD = "context company, mood\nattributes genre, year\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    shutil.copy(EXAMPLES / "ratings.csv", root)
    (root / "titles.csv").write_text(
        "item,title,genre,studio\nm1,Night <b>Bus,war,ours\nm3,🎬,war,ours\n"
        "m2,Late Tram,science fiction,theirs\n"
    )
    return root


@pytest.fixture(scope="module")
def editor(project):
    editor = Editor(project, settings={"ratings": "ratings.csv", "items": ["titles.csv"]})
    yield editor
    editor.close()


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("rule", "wrong", "right"),
    [
        ("modd=sad | rating -1", "modd", "mood"),
        ("mood=sad\n  | genre∈<horror,comdy> ≻ genre=war by 0.1", "comdy", "comedy"),
        ('never title="🎬" ∧ genre=wat', "wat", "war"),
        ('item="Late Tram" ≻ others by 1', '"Late Tram"', "m2"),
        ("mood=sad genre=comedy ≻ genre=war by 1", "genre", "| genre"),
    ],
)
def test_a_slip_is_marked_exactly_and_mended(editor, rule, wrong, right, end):
    # Python, but no editor, takes these for the end of a line.
    text = f"# \f\u2028\n{HEAD}{rule}\n".replace("\n", end)
    found = editor.open(text)[-1]
    assert editor.marked([found]) == [wrong]
    action = editor.ask("codeAction", range=found["range"], context={"diagnostics": [found]})[0]
    (edit,) = action["edit"]["changes"][editor.uri]
    assert editor.edit(edit["range"], edit["newText"]) == []
    assert editor.text == text.replace(
        rule.replace("\n", end), rule.replace(wrong, right, 1).replace("\n", end)
    )


@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [
        ("‸", {"mood", "genre", "never", "scale"}, {"comedy", "after"}),
        ("mo‸", {"mood"}, {"genre"}),
        ("mood ‸", {"=", "∈"}, {"|"}),
        ("mood=‸ | rating +1", {"sad", "happy", "?"}, {"comedy"}),
        ("mood=sad ‸", {"|", "∧"}, {"by"}),
        ("mood=sad ∧ ‸", {"company"}, {"genre"}),
        ("mood=sad | ‸", {"genre", "item", "rating", "only"}, {"company"}),
        ("mood=sad\n  | genre∈<war,\n    sc‸", {'"science fiction"'}, {"war"}),
        ("genre=war ov‸", {"≻"}, {"∧"}),
        ("genre=war over ‸", {"genre", "others"}, {"year"}),
        ("genre=war > others ‸", {"by", "∧"}, {"|"}),
        ("item=tram‸", {"m2"}, {"m1"}),
        ("never ‸", {"studio", "item"}, {"mood"}),
        ("only studio=‸", {"ours", "$mood"}, {"war"}),
        ("only studio=$whose\nwhose=‸", {"ours"}, {"war"}),
        ("method ‸", {"weighted", "reorder"}, {"mood"}),
        ("[‸", {"ranking]", "user "}, {"mood"}),
        ("[user a‸]", {"ana"}, {"ranking"}),
        ("[ranking]\n‸", {"after", "after.genre", "repeats"}, {"rating", "scale"}),
        ("[ranking]\nafter.genre=‸", {"war"}, {"m1"}),
        ("# mood=‸", set(), {"sad", "mood"}),
    ],
)
def test_completion(editor, typed, offered, not_offered):
    editor.open(HEAD + typed)
    labels = {item["label"] for item in editor.ask("completion", position=editor.cursor)["items"]}
    assert offered <= labels
    assert not labels & not_offered


@pytest.mark.parametrize(
    ("typed", "result"),
    [
        ("genre=war ov‸", "genre=war ≻"),
        ('genre="science f‸" ≻ others', 'genre="science fiction" ≻ others'),
        ("[user an‸", "[user ana]"),
    ],
)
def test_a_completion_replaces_what_was_typed(editor, typed, result):
    editor.open(typed)
    edit = editor.ask("completion", position=editor.cursor)["items"][0]["textEdit"]
    assert applied(editor.text, edit["range"], edit["newText"]) == result


def test_hover(editor, project):
    def said(text):
        editor.open(HEAD + text)
        found = editor.ask("hover", position=editor.cursor)
        assert not found or found["contents"]["kind"] == "plaintext"
        return found and found["contents"]["value"]

    rule = "company=kids\n  | genre=animation ≻ ‸genre=horror by 1"
    (evidence,) = ccp.check(rule.replace("‸", ""), project / "ratings.csv").evidence
    assert "When company is kids, people prefer" in said(rule)
    assert f"supported: {evidence.ratings} ratings, gap {evidence.gap:+.2f}" in said(rule)
    assert "user ana prefers" in said("broken |\n[user ana]\n‸genre=war ≻ others").lower()
    assert said("never item∈<m2,m‸1>").startswith("m1: Night <b>Bus")
    assert '"Late Tram"' in said("‸first item=m2")
    assert "highest rating" in said("sca‸le 1..5")
    assert said("rating +1  # no‸te") is None


def test_formatting(editor):
    editor.open("mood in {sad}|genre=war over others   # why\r\n\r\n\r\nrating+1")
    (edit,) = editor.ask("formatting", options={"tabSize": 4, "insertSpaces": True})
    editor.edit(edit["range"], edit["newText"])
    assert editor.text == "mood=sad | genre=war ≻ others  # why\r\n\r\nrating +1\r\n"
    assert editor.ask("formatting", options={"tabSize": 4, "insertSpaces": True}) == []
    editor.open("mood=sad  |")
    assert editor.ask("formatting", options={"tabSize": 4, "insertSpaces": True}) is None


def test_outline_and_colours(editor):
    editor.open('mean 3\n[user ana]  # 🎬\nmood="🎬"  # x\n  | rating +1\n\nnever genre=$mood')
    mean, section = editor.ask("documentSymbol")
    assert (mean["name"], section["name"]) == ("mean 3", "[user ana]")
    assert [(s["name"], s["range"]["end"]["line"]) for s in section["children"]] == [
        ('mood="🎬" | rating +1', 3),
        ("never genre=$mood", 5),
    ]
    legend = editor.capabilities["semanticTokensProvider"]["legend"]["tokenTypes"]
    data, line, start, colours = editor.ask("semanticTokens/full")["data"], 0, 0, {}
    for lines, step, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, start = line + lines, step if lines else start + step
        ends = ({"line": line, "character": at} for at in (start, start + length))
        (text,) = editor.marked([{"range": dict(zip(("start", "end"), ends, strict=True))}])
        colours[text] = legend[kind]
    assert colours.items() >= {
        ("mean", "keyword"),
        ("3", "number"),
        ("[user ana]", "namespace"),
        ("mood", "property"),
        ('"🎬"', "string"),
        ("# x", "comment"),
        ("|", "operator"),
        ("$mood", "parameter"),
    }


def test_a_very_long_file_is_coloured_only_in_view(editor):
    editor.open("\n" * 10_000 + "only item∈<1,2,3,4,5>‸")
    assert editor.ask("semanticTokens/full") is None
    in_view = {"start": editor.cursor | {"character": 0}, "end": editor.cursor}
    data = editor.ask("semanticTokens/range", range=in_view)["data"]
    assert (data[0], data[2::5]) == (10_000, [4, 4, 1, 1, 9, 1])


def test_tables_follow_the_settings_and_the_disk(tmp_path):
    editor = Editor(tmp_path, "--items", str(tmp_path / "films.csv"), "--stdio")
    (found,) = editor.open("genre=war ≻ others‸")
    assert "cannot read" in found["message"]
    at_end = {"start": editor.cursor, "end": editor.cursor}
    for genre, marks in ("wars", ["war"]), ("war", []):
        (tmp_path / "films.csv").write_text(f"item,genre\nm1,{genre}\n")
        found = editor.edit(at_end, " ")
        while editor.marked(found) != marks:
            found = editor.diagnostics()
    (tmp_path / "other.csv").write_text("item,genre\nm1,jazz\n")
    editor.send("workspace/didChangeConfiguration", settings={"ccp": {"items": "other.csv"}})
    while editor.marked(found) != ["war"]:
        found = editor.diagnostics()
    editor.send("textDocument/didClose", textDocument={"uri": editor.uri})
    assert editor.diagnostics() == []
    editor.close()


def test_changed_lines_come_first_and_the_whole_file_follows(tmp_path):
    editor = Editor(tmp_path, before="from ccp.lsp import checking; checking.PATIENCE = 0")
    filler = "".join(f"mood=m{n} | rating +1\n" for n in range(300))
    assert editor.marked(editor.open(f"{HEAD}{filler}‸\nyeer=1 ≻ others")) == ["yeer"]
    at_cursor = {"start": editor.cursor, "end": editor.cursor}
    found = editor.edit(at_cursor, "mood=m7 | rating +1\ngenr=a ≻ others\n")
    assert editor.marked(found) == ["genr", "yeer"]
    assert editor.marked(editor.diagnostics()) == ["mood=m7 | rating +1", "genr", "yeer"]
    editor.close()
