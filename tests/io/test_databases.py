import csv
import json
import socket
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import ccp
from ccp.io import database, files, store
from ccp.io.connections import engine_for
from ccp.io.reader import read_table


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def copy_into(path, table, source):
    header, *rows = csv.reader(Path(source).read_text().splitlines())
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute(f'create table "{table}" ({" numeric, ".join(header)} numeric)')
        marks = ", ".join("?" * len(header))
        connection.executemany(f'insert into "{table}" values ({marks})', rows)


def make_store(path, rows, version=store.FORMAT):
    Path(path).touch()
    engine = engine_for(path)
    with engine.begin() as connection:
        store.METADATA.create_all(connection)
        connection.execute(store.HEAD.insert(), {"format": version, "last_number": len(rows)})
        for number, row in enumerate(rows, 1):
            connection.execute(store.EVENTS.insert(), {"number": number, "fields": json.dumps(row)})
    engine.dispose()


def rows_of(source):
    table = read_table(source)
    return [table.record(row) for row in range(len(table))]


def test_a_table_of_a_database_mines_as_its_csv_does(folder, monkeypatch):
    monkeypatch.setattr(store, "ROWS_AT_ONCE", 100)
    copy_into("one.db", "ratings", "ratings.csv")
    copy_into("my #2?.db", "Past ratings; 2", "ratings.csv")
    copy_into("my #2?.db", "films", "films.csv")
    expected = ccp.mine("ratings.csv").rules
    for source in "one.db", "sqlite:///one.db#ratings", "my #2?.db#past ratings; 2":
        assert ccp.mine(source).rules == expected


def test_values_of_any_type_and_views(folder):
    run_sql(
        "a.db",
        "create table t (user, item text, rating real, seen datetime, photo blob);"
        "insert into t values (7, '007', 4.0, 'last week', x'ff00'), ('b', 'x', null, null, null);"
        "create view v as select user, item from t where rating > 3",
    )
    assert rows_of("a.db#t") == [
        {"user": "7", "item": "007", "rating": "4", "seen": "last week", "photo": "ff00"},
        {"user": "b", "item": "x", "rating": "", "seen": "", "photo": ""},
    ]
    assert rows_of("a.db#v") == [{"user": "7", "item": "007"}]


def test_a_store_is_a_table_of_its_events(cli):
    event = {"user": "ana", "item": "m1", "rating": None, "context": {}}
    make_store("s.db", [event | {"attributes": {"genre": ["a", "b"]}}])
    assert rows_of("s.db") == [{"user": "ana", "item": "m1", "genre": ("a", "b")}]
    make_store("empty.db", [])
    assert cli("mine ratings.csv empty.db").out == cli("mine ratings.csv").out


def test_faults_name_their_cause(cli, folder, monkeypatch):
    monkeypatch.setattr(database, "MAX_CELLS", 3)
    run_sql("a.db", "create table a (user, item); create table b (user, item)")
    run_sql("a.db", "insert into b values (1, 2), (3, 4)")
    make_store("newer.db", [], version=2)
    (folder / "cut.db").write_bytes((folder / "a.db").read_bytes()[:200])
    for source, words in {
        "a.db": "has the tables a and b; name one, as in a.db#a",
        "a.db#c": 'has no table "c"; it has a and b',
        "a.db#a": "no rows",
        "a.db#b": "more than 3 cells",
        "cut.db": "cannot read cut.db",
        "newer.db": "format 2",
        "sqlite:///absent.db": "unable to open",
        "https://localhost/ratings.csv": "https is no kind of database",
    }.items():
        result = cli(["mine", source])
        assert result.status and words in result.err
    assert not (folder / "absent.db").exists()


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hush@{}/shop#orders",
        "postgres://me:hush#hush/hush?hush@{}/shop",
        "postgresql://me:hush@hush@{}/shop",
        "postgresql://me:hush@hush/hush@{}/shop",
        "postgresql://{}/shop?user=me&password=hush@hush",
        "nosuch://me:hush@{}/shop",
    ],
)
def test_passwords_are_never_shown(cli, url):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = url.format(f"127.0.0.1:{closed.getsockname()[1]}")
        for arguments in ["mine", url], ["eval", url, "query.json"]:
            result = cli(arguments)
            assert result.status and "***" in result.err and "hush" not in result.err


def test_a_path_is_shown_as_it_is():
    for path in "C:/data/a:b@c.csv", "ratings?.csv", "sqlite:////data/a.db":
        assert files.display_name(path) == path
