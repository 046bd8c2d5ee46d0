"""Fits latent factors to what the additive model leaves, and keeps those that pay."""

from __future__ import annotations

import numpy as np

from ccp.arrays import Flags, Floats, Ints, total
from ccp.mining.effects import Effects
from ccp.mining.factors import Factors, Pairs, first_guess
from ccp.mining.features import ATTRIBUTES, Features
from ccp.mining.sample import Sample, chances, scramble

# The last factor is never written: it takes up what would blur the others.
FACTORS = 5
HELD_OUT = 0.15
# On the held-out ratings, a theme must explain this share of the variance, and all of them
# together must gain this many standard errors.
LEAST_GAIN, LEAST_SIGNIFICANCE = 1e-4, 2.0
TRIAL_SWEEPS, ROUNDS, SWEEPS = 6, 2, 3


def fit_themes(effects: Effects, share: float) -> Floats:
    """Each item's loading on each theme, for users' strengths with a standard deviation of 1.

    `effects` gets the items' own effects from the same model, and its tastes give way to the
    themes. Of all that, only `share` is taken.
    """
    sample, variances = effects.sample, effects.variances
    item = sample.ids
    first, pair = sample.starts_pair.nonzero()[0], sample.starts_pair.cumsum() - 1
    repeats, taste = np.bincount(pair), variances.personal.get(item, 0.0)
    noise = variances.noise + taste
    weight = noise / (taste + variances.noise / repeats)

    def of_pairs() -> Floats:
        return total(pair, effects.of_users_and_items(), len(first)) / repeats

    pairs = Pairs(
        sample.rows.user[first],
        sample.id_of_rows()[first],
        of_pairs(),
        weight,
        (len(sample.rows.users), item.size),
    )
    factors, gain = _trial(effects, pairs, noise)
    factors.noise = noise - gain
    before = effects.general(item).copy()
    for number in range(ROUNDS):
        factors.use(pairs._replace(rating=of_pairs()) if number else pairs)
        factors.fit(SWEEPS)
        found = _for_rules(factors, np.bincount(pairs.item))
        themes = np.vecdot(factors.users.mean[pairs.user, 1:], found[pairs.item, 1:])
        effects.settle(before + share * (found[:, 0] - before), share * themes[pair])
    effects.explain(share * gain)
    return share * found[:, 1:]


def _trial(effects: Effects, pairs: Pairs, noise: float) -> tuple[Factors, float]:
    """The factors that pay on held-out ratings, and the variance that they explain there."""
    sample, variances = effects.sample, effects.variances
    effect_variance = variances.general[sample.ids]
    held_out = _held_out(sample, pairs.user, pairs.item)
    seen = pairs._replace(weight=pairs.weight * ~held_out)
    left = pairs.rating - effects.levels()[pairs.user]
    weights = np.bincount(pairs.item, seen.weight) + noise / effect_variance
    effect = np.bincount(pairs.item, seen.weight * left) / weights
    factors = Factors(
        seen,
        Features.of(sample, pairs.matrix(np.ones(len(left)))),
        first_guess(seen, left - effect[pairs.item], effect, FACTORS, sample.item_hashes),
        noise,
        variances.user,
        effect_variance,
    )
    factors.fit(TRIAL_SWEEPS)
    count, gain = _paying(factors, pairs, held_out)
    factors.keep(count)
    return factors, min(gain, 0.9 * noise)


def _for_rules(factors: Factors, raters: Ints) -> Floats:
    """Each item's effect and loadings, with 0 for a rarely rated item, which no rule will list.

    What attributes say of the effect is left to their own rules.
    """
    found, (features, group) = factors.items.mean.copy(), factors.features
    found[:, 0] -= features @ np.where(group == ATTRIBUTES, factors.coefficients[:, 0], 0)
    return np.asarray(found - np.average(found, axis=0, weights=1 / raters))


def _held_out(sample: Sample, user: Ints, item: Ints) -> Flags:
    """By the ids alone, so that more ratings leave the choice as it is."""
    return chances(scramble(sample.user_hashes)[user] + sample.item_hashes[item]) < HELD_OUT


def _paying(factors: Factors, pairs: Pairs, held_out: Flags) -> tuple[int, float]:
    """How many themes to keep, and the variance that they explain in the held-out ratings."""
    if not held_out.any():
        return 0, 0.0
    user, rating = pairs.user[held_out], pairs.rating[held_out]
    items = factors.items.mean[pairs.item[held_out]]
    errors = []
    for count in range(FACTORS):
        users = factors.users_given(count)[0].mean[user]
        themes = np.vecdot(users[:, 1:], items[:, 1 : count + 1])
        errors.append((rating - users[:, 0] - items[:, 0] - themes) ** 2)
    gains = errors[0] - np.array(errors)
    count = int((gains.mean(axis=1) - LEAST_GAIN * np.arange(len(gains))).argmax())
    gain = float(gains[count].mean())
    if gain <= LEAST_SIGNIFICANCE * gains[count].std() / len(rating) ** 0.5:
        return 0, 0.0
    return count, gain
