"""Rewrites the tables of docs/results.md and docs/scaling.md. It needs the test extra and myfm.

python benchmarks/results.py DATA CACHE [cold-start] [lists] [ordinary] [sample]

DATA is the folder of the public data sets. The baselines take about half an hour, so their runs
are kept in the folder CACHE, and a later call runs only our own methods. Empty it when a baseline
changes.
"""

import argparse
import pickle
import runpy
import sys
from collections import Counter
from functools import partial
from itertools import product
from pathlib import Path

import polars as pl

import ccp
from ccp.benchmarking.exchange import fingerprint
from ccp.benchmarking.results import OURS, Results
from ccp.benchmarking.runner import kind_of_trial
from ccp.benchmarking.study import Study
from ccp.errors import listed

ROOT = Path(__file__).resolve().parents[1]
PAGES = (ROOT / "docs/results.md", ROOT / "docs/scaling.md")
# Fewer seeds where the baselines take minutes, and large test sets vary least.
COLD_START_SEEDS, OTHER_SEEDS, SLOW_SEEDS = range(5), range(3), range(2)
SHARES = (0.5, 0.1)

LDOS, STS, RESTAURANTS = PAPERS_TABLES = ("LDOS-CoMoDa", "STS", "Restaurants")
VARIANTS = ("CCP", "ICCP", "GCCP")
PAPERS_NINE = (
    *("Random Guess", "Item Average", "User Average", "Item KNN", "User KNN"),
    *("SVD++", "Biased MF", "BPMF", "PMF"),
)
STRONG = ("myFM", "Ridge", "CAMF-C", "BPMF", "SVD++", "Biased MF", "User Average")


def small_tables(data):
    """The paper's three have its contexts, and the settings of its Table 1."""
    raw, places = data / "raw", data / "raw/restaurants"
    return {
        LDOS: {
            "ratings": raw / "LDOS-CoMoDa.csv",
            "context": "dominantEmo,endEmo,physical,decision",
            "attributes": "genre,actor,director,movieCountry,movieLanguage,movieYear",
            "similarity": 75,
            "fallback": "global",
        },
        STS: {
            "ratings": raw / "Data_STS.csv",
            "context": "weather,companion",
            "attributes": "category",
            "similarity": 95,
            "fallback": "item,global",
        },
        RESTAURANTS: {
            "ratings": places / "rating_final.csv",
            "users": places / "userprofile.csv",
            "items": [
                places / f"{name}.csv"
                for name in ("geoplaces2", "chefmozcuisine", "chefmozparking")
            ],
            "context": "smoker,drink_level,dress_preference,ambience,transport,personality,color",
            "similarity": 75,
            "fallback": "user,global",
        },
        "DePaulMovie": {"ratings": raw / "DePaulMovie.txt"},
    }


def larger_tables(data):
    files = {
        "MovieLens": "movies",
        "MovieTweetings": "tweets",
        "Retail": "retail",
        "Last.fm": "lastfm",
    }
    return {
        name: {
            # These two columns mark fixed splits, for the tests.
            "ratings": pl.read_parquet(data / f"mid/{stem}.parquet").drop(
                "test", "later", strict=False
            ),
            "items": list(data.glob(f"mid/{stem}.items.parquet")),
        }
        for name, stem in files.items()
    }


def by_seed(name, design, seeds, cache, ours=("weighted",), baselines=None):
    """For each seed that gives new splits: our runs, and the baselines' from the cache."""
    found = {}
    for seed in seeds:
        study = Study.of(**design, seed=seed)
        if (splits := fingerprint(study)[:12]) in found:
            continue
        print(f"{name}: {study.task}, {study.protocol}, seed {seed}", file=sys.stderr)
        kept = cache / f"{name}-{study.protocol}-{seed}-{splits}.pickle"
        if not kept.exists():
            methods = baselines or [m for m in kind_of_trial(study).methods if m not in OURS]
            kept.write_bytes(pickle.dumps(ccp.benchmark(**design, seed=seed, methods=methods)))
        fresh = ccp.benchmark(**design, seed=seed, methods=ours)
        found[splits] = pooled([fresh, pickle.loads(kept.read_bytes())])
    return list(found.values())


def pooled(results):
    return Results(results[0].heading, [run for one in results for run in one.runs])


def markdown(header, rows):
    first, *rest = ("| " + " | ".join(row) + " |" for row in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *rest])


def comparison(tables, methods):
    """A column for each table: the means over all seeds, and how ours stands to the best other."""
    header, columns = ["", *tables], []
    for seeds in tables.values():
        whole = pooled(seeds)
        best = whole.row(whole.baselines[0])
        means = {row["method"]: f"{row[whole.measure.name]:.3f}" for row in whole}
        outcomes = [one.row(one.baselines[0])["outcome"] for one in seeds]
        columns.append(
            [
                *(means.get(method, "") for method in methods),
                best["method"],
                f"{best['gap']:+.3f} ± {best['high'] - best['gap']:.3f}",
                f"**{best['outcome']}**",
                ", ".join(f"{outcomes.count(o)} {o}" for o in sorted(set(outcomes))),
            ]
        )
    labels = [f"`{method}`" if method == "weighted" else method for method in methods]
    labels += ["Best baseline", "Its gap", "`weighted` against it", "Seed by seed"]
    return markdown(header, zip(labels, *columns, strict=True))


def tests_of(results, variants=VARIANTS):
    return [results.compare(*pair) for pair in product(variants, PAPERS_NINE)]


def wins_by_median(results):
    wins = [
        results.row(variant)[median] < results.row(baseline)[median]
        for variant, baseline, median in product(
            VARIANTS, PAPERS_NINE, ("rmse_median", "mae_median")
        )
    ]
    return sum(wins) > len(wins) / 2


