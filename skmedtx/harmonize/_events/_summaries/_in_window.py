"""A table's readings, as far as a window lets them be seen."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from skmedtx._utils._events._grouping import positions_by_code
from skmedtx._utils._events._kernel import kernel
from skmedtx._utils._events._lists import EventLists
from skmedtx._utils._record import FieldRecords
from skmedtx.clinical._field import Field
from skmedtx.clinical._standard_codes import coded_concepts
from skmedtx.harmonize._events._channels import Channel, Readings
from skmedtx.harmonize._events._items._drug_names import MEDICINES
from skmedtx.harmonize._events._items._facts import coding_system
from skmedtx.harmonize._events._items._unread import concepts_in
from skmedtx.harmonize._events._summaries._parameters import EVER, SUMMARIES, Window
from skmedtx.harmonize._events._summaries._reducing import NOT_WANTED, reduce_readings

# Groups of the vocabulary whose flags pass, so that a note or a chart speaks only for its own time.
_PASSING = ("symptoms", "signs", "intensive_care", "ecg", "urine", "medications")


class InWindow:
    """Everything that EventSummarizer knows of readings comes through here, and so through the window."""

    def __init__(self, readings: Readings, window: Window, fields: FieldRecords) -> None:
        self._lists = _as_known(readings.lists, window)
        self._channels, self._end = readings.channels, window.end
        starts = []
        for channel in self._channels:
            record = fields.get(channel.field or "")
            starts.append(-EVER if _is_diagnosis(channel, record.field if record else None) else window.start)
        self._starts = np.array(starts, np.int64)

    def channels(self) -> list[Channel]:
        """Those that have any reading."""
        lists = self._lists
        is_seen = _find_seen(lists.codes, lists.times, lists.values, self._starts, self._end)
        return [self._channels[code] for code in np.flatnonzero(is_seen).tolist()]

    def readings(self) -> Readings:
        """Those that are summarised."""
        lists = self._lists
        is_in_time = (lists.times >= self._starts[lists.codes]) & (lists.times <= self._end)
        return Readings(lists.keep(is_in_time & ~np.isnan(lists.values)), self._channels)

    def summarise(self, wanted: Mapping[str, Sequence[str]]) -> dict[tuple[str, str], np.ndarray]:
        """Each row's summaries, by field and summary. `wanted` has the summaries of each field."""
        group_of: dict[str | None, int] = {name: group for group, name in enumerate(wanted)}
        groups = [group_of.get(channel.field, NOT_WANTED) for channel in self._channels]
        keys = [(name, summary) for name, own in wanted.items() for summary in own]
        outputs = np.full((len(wanted), len(SUMMARIES)), NOT_WANTED)
        for line, (name, summary) in enumerate(keys):
            outputs[group_of[name], SUMMARIES.index(summary)] = line
        return dict(zip(keys, self._reduce(groups, outputs), strict=True))

    def rows_with(self, channels: Sequence[Channel]) -> np.ndarray:
        """Flags the rows that have a reading in any of some channels."""
        chosen = set(channels)
        groups = [0 if channel in chosen else NOT_WANTED for channel in self._channels]
        outputs = np.array([[0 if summary == "count" else NOT_WANTED for summary in SUMMARIES]])
        return ~np.isnan(self._reduce(groups, outputs)[0])

    def rows_by_channel(self, channels: Collection[Channel]) -> dict[Channel, np.ndarray]:
        """The row of each reading in some channels."""
        lists, found = self._lists, defaultdict(list)
        codes = [code for code, channel in enumerate(self._channels) if channel in channels]
        for code, positions in positions_by_code(lists.codes, codes, len(self._channels)).items():
            times = lists.times[positions]
            is_in_time = (times >= self._starts[code]) & (times <= self._end)
            found[self._channels[code]].append(lists.rows_of(positions[is_in_time]))
        return {channel: np.concatenate(parts) for channel, parts in found.items()}

    def unread(self) -> dict[Channel, np.ndarray]:
        """The same, for the facts that can't be read."""
        return self.rows_by_channel({channel for channel in self._channels if channel.may_state})

    def _reduce(self, groups: Sequence[int], outputs: np.ndarray) -> np.ndarray:
        return reduce_readings(self._lists, np.array(groups, np.int64), self._starts, self._end, outputs)


def _as_known(lists: EventLists, window: Window) -> EventLists:
    """Without what was reported after the window, and with a course that runs into it at its start."""
    if lists.later is None:
        return lists
    known, ends = (lists.later[name].view(np.int64) for name in ("known", "end"))  # NaT is the earliest
    times = np.where(ends >= window.start, np.maximum(lists.times, window.start), lists.times)
    return replace(lists, times=times, later=None).keep(known <= window.end)


def _is_diagnosis(channel: Channel, field: Field | None) -> bool:
    """For a diagnosis only the window's end applies, since hypertension coded years ago still holds."""
    if channel.may_state:
        return concepts_in(channel.may_state).isdisjoint(coded_concepts(MEDICINES))
    system = coding_system(channel.item)
    if system is not None:
        return system != MEDICINES
    if field is None or field.type != "boolean" or field.group in _PASSING:
        return False
    return field.concept in coded_concepts("icd10")


@kernel
def _find_seen(
    codes: np.ndarray, times: np.ndarray, values: np.ndarray, starts: np.ndarray, end: int
) -> np.ndarray:
    is_seen = np.zeros(len(starts), np.bool_)
    for position, code in enumerate(codes):
        if not is_seen[code]:
            is_seen[code] = starts[code] <= times[position] <= end and not np.isnan(values[position])
    return is_seen
