"""The unit of a field with no typical values, going by its range and by the other sources."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import ColumnUnit, possible_range, usual_units
from skmedtx.clinical._units import conversion, simple_units
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._quantiles import MEDIAN, USUAL_FACTORS, matching_factors, overlap
from skmedtx.harmonize._units._records import AGREES, AS_IT_IS, Finding

ENOUGH_VALUES = 20  # that both sides need before their agreement is believed
_UNMISTAKABLE_FACTOR = 50  # no difference between populations explains a factor this large
_MOST_CANDIDATES = 6  # that a doubt lists
_NO_SIGN = "no sign of another unit"


class Summary(NamedTuple):
    """A column in brief."""

    quantiles: np.ndarray  # at `LEVELS`
    n_values: int


def compare(field: Field, own: Summary, reference: Summary | None) -> Finding:
    """Find a column's unit. `reference` is the field in the sources that are settled, if any are."""
    low, high = possible_range(field)
    # The user chose this field's unit for their data. A concept's default is just one of its units.
    if not field.concept and low <= own.quantiles[MEDIAN] <= high:
        return _unless_others_disagree(field, own, reference)
    return _as_logarithm(field, own) or _among_possible_units(field, own, reference)


def _unless_others_disagree(field: Field, own: Summary, reference: Summary | None) -> Finding:
    """The field's own unit, unless the values are unlike the reference, and like it in another unit."""
    field_unit = field.unit or AS_IT_IS
    if reference is None or overlap(own.quantiles, reference.quantiles):
        return Finding(field_unit, _NO_SIGN)
    possible = _units_in_range(field, own)
    factors = matching_factors(own.quantiles, reference.quantiles, possible)
    if not factors:
        return Finding(field_unit, _NO_SIGN)
    is_unmistakable = max(factors[0], 1 / factors[0]) >= _UNMISTAKABLE_FACTOR
    if is_unmistakable and _is_clear(factors, own, reference):
        return Finding(possible[factors[0]], AGREES)
    return _doubt([field_unit, *(possible[factor] for factor in factors)])


def _as_logarithm(field: Field, own: Summary) -> Finding | None:
    """The finding for values that are small enough to be logarithms, if the field is ever given so."""
    _, high = possible_range(field)
    for usual in usual_units(field):
        if usual.convert.logarithm == "from" and usual.convert(own.quantiles[-1]) <= high:
            if (own.quantiles % 1).any():  # a count is whole
                return Finding(usual.unit, "small values with decimals")
            return _doubt([field.unit or AS_IT_IS, usual.unit])
    return None


def _among_possible_units(field: Field, own: Summary, reference: Summary | None) -> Finding:
    """The only unit that the range allows, or else the only one that agrees with the reference."""
    possible = _units_in_range(field, own)
    units = list(possible.values())
    if len(units) == 1:
        return Finding(units[0], "no other unit is possible")
    if reference is not None:
        factors = matching_factors(own.quantiles, reference.quantiles, possible)
        # A concept with no typical values, such as hCG, differs between cohorts by any factor.
        if not field.concept and _is_clear(factors, own, reference):
            return Finding(possible[factors[0]], AGREES)
        units = [possible[factor] for factor in factors] or units
    return _doubt(units or [field.unit or AS_IT_IS])


def _is_clear(factors: list[float], own: Summary, reference: Summary) -> bool:
    """Whether just one factor agrees, on enough values."""
    return len(factors) == 1 and min(own.n_values, reference.n_values) >= ENOUGH_VALUES


def _doubt(candidates: list[ColumnUnit]) -> Finding:
    return Finding.doubt(candidates[:_MOST_CANDIDATES])


def _units_in_range(field: Field, own: Summary) -> dict[float, ColumnUnit]:
    """The units under which a column's median is possible, by factor."""
    low, high = possible_range(field)
    median = own.quantiles[MEDIAN]
    return {
        factor: unit for factor, unit in _units_by_factor(field).items() if low <= median * factor <= high
    }


@lru_cache(maxsize=1024)
def _units_by_factor(field: Field) -> dict[float, ColumnUnit]:
    """Each unit that the field could have come in, by the factor that converts it."""
    if field.concept:
        linear = [usual for usual in usual_units(field) if usual.convert.logarithm != "from"]
        return {usual.convert.scale: usual.unit for usual in linear}
    if not field.unit:
        return {factor: factor for factor in USUAL_FACTORS}
    in_use = [unit for concept in vocabulary().values() for unit in concept.units]
    units: dict[float, ColumnUnit] = {}
    for unit in (*in_use, *simple_units()):
        convert = conversion(unit, field)
        if convert is not None and not convert.offset:
            units.setdefault(convert.scale, unit)
    return units
