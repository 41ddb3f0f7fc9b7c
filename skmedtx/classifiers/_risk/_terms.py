"""The additive model's terms, in kinds that each share one prior spread."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri
from sklearn.utils.extmath import randomized_svd

from skmedtx.classifiers._risk._coding import Knowledge
from skmedtx.classifiers._risk._curves import MISSING_SLOT, Knots, curves_in_spans
from skmedtx.classifiers._risk._rows import Outcomes
from skmedtx.classifiers._risk._table import WIDE, Table

# Where each kind's prior spread starts, in logits for a standard deviation of the field.
_SLOPE_SPREAD = 0.25
_BEND_SPREAD = 0.15
_CODE_SPREAD = 0.25
_MISSING_SPREAD = 0.15
_SICKNESS_SPREAD = 0.3
_PANEL_SPREAD = 0.1
_USUAL_COLUMNS = 12  # that those suit

_MOST_SKEWNESS = 0.5  # of a column that is left as it is; the usual bound of "fairly symmetric"
# A flag is divided by the standard deviation of an even one. With its own, a rare flag would be
# stretched so far that its slope escaped the shrinkage.
_FLAG_SCALE = 0.5
_MOST_CODES = 8  # different whole numbers in a column that may hold codes
_MOST_BENDS = 7  # of one column
_ALL_BENDS = 1000  # of all columns together, so that a wide table has fewer for each
_MOST_TERMS = 400  # of one kind. More are reduced to their principal components.
_COMPONENT_ROWS = 4000  # that those are found from
_FALSE_ALARMS = 0.05  # the chance that any idle column is taken for a clear one
_MOST_CLEAR = 50


@dataclass(frozen=True, eq=False)
class Kind:
    """Terms that share a prior spread. Each is one column's curve, or with `mixing` a sum of such curves."""

    owners: np.ndarray  # the column of each curve
    heights: np.ndarray  # (curve, knot + 1), each with a mean of 0 over the training rows
    spread: float
    mixing: np.ndarray | None = None  # (term, curve)
    is_sum: bool = False  # whether each term is a plain sum, and not a principal component

    @property
    def n_terms(self) -> int:
        """How many coefficients it takes."""
        return len(self.owners if self.mixing is None else self.mixing)

    @property
    def starting_spread(self) -> float:
        """The spread, narrowed for a kind that covers many columns: more of them foretell little more."""
        if self.is_sum:
            return self.spread
        return self.spread * min(1.0, np.sqrt(_USUAL_COLUMNS / len(np.unique(self.owners))))

    def values(self, table: Table, knots: Knots, out: np.ndarray | None = None) -> np.ndarray:
        """The terms of a table, with shape (term, row), in `out` if that is given."""
        terms = np.empty((self.n_terms, table.n_rows), np.float32) if out is None else out
        if self.mixing is not None:
            terms[:] = 0
        for span, curves in curves_in_spans(table, knots.places, self.owners, self.heights):
            if self.mixing is None:
                terms[span] = curves
            else:
                terms += self.mixing[:, span].astype(np.float32) @ curves
        return terms

    def add_effects(self, coef: np.ndarray, effects: np.ndarray) -> None:
        """Add the curves that these coefficients give to `effects`, with shape (column, knot + 1)."""
        if self.mixing is not None:
            coef = coef @ self.mixing
        np.add.at(effects, self.owners, coef[:, None] * self.heights)


def make_kinds(
    table: Table, knots: Knots, known: Knowledge, outcomes: Outcomes, rng: np.random.RandomState
) -> list[Kind]:
    """Every kind of term that a table has."""
    shares = _known_shares(knots)
    scores = _standard_scores(knots.places, shares)
    varies = (shares > 0).sum(axis=1) > 1
    clear = _clear_columns(table, knots, scores, outcomes)

    kinds = [_missing_flags(knots, known.field), _codes(knots.places, shares, known)]
    kinds += _sickness(scores, shares, known, varies)
    for chosen in (clear & varies, ~clear & varies):
        owners = np.flatnonzero(chosen)
        kinds.append(Kind(owners, _with_missing(scores[owners]), _SLOPE_SPREAD))
        kinds.append(_bends(owners, scores[owners], shares[owners]))
    return [_reduced(kind, table, knots, rng) for kind in kinds if len(kind.owners)]


def _clear_columns(table: Table, knots: Knots, scores: np.ndarray, outcomes: Outcomes) -> np.ndarray:
    """Which columns of a wide table go with the outcome far beyond chance.

    They get kinds of their own, or else thousands of idle columns would shrink them to nothing.
    """
    clear = np.zeros(table.n_columns, bool)
    if table.n_columns <= WIDE:
        return clear
    errors = outcomes.weights * (outcomes.events - np.average(outcomes.events, weights=outcomes.weights))
    strength = np.empty(table.n_columns)
    for span, terms in curves_in_spans(
        table, knots.places, np.arange(table.n_columns), _with_missing(scores)
    ):
        terms *= errors
        strength[span] = _ratio(np.abs(terms.sum(axis=1)), np.sqrt(np.einsum("ij,ij->i", terms, terms)))
    strongest = np.argsort(-strength)[:_MOST_CLEAR]
    clear[strongest] = strength[strongest] > -ndtri(_FALSE_ALARMS / 2 / table.n_columns)
    return clear


