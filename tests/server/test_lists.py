"""What a list can do goes through the service too."""

import json

import pytest
from serving import until

from ccp.io import files

ITEMS = "item,title,genre\n1,Dune,scifi\n2,Été,drama\n3,Saw,horror\n"


def items_of(reply):
    return [entry["item"] for entry in reply.raise_for_status().json()]


def test_titles_constraints_and_why_a_list_is_short(start, write, caplog):
    rules = write("r.ccp", "mean 3\ncontext company\ncompany=kids | never genre=horror\n")
    client = start(rules, items=write("items.csv", ITEMS))
    query = {"context": {"company": "kids"}, "never": {"item": [1]}}
    (entry,) = client.post("/recommend?explain=true", json=query).json()
    assert entry["title"] == "Été" and "1 of 3 items left" in entry["notes"][-1]
    assert sum(part["amount"] for part in entry["contributions"]) == pytest.approx(entry["total"])
    assert items_of(client.post("/recommend", json={"company": "kids", "n": 5})) == ["1", "2"]
    empty = client.post("/recommend", json=query | {"only": {"genre": "é" * 5000}})
    assert empty.json() == [] and len(empty.headers["x-notes"]) <= 3000
    assert "never genre=horror (line 3)" in json.loads(empty.headers["x-notes"])[-1]
    barred = client.post("/eval", json={"context": {"company": "kids"}, "item": 3}).json()
    assert (barred["title"], "line 3" in barred["barred_by"]) == ("Saw", True)

    files.write_atomically(rules, "mean 3\nnever genre=horor\n")
    until(lambda: 'no item has genre=horor; did you mean "horror"?' in caplog.text)


def test_a_log_learns_without_ratings(start, write):
    rules = write("r.ccp", "repeats 2\n[ranking]\nafter=1 | item=3 ≻ others by 1\n")
    client = start(rules, "store.db", items=write("items.csv", ITEMS))
    client.post("/ratings", json={"user": "ana", "item": 1}).raise_for_status()
    for query in {"user": "ana"}, {"history": [1]}, {"history": [{"item": 1}]}:
        reply = client.post("/recommend", json=query)
        assert items_of(reply) == ["1", "3", "2"] and reply.json()[0]["rating"] is None
    assert items_of(client.post("/recommend?include_rated=0", json={"user": "ana"})) == ["3", "2"]
    assert "no rating to predict" in client.post("/eval", json={"item": 1}).json()["detail"]
    assert "/eval" not in client.get("/openapi.json").json()["paths"]
