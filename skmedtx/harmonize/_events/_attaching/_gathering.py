"""Each row's events, with their times as offsets from its index time."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skmedtx._utils._events._lists import EventLists, concatenate, later_times
from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._events._attaching._cells import NO_ITEM, EventCells
from skmedtx.harmonize._events._attaching._keys import Keys
from skmedtx.harmonize._events._attaching._times import DAY, NO_TIME, Clock

# After the index time. A later end, such as 9999-12-31, only says that it goes on, and pandas can't hold it.
_LATEST_END = 100 * 365 * DAY


class Clocks(NamedTuple):
    """When each event happened and, if that is stated, when it was recorded and when it ended."""

    time: Clock
    known: Clock | None = None
    end: Clock | None = None
    runs_without_end: bool = False  # a course with no end still runs, rather than being of unknown length


def gather(parts: Sequence[EventCells], keys: Keys, clocks: Clocks) -> EventLists:
    """Each row's events, in new arrays. A wide table has a part for each column."""
    has_key, has_time = keys.of_events >= 0, clocks.time.events != NO_TIME
    is_placed = has_key & has_time
    are_kept = [is_placed if part.is_empty is None else is_placed & ~part.is_empty for part in parts]
    left_out = {"belong to no row": ~has_key, "have no time": has_key & ~has_time}
    if len(parts) == 1:
        left_out["name no item"] = are_kept[0] & (parts[0].codes == NO_ITEM)
        are_kept[0] = are_kept[0] & ~left_out["name no item"]
    _warn_of_left_out(left_out, len(is_placed))

    lists = _in_rows(parts, are_kept, keys, clocks.time)
    if clocks.known is None and clocks.end is None:
        return lists
    known, ends = (
        np.full(len(lists), NO_TIME) if clock is None else _in_rows(parts, are_kept, keys, clock).times
        for clock in (clocks.known, clocks.end)
    )
    if clocks.runs_without_end:
        ends[ends == NO_TIME] = _LATEST_END
    return replace(lists, later=later_times(known, ends.clip(max=_LATEST_END)))


def _warn_of_left_out(left_out: Mapping[str, np.ndarray], n_events: int) -> None:
    causes = [f"{np.count_nonzero(flags):,} {why}" for why, flags in left_out.items() if flags.any()]
    if causes:
        message = f"attach_events left out some of the {n_events:,} events: {', '.join(causes)}."
        warn(message, DataWarning)


def _in_rows(
    parts: Sequence[EventCells], are_kept: Sequence[np.ndarray], keys: Keys, clock: Clock
) -> EventLists:
    """The events that are kept, with a clock's times as offsets from their row's index time."""
    by_key = []
    one_row = np.array([0, len(clock.events)])
    for part, is_kept in zip(parts, are_kept, strict=True):
        lines = EventLists(one_row, clock.events, part.codes, part.items, part.values, part.texts)
        key_of_each = keys.of_events if is_kept.all() else np.where(is_kept, keys.of_events, -1)
        by_key.append(lines.in_rows(key_of_each, keys.n_keys))

    lists = by_key[0]
    if len(by_key) > 1:
        key_of_each = np.concatenate([each.row_of_each() for each in by_key])
        lists = concatenate(by_key).in_rows(key_of_each, keys.n_keys)
    if not np.array_equal(keys.of_rows, np.arange(keys.n_keys)):
        lists = lists.take_rows(keys.of_rows)
    if clock.rows is not None:
        index_times = clock.rows.repeat(np.diff(lists.offsets))
        np.subtract(lists.times, index_times, out=lists.times, where=lists.times != NO_TIME)
    return lists
