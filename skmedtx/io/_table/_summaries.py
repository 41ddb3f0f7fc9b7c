"""Leaving out subtotals and other statistics that stand among a table's rows.

A word such as "Total" is no proof, since it may be a test or an operation. The row's numbers are.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._table._arrays import Values, as_one_cell, count_rows, is_among, objects_of
from skmedtx.io._table._footer import STATISTICS, SUMMARY_WORDS

_MARK_WORDS = rf"sub-? ?totals?|overall|all patients|zwischensumme|小计|小計|{SUMMARY_WORDS}"
_MARK = re.compile(rf"\b(?:{_MARK_WORDS})\b", re.I)
_ROWS_CHECKED_FIRST = 20  # marked ones; if most are patients, the rest needn't be checked
_LONGEST_MARK = 100  # bytes; a longer cell is a remark
_MOST_DECIMALS = 6
_FEWEST_AVERAGES = 2  # columns; in one, a patient is often at the mean


class _Fit(IntEnum):
    """How well a row's numbers fit the statistics of other rows."""

    NONE = 0
    POSSIBLE = 1
    BEYOND_CHANCE = 2
    SURE = 3  # in several columns


class _Column:
    """The numbers of some patients in one column."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.values = numbers[np.isfinite(numbers)]

    @cached_property
    def averages(self) -> list[float]:
        """The statistics that a patient's value seldom equals."""
        return [self.values.sum(), self.values.mean(), np.median(self.values)]

    @cached_property
    def other_statistics(self) -> list[float]:
        """Those that it often does."""
        spread = [self.values.std(ddof=1)] if len(self.values) > 1 else []
        return [len(self.values), self.values.min(), self.values.max(), *spread]


class _Patients:
    """A table's numbers, with some rows set aside as summaries."""

    def __init__(self, numbers: list[np.ndarray], set_aside: set[int], n_rows: int) -> None:
        self._numbers = numbers
        self._set_aside = np.array(sorted(set_aside))
        self._is_patient = np.ones(n_rows, bool)
        self._is_patient[self._set_aside] = False
        self._of_all: dict[int, _Column] = {}

    def fit(self, row: int) -> _Fit:
        """How well a row summarises the run of patients above it, or else all patients."""
        values = [float(column[row]) for column in self._numbers]
        run = self._run_above(row)
        fit = _fit_to(values, (_Column(column[run]) for column in self._numbers))
        return fit or _fit_to(values, self._columns_of_all())

    def _run_above(self, row: int) -> slice:
        end = row
        while end and not self._is_patient[end - 1]:
            end -= 1
        earlier = self._set_aside[: self._set_aside.searchsorted(end)]
        return slice(earlier[-1] + 1 if len(earlier) else 0, end)

    def _columns_of_all(self) -> Iterator[_Column]:
        for position, numbers in enumerate(self._numbers):
            if position not in self._of_all:
                self._of_all[position] = _Column(numbers[self._is_patient])
            yield self._of_all[position]


def summary_rows(columns: dict[str, Values]) -> list[int]:
    """The positions of the summaries. Raises if a row is marked as they are, and doesn't add up."""
    first = next(iter(columns.values()))
    numbers = list(filter(_holds_numbers, columns.values()))
    if not numbers:
        return []
    texts = [column for column in columns.values() if isinstance(column, pa.Array)]
    groups = [_marked_rows(column) for column in _with_marks(texts)]
    if _holds_numbers(first):  # a row with a number of its own is a patient
        groups = [[row for row in rows if np.isnan(first[row])] for rows in groups]

    n_rows = count_rows(columns)
    found: set[int] = set()
    for rows in groups * 2:  # a grand total adds up only once the subtotals in another column are found
        rows = [row for row in rows if row not in found]
        if rows and _are_summaries(rows, _Patients(numbers, {*found, *rows}, n_rows)):
            found.update(rows)
    unnamed = [row for row in np.flatnonzero(_is_empty(first)).tolist() if row not in found]
    if 0 < len(unnamed) <= n_rows / 2:
        found.update(_unnamed_summaries(unnamed, _Patients(numbers, {*found, *unnamed}, n_rows), n_rows))
    return sorted(found)


