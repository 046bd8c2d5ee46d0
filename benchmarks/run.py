"""Times ccp beside its peers. It needs the test extra and lightgbm, and takes some minutes.

python benchmarks/run.py [--maker PROGRAM] [million] [queries] [shapes] [tools] [huge]

PROGRAM is another table generator, run as `python PROGRAM ROWS OUT.csv`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
import shapes

import ccp

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"
CCP = str(Path(sys.executable).with_name("ccp"))
JOB = [sys.executable, str(HERE / "jobs.py")]
# A child starts out as large as its parent, so a small go-between measures its memory.
MEASURE = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=open("out", "w"), stderr=open("err", "w"))
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, status)
"""


def process(*command, times=1):
    """Median seconds and peak megabytes of a whole process. Its output is left in `out`."""
    runs = []
    for _ in range(times):
        said = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)])
        *measured, status = map(float, said.split())
        assert not status, Path("err").read_text()
        runs.append(measured)
    return median(run[0] for run in runs), max(run[1] for run in runs)


def call(function, arguments):
    """Median seconds of one call, each with another argument."""
    seconds = []
    for argument in arguments:
        start = time.perf_counter()
        function(argument)
        seconds.append(time.perf_counter() - start)
    return median(seconds)


def report(work, ours, theirs=None, peer="", remark=""):
    def span(seconds):
        return f"{seconds:.2f} s" if seconds >= 0.5 else f"{seconds * 1000:.3g} ms"

    against = f"; {peer} {span(theirs)}; ratio {theirs / ours:.2f}" if theirs else ""
    print(f"{work}: {span(ours)}{against}{remark and '; ' + remark}", flush=True)


def write_split(table):
    cut = len(table) * 4 // 5
    table[:cut].write_csv("train.csv")
    table[cut:].write_csv("test.csv")


def make(rows, maker):
    if not maker:
        return write_split(shapes.ratings(rows))
    subprocess.run([sys.executable, maker, str(rows), "all.csv"], check=True)
    return write_split(pl.read_csv("all.csv"))


def rmse(predicted):
    truth = pl.read_csv("test.csv", columns=["rating"])["rating"].to_numpy()
    return f"RMSE {np.sqrt(np.mean((np.asarray(predicted) - truth) ** 2)):.3f}"


def through_file(times=1):
    mined = process(CCP, "mine", "train.csv", "-o", "mined.ccp", times=times)
    asked = process(
        CCP,
        "eval",
        "mined.ccp",
        "test.csv",
        "--ratings",
        "train.csv",
        "--format",
        "csv",
        times=times,
    )
    error = rmse(pl.read_csv("out", columns=["prediction"])["prediction"])
    return mined[0] + asked[0], f"{error}, {max(mined[1], asked[1]):.0f} MB"


def million(maker):
    make(1_000_000, maker)
    peer, memory = process(*JOB, "surprise", "train.csv", "test.csv", times=3)
    report(
        "Surprise SVD, a million", peer, remark=f"{rmse(np.load('surprise.npy'))}, {memory:.0f} MB"
    )
    ours, memory = process(*JOB, "ccp", "train.csv", "test.csv", times=3)
    report("in Python", ours, peer, "Surprise", f"{rmse(np.load('ccp.npy'))}, {memory:.0f} MB")
    seconds, remark = through_file(times=3)
    report("mine, then eval", seconds, peer, "Surprise", remark)


def huge(maker):
    make(10_000_000, maker)
    seconds, remark = through_file()
    report("mine, then eval, ten million", seconds, remark=remark)