def _known_shares(knots: Knots) -> np.ndarray:
    """Each knot's share of the values that are not missing."""
    shares = knots.shares[:, :MISSING_SLOT]
    return _ratio(shares, shares.sum(axis=1, keepdims=True))


def _standard_scores(places: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each knot in standard deviations from its column's mean, or as a normal score if that is skewed."""
    above_first = places - places[:, :1]
    unit_range = _ratio(above_first, above_first[:, -1:])  # whose cubes can't overflow
    scores = _standardised(unit_range, shares)
    skewed = np.abs(_mean(scores**3, shares)) > _MOST_SKEWNESS
    ranks = np.where(shares > 0, shares.cumsum(axis=1) - shares / 2, 0.5)
    scores = np.where(skewed, _standardised(ndtri(ranks), shares), scores)
    is_flag = (shares > 0).sum(axis=1, keepdims=True) == 2
    return np.where(is_flag, (unit_range - _mean(unit_range, shares)) / _FLAG_SCALE, scores)


def _bends(owners: np.ndarray, scores: np.ndarray, shares: np.ndarray) -> Kind:
    """Waves of rising frequency and falling height, less their straight part."""
    n_knots = (shares > 0).sum(axis=1)
    n_bends = np.minimum(n_knots - 2, min(_MOST_BENDS, _ALL_BENDS // max((n_knots > 2).sum(), 1)))
    column, bend = np.nonzero(np.arange(_MOST_BENDS) < n_bends[:, None])

    above_first = scores - scores[:, :1]
    along = _ratio(above_first, np.where(shares > 0, above_first, 0).max(axis=1, keepdims=True))
    frequency = bend[:, None] + 2  # half a wave would be nearly straight
    waves = np.cos(np.pi * frequency * along[column]) * 2 / frequency
    waves -= _mean(waves, shares[column])
    waves -= _mean(waves * scores[column], shares[column]) * scores[column]
    return Kind(owners[column], _with_missing(waves), _BEND_SPREAD)


def _codes(places: np.ndarray, shares: np.ndarray, known: Knowledge) -> Kind:
    """A flag for each value of each column that may hold codes, whose order and spacing mean nothing."""
    n_knots = (shares > 0).sum(axis=1)
    is_whole = (places == np.rint(places)).all(axis=1)
    may_be_codes = is_whole & (n_knots > 2) & (n_knots <= _MOST_CODES) & ~known.is_amount
    owners, knot = np.nonzero(may_be_codes[:, None] & (shares > 0))
    flags = (np.arange(MISSING_SLOT) == knot[:, None]) - shares[owners, knot, None]
    return Kind(owners, _with_missing(flags / _FLAG_SCALE), _CODE_SPREAD)


def _missing_flags(knots: Knots, fields: np.ndarray) -> Kind:
    """Whether each field is missing, for those that sometimes are."""
    missing = knots.shares[:, MISSING_SLOT]
    is_first = np.diff(fields, prepend=-1) > 0  # of its field's columns
    owners = np.flatnonzero(is_first & (missing > 0) & (missing < 1))
    is_slot = np.arange(MISSING_SLOT + 1) == MISSING_SLOT
    return Kind(owners, (is_slot - missing[owners, None]) / _FLAG_SCALE, _MISSING_SPREAD)


def _sickness(scores: np.ndarray, shares: np.ndarray, known: Knowledge, varies: np.ndarray) -> list[Kind]:
    """The sum of all fields, each turned so that more is sicker, and that sum for each panel.

    The slope on a sum may have either sign, so it does not matter which class is the sick one.
    """
    owners = np.flatnonzero(varies & ((known.sign != 0) | known.both_ends))
    if not len(owners):
        return []
    distance = np.abs(scores[owners])
    distance -= _mean(distance, shares[owners])
    turned = np.where(known.both_ends[owners, None], distance, known.sign[owners, None] * scores[owners])
    heights = _with_missing(turned)
    panels = known.panel[owners]
    in_panel = panels == np.unique(panels)[:, None]
    return [
        Kind(owners, heights, _SICKNESS_SPREAD, np.ones((1, len(owners))), is_sum=True),
        Kind(owners, heights, _PANEL_SPREAD, in_panel.astype(float), is_sum=True),
    ]


def _reduced(kind: Kind, table: Table, knots: Knots, rng: np.random.RandomState) -> Kind:
    """The kind as its leading principal components, if it has too many terms to fit.

    A shared prior shrinks the other components most, so little is lost. No outcome is looked at.
    """
    if kind.mixing is not None or len(kind.owners) <= _MOST_TERMS:
        return kind
    rows = rng.permutation(table.n_rows)[:_COMPONENT_ROWS]
    sample = kind.values(table.of_rows(rows), knots)
    components, _, _ = randomized_svd(sample, _MOST_TERMS, n_iter=1, random_state=rng)
    return replace(kind, mixing=components.T)


def _with_missing(heights: np.ndarray) -> np.ndarray:
    """Heights at the knots, followed by 0 for a missing value, which so counts as an average one."""
    return np.column_stack([heights, np.zeros(len(heights))])


def _mean(heights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return (heights * shares).sum(axis=1, keepdims=True)


def _standardised(heights: np.ndarray, shares: np.ndarray) -> np.ndarray:
    centred = heights - _mean(heights, shares)
    return _ratio(centred, np.sqrt(_mean(centred**2, shares)))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """A quotient, for a divisor that is 0 only where the dividend is."""
    return above / np.where(below > 0, below, 1)
