"""Fields for the columns that the vocabulary lacks, each shared by the like columns of every source."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from skmedtx._utils._harmonised import unique_name
from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import gist
from skmedtx.clinical._resolve import Spec, resolve
from skmedtx.clinical._schema import NOTE, SOURCE, UNIT
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._columns._codings import Meanings, category_name, meaning
from skmedtx.harmonize._columns._decoding import suits
from skmedtx.harmonize._columns._disclosure import FEWEST_ROWS
from skmedtx.harmonize._columns._plan import coding_pairs
from skmedtx.harmonize._columns._screening import MOST_CATEGORIES, ONLY_RARE_CELLS
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._coding_plans import doubt_codes, plan_coding, with_missing_codes
from skmedtx.harmonize._matching._number_plans import plan_number, with_unit_column
from skmedtx.harmonize._matching._records import Doubt, PlannedColumn
from skmedtx.harmonize._matching._sketches import Sketch, SketchIndex, sketch_column
from skmedtx.harmonize._matching._targets import Targets
from skmedtx.harmonize._matching._unknown_specs import describe, describe_further, with_rest_of_cells
from skmedtx.harmonize._matching._value_labels import planned_with_codes, planned_with_labels
from skmedtx.harmonize._overrides import PLACEHOLDER, check_plan

_VOCABULARY_ONLY = Targets({}, closed=False)


@dataclass(frozen=True)
class UnknownFields:
    """The fields that were made, and every column, with those that were unknown now planned."""

    columns: list[PlannedColumn]
    specs: dict[str, Spec]
    sketches: dict[str, Sketch]  # of each field's first column


def make_unknown_fields(columns: Sequence[PlannedColumn], targets: Targets) -> UnknownFields:
    """Give each unknown column a field: that of a like column in another source, or else its own."""
    columns = [planned_with_labels(each, targets) if each.is_unknown else each for each in columns]
    sketches = {planned: sketch_column(planned.column) for planned in columns if planned.is_unknown}
    reserved = {SOURCE, *targets.specs}
    for planned in columns:
        reserved.update(name for name in planned.plan.field_names if name in planned.fields)
    groups, first_sketches = _group(sketches, reserved)

    specs, kept_sketches = {}, {}
    joined: dict[PlannedColumn, PlannedColumn] = {}
    taken = {*reserved, *groups}
    for name, group in groups.items():
        spec = describe({planned: sketches[planned] for planned in group})
        if spec.get("values") == []:
            joined |= {each: each.dropped(ONLY_RARE_CELLS).explained(ONLY_RARE_CELLS, True) for each in group}
            continue
        field = resolve(name, spec)
        specs[name], kept_sketches[name] = spec, first_sketches[name].to_keep(field.values)
        for planned in group:
            member = join_field(planned, sketches[planned], field, first_sketches[name])
            if field.type == "number":
                member = with_rest_of_cells(member, taken)
            joined[planned] = _explain(member, is_shared=len(group) > 1)
    specs |= describe_further(joined.values())
    columns = [planned_with_codes(joined.get(planned, planned)) for planned in columns]
    return UnknownFields(columns, specs, kept_sketches)


def _group(
    sketches: dict[PlannedColumn, Sketch], reserved: Collection[str]
) -> tuple[dict[str, list[PlannedColumn]], dict[str, Sketch]]:
    """Each new field's columns, and the sketch of its first. No field takes a `reserved` name."""
    index, names = SketchIndex({}), set(reserved)
    groups: dict[str, list[PlannedColumn]] = defaultdict(list)
    filled_by_source: dict[str, set[str]] = defaultdict(set)
    # The user's fields come first, for other columns to find.
    for planned in sorted(sketches, key=lambda planned: planned.column.given is None):
        sketch, column = sketches[planned], planned.column
        name = planned.plan.field
        is_apart = planned.kept_as_is or column.has_unsure_clock
        if name is None and not is_apart:
            name = index.find(
                column.label,
                sketch,
                [filled_by_source[each] for each in column.sources],
                planned.is_departure,
            )
        if name is None or name in reserved:
            name = _free_name(column, names)
        if name not in groups:
            names.add(name)
            index.add(name, replace(sketch, words=(), label_words=()) if is_apart else sketch)
        groups[name].append(planned)
        for source in column.sources:
            filled_by_source[source].add(name)
    return groups, index.sketches


