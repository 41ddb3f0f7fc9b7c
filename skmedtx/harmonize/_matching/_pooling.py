"""The output's fields, once every source's columns are planned."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from skmedtx.clinical._field import Field
from skmedtx.clinical._resolve import Spec
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._doubts import Policy
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._sketches import Sketch
from skmedtx.harmonize._matching._targets import Targets
from skmedtx.harmonize._matching._unknown_fields import UnknownFields, make_unknown_fields

_LABELS_IN_ERROR = 10

ColumnsByField = Mapping[str, list[PlannedColumn]]


@dataclass(frozen=True)
class Pool:
    """Every source's columns with their final plans, and the fields that they feed."""

    columns: list[PlannedColumn]
    specs: dict[str, Spec]  # in the order of the output
    sketches: dict[str, Sketch]  # of the fields that the vocabulary lacks
    lone_labels: dict[str, str]  # of the fields that nobody asked for and that only one column feeds


def pool_sources(
    columns: Sequence[PlannedColumn], targets: Targets, min_sources: int, policy: Policy
) -> Pool:
    """Finish the plans that depend on other formats, and give the fields."""
    matched_fields: dict[str, Field] = {}
    for planned in columns:
        matched_fields.update(planned.fields)
    unknown = _with_doubts_kept_apart(columns, targets, policy)
    columns, feeding = unknown.columns, columns_by_field(unknown.columns)

    # A column that is kept as it is may have the name of the concept that it was taken for.
    known = [field for name, field in matched_fields.items() if name not in unknown.specs]
    specs = _known_specs(known, feeding, targets)
    specs |= {name: unknown.specs[name] for name in sorted(unknown.specs, key=_natural_order)}
    if min_sources > 1:
        specs = {name: specs[name] for name in specs if _n_sources(feeding.get(name, ())) >= min_sources}
        why_not = f"fewer than {min_sources} sources have it"
        columns = [keep_fields(planned, specs, why_not) for planned in columns]
    if feeding.keys().isdisjoint(specs):
        raise _no_field_error(columns, min_sources)
    sketches = {name: sketch for name, sketch in unknown.sketches.items() if name in specs}
    return Pool(columns, specs, sketches, _lone_labels(specs, feeding, targets))


def _with_doubts_kept_apart(
    columns: Sequence[PlannedColumn], targets: Targets, policy: Policy
) -> UnknownFields:
    """Fields for the columns that the vocabulary lacks, and for those in doubt that stay as they are."""
    feeding = columns_by_field(columns)
    columns = [
        _keep_as_is(each) if _stays_as_it_is(each, feeding, targets, policy) else each for each in columns
    ]
    unknown = make_unknown_fields(columns, targets)
    while policy == "keep" and any(each.doubt and not each.kept_as_is for each in unknown.columns):
        # These came into doubt only beside another format's column.
        pairs = zip(columns, unknown.columns, strict=True)
        columns = [_keep_as_is(joined) if joined.doubt else planned for planned, joined in pairs]
        unknown = make_unknown_fields(columns, targets)
    return unknown


def columns_by_field(columns: Iterable[PlannedColumn]) -> ColumnsByField:
    feeding = defaultdict(list)
    for planned in columns:
        for name in planned.plan.field_names:
            feeding[name].append(planned)
    return dict(feeding)


def keep_fields(planned: PlannedColumn, names: Collection[str], why_not: str) -> PlannedColumn:
    """The column, feeding only the named fields. If none is left, it is dropped."""
    if planned.plan.field is None:
        return planned
    if any(name in names for name in planned.plan.field_names):
        return planned.feeding_only(names)
    return planned.dropped(f"{planned.plan.field}, but {why_not}")


def _stays_as_it_is(
    planned: PlannedColumn, feeding: ColumnsByField, targets: Targets, policy: Policy
) -> bool:
    """Under any policy, a doubtful column can stay if nothing is pooled with it and nobody asked for it."""
    if planned.doubt is None:
        return False
    if policy == "keep":
        return True
    names = [] if planned.column.given else planned.plan.field_names
    return any(len(feeding[name]) == 1 and name not in targets.specs for name in names)


def _keep_as_is(planned: PlannedColumn) -> PlannedColumn:
    assert planned.doubt is not None
    name, given = planned.plan.field, planned.column.given
    reason = f"probably {name}, but it {planned.doubt.cause}; kept as it is"
    if len(planned.column.sources) > 1:
        reason += ", and assumed to be alike in all sources of its format"
    return replace(
        planned,
        plan=Plan(None, missing=given.missing if given else None),
        fields={},
        explanation=replace(planned.explanation, reason=reason, unsure=True, suggestion=name),
        doubt=None,
        is_unknown=True,
        kept_as_is=True,
        before_keeping=planned,
    )


def _known_specs(matched: Iterable[Field], feeding: ColumnsByField, targets: Targets) -> dict[str, Spec]:
    """The user's fields in their own order, and then the vocabulary's, with demographics first."""
    specs = {name: spec for name, spec in targets.specs.items() if targets.closed or name in feeding}
    position = {concept: index for index, concept in enumerate(vocabulary())}

    def order(field: Field) -> tuple[bool, int, str]:
        return field.group != "demographics", position[str(field.concept)], field.name

    concepts = [field for field in matched if field.name in feeding and field.name not in specs]
    for field in sorted(concepts, key=order):
        specs[field.name] = targets.spec(field)
    return {name: _with_new_categories(name, spec, feeding.get(name, ())) for name, spec in specs.items()}


def _with_new_categories(name: str, spec: Spec, columns: Iterable[PlannedColumn]) -> Spec:
    """A category's description, with any further categories that its columns' codings have."""
    if spec["type"] != "category":
        return spec
    known, used = spec.get("values", ()), set()
    for planned in columns:
        if planned.plan.field == name:
            used.update(planned.plan.meanings)
    new = sorted(used.difference(known), key=str)
    return spec | {"values": [*known, *new]} if new else spec


def _natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts x2 before x10."""
    return [(len(part) if part.isdigit() else 0, part) for part in re.split(r"(\d+)", name)]


def _n_sources(columns: Iterable[PlannedColumn]) -> int:
    return len({source for planned in columns for source in planned.column.sources})


def _lone_labels(names: Iterable[str], feeding: ColumnsByField, targets: Targets) -> dict[str, str]:
    labels = {}
    for name in names:
        if name not in targets.specs and len(feeding[name]) == 1:
            column = feeding[name][0].column
            if not column.is_from_notes:
                labels[name] = column.label
    return labels


def _no_field_error(columns: Iterable[PlannedColumn], min_sources: int) -> ValueError:
    labels = list(dict.fromkeys(planned.column.label for planned in columns))
    wanted = f"field that {min_sources} sources share" if min_sources > 1 else "field"
    return ValueError(
        f"LabelMatcher found no {wanted} among the columns {labels[:_LABELS_IN_ERROR]}. It drops "
        "identifiers, dates, free text and what the schema leaves out. Notes need NoteParser before it."
    )
