"""A table's rows as records to link: numbers, with how rare each is and how it was rounded."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skmedtx.clinical._schema import SOURCE

# More fields than this add time, and little evidence.
_MOST_FIELDS = 32
# About how many rows a field's distinct values are counted on, to rank the fields.
_RANKING_ROWS = 2000
# Two values that differ by a smaller share than this are one value with a floating-point error.
_FLOAT_ERROR = 1e-6


@dataclass(frozen=True)
class Records:
    """Distinct rows, sorted by source."""

    values: np.ndarray  # row x field
    sources: np.ndarray  # each row's source, as an integer
    sizes: np.ndarray  # each source's count of rows
    surprise: np.ndarray  # row x field: minus the log of the value's share in its own source
    rounding: np.ndarray  # source x field: the step that values are rounded to, or NaN if it has none
    n_distinct: np.ndarray  # source x field

    def values_of(self, source: int) -> np.ndarray:
        """One source's rows of `values`."""
        start = self.first_row(source)
        return self.values[start : start + self.sizes[source]]

    def first_row(self, source: int) -> int:
        """Where a source's rows start."""
        return int(self.sizes[:source].sum())


def comparable_values(table: pd.DataFrame, order: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The fields to compare, as numbers, with the rows in `order`. `sources` is in that order too.

    They are those that the most sources have, and then those with the most distinct values.
    """
    starts = np.flatnonzero(np.diff(sources, prepend=-1))
    stride = 1 + len(table) // _RANKING_ROWS
    ranking = {}
    for name, column in table.items():
        n_sources = np.logical_or.reduceat(column.notna().to_numpy()[order], starts).sum()
        if name != SOURCE and n_sources:
            ranking[name] = (n_sources, column.iloc[::stride].nunique())
    names = sorted(ranking, key=lambda name: ranking[name], reverse=True)[:_MOST_FIELDS]

    values = np.empty((len(table), len(names)), order="F")
    for field, name in enumerate(names):
        values[:, field] = _as_numbers(table[name])[order]
    return values


def _as_numbers(column: pd.Series) -> np.ndarray:
    """A column's numbers, or a code for each of its categories. A missing value is NaN."""
    if column.dtype.kind not in "biuf":
        return np.where(column.isna(), np.nan, pd.factorize(column)[0])
    numbers = column.to_numpy(np.float64, na_value=np.nan)
    # Adding 0 turns -0.0 into 0.0, which would otherwise have another hash.
    return np.where(np.isfinite(numbers), numbers + 0.0, np.nan)


def hash_cells(values: np.ndarray) -> np.ndarray:
    """A hash of each cell and its column, so that a sum of them is a hash of those fields."""
    salts = random_hashes(np.random.default_rng(0), values.shape[1])
    one_kind_of_nan = np.where(np.isnan(values), np.nan, values)
    bits = one_kind_of_nan.view(np.uint64) ^ salts
    return pd.util.hash_array(bits.ravel()).reshape(values.shape)


def random_hashes(rng: np.random.Generator, count: int) -> np.ndarray:
    """Random integers that use all 64 bits."""
    return rng.integers(np.iinfo(np.uint64).max, size=count, dtype=np.uint64, endpoint=True)


def describe_records(values: np.ndarray, sources: np.ndarray) -> Records:
    """Measure each source's fields. The rows must be sorted by source."""
    sizes = np.bincount(sources)
    surprise = np.zeros(values.shape, np.float32, order="F")
    rounding = np.full((len(sizes), values.shape[1]), np.nan)
    n_distinct = np.zeros(rounding.shape, np.intp)
    for source, end in enumerate(sizes.cumsum()):
        rows = slice(end - sizes[source], end)
        for field, column in enumerate(values[rows].T):
            codes, distinct = pd.factorize(column)
            if not len(distinct):
                continue
            counts = np.bincount(codes + 1)[1:]  # a missing value's code is -1
            surprise[rows, field] = np.log(counts.sum() / counts)[codes]
            rounding[source, field] = _smallest_step(distinct)
            n_distinct[source, field] = len(distinct)
    return Records(values, sources, sizes, surprise, rounding, n_distinct)


def _smallest_step(distinct: np.ndarray) -> float:
    """The least distance between two values, or 0 if there is only one."""
    ranked = np.sort(distinct)
    steps = np.diff(ranked)
    steps = steps[steps > _FLOAT_ERROR * np.abs(ranked[1:])]
    return float(steps.min()) if len(steps) else 0.0
