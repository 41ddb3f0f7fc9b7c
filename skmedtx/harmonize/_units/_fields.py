"""Which field each of the converter's columns is, and so which unit it is to be brought into."""

import pandas as pd

from skmedtx._utils._harmonised import assume_field, find_categories
from skmedtx._utils._record import FieldRecord, FieldRecords, TableRecord, schema_records
from skmedtx._utils._warning import warn
from skmedtx.clinical._schema import SOURCE, UNIT, SchemaLike
from skmedtx.clinical._units import standard_unit
from skmedtx.exceptions import AmbiguousDataError, DataWarning

_MOST_NAMED = 10  # columns that a message lists


def describe_columns(step: object, frame: pd.DataFrame, schema: SchemaLike | None) -> dict[str, FieldRecord]:
    """Each column's field: from the schema, or else the step before, or else its label.

    The field's name is the column's in the output, since a schema may call a concept otherwise.
    """
    own = schema_records(schema)
    recorded = TableRecord.of(frame)
    declared = {**recorded.fields, **own}
    values = frame[[label for label in frame.columns if not _holds_units(label, frame)]]
    TableRecord().attach(values)  # that its numbers await conversion is no fault in this step
    categories = find_categories(step, values, declared, keeps_dates=True)

    fields = {}
    for column in values.columns.drop(SOURCE, errors="ignore"):
        fields[column] = declared.get(column) or assume_field(column, values[column], column in categories)
    fields |= _renamed_by_schema(fields, own)
    for column, record in fields.items():
        if record.field.type == "number" and not record.field.unit and column + UNIT in frame:
            fields[column] = _in_commonest_unit(record, frame[column + UNIT])

    names = {record.name for record in fields.values()}
    if not names or (own and names.isdisjoint(own)):
        raise ValueError(
            f"{type(step).__name__} found none of its fields among the columns "
            f"{list(frame)[:_MOST_NAMED]}. Put LabelMatcher before it."
        )
    if schema is None and recorded == TableRecord():
        _tell_of_default_units(step, fields, frame)
    return fields


def _holds_units(label: str, frame: pd.DataFrame) -> bool:
    return label.endswith(UNIT) and label.removesuffix(UNIT) in frame


def _renamed_by_schema(fields: FieldRecords, schema: FieldRecords) -> dict[str, FieldRecord]:
    """The schema's field for each number that it has under another name, such as "wt" for "weight"."""
    unclaimed = {}
    for name, record in schema.items():
        if name not in fields and record.field.concept:
            unclaimed[record.field.concept, record.field.variant] = record
    renamed = {}
    for column, record in fields.items():
        meaning = (record.field.concept, record.field.variant)
        if column not in schema and record.field.type == "number" and meaning in unclaimed:
            renamed[column] = unclaimed.pop(meaning)
    return renamed


def _in_commonest_unit(record: FieldRecord, units: pd.Series) -> FieldRecord:
    """A number with no unit of its own takes the commonest that its rows state."""
    stated = units.dropna().astype(str)
    if stated.empty:
        return record
    return FieldRecord.of(record.name, {**record.to_dict(), "unit": standard_unit(stated.mode()[0])})


def _tell_of_default_units(step: object, fields: FieldRecords, frame: pd.DataFrame) -> None:
    """A table with no record may have lost one that asked for other units, and nothing else shows that."""
    defaults = [
        f"{record.name!r} in {record.field.unit}"
        for record in fields.values()
        if record.field.unit and record.unit_origin == "assumed"
    ]
    if not defaults:
        return
    problem = (
        f"{type(step).__name__} has no schema, and the table has no record of its fields. A merge or a join "
        "drops the record that LabelMatcher makes. Give this step a schema to say which units you want, or "
        f"use make_harmonizer. The default units: {', '.join(defaults[:_MOST_NAMED])}."
    )
    # These columns are the trace of earlier steps, so there was a record.
    if any(label == SOURCE or label.endswith(UNIT) for label in frame.columns):
        schema = {record.name: record.to_dict() for record in fields.values()}
        raise AmbiguousDataError(problem, {"schema": schema})
    warn(f"{problem} It gives those.", DataWarning)
