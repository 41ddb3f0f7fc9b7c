"""A run of vital signs with no names: "98.6 72 120/80 16 98% RA"."""

import re
from collections.abc import Iterator
from itertools import combinations

from skmedtx.text._notes._context import OPENING_BRACKETS, after_brackets, has_role
from skmedtx.text._notes._terms import Quantity, Sentence

PRESSURES = ("systolic_bp", "diastolic_bp")
VITAL_SIGNS = ("temperature", "heart_rate", *PRESSURES, "respiratory_rate", "spo2")
# What marks a sentence that has vital signs with no names: "120/80" and "37.2C".
SIGNS_OF_VITALS = (re.compile(r"/(?<=\d\d/)\d\d"), re.compile(r"\.\d ?[CcFf]\b"))

_TEMPERATURE, _PULSE, _PRESSURE, _, _BREATHS, _SATURATION = VITAL_SIGNS
# The orders in which wards write them. Any may be left out, but for the blood pressure.
_ORDERS = (
    (_TEMPERATURE, _PULSE, _PRESSURE, _BREATHS, _SATURATION),
    (_TEMPERATURE, _PRESSURE, _PULSE, _BREATHS, _SATURATION),
    (_TEMPERATURE, _PULSE, _BREATHS, _PRESSURE, _SATURATION),
    (_PRESSURE, _PULSE, _BREATHS, _TEMPERATURE, _SATURATION),
    (_PRESSURE, _PULSE, _BREATHS, _SATURATION, _TEMPERATURE),
    (_PULSE, _PRESSURE, _BREATHS, _SATURATION, _TEMPERATURE),
    (_PULSE, _PRESSURE, _BREATHS, _TEMPERATURE, _SATURATION),
)
# What each can be with no name beside it. These are narrower than what is possible.
_LIMITS: dict[str, list[tuple[float, float]]] = {
    _TEMPERATURE: [(34, 42.5), (93, 108)],
    _PULSE: [(30, 220)],
    _PRESSURE: [(50, 270)],
    _BREATHS: [(6, 60)],
    _SATURATION: [(60, 100)],
}
_UNITS = {
    _TEMPERATURE: ("degC", "degF", "deg"),
    _PULSE: ("1/min",),
    _PRESSURE: ("mmHg",),
    _BREATHS: ("1/min",),
    _SATURATION: ("%",),
}
_PAIN_SCORES = frozenset(map(str, range(11)))  # with which triage opens its vital signs
_LOWEST_DIASTOLIC = 20
_SHORTEST_RUN = 3  # or one fewer after a word such as "vitals"
_INTRODUCTION = 5  # terms before the run
_BETWEEN = (",", ";", "-", "|", "and", "po", "oral", "rectal", "ax", "regular", "irregular")


def unnamed_vitals(sentence: Sentence) -> Iterator[tuple[int, str]]:
    """The position of each quantity in a run, and the concept that it is. A pair is the systolic."""
    for run in _runs(sentence):
        is_introduced = has_role(sentence.before(run[0], _INTRODUCTION), "vitals")
        is_examined = "examination" in sentence.sections
        if len(run) + is_introduced < _SHORTEST_RUN and not is_examined:
            continue
        readings = _readings(sentence, run)
        if not readings and (is_introduced or is_examined) and sentence.terms[run[0]].text in _PAIN_SCORES:
            readings = _readings(sentence, run := run[1:])
        # A number that two customary orders read differently is left out.
        for at, concepts in zip(run, zip(*readings, strict=True), strict=False):
            if len(set(concepts)) == 1:
                yield at, concepts[0]


def _runs(sentence: Sentence) -> Iterator[list[int]]:
    """The positions of each two or more quantities with no other words than their names between them."""
    terms = sentence.terms
    run: list[int] = []
    position = sentence.first
    while position < len(terms):
        term = terms[position]
        if run and term.text in OPENING_BRACKETS:
            position = after_brackets(sentence, position)
            continue
        ends_range = terms[position - 1].text == "to" and sentence.term(position - 2).quantity
        if term.quantity and _may_be_vital(term.quantity) and not ends_range:
            run.append(position)
        elif term.text not in _BETWEEN and term.concepts.isdisjoint(VITAL_SIGNS):
            if len(run) > 1:
                yield run
            run = []
        position += 1


def _may_be_vital(quantity: Quantity) -> bool:
    """Whether it is not plainly something else, such as the time or the "2L" of oxygen."""
    is_other_unit = quantity.units and not any(quantity.unit in units for units in _UNITS.values())
    return not is_other_unit and (not quantity.flaw or quantity.upper is not None)


def _readings(sentence: Sentence, run: list[int]) -> set[tuple[str, ...]]:
    """Each way to name every quantity of a run that keeps to a customary order."""
    return {
        concepts
        for order in _ORDERS
        for concepts in combinations(order, len(run))
        if _PRESSURE in concepts
        and all(_can_be(sentence, at, concept) for at, concept in zip(run, concepts, strict=True))
    }


def _can_be(sentence: Sentence, at: int, concept: str) -> bool:
    quantity = sentence.terms[at].quantity
    assert quantity is not None
    value = quantity.values[0]
    if quantity.units and quantity.unit not in _UNITS[concept]:
        return False
    named = sentence.terms[at - 1].concepts.intersection(VITAL_SIGNS)
    if named and concept not in named:
        return False
    if not any(low <= value <= high for low, high in _LIMITS[concept]):
        return False
    if concept == _PRESSURE:
        return quantity.second is not None and _LOWEST_DIASTOLIC <= quantity.second < value
    if quantity.second is not None:
        return False
    if "oxygen" in sentence.terms[at + 1].roles and concept == _TEMPERATURE:
        return False
    return concept == _TEMPERATURE or "." not in sentence.terms[at].text
