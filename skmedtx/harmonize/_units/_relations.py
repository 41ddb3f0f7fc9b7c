"""What holds between a patient's measurements in any cohort, and so tells their units."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._formulas import Formula, formulas
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._units._context import CONTRADICTED, Ceiling, GrowthChart, Ratio, unit_context

Values = Mapping[str, np.ndarray]  # by concept, with the rows along the last axis

_UNLIKELY = 0.005  # what is left of the odds of units that break a relation which only most cohorts keep
_FORMULA_WITHIN = (0.9, 1.1)  # rounding, and variants of a formula, move its result by less than a tenth
_BMI_WITHIN = (11, 65)  # the medians of premature newborns and of the heaviest clinic
_CHILD_WEIGHT_WITHIN = (0.55, 1.5)  # cohorts of children stray less from the chart than those of adults
_CEILING_CENTILE = 0.95
_CEILING_SLACK = 0.03  # the ceiling is already generous
_ANY_POSITIVE = 1e-9  # a lower bound that has a logarithm


@dataclass(frozen=True)
class Relation:
    """A quantity of each row, whose median stays within bounds if the columns' units are right."""

    units: Mapping[str, str]  # in which it takes each concept
    quantity: Callable[[Values], np.ndarray]
    within: Sequence[float]
    odds_if_broken: float = CONTRADICTED
    centile: float = 0.5  # of the quantity, if that is bounded instead of the median
    slack: float = 0.08  # how far beyond the bounds, as a share, the odds start to fall

    def odds(self, values: Values) -> np.ndarray:
        """About 1 where the relation holds, falling to `odds_if_broken`. The rows' axis is reduced."""
        with np.errstate(all="ignore"):  # a wrong unit may give a formula no result
            ordered = np.sort(self.quantity(values), axis=-1)
            observed = np.log(ordered[..., int(ordered.shape[-1] * self.centile)])
        low, high = map(math.log, self.within)
        beyond = np.fmax(low - observed, 0) + np.fmax(observed - high, 0)
        return np.exp(-((beyond / self.slack) ** 2) / 2) + self.odds_if_broken

    def odds_of_medians(self, medians: Mapping[str, float], fields: Mapping[str, Field]) -> float:
        """The odds for a patient who has each concept's median, which is in its field's unit."""
        values = {}
        for concept, unit in self.units.items():
            to_field_unit = conversion(unit, fields[concept])
            assert to_field_unit is not None  # a concept's field has a unit of the concept
            values[concept] = to_field_unit.inverse()(np.array([medians[concept]]))
        return float(self.odds(values))


@cache
def relations() -> list[Relation]:
    """Every relation that is known."""
    context = unit_context()
    return [
        Relation({"weight": "kg", "height": "m"}, _bmi, _BMI_WITHIN),
        *(_growth_relation(concept, chart) for concept, chart in context.growth.items()),
        Relation({"age": "year", "weight": "kg"}, _childs_weight_for_age, _CHILD_WEIGHT_WITHIN, _UNLIKELY),
        *(_ceiling_relation(concept, ceiling) for concept, ceiling in context.ceilings.items()),
        *map(_ratio_relation, context.ratios),
        *map(_formula_relation, formulas().values()),
    ]


def _bmi(values: Values) -> np.ndarray:
    return values["weight"] / values["height"] ** 2


def _for_age(concept: str, values: Values) -> np.ndarray:
    """A measurement as a multiple of the median for each patient's age."""
    chart = unit_context().growth[concept]
    return values[concept] / np.interp(values["age"], chart.years, chart.median)


def _childs_weight_for_age(values: Values) -> np.ndarray:
    """Adults count as being right on the chart."""
    is_child = values["age"] < unit_context().child_under["age"]
    return np.where(is_child, _for_age("weight", values), 1)


def _growth_relation(concept: str, chart: GrowthChart) -> Relation:
    units = {"age": "year", concept: chart.unit}
    return Relation(units, lambda values: _for_age(concept, values), chart.within, chart.odds_if_broken)


def _ceiling_relation(concept: str, ceiling: Ceiling) -> Relation:
    return Relation(
        units={concept: ceiling.unit},
        quantity=lambda values: values[concept],
        within=(_ANY_POSITIVE, ceiling.value),
        odds_if_broken=_UNLIKELY,
        centile=_CEILING_CENTILE,
        slack=_CEILING_SLACK,
    )


def _ratio_relation(ratio: Ratio) -> Relation:
    numerator, denominator = ratio.units
    return Relation(ratio.units, lambda values: values[numerator] / values[denominator], ratio.within)


def _formula_relation(formula: Formula) -> Relation:
    """The formula's first term as recorded, over what the other terms make it."""
    first = next(iter(formula.terms))
    units = {concept: term.unit for concept, term in formula.terms.items()}
    return Relation(units, lambda values: values[first] / formula.solve(first, values), _FORMULA_WITHIN)
