"""Which of a row's events each summary came from."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from skmedtx.clinical._schema import NOTE
from skmedtx.evaluation._explain._column_origins import Origins, no_origins
from skmedtx.harmonize._events._channels import Channel, Readings
from skmedtx.harmonize._events._summaries._outputs import Output

_HOUR = 3_600_000_000  # microseconds
_HOURS_A_DAY = 24
_MOST_HOURS = 72  # a longer offset reads better in days


def event_origins(readings: Readings, outputs: Mapping[str, Output]) -> Origins:
    """The origins of the summaries of these readings, which are those in the window."""
    lists = readings.lists
    summaries = defaultdict(list)
    for name, output in outputs.items():
        if output.field:
            summaries[output.field].append((name, output.summary))
    fields = list(summaries)
    number_of: dict[str | None, int] = {field: number for number, field in enumerate(fields)}
    field_of = np.array([number_of.get(channel.field, -1) for channel in readings.channels], np.intp)
    field_of, row_of = field_of[lists.codes], lists.row_of_each()

    # Each run is one row's readings of one field, by time. Of two at one time, the later one is last.
    order = np.lexsort((lists.times, field_of, row_of))
    order = order[field_of[order] >= 0]
    starts = np.flatnonzero(np.diff(row_of[order], prepend=-1) | np.diff(field_of[order], prepend=-1))
    origins = {name: no_origins(lists.n_rows) for name in outputs}
    for start, end in pairwise([*starts.tolist(), len(order)]):
        run = order[start:end]
        for name, summary in summaries[fields[field_of[run[0]]]]:
            origins[name][row_of[run[0]]] = _in_words(readings, _deciding(run, lists.values, summary))
    return origins


def _deciding(run: np.ndarray, values: np.ndarray, summary: str) -> np.ndarray:
    """The one reading that a summary is, or else all that it is made of."""
    match summary:
        case "first":
            return run[:1]
        case "last":
            return run[-1:]
        case "min":
            return run[[values[run].argmin()]]
        case "max":
            return run[[values[run].argmax()]]
    return run


def _in_words(readings: Readings, positions: np.ndarray) -> str:
    """Such as "event 'Creatinine' at +3.5 h", or "4 events of 'HR', 'Pulse' from +1 h to +20 h"."""
    lists = readings.lists
    codes = dict.fromkeys(lists.codes[positions].tolist())
    names = ", ".join(dict.fromkeys(_name(readings.channels[code]) for code in codes))
    first, last = _offset(lists.times[positions[0]]), _offset(lists.times[positions[-1]])
    if len(positions) > 1:
        return f"{len(positions)} events of {names} from {first} to {last}"
    is_note = readings.channels[lists.codes[positions[0]]].item.name.endswith(NOTE)
    return f"the note at {first}" if is_note else f"event {names} at {first}"


def _name(channel: Channel) -> str:
    name = channel.item.name
    return "notes" if name.endswith(NOTE) else repr(name)


def _offset(microseconds: int) -> str:
    """A time after the index time."""
    hours = int(microseconds) / _HOUR
    if abs(hours) > _MOST_HOURS:
        return f"{hours / _HOURS_A_DAY:+,.0f} days"
    return f"{round(hours, 1):+zg} h"