def _holds_numbers(column: Values) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "if"


def _is_empty(column: Values) -> np.ndarray:
    return pd.isna(column) if isinstance(column, np.ndarray) else objects_of(column.is_null())


def _with_marks(columns: list[pa.Array]) -> list[pa.Array]:
    """The columns that may hold a word such as "Total"."""
    if not columns:
        return []
    wholes = pa.concat_arrays(list(map(as_one_cell, columns)))
    has_mark = pc.match_substring_regex(wholes, _MARK_WORDS, ignore_case=True).to_pylist()
    return list(compress(columns, has_mark))


def _marked_rows(column: pa.Array) -> list[int]:
    """The rows with a word such as "Total", and those such as "SD" that directly follow one."""
    has_word = pc.match_substring_regex(column, _MARK_WORDS, ignore_case=True)
    is_short = pc.less_equal(pc.binary_length(column), _LONGEST_MARK)
    cells = column.filter(pc.and_(has_word, is_short)).unique().to_pylist()
    marked = set(np.flatnonzero(is_among(column, list(filter(_MARK.search, cells)))).tolist())
    for row in sorted(marked):
        below = row + 1
        while (
            below < len(column) and below not in marked and STATISTICS.fullmatch(column[below].as_py() or "")
        ):
            marked.add(below)
            below += 1
    return sorted(marked)


def _are_summaries(marked: list[int], patients: _Patients) -> bool:
    """Whether the rows with a word such as "Total" add up. Raises if only most of them do."""
    fits = [patients.fit(row) for row in marked[:_ROWS_CHECKED_FIRST]]
    half = len(fits) / 2
    if sum(fit >= _Fit.BEYOND_CHANCE for fit in fits) < half or fits.count(_Fit.NONE) >= half:
        return False
    for row in marked:
        if patients.fit(row) is _Fit.NONE:
            raise AmbiguousDataError(
                f"it has subtotals, and row {row + 1} of its data is marked like one but does not add up. "
                "Delete the subtotals in the file, or pass footer=0 to keep every row.",
                {"footer": 0},
            )
    return True


def _unnamed_summaries(unnamed: list[int], patients: _Patients, n_rows: int) -> list[int]:
    """Of the rows with nothing in the first column, those that add up. With no word, that takes more."""
    if unnamed == [n_rows - 1]:
        return unnamed if patients.fit(unnamed[0]) >= _Fit.BEYOND_CHANCE else []
    fits = [patients.fit(row) for row in unnamed[:_ROWS_CHECKED_FIRST]]
    if fits.count(_Fit.SURE) < len(fits) / 2:
        return []
    return [row for row in unnamed if patients.fit(row) is not _Fit.NONE]


def _fit_to(row: list[float], columns: Iterator[_Column]) -> _Fit:
    """Whether each number in a row is a statistic of its column, and whether chance could explain that."""
    fit, n_new, n_telling = _Fit.NONE, 0, 0
    for value, column in zip(row, columns, strict=True):
        if not np.isfinite(value) or not len(column.values):
            continue
        is_average = any(_is_rounded(value, average) for average in column.averages)
        if not is_average and not any(_is_rounded(value, other) for other in column.other_statistics):
            return _Fit.NONE
        fit = _Fit.POSSIBLE
        if is_average and value not in column.values:
            n_new += 1
            n_telling += bool(value > column.values.max() or not value.is_integer())
    if n_telling >= _FEWEST_AVERAGES:
        return _Fit.SURE
    return _Fit.BEYOND_CHANCE if n_telling or n_new >= _FEWEST_AVERAGES else fit


def _is_rounded(value: float, exact: float) -> bool:
    """Whether a value is an exact one, to as many decimals as it has."""
    decimals = next((n for n in range(_MOST_DECIMALS) if round(value, n) == value), _MOST_DECIMALS)
    return abs(value - exact) <= 10.0**-decimals / 2
