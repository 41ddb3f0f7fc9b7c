"""The elements of FHIR R4 that are read. The parser checks their types, and skips all others.

Every list here holds objects, so that a count of a file's objects bounds the memory that it can take.
"""

from msgspec import Raw, Struct


class Element(Struct, frozen=True, gc=False, rename="camel"):
    """None holds a cycle, so the garbage collector needn't walk the millions that an export has."""


class Code(Element, frozen=True):
    """FHIR's Coding."""

    system: str | None = None
    code: str | None = None
    display: str | None = None


class Concept(Element, frozen=True):
    """FHIR's CodeableConcept."""

    coding: tuple[Code, ...] | None = None
    text: str | None = None


class Identifier(Element, frozen=True):
    system: str | None = None
    value: str | None = None


class Reference(Element, frozen=True):
    reference: str | None = None
    identifier: Identifier | None = None
    display: str | None = None


class Period(Element, frozen=True):
    start: str | None = None
    end: str | None = None


class Quantity(Element, frozen=True):
    value: float | None = None
    comparator: str | None = None
    unit: str | None = None
    system: str | None = None
    code: str | None = None


class Extension(Element, frozen=True):
    url: str | None = None
    value_date_time: str | None = None


class Meta(Element, frozen=True):
    last_updated: str | None = None


class Subject(Element, frozen=True):
    """A reference to a patient, without their name."""

    reference: str | None = None
    identifier: Identifier | None = None


class BundleEntry(Element, frozen=True):
    full_url: str | None = None
    resource: Raw = Raw()


class Head(Element, frozen=True):
    """What is read of every resource, to tell whether the rest is wanted. Some types list their subjects."""

    resource_type: str | None = None
    subject: Subject | list[Element] | str | None = None
    entry: list[BundleEntry] | None = None


class Resource(Element, frozen=True):
    id: str | int | None = None


class Patient(Resource, frozen=True):
    identifier: tuple[Identifier, ...] | None = None
    gender: str | None = None
    birth_date: str | None = None


class Medication(Resource, frozen=True):
    code: Concept | None = None


class Specimen(Resource, frozen=True):
    type: Concept | None = None


class Encounter(Resource, frozen=True):
    period: Period | None = None


class Contained(Resource, frozen=True):
    """A resource inside another. The types of its elements depend on its own."""

    code: Raw = Raw(b"null")
    type: Raw = Raw(b"null")


class Clinical(Resource, frozen=True):
    """What the resources that give events share."""

    meta: Meta | None = None
    status: str | None = None
    modifier_extension: list[Element] | None = None
    contained: tuple[Contained, ...] | None = None
    effective_date_time: str | None = None
    effective_instant: str | None = None
    effective_period: Period | None = None


class Component(Element, frozen=True):
    """A part of an Observation. The whole has the same elements."""

    code: Concept | None = None
    modifier_extension: list[Element] | None = None
    value_quantity: Quantity | None = None
    value_integer: float | None = None
    value_boolean: bool | None = None
    value_codeable_concept: Concept | None = None
    value_string: str | None = None


class Observation(Clinical, frozen=True):
    code: Concept | None = None
    value_quantity: Quantity | None = None
    value_integer: float | None = None
    value_boolean: bool | None = None
    value_codeable_concept: Concept | None = None
    value_string: str | None = None
    component: tuple[Component, ...] | None = None
    issued: str | None = None
    specimen: Reference | None = None
    focus: list[Element] | None = None


class Condition(Clinical, frozen=True):
    code: Concept | None = None
    verification_status: Concept | None = None
    recorded_date: str | None = None
    onset_date_time: str | None = None
    onset_period: Period | None = None
    encounter: Reference | None = None
    extension: tuple[Extension, ...] | None = None


class Repeat(Element, frozen=True):
    bounds_period: Period | None = None
    bounds_duration: Quantity | None = None


class Timing(Element, frozen=True):
    repeat: Repeat | None = None


class Dosage(Element, frozen=True):
    timing: Timing | None = None


class Dispensing(Element, frozen=True):
    expected_supply_duration: Quantity | None = None
    number_of_repeats_allowed: int | None = None


class MedicationUse(Clinical, frozen=True):
    """A MedicationAdministration, and what the other two uses of a medicine share with it."""

    medication_codeable_concept: Concept | None = None
    medication_reference: Reference | None = None


class MedicationStatement(MedicationUse, frozen=True):
    date_asserted: str | None = None


class MedicationRequest(MedicationUse, frozen=True):
    intent: str | None = None
    do_not_perform: bool | None = None
    authored_on: str | None = None
    dosage_instruction: tuple[Dosage, ...] | None = None
    dispense_request: Dispensing | None = None
