"""Matched events, as the steps after LabelMatcher hand them on.

They are still an ``events`` column, but each is now a reading, and in place of an item it has a channel.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from skmedtx._utils._events._column import EVENTS, has_events, read_events
from skmedtx._utils._events._grouping import count_codes, positions_by_code
from skmedtx._utils._events._items import Item
from skmedtx._utils._events._lists import EventLists
from skmedtx._utils._tables import as_frame

_KEY_PREFIX = "events: "
_CHANNEL_PREFIX = "channel "


def item_key(text: str) -> str:
    """What `mapping_`, `units_` and the reports call an item, so that none is taken for a column."""
    return _KEY_PREFIX + text.lstrip(" |")


def is_item_key(name: str) -> bool:
    return name.startswith(_KEY_PREFIX)


class Channel(NamedTuple):
    """The readings that one item of one source gives one field, in one unit."""

    source: str
    item_text: str
    field: str | None  # None for a code that states no field, and only shows that the row was coded
    unit: str | None = None  # None if none was stated
    may_state: tuple[str, ...] = ()  # a group of `may_state`, if it stands for facts that can't be read

    @property
    def item(self) -> Item:
        return Item.from_text(self.item_text)

    @property
    def key(self) -> str:
        return item_key(self.item_text)


@dataclass(frozen=True, eq=False)
class Readings:
    """Each row's readings. A value is a number, 1 or 0, a position among the field's categories, or NaN."""

    lists: EventLists
    channels: Sequence[Channel]  # by the lists' codes

    @classmethod
    def of(cls, step: object, X: Any) -> Self | None:
        """The readings of a step's input, if it has events."""
        if not has_events(X):
            return None
        lists = read_events(as_frame(X)[EVENTS])
        if not all(text.startswith(_CHANNEL_PREFIX) for text in lists.items):
            raise ValueError(
                f"{type(step).__name__} takes events whose items are matched. Put LabelMatcher before it."
            )
        return cls(lists, [_read_channel(text) for text in lists.items])

    def counts(self) -> np.ndarray:
        """How many readings each channel has. After rows are taken from a table, some may have none."""
        return count_codes(self.lists.codes, len(self.channels))

    def positions(self, codes: Iterable[int]) -> dict[int, np.ndarray]:
        """Where the readings of some channels are."""
        return positions_by_code(self.lists.codes, list(codes), len(self.channels))

    def with_values(self, values: np.ndarray) -> Self:
        return replace(self, lists=replace(self.lists, values=values))

    def fields_of(self, source: str) -> set[str]:
        return {channel.field for channel in self.channels if channel.field and channel.source == source}

    def to_column(self) -> pd.api.extensions.ExtensionArray:
        lists = replace(self.lists, items=[_write_channel(channel) for channel in self.channels])
        return lists.to_column(nan_as_null=False)


def with_readings(table: Any, readings: Readings | None) -> Any:
    """A step's own output, with any readings as its last column."""
    if readings is None:
        return table
    events = pd.Series(readings.to_column(), table.index, name=EVENTS, copy=False)
    joined = pd.concat([table, events], axis=1)
    joined.attrs = table.attrs
    return joined


@lru_cache(maxsize=65536)
def _read_channel(text: str) -> Channel:
    channel = Channel(*json.loads(text.removeprefix(_CHANNEL_PREFIX)))
    return channel._replace(may_state=tuple(channel.may_state))


@lru_cache(maxsize=65536)
def _write_channel(channel: Channel) -> str:
    return _CHANNEL_PREFIX + json.dumps(channel)
