"""Grouping many events by a small integer, in linear time."""

import numpy as np

from skmedtx._utils._events._kernel import kernel


def group_positions(codes: np.ndarray, is_wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the wanted codes, code by code and otherwise in order, and where each code's start.

    `is_wanted` has a flag for each code. A negative code is never wanted.

    >>> group_positions(np.array([2, 0, 2, 1, -1]), np.array([True, False, True]))
    (array([1, 0, 2], dtype=int32), array([0, 1, 1, 3]))
    """
    counts = np.where(is_wanted, count_codes(codes, len(is_wanted)), 0)
    starts = offsets_of(counts)
    fits_int32 = len(codes) <= np.iinfo(np.int32).max
    positions = np.empty(starts[-1], np.int32 if fits_int32 else np.int64)
    _deal(codes, is_wanted, starts[:-1].copy(), positions)
    return positions, starts


def positions_by_code(codes: np.ndarray, wanted: list[int], n_codes: int) -> dict[int, np.ndarray]:
    """The positions of each of the `wanted` codes."""
    if not wanted:
        return {}
    is_wanted = np.zeros(n_codes, bool)
    is_wanted[wanted] = True
    positions, starts = group_positions(codes, is_wanted)
    return {code: positions[starts[code] : starts[code + 1]] for code in wanted}


def grouped(values: np.ndarray, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The values, code by code and otherwise in order, without those whose code is negative.

    Each is written to its place. Reading them in their new order would miss the cache at every step.
    """
    bits = values.view(f"i{values.itemsize}")
    bits.flags.writeable = False  # so that numba compiles one loop for all arrays of a width
    moved = np.empty(offsets[-1], bits.dtype)
    _move(bits, codes.astype(np.int32, copy=False), offsets[:-1].copy(), moved)
    return moved.view(values.dtype)


def offsets_of(counts: np.ndarray) -> np.ndarray:
    """Where each group starts, if groups of these sizes lie end to end, and then where the last ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


@kernel
def count_codes(codes: np.ndarray, n_codes: int) -> np.ndarray:
    """How often each code occurs. Unlike `np.bincount`, it skips negative codes and copies nothing."""
    counts = np.zeros(n_codes, np.int64)
    for code in codes:
        if code >= 0:
            counts[code] += 1
    return counts


@kernel
def _deal(codes: np.ndarray, is_wanted: np.ndarray, next_free: np.ndarray, positions: np.ndarray) -> None:
    for position, code in enumerate(codes):
        if code >= 0 and is_wanted[code]:
            positions[next_free[code]] = position
            next_free[code] += 1


@kernel
def _move(values: np.ndarray, codes: np.ndarray, next_free: np.ndarray, moved: np.ndarray) -> None:
    for position, code in enumerate(codes):
        if code >= 0:
            moved[next_free[code]] = values[position]
            next_free[code] += 1
