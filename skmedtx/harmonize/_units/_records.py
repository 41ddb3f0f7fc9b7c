"""What is known of one source's column at each stage: its numbers, the finding, and the plan."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import ColumnUnit, to_field_unit
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._quantiles import LEVELS, MEDIAN

AS_IT_IS = 1.0  # the factor of a column that needs no conversion, and has no unit to name

# Reasons that other modules look for. The report shows them.
GIVEN = "given"
IN_DOUBT = "more than one unit is plausible"
# A doubt with no candidates, since any one unit would be wrong for some rows.
PART_WAY = "in one unit in the first rows and in another in the last, so stack them as two sources"
AGREES = "agrees with the other sources"

PlainUnit = str | list[str] | float | None  # a `ColumnUnit` as JSON holds it, or None for a doubt


class Census(NamedTuple):
    """One source's column in brief, which is cheap to take for any number of sources."""

    stated: Mapping[str, int]  # how many values state each unit
    n_unstated: int
    quantiles: np.ndarray  # at `LEVELS`, of the values that state no unit, or else of those in `sole_unit`
    n_described: int  # sampled values that the quantiles rest on
    decimals: list[int] | None  # of the lowest values, of all, and of the highest. Format 1 kept none.

    @property
    def sole_unit(self) -> str | None:
        """The unit that every value states, if they state the same."""
        return next(iter(self.stated)) if len(self.stated) == 1 and not self.n_unstated else None


SourceCensus = Mapping[str, Census]  # the numbers in which a source has any values


@dataclass(frozen=True, eq=False)
class ColumnNumbers:
    """One source's values of one number."""

    field: Field
    stated: Mapping[str, int]  # how many values state each unit
    unstated: Distribution  # the values that state none, without the codes for a missing value
    sample: np.ndarray  # the source's sampled rows as they were typed, with NaN where a unit is stated

    @property
    def needs_unit(self) -> bool:
        return len(self.unstated.values) > 0

    @property
    def median(self) -> float:
        """Of the values that state no unit."""
        return float(self.unstated.quantiles(LEVELS)[MEDIAN])

    @property
    def commonest_stated(self) -> str | None:
        return max(self.stated, key=self.stated.__getitem__, default=None)


@dataclass(frozen=True, eq=False)
class SourceNumbers:
    """All that the search for units sees of one source."""

    n_rows: int
    columns: Mapping[str, ColumnNumbers]  # the numbers in which it has any values
    converted: Mapping[str, np.ndarray]  # their sampled rows, with NaN where no unit is stated
    read_unitless: Callable[[], Mapping[str, np.ndarray]]  # those rows' booleans, and categories as codes


@dataclass(frozen=True)
class Finding:
    """The unit of the values that state none, and why."""

    unit: ColumnUnit | None  # None is a doubt
    reason: str
    candidates: tuple[ColumnUnit, ...] = ()  # the likeliest first
    probability: float | None = None  # of the likeliest
    estimate: float | None = None  # of the factor, by similar patients

    @classmethod
    def doubt(cls, candidates: Iterable[ColumnUnit]) -> Self:
        """The finding that no one unit can be chosen."""
        return cls(None, IN_DOUBT, tuple(candidates) or (AS_IT_IS,))

    @property
    def likeliest(self) -> PlainUnit:
        """The unit to suggest, if there is one."""
        return to_plain(self.unit or next(iter(self.candidates), None))


Findings = Mapping[str, Mapping[str, Finding]]  # by source and column


@dataclass(frozen=True)
class Plan:
    """How to convert the values that state no unit. It is the same for a row alone as in any batch."""

    field: Field
    unit: ColumnUnit | None  # None leaves them empty

    def convert(self, values: np.ndarray) -> np.ndarray:
        if self.unit is None:
            return np.full(len(values), np.nan)
        return to_field_unit(values, self.unit, self.field)


def to_plain(unit: ColumnUnit | None) -> PlainUnit:
    return list(unit) if isinstance(unit, tuple) else unit


def from_plain(unit: PlainUnit) -> ColumnUnit | None:
    return tuple(unit) if isinstance(unit, list) else unit
