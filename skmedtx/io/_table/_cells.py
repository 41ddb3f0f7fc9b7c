"""Judging one cell of a file.

`clinical._parsing` says how numbers and missing values are written. A reader of files is stricter than
`LabelMatcher`, since a cell that it leaves as text loses nothing: codes such as 007 stay text, and so do
the markers that people write, such as "-".
"""

import datetime
import re
import unicodedata
from dataclasses import dataclass

from skmedtx.clinical._parsing._digits import decimal_marks, plain_characters, split_number
from skmedtx.clinical._parsing._missing import program_markers
from skmedtx.io._files import with_plain_letters


@dataclass(frozen=True, slots=True)
class Shown:
    """A sheet's number that its format shows with a comparison or a unit. Its decimal mark is in no doubt."""

    before: str
    number: float
    after: str

    def __str__(self) -> str:
        return f"{self.before}{self.number:.15g}{self.after}"


# A text file's cells are all text, and a spreadsheet's have types.
Cell = str | int | float | Shown | datetime.date | datetime.time | datetime.timedelta

_MAX_DIGITS = 15  # a float loses the last digits of a longer identifier
MAX_EXACT = 10.0**_MAX_DIGITS

_CODE = re.compile(
    rf"""[+-]?(?:
        0\d                         # padded with zeros
        | \d{{{_MAX_DIGITS + 1}}}    # too long for a float
        | [^eE]*+[eE][+-]?\d{{3}}   # like the sample number 1E100
        | (?![0-9])\d               # in another script's digits, whose padding the first rule can't see
    )""",
    re.VERBOSE,
)
# One word, which does not go on as a date, a time, a range or a pair of numbers would.
_UNIT = re.compile(r" ?[^\d.,/:\s-]\S{0,20}")
_MINUS_SIGNS = frozenset("−–")


def tidy_cell(cell: str) -> str:
    """A cell without padding or no-break spaces. A number gets plain digits and a plain minus sign."""
    cell = cell.strip()
    if cell.isascii() or (unicodedata.is_normalized("NFKC", cell) and _MINUS_SIGNS.isdisjoint(cell)):
        return cell
    plain = plain_characters(cell)
    # Raised and circled digits are not decimal ones. In plain characters, 5² would be 52.
    if is_number(plain) and all(character.isdecimal() for character in filter(str.isdigit, cell)):
        return plain
    return with_plain_letters(cell)


def as_typed(cell: Cell) -> Cell:
    """A spreadsheet holds 7 as 7.0. And TRUE becomes text, since among numbers it would equal 1."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < MAX_EXACT:
        return int(cell)
    if isinstance(cell, bool):
        return str(cell)
    return cell


def is_number(cell: str) -> bool:
    """Whether a cell is just a number, under either decimal mark."""
    return bool(decimal_marks(cell)) and not is_code(cell)


def is_code(number: str) -> bool:
    """Whether something written like a number is an identifier, which must keep its exact characters."""
    return _CODE.match(number) is not None


def is_missing_number(cell: Cell) -> bool:
    """Whether a cell is empty, or is what a program writes for a missing number, such as NA or #DIV/0!."""
    return str(cell).lower() in program_markers()


def number_in(cell: str) -> str | None:
    """The number in a quantity, which may have a comparison and a unit: "<0,5 mg". None for other cells."""
    parts = split_number(cell)
    if parts is None or (parts.after and not _UNIT.fullmatch(parts.after)):
        return None
    return parts.number