def queries(maker):
    import lightgbm
    import pandas as pd
    from surprise import SVD, Dataset, Reader

    imports = process(sys.executable, "-c", "import numpy, lark, attrs", times=21)[0]
    small = process(CCP, "eval", EXAMPLES / "film-night.ccp", EXAMPLES / "query.json", times=21)[0]
    report("eval, one query", small, imports, "the imports")

    make(1_000_000, maker)
    model = ccp.Model(ccp.mine("train.csv"), "train.csv")
    test = pd.read_csv("test.csv", nrows=2000, dtype=str).drop(columns="rating")
    asked = [
        {
            "user": row["user"],
            "item": row["item"],
            "context": {c: row[c] for c in model.settings.context},
        }
        for row in test.fillna("").to_dict("records")
    ]
    Path("wide.ccp").write_text(shapes.with_sections(ccp.dumps(model.rules), 20_000))
    Path("query.json").write_text(json.dumps(asked[0]))
    wide = process(CCP, "eval", "wide.ccp", "query.json", times=21)[0]
    report("eval, one of 20,000 users", wide, small, "a small file")

    train = pd.read_csv("train.csv", dtype="category")
    rating = train.pop("rating").astype(float)
    trees = lightgbm.LGBMRegressor(verbose=-1).fit(train, rating)
    frame = test.astype(train.dtypes)
    codes = frame.apply(lambda column: column.cat.codes).to_numpy(float)
    ours = call(model.predict, asked)
    report(
        "one prediction",
        ours,
        call(trees.predict, [frame[n : n + 1] for n in range(100)]),
        "LightGBM from a frame",
    )
    report(
        "one prediction",
        ours,
        call(trees.booster_.predict, codes[:, None]),
        "LightGBM from ready codes",
    )

    known = Dataset.load_from_df(train[["user", "item"]].assign(rating=rating), Reader())
    svd, items = SVD().fit(known.build_full_trainset()), train["item"].unique().tolist()

    def loop(query):
        return sorted(items, key=lambda item: svd.predict(query["user"], item).est)[-10:]

    situations = [{"user": query["user"], "context": query["context"]} for query in asked[:200]]
    report(
        f"top 10 of {len(items):,}",
        call(model.recommend, situations),
        call(loop, situations[:30]),
        "Surprise",
    )


def odd_shapes(_):
    for name, rows, options in (
        ("one user with 50,000 ratings", 62_500, {"users": 1}),
        ("30 context columns, 200,000 rows", 200_000, {"contexts": 30}),
        ("100,000 attribute values, 200,000 rows", 200_000, {"items": 50_000, "tags": 100_000}),
        ("2,000 rows", 2000, {}),
    ):
        write_split(shapes.ratings(rows, **options))
        peer = process(*JOB, "surprise", "train.csv", "test.csv")[0]
        seconds, remark = through_file()
        report(name, seconds, peer, f"Surprise ({rmse(np.load('surprise.npy'))})", remark)
    write_split(shapes.ratings(200_000))
    Path("written.ccp").write_text(shapes.written_rules(10_000))
    for method in "weighted", "reorder":
        seconds, memory = process(
            CCP,
            "eval",
            "written.ccp",
            "test.csv",
            "--ratings",
            "train.csv",
            "--format",
            "csv",
            "--method",
            method,
        )
        report(
            f"10,000 written rules, 40,000 queries, {method}", seconds, remark=f"{memory:.0f} MB"
        )


def tools(_):
    item = {"genre": ["g1", "g2"], "year": 2000, "country": "c1"}
    Path("query.json").write_text(
        json.dumps({"item": item, "context": {"when_aa": "v1", "when_ab": "v1"}})
    )
    for count in 1000, 10_000, 100_000:
        Path("written.ccp").write_text(shapes.written_rules(count))
        for verb, *rest in ["check"], ["fmt"], ["show"], ["eval", "query.json", "--explain"]:
            report(f"{verb}, {count:,} rules", process(CCP, verb, "written.ccp", *rest)[0])


PARTS = {"million": million, "queries": queries, "shapes": odd_shapes, "tools": tools, "huge": huge}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--maker", type=os.path.abspath)
    given = parser.parse_args()
    for part in given.parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            PARTS[part](given.maker)
