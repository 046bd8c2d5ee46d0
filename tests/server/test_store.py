"""POST /ratings and DELETE /users, on each kind of database."""

import csv
import random
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import httpx
import pytest
from serving import Server, until

import ccp
from ccp.dataset import history
from ccp.io import files
from ccp.io.reader import read_table
from ccp.server import learner

STORED = Path(__file__).parents[1] / "stored"
EVENT = {"user": "zoe", "item": "Tax Day", "rating": 5}
LISTS = "[ranking]\nafter.genre=war | genre=comedy ≻ others by 0.7\n"


def ratings_used(client, user="zoe"):
    return client.post("/eval", json={"user": user, "item": "x"}).json()["ratings_used"]


def rows_of(source):
    table = read_table(source)
    return [table.record(row) for row in range(len(table))]


def some_event(rng, number):
    event = {"id": number, "user": rng.choice(["ana", "ben", "zoe", 7]), "item": "Tax Day"}
    event["context"] = {"company": rng.choice(["kids", "alone"]), "device": f"d{number}"}
    if rng.random() < 0.4:
        event["item"] = {"id": f"new {rng.randrange(4)}", "genre": rng.sample(["war", "jazz"], 1)}
    return event | ({"rating": rng.choice([1, 2.5, "4", 5])} if rng.random() < 0.8 else {})


def test_after_any_events_it_answers_as_a_fresh_model(running, store, folder, monkeypatch):
    monkeypatch.setattr(history, "MOST_ADDED_TABLES", 5)
    rules = folder / "film-night.ccp"
    rules.write_text(rules.read_text() + LISTS)
    rng, sent, erased = random.Random(1), [], set()
    rows = list(csv.DictReader((folder / "ratings.csv").read_text().splitlines()))

    def compare(client):
        kept = [{k: v for k, v in e.items() if k != "id"} for e in sent if e["id"] not in erased]
        fresh = ccp.Model(rules, [rows, kept])
        for user in "ana", "zoe", 7:
            query = {"user": user, "context": {"company": "kids", "mood": "sad"}}
            served = client.post("/recommend?n=40", json=query).json()
            expected = fresh.recommend(query, 40).to_dict()
            assert [e["item"] for e in served] == [e["item"] for e in expected]
            assert [e["total"] for e in served] == pytest.approx([e["total"] for e in expected])

    with running(store=store, ratings="ratings.csv") as client:
        for step in range(18):
            new = [some_event(rng, len(sent) + n) for n in range(rng.randint(1, 4))]
            again = rng.sample(sent + new, 1)
            answer = client.post("/ratings", json=new + again).json()
            assert answer == {"stored": len(new), "duplicates": 1}
            sent += new
            if step in (7, 12):
                user = "ana" if step == 7 else "7"
                client.delete(f"/users/{user}").raise_for_status()
                erased |= {event["id"] for event in sent if str(event["user"]) == user}
                rows = [row for row in rows if row["user"] != user]
            if step % 3 == 1:
                compare(client)
    with running(store=store, ratings="ratings.csv") as restarted:
        compare(restarted)
    assert len(rows_of(store)) == len(sent) - len(erased)


def test_a_batch_is_stored_whole_or_not_at_all(start):
    client = start(store="store.db")
    client.post("/ratings", json=EVENT | {"id": "e1", "item": "Tax Day ", "rating": 5.0})
    assert client.post("/ratings", json=EVENT | {"id": "e1"}).json()["duplicates"] == 1
    for fault, status, words in [
        ({"rating": 9}, 422, "event 2: rating: the rating 9 is outside the scale"),
        ({"rating": "great"}, 422, "event 2: rating"),
        ({"user": " "}, 422, "event 2: user"),
        ({"user": "1.23457E+15"}, 422, "lost digits"),
        ({"item": {"genre": "war"}}, 422, "item.id"),
        ({"ratng": 2}, 422, 'did you mean "rating"'),
        ({"context": {"moood": "sad"}}, 422, 'did you mean "mood"'),
        ({"context": {"genre": "war"}}, 422, 'belongs under "item"'),
        ({"context": {"user_id": 1}}, 422, "would be read as the user"),
        ({"context": {"Rating": 1}}, 422, "belongs beside"),
        ({"rating": None, "context": {"stars": 9}}, 422, "would be read as the rating"),
        ({"context": {"x": 1}, "item": {"id": 1, "X": 2}}, 409, "same name"),
        ({"context": {f"x{n}": 1 for n in range(201)}}, 409, "at most 200 names"),
        ({"id": "e1", "rating": 1}, 409, 'another event has the id "e1"'),
    ]:
        reply = client.post("/ratings", json=[EVENT, EVENT | fault])
        assert reply.status_code == status and words in reply.json()["detail"], fault
    assert ratings_used(client) == len(rows_of("store.db")) == 1


