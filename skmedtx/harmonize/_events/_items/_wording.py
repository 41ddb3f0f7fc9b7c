"""Reading an item's label: what to match it by, and why it may not be the patient's own value."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from rapidfuzz.distance import OSA

from skmedtx._utils._events._items import Item
from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import LabelCandidate, gist, label_candidates
from skmedtx.clinical._labels._words import MOST_CHARACTERS, label_words, stem
from skmedtx.clinical._languages._translation import translations
from skmedtx.clinical._units import conversion, parse_unit, stated_unit
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._columns._decoding import suits
from skmedtx.harmonize._events._items._drug_names import names_a_drug

_PATH_STEP = re.compile(r"\||\\| > | -> ")  # "Vital signs|Heart rate"
_WORD_START = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"[^\W_]+")
_REFERENCE_RANGE = re.compile(r"[(\[]\s*(?:[<>]=?\s*[\d.]+|[\d.]+\s*-\s*[\d.]+)\s*[)\]]")
# LOINC names a test "Analyte [property] in specimen by method --challenge". Its methods measure one thing.
_LOINC_METHOD = re.compile(r"(\] (?:in|of) [\w ,]+?) by (?:(?! --).)*")
_THOUSANDS = re.compile(r"(?i)\bx\s?1,?000\b")  # "Cells x 1000": the converter finds the scale
_SECOND_CHANNEL = re.compile(r"#\s?\d\b")
_ABBREVIATED = re.compile(r"(?P<name>[^(]+?) ?\((?P<short>[A-Z]{2,5})\)")
_DOSE_RATE = re.compile(r"(?i)(?:units?|i?u|m?c?g|[uµ]g|meq|mmol|ml)(?:/kg)?/(?:h|hr|hour|min)")
_SUBTYPE_AFTER = re.compile(r"(?i),? (?:with|without|due to|caused by|secondary to|stage) .*")
_DOUBT_OR_PREGNANCY = re.compile(
    r"(?i)\?|\b(?:no|not|ruled?|excluded|suspect\w*|p(?:ossi|roba)bl.|pregnan\w*)\b"
)
_NO_UNITS = ("unit", "units", "none", "ratio", "score", "index")  # what a laboratory writes for a pure number
_SHORTEST_ALTERED = 3  # letters in a word that is cut short or misspelt
_MOST_TYPOS = 1
_LONGEST_ABBREVIATION = 3  # letters
_GIGA_OR_GRAM = ("G/l", "G/L")  # 10^9/L in much of Europe, and grams where all is in capitals
_LONGEST_ASSEMBLED = 60  # letters


class _Assembled(NamedTuple):
    """A name that charts put together from parts."""

    name: str
    needs: tuple[frozenset[str], ...]
    part: re.Pattern[str]  # any one part, the longest first
    never: frozenset[str]


@dataclass(frozen=True)
class _ItemWords:
    method: re.Pattern[str]
    not_own: Mapping[str, str]  # a word -> what the item is then
    not_own_for: Mapping[str, Mapping[str, str]]  # the same, by concept
    own_for: Mapping[str, Sequence[str]]
    assembled: Sequence[_Assembled]
    subtype: frozenset[str]
    specimens: Mapping[str, str]  # a word -> the specimen that it stands for; "" if it says nothing


@lru_cache(maxsize=65536)
def wording(label: str) -> str:
    """The text to propose an item's candidates from.

    >>> wording("Vitals|NIBP Mean (left arm)"), wording("Glucose, POC (70-110)")
    ('mean arterial pressure', 'Glucose')
    """
    steps = [step for step in _PATH_STEP.split(_without_method(label)) if step.strip()] or [label]
    steps = [_THOUSANDS.sub(" ", _REFERENCE_RANGE.sub(" ", step)) for step in steps]
    for text in (steps[-1], " ".join(steps[-2:])):  # "NIBP|Mean"
        name = _assembled_name(text)
        if name:
            return name
    plain = _item_words().method.sub(" ", _SECOND_CHANNEL.sub(" ", _without_initials(steps[-1])))
    plain = " ".join(re.sub(r"[(\[]\W*?[)\]]", " ", plain).split()).strip(" ,-_[")
    texts = (plain, *(each.text for each in translations(plain) if not each.abbreviated))
    return next(filter(None, map(_assembled_name, texts)), None) or _spelt_out(plain) or label


@lru_cache(maxsize=65536)
def diagnosis_wording(label: str) -> str:
    """A diagnosis's `wording`: as it is, if that names a concept, and else without its subtype.

    >>> diagnosis_wording("Chronic systolic heart failure"), diagnosis_wording("Chronic kidney disease")
    ('heart failure', 'Chronic kidney disease')
    """
    whole = wording(label)
    if _DOUBT_OR_PREGNANCY.search(whole):
        return whole
    head = _SUBTYPE_AFTER.sub("", whole).split()
    for start in range(len(head)):
        for text in (whole, " ".join(head[start:])):
            if any(map(_is_plain_name, label_candidates(text))):
                return text
        if head[start].lower().strip(",") not in _item_words().subtype:
            break
    return whole


def _without_method(label: str) -> str:
    return _LOINC_METHOD.sub(r"\1", label[:MOST_CHARACTERS])


def _is_plain_name(candidate: LabelCandidate) -> bool:
    return candidate.spelling == "exact" and candidate.explained and not candidate.variant


def _spelt_out(text: str) -> str:
    """A laboratory's abbreviation in full. Among tests "CK" means nothing else, however ill the patients."""
    found = [each for each in label_candidates(text) if each.spelling == "exact" and each.explained]
    if len(found) != 1 or found[0].variant or found[0].field.group not in label_words().laboratory:
        return text
    field, unit = found[0].field, found[0].unit
    if field.type != "number" or found[0].n_letters > _LONGEST_ABBREVIATION:
        return text
    return f"{field.synonyms[0]} ({unit})" if unit else field.synonyms[0]


