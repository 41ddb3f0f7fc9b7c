"""Exports that were joined in one file, each under its own copy of the header."""

import unicodedata
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from skmedtx.io._files import UnreadableError
from skmedtx.io._table._arrays import Cells, count_rows, is_among, objects_of
from skmedtx.io._table._bands import with_unit
from skmedtx.io._table._cells import tidy_cell
from skmedtx.io._table._plain import has_digits_at_both_ends
from skmedtx.io._table._rows import Row, is_second_header

_FEWEST_MOVED = 2  # labels out of place that mark a header; one may be a value by chance
_ROWS_BELOW = 5  # that show whether a row heads numbers


class _Repeat(NamedTuple):
    """A header among the rows."""

    order: list[int]  # where it has each of the table's labels
    n_rows: int  # 2 with a row of units


def find_repeated_headers(columns: dict[str, Cells], labels: list[str]) -> tuple[dict[str, Cells], list[int]]:
    """The columns, each in the first header's place throughout, and the rows that repeat that header."""
    candidates = _rows_without_numbers(columns.values(), labels)
    if not len(candidates):
        return columns, []
    has_labels = _has_labels([column.take(candidates) for column in columns.values()], labels)
    repeats = {}
    for position in candidates[has_labels].tolist():
        block = [column[position : position + 1 + _ROWS_BELOW].tolist() for column in columns.values()]
        rows = [
            ["" if cell is None else tidy_cell(str(cell)) for cell in row] for row in zip(*block, strict=True)
        ]
        repeat = _repeat_at(rows, labels, position)
        if repeat:
            repeats[position] = repeat
    if any(repeat.order != sorted(repeat.order) for repeat in repeats.values()):
        columns = _in_first_order(columns, repeats)
    return columns, [start + row for start, each in repeats.items() for row in range(each.n_rows)]


def _rows_without_numbers(columns: Collection[Cells], labels: list[str]) -> np.ndarray:
    """The rows that could be headers. For most tables, the first column of numbers leaves none."""
    rows = np.arange(len(next(iter(columns))))
    if any(label[:1].isdigit() and label[-1].isdigit() for label in labels):
        return rows
    for column in columns:
        cells = column if len(rows) == len(column) else column.take(rows)
        rows = rows[~_is_number(cells)]
        if not len(rows):
            break
    return rows


def _is_number(cells: Cells) -> np.ndarray:
    if isinstance(cells, pa.Array):
        return has_digits_at_both_ends(cells)
    return np.array([isinstance(cell, int | float) for cell in cells.tolist()], bool)


def _in_first_order(columns: dict[str, Cells], repeats: dict[int, _Repeat]) -> dict[str, Cells]:
    cells = np.array([objects_of(column) for column in columns.values()], object)
    for start, end in pairwise([*repeats, count_rows(columns)]):
        cells[:, start:end] = cells[repeats[start].order, start:end]
    return dict(zip(columns, cells, strict=True))


def _has_labels(columns: list[Cells], labels: list[str]) -> np.ndarray:
    """Which rows hold most of the labels, or start with the first."""
    named = list(filter(None, labels))
    spellings = {spelling for label in named for spelling in _spellings(label)}
    n_labels = np.zeros(len(columns[0]), int)
    rows = np.arange(len(n_labels))
    for position, column in enumerate(columns):
        n_labels[rows] += is_among(column if len(rows) == len(column) else column.take(rows), spellings)
        n_columns_left = len(columns) - position - 1
        rows = rows[n_labels[rows] + n_columns_left > len(named) / 2]
        if not len(rows):
            break
    starts_alike = is_among(columns[0], _spellings(labels[0])) if labels[0] else False
    return (n_labels > len(named) / 2) | starts_alike


def _spellings(label: str) -> list[str]:
    """A label in each case, with and without its unit."""
    texts = {label, label.partition(" (")[0], unicodedata.normalize("NFD", label)}
    return [case(text) for text in texts for case in (str, str.lower, str.upper, str.title, str.capitalize)]


def _repeat_at(rows: list[Row], labels: list[str], position: int) -> _Repeat | None:
    """The header that these rows start with, if any. Raises if it has other columns than the first."""
    cells, *below = rows
    readings = [cells]
    if below:
        readings.append(list(map(with_unit, cells, below[0])))
    for n_rows, reading in enumerate(readings, 1):
        order = _order_of(reading, labels) or _order_of(_folded(reading), _folded(labels))
        if order:
            return _Repeat(order, n_rows)
    if _has_other_columns(cells, labels) or is_second_header(cells, below):
        raise UnreadableError(
            f"row {position + 1} of its data is another header, with other columns than the first. "
            "Save each export as a file of its own."
        )
    return None


def _folded(row: Row) -> Row:
    return [cell.casefold() for cell in row]


def _order_of(cells: Row, labels: Row) -> list[int] | None:
    """Where a row has each of the labels, or None if it lacks any."""
    if cells == labels:
        return list(range(len(labels)))
    if sorted(cells) == sorted(labels) and len(set(labels)) == len(labels):
        return list(map(cells.index, labels))
    return None


def _has_other_columns(cells: Row, labels: Row) -> bool:
    """Whether a row has some labels in other places, or all but one."""
    n_moved = sum(cell != label and cell in labels for cell, label in zip(cells, labels, strict=True) if cell)
    is_renamed = all(cells) and sum(map(str.__eq__, cells, labels)) == len(labels) - 1 > _FEWEST_MOVED
    return n_moved >= _FEWEST_MOVED or is_renamed
