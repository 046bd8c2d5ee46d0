"""What the workbench shows is what the commands say."""

import re

import polars as pl
import pytest
from playwright.sync_api import expect
from server.browsing import opened, selection, texts, type_at_end
from synthetic import table

MARKUP = "<img src=x onerror=document.title='run'>"

TYPED_RULES = """\
context mood, age, heat
traits age
attributes genre, year
mood∈<sad,tired> | genre=g1 ≻ genre=g2 by 1
mood=? | rating -0.25
age∈<18..30> | genre=g2 ≻ others by 0.2
heat∈<..<0> | rating +0.1
year∈<1980..1999> ≻ others by 0.5
year∈<1990..> ≻ year=1985 by 0.3
genre=g3 ≻ genre=g4 by ±0.4
mood=sad | never genre=g5
[ranking]
mood=sad | genre=g6 ≻ others by 2
"""


@pytest.fixture
def typed(write):
    """Whole numbers as ids, some of them too long for JavaScript, and more values than a page."""
    items = [2**60 + n for n in range(45)]
    genres, titles = ([f"{word}{n}" for n in range(45)] for word in ("g", "Film "))
    pl.DataFrame(
        {"item": items, "title": titles, "genre": genres, "year": range(1970, 2015)}
    ).write_parquet("i.parquet")
    rows = {"user": [17, 17, 28], "item": items[7:10], "rating": [5, 2, 3], "age": [24, 24, 60]}
    pl.DataFrame(rows | {"mood": ["sad", "tired", "glad"]}).write_parquet("r.parquet")
    filler = "".join(f"[user {n}]\nrating +0.{n}\n" for n in range(100, 160))
    return [write("r.ccp", TYPED_RULES + filler), "--ratings", "r.parquet", "--items", "i.parquet"]


@pytest.fixture
def mined(cli):
    def effect(t):
        return (t["company"] == "kids") * (t["genre"] == "a") - (t["mood"] == "sad") * 0.6

    table(3000, effect=effect).write_csv("t.csv")
    assert cli("mine t.csv -o r.ccp").status == 0
    return ["r.ccp", "--ratings", "t.csv"]


def probes(label):
    """Values that a heading of the map stands for: of a range, both of its ends."""
    if label == "unknown":
        return [None]
    if not (ends := re.fullmatch(r"([-\d]*)\.\.(<?)([-\d]*)", label)):
        return [label]
    low, is_open, high = ends.groups()
    return [low or -5000, int(high or 5000) - 0.001 * bool(is_open)]


def hold_map_to_eval(page, cli, write, arguments, attribute, by, user=None):
    page.select_option("#heat-attribute", attribute)
    page.select_option("#heat-by", by)
    columns, rows = (texts(page, "#heat", f"th[scope={scope}]") for scope in ("col", "row"))
    cells = iter(texts(page, "#heat", "td[class]"))
    shown, queries = [], []
    for row in rows:
        for column, cell in zip(columns, cells, strict=False):
            for value, case in ((v, c) for v in probes(row) for c in probes(column)):
                shown.append(float(cell.replace("·", "0").replace("−", "-")))
                queries.append({"user": user, "context": {by: case}, "item": {attribute: value}})
    asked = [arguments[0], write("q.json", queries), *arguments[1:]]
    explained = [
        e["explanation"] for e in cli(["eval", *asked, "--explain", "--format", "json"]).json
    ]
    added = [sum(c["amount"] for c in e["contributions"] if c["kind"] == "rule") for e in explained]
    assert shown == pytest.approx(added, abs=0.0051)
    assert len(set(shown)) > 1
    return rows


def hold_search_to_show(page, cli, arguments, search, flag):
    page.fill("#search", search)
    listed = cli(["show", arguments[0], flag, search, "--format", "json"]).json
    assert texts(page, "#rules", "button") == [f"edit line {e['line']}" for e in listed[:50]]
    return len(listed)


def test_mined_rules(cli, write, mined):
    with opened(*mined, address="/?user=3") as page:
        hold_map_to_eval(page, cli, write, mined, "genre", "company", user="3")
        hold_map_to_eval(page, cli, write, mined, "country", "mood", user="3")
        assert hold_search_to_show(page, cli, mined, "company=kids", "--context")
        assert hold_search_to_show(page, cli, mined, "genre=a", "--search")
        asked = [
            "recommend",
            "r.ccp",
            write("q.json", {"user": "3"}),
            *mined[1:],
            "--format",
            "json",
        ]
        best = cli(asked).json
        assert texts(page, "#ranking", ".number") == [f"{e['total']:.2f}" for e in best]
        assert texts(page, "#why", ".waterfall .number")[-1] == f"{best[0]['total']:.2f}"


