"""An index of fields' names, which finds the names that a label's words could spell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA, LCSseq

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._abbreviations import (
    LINKING_WORDS,
    is_contraction,
    is_cut_at_each_word,
    truncation_score,
    without_vowels,
)
from skmedtx.clinical._labels._words import label_words, split_label, stem
from skmedtx.clinical._parsing._spelling import common_spelling
from skmedtx.clinical._parsing._typos import nearest_typos, typo_score
from skmedtx.clinical._vocabulary import vocabulary

# A score, from 0 to 1, says how surely a label means a name.
SURE = 0.8  # from here up it stands unless the values veto it; below, the values must speak for it
HINTED = 0.66  # the least score of a label that is exactly one of a concept's hints

# The score of a label that is exactly one of a field's names, by the kind of name.
_OWN_NAME = 1.0
_SYNONYM = 0.98
_LABEL = 0.95
_HINT = 0.7

# What is left of that when the words are in another order, or run together with a typo.
_REORDERED = 0.99
_MISSPELT = 0.97

_WITHOUT_NEUTRAL_WORDS = 0.86  # the score of a name that lacks only those

# The scores of weak readings. Each is higher from a length at which it seldom fits by chance.
_PART = 0.62  # "aspartate"
_CONTRACTION = 0.58  # "trgl"
_LONG_PART_OR_CONTRACTION = 0.68
_EACH_WORD_CUT = 0.7  # "atrfib"
_CONSONANTS = 0.72  # "wght"
_LONG_CONSONANTS = 0.85

# Lengths in letters. The shorter a word, the more names it resembles by chance.
_SHORTEST_INEXACT = 3  # a shorter word must be spelt exactly
_LONGEST_ACRONYM = 4  # in which no letter can be a typo
_SHORTEST_CONSONANTS = 4
_SHORTEST_PART = 5
_SHORTEST_REAL_WORD = 5  # a listed word this long is not taken for a typo
_LONGEST_STUB = 5  # a known word up to this long may also be any longer one cut short: "chol"
_SHORTEST_MISSPELT = 6
_LONG_ABBREVIATION = 6
_LONG_WORD = 8
_LONGEST_CONTRACTION = 24

_MOST_EDITS = 2  # in a typo
_MOST_WORDS = 7  # in a name


# How a label spells a name: letter for letter, as a hint that others share, with a typo or another ending,
# cut short, or with letters or words left out.
Spelling = Literal["exact", "hint", "misspelt", "shortened", "contracted"]


class Name(NamedTuple):
    """One of a field's names."""

    field: Field
    words: tuple[str, ...]
    strength: float  # the score of a label that is exactly this


class Hit(NamedTuple):
    """A name that was found in a label."""

    field: Field
    score: float
    used: frozenset[int]  # the positions of the label's words that spell the name
    spelling: Spelling


def squash(words: Iterable[str]) -> str:
    """Words run together: the key under which "heart rate" and "heartrate" are one."""
    return common_spelling("".join(words))


def likeness(typed: str, word: str) -> float:
    """How surely one word stands for another: with a typo, cut short or with another ending."""
    if typed == word:
        return 1.0
    return max(truncation_score(typed, word), typo_score(typed, word))


