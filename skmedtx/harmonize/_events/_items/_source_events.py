"""A stacked table's events, and which items each source has."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from skmedtx._utils._events._column import EVENTS, has_events, read_events
from skmedtx._utils._events._items import Item
from skmedtx._utils._events._kernel import kernel
from skmedtx._utils._events._lists import EventLists
from skmedtx._utils._tables import source_codes
from skmedtx.harmonize._columns._disclosure import with_rare_cells_once
from skmedtx.harmonize._columns._raw import Column
from skmedtx.harmonize._events._channels import item_key
from skmedtx.harmonize._events._sampling import sampled_values


class SourceEvents:
    """The events of a table that LabelMatcher was given. An item is known by its code in the lists."""

    def __init__(self, frame: pd.DataFrame, patients: np.ndarray | None = None) -> None:
        self._patients = patients  # of each row, if any patient has several
        self.is_attached = has_events(frame)
        self.lists = read_events(frame[EVENTS]) if self.is_attached else EventLists.empty(len(frame))
        self._frame = frame

    @cached_property
    def _sources(self) -> tuple[np.ndarray, list[str]]:
        return source_codes(self._frame)

    @property
    def source_of_row(self) -> np.ndarray:
        """Each row's position among the `sources`."""
        return self._sources[0]

    @property
    def sources(self) -> list[str]:
        return self._sources[1]

    @cached_property
    def _census(self) -> tuple[np.ndarray, np.ndarray]:
        lists = self.lists
        return _count(lists.offsets, lists.codes, self.source_of_row, len(self.sources), len(lists.items))

    @property
    def n_events(self) -> np.ndarray:
        """How many events each source has of each item."""
        return self._census[0]

    @property
    def n_rows_with(self) -> np.ndarray:
        """How many of each source's rows have each item."""
        return self._census[1]

    @cached_property
    def codes_by_source(self) -> dict[str, list[int]]:
        """The items of each source that has any. Notes are none: NoteParser makes items of what they say."""
        if not len(self.lists):
            return {}
        found = {}
        for source, counts in zip(self.sources, self.n_events, strict=True):
            codes = [code for code in np.flatnonzero(counts).tolist() if self.item(code).kind != "note"]
            if codes:
                found[source] = sorted(codes, key=self.lists.items.__getitem__)
        return found

    def item(self, code: int) -> Item:
        return Item.from_text(self.lists.items[code])

    def has_unread_notes(self) -> bool:
        codes = np.flatnonzero(self.n_events.any(axis=0)).tolist() if len(self.lists) else []
        return any(self.item(code).kind == "note" for code in codes)

    def names(self) -> set[str]:
        """All that the user may call an item by. A fold may lack some, so those with no event count too."""
        items = list(map(Item.from_text, self.lists.items))
        names = {*map(item_key, self.lists.items), *(item.label for item in items)}
        return names.union(item.code for item in items) - {""}

    def numbers_of(self, sources: Sequence[str]) -> list[int]:
        """The positions of some sources."""
        return [self.sources.index(source) for source in sources]

    def rows_of(self, sources: Sequence[str]) -> np.ndarray:
        return np.flatnonzero(np.isin(self.source_of_row, self.numbers_of(sources)))

    def column(self, positions: np.ndarray) -> Column:
        """The values of some events as a raw column, which is missing where a position is -1."""
        numbers = sampled_values(self.lists, positions)
        has_text = np.isnan(numbers) & (positions >= 0)
        if self.lists.texts is None or not has_text.any():
            return Column(numbers)
        indexes, distinct = pd.factorize(numbers)
        texts = self.lists.texts.take(positions[has_text]).dictionary_encode()
        text_indexes = texts.indices.fill_null(-1).to_numpy()
        indexes[has_text] = np.where(text_indexes < 0, -1, text_indexes + len(distinct))
        return Column(indexes, [*distinct.tolist(), *texts.dictionary.to_pylist()]).take(slice(None))

    def column_to_learn(self, positions: np.ndarray) -> Column:
        """The same, but a text that few patients have counts once for each."""
        column = self.column(positions)
        rows = np.searchsorted(self.lists.offsets, positions, side="right") - 1
        return with_rare_cells_once(column, rows if self._patients is None else self._patients[rows])


@kernel
def _count(
    offsets: np.ndarray, codes: np.ndarray, source_of_row: np.ndarray, n_sources: int, n_items: int
) -> tuple[np.ndarray, np.ndarray]:
    n_events = np.zeros((n_sources, n_items), np.int64)
    n_rows = np.zeros((n_sources, n_items), np.int64)
    last_row = np.full(n_items, -1, np.int64)
    for row, source in enumerate(source_of_row):
        for position in range(offsets[row], offsets[row + 1]):
            code = codes[position]
            n_events[source, code] += 1
            n_rows[source, code] += last_row[code] != row
            last_row[code] = row
    return n_events, n_rows
