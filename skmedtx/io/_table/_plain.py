"""The cells of a column that need no judging one by one: plain numbers, and text that is tidy already.

These checks only sort cells. Whatever they don't vouch for goes to the rules of `_cells`.
"""

import unicodedata
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from skmedtx.clinical._parsing._digits import decimal_marks
from skmedtx.io._table._arrays import TEXT, bytes_of
from skmedtx.io._table._cells import MAX_EXACT, is_number

_ZERO, _NINE, _MINUS, _POINT, _COMMA, _SPACE, _LAST_ASCII = b"09-., \x7f"
_CELLS_FOR_PROOF = 20  # from the first with a mark; if all are like 1.234, the column is judged in full


class PlainNumbers(NamedTuple):
    """The cells of a column that are empty, or just digits with any minus sign and decimal mark."""

    texts: pa.Array  # with decimal points
    values: np.ndarray  # integers, if each is written as one
    mark: str | None = None  # the decimal mark that they prove


NO_NUMBERS = PlainNumbers(pa.array([], TEXT), np.array([], np.int64))


def has_only_digits(column: pa.Array) -> bool:
    """Whether a column starts with a number, and has no letter or space anywhere."""
    data, bounds = bytes_of(column)
    if not len(data) or data.max() > _NINE or data.min() < _COMMA:
        return False
    first_end = bounds[bounds.searchsorted(0, "right")]
    return is_number(data[:first_end].tobytes().decode())


def other_rows(column: pa.Array) -> np.ndarray:
    """Which cells hold anything but digits, a minus sign and the column's commoner decimal mark.

    So do those with a leading zero, and those that end in no digit, such as "-".
    """
    data, bounds = bytes_of(column)
    is_bound = np.zeros(len(data) + 1, bool)
    is_bound[bounds] = True
    is_first, is_last = is_bound[:-1], is_bound[1:]
    is_digit = data - _ZERO <= _NINE - _ZERO  # a lower byte wraps round to a high one
    is_minus = data == _MINUS
    is_inner_sign = (is_minus | (data == _commoner_mark(data))) & ~is_last
    is_odd = ~(is_digit | is_inner_sign)

    is_leading = is_first.copy()
    is_leading[1:] |= is_minus[:-1]
    is_odd[:-1] |= ((data == _ZERO) & is_leading & ~is_last)[:-1] & is_digit[1:]
    is_other = np.zeros(len(column), bool)
    is_other[bounds.searchsorted(is_odd.nonzero()[0], "right") - 1] = True
    return is_other


def _commoner_mark(data: np.ndarray) -> int:
    n_commas = np.count_nonzero(data == _COMMA)
    return _COMMA if n_commas and n_commas > np.count_nonzero(data == _POINT) else _POINT


def read_plain_numbers(column: pa.Array) -> PlainNumbers | None:
    """The numbers in a column without its `other_rows`. None if some are in doubt, or are no numbers."""
    data, bounds = bytes_of(column)
    is_mark = (data == _POINT) | (data == _COMMA)
    mark = None
    if is_mark.any():
        first = is_mark.argmax()
        mark = chr(data[first])
        marked = column.slice(bounds.searchsorted(first, "right") - 1, _CELLS_FOR_PROOF)
        if not any(decimal_marks(cell.as_py() or "") == (mark,) for cell in marked):
            return None
    if mark == ",":
        column = _with_points(column, is_mark)
    try:
        numbers = column.cast(pa.float64() if mark or column.null_count else pa.int64())
    except pa.ArrowInvalid:
        return None
    values = numbers.to_numpy(zero_copy_only=False, writable=True)
    if (values >= MAX_EXACT).any() or (values <= -MAX_EXACT).any():
        return None
    return PlainNumbers(column, values, mark)


def _with_points(column: pa.Array, is_comma: np.ndarray) -> pa.Array:
    data, bounds = bytes_of(column)
    pointed = data + is_comma * np.uint8(_POINT - _COMMA)
    is_filled = column.is_valid().buffers()[1]
    return pa.Array.from_buffers(TEXT, len(column), [is_filled, pa.py_buffer(bounds), pa.py_buffer(pointed)])


def is_tidy(column: pa.Array) -> bool:
    """Whether no cell has padding, and all that is not ASCII is ordinary letters."""
    data, bounds = bytes_of(column)
    if not len(data):
        return True
    edges = np.concatenate([bounds[:-1], bounds[1:] - 1])
    if data.min() <= _SPACE and data.take(edges, mode="clip").min() <= _SPACE:
        return False
    if data.max() <= _LAST_ASCII:
        return True
    beyond_ascii = data[data > _LAST_ASCII].tobytes().decode()
    return beyond_ascii.isalpha() and unicodedata.is_normalized("NFKC", beyond_ascii)
