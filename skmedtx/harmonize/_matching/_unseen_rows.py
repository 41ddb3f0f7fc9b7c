"""Rows that reach `transform` from a source that the matcher never learnt.

A source with the labels of a known format inherits its plans. Otherwise each label takes the usual stages by
itself, with no rows and no neighbours, since a row's result must not depend on its batch. The cells can only
make `transform` raise or warn.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import pandas as pd

from skmedtx._utils._warning import warn
from skmedtx.clinical._field import Field
from skmedtx.clinical._schema import NOTE, SOURCE
from skmedtx.exceptions import AmbiguousDataError, DataWarning, DoubtWarning
from skmedtx.harmonize._columns._decoding import decode, has_unsure_comma
from skmedtx.harmonize._columns._plan import MEAN, Plan
from skmedtx.harmonize._columns._raw import Column
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._columns._unit_columns import unit_labels
from skmedtx.harmonize._doubts import add_source_hint
from skmedtx.harmonize._matching._fitted import Fitted, Plans
from skmedtx.harmonize._matching._formats import FEWEST_COMMON_LABELS, Format, inherited_format, own_labels
from skmedtx.harmonize._matching._new_sources import FittedFields
from skmedtx.harmonize._matching._precedents import Precedents
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._stacked import Stacked


def unseen_format(fitted: Fitted, source: str, stacked: Stacked) -> Format | None:
    """The format that an unseen source inherits, if any."""
    labels = own_labels(stacked.labels_with_values(source))
    if len(labels) >= FEWEST_COMMON_LABELS:
        return inherited_format(labels, fitted.formats)
    # A row may leave most cells empty, so the table's own columns speak for it if they are of one format.
    columns = own_labels(stacked.reader.labels) - {SOURCE}
    shared = [
        each for each in fitted.formats if len(each.sources) > 1 and (labels | columns).issubset(each.labels)
    ]
    return inherited_format(columns, shared)


def plan_unseen_source(
    fitted: Fitted,
    source: str,
    inherited: Format | None,
    stacked: Stacked,
    fitted_labels: Collection[str],
    on_ambiguous: str,
    from_items: Collection[str] = (),
) -> Plans:
    """The plans of the columns that feed a field. Where two feed one, the first comes first."""
    labels = stacked.labels_with_values(source)
    own = [label for label in labels if NOTE not in label]
    columns = fitted.settings.annotate(SourceColumn.without_rows(source, label) for label in own)
    plans = _inherited_plans(fitted, source, inherited) if inherited else {}
    columns = [column for column in columns if column.label not in plans]
    if inherited and not columns:
        return plans
    precedents = Precedents(fitted)
    columns = list(map(precedents.with_fields, columns))
    plans = with_new_unit_columns(source, plans, [column.label for column in columns], fitted)
    context = fitted.settings.context({*fitted_labels, *stacked.reader.labels}, fitted.field_records)
    matcher, fields = FittedFields(fitted, context), fitted.fields()

    for planned in _matched_one_by_one(columns, matcher):
        column, field = planned.column, fields[str(planned.plan.field)]
        plan = _with_unit_label(source, column.label, planned.plan, field, own)
        plans[column.label] = _completed(plan, column, field, precedents, stacked)
        if _needs_learning(stacked.read(column.label, (source,)), plans[column.label], field):
            _report_doubt(column, on_ambiguous)
    if not inherited and not from_items:
        _check_coverage(source, plans, fields, labels)
    return fitted.note_plans | plans


def _completed(
    plan: Plan, column: SourceColumn, field: Field, precedents: Precedents, stacked: Stacked
) -> Plan:
    """A plan from a label alone, with what can safely be assumed of the cells."""
    if plan.reads_numbers(field):
        return precedents.complete_number(plan, column.label, field)
    # One row can't show that its source codes no as 1 and yes as 2. So for 1 to be read as yes, the cells
    # must be True and False, or the user must have mapped a label that the learnt sources use so.
    cells = stacked.reader.series(column.label).iloc[stacked.rows(column.sources)]
    if plan.coding is not None or pd.api.types.infer_dtype(cells) == "boolean":
        return plan
    if column.given and precedents.have_usual_codes(column.label, field):
        return plan
    return replace(plan, coding=precedents.letter_coding(column, field), doubtful=True)


def _inherited_plans(fitted: Fitted, source: str, inherited: Format) -> Plans:
    """The format's plans, but for the columns that the user mapped or described for this very source."""
    settings = fitted.settings
    mapped = set(settings.mapping.get(source, {}))
    if source in settings.codebooks:
        first = inherited.sources[0]
        mapped.update(
            label for label in inherited.plans if settings.describes_otherwise(label, source, first)
        )
    return fitted.in_order_of_use(
        {label: plan for label, plan in inherited.plans.items() if label not in mapped}
    )


