"""Reading a stacked table's columns for any group of its sources."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from skmedtx._utils._columns import Rows
from skmedtx._utils._tables import SourceCounter, rows_by_code, source_rows
from skmedtx.clinical._schema import SOURCE
from skmedtx.harmonize._columns._disclosure import with_rare_cells_once
from skmedtx.harmonize._columns._raw import Column, Reader, check_finite

Sources = tuple[str, ...]


class Stacked:
    """A table of stacked sources. A group's rows stay in the table's order, and are read only once."""

    def __init__(self, frame: pd.DataFrame, patients: np.ndarray | None = None) -> None:
        self.frame = frame
        self._patients = patients  # of each row, if any patient has several
        self.reader = Reader(frame)
        self.rows_by_source = source_rows(frame)
        self._rows: dict[Sources, Rows] = {}
        self._columns: dict[tuple[str, Sources], Column] = {}

    def count_cells(self) -> dict[str, dict[str, int]]:
        """For each source, the labels under which it has any value, and how many it has."""
        return self._n_cells

    @cached_property
    def _n_cells(self) -> dict[str, dict[str, int]]:
        labels = [label for label in self.reader.labels if label != SOURCE]
        counter = SourceCounter(self.rows_by_source.values())
        counts = np.zeros((len(labels), len(self.rows_by_source)), np.intp)
        for span in self.reader.spans(len(labels)):
            counts[span] = counter.count(self.reader.filled(labels[span]))
        n_cells = {}
        for source, own in zip(self.rows_by_source, counts.T, strict=True):
            n_cells[source] = {labels[position]: int(own[position]) for position in own.nonzero()[0].tolist()}
        return n_cells

    def labels_with_values(self, source: str, but: Collection[str] = ()) -> list[str]:
        """The columns that are not wholly missing in a source's rows, `but` those named."""
        if all(label in but or label == SOURCE for label in self.reader.labels):
            return []
        return [label for label in self._n_cells[source] if label not in but]

    @cached_property
    def _n_sources_with_values(self) -> Counter[str]:
        return Counter(label for own in self._n_cells.values() for label in own)

    def column_of(self, values: np.ndarray, label: str, sources: Sources) -> np.ndarray | None:
        """The table's own column, if it holds just these values in the sources' rows, and none elsewhere."""
        column = self.reader.shared_view(label)
        if column is None:
            return None
        if len(values) < len(column):
            n_with_values = sum(label in self._n_cells[source] for source in sources)
            if n_with_values < self._n_sources_with_values[label]:
                return None
        if np.may_share_memory(values, column):
            return column
        own_bits = column[self.rows(sources)].view(np.int64)  # so that NaN equals NaN
        return column if np.array_equal(values.view(np.int64), own_bits) else None

    def rows(self, sources: Sources) -> Rows:
        """The positions of some sources' rows."""
        if len(sources) == 1:
            return self.rows_by_source[sources[0]]
        if sources not in self._rows:
            self._rows[sources] = self._joined_rows(sources)
        return self._rows[sources]

    def _joined_rows(self, sources: Sources) -> Rows:
        if len(sources) == len(self.rows_by_source):
            return slice(0, len(self.frame))
        parts = [self.rows_by_source[source] for source in sources]
        slices = [part for part in parts if isinstance(part, slice)]
        if len(slices) == len(parts) and all(first.stop == then.start for first, then in pairwise(slices)):
            return slice(slices[0].start, slices[-1].stop)
        return np.flatnonzero(self.are_of(sources))

    def are_of(self, sources: Collection[str]) -> np.ndarray:
        """A flag for each of the table's rows: whether it is from one of the sources."""
        flags = np.zeros(len(self.frame), bool)
        for source in sources:
            flags[self.rows_by_source[source]] = True
        return flags

    def counter(self, sources: Sources) -> SourceCounter:
        """What counts by source, among some sources' rows."""
        positions = np.zeros(len(self.frame), np.intp)
        for position, source in enumerate(sources):
            positions[self.rows_by_source[source]] = position
        return SourceCounter(rows_by_code(positions[self.rows(sources)]))

    def has(self, label: str) -> bool:
        return label in self.reader.labels

    def read(self, label: str, sources: Sources) -> Column:
        """Some sources' rows of a column."""
        if (label, sources) not in self._columns:
            column = self.reader.read(label, self.rows(sources))
            if column.cells is None:
                self.check_finite(column.data, label, sources)
            self._columns[label, sources] = column
        return self._columns[label, sources]

    def read_to_learn(self, label: str, sources: Sources) -> Column:
        """The same, but a cell that few patients hold counts once for each."""
        column = self.read(label, sources)
        if self._patients is None:
            return column
        return with_rare_cells_once(column, self._patients[self.rows(sources)])

    def read_own(self, label: str, source: str) -> Column:
        """One source's rows of a column, for a caller that needs them only once."""
        return self.reader.read(label, self.rows_by_source[source])

    def check_finite(self, values: np.ndarray, label: str, sources: Sources) -> None:
        """Raise if a value is infinite, and name its source. There is one for each of the sources' rows."""
        if np.count_nonzero(np.isinf(values)):  # for one row, several times faster than `any`
            for source in sources:
                check_finite(values[self.are_of([source])[self.rows(sources)]], source, label)
