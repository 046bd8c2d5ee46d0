import pytest

import ccp

KIDS = {"context": {"company": "kids", "mood": "sad"}}
CARTOON = KIDS | {"item": "Otter Post"}
SAD_RULE = "mood in <sad,tired> | genre=comedy over genre=war by 1.0"


@pytest.mark.parametrize(
    ("query", "expect", "status"),
    [
        (
            CARTOON,
            {
                "rating": 4.4,
                "source": "rules",
                "rule": SAD_RULE,
                "not_rule": "mood=happy | rating +0.4",
            },
            0,
        ),
        (CARTOON, {"rating": 4.3}, 1),
        (CARTOON, {"rating": 4.3, "tolerance": 0.1}, 0),
        (CARTOON, {"rating": [1, 4]}, 1),
        (CARTOON, {"not_rule": SAD_RULE}, 1),
        (CARTOON, {"not_rule": "a=1 | rating +1"}, 1),
        (KIDS, {"order": ["Otter Post", "The Damp"]}, 0),
        (KIDS, {"order": ["The Damp", "Otter Post"]}, 1),
        (KIDS, {"order": ["Tax Day", "Soup for Nine", "Tax Day"]}, 1),
        (KIDS, {"order": ["Otter Post", "Typo Film"]}, 1),
        (CARTOON, {}, 2),
        (CARTOON, {"ratng": 4}, 2),
    ],
)
def test_cases(cli, write, query, expect, status):
    write("c.json", [{"query": query, "expect": expect}])
    assert cli("test film-night.ccp c.json --items films.csv").status == status


@pytest.mark.parametrize("content", ["[]", ""])
def test_no_cases_is_a_failure(cli, write, content):
    assert cli(f"test film-night.ccp {write('c.json', content)}").status == 1


SHOP = [
    {"item": "tea", "aisle": "drinks", "price": 3},
    {"item": "gin", "aisle": "drinks", "price": 30},
    {"item": "jam", "aisle": "food", "price": 4},
    {"item": "ham", "aisle": "food", "price": 9},
]
LOG = [{"user": "ana", "item": "tea"}, {"user": "ben", "item": "jam"}]
LINK = "after=tea | item=jam ≻ others by 9"
SHOP_RULES = f"""
[ranking]
item=gin ≻ item=ham ≻ others by 1
{LINK}
who=child | never item=gin
day=sunday | first item=tea
day=monday | only price∈<..1>
[user cy]
first item=ham
"""
CHILD, SUNDAY = {"context": {"who": "child"}}, {"context": {"day": "sunday"}}


@pytest.mark.parametrize(
    ("case", "expect", "failures"),
    [
        ({"query": CHILD, "users": "all"}, {"none": {"aisle": "drinks", "price": "10.."}}, []),
        ({}, {"none": {"aisle": "food"}, "top": 1, "leads": "gin"}, []),
        ({}, {"none": {"aisle": "food"}, "top": 2.0}, ["in the top 2, got ham at 2"]),
        ({"query": CHILD}, {"all": {"price": "..9"}}, []),
        ({}, {"all": {"price": "..9"}}, ["got gin at 1"]),
        ({"query": {"context": {"day": "monday"}}}, {"leads": "tea"}, ["an empty list"]),
        ({"users": "all"}, {"leads": "gin"}, ["user ana: expected item=gin to lead", "user cy"]),
        ({"users": ["ben", "new"]}, {"leads": ["gin", "tea"]}, []),
        ({}, {"none": {"aisle": ["food", "drnks"]}}, ['did you mean "drinks"']),
        ({}, {"none": {"aisle": "food", "price": "10.."}}, ["no item has"]),
        (
            {"query": {"items": [{"id": "x", "aisle": "toys"}]}},
            {"none": {"aisle": "toys"}},
            ["x at 1"],
        ),
        ({"query": {"user": "ana"}}, {"order": ["jam", "gin", "ham", "tea"]}, []),
        ({}, {"order": ["jam", "tea"]}, ["got 0 and 0"]),
        ({"query": SUNDAY}, {"order": ["tea", "jam"]}, []),
        ({"query": SUNDAY}, {"order": ["gin", "tea"]}, ["first item=tea"]),
        ({"query": CHILD}, {"order": ["gin", "tea"]}, ["a constraint removes gin"]),
        ({"query": {"item": "jam"}, "users": ["ana", "ben"]}, {"rule": LINK}, ["user ben"]),
        ({"query": {"item": "ham", "user": "ana"}}, {"not_rule": LINK}, []),
    ],
)
def test_lists_of_a_log(case, expect, failures):
    model = ccp.Model(ccp.parse(SHOP_RULES), LOG, SHOP)
    found = ccp.run_cases(model, [case | {"expect": expect}]).to_dict()
    assert found["failed"] == bool(failures)
    for failure, words in zip(found["cases"][0]["failures"], failures, strict=True):
        assert words in failure


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"query": {"item": "tea"}, "expect": {"rating": 3}}, "no rating to predict"),
        ({"expect": {"none": {}}}, "needs an id"),
        ({"expect": {"none": "tea", "top": 0}}, "1 or more"),
        ({"expect": {"rule": "never item=gin"}}, "test a constraint with"),
        ({"users": "ana", "expect": {"leads": "tea"}}, "a list of ids"),
        ({"users": "all", "query": {"user": "ana"}, "expect": {"leads": "tea"}}, "not both"),
    ],
)
def test_a_faulty_case_is_an_error(case, words):
    with pytest.raises(ccp.QueryError, match=f"case 1: .*{words}"):
        ccp.run_cases(ccp.Model(ccp.parse(SHOP_RULES), LOG, SHOP), [case])


def test_failures_for_many_users_are_counted(cli, write):
    write("c.json", [{"users": "all", "expect": {"all": {"genre": "war"}}}])
    (case,) = cli(
        "test film-night.ccp c.json --ratings ratings.csv --items films.csv --format json"
    ).json["cases"]
    assert len(case["failures"]) == 6
    assert case["failures"][-1].startswith("it fails for")
