"""The one record of a table's fields and units, which each step hands to the next.

It travels in the table's ``attrs``, which a join or a merge may drop. A step that finds no record can only
assume the units, so each field says how its unit is known, and an assumption stays one downstream.
"""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Literal, Self

import pandas as pd

from skmedtx.clinical._field import Field, FieldType
from skmedtx.clinical._resolve import Spec, resolve_json
from skmedtx.clinical._schema import Schema, SchemaLike

# stated: a schema or the data said so. inferred: the converter worked it out from the values.
# assumed: nothing said, so the unit is the vocabulary's default for the column's label.
UnitOrigin = Literal["stated", "inferred", "assumed"]

_ATTRS_KEY = "skmedtx"
_DESCRIPTION, _UNIT_ORIGIN = attrgetter("description"), attrgetter("unit_origin")

_Texts = tuple[str, ...]


@dataclass(frozen=True)
class FieldRecord:
    """One field of a table, and how its unit is known. It holds only text, so a fitted step can keep it."""

    name: str
    description: str  # as JSON, in the form of a schema's entry
    unit_origin: UnitOrigin = "stated"

    @classmethod
    def of(cls, name: str, spec: Spec, unit_origin: UnitOrigin = "stated") -> Self:
        """The record of a field that is described as in a schema."""
        return cls(name, json.dumps(spec), unit_origin)

    @classmethod
    def plain(cls, name: str, kind: FieldType = "number") -> Self:
        """The record of a number or a boolean that is no concept of the vocabulary, and has no unit."""
        return cls.of(name, {"type": kind, "concept": None})

    @property
    def field(self) -> Field:
        """All that is known of the field: its type, concept, unit, range, categories and so on."""
        return resolve_json(self.name, self.description)

    @property
    def known_unit(self) -> str | None:
        """The unit, unless it is only assumed."""
        return None if self.unit_origin == "assumed" else self.field.unit

    def to_dict(self) -> Spec:
        """The description as plain data."""
        return json.loads(self.description)


FieldRecords = Mapping[str, FieldRecord]  # by name, in the table's order


@dataclass(frozen=True)
class TableRecord:
    """What a table's columns don't show. A table with no record has the empty one, `TableRecord()`."""

    fields: FieldRecords = dataclasses.field(default_factory=dict)
    sources: tuple[str, ...] = ()  # all that were stacked, since a fold may lack some
    matched: bool = False  # LabelMatcher has run
    converted: bool = False  # the converter has run since. Until then, a field's unit is only its target.
    # The source's own label for each field that no schema asked for, and that only one format has.
    lone_labels: Mapping[str, str] = dataclasses.field(default_factory=dict)
    has_schema: bool = False  # a schema chose LabelMatcher's fields
    # The sources of each format that has several. One that `fit` never saw comes after those that it saw.
    formats: tuple[tuple[str, ...], ...] = ()
    outcomes: tuple[str, ...] = ()  # the labels of the outcome columns that were taken out of the sources
    # By source and field, the unit that the converter converted from, where that was another.
    came_in: Mapping[str, Mapping[str, str]] = dataclasses.field(default_factory=dict)
    zeros_removed: tuple[str, ...] = ()  # the fields in which a 0 was taken for a missing value

    @classmethod
    def of(cls, table: object) -> "TableRecord":
        """The record that a pandas or polars frame carries."""
        text = getattr(table, "attrs", {}).get(_ATTRS_KEY)
        return cls() if text is None else _from_json(text)

    def attach(self, frame: pd.DataFrame) -> None:
        """Put the record on a frame that the step made itself.

        It is kept as JSON text, which pandas copies cheaply and saves in Parquet.
        """
        records, lone = self.fields.values(), self.lone_labels
        fields = (tuple(self.fields), tuple(map(_DESCRIPTION, records)), tuple(map(_UNIT_ORIGIN, records)))
        rest = json.dumps({**vars(self), "fields": None, "lone_labels": None})
        frame.attrs = {_ATTRS_KEY: _to_json(*fields, tuple(lone), tuple(lone.values()), rest)}

    def with_fields(self, fields: FieldRecords) -> Self:
        """The record for a step's output, which has these fields."""
        return dataclasses.replace(self, fields=fields)

    def with_zeros_removed(self, names: Iterable[str]) -> Self:
        """The record for a step's output, if it took the zeros of these fields for missing values."""
        return dataclasses.replace(self, zeros_removed=tuple(sorted({*self.zeros_removed, *names})))

    def after_matching(
        self,
        fields: FieldRecords,
        lone_labels: Mapping[str, str],
        has_schema: bool = False,
        formats: tuple[tuple[str, ...], ...] = (),
    ) -> Self:
        """The record for LabelMatcher's output."""
        return dataclasses.replace(
            self,
            fields=fields,
            matched=True,
            converted=False,
            lone_labels=dict(lone_labels),
            has_schema=has_schema,
            formats=formats,
        )

    def after_converting(self, fields: FieldRecords) -> Self:
        """The record for the converter's output."""
        return dataclasses.replace(self, fields=fields, converted=True, lone_labels={})

    @property
    def awaits_conversion(self) -> bool:
        """Whether the numbers are matched, but still in each source's own unit."""
        return self.matched and not self.converted

    def format_of(self, source: str) -> tuple[str, ...]:
        """The sources that share a format with this one, which is among them."""
        return next((sources for sources in self.formats if source in sources), (source,))

    def unit_of(self, name: str) -> str | None:
        """The unit that a column's values are known to be in: never an assumed one, nor a mere target."""
        if name not in self.fields or self.awaits_conversion:
            return None
        return self.fields[name].known_unit


