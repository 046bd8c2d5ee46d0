from pathlib import Path

import polars as pl
import pytest
from pytest import approx
from synthetic import table

LINE = "benchmark t.csv --protocol k-fold --parts 2 "
SCORE = LINE + "--methods weighted --predictions s --format json"


@pytest.fixture
def splits(cli):
    """Ids such as =3 would be formulas in a spreadsheet."""
    ratings = table(300, users=30, items=60).unique(["user", "item"], maintain_order=True)
    ratings.with_columns(item="=" + pl.col("item").cast(str)).write_csv("t.csv")
    assert "Wrote 2 splits to s." in cli(LINE + "--write-splits s").err
    return [Path("s/1"), Path("s/2")]


def predict(splits, change=lambda rows: rows, name="mine.csv"):
    for split in splits:
        rows = pl.read_csv(split / "test.csv").with_columns(prediction=pl.col("user") % 4 + 1.5)
        change(rows).write_csv(split / name)


def test_the_files_hold_no_answers_and_no_formulas(splits):
    train, test = (pl.read_csv(splits[0] / name) for name in ("train.csv", "test.csv"))
    assert set(train.columns) - set(test.columns) == {"rating"}
    assert len(train) + len(test) == len(pl.read_csv("t.csv"))
    assert train["item"].str.starts_with("'=").all()


def test_our_own_rules_score_the_same_through_the_files(cli, splits):
    for split in splits:
        cli(f"mine {split}/train.csv -o {split.name}.ccp")
        line = f"eval {split.name}.ccp {split}/test.csv --ratings {split}/train.csv --format csv"
        (split / "again.csv").write_text(cli(line).out)
    rows = {row["method"]: row for row in cli(SCORE).json["methods"]}
    assert rows["again"]["rmse"] == approx(rows["weighted"]["rmse"], abs=0.002)
    assert rows["again"]["seconds"] is None


def test_rows_may_come_in_any_order(cli, splits):
    predict(splits)
    predict(splits, lambda rows: rows.select("prediction", "item", "user").reverse(), "other.csv")
    rows = {row["method"]: row["rmse"] for row in cli(SCORE).json["methods"]}
    assert rows["mine"] == rows["other"] > rows["weighted"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: rows[1:], "mine.csv lacks the user"),
        (lambda rows: pl.concat([rows, rows[:1]]), "must have the rows of test.csv"),
        (lambda rows: rows.drop("prediction"), 'has no column "prediction"'),
        (lambda rows: rows.drop("user"), 'needs the column "user"'),
        (lambda rows: rows.with_columns(prediction=None), 'line 2, column "prediction"'),
    ],
)
def test_faulty_predictions(cli, splits, change, said):
    predict(splits, change)
    assert said in cli(SCORE).err


def test_predictions_count_only_on_the_splits_that_they_were_made_for(cli, splits):
    assert "there are no predictions beside" in cli(SCORE).err
    predict(splits[:1])
    assert "mine.csv is missing" in cli(SCORE).err
    assert "another table, task, protocol or seed" in cli(SCORE + " --seed 1").err
    assert "s is in use" in cli(LINE + "--seed 1 --write-splits s").err
    assert ". is in use" in cli(LINE + "--write-splits .").err
    assert cli(LINE + "--write-splits s").status == 0
    assert (splits[0] / "mine.csv").exists()


def test_lists_by_query_or_by_user(cli, write):
    write("t.csv", "user,item\na,w\nb,w\nb,x\nc,y\nc,z\n")
    write("later.csv", "user,item\na,y\nb,z\n")
    line = "benchmark t.csv --test later.csv "
    cli(line + "--write-splits s")
    assert Path("s/1/test.csv").read_text() == "query,user\n1,a\n2,b\n"
    write("s/1/ranked.csv", "query,item,rank\n1,x,3\n1,y,2\n1,w,1\n2,z,1\n")
    write("s/1/scored.csv", "user,item,score\na,y,1\na,x,3\na,z,2\n")
    found = cli([*line.split(), "--predictions", "s", "--methods", "ease", "--format", "json"])
    ndcg = {row["method"]: row["ndcg"] for row in found.json["methods"]}
    assert (ndcg["ranked"], ndcg["scored"]) == (1, 0.25)
    assert 'no list for 1 of 2 queries, such as the user "b"' in found.err
