"""The facts of `unit_context.toml`: what a source's other columns say about a unit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._field import Field

# What is left of the odds of units that contradict something which holds in every cohort.
CONTRADICTED = 1e-5


@dataclass(frozen=True)
class Ceiling:
    """The value that 95% of nearly every cohort's patients are under."""

    unit: str
    value: float


@dataclass(frozen=True)
class Ratio:
    """Two concepts, of which the first over the second lies within bounds in any cohort."""

    units: Mapping[str, str]  # by concept
    within: Sequence[float]


@dataclass(frozen=True)
class GrowthChart:
    """A measurement's median by age."""

    unit: str
    years: Sequence[float]
    median: Sequence[float]
    within: Sequence[float]  # the multiples of the median between which a real cohort lies
    odds_if_broken: float = CONTRADICTED


@dataclass(frozen=True)
class RivalScale:
    """Another scale of a concept, which can't be converted to its unit."""

    name: str
    share: float  # of tables
    field: Field  # with the scale's typical values
    most: float = math.inf


@dataclass(frozen=True)
class UnitSystems:
    """Two rival sets of units, such as metric and imperial."""

    sides: tuple[frozenset[str], ...]

    def side_of(self, unit: str) -> int | None:
        """The position of the set that has the unit, if either does."""
        for side, units in enumerate(self.sides):
            if unit in units:
                return side
        return None


@dataclass(frozen=True)
class UnitContext:
    """The whole file, which explains each part. Mappings are by concept."""

    coarse_units: Sequence[str]
    child_under: Mapping[str, float]
    units_for_children: Mapping[str, Sequence[str]]
    birth_data: Sequence[str]
    newborn_under: Mapping[str, float]
    newborns: Mapping[str, Field]
    rival_scales: Mapping[str, RivalScale]
    ceilings: Mapping[str, Ceiling]
    systems: Sequence[UnitSystems]
    customs: Sequence[Mapping[str, str]]
    ratios: Sequence[Ratio]
    growth: Mapping[str, GrowthChart]


@cache
def unit_context() -> UnitContext:
    """The facts, read once."""
    data = read_toml(DATA / "unit_context.toml")
    years = data["growth"].pop("years")
    return UnitContext(
        coarse_units=data["coarse"],
        child_under=data["child_under"],
        units_for_children=data["for_children"],
        birth_data=data["birth_data"],
        newborn_under=data["newborn_under"],
        newborns={name: Field(name, "number", **entry) for name, entry in data["newborns"].items()},
        rival_scales={
            name: RivalScale(field=Field(name, "number", typical=entry.pop("typical")), **entry)
            for name, entry in data["rival_scales"].items()
        },
        ceilings={concept: Ceiling(**entry) for concept, entry in data["ceilings"].items()},
        systems=[UnitSystems(tuple(map(frozenset, entry["sides"]))) for entry in data["systems"]],
        customs=[{name: unit for unit, names in each.items() for name in names} for each in data["customs"]],
        ratios=[Ratio(**entry) for entry in data["ratios"]],
        growth={concept: GrowthChart(years=years, **entry) for concept, entry in data["growth"].items()},
    )
