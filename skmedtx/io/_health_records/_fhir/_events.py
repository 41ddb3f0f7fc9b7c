"""A clinical resource as readings or facts."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from skmedtx.io._health_records._cohort import DAYS_TO_BE_CODED
from skmedtx.io._health_records._fhir._directory import inner_coding
from skmedtx.io._health_records._fhir._elements import (
    days_after,
    read_coding,
    read_days,
    read_time,
    read_value,
)
from skmedtx.io._health_records._fhir._resources import (
    Component,
    Concept,
    Condition,
    Dispensing,
    Medication,
    MedicationRequest,
    MedicationStatement,
    MedicationUse,
    Observation,
    Period,
    Reference,
    Specimen,
)
from skmedtx.io._health_records._items import Coding, is_identifying

_NEVER = "2262-01-01"  # the end of a course that still runs
_OVER = ("completed", "stopped")
_UNCONFIRMED = frozenset({"entered-in-error", "refuted", "unconfirmed", "provisional", "differential"})
_ASSERTED = "http://hl7.org/fhir/StructureDefinition/condition-assertedDate"
_NO_PERIOD = Period()


class Reading(Struct, gc=False):
    """Times are ISO text. A reference is followed once all the files are read."""

    person: str
    coding: Coding
    value: float | str
    unit: str
    specimen: Coding | Reference | None
    time: str | None
    known: str | None


class Fact(Struct, gc=False):
    """The same, for a diagnosis or a medicine."""

    person: str
    coding: Coding | Reference
    time: str | None
    known: str | None = None
    end: str | None = None
    is_undated: bool = False  # nothing says when it was recorded, so `time` is only its onset
    encounter: Reference | None = None


def _readings(observation: Observation, person: str) -> list[Reading]:
    if observation.focus or _public_coding(observation.code) is None:  # a focus is a fetus or a donor
        return []
    period = observation.effective_period or _NO_PERIOD
    issued = read_time(observation.issued)
    taken = observation.effective_date_time or observation.effective_instant or period.end or period.start
    time = read_time(taken) or issued
    link = observation.specimen
    specimen = link and (inner_coding(observation, link, Specimen) or link)

    readings = []
    parts: tuple[Observation | Component, ...] = (observation, *(observation.component or ()))
    for part in parts:
        value, unit = read_value(part)
        coding = _public_coding(part.code)
        if value is not None and coding is not None and not part.modifier_extension:
            readings.append(Reading(person, coding, value, unit, specimen, time, issued))
    return readings


@lru_cache(maxsize=65536)
def _public_coding(concept: Concept | None) -> Coding | None:
    """None if it is of a name, an address or a number of a person."""
    coding = read_coding(concept)
    return None if is_identifying(coding.label) else coding


def _diagnosis(condition: Condition, person: str) -> list[Fact]:
    """It is known from when it was recorded, which can be years after its onset."""
    status = condition.verification_status or Concept()
    if _UNCONFIRMED.intersection(each.code for each in status.coding or ()):
        return []
    asserted = (each.value_date_time for each in condition.extension or () if each.url == _ASSERTED)
    recorded = condition.recorded_date or next(asserted, None)
    period = condition.onset_period or _NO_PERIOD
    time = read_time(recorded or condition.onset_date_time or period.end or period.start)
    return [
        Fact(
            person, read_coding(condition.code), time, is_undated=not recorded, encounter=condition.encounter
        )
    ]


def coding_time(onset: str | None, encounter: Period) -> str | None:
    """When a diagnosis with no date of record was surely known: after its encounter, or after a long stay."""
    latest = max(filter(None, (onset, read_time(encounter.end or encounter.start))), default=None)
    return days_after(latest, DAYS_TO_BE_CODED) if latest and not encounter.end else latest


def _prescription(request: MedicationRequest, person: str) -> list[Fact]:
    if request.do_not_perform or request.intent in ("proposal", "option"):
        return []
    time = read_time(request.authored_on)
    supply = request.dispense_request or Dispensing()
    days = read_days(supply.expected_supply_duration) * (1 + (supply.number_of_repeats_allowed or 0))
    ends = []
    for dosage in request.dosage_instruction or ():
        if dosage.timing and dosage.timing.repeat:
            ends.append(_course_end(request, dosage.timing.repeat.bounds_period))
            days = read_days(dosage.timing.repeat.bounds_duration) or days
    end = max(filter(None, ends), default=days_after(time, days) if time and days else None)
    return [Fact(person, _medicine(request), time, end=end)]


def _statement(statement: MedicationStatement, person: str) -> list[Fact]:
    period, asserted = statement.effective_period or _NO_PERIOD, read_time(statement.date_asserted)
    start = read_time(statement.effective_date_time or period.start or period.end)
    time = start if period.end else asserted or start
    return [Fact(person, _medicine(statement), time, asserted, _course_end(statement, period))]


def _administration(use: MedicationUse, person: str) -> list[Fact]:
    period = use.effective_period or _NO_PERIOD
    time = read_time(use.effective_date_time or period.start or period.end)
    return [Fact(person, _medicine(use), time, end=_course_end(use, period))]


def _course_end(use: MedicationUse, period: Period | None) -> str | None:
    """In FHIR, a period with no end goes on."""
    if period is None:
        return None
    is_running = period.start and use.status and use.status not in _OVER
    return read_time(period.end) or (_NEVER if is_running else None)


def _medicine(use: MedicationUse) -> Coding | Reference:
    link = use.medication_reference
    if link is None:
        return read_coding(use.medication_codeable_concept)
    return inner_coding(use, link, Medication) or link


class Rules(NamedTuple):
    """How to read one type of resource."""

    elements: type
    read: Callable[[Any, str], list[Any]]
    void: tuple[str, ...] = ()  # the statuses under which it did not happen


RULES = {
    "Observation": Rules(Observation, _readings, ("entered-in-error", "cancelled")),
    "Condition": Rules(Condition, _diagnosis),
    "MedicationRequest": Rules(MedicationRequest, _prescription, ("entered-in-error", "cancelled", "draft")),
    "MedicationStatement": Rules(
        MedicationStatement, _statement, ("entered-in-error", "not-taken", "intended")
    ),
    "MedicationAdministration": Rules(MedicationUse, _administration, ("entered-in-error", "not-done")),
}