def _matched_one_by_one(columns: Sequence[SourceColumn], matcher: FittedFields) -> list[PlannedColumn]:
    matched = [planned for column in columns for planned in matcher.plan([column]) if planned.plan.field]
    return sorted(matched, key=_precedence)


def _precedence(planned: PlannedColumn) -> tuple[bool, float, str]:
    """The user's mapping goes first, and then the surest label."""
    chosen = planned.match.chosen
    score = chosen.score if chosen else 0
    return planned.column.given is None, -score, planned.column.label


def with_new_unit_columns(source: str, plans: Plans, labels: Sequence[str], fitted: Fitted) -> Plans:
    """Learnt plans, each number's with its unit column if that is among these new `labels`."""
    changed = {}
    for label, plan in plans.items():
        if plan.field:
            changed[label] = _with_unit_label(
                source, label, plan, fitted.field_records[plan.field].field, labels
            )
    return plans if all(plans[label] is plan for label, plan in changed.items()) else plans | changed


def _with_unit_label(source: str, label: str, plan: Plan, field: Field, labels: Sequence[str]) -> Plan:
    """A number's plan, with the column whose label is its own with "unit" added."""
    if field.type != "number" or plan.unit_column:
        return plan
    found = unit_labels(label, labels)
    if len(found) > 1:
        raise AmbiguousDataError(
            f"The unit of {label!r} in source {source!r} could be in any of {found}. "
            + add_source_hint(source)
        )
    return replace(plan, unit_column=found[0]) if found else plan


def _needs_learning(values: Column, plan: Plan, field: Field) -> bool:
    """Whether any cell can't be read without knowing the source's habits."""
    if any(part.cutpoint == MEAN for part in plan.parts):
        return True
    if plan.reads_numbers(field):
        return plan.decimal is None and any(map(has_unsure_comma, values.cells or ()))
    if plan.coding is not None and not plan.doubtful:
        return False
    decoded = decode(values, plan, field)
    return Column(decoded.values).n_filled() + decoded.counts.missing < values.n_filled()


def _report_doubt(column: SourceColumn, on_ambiguous: str) -> None:
    doubt, hint = f"LabelMatcher can't tell how {column.where} is coded", add_source_hint(column.source)
    if on_ambiguous != "missing":
        raise AmbiguousDataError(f"{doubt}. {hint}")
    warn(f"{doubt}, and left the cells in doubt empty. {hint}", DoubtWarning)


def _check_coverage(source: str, plans: Plans, fields: Mapping[str, Field], labels: Sequence[str]) -> None:
    """Raise if the rows' values feed no field, and warn of any field that they don't feed."""
    if not plans and any(NOTE in label for label in labels):  # a source may have nothing but notes
        return
    if labels and not plans:
        raise ValueError(f"No label of source {source!r} names a field. {add_source_hint(source)}")
    filled = {name for plan in plans.values() for name in plan.field_names}
    lacking = [name for name in fields if name not in filled]
    if lacking:
        message = f"No label of source {source!r} names {lacking}. {add_source_hint(source)}"
        warn(message, DataWarning)
