"""The peers' jobs that `run.py` times in processes of their own: jobs.py NAME TABLE…."""

import sys

import numpy as np


def with_surprise(train, test):
    from pathlib import Path

    from surprise import SVD, Dataset, Reader

    reader = Reader(line_format="user item rating", sep=",", skip_lines=1)
    model = SVD(random_state=0).fit(Dataset.load_from_file(train, reader).build_full_trainset())
    rows = Path(test).read_text().splitlines()[1:]
    return [model.predict(*row.split(",", 2)[:2]).est for row in rows]


def chosen(log):
    """Users × items."""
    from scipy import sparse

    user, item = (
        log[name].rank("dense").to_numpy().astype(np.int32) - 1 for name in ("user", "item")
    )
    return sparse.csr_matrix((np.ones(len(log), np.float32), (user, item))).sign()


def with_ease(log):
    import polars as pl

    matrix = chosen(pl.read_parquet(log))
    gram = (matrix.T @ matrix).toarray()
    gram[np.diag_indices_from(gram)] += 200
    inverse = np.linalg.inv(gram)
    scores = matrix @ (-inverse / inverse.diagonal())
    scores[matrix.nonzero()] = -np.inf
    return scores.argpartition(-10)[:, -10:]


def with_als(log):
    import polars as pl
    from implicit.als import AlternatingLeastSquares

    matrix = chosen(pl.read_parquet(log))
    model = AlternatingLeastSquares(64, random_state=0)
    model.fit(matrix, show_progress=False)
    return model.recommend(np.arange(matrix.shape[0]), matrix)[0]


if __name__ == "__main__":
    name, *tables = sys.argv[1:]
    job = {"surprise": with_surprise, "ease": with_ease, "als": with_als}[name]
    np.save(f"{name}.npy", job(*tables))
