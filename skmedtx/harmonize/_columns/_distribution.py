"""A column's numbers in summary."""

from collections.abc import Collection, Iterator

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._missing import SHORT_CODES, missing_codes
from skmedtx.clinical._plausibility import UnitCandidate, unit_candidates

_GRID_SIZE = 201  # quantiles, which stand in for any number of rows at a fixed cost
_GRID = (np.arange(_GRID_SIZE) + 0.5) / _GRID_SIZE
_MIDDLE = 0.5

_LONG_TAIL = 5  # the high end of a field's typical values over their median, as for CRP and troponin

# A code such as 99 that is usual for its field is a value, up to this share of the rows...
_MOST_REAL_SHARE = 0.05
_NEAR_RATIO = 1.25  # ...and this many times the greatest other value, which also rules out another unit.
_TAIL_RATIO = 10  # as far as one patient may be past all others, where the field has a long tail


class Distribution:
    """Each distinct number, in order, and how many rows hold it. It unpacks as those two.

    Every candidate and every stage asks the same of a column, so each answer is worked out once.
    """

    def __init__(self, values: np.ndarray, counts: np.ndarray) -> None:
        self.values, self.counts = values, counts
        self._ends = counts.cumsum()
        self.size = int(self._ends[-1]) if len(counts) else 0  # the number of rows
        self._grid: np.ndarray | None = None
        self._codes: dict[tuple[float | None, bool], list[float]] = {}
        self._units: dict[tuple[Field, str | None], tuple[UnitCandidate, ...]] = {}
        self._without: dict[tuple[float, ...], Distribution] = {}

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.values, self.counts))

    @classmethod
    def of(cls, values: np.ndarray, counts: np.ndarray | None = None) -> "Distribution":
        """From rows that may be missing, or else from values that may repeat, each with its count."""
        if counts is not None:
            distinct, positions = np.unique(values, return_inverse=True)
            return cls(distinct, np.bincount(positions, counts, len(distinct)).astype(np.intp))
        ranked = np.sort(values)
        ranked = ranked[: ranked.searchsorted(np.inf, "right")]  # NaN sorts last
        if not len(ranked):
            return cls(ranked, np.zeros(0, np.intp))
        starts_a_run = np.concatenate(([True], ranked[1:] != ranked[:-1], [True]))
        edges = starts_a_run.nonzero()[0]
        return cls(ranked[edges[:-1]], edges[1:] - edges[:-1])

    def is_whole(self) -> bool:
        return bool((self.values == np.rint(self.values)).all())

    def is_codes(self, most: int) -> bool:
        """Whether these are at `most` a few whole numbers, from -1 up to twice that many."""
        if not 0 < len(self.values) <= most:
            return False
        return bool(self.values[0] >= -1 and self.values[-1] <= 2 * most and self.is_whole())

    def without(self, codes: Collection[float]) -> "Distribution":
        if not codes:
            return self
        key = tuple(codes)
        if key not in self._without:
            keep = np.logical_and.reduce([self.values != code for code in codes])
            self._without[key] = Distribution(self.values[keep], self.counts[keep])
        return self._without[key]

    def missing_codes(self, field: Field | None = None) -> list[float]:
        """The values that stand for a missing one. A field's range may show that 0 does too."""
        lowest = field.range[0] if field and field.range else None
        if not self.size or self.values[0] > 0:
            lowest = None  # which then has nothing to rule out
        key = (lowest, bool(field and _has_long_tail(field)))
        if key not in self._codes:
            self._codes[key] = missing_codes(self.values, self.counts, *key)
        codes = list(self._codes[key])
        if field is None or not codes:
            return codes
        others = self.without(codes)
        return [code for code in codes if not self._is_plausible(code, others, field)]

    def _is_plausible(self, code: float, others: "Distribution", field: Field) -> bool:
        """Whether a short code that stands out could well be a few patients' real value."""
        if code not in SHORT_CODES or not (field.typical and field.range and others.size):
            return False
        n_rows, greatest = self.counts[self.values.searchsorted(code)], others.values[-1]
        if n_rows == 1 and _has_long_tail(field):
            return bool(code <= min(field.range[1], _TAIL_RATIO * greatest))
        is_near = code <= min(field.typical[-1], _NEAR_RATIO * greatest)
        return bool(is_near and n_rows <= _MOST_REAL_SHARE * self.size)

    def without_missing_codes(self, field: Field | None = None) -> "Distribution":
        return self.without(self.missing_codes(field))

    def quantiles(self, levels: np.ndarray | None = None) -> np.ndarray:
        """The values at some levels from 0 to 1: by default an even grid, which callers must not change."""
        if levels is not None:
            return self.values[self._ends.searchsorted(levels * self._ends[-1])]
        if self._grid is None:
            self._grid = self.quantiles(_GRID)
        return self._grid

    def in_each_unit(self, field: Field, unit: str | None = None) -> tuple[UnitCandidate, ...]:
        """A field's units in which some values are possible. A stated `unit` is the only one tried."""
        if (field, unit) not in self._units:
            self._units[field, unit] = tuple(unit_candidates(self.quantiles(), field, unit))
        return self._units[field, unit]

    def quantile(self, level: float) -> float:
        return float(self.values[self._ends.searchsorted(level * self._ends[-1])])

    def median(self) -> float:
        return self.quantile(_MIDDLE)

    def mean(self) -> float:
        return float(self.values @ self.counts / self.size)


def _has_long_tail(field: Field) -> bool:
    return field.typical is not None and field.typical[2] >= _LONG_TAIL * field.typical[1] > 0
