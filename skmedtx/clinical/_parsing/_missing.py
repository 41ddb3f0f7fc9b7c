"""How tables write a missing value: as a marker such as "n/a", or as a code such as -9 or 999.

A marker is missing wherever it stands. A code may also be a real value, so it is judged against the rest
of its column. The functions on codes take a column as its distinct `values`, sorted, and their `counts`.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from skmedtx.clinical._parsing._answers import answer_of, listed_answers
from skmedtx.clinical._parsing._spikes import (
    SPIKE_ROWS,
    far_spikes,
    inner_spikes,
    is_symmetric,
    negative_codes,
)

MISSING_CODES = (
    *(-99999, -9999, -999.9, -999, -888, -99.9, -99, -98, -88, -77, -9, -8, -7, -1),
    *(77, 88, 97, 98, 99, 99.9, 99.99),
    *(777, 888, 997, 998, 999, 999.9, 999.99),
    *(7777, 8888, 9998, 9999, 9999.9, 99999, 999999, 9999999),
)
_CODES = np.array(MISSING_CODES)
_LEAST_POSITIVE_CODE = _CODES[_CODES > 0].min()
_FLOAT32_ERROR = np.where(_CODES % 1, abs(_CODES) * 1e-7, 0)  # float32 holds 99.9 only nearly
_CODES_FROM, _CODES_TO = _CODES - _FLOAT32_ERROR, _CODES + _FLOAT32_ERROR

# Many measurements really are 88 or 99, so a code under this needs more evidence than a longer one.
_LONG_CODE = 100
SHORT_CODES = tuple(code for code in MISSING_CODES if 0 < code < _LONG_CODE)
# With fewer other values than this, the greatest of them says little of where the column ends...
_ENOUGH_FOR_SHORT_CODE = 30
_ENOUGH_FOR_LONG_CODE = 5
_RATIO_AMONG_FEW = 8  # ...and a code must be this many times as great.

# An outlying code lies past the greatest other value, by this many times that value's lead on the median...
_OUTLYING_LEADS = 1.5
# ...and is this many times as great. In one row only, it could be a very ill patient's value.
_RATIO_IF_REPEATED = 1.15
_RATIO_IF_LONE_SHORT = 3
_RATIO_IF_LONE_LONG = 2

# A spike has this share of the column, and this many times the rows of the values near it.
_SPIKE_SHARE = 0.01
_SPIKE_RATIO = 2
_NEAR = 0.15  # of the code
# Favourite real values make spikes too, so a code must also be this many times the 99th centile or median.
_SHORT_SPIKE_OVER_CENTILE = 1.3
_LONG_SPIKE_OVER_MEDIAN = 1.5
_CENTILES = np.array([0.5, 0.99])

# A code is cut off from the rest if no row holds any of this many usual steps, and this share of it, below.
_EMPTY_STEPS = 5
_EMPTY_SHARE = 0.05
_LAST_VALUES = 10  # the greatest of the rest, whose spacing is the usual step

_FAR_SIZES = 10  # times a column's usual size, from which even one row of a code is no real value
_LEAST_FAR_CODE = 99

_NEGATIVE_RATIO = 3  # among negative values, a code is at least this many times the least of them
_LEAST_SHORT_NEGATIVE = -9  # one row of -7, -8 or -9 could be a real change or difference

# Questionnaires code "refused" and "don't know" as 7, 8 or 9, after answers that stop well short of them.
REFUSAL_CODES = (7, 8, 9)
_UNUSED_BEFORE_REFUSAL = 2
_MOST_NO_ANSWERS = 0.3  # of the rows; with more, -2, -1, 0 and 1 are a scale and no flag


def program_markers() -> frozenset[str]:
    """What programs write for a missing number, in lower case: "na", "null", "#div/0!".

    These can't be results. What people write can, as "-" is for a negative test.
    """
    return listed_answers("missing_by_programs")


def is_missing_marker(text: str) -> bool:
    """Whether a cell says that there is no value, as programs or people write that."""
    return answer_of(text) == "missing"


class _Rest(NamedTuple):
    """The values of a column that can't be codes."""

    values: np.ndarray
    counts: np.ndarray
    size: int
    least: float
    median: float
    high: float  # the 99th centile
    greatest: float