class NameIndex:
    """The names of some fields."""

    def __init__(self, fields: Iterable[Field]) -> None:
        self._by_key: dict[str, list[Name]] = defaultdict(list)
        self._by_word: dict[str, list[Name]] = defaultdict(list)
        # Own names and synonyms by their first letter, and their keys. Only these are ever contracted.
        self._full_names: dict[str, list[Name]] = defaultdict(list)
        self._full_keys: dict[str, list[str]] = defaultdict(list)
        for field in fields:
            self._add(field, [field.name], _OWN_NAME)
            self._add(field, field.synonyms, _SYNONYM)
            self._add(field, field.labels, _LABEL)
            self._add(field, field.hints, _HINT)
        self._words = _by_first_letter(self._by_word)
        self._starts = {word[:end] for word in self._by_word for end in range(1, len(word) + 1)}
        self._keys = _by_first_letter(self._by_key)
        self._by_consonants: dict[str, list[str]] = defaultdict(list)
        for word, names in self._by_word.items():
            if any(name.strength >= _SYNONYM for name in names):
                self._by_consonants[without_vowels(word)].append(word)
        self._similar_words = lru_cache(maxsize=16384)(self._find_similar_words)

    def _add(self, field: Field, texts: Iterable[str], strength: float) -> None:
        for text in texts:
            words = split_label(text).words
            if not words:
                continue
            stems = tuple(map(stem, words))
            needed = tuple(word for word in stems if word not in LINKING_WORDS)
            name = Name(field, needed or stems, strength)
            for key in {squash(words), squash(stems), squash(name.words)}:
                self._by_key[key].append(name)
            for word in set(name.words):
                self._by_word[word].append(name)
            if strength >= _SYNONYM:
                unstemmed = Name(field, tuple(map(common_spelling, words)), strength)
                self._full_names[words[0][0]].append(unstemmed)
                self._full_keys[words[0][0]].append(squash(words))

    def has_key(self, key: str) -> bool:
        """Whether a name, or a hint, runs together as this."""
        return key in self._by_key

    def has_sure_key(self, key: str) -> bool:
        """Whether a name that is more than a hint runs together as this."""
        return any(name.strength > _HINT for name in self._by_key.get(key, ()))

    def has_word(self, word: str) -> bool:
        """Whether a word occurs in some name."""
        return word in self._by_word

    def has_word_starting(self, start: str) -> bool:
        """Whether some name has a word that starts with these letters."""
        return start in self._starts

    def recognises(self, word: str) -> bool:
        """Whether a word occurs in some name, or is a long one that does with a letter left out."""
        if self.has_word(word):
            return True
        if len(word) + 1 < _LONG_WORD:
            return False
        longer = [known for known in self._similar_words(word) if len(known) == len(word) + 1]
        return any(typo_score(word, known) for known in longer)

    def hits(self, words: Sequence[str], core: Sequence[int]) -> Iterator[Hit]:
        """Every name that some of the words spell. `core` holds the positions that are not neutral."""
        stems = [stem(word) for word in words]
        yield from self._exact(words, stems, core)
        if any(map(self._is_other_word, stems)):
            return
        yield from self._in_any_order(stems, core)
        if core:
            used = frozenset(core)
            core_stems = [stems[position] for position in core]
            yield from self._misspelt([words[position] for position in core], used)
            yield from self._parts(core_stems, used)
            yield from self._contracted(core_stems, used)

    def _is_other_word(self, word: str) -> bool:
        """Whether a word is known to mean something else, and so is no typo: "wrist" is not waist."""
        listed = word in label_words().distinguishing
        return listed and len(word) >= _SHORTEST_REAL_WORD and not self.has_word(word)

    def _exact(self, words: Sequence[str], stems: Sequence[str], core: Sequence[int]) -> Iterator[Hit]:
        """The names that some neighbouring words, or the core words together, spell letter for letter."""
        for run in (*_runs(len(words)), core):
            as_written = squash(words[position] for position in run)
            stemmed = squash(stems[position] for position in run)
            for key in dict.fromkeys([as_written, stemmed]):
                for name in self._by_key.get(key, ()):
                    yield Hit(name.field, name.strength, frozenset(run), _spelling(name, 1.0))

    def _in_any_order(self, stems: Sequence[str], core: Sequence[int]) -> Iterator[Hit]:
        """The names each of whose words resembles a different word of the label."""
        spelt = self._words_spelt(stems, core)
        for word in spelt:
            for name in self._by_word.get(word, ()):
                # Each name is tried once, at its first word.
                if name.words[0] != word or not all(map(spelt.__contains__, name.words)):
                    continue
                scores, positions = zip(*map(spelt.__getitem__, name.words), strict=True)
                if len(set(positions)) == len(positions) and (min(scores) == 1 or not _is_terse(name)):
                    # Each further word that fits makes a chance likeness less likely.
                    score = 1 - (1 - min(scores)) / len(positions)
                    spelling = _spelling(name, score)
                    yield Hit(name.field, name.strength * score * _REORDERED, frozenset(positions), spelling)

    def _words_spelt(self, stems: Sequence[str], core: Sequence[int]) -> dict[str, tuple[float, int]]:
        """Each word that a word of the label could stand for, with the best score and its position."""
        spelt: dict[str, tuple[float, int]] = {}
        for position, typed in enumerate(stems):
            similar = self._similar_words(typed) if position in core else {typed: 1.0}
            for word, score in similar.items():
                spelt[word] = max(spelt.get(word, (0.0, 0)), (score, position))
        return spelt

    def _find_similar_words(self, typed: str) -> dict[str, float]:
        """The words of names that one word could stand for, and how surely."""
        if len(typed) < _SHORTEST_INEXACT or not typed.isalpha():
            return {typed: 1.0}
        words = self._words.get(typed[0], [])
        if self.has_word(typed):  # a word in its own right is no typo, though it may be cut short
            return {word: likeness(typed, word) for word in words if self._is_cut_from(typed, word)}
        # A quick test first: a word must start alike, or be within the edits of a typo.
        nearest = process.extract(typed, words, scorer=OSA.distance, score_cutoff=_MOST_EDITS, limit=None)
        near = {word for word, _, _ in nearest}
        start = typed[:_SHORTEST_INEXACT]
        scores = {word: likeness(typed, word) for word in words if word in near or word.startswith(start)}
        if len(typed) >= _SHORTEST_CONSONANTS:
            score = _LONG_CONSONANTS if len(typed) >= _LONG_ABBREVIATION else _CONSONANTS
            scores.update(dict.fromkeys(self._by_consonants.get(typed, ()), score))
        return {word: score for word, score in scores.items() if score}

    def _is_cut_from(self, known: str, word: str) -> bool:
        """Whether a known word may be the start of another. A long one must name the same field."""
        if not word.startswith(known):
            return False
        if len(known) <= _LONGEST_STUB:
            return True
        fields = {name.field for name in self._by_word[known]}
        return any(name.field in fields for name in self._by_word[word])

    def _misspelt(self, words: Sequence[str], used: frozenset[int]) -> Iterator[Hit]:
        """The names that the words spell with a typo, when they are run together."""
        key = squash(words)
        if len(key) < _SHORTEST_MISSPELT or self.has_key(key):
            return
        # Known words are no typo ("diabetes education"), though they may have another ending.
        are_known = all(self.has_word(stem(word)) for word in words)
        for near_key, score in nearest_typos(key, self._keys.get(key[0], [])):
            if are_known and not truncation_score(key, near_key):
                continue
            for name in self._by_key[near_key]:
                are_alike = _has_acronyms(key, name.words) and _has_acronyms(near_key, words)
                if are_alike and not _is_terse(name):
                    yield Hit(name.field, name.strength * score * _MISSPELT, used, _spelling(name, score))

    def _parts(self, stems: Sequence[str], used: frozenset[int]) -> Iterator[Hit]:
        """The names of which the words are only a part, as "aspartate" is."""
        length = len(squash(stems))
        if length < _SHORTEST_PART:
            return
        for name in self._by_word.get(stems[0], ()):
            if name.strength <= _HINT or not set(stems) < set(name.words):
                continue
            left_out = set(name.words).difference(stems)
            if left_out & label_words().distinguishing:  # "sodium" is not "urine sodium"
                continue
            lacks_only_neutral = left_out <= label_words().neutral_for[name.field.type]
            # "white cells" is a name, but "blood pressure" is not "mean blood pressure".
            if lacks_only_neutral and len(stems) > 1 and name.words[0] not in left_out:
                yield Hit(name.field, _WITHOUT_NEUTRAL_WORDS, used, "misspelt")
                continue
            telling = length >= _LONG_WORD and name.field.type == "number"
            yield Hit(name.field, _LONG_PART_OR_CONTRACTION if telling else _PART, used, "contracted")

    def _contracted(self, stems: Sequence[str], used: frozenset[int]) -> Iterator[Hit]:
        """The names that the words spell with letters left out, as "trgl" and "sbp" do."""
        key = squash(stems)
        if not (_SHORTEST_INEXACT <= len(key) <= _LONGEST_CONTRACTION and key.isalpha()):
            return
        score = _LONG_PART_OR_CONTRACTION if len(key) >= _LONG_ABBREVIATION else _CONTRACTION
        # A quick test first: the name must have the key's letters in order, and be longer.
        full_keys, names = self._full_keys.get(key[0], []), self._full_names.get(key[0], [])
        found = process.extract(key, full_keys, scorer=LCSseq.similarity, score_cutoff=len(key), limit=None)
        for full_key, _, position in found:
            if full_key == key:
                continue
            name = names[position]
            cut = len(stems) == 1 and _is_cut_to_width(key, full_key, name)
            if cut or is_cut_at_each_word(key, name.words):
                yield Hit(name.field, max(score, _EACH_WORD_CUT), used, "shortened")
            elif is_contraction(key, name.words):
                yield Hit(name.field, score, used, "contracted")


