"""A one-hot table as the standardised terms that each source's own slopes act on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skmedtx._utils._scaling import Scaling, apply_scaling, fit_scaling, join_scalings, linear_scaling
from skmedtx.classifiers._partial_pooling._one_hot import Levels, column_fields, coverage

# Past so many columns, only the most often recorded get slopes, since the cost grows with their cube.
_MOST_COLUMNS = 200
_ROWS_A_SOURCE = 2000  # that the scaling is learnt from, so that a large source doesn't set it alone
# A flag is divided by the standard deviation of an even one. With its own, a rare flag would be
# stretched so far that its slope escaped the shrinkage.
_FLAG_SCALE = 0.5
# A column of so many distinct whole numbers may hold codes, whose order and spacing mean nothing.
_FEWEST_CODES = 3  # with two, the slope on the number says all
_MOST_CODES = 8
# One source in a hundred, such as a children's hospital, can lie wholly outside the pooled centiles.
# So the clipping spares each source's values between these quantiles, if it has enough to tell them.
_SPARED_QUANTILES = (0.1, 0.9)
_FEWEST_TO_SPARE = 20


@dataclass(frozen=True)
class Indicators:
    """Extra terms, each for one value of a column that may hold codes."""

    columns: np.ndarray  # among the chosen ones
    codes: np.ndarray
    shares: np.ndarray  # of the column's values that are that code


@dataclass(frozen=True)
class Design:
    """How one-hot rows become terms: their chosen columns scaled, followed by the indicators."""

    columns: np.ndarray
    scaling: Scaling
    indicators: Indicators

    @property
    def term_columns(self) -> np.ndarray:
        """The column of the one-hot table that each term comes from."""
        return np.concatenate([self.columns, self.columns[self.indicators.columns]])


def choose_columns(frame: pd.DataFrame, levels: Levels) -> np.ndarray:
    """The columns that the sources most often record. Choosing by the outcomes would flatter their slopes."""
    n_columns = len(column_fields(levels))
    if n_columns <= _MOST_COLUMNS:
        return np.arange(n_columns)
    return np.sort(np.argsort(-coverage(frame, levels), kind="stable")[:_MOST_COLUMNS])


def fit_design(numbers: np.ndarray, columns: np.ndarray, source_rows: Iterable[slice | np.ndarray]) -> Design:
    """Learn the terms from `numbers`, which are those `columns` of a one-hot table."""
    rng = np.random.default_rng(0)
    samples = [_sample(numbers[rows], rng) for rows in source_rows]
    known_values = [column[~np.isnan(column)] for column in np.vstack(samples).T]
    scaling = join_scalings([_fit_column(values) for values in known_values])
    return Design(
        columns=columns,
        scaling=_spare_each_source(scaling, samples),
        indicators=_find_indicators(known_values),
    )


def _sample(rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if len(rows) <= _ROWS_A_SOURCE:
        return rows
    return rows[rng.choice(len(rows), _ROWS_A_SOURCE)]


def _fit_column(values: np.ndarray) -> Scaling:
    """The scaling of one column, from its values that are not missing."""
    if not len(values):
        return linear_scaling(low=0, high=0, mean=0, scale=1)
    if ((values == 0) | (values == 1)).all():
        return linear_scaling(low=0, high=1, mean=values.mean(), scale=_FLAG_SCALE)
    return fit_scaling(values[:, None])


def _spare_each_source(scaling: Scaling, samples: Sequence[np.ndarray]) -> Scaling:
    """The scaling with its clipping moved out past the bulk of every source's values."""
    low, high = scaling.low, scaling.high
    for rows in samples:
        n_known = (~np.isnan(rows)).sum(axis=0)
        ranks = np.outer(_SPARED_QUANTILES, n_known).astype(int)
        own_low, own_high = np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)
        enough = n_known >= _FEWEST_TO_SPARE
        low = np.where(enough, np.minimum(low, own_low), low)
        high = np.where(enough, np.maximum(high, own_high), high)
    return replace(scaling, low=low, high=high)


def _find_indicators(known_values: Sequence[np.ndarray]) -> Indicators:
    """An indicator for each value of each column that may hold codes."""
    columns: list[int] = []
    codes: list[float] = []
    shares: list[float] = []
    for column, values in enumerate(known_values):
        if (values != np.rint(values)).any():
            continue
        distinct, counts = np.unique(values, return_counts=True)
        if _FEWEST_CODES <= len(distinct) <= _MOST_CODES:
            columns.extend([column] * len(distinct))
            codes.extend(distinct)
            shares.extend(counts / len(values))
    return Indicators(np.array(columns, np.intp), np.array(codes), np.array(shares))


def standardise(numbers: np.ndarray, design: Design) -> np.ndarray:
    """The terms, each centred on 0, from the design's columns of one-hot rows. A missing value stays so."""
    scaled = apply_scaling(numbers, design.scaling)
    indicators = design.indicators
    if not len(indicators.columns):
        return scaled
    values = numbers[:, indicators.columns]
    flags = ((values == indicators.codes) - indicators.shares) / _FLAG_SCALE
    flags[np.isnan(values)] = np.nan
    return np.hstack([scaled, flags])


def term_names(column_names: Sequence[str], design: Design) -> list[str]:
    """A label for each term, such as "pain" for a column and "pain=2" for an indicator."""
    indicators = zip(design.indicators.columns, design.indicators.codes, strict=True)
    names = [column_names[column] for column in design.columns]
    return [*names, *(f"{names[column]}={code:g}" for column, code in indicators)]


def known_means(numbers: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each column's mean over its `known` cells, and 0 for a column with none."""
    return numbers.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)


def filled(numbers: np.ndarray, fills: np.ndarray | float) -> np.ndarray:
    """A copy with each missing value replaced by its column's fill."""
    return np.where(np.isnan(numbers), fills, numbers)
