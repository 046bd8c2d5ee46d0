"""Loads `ccp serve` on loopback, and prints the table of docs/serving.md. It needs wrk.

python benchmarks/service.py
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager
from http.client import HTTPConnection
from itertools import count
from pathlib import Path
from threading import Event, Thread

import numpy as np
import shapes

import ccp
from ccp.io import files

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from serving import Postgres, Server, postgres_programs, serving

SECONDS = 7
SERVE = ("rules.ccp", "--ratings", "ratings.csv")
EMPTY = """
import fastapi, socket, sys, uvicorn
app = fastapi.FastAPI()
@app.post("/eval")
async def nothing():
    return {}
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr)
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
"""
# Each event gets an id of its own.
IN_TURN = """
local bodies, n = {}, 0
for line in io.lines("bodies") do bodies[#bodies + 1] = line end
request = function()
  n = n + 1
  return wrk.format("POST", nil, nil, (bodies[n % #bodies + 1]:gsub("NEW_ID", n)))
end
"""


def show(name, rate, p99):
    print(f"| {name} | {rate:,.0f} | {p99 * 1000:.1f} ms |", flush=True)


def load(name, url, bodies, connections=8):
    Path("bodies").write_text("\n".join(map(json.dumps, bodies)))
    options = f"-t1 -c{connections} -d{SECONDS}s --timeout 30s --latency -s in_turn.lua"
    said = subprocess.check_output(["wrk", *options.split(), url], text=True)
    assert "Non-2xx" not in said and "Socket errors" not in said, said
    p99, unit = re.search(r" 99%\s+([\d.]+)(\w+)", said).groups()
    rate = float(re.search(r"Requests/sec:\s+(\S+)", said)[1])
    show(name, rate, float(p99) * {"us": 1e-6, "ms": 1e-3, "s": 1}[unit])


@contextmanager
def posting(url):
    """A client that takes little of the processor."""
    connection = HTTPConnection(url.removeprefix("http://"))

    def post(path, body):
        connection.request("POST", path, json.dumps(body).encode())
        reply = connection.getresponse()
        content = reply.read()
        assert reply.status == 200, content

    try:
        yield post
    finally:
        connection.close()


def lists_after_writes(name, url, events, situations):
    seconds, end = [], time.monotonic() + SECONDS
    with posting(url) as post:
        post("/recommend", situations[0])
        for event, situation in zip(events, situations, strict=True):
            post("/ratings", event | {"id": f"alone {len(seconds)}"})
            start = time.monotonic()
            post("/recommend", situation)
            seconds.append(time.monotonic() - start)
            if start > end:
                break
    show(name, 1 / np.mean(seconds), np.quantile(seconds, 0.99))


@contextmanager
def meanwhile(action, pause):
    done = Event()

    def repeat():
        for turn in count():
            if done.wait(pause):
                break
            action(turn)

    thread = Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def main():
    table = shapes.ratings(100_000, items=5000)
    table.write_csv("ratings.csv")
    rules = ccp.mine(table)
    ccp.save(rules, "rules.ccp")
    Path("in_turn.lua").write_text(IN_TURN)
    rows = table.head(10_000).to_dicts()
    situations = [
        {"user": row["user"], "context": {c: row[c] for c in rules.settings.context}}
        for row in rows
    ]
    queries = [one | {"item": row["item"]} for one, row in zip(situations, rows, strict=True)]
    events = [one | {"id": "NEW_ID", "rating": 1 + n % 5} for n, one in enumerate(queries)]

    print("| Route | Requests a second | p99 |\n|---|---|---|")
    with serving(program=("-c", EMPTY)) as url:
        load("An empty FastAPI route", f"{url}/eval", queries)
    with serving(*SERVE) as url:
        load("`POST /eval`", f"{url}/eval", queries)
        text = ccp.dumps(rules)
        with meanwhile(lambda turn: files.write_atomically("rules.ccp", f"{text}# {turn}\n"), 1):
            load("The same, with the rules rewritten every second", f"{url}/eval", queries)
        with posting(url) as post, meanwhile(lambda _: post("/eval", queries), 0.05):
            load("The same, beside a stream of batches of 10,000", f"{url}/eval", queries)
        load("`POST /recommend`, the top 10", f"{url}/recommend", situations)
    with Server(*SERVE, "--store", "store.db") as server:
        name = "The same from one client, each just after a write for that user"
        lists_after_writes(name, server.url, events, situations)
        load("`POST /ratings`, one event each, SQLite", f"{server.url}/ratings", events, 32)
    if programs := postgres_programs():
        postgres = Postgres(programs, durable=True)
        try:
            with serving(*SERVE, "--store", postgres.new_database()) as url:
                load("The same, PostgreSQL", f"{url}/ratings", events, 32)
        finally:
            postgres.remove()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
