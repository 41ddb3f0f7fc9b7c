"""The columns that EventSummarizer gives."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from skmedtx._utils._events._items import Kind
from skmedtx._utils._harmonised import unique_name
from skmedtx._utils._record import FieldRecord, FieldRecords
from skmedtx.clinical._field import Field
from skmedtx.harmonize._events._channels import Channel
from skmedtx.harmonize._events._summaries._parameters import SUMMARIES

IN_FIELDS_UNIT = ("first", "min", "max", "mean")  # each is a variant of its field's concept

_SUMMARIES_OF_TYPE = {"number": SUMMARIES, "boolean": ("max", "count"), "category": ("count",)}


@dataclass(frozen=True)
class Output:
    """One column, and the summary that fills it where the table has no value of its own."""

    record: FieldRecord
    field: str | None = None  # whose readings it summarises
    summary: str = "last"


def plan_outputs(
    fields: FieldRecords,
    with_values: Collection[str],
    channels: Sequence[Channel],
    summaries: Sequence[str],
    has_schema: bool,
) -> dict[str, Output]:
    """The output's columns by name. The table has its own values in the fields `with_values`."""
    stated = fields_of(channels, "fact")
    measured = fields_of(channels, "value")
    # The converter keeps an item whose unit is in doubt under a name that the table has no column for.
    records = dict(fields) | {name: FieldRecord.plain(name) for name in measured if name not in fields}
    outputs: dict[str, Output] = {}
    for name, record in records.items():
        own = record.field
        # A schema's columns don't depend on what the training rows happen to have.
        is_expected = has_schema and own.type == "number" and name not in with_values
        possible = _possible_summaries(own) if name in measured or is_expected else ()
        fills_plain = "last" in summaries or "last" not in possible
        has_readings = name in measured or name in stated
        if has_schema or name in with_values or (fills_plain and has_readings):
            outputs.setdefault(name, _plain_output(record, fills_plain, is_stated=name in stated))
        for summary in summaries:
            if summary != "last" and summary in possible:
                output = _summary_output(record, summary, records)
                outputs[output.record.name] = output
    return outputs


def fields_of(channels: Sequence[Channel], kind: Kind) -> dict[str, None]:
    """The fields that events of one kind feed, as a set that keeps its order."""
    return {channel.field: None for channel in channels if channel.field and channel.item.kind == kind}


def _possible_summaries(field: Field) -> Sequence[str]:
    """Those that the user may choose among. Without "last" among them, the plain field is always filled."""
    if field.group == "demographics" or field.variant:
        return ()
    return _SUMMARIES_OF_TYPE.get(field.type, ())


def _plain_output(record: FieldRecord, is_filled: bool, is_stated: bool) -> Output:
    if not is_filled:
        return Output(record)
    if is_stated and record.field.type == "boolean":
        return Output(record, record.name, "max")  # a fact holds, though a later note denies it
    return Output(record, record.name, "last")


def _summary_output(record: FieldRecord, summary: str, records: FieldRecords) -> Output:
    """It shares its column with another source's that has its name, if that is the same in the same unit."""
    name = f"{record.name}_{summary}"
    if name in records:
        if summary in IN_FIELDS_UNIT and _are_alike(records[name].field, record.field):
            return Output(records[name], record.name, summary)
        name = unique_name(name, records)
    if summary not in IN_FIELDS_UNIT:
        return Output(FieldRecord.plain(name), record.name, summary)
    return Output(
        FieldRecord.of(name, summary_spec(record.to_dict(), summary), record.unit_origin),
        record.name,
        summary,
    )


def summary_spec(spec: dict, summary: str) -> dict:
    """The description of a field's lowest, highest, first or mean value."""
    own = {key: value for key, value in spec.items() if key not in ("synonyms", "labels", "hints")}
    return own | {"variant": summary} if own.get("concept") else own


def _are_alike(first: Field, second: Field) -> bool:
    has_concept = first.concept is not None
    return has_concept and (first.concept, first.type, first.unit) == (
        second.concept,
        second.type,
        second.unit,
    )
