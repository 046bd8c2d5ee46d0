"""Who may ask, and what they are told."""

import json

import pytest

EVENT = {"user": "zoe", "item": "m1"}


def test_everything_but_a_bare_health_needs_the_token(start):
    client = start(store="store.db", token="sésame")
    right = {"Authorization": "Bearer sésame".encode()}
    for method, path in map(str.split, [
        "POST /eval", "POST /recommend", "POST /ratings", "DELETE /users/ana", "GET /metrics",
        "GET /openapi.json", "GET /", "POST /workbench/state", "GET /health/",
    ]):  # fmt: skip
        for wrong in {}, {"Authorization": "Bearer s"}, {"Authorization": "Basic !"}:
            assert client.request(method, path, headers=wrong).status_code == 401
        assert client.request(method, path, headers=right).status_code != 401
    assert client.get("/health").json() == {"status": "ok"}
    assert client.get("/health", headers=right).json()["file"] == "film-night.ccp"
    assert "Basic" in client.get("/").headers["www-authenticate"]
    assert client.get("/", auth=("anyone", "sésame")).status_code == 200


@pytest.mark.parametrize(
    ("flags", "token", "words"),
    [
        ("--host 0.0.0.0", None, "Set CCP_TOKEN"),
        ("--host 0.0.0.0 --workbench", None, "--proxy-authenticates"),
        ("", " ", "CCP_TOKEN is set, but empty"),
        ("--edit --no-workbench", None, "--edit needs the workbench"),
        # These get as far as the rules.
        ("--host 0.0.0.0 --proxy-authenticates", None, "cannot read absent.ccp"),
        ("--host 0.0.0.0", "secret", "cannot read absent.ccp"),
    ],
)
def test_it_does_not_start_open_to_a_network(cli, monkeypatch, flags, token, words):
    monkeypatch.delenv("CCP_TOKEN", raising=False)
    if token:
        monkeypatch.setenv("CCP_TOKEN", token)
    result = cli(f"serve absent.ccp {flags}")
    assert result.status == 2 and words in result.err


def test_a_page_from_another_origin_cannot_write(start):
    client = start(store="store.db")
    own = str(client.base_url).rstrip("/")
    for headers in [
        {"Origin": "https://example.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": own, "Sec-Fetch-Site": "same-site"},
    ]:
        for method, path in ("POST", "/ratings"), ("DELETE", "/users/a"), ("POST", "/workbench/x"):
            assert client.request(method, path, json=EVENT, headers=headers).status_code == 403
    for headers in (
        {},
        {"Origin": own},
        {"Origin": "https://a.test", "Sec-Fetch-Site": "same-origin"},
    ):
        assert client.post("/ratings", json=EVENT, headers=headers).status_code == 200


@pytest.mark.parametrize("workbench", [True, False])
def test_past_ratings_are_sent_only_with_the_workbench(start, write, workbench):
    rules = write("r.ccp", "mean 3\n[ranking]\nafter=secret | item=m1 ≻ others by 1\n")
    ratings = write("r.csv", "user,item,rating,genre\nana,secret,5,a\nben,m1,2,a\n")
    client = start(rules, workbench=workbench, ratings=ratings)
    explained = client.post("/eval", json={"user": "ana", "item": "m1", "explain": True})
    for reply in [
        explained,
        client.post("/eval?explain", json=[{"User ID": "ana", "item": "m1"}]),
        client.post("/recommend", json={"user": "ana"}),
        client.post("/recommend?explain", json={"user": "ana"}),
    ]:
        assert ("secret" in reply.raise_for_status().text) == workbench
    parts = explained.json()["explanation"]["contributions"]
    assert sum(part["amount"] for part in parts) == pytest.approx(explained.json()["rating"])
    assert ("ana" in client.post("/eval", json={"user": "Ana", "item": "m1"}).text) == workbench
    own = {"item": "m1", "history": [{"item": "my own", "rating": 1}], "explain": True}
    assert "my own" in json.dumps(client.post("/eval", json=own).json()["explanation"]["list"])


def test_metrics_count_requests_and_name_no_user(start):
    client = start(store="store.db")
    client.post("/ratings", json=[EVENT | {"id": 1}] * 3)
    client.post("/eval", json={})
    client.delete("/users/ana")
    lines = client.get("/metrics").text.splitlines()
    assert {
        'ccp_requests_total{route="/eval",status="422"} 1.0',
        'ccp_request_seconds_count{route="/users"} 1.0',
        'ccp_events_total{outcome="duplicates"} 2.0',
        "ccp_store_up 1.0",
        "ccp_history_rows 1.0",
    } <= set(lines)
    assert not any("/ana" in line for line in lines)
