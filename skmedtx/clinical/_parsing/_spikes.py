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
_RATIO_IF_ALONE = 10
_CODES_AMONG_VALUES = np.array([-999.0, -99.0, -9.0, -1.0, 99.0, 999.0])
_GAP_IF_SHARED = 2  # a scale that ends this near to a code may just carry on to it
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


def inner_spikes(values: np.ndarray, counts: np.ndarray) -> list[float]:
    """The commonest codes, where they are possible values but far more rows hold them than any value near."""
    if len(values) <= _FEWEST_VALUES:
        return []
    positions = _positions(_CODES_AMONG_VALUES, values)
    # The ends of a scale are common for good reasons, as 99% is among saturations.
    inner = [position for position in positions if 0 < position < len(values) - 1]
    return [float(values[each]) for each in inner if _towers(each, values, counts, _RATIO_IF_ALONE)]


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
    rest = np.delete(values, positions)
    if len(rest) < 2:
        return []
    found = []
    for position in positions:
        code = float(values[position])
        is_outside = (
            code < 0 <= rest[0] or 0 < _FAR_SPANS * code < rest[0] or code > rest[-1] + _GAP_IF_SHARED
        )
        is_spike = len(values) > _FEWEST_VALUES and _towers(position, values, counts, _RATIO_IF_SHARED)
        if code == 0:
            is_outside, is_spike = is_zero_cut_off(values), False
        if is_outside or is_spike:
            found.append(code)
    return found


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
    """Whether a value has `ratio` times the rows of each value near it."""
    if counts[position] < max(SPIKE_ROWS, ratio * counts[position - 1] if position else ratio):
        return False
    # People round, so that any whole number may be far commoner than the fractions beside it.
    whole = np.flatnonzero(values == np.rint(values))
    most_rows = 1
    for peers in (np.arange(len(values)), whole):
        below, above = peers[peers < position], peers[peers > position]
        near = np.concatenate((below[-_NEIGHBOURS:], above[:_NEIGHBOURS]))
        most_rows = max(most_rows, counts[near].max(initial=0))
    return bool(counts[position] >= ratio * most_rows)
