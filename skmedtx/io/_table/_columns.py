"""Turning columns of text into numbers or booleans, where the file leaves no doubt about what they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx.clinical._parsing._digits import with_point
from skmedtx.io._table._arrays import TEXT, Cells, Values
from skmedtx.io._table._cells import MAX_EXACT, Cell, is_missing_number, tidy_cell
from skmedtx.io._table._codes import holds_codes
from skmedtx.io._table._decimal_mark import (
    SAMPLE_CELLS,
    Quantities,
    choose_decimal_mark,
    find_quantities,
    holds_quantities,
)
from skmedtx.io._table._plain import (
    NO_NUMBERS,
    PlainNumbers,
    has_only_digits,
    is_tidy,
    other_rows,
    read_plain_numbers,
)
from skmedtx.io._table._records import Options
from skmedtx.io._table._stored import as_stored

_BOOLEANS = {"true": True, "false": False, "": np.nan}
_SAMPLE_ROWS = 2_000  # among which a column's first distinct cells are sought


class _Sorted(NamedTuple):
    """A column as its plain numbers, which are read in bulk, and its other cells, each read once."""

    plain: PlainNumbers
    others: list[Cell]  # distinct and tidy
    positions: np.ndarray | None  # of each row, among the plain numbers and then the others


def type_columns(
    columns: dict[str, Cells], options: Options, usual_mark: str | None = None
) -> dict[str, Values]:
    """Read each column as numbers, booleans or tidy text. `usual_mark` is the one that the format implies."""
    typed: dict[str, Values] = {}
    measured: dict[str, _Sorted] = {}
    for label, column in columns.items():
        keep_as_text = label in options.as_text
        if isinstance(column, np.ndarray):
            column = as_stored(column, keep_as_text=keep_as_text)
        typed[label] = column
        if isinstance(column, np.ndarray) and column.dtype.kind != "O":
            continue
        if keep_as_text:
            typed[label] = _text(column)
        elif not _is_of_quantities(column):
            typed[label] = _text_or_booleans(column)
        else:
            measured[label] = _sorted(column)
            if holds_codes(label, measured[label].plain):
                typed[label] = _text(column)
                del measured[label]

    quantities = {label: find_quantities(each.others, each.plain.mark) for label, each in measured.items()}
    mark = options.decimal or choose_decimal_mark(quantities, usual_mark)
    for label, column in measured.items():
        if mark in quantities[label].possible_marks:
            typed[label] = _under_mark(column, quantities[label], mark)
        else:
            typed[label] = _text(typed[label])
    return typed


def _is_of_quantities(column: Cells) -> bool:
    if isinstance(column, pa.Array) and has_only_digits(column):
        return True
    filled = column[pd.notna(column)] if isinstance(column, np.ndarray) else _filled(column)
    first = filled[:_SAMPLE_ROWS]
    distinct = pd.unique(first) if isinstance(first, np.ndarray) else first.unique()
    return holds_quantities(_tidy(distinct[:SAMPLE_CELLS]))


def _filled(column: pa.Array) -> pa.Array:
    return column.drop_null() if column.null_count else column


def _sorted(column: Cells) -> _Sorted:
    """Set a column's plain numbers apart, if they leave no doubt."""
    if isinstance(column, np.ndarray):
        return _Sorted(NO_NUMBERS, *_distinct(column))
    is_other = other_rows(column)
    has_others = is_other.any()
    plain = read_plain_numbers(column.filter(~is_other) if has_others else column)
    if plain is None:
        return _Sorted(NO_NUMBERS, *_distinct(column))
    if not has_others:
        return _Sorted(plain, [], None)
    others, places = _distinct(column.filter(is_other))
    positions = np.cumsum(~is_other) - 1
    positions[is_other] = len(plain.values) + places
    return _Sorted(plain, others, positions)


def _distinct(column: Cells) -> tuple[list[Cell], np.ndarray]:
    """A column's distinct cells, once tidied, and each row's position among them."""
    if isinstance(column, np.ndarray):
        positions, distinct = pd.factorize(np.where(pd.isna(column), "", column))
        return _tidy(distinct), positions
    encoded = column.dictionary_encode(null_encoding="encode")
    return _tidy(encoded.dictionary), encoded.indices.to_numpy().astype(np.intp)


def _tidy(cells: Cells) -> list[Cell]:
    return [
        tidy_cell(cell or "") if cell is None or isinstance(cell, str) else cell for cell in cells.tolist()
    ]


def _under_mark(column: _Sorted, quantities: Quantities, mark: str) -> Values:
    """Numbers if every cell is one or is missing. Otherwise text, whose numbers take a decimal point."""
    if column.positions is None:
        return column.plain.values
    cells = list(column.others)
    is_number = [isinstance(cell, int | float) for cell in cells]
    for position, number in quantities.numbers.items():
        written = str(cells[position])
        is_number[position] = written == number
        cells[position] = written.replace(number, with_point(number, mark), 1)

    if all(number or is_missing_number(cell) for cell, number in zip(cells, is_number, strict=True)):
        return np.concatenate([column.plain.values, _numbers(cells, is_number)]).take(column.positions)
    return pa.concat_arrays([column.plain.texts, _as_arrow(cells)]).take(column.positions)


def _numbers(cells: Sequence[Cell], is_number: list[bool]) -> np.ndarray:
    """Floats, or integers if each is written as one."""
    texts = [str(cell) if number else "nan" for cell, number in zip(cells, is_number, strict=True)]
    values = np.array(list(map(float, texts)))
    if all(text.lstrip("+-").isdigit() for text in texts) and (abs(values) < MAX_EXACT).all():
        return values.astype(np.int64)
    return values


def _text(column: Cells) -> pa.Array:
    """Tidy text, in which only an empty cell is missing."""
    if isinstance(column, pa.Array) and is_tidy(column):
        return column
    cells, positions = _distinct(column)
    return _as_arrow(cells).take(positions)


def _as_arrow(cells: Sequence[Cell]) -> pa.Array:
    return pa.array([str(cell) or None for cell in cells], TEXT)


def _text_or_booleans(column: Cells) -> Values:
    """Booleans if every cell is TRUE, FALSE or empty, and otherwise text."""
    text = _text(column)
    filled = _filled(text)
    if not len(filled):
        return np.full(len(text), np.nan)
    if filled[0].as_py().lower() not in _BOOLEANS:
        return text
    cells, positions = _distinct(text)
    words = [str(cell).lower() for cell in cells]
    if not _BOOLEANS.keys() >= set(words):
        return text
    return np.array([_BOOLEANS[word] for word in words], object if "" in words else bool).take(positions)
