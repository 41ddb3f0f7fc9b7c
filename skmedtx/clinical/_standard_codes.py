"""Standard codes, such as LOINC and ICD, and the concepts that they state.

Each system has a file in data/codes. A code only proposes a concept: the values are still checked.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from string import digits
from typing import NamedTuple

from stdnum import luhn, verhoeff

from skmedtx.clinical._data import DATA, read_toml

# Each system's name, and how it is spelt by people, by OMOP's vocabulary_id and in FHIR's URIs. They are
# compared in lower case and without punctuation. A letter or two after an ICD is a national edition.
_SPELLINGS = {
    "loinc": r"(https?)?loinc(org)?|ln",
    "icd9": r"(https?hl7orgfhirsid)?icd9(cm)?",
    "icd10": r"(https?hl7orgfhirsid)?icd10(cm|gm|am|ca|cn|who)?|cim10|cie10|cid10",
    "snomed": r"snomed(ct)?|sct|https?snomedinfosct",
    "atc": r"(https?wwwwhoccno)?atc",
    "omop": r"omop|conceptid|omopconceptid",
}
SYSTEMS = tuple(_SPELLINGS)
# In these a code stands for all the longer codes that start with it.
HIERARCHICAL = frozenset({"icd9", "icd10", "atc"})
_FORMS = {  # of their codes, as `_key` gives them
    "icd9": re.compile(r"\d{3,5}|V\d{2,4}|E\d{3,4}"),
    "icd10": re.compile(r"[A-Z]\d[\dA-Z]{1,5}"),
    "atc": re.compile(r"[A-Z](?:\d\d(?:[A-Z](?:[A-Z](?:\d\d)?)?)?)?"),
}
_BETWEEN_CODES = re.compile(r"[,;/|+&]|\s(?=[A-Za-z]\d|\d{3})")

_LONGEST_LABEL = 80  # characters; a longer label is a description
_SHORTEST_BARE_SNOMED = 8  # digits; one in ten numbers has a valid check digit, and short numbers are common

_NAMED_CODE = re.compile(
    r"(?P<system>loinc|icd[ _.-]?(?:9|10)(?:[ _.-]?cm)?|snomed(?:[ _.-]?ct)?|sct|atc|omop|concept[ _.-]?id)"
    r"[ _.:=/|#-]*(?P<code>[a-z]?\d[a-z\d]*(?:[._-]\d+)?)",
    re.IGNORECASE,
)
_BARE_LOINC = re.compile(r"X?(\d{3,6}[-_.]\d)")  # R puts an X before a label that starts with a digit
_BARE_ATC = re.compile(r"[A-Z]\d\d[A-Z]{2}(?:\d\d)?")
# Without its dot, such a code is as likely a questionnaire's item, or vitamin B12.
_BARE_ICD10 = re.compile(r"[A-Z]\d\d\.\d{1,3}")


class StandardCode(NamedTuple):
    """A code, and the one of `SYSTEMS` that it is from."""

    system: str
    code: str


@dataclass(frozen=True)
class _CodeTable:
    """One system's file, by code as `_key` gives it."""

    concepts: Mapping[str, tuple[str, ...]]
    exceptions: Mapping[str, tuple[str, ...]]  # the concepts that a code doesn't inherit from shorter ones


def find_system(name: str) -> str | None:
    """Which of `SYSTEMS` a name or URI stands for, if any.

    >>> find_system("ICD-10-CM"), find_system("http://loinc.org"), find_system("local")
    ('icd10', 'loinc', None)
    """
    plain = re.sub(r"[\W_]", "", name.lower())
    for system, spellings in _SPELLINGS.items():
        if re.fullmatch(spellings, plain):
            return system
    return None


@lru_cache(maxsize=65536)
def concepts_of_code(system: str, code: str) -> tuple[str, ...]:
    """The concepts that a code states. An ICD code may leave out its dot, but not its leading zeros.

    >>> concepts_of_code("loinc", "2160-0"), concepts_of_code("icd10", "I110")
    (('creatinine',), ('hypertension', 'heart_disease', 'heart_failure'))
    """
    table = _table(system)
    key = _key(code)
    if system not in HIERARCHICAL:
        return table.concepts.get(key, ())
    found: list[str] = []
    for end in range(1, len(key) + 1):
        excepted = table.exceptions.get(key[:end], ())
        found = [concept for concept in found if concept not in excepted]
        found += table.concepts.get(key[:end], ())
    return tuple(dict.fromkeys(found))


def well_formed_codes(system: str, text: str) -> list[str]:
    """The codes of a hierarchy in a cell, which may list several, or hold another system's.

    >>> well_formed_codes("icd10", "I10, E11.9; 428.0")
    ['I10', 'E119']
    """
    return list(filter(_FORMS[system].fullmatch, map(_key, _BETWEEN_CODES.split(text))))


