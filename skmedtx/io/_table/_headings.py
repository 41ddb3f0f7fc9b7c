"""Headings among a table's rows, such as "Controls", which name the group of the rows below them."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import pyarrow as pa

from skmedtx.io._table._arrays import TEXT, Cells, blank_rows, count_rows, is_blank
from skmedtx.io._table._rows import is_entry, is_word

_LABEL = "Heading"
_FEWEST_HEADINGS = 2  # that are not merged
_ROWS_SAMPLED = 30  # that say whether the first column holds numbers or identifiers


def heading_rows(columns: dict[str, Cells], blank: np.ndarray, merged_rows: Sequence[int]) -> list[int]:
    """The rows that are merged across the table, or else those that hold only a phrase at the margin.

    The second kind could be patients with just a name. So they must start the table, among no other names.
    """
    first, *others = columns.values()
    top = next(row for row in count() if row >= len(blank) or blank[row] != row)
    if merged_rows or not others or top == len(first):
        return sorted(merged_rows)
    if not all(is_blank(column[top : top + 1])[0] for column in others):
        return []
    lone = np.setdiff1d(blank_rows(others), blank)
    headings = [row for row, cell in zip(lone.tolist(), _texts(first, lone), strict=True) if _is_phrase(cell)]
    if len(headings) < _FEWEST_HEADINGS or headings[0] != top:
        return []
    patients = np.setdiff1d(np.flatnonzero(~is_blank(first)), headings)[:_ROWS_SAMPLED]
    return headings if len(patients) and all(map(is_entry, _texts(first, patients))) else []


def _texts(column: Cells, rows: Sequence[int] | np.ndarray) -> list[str]:
    return [str(cell).strip() for cell in column.take(rows).tolist()]


def _is_phrase(cell: str) -> bool:
    return is_word(cell) and not is_entry(cell)


def with_headings(columns: dict[str, Cells], rows: list[int]) -> tuple[dict[str, Cells], str]:
    """The columns and a last one that has the heading above each row, and that one's label."""
    label = _LABEL
    while label in columns:
        label += "_"
    headings = pa.array([None, *_texts(next(iter(columns.values())), rows)], TEXT)
    n_above = np.searchsorted(rows, np.arange(count_rows(columns)))
    return columns | {label: headings.take(n_above)}, label
