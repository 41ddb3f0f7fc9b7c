"""Piecewise linear curves, one for each column. Both the additive model and its terms have this form."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from skmedtx._utils._compiled import compiled
from skmedtx.classifiers._common._batches import slices
from skmedtx.classifiers._risk._table import MOST_CELLS, Table

N_KNOTS = 25
# Knots run from the 1st centile to the 99th, and a curve is flat beyond them, so that a typo counts as no
# more than a high value. They are evenly spaced as normal scores, which puts more in the tails.
_OUTER_SCORE = 2.33
_KNOT_LEVELS = ndtr(np.linspace(-_OUTER_SCORE, _OUTER_SCORE, N_KNOTS))
# In placing knots, one value counts at most as this share of all the others. Or else a column that is
# mostly 0 would have all its knots there.
_MOST_SHARE = 0.25
_MOST_ROWS = 50_000  # that knots are placed by; more would hardly move them
_FEWEST_IN_SPAN = 14  # curves, since those of one column are quicker to read together
MISSING_SLOT = N_KNOTS


@dataclass(frozen=True, eq=False)
class Knots:
    """Where each column's curve bends."""

    places: np.ndarray  # (column, knot), in the data's units, and padded with the last
    shares: np.ndarray  # (column, knot + 1): of the training rows, those nearest each, then those missing


def place_knots(table: Table, rng: np.random.RandomState) -> Knots:
    """The knots of each of a table's columns."""
    places = np.zeros((table.n_columns, N_KNOTS))
    shares = np.zeros((table.n_columns, N_KNOTS + 1))
    for at, column in enumerate(table):
        known = column[~np.isnan(column)]
        known_share = len(known) / len(column)
        shares[at, MISSING_SLOT] = 1 - known_share
        if len(known) > _MOST_ROWS:
            known = known[rng.randint(len(known), size=_MOST_ROWS)]
        if len(known):
            own, counts = _column_knots(known)
            places[at] = own[-1]
            places[at, : len(own)] = own
            shares[at, : len(own)] = known_share * counts / len(known)
    return Knots(places, shares)


def _column_knots(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One column's knots, and how many of its values lie nearest each."""
    distinct, counts = np.unique(known, return_counts=True)
    if len(distinct) <= N_KNOTS // 2:  # a flag, a grade or codes, whose rare values are no outliers
        return distinct, counts
    running = np.minimum(counts, _MOST_SHARE * (len(known) - counts)).cumsum()
    knots = distinct[np.unique(running.searchsorted(_KNOT_LEVELS * running[-1]))]
    nearest = (knots[:-1] / 2 + knots[1:] / 2).searchsorted(distinct)
    return knots, np.bincount(nearest, counts)


def read_curves(
    columns: np.ndarray, places: np.ndarray, owners: np.ndarray, heights: np.ndarray, dtype: type = np.float64
) -> np.ndarray:
    """Each curve's height at each row, with shape (curve, row).

    `owners` has the column that each curve reads, and is quickest if a column's curves lie together.
    `heights` has each curve's height at each knot, and then for a missing value.
    """
    found: np.ndarray = np.empty((len(owners), columns.shape[1]), dtype)
    _interpolate(np.ascontiguousarray(columns), places, owners, np.ascontiguousarray(heights), found)
    return found


def curves_in_spans(
    table: Table, places: np.ndarray, owners: np.ndarray, heights: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """`read_curves` in single precision, for one span of the curves after another."""
    for span in slices(len(owners), max(_FEWEST_IN_SPAN, MOST_CELLS // table.n_rows)):
        columns, positions = table.holding(owners[span])
        own_columns = positions.searchsorted(owners[span])
        yield span, read_curves(columns, places[positions], own_columns, heights[span], np.float32)


@compiled()
def _interpolate(
    columns: np.ndarray, places: np.ndarray, owners: np.ndarray, heights: np.ndarray, found: np.ndarray
) -> None:
    n_rows = columns.shape[1]
    left = np.empty(n_rows, np.uint8)
    onward = np.empty(n_rows)
    for curve in range(len(owners)):
        column = owners[curve]
        if curve == 0 or column != owners[curve - 1]:
            _locate(columns[column], places[column], left, onward)
        own = heights[curve]
        rises = np.append(np.diff(own), 0.0)
        for row in range(n_rows):
            found[curve, row] = own[left[row]] + onward[row] * rises[left[row]]


@compiled()
def _locate(values: np.ndarray, knots: np.ndarray, left: np.ndarray, onward: np.ndarray) -> None:
    """Fill in each value's knot to the left, and how far it lies towards the next."""
    last = np.argmax(knots)
    for row in range(len(values)):
        value = values[row]
        onward[row] = 0.0
        if np.isnan(value):
            left[row] = len(knots)
            continue
        at = 0
        for knot in range(1, last + 1):  # counting has no branch to mispredict, as a binary search has
            at += value >= knots[knot]
        left[row] = at
        if at < last and value > knots[0]:
            onward[row] = (value - knots[at]) / (knots[at + 1] - knots[at])
