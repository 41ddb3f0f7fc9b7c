"""Planning a format's columns once, on all its rows, and again for the sources that leave it for a column."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import compress

import numpy as np

from skmedtx._utils._tables import SourceCounter
from skmedtx.harmonize._columns._raw import Column
from skmedtx.harmonize._columns._screening import is_named_as_identifier, why_unusable
from skmedtx.harmonize._columns._source_column import SourceColumn, read_columns
from skmedtx.harmonize._columns._unit_columns import attach_unit_columns
from skmedtx.harmonize._matching._coding_plans import sources_with_own_coding
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._departures import (
    ROWS_FOR_EVIDENCE,
    are_plainly_alike,
    departing_sources,
    has_own_missing_code,
)
from skmedtx.harmonize._matching._durations import sources_on_other_scales, with_durations
from skmedtx.harmonize._matching._formats import with_formats_field
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._settings import Settings
from skmedtx.harmonize._matching._stacked import Sources, Stacked
from skmedtx.harmonize._matching._stages import match_and_plan

CellsBySource = Mapping[str, Mapping[str, int]]  # how many values each source has under each of its labels


class FormatPlanner:
    """Plans the columns of one format."""

    def __init__(
        self, sources: Sources, stacked: Stacked, n_cells: CellsBySource, settings: Settings, context: Context
    ) -> None:
        self._sources, self._stacked, self._n_cells = sources, stacked, n_cells
        self._settings, self._context = settings, context
        having = defaultdict(list)
        for source in sources:
            for label in n_cells[source]:
                having[label].append(source)
        in_order = sorted(having, key=stacked.reader.position.__getitem__)
        self._having = {label: tuple(having[label]) for label in in_order}
        # By label, each source that left, and the first of those that left in the same way.
        self._left: dict[str, dict[str, str]] = defaultdict(dict)

    def plan(self) -> list[PlannedColumn]:
        """The format's own columns, and then those for which some of its sources left it."""
        if len(self._sources) == 1:
            return match_and_plan(self._read(self._sources), self._context)
        for label in self._having:
            self._leave(label, self._settings.stated_otherwise(label, self._having[label]))
        table = self._read(self._sources)
        counter = self._stacked.counter(self._sources)
        varied = [column for column in table if not are_plainly_alike(column, counter)]
        have_left = [self._leave_by_missing_code(column, counter) for column in table]
        have_left += map(self._leave_by_cells, varied)
        if any(have_left):
            table = self._read(self._sources)
        shared = match_and_plan(table, self._context)
        if self._leave_by_coding(shared):
            shared = match_and_plan(self._read(self._sources), self._context)

        own = []
        for sources in self._groups_that_left():
            own += self._plan_own_columns(sources, shared)
        return [*_without_sources_of(own, shared), *own]

    def _leave(self, label: str, groups: Iterable[Sequence[str]]) -> bool:
        """Note the groups of sources that leave the format for a column. Returns whether there are any."""
        leaving = {source: group[0] for group in groups for source in group}
        if leaving:
            self._left[label] |= leaving
        return bool(leaving)

    def _leave_by_missing_code(self, column: SourceColumn, counter: SourceCounter) -> bool:
        leaving = list(compress(self._sources, has_own_missing_code(column, counter)))
        if len(leaving) == len(column.sources) or column.is_from_notes:
            return False
        return self._leave(column.label, [[source] for source in leaving])

    def _leave_by_cells(self, column: SourceColumn) -> bool:
        label, profile = column.label, column.profile
        if len(column.sources) == 1 or column.is_from_notes:
            return False
        timed = with_durations(column)
        if not timed.clock and (is_named_as_identifier(label, profile) or why_unusable(profile)):
            return False
        columns = {source: self._stacked.read_own(label, source) for source in column.sources}
        if timed.clock:
            return self._leave(label, sources_on_other_scales(columns, timed.has_unsure_clock))
        n_cells = {source: self._n_cells[source][label] for source in column.sources}
        return self._leave(label, departing_sources(columns, n_cells))

    def _leave_by_coding(self, shared: Sequence[PlannedColumn]) -> bool:
        """A source leaves if its own measurements give its codes a meaning that the format's don't have."""
        has_left = False
        for planned in shared:
            label = planned.column.label
            large = [
                each for each in planned.column.sources if self._n_cells[each][label] >= ROWS_FOR_EVIDENCE
            ]
            if len(planned.column.sources) > 1:
                groups = sources_with_own_coding(planned, shared, large, self._stacked.read_own)
                has_left |= self._leave(label, groups)
        return has_left

    def _groups_that_left(self) -> list[Sources]:
        """The sources that left for the same columns, in the same way."""
        groups = defaultdict(list)
        for source in self._sources:
            ways = tuple((label, left[source]) for label, left in self._left.items() if source in left)
            if ways:
                groups[ways].append(source)
        return [tuple(sources) for sources in groups.values()]

    def _plan_own_columns(self, sources: Sources, shared: Sequence[PlannedColumn]) -> list[PlannedColumn]:
        """Match some sources' table on their own rows, and keep the columns for which they left."""
        labels = {label for label, left in self._left.items() if sources[0] in left}
        shared_plans = {planned.column.label: planned.plan for planned in shared}
        table = [with_formats_field(each, shared_plans) for each in self._read(sources, as_the_format=False)]
        planned = match_and_plan(table, self._context)

        # Another column may have lost its field to one of these.
        taken = {name for each in planned if each.column.label in labels for name in each.plan.field_names}
        labels.update(label for label, plan in shared_plans.items() if not taken.isdisjoint(plan.field_names))
        return [each.as_departure() for each in planned if each.column.label in labels]

    def _read(self, sources: Sources, as_the_format: bool = True) -> list[SourceColumn]:
        """Some sources' table. `as_the_format`, a column has no values of the sources that left for it."""
        values, having, members = {}, {}, set(sources)
        for label, all_having in self._having.items():
            left = self._left.get(label, {}) if as_the_format else {}
            own = tuple(source for source in all_having if source in members and source not in left)
            if own:
                having[label] = own
                values[label] = self._values(label, sources, left)
        columns = read_columns(values, having)
        return attach_unit_columns(self._settings.annotate(columns))

    def _values(self, label: str, sources: Sources, but: Collection[str]) -> Column:
        column = self._stacked.read_to_learn(label, sources)
        if not but:
            return column
        is_left_out = self._stacked.are_of(but)[self._stacked.rows(sources)]
        data = np.where(is_left_out, np.nan if column.cells is None else -1, column.data)
        return Column(data, column.cells).take(slice(None))._replace(patients=column.patients)


def _without_sources_of(own: Sequence[PlannedColumn], shared: Sequence[PlannedColumn]) -> list[PlannedColumn]:
    """The format's columns, each for just the sources that have no plan of their own for it."""
    with_own_plan: dict[str, set[str]] = defaultdict(set)
    for planned in own:
        with_own_plan[planned.column.label].update(planned.column.sources)
    kept = []
    for planned in shared:
        others = with_own_plan.get(planned.column.label)
        if others:
            planned = planned.for_sources(
                tuple(each for each in planned.column.sources if each not in others)
            )
        if planned.column.sources:
            kept.append(planned)
    return kept
