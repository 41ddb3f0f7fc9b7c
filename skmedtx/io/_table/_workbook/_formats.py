"""What a cell's number format adds to its meaning: a percentage, a unit, or the zeros of an identifier."""

import re
from functools import lru_cache
from typing import NamedTuple

from skmedtx.clinical._units import parse_unit
from skmedtx.io._table._cells import Cell, Shown

Position = tuple[int, int]  # a row and a column, from 0
Area = tuple[Position, Position]  # its first and last cells

BUILT_IN = {9: "0%", 10: "0.00%"}  # the formats that matter here and that no file spells out, by their ids
COMPARISONS = ("<", ">", "<=", ">=", "≤", "≥")

_PERCENT = 100
_LONGEST_CODE = 255  # characters, as in Excel
_TOKEN = re.compile(
    r"""
    "(?P<quoted>[^"]*)" | \\(?P<escaped>.) | (?P<condition>\[[<>=]) | \[[^\]]*\] | [_*].
    | (?P<number>General|[0#?][0#?.,]*(?:E[+-]0+)?) | (?P<percent>%) | (?P<end>;) | (?P<plain>.)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_IDENTIFIER = re.compile(r"[A-Za-z]{0,4}-?0[0-]*0")


class NumberFormat(NamedTuple):
    """How a stored number is shown, if that changes what it says."""

    is_percentage: bool = False
    before: str = ""  # a comparison
    after: str = ""  # a unit, with any space before it
    template: str = ""  # of an identifier, with a 0 for each digit: "P00-0000"

    def shown(self, number: float) -> Cell:
        """The number as its reader sees it, but with all of its decimals."""
        if self.is_percentage:
            return float(f"{number * _PERCENT:.15g}")
        if not self.template:
            return Shown(self.before, number, self.after)
        if number < 0 or not float(number).is_integer():
            return number
        n_places = self.template.count("0")
        digits = f"{number:.0f}".zfill(n_places)
        if len(digits) > n_places:
            return self.template.rstrip("0-") + digits
        return self.template.replace("0", "{}").format(*digits)


class Display(NamedTuple):
    """What calamine doesn't give of a sheet."""

    formats: dict[Position, NumberFormat]
    merges: list[Area]  # only of the kinds of file for which it gives none
    uncalculated: list[Position]  # formulas with no stored result


@lru_cache(maxsize=1024)
def read_format(code: str) -> NumberFormat | None:
    """What a format such as `0.0" kg"` says of a positive number. None if it only rounds or adorns it."""
    texts, numbers = [""], []  # each number stands between two texts
    for token in _TOKEN.finditer(code[:_LONGEST_CODE]):
        kind = token.lastgroup
        if kind == "percent":
            return NumberFormat(is_percentage=True)
        if kind == "condition":  # the format differs from one value to another
            return None
        if kind == "end":
            break
        if kind == "number":
            numbers.append(token[kind])
            texts.append("")
        elif kind:
            texts[-1] += token[kind]
    return _quantity_format(texts, numbers) or _identifier_format(texts, numbers)


def _quantity_format(texts: list[str], numbers: list[str]) -> NumberFormat | None:
    if len(numbers) != 1 or numbers[0].endswith(","):  # which shows it in thousands
        return None
    before, after = texts[0].strip(), texts[1].rstrip()
    comparison = before if before in COMPARISONS else ""
    unit = after if after.strip() not in ("", "%") and parse_unit(after) else ""
    return NumberFormat(before=comparison, after=unit) if comparison or unit else None


def _identifier_format(texts: list[str], numbers: list[str]) -> NumberFormat | None:
    template = "".join(text + number for text, number in zip(texts, [*numbers, ""], strict=True)).strip()
    return NumberFormat(template=template) if numbers and _IDENTIFIER.fullmatch(template) else None


def formats_by_style(format_ids: list[int], codes: dict[int, str]) -> dict[int, NumberFormat]:
    """Of styles with these number formats, those that matter, by their positions."""
    known = BUILT_IN | codes
    formats = (read_format(known.get(format_id, "")) for format_id in format_ids)
    return {style: each for style, each in enumerate(formats) if each is not None}
