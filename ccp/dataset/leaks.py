"""Columns that hold the answer: parts of the rating, the rating in other words, or its averages.

They would make the strongest rules, and no query could give their values.
"""

from __future__ import annotations

import numpy as np

from ccp.arrays import Floats, Ints, total
from ccp.dataset import vocabulary
from ccp.dataset.profile import FEW_VALUES, Profile
from ccp.dataset.ratings import Ratings
from ccp.dataset.schema import ATTRIBUTE, CONTEXT

# Below this many rows, chance makes a column look tied to the rating.
ENOUGH_ROWS = 20
ROWS_TO_TELL = 10_000
# Correlations with the rating. Those of sub-ratings are near 0.7; an emotion reaches 0.45.
ON_THE_SCALE, IN_ANY_FORM = 0.5, 0.6
# An estimate is clear when it is this many standard errors from 0.
CLEAR = 4


def leaks(profile: Profile, role: str, ratings: Ratings) -> bool:
    words = profile.words
    if words & vocabulary.RATING and (role == CONTEXT or words & vocabulary.AVERAGE):
        return True
    # Beside one person's own ratings, a site gives its averages.
    if words & vocabulary.RATING and profile.numbers and len(ratings.user.cells) == 1:
        return True
    if len(profile.values) < 2 or "rating" not in ratings.roles:
        return False
    if role == CONTEXT:
        return _is_part_of_the_rating(profile, ratings)
    owner = ratings.item if role == ATTRIBUTE else ratings.user
    return _is_an_average(profile, owner.codes, ratings.rating)


def _is_part_of_the_rating(profile: Profile, ratings: Ratings) -> bool:
    is_yes_or_no = profile.values <= vocabulary.YES | vocabulary.NO
    # A few words, such as sun and rain, may really decide the rating; no leak looks like that.
    if not (is_yes_or_no or profile.numbers or len(profile.values) > 3):
        return False
    if _is_plainly_unrelated(profile, ratings):
        return False
    known = ~np.isnan(ratings.rating + profile.row_numbers if profile.numbers else ratings.rating)
    rows = ((profile.codes > 0) & known).nonzero()[0]
    codes, rating = profile.codes[rows], ratings.rating[rows]
    if len(rows) < ENOUGH_ROWS or not np.ptp(rating):
        return False
    number = profile.row_numbers[rows] if profile.numbers else np.zeros(len(rows))
    guess, strength = _best_guess(codes, number, rating)
    is_the_rating = strength > 0.99 or (is_yes_or_no and _cuts_the_scale(codes, rating))
    if is_the_rating and not profile.words & vocabulary.CONTEXT:
        return True
    is_as_wide = 0.5 <= np.ptp(number) / np.ptp(rating) <= 2.25
    is_on_the_scale = (
        is_as_wide and not is_yes_or_no and _correlation(number, rating) >= ON_THE_SCALE
    )
    is_named = bool(profile.words & vocabulary.OF_CONTEXTS)
    if not (is_on_the_scale or (strength >= IN_ANY_FORM and not is_named)):
        return False
    echo = _echo(guess, rating, ratings.user.codes[rows], ratings.item.codes[rows])
    return bool(is_on_the_scale and not is_named if echo is None else echo > 0.5)


def _is_plainly_unrelated(profile: Profile, ratings: Ratings) -> bool:
    """Some rows of a large table are enough to clear most columns."""
    step = len(ratings.rating) // ROWS_TO_TELL
    if step < 2 or len(profile.values) > ROWS_TO_TELL / 50:
        return False
    codes, rating = profile.codes[::step], ratings.rating[::step]
    known = (codes > 0) & ~np.isnan(rating)
    if known.sum() < ROWS_TO_TELL / 5 or not np.ptp(rating[known]):
        return False
    return _best_guess(codes[known], codes[known] * 0.0, rating[known])[1] < ON_THE_SCALE / 2


def _best_guess(codes: Ints, number: Floats, rating: Floats) -> tuple[Floats, float]:
    """Each row's rating as the column alone tells it, and how well the two correlate."""
    counts = np.bincount(codes)
    freedom = len(codes) - np.count_nonzero(counts)
    if freedom < len(codes) / 2:  # too few rows share a value for its mean to say anything
        return number, abs(_correlation(number, rating))
    guess = (total(codes, rating, len(counts)) / np.maximum(counts, 1))[codes]
    unexplained = ((rating - guess) ** 2).sum() / freedom / rating.var()
    return guess, float(np.sqrt(max(0, 1 - unexplained)))


def _cuts_the_scale(codes: Ints, rating: Floats) -> bool:
    """The ratings beside "liked: yes" and those beside "no" never overlap."""
    one, other = rating[codes == codes[0]], rating[codes != codes[0]]
    is_enough = min(len(one), len(other)) >= ENOUGH_ROWS // 4
    return bool(is_enough and (one.max() < other.min() or other.max() < one.min()))


def _echo(column: Floats, rating: Floats, user: Ints, item: Ints) -> float | None:
    """How far a column knows which items are good and which users are kind; None if in doubt.

    An effect of the rating knows that as well as it knows the rest of the rating, which gives 1.
    A cause, such as the weather, knows none of it, which gives 0.
    """
    centred, elsewhere = rating - rating.mean(), np.zeros(len(rating))
    for owner in user, item:
        sums, counts = np.bincount(owner, centred), np.bincount(owner)
        elsewhere += (sums[owner] - centred) / (counts[owner] + 2)
    if_an_effect = _correlation(column, rating) * _correlation(rating, elsewhere)
    if abs(if_an_effect) * np.sqrt(len(rating)) < CLEAR or _correlation(rating, elsewhere) < 0:
        return None
    return _correlation(column, elsewhere) / if_an_effect


def _is_an_average(profile: Profile, owner: Ints, ratings: Floats) -> bool:
    """Of the ratings of each item or user: in this table, or in a larger one on the same scale."""
    if not profile.numbers or len(profile.numbers) < FEW_VALUES // 2:
        return False
    known = ~np.isnan(profile.row_numbers + ratings)
    number, owner, rating = profile.row_numbers[known], owner[known], ratings[known]
    if len(rating) < ENOUGH_ROWS or (correlation := _correlation(number, rating)) <= 0:
        return False
    if (number % 1).any() and rating.min() - 1 <= number.min() <= number.max() <= rating.max() + 1:
        is_clear = correlation * np.sqrt(len(rating)) > CLEAR
        is_near = abs(number.mean() - rating.mean()) < rating.std()
        if is_clear and is_near and (rating - number).var() < rating.var():
            return True
    # On any other scale: it follows the means more closely than chance lets a real cause do.
    counts = np.bincount(owner)
    owners = np.count_nonzero(counts)
    if not FEW_VALUES <= owners <= len(rating) - ENOUGH_ROWS:
        return False
    mean = (np.bincount(owner, rating) / np.maximum(counts, 1))[owner]
    chance = ((rating - mean) ** 2).sum() / (len(rating) - owners)
    missed = len(rating) * mean.var() * (1 - _correlation(number, mean) ** 2) / (owners - 2)
    return bool(missed < chance * min(0.5, owners / 100))


def _correlation(one: Floats, other: Floats) -> float:
    spread = one.std() * other.std()
    return float((one - one.mean()) @ other / len(one) / spread) if spread else 0.0
