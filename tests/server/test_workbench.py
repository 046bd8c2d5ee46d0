import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright
from serving import serving

MARKUP = "<img src=x onerror=document.title='run'>"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("chromium is not on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--disable-background-networking"]
        )


@contextmanager
def opened(browser, *arguments):
    with serving(*arguments) as url, browser.new_context(base_url=url) as context:
        page, trouble = context.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on(
            "request", lambda r: r.url.startswith((url, "blob:", "data:")) or trouble.append(r.url)
        )
        page.goto("/")
        expect(page.locator("#after li").first).to_be_visible()
        yield page
        assert trouble == []


def test_from_ranking_to_rule_by_keyboard(browser, folder):
    with opened(browser, "film-night.ccp", "--ratings", "ratings.csv") as page:
        page.fill("#user", "ana")
        page.locator("#contexts select").first.press("k")
        expect(page.locator("#ranking li").first).to_contain_text(
            "genre=animation when company=kids"
        )
        page.locator("#ranking button", has_text="Otter Post").press("Enter")
        expect(page.locator("#why-title")).to_contain_text("Otter Post")
        expect(page.locator("#why .asked")).to_contain_text("Otter Post")
        expect(page.locator("#heat tr", has_text="company kids")).to_contain_text("+1.20")
        page.fill("#filter-user", "ana")
        expect(page.locator("#rules li")).to_have_count(1)
        page.locator("#why button", has_text="genre=animation").press("Enter")
        expect(page.locator("#rule-7")).to_be_focused()
        page.select_option("#filter-context", "mood")
        page.fill("#search", "comedy")
        expect(page.locator("#rules li")).to_have_count(1)
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_draft_changes_only_the_page(browser, folder):
    with opened(browser, "film-night.ccp") as page:
        before = page.request.post("/eval", data={"item": {"genre": "war"}}).json()
        page.fill("#draft", "genre=war")
        expect(page.locator("#problems")).to_contain_text("line 1 error: expected")
        page.get_by_label("Insert ≻").click()
        page.keyboard.type("others by 2")
        expect(page.locator("#problems")).to_have_text("No problems.")
        expect(page.locator("#after li").first).to_contain_text("genre=war")
        expect(page.locator("#before li").first).not_to_contain_text("genre=war")
        assert page.request.post("/eval", data={"item": {"genre": "war"}}).json() == before
        with page.expect_download() as download:
            page.click("#download")
        assert download.value.path().read_text() == "genre=war ≻ others by 2"
        (folder / "film-night.ccp").write_text("g=a ≻ g=b")
        expect(page.locator("#about")).to_contain_text("1 rule ·")
        expect(page.locator("#draft")).to_have_value("genre=war ≻ others by 2")


def test_data_stays_text(browser, write):
    write("r.ccp", f'"c{MARKUP}"="{MARKUP}" | "a{MARKUP}"="{MARKUP}" ≻ others by 1 # {MARKUP}')
    write(
        "t.csv",
        f"user,item,rating,c{MARKUP},a{MARKUP}\n" + ",".join([MARKUP, MARKUP, "4", MARKUP, MARKUP]),
    )
    with opened(browser, "r.ccp", "--ratings", "t.csv") as page:
        page.fill("#user", MARKUP)
        page.locator("#contexts select").select_option(MARKUP)
        page.fill("#draft", f'"{MARKUP}"')
        for part in "#ranking", "#why table", "#heat", "#rules", "#before":
            expect(page.locator(part)).to_contain_text(MARKUP)
        assert (page.locator("img").count(), page.title()) == (0, "ccp workbench")
