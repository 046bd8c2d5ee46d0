import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import httpx
import pytest
from serving import serving, until

from ccp.io import files
from ccp.server.app import create_app
from ccp.server.live import Live


@pytest.fixture
def client(start):
    return start(ratings="ratings.csv")


def test_answers_are_the_command_lines(client, cli, folder):
    query, tonight = (
        json.loads((folder / name).read_text()) for name in ("query.json", "tonight.json")
    )
    flags = " --ratings ratings.csv --format json"
    plain, explained = (
        cli(f"eval film-night.ccp query.json {f}" + flags).json for f in ("", "--explain")
    )
    assert client.post("/eval", json=query).json() == plain
    assert client.post("/eval", json=[query] * 50).json() == [plain] * 50
    assert client.post("/eval?explain=true", json=query).json() == explained
    assert client.post("/eval", json=query | {"explain": True}).json() == explained
    assert (
        client.post("/recommend?n=3", json=tonight).json()
        == cli("recommend film-night.ccp tonight.json -n 3" + flags).json
    )
    assert set(client.get("/openapi.json").json()["paths"]) == {
        "/eval",
        "/recommend",
        "/health",
        "/metrics",
    }


def test_bad_requests(client):
    for path, body, status, words in [
        ("/eval", '{"item": "m", "context": 3}', 422, "context"),
        (
            "/eval",
            '{"item": "m", "history": [{"item": "x", "rating": 9}]}',
            422,
            "history[0].rating",
        ),
        ("/eval", '[{"item": 1, "history": [{"item": 2, "rating": "9"}]}]', 409, "query 1: rating"),
        ("/eval", '"ratings.csv"', 422, "expected a query"),
        ("/eval", '["ratings.csv"]', 422, "expected an object"),
        ("/eval", "{", 422, "broken JSON"),
        ("/eval", b"\xff", 422, "UTF-8"),
        ("/eval", "[" * 50_000, 422, "nested"),
        ("/eval", json.dumps([{"item": 1}] * 10_001), 413, "10,000"),
        ("/eval", " " * (8 << 20) + "{}", 413, "8 MB"),
        ("/eval?explain=perhaps", '{"item": 1}', 422, "explain"),
        ("/recommend?n=-1", "{}", 422, "n: "),
        ("/recommend", "[]", 422, "one JSON object"),
        ("/workbench/check", '{"text": 1}', 422, "text"),
    ]:
        reply = client.post(path, content=body)
        assert (reply.status_code, words in reply.json()["detail"]) == (status, True)
    assert client.get("/health", headers={"Host": "example.test"}).status_code == 400
    assert client.get("/health", headers={"Host": "localhost:1"}).status_code == 200
    assert client.get("/page/..%2Fapp.py").status_code == 404


def test_a_broken_edit_leaves_the_last_good_rules(client, folder, caplog):
    def health():
        return client.get("/health").json()

    first, path = health()["version"], folder / "film-night.ccp"
    path.write_text("mean 2\nrating +0.5")
    good = until(lambda: health()["version"] != first and health()["version"])
    for breaks, words in (
        (lambda: path.write_text("g=a >"), "film-night.ccp:1:6"),
        (lambda: path.write_text(""), "empty"),
        (path.unlink, "cannot read"),
    ):
        breaks()
        until(lambda words=words: words in (health()["error"] or ""))
        assert (health()["status"], health()["version"]) == ("stale", good)
        assert client.post("/eval", json={"item": "m"}).json()["rating"] == 2.5
    assert "film-night.ccp:1:6" in caplog.text
    path.write_text("mean 2\nrating +0.5")
    until(lambda: health()["status"] == "ok")


def test_every_answer_is_of_one_whole_version(write, folder):
    def halves(number):
        return f"mean {number}\nrating +100\n", "rating -100\n"

    write("r.ccp", "".join(halves(0)))
    done = Event()

    def ask(url):
        answers = set()
        with httpx.Client(base_url=url, trust_env=False) as client:
            for _ in range(5000):
                reply = client.post("/eval", json=[{"item": "a"}, {"item": "b"}]).raise_for_status()
                answers.add(
                    (reply.headers["x-rules-version"], *(p["rating"] for p in reply.json()))
                )
                if done.wait(0.002):
                    break
        return answers

    with serving("r.ccp") as url, ThreadPoolExecutor(3) as pool:
        askers = [pool.submit(ask, url) for _ in range(3)]
        for number in range(1, 13):
            if number % 3:
                files.write_atomically("r.ccp", "".join(halves(number)))
            else:
                with (folder / "r.ccp").open("w") as file:
                    for half in halves(number):
                        print(half, file=file, flush=True)
                        time.sleep(0.08)
            time.sleep(0.2 if number % 3 else 0.45)
        done.set()
        answers = set().union(*(asker.result() for asker in askers))
    assert len(answers) == len({version for version, _, _ in answers}) >= 4
    assert all(a == b and a in range(13) for _, a, b in answers)


@pytest.mark.parametrize(
    ("host", "asked", "status"),
    [
        ("127.0.0.1", None, 200),
        ("127.0.0.1", False, 404),
        ("0.0.0.0", None, 404),
        ("0.0.0.0", True, 200),
    ],
)
def test_the_workbench_is_off_beyond_loopback(folder, host, asked, status):
    async def statuses():
        transport = httpx.ASGITransport(create_app(Live("film-night.ccp"), host, asked))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return (await client.get("/")).status_code, (
                await client.post("/workbench/state", json={})
            ).status_code

    with ThreadPoolExecutor(1) as own_loop:
        assert own_loop.submit(asyncio.run, statuses()).result() == (status, status)
