"""Missing-value codes that no list could hold, found by the shape of their column.

Each function takes a column as its distinct `values`, sorted, and their `counts`.
"""

import re
from collections.abc import Collection

import numpy as np

SPIKE_ROWS = 5  # fewer could be real values, or typing errors
_FEWEST_VALUES = 10  # distinct ones; a shorter scale has no shape to judge by

# What people choose for a code: 555, 666.6, 995, 9990, -5, or the end of a computer's whole numbers.
_CODE_LIKE = re.compile(r"(\d)\1\.?\1+|99+\d|88+\d|-\d+|255|32767|65535|2147483647")
_FAR_SPANS = 10  # any other value must lie this many times the span of the rest beyond it

_NEIGHBOURS = 3  # the values on each side that a spike is compared with
_RATIO_IF_SHARED = 3  # times their rows, for a code that the table's other columns use
_RATIO_IF_ALONE = 5
_ROWS_IF_ALONE = 10
CODES_AMONG_VALUES = np.array([-999.0, -99.0, -9.0, -1.0, 99.0, 999.0])
_PEAK_SHARE = 0.15  # of the other rows; beside a value this common, a commoner one is just the mode
_STRETCH = 0.15  # of a code: the width of the stretches under it whose rows are compared
_THIN_TAIL = 1 / 3  # of the rows of the stretch before
_GREATEST_DIGIT = 9
_GAP_IF_SHARED = 2  # a scale that ends this near to a code may just carry on to it
_FULL_STEP = 10  # rows; after a value with this many, a scale that carries on leaves no step unused
_OUT_OF_REACH = 3  # times the greatest value
_NEAR_ZERO = 0.2  # of the middle value

_MOST_NEGATIVE_CODES = 5  # refused, don't know, not asked and so on
_MOST_CODES_NEAR_ZERO = 3  # more may be the sparse end of a scale
_STEPS_APART = 3
_FLAGS = ([0, 1], [1, 2])


def far_spikes(values: np.ndarray, counts: np.ndarray, has_long_tail: bool = False) -> list[float]:
    """The least and the greatest value, if many rows hold it and it lies far from all the others.

    Where illness multiplies a result, the sickest patients share the assay's ceiling. So with `has_long_tail`
    the greatest value must also look like a code.
    """
    if len(values) <= _FEWEST_VALUES:
        return []
    span = values[-2] - values[1]
    spikes = []
    for end, gap in ((0, values[1] - values[0]), (-1, values[-1] - values[-2])):
        value = float(values[end])
        if gap <= span or counts[end] < SPIKE_ROWS or value == 0:  # 0 is also the dose of the untreated
            continue
        may_be_ceiling = has_long_tail and end == -1
        if (gap > _FAR_SPANS * span and not may_be_ceiling) or _CODE_LIKE.fullmatch(f"{value:.10g}"):
            spikes.append(value)
    return spikes


def inner_spikes(values: np.ndarray, counts: np.ndarray, has_long_tail: bool = False) -> list[float]:
    """The commonest codes, where they are possible values but far more rows hold them than any value near."""
    if len(values) <= _FEWEST_VALUES:
        return []
    last, spikes = len(values) - 1, []
    for position in _positions(CODES_AMONG_VALUES, values):
        if position == 0 or counts[position] < _ROWS_IF_ALONE:
            continue
        if not _towers(position, values, counts, _RATIO_IF_ALONE):
            continue
        # The end of a scale is common for good reasons, as 99% is among saturations.
        if position < last or (not has_long_tail and _dies_out(values, counts)):
            spikes.append(float(values[position]))
    return spikes


