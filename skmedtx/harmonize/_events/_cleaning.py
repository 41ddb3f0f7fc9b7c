"""Checking each reading against its field's range."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from skmedtx._utils._events._grouping import count_codes, positions_by_code
from skmedtx._utils._events._kernel import kernel
from skmedtx._utils._harmonised import Counts
from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._events._channels import Readings
from skmedtx.harmonize._ranges._limits import ANY_NUMBER, with_rounding

Ranges = Mapping[str, Sequence[float]]
Clean = Callable[[str, np.ndarray, np.ndarray], np.ndarray]  # of a field, its values, and which are outside

_MIN_READINGS = 10  # fewer may all be typos


def count_readings(readings: Readings | None, ranges: Ranges, n_values: Counts, n_impossible: Counts) -> None:
    """Add each source's readings, and those that are impossible, to its counts by field."""
    if readings is None:
        return
    lists, (low, high) = readings.lists, with_rounding(_ends(readings, ranges))
    counts = _count(lists.codes, lists.values, low, high).tolist()
    for (source, _, name, *_), (n_read, n_outside) in zip(readings.channels, counts, strict=True):
        if name in n_values.get(source, ()):
            n_values[source][str(name)] += n_read
        if name in n_impossible.get(source, ()):
            n_impossible[source][str(name)] += n_outside


def clean_readings(readings: Readings | None, ranges: Ranges, clean: Clean) -> Readings | None:
    """The readings, with the impossible ones as the cleaner's own `clean` leaves them."""
    if readings is None:
        return None
    lists, channels = readings.lists, readings.channels
    outside = _find_outside(lists.codes, lists.values, *with_rounding(_ends(readings, ranges)))
    if not len(outside):
        return readings
    values, codes = lists.values.copy(), lists.codes[outside]
    n_outside = count_codes(codes, len(channels))
    for code, own in positions_by_code(codes, np.flatnonzero(n_outside).tolist(), len(channels)).items():
        values[outside[own]] = clean(str(channels[code].field), values[outside[own]], np.ones(len(own), bool))
    _warn_if_mostly_impossible(readings, n_outside)
    return readings.with_values(values)


def _warn_if_mostly_impossible(readings: Readings, n_outside: np.ndarray) -> None:
    suspects = np.flatnonzero((n_outside >= _MIN_READINGS) & (n_outside > readings.counts() / 2)).tolist()
    places = [
        f"{each.key!r} in source {each.source!r}" for each in map(readings.channels.__getitem__, suspects)
    ]
    if places:
        message = f"Most readings of {', '.join(places)} are impossible. "
        message += "Check the unit and the codes for a missing value."
        warn(message, DataWarning)


def _ends(readings: Readings, ranges: Ranges) -> np.ndarray:
    """Each channel's lowest and highest possible value."""
    ends = [ranges.get(channel.field or "", ANY_NUMBER) for channel in readings.channels]
    return np.array(ends, np.float64).reshape(-1, 2)


@kernel
def _count(codes: np.ndarray, values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(low), 2), np.int64)
    for position, code in enumerate(codes):
        value = values[position]
        counts[code, 0] += not np.isnan(value)
        if value < low[code] or value > high[code]:
            counts[code, 1] += 1
    return counts


@kernel
def _find_outside(codes: np.ndarray, values: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    positions = np.empty(len(codes), np.int64)  # only the part that is written takes memory
    size = 0
    for position, code in enumerate(codes):
        if values[position] < low[code] or values[position] > high[code]:
            positions[size] = position
            size += 1
    return positions[:size]
