"""Reading the user's overrides by source, and checking the entries of `mapping=`."""

import copy
import math
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, TypeVar

import pandas as pd
from rapidfuzz import process

from skmedtx._utils._record import TableRecord
from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._durations import CLOCKS
from skmedtx.clinical._stored import load_json
from skmedtx.clinical._units import standard_unit
from skmedtx.harmonize._columns._decoding import suits
from skmedtx.harmonize._columns._plan import DROP, MEAN, CodingPairs, Entry, Plan, coding_pairs, plain_codes

EVERY_SOURCE = "*"
PLACEHOLDER = "?"  # for a code's meaning, in the override that an error suggests

BySource = dict[str, dict[str, Any]]  # as the user gave it, not yet checked
_Value = TypeVar("_Value")

_UNIT_DOUBT = "unit_doubt"  # the key of an entry whose values are kept apart until their unit is known
_MOST_TIMES_LONGER = 3  # of a mistyped name, beside the one that was meant
_LEAST_LIKENESS = 75  # out of 100, for a name to be suggested
_SOURCES_IN_ERROR = 20

_TYPE_OF_KEY = {
    "field": str,
    "unit": str,
    "unit_column": str,
    "coding": list | tuple | Mapping,
    "missing": list | tuple,
    "decimal": str,
    "part": int,
    "clock": str,
    "cutpoint": Real | str,
    "below": bool,
    "also": list | tuple,
    "as_is": bool,
    "doubtful": bool,
}
_CHOICES_OF_KEY = {"decimal": (".", ","), "part": (1, 2), "clock": CLOCKS}
_FIELD_TYPES_OF_KEY = {
    "unit": ("number",),
    "unit_column": ("number",),
    "coding": ("boolean", "category"),
    "cutpoint": ("boolean",),
}


def did_you_mean(name: str, names: Collection[str]) -> str:
    """A sentence to end an error with, if one of the `names` is close to this one."""
    # A much shorter name is often inside this one by chance, as "ht" is in "wieght".
    comparable = [each for each in names if len(each) * _MOST_TIMES_LONGER > len(name)]
    nearest = process.extractOne(name, comparable, score_cutoff=_LEAST_LIKENESS, processor=str.lower)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def known_sources(frame: pd.DataFrame, present: Iterable[str]) -> list[str]:
    """The sources that an override may name: those of the whole stack, and not only of this fold."""
    return list(dict.fromkeys([*present, *TableRecord.of(frame).sources]))


def by_source(given: Any, kind: str, sources: Collection[str] | None = None) -> BySource:
    """A copy of a ``{source: {name: value}}`` parameter, or of the file that it was saved in.

    `kind` is the parameter's name. If `sources` are given, it may name no others.
    """
    if given is None:
        return {}
    if isinstance(given, str | os.PathLike):
        given = load_json(given, kind)
    if not isinstance(given, Mapping) or not all(isinstance(part, Mapping) for part in given.values()):
        inner = "{column: entry}" if kind == "mapping" else "{field: unit}"
        raise ValueError(f"{kind} must be {{source: {inner}}}, with {EVERY_SOURCE!r} for every source.")
    copied = {}
    for source, part in given.items():
        if sources is not None and str(source) not in (EVERY_SOURCE, *sources):
            raise ValueError(
                f"{kind} names the source {str(source)!r}, but the sources are "
                f"{list(sources)[:_SOURCES_IN_ERROR]}. Use {EVERY_SOURCE!r} for every source."
            )
        copied[str(source)] = {str(name): copy.deepcopy(value) for name, value in part.items()}
    return copied


def for_source(overrides: Mapping[str, Mapping[str, _Value]], source: str) -> dict[str, _Value]:
    """What holds for one source: its own overrides, on top of those for every source."""
    return {**overrides.get(EVERY_SOURCE, {}), **overrides.get(source, {})}


def of_source(overrides: Mapping[str, Mapping[str, _Value]], source: str, name: str) -> _Value | None:
    """The one override that `for_source` has for a name, if any."""
    for key in (source, EVERY_SOURCE):
        if name in overrides.get(key, ()):
            return overrides[key][name]
    return None


def read_entry(entry: Any, where: str) -> Plan:
    """The plan that an entry of a mapping gives. A bare name, or None, stands for the field."""
    if isinstance(entry, str | None):
        return Plan(entry)
    if not isinstance(entry, Mapping) or "field" not in entry:
        raise ValueError(f'The mapping of {where} must be a dict with a "field", not {entry!r}.')
    if entry["field"] is None:
        return DROP
    entry = _without_unit_doubt(entry, where)
    # Whether a column is doubtful is worked out afresh at each fit.
    given = {key: value for key, value in entry.items() if value is not None and key != "doubtful"}
    for key, value in given.items():
        _check_key(key, value, where)
    return _in_standard_form(Plan(**given), where)