def test_erasing_leaves_no_trace_and_says_what_is_left(start, folder, write):
    users = write("users.csv", "id,age\nana,30\n")
    client = start(store="store.db", ratings="ratings.csv", users=users)
    events = [{"id": n, "user": "ana", "item": "a secret film", "rating": 4} for n in range(3)]
    client.post("/ratings", json=[*events, EVENT | {"user": "a/b é"}])
    assert client.delete("/users/ana").json() == {
        "user": "ana",
        "erased": 3,
        "still_held": [
            "film-night.ccp has a section for this user at line 13",
            "ratings.csv has 40 rows, which this server leaves out",
            "users.csv has 1 row, which this server leaves out",
        ],
    }
    assert client.post("/ratings", json=events).json() == {"stored": 0, "duplicates": 3}
    assert ratings_used(client, "ana") == 0
    assert b"secret" not in b"".join(path.read_bytes() for path in folder.glob("store.db*"))
    assert client.delete("/users/a%2Fb%20é").json()["erased"] == 1
    assert (folder / "store.db").stat().st_mode & 0o077 == 0


def test_new_rules_get_what_the_old_ones_had_no_use_for(start, write):
    old, new = "scale 1..5\ncontext mood\n", "scale 1..9\ndevice=tv | rating +1\n"
    client, replica = (
        start(write(name, rules), "store.db") for name, rules in (("a.ccp", new), ("b.ccp", old))
    )
    events = [EVENT | {"rating": r, "context": {"device": "tv"}} for r in (2, 9)]
    client.post("/ratings", json=events).raise_for_status()
    until(lambda: replica.get("/health").json()["store"]["skipped"] == 1)
    files.write_atomically("b.ccp", new)
    query = {"user": "zoe", "item": "x", "context": {"device": "tv"}}
    expected = client.post("/eval", json=query).json()
    until(lambda: replica.post("/eval", json=query).json() == expected)


