"""Loads `ccp serve` and an empty FastAPI route on loopback, ten seconds each. It needs wrk.

python benchmarks/service.py
"""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import chdir, contextmanager
from pathlib import Path
from threading import Event, Thread

import httpx
import shapes

import ccp
from ccp.io import files

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from serving import serving

EMPTY = """
import fastapi, socket, sys, uvicorn
app = fastapi.FastAPI()
@app.post("/eval")
async def nothing():
    return {}
listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr)
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
"""
IN_TURN = """
local bodies, n = {}, 0
for line in io.lines("bodies") do bodies[#bodies + 1] = line end
request = function()
  n = n % #bodies + 1
  return wrk.format("POST", "/eval", nil, bodies[n])
end
"""


def load(name, url):
    command = ["wrk", "-t1", "-c8", "-d10s", "--latency", "-s", "in_turn.lua", url]
    said = subprocess.check_output(command, text=True)
    assert "Non-2xx" not in said and "Socket errors" not in said, said
    rate, p99 = (re.search(rf"{label}\s+(\S+)", said)[1] for label in ("Requests/sec:", " 99%"))
    print(f"{name}: {float(rate):,.0f} requests a second, p99 {p99}", flush=True)


@contextmanager
def meanwhile(action, pause):
    done = Event()

    def repeat():
        for turn in range(200):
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
    table = shapes.ratings(100_000)
    table.write_csv("ratings.csv")
    rules = ccp.mine(table)
    ccp.save(rules, "rules.ccp")
    queries = [
        {
            "user": row["user"],
            "item": row["item"],
            "context": {c: row[c] for c in rules.settings.context},
        }
        for row in table.head(10_000).to_dicts()
    ]
    Path("bodies").write_text("\n".join(map(json.dumps, queries)))
    Path("in_turn.lua").write_text(IN_TURN)
    with serving(program=("-c", EMPTY)) as url:
        load("an empty FastAPI route", url)
    with serving("rules.ccp", "--ratings", "ratings.csv") as url:
        load("/eval", url)
        text = ccp.dumps(rules)
        with meanwhile(lambda turn: files.write_atomically("rules.ccp", f"{text}# {turn}\n"), 1):
            load("/eval, with the rules rewritten every second", url)
        with meanwhile(
            lambda _: httpx.post(
                f"{url}/eval", json=queries, timeout=60, trust_env=False
            ).raise_for_status(),
            0.05,
        ):
            load("/eval, beside batches of 10,000", url)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
