"""The cells of a column that need no judging one by one: plain numbers, and text that is tidy already.

These checks only sort cells. Whatever they don't vouch for goes to the rules of `_cells`.
"""

import unicodedata
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skmedtx.clinical._parsing._digits import decimal_marks, plain_characters
from skmedtx.io._files import with_plain_letters
from skmedtx.io._table._arrays import TEXT, bytes_of
from skmedtx.io._table._cells import MAX_EXACT, is_number

_ZERO, _NINE, _MINUS, _POINT, _COMMA, _SPACE, _LAST_ASCII = b"09-., \x7f"
_CELLS_FOR_PROOF = 8  # from the first with a mark; they nearly always prove it
_WHOLE_OR_LIKE_A_THOUSAND = r"^-?(\d+|[1-9]\d{0,2}\.\d{3})$"
_IN_NUMBERS = frozenset("0123456789+-.,eE ")
_UNTIDY_CATEGORIES = "MZC"  # Unicode's marks, spaces and controls


class PlainNumbers(NamedTuple):
    """The cells of a column that are empty, or just digits with any minus sign and decimal mark."""

    texts: pa.Array  # with decimal points
    values: np.ndarray  # integers, if each is written as one
    mark: str | None = None  # the point or the comma, if they are written with one
    is_proven: bool = False  # whether that can only be the decimal mark, as it can't in 1.234


NO_NUMBERS = PlainNumbers(pa.array([], TEXT), np.array([], np.int64))


def starts_with_number(column: pa.Array) -> bool:
    """Whether the first cell that is not empty is a number."""
    data, bounds = bytes_of(column)
    return len(data) > 0 and is_number(data[: bounds[bounds.searchsorted(0, "right")]].tobytes().decode())


def has_digits_at_both_ends(column: pa.Array) -> np.ndarray:
    """Which cells start and end with a digit, as most numbers and dates do, and few labels."""
    data, bounds = bytes_of(column)
    if not len(data):
        return np.zeros(len(column), bool)
    starts, ends = bounds[:-1], bounds[1:]
    return _is_digit(data.take(starts, mode="clip")) & _is_digit(data.take(ends - 1)) & (starts < ends)


def _is_digit(data: np.ndarray) -> np.ndarray:
    return data - _ZERO <= _NINE - _ZERO  # a lower byte wraps round to a high one


def other_rows(column: pa.Array) -> np.ndarray:
    """Which cells hold anything but digits, a minus sign and the column's commoner decimal mark.

    So do those with a leading zero, and those that end in no digit, such as "-".
    """
    data, bounds = bytes_of(column)
    is_bound = np.zeros(len(data) + 1, bool)
    is_bound[bounds] = True
    is_first, is_last = is_bound[:-1], is_bound[1:]
    is_digit = _is_digit(data)
    is_minus = data == _MINUS
    is_inner_sign = (is_minus | (data == _commoner_mark(data))) & ~is_last
    is_odd = ~(is_digit | is_inner_sign)

    is_leading = is_first.copy()
    is_leading[1:] |= is_minus[:-1]
    is_odd[:-1] |= ((data == _ZERO) & is_leading & ~is_last)[:-1] & is_digit[1:]
    if not is_odd.any():
        return np.zeros(len(column), bool)
    # Most such cells, like NA and <5, start oddly. Finding the cell of any other byte is far slower.
    is_other = is_odd.take(bounds[:-1], mode="clip") & (bounds[:-1] < bounds[1:])
    is_odd[1:] &= ~is_odd[:-1] & ~is_first[1:]
    is_other[bounds.searchsorted(is_odd.nonzero()[0], "right") - 1] = True
    return is_other


def _commoner_mark(data: np.ndarray) -> int:
    n_commas = np.count_nonzero(data == _COMMA)
    return _COMMA if n_commas and n_commas > np.count_nonzero(data == _POINT) else _POINT


def read_plain_numbers(column: pa.Array) -> PlainNumbers | None:
    """The numbers in a column without its `other_rows`. None if some are codes, dates or ranges."""
    data, bounds = bytes_of(column)
    is_mark = (data == _POINT) | (data == _COMMA)
    mark = chr(data[is_mark.argmax()]) if is_mark.any() else None
    if mark == ",":
        column = _with_points(column, is_mark)
    try:
        numbers = column.cast(pa.float64() if mark or column.null_count else pa.int64())
    except pa.ArrowInvalid:
        return None
    values = numbers.to_numpy(zero_copy_only=False, writable=True)
    if (values >= MAX_EXACT).any() or (values <= -MAX_EXACT).any():
        return None
    if mark is None:
        return PlainNumbers(column, values)
    first_marked = bounds.searchsorted(is_mark.argmax(), "right") - 1
    return PlainNumbers(column, values, mark, _proves_point(column[first_marked:]))


def _proves_point(column: pa.Array) -> bool:
    """Whether any of the numbers can be read only with a decimal point."""
    if any(decimal_marks(cell.as_py() or "") == (".",) for cell in islice(column, _CELLS_FOR_PROOF)):
        return True
    return not pc.all(pc.match_substring_regex(column, _WHOLE_OR_LIKE_A_THOUSAND)).as_py()


def _with_points(column: pa.Array, is_comma: np.ndarray) -> pa.Array:
    data, bounds = bytes_of(column)
    pointed = data + is_comma * np.uint8(_POINT - _COMMA)
    is_filled = column.is_valid().buffers()[1]
    return pa.Array.from_buffers(TEXT, len(column), [is_filled, pa.py_buffer(bounds), pa.py_buffer(pointed)])


def without_padding(column: pa.Array) -> pa.Array:
    """The column with no ASCII spaces around its cells."""
    if not _is_padded(column):
        return column
    trimmed = pc.ascii_trim_whitespace(column)
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _is_padded(column: pa.Array) -> bool:
    data, bounds = bytes_of(column)
    if not len(data) or data.min() > _SPACE:
        return False
    return min(data.take(bounds[:-1], mode="clip").min(), data.take(bounds[1:] - 1).min()) <= _SPACE


def is_tidy(column: pa.Array) -> bool:
    """Whether no cell has padding, or any character that `tidy_cell` may change."""
    data = bytes_of(column).data
    if _is_padded(column):
        return False
    if not len(data) or data.max() <= _LAST_ASCII:
        return True
    beyond_ascii = data[data > _LAST_ASCII].tobytes().decode()
    return all(map(_always_stays, set(beyond_ascii))) and unicodedata.is_normalized("NFC", beyond_ascii)


def _always_stays(character: str) -> bool:
    return (
        unicodedata.category(character)[0] not in _UNTIDY_CATEGORIES
        and with_plain_letters(character) == character
        and _IN_NUMBERS.isdisjoint(plain_characters(character))
    )
