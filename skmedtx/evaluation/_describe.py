"""Summaries of a table's fields by source, none of which shows a single patient."""

from collections.abc import Iterable
from itertools import chain
from typing import TypeAlias

import numpy as np
import pandas as pd

from skmedtx._utils._columns import Rows
from skmedtx._utils._harmonised import count_filled
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import source_rows
from skmedtx.clinical._field import FieldType
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._rows import Patients, SourceRows

# The fewest patients behind any summary or quoted text.
FEWEST_TO_SHOW = 5
CENTILES = (5, 25, 50, 75, 95)
# From here on a number is shown whole, since significant figures would need an exponent.
SHOWN_WHOLE = 1000
# A plot has this many colours. The rarer values are merged.
_MOST_LEVELS = 8
_MERGED = "other"
# A one-digit code is nobody's own words, so it is shown however rare it is.
_DIGITS = range(10)

LevelCounts: TypeAlias = dict[str, int]  # the count of each of a field's values, by its name


def coverage(table: pd.DataFrame, sources: SourceRows | None = None) -> pd.DataFrame:
    """The share of each source's rows that have each field: a row a field, and a column a source."""
    sources = sources or source_rows(table)
    positions = np.arange(len(table))
    sizes = [len(positions[rows]) for rows in sources.values()]
    shares = pd.DataFrame(count_filled(table, sources).T / sizes, table.columns, list(sources))
    return shares.drop(index=SOURCE, errors="ignore")


def sources_with(shares: pd.Series, sources: SourceRows) -> SourceRows:
    """The sources that record a field, given its row of `coverage`."""
    return {source: sources[source] for source in shares.index[shares.to_numpy() > 0]}


def is_numeric(column: pd.Series) -> bool:
    """Whether a column holds numbers or booleans."""
    return column.dtype.kind in "biuf"


def type_of(table: pd.DataFrame, name: str) -> FieldType:
    """A field's type: the one that the harmonising steps recorded, or else the one that its values show."""
    if not is_numeric(table[name]):
        return "category"
    record = TableRecord.of(table).fields.get(name)
    if record and record.field.type != "category":
        return record.field.type
    return "boolean" if table[name].dropna().isin([0, 1]).all() else "number"


def unit_of(table: pd.DataFrame, name: str) -> str | None:
    """The unit that a field's values are known to be in. One that is only assumed is never shown."""
    return TableRecord.of(table).unit_of(name)


def typical_value(table: pd.DataFrame, name: str) -> float | None:
    """The vocabulary's typical value of a harmonised field, in the field's unit."""
    record = TableRecord.of(table).fields.get(name)
    if record is None or record.field.typical is None:
        return None
    _, median, _ = record.field.typical
    return median


def heading(table: pd.DataFrame, name: str) -> str:
    """A field's name, with its unit if it has one."""
    unit = unit_of(table, name)
    return f"{name} ({unit})" if unit and unit != "1" else name


def known_values(numbers: np.ndarray, rows: Rows, patients: Patients) -> np.ndarray:
    """The numbers in some rows, without the missing ones. Of a patient's, it takes the first."""
    own = numbers[rows]
    is_known = np.isfinite(own)
    if patients is None:
        return own[is_known]
    return own[is_known][~pd.Index(patients[rows][is_known]).duplicated()]


def count_patients(rows: np.ndarray, patients: Patients) -> int:
    """How many patients the rows of a mask belong to."""
    return int(np.count_nonzero(rows)) if patients is None else len(pd.unique(patients[rows]))


def centiles(column: pd.Series, sources: SourceRows, patients: Patients = None) -> dict[str, np.ndarray]:
    """The `CENTILES` of each source in which enough patients have a value."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    found = {}
    for source, rows in sources.items():
        known = known_values(numbers, rows, patients)
        if len(known) >= FEWEST_TO_SHOW:
            found[source] = np.percentile(known, CENTILES)
    return found


def level_counts(
    column: pd.Series, sources: SourceRows, boolean: bool = False, patients: Patients = None
) -> dict[str, LevelCounts]:
    """Each source's rows with the commonest values. Rare words could be a patient's own, and are merged."""
    codes, values = pd.factorize(column)
    shown = _boolean_levels(values) if boolean else _common_levels(column, codes, values, patients)
    found = {}
    for source, rows in sources.items():
        if count_patients(codes[rows] >= 0, None if patients is None else patients[rows]) < FEWEST_TO_SHOW:
            continue
        tally = _tally(codes[rows], len(values))
        counts = {name: int(tally[code]) for name, code in shown.items()}
        rest = int(tally.sum()) - sum(counts.values())
        if rest:
            counts[_MERGED] = counts.get(_MERGED, 0) + rest
        found[source] = counts
    return found


def all_levels(counts: Iterable[LevelCounts]) -> list[str]:
    """The values in any source's counts, in order of appearance."""
    return list(dict.fromkeys(chain.from_iterable(counts)))


def _tally(codes: np.ndarray, n_values: int) -> np.ndarray:
    """How often each code occurs, but for -1, which is a missing value."""
    return np.bincount(codes + 1, minlength=n_values + 1)[1:]


def _boolean_levels(values: pd.Index) -> dict[str, int]:
    """The codes of "no" and "yes", where they occur."""
    found = values.tolist()
    return {name: found.index(value) for name, value in (("no", 0), ("yes", 1)) if value in found}


def _common_levels(
    column: pd.Series, codes: np.ndarray, values: pd.Index, patients: Patients
) -> dict[str, int]:
    """The names and codes of the values to show, in the categories' order or else the alphabet's."""
    if patients is not None:
        codes = codes[~pd.Index(patients * (len(values) + 1) + codes).duplicated()]
    totals = _tally(codes, len(values))
    commonest = np.argsort(-totals, kind="stable")[:_MOST_LEVELS].tolist()
    if not (is_numeric(column) and values.isin(_DIGITS).all()):
        commonest = [code for code in commonest if totals[code] >= FEWEST_TO_SHOW]
    if isinstance(column.dtype, pd.CategoricalDtype):
        commonest.sort(key=lambda code: column.cat.categories.get_loc(values[code]))
    else:
        commonest.sort(key=lambda code: _level_name(values[code]))
    return {_level_name(values[code]): code for code in commonest}


def _level_name(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def short_number(value: float) -> str:
    """A number to three significant figures, or whole if it is large."""
    return f"{value:,.0f}" if abs(value) >= SHOWN_WHOLE else f"{value:.3g}"


def counted(count: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"
