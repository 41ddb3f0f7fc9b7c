"""Applying a plan to a column. Each cell is read by itself, so that no row depends on another."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._parsing._answers import means_undetected
from skmedtx.clinical._parsing._durations import read_duration
from skmedtx.clinical._parsing._missing import is_missing_marker
from skmedtx.clinical._parsing._numbers import EITHER_MARK, NumberCell, read_age_and_sex, read_number
from skmedtx.clinical._parsing._worded_scores import worded_score
from skmedtx.clinical._units import conversion, stated_unit
from skmedtx.harmonize._columns._codings import code_text, implied_answer, is_bare, meaning
from skmedtx.harmonize._columns._dates import read_dates
from skmedtx.harmonize._columns._plan import CodingPairs, Meaning, Plan
from skmedtx.harmonize._columns._raw import Cell, CodedColumn, Column

# For a few codes in a long column, comparing every row with each code is faster than hashing the rows.
_FEW_CODES = 8
_LONG_COLUMN = 1000
_YEARS = "year"
_LOW_FLAG = "L"  # after a number, a laboratory's mark for low, where litres make no sense


class CellCounts(NamedTuple):
    """How many of a column's cells gave no exact value, by cause."""

    missing: int = 0  # markers and codes for a missing value
    unreadable: int = 0
    bounds: int = 0  # such as "<0.5", which is read as 0.5


class StatedUnit(NamedTuple):
    unit: str
    rows: np.ndarray | None = None  # a flag for each row, unless it holds for all


class Decoded(NamedTuple):
    values: np.ndarray  # numbers, 1 and 0, positions among the categories, or dates as numbers
    units: Sequence[StatedUnit] = ()  # a later one overrides an earlier one
    counts: CellCounts = CellCounts()


def decode(column: Column, plan: Plan, field: Field, unit_column: Column | None = None) -> Decoded:
    """A column's values for one field. No unit is converted."""
    if field.type == "date":
        dates, n_unreadable = read_dates(column)
        return Decoded(dates, (), CellCounts(unreadable=n_unreadable))
    if not plan.reads_numbers(field):
        return _decode_codes(column, plan, field)
    if field.type != "number":
        return _decode_cutpoint(column, plan, field)
    if plan.doubtful:
        return _nothing(column)
    decoded = _decode_numbers(column, plan, field)
    units = [StatedUnit(plan.unit)] if plan.unit else []
    if unit_column is not None:
        decoded = _with_unit_column(decoded, unit_column.coded(), field)
    return Decoded(decoded.values, [*units, *decoded.units], decoded.counts)


def suits(unit: str | None, field: Field) -> bool:
    """Whether a field's values can be stated in a unit."""
    return unit is not None and (field.unit is None or conversion(unit, field) is not None)


def reads_undetected(field: Field) -> bool:
    """Whether a result such as "negative" is 0 for a field, which takes a range that starts there."""
    return field.range is None or field.range[0] == 0


def has_unsure_comma(cell: Cell) -> bool:
    """Whether a cell is a number such as 1,234, which can't be read without the source's decimal mark."""
    if not isinstance(cell, str) or "," not in cell:
        return False
    number = read_number(cell)
    return number is not None and number.decimal == EITHER_MARK


def _nothing(column: Column) -> Decoded:
    return Decoded(np.full(len(column.data), np.nan))


def _missing_texts(plan: Plan) -> set[str]:
    return {code_text(code) for code in plan.missing or ()}


def _decode_cutpoint(column: Column, plan: Plan, field: Field) -> Decoded:
    if plan.cutpoint is None or isinstance(plan.cutpoint, str):  # a mean that there were no values to take
        return _nothing(column)
    values, _, counts = _decode_numbers(column, plan, Field(field.name, "number"))
    flags = values < plan.cutpoint if plan.below else values >= plan.cutpoint
    return Decoded(np.where(np.isnan(values), np.nan, flags), (), counts)


def _decode_numbers(column: Column, plan: Plan, field: Field) -> Decoded:
    """The numbers, with the units that their own cells state."""
    if column.cells is not None or plan.clock:
        decoded = _decode_typed_numbers(column.coded(), plan, field)
    elif plan.part:  # lone numbers, where "120/80" is expected
        return Decoded(_nothing(column).values, (), CellCounts(unreadable=column.n_filled()))
    else:
        decoded = Decoded(column.data)
    for code in plan.missing_numbers:
        is_code = decoded.values == code
        n_rows = int(np.count_nonzero(is_code))
        if n_rows:
            counts = decoded.counts._replace(missing=decoded.counts.missing + n_rows)
            decoded = Decoded(np.where(is_code, np.nan, decoded.values), decoded.units, counts)
    return decoded


