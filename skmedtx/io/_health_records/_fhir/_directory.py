"""The resources that events refer to: patients, medications, specimens and encounters."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Raw

from skmedtx.io._health_records._fhir._elements import read_coding
from skmedtx.io._health_records._fhir._files import decoder
from skmedtx.io._health_records._fhir._resources import (
    Clinical,
    Concept,
    Encounter,
    Identifier,
    Medication,
    Patient,
    Period,
    Reference,
    Resource,
    Specimen,
    Subject,
)
from skmedtx.io._health_records._items import Coding

LINKED_TYPES = {"Medication": Medication, "Specimen": Specimen, "Encounter": Encounter}

_SEXES = ("female", "male", "other")  # the fourth gender of FHIR is "unknown"
_SEARCH = "Patient?identifier="
_UUID = "urn:uuid:"


class Person(NamedTuple):
    """All that is kept of a Patient. A birth date may lack its day or month."""

    sex: str | None
    year: int | None = None
    month: int | None = None
    day: int | None = None


class Patients:
    """Tells whom a resource is about. Files come in any order, so it may learn that only later."""

    def __init__(self, ids: Collection[str]) -> None:
        self._wanted = set(ids)
        self.people: dict[str, Person] = {}
        self._ids = {start + each: each for each in self._wanted for start in ("Patient/", _UUID)}
        self._owners: dict[Subject, str | None] = {}  # each subject that was met, and whom it was taken for
        self._searches: set[str] = set()  # those of the subjects that are one
        self._matches: dict[str, set[str]] = defaultdict(set)  # the patients that each search finds

    @property
    def has_searches(self) -> bool:
        """Whether any subject is an identifier. Only patients that are added from now on can answer it."""
        return bool(self._searches)

    def add(self, resource: Raw, full_url: str | None) -> None:
        patient = decoder(Patient).decode(resource)
        own_id = _own_id(patient, full_url)
        for search in self._searches.intersection(map(_as_search, patient.identifier or ())):
            self._matches[search].add(own_id)
        if own_id in self._wanted:
            self._ids.update(dict.fromkeys(_references("Patient", patient, full_url), own_id))
            self.people[own_id] = _read_person(patient)

    def owner(self, subject: Subject) -> str | None:
        """The id of the patient who is a subject, if they are wanted."""
        try:
            return self._owners[subject]
        except KeyError:
            return self._owners.setdefault(subject, self._find(subject))

    def _find(self, subject: Subject) -> str | None:
        search = _search_of(subject)
        if search is None:
            return self._ids.get(_plain_reference(subject.reference or ""))
        self._searches.add(search)
        matches = self._matches.get(search, set())
        return min(matches) if len(matches) == 1 and matches <= self._wanted else None

    def correct_owners(self) -> bool:
        """Judge the subjects again, by all the patients. Whether any changed."""
        earlier, self._owners = self._owners, {subject: self._find(subject) for subject in self._owners}
        return earlier != self._owners

    def is_traceable(self, subject: Subject) -> bool:
        """Whether a subject is surely one patient, wanted or not."""
        search = _search_of(subject)
        return bool(subject.reference) if search is None else len(self._matches.get(search, ())) == 1


class Linked:
    """Medications, specimens and encounters, by each reference to them."""

    def __init__(self) -> None:
        self._codings: dict[str, Coding] = {}
        self._periods: dict[str, Period] = {}

    def add(self, kind: str, resource: Raw, full_url: str | None) -> None:
        linked = decoder(LINKED_TYPES[kind]).decode(resource)
        references = _references(kind, linked, full_url)
        if isinstance(linked, Encounter):
            self._periods.update(dict.fromkeys(references, linked.period or Period()))
        else:
            self._codings.update(dict.fromkeys(references, _coding_of(linked)))

    def coding(self, link: Reference) -> Coding:
        """What a Medication or Specimen is."""
        found = self._codings.get(_plain_reference(link.reference or ""))
        return found if found and any(found) else Coding(link.display or "")

    def period(self, link: Reference | None) -> Period:
        """When an Encounter was, as far as that is known."""
        return self._periods.get(_plain_reference(link.reference or "") if link else "", Period())


def inner_coding(resource: Clinical, link: Reference, kind: type) -> Coding | None:
    """What a Medication or Specimen is, if the resource that refers to it contains it."""
    for inner in resource.contained or ():
        if link.reference == f"#{inner.id}":
            concept = inner.code if kind is Medication else inner.type
            return read_coding(decoder(Concept | None).decode(concept))
    return None


def _own_id(resource: Resource, full_url: str | None) -> str:
    """In a transaction, a resource may have no id but the one in its URL."""
    return str(resource.id or (full_url or "").removeprefix(_UUID))


def _references(kind: str, resource: Resource, full_url: str | None) -> list[str]:
    own_id = _own_id(resource, full_url)
    by_id = [f"{kind}/{own_id}", _UUID + own_id]
    return [*by_id, _plain_reference(full_url)] if full_url else by_id


def _plain_reference(reference: str) -> str:
    """A reference without its server and version: "Patient/7" for "https://.../Patient/7/_history/2"."""
    return "/".join(reference.partition("/_history/")[0].split("/")[-2:])


def _search_of(subject: Subject) -> str | None:
    """A subject that is a search or an identifier, as a search."""
    if subject.reference:
        return unquote(subject.reference) if "?" in subject.reference else None
    return _as_search(subject.identifier) if subject.identifier else None


def _as_search(identifier: Identifier) -> str:
    """An identifier with no system finds only the patients' identifiers that have none."""
    return _SEARCH + "|".join(filter(None, (identifier.system, identifier.value or " ")))


def _coding_of(resource: Medication | Specimen) -> Coding:
    return read_coding(resource.code if isinstance(resource, Medication) else resource.type)


def _read_person(patient: Patient) -> Person:
    birth = (patient.birth_date or "").partition("T")[0]
    gender = (patient.gender or "").strip().lower()
    return Person(gender if gender in _SEXES else None, *map(int, birth.split("-", 2) if birth else ()))
