"""Telling text in another language, whose denials and relatives the cues would miss."""

from collections.abc import Sequence
from functools import cache
from itertools import filterfalse

from skmedtx.text._notes._language._data import builtin

_LAST_LATIN = "\u024f"
_FIRST_CYRILLIC = "\u0400"  # which follows the Greek letters
_LONGEST_INITIALS = 3


@cache
def _words(language: str) -> frozenset[str]:
    return frozenset(word for words in builtin("languages")[language].values() for word in words.split())


def foreign_words(text: str, written: Sequence[str], norms: Sequence[str]) -> set[str]:
    """A text's common words of other languages, and its words in another script."""
    listed = _words("foreign").intersection(norms)
    found = {word for word in listed if len(word) > _LONGEST_INITIALS or word.upper() not in written}
    if not text.isascii():
        found.update(filter(_is_in_another_script, filterfalse(str.isascii, norms)))
    return found


def _is_in_another_script(norm: str) -> bool:
    """A lone Greek letter is a symbol, and so is the first of "μmol"."""
    is_symbol = len(norm) == 1 and norm < _FIRST_CYRILLIC
    return norm[-1] > _LAST_LATIN and norm.isalpha() and not is_symbol


def is_foreign(norms: Sequence[str], foreign: set[str]) -> bool:
    """Whether some tokens have more distinct words of these `foreign` ones than common English ones."""
    return len(foreign.intersection(norms)) > len(_words("english").intersection(norms))
