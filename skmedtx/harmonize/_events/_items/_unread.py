"""What a fact may state, though it can't be read. In a row with such a fact, no code is no evidence."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, lru_cache

from skmedtx._utils._events._items import Item
from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._labels._words import MOST_CHARACTERS, is_english
from skmedtx.clinical._standard_codes import (
    HIERARCHICAL,
    broader_concepts,
    coded_concepts,
    concepts_beneath,
    concepts_of_code,
    well_formed_codes,
)
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._events._items._drug_names import (
    MEDICINES,
    is_dose_form,
    is_no_prescription,
    names_a_drug,
    plain_words,
    possible_medicines,
)
from skmedtx.harmonize._events._items._facts import recorded_concepts, standard_code, stated_concepts

# In place of some concepts, a fact may be any of one kind.
ANY_CONDITION, ANY_MEDICINE = "any condition", "any medicine"

_DRUG_SYSTEM = re.compile(r"(?i)rxnorm|ndc|atc|dm\W?d|pzn|medic|drug")
_PROCEDURE_SYSTEM = re.compile(r"(?i)cpt|pcs|proc|ops\b|ccam|cvx")
_DOSE = re.compile(r"(?i)\d\s?(?:mg|mcg|[uµ]g|ml|units?|iu)\b|\btablet|\bcapsule")
_MEDICAL_ENDING = re.compile(r"(?:itis|osis|iasis|emia|pathy|algia|penia|ectomy|otomy|ostomy|plasty|scopy)$")
_LIKE_A_CODE = re.compile(r"[A-Za-z]{0,2}\d[\d.]+[A-Za-z]?")
_SHORTEST_NAME = 3  # letters
_LEAST_ENGLISH = 0.5  # of a diagnosis's words; the dictionary lacks many medical ones
_FILLER = frozenset({"disease", "disorder", "of", "the", "s"})
_SHORTEST_ROOT = 5  # letters; a shorter word must be whole
_ENDING_LENGTH = 2  # letters that a word's other forms may change: diabet-es, diabet-ic


@lru_cache(maxsize=65536)
def may_state(item: Item) -> tuple[tuple[str, ...], ...]:
    """What a fact may state beyond its `stated_concepts`, in groups that are conditions or medicines.

    >>> may_state(Item("Diabetic foot ulcer", code="371087003", system="snomed", kind="fact"))
    (('diabetes',),)
    >>> may_state(Item("Zorbatrex 5 mg", kind="fact"))
    (('any medicine',),)
    """
    stated, code = stated_concepts(item), standard_code(item)
    parts = well_formed_codes(*code) if code and code.system in HIERARCHICAL else []
    if code and parts:
        related = {concept for part in parts for concept in concepts_beneath(code.system, part)}
    else:
        is_known_code = code is not None and bool(concepts_of_code(*code))
        related = {*stated, *(() if is_known_code else _mentioned(item.label))}
        related = related.union(*map(broader_concepts, related))
    related -= set(stated)
    drugs = related & coded_concepts(MEDICINES)
    groups = [tuple(sorted(group)) for group in (related - drugs, drugs) if group]
    if not (stated or parts or drugs):
        groups += [(kind,) for kind in _unread_kinds(item)]
    return tuple(groups)


def concepts_in(group: tuple[str, ...]) -> frozenset[str]:
    """The concepts that one of those groups stands for."""
    if group == (ANY_MEDICINE,):
        return recorded_concepts(MEDICINES)
    return _conditions() if group == (ANY_CONDITION,) else frozenset(group)


def _unread_kinds(item: Item) -> list[str]:
    """What a fact may be whose code tells nothing, unless its name shows it to be something else."""
    if _PROCEDURE_SYSTEM.search(item.system) or names_a_drug(item.label):
        return []
    words = plain_words(item.label)
    has_no_name = not words or bool(_LIKE_A_CODE.fullmatch(item.label))
    english_share = 0 if has_no_name else sum(map(_is_plain, words)) / len(words)
    is_drug = _DRUG_SYSTEM.search(item.system) or _DOSE.search(item.label)
    is_diagnosis = item.system in ("icd9", "icd10", "snomed") and not is_drug
    kinds = []
    # A name with no code is seldom a diagnosis, in a source that codes those.
    if (item.code or has_no_name) and not is_drug and english_share < _LEAST_ENGLISH:
        kinds.append(ANY_CONDITION)
    if not is_diagnosis and english_share < 1 and not is_no_prescription(item.label):
        kinds.append(ANY_MEDICINE)
    return kinds


def _is_plain(word: str) -> bool:
    """Whether a word is English, or too short to be a name: "mg", "NS"."""
    if len(word) < _SHORTEST_NAME:
        return word.isascii()
    return is_english(word) or is_dose_form(word) or bool(_MEDICAL_ENDING.search(word))


def _mentioned(label: str) -> set[str]:
    """The concepts that a label has all the words of a name of, in any order and form, or is related to."""
    text = _one_spelling(label)
    roots = set(_words(text))
    roots |= {word[:end] for word in roots for end in range(_SHORTEST_ROOT, len(word))}
    names = _names_by_root()
    found = {concept for root in roots for concept, needed in names.get(root, ()) if needed <= roots}
    found.update(possible_medicines(label))
    return found.union(concept for concept, pattern in _related().items() if pattern.search(text))


def _one_spelling(label: str) -> str:
    return label[:MOST_CHARACTERS].lower().replace("ae", "e").replace("oe", "e")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


@cache
def _conditions() -> frozenset[str]:
    return frozenset().union(*map(recorded_concepts, ("icd9", "icd10", "snomed")))


@cache
def _names_by_root() -> Mapping[str, list[tuple[str, frozenset[str]]]]:
    """Each condition and the roots of one of its names, under the longest of those."""
    names = defaultdict(list)
    for concept in _conditions():
        for name in vocabulary()[concept].synonyms:
            words = [word for word in _words(_one_spelling(name)) if word not in _FILLER]
            roots = [word[: max(len(word) - _ENDING_LENGTH, _SHORTEST_ROOT)] for word in words]
            names[max(roots, key=len)].append((concept, frozenset(roots)))
    return names


@cache
def _related() -> Mapping[str, re.Pattern[str]]:
    patterns = read_toml(DATA / "related_facts.toml")["may_be"]
    return {concept: re.compile(pattern) for concept, pattern in patterns.items()}
