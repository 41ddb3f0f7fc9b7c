"""Reading a numeric expression, whole or not at all."""

import re
from functools import lru_cache

from skmedtx.clinical._parsing._digits import decimal_marks, with_point
from skmedtx.text._notes._numbers._written_units import (
    DASH,
    NEXT_IS_VALUE,
    NEXT_IS_WORD,
    SPACE,
    SPACE_OR_DASH,
    WrittenUnit,
    read_unit,
)
from skmedtx.text._notes._terms import A_DATE, A_RANGE, Quantity

_ONES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_TEENS = ("ten", "eleven", "twelve", "thirteen", "fourteen")
_LATE_TEENS = ("fifteen", "sixteen", "seventeen", "eighteen", "nineteen")
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
NUMBER_WORDS = {word: number for number, word in enumerate(_ONES + _TEENS + _LATE_TEENS)}
NUMBER_WORDS |= {word: 10 * tens for tens, word in enumerate(_TENS, start=2)}
_HUNDRED = 100
_DECADE = 10
_HALF = 0.5
_MOST_STONE = 60

_DIGITS = r"\d{1,12}(?:[.,·]\d{1,12}){0,4}"
# Three digits after a space are thousands only where they can't be the next number.
_THOUSANDS = r"(?:000(?!\d)|\d{3}(?=(?:\s\d{3})?\ ?(?:/\ ?[^\W\d]|cells|per\ )))"
_SPACED = rf"\d{{1,3}}(?:[ '’]{_THOUSANDS}){{1,3}}"
_BELOW_100 = rf"(?:{'|'.join(NUMBER_WORDS)})\b(?:{SPACE_OR_DASH}(?:{'|'.join(_ONES[1:])})\b)?"
_HUNDREDS = rf"{SPACE_OR_DASH}hundred(?:(?:{SPACE_OR_DASH}and)?{SPACE_OR_DASH}{_BELOW_100})?"
_SPELT = rf"{_BELOW_100}(?:{_HUNDREDS})?(?:\ point\ {_BELOW_100})?"
_DECADES = r"(?:(?<=[0-9]0)['’]?s\b|['’]s\b)"  # "in the 80's"
_SLASH = rf"(?:{SPACE}[/\\⁄∕]{SPACE}|\ over\ )"
_TO = rf"{SPACE}(?:{DASH}|[~±]){SPACE}"
_MORE = rf"(?:(?:[/\\]\ ?|{DASH}){_DIGITS}{_DECADES}?)"  # any further part of one expression
_AMOUNT = re.compile(
    rf"""(?P<first>{_SPACED}|{_DIGITS}|(?P<words>{_SPELT}))
    (?P<half>\ ?½|{SPACE_OR_DASH}1/2(?![\d/])|{SPACE_OR_DASH}and{SPACE_OR_DASH}a{SPACE_OR_DASH}half)?
    (?: (?P<date>
            (?:/\d{{1,4}}/|{DASH}\d{{1,4}}{DASH})\d{{1,4}}(?!\d|[./-]\d)              # 3/4/2021
          | :\d{{1,4}}(?:\.\d\d?)?                                                    # 14:30
          | (?:st|nd|rd|th)\b(?!/) )
      | (?P<range>
            (?:{_DECADES}?{_TO}(?P<upper>{_DIGITS}){_DECADES}?|{_DECADES})            # 80-90, 80s
            (?:{_SLASH}{_DIGITS}{_DECADES}?(?:{_TO}{_DIGITS}{_DECADES}?)?)?{_MORE}{{0,6}} )
      | (?:\ ?mm\ ?Hg)?{_SLASH}(?P<second>{_DIGITS})                                  # 120/80
        (?P<more>{_DECADES}?{_MORE}{{0,6}})
    )?""",
    re.VERBOSE | re.IGNORECASE,
)
_BARE_POINT = re.compile(r"(?<![^\s(:=<>-])\.")  # as in "creatinine .9"

# The smaller unit that may follow a larger one, and how many of it make the larger.
_PARTS = {
    "ft": {"in": 12.0},
    "m": {"cm": 100.0},
    "stone": {"lb": 14.0},
    "lb": {"oz": 16.0},
    "year": {"month": 12.0},
    "month": {"day": 30.4375, "week": 4.348},
    "week": {"day": 7.0},
}
_IMPLIED_PARTS = {"ft": "in", "m": "cm", "stone": "lb"}  # as in "5 ft 10"
_JOIN = re.compile(rf"\.?(?:,|{SPACE_OR_DASH}){{0,3}}(?:and{SPACE_OR_DASH})?(?=\w)", re.IGNORECASE)


