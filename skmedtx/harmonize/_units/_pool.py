"""The sampled rows of all sources, in so far as their units are known: what a column is compared with."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from skmedtx.clinical._plausibility import ColumnUnit, to_field_unit
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._quantiles import LEVELS
from skmedtx.harmonize._units._records import SourceNumbers
from skmedtx.harmonize._units._similarity import Patients, evenly

_REFERENCE_ROWS = 5000  # shared evenly among the other sources, so that a large one doesn't drown the rest


class Pool:
    """Values in their fields' units. A source's column joins once its unit is found."""

    def __init__(self, sources: Mapping[str, SourceNumbers]) -> None:
        self._sources = sources
        self._numbers = {name: dict(source.converted) for name, source in sources.items()}
        self._unitless: dict[str, Mapping[str, np.ndarray]] = {}  # read only if similar patients are sought
        self.holders: dict[str, list[str]] = defaultdict(list)  # the sources that have each number
        for name, source in sources.items():
            for column in source.columns:
                self.holders[column].append(name)

    def add(self, source: str, column: str, unit: ColumnUnit) -> None:
        """Convert the values that state no unit, and add them to those that do."""
        numbers = self._sources[source].columns[column]
        converted = to_field_unit(numbers.sample, unit, numbers.field)
        self._numbers[source][column] = np.where(np.isnan(converted), self.values(source, column), converted)

    def values(self, source: str, column: str) -> np.ndarray:
        """One source's column, which is NaN where the unit is not known yet."""
        return self._numbers[source][column]

    def columns_of(self, source: str) -> dict[str, np.ndarray]:
        """Every column that a source has, of any type."""
        if source not in self._unitless:
            self._unitless[source] = self._sources[source].read_unitless()
        return {**self._numbers[source], **self._unitless[source]}

    def unconverted(self, source: str, column: str, others: Sequence[str]) -> Patients:
        """A source's rows, with the column as it was typed."""
        sample = self._sources[source].columns[column].sample
        return Patients(sample, self._table(source, np.arange(len(sample)), others))

    def reference(self, column: str, others: Sequence[str], among: Collection[str]) -> Patients:
        """Rows of some sources in which the column is known."""
        parts = [np.empty((0, 1 + len(others)))]
        for source, rows in self._known_rows(column, among):
            parts.append(self._table(source, rows, [column, *others]))
        stacked = np.concatenate(parts)
        return Patients(stacked[:, 0], stacked[:, 1:])

    def _table(self, source: str, rows: np.ndarray, columns: Sequence[str]) -> np.ndarray:
        own = self.columns_of(source)
        table = np.full((len(rows), len(columns)), np.nan)
        for position, column in enumerate(columns):
            if column in own:
                table[:, position] = own[column][rows]
        return table

    def reference_values(self, column: str) -> np.ndarray:
        """The column's values in the `reference` of all sources, without the cost of the other columns."""
        parts = [
            self.values(source, column)[rows] for source, rows in self._known_rows(column, self._sources)
        ]
        return np.concatenate([np.empty(0), *parts])

    def _known_rows(self, column: str, among: Collection[str]) -> Iterator[tuple[str, np.ndarray]]:
        """Each source's share of the reference, as positions in its sample."""
        rows_per_source = _REFERENCE_ROWS // max(len(among), 1) + 1
        for source in self.holders[column]:
            if source in among:
                known = np.flatnonzero(~np.isnan(self.values(source, column)))
                yield source, known[evenly(len(known), rows_per_source)]

    def quantiles(self, columns: Iterable[str]) -> dict[str, list[float]]:
        """A summary of each column that has values, for a later source to be compared with."""
        summaries = {}
        for column in columns:
            parts = [self.values(source, column) for source in self.holders[column]]
            numbers = Distribution.of(np.concatenate([np.empty(0), *parts]))
            if numbers.size:
                summaries[column] = numbers.quantiles(LEVELS).tolist()
        return summaries
