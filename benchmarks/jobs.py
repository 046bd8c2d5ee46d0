"""Whole jobs that `run.py` times in processes of their own: jobs.py NAME TRAIN TEST."""

import sys


def with_ccp(train, test):
    import ccp

    ratings = ccp.read_table(train)
    return ccp.Model(ccp.mine(ratings), ratings).predict_many(test).ratings


def with_surprise(train, test):
    from pathlib import Path

    from surprise import SVD, Dataset, Reader

    reader = Reader(line_format="user item rating", sep=",", skip_lines=1)
    model = SVD(random_state=0).fit(Dataset.load_from_file(train, reader).build_full_trainset())
    rows = Path(test).read_text().splitlines()[1:]
    return [model.predict(*row.split(",", 2)[:2]).est for row in rows]


if __name__ == "__main__":
    import numpy as np

    name, train, test = sys.argv[1:]
    np.save(f"{name}.npy", {"ccp": with_ccp, "surprise": with_surprise}[name](train, test))
