"""Leaving out subtotals and other statistics that stand among a table's rows.

A word such as "Total" is no proof, since it may be a test or an operation. The row's numbers are.
"""

from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._table._arrays import Values, as_one_cell, objects_of
from skmedtx.io._table._footer import STATISTICS, SUMMARY_WORDS

_MARK_WORDS = rf"sub-? ?totals?|overall|all patients|zwischensumme|小计|小計|{SUMMARY_WORDS}"
_MARK = rf"(?:^|\W)(?:{_MARK_WORDS})(?:$|\W)"
_SUM_WORDS = "total|sum|gesamt|итого|ჯამი|计|計"
_GROUP_WORDS = r"groups?|wards?|sites?|cent(?:re|er)s?|hospitals?|arms?|cohorts?|all|patients|of|for|n"
# Any words that are left without these may name a test, as in "Total protein".
_NO_NAME = rf"(?i)(?:^|[^\pL\d]+)(?:(?:{_MARK_WORDS}|{_GROUP_WORDS}|sd)(?:\PL+|$))+"
_IDENTIFIER = r"^\S*\d\S*$"
_ROWS_CHECKED_FIRST = 20  # marked ones; if most are patients, the rest needn't be checked
_ROWS_SAMPLED = 2_000  # that say whether a column holds identifiers
_LONGEST_MARK = 100  # bytes; a longer cell is a note
_MOST_STATISTICS = 20  # rows such as SD that follow one
_MOST_DECIMALS = 6
_FEWEST_AVERAGES = 2  # columns; in one, a patient is often at the mean


class _Fit(IntEnum):
    """How well a row's numbers fit the statistics of other rows."""

    NONE = 0
    POSSIBLE = 1
    AVERAGE = 2  # beyond chance, for a row that says it is one
    SUM = 3
    SURE = 4  # in several columns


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

    def __init__(self, numbers: list[np.ndarray], is_set_aside: np.ndarray) -> None:
        self._numbers = numbers
        self._set_aside = np.flatnonzero(is_set_aside)
        self._is_patient = ~is_set_aside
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
    is_unnamed = _is_empty(first)
    groups = [(column, _is_marked(column)) for column in _with_marks(texts)]
    for column, is_marked in groups:
        if column is not first and is_marked.any():
            is_marked &= ~_has_own_identifier(first)

    is_found = np.zeros(len(first), bool)
    # Twice, since a grand total adds up only once another column's subtotals are found.
    for column, is_marked in groups * 2:
        rows = np.flatnonzero(is_marked & ~is_found)
        if len(rows) and _are_summaries(rows, column, _Patients(numbers, is_marked | is_found)):
            is_found |= is_marked
    rows = np.flatnonzero(is_unnamed & ~is_found)
    if 0 < len(rows) <= len(first) / 2:
        # A row with a name or an answer is no bare average below the table.
        is_below = rows[0] == len(first) - 1 and not any(column[-1].is_valid for column in texts)
        is_found[_unnamed_summaries(rows, _Patients(numbers, is_unnamed | is_found), is_below)] = True
    return np.flatnonzero(is_found).tolist()


def _holds_numbers(column: Values) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "if"


def _is_empty(column: Values) -> np.ndarray:
    return pd.isna(column) if isinstance(column, np.ndarray) else objects_of(column.is_null())


def _has_own_identifier(first: Values) -> np.ndarray:
    """Which rows start with a number, or with an identifier that no other has. Those are patients."""
    if isinstance(first, np.ndarray):
        return ~pd.isna(first) & _holds_numbers(first)
    return _matches(first, _IDENTIFIER) & ~_recurs(first)


def _with_marks(columns: list[pa.Array]) -> list[pa.Array]:
    """The columns that may hold a word such as "Total"."""
    if not columns:
        return []
    wholes = pa.concat_arrays(list(map(as_one_cell, columns)))
    has_mark = pc.match_substring_regex(wholes, _MARK_WORDS, ignore_case=True).to_pylist()
    return list(compress(columns, has_mark))


def _is_marked(column: pa.Array) -> np.ndarray:
    """Which rows have a word such as "Total", or one such as "SD" and directly follow such a row."""
    is_short = pc.less_equal(pc.binary_length(column), _LONGEST_MARK)
    column = pc.if_else(is_short, column, None)
    is_marked = _matches(column, _MARK)
    rows = np.flatnonzero(is_marked)
    recurring = rows[_recurs(column.take(rows))]
    is_marked[recurring] = ~_may_name_a_test(column.take(recurring), column)
    rows = np.flatnonzero(is_marked)
    for _ in range(_MOST_STATISTICS):
        below = rows[rows < len(column) - 1] + 1
        below = below[~is_marked[below]]
        rows = below[_matches(column.take(below), f"^(?:{STATISTICS.pattern})$")]
        if not len(rows):
            break
        is_marked[rows] = True
    return is_marked


