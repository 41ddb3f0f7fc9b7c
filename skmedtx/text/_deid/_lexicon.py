"""What the lists say of a word or a phrase, whatever its context."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cache, cached_property, lru_cache

from skmedtx.text._deid._lists import LISTS
from skmedtx.text._deid._sources import Frequency, Sources, load_sources
from skmedtx.text._deid._spelling import Spelling, initials_evidence
from skmedtx.text._georgian import is_georgian
from skmedtx.text._phrases import Trie

Labels = frozenset[str]  # of the lists that have a word or a phrase
Phrases = Trie[Labels]

# Counts in pyspellchecker's corpus.
_LEAST_EVERYDAY = 100_000
_LEAST_COMMON = 10_000
_LEAST_ORDINARY = 1_500
_LEAST_CURRENT = 200  # a rarer word that is also a name or a city is taken for that
_LEAST_MISTYPED = 100  # a rarer word is too seldom typed for a typo of it to be likely

_NO_LABELS: Labels = frozenset()
_CACHED_WORDS = 200_000
_SURE_SUFFIXES = tuple(LISTS["sure_suffixes"])
_SHORT_FORMS = {"saint": "st", "mount": "mt", "fort": "ft"}

# These lists say that a person is named just after them, or just before,
BEFORE_NAMES = frozenset({"titles", "weak_titles", "patients", "relatives", "staff", "name_cues", "namings"})
AFTER_NAMES = frozenset({"credentials", "weak_credentials", "person_verbs", "is_a", "relatives", "staff"})
# and these that a place is.
BEFORE_PLACES = frozenset({"place_cues", "care_cues", "saints", "at", "leading_streets", "dedications"})
AFTER_PLACES = frozenset({"facilities", "weak_facilities", "streets", "weak_streets", "areas"})
CUES = BEFORE_NAMES | AFTER_NAMES | BEFORE_PLACES | AFTER_PLACES
_LABELLED_LISTS = CUES | {
    *("agents", "locatives", "directions", "auxiliaries", "modifiers", "particles", "generic", "place_words"),
    *("eponyms", "shared_eponyms", "heads", "weak_heads", "drug_cues", "preparations", "results", "units"),
    *("holidays", "name_labels", "id_labels", "harmless", "measures", "employers", "hospital_names"),
}


class Usage(StrEnum):
    """What a token is when it is not a name. Each value is also the name of a piece of evidence."""

    NOT_A_WORD = auto()  # a number, a mark, or a word in Georgian
    LETTER = auto()
    FUNCTION_WORD = auto()  # "the"
    MEDICAL_WORD = auto()  # "colon", "Lasix", "gtt"
    EPONYM = auto()  # "Parkinson"
    EVERYDAY_WORD = auto()  # "table"
    COMMON_WORD = auto()  # "castle"
    ORDINARY_WORD = auto()  # "meadow"
    RARE_WORD = auto()  # "smith"
    IN_NO_DICTIONARY = auto()


@dataclass(frozen=True)
class Word:
    """A token out of context."""

    usage: Usage
    labels: Labels = frozenset()
    given_name: Frequency = Frequency.NONE
    surname: Frequency = Frequency.NONE
    is_ordinary: bool = True  # whether a note is likely to use it as something other than a name
    is_candidate: bool = False  # whether it is proposed even with no cue and no capital
    evidence: tuple[str, ...] = ()

    @cached_property
    def is_name(self) -> bool:
        """Whether enough people have it as a name for that to count against its being a word."""
        least = Frequency.OCCASIONAL if self.is_ordinary else Frequency.RARE
        return max(self.given_name, self.surname) >= least

    @cached_property
    def is_cue(self) -> bool:
        """Whether it says that a person or a place is named beside it."""
        return not CUES.isdisjoint(self.labels)


NOT_A_WORD = Word(Usage.NOT_A_WORD)


class Lexicon:
    """Looks up words, by their folded spelling, and holds the phrases of several words."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.phrases: Phrases = Trie()
        self._labels: dict[str, Labels] = {}
        places = {
            "town": sources.towns,
            "city": sources.cities,
            "state": sources.states,
            "state_code": sources.state_codes,
            "country": sources.countries,
        }
        for label, entries in ({label: LISTS[label] for label in _LABELLED_LISTS} | places).items():
            for entry in entries:
                self._add(entry.split("_"), label)

        words = [word for word, count in sources.counts.items() if count >= _LEAST_MISTYPED]
        words = [word for word in words if self._is_word(word)]
        names = [name for name in sources.given_names.keys() | sources.surnames.keys() if name.isascii()]
        self._spelling = Spelling([*words, *sources.medical], names)
        self.word = lru_cache(_CACHED_WORDS)(self._word)

    def _add(self, words: list[str], label: str) -> None:
        if len(words) == 1:
            self._labels[words[0]] = _with_label(self._labels.get(words[0], _NO_LABELS), label)
            return
        add_phrase(self.phrases, words, label)
        if words[0] in _SHORT_FORMS:
            add_phrase(self.phrases, [_SHORT_FORMS[words[0]], *words[1:]], label)

    def _word(self, norm: str) -> Word:
        if norm.isalpha() and not is_georgian(norm):
            return self._described(norm, self._usage(norm))
        if norm in self._labels:  # such as "@"
            return Word(Usage.NOT_A_WORD, self._labels[norm])
        return NOT_A_WORD

    def _is_word(self, norm: str) -> bool:
        return self.sources.lemmas.get(norm, "").islower()

    def _is_inflected(self, norm: str) -> bool:
        return norm.endswith(("ed", "ing", "ly")) and self._is_word(norm)

    def _usage(self, norm: str) -> Usage:
        if len(norm) == 1 and norm.isascii():
            return Usage.LETTER
        if norm in LISTS["function"]:
            return Usage.FUNCTION_WORD
        if norm in LISTS["eponyms"]:
            return Usage.EPONYM
        if norm in self.sources.medical or norm[0] == "μ" or norm.endswith(_SURE_SUFFIXES):
            return Usage.MEDICAL_WORD
        if self._is_word(norm):
            return _usage_by_count(self.sources.counts.get(norm, 0))
        if norm.removesuffix("s") in LISTS["eponyms"] and norm not in self.sources.surnames:
            return Usage.EPONYM  # with its apostrophe left out
        return Usage.IN_NO_DICTIONARY

    def _described(self, norm: str, usage: Usage) -> Word:
        labels = self._labels.get(norm, _NO_LABELS)
        given_name = self.sources.given_names.get(norm, Frequency.NONE)
        surname = self.sources.surnames.get(norm, Frequency.NONE)
        is_proper = max(given_name, surname) > Frequency.RARE or "city" in labels
        spelling = []
        if self._is_inflected(norm) and max(given_name, surname) < Frequency.COMMON:  # unlike "Reed"
            spelling.append("inflected")
            is_ordinary = True
        elif usage is Usage.RARE_WORD:
            is_usual_name = given_name > Frequency.RARE or surname is Frequency.COMMON
            is_obsolete = self.sources.counts.get(norm, 0) < _LEAST_CURRENT
            is_ordinary = not (is_usual_name or (is_proper and is_obsolete))
        else:
            is_ordinary = usage is not Usage.IN_NO_DICTIONARY
        if self._is_word(norm) and self.sources.lemmas[norm] != norm:  # "acorns", "fell"
            spelling.append("form_of_another_word")
        if usage is Usage.MEDICAL_WORD or not (is_ordinary or is_proper):
            spelling += initials_evidence(norm)
        if not is_ordinary and not is_proper:
            spelling += self._spelling.evidence(norm, is_listed=bool(given_name or surname or labels))
        return _entry(usage, labels, given_name, surname, is_ordinary, tuple(spelling))


