"""The events in FHIR files, collected in one pass."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from operator import attrgetter

import numpy as np
import pandas as pd
from msgspec import Raw, Struct

from skmedtx.harmonize._events._attaching._cells import as_cells, read_values
from skmedtx.harmonize._events._attaching._times import DAY, NO_TIME, Times, read_times
from skmedtx.io._health_records._cohort import Events
from skmedtx.io._health_records._fhir._directory import LINKED_TYPES, Linked, Patients
from skmedtx.io._health_records._fhir._events import RULES, Fact, Reading, coding_time
from skmedtx.io._health_records._fhir._files import Entry, decoder
from skmedtx.io._health_records._fhir._resources import Meta, Reference, Subject
from skmedtx.io._health_records._items import Coding, as_item

_NO_SUBJECT = Subject()
_NEVER_UPDATED = "1900-01-01"
# What stands for a Medication that the export lacks. Left out, it would count as no prescription.
_UNNAMED_MEDICINE = Coding("", "medication", "unnamed")
# A result's `issued` is the date of a copy into another system, and not of its report, if it is this late,
# or if a patient's late results of this many days were all issued within one hour.
_MOST_DAYS_TO_REPORT = 90
_DAYS_IN_A_COPY = 3
_HOUR = DAY // 24


class _Version(Struct, gc=False):
    """What one version of a resource gave."""

    meta: Meta | None
    events: tuple[Reading | Fact, ...]


class Collector:
    """Keeps the wanted patients' events. Of a resource that several files hold, the latest version counts."""

    def __init__(self, patients: Patients) -> None:
        self._patients, self._linked = patients, Linked()
        self._versions: dict[str, dict[object, _Version]] = {kind: {} for kind in RULES}
        self._passed_over: Counter[Subject] = Counter()  # how many events' resources each other subject has

    def add(self, entries: Iterable[Entry]) -> None:
        for head, resource, full_url in entries:
            kind = head.resource_type or ""
            subject = head.subject if isinstance(head.subject, Subject) else _NO_SUBJECT
            person = self._patients.owner(subject)
            if kind in RULES and person:
                self._add_events(kind, resource, person)
            elif kind in RULES:
                self._passed_over[subject] += 1
            elif kind == "Patient":
                self._patients.add(resource, full_url)
            elif kind in LINKED_TYPES and (person or subject is _NO_SUBJECT):
                self._linked.add(kind, resource, full_url)

    def _add_events(self, kind: str, resource: Raw, person: str) -> None:
        elements, read, void = RULES[kind]
        found, versions = decoder(elements).decode(resource), self._versions[kind]
        key = f"{person}/{found.id}" if found.id else len(versions)
        if key in versions and _updated(found.meta) < _updated(versions[key].meta):
            return
        # FHIR tells readers not to ignore an extension that changes a resource's meaning.
        is_void = found.status in void or found.modifier_extension
        versions[key] = _Version(found.meta, () if is_void else tuple(read(found, person)))

    def n_untraceable(self) -> int:
        """How many resources may be anyone's."""
        return sum(n for subject, n in self._passed_over.items() if not self._patients.is_traceable(subject))

    def events(self) -> Iterator[Events]:
        """The readings, and then the facts."""
        found = [event for kind in RULES for each in self._versions[kind].values() for event in each.events]
        readings = [event for event in found if isinstance(event, Reading)]
        if readings:
            yield self._of_readings(readings)
        if len(readings) < len(found):
            yield self._of_facts([event for event in found if isinstance(event, Fact)])

    def _of_readings(self, readings: Sequence[Reading]) -> Events:
        code_of: dict[tuple[Coding, str, str], int] = {}
        codes = []
        for each in readings:
            specimen = self._followed(each.specimen).label if each.specimen else ""
            codes.append(code_of.setdefault((each.coding, each.unit, specimen), len(code_of)))
        items = [as_item(coding, "value", unit, specimen) for coding, unit, specimen in code_of]
        values = read_values(pd.Series(_column(readings, "value")).infer_objects(), "Observation.value")
        time, known = (_times(_column(readings, name), "An Observation's time") for name in ("time", "known"))
        people, cells = _column(readings, "person"), as_cells(np.array(codes), items, values)
        return Events(people, cells, time, _without_copy_dates(known, time, people))

    def _of_facts(self, facts: Sequence[Fact]) -> Events:
        code_of: dict[Coding, int] = {}
        codes, times = [], _column(facts, "time")
        for position, fact in enumerate(facts):
            coding = self._followed(fact.coding)
            if isinstance(fact.coding, Reference) and not any(coding):
                coding = _UNNAMED_MEDICINE
            codes.append(code_of.setdefault(coding, len(code_of)))
            if fact.is_undated:
                times[position] = coding_time(fact.time, self._linked.period(fact.encounter))
        cells = as_cells(np.array(codes), [as_item(coding, "fact") for coding in code_of], None)
        columns = (times, _column(facts, "known"), _column(facts, "end"))
        time, known, end = (_times(column, "A diagnosis's or medicine's time") for column in columns)
        return Events(_column(facts, "person"), cells, time, known, end)

    def _followed(self, link: Coding | Reference) -> Coding:
        return self._linked.coding(link) if isinstance(link, Reference) else link


def _without_copy_dates(issued: Times, taken: Times, people: np.ndarray) -> Times:
    """Records that were moved between systems would all seem to be reported on that day."""
    late = np.flatnonzero((issued.microseconds != NO_TIME) & (issued.microseconds - DAY > taken.microseconds))
    sampled, reported = taken.microseconds[late], issued.microseconds[late]
    n_days = pd.Series(sampled // DAY).groupby([people[late], reported // _HOUR]).transform("nunique")
    is_copy = (n_days.to_numpy() >= _DAYS_IN_A_COPY) | (reported - sampled > _MOST_DAYS_TO_REPORT * DAY)
    times = issued.microseconds.copy()
    times[late[is_copy]] = NO_TIME
    return replace(issued, microseconds=times)


def _updated(meta: Meta | None) -> datetime:
    instant = datetime.fromisoformat((meta and meta.last_updated) or _NEVER_UPDATED)
    return instant.replace(tzinfo=instant.tzinfo or UTC)


def _column(events: Sequence[Reading | Fact], name: str) -> np.ndarray:
    return np.fromiter(map(attrgetter(name), events), object, len(events))


def _times(texts: np.ndarray, where: str) -> Times:
    return read_times(pd.Series(texts, dtype=object), where, None)
