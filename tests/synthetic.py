import numpy as np
import polars as pl


def table(rows, seed=0, effect=lambda t: 0, users=None, items=None):
    """Ratings around 3, with `effect` of the columns added to the noise."""
    rng = np.random.default_rng(seed)
    users, items = users or max(rows // 40, 2), items or max(rows // 60, 10)
    item = rng.integers(items, size=rows)
    columns = {
        "user": rng.integers(users, size=rows),
        "item": item,
        "mood": rng.choice(["sad", "glad", "tired", "calm"], rows),
        "company": rng.choice(["alone", "kids", "friends"], rows),
        "weather": rng.choice(["rain", "sun", "snow"], rows),
        "genre": rng.choice(list("abcdefgh"), items)[item],
        "country": rng.choice(["fr", "it", "jp"], items)[item],
    }
    rating = 3 + effect(columns) + rng.normal(0, 0.7, rows)
    return pl.DataFrame(columns | {"rating": rating.round().clip(1, 5)})


def themed(t, size=0.8):
    """Users differ on odd over even items, which no attribute tells apart."""
    return size * np.sin(t["user"] * 12.9898) * np.where(t["item"] % 2, 1, -1)


def rmse(model, test):
    return float(
        np.sqrt(
            np.mean((model.predict_many(test).ratings - test["rating"].cast(float).to_numpy()) ** 2)
        )
    )


def coverage(model, test):
    pairs = zip(model.predict_many(test), test["rating"].cast(float), strict=True)
    return np.mean([p.interval[0] <= rating <= p.interval[1] for p, rating in pairs])