def missing_codes(
    values: np.ndarray, counts: np.ndarray, lowest: float | None = None, has_long_tail: bool = False
) -> list[float]:
    """The values that stand for a missing one: -9 or 999 far from the rest, and 0 where 0 is impossible.

    `lowest` is the least value that the quantity can have, if that is known. `has_long_tail` says that
    illness multiplies it.

    >>> missing_codes(np.array([54.0, 61.0, 999.0]), np.array([3, 4, 1]))
    [999.0]
    """
    if not len(values) or (values[-1] < _LEAST_POSITIVE_CODE and _has_no_low_code(values[0], lowest)):
        return []
    codes = _listed_codes(values, counts, lowest)
    searches: list[Callable[..., list[float]]] = [
        partial(inner_spikes, has_long_tail=has_long_tail),
        partial(far_spikes, has_long_tail=has_long_tail),
    ]
    if values[0] < 0 and (lowest is None or lowest >= 0):
        searches.append(negative_codes)
    for search in searches:
        codes += search(*_without(codes, values, counts))
    return sorted(codes)


def _has_no_low_code(least: float, lowest: float | None) -> bool:
    return least > 0 or (least == 0 and not (lowest and lowest > 0))


def _without(codes: list[float], values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if not codes:
        return values, counts
    is_kept = np.ones(len(values), bool)
    is_kept[values.searchsorted(codes)] = False
    return values[is_kept], counts[is_kept]


def _listed_codes(values: np.ndarray, counts: np.ndarray, lowest: float | None) -> list[float]:
    """Those of MISSING_CODES that stand out from the rest, and a 0 that is impossible."""
    listed = _listed_positions(values)
    suspects = dict(zip(values[listed].tolist(), counts[listed].tolist(), strict=True))
    codes = _impossible(values, suspects, lowest)
    # A short code can't stand out under a greater value that is real, as among most pulses and weights.
    ceiling = values[-1] if values[-1] not in suspects else 0
    doubtful = [code for code in suspects if code not in codes and not 0 < code < min(ceiling, _LONG_CODE)]
    if not doubtful:
        return codes
    real = _without([*suspects, *codes], values, counts)
    if not len(real[0]):
        return codes

    rest = _summarise(*real)
    for code in doubtful:
        if code == -1 and lowest is not None:  # the quantity can be negative, so -1 is an ordinary value
            continue
        if _stands_out(code, suspects[code], rest):
            codes.append(code)
    return sorted(codes)


def are_far_codes(values: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """Which values are a usual long code, and far beyond a column that lies mostly from `low` to `high`.

    None if none is. Each value is judged by itself, so this holds for rows that come after `fit`.
    """
    reach = max(_FAR_SIZES * max(high - low, abs(high), abs(low)), _LEAST_FAR_CODE)
    if low == high or not np.count_nonzero(abs(values) >= reach):
        return None
    are_codes = np.isin(values, _CODES[abs(_CODES) >= reach])
    return are_codes if are_codes.any() else None


def missing_categories(values: np.ndarray, counts: np.ndarray, lowest: float | None = None) -> list[float]:
    """As `missing_codes`, for a column whose numbers name categories. There 7, 8, 9 and -1 may be codes too.

    >>> missing_categories(np.array([-1.0, 0.0, 1.0, 9.0]), np.array([2, 20, 20, 2]))
    [-1.0, 9.0]
    """
    codes = missing_codes(values, counts, lowest)
    categories = [value for value in values.tolist() if value not in codes]
    refusals = _refusal_codes(categories)
    codes += refusals
    others = [value for value in categories if value not in refusals]
    n_rows = dict(zip(values.tolist(), counts.tolist(), strict=True))
    return sorted(codes + _negative_categories(others, n_rows))


def _negative_categories(categories: list[float], n_rows: dict[float, int]) -> list[float]:
    """The negative numbers among categories, unless they are the lower end of a scale."""
    negatives = [value for value in categories if value < 0]
    answers = categories[len(negatives) :]
    if len(answers) < 2:  # beside just one other category, -1 is "no"
        return []
    if negatives == [-1]:
        return negatives
    if not negatives or any(value % 1 for value in negatives) or is_symmetric(np.array(categories)):
        return []
    runs_through_zero = answers[0] == 0 and negatives[0] == -len(negatives)
    are_few = sum(n_rows[value] for value in negatives) < _MOST_NO_ANSWERS * sum(n_rows.values())
    is_flag_with_codes = len(answers) == 2 and are_few
    return [] if runs_through_zero and not is_flag_with_codes else negatives


def _refusal_codes(categories: list[float]) -> list[float]:
    answers = [value for value in categories if value < REFUSAL_CODES[0]]
    refusals = categories[len(answers) :]
    if not answers or not refusals or refusals[-1] > REFUSAL_CODES[-1]:
        return []
    if refusals[0] - answers[-1] <= _UNUSED_BEFORE_REFUSAL:  # then they just carry on a scale
        return []
    return refusals


def _listed_positions(values: np.ndarray) -> np.ndarray:
    """Where the sorted values are among MISSING_CODES."""
    first = values.searchsorted(_CODES_FROM)
    return first[values.searchsorted(_CODES_TO, "right") > first]


def _impossible(values: np.ndarray, listed: Iterable[float], lowest: float | None) -> list[float]:
    """The 0 and the negative codes that a column holds, and that the quantity can't have."""
    if lowest is None or lowest < 0:
        return []
    negatives = [code for code in listed if code < 0]
    return [*negatives, 0.0] if lowest > 0 and 0 in values else negatives


def _summarise(values: np.ndarray, counts: np.ndarray) -> _Rest:
    ends = counts.cumsum()
    median, high = values[ends.searchsorted(_CENTILES * ends[-1])].tolist()
    return _Rest(values, counts, int(ends[-1]), float(values[0]), median, high, float(values[-1]))


def _stands_out(code: float, count: int, rest: _Rest) -> bool:
    if code < 0:
        return _is_far_below(code, count, rest)
    enough = _ENOUGH_FOR_SHORT_CODE if code < _LONG_CODE else _ENOUGH_FOR_LONG_CODE
    if rest.size < enough:
        return code > _RATIO_AMONG_FEW * rest.greatest
    return _is_far_above(code, count, rest) or _is_spike(code, count, rest) or _is_cut_off(code, count, rest)


def _is_far_below(code: float, count: int, rest: _Rest) -> bool:
    if code == -1:  # which is a real value on a short scale, or of anything that can be negative
        return count > 1 and rest.least >= 0 and len(rest.values) > 2
    if count == 1 and code >= _LEAST_SHORT_NEGATIVE:
        return False
    if rest.least >= 0:
        return True
    spread = rest.greatest - rest.least
    return code < _NEGATIVE_RATIO * rest.least - spread


def _is_far_above(code: float, count: int, rest: _Rest) -> bool:
    if count > 1:
        ratio = _RATIO_IF_REPEATED
    elif code < _LONG_CODE:
        ratio = _RATIO_IF_LONE_SHORT
    else:
        ratio = _RATIO_IF_LONE_LONG
    fence = rest.greatest + _OUTLYING_LEADS * (rest.greatest - rest.median)
    return code > max(fence, ratio * rest.greatest)


def _is_spike(code: float, count: int, rest: _Rest) -> bool:
    """Whether a high value is far commoner than the values around it."""
    if code < _LONG_CODE:
        is_high = code > max(_SHORT_SPIKE_OVER_CENTILE * rest.high, rest.greatest)
    else:
        is_high = code > _LONG_SPIKE_OVER_MEDIAN * rest.median
    if not is_high or count < max(SPIKE_ROWS, _SPIKE_SHARE * rest.size):
        return False
    return count >= _SPIKE_RATIO * rest.counts[abs(rest.values - code) < _NEAR * code].sum()


def _is_cut_off(code: float, count: int, rest: _Rest) -> bool:
    """Whether many rows hold a value above all others, and none holds any of the values just under it."""
    if count < SPIKE_ROWS or len(rest.values) < _LAST_VALUES:
        return False
    step = (rest.greatest - rest.values[-_LAST_VALUES]) / (_LAST_VALUES - 1)
    return code - rest.greatest >= max(_EMPTY_STEPS * step, _EMPTY_SHARE * code)
