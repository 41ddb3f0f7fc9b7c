"""Dated notes among a table's events, and the events that their findings become."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx._utils._events._column import EVENTS, has_events, read_events
from skmedtx._utils._events._items import Item
from skmedtx._utils._events._lists import EventLists, concatenate
from skmedtx._utils._record import TableRecord, field_records
from skmedtx._utils._tables import give_table, source_codes
from skmedtx.clinical._resolve import Spec
from skmedtx.clinical._schema import NOTE
from skmedtx.text._notes._table import Notes, SourceNotes


class DatedNotes:
    """A table's dated notes. They are read as if they were more rows after the table's last."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self._lists = read_events(frame[EVENTS]) if has_events(frame) else EventLists.empty(len(frame))
        self._positions = np.zeros(0, np.intp)
        if self._lists.texts is not None:
            is_note = np.array([Item.from_text(text).kind == "note" for text in self._lists.items])
            if is_note.any():
                self._positions = np.flatnonzero(is_note[self._lists.codes])

    def __len__(self) -> int:
        return len(self._positions)

    def after(self, notes: Notes) -> Notes:
        """Each source's notes from the note column, and then its dated ones."""
        if self._lists.texts is None or not len(self):
            return notes
        codes, sources = source_codes(self._frame)
        codes = codes[self._lists.rows_of(self._positions)]
        joined = dict(notes)
        for code in np.unique(codes):
            own = np.flatnonzero(codes == code)
            texts = self._lists.texts.take(self._positions[own]).fill_null("").to_pylist()
            rows, earlier = joined.get(sources[code], (np.zeros(0, np.intp), []))
            joined[sources[code]] = SourceNotes(np.append(rows, len(self._frame) + own), earlier + texts)
        return joined

    def replace_in(self, table: pd.DataFrame, columns: Mapping[str, Any], specs: Mapping[str, Spec]) -> Any:
        """The table, with what the `columns` have for each dated note as events in its place."""
        if not len(self):
            return table
        is_other = np.ones(len(self._lists), bool)
        is_other[self._positions] = False
        lists = self._lists.keep(is_other)
        parts, rows = [lists], [lists.row_of_each()]
        without_texts = replace(self._lists, texts=None)
        for name, spec in specs.items():
            values = columns[name][len(table) :]
            found = np.flatnonzero(pd.notna(values))
            item = Item(name + NOTE, spec.get("unit") or "")
            notes = without_texts.take(self._positions[found], np.array([0, len(found)]))
            parts.append(_findings(item, values[found], notes))
            rows.append(self._lists.rows_of(self._positions[found]))
        lists = concatenate(parts).in_rows(np.concatenate(rows), len(table))
        output = table.assign(**{EVENTS: pd.Series(lists.to_column(), table.index, copy=False)})
        return give_table(table, output, TableRecord.of(table).with_fields(field_records(specs)))


def _findings(item: Item, values: Any, notes: EventLists) -> EventLists:
    """One field's values as events, each at the times of its note."""
    lists = replace(notes, codes=np.zeros(len(notes), np.int32), items=[item.to_text()])
    if isinstance(values, pd.Categorical):
        return replace(lists, texts=pa.array(values.tolist(), pa.large_string()))
    return replace(lists, values=values)