def read_quantity(text: str, at: int) -> tuple[Quantity, int] | None:
    """The quantity that starts at a position, and where it ends."""
    found = _simple_quantity(text, at)
    if found is None:
        return None
    quantity, end = found
    if quantity.units and quantity.units[0] in _PARTS and quantity.second is None:
        rest = _smaller_part(text, end, quantity.unit)
        if rest:
            return quantity._replace(values=(quantity.values[0] + rest[0],)), rest[1]
    return found


def _simple_quantity(text: str, at: int) -> tuple[Quantity, int] | None:
    match = _AMOUNT.match(text, at)
    if not match:
        return None
    first, words, half, date, spread, _, second, _ = match.groups()
    values = _first_values(text, at, first, has_half=bool(half))
    end = match.end()
    if date and date.lower() == "st" and NEXT_IS_VALUE.match(text, end):  # "11st 4lb"
        end = match.start("date")
    elif date or not values or text[end : end + 1].isdecimal():
        return Quantity(values or (0.0,), flaw=A_DATE), end
    unit = read_unit(text, end)
    if unit.units and _is_next_word(unit.spelling, values[0], is_pair=bool(second)):
        unit = WrittenUnit((), "", end)
    if words and not unit.units and NEXT_IS_WORD.match(text, end):  # "one of them"
        return None
    quantity = Quantity(values, unit.units, unit.spelling)
    if second or spread:
        quantity = _with_other_numbers(quantity, match)
    return quantity, unit.end


def _is_next_word(spelling: str, value: float, *, is_pair: bool) -> bool:
    """Whether a seeming unit is the rhythm of "HR 110 ST", or the name of "120/80 HR regular"."""
    return (spelling == "st" and value > _MOST_STONE) or (spelling == "hr" and is_pair)


def _first_values(text: str, at: int, number: str, *, has_half: bool) -> tuple[float, ...]:
    has_bare_point = at and text[at - 1] == "." and _BARE_POINT.match(text, at - 1)
    values = _values(f"0.{number}" if has_bare_point and number.isdecimal() else number)
    return (values[0] + _HALF,) if has_half and values else values


def _with_other_numbers(quantity: Quantity, match: re.Match[str]) -> Quantity:
    """The quantity as the pair or the range that the rest of its expression makes it."""
    if match["second"]:
        second = _values(match["second"])
        if not second:
            return quantity._replace(flaw=A_RANGE)
        return quantity._replace(second=second[0], flaw=A_RANGE if match["more"] else None)
    upper = _values(match["upper"]) if match["upper"] else (quantity.values[0] + _DECADE,)
    return quantity._replace(flaw=A_RANGE, upper=upper[0] if upper else None)


@lru_cache(maxsize=16384)
def _values(text: str) -> tuple[float, ...]:
    """The ways to read a number, the likelier first."""
    if not text[0].isdecimal():
        return (_spelt_value(text),)
    # A space or an apostrophe here is surely a thousands separator: `_SPACED` has seen to that.
    number = re.sub(r"[\s'’]", "", text).replace("·", ".")
    marks = decimal_marks(number)
    if "," in number and "." in marks:  # in English, a comma before three digits marks thousands
        marks = (".",)
    return tuple(dict.fromkeys(float(with_point(number, mark)) for mark in marks))


def _spelt_value(text: str) -> float:
    whole, _, tenths = text.lower().partition(" point ")
    total = 0
    for word in re.findall(r"\w+", whole):
        total = total * _HUNDRED if word == "hundred" else total + NUMBER_WORDS.get(word, 0)
    return total + NUMBER_WORDS.get(tenths, 0) / _DECADE


def _smaller_part(text: str, at: int, unit: str) -> tuple[float, int] | None:
    """The "10 in" of "5 ft 10 in", in the larger unit, and where it ends."""
    join = _JOIN.match(text, at)
    found = join and _simple_quantity(text, join.end())
    if not join or not found:
        return None
    part, end = found
    if part.flaw or part.second is not None:
        return None
    implied = "" if "," in join[0] else _IMPLIED_PARTS.get(unit, "")
    size = _PARTS[unit].get(part.unit or implied)
    if size and part.values[0] < size:
        return part.values[0] / size, end
    return None
