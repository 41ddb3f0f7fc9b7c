"""Each row's events as flat arrays, and as the Arrow column that a table holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx._utils._events._grouping import count_codes, grouped, offsets_of

# `time` is the offset from the row's index time. An event has a `value`, a `text` or neither. Texts are not
# dictionary-encoded, since one row would then carry every other row's texts in its dictionary.
EVENT_TYPE = pa.struct(
    [
        ("time", pa.duration("us")),
        ("item", pa.dictionary(pa.int32(), pa.string())),
        ("value", pa.float64()),
        ("text", pa.large_string()),
    ]
)
# When an event was reported, and when its course ended. Only a table that states either has these fields.
LATER_TIMES = np.dtype([("known", "m8[us]"), ("end", "m8[us]")])
_LATER_NAMES = ("known", "end")
LONG_EVENT_TYPE = pa.struct([*EVENT_TYPE, *((name, pa.duration("us")) for name in _LATER_NAMES)])


@dataclass(frozen=True, eq=False)
class EventLists:
    """The events of a table's rows, end to end. The arrays may be shared, so nothing may change them."""

    offsets: np.ndarray  # where each row's events start, and then where the last row's end
    times: np.ndarray  # microseconds after the row's index time
    codes: np.ndarray  # positions in `items`
    items: Sequence[str]  # as text; some may have no event
    values: np.ndarray  # NaN where an event has no number
    texts: pa.Array | None = None  # None if no event has a text
    later: np.ndarray | None = None  # of `LATER_TIMES`, with NaT where an event lacks one

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def empty(cls, n_rows: int) -> Self:
        """Rows with no events."""
        offsets = np.zeros(n_rows + 1, np.int64)
        return cls(offsets, np.zeros(0, np.int64), np.zeros(0, np.int32), [], np.zeros(0))

    @classmethod
    def from_arrow(cls, column: pa.ChunkedArray) -> Self:
        """Read a column of either type of event. A missing list has no events."""
        lists = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
        events = lists.flatten()
        if not len(events):
            return cls.empty(len(lists))
        times, items, values, texts, *later = events.flatten()
        if times.null_count or items.null_count:
            raise ValueError("Some events have lost their time or item. Make the column with attach_events.")
        return cls(
            offsets=offsets_of(lists.value_lengths().fill_null(0).to_numpy()),
            times=times.to_numpy().view(np.int64),
            codes=items.indices.to_numpy(),
            items=items.dictionary.to_pylist(),
            values=values.to_numpy(zero_copy_only=False),
            texts=None if texts.null_count == len(texts) else texts,
            later=later_times(*(each.to_numpy(zero_copy_only=False) for each in later)) if later else None,
        )

    def to_column(self, nan_as_null: bool = True) -> pd.arrays.ArrowExtensionArray:
        """The column for a table. Arrow takes no NaN to equal another, but nulls take longer to read."""
        items = pa.DictionaryArray.from_arrays(self.codes, pa.array(self.items, pa.string()), safe=False)
        fields = [
            pa.array(self.times).view(pa.duration("us")),
            items,
            pa.array(self.values, from_pandas=nan_as_null),
            _no_texts(len(self)) if self.texts is None else self.texts,
        ]
        if self.later is not None:
            fields += [pa.array(self.later[name]) for name in _LATER_NAMES]
        events = pa.StructArray.from_arrays(fields, fields=list(LONG_EVENT_TYPE)[: len(fields)])
        return pd.arrays.ArrowExtensionArray(pa.LargeListArray.from_arrays(self.offsets, events))

    def rows_of(self, positions: np.ndarray) -> np.ndarray:
        """The row that each of some events is in."""
        return np.searchsorted(self.offsets, positions, side="right") - 1

    def row_of_each(self) -> np.ndarray:
        """The row of every event."""
        return np.arange(self.n_rows, dtype=np.int32).repeat(np.diff(self.offsets))

    def take(self, positions: np.ndarray, offsets: np.ndarray) -> Self:
        """Some of the events, as the lists that `offsets` make of them."""
        return replace(
            self,
            offsets=offsets,
            times=self.times[positions],
            codes=self.codes[positions],
            values=self.values[positions],
            texts=None if self.texts is None else self.texts.take(positions),
            later=None if self.later is None else self.later[positions],
        )

    def keep(self, is_kept: np.ndarray) -> Self:
        """The same rows, with only the flagged events."""
        positions = np.flatnonzero(is_kept)
        return self.take(positions, np.searchsorted(positions, self.offsets))

    def without_unused_items(self) -> Self:
        """The same events, without the labels of any that were left out."""
        is_used = count_codes(self.codes, len(self.items)) > 0
        if is_used.all():
            return self
        codes = np.cumsum(is_used, dtype=np.int32)[self.codes] - 1
        return replace(self, codes=codes, items=list(compress(self.items, is_used)))

    def in_rows(self, rows: np.ndarray, n_rows: int) -> Self:
        """The events, each moved to its row, or left out if that is -1. They keep their order."""
        offsets = offsets_of(count_codes(rows, n_rows))
        move = partial(grouped, codes=rows, offsets=offsets)
        if self.texts is not None or self.later is not None:
            return self.take(move(np.arange(len(self))), offsets)
        times, codes, values = map(move, (self.times, self.codes, self.values))
        return replace(self, offsets=offsets, times=times, codes=codes, values=values)

    def take_rows(self, rows: np.ndarray) -> Self:
        """Some rows' lists, in the order given. The row -1 has no events."""
        counts = np.append(np.diff(self.offsets), 0)[rows]
        offsets = offsets_of(counts)
        positions = np.repeat(self.offsets[rows] - offsets[:-1], counts)
        positions += np.arange(len(positions))
        return self.take(positions, offsets)

    def followed_by(self, other: "EventLists") -> "EventLists":
        """The same rows, each with its events and then those that it has in `other`."""
        if not len(self) or not len(other):
            return self if len(self) else other
        rows = np.concatenate([self.row_of_each(), other.row_of_each()])
        return concatenate([self, other]).in_rows(rows, self.n_rows)


def concatenate(parts: Sequence[EventLists]) -> EventLists:
    """The rows of one part after those of another."""
    code_of: dict[str, int] = {}
    codes = []
    for part in parts:
        renumbered = [code_of.setdefault(item, len(code_of)) for item in part.items]
        codes.append(np.array(renumbered, np.int32)[part.codes])
    texts = None
    if any(part.texts is not None for part in parts):
        texts = pa.concat_arrays(
            [_no_texts(len(part)) if part.texts is None else part.texts for part in parts]
        )
    later = None
    if any(part.later is not None for part in parts):
        never = np.array(("NaT", "NaT"), LATER_TIMES)
        later = np.concatenate(
            [never.repeat(len(part)) if part.later is None else part.later for part in parts]
        )
    return EventLists(
        offsets=offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        times=np.concatenate([part.times for part in parts]),
        codes=np.concatenate(codes),
        items=list(code_of),
        values=np.concatenate([part.values for part in parts]),
        texts=texts,
        later=later,
    )


def later_times(known: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Offsets from the index time, as `EventLists.later` holds them."""
    later = np.empty(len(known), LATER_TIMES)
    later["known"], later["end"] = known, ends
    return later


def _no_texts(n_events: int) -> pa.Array:
    """A text field of nulls. Unlike `pa.nulls`, zeros that are never written take no memory or time."""
    zeros = pa.py_buffer(np.zeros(n_events + 1, np.int64))
    return pa.Array.from_buffers(pa.large_string(), n_events, [zeros, zeros, pa.py_buffer(b"")], n_events)
