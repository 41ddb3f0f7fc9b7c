"""Steps of a scale that are charted in words, such as "Obeys commands" or "4 Spontaneously"."""

import re
from functools import cache
from typing import Any

from skmedtx.clinical._data import DATA, read_toml

_NUMBER_FIRST = re.compile(r"\(?(\d)\)?[ .:=-]+[a-z]", re.IGNORECASE)
_WORD = re.compile(r"[a-z]+")
_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi")
_CLASS = re.compile(rf"(?:(?:asa|ecog|ps|class|grade)[ _-]?)*([0-6]|{'|'.join(_NUMERALS)}) ?e?")


def has_worded_scores(concept: str | None) -> bool:
    return concept in _scales()["steps"] or concept in _scales()["classes"]


def worded_score(text: str, concept: str | None) -> float | None:
    """The step that a cell names, by the number before its words or else by those.

    >>> worded_score("Obeys commands", "gcs_motor"), worded_score("1 - intubated", "gcs_verbal")
    (6.0, None)
    """
    if not has_worded_scores(concept):
        return None
    if concept in _scales()["classes"]:
        return _class_number(text)
    words = _WORD.findall(text.lower())
    if any(word in _scales()["untestable"] for word in words):
        return None
    steps = _scales()["steps"][concept]
    numbered = _NUMBER_FIRST.match(text.strip())
    if numbered:
        return float(numbered[1]) if 1 <= int(numbered[1]) <= len(steps) else None
    for score, names in enumerate(steps, start=1):
        if " ".join(words).startswith(tuple(names)):
            return float(score)
    return None


def _class_number(text: str) -> float | None:
    """The number of a class that is written as "II", "ASA 3" or "IIIE", where the E is for an emergency."""
    found = _CLASS.fullmatch(text.strip().lower())
    if found is None:
        return None
    return float(found[1]) if found[1].isdecimal() else _NUMERALS.index(found[1]) + 1.0


@cache
def _scales() -> dict[str, Any]:
    return read_toml(DATA / "worded_scores.toml")
