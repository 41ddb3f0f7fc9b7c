"""What the steps after harmonisation ask of a table: that it is harmonised, and has their columns."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skmedtx._utils._columns import Rows
from skmedtx._utils._events._column import EVENTS, has_events, without_events
from skmedtx._utils._record import FieldRecord, FieldRecords, TableRecord, schema_records
from skmedtx._utils._tables import input_names, source_codes, source_rows, take_table
from skmedtx.base import ReadingsMixin
from skmedtx.clinical._field import FieldType
from skmedtx.clinical._resolve import pinned
from skmedtx.clinical._schema import NOTE, NOTE_UNIT, SOURCE, UNIT, SchemaLike
from skmedtx.clinical._vocabulary import vocabulary

Counts = dict[str, dict[str, int]]  # source -> field -> count

# What pandas' `infer_dtype` calls a column of objects that are all numbers.
_NUMBER_TYPES = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
_CELLS_AT_ONCE = 4_000_000  # that are counted, which bounds the memory
_MOST_NAMED = 5  # columns that an error lists


def _not_harmonised(step: object, problem: str, remedy: str) -> ValueError:
    return ValueError(f"{type(step).__name__} takes a harmonised table, and {problem}. {remedy}")


def check_order(step: object, frame: pd.DataFrame) -> None:
    """Raise if the table shows that a harmonising step is missing."""
    labels = frame.columns.tolist()
    if has_events(frame):
        raise _not_harmonised(
            step,
            "this one still has events",
            "Put make_harmonizer's steps before it, which end in EventSummarizer.",
        )
    for endings, missing_steps in (
        ((NOTE, NOTE_UNIT), "LabelMatcher and SimilarityUnitConverter"),
        ((UNIT,), "SimilarityUnitConverter"),
    ):
        leftovers = [label for label in labels if label.endswith(endings)]
        if leftovers:
            problem = f"this one still has the columns {leftovers[:_MOST_NAMED]}"
            raise _not_harmonised(step, problem, f"Put {missing_steps} before it.")
    record = TableRecord.of(frame)
    if not record.awaits_conversion:
        return
    unconverted = [name for name, own in record.fields.items() if own.field.unit and name in frame]
    if unconverted:
        problem = f"{unconverted[:_MOST_NAMED]} are still in each source's own unit"
        raise _not_harmonised(step, problem, "Put SimilarityUnitConverter before it.")


def find_categories(
    step: object, frame: pd.DataFrame, declared: FieldRecords | None = None, keeps_dates: bool = False
) -> dict[str, list[str]]:
    """Each categorical column's categories. Raises if an earlier step is missing, and names it.

    `declared` has the fields that are known already, and by default those that the table records. A field of
    dates is an error too, unless the step `keeps_dates` as they are.
    """
    check_order(step, frame)
    if declared is None:
        declared = TableRecord.of(frame).fields
    categories, raw = {}, []
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes, strict=True):
        if name == SOURCE or dtype.kind in "biuf":
            continue
        if name in declared and declared[name].field.type == "date":
            if keeps_dates:
                continue
            raise ValueError(
                f"{type(step).__name__} can't use the dates in {name!r}. Drop that column before it, or "
                "make it a number, such as the days since admission."
            )
        values = _categories_of(frame[name], declared.get(name))
        if values is not None:
            categories[name] = values
        elif pd.api.types.infer_dtype(frame[name].dropna().astype(object)) not in _NUMBER_TYPES:
            raw.append(name)
    if raw:
        missing_steps = "NoteParser and LabelMatcher" if "note" in raw else "LabelMatcher"
        raise _not_harmonised(
            step,
            f"the columns {raw[:_MOST_NAMED]} hold text or other raw cells",
            f"Put {missing_steps} before it. A column that is already a clean category only needs "
            ".astype('category').",
        )
    return categories


def _categories_of(column: pd.Series, declared: FieldRecord | None) -> list[str] | None:
    """The column's categories, with the declared ones first. None if it is no category."""
    if declared is not None and declared.field.type != "category":
        return None
    known = [] if declared is None else list(declared.field.values)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return list(dict.fromkeys([*known, *map(str, column.dtype.categories)]))
    if known and set(column.dropna().unique()) <= set(known):
        return known
    return None


def describe_table(
    step: object, frame: pd.DataFrame, schema: SchemaLike | None = None, keeps_dates: bool = False
) -> dict[str, FieldRecord]:
    """Check that a table is harmonised, and give the record of each column but `source`.

    It comes from the step's own schema, or else from the step before, or else from `assume_field`.
    """
    own = _schema_fields(schema, TableRecord.of(frame))
    declared = {**TableRecord.of(frame).fields, **own}
    categories = find_categories(step, frame, declared, keeps_dates)
    if own and not any(name in frame for name in own):
        raise ValueError(
            f"{type(step).__name__} found none of its schema's fields, such as {list(own)[:_MOST_NAMED]}, "
            f"among the columns {list(frame)[: 2 * _MOST_NAMED]}. "
            "Put LabelMatcher and SimilarityUnitConverter before it."
        )
    _check_units(step, own, frame)
    names = [name for name in frame.columns.tolist() if name != SOURCE]
    if not names:
        raise ValueError(f"{type(step).__name__} got a table with no column but {SOURCE!r}.")
    fields = {}
    for name in names:
        record = declared.get(name) or assume_field(name, frame[name], is_category=name in categories)
        fields[name] = _with_categories(record, categories.get(name))
    return fields


