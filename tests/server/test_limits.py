"""No client can take the server's time or memory from the others."""

import json
import os
import re
import signal
import socket
import sys
from contextlib import ExitStack, suppress
from threading import Event

import pytest
from serving import Server, until

from ccp.model import Model
from ccp.server import answers, connections, work

QUERY = {"user": "ana", "item": "Tax Day"}
WITH_HISTORY = QUERY | {"history": [{"item": "m", "rating": 1}]}


def head(length, path="/eval"):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n".encode()


def connect(client):
    return socket.create_connection(("127.0.0.1", client.base_url.port), 15)


def read_to_the_end(connection):
    """Fails by a time-out if the server keeps the connection open."""
    parts = []
    with suppress(ConnectionResetError):
        parts += iter(lambda: connection.recv(1 << 20), b"")
    return b"".join(parts)


def test_work_and_answers_have_limits(start, monkeypatch):
    client = start(ratings="ratings.csv")
    for module, name, limit, path, body in [
        (answers, "MAX_EXPLAINED_ROWS", 100, "/eval?explain", [QUERY] * 3),
        (answers, "MAX_ROWS_BEHIND_A_LIST", 100, "/recommend?explain", {"user": "ana"}),
        (answers, "MAX_EXPLAINED", 2, "/recommend?explain", {}),
        (answers, "MAX_REFITTED", 100, "/eval", [WITH_HISTORY] * 3),
        (work, "MAX_ANSWER", 1000, "/recommend", {}),
        (work, "MAX_VALUES", 100, "/eval", [QUERY] * 200),
        (work, "MAX_WORK", -1, "/eval", [QUERY]),
    ]:
        assert client.post(path, json=body).status_code == 200
        with monkeypatch.context() as patch:
            patch.setattr(module, name, limit)
            refusal = client.post(path, json=body)
        assert refusal.status_code == 413 and "limit" in refusal.json()["detail"], name
    many = dict.fromkeys(map(str, range(2001)), 1)
    for body in [
        {"history": [1] * 20_001},
        {"context": many},
        {"items": [{"id": 1, **many}]},
        {"only": many},
        {"never": {"item": [1] * 10_001}},
    ]:
        assert client.post("/recommend", json=body).status_code == 413
    assert client.post("/eval", content=iter([b" " * (1 << 20)] * 9)).status_code == 413


def test_a_batch_in_slices_is_the_same_batch(start, monkeypatch):
    client = start(ratings="ratings.csv")
    batch = [(QUERY if n % 3 else WITH_HISTORY) | {"item": f"m{n}"} for n in range(400)]
    expected = json.loads(
        json.dumps(Model("film-night.ccp", "ratings.csv").predict_many(batch).to_dict())
    )
    monkeypatch.setattr(answers, "AT_ONCE", 5000)
    monkeypatch.setattr(work, "TURN", 0)
    reply = client.post("/eval", json=batch)
    assert reply.json() == expected and len(reply.content) > work.IN_MEMORY
    batch[150] = QUERY | {"context": {"moood": "sad"}}
    assert client.post("/eval", json=batch).json()["detail"].startswith("query 151: context: ")


def test_batches_take_turns_and_stop_when_the_client_leaves(start, monkeypatch):
    client, slices, predict_many = start(ratings="ratings.csv"), [], Model.predict_many

    def slowly(model, queries):
        slices.append(queries[0]["item"])
        Event().wait(0.01)
        return predict_many(model, queries)

    monkeypatch.setattr(Model, "predict_many", slowly)
    monkeypatch.setattr(answers, "AT_ONCE", 1)
    monkeypatch.setattr(answers, "LIGHT", 0)
    monkeypatch.setattr(work, "TURN", 0)
    other = [QUERY | {"item": "other"}] * 5
    with connect(client) as leaver:
        body = json.dumps([WITH_HISTORY] * 2000).encode()
        leaver.sendall(head(len(body)) + body)
        until(lambda: slices)
        client.post("/eval", json=other).raise_for_status()
        assert slices.count("Tax Day") < 2000
    client.post("/eval", json=other)
    slices.clear()
    client.post("/eval", json=other)
    assert slices == ["other"] * 5


def test_slow_and_endless_clients_are_dropped(start, monkeypatch):
    monkeypatch.setattr(connections, "SILENCE", 0.5)
    client = start()
    with ExitStack() as stack:
        stalled = [stack.enter_context(connect(client)) for _ in range(3)]
        for connection, sent in zip(stalled, [b"", head(9)[:20], head(9) + b"{"], strict=True):
            connection.sendall(sent)
        assert list(map(read_to_the_end, stalled)) == [b""] * 3
    monkeypatch.setattr(connections, "SILENCE", 60)
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    for endless in head(9)[:-4] + b"0" * 70_000, health * 100:
        with connect(client) as connection:
            connection.sendall(endless.replace(b"Content-Length", b"X"))
            assert b"200 OK" not in read_to_the_end(connection)


def test_idlers_make_way(start, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)
    monkeypatch.setattr(connections, "SILENCE", 60)
    client = start()
    with connect(client) as first, connect(client), connect(client):
        assert client.post("/eval", json=QUERY).status_code == 200
        assert read_to_the_end(first) == b""


@pytest.mark.skipif(sys.platform != "linux", reason="memory is read from /proc")
def test_stalled_uploads_take_little_memory_and_do_not_hold_up_sigterm(write, folder):
    rules = write("r.ccp", "never genre=horor\n")
    with Server(rules, "--items", "films.csv") as server, ExitStack() as stack:
        client = stack.enter_context(server.client())
        assert 'did you mean "horror"?' in server.log
        client.post("/eval", json=QUERY)
        idle = server.memory()
        for _ in range(20):
            stack.enter_context(server.connect()).sendall(head(8 << 20) + b" " * (7 << 20))
        assert client.post("/eval", json=[QUERY] * 3000).status_code == 200
        assert server.memory("VmHWM") < idle + 50
        server.process.terminate()
        assert server.process.wait(15) == 0 and "Traceback" not in server.log


def test_workers_share_events_and_metrics_and_end_together(folder):
    def ask(path, body):
        """On a new connection, which any worker may take."""
        return client.post(path, json=body, headers={"Connection": "close"}).json()

    with Server("film-night.ccp", "--store", "store.db", "--workers", "2") as server:
        second = int(until(lambda: re.search(r"ready, as process (\d+)", server.log), 60)[1])
        with server.client() as client:
            first = server.process.pid
            for number, paused in enumerate([first, second] * 2):
                os.kill(paused, signal.SIGSTOP)
                try:
                    assert ask("/eval", QUERY)["ratings_used"] == number
                    ask("/ratings", QUERY | {"rating": 4})
                finally:
                    os.kill(paused, signal.SIGCONT)
            assert 'ccp_events_total{outcome="stored"} 4.0' in client.get("/metrics").text
    with pytest.raises(ProcessLookupError):
        os.kill(second, 0)