def _without_initials(text: str) -> str:
    """A name without its own abbreviation after it, as in "Alkaline phosphatase (ALP)"."""
    match = _ABBREVIATED.fullmatch(text.strip())
    if match and len(_words(match["name"])) > 1 and not parse_unit(match["short"]):
        if re.match(".*".join(match["short"]), match["name"], re.IGNORECASE):
            return match["name"]
    return text


def _assembled_name(text: str) -> str | None:
    letters = "".join(_words(text))
    if len(letters) > _LONGEST_ASSEMBLED:
        return None
    for rule in _item_words().assembled:
        parts = rule.part.findall(letters)
        is_whole = sum(map(len, parts)) == len(letters) and letters not in rule.never
        if is_whole and all(needed.intersection(parts) for needed in rule.needs):
            return rule.name
    return None


def objection(item: Item, field: Field) -> str | None:
    """Why an item that seems to be a field is not the patient's own value of it, if it is not."""
    if item.kind == "fact":  # a drug that is surely prescribed has its plan without being matched
        return "no sure prescription" if field.group == "medications" and names_a_drug(item.label) else None
    if item.specimen and field.group == "vitals":
        return "measured in a specimen, and not at the bedside"
    if field.group == "vitals" and real_unit(item.unit) == "cmH2O":
        return "a pressure in the airways"
    if _DOSE_RATE.fullmatch(item.unit) and not suits(real_unit(item.unit), field):
        return "the rate of an infusion"
    words = _item_words()
    own = _words_of_names(field).union(words.own_for.get(field.concept or "", ()))
    for word in _words(f"{_without_method(item.label)} {plain_specimen(item.specimen)}"):
        if word in words.not_own_for.get(field.concept or "", ()):
            return words.not_own_for[str(field.concept)][word]
        if word in words.not_own and word not in own and field.type == "number":
            return words.not_own[word]
    return None


def plain_specimen(text: str) -> str:
    """The specimen that a tube's name or an HL7 code stands for. Any other stays as it is."""
    known = _item_words().specimens
    names = [known.get(word) for word in _words(text)]
    return str(next(filter(None, names))) if any(names) and None not in names else text


def only_resembles(text: str, candidate: LabelCandidate) -> bool:
    """Whether an item's wording is too far from a concept's name, though a column's label would not be.

    A catalogue of thousands of tests has few typos and many near namesakes, such as haptoglobin. In it, a
    word that nothing explains is usually the one that tells two of them apart.
    """
    field = candidate.field
    if candidate.unknown:
        return not (candidate.spelling == "exact" and candidate.unit and field.group != "vitals")
    if candidate.spelling != "misspelt":
        return candidate.spelling == "contracted"
    names = [_words(name) for name in (field.name, *field.synonyms, *field.labels)]
    own = {*map(stem, chain(*names)), *map("".join, names)}
    return not all(any(_is_form_of(word, name) for name in own) for word in gist(text).words)


def _is_form_of(word: str, name: str) -> bool:
    if len(word) < _SHORTEST_ALTERED:
        return word == name
    return name.startswith(word) or OSA.distance(word, name) <= _MOST_TYPOS


@lru_cache(maxsize=4096)
def real_unit(text: str) -> str | None:
    """The unit that an item states. None if it is garbled, or is the unit of nothing that is known."""
    unit = None if text.lower() in _NO_UNITS or text in _GIGA_OR_GRAM else stated_unit(text)
    if unit is None or not any(conversion(unit, field) for field in _a_concept_of_each_unit()):
        return None
    return unit


@cache
def _a_concept_of_each_unit() -> list[Field]:
    return list({(field.unit, *field.units): field for field in vocabulary().values() if field.unit}.values())


def _words(text: str) -> list[str]:
    return _WORD.findall(_WORD_START.sub(" ", text[:MOST_CHARACTERS]).lower())


@lru_cache(maxsize=4096)
def _words_of_names(field: Field) -> frozenset[str]:
    return frozenset(chain.from_iterable(map(_words, (field.name, *field.synonyms))))


@cache
def _item_words() -> _ItemWords:
    data = read_toml(DATA / "item_words.toml")
    not_own_for: dict[str, dict[str, str]] = {}
    for rule in data["not_own_for"]:
        for concept in rule["concepts"]:
            not_own_for.setdefault(concept, {}).update(dict.fromkeys(rule["words"], rule["why"]))
    methods = _any_of([*data["method"], *data["method_phrases"]]).replace(r"\ ", "[ _-]")
    return _ItemWords(
        method=re.compile(rf"(?<![^\W_])(?:{methods})(?![^\W_])", re.IGNORECASE),
        not_own={word: why for why, words in data["not_own"].items() for word in words},
        not_own_for=not_own_for,
        own_for=data["own_for"],
        subtype=frozenset(data["subtype"]),
        specimens=dict.fromkeys(data["tube"], "")
        | {word: name for name, words in data["specimens"].items() for word in words},
        assembled=[_read_assembled(rule, data["parts"]) for rule in data["assembled"]],
    )


def _read_assembled(rule: Mapping[str, Any], named: Mapping[str, list[str]]) -> _Assembled:
    """Each entry of `needs` and `allows` is a list of parts, or the name of one."""
    needs, allows = (
        [frozenset(named[entry] if isinstance(entry, str) else entry) for entry in rule[key]]
        for key in ("needs", "allows")
    )
    part = re.compile(_any_of(chain(*needs, *allows)))
    return _Assembled(rule["name"], tuple(needs), part, frozenset(rule.get("never", ())))


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=lambda text: (-len(text), text))))
