"""The project's own word lists, and the plain spelling in which words are looked up."""

import re
import unicodedata
from pathlib import Path

from skmedtx.clinical._data import read_toml

DATA = Path(__file__).parent.parent / "data" / "deid"

_LETTERS = re.compile(r"[^\W\d_]+")
_UNACCENTED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_ACCENTS_AND_FORMATTING = ("Mn", "Cf")  # Unicode categories


def fold(word: str) -> str:
    """A word without case or accents."""
    if word.isascii():
        return word.lower()
    plain = unicodedata.normalize("NFKD", word.casefold().translate(_UNACCENTED))
    marks = [char for char in set(plain) if unicodedata.category(char) in _ACCENTS_AND_FORMATTING]
    return plain.translate(dict.fromkeys(map(ord, marks)))


def words_of(name: str) -> list[str]:
    """The folded words of a name."""
    return _LETTERS.findall(fold(name))


def read_lists(name: str) -> dict[str, frozenset[str]]:
    """The lists of one data file, by their labels."""
    lists = read_toml(DATA / f"{name}.toml")
    return {label: frozenset(words.split()) for label, words in lists.items()}


def union(*labels: str) -> frozenset[str]:
    """The words of several English lists."""
    return frozenset().union(*(LISTS[label] for label in labels))


WARD_LISTS = read_lists("ward")
LISTS = read_lists("cues") | read_lists("medicine") | WARD_LISTS