@lru_cache(maxsize=32)
def _to_json(
    names: _Texts, descriptions: _Texts, origins: _Texts, lone_names: _Texts, lone_labels: _Texts, rest: str
) -> str:
    """A fitted step gives the same record each time, and for one wide row, writing it is most of the work."""
    fields = dict(zip(names, zip(descriptions, origins, strict=True), strict=True))
    lone = dict(zip(lone_names, lone_labels, strict=True))
    return json.dumps(json.loads(rest) | {"fields": fields, "lone_labels": lone})


@lru_cache(maxsize=32)
def _from_json(text: str) -> TableRecord:
    stored = json.loads(text)
    return TableRecord(
        fields={name: FieldRecord(name, *parts) for name, parts in stored["fields"].items()},
        sources=tuple(stored["sources"]),
        outcomes=tuple(stored["outcomes"]),
        came_in=stored["came_in"],
        matched=stored["matched"],
        converted=stored["converted"],
        lone_labels=stored["lone_labels"],
        has_schema=stored["has_schema"],
        formats=tuple(map(tuple, stored["formats"])),
        zeros_removed=tuple(stored["zeros_removed"]),
    )


def field_records(specs: Mapping[str, Spec], unit_origin: UnitOrigin = "stated") -> dict[str, FieldRecord]:
    """The records of fields that are described as in a schema."""
    return {name: FieldRecord.of(name, spec, unit_origin) for name, spec in specs.items()}


def resolved(records: FieldRecords) -> dict[str, Field]:
    """Each record's `field`."""
    return dict(zip(records, map(resolve_json, records, map(_DESCRIPTION, records.values())), strict=True))


def schema_records(schema: SchemaLike | None) -> dict[str, FieldRecord]:
    """The fields of a step's ``schema`` argument, whose units the user has thereby stated."""
    return {} if schema is None else field_records(Schema(schema).to_dict())


def as_plain_data(fields: FieldRecords) -> dict[str, Spec]:
    """The fields as a public attribute such as ``fields_`` shows them."""
    return {name: record.to_dict() for name, record in fields.items()}
