"""Building the matched table from each source's plans."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from skmedtx._utils._columns import Rows, categorical
from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._missing import are_far_codes
from skmedtx.clinical._schema import NOTE, UNIT
from skmedtx.harmonize._columns._dates import as_dates
from skmedtx.harmonize._columns._decoding import CellCounts, Decoded, StatedUnit, decode
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._events._channels import Readings
from skmedtx.harmonize._matching._fitted import Fitted
from skmedtx.harmonize._matching._sketches import Sketch
from skmedtx.harmonize._matching._stacked import Sources, Stacked

_NO_UNIT = -1
_FLOATS = ("number", "boolean")  # the types of field that are held as floats


class _Block(NamedTuple):
    """A field's values in the rows of some sources."""

    values: np.ndarray
    label: str  # of a column that they come from


class Output:
    """The fields' values, held as a block for each group of sources that have the same plans."""

    def __init__(self, fitted: Fitted, stacked: Stacked) -> None:
        self._fitted, self.fields = fitted, fitted.fields()
        self.stacked, self._n_rows = stacked, len(stacked.frame)
        self._blocks: dict[str, dict[Sources, _Block]] = defaultdict(dict)  # by field
        self._unit_indexes: dict[str, np.ndarray] = {}  # by field, each row's index among its `units`
        self.units: dict[str, list[str]] = {}  # by field, those that any row states
        self.counts: dict[str, dict[str, CellCounts]] = {}  # by source and label, unless all are 0
        self.zeros_removed: set[str] = set()  # the fields for which a 0 is a code for a missing value
        self.readings: Readings | None = None  # if the table has events

    def fill_sources(self, plans_by_source: Mapping[str, Mapping[str, Plan]]) -> None:
        """Decode every source's columns."""
        for sources, plans in alike_sources(plans_by_source):
            self._fill(sources, plans)

    def values(self, name: str, sources: Sources) -> np.ndarray:
        """A field's values in one group of `alike_sources`. A category's are positions among its values."""
        if sources in self._blocks[name]:
            return self._blocks[name][sources].values
        return np.full(np.count_nonzero(self.stacked.are_of(sources)), np.nan)

    def _fill(self, sources: Sources, plans: Mapping[str, Plan]) -> None:
        """Decode some sources' columns. Where several feed a field, each row takes the first with a value.

        Those from notes come last.
        """
        present = [label for label, plan in plans.items() if plan.field and self.stacked.has(label)]
        n_feeding = Counter(name for label in present for name in plans[label].field_names)
        for label in sorted(present, key=lambda label: label.endswith(NOTE)):
            plan = plans[label]
            for part in plan.parts:
                field = self.fields[str(part.field)]
                decoded = self._decode(label, part, plan.unit_column, sources)
                if part.missing and 0 in part.missing:
                    self.zeros_removed.add(field.name)
                if part is plan and any(decoded.counts):
                    self._count(label, plan, sources, decoded.counts)
                if n_feeding[field.name] > 1 or label.endswith(NOTE):
                    decoded = _where_missing(decoded, self.values(field.name, sources))
                self._blocks[field.name][sources] = _Block(decoded.values, label)
                for unit, where in decoded.units:
                    self._write_unit(field.name, self.stacked.rows(sources), unit, where)

    def _decode(self, label: str, plan: Plan, unit_label: str | None, sources: Sources) -> Decoded:
        stacked, fitted, name = self.stacked, self._fitted, str(plan.field)
        column = stacked.read(label, sources)
        unit_column = stacked.read(unit_label, sources) if unit_label and stacked.has(unit_label) else None
        decoded = decode(column, plan, self.fields[name], unit_column)
        if column.cells is not None:
            stacked.check_finite(decoded.values, label, sources)
        # A sketch shows only a field's first column, and `"missing": []` keeps every value.
        is_sketched = name in fitted.sketches and name in fitted.lone_labels
        if is_sketched and plan.missing != () and unit_column is None:
            return _without_far_codes(decoded, fitted.sketches[name])
        return decoded

    def _count(self, label: str, plan: Plan, sources: Sources, total: CellCounts) -> None:
        """Note, for each source, the cells that gave no exact value."""
        for source in sources:
            counts = total
            if len(sources) > 1:
                counts = self._decode(label, plan, plan.unit_column, (source,)).counts
            self.counts.setdefault(source, {})[label] = counts

    def _write_unit(self, name: str, rows: Rows, unit: str, where: np.ndarray | None) -> None:
        """State a field's unit for some rows, or for those of them that `where` flags."""
        if name not in self.units:
            self.units[name], self._unit_indexes[name] = [], self._no_units()
        if unit not in self.units[name]:
            self.units[name].append(unit)
        indexes, index = self._unit_indexes[name], self.units[name].index(unit)
        indexes[rows] = index if where is None else np.where(where, index, indexes[rows])

    def _no_units(self) -> np.ndarray:
        return np.full(self._n_rows, _NO_UNIT, np.int16)

    def columns(self, with_units: Collection[str]) -> dict[str, np.ndarray | ExtensionArray]:
        """Each field, and then a column of units for each that has any or is among those `with_units`."""
        # For one row, nearly all fields are other sources'.
        empty = [
            name for name, field in self.fields.items() if name not in self._blocks and field.type in _FLOATS
        ]
        columns: dict[str, Any] = dict.fromkeys(self.fields)
        columns.update(zip(empty, np.full((len(empty), self._n_rows), np.nan), strict=True))
        for name in self.fields.keys() - empty:
            columns[name] = self._column(self.fields[name])
        for name in filter({*self.units, *with_units}.__contains__, self.fields):
            indexes = self._unit_indexes[name] if name in self.units else self._no_units()
            columns[name + UNIT] = categorical(indexes, self.units.get(name, ()))
        return columns

    def _column(self, field: Field) -> np.ndarray | ExtensionArray:
        """A field in all rows. If nothing changed its only source column, it is that one, and no copy."""
        blocks = self._blocks[field.name]
        if len(blocks) == 1 and field.type in _FLOATS:
            ((sources, block),) = blocks.items()
            unchanged = self.stacked.column_of(block.values, block.label, sources)
            if unchanged is not None:
                return unchanged
        values = np.empty(self._n_rows)
        values.fill(np.nan)
        for sources, block in blocks.items():
            values[self.stacked.rows(sources)] = block.values
        if field.type == "category":
            return _as_categories(values, field)
        return as_dates(values) if field.type == "date" else values


