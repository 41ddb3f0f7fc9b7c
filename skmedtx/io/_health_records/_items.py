"""Choosing what to keep of an event: its most telling code, and nothing that identifies a person."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from skmedtx._utils._events._items import Item, Kind
from skmedtx.clinical._labels._words import label_words, stems
from skmedtx.clinical._parsing._answers import yes_or_no
from skmedtx.clinical._parsing._numbers import read_number
from skmedtx.clinical._standard_codes import concepts_of_code, find_system

# With these and the labels' own endings for identifiers, an item records who or where a person is.
_IDENTIFYING_WORDS = frozenset(
    [
        "name",
        "postal",
        "city",
        "town",
        "county",
        "street",
        "latitude",
        "longitude",
        "passport",
        "licence",
        "license",
        "fax",
        "birthdate",
    ]
)
_IDENTIFYING_PHRASE = re.compile(
    r"(?i)(?:record|security|account|insurance|member|nhs|hospital|patient|mobile)\W(?:number|no\b)"
    r"|date of (?:birth|death)|(?:birth|death) date"
)


_standard_system = lru_cache(maxsize=256)(find_system)


class Coding(NamedTuple):
    """One way in which a record names something. What it doesn't say is empty."""

    label: str = ""
    system: str = ""
    code: str = ""


def as_item(coding: Coding, kind: Kind = "value", unit: str = "", specimen: str = "") -> Item:
    """What an event is of. A system that is not known keeps its own name."""
    label, system, code = (unicodedata.normalize("NFC", text.strip()) for text in coding)
    system = (_standard_system(system) or system) if code else ""
    return Item(label, unit.strip(), specimen.strip(), code, system, kind)


def best_coding(codings: Iterable[Coding]) -> Coding:
    """The coding that states most concepts, or else the first of a standard system, or else the first."""
    return min(codings, key=_rank, default=Coding())


@lru_cache(maxsize=65536)
def _rank(coding: Coding) -> tuple[int, bool]:
    system = _standard_system(coding.system)
    n_concepts = len(concepts_of_code(system, coding.code)) if system else 0
    return -n_concepts, system is None


@lru_cache(maxsize=65536)
def is_identifying(label: str) -> bool:
    """Whether an observation's label says that it holds a name, an address or a number of a person."""
    if _IDENTIFYING_PHRASE.search(label):
        return True
    return not (_IDENTIFYING_WORDS | label_words().identifier_ending).isdisjoint(stems(label))


def is_result(text: str) -> bool:
    """Whether free text is a result such as "<0.5" or "negative". Any other could hold a name."""
    return read_number(text) is not None or yes_or_no(text) is not None
