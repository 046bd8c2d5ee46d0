"""Times ccp beside its peers. It needs the test extra, and takes some minutes.

python benchmarks/run.py [--maker PROGRAM] [PART…]

PROGRAM is another table generator, run as `python PROGRAM ROWS OUT.csv`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import polars as pl
import shapes
from timing import call, process, report

import ccp

HERE = Path(__file__).resolve().parent
EXAMPLES = HERE.parent / "examples"
CCP = str(Path(sys.executable).with_name("ccp"))
JOB = [sys.executable, str(HERE / "jobs.py")]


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


def through_file(*flags, times=1):
    mined = process(CCP, "mine", "train.csv", *flags, times=times)
    Path("out").replace("mined.ccp")
    line = "eval mined.ccp test.csv --ratings train.csv --format csv"
    asked = process(CCP, *line.split(), times=times)
    error = rmse(pl.read_csv("out", columns=["prediction"])["prediction"])
    return mined[0] + asked[0], f"{error}, {max(mined[1], asked[1]):.0f} MB"


def million(maker):
    make(1_000_000, maker)
    peer, memory = process(*JOB, "surprise", "train.csv", "test.csv", times=3)
    report(
        "Surprise SVD, a million", peer, remark=f"{rmse(np.load('surprise.npy'))}, {memory:.0f} MB"
    )
    for flags in ["--for", "ratings"], []:
        seconds, remark = through_file(*flags, times=3)
        report(f"{' '.join(['mine', *flags])}, then eval", seconds, peer, "Surprise", remark)


def huge(maker):
    make(12_500_000, maker)  # four fifths are mined
    seconds, remark = through_file()
    report("mine, then eval, ten million", seconds, remark=remark)


def lists(_):
    shapes.log(400_000, users=5000, items=7000).write_parquet("log.parquet")
    mined = process(CCP, "mine", "log.parquet", times=3)
    Path("out").replace("log.ccp")
    line = "recommend log.ccp --all-users --ratings log.parquet --format csv"
    ranked = process(CCP, *line.split(), times=3)
    remark = f"mine {mined[0]:.2f} s, {max(mined[1], ranked[1]):.0f} MB"
    for peer in "ease", "als":
        seconds, memory = process(*JOB, peer, "log.parquet", times=3)
        report(
            "mine, then every top 10",
            mined[0] + ranked[0],
            seconds,
            f"{peer} ({memory:.0f} MB)",
            remark,
        )
    for name, table in (
        ("200,000 items", shapes.log(1_000_000, users=20_000, items=200_000)),
        ("one user with 100,000 rows", shapes.log(100_000, users=1, items=20_000)),
    ):
        table.write_parquet("log.parquet")
        seconds, memory = process(CCP, "mine", "log.parquet")
        report(f"mine, {name}", seconds, remark=f"{memory:.0f} MB")


def queries(_):
    from implicit.als import AlternatingLeastSquares
    from jobs import chosen

    polars = process(sys.executable, "-c", "import polars", times=11)[0]
    small = process(CCP, "eval", EXAMPLES / "film-night.ccp", EXAMPLES / "query.json", times=11)[0]
    report("eval, one query", small, polars, "importing Polars")
    log = shapes.log(200_000, users=2000, items=5000)
    matrix = chosen(log)
    als = AlternatingLeastSquares(64, num_threads=1)
    als.fit(matrix, show_progress=False)
    peer = call(lambda user: als.recommend(user, matrix[user]), range(1000))
    stars = pl.Series(np.random.default_rng(0).integers(1, 6, len(log)))
    for name, table in ("a log", log), ("ratings", log.with_columns(rating=stars)):
        model = ccp.Model(ccp.mine(table), table)
        ours = call(model.recommend, model.all_users()[:1000])
        report(f"top 10 of 5,000 items, {name}", ours, peer, "implicit")
        together = call(model.recommend_many, [model.all_users()[:1000]] * 3) / 1000
        report(f"each of 1,000 top 10s in one call, {name}", together, peer, "implicit")
    report("one prediction", call(model.predict, table.select("user", "item")[:1000].to_dicts()))


def public(_):
    """These need CCP_DATA."""
    data = Path(os.environ["CCP_DATA"])
    polars = process(sys.executable, "-c", "import polars", times=11)[0]
    mined = process(CCP, "mine", data / "raw/LDOS-CoMoDa.csv", times=11)[0]
    report("mine, LDOS-CoMoDa", mined, polars, "importing Polars")
    pl.read_parquet(data / "mid/movies.parquet").drop("test", "later").write_parquet("m.parquet")
    items = ["--items", data / "mid/movies.items.parquet"]
    report("mine, movies", process(CCP, "mine", "m.parquet", *items, "-o", "m.ccp")[0])
    Path("query.json").write_text(json.dumps({"user": "100"}))
    line = "recommend m.ccp query.json --ratings m.parquet"
    report(
        "one top 10, movies",
        process(CCP, *line.split(), *items, times=11)[0],
        polars,
        "importing Polars",
    )


def odd_shapes(_):
    for name, rows, options in (
        ("one user with 50,000 ratings", 62_500, {"users": 1}),
        ("30 context columns, 200,000 rows", 200_000, {"contexts": 30}),
        ("100,000 attribute values, 200,000 rows", 200_000, {"items": 50_000, "tags": 100_000}),
        ("2,000 rows", 2000, {}),
    ):
        write_split(shapes.ratings(rows, **options))
        peer = process(*JOB, "surprise", "train.csv", "test.csv", times=5)[0]
        seconds, remark = through_file("--for", "ratings", times=5)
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


def growth(_):
    """Each at two sizes, the second ten times the first."""
    rng = np.random.default_rng(0)
    for rows in 20_000, 200_000:
        place = "p" + pl.Series(rng.integers(rows // 10, size=rows)).cast(pl.String)
        shapes.ratings(rows).with_columns(place=place).write_csv("t.csv")
        process(CCP, *"mine t.csv --method reorder --context place,when_aa".split())
        Path("out").replace("t.ccp")
        for line in "eval t.ccp t.csv --format csv", "check t.ccp":
            seconds = process(CCP, *line.split(), "--ratings", "t.csv")[0]
            report(f"reorder, {line.split()[0]}, {rows:,} rows", seconds)
    for sides in 10_000, 100_000:
        Path("t.ccp").write_text(" over ".join(f"genre=g{side}" for side in range(sides)))
        report(f"check, {sides:,} sides", process(CCP, "check", "t.ccp")[0])
    for contexts in 199, 1990:
        shapes.ratings(5000, contexts=contexts).write_csv("t.csv")
        seconds, memory = process(CCP, "mine", "t.csv")
        report(f"mine, {contexts:,} contexts", seconds, remark=f"{memory:.0f} MB")
    for rows in 2000, 20_000:
        table = shapes.ratings(rows, users=1, items=rows // 4)
        model = ccp.Model(ccp.mine(table, purpose="ratings"), table)
        asked = [
            {"user": "u0", "item": "i0", "history": [{"item": f"i{item}", "rating": 4}]}
            for item in range(21)
        ]
        report(f"a query with history, {rows:,} past ratings", call(model.predict, asked))


PARTS = {
    "million": million,
    "lists": lists,
    "queries": queries,
    "shapes": odd_shapes,
    "tools": tools,
    "growth": growth,
    "public": public,
    "huge": huge,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument("--maker", type=os.path.abspath)
    given = parser.parse_args()
    for part in given.parts:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            PARTS[part](given.maker)
