"""Every user's top 10 from a Parquet log that is too large for one machine.

    python top_tens_with_dask.py LOG OUT [--share 0.1] [--items TABLE] [--scheduler ADDRESS]

A user's list needs only the rule text, the catalogue and that user's rows. So the rules are mined
once, from a sample of whole users, and each partition of users is then ranked on its own.
"""

import argparse
from pathlib import Path

import dask
import dask.dataframe as dd
import pandas as pd
from dask.distributed import Client

import ccp

# Ids become text, so that all partitions agree on their type, whichever table an id came from.
COLUMNS = {
    "user": "string",
    "rank": "int64",
    "item": "string",
    "total": "float64",
    "reason": "string",
}


def in_sample(rows, share):
    """By a hash of the user, so that each is in with all their rows or with none."""
    return rows[pd.util.hash_pandas_object(rows["user"], index=False) / 2**64 <= share]


def top_tens(rows, text, catalogue):
    """`rows` has all the rows of some users."""
    lists = ccp.Model(ccp.parse(text), rows, catalogue).recommend_many(n=10) if len(rows) else []
    return pd.DataFrame([entry._asdict() for entry in lists], columns=list(COLUMNS)).astype(COLUMNS)


def run(log_path, out, share, items):
    """Writes OUT/rules.ccp and OUT/lists/*.parquet, on the cluster of the current client."""
    log = dd.read_parquet(log_path).dropna(subset=["user", "item"])
    side_tables = [ccp.read_table(path) for path in items]

    sample = log.map_partitions(in_sample, share).compute()
    rules = ccp.mine(sample, items=side_tables)
    out.mkdir(parents=True)
    ccp.save(rules, out / "rules.ccp")

    # Every partition must know every item, also those that none of its users chose.
    attributes = [name for name in log.columns if name in rules.settings.attributes]
    catalogue = [*side_tables, log[["item", *attributes]].drop_duplicates("item").compute()]

    shared = [dask.delayed(part, traverse=False) for part in (ccp.dumps(rules), catalogue)]
    lists = log.shuffle("user").map_partitions(top_tens, *shared, meta=COLUMNS)
    lists.to_parquet(out / "lists", write_index=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log", help="a Parquet file or folder with the columns user and item")
    parser.add_argument("out", type=Path, help="a new folder, which all workers can reach")
    parser.add_argument("--share", type=float, default=0.1, help="of the users, to mine from (0.1)")
    parser.add_argument("--items", action="append", default=[], help="a table of items' attributes")
    parser.add_argument("--scheduler", help="a cluster's address; by default, two local workers")
    given = parser.parse_args()
    if given.out.exists():
        parser.error(f"{given.out} exists; name a new folder")

    # Ranking is Python, so a worker is a process with one thread.
    local = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with Client(given.scheduler) if given.scheduler else Client(**local):
        run(given.log, given.out.resolve(), given.share, given.items)


if __name__ == "__main__":
    main()
