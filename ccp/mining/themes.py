"""Themes: latent factors written as preferences over items, each named by its two ends."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ccp.arrays import Floats, Ints, renumber, total
from ccp.dataset.schema import ATTRIBUTE
from ccp.language.leanings import contrast, leaning
from ccp.language.printer import selector_text
from ccp.mining.dimensions import Dimension
from ccp.mining.effects import Effects
from ccp.mining.general import Found
from ccp.mining.sample import Sample, chances
from ccp.mining.tiers import rounded, without_gaps
from ccp.rules.selectors import Selector
from ccp.rules.statements import Preference, Rule

# Up to this many pairs of a user and an item, a table gets no factors. They then fade in, to
# count in full at twice as many.
SMALL_TABLE = 3000
# The factors' prior for items is worth its time if it may explain this share of the variance.
LEAST_PRIOR_GAIN = 0.002
SCREENED_USERS, SCREENED_ITEMS = 3000, 250
# How far the largest eigenvalue must pass the largest that chance gives.
LEAST_EXCESS = 1.3

# A tier is this share of a theme's typical loading, but not finer than the least step.
STEP, LEAST_STEP = 0.25, 0.02
# An item is listed if its squared loading, summed over its ratings, is at least this.
LEAST_WORTH = 0.02
NAMED = 2
LEAST_TYPICAL = 0.15


def theme_rules(effects: Effects, titles: Mapping[str, str]) -> list[Found]:
    """The themes that pay, largest first. `effects` is fitted again to go with them."""
    sample = effects.sample
    share = min(sample.pairs / SMALL_TABLE - 1, 1)
    if share <= 0 or not (_has_correlated_items(effects) or _has_doubtful_items(effects)):
        return []
    from ccp.mining.latent import fit_themes

    themes = (_theme(sample, loadings, titles) for loadings in fit_themes(effects, share).T)
    return [theme for theme in themes if theme]


def _has_doubtful_items(effects: Effects) -> bool:
    """Whether a better prior could do much for the items' own effects."""
    item, rows = effects.sample.ids, effects.sample.rows
    variance, counts = effects.variances.general[item], item.counts
    left_to_prior = 1 / (1 + counts * variance / effects.variances.noise)
    return variance * float(counts @ left_to_prior**2) / rows.size >= LEAST_PRIOR_GAIN


def _has_correlated_items(effects: Effects) -> bool:
    """A quick look at the best-known items: do their residuals go together beyond chance?"""
    rows, item = effects.sample.rows, effects.sample.id_of_rows()
    seen = _among_commonest(item, SCREENED_ITEMS)
    seen = seen[_among_commonest(rows.user[seen], SCREENED_USERS)]
    (users, user), (items, item) = renumber(rows.user[seen]), renumber(item[seen])
    residuals = np.zeros((len(users), len(items)), np.float32)
    residuals[user, item] = effects.of_pairs()[seen]
    # Otherwise a user with many ratings makes an eigenvalue alone.
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True) + 1
    by_chance = residuals.copy()
    by_chance[user, item] *= np.sign(chances(seen) - 0.5)
    squares = residuals**2
    errors = np.sqrt(squares.T @ squares + 1e-9)

    def largest_eigenvalue(values: Floats) -> float:
        z_scores = values.T @ values / errors
        np.fill_diagonal(z_scores, 0)
        return float(np.linalg.eigvalsh(z_scores)[-1])

    return largest_eigenvalue(residuals) > LEAST_EXCESS * largest_eigenvalue(by_chance)


def _among_commonest(group: Ints, most: int) -> Ints:
    counts = np.bincount(group)
    is_common = np.zeros(len(counts), bool)
    is_common[(-counts).argsort(kind="stable")[:most]] = True
    return is_common[group].nonzero()[0]


def _theme(sample: Sample, loadings: Floats, titles: Mapping[str, str]) -> Found | None:
    item = sample.ids
    counts = item.counts
    # The sign is arbitrary: the end with the better-known items comes first.
    loadings = loadings if counts**2 @ loadings >= 0 else -loadings
    step = max(STEP * float(counts @ loadings**2 / counts.sum()) ** 0.5, LEAST_STEP)
    tier = without_gaps(np.where(counts * loadings**2 >= LEAST_WORTH, np.rint(loadings / step), 0))
    top, bottom = max(tier.max(), 0), min(tier.min(), 0)
    deviation = rounded(step * sample.unit, sample.unit, 1)
    if top == bottom:
        return None
    sides = [
        [item.members[level] for level in (tier == of).nonzero()[0]] if of else []
        for of in range(top, bottom - 1, -1)
    ]
    rule = Rule(preferences=[Preference(item.name, sides, deviation=deviation)])
    return Found(rule, int(counts[tier != 0].sum()), _name(sample, counts, tier, titles))


def _name(sample: Sample, counts: Floats, tier: Ints, titles: Mapping[str, str]) -> str:
    """By the best-known items and the typical attributes of each end. Ids alone say little."""
    item = sample.ids
    centred = tier - counts @ tier / counts.sum()
    ends = centred, -centred
    known = [_best_known(item, counts, end) for end in ends]
    named = [[titles.get(name, name) for name in end] for end in known]
    typical = [_typical(sample, end) for end in ends]
    if not all(typical):
        return leaning(*named)
    if any(name in titles for end in known for name in end):
        return f"{leaning(*named)}; typically {contrast(*typical)}"
    return f"{leaning(*typical)}; best known are {contrast(*named)}"


def _best_known(item: Dimension, counts: Floats, loadings: Floats) -> list[str]:
    weight = counts * np.maximum(loadings, 0) ** 3
    best = (-weight).argsort(kind="stable")[:NAMED]
    return [str(item.members[level]) for level in best if weight[level]]


def _typical(sample: Sample, loadings: Floats) -> list[str]:
    """The attribute values that correlate most with these centred loadings, over all ratings."""
    rows, item = sample.rows, sample.ids
    of_entity = loadings[item.single]
    shares = np.bincount(rows.item, minlength=len(of_entity)) / rows.size
    found = []
    for dimension in sample.of_kind(ATTRIBUTE):
        level, entity = dimension.levels.values, dimension.levels.owners
        share = total(level, shares[entity], dimension.size)
        covariance = total(level, (shares * of_entity)[entity], dimension.size)
        correlation = covariance / np.sqrt(share * (1 - share) * (shares @ of_entity**2) + 1e-9)
        found += [
            (-correlation[level], selector_text(Selector(dimension.name, dimension.members[level])))
            for level in (correlation >= LEAST_TYPICAL).nonzero()[0]
        ]
    return [text for _, text in sorted(found)[:NAMED]]
