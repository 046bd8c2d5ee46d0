import subprocess
import sys

import numpy as np
import polars as pl
from pytest import approx

import ccp


def test_two_workers_write_the_lists_of_one_process(folder):
    """A user's rows are spread over all files, and many items are in one partition only."""
    rng = np.random.default_rng(0)
    user = rng.integers(90, size=1500)
    item = np.where(rng.random(1500) < 0.9, user % 6 * 8 + rng.integers(8, size=1500), 48 + user)
    columns = {"user": user, "item": item, "when": 1_700_000_000 + rng.permutation(1500) * 999}
    log = pl.DataFrame(columns | {"shelf": np.array(list("abc"))[item % 3]})
    log = log.with_columns(rating=rng.integers(1, 4, 1500) + 2 * (item % 3 == 0))
    (folder / "log").mkdir()
    for part in range(4):
        log[part::4].write_parquet(f"log/{part}.parquet")
    (folder / "new.csv").write_text("item,shelf\nnew,a\n")

    command = "top_tens_with_dask.py log out --share 0.5 --items new.csv"
    subprocess.run([sys.executable, *command.split()], check=True, timeout=300)

    model = ccp.Model("out/rules.ccp", log, "new.csv")
    assert model.rules.rules and model.rules.ranking
    alone = model.recommend_many()
    found = pl.read_parquet("out/lists").sort(pl.col("user").cast(int), "rank")
    assert len(list((folder / "out/lists").iterdir())) == 4
    assert len(found) == 90 * 10
    assert found.select("user", "item", "reason").rows() == [
        (str(entry.user), str(entry.item), entry.reason) for entry in alone
    ]
    assert found["total"].to_list() == approx([entry.total for entry in alone])


def test_the_sample_has_whole_users(folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    from top_tens_with_dask import in_sample

    log = pl.DataFrame({"user": np.arange(9000) % 1000}).to_pandas()
    sizes = in_sample(log, 0.2)["user"].value_counts()
    assert set(sizes) == {9} and 160 < len(sizes) < 240
    assert len(in_sample(log, 1)) == 9000
