"""The user's ``units``: reading them, and checking them against the table."""

import math
from collections.abc import Collection, Mapping
from numbers import Real

from skmedtx._utils._record import TableRecord
from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import ColumnUnit
from skmedtx.clinical._units import conversion, standard_unit
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._overrides import EVERY_SOURCE, by_source, did_you_mean
from skmedtx.harmonize._units._bases import bare
from skmedtx.harmonize._units._records import SourceCensus


def read_all_units(
    units: object, fields: Mapping[str, Field], sources: Collection[str], record: TableRecord
) -> dict[str, dict[str, ColumnUnit]]:
    """The ``units`` parameter, checked, by source and column."""
    stacked_sources = list(dict.fromkeys([*sources, *record.sources]))
    given = {}
    for source, own in by_source(units, "units", stacked_sources).items():
        if source not in sources and source != EVERY_SOURCE:
            # A fold may lack a source, and so the fields that only it has.
            own = {name: unit for name, unit in own.items() if name in fields}
        given[source] = read_units(own, source, fields, record.lone_labels)
    return given


def read_units(
    units: Mapping[str, object], source: str, fields: Mapping[str, Field], labels: Mapping[str, str]
) -> dict[str, ColumnUnit]:
    """One source's units, checked, by column. The user may also name a column by its field or its label."""
    numbers = {column: field for column, field in fields.items() if field.type == "number"}
    column_of = {labels.get(column, column): column for column in numbers}
    column_of |= {field.name: column for column, field in numbers.items()}
    column_of |= {column: column for column in numbers}
    found = {}
    for name, unit in units.items():
        if name not in column_of and name in vocabulary():
            continue  # its column may be empty in this fold
        if name not in column_of:
            raise ValueError(
                f"units names {name!r} for source {source!r}, but the table has no such number."
                + did_you_mean(name, numbers)
            )
        if unit is not None:
            column = column_of[name]
            found[column] = _read_unit(unit, numbers[column], source)
    return found


def _read_unit(unit: object, field: Field, source: str) -> ColumnUnit:
    where = f"{field.name!r} in source {source!r}"
    if isinstance(unit, str):
        return _named_unit(unit, field, where)
    if isinstance(unit, Real) and not isinstance(unit, bool) and 0 < abs(float(unit)) < math.inf:
        return float(unit)
    # Without a range, no value could show which of two units it is in.
    if isinstance(unit, list | tuple) and len(unit) == 2 and field.range:
        if all(isinstance(part, str) for part in unit):
            return tuple(_named_unit(part, field, where) for part in unit)
    raise ValueError(f"The unit of {where} must be a unit, two of them or a factor, not {unit!r}.")


def _named_unit(text: str, field: Field, where: str) -> str:
    try:
        unit = standard_unit(text)
    except ValueError as error:
        raise ValueError(f"The unit of {where}: {error}") from None
    if field.unit is None:
        raise ValueError(
            f"{where} has no unit to convert {unit} to. Give it one in a schema, or give a factor."
        )
    if conversion(unit, field) is None:
        raise ValueError(f"The unit of {where} can't be {unit}, which doesn't convert to {field.unit}.")
    return unit


def _is_stated(unit: ColumnUnit, stated: Collection[str]) -> bool:
    """Whether some values state the unit, or all of it but its basis."""
    return isinstance(unit, str) and (unit in stated or bare(unit) in stated)


def check_against_stated(given: Mapping[str, ColumnUnit], source: str, census: SourceCensus) -> None:
    """Raise if a unit given for this source would be ignored, since all the values state another."""
    for column, unit in given.items():
        own = census.get(column)
        if own is not None and not own.n_unstated and not _is_stated(unit, own.stated):
            stated = ", ".join(own.stated)
            raise ValueError(
                f"units gives {unit} for {column!r} in source {source!r}, but the source states "
                f'{stated}. To correct that, give the column\'s entry in the mapping a "unit".'
            )