def _dies_out(values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether the rows under the greatest value dwindle fast. A tail that a ceiling cut off is still long."""
    top = values[-1]
    width = _STRETCH * abs(top)
    first, middle = values.searchsorted([top - 2 * width, top - width])
    return bool(counts[middle:-1].sum() <= _THIN_TAIL * counts[first:middle].sum())


def negative_codes(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """A few negative whole numbers, such as -1 and -3, that don't carry on the scale of the other values."""
    n_negative = int(values.searchsorted(0))
    negatives, others = values[:n_negative], values[n_negative:]
    if not 0 < n_negative <= _MOST_NEGATIVE_CODES or (negatives % 1).any():
        return []
    if is_symmetric(values):
        return []
    if others.tolist() in _FLAGS:
        runs_through_zero = others[0] == 0 and negatives[0] == -n_negative
        return [] if runs_through_zero else negatives.tolist()
    if len(others) <= 2 or counts[:n_negative].min() < SPIKE_ROWS:
        return []
    # A real scale that is this well filled leaves no step unused.
    step = np.median(np.diff(others))
    gaps = np.diff(values[: n_negative + 1])
    skips_a_step = n_negative <= _MOST_CODES_NEAR_ZERO and gaps.max() >= 2 * step
    return negatives.tolist() if skips_a_step or gaps[-1] > _STEPS_APART * step else []


def is_symmetric(values: np.ndarray) -> bool:
    """Whether a scale runs as far below 0 as above it, as from "much worse" to "much better"."""
    return bool((values == -values[::-1]).all())


def shared_codes(values: np.ndarray, counts: np.ndarray, codes: Collection[float]) -> list[float]:
    """Those of the `codes`, which the table's other columns use, that are out of place in this one too."""
    positions = _positions(np.array(sorted(codes)), values)
    if not positions:
        return []
    rest = np.delete(np.arange(len(values)), positions)
    if len(rest) < 2:
        return []
    least, end = values[rest[0]], int(rest[-1])
    found = []
    for position in positions:
        code = float(values[position])
        if code == 0:
            is_code = is_zero_cut_off(values)
        else:
            is_below = code < 0 <= least or 0 < _FAR_SPANS * code < least
            is_above = position > end and _breaks_off(position, end, values, counts)
            is_code = is_below or is_above or _is_shared_spike(position, values, counts)
        if is_code:
            found.append(code)
    return found


def _breaks_off(position: int, end: int, values: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a possible code doesn't carry on the scale whose last other value is at `end`.

    In 5, 6, 7, 8, 9 it does, and in 3, 5, 7. After a full 4 and 5 and no 6, a few rows of 7 don't.
    """
    distance = values[position] - values[end]
    if distance <= min(values[end] - values[end - 1], _GAP_IF_SHARED):
        return False
    n_unused_steps = distance - (position - end)
    if n_unused_steps > 1:
        return True
    stands_apart = distance > _GAP_IF_SHARED or counts[position] < counts[end]
    return bool(n_unused_steps == 1 and counts[end] >= _FULL_STEP and stands_apart)


def _is_shared_spike(position: int, values: np.ndarray, counts: np.ndarray) -> bool:
    """A digit among the values is no code, however common: 7 days and 8 hours are favourites."""
    is_inner_digit = 0 < values[position] <= _GREATEST_DIGIT and 0 < position < len(values) - 1
    if is_inner_digit or len(values) <= _FEWEST_VALUES:
        return False
    return _towers(position, values, counts, _RATIO_IF_SHARED)


def unreachable_codes(values: np.ndarray, codes: Collection[float]) -> list[float]:
    """Those of a table's `codes` that lie so far from a column's real values that none could be one."""
    if len(values) < 2:
        return []
    above = max(_OUT_OF_REACH * values[-1], _GREATEST_DIGIT)
    return [code for code in codes if code > above or (code < -1 and values[0] >= 0)]


def is_zero_cut_off(values: np.ndarray) -> bool:
    """Whether a column has 0, and then many different values of which none comes near it.

    In one column that may be real. In several of one table, it is how the table leaves a cell empty.
    """
    if len(values) <= 2 * _FEWEST_VALUES or values[0] != 0:
        return False
    return bool(values[1] > _NEAR_ZERO * values[len(values) // 2])


def _positions(codes: np.ndarray, values: np.ndarray) -> list[int]:
    """Where those of the codes that a column holds are among its values."""
    first = values.searchsorted(codes)
    return first[values.searchsorted(codes, "right") > first].tolist()


def _towers(position: int, values: np.ndarray, counts: np.ndarray, ratio: float) -> bool:
    """Whether a value has `ratio` times the rows of each value near it, and those are not the commonest."""
    if counts[position] < max(SPIKE_ROWS, ratio * counts[position - 1] if position else ratio):
        return False
    # People round, so that any whole number may be far commoner than the fractions beside it.
    whole = np.flatnonzero(values == np.rint(values))
    most_rows = 1
    for peers in (np.arange(len(values)), whole):
        below, above = peers[peers < position], peers[peers > position]
        near = np.concatenate((below[-_NEIGHBOURS:], above[:_NEIGHBOURS]))
        most_rows = max(most_rows, counts[near].max(initial=0))
    is_at_the_peak = most_rows >= _PEAK_SHARE * (counts.sum() - counts[position])
    return bool(counts[position] >= ratio * most_rows and not is_at_the_peak)
