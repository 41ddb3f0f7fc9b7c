"""Text in a language that no finder reads. Its identifiers can't be told from the rest, so all of it goes."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise

from skmedtx.text._deid._lexicon import Usage
from skmedtx.text._deid._lists import read_lists
from skmedtx.text._deid._note import BREAKS, Note, positions
from skmedtx.text._georgian import is_georgian

FOREIGN = "FOREIGN"

_SMALL_WORDS = frozenset().union(*read_lists("languages").values())
_FEWEST_SIGNS = 2  # words that speak for another language
_FEWEST_WORDS = 4
_LEAST_UNKNOWN_SHARE = 0.5  # of the words
_LONGEST_UNSPACED_NAME = 4  # characters, in a script such as Chinese
# English writes "TNFα", "Δms" and "øSOB", where a Greek letter or the sign for "no" is a symbol.
_HAS_SYMBOL = re.compile(r"[α-ωµ]|ø[a-z]*|(?=.*[a-z])[a-zα-ωµ]+", re.I)


def hide_other_languages(note: Note) -> None:
    """Hide the whole text if it is in another language, or else each line that is."""
    signs = _signs(note)
    if len(signs) < _FEWEST_SIGNS and not any(_is_unspaced_phrase(note.words[i]) for i in signs):
        return
    if _is_foreign(note, range(note.size), signs):
        _hide_all_but_georgian(note, range(note.size))
        return
    breaks = [-1, *positions(note.norms[: note.size], BREAKS), note.size]
    for before, end in pairwise(breaks):
        line = range(before + 1, end)
        if _is_foreign(note, line, signs):
            _hide_all_but_georgian(note, line)


def _hide_all_but_georgian(note: Note, tokens: range) -> None:
    words = [i for i in tokens if note.norms[i].isalpha()]
    if not any(is_georgian(note.norms[i]) for i in words):
        note.hide(tokens.start, tokens.stop, FOREIGN)
        return
    for is_read, group in groupby(words, lambda i: is_georgian(note.norms[i])):
        if not is_read:
            run = list(group)
            note.hide(run[0], run[-1] + 1, FOREIGN)


def _signs(note: Note) -> list[int]:
    """Other languages' small words, and unknown words in other alphabets."""
    signs = {i for i in note.where(_SMALL_WORDS) if _stands_as_small_word(note, i)}
    if not note.text.isascii():
        for i in positions(map(str.isascii, note.words), {False}):
            is_unknown = note.entries[i].usage is Usage.IN_NO_DICTIONARY and not note.entries[i].is_name
            if is_unknown and not _HAS_SYMBOL.fullmatch(note.words[i]):
                signs.add(i)
    return sorted(signs)


def _stands_as_small_word(note: Note, i: int) -> bool:
    """Whether it leads on to another word. Shorthand that is spelt alike seldom does: "Se 110", "del(5q)"."""
    if note.entries[i].usage is Usage.MEDICAL_WORD or note.norms[i - 1] in ("-", "/"):
        return False
    if note.words[i].isupper() and not note.is_caseless(i):
        return False
    return note.norms[i + 1].isalpha()


def _is_foreign(note: Note, tokens: range, all_signs: Sequence[int]) -> bool:
    signs = set(all_signs[bisect_left(all_signs, tokens.start) : bisect_left(all_signs, tokens.stop)])
    if not signs:
        return False
    words = [i for i in tokens if i in signs or (len(note.norms[i]) > 1 and note.norms[i].isalpha())]
    unknown = [
        i for i in words if note.norms[i] in _SMALL_WORDS or note.entries[i].usage is Usage.IN_NO_DICTIONARY
    ]
    english = [i for i in words if note.entries[i].usage is Usage.FUNCTION_WORD]
    if len(unknown) < _LEAST_UNKNOWN_SHARE * len(words) or len(english) >= len(signs):
        return False
    if all("particles" in note.entries[i].labels for i in signs):  # "van der Woude", "de la Tourette"
        return False
    is_sentence = len(signs) >= _FEWEST_SIGNS and len(words) >= _FEWEST_WORDS
    return is_sentence or any(_is_unspaced_phrase(note.words[i]) for i in signs)


def _is_unspaced_phrase(word: str) -> bool:
    """Whether it is a long run in a script without capitals, where one token may be a whole sentence."""
    return len(word) > _LONGEST_UNSPACED_NAME and word.upper() == word.lower()