def _may_name_a_test(marks: pa.Array, column: pa.Array) -> np.ndarray:
    """Which marks say more than "Total" and a group's name, as "GCS total" does. Its parts do add up."""
    if not len(marks) or _has_own_identifier(column[:_ROWS_SAMPLED]).mean() > 1 / 2:
        return np.zeros(len(marks), bool)
    encoded = marks.dictionary_encode()
    names = pc.utf8_trim_whitespace(pc.replace_substring_regex(encoded.dictionary, _NO_NAME, " "))
    groups = column.filter(pc.is_in(column, names))
    is_other_name = pc.and_not(pc.not_equal(names, ""), pc.is_in(names, groups))
    return objects_of(is_other_name)[encoded.indices.to_numpy()]


def _recurs(column: pa.Array) -> np.ndarray:
    positions = column.dictionary_encode(null_encoding="encode").indices.to_numpy()
    return np.bincount(positions)[positions] > 1


def _matches(column: pa.Array, pattern: str) -> np.ndarray:
    encoded = column.dictionary_encode(null_encoding="encode")
    matches = pc.match_substring_regex(encoded.dictionary, pattern, ignore_case=True).fill_null(False)
    return objects_of(matches)[encoded.indices.to_numpy()]


def _are_summaries(marked: np.ndarray, column: pa.Array, patients: _Patients) -> bool:
    """Whether the rows with a word such as "Total" add up. Raises if only most of them do."""
    checked = marked[:_ROWS_CHECKED_FIRST]
    fits = [patients.fit(row) for row in checked]
    # A patient with a total hip replacement may well be at the mean.
    least = _Fit.SUM if _matches(column.take(checked), _SUM_WORDS).all() else _Fit.AVERAGE
    if max(fits) >= least and _may_name_a_test(column.take(checked), column).all():
        least = _Fit.SURE
    half = len(fits) / 2
    if sum(fit >= least for fit in fits) < half or fits.count(_Fit.NONE) >= half:
        return False
    for row in marked:
        if patients.fit(row) is _Fit.NONE:
            raise AmbiguousDataError(
                f"it has subtotals, and row {row + 1} of its data is marked like one but does not add up. "
                "Delete the subtotals in the file, or pass footer=0 to keep every row.",
                {"footer": 0},
            )
    return True


def _unnamed_summaries(unnamed: np.ndarray, patients: _Patients, is_below: bool) -> list[int]:
    """Of the rows with nothing in the first column, those that add up. With no word, that takes more."""
    if is_below:
        return unnamed.tolist() if patients.fit(unnamed[0]) >= _Fit.AVERAGE else []
    fits = [patients.fit(row) for row in unnamed[:_ROWS_CHECKED_FIRST]]
    if fits.count(_Fit.SURE) < len(fits) / 2:
        return []
    return [row for row in unnamed if patients.fit(row) is not _Fit.NONE]


def _fit_to(row: list[float], columns: Iterator[_Column]) -> _Fit:
    """Whether each number in a row is a statistic of its column, and whether chance could explain that."""
    is_possible, n_new, n_sums, n_fractions = False, 0, 0, 0
    for value, column in zip(row, columns, strict=True):
        if not np.isfinite(value) or not len(column.values):
            continue
        is_average = any(_is_rounded(value, average) for average in column.averages)
        if not is_average and not any(_is_rounded(value, other) for other in column.other_statistics):
            return _Fit.NONE
        is_possible = True
        if is_average and value not in column.values:
            n_new += 1
            if value > column.values.max():
                n_sums += 1
            elif not value.is_integer():
                n_fractions += 1
    if n_sums + n_fractions >= _FEWEST_AVERAGES:
        return _Fit.SURE
    if n_sums:
        return _Fit.SUM
    if n_fractions or n_new >= _FEWEST_AVERAGES:
        return _Fit.AVERAGE
    return _Fit.POSSIBLE if is_possible else _Fit.NONE


def _is_rounded(value: float, exact: float) -> bool:
    """Whether a value is an exact one, to as many decimals as it has."""
    decimals = next((n for n in range(_MOST_DECIMALS) if round(value, n) == value), _MOST_DECIMALS)
    return abs(value - exact) <= 10.0**-decimals / 2