def _free_name(column: SourceColumn, names: Collection[str]) -> str:
    """The column's label, with its source's name after it if the label is in use or has a special ending."""
    if not column.label:
        return unique_name("unnamed", names)
    if column.label in names or column.label.endswith((UNIT, NOTE)):
        return unique_name(f"{column.label}_{column.source}", names)
    return column.label


def join_field(planned: PlannedColumn, sketch: Sketch, field: Field, first: Sketch) -> PlannedColumn:
    """Plan a column as a field that the vocabulary lacks. `first` sketches the field's first column."""
    column = planned.column
    plan = replace(planned.plan, field=field.name, as_is=_looks_like_a_concept(field.name, column.label))
    check_plan(plan, field, column.where)
    planned = replace(planned, plan=plan, fields={**planned.fields, field.name: field}, is_unknown=False)
    if field.type == "category" and plan.coding is None and column.has_rows:
        return _with_own_categories(planned, field)
    if not plan.reads_numbers(field):
        return plan_coding(planned, field, category=None, measurements={}, may_extend=False)

    if not planned.kept_as_is:
        planned = with_unit_column(planned)
    unit = _label_unit(column, sketch)
    planned = plan_number(planned, field, unit if suits(unit, field) else None)
    if field.type == "number" and not column.given:
        return replace(planned, doubt=doubt_shifted_codes(sketch.codes, first.codes) or planned.doubt)
    return planned


def _label_unit(column: SourceColumn, sketch: Sketch) -> str | None:
    """The unit of a column's bare numbers. Among durations such as "1:30", only a label can state it."""
    if column.clock and not column.has_unsure_clock:
        return gist(column.description or column.label).unit
    return None if column.profile.unit else sketch.unit


def _with_own_categories(planned: PlannedColumn, field: Field) -> PlannedColumn:
    """Each cell that the field lists stands for itself. A common one that it lacks is a doubt."""
    profile = planned.column.profile
    counts, missing = profile.codes()
    planned = with_missing_codes(planned, missing)
    listed: Meanings = {code: category_name(code) for code in counts if category_name(code) in field.values}
    common = [code for code in counts if counts[code] >= FEWEST_ROWS and code not in listed]
    unknown = [code for code in common if meaning(code, field) is None]
    if unknown and len(field.values) < MOST_CATEGORIES:
        return replace(planned, doubt=doubt_codes(profile, field, listed, sorted(unknown, key=str)))
    return replace(planned, plan=replace(planned.plan, coding=coding_pairs(listed) or None))


def _looks_like_a_concept(name: str, label: str) -> bool:
    """Whether a saved mapping, or its reader, could take a field's name for a concept or a variant."""
    if name != label:
        words = name.split("_")
        if any("_".join(words[:length]) in vocabulary() for length in range(1, len(words))):
            return True
    return _VOCABULARY_ONLY.named(name, exact=name == label) is not None


def doubt_shifted_codes(own: Sequence[float], others: Sequence[float]) -> Doubt | None:
    """Bare codes can't be pooled if one source counts from 0 and another from 1. Both are sorted."""
    if not own or not others:
        return None
    both_ends_shift_one_way = (own[0] - others[0]) * (own[-1] - others[-1]) > 0
    if not both_ends_shift_one_way:
        return None
    cause = (
        f"has the codes {own[0]:g} to {own[-1]:g}, where another source has "
        f"{others[0]:g} to {others[-1]:g}. Give every source's column a coding"
    )
    return Doubt(cause, "coding", [[int(code), PLACEHOLDER] for code in own])


def _explain(planned: PlannedColumn, is_shared: bool) -> PlannedColumn:
    if not planned.column.given and not planned.kept_as_is:
        reason = planned.explanation.reason or "not in the vocabulary"
        outcome = "like that of another source" if is_shared else "kept under its own label"
        planned = planned.explained(f"{reason}; {outcome}")
    doubt = planned.doubt
    if doubt is None or is_shared:
        return planned
    # Nothing depends on which way a column is read, if no other is pooled with it.
    if doubt.key == "decimal":
        planned = replace(planned, plan=replace(planned.plan, decimal=str(doubt.guess)))
    return replace(planned, doubt=None).explained(planned.explanation.reason, unsure=True)
