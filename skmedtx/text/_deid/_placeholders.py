"""What takes an identifier's place."""

import hmac
import re
from collections.abc import Iterable, Mapping

from skmedtx.text._deid._date_shift import date_parts
from skmedtx.text._deid._dates import LAST_MONTH, MONTH_NUMBERS
from skmedtx.text._deid._georgian_words import stem
from skmedtx.text._deid._lists import fold
from skmedtx.text._deid._note import Span
from skmedtx.text._georgian import is_georgian

# Consonants alone, so that no later step reads a number or a word in a pseudonym. 20 ** 14 is about 2 ** 60.
_ALPHABET, _LENGTH = "BCDFGHJKLMNPQRSTVWXZ", 14
_LINKED = ("NAME", "PLACE", "INSTITUTION", "DATE", "PHONE", "EMAIL", "URL", "ID")
PLACEHOLDER = re.compile(
    rf"\[(?:{'|'.join(_LINKED)}|AGE|FOREIGN|HEADER|SIGNATURE)(?:_[{_ALPHABET}]{{{_LENGTH}}})?\]"
    r"|\[DATE \d\d? [A-Z][a-z]{2}(?: \d{4}| '\d\d)?\]"
)
_YEAR_DIGITS = 4


def replace(text: str, spans: Iterable[Span], key: bytes | None, shifted: Mapping[Span, str]) -> str:
    """The text with a placeholder for each span. `shifted` has the dates that are shown after a shift."""
    parts = []
    done = 0
    for span in spans:
        placeholder = span.kind
        if span in shifted:
            placeholder += f" {shifted[span]}"
        elif key and span.kind in _LINKED:
            placeholder += f"_{_pseudonym(text[span.start : span.end], span.kind, key)}"
        parts += [text[done : span.start], f"[{placeholder}]"]
        done = span.end
    return "".join([*parts, text[done:]])


def _pseudonym(identifier: str, kind: str, key: bytes) -> str:
    digest = hmac.digest(key, _canonical(identifier, kind).encode(errors="replace"), "sha256")
    number, base = int.from_bytes(digest), len(_ALPHABET)
    return "".join(_ALPHABET[number // base**place % base] for place in range(_LENGTH))


def _canonical(identifier: str, kind: str) -> str:
    """The form that all spellings of one identifier share. Changing it changes users' pseudonyms."""
    plain = fold(identifier)
    if kind in ("EMAIL", "URL"):
        return plain
    if kind == "DATE":
        return " ".join(_canonical_date(plain))
    parts = re.findall(r"[^\W\d_]+|\d+", plain)
    if kind == "PHONE":  # with or without North America's prefix
        return re.sub(r"^1(?=\d{10}$)", "", "".join(parts))
    if kind == "ID":
        return "".join(parts)
    words = [stem(part) if is_georgian(part) else part for part in parts]
    if kind == "NAME":
        words.sort()
    return " ".join(words)


def _canonical_date(date: str) -> list[str]:
    """Year, month and day where the text settles them. "3/4/2021" doesn't, and keeps its own order."""
    parts = [part.lstrip("0") for part in date_parts(date)]
    numbers = list(filter(str.isdecimal, parts))
    years = [number for number in numbers if len(number) == _YEAR_DIGITS]
    small = [int(number) for number in numbers if len(number) <= 2]
    months = [MONTH_NUMBERS[part] for part in parts if part in MONTH_NUMBERS]
    month_and_day = months + small
    if len(years) != 1 or len(month_and_day) != 2 or len(parts) != len(years + month_and_day):
        return parts
    if months or parts[0] == years[0]:
        return [*years, *map(str, month_and_day)]
    if max(small) > LAST_MONTH or small[0] == small[1]:
        return [*years, *map(str, sorted(small))]
    return parts
