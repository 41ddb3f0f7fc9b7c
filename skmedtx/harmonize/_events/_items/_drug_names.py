"""The medicines that a prescription's name states."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._labels._words import MOST_CHARACTERS
from skmedtx.clinical._standard_codes import concepts_of_code

MEDICINES = "atc"  # the system whose concepts are the medicines

_AIRWAY_DRUGS = "R03"
_PRESSORS = "C01CA"
# Dose forms and directions, in which a word of `not_prescribed` or `maybe_not_prescribed` denies nothing.
_HOW_GIVEN = re.compile(
    r"(?:filled|injection|solution|subcutaneous|oral|mg|ml)\W+(?:\w+ )?syringe"
    r"|(?:gastro|acid|abuse)\W(?:resistant|deterrent)"
    r"|(?:soft|liquid?)\Wgel|gel\Wcap"
    r"|\bdo not (?:crush|chew|exceed)|\bhold (?:if|for)\b"
)
_WORD = re.compile(r"[^\W\d_]+")
# Languages spell a nonproprietary name by their own rules: furosemide, Furosemid, furosemida.
_SPELLINGS = {"ph": "f", "th": "t", "ch": "c", "k": "c", "y": "i", "z": "s"}
_SPELLING = re.compile("|".join(_SPELLINGS))
_DOUBLED = re.compile(r"(.)\1")
_INFLECTION = re.compile(r"(?:[aeo]|um)$")
_SHORTEST_RESPELT = 7  # letters; a shorter name would become other words


@dataclass(frozen=True)
class _Drugs:
    """Names and endings are `_respelt`."""

    codes: Mapping[str, str]  # by name; empty for a medicine that no concept holds
    endings: Mapping[str, str]
    not_by_ending: frozenset[str]
    not_prescribed: frozenset[str]
    maybe_not_prescribed: frozenset[str]
    inhaled: frozenset[str]
    not_infused: frozenset[str]
    forms: frozenset[str]


def medicines(label: str) -> tuple[str, ...]:
    """The concepts of the drugs that a label surely prescribes."""
    is_sure = _drugs().maybe_not_prescribed.isdisjoint(plain_words(label))
    return possible_medicines(label) if is_sure else ()


def possible_medicines(label: str) -> tuple[str, ...]:
    """The same, even if a word may deny them: "Heparin (no bolus)", or "No heparin"."""
    if is_no_prescription(label):
        return ()
    drugs, words = _drugs(), plain_words(label)
    codes = list(filter(None, map(_atc_code, words)))
    if drugs.inhaled.intersection(words):
        codes = [code for code in codes if code.startswith(_AIRWAY_DRUGS)]
    if drugs.not_infused.intersection(words):
        codes = [code for code in codes if not code.startswith(_PRESSORS)]
    return tuple(dict.fromkeys(concept for code in codes for concept in concepts_of_code(MEDICINES, code)))


def names_a_drug(label: str) -> bool:
    """Whether a label has the name of a known drug, be it one of the vocabulary's or not."""
    return any(_atc_code(word) is not None for word in plain_words(label))


def is_no_prescription(label: str) -> bool:
    """Whether a label says that it prescribes nothing for the whole body."""
    return not _drugs().not_prescribed.isdisjoint(plain_words(label))


def is_dose_form(word: str) -> bool:
    return word in _drugs().forms


def plain_words(label: str) -> list[str]:
    """A label's words in lower case, without accents."""
    text = label[:MOST_CHARACTERS].lower()
    if not text.isascii():
        text = "".join(
            each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each)
        )
    return _WORD.findall(_HOW_GIVEN.sub(" ", text))


def _atc_code(word: str) -> str | None:
    drugs = _drugs()
    name = _as_name(word)
    if name in drugs.codes or word in drugs.not_by_ending:
        return drugs.codes.get(name)
    endings = (name[start:] for start in range(1, len(name)))  # the longest first
    return next((drugs.endings[ending] for ending in endings if ending in drugs.endings), None)


def _as_name(word: str) -> str:
    return _respelt(word) if len(word) >= _SHORTEST_RESPELT else word


def _respelt(word: str) -> str:
    spelt = _SPELLING.sub(lambda found: _SPELLINGS[found[0]], word)
    return _INFLECTION.sub("", _DOUBLED.sub(r"\1", spelt))


@cache
def _drugs() -> _Drugs:
    data = read_toml(DATA / "drugs.toml")
    names, endings = {"": data["others"], **data["names"]}, {"": data["other_endings"], **data["endings"]}
    return _Drugs(
        codes={_as_name(name): code for code, own in names.items() for name in own},
        endings={_respelt(ending): code for code, own in endings.items() for ending in own},
        not_by_ending=frozenset(data["not_by_ending"]["names"]),
        not_prescribed=frozenset(data["not_prescribed"]),
        maybe_not_prescribed=frozenset(data["maybe_not_prescribed"]),
        inhaled=frozenset(data["inhaled"]),
        not_infused=frozenset(data["not_infused"]),
        forms=frozenset(data["forms"]),
    )
