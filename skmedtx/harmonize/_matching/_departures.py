"""Which sources leave their format for a column, because their own cells plainly differ from the rest."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from skmedtx._utils._tables import SourceCounter
from skmedtx.clinical._parsing._spikes import CODES_AMONG_VALUES, SPIKE_ROWS
from skmedtx.harmonize._columns._profile import Profile, read_profile
from skmedtx.harmonize._columns._raw import Cell, Column
from skmedtx.harmonize._columns._source_column import SourceColumn

ROWS_FOR_EVIDENCE = 20  # fewer can differ from the rest in any way by chance
_SAMPLE_SIZE = 1000  # cells of a source, beyond which more add nothing

# Two sources' codes differ if each has a common one that the other never uses.
_MOST_CODES = 10
_COMMON_SHARE = 0.1
_EXPECTED_ROWS = 5  # at the other's share; to expect this many and find none is no chance

# Their numbers differ if the outer quantiles don't overlap, or the quartiles are a unit's factor apart.
_UPPER_QUARTILE = 0.75
_LEVELS = np.array([0.1, 1 - _UPPER_QUARTILE, _UPPER_QUARTILE, 0.9])
_UNIT_FACTOR = 2

_TIMES_AS_COMMON = 5  # in one source as in the rest, for a number such as 99 to be that source's own code


class _Habits(NamedTuple):
    """How one source fills a column."""

    n_cells: int
    has_words: bool  # mostly, and not numbers
    has_decimal_comma: bool
    code_shares: Mapping[Cell, float]  # empty unless it has just a few different cells
    quantiles: tuple[float, ...]  # at `_LEVELS`; empty unless it holds measurements


def are_plainly_alike(column: SourceColumn, by_source: SourceCounter) -> bool:
    """A quick test, on all of a format's rows at once, that `departing_sources` would find none.

    Of two sources that lie apart, one has the median outside its quartiles.
    """
    numbers, values = column.profile.numbers, column.values.data
    if column.values.cells is not None or not numbers.size:
        return False
    if len(numbers.values) <= _MOST_CODES:
        return len(numbers.values) <= 2
    median = numbers.median()
    sides = (values < median, values > median, ~np.isnan(values))
    under, over, n_cells = (by_source.count(side[None]) for side in sides)
    is_far = np.maximum(under, over) > _UPPER_QUARTILE * n_cells
    return not (n_cells >= ROWS_FOR_EVIDENCE)[is_far].any()


def has_own_missing_code(column: SourceColumn, by_source: SourceCounter) -> np.ndarray:
    """For each source, whether it has far more than its share of a code that lies among the values.

    Judged with the rest, its codes would pass for values, or their values for codes.
    """
    distinct, values = column.profile.numbers.values, column.values.data
    has_own = np.zeros(by_source.n_sources, bool)
    if column.values.cells is not None or len(distinct) <= _MOST_CODES:
        return has_own
    for code in CODES_AMONG_VALUES[(distinct[0] < CODES_AMONG_VALUES) & (distinct[-1] > CODES_AMONG_VALUES)]:
        if distinct[distinct.searchsorted(code)] != code:
            continue
        n_coded, n_cells = (by_source.count(flags[None])[0] for flags in (values == code, ~np.isnan(values)))
        usual_share = (n_coded.sum() - n_coded + 1) / (n_cells.sum() - n_cells + 1)
        has_own |= (n_coded >= SPIKE_ROWS) & (n_coded >= _TIMES_AS_COMMON * usual_share * n_cells)
    return has_own


def departing_sources(columns: Mapping[str, Column], n_cells: Mapping[str, int]) -> list[list[str]]:
    """The groups of sources that differ from most. `columns` are each source's rows under one label."""
    habits = {source: _habits(column, n_cells[source]) for source, column in columns.items()}
    habits = {source: own for source, own in habits.items() if own.n_cells}
    largest_first = sorted(habits, key=lambda source: (-habits[source].n_cells, source))
    groups: list[list[str]] = []
    small = [source for source in largest_first if habits[source].n_cells < ROWS_FOR_EVIDENCE]
    for sources in (largest_first[: len(habits) - len(small)], small):
        for source in sources:
            _join_group(source, groups, habits)
        groups.sort(key=len, reverse=True)  # so that a small source goes with the most
    return groups[1:]


def _join_group(source: str, groups: list[list[str]], habits: Mapping[str, _Habits]) -> None:
    for group in groups:
        if not _differ(habits[source], habits[group[0]]):
            group.append(source)
            return
    groups.append([source])


def _habits(column: Column, n_cells: int) -> _Habits:
    step = -(-n_cells // _SAMPLE_SIZE)
    profile = read_profile(column.take(slice(None, None, step)) if step > 1 else column)
    size, has_words = profile.size, profile.words.total() > profile.n_numbers
    shares: Mapping[Cell, float] = {}
    quantiles: tuple[float, ...] = ()
    if _holds_codes(profile, size):
        shares = _code_shares(profile, size)
    elif profile.n_numbers and not has_words and not profile.unit:
        quantiles = tuple(profile.numbers.quantiles(_LEVELS).tolist())
    return _Habits(size, has_words, profile.decimal == ",", shares, quantiles)


def _holds_codes(profile: Profile, size: int) -> bool:
    if not size or profile.n_distinct > _MOST_CODES:
        return False
    return not profile.n_numbers or profile.numbers.is_whole()


def _code_shares(profile: Profile, size: int) -> dict[Cell, float]:
    values, counts = profile.numbers
    n_rows = {**dict(zip(values.tolist(), counts.tolist(), strict=True)), **profile.words}
    return {code: count / size for code, count in n_rows.items()}


def _differ(own: _Habits, other: _Habits) -> bool:
    # Words among numbers, or a comma, can't be read by the other's plan, however few the rows are.
    if own.has_words != other.has_words or (own.has_decimal_comma and not other.has_decimal_comma):
        return True
    if min(own.n_cells, other.n_cells) < ROWS_FOR_EVIDENCE:
        return False
    if own.has_decimal_comma != other.has_decimal_comma:
        return True
    # One value for a whole source, such as its number of beds, is no coding.
    if len(own.code_shares) > 1 and len(other.code_shares) > 1:
        return _lacks_a_code(own, other) and _lacks_a_code(other, own)
    if own.quantiles and other.quantiles:
        return _lies_below(own.quantiles, other.quantiles) or _lies_below(other.quantiles, own.quantiles)
    return _codes_among_measurements(own, other) or _codes_among_measurements(other, own)


def _lacks_a_code(own: _Habits, other: _Habits) -> bool:
    lacking = sum(share for code, share in other.code_shares.items() if code not in own.code_shares)
    return lacking >= _COMMON_SHARE and lacking * own.n_cells >= _EXPECTED_ROWS


def _lies_below(own: tuple[float, ...], other: tuple[float, ...]) -> bool:
    (lowest, _, upper_quartile, highest), (others_lowest, others_quartile, _, others_highest) = own, other
    if lowest == highest or others_lowest == others_highest:
        return False
    return highest < others_lowest or 0 < _UNIT_FACTOR * upper_quartile < others_quartile


def _codes_among_measurements(own: _Habits, other: _Habits) -> bool:
    """Whether one source has a grade, such as 1 to 3, where the other has the measurement itself."""
    numbers = [code for code in own.code_shares if isinstance(code, float)]
    return len(numbers) > 1 and bool(other.quantiles) and max(numbers) < other.quantiles[0]
