"""No reload, outage or change on disk loses typed work."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from server.browsing import opened, selection, texts, type_at_end

from ccp import FileError
from ccp.authoring.merging import MARKS, merged
from ccp.server.bench.rulefile import RuleFile

RULE = "[everyone]\ngenre=comedy ≻ others by 3\n"


def test_a_draft_outlives_a_reload_an_outage_and_a_change_on_disk(cli, folder):
    file = folder / "film-night.ccp"
    original = file.read_text("utf-8")
    file.write_text(original, "utf-8", newline="\r\n")
    with opened(file.name, "--ratings", "ratings.csv", "--edit") as page:
        before = page.request.post("/eval", data={"item": {"genre": "comedy"}}).json()
        page.fill("#user", "ana")
        page.locator("#contexts select").first.select_option("kids")
        type_at_end(page, RULE)
        page.reload()
        expect(page.locator("#draft")).to_have_value(original + RULE)
        expect(page.locator("#contexts select").first).to_have_value("kids")
        expect(page.locator("#effect")).to_contain_text("For user ana, with company=kids")
        with page.expect_download() as download:
            page.click("#download")
        download.value.save_as("draft.ccp")
        assert (folder / "draft.ccp").read_bytes() == (original + RULE).replace(
            "\n", "\r\n"
        ).encode()
        said = cli(
            "diff film-night.ccp draft.ccp --ratings ratings.csv --user ana --context company=kids"
        )
        assert texts(page, "#effect", ".headline")[0][4:-1] in said.out
        assert page.request.post("/eval", data={"item": {"genre": "comedy"}}).json() == before

        page.route("**/workbench/*", lambda route: route.abort())
        type_at_end(page, "mood=sad |")
        page.locator("#contexts select").first.select_option("alone")
        for box in "#alert", "#ranking", "#heat", "#problems", "#effect":
            expect(page.locator(box)).to_contain_text("The server does not answer.")
        expect(page.locator("#why")).to_be_empty()
        changed = original.replace("mean 3.2", "mean 3.4")
        file.write_text(changed, "utf-8", newline="\r\n")
        page.unroute("**/workbench/*")
        expect(page.locator("#problems")).to_contain_text("error: expected")
        expect(page.locator("#ranking button").first).to_be_visible()

        expect(page.locator("#difference ins")).to_have_text("+mean 3.4")
        expect(page.locator("#save")).to_be_disabled()
        page.click("#keep-both")
        expect(page.locator("#draft")).to_have_value(f"{changed}{RULE}mood=sad |\n")
        page.click("#save")
        expect(page.locator("#draft-state")).to_contain_text("Not saved. The draft has errors.")
        page.fill("#draft", changed + RULE)
        page.keyboard.press("Control+s")
        expect(page.locator("#about")).to_contain_text("7 rules")
        assert file.read_bytes() == (changed + RULE).replace("\n", "\r\n").encode()
        assert page.evaluate("localStorage.length + sessionStorage.length") == 0


def test_a_long_file_that_broke_on_disk_is_mended(folder):
    file, lines = folder / "r.ccp", [f"# {n}\n" for n in range(4500)]
    lines[2500] = "genre=a ≻ others by 1\n"
    file.write_text("".join(lines), "utf-8")
    impatient = "from ccp.server.bench import drafts; drafts.PATIENCE = 0"
    slow = "-c", f"{impatient}; from ccp.cli import main; main()", "serve"
    with opened(file.name, "--edit", program=slow) as page:
        file.write_text("".join(lines).replace("≻ ", "") + "genre=a ≻ others by 2", "utf-8")
        expect(page.locator("#alert")).to_contain_text("The file is broken")
        page.locator("#problems button", has_text="line 2501").click()
        assert selection(page) == "genre=a «»others by 1"
        page.keyboard.insert_text("≻ ")
        # Only a check of the whole draft finds this.
        expect(page.locator("#problems")).to_contain_text("duplicates line 2501")
        page.get_by_label("Next lines").click()
        expect(page.locator("#numbers div").first).to_have_text("4001")
        page.click("#save")
        expect(page.locator("#alert")).to_be_hidden()
        assert file.read_text("utf-8") == "".join(lines) + "genre=a ≻ others by 2"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"a\r\nb\r\n", b"a\r\nnew\r\nb\r\n"),
        (b"\xef\xbb\xbfa\nb\n", b"\xef\xbb\xbfa\nnew\nb\n"),
        (b"a\rb\r", b"a\rnew\rb\r"),
        (b"a\nb\r\n\n", b"a\nnew\nb\r\n\n"),
    ],
)
def test_save_keeps_the_line_ends(tmp_path, old, new):
    (path := tmp_path / "r.ccp").write_bytes(old)
    file = RuleFile(str(path), editable=True)
    text, version, _ = file.read()
    assert file.save(text.replace("b", "new\nb"), version) == file.read()
    assert path.read_bytes() == new


@pytest.mark.parametrize(
    ("editable", "now", "why"),
    [(True, "b", "changed on disk"), (True, "b\0", "not text"), (False, "a", "--edit")],
)
def test_save_refuses(tmp_path, editable, now, why):
    (path := tmp_path / "r.ccp").write_text("a")
    file = RuleFile(str(path), editable)
    version = file.read().version
    path.write_text(now)
    with pytest.raises(FileError, match=why):
        file.save("c", version)
    assert path.read_text() == now


@pytest.mark.parametrize(
    ("disk", "draft", "both"),
    [
        ("A b c", "a b C", ["A", "b", "C"]),
        ("A b c", "a B c", ["A", "B", "c"]),
        ("a b C", "a b c d", ["a", "b", "C", "d"]),
        ("a b c [u] e", "a b c d", ["a", "b", "c", "d", "[u]", "e"]),
        ("a B c", "a X c", ["a", MARKS[0], "B", MARKS[1], "X", MARKS[2], "c"]),
        ("a c", "a X c", ["a", MARKS[0], MARKS[1], "X", MARKS[2], "c"]),
    ],
)
def test_keeping_both(disk, draft, both):
    assert merged(["a", "b", "c"], disk.split(), draft.split()) == (both, MARKS[0] in both)


@given(*[st.lists(st.sampled_from("abcdefg"), max_size=6, unique=True)] * 3)
def test_keeping_both_loses_no_new_line(base, disk, draft):
    assert {*disk, *draft} - {*base} <= {*merged(base, disk, draft).lines}
    assert merged(base, base, draft).lines == merged(base, draft, base).lines == draft
