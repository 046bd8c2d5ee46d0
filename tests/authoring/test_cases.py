import pytest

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
