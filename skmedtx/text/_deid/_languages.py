"""Text in a language that no finder reads. Its identifiers can't be told from the rest, so all of it goes."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from skmedtx.text._deid._lexicon import Usage
from skmedtx.text._deid._lists import read_lists
from skmedtx.text._deid._note import BREAKS, Note, positions

FOREIGN = "FOREIGN"

_SMALL_WORDS = frozenset().union(*read_lists("languages").values())
_FEWEST_SIGNS = 2  # words that speak for another language
_FEWEST_WORDS = 4
_LEAST_UNKNOWN_SHARE = 0.5  # of the words
_LONGEST_UNSPACED_NAME = 4  # characters, in a script such as Chinese


def hide_other_languages(note: Note) -> None:
    """Hide the whole text if it is in another language, or else each line that is."""
    signs = _signs(note)
    if len(signs) < _FEWEST_SIGNS and not any(_is_unspaced_phrase(note.words[i]) for i in signs):
        return
    if _is_foreign(note, range(note.size), signs):
        note.hide(0, note.size, FOREIGN)
        return
    breaks = [-1, *positions(note.norms[: note.size], BREAKS), note.size]
    for before, end in pairwise(breaks):
        if _is_foreign(note, range(before + 1, end), signs):
            note.hide(before + 1, end, FOREIGN)


def _signs(note: Note) -> list[int]:
    """Other languages' small words, but not shorthand such as "PA", and unknown words beyond ASCII."""
    signs = {i for i in note.where(_SMALL_WORDS) if note.entries[i].usage is not Usage.MEDICAL_WORD}
    if not note.text.isascii():
        for i in positions(map(str.isascii, note.words), {False}):
            if note.entries[i].usage is Usage.IN_NO_DICTIONARY and not note.entries[i].is_name:
                signs.add(i)
    return sorted(signs)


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
    is_sentence = len(signs) >= _FEWEST_SIGNS and len(words) >= _FEWEST_WORDS
    return is_sentence or any(_is_unspaced_phrase(note.words[i]) for i in signs)


def _is_unspaced_phrase(word: str) -> bool:
    """Whether it is a long run in a script without capitals, where one token may be a whole sentence."""
    return len(word) > _LONGEST_UNSPACED_NAME and word.upper() == word.lower()