@cache  # most words are alike in all of these, and so share an entry
def _entry(
    usage: Usage,
    labels: Labels,
    given_name: Frequency,
    surname: Frequency,
    is_ordinary: bool,
    spelling: tuple[str, ...],
) -> Word:
    evidence = (usage.value, *spelling, *_listed_evidence(labels, given_name, surname, is_ordinary))
    is_candidate = (
        (not is_ordinary and "spelt_as_word" not in spelling)
        or given_name >= Frequency.OCCASIONAL
        or (surname is Frequency.COMMON and usage is not Usage.EVERYDAY_WORD)
        or not labels.isdisjoint(("place_words", "state"))
    )
    return Word(usage, labels, given_name, surname, is_ordinary, is_candidate, evidence)


def _usage_by_count(count: int) -> Usage:
    if count >= _LEAST_EVERYDAY:
        return Usage.EVERYDAY_WORD
    if count >= _LEAST_COMMON:
        return Usage.COMMON_WORD
    if count >= _LEAST_ORDINARY:
        return Usage.ORDINARY_WORD
    return Usage.RARE_WORD


def _listed_evidence(labels: Labels, given_name: Frequency, surname: Frequency, ordinary: bool) -> list[str]:
    """The lists that have a word. A list of names counts for less if the word is also an ordinary one."""
    proper = list(labels & {"town", "city"})
    if given_name:
        proper.append(f"{given_name.name.lower()}_given_name")
    if surname:
        proper.append(f"{surname.name.lower()}_surname")
    if ordinary:
        proper = [f"{name}_and_word" for name in proper]
    evidence = proper + [f"in_{label}" for label in labels & {"generic", "place_words", "state", "harmless"}]
    if labels & (BEFORE_NAMES | AFTER_NAMES | {"name_labels", "id_labels"}):
        evidence.append("is_itself_a_cue")
    return sorted(evidence)


@cache  # thousands of towns then share one set
def _with_label(labels: Labels, label: str) -> Labels:
    return labels | {label}


def add_phrase(phrases: Phrases, words: list[str], label: str) -> None:
    """Give a phrase one more label."""
    node = phrases.add(words)
    node.value = _with_label(node.value or _NO_LABELS, label)


@cache
def lexicon() -> Lexicon:
    """The lexicon, which is built once in a process."""
    return Lexicon(load_sources())
