"""What a fitted LabelMatcher keeps."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from skmedtx._utils._record import FieldRecord, FieldRecords, resolved
from skmedtx.clinical._field import Field
from skmedtx.clinical._schema import NOTE
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._formats import Format
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._report import ReportRow
from skmedtx.harmonize._matching._settings import Settings
from skmedtx.harmonize._matching._sketches import Sketch

Plans = dict[str, Plan]  # one source's, by label
Markers = tuple[tuple[str, str], ...]  # fields with bare codes, each with a concept that bore its coding out


@dataclass(frozen=True)
class Fitted:
    """All that `transform` and `add_source` need. It holds no row."""

    settings: Settings
    field_records: dict[str, FieldRecord]  # in the order of the output
    sketches: dict[str, Sketch]  # of the fields that the vocabulary lacks
    lone_labels: dict[str, str]  # of the fields that nobody asked for and that only one column feeds
    note_plans: Plans  # of NoteParser's columns, which hold even for a source that had no notes in `fit`
    plans: dict[str, Plans] = field(default_factory=dict)  # by source, of the columns that it has
    # By source, with those of its format and of notes. Sources that are read alike share one dict.
    applied: dict[str, Plans] = field(default_factory=dict)
    formats: tuple[Format, ...] = ()
    report: tuple[ReportRow, ...] = ()
    markers: Markers = ()
    fields_with_units: tuple[str, ...] = ()  # those that have a ``<field>__unit`` column in the output

    def fields(self) -> dict[str, Field]:
        return resolved(self.field_records)

    def with_sources(self, plans: Mapping[str, Plans], formats: Sequence[Format]) -> Self:
        """With more sources. `formats` are all that there are now."""
        applied = dict(self.applied)
        for each in formats:
            distinct: dict[tuple[tuple[str, Plan], ...], Plans] = {}
            for source in filter(plans.__contains__, each.sources):
                # A column that was empty for this source in `fit` is read as its format's is.
                own = plans[source].items()
                differing = tuple((label, plan) for label, plan in own if each.plans.get(label) != plan)
                if differing not in distinct:
                    distinct[differing] = self.in_order_of_use({**each.plans, **dict(differing)})
                applied[source] = distinct[differing]
        return replace(self, plans={**self.plans, **plans}, applied=applied, formats=tuple(formats))

    def in_order_of_use(self, plans: Plans) -> Plans:
        """The plans with those of notes, by label, so that the order of the columns never matters."""
        return dict(sorted((self.note_plans | plans).items()))

    def with_results(self, report: Sequence[ReportRow], stated_units: Collection[str]) -> Self:
        """With the report on the latest sources, whose rows stated units for the `stated_units` fields."""
        from_notes = [plan.field for plan in self.note_plans.values() if plan.unit_column]
        with_units = {*self.fields_with_units, *stated_units, *from_notes}
        names = tuple(name for name in self.field_records if name in with_units)
        return replace(self, report=(*self.report, *report), fields_with_units=names)


def plan_notes(labels: Sequence[str], context: Context, fields: FieldRecords) -> Plans:
    """The plan of each column from NoteParser that fills one of the fields."""
    plans = {}
    for label in labels:
        target = context.note_field(label) if label.endswith(NOTE) else None
        if target and target.name in fields and not context.excludes(target):
            plans[label] = context.note_plan(label, target)
    return plans


def plans_by_source(
    columns: Sequence[PlannedColumn], labels: Mapping[str, Collection[str]]
) -> dict[str, Plans]:
    """Each source's plans, in the order of its `labels`."""
    plans = {}
    for planned in columns:
        plan = planned.final_plan()
        for source in planned.column.sources:
            plans[source, planned.column.label] = plan
    return {source: {label: plans[source, label] for label in own} for source, own in labels.items()}
