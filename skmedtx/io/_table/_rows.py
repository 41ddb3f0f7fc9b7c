"""Judging what a row is: labels, units or data.

The evidence is how a row compares with those below it. Above all, labels are words over columns of numbers.
"""

import re
from collections.abc import Iterator
from itertools import filterfalse, islice, pairwise, zip_longest

from skmedtx.clinical._parsing._answers import answer_of
from skmedtx.clinical._parsing._missing import is_missing_marker
from skmedtx.clinical._units import parse_unit

Row = list[str]  # tidy cells, with "" for an empty one

_ROWS_SAMPLED = 30  # filled rows that say which columns hold numbers
_VALUE = re.compile(r"[<>≤≥=~+\- ]*+[.,]?\d[\d.,/:'’ +\-eET]*+")
_BEFORE_DIGITS = "<>≤≥=~+-. "
_DASHES = "-–— "  # in a row of units, a dash stands for none
_BRACKETS = "()[] "
_DIGITS = re.compile(r"\d+")
_ANSWERS = ("yes", "no")
_MAX_LABEL_DIGITS = 15  # of a number that labels a column; `int` refuses thousands of them


def count_filled(row: Row) -> int:
    """How many cells are not empty."""
    return len(row) - row.count("")


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number, a date or a time. It need not be a valid one."""
    return _VALUE.fullmatch(cell) is not None


def is_entry(text: str) -> bool:
    """Whether a lone cell is a patient's, as 54 and P17 are, and not a title or a footnote."""
    is_identifier = " " not in text and any(map(str.isdigit, text))
    return is_identifier or is_value(text)


def numeric_columns(rows: list[Row]) -> set[int]:
    """The positions of the columns that hold more values than words."""
    return {position for position, cells in enumerate(_sampled_columns(rows)) if _holds_mostly_values(cells)}


def _sampled_columns(rows: list[Row]) -> Iterator[tuple[str, ...]]:
    return zip_longest(*islice(filter(any, rows), _ROWS_SAMPLED), fillvalue="")


def _holds_mostly_values(cells: tuple[str, ...]) -> bool:
    others = list(filterfalse(_VALUE.fullmatch, cells))
    n_values = len(cells) - len(others)
    if n_values == 0 or n_values > len(others):
        return n_values > 0
    return n_values > sum(not is_missing_marker(cell) for cell in others)


def heads_numbers(row: Row, below: list[Row]) -> bool:
    """Whether a row has words above columns of numbers, and no values but a run such as 2020, 2021."""
    values = list(filter(is_value, row))
    if values and not _counts_up(values):
        return False
    columns = zip(row, _sampled_columns(below), strict=False)
    return any(is_word(cell) and _holds_mostly_values(cells) for cell, cells in columns)


def _counts_up(values: list[str]) -> bool:
    """Whether there are several whole numbers, each one more than the last."""
    if not all(value.isdecimal() and len(value) <= _MAX_LABEL_DIGITS for value in values):
        return False
    steps = {later - earlier for earlier, later in pairwise(map(int, values))}
    return steps == {1}


def is_word(cell: str) -> bool:
    """Whether a cell is neither missing nor like "<5" or "72 kg"."""
    return not cell.lstrip(_BEFORE_DIGITS)[:1].isdigit() and not is_missing_marker(cell)


def could_head_text(row: Row, below: list[Row]) -> bool:
    """Whether a row could label a table of text: it holds no value, and is unlike the rows below."""
    if any(map(is_value, row)):
        return False
    others = [other for other in below if sorted(other) != sorted(row)]  # joined exports repeat the header
    columns = [set(cells) - {""} for cells in zip_longest(*others, fillvalue="")]
    pairs = [(cell, column) for cell, column in zip(row, columns, strict=False) if cell]
    # A tick box is often exported as its own label, or nothing.
    n_recurring = sum(cell in column for cell, column in pairs)
    if n_recurring >= count_filled(row) / 2:
        return False
    varied = [(cell, column) for cell, column in pairs if len(column) > len(others) / 2]
    return any(_stands_out(*pair) for pair in varied) or not any(_is_one_of(*pair) for pair in pairs)


def _stands_out(cell: str, column: set[str]) -> bool:
    """Whether a cell is a word over identifiers of one shape, as "patient" is over P01 and P02."""
    shapes = {_DIGITS.sub("0", other) for other in column}
    return len(shapes) == 1 < len(column) and is_word(cell) and not _DIGITS.search(cell)


def _is_one_of(cell: str, column: set[str]) -> bool:
    """Whether a cell is one of a column's categories, or an answer or an identifier as all others are."""
    if cell in column:
        return len(column) > 1
    if answer_of(cell) in _ANSWERS:
        return bool(column) and all(map(answer_of, column))
    shape = _DIGITS.sub("0", cell)
    return shape != cell and {_DIGITS.sub("0", other) for other in column} == {shape}


def is_units_row(row: Row, below: list[Row]) -> bool:
    """Whether at least half of a row's words are units above columns of numbers."""
    if not any(row) or any(map(is_value, row)):
        return False
    numeric = numeric_columns(below)
    n_words = n_units = 0
    for position, cell in enumerate(row):
        if cell.strip(_DASHES):
            n_words += 1
            n_units += position in numeric and is_unit(cell)
    return n_units >= n_words / 2


def is_unit(cell: str) -> bool:
    """Whether a cell is a unit, with or without brackets."""
    return parse_unit(cell.strip(_BRACKETS)) is not None


def bare_unit(cell: str) -> str:
    """A cell of a row of units without its brackets, or "" if it gives no unit."""
    return cell.strip(_BRACKETS + _DASHES)


def is_second_header(row: Row, below: list[Row]) -> bool:
    """Whether the row under the labels looks like labels too.

    It takes different words above half of the numeric columns, and at least two. One word, even repeated,
    may be a patient's "refused".
    """
    if not heads_numbers(row, below):
        return False
    numeric = numeric_columns(below)
    words = {cell for position, cell in enumerate(row) if position in numeric and is_word(cell)}
    return len(words) >= max(2, len(numeric) / 2)