def test_replicas_see_each_other(start, store):
    with ThreadPoolExecutor(4) as pool:
        clients = [start(store=store), start(store=store)]
        events = [EVENT | {"id": number // 2} for number in range(40)]
        replies = pool.map(lambda c, e: c.post("/ratings", json=e).json(), clients * 20, events)
        assert sum(reply["stored"] for reply in replies) == 20
    until(lambda: [ratings_used(client) for client in clients] == [20, 20])
    clients[0].delete("/users/zoe")
    until(lambda: ratings_used(clients[1]) == 0)


def test_killed_again_and_again_it_loses_and_doubles_nothing(store):
    numbers, acknowledged, doubtful = count(), set(), []

    def send(client, batch):
        events = [EVENT | {"id": f"{batch}.{n}", "item": f"{batch}.{n}"} for n in range(3)]
        client.post("/ratings", json=events).raise_for_status()
        acknowledged.add(batch)

    def stream(client):
        with suppress(httpx.TransportError):
            for batch in numbers:
                send(client, batch)
        doubtful.append(batch)

    for enough in 10, 35, 50:
        with Server("film-night.ccp", "--store", store) as server, server.client() as client:
            while doubtful:
                send(client, doubtful.pop())
            with ThreadPoolExecutor(4) as pool:
                streams = [pool.submit(stream, client) for _ in range(4)]
                until(lambda enough=enough: len(acknowledged) > enough)
                server.process.kill()
            assert [one.result() for one in streams]
        items = [row["item"] for row in rows_of(store)]
        batches = {int(item.partition(".")[0]) for item in items}
        assert len(set(items)) == len(items) == 3 * len(batches)
        assert acknowledged <= batches <= acknowledged | set(doubtful)
        assert "hush" not in server.log


def test_while_the_database_is_down_reads_go_on(start, postgres):
    url = postgres.new_database()
    client = start(store=url)
    client.post("/ratings", json=EVENT).raise_for_status()
    postgres.stop()
    try:
        refusal = client.post("/ratings", json=EVENT)
        health = client.get("/health")
        assert (refusal.status_code, ratings_used(client)) == (503, 1)
        assert (health.json()["status"], health.json()["store"]["status"]) == ("degraded", "down")
        assert "hush" not in refusal.text + health.text
    finally:
        postgres.start()
    until(lambda: client.get("/health").json()["status"] == "ok")
    client.post("/ratings", json=EVENT).raise_for_status()
    assert ratings_used(client) == 2


def test_a_locked_or_moved_file_takes_no_writes(start, folder, monkeypatch):
    monkeypatch.setattr(learner, "COMMIT", 0.2)
    client = start(store="store.db")
    with closing(sqlite3.connect("store.db")) as other:
        other.execute("begin immediate")
        assert client.post("/ratings", json=EVENT | {"id": 1}).status_code == 503
    until(lambda: client.post("/ratings", json=EVENT | {"id": 1}).is_success)
    (folder / "store.db").rename("elsewhere.db")
    assert "was moved" in client.post("/ratings", json=EVENT).json()["detail"]
    assert ratings_used(client) == 1


def test_a_restored_backup_is_followed(start):
    client = start(store="store.db")
    with closing(sqlite3.connect("store.db")) as live, closing(sqlite3.connect("copy.db")) as copy:
        client.post("/ratings", json=EVENT)
        live.backup(copy)
        client.post("/ratings", json=[EVENT] * 2)
        copy.backup(live)
    until(lambda: ratings_used(client) == 1)


def test_the_weekly_loop_reads_the_store(start, store, cli, folder):
    rows = csv.DictReader((folder / "ratings.csv").read_text().splitlines())
    events = [
        {
            "user": row["user"],
            "item": {"id": row["item"], "genre": row["genre"], "year": row["year"]},
            "rating": row["rating"],
            "context": {"company": row["company"], "mood": row["mood"]},
        }
        for row in rows
    ]
    start(store=store).post("/ratings", json=events).raise_for_status()
    mined = cli(["mine", store])
    assert "hush" not in mined.out + mined.err
    assert set(ccp.parse(mined.out).rules) == set(ccp.mine("ratings.csv").rules)


def test_a_stored_store_opens_whole(start):
    shutil.copy(STORED / "format-1.db", "store.db")
    assert [(row["user"], row["item"], row["rating"]) for row in rows_of("store.db")] == [
        ("zoë", "Tax Day", "4.5"),
        ("7", "m9", ""),
        ("ben", "m9", "2"),
    ]
    assert rows_of("store.db")[1]["genre"] == ("comedy", "war")
    client = start(store="store.db", ratings="ratings.csv")
    assert [ratings_used(client, user) for user in ("zoë", "ana", "ben")] == [1, 0, 1]
    again = {"id": "erased", "user": "ana", "item": "m9"}
    assert client.post("/ratings", json=again).json()["duplicates"] == 1


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--store ratings.csv", "not a database"),
        ("--store nowhere/store.db", "cannot open the store"),
        ("--store mysql://localhost/a", "a SQLite file or a postgresql:// URL"),
        ("--store store.db --ratings ./store.db", "leave it out of --ratings"),
    ],
)
def test_what_cannot_be_a_store(cli, folder, flags, words):
    before = (folder / "ratings.csv").read_bytes()
    assert words in cli(f"serve film-night.ccp {flags}").err
    assert (folder / "ratings.csv").read_bytes() == before


def test_any_table_of_postgresql_is_read_without_showing_the_password(postgres, cli):
    import psycopg

    url = postgres.new_database()
    with psycopg.connect(url) as connection:
        connection.execute(
            'create schema shop; create table shop.orders ("user" int, item text, rating numeric, '
            "genre text[], seen date, extra jsonb); create table other (a int, b int);"
            "insert into shop.orders values (7, 'm1', 4.50, '{a,b}', '2024-05-01', '{\"a\": 1}');"
            "insert into other values (1, 2)"
        )
    (row,) = rows_of(f"{url}#shop.orders")
    assert list(row.values())[:5] == ["7", "m1", "4.5", ("a", "b"), "2024-05-01"]
    for wrong in url, f"{url}#absent", url.replace("hush-hush", "hush-wrong"):
        result = cli(["mine", wrong])
        assert result.status and "***" in result.err and "hush" not in result.err
