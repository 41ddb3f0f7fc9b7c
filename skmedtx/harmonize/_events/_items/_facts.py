"""The conditions and medicines that a fact states, by its standard code or by a drug's name."""

from functools import cache, lru_cache

from skmedtx._utils._events._items import Item
from skmedtx.clinical._standard_codes import (
    HIERARCHICAL,
    SYSTEMS,
    StandardCode,
    code_in_label,
    coded_concepts,
    concepts_of_code,
    well_formed_codes,
)
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._events._items._drug_names import MEDICINES, medicines

# Groups of the vocabulary that coders mostly leave out, so that no code is no evidence.
_SELDOM_CODED = ("habits", "symptoms", "signs", "family_history", "ecg", "urine", "demographics")


def standard_code(item: Item) -> StandardCode | None:
    """An item's code, if its system was named or its form shows it."""
    if item.system:
        return StandardCode(item.system, item.code) if item.system in SYSTEMS else None
    return code_in_label(item.code or item.label)


@lru_cache(maxsize=65536)
def stated_concepts(item: Item) -> tuple[str, ...]:
    """The conditions or medicines that a fact's code states, or else the drugs that its label names."""
    code = standard_code(item)
    concepts = _coded_concepts(code) if code else ()
    if not concepts and not is_settled_by_code(item):
        concepts = medicines(item.label)
    return tuple(concept for concept in concepts if vocabulary()[concept].type == "boolean")


def _coded_concepts(code: StandardCode) -> tuple[str, ...]:
    parts = well_formed_codes(*code) if code.system in HIERARCHICAL else [code.code]
    return tuple(dict.fromkeys(concept for part in parts for concept in concepts_of_code(code.system, part)))


def is_settled_by_code(item: Item) -> bool:
    """A code of a hierarchy says all there is to say, so its label is not read."""
    code = standard_code(item)
    return not item.label or bool(code and code.system in HIERARCHICAL and well_formed_codes(*code))


@lru_cache(maxsize=65536)
def coding_system(item: Item) -> str | None:
    """The system that a fact shows its source to record: `MEDICINES` for any prescription."""
    if item.kind != "fact":
        return None
    if not coded_concepts(MEDICINES).isdisjoint(stated_concepts(item)) and not _is_diagnosis_code(item):
        return MEDICINES
    code = standard_code(item)
    return code.system if code else None


def _is_diagnosis_code(item: Item) -> bool:
    code = standard_code(item)
    return code is not None and code.system.startswith("icd")


@cache
def recorded_concepts(system: str) -> frozenset[str]:
    """The conditions or medicines that a source which uses a system would have recorded."""
    fields = [vocabulary()[name] for name in coded_concepts(system)]
    flags = frozenset(
        each.name for each in fields if each.type == "boolean" and each.group not in _SELDOM_CODED
    )
    return flags if system == MEDICINES else flags - coded_concepts(MEDICINES)