def _decode_typed_numbers(column: CodedColumn, plan: Plan, field: Field) -> Decoded:
    missing_texts, position = _missing_texts(plan), (plan.part or 1) - 1
    values = [np.nan] * len(column.cells)
    units: list[str | None] = [None] * len(column.cells)
    n_missing = n_unreadable = n_bounds = 0
    for index, (cell, n_rows) in enumerate(zip(column.cells, column.counts().tolist(), strict=True)):
        if isinstance(cell, float) and _is_whole_answer(cell, plan):
            values[index] = cell
            continue
        if isinstance(cell, str) and _is_missing(cell, field, missing_texts):
            n_missing += n_rows
            continue
        number = _read_as_planned(cell, plan, field)
        if number is None:
            n_unreadable += n_rows
            continue
        values[index], units[index] = number.values[position], number.unit
        if number.bound:
            n_bounds += n_rows
    counts = CellCounts(n_missing, n_unreadable, n_bounds)
    return Decoded(column.numbers(values), _stated_units(units, column), counts)


def _is_whole_answer(number: float, plan: Plan) -> bool:
    """Whether a lone number can be read. Among durations such as "1:30", 45 could be in any unit."""
    if plan.clock and not plan.unit:
        return number == 0 or number in plan.missing_numbers
    return not plan.part


def _is_missing(cell: str, field: Field, missing_texts: Collection[str]) -> bool:
    """On a coma scale, "no response" is a finding."""
    is_marker = is_missing_marker(cell) and not worded_score(cell, field.concept)
    return is_marker or code_text(cell) in missing_texts


def _read_as_planned(cell: Cell, plan: Plan, field: Field) -> NumberCell | None:
    """A typed cell's numbers, if there are as many as the plan expects, in a unit that the field can have."""
    if not isinstance(cell, str) or (plan.decimal is None and has_unsure_comma(cell)):
        return None
    if plan.clock:
        duration = read_duration(cell, plan.clock)
        return duration if duration and (duration.unit is None or suits(duration.unit, field)) else None
    score = worded_score(cell, field.concept)
    if score is not None:
        return NumberCell((score,))
    number = read_number(cell, plan.decimal or ".")
    if number is None or len(number.values) != (2 if plan.part else 1):
        return _read_otherwise(cell, plan, field)
    if number.unit is None or suits(number.unit, field):
        return number
    if number.unit == _LOW_FLAG:
        return number._replace(unit=None)
    return None


def _read_otherwise(cell: str, plan: Plan, field: Field) -> NumberCell | None:
    """The age in "55M", or 0 as a bound for a result such as "negative", if the field goes down to that."""
    if plan.part == 1:
        both = read_age_and_sex(cell)
        return NumberCell((both[0],), _YEARS) if both and suits(_YEARS, field) else None
    if means_undetected(cell) and reads_undetected(field):
        return NumberCell((0.0, 0.0), bound=True)
    return None


def _stated_units(units_of_cells: Sequence[str | None], column: CodedColumn) -> list[StatedUnit]:
    distinct = sorted({unit for unit in units_of_cells if unit})
    return [StatedUnit(unit, column.where([own == unit for own in units_of_cells])) for unit in distinct]


def _with_unit_column(decoded: Decoded, unit_column: CodedColumn, field: Field) -> Decoded:
    """Add each row's unit, which a cell's own overrides. A value in an unknown unit is unreadable."""
    units, is_unknown = [], []
    for cell in unit_column.cells:
        unit = stated_unit(cell if isinstance(cell, str) else code_text(cell))
        is_suitable = suits(unit, field)
        units.append(unit if is_suitable else None)
        is_unknown.append(not is_suitable and not is_missing_marker(str(cell)))
    values, counts = decoded.values, decoded.counts
    if any(is_unknown):
        lost = unit_column.where(is_unknown) & ~np.isnan(values)
        values = np.where(lost, np.nan, values)
        counts = counts._replace(unreadable=counts.unreadable + int(lost.sum()))
    return Decoded(values, [*_stated_units(units, unit_column), *decoded.units], counts)


