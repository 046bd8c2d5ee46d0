"""The docs show what the product does."""

import doctest
import re

import pytest
from transcripts import PAGES, ROOT, rerun

import ccp

DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES)
def test_commands_give_the_output_shown(page, tmp_path):
    text = (ROOT / page).read_text(encoding="utf-8")
    assert "$ ccp" in text
    assert rerun(page, tmp_path) == text


def test_python_gives_the_output_shown(folder):
    failed, attempted = doctest.testfile(
        str(ROOT / "docs/python.md"), module_relative=False, encoding="utf-8"
    )
    assert attempted > failed == 0


def test_rules_shown_are_sound():
    blocks = [
        b for page in DOCS for b in re.findall(r"(?s)```ccp\n(.*?)```", page.read_text("utf-8"))
    ]
    assert blocks
    assert [ccp.check(block).problems for block in blocks] == [[]] * len(blocks)


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8"))
            assert anchor in [
                re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles
            ]