def test_a_typed_table(cli, write, typed):
    with opened(*typed, address="/?user=17") as page:
        years = hold_map_to_eval(page, cli, write, typed, "year", "mood", user=17)
        assert years == [
            "..<1980",
            "1980..<1985",
            "1985",
            "1986..<1990",
            "1990..1999",
            "2000..",
            "unknown",
        ]
        hold_map_to_eval(page, cli, write, typed, "year", "heat", user=17)
        first = hold_map_to_eval(page, cli, write, typed, "genre", "age", user=17)
        page.get_by_label("Next rows").click()
        assert len({*first, *texts(page, "#heat", "th[scope=row]")}) == 46
        for search, found in ("g44", ["g44"]), ("none", []):
            page.fill("#heat-search", search)
            assert texts(page, "#heat", "th[scope=row]") == found
        expect(page.locator("#heat table")).to_be_visible()
        page.select_option("#heat-by", "mood")
        page.select_option("#heat-measure", "lists")
        assert [cell for cell in texts(page, "#heat", "td[class]") if cell != "·"] == ["+2.00"]

        page.get_by_label("Next rules").click()
        assert len(texts(page, "#rules", "li")) == 69 - 50
        assert hold_search_to_show(page, cli, typed, "age=24", "--context") == 1
        assert hold_search_to_show(page, cli, typed, "0.5", "--search") == 0
        assert hold_search_to_show(page, cli, typed, "mood=sad", "--context") == 3
        assert texts(page, "#rules", ".tag") == ["constraint", "ranking"]

        expect(page.get_by_label("age (a number)")).to_have_attribute(
            "placeholder", "24 (the user's)"
        )
        page.get_by_label("heat (a number)").fill("-3.5")
        page.locator("#contexts select").select_option("sad")
        expect(page.locator("#why-title")).to_contain_text("for Film 6")
        expect(page.locator("#why")).to_contain_text("when heat∈<..<0>")
        page.fill("#item", "film 5")
        page.keyboard.press("Enter")
        expect(page.locator("#why .note")).to_contain_text("never genre=g5")
        page.fill("#user", "177")
        expect(page.locator("#notes")).to_contain_text('a new user; did you mean "17"?')


def test_from_ranking_to_rule_to_edit_by_keyboard_on_a_phone(folder):
    with opened("film-night.ccp", "--ratings", "ratings.csv") as page:
        page.set_viewport_size({"width": 390, "height": 700})
        page.locator("#user").press_sequentially("ana")
        page.keyboard.press("Tab")
        page.keyboard.press("k")
        assert len(texts(page, "#ranking", "li")) == 6
        page.locator("#rated").press("Space")
        assert len(texts(page, "#ranking", "li")) == 10
        page.locator("#ranking button", has_text="Otter Post").press("Enter")
        expect(page.locator("#why .asked")).to_contain_text("Otter Post")
        page.locator("#draft").press("Control+Home")
        page.keyboard.insert_text("# Two\n# more lines\n")
        page.locator("#why button", has_text="genre=animation").press("Enter")
        expect(page.locator("#rule-7")).to_be_focused()
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert selection(page).startswith("«»company=kids")

        type_at_end(
            page, f"mood∈<{'sad,' * 20}sad> ∧ company=kid | rating +1 # 🎬\ngenre=war genre=comedy"
        )
        page.locator("#problems button", has_text="line 18").press("Enter")
        assert selection(page) == "genre=war «»genre=comedy"
        page.keyboard.type("> ")
        expect(page.locator("#effect .note").first).to_contain_text("in the section of user ana")
        page.locator("#problems li", has_text="kids").get_by_text("line 17").press("Enter")
        assert "company=«kid» |" in selection(page)
        expect(page.locator("#marks span", has_text=re.compile("^kid$"))).to_be_in_viewport(
            ratio=0.9
        )
        expect(page.locator("#numbers .warning").first).to_have_text("17")
        page.get_by_text("Change to kids").press("Enter")
        assert "company=kids«» |" in selection(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_reorder_adds_no_points_and_needs_no_tables(write):
    with opened(write("r.ccp", "mood=sad | genre=a ≻ others\n")) as page:
        assert texts(page, "#heat", "td[class]") == ["▲ 1", "·", "·", "·"]
        expect(page.locator("#heat-meaning")).to_contain_text("not rating points")
        type_at_end(page, "genre=b ≻ genre=a")
        assert texts(page, "#effect", "#chosen li")[0].startswith("1genre=b")


def test_data_stays_text(write):
    write("r.ccp", f'"c{MARKUP}"="{MARKUP}" | "a{MARKUP}"="{MARKUP}" ≻ others by 1 # {MARKUP}')
    write(
        "t.csv",
        f"user,item,rating,c{MARKUP},a{MARKUP}\n" + ",".join([MARKUP, MARKUP, "4", MARKUP, MARKUP]),
    )
    with opened("r.ccp", "--ratings", "t.csv", address="/?rated=yes") as page:
        page.fill("#user", MARKUP)
        page.locator("#contexts select").select_option(MARKUP)
        page.fill("#draft", f'never "x{MARKUP}"=1')
        write("r.ccp", f'"c{MARKUP}"="{MARKUP}" | "a{MARKUP}"="{MARKUP}" ≻ others by 2')
        for part in "#difference #ranking #why #heat #rules #problems #marks #effect".split():
            expect(page.locator(part)).to_contain_text(MARKUP)
        assert (page.locator("img").count(), page.title()) == (0, "ccp workbench")