def _where_missing(decoded: Decoded, earlier: np.ndarray) -> Decoded:
    """The `earlier` values, filled in from a further column, whose units hold for just those rows."""
    is_new = np.isnan(earlier) & ~np.isnan(decoded.values)
    units = [StatedUnit(unit, is_new if where is None else is_new & where) for unit, where in decoded.units]
    return Decoded(np.where(is_new, decoded.values, earlier), units)


def alike_sources(
    plans_by_source: Mapping[str, Mapping[str, Plan]],
) -> list[tuple[Sources, Mapping[str, Plan]]]:
    """The groups of sources that share their plans, each with those plans."""
    alike = defaultdict(list)
    for source, plans in plans_by_source.items():
        alike[id(plans)].append(source)
    return [(tuple(sources), plans_by_source[sources[0]]) for sources in alike.values()]


def _without_far_codes(decoded: Decoded, sketch: Sketch) -> Decoded:
    """A field that the vocabulary lacks has no range, to stop a 999 that the rows of `fit` didn't have."""
    if sketch.type != "number" or not sketch.quantiles:
        return decoded
    are_codes = are_far_codes(decoded.values, sketch.quantiles[0], sketch.quantiles[-1])
    if are_codes is None:
        return decoded
    counts = decoded.counts._replace(missing=decoded.counts.missing + int(are_codes.sum()))
    return Decoded(np.where(are_codes, np.nan, decoded.values), decoded.units, counts)


def _as_categories(positions: np.ndarray, field: Field) -> pd.Categorical:
    smallest = np.int8 if len(field.values) < np.iinfo(np.int8).max else np.int32
    indexes = np.fmax(positions, -1).astype(smallest)  # NaN becomes -1
    return categorical(indexes, field.values, field.ordered)
