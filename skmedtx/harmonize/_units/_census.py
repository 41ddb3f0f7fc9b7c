"""Describing a source's columns in brief, from a sample of its rows."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skmedtx.harmonize._quantiles import LEVELS, MEDIAN
from skmedtx.harmonize._units._records import Census, SourceCensus

SAMPLED_ROWS = 2000
LEAST_FACTOR = 1.4  # between two medians, under which cohorts differ as much as any units do

# The levels at which decimals are counted: among the lowest values, throughout, and among the highest.
_DECIMAL_LEVELS = np.array([np.linspace(*span, 12) for span in ((0.01, 0.15), (0.05, 0.95), (0.85, 0.99))])
_USUAL_DECIMALS = -3  # the third most of those, since 5.0 shows too few and a filled-in mean too many
_POWERS_OF_TEN = 10.0 ** np.arange(5)  # a value that is whole under none of these was never rounded
_FLOAT32_ERROR = 2e-7  # relative

_FEWEST_AT_AN_END, _MOST_AT_AN_END = 50, 200  # values
_ENDS_IN_A_COLUMN = 3  # a column must be this many times as long as an end of it
_SHARE_AT_AN_END = 0.1


class Counts(NamedTuple):
    """A column's values in all of a source's rows."""

    stated: Mapping[str, int]  # by unit
    n_unstated: int


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of one source's rows, in their order."""

    counts: Mapping[str, Counts]  # by column
    values: np.ndarray  # with a row for each column, of the values that its `Census` describes

    def census(self) -> dict[str, Census]:
        """Each column in brief."""
        ordered, sizes = _in_order(self.values)
        quantiles = _at_levels(ordered, sizes, LEVELS)
        decimals = _usual_decimals(_at_levels(ordered, sizes, _DECIMAL_LEVELS))
        described = zip(self.counts.items(), quantiles, sizes.tolist(), decimals.tolist(), strict=True)
        return {column: Census(*counts, *summary) for (column, counts), *summary in described}

    def unlike_ends(self) -> list[SourceCensus]:
        """The columns' first values and their last, if some could be in two units. Otherwise none."""
        if self.values.shape[1] < _ENDS_IN_A_COLUMN * _FEWEST_AT_AN_END:
            return []
        ends = _ends(self.values)
        first, last = (_at_levels(*_in_order(end), LEVELS[MEDIAN]) for end in ends)
        smaller = np.minimum(first, last)
        if not ((smaller > 0) & (np.maximum(first, last) >= LEAST_FACTOR * smaller)).any():
            return []
        return [Sample(self.counts, end).census() for end in ends]


def _ends(values: np.ndarray) -> list[np.ndarray]:
    """Each column's first and last values that are not missing, padded with NaN. A short one has none."""
    has_value = ~np.isnan(values)
    sizes = np.count_nonzero(has_value, axis=1)[:, None]
    lengths = (_SHARE_AT_AN_END * sizes).clip(_FEWEST_AT_AN_END, _MOST_AT_AN_END)
    steps = np.arange(int(lengths.max(initial=_FEWEST_AT_AN_END)))
    is_at_end = (steps < lengths) & (sizes >= _ENDS_IN_A_COLUMN * lengths)
    packed = np.append(values[has_value], np.nan)  # the columns end to end, and then the padding
    stops = sizes.cumsum(axis=0)
    return [packed[np.where(is_at_end, places, -1)] for places in (stops - sizes + steps, stops - 1 - steps)]


def _in_order(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column sorted, with its missing values last; and how many others it has."""
    return np.sort(values, axis=1), np.count_nonzero(~np.isnan(values), axis=1)


def _at_levels(ordered: np.ndarray, sizes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each column's quantiles, in the shape of `levels`."""
    positions = np.multiply.outer(levels, sizes).astype(np.intp)
    return np.moveaxis(ordered[np.arange(len(sizes)), positions], -1, 0)


def _usual_decimals(values: np.ndarray) -> np.ndarray:
    """To how many decimals the values along the last axis are written."""
    shifted = np.multiply.outer(_POWERS_OF_TEN, np.abs(values))
    has_more = np.abs(shifted - np.rint(shifted)) > _FLOAT32_ERROR * shifted
    return np.sort(has_more.sum(axis=0), axis=-1)[..., _USUAL_DECIMALS]
