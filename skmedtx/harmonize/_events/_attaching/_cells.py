"""The items and values in a table of events, whether it is long or wide or holds facts or notes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx._utils._columns import cell_text
from skmedtx._utils._events._items import Item, Kind
from skmedtx.clinical._parsing._digits import plain_number
from skmedtx.clinical._standard_codes import SYSTEMS, find_system
from skmedtx.harmonize._columns._raw import Reader
from skmedtx.harmonize._columns._source_column import read_columns
from skmedtx.harmonize._matching._long_tables import find_long_columns

NO_ITEM = -1
_LINES_JUDGED = 5000  # to tell a long table from a wide one
_ICD_EDITIONS = {"9": "icd9", "10": "icd10"}  # as a column of ICD versions has them


@dataclass(frozen=True)
class Layout:
    """Which columns of the events say what. Each is a label, but `system` may be a system's name."""

    item: str | None = None
    value: str | None = None
    unit: str | None = None
    specimen: str | None = None
    code: str | None = None
    system: str | None = None
    text: str | None = None

    @property
    def is_long(self) -> bool:
        return self.item is not None or self.code is not None


class EventCells(NamedTuple):
    """An item and a value for each line of the events table."""

    codes: np.ndarray  # positions in `items`, or NO_ITEM
    items: list[str]
    values: np.ndarray
    texts: pa.Array | None
    is_empty: np.ndarray | None  # flags the lines whose value is blank, if any is


class Values(NamedTuple):
    """A column of values."""

    numbers: np.ndarray
    texts: pa.Array | None  # of the cells that are no plain number
    is_empty: np.ndarray | None


class Labels(NamedTuple):
    """A column of texts that repeat."""

    codes: np.ndarray | None  # each line's position in `texts`; None if all have the first
    texts: list[str]


def read_cells(events: pd.DataFrame, layout: Layout, reserved: Sequence[str]) -> Iterator[EventCells]:
    """The events of a long table, or those of each column of a wide one but the `reserved`."""
    if layout.text is not None:
        yield _notes(events[layout.text], layout.text)
    elif layout.is_long:
        yield _long(events, layout, _labels(events, layout.item))
    elif layout.value is not None:
        yield _long(events, layout, Labels(None, [layout.value]))
    else:
        others = events.drop(columns=[label for label in reserved if label in events])
        _check_not_long(others)
        labels = [label for label in others if others[label].dtype.kind not in "mM"]
        if not labels:
            raise ValueError("The events table has no column of values. Name its item, code or text column.")
        for label in labels:
            yield _long(events, Layout(value=label), Labels(None, [label]))