def _schema_fields(schema: SchemaLike | None, record: TableRecord) -> dict[str, FieldRecord]:
    """A schema's fields, for a step that converts nothing. To name a field does not state its unit."""
    fields = schema_records(schema)
    if not isinstance(schema, dict | list | tuple):
        return fields
    for name, own in fields.items():
        spec = schema.get(name) if isinstance(schema, dict) else None
        concept = vocabulary().get(own.field.concept or "")
        if concept is None or concept.unit != own.field.unit or (isinstance(spec, dict) and spec.get("unit")):
            continue
        if len(concept.units) > 1:
            origin = record.fields[name].unit_origin if record.unit_of(name) else "assumed"
            fields[name] = replace(own, unit_origin=origin)
    return fields


def assume_field(name: str, column: pd.Series, is_category: bool) -> FieldRecord:
    """The field that a column's label and values suggest, where nothing describes it. Its unit is assumed."""
    if is_category:
        dtype = column.astype("category").dtype
        values = [str(value) for value in dtype.categories]
        spec = {"type": "category", "concept": None, "values": values, "ordered": bool(dtype.ordered)}
        return FieldRecord.of(name, spec, "assumed")
    spec = pinned(name, {"type": "number"})
    if spec["concept"] is None and _is_zero_or_one(column):
        spec = pinned(name, {"type": "boolean"})
    return FieldRecord.of(name, spec, "assumed")


def _is_zero_or_one(column: pd.Series) -> bool:
    """Whether a column of numbers has values, and all are 0 or 1."""
    values = column.to_numpy(np.float64, na_value=np.nan)
    is_flag = (values == 0) | (values == 1)
    return bool(is_flag.any() and (is_flag | np.isnan(values)).all())


def _with_categories(record: FieldRecord, categories: list[str] | None) -> FieldRecord:
    """The record with the categories that its column really has."""
    field = record.field
    if categories is None:
        # A category whose column has none was coded as numbers by the user.
        return FieldRecord.plain(record.name) if field.type == "category" else record
    if categories == list(field.values):
        return record
    return FieldRecord.of(record.name, {**record.to_dict(), "values": categories}, record.unit_origin)


def _check_units(step: object, fields: FieldRecords, frame: pd.DataFrame) -> None:
    """Raise if the table is known to hold a field in another unit than the step takes."""
    for name, recorded in TableRecord.of(frame).fields.items():
        own = fields.get(name)
        if own is None or own.description == recorded.description or name not in frame:
            continue
        taken, given = own.field.unit, recorded.known_unit
        if taken and given and taken != given:
            raise ValueError(
                f"{type(step).__name__} takes {name!r} in {taken}, but the step before gives it in {given}. "
                "Give both steps the same schema, or give it to the first alone."
            )


def count_values(frame: pd.DataFrame) -> Counts:
    """How many values each source has in each column. Empty for a table with no `source` column."""
    if SOURCE not in frame:
        return {}
    names, sources = frame.columns.tolist(), source_rows(frame)
    counts = count_filled(frame, sources).tolist()
    return {source: dict(zip(names, own, strict=True)) for source, own in zip(sources, counts, strict=True)}


def count_filled(frame: pd.DataFrame, sources: Mapping[str, Rows]) -> np.ndarray:
    """How many cells are not missing, as source x column."""
    counts = np.empty((len(sources), frame.shape[1]), np.intp)
    width = 1 + _CELLS_AT_ONCE // max(len(frame), 1)
    for start in range(0, frame.shape[1], width):
        columns = slice(start, start + width)
        is_filled = frame.iloc[:, columns].notna().to_numpy()
        for number, rows in enumerate(sources.values()):
            counts[number, columns] = is_filled[rows].sum(axis=0)
    return counts


def take_fitted(
    step: Any, X: Any, fields: FieldRecords | None = None, n_values: Counts | None = None
) -> pd.DataFrame:
    """A fitted step's input, under the columns of `fit` and in their order.

    With `n_values`, rows need only the columns in which their own source had values in `fit`.
    """
    fields = fields or {}
    frame = take_table(step, X, reset=False, by_source=True)
    _check_units(step, fields, frame)
    names = input_names(step)
    if isinstance(step, ReadingsMixin):
        frame = without_events(frame)
        names = [name for name in names if name != EVENTS or name in fields]
    if frame.columns.tolist() == names:
        return frame
    check_order(step, frame)
    absent = [name for name in names if name not in frame]
    if absent:
        _check_not_needed(step, absent, source_codes(frame)[1], n_values or {})
    empty_categories = {}
    for name in of_type(fields, "category"):
        if name in absent:
            field = fields[name].field
            empty_categories[name] = pd.CategoricalDtype(list(field.values), field.ordered)
    return frame.reindex(columns=names).astype(empty_categories)


def _check_not_needed(step: object, absent: list[str], sources: list[str], n_values: Counts) -> None:
    """Raise unless `fit` saw that each source has no values in the absent columns."""
    for source in sources:
        counts = n_values.get(source, {})
        needed = [name for name in absent if counts.get(name) != 0]
        if needed:
            raise ValueError(f"{type(step).__name__} needs the columns {needed} for source {source!r}.")


def take_new_source(step: Any, X: Any, fields: FieldRecords) -> pd.DataFrame:
    """The input of `fit_source`, which may lack any column."""
    frame = take_table(step, X, reset=False, by_source=True)
    if SOURCE not in frame:
        return frame.iloc[:0]  # a step that was fitted without sources keeps nothing by source
    sources = source_codes(frame)[1]
    no_values = dict.fromkeys(fields, 0)
    return take_fitted(step, frame, fields, dict.fromkeys(sources, no_values))


def of_type(fields: FieldRecords, *types: FieldType) -> list[str]:
    """The names of the fields that have one of the types."""
    return [name for name, record in fields.items() if record.field.type in types]


def unique_name(name: str, taken: Collection[str]) -> str:
    """A label for a new column that no other column has."""
    while name in taken:
        name += "_"
    return name
