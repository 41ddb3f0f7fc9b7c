"""What the letters say of a word that no dictionary has: is it a term, a typo, an abbreviation or a name?"""

import re
import string
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import product, repeat

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from skmedtx.text._deid._lists import LISTS

_RUN_LENGTHS = (3, 4)  # the runs of letters that are counted
_SYMBOLS = 32  # the low five bits of ASCII: a space, and then the letters
_ALPHABET = np.array(list(f" {string.ascii_lowercase}".ljust(_SYMBOLS, "?")))

# Log odds of a word against a name. Each is the least for its evidence.
_GRADES = (
    (12, "spelt_as_word"),
    (3, "spelt_like_word"),
    (-3, "spelt_like_either"),
    (-12, "spelt_like_name"),
    (-np.inf, "spelt_as_name"),
)

# Lengths in letters.
_LONGEST_ABBREVIATION = 3
_SHORTEST_SURE_TYPO = 7  # a shorter name is often one edit from some word
_SHORTEST_STEM = 3
_LONGEST_WORD = 40

_ENDINGS = ("s", "es", "d", "ed", "ing", "ly", "n")  # as in "bolused" and "sxning"
_NO_VOWEL = re.compile("[b-df-hj-np-tv-xz]+")
_HOSPITAL_INITIALS = re.compile("[a-z]{1,3}(?:h|mc|hc)")
_PREFIX = re.compile(rf"(?:{'|'.join(sorted(LISTS['prefixes']))}).{{4}}")
_SUFFIXES = tuple(LISTS["suffixes"])


def initials_evidence(word: str) -> list[str]:
    """Whether a word could be the initials of a hospital, a medical centre or a health centre."""
    return ["ends_like_hospital_initials"] if _HOSPITAL_INITIALS.fullmatch(word) else []


class Spelling:
    """Compares a word with ordinary and medical `words`, and with `names`."""

    def __init__(self, words: Collection[str], names: Collection[str]) -> None:
        self._words = frozenset(words)
        self._by_outline: dict[tuple[str, int], list[str]] = defaultdict(list)
        for word in self._words:
            for outline in _outlines(word):
                self._by_outline[outline, len(word)].append(word)
        self._in_order = sorted(self._words)
        self._log_odds = _log_odds(words, names, _RUN_LENGTHS[0]) | _log_odds(words, names, _RUN_LENGTHS[1])

    def evidence(self, word: str, is_listed: bool) -> list[str]:
        """The named evidence in a word's letters. One that is listed as a rare name may still be a typo."""
        if len(word) <= _LONGEST_ABBREVIATION:
            return [f"{len(word)}_letters"]
        if _NO_VOWEL.fullmatch(word):
            return ["no_vowel"]
        if len(word) > _LONGEST_WORD:
            return ["spelt_as_word"]
        if is_listed:
            return ["listed_but_like_typo"] if self._has_known_stem(word) or self._is_typo(word) else []
        return self._likeness_to_words(word)

    def _likeness_to_words(self, word: str) -> list[str]:
        odds = self._wordiness(word)
        found = [next(grade for least, grade in _GRADES if odds >= least)]
        if found == ["spelt_as_word"]:  # as most medical terms are, and the rest would add nothing but time
            return found
        if _PREFIX.match(word):
            found.append("medical_prefix")
        if word[_SHORTEST_STEM:].endswith(_SUFFIXES):
            found.append("medical_suffix")
        if self._has_known_stem(word):
            found.append("known_stem")
        elif self._is_typo(word):
            found.append("long_typo" if len(word) >= _SHORTEST_SURE_TYPO else "short_typo")
        if self._is_clipped(word):
            found.append("clipped_word")
        return found

    def _is_clipped(self, word: str) -> bool:
        """Whether it is the start of a longer word, as "milri" is."""
        at = bisect_left(self._in_order, word)
        return at < len(self._in_order) and self._in_order[at].startswith(word)

    def _has_known_stem(self, word: str) -> bool:
        stems = [word.removesuffix(ending) for ending in _ENDINGS]
        stems += [word.removeprefix("re"), word.removeprefix("un")]
        return any(len(stem) >= _SHORTEST_STEM and stem in self._words for stem in stems)

    def _is_typo(self, word: str) -> bool:
        """Whether it is one edit from a word with the same first letter, which is seldom mistyped."""
        choices: list[str] = []
        for key in product(_outlines(word), (len(word) - 1, len(word), len(word) + 1)):
            choices += self._by_outline.get(key, ())
        return process.extractOne(word, choices, scorer=OSA.distance, score_cutoff=1) is not None

    def _wordiness(self, word: str) -> float:
        """The log odds of a word against a name, by naive Bayes on its runs of letters."""
        padded = f" {word} "
        runs = [padded[at : at + length] for length in _RUN_LENGTHS for at in range(len(padded) - length + 1)]
        return sum(map(self._log_odds.get, runs, repeat(0.0)))


def _outlines(word: str) -> tuple[str, str]:
    """Its first two letters, and its first and last. One edit to a word of four or more keeps either."""
    return word[:2], f"{word[0]}-{word[-1]}"


def _runs(words: Iterable[str], length: int) -> np.ndarray:
    """A number for each run of letters of this length."""
    letters = np.frombuffer(f" {'  '.join(words)} ".encode("ascii", "ignore"), np.uint8) % _SYMBOLS
    codes = np.zeros(max(len(letters) - length + 1, 0), np.int32)
    for offset in range(length):
        codes = codes * _SYMBOLS + letters[offset : offset + len(codes)]
    return codes


def _log_odds(words: Iterable[str], names: Iterable[str], length: int) -> dict[str, float]:
    """Each run's log odds of being in a word against a name, with one added to both counts."""
    in_words = np.bincount(_runs(words, length), minlength=_SYMBOLS**length)
    in_names = np.bincount(_runs(names, length), minlength=_SYMBOLS**length)
    scale = in_names.sum() / in_words.sum()
    seen = np.flatnonzero(in_words + in_names)
    odds = np.log((in_words[seen] * scale + 1) / (in_names[seen] + 1))
    symbols = np.column_stack(np.unravel_index(seen, (_SYMBOLS,) * length))
    runs = _ALPHABET[symbols].view(f"U{length}").ravel()
    return dict(zip(runs.tolist(), odds.tolist(), strict=True))
