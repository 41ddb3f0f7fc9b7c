"""Putting a label into English, for the reader of English labels to weigh.

Names become their concepts' names, and the words around them become English words. Anything else stays as
it is, so a unit is still read, and a word that nothing explains still counts against a match.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import islice, product
from typing import Literal, NamedTuple

from skmedtx.clinical._languages._language import Language, Token, languages, phrase_key, tokens
from skmedtx.clinical._vocabulary import vocabulary

_MOST_CHARACTERS = 300  # of a label are read, so that none can take long
_MOST_TOKENS = 24  # in one name; a Japanese one has a token for each character
_MOST_READINGS = 4  # of one label in one language
_SHORTEST_PLURAL = 6  # letters; in a shorter word, a final s more often makes another word

_SPACE_IN_UNIT = re.compile(r"([(\[]) | ([)\]])| ?(/) ?")  # that replacing a word has put there

# One label can look foreign by chance, as "peso" or "alter" would in an English table.
_FEWEST_FOREIGN_LABELS = 2
# Related languages share names. One that explains far fewer labels than another only shares them.
_SHARE_OF_BEST_LANGUAGE = 0.75


class Translation(NamedTuple):
    """One way to read a label in English."""

    text: str
    language: str
    abbreviated: bool  # it rests on a short form, which says little unless the table is in that language


class _Phrase(NamedTuple):
    """A run of a label's tokens that one of a language's lists has."""

    words: Sequence[Token]
    kind: Literal["name", "abbreviation", "word"]
    meanings: tuple[str, ...]


@lru_cache(maxsize=32768)
def translations(label: str) -> tuple[Translation, ...]:
    """The label in English, once for each language and concept that it could name.

    >>> translations("尿肌酐(mmol/L)")
    (Translation(text='urine creatinine (mmol/L)', language='zh', abbreviated=False),)
    """
    text = unicodedata.normalize("NFKC", label[:_MOST_CHARACTERS])
    words = tokens(text)
    if not _could_hold_name(words):
        return ()
    found: list[Translation] = []
    for language in languages().values():
        found += _translate(text, _phrases(words, language), language.code)
    return tuple(found)


def with_english_words(label: str, language: str) -> str:
    """A label whose name is English already, with the words around that in English too.

    >>> with_english_words("BMI_padre", "es")
    'BMI father'
    """
    text = unicodedata.normalize("NFKC", label[:_MOST_CHARACTERS])
    phrases = [phrase for phrase in _phrases(tokens(text), languages()[language]) if phrase.kind == "word"]
    return _replaced(text, phrases, [phrase.meanings[0] for phrase in phrases]) if phrases else label


def table_languages(labels: Iterable[str]) -> frozenset[str]:
    """The languages that a table's labels are plainly in. There are none for an English table.

    >>> table_languages(["Alter", "Geschlecht", "HF", "BMI"])
    frozenset({'de'})
    """
    counts = Counter(language for label in labels for language in _languages_of(label))
    fewest = max(_FEWEST_FOREIGN_LABELS, _SHARE_OF_BEST_LANGUAGE * max(counts.values(), default=0))
    return frozenset(code for code, count in counts.items() if count >= fewest)


@lru_cache(maxsize=32768)
def _languages_of(label: str) -> frozenset[str]:
    found = translations(label)
    if not found or phrase_key(tokens(label[:_MOST_CHARACTERS])) in _english_names():
        return frozenset()
    return frozenset(each.language for each in found if _is_foreign(each, label))


def _is_foreign(translation: Translation, label: str) -> bool:
    """Whether a label spells out a name that English doesn't share, as it shares "Albumin"."""
    if translation.abbreviated:
        return False
    phrases = _phrases(tokens(label[:_MOST_CHARACTERS]), languages()[translation.language])
    names = (phrase_key(phrase.words) for phrase in phrases if phrase.kind == "name")
    return not _english_names().issuperset(names)


@cache
def _english_names() -> frozenset[str]:
    names: set[str] = set()
    for concept in vocabulary().values():
        names.update(phrase_key(tokens(name)) for name in (concept.name, *concept.synonyms))
    return frozenset(names)


@cache
def _name_starts() -> frozenset[str]:
    """Every start of a name or abbreviation in any language, which rules out most labels at once."""
    starts: set[str] = set()
    for language in languages().values():
        for key in (*language.names, *language.abbreviations):
            starts.update(key[:end] for end in range(1, len(key) + 1))
    return frozenset(starts)


def _could_hold_name(words: Sequence[Token]) -> bool:
    return any(word.key.removesuffix("s") in _name_starts() for word in words)


def _phrases(words: Sequence[Token], language: Language) -> list[_Phrase]:
    """The listed phrases among the words, from the left and taking the longest at each place."""
    found = []
    start = 0
    while start < len(words):
        phrase = _longest_phrase(words[start : start + _MOST_TOKENS], language)
        if phrase is None or (start == 0 and _is_english_denial(phrase)):
            start += 1
        else:
            found.append(phrase)
            start += len(phrase.words)
    return found


def _is_english_denial(phrase: _Phrase) -> bool:
    """A label that starts with "no" denies the rest, though in Portuguese the word means "in the"."""
    return phrase.kind == "word" and phrase_key(phrase.words) == "no"


def _longest_phrase(words: Sequence[Token], language: Language) -> _Phrase | None:
    for length in range(len(words), 0, -1):
        run = words[:length]
        key = phrase_key(run)
        concepts = _singular_or_plural(key, language.names)
        if concepts:
            return _Phrase(run, "name", concepts)
        if key in language.abbreviations:
            return _Phrase(run, "abbreviation", language.abbreviations[key])
        if key in language.words:
            return _Phrase(run, "word", language.words[key][:1])
    return None


def _singular_or_plural(key: str, names: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    if key in names or len(key) < _SHORTEST_PLURAL:
        return names.get(key, ())
    return names.get(key.removesuffix("s")) or names.get(f"{key}s", ())


def _translate(text: str, phrases: Sequence[_Phrase], language: str) -> list[Translation]:
    kinds = {phrase.kind for phrase in phrases}
    if kinds <= {"word"}:
        return []
    readings = islice(product(*(phrase.meanings for phrase in phrases)), _MOST_READINGS)
    abbreviated = "name" not in kinds
    return [Translation(_replaced(text, phrases, reading), language, abbreviated) for reading in readings]


def _replaced(text: str, phrases: Sequence[_Phrase], meanings: Sequence[str]) -> str:
    """The text with each phrase's meaning in its place."""
    pieces = []
    position = 0
    for phrase, meaning in zip(phrases, meanings, strict=True):
        pieces += [text[position : phrase.words[0].start], meaning]
        position = phrase.words[-1].end
    spaced = " ".join([*pieces, text[position:]]).replace("_", " ")
    return _SPACE_IN_UNIT.sub(r"\1\2\3", " ".join(spaced.split()))