def _decode_codes(column: Column, plan: Plan, field: Field) -> Decoded:
    if column.cells is None and len(column.data) > _LONG_COLUMN:
        values = _by_comparison(column, plan, field)
        if values is not None:
            return Decoded(values)
    coded, positions = column.coded(), _positions(field)
    coding, missing_texts = _coding_by_text(plan.coding or ()), _missing_texts(plan)
    of_cells = [np.nan] * len(coded.cells)
    missing, unreadable = [], []
    for index, cell in enumerate(coded.cells):
        code = _as_code(cell, plan)
        text = _as_listed(code, coding)
        meant = coding[text] if text in coding else _own_meaning(code, plan, field)
        if meant is not None and text not in missing_texts:
            of_cells[index] = positions[meant]
        elif text in missing_texts or text in coding or is_missing_marker(text):
            missing.append(index)
        elif not plan.doubtful:
            unreadable.append(index)
    return Decoded(coded.numbers(of_cells), (), _count_lost(coded, missing, unreadable))


def _as_code(cell: Cell, plan: Plan) -> Cell:
    """What a coding would list a cell under: the sex of "55M", and the number of "1,0"."""
    if not isinstance(cell, str):
        return cell
    if plan.part == 2:
        both = read_age_and_sex(cell)
        return both[1] if both else cell
    number = read_number(cell)
    is_listed = code_text(cell) in _coding_by_text(plan.coding or ())
    return number.values[0] if number and number.is_bare and not is_listed else cell


def _as_listed(code: Cell, coding: Mapping[str, Meaning | None]) -> str:
    """A code in lower case, unless the coding lists it as it is written."""
    return code.strip() if isinstance(code, str) and code.strip() in coding else code_text(code)


def _count_lost(column: CodedColumn, missing: list[int], unreadable: list[int]) -> CellCounts:
    if not missing and not unreadable:
        return CellCounts()
    n_rows = column.counts()
    return CellCounts(int(n_rows[missing].sum()), int(n_rows[unreadable].sum()))


def _by_comparison(column: Column, plan: Plan, field: Field) -> np.ndarray | None:
    """The values of a column of floats, or None unless a few listed codes account for every row."""
    if not plan.coding or len(plan.coding) > _FEW_CODES:
        return None
    values, missing_texts = np.full(len(column.data), np.nan), _missing_texts(plan)
    for text, meant in _coding_by_text(plan.coding).items():
        code = _as_cell(text)
        if isinstance(code, float) and meant is not None and text not in missing_texts:
            np.putmask(values, column.data == code, _positions(field)[meant])
    return values if Column(values).n_filled() == column.n_filled() else None


@lru_cache(maxsize=4096)
def _positions(field: Field) -> Mapping[Meaning, int]:
    """The number that stands for each meaning in the output."""
    meanings: Collection[Meaning] = field.values if field.type == "category" else (0, 1)
    return {meant: position for position, meant in enumerate(meanings)}


@lru_cache(maxsize=4096)
def _coding_by_text(coding: CodingPairs) -> Mapping[str, Meaning | None]:
    """Each code's meaning by `code_text`. Codes whose case changes their meaning stay as they are written."""
    meanings = defaultdict(set)
    for code, meant in coding:
        meanings[code_text(code)].add(meant)
    return {
        code_text(code) if len(meanings[code_text(code)]) == 1 else str(code): meant for code, meant in coding
    }


def _own_meaning(cell: Cell, plan: Plan, field: Field) -> Meaning | None:
    """The meaning of a cell that the coding leaves out. Words explain themselves, but bare codes may not."""
    is_word = isinstance(cell, str) and not is_bare(code_text(cell))
    if is_word:
        meant = meaning(cell, field)
        return implied_answer(cell, field) if meant is None and field.type == "boolean" else meant
    if not plan.doubtful and is_usual_coding(plan, field):
        return meaning(cell, field)
    return None


def is_usual_coding(plan: Plan, field: Field) -> bool:
    """Whether each of a plan's codes means what it would by itself, as 1 does yes and F female."""
    coding = _coding_by_text(plan.coding or ())
    return all(meaning(_as_cell(text), field) == meant for text, meant in coding.items())


def _as_cell(text: str) -> Cell:
    """The cell that `code_text` would write as this text."""
    if text.removeprefix("-").replace(".", "", 1).isdecimal():
        return float(text)
    return text
