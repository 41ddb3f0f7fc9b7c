"""Between a field's plain description and the Field that the vocabulary completes from it."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from skmedtx.clinical._description_rules import check_description
from skmedtx.clinical._field import Field, FieldType
from skmedtx.clinical._labels._candidates import LabelCandidate, find_candidate, label_candidates
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._units import conversion, standard_unit
from skmedtx.clinical._vocabulary import freeze, vocabulary

# A field's description as users write it in a schema, and read it in `fields_`. Steps pass records instead.
Spec = dict[str, Any]

_QUANTITIES = ("range", "typical", "cohorts")  # the keys that hold amounts in the field's unit
_KEYS_OF_TYPE: dict[FieldType, tuple[str, ...]] = {
    "number": ("unit", "units", *_QUANTITIES),
    "category": ("values",),
}


def resolve(name: str, spec: Mapping[str, Any]) -> Field:
    """The field that a plain description stands for. Equal descriptions give the same object."""
    return resolve_json(name, json.dumps(dict(spec), default=_as_plain))


@lru_cache(maxsize=32768)  # more than the widest table's fields
def resolve_json(name: str, description: str) -> Field:
    """The field that a description stands for, given as JSON text."""
    try:
        return _complete(name, json.loads(description))
    except ValueError as error:
        raise ValueError(f"Schema field {name!r}: {error}") from None


def pinned(name: str, spec: Mapping[str, Any]) -> Spec:
    """The description with what decides the output written out, so that no new vocabulary changes it."""
    field = resolve(name, spec)
    full: Spec = {"type": field.type, "concept": field.concept}
    full |= {key: value for key, value in spec.items() if value is not None}
    deciding = {
        "unit": field.unit,
        "range": field.range,
        "values": list(field.values),
        "variant": field.variant,
        "ordered": field.ordered,
    }
    if spec.get("values"):
        del deciding["values"]  # the user's own may have spellings too
    full |= {key: value for key, value in deciding.items() if value}
    return json.loads(json.dumps(full, default=_as_plain))


def _as_plain(value: Any) -> object:
    """What JSON can't hold: an array as a list, and anything else as its repr, for the error to show."""
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _complete(name: str, spec: Spec) -> Field:
    """The vocabulary's concept for the field, if it has one, overridden by what the description says."""
    check_description(spec)
    implied_type = _implied_type(spec)
    kind = spec.get("type") or implied_type
    concept = vocabulary().get(spec.get("concept", ""))
    if "concept" not in spec:
        candidate = _look_up(name, kind, spec.get("unit"))
        if candidate:
            concept = candidate.field
            spec = {"unit": candidate.unit, "variant": candidate.variant, **spec}
    field = dataclasses.replace(concept, name=name) if concept else Field(name, kind or "number")
    if kind not in (None, field.type):
        raise ValueError(f"the concept {field.concept!r} is a {field.type}, not a {kind}.")
    if implied_type is not None and implied_type != field.type:
        keys = list(_KEYS_OF_TYPE[implied_type])
        raise ValueError(f"{keys} describe a {implied_type}, and it is a {field.type}.")

    overrides = _overrides(spec, field)
    unit = spec.get("unit")
    if not unit and field.unit is None:
        unit = next(iter(overrides.get("units", ())), None)  # as in the vocabulary, the first is the default
    if unit:
        field = _in_unit(field, standard_unit(unit))
    elif "range" in overrides:
        _check_range_suits_unit(overrides["range"], field)
    return dataclasses.replace(field, **overrides)


def _implied_type(spec: Spec) -> FieldType | None:
    """The type that a description's keys belong to, if they belong to just one."""
    for kind, keys in _KEYS_OF_TYPE.items():
        if any(spec.get(key) for key in keys):
            return kind
    return None


def _look_up(name: str, kind: FieldType | None, unit: str | None) -> LabelCandidate | None:
    """What a name stands for. Its unit may choose between a count and a percentage."""
    best = find_candidate(name, kind)
    if best is None or not unit or conversion(standard_unit(unit), best.field):
        return best
    for other in label_candidates(name):
        if other.score >= SURE and conversion(standard_unit(unit), other.field):
            return other
    return best


def _overrides(spec: Spec, field: Field) -> Spec:
    """What the description changes in the field, apart from its unit, in the form that Field holds."""
    given = {key: value for key, value in spec.items() if value and key not in ("type", "concept", "unit")}
    overrides = freeze(given)
    if "units" in overrides:
        overrides["units"] = _unit_shares(overrides["units"])
    if "conversions" in overrides:
        conversions = overrides["conversions"]
        overrides["conversions"] = {standard_unit(unit): step for unit, step in conversions.items()}
    if "values" in overrides:
        overrides["values"] = _with_spellings(overrides["values"], field.values)
    for key in overrides.keys() & {"synonyms", "labels", "hints"}:  # these add to the vocabulary's
        overrides[key] = tuple(dict.fromkeys((*overrides[key], *getattr(field, key))))
    return overrides


def _unit_shares(units: Mapping[str, float] | Sequence[str]) -> dict[str, float]:
    """Each unit under its standard spelling. The units of a plain list are equally common."""
    shares = units if isinstance(units, Mapping) else dict.fromkeys(units, 1.0)
    return {standard_unit(unit): share for unit, share in shares.items()}


def _with_spellings(
    values: Mapping[str, str | Sequence[str]] | Sequence[str], known: Mapping[str, tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    """The user's categories, each with its own spellings and those that the vocabulary has for it."""
    given = values if isinstance(values, Mapping) else dict.fromkeys(values, ())
    groups = [(category, *spellings) for category, spellings in known.items()]
    taken = {value.lower() for value in given}  # one category's name can't be a spelling of another
    merged = {}
    for value, own in given.items():
        spellings = [own] if isinstance(own, str) else list(own)
        inherited = next((group for group in groups if value.lower() in group), ())
        spellings += [spelling for spelling in inherited if spelling not in taken]
        merged[value] = tuple(dict.fromkeys(spellings))
    return merged


def _check_range_suits_unit(limits: tuple[float, float], field: Field) -> None:
    """Raise if a range that was given with no unit seems to be in another than the default."""
    if field.typical is None or len(field.units) <= 1:
        return
    low, high = limits
    usual_low, _, usual_high = field.typical
    if low > usual_high or high < usual_low:
        raise ValueError(f"the range {list(limits)} holds no usual value in {field.unit}. Give its unit.")


def _in_unit(field: Field, unit: str) -> Field:
    """The same field with all its quantities in another unit."""
    if field.unit is None or field.unit == unit:
        return dataclasses.replace(field, unit=unit)
    to_old_unit = conversion(unit, field)
    if to_old_unit is None:
        raise ValueError(
            f"{field.concept} is measured in {field.unit}, which can't be converted to {unit}. "
            'If the field is something else, add "concept": None.'
        )
    to_new_unit = to_old_unit.inverse()
    changes: Spec = {"unit": unit}
    for key in _QUANTITIES:
        amounts = getattr(field, key)
        if amounts:
            changes[key] = tuple(float(to_new_unit(amount)) for amount in amounts)
    if field.conversions:  # these lead to the old unit, and must now lead to the new one
        changes["conversions"] = {}
        for other in (field.unit, *field.conversions):
            step = conversion(other, field)
            if step and other != unit:
                onward = step.then(to_new_unit)
                changes["conversions"][other] = (onward.scale, onward.offset)
    return dataclasses.replace(field, **changes)
