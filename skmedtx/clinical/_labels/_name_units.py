"""The unit that a label states for a name that was found in it."""

import re
from collections.abc import Sequence

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._names import Hit
from skmedtx.clinical._labels._words import Label, label_words, stem
from skmedtx.clinical._labels._written_units import written_units
from skmedtx.clinical._units import conversion, parse_unit

_UNIT_IN_NAME = re.compile(
    r"^(?:hours|days|weeks|months|years)(?=.)|(?<=.)(?:hours|days|weeks|wks|months|years|yrs|kg|lbs?|cm)$"
)


def has_unfit_unit(label: Label, hit: Hit, unit_words: Sequence[int]) -> bool:
    """Whether the label states a unit that the field can't be in: "weight (mmHg)", "tidal_volume_ml_kg".

    `unit_words` are the positions of one that it can be in.
    """
    field = hit.field
    if field.type != "number":
        return False
    if label.unit not in (None, "1"):
        return not _converts(label.unit, field)
    if label.has_unknown_unit:
        return True
    for unit, run in written_units(label):
        is_plainly_a_unit = len(run) > 1 or unit == "%"
        if is_plainly_a_unit and hit.used.isdisjoint(run) and set(run) > set(unit_words):
            return bool(field.unit) and not _converts(unit, field) and not _is_time(label, run)
    return False


def _is_time(label: Label, run: range) -> bool:
    """Whether some words say when, as "24 h" and "1 min" do, though they could be read as a unit."""
    return label.words[run.start].isdecimal() and stem(label.words[run[-1]]) in label_words().elapsed


def _converts(unit: str | None, field: Field) -> bool:
    return unit is not None and (not field.unit or conversion(unit, field) is not None)


def unit_of_name(label: Label, hit: Hit) -> tuple[str | None, Sequence[int]]:
    """The field's unit as the label states it, and the positions of the words that do."""
    field = hit.field
    if field.type != "number":
        return None, ()
    if label.unit:
        return (label.unit if _converts(label.unit, field) else None), ()
    for unit, run in written_units(label):
        # A name may end in its own unit, as "age years" and "temp f" do.
        ends_name = hit.used > set(run) and run.stop == len(label.words) and unit in field.units
        if not (ends_name or hit.used.isdisjoint(run)):
            continue
        # A lone letter is a unit only after the name, and only if the field has one to convert it to.
        is_lone_letter = len(run) == 1 and len(label.words[run.start]) == 1 and unit != "%"
        if is_lone_letter and (not field.unit or run.start < min(hit.used)):
            continue
        if _converts(unit, field):
            return unit, run
    return _unit_in_name(label, hit), ()


def _unit_in_name(label: Label, hit: Hit) -> str | None:
    """The unit that a name itself starts or ends with, as "days to death" and "wtlb" do."""
    name = "".join(label.words[position] for position in sorted(hit.used))
    found = _UNIT_IN_NAME.search(name) if hit.spelling == "exact" else None
    unit = parse_unit(found[0]) if found else None
    return unit if unit in hit.field.units else None