def concepts_beneath(system: str, code: str) -> frozenset[str]:
    """What the longer codes state that start with a code of a hierarchy.

    >>> "statin" in concepts_beneath("atc", "C10A")
    True
    """
    return _beneath(system).get(_key(code), frozenset())


@cache
def _beneath(system: str) -> Mapping[str, frozenset[str]]:
    beneath: dict[str, frozenset[str]] = {}
    for key, concepts in _table(system).concepts.items():
        for end in range(1, len(key)):
            beneath[key[:end]] = beneath.get(key[:end], frozenset()).union(concepts)
    return beneath


@cache
def broader_concepts(concept: str) -> frozenset[str]:
    """The other conditions that all of a condition's ICD-10 codes state.

    >>> "cancer" in broader_concepts("breast_cancer")
    True
    """
    keys = [key for key, concepts in _table("icd10").concepts.items() if concept in concepts]
    stated = [frozenset(concepts_of_code("icd10", key)) for key in keys]
    return frozenset.intersection(*stated) - {concept} if stated else frozenset()


def narrowest_concept(system: str, code: str) -> str | None:
    """The one concept that a column of a code is: the narrowest of those that it states.

    A flag for atrial fibrillation states heart disease where it is 1, but says nothing of it where it is 0.

    >>> narrowest_concept("icd10", "I48.91"), narrowest_concept("atc", "C10AA05")
    ('atrial_fibrillation', 'statin')
    """
    return min(concepts_of_code(system, code), key=partial(_breadth, system), default=None)


@cache
def _breadth(system: str, concept: str) -> int:
    """How many of a system's listed codes state a concept."""
    return sum(concept in concepts_of_code(system, key) for key in _table(system).concepts)


@cache
def coded_concepts(system: str) -> frozenset[str]:
    """Every concept that the system has a code for."""
    return frozenset().union(*_table(system).concepts.values())


def has_valid_check_digit(system: str, code: str) -> bool:
    """Whether a LOINC or SNOMED CT code ends in the right digit. Other systems have none to get wrong."""
    if system == "loinc":
        return bool(luhn.is_valid(_key(code)))
    if system == "snomed":
        return bool(verhoeff.is_valid(_key(code)))
    return True


def code_in_label(label: str) -> StandardCode | None:
    """The code that a column's label consists of: with its system's name, or in a form that shows it.

    >>> code_in_label("loinc_2160_0"), code_in_label("B12")
    (StandardCode(system='loinc', code='2160_0'), None)
    """
    if len(label) > _LONGEST_LABEL:
        return None
    text = label.strip()
    found = _named_code(text) or _bare_code(text)
    if found and has_valid_check_digit(*found):
        return found
    return None


def _named_code(text: str) -> StandardCode | None:
    match = _NAMED_CODE.fullmatch(text)
    system = find_system(match["system"]) if match else None
    return StandardCode(system, match["code"]) if match and system else None


def _bare_code(text: str) -> StandardCode | None:
    loinc = _BARE_LOINC.fullmatch(text)
    if loinc:
        return StandardCode("loinc", loinc[1])
    if _BARE_ATC.fullmatch(text):
        return StandardCode("atc", text)
    if _BARE_ICD10.fullmatch(text):
        return StandardCode("icd10", text)
    if text in _table("omop").concepts:
        return StandardCode("omop", text)
    if len(text) >= _SHORTEST_BARE_SNOMED and text in _table("snomed").concepts:
        return StandardCode("snomed", text)
    return None


def _key(code: str) -> str:
    return re.sub(r"[\W_]", "", code.upper())


@cache
def _table(system: str) -> _CodeTable:
    tables = read_toml(DATA / "codes" / f"{system}.toml")
    return _CodeTable(_by_code(system, tables["codes"]), _by_code(system, tables.get("except", {})))


def _by_code(system: str, codes: Mapping[str, Iterable[str]]) -> dict[str, tuple[str, ...]]:
    concepts: dict[str, tuple[str, ...]] = {}
    for concept, entries in codes.items():
        for entry in entries:
            keys = _spanned(entry) if system in HIERARCHICAL else [_key(entry)]
            for key in keys:
                concepts[key] = (*concepts.get(key, ()), concept)
    return concepts


def _spanned(entry: str) -> Iterator[str]:
    """The keys of one code, or of a span such as "I20-I25", whose ends differ only in their last digits."""
    first, _, last = entry.partition("-")
    first, last = _key(first), _key(last or first)
    letters = first.rstrip(digits)
    width = len(first) - len(letters)
    if not width:
        yield first
        return
    for number in range(int(first[-width:]), int(last[-width:]) + 1):
        yield f"{letters}{number:0{width}}"