def with_unit_doubt(entry: Entry, kept_as: Mapping[str, str]) -> Entry:
    """An entry that names the column which has its values, if `kept_as` has one for its field."""
    if "also" in entry:
        entry = entry | {"also": [with_unit_doubt(part, kept_as) for part in entry["also"]]}
    if entry["field"] not in kept_as or _UNIT_DOUBT in entry:
        return entry
    name = kept_as[entry["field"]]
    matched = {key: entry[key] for key in ("field", "as_is") if key in entry}
    return entry | {"field": name, "as_is": True, _UNIT_DOUBT: matched | {"kept_as": name}}


def _without_unit_doubt(entry: Mapping[str, Any], where: str) -> Mapping[str, Any]:
    """An entry as the matcher made it, so that ``units=`` can still settle it. An edited field stands."""
    doubt = entry.get(_UNIT_DOUBT)
    if doubt is None:
        return entry
    if not isinstance(doubt, Mapping) or not {"field", "kept_as"} <= doubt.keys():
        raise ValueError(f"The mapping of {where} has an invalid {_UNIT_DOUBT!r}: {doubt!r}.")
    plain = {key: value for key, value in entry.items() if key not in (_UNIT_DOUBT, "as_is")}
    if entry["field"] != doubt["kept_as"]:
        return plain
    return plain | {"field": doubt["field"], "as_is": doubt.get("as_is")}


def _check_key(key: str, value: Any, where: str) -> None:
    if key not in _TYPE_OF_KEY:
        raise ValueError(
            f"The mapping of {where} has the unknown key {key!r}. The keys are {list(_TYPE_OF_KEY)}."
        )
    is_valid = isinstance(value, _TYPE_OF_KEY[key])
    if is_valid and key in _CHOICES_OF_KEY:
        is_valid = value in _CHOICES_OF_KEY[key]
    if is_valid and key == "cutpoint":
        is_valid = value == MEAN if isinstance(value, str) else math.isfinite(value)
    if not is_valid:
        raise ValueError(f"The mapping of {where} has an invalid {key!r}: {value!r}.")


def _in_standard_form(plan: Plan, where: str) -> Plan:
    """A plan that still holds the user's own lists and spellings, with those read."""
    if plan.unit is not None:
        try:
            plan = replace(plan, unit=standard_unit(plan.unit))
        except ValueError as error:
            raise ValueError(f"The mapping of {where} is invalid: {error}") from None
    if plan.coding is not None:
        plan = replace(plan, coding=_read_coding(plan.coding, where))
    if plan.missing is not None:
        plan = replace(plan, missing=plain_codes(plan.missing))
    further = [read_entry(entry, where) for entry in plan.also]
    return replace(plan, also=tuple(part for part in further if part.field))


def _read_coding(coding: Any, where: str) -> CodingPairs:
    try:
        pairs = coding_pairs(dict(coding))
    except (TypeError, ValueError):
        raise ValueError(
            f"The mapping of {where} is invalid: a coding is a list of [code, meaning] pairs."
        ) from None
    if any(meaning == PLACEHOLDER for _, meaning in pairs):
        raise ValueError(f"In the mapping of {where}, replace {PLACEHOLDER!r} with what each code means.")
    return pairs


def check_plan(plan: Plan, field: Field, where: str, may_extend: bool = False) -> None:
    """Check that what the user gave suits the field. With `may_extend`, an open list takes new categories."""
    for key, field_types in _FIELD_TYPES_OF_KEY.items():
        if vars(plan)[key] is not None and field.type not in field_types:
            raise ValueError(f"The mapping of {where} has a {key!r}, but {field.name!r} is a {field.type}.")
    if plan.unit and not suits(plan.unit, field):
        raise ValueError(
            f"The mapping of {where} says {plan.unit}, which can't be converted to the "
            f"{field.unit} of {field.name!r}."
        )
    allowed = list(field.values) if field.type == "category" else [0, 1]
    is_open_list = field.type == "category" and not field.ordered and not field.markers
    takes_any_name = not allowed or (may_extend and is_open_list)
    for code, meaning in plan.coding or ():
        is_allowed = isinstance(meaning, str) if takes_any_name else meaning in allowed
        if meaning is not None and not is_allowed:
            raise ValueError(
                f"The mapping of {where} codes {code!r} as {meaning!r}, but {field.name!r} takes {allowed}."
            )
