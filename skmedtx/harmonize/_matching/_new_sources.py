"""Sources that come after `fit`. They take the same stages, and then keep to the fitted fields."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._columns._decoding import decode
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._columns._source_column import SourceColumn, read_columns
from skmedtx.harmonize._columns._unit_columns import attach_unit_columns
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._departures import ROWS_FOR_EVIDENCE
from skmedtx.harmonize._matching._fitted import Fitted
from skmedtx.harmonize._matching._formats import Format, with_formats_field
from skmedtx.harmonize._matching._pooling import keep_fields
from skmedtx.harmonize._matching._records import Explanation, PlannedColumn
from skmedtx.harmonize._matching._settings import Settings
from skmedtx.harmonize._matching._sketches import Sketch, SketchIndex, could_be_the_same, sketch_column
from skmedtx.harmonize._matching._stacked import Stacked
from skmedtx.harmonize._matching._stages import match_and_plan
from skmedtx.harmonize._matching._targets import has_sure
from skmedtx.harmonize._matching._unknown_fields import doubt_shifted_codes, join_field
from skmedtx.harmonize._matching._unknown_specs import with_fitted_rest_of_cells
from skmedtx.harmonize._matching._value_labels import planned_with_codes, planned_with_labels

_FIELDS_IN_ERROR = 20


def plan_new_source(
    fitted: Fitted,
    settings: Settings,
    source: str,
    labels: Sequence[str],
    stacked: Stacked,
    inherited: Format | None,
    items: Sequence[PlannedColumn] = (),
) -> list[PlannedColumn]:
    """Plan the columns of an added source, beside its `items`, and warn of fields that it lacks."""
    values = {label: stacked.read_to_learn(label, (source,)) for label in labels}
    table = attach_unit_columns(settings.annotate(read_columns(values, dict.fromkeys(labels, (source,)))))
    matcher = FittedFields(fitted, settings.context(stacked.reader.labels, fitted.field_records))
    if inherited:
        table = [with_formats_field(column, inherited.plans) for column in table]
    columns = matcher.plan(table)
    if inherited:
        columns = [matcher.follow_format(planned, inherited) for planned in columns]
    columns += items

    filled = {name for planned in columns for name in planned.plan.field_names}
    lacking = [name for name in fitted.field_records if name not in filled]
    if not filled:
        raise ValueError(f"The new source has none of the model's fields: {lacking[:_FIELDS_IN_ERROR]}.")
    if lacking:
        warn(f"Source {source!r} lacks the fields {lacking}.", DataWarning)
    return columns


class FittedFields:
    """Matches columns to the fields of a fitted matcher, and adds none."""

    def __init__(self, fitted: Fitted, context: Context) -> None:
        self._context = context
        self._fields = fitted.fields()
        self._unknown = SketchIndex(fitted.sketches)
        self._plans = fitted.plans

    def plan(self, table: Sequence[SourceColumn]) -> list[PlannedColumn]:
        """Plan some columns of one source, which are judged together."""
        columns = [self._undo_if_kept_apart(planned) for planned in match_and_plan(table, self._context)]
        taken = {name for planned in columns for name in planned.plan.field_names}
        kept = []
        for planned in columns:
            if planned.is_unknown:
                labelled = planned_with_labels(planned, self._context.targets)
                planned = planned_with_codes(self._join(labelled, taken))
                taken.update(planned.plan.field_names)
            kept.append(keep_fields(planned, self._fields, "the model has no such field"))
        return kept

    def follow_format(self, planned: PlannedColumn, inherited: Format) -> PlannedColumn:
        """Read a new source's column as its format's is, unless its own cells are strong evidence."""
        column, plan = planned.column, inherited.plans.get(planned.column.label)
        is_stated = column.given or column.value_labels or column.unit
        if plan is None or is_stated or not self._can_read(plan, column):
            return planned
        has_own_answer = planned.plan.field == plan.field and not planned.doubt
        if column.profile.size >= ROWS_FOR_EVIDENCE and (has_own_answer or not self._is_like(plan, column)):
            return planned
        if has_own_answer and planned.plan.missing:
            plan = replace(plan, missing=tuple(dict.fromkeys((*(plan.missing or ()), *planned.plan.missing))))
        fields = {name: self._fields[name] for name in plan.field_names}
        reason = f"assumed to be as in source {inherited.sources[0]!r}, whose format it has"
        return replace(planned, plan=plan, fields=fields, doubt=None, explanation=Explanation(reason))

    def _can_read(self, plan: Plan, column: SourceColumn) -> bool:
        if plan.field is None:
            return True
        return not decode(column.values, plan, self._fields[plan.field]).counts.unreadable

    def _is_like(self, plan: Plan, column: SourceColumn) -> bool:
        """Whether a column that was not matched on its own values could still be as the plan says."""
        if plan.field not in self._unknown.sketches:
            return plan.coding is not None
        own, other = sketch_column(column), self._unknown.sketches[plan.field]
        return could_be_the_same(other, own) and not doubt_shifted_codes(own.codes, other.codes)

    def _undo_if_kept_apart(self, planned: PlannedColumn) -> PlannedColumn:
        """Undo a match to a concept, if the model's field of that name is a column kept as it was."""
        if planned.is_unknown or planned.plan.field not in self._unknown.sketches:
            return planned
        plan = Plan(None)
        if planned.column.given:
            plan = replace(planned.column.given, field=planned.plan.field, also=planned.plan.also)
        return replace(planned, plan=plan, doubt=None, is_unknown=True)

    def _join(self, planned: PlannedColumn, taken: Collection[str]) -> PlannedColumn:
        """Put a column that the vocabulary lacks in the model's field that it is like, or else drop it."""
        column = planned.column
        sketch = sketch_column(column)
        name = planned.plan.field
        if not name and not column.has_unsure_clock:
            name = self._like_field(planned, sketch, taken)
        if name in self._unknown.sketches:
            joined = join_field(planned, sketch, self._fields[name], self._unknown.sketches[name])
            if column.has_rows and not column.given and self._fields[name].type == "number":
                joined = with_fitted_rest_of_cells(joined, self._further_parts[name], self._fields)
            return joined.explained(
                joined.explanation.reason or "not in the vocabulary; like that of another source"
            )
        # In `transform`, a mapping may rightly name a field that only a source left out of `fit` has.
        if column.given and column.has_rows:
            raise ValueError(f"mapping names the field {name!r}, which the model doesn't have.")
        return planned.dropped("none of the model's fields fits")

    @cached_property
    def _further_parts(self) -> dict[str | None, list[Plan]]:
        """By field, how the fitted sources' columns feed further ones."""
        parts: dict[str | None, list[Plan]] = defaultdict(list)
        for own in self._plans.values():
            for plan in own.values():
                parts[plan.field] += plan.also
        return parts

    def _like_field(self, planned: PlannedColumn, sketch: Sketch, taken: Collection[str]) -> str | None:
        """The field, of those that the vocabulary lacks, that a column is like."""
        column = planned.column
        if not column.has_rows and has_sure(planned.match.proposed):
            return None  # only values could show that it is not the concept that its label names
        if column.has_rows or not column.earlier_fields:
            return self._unknown.find(column.label, sketch, [taken])
        earlier = self._unknown.sketches.get(column.earlier_field or "")
        if earlier is None or earlier.is_kept_apart:
            return None
        return column.earlier_field
