"""The workbench in a real browser."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import serving

expect.set_options(timeout=20_000)


@contextmanager
def opened(*arguments, address="/", **how):
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    with serving(*arguments, **how) as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )
        page, trouble = browser.new_page(base_url=url), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request", lambda r: r.url.startswith((url, "blob:", "data:")) or trouble.append(r.url)
        )
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        expect(page.locator("#problems li").first).to_be_visible()
        yield page
        assert trouble == []


def texts(page, box, part):
    """Once the box has the answer to the latest question."""
    expect(page.locator(box)).to_have_attribute("aria-busy", "false")
    return page.locator(f"{box} {part}").all_inner_texts()


def type_at_end(page, text):
    page.locator("#draft").press("Control+End")
    page.keyboard.insert_text(text)


def selection(page):
    """The line that the caret is in, with the selection between « and »."""
    expect(page.locator("#draft")).to_be_focused()
    marked = page.locator("#draft").evaluate(
        "({value: v, selectionStart: a, selectionEnd: b}) =>"
        "`${v.slice(0, a)}«${v.slice(a, b)}»${v.slice(b)}`"
    )
    return next(line for line in marked.split("\n") if "«" in line)
