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
    is_tidy,
    other_rows,
    read_plain_numbers,
    starts_with_number,
    without_padding,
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
    stored = {label: _stored(column, label in options.as_text) for label, column in columns.items()}
    measured = {
        label: sorted_cells
        for label, column in stored.items()
        if label not in options.as_text and (sorted_cells := _sorted_if_measured(column))
    }
    coded = {label for label, cells in measured.items() if holds_codes(label, cells.plain)}
    measured = {label: cells for label, cells in measured.items() if label not in coded}
    quantities = {label: find_quantities(each.others, each.plain) for label, each in measured.items()}
    mark = options.decimal or choose_decimal_mark(quantities, usual_mark)

    typed = {}
    for label, column in stored.items():
        if _has_type(column):
            typed[label] = column
        elif label in options.as_text:
            typed[label] = _text(column)
        elif label in coded:
            typed[label] = _codes(column)
        elif label in measured and mark in quantities[label].possible_marks:
            typed[label] = _under_mark(column, measured[label], quantities[label], mark)
        else:
            typed[label] = _text_or_booleans(column)
    return typed


def _stored(column: Cells, keep_as_text: bool) -> Values:
    if isinstance(column, np.ndarray):
        column = as_stored(column, keep_as_text=keep_as_text)
    return without_padding(column) if isinstance(column, pa.Array) else column


def _has_type(column: Values) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind != "O"


def _sorted_if_measured(column: Values) -> _Sorted | None:
    """A column's cells, if they are quantities and not words."""
    if _has_type(column):
        return None
    cells = _sorted(column) if isinstance(column, pa.Array) and starts_with_number(column) else None
    if cells is None or not all(map(is_missing_number, cells.others)):
        if not holds_quantities(_first_distinct(column)):
            return None
        cells = cells or _sorted(column)
    return cells


def _first_distinct(column: Cells) -> list[Cell]:
    if isinstance(column, np.ndarray):
        return _tidy(pd.unique(column[pd.notna(column)][:_SAMPLE_ROWS])[:SAMPLE_CELLS])
    return _tidy(_filled(column)[:_SAMPLE_ROWS].unique()[:SAMPLE_CELLS])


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


def _under_mark(whole: Cells, column: _Sorted, quantities: Quantities, mark: str) -> Values:
    """Numbers if every cell is one or is missing. Otherwise text, whose numbers take a decimal point."""
    if column.plain.mark not in (None, mark):  # so it separates thousands
        column = _Sorted(NO_NUMBERS, *_distinct(whole))
        quantities = find_quantities(column.others, NO_NUMBERS)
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


def _codes(column: Cells) -> pa.Array:
    """Text, in which NA and ? are missing as they are among numbers."""
    cells, positions = _distinct(column)
    return _as_arrow(["" if is_missing_number(cell) else cell for cell in cells]).take(positions)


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
