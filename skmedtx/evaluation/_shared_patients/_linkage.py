"""Deciding which pairs of records from two sources are one patient, after Fellegi and Sunter (1969).

A pair's weight is the log of how much likelier its comparison is in one patient than in strangers. The two
sources must first show that they overlap at all, which takes strong pairs. Weaker pairs then count too.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, pdtrc

from skmedtx.evaluation._shared_patients._comparing import Agreements, agreeing_fields, compare_pairs
from skmedtx.evaluation._shared_patients._evidence import (
    OVERLAP_LOG_ODDS,
    TINY,
    nearly_recur,
    weight_if_shared,
    weight_needed,
)
from skmedtx.evaluation._shared_patients._records import Records

# The log-odds that a pair needs once its sources overlap: a missed pair leaks, and a false one costs little.
_LATER_LOG_ODDS = np.log(5)

_PAIRS_AT_ONCE = 5000  # that are screened, so that their comparisons stay in the processor's cache

# A field's reliability is how often it agrees in two rows of one patient. EM starts from the first value,
# and adds a prior of 0.95 that is worth two patients.
_EM_ROUNDS = 15
_FIRST_RELIABILITY = 0.9
_PRIOR_AGREEMENTS, _PRIOR_PATIENTS = 1.9, 2
_FEWEST_SHARED = 1e-3  # keeps the prior odds above 0
# A field is used if its reliability exceeds the first, or exceeds chance by the second.
_RELIABLE = 0.8
_RELIABLE_OVER_CHANCE = 0.5

# Perfect matches must be this many times those expected by chance, and this unlikely under a Poisson law.
_TIMES_CHANCE = 10
_SIGNIFICANCE = 1e-3
# Too few strangers differ on a field that agrees more often than this, for them to predict anything.
_MOST_TELLING_CHANCE = 0.6


def could_overlap(records: Records, left: np.ndarray, right: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether each pair's two sources could share patients, under even the most favourable weights.

    `groups` is the left source times the count of sources, plus the right. All are screened at once, since
    they grow with the square of the sources, and nearly all fall short.
    """
    at_best = np.empty(len(left))
    for start in range(0, len(left), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        agree, surprise = agreeing_fields(records, left[part], right[part])
        at_best[part] = np.einsum("ij,ij->i", surprise, agree)

    # The more pairs are that strong, the less weight each needs. Most would lack it if every row were shared.
    sizes, n_sources = records.sizes, len(records.sizes)
    n_row_pairs, most_shared = np.outer(sizes, sizes).ravel(), np.minimum.outer(sizes, sizes).ravel()
    is_strong = at_best > weight_if_shared(most_shared, n_row_pairs, n_sources)[groups]
    weights, strong_groups = at_best[is_strong], groups[is_strong]
    rank = pd.Series(weights).groupby(strong_groups).rank(method="first", ascending=False).to_numpy()
    needed = weight_if_shared(
        np.minimum(rank, most_shared[strong_groups]), n_row_pairs[strong_groups], n_sources
    )
    return np.isin(groups, strong_groups[weights > needed])


def confirm_pairs(records: Records, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Which of the candidate pairs between two sources are one patient."""
    nobody = np.zeros(len(left), bool)
    sources = [records.sources[left[0]], records.sources[right[0]]]
    sizes, n_sources = records.sizes[sources], len(records.sizes)
    fields = np.flatnonzero(~np.isnan(records.rounding[sources]).any(axis=0))

    # Weigh the pairs on the fields that can be relied on. In one patient's rows, most can.
    agreements = compare_pairs(records, left, right, fields)
    reliability, used = _fit_reliability(agreements, sizes)
    compared = (agreements.same | agreements.differ).any(axis=0)
    if used.sum() <= compared.sum() / 2:
        return nobody
    weights = agreements.weights(reliability, used.astype(float))
    if weight_needed(weights, sizes, n_sources) == np.inf:
        return nobody

    # The sources overlap if the strong pairs are no rows of defaults, and too many to be chance.
    surprise = agreements.surprise[:, used]
    for rows in (left, right):
        weights[nearly_recur(records, rows, fields[used], surprise)] = 0
    margins = weights - weight_needed(weights, sizes, n_sources)
    if not _beyond_chance(margins, agreements.differ[:, used], surprise, reliability[used]):
        return nobody

    # Lower odds are then enough, unless one of the two rows has a far better partner.
    is_likely = margins > _LATER_LOG_ODDS - OVERLAP_LOG_ODDS
    best_rival = np.maximum(_best_of_row(weights, left), _best_of_row(weights, right))
    return is_likely & (weights >= best_rival - OVERLAP_LOG_ODDS)


def _fit_reliability(agreements: Agreements, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each field's reliability, by expectation-maximisation, and whether it is high enough to use.

    A field that is recoded, or in another unit, agrees little more often than it does between strangers.
    """
    known = agreements.same | agreements.differ
    n_pairs, n_fields = known.shape
    reliability = np.full(n_fields, _FIRST_RELIABILITY)
    n_shared = float(min(n_pairs, sizes.min()))
    for _ in range(_EM_ROUNDS):
        prior_log_odds = np.log(n_shared / sizes.prod())
        one_patient = expit(agreements.weights(reliability, np.ones(n_fields)) + prior_log_odds)
        n_agreeing, n_compared = one_patient @ agreements.same, one_patient @ known
        reliability = (n_agreeing + _PRIOR_AGREEMENTS) / (n_compared + _PRIOR_PATIENTS)
        n_shared = float(np.clip(one_patient.sum(), _FEWEST_SHARED, sizes.min()))

    chance = one_patient @ (np.exp(-agreements.surprise) * known) / (n_compared + TINY)
    reliable = reliability > np.minimum(_RELIABLE, chance + _RELIABLE_OVER_CHANCE)
    return reliability, reliable & known.any(axis=0)


def _beyond_chance(
    margins: np.ndarray, differ: np.ndarray, surprise: np.ndarray, reliability: np.ndarray
) -> bool:
    """Whether there are far more perfect matches than the near misses predict.

    `margins` are the pairs' weights less the weight needed. The weights treat fields as nearly independent.
    Where they are not, strangers who agree on everything come with many more who agree on all but one
    field, and those tell how many of the first to expect.
    """
    n_differing = differ.sum(axis=1)
    is_perfect = (margins > 0) & (n_differing == 0)
    if not is_perfect.any():
        return False

    # A near miss differs on one field, and would have had the weight needed had it agreed.
    chance = np.exp(-surprise[is_perfect]).mean(axis=0)  # that strangers agree, for each field
    chance_odds = chance / (1 - chance)
    gain_if_it_agreed = np.log(reliability / (1 - reliability) / chance_odds)
    near_misses = differ & (n_differing == 1)[:, None] & (margins[:, None] + gain_if_it_agreed > 0)
    n_near_misses = np.maximum(near_misses.sum(axis=0) - 1, 0)  # one alone may be a typo

    n_by_chance = (n_near_misses * chance_odds).max(where=chance < _MOST_TELLING_CHANCE, initial=0)
    n_perfect = is_perfect.sum()
    return bool(
        n_perfect >= _TIMES_CHANCE * n_by_chance and pdtrc(n_perfect - 1, n_by_chance) < _SIGNIFICANCE
    )


def _best_of_row(weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """For each pair, the highest weight among the pairs that have the same row."""
    return pd.Series(weights).groupby(rows).transform("max").to_numpy()