def individual_rules_lead(results):
    return all(
        min(VARIANTS, key=lambda variant: results.row(variant)[median]) == "ICCP"
        for median in ("rmse_median", "mae_median")
    )


# Each claim, the tables that the paper makes it of, and whether it holds under one seed.
CLAIMS = [
    ("By the median, the method beats the baselines in most cases", PAPERS_TABLES, wins_by_median),
    ("Individual rules alone have the best medians", (LDOS, STS), individual_rules_lead),
    (
        "CCP and GCCP are significantly better than every baseline",
        (LDOS,),
        lambda r: all(test.wilcoxon == "better" for test in tests_of(r, ("CCP", "GCCP"))),
    ),
    (
        "The method is at least as good: no baseline is significantly better",
        PAPERS_TABLES,
        lambda r: all(test.wilcoxon != "worse" for test in tests_of(r)),
    ),
    (
        "Individual rules often (over a quarter of the time) give no result",
        (RESTAURANTS,),
        lambda r: r.row("ICCP")["fell_back"] > 0.25,
    ),
    (
        "General rules work with fixed context: no baseline is significantly better",
        (RESTAURANTS,),
        lambda r: all(test.wilcoxon != "worse" for test in tests_of(r, ("GCCP",))),
    ),
    (
        "PMF is worse than guessing",
        PAPERS_TABLES,
        lambda r: r.row("PMF")["rmse"] > r.row("Random Guess")["rmse"],
    ),
]


def claims(tables):
    def cell(name, holds):
        return f"{sum(map(holds, tables[name]))} of {len(tables[name])}"

    def beating_ccp(name):
        tests = [test for results in tables[name] for test in tests_of(results, ["CCP"])]
        seeds = Counter(test.baseline for test in tests if test.wilcoxon == "worse")
        return ", ".join(f"{method} {count}" for method, count in seeds.most_common()) or "none"

    rows = [
        [claim, *(cell(name, holds) if name in made_of else "" for name in PAPERS_TABLES)]
        for claim, made_of, holds in CLAIMS
    ]
    rows.append(
        [
            "*Baselines significantly better than CCP, and under how many seeds*",
            *map(beating_ccp, PAPERS_TABLES),
        ]
    )
    return markdown(["Claim", *PAPERS_TABLES], rows)


def cold_start(data, cache):
    tables = {
        name: by_seed(name, design, COLD_START_SEEDS, cache, OURS)
        for name, design in small_tables(data).items()
    }
    held = [f"{pooled(seeds).row('weighted')['in_interval']:.0%}" for seeds in tables.values()]
    return {
        "cold-start": comparison(tables, ["weighted", *STRONG, *VARIANTS]),
        "claims": claims(tables),
        "intervals": markdown(tables, [held]),
    }


def ordinary(data, cache):
    larger = {
        name: d for name, d in larger_tables(data).items() if "rating" in d["ratings"].columns
    }
    tables = {
        name: by_seed(name, design | {"protocol": "holdout"}, seeds, cache, baselines=STRONG)
        for designs, seeds in ((small_tables(data), OTHER_SEEDS), (larger, SLOW_SEEDS))
        for name, design in designs.items()
    }
    return {"ordinary": comparison(tables, ["weighted", *STRONG])}


def lists(data, cache):
    tables = {
        name: by_seed(name, design | {"task": "lists"}, OTHER_SEEDS, cache)
        for name, design in larger_tables(data).items()
    }
    baselines = [
        "EASE with recency",
        "EASE",
        "ALS",
        "Item KNN",
        "Own most frequent",
        "Most popular",
    ]
    return {"lists": comparison(tables, ["weighted", *baselines])}


def sample(data, cache):
    """What it costs to mine from some of the users, as the Dask example does."""
    in_sample = runpy.run_path(ROOT / "examples/top_tens_with_dask.py")["in_sample"]

    def lists_from(share, design, train, queries):
        train, items = train[design["ratings"].columns], design["items"]
        rules = ccp.mine(in_sample(train, share), items=items)
        found = ccp.Model(rules, train, items).recommend_many(queries)
        return [[entry.item for entry in one] for one in found.lists]

    columns, tables = [], larger_tables(data)
    for name, design in tables.items():
        print(f"{name}: samples", file=sys.stderr)
        models = {f"{share:.0%}": partial(lists_from, share, design) for share in SHARES}
        found = ccp.benchmark(**design, task="lists", methods="weighted", models=models)
        whole, users = found.row("weighted")["ndcg"], design["ratings"]["user"].n_unique()
        rows = map(found.row, models)
        parts = (f"{row['ndcg']:.3f} ({row['gap'] / whole:+.0%})" for row in rows)
        columns.append([f"{users:,}", f"{whole:.3f}", *parts])
    labels = ["Users", "Mined from all", *(f"from {share:.0%}" for share in SHARES)]
    return {"sample": markdown(["", *tables], zip(labels, *columns, strict=True))}


def rewrite(name, table):
    """Replaces what stands between <!-- NAME --> and <!-- end -->."""
    start = f"<!-- {name} -->\n"
    [page] = (page for page in PAGES if start in page.read_text("utf-8"))
    before, rest = page.read_text("utf-8").split(start)
    page.write_text(f"{before}{start}{table}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


def main():
    sections = {"cold-start": cold_start, "lists": lists, "ordinary": ordinary, "sample": sample}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sections", nargs="*", help=f"{listed(sections, 'or')}; by default all")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - sections.keys():
        parser.error(f"there is no section {min(unknown)}")
    arguments.cache.mkdir(parents=True, exist_ok=True)
    for section in arguments.sections or sections:
        for name, table in sections[section](arguments.data, arguments.cache).items():
            rewrite(name, table)


if __name__ == "__main__":
    main()
