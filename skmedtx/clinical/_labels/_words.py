"""A column's label as words, and what the lists of label_words.toml say of them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._labels._codes import Codes, take_codes
from skmedtx.clinical._labels._forms import with_choice_spelt_out, without_reference_range
from skmedtx.clinical._parsing._spelling import common_spelling
from skmedtx.clinical._parsing._typos import TypoCorrector
from skmedtx.clinical._units import parse_unit

# Only the start of a label or description is read, so that none can take long.
MOST_CHARACTERS = 300
_MOST_WORDS = 24

CASE_CHANGE = "\0"  # marks where one word of "sysBP" ends and the next begins

_INITIALS = ("S", "D")  # in brackets, serum or systolic, and diastolic: neither seconds nor days

_CLOCK_TIMES = ("h", "hr", "hour", "min")

_SHORTEST_PLURAL = 5  # letters; the s of "gas" or "bias" is no plural
_SHORTEST_TYPO = 7  # letters in a misspelt listed word; "patent" is not "patient"
_SHORTEST_ENGLISH = 4
_CALENDAR_YEARS = range(1951, 2100)

_WORD = re.compile(r"(?:1st|2nd|3rd|[4-6]th)(?![a-z])|\d+|[^\W\d_]+|%")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_BRACKETS = re.compile(r"[(\[{]([^()\[\]{}]*)[)\]}]")
_POSSESSIVE = re.compile(r"(?i)(?<=[a-z]{2})['\u2019`]s(?![a-z])")
_SPLIT_WORD = re.compile(r"(?i)(?<![a-z])(pre|post)[-_ .\0](op(?:erative)?)(?![a-z])")
_QUESTION_NUMBER = re.compile(r"(?i)^(?:q(?:uestion)?[ _]?\d{1,4}[a-z]?[ _.:)-]+|\d{1,3}[.)] +)(?=[a-z]{2})")
_BASIS_BEFORE_UNIT = re.compile(r"(?i)(?<![a-z])\(?(feu|ddu)\)?[ _]*[(\[]([^()\[\]]+)[)\]]")  # of a D-dimer
_LATIN_ACCENT = re.compile("[\u0300-\u036f]")  # in other scripts a mark may be a vowel
# Chart shorthand: h/o is "history of", c/o "complains of", and k/c/o "known case of".
_SHORTHAND = re.compile(r"(?i)(?<![a-z])(?:k[/._ ])?([ch])[/._ ]o(?=[/._ ]+[a-z]{2})")
_SHORTHAND_MEANINGS = {"h": "history", "c": "has"}


class Label(NamedTuple):
    """A label, split into its parts."""

    text: str  # without the codes and the unit in brackets
    words: tuple[str, ...]  # in lower case
    spans: tuple[tuple[int, int], ...]  # of the words in `text`
    unit: str | None  # stated in brackets
    codes: Codes
    has_unknown_unit: bool = False  # in brackets, such as "(mg/kg/visit)"


@dataclass(frozen=True)
class LabelWords:
    """The lists of label_words.toml, which says what each is for. Their words are stems."""

    short: Mapping[str, str]  # a short form -> its word
    neutral: frozenset[str]
    neutral_for: Mapping[str, frozenset[str]]  # by a field's type, with the words of `neutral`
    goes_with: Mapping[str, frozenset[str]]  # by a concept or its group
    rules_out: Mapping[str, frozenset[str]]  # by a concept
    variants: Mapping[str, str]  # a word -> the variant that it names
    redirects: Mapping[str, Mapping[str, str]]  # a concept -> a word -> another concept
    specimens: Mapping[str, frozenset[str]]
    occasion: frozenset[str]
    elapsed: frozenset[str]
    usual_variant: frozenset[str]
    index_event: frozenset[str]
    common: frozenset[str]  # the names of concepts, and no stems
    laboratory: frozenset[str]  # the names of groups
    in_food: frozenset[str]  # the names of concepts
    summed: frozenset[str]  # the names of concepts
    panels: Mapping[str, frozenset[str]]  # of concepts
    method: frozenset[str]
    outcome: frozenset[str]
    child: frozenset[str]
    nutrient: frozenset[str]
    result: frozenset[str]
    mother: frozenset[str]
    setting: frozenset[str]
    course: frozenset[str]
    staff: frozenset[str]
    elsewhere: frozenset[str]  # with the words of `staff`
    narrowing: frozenset[str]
    distinguishing: frozenset[str]  # with the words of `elsewhere`
    identifier: frozenset[str]
    identifier_ending: frozenset[str]
    unit_column: frozenset[str]
    corrector: TypoCorrector  # of all these words, as the file spells them


@cache
def label_words() -> LabelWords:
    """The words that stand around a concept's name in a label."""
    data = read_toml(DATA / "label_words.toml")
    short = _inverted(data["short"])

    def stemmed(words: Iterable[str]) -> frozenset[str]:
        return frozenset(short.get(word) or _singular(word) for word in words)

    listed = {*data["neutral"], *data["short"], *short}
    for table in ("neutral_for", "goes_with", "variants", "other"):
        listed.update(chain.from_iterable(data[table].values()))
    other = {name: stemmed(words) for name, words in data["other"].items()}
    other["elsewhere"] |= other["staff"]
    other["distinguishing"] |= other["elsewhere"]
    neutral = stemmed(data["neutral"])
    return LabelWords(
        short=short,
        neutral=neutral,
        neutral_for={kind: neutral | stemmed(words) for kind, words in data["neutral_for"].items()},
        goes_with={name: stemmed(words) for name, words in data["goes_with"].items()},
        rules_out={name: stemmed(words) for name, words in data["rules_out"].items()},
        variants=_inverted({variant: stemmed(words) for variant, words in data["variants"].items()}),
        specimens={name: stemmed(words) for name, words in data["specimens"].items()},
        common=frozenset(data["common"]),
        laboratory=frozenset(data["laboratory"]),
        in_food=frozenset(data["in_food"]),
        summed=frozenset(data["summed"]),
        panels={name: frozenset(concepts) for name, concepts in data["panels"].items()},
        redirects=data["redirects"],
        corrector=TypoCorrector(listed),
        **other,
    )