def _check_not_long(events: pd.DataFrame) -> None:
    reader = Reader(events.iloc[:: max(len(events) // _LINES_JUDGED, 1)])
    values = {label: reader.read(label, slice(None)) for label in reader.labels}
    columns = read_columns(values, dict.fromkeys(values, ("events",)))
    found = find_long_columns(columns, columns)
    if found:
        tests, results = (column.label for column in found)
        raise ValueError(
            f"The events table is long: {tests!r} names many tests, and {results!r} holds all their values. "
            f"Give item={tests!r} and value={results!r}."
        )


def _notes(column: pd.Series, label: str) -> EventCells:
    cells = column.astype(object) if isinstance(column.dtype, pd.CategoricalDtype) else column
    if pd.api.types.infer_dtype(cells.dropna()) not in ("string", "empty") and cells.notna().any():
        raise ValueError(f"The events' text column {label!r} must hold only texts.")
    texts = pa.array(cells.to_numpy(object, na_value=None), pa.large_string())
    codes, values = np.zeros(len(texts), np.int32), np.full(len(texts), np.nan)
    return EventCells(codes, [Item(label, kind="note").to_text()], values, texts, cells.isna().to_numpy())


def _long(events: pd.DataFrame, layout: Layout, labels: Labels) -> EventCells:
    kind: Kind = "fact" if layout.value is None else "value"
    systems = _systems(events, layout)
    described = (_labels(events, label) for label in (layout.unit, layout.specimen, layout.code))
    codes, combinations = combine([labels, *described, systems], len(events))
    items = []
    for label, unit, specimen, code, system in combinations:
        items.append(Item(label, unit, specimen, code, system if code else "", kind))
    values = None if layout.value is None else read_values(events[layout.value], layout.value)
    return as_cells(codes, items, values)


def as_cells(codes: np.ndarray, items: Sequence[Item], values: Values | None) -> EventCells:
    """Lines whose `codes` are positions in `items`, which may repeat or have no name. Facts lack values."""
    code_of: dict[str, int] = {}
    renumbered = [
        code_of.setdefault(item.to_text(), len(code_of)) if item.name else NO_ITEM for item in items
    ]
    values = values or Values(np.full(len(codes), np.nan), None, None)
    return EventCells(np.array(renumbered, np.int32)[codes], list(code_of), *values)


def _labels(events: pd.DataFrame, label: str | None) -> Labels:
    """A column as text, with "" for a missing value. Its code of -1 takes that from the end."""
    if label is None:
        return Labels(None, [""])
    codes, distinct = pd.factorize(events[label])
    return Labels(codes, [*(cell_text(cell).strip() for cell in distinct.tolist()), ""])


def _systems(events: pd.DataFrame, layout: Layout) -> Labels:
    """Each line's system of codes. In a column of systems, one that is not known is a local one."""
    if layout.system is None:
        return Labels(None, [""])
    if layout.system in events:
        codes, names = _labels(events, layout.system)
        systems = Labels(codes, [_ICD_EDITIONS.get(name) or find_system(name) or name for name in names])
    else:
        system = find_system(layout.system)
        if system is None:
            raise ValueError(
                f"system must be one of {list(SYSTEMS)} or a column of the events, not {layout.system!r}."
            )
        systems = Labels(None, [system])
    if "icd9" in systems.texts and events[layout.code].dtype.kind in "iuf" and len(events):
        raise ValueError(
            f"The ICD-9 codes in {layout.code!r} were read as numbers, which loses their zeros: 042 is not "
            f"420. Read the file with dtype={{{layout.code!r}: str}}."
        )
    return systems


def combine(columns: Sequence[Labels], n_lines: int) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Each line's position among the distinct combinations of some columns' texts, and those."""
    codes: np.ndarray | None = None
    combinations: list[tuple[str, ...]] = [()]
    for column in columns:
        if column.codes is None:
            combinations = [(*each, column.texts[0]) for each in combinations]
        elif codes is None:
            codes, combinations = column.codes, [(*combinations[0], text) for text in column.texts]
        else:
            width = len(column.texts)
            codes *= width
            codes += np.remainder(column.codes, width, out=column.codes)
            codes, pairs = pd.factorize(codes)
            combinations = [(*combinations[pair // width], column.texts[pair % width]) for pair in pairs]
    return np.zeros(n_lines, np.int8) if codes is None else codes, combinations


def read_values(column: pd.Series, label: str) -> Values:
    """Plain numbers as floats. Any other cell stays text, for LabelMatcher to read as it does a column's."""
    texts = None
    if column.dtype.kind in "biuf":
        numbers = column.to_numpy(np.float64, na_value=np.nan)
        is_empty = np.isnan(numbers)
    else:
        codes, distinct = pd.factorize(column)
        cells = [*map(_as_cell, distinct.tolist()), None]  # the code -1 takes the None
        numbers = np.array([cell if isinstance(cell, float) else np.nan for cell in cells])[codes]
        is_empty = np.array([cell is None for cell in cells])[codes]
        words = pa.array([cell if isinstance(cell, str) else None for cell in cells], pa.large_string())
        if words.null_count < len(words):
            texts = words.take(codes % len(cells))
    n_infinite = np.count_nonzero(np.isinf(numbers))
    if n_infinite:
        raise ValueError(
            f"The events' column {label!r} holds infinity in {n_infinite} lines. "
            "Correct those cells or make them missing."
        )
    return Values(numbers, texts, is_empty if is_empty.any() else None)


def _as_cell(value: object) -> float | str | None:
    if isinstance(value, bool | int | float):
        return float(value)
    text = str(value).strip()
    number = plain_number(text)
    return (text or None) if number is None else number
