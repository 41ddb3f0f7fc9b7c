"""How numbers are written: decimal points, decimal commas and thousands separators.

Files, cells and notes all read their digits here. What may stand around the digits differs, and is left
to each of them.
"""

import re
import unicodedata
from typing import NamedTuple

MARKS = (".", ",")

# pandas reads the 0 of a SAS transport file as 16 ** -65, and a CSV file made from that may round it.
SAS_ZERO = (5.39e-79, 5.41e-79)

_GROUPED = r"(?!0)\d{{1,3}}(?P<separator>[{separators}])\d{{3}}(?:(?P=separator)\d{{3}})*"
_LAKHS = r"(?!0)\d\d?(?:,\d\d)+,\d{3}"  # 2,50,000, as India writes it
_SPACERS = " '’"  # which separate thousands under either decimal mark
_WHOLE_BEFORE_POINT = rf"\d+|{_GROUPED.format(separators=',' + _SPACERS)}|{_LAKHS}"
_WHOLE_BEFORE_COMMA = rf"\d+|{_GROUPED.format(separators='.' + _SPACERS)}"
_EXPONENT = r"(?:[eE][+-]?\d{1,3}(?!\d))?"
# A point may end plain digits, as programs write "5.". Any other mark at the end is stray punctuation.
_WELL_FORMED = {
    ".": re.compile(rf"[+-]?(?:(?:{_WHOLE_BEFORE_POINT})(?:\.\d+)?|\.\d+|\d+\.){_EXPONENT}"),
    ",": re.compile(rf"[+-]?(?:(?:{_WHOLE_BEFORE_COMMA})(?:,\d+)?|,\d+){_EXPONENT}"),
}
_TO_POINT = {".": str.maketrans("", "", "," + _SPACERS), ",": str.maketrans(",", ".", "." + _SPACERS)}

_PARTS = re.compile(
    rf"""(?P<before>[<>≤≥=~≈\ ]*+)
    (?P<number>
        [+-]?(?=[.,]?\d)
        (?:\d{{1,3}}(?>(?:[{_SPACERS}]\d{{3}}(?!\d))+)|\d*+)
        (?>(?:[.,]\d++)*)\.?
        {_EXPONENT}
    )
    (?P<after>.*)""",
    re.VERBOSE | re.DOTALL,
)
# Three decimals are left out, since 1.234 may be over a thousand.
_PLAIN = re.compile(r"\s*-?\d{1,15}(?:\.(?:\d{0,2}|\d{4,20}))?\s*")
_BEFORE_RAISED_POWER = re.compile(r"(?<=10)(?=[⁰¹²³⁴⁵⁶⁷⁸⁹])")
_MINUS_SIGNS = str.maketrans("−–", "--")


class NumberParts(NamedTuple):
    """A text cut around its number. Joined, the parts give the text back."""

    before: str  # signs of comparison, such as "<" or "~", and spaces
    number: str  # with its sign and exponent; it need not be well formed
    after: str  # anything at all


def split_number(text: str) -> NumberParts | None:
    """Cut a text that starts with a number, or with a comparison and a number. None for any other text.

    >>> split_number("< 0,5 mg/l")
    NumberParts(before='< ', number='0,5', after=' mg/l')
    """
    match = _PARTS.match(text)
    if match is None:
        return None
    return NumberParts(*match.groups())


def is_well_formed(number: str, mark: str) -> bool:
    """Whether the text is just a number, if `mark` is the decimal mark."""
    return _WELL_FORMED[mark].fullmatch(number) is not None


def decimal_marks(number: str) -> tuple[str, ...]:
    """The decimal marks under which the text is just a number.

    >>> [decimal_marks(text) for text in ("2.5", "1.234,5", "1,234", "12", "1.2.3")]
    [('.',), (',',), ('.', ','), ('.', ','), ()]
    """
    return tuple(mark for mark in MARKS if _WELL_FORMED[mark].fullmatch(number))


def with_point(number: str, mark: str) -> str:
    """A number that is well formed under `mark`, in the form that `float` reads.

    >>> with_point("1.234,5", ","), with_point("1,234", ".")
    ('1234.5', '1234')
    """
    return number.translate(_TO_POINT[mark])


def plain_number(text: str) -> float | None:
    """The value of a bare number that reads the same whatever its column holds. None for any other text."""
    if _PLAIN.fullmatch(text):
        return float(text.strip())  # which strips more kinds of space than `float` does
    return None


def plain_characters(text: str) -> str:
    """Full-width digits, raised powers of ten and typographic minus signs as a keyboard types them.

    >>> plain_characters("−３.５ x10⁹/L")
    '-3.5 x10^9/L'
    """
    if text.isascii():
        return text
    # NFKC would make "º" the letter o, and 10⁹ the number 109.
    text = _BEFORE_RAISED_POWER.sub("^", text.replace("º", "°"))
    return unicodedata.normalize("NFKC", text).translate(_MINUS_SIGNS)
