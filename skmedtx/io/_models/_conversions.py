"""The conversions of units that a model relies on, which belong to the release and not to the model.

A model keeps each field's type, unit, range and categories. A later release could still correct a molar
mass or a factor, so the file keeps the factors too, and loading says if any has changed.
"""

import math
from collections.abc import Iterator

from sklearn.base import BaseEstimator

from skmedtx._utils._nested import fitted_parts
from skmedtx._utils._warning import warn
from skmedtx.clinical._field import Field
from skmedtx.clinical._resolve import resolve
from skmedtx.clinical._units import conversion
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._units._converter import SimilarityUnitConverter

Conversions = dict[str, dict[str, list[float]]]  # by field and unit, the scale and the offset


def conversions_of(model: BaseEstimator) -> Conversions:
    """How each unit that is in use for a field, in general or in a source, becomes the field's own."""
    found: Conversions = {}
    for field, units in _fields(model):
        steps = {unit: conversion(unit, field) for unit in sorted(units - {field.unit})}
        found[field.name] = {unit: [step.scale, step.offset] for unit, step in steps.items() if step}
    return {name: own for name, own in found.items() if own}


def warn_of_changes(model: BaseEstimator, saved: Conversions, release: str) -> None:
    """Warn if this release converts any unit otherwise than the one that saved the model."""
    changed = []
    for field, _ in _fields(model):
        for unit, then in saved.get(field.name, {}).items():
            now = conversion(unit, field)
            if now is None or not all(map(math.isclose, then, (now.scale, now.offset))):
                changed.append(f"{field.name!r} from {unit}")
    if changed:
        message = (
            f"This release converts {', '.join(changed)} otherwise than skmedtx {release}, which saved the "
            "model. Risks that rest on those values will differ, so validate the model again."
        )
        warn(message, DataWarning)


def _fields(model: BaseEstimator) -> Iterator[tuple[Field, set[str]]]:
    for step in fitted_parts(model):
        if isinstance(step, SimilarityUnitConverter):
            for name, spec in step.fields_.items():
                field = resolve(name, spec)
                of_sources = [own.get(name) for own in step.units_.values()]
                if field.unit:
                    yield field, {*field.units, *(unit for unit in of_sources if isinstance(unit, str))}