def _inverted(lists: Mapping[str, Iterable[str]]) -> dict[str, str]:
    """Each word, and the name of the list that it is in."""
    names: dict[str, str] = {}
    for name, words in lists.items():
        names.update(dict.fromkeys(words, name))
    return names


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The form in which words are compared: written in full, in one spelling, and singular.

    >>> [stem(word) for word in ("hx", "anaemias", "basleine")]
    ['history', 'anemia', 'baseline']
    """
    word = _corrected(word)
    return label_words().short.get(word) or _singular(word)


def _corrected(word: str) -> str:
    """The listed word that this is with an inner letter left out or two swapped; or else the word itself.

    A letter added or changed too often makes another word: "deprived", "setting", "interviewee".
    """
    if len(word) < _SHORTEST_TYPO:
        return word
    listed = label_words().corrector.correct(word)
    if listed[-1] == word[-1] and Counter(word) <= Counter(listed):
        return listed
    return word


def _singular(word: str) -> str:
    word = common_spelling(word)
    if len(word) < _SHORTEST_PLURAL or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word.removesuffix("ies") + "y"
    return word.removesuffix("s")


@lru_cache(maxsize=32768)
def split_label(label: str) -> Label:
    """Split a label at separators, digits and changes of case.

    >>> label = split_label("sysBP_2 (mm Hg)")
    >>> label.words, label.unit
    (('sys', 'bp', '2'), 'mmHg')
    """
    text = without_reference_range(with_choice_spelt_out(label[:MOST_CHARACTERS]))
    text, codes = take_codes(_POSSESSIVE.sub("", _QUESTION_NUMBER.sub("", text)))
    text, unit = _take_bracketed_unit(_BASIS_BEFORE_UNIT.sub(r"(\2 \1)", text))
    has_unknown_unit = any(_looks_like_a_unit(bracket[1]) for bracket in _BRACKETS.finditer(text))
    text = _LATIN_ACCENT.sub("", unicodedata.normalize("NFKD", text))
    text = _SHORTHAND.sub(lambda shorthand: _SHORTHAND_MEANINGS[shorthand[1].lower()], text)
    text = _CAMEL_CASE.sub(CASE_CHANGE, text)
    text = _SPLIT_WORD.sub(r"\1\2", text)
    matches = list(_WORD.finditer(text))[:_MOST_WORDS]
    words = tuple(match[0].lower() for match in matches)
    spans = tuple(match.span() for match in matches)
    return Label(text, words, spans, unit, codes, has_unknown_unit)


def _take_bracketed_unit(text: str) -> tuple[str, str | None]:
    unit = None
    for bracket in _BRACKETS.finditer(text):
        if bracket[1].isdigit() or bracket[1] in _INITIALS:  # "(1)" numbers the column
            continue
        stated = parse_unit(bracket[1].removeprefix("in "))
        if stated:
            unit = stated
            text = text.replace(bracket[0], " ")
    return text, unit


def _looks_like_a_unit(text: str) -> bool:
    """Whether a text is an amount per something, as "mg/kg/visit" is and "left/right" is not."""
    amount, slash, per = text.strip().partition("/")
    if not slash or not per.strip():
        return False
    return not amount or (len(amount) > 1 and not amount.isdigit() and parse_unit(amount) is not None)


def is_english(word: str) -> bool:
    """Whether a word is in the dictionary. It has many shorter ones that are also abbreviations."""
    return len(word) >= _SHORTEST_ENGLISH and word in _english()


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


def stated_codes(label: str, description: str | None) -> Codes:
    """The codes that a column's label states, or else its description."""
    return split_label(label).codes or split_label(description or "").codes


def stems(label: str) -> list[str]:
    """The stem of each of a label's words."""
    return [stem(word) for word in split_label(label).words]


def is_qualified(label: str) -> bool:
    """Whether a word of the label makes it something other than what it mentions: "target LDL"."""
    return not label_words().distinguishing.isdisjoint(stems(label))


def core_words(label: Label, kind: str | None = None) -> list[int]:
    """The positions of the words that carry a label's meaning, if its field is of this `kind` (type)."""
    lists = label_words()
    neutral = lists.neutral_for[kind] if kind else lists.neutral
    core = []
    for position, word in enumerate(label.words):
        if not (stem(word) in neutral or _is_neutral_number(word) or _is_occasion(label, position)):
            core.append(position)
    return core


def _is_neutral_number(word: str) -> bool:
    """Whether a number leaves a label's meaning alone: the first occasion, or a calendar year."""
    return word.isdecimal() and (int(word) <= 1 or int(word) in _CALENDAR_YEARS)


def _is_occasion(label: Label, position: int) -> bool:
    """Whether a word only says when: the "visit" of "visit 2", or the "time" of "at time of admission"."""
    if position and label.words[position - 1] == "0" and stem(label.words[position]) in _CLOCK_TIMES:
        return True  # "0 h"
    if position + 1 == len(label.words):
        return False
    word, following = label.words[position : position + 2]
    if (word, following) == ("time", "of"):
        return "at" in label.words[:position][-2:]
    if following == "0" and stem(word) in label_words().elapsed:  # "week 0"
        return True
    return word in label_words().occasion and following.isdigit()
