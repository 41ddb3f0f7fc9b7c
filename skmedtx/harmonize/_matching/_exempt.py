"""Columns whose match needs no evidence: the user's own, those from notes, and those to drop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import gist
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._schema import NOTE, NOTE_UNIT
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._columns._screening import is_named_as_identifier, why_unusable
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._records import Explanation, Match
from skmedtx.harmonize._overrides import check_plan, did_you_mean

_GIVEN = "given in the mapping"


def screen(columns: Sequence[SourceColumn], context: Context) -> list[Match]:
    """A match for each of a table's columns, undecided unless something here settles it."""
    owners = _owners_of_unit_columns(columns)
    return [_settle_column(column, owners.get(column.label), context) for column in columns]


def _owners_of_unit_columns(columns: Sequence[SourceColumn]) -> Mapping[str, str]:
    """The label of each column of units, and that of the column whose units it holds."""
    owners = {}
    for column in columns:
        if column.given and column.given.unit_column:
            owners[column.given.unit_column] = column.label
        if column.unit_column:
            owners[column.unit_column.label] = column.label
    return owners


def _settle_column(column: SourceColumn, owner: str | None, context: Context) -> Match:
    """`owner` is the column whose units this one holds, if it does."""
    label, given = column.label, column.given
    if _is_excluded(column, context):
        return _dropped(column, "excluded")
    if given and given.field:
        return _given_match(column, given, context)
    if owner:
        return _dropped(column, f"the unit of {owner!r}")
    if given:
        return _dropped(column, _GIVEN)
    if label.endswith(NOTE):
        return _note_match(column, context)
    if label.endswith(NOTE_UNIT):
        return _dropped(column, "the unit of a value from notes")
    if column.has_rows and not column.profile.size:
        return _dropped(column, "only markers for a missing value")
    if context.targets.specs.get(label, {}).get("type") == "date":
        return Match(column, context.field_named(label), explanation=Explanation("the schema's date"))
    if _is_identifier(column, context):
        return _dropped(column, "an identifier")
    if column.profile.has_dates():  # even under a label such as "stroke"
        return _dropped(column, str(why_unusable(column.profile)))
    return Match(column)


def _is_identifier(column: SourceColumn, context: Context) -> bool:
    if column.label in context.targets.specs:
        return False
    is_patient_id = any(context.patient_ids.get(source) == column.label for source in column.sources)
    return is_patient_id or is_named_as_identifier(column.label, column.profile)


def _dropped(column: SourceColumn, reason: str) -> Match:
    return Match(column, is_dropped=True, explanation=Explanation(reason))


def _is_excluded(column: SourceColumn, context: Context) -> bool:
    """Whether `exclude` has the label, in any style, or the field that the label surely names."""
    if not context.excluded:
        return False
    label = column.label.removesuffix(NOTE)
    if any(gist(label).words == gist(name).words for name in context.excluded):
        return True
    if column.given:
        return False
    best = context.targets.label_candidates(label)[:1]
    return any(candidate.score >= SURE and context.excludes(candidate.field) for candidate in best)


def _note_match(column: SourceColumn, context: Context) -> Match:
    field = context.note_field(column.label)
    if field is None:
        return _dropped(column, "read from notes, and not in the schema")
    return Match(column, field, explanation=Explanation("read from notes, to fill missing values"))


def _given_match(column: SourceColumn, given: Plan, context: Context) -> Match:
    """The fields that the user's mapping names. The first may be one that nothing else knows."""
    if given.unit_column is not None and given.unit_column not in context.labels:
        raise ValueError(f"The mapping of {column.where} names no real unit column: {given.unit_column!r}.")
    is_no_concept = (
        given.as_is and not context.targets.closed and _is_kept_name(str(given.field), column, context)
    )
    known = [part for part in given.also if not context.is_made_by_pooling(part)]
    further = (_given_field(part, column, context) for part in known)
    match = Match(column, further_fields=tuple(filter(None, further)), explanation=Explanation(_GIVEN))
    if is_no_concept:
        return match
    return replace(match, field=_given_field(given, column, context))


def _is_kept_name(name: str, column: SourceColumn, context: Context) -> bool:
    """A column that was kept as it is has a label for its name, perhaps with a source's after it."""
    return name.startswith(column.label) or (name in context.labels and name not in vocabulary())


def _given_field(part: Plan, column: SourceColumn, context: Context) -> Field | None:
    name, targets = str(part.field), context.targets
    field = context.field_named(name)
    if targets.closed and not (field and targets.wants(field)):
        raise ValueError(
            f"The mapping of {column.where} names the field {name!r}, which is not in the schema."
            + did_you_mean(name, targets.specs)
        )
    if field:
        check_plan(part, field, column.where, may_extend=field.name not in targets.specs)
    return field
