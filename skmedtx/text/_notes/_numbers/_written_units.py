"""Reading a unit as clinicians and PDFs write it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from skmedtx.clinical._units import parse_unit

UNKNOWN_UNIT = "?"
AGE_MARKS = frozenset(["yo", "y/o", "y.o", "yom", "yof", "yrold"])

# Every repeat in these patterns is bounded, so that no text makes a match slow.
SPACE = r"[^\S\n\r]{0,3}"
DASH = r"[\-‐‑‒–—−]"
SPACE_OR_DASH = rf"(?:\ |{DASH})"

_LETTERS = r"[^\W\d_]{1,16}+"
_RAISED = "[⁰¹²³⁴-⁹]{1,2}"
_TIMES_TEN = rf"[x×*✕·]{SPACE}10(?:\ ?(?:\^|\*\*?|e\+?)?\ ?(?:\(\d\d?\)|\d\d?)|{_RAISED})"
_POWER = rf"(?:{_TIMES_TEN}|10(?:(?:\^|\*\*?|e)\d\d?|{_RAISED}|(?:[369]|12)(?=\ ?/)))"
_HEAD = rf"""
      {_POWER}(?:{SPACE}(?:cells|(?:[uµμm]?l|mm3)\b))?                                # x10^9 cells
    | (?:[°º˚⁰◦o]|deg(?:rees?)?\b\.?){SPACE}(?:[cf]|celsius|centigrade|fahrenheit)\b  # degrees C
    | (?:mm|cm|millimet(?:er|re)s?)[ /.]?(?:of\ )?(?:hg|h2o|mercury)\b                # mm of Hg
    | y[./]o\b | b\.p\.m\b | pack{SPACE_OR_DASH}years?\b | per\ cent\b | [mk]?g\ ?%
    | '' | [%°º˚℃℉'’′"”″]
    | (?!per\b)(?:[µμu]\ (?=mol|g/))?{_LETTERS}(?:\^?[23](?![\d]|\.\d))?              # any word, or m2
"""
_DIVISOR = rf"""
      (?:{SPACE}[/⁄∕]{SPACE}|\ ?per\ |\ an?\ (?=min))
      (?: 1[.,]73\ ?m\^?[2²]? | 24\ ?h[a-z]{{0,4}} | 100\ ?ml
        | 1(?![.,]?\d)                                                                # a misread l
        | (?:(?:cubic|cu\.?|[µμ])\ ?)?{_LETTERS}(?:\^?[23](?![.]?\d))? )
    | [ .·]{_LETTERS}\^?(?:{DASH}|⁻)[123¹](?!\d)                                      # the min-1 of mL min-1
"""
_UNIT = re.compile(
    rf"""(?![,;)]){SPACE}{DASH}?
    (?P<unit>
      (?P<head>{_HEAD})?
      (?P<tail>(?:{_DIVISOR}){{0,3}})
      (?:(?<=[l3³]){SPACE}(?P<power>{_TIMES_TEN})(?![\d/]))?                          # /uL x10^3
    )""",
    re.VERBOSE | re.IGNORECASE,
)

# How prose and PDFs misspell units, and what was meant.
_RESPELLINGS = [
    (re.compile(pattern), meant)
    for pattern, meant in {
        r"^[º˚⁰◦o] ?(?=[cCfF]|$)": "°",
        r"^[✕·]": "x",
        r"(?i)^/(?=(?:[mµμu]?g|[mµμu]mol|meq|i?u)/)": "",
        r"(?i)^(?:mm|millimet\w+)[ /.]?(?:of )?(?:hg|mercury)$": "mmHg",
        r"^([mnµμu])M ?(?=/[lL])": r"\1mol",
        r"(?i)^th(?= ?/)": "K",
        r"(?i)^(?:pulses|wbcs?|rbcs?|plts?|respirations|resps?|insp|br) ?(?=/|per)": "",
        r" an? (?=min)": "/",
        r"(?i)/ ?(?:1|I|lit)$": "/L",
        r"(?i)cu(?:bic|\.)? ?mm$": "mm3",
        r"(?i)(^|cells ?|\d ?)/ ?mm[2²]?$": r"\1/mm3",
        r"1,73": "1.73",
        DASH: "-",
    }.items()
]
_OWN_SPELLINGS = {"''": "in", "”": "in", "″": "in", "’": "ft", "′": "ft", "st": "stone"}
_LOST_SLASH = re.compile(r"(?i)(?<=[\d⁰-⁹³)]) ?(?=[uµμm]?l$|mm3$)")  # as in "x10^9 L"
_WARD_SHORTHAND = ("w/", "s/", "c/", "r/", "d/", "h/", "p/", "n/", "f/", "b/", "u/a")  # "w/o" is no unit
_BY_PALPATION = ("/p", "/palp", "/palpable", "/palpation", "/dop", "/doppler")  # a pressure with no diastolic
_LONGEST_SYMBOL = 7  # letters

NEXT_IS_WORD = re.compile(r" (?!(?:tall|and|in|with|on|weight|wt)\b)[^\W\d]", re.IGNORECASE)
NEXT_IS_VALUE = re.compile(r"\+{0,2} ?[:=-]? ?\d")
_ALSO_NAMES = ("k", "mg", "hr", "in", "min", "c", "d", "s", "t", "h")


@dataclass(slots=True)
class WrittenUnit:
    units: tuple[str, ...]  # the standard units that it can stand for; none if there is no unit
    spelling: str  # in lower case and without spaces
    end: int


def read_unit(text: str, at: int) -> WrittenUnit:
    """The unit that the text states at a position."""
    match = _UNIT.match(text, at)
    if not match or not match["unit"]:
        return WrittenUnit((), "", at)
    _, head, tail, power = match.groups("")
    units, spelling = _standard_units(head or power, tail)
    end = match.end()
    if units == (UNKNOWN_UNIT,) and head and tail.startswith(" /"):  # "70 kg / height"
        units, spelling = _standard_units(head, "")
        end = match.end("head")
    if not units or (spelling in _ALSO_NAMES and _only_looks_like_unit(text, at, end, spelling)):
        return WrittenUnit((), "", at)
    return WrittenUnit(units, spelling, end)


def _only_looks_like_unit(text: str, start: int, end: int, spelling: str) -> bool:
    """Whether it is the word of "5 in the morning", or the next name of "Na 140 K 4.1"."""
    if spelling == "in" and NEXT_IS_WORD.match(text, end):
        return True
    return text[start].isspace() and bool(NEXT_IS_VALUE.match(text, end))


@lru_cache(maxsize=16384)
def _standard_units(head: str, tail: str) -> tuple[tuple[str, ...], str]:
    """The standard units that a spelling can stand for, and the spelling tidied."""
    text = head + tail
    for pattern, meant in _RESPELLINGS:
        text = pattern.sub(meant, text)
    spelling = "".join(unicodedata.normalize("NFKC", text).lower().split()).replace("b.p.m", "bpm")
    if spelling in AGE_MARKS:
        return ("year",), spelling
    if tail and _is_name(head) and text.startswith(head):
        return (), spelling
    unit = _OWN_SPELLINGS.get(text.lower()) or parse_unit(text)
    if unit:
        return (unit,), spelling
    if not tail:
        return _units_of_count(text, spelling), spelling
    if spelling.startswith(_WARD_SHORTHAND) or spelling in _BY_PALPATION:
        return (), spelling
    return (UNKNOWN_UNIT,), spelling


def _is_name(head: str) -> bool:
    """Whether a word is what is counted, as in "9,000 leukocytes/mm3", and so must stay a term of its own."""
    return len(head) > _LONGEST_SYMBOL and head.isalpha() and head.endswith("s") and not parse_unit(head)


def _units_of_count(text: str, spelling: str) -> tuple[str, ...]:
    """The units of a cell count that has lost its slash, or its whole volume as in "250K"."""
    unit = parse_unit(_LOST_SLASH.sub("/", text))
    if unit:
        return (unit,)
    per_volume = tuple(parse_unit(f"{text}/{volume}") or "" for volume in ("uL", "L"))
    return per_volume if per_volume[0].startswith("10^") and spelling != "t" else ()
