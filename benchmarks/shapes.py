"""Synthetic tables and rule files of any size. They are for timing, not for accuracy claims."""

from itertools import product
from string import ascii_lowercase

import numpy as np
import polars as pl


def ratings(rows, *, users=None, items=None, contexts=3, tags=0, seed=1):
    """Long-tailed users and items, one to three genres an item, and 5% unknown context."""
    rng = np.random.default_rng(seed)
    users, items = users or max(rows // 50, 5), items or max(rows // 200, 20)

    def popular(size, count):
        weights = np.exp(rng.normal(size=size))
        return np.searchsorted(weights.cumsum(), rng.random(count) * weights.sum())

    def named(prefix, codes):
        return prefix + pl.Series(codes).cast(pl.String)

    def lists(prefix, codes, lengths):
        cells = [
            "|".join(f"{prefix}{code}" for code in row[:length])
            for row, length in zip(codes.tolist(), lengths.tolist(), strict=True)
        ]
        return pl.Series(cells).gather(item)

    user, item = popular(users, rows), popular(items, rows)
    context = rng.integers(4, size=(contexts, rows), dtype=np.int8)
    genres, lengths = rng.random((items, 18)).argsort()[:, :3], rng.integers(1, 4, items)
    year, country = rng.integers(1950, 2025, items), rng.integers(12, size=items)
    taste, by_context = rng.normal(0, 0.2, (users, 18)), rng.normal(0, 0.2, (4, 18))
    liking = 3.5 + rng.normal(0, 0.4, users)[user] + rng.normal(0, 0.35, items)[item]
    liking += rng.normal(0, 0.7, rows) + (context[0] - 1.5) / 5 + (year[item] - 1990) / 200
    for slot in range(3):
        genre = genres[item, slot]
        liking += (slot < lengths[item]) * (taste[user, genre] + by_context[context[1], genre])
    columns = {
        "user": named("u", user),
        "item": named("i", item),
        "rating": liking.round().clip(1, 5).astype(int),
    }
    # Numbered columns would be read as one.
    names = ["".join(letters) for n in (2, 3) for letters in product(ascii_lowercase, repeat=n)]
    for number, codes in enumerate(context):
        unknown = np.flatnonzero(rng.random(rows) < 0.05)
        columns[f"when_{names[number]}"] = named("v", codes).scatter(unknown, None)
    columns |= {
        "genre": lists("g", genres, lengths),
        "year": year[item],
        "country": named("c", country[item]),
    }
    if tags:
        columns["tags"] = lists("t", rng.integers(tags, size=(items, 8)), np.full(items, 8))
    return pl.DataFrame(columns)


def written_rules(count, seed=1):
    """General rules over the columns of `ratings`, as a diligent person might write them."""
    rng = np.random.default_rng(seed)
    lines = ["mean 3.5", "context when_aa, when_ab, when_ac", "attributes genre, year, country"]
    for _ in range(count):
        a, b = rng.integers(4, size=2)
        good, fine, bad = rng.permutation(18)[:3]
        sides = f"genre∈<g{good},g{fine}> ≻ genre=g{bad}"
        lines.append(f"when_aa=v{a} ∧ when_ab=v{b} | {sides} by 0.00{rng.integers(1, 10)}")
    return "\n".join(lines) + "\n"


def log(rows, *, users, items, seed=1):
    """Dated choices. Each user keeps to a few of 50 long-tailed groups of items."""
    rng = np.random.default_rng(seed)
    activity = np.exp(rng.normal(size=users))
    user = rng.choice(users, rows, p=activity / activity.sum())
    group = rng.integers(50, size=(users, 8))[user, rng.integers(8, size=rows)]
    place = (items // 50 * rng.random(rows) ** 2).astype(int)
    when = np.datetime64("2024-01-01", "ms") + rng.integers(365 * 86400, size=rows) * 1000
    return pl.DataFrame({"user": user, "item": place * 50 + group, "when": when})


def with_sections(mined_text, users):
    """A mined file's general part, and a section for each of so many users."""
    sections = (
        f"[user u{user}]\ngenre∈<g{user % 7},g{7 + user % 5}> ≻ genre=g{12 + user % 6} by 0.6\n\n"
        for user in range(users)
    )
    return mined_text.partition("[user ")[0] + "".join(sections)
