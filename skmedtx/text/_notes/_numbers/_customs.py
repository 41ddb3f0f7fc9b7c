"""Settling a number that has no unit, by its source's customs and by the rest of its note."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._notes._language._prose import prose
from skmedtx.text._notes._numbers._values import Expectation, infer_unit, usual_expectation
from skmedtx.text._notes._terms import Mention

Customs = Mapping[str, Mapping[str, int]]  # a field -> how many of one source's notes write it in each unit

NEWBORN_WORDS = frozenset(
    ["newborn", "neonate", "neonatal", "nicu", "preemie", "dol", "apgars", "infant", "baby"]
)

# Units that go together, each with the units that the same writers don't use.
_SI = ("mmol/L", "umol/L")
_CONVENTIONAL = ("mg/dL",)
_METRIC = ("kg", "cm", "m", "degC")
_IMPERIAL = ("lb", "in", "ft", "degF")

_WITNESSES = ("age", "temperature", "weight", "height", "creatinine", "glucose", "total_bilirubin")
_SAME_SYSTEM = 8  # how many times likelier a unit is when another measure of the note is in its system
_SAME_FIELD = 50  # and when the note states it for this very field
_ADULT = 18  # years
_NEWBORN = 1 / 12  # years


@cache
def witnesses() -> dict[str, Field]:
    """The fields that say most about a note's units. They are read when a unit is in doubt, wanted or not."""
    fields = [replace(vocabulary()[concept], name=f"{concept} witness") for concept in _WITNESSES]
    return {field.name: field for field in fields}


def has_rival_units(field: Field) -> bool:
    """Whether a number of this field can be in more than one unit."""
    return field.type == "number" and field.concept != "age" and len(field.units) > 1


def count_units(notes: Iterable[Sequence[Mention]]) -> dict[str, dict[str, int]]:
    """For each field, the number of notes that have a reading in each unit."""
    counts: dict[str, Counter[str]] = {}
    for mentions in notes:
        used = {
            (mention.field, mention.unit) for mention in mentions if mention.unit and not mention.objection
        }
        for field, unit in sorted(used):
            counts.setdefault(field, Counter())[unit] += 1
    return {field: dict(units) for field, units in counts.items()}


def customary_expectation(field: Field, counts: Mapping[str, int]) -> Expectation:
    """What is expected of a field in one source. The usual shares count as much as one of its notes."""
    usual = usual_expectation(field)
    # One note in an unheard-of unit may be a typo or a letter from abroad.
    counts = {unit: count for unit, count in counts.items() if count > 1 or unit in usual.shares}
    total = 1 + sum(counts.values())
    units = dict.fromkeys([*usual.shares, *counts])
    return usual._replace(
        shares={unit: (usual.shares.get(unit, 0) + counts.get(unit, 0)) / total for unit in units}
    )


def settled(mention: Mention, field: Field, expected: Expectation) -> Mention:
    """A mention of a number with no unit, read again under another expectation."""
    reading = infer_unit(mention.unitless, field, expected)
    return mention._replace(
        value=reading.value,
        objection=reading.objection,
        note=reading.note,
        unit=reading.unit,
        candidates=reading.candidates,
    )


def depends_on_customs(mention: Mention, field: Field, customs: Customs) -> bool:
    """Whether a number that was read with no customs may be read otherwise with these."""
    if not mention.unitless or mention.field not in customs:
        return False
    again = settled(mention, field, customary_expectation(field, customs[mention.field]))
    return bool(mention.candidates) or (again.value, again.objection) != (mention.value, mention.objection)


def note_expectation(
    field: Field, expected: Expectation, witnessed: Sequence[Mention], own_units: set[str], is_newborn: bool
) -> Expectation:
    """An expectation, narrowed by the age and the other units that one note gives."""
    readings = [mention for mention in witnessed if not mention.objection]
    others = {mention.unit for mention in readings if witnesses()[mention.field].concept != field.concept}
    weights = {
        unit: share * _support(unit, field, others) * (_SAME_FIELD if unit in own_units else 1)
        for unit, share in expected.shares.items()
    }
    total = sum(weights.values())
    expected = expected._replace(shares={unit: weight / total for unit, weight in weights.items()})

    ages = [mention.value for mention in readings if witnesses()[mention.field].concept == "age"]
    if ages and isinstance(ages[0], float):
        return _at_age(field, expected, ages[0])
    return _at_age(field, expected, 0) if is_newborn else expected


def _support(unit: str, field: Field, others: set[str]) -> float:
    """How much likelier a unit is for the units of the note's other measures."""
    systems: list[tuple[tuple[str, ...], ...]] = [(_METRIC, _IMPERIAL)]
    if not field.units.keys().isdisjoint(_CONVENTIONAL) and field.concept != "lactate":
        systems.append((_SI, _CONVENTIONAL))
    for pair in systems:
        used = [system for system in pair if not others.isdisjoint(system)]
        if len(used) == 1 and unit in used[0]:
            return _SAME_SYSTEM
    return 1


def _at_age(field: Field, expected: Expectation, age: float) -> Expectation:
    """The expectation for a patient of a known age, if the field is one that grows."""
    growth = prose(field).get("by_age")
    concept = vocabulary().get(field.concept or "")
    if not (growth and field.typical and concept and concept.typical):
        return expected
    if age >= _ADULT:
        return expected._replace(cohorts=(field.typical[0], field.typical[-1]))
    to_field_unit = field.typical[1] / concept.typical[1]
    ages, *centiles = zip(*growth, strict=True)
    low, middle, high = (float(np.interp(age, ages, centile)) * to_field_unit for centile in centiles)
    shares = expected.shares
    if age < _NEWBORN and "g" in shares:  # a newborn is weighed in grams as often as not
        shares = {**shares, "g": max(shares.values())}
    return Expectation(shares, (low, middle, high), (low, high))
