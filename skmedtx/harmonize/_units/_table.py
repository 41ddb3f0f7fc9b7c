"""LabelMatcher's output as the converter reads it: numbers, and the units that some of their rows state."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from skmedtx._utils._cells import MISSING, Cells
from skmedtx._utils._columns import Rows, categorical, has_numbers
from skmedtx._utils._record import FieldRecords, TableRecord
from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._missing import missing_codes
from skmedtx.clinical._plausibility import to_field_unit
from skmedtx.clinical._schema import SOURCE, UNIT
from skmedtx.clinical._units import conversion, standard_unit
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._units._bases import basis_of
from skmedtx.harmonize._units._census import SAMPLED_ROWS, Counts, Description, describe
from skmedtx.harmonize._units._records import ColumnNumbers, PlainUnit, Plan, SourceNumbers
from skmedtx.harmonize._units._similarity import evenly

# The rows of a source that are compared with each other and with other sources' rows.
_MAX_SAMPLE, _MIN_SAMPLE = 5000, 50
_MAX_SAMPLED_CELLS = 20_000_000  # in all sources together, which bounds the memory


class StatedUnits(NamedTuple):
    """The unit that each row of a column states."""

    codes: np.ndarray  # positions in `units`, or -1 where a row states none
    units: list[str]


class MatchedTable:
    """A table's numbers, which `convert` changes one source at a time. Only what changes is copied."""

    def __init__(self, step: object, frame: pd.DataFrame, fields: FieldRecords) -> None:
        self._cells = Cells(step, frame)
        self.fields = {column: record.field for column, record in fields.items()}
        self.rows = self._cells.sources
        present = [column for column in self.fields if column in self._cells]
        floats = [column for column in present if self.fields[column].type in ("number", "boolean")]
        self._values = self._cells.views(floats)
        self._numbers = [column for column in floats if self.fields[column].type == "number"]
        self._n_values = self._count_values(self._numbers)
        self.record = TableRecord.of(frame)
        self._stated = self._read_stated_units(self.record)
        self._kept: dict[str, np.ndarray] = {}  # columns that are kept as they are, by name

    def _count_values(self, columns: Sequence[str]) -> dict[str, dict[str, int]]:
        """By source, how many values it has in each column that it doesn't leave empty."""
        counts = np.empty((len(columns), len(self.rows)), np.intp)
        for span, block in self._cells.blocks(columns):
            counts[span] = self._cells.count(~np.isnan(block))
        return {
            source: {columns[position]: int(own[position]) for position in np.flatnonzero(own).tolist()}
            for source, own in zip(self.rows, counts.T, strict=True)
        }

    def _read_stated_units(self, record: TableRecord) -> dict[str, StatedUnits]:
        """From each number's unit column, or else from a step before. An assumed unit is not stated."""
        stated = {}
        for column in self._numbers:
            recorded_unit = record.unit_of(column)
            if column + UNIT in self._cells:
                codes, texts = self._cells.factorize(column + UNIT)
            elif recorded_unit:
                codes, texts = np.zeros(len(self._cells.frame), np.int8), [recorded_unit]
            else:
                continue
            units = [_convertible_unit(text, column, self.fields[column]) for text in texts]
            stated[column] = StatedUnits(codes, units)
        return stated

    def numbers_of(self, source: str) -> list[str]:
        """The numbers in which a source has any values."""
        return list(self._n_values[source])

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.arange(len(self._cells.frame))

    def n_rows(self, source: str) -> int:
        return len(self._positions[self.rows[source]])

    def describe(self, source: str) -> Description:
        """The source's numbers in brief, from some of its rows."""
        rows, columns = self.rows[source], self._n_values[source]
        own = self._positions[rows]
        sampled = rows if len(own) <= SAMPLED_ROWS else own[evenly(len(own), SAMPLED_ROWS)]
        counts, values = {}, np.empty((len(columns), min(len(own), SAMPLED_ROWS)))
        for position, (column, n_values) in enumerate(columns.items()):
            stated = self._count_stated(column, rows)
            counts[column] = Counts(stated, n_values - sum(stated.values()))
            has_sole_unit = list(stated.values()) == [n_values]
            values[position] = (
                self._values[column][sampled] if has_sole_unit else self._unstated(column, sampled)
            )
        return describe(counts, values)

    def read_cohorts(self, cohorts: Mapping[str, Sequence[str]]) -> dict[str, SourceNumbers]:
        """The numbers of each group of sources, and a sample of its rows."""
        numbers = {name: self._numbers_in(members) for name, members in cohorts.items()}
        affordable = _MAX_SAMPLED_CELLS // max(sum(map(len, numbers.values())), 1)
        sample_size = min(max(affordable, _MIN_SAMPLE), _MAX_SAMPLE)
        sources = {}
        for name, members in cohorts.items():
            rows = self.rows[name]
            if len(members) > 1:
                rows = np.concatenate([self._positions[self.rows[source]] for source in members])
            own = self._positions[rows]
            sample = own[evenly(len(own), sample_size)]
            columns = {column: self._read_column(column, rows, sample) for column in numbers[name]}
            comparable = {column: self._convert_stated(column, sample) for column in columns}
            sources[name] = SourceNumbers(len(own), columns, comparable, partial(self._unitless, sample))
        return sources

    def _numbers_in(self, sources: Sequence[str]) -> list[str]:
        """The numbers in which any of the sources has values, in the table's order."""
        filled = set().union(*(self._n_values[source] for source in sources))
        return sorted(filled, key=self._cells.position.__getitem__)

    def _unitless(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """The booleans that have values in some rows, and the categories as codes."""
        columns = {}
        for column, field in self.fields.items():
            if column in self._cells and field.type == "boolean":
                columns[column] = self._values[column][rows]
            elif column in self._cells and field.type == "category":
                codes = self._codes[column][rows]
                columns[column] = np.where(codes < 0, np.nan, codes)
        return {column: values for column, values in columns.items() if has_numbers(values)}

    @cached_property
    def _codes(self) -> dict[str, np.ndarray]:
        return {
            column: self._cells.lookup(column, list(field.values))
            for column, field in self.fields.items()
            if column in self._cells and field.type == "category"
        }

    def _read_column(self, column: str, rows: Rows, sample: np.ndarray) -> ColumnNumbers:
        field = self.fields[column]
        unstated = _without_missing_codes(Distribution.of(self._unstated(column, rows)), field)
        return ColumnNumbers(
            field, self._count_stated(column, rows), unstated, self._unstated(column, sample)
        )

    def _count_stated(self, column: str, rows: Rows) -> dict[str, int]:
        """How many of the rows' values state each unit."""
        if column not in self._stated:
            return {}
        codes, units = self._stated[column]
        codes, has_value = codes[rows], ~np.isnan(self._values[column][rows])
        counts: Counter[str] = Counter()
        for code, unit in enumerate(units):
            counts[unit] += int(np.count_nonzero((codes == code) & has_value))
        return {unit: count for unit, count in counts.items() if count}

    def _unstated(self, column: str, rows: Rows) -> np.ndarray:
        """The values that state no unit, and NaN in the other rows."""
        values = self._values[column][rows]
        if column not in self._stated:
            return values
        return np.where(self._stated[column].codes[rows] < 0, values, np.nan)

    def _convert_stated(self, column: str, rows: Rows) -> np.ndarray:
        """The values that state a unit, converted, and NaN in the other rows."""
        values = self._values[column][rows]
        converted = np.full(len(values), np.nan)
        if column not in self._stated:
            return converted
        codes, units = self._stated[column]
        codes = codes[rows]
        for code, unit in enumerate(units):
            in_unit = codes == code
            if in_unit.any():
                np.copyto(converted, to_field_unit(values, unit, self.fields[column]), where=in_unit)
        return converted

    def require(self, source: str, columns: Iterable[str]) -> None:
        """Raise unless the table has the columns."""
        absent = [column for column in columns if column not in self._values]
        if absent:
            raise ValueError(f"Rows from source {source!r} need the columns {absent}, which it had in fit.")

    def n_unstated(self, source: str, column: str) -> int:
        return int(np.count_nonzero(~np.isnan(self._unstated(column, self.rows[source]))))

    def unstate_bare(self, source: str, column: str, into: str) -> None:
        """Bring a source's values that state a bare unit into one such unit, and let them state none."""
        if column not in self._stated:
            return
        rows, (codes, units) = self.rows[source], self._stated[column]
        is_bare = np.isin(codes[rows], [code for code, unit in enumerate(units) if not basis_of(unit)])
        convert = conversion(into, self.fields[column])
        assert convert is not None  # it is one of the column's units
        restated = convert.inverse()(self._convert_stated(column, rows))
        self._write(column, rows, np.where(is_bare, restated, self._values[column][rows]))
        self._stated[column] = StatedUnits(codes.copy(), units)
        self._stated[column].codes[rows] = np.where(is_bare, -1, codes[rows])

    def keep_unstated(self, source: str, column: str, name: str, factor: PlainUnit) -> None:
        """Move a source's values that state no unit to the output's column of this name, times any factor."""
        if column not in self._values:
            return
        rows = self.rows[source]
        if name not in self._kept:
            self._kept[name] = np.full(len(self._cells.frame), np.nan)
        self._kept[name][rows] = self._unstated(column, rows) * (factor if isinstance(factor, float) else 1)
        is_left = np.isnan(self._kept[name][rows])
        self._write(column, rows, np.where(is_left, self._values[column][rows], np.nan))

    def _write(self, column: str, rows: Rows, values: np.ndarray) -> None:
        self._values[column] = np.require(self._values[column], requirements="W")
        self._values[column][rows] = values

    def convert(self, source: str, plans: Mapping[str, Plan]) -> list[str]:
        """Convert one source's rows. Gives the columns in which values are left empty for want of a unit."""
        rows, emptied = self.rows[source], []
        for column, plan in plans.items():
            unstated = self._unstated(column, rows)
            if plan.unit is None and has_numbers(unstated):
                emptied.append(column)
            converted = plan.convert(unstated)
            if column in self._stated:
                stated = self._convert_stated(column, rows)
                converted = np.where(np.isnan(stated), converted, stated)
            if converted is not unstated:
                self._write(column, rows, converted)
        return emptied

    def to_frame(self, origins: Mapping[str, str | None], keep_source: bool) -> pd.DataFrame:
        """The table by `{name: column}`, with None for one that is kept as it is. Any it lacks is empty."""
        frame = self._cells.frame
        columns: dict[str, np.ndarray | pd.api.extensions.ExtensionArray] = {}
        for name, column in origins.items():
            if column is None:
                columns[name] = self._kept[name] if name in self._kept else np.full(len(frame), np.nan)
            elif self.fields[column].type == "category":
                columns[name] = self._category(column)
            elif column in self._values:
                columns[name] = self._values[column]
            elif column in self._cells:  # dates
                columns[name] = self._cells.series(column).array.copy()
            else:
                columns[name] = np.full(len(frame), np.nan)
        if keep_source and SOURCE in self._cells:
            columns[SOURCE] = self._cells.series(SOURCE).array.copy()
        return self._cells.new_frame(columns)

    def _category(self, column: str) -> pd.Categorical:
        field = self.fields[column]
        if column in self._cells:
            codes = self._cells.codes(column, list(field.values))
        else:
            codes = np.full(len(self._cells.frame), MISSING)
        return categorical(codes, field.values, field.ordered)


def _convertible_unit(text: str, column: str, field: Field) -> str:
    """The standard spelling of a unit that rows state. Text that is no unit is never quoted."""
    unit = None
    with suppress(ValueError):
        unit = standard_unit(text)
    if unit is None or conversion(unit, field) is None:
        raise ValueError(
            f"Some rows give {column!r} in {unit or 'an unknown unit'}, which can't be converted to its "
            f"{field.unit or 'unknown unit'}. Give the field a unit in a schema, and fit again."
        )
    return unit


def _without_missing_codes(numbers: Distribution, field: Field) -> Distribution:
    """Codes such as 999 say nothing about a unit. A column of nothing else still needs one, so they stay."""
    lowest = field.range[0] if field.range else None
    real = numbers.without(missing_codes(numbers.values, numbers.counts, lowest))
    if field.typical and field.typical[0] > 0:  # "undetectable" is 0 in every unit
        real = real.without([0.0])
    return real if len(real.values) else numbers
