"""Other mentions of a word that is known to be a name: from the same text, or from the user's register."""

from collections.abc import Mapping
from functools import lru_cache

from skmedtx.text._deid._georgian_words import hide_forms
from skmedtx.text._deid._lexicon import Phrases, Usage, add_phrase
from skmedtx.text._deid._lists import LISTS, words_of
from skmedtx.text._deid._medicine import is_eponym
from skmedtx.text._deid._note import WORD_KINDS, Note, positions
from skmedtx.text._georgian import is_georgian
from skmedtx.text._phrases import Trie

_LONGEST_NAME = 12  # words that are matched as a phrase; those of a longer name still count one by one
_CACHED_REGISTERS = 4


def hide_mentions(note: Note, kinds: Mapping[str, str]) -> list[int]:
    """Hide these words wherever they are a name, and give those tokens. `kinds` has each word's kind."""
    mentions = [i for i in note.where(kinds.keys()) if i not in note.kinds and _is_mention(note, i)]
    for i in mentions:
        note.hide(i, i + 1, kinds[note.norms[i]])
    return mentions


def hide_repeats(note: Note) -> None:
    """Hide the other mentions of the names that were found in this text."""
    kinds = {}
    for i, kind in note.kinds.items():
        if kind not in WORD_KINDS or not note.is_content_word(i):
            continue
        if not note.entries[i].is_ordinary or (kind == "NAME" and _is_surely_personal(note, i)):
            kinds[note.norms[i]] = kind
    hide_mentions(note, kinds)


def _is_surely_personal(note: Note, i: int) -> bool:
    """Whether an ordinary word that was hidden is so surely a name that its other uses are suspect."""
    entry = note.entries[i]
    if entry.usage is Usage.MEDICAL_WORD:
        return False
    has_cue = note.labels_before(note.skip_back(i - 1, {".", ",", ":"}) + 1) & {"titles", "relatives"}
    return entry.is_name and (bool(has_cue) or note.is_capitalised(i))


def _is_mention(note: Note, i: int) -> bool:
    """Whether a word that is known to be someone's name is that name here."""
    entry = note.entries[i]
    if not note.is_word(i) or "particles" in entry.labels:
        return False
    if entry.usage is Usage.FUNCTION_WORD:
        return note.is_marked(i)
    if entry.usage is Usage.EPONYM:
        return note.norms[i + 1] != "'" and not is_eponym(note, i, cued=True)
    is_word = entry.is_ordinary or (entry.usage is Usage.RARE_WORD and not note.is_terse)
    if is_word and note.words[i].islower() and not note.is_caseless(i):
        return False
    return not is_eponym(note, i)


class KnownNames:
    """The names that the user knows to be in the texts."""

    def __init__(self, names: str) -> None:
        """`names` holds one name a line."""
        self._whole: Phrases = Trie()
        self._words: dict[str, str] = {}
        for name in names.splitlines():
            words = [word for word in words_of(name) if word not in LISTS["titles"]]
            if 1 < len(words) <= _LONGEST_NAME:
                last_first, first_last = words[-1:] + words[:-1], words[1:] + words[:1]
                for order in (words, last_first, first_last):
                    add_phrase(self._whole, order, "name")
            self._words.update((word, "NAME") for word in words if len(word) > 1)
        self._georgian = set(filter(is_georgian, self._words))

    def hide(self, note: Note) -> None:
        """Hide each name whole, and each of its words wherever that is a name."""
        if not self._words:
            return
        for start, end, _ in note.matches(self._whole, positions(note.norms, self._whole.next)):
            has_head = note.norms[end] == "'" or note.norms[end] in LISTS["heads"]
            if not (has_head and is_eponym(note, start) and is_eponym(note, end - 1)):
                note.hide(start, end, "NAME")
        hide_mentions(note, self._words)
        if self._georgian:
            hide_forms(note, self._georgian)


known_names = lru_cache(_CACHED_REGISTERS)(KnownNames)