@cache
def vocabulary_index() -> NameIndex:
    """The names of all concepts."""
    return NameIndex(vocabulary().values())


def _has_acronyms(key: str, words: Iterable[str]) -> bool:
    """Whether the short words are in a key letter for letter: "poc" is no typo for "pc"."""
    return all(len(word) > _LONGEST_ACRONYM or word in key for word in words)


def _is_terse(name: Name) -> bool:
    """Whether a name is itself cut short, so that a word like it is rather another one: "hyperk", "plate"."""
    return name.strength == _LABEL and len(name.words) == 1 and len(name.words[0]) <= _LONG_ABBREVIATION


def _spelling(name: Name, likeness: float) -> Spelling:
    if name.strength == _HINT:
        return "hint" if likeness == 1 else "contracted"
    if likeness == 1:
        return "exact"
    return "misspelt" if name.strength * likeness >= SURE else "shortened"


def _by_first_letter(texts: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for text in texts:
        groups[text[0]].append(text)
    return groups


def _runs(count: int) -> Iterator[range]:
    """The positions of each run of neighbouring words that is short enough to be a name."""
    for start in range(count):
        for stop in range(start + 1, min(start + _MOST_WORDS, count) + 1):
            yield range(start, stop)


def _is_cut_to_width(key: str, full_key: str, name: Name) -> bool:
    """Whether an export cut a name at a fixed width, well into its second word: "whiteblo"."""
    return len(key) >= max(_LONG_WORD, len(name.words[0]) + 2) and full_key.startswith(key)
