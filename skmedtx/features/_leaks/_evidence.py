"""Whether a field's values are the outcome's. Each test reads a table of counts, as level x class.

A field's levels are its categories or its few distinct values. A measurement has just three: 0, as for the
days of a treatment that only cases get; its highest value, as for the days that survivors were followed; and
any other. Level 0 is "missing".
"""

import numpy as np
from pandas.api.extensions import ExtensionArray
from scipy.special import gammaln

from skmedtx._utils._columns import Rows

# A field with more distinct values is a measurement, which may predict as well as it likes.
_MOST_LEVELS = 20
_FIRST_ROWS = 200  # which show most measurements for what they are

# A copy gives back this share of each class, which allows for a typo. Few real tests are as good.
_COPY_AGREEMENT = 0.99
# Each level's class is read from the same rows, so many small levels would fit any outcome.
_ROWS_PER_LEVEL = 10
# A rare outcome, or a small table with one typo, can't meet that share. It is enough there that all rows but
# one agree, with this many in each of two classes, and twice as many in all as two full classes have.
_FEWEST_OF_A_RARE_CLASS = 5
_FULL_CLASSES_IN_ALL = 4
# With fewer still, every row must agree, and the odds against that by chance must be this high.
_LOG_ODDS_AGAINST_CHANCE = np.log(100_000)
_FEWEST_PATIENTS = 10  # in each of two classes, unless all agree

# A history of the same illness raises its odds a few times. A record of the illness itself does far more.
_SAME_THING_ODDS_RATIO = 10
_FEWEST_AT_A_LEVEL = 5
_HALDANE = 0.5  # added to each count, so that an odds ratio is finite

# A comorbidity can be confined to one class, but seldom covers this much of it.
_LEAST_COVERAGE = 0.7


def levels_of(column: ExtensionArray) -> np.ndarray:
    """Each row's level."""
    if len(column[:_FIRST_ROWS].factorize()[1]) <= _MOST_LEVELS:
        codes, distinct = column.factorize()
        if len(distinct) <= _MOST_LEVELS:
            return codes + 1
    if column.dtype.kind not in "iuf":
        codes, distinct = column.factorize()
        return codes + 1 if _ROWS_PER_LEVEL * (len(distinct) + 1) <= len(column) else np.sign(codes + 1)
    values = column.to_numpy(np.float64, na_value=np.nan)
    is_highest = (values == np.nanmax(values)) & (values != 0)
    return np.where(np.isnan(values), 0, 1 + (values != 0) + is_highest)


def count_levels(levels: np.ndarray, labels: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """How many rows there are, as source x level x class. All three are integer codes from 0."""
    shape = sources.max() + 1, max(levels.max(), 1) + 1, max(labels.max(), 1) + 1
    cells = (sources * shape[1] + levels) * shape[2] + labels
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)


def is_copy(counts: np.ndarray, fewest: int) -> bool:
    """Whether the levels give back every class, in all rows or in those that have a value.

    It takes two classes with the `fewest` rows each to tell that from chance.
    """
    return any(_gives_back_classes(each, fewest) for each in _with_and_without_missing(counts))


def is_exact_copy(counts: np.ndarray) -> bool:
    """Whether the levels give back every row's class, as they hardly could by chance."""
    return any(map(_gives_back_all_rows, _with_and_without_missing(counts)))


def _with_and_without_missing(counts: np.ndarray) -> list[np.ndarray]:
    """Values in a few chosen rows, such as a confirming test's, say little of the field."""
    return [counts, counts[1:]] if 0 < 2 * counts[0].sum() <= counts.sum() else [counts]


def _gives_back_all_rows(counts: np.ndarray) -> bool:
    n_rows, n_levels = counts.sum(), counts.any(axis=1).sum()
    if counts.max(axis=1).sum() < n_rows or n_rows < _ROWS_PER_LEVEL * n_levels:
        return False
    log_arrangements = gammaln(n_rows + 1) - gammaln(counts.sum(axis=0) + 1).sum()
    return bool(log_arrangements - n_levels * np.log(counts.shape[1]) >= _LOG_ODDS_AGAINST_CHANCE)


def groupings_of_classes(counts: np.ndarray) -> list[np.ndarray]:
    """Each way to number the classes that a copy could follow: as they are, and by their usual level.

    So a flag for one of several classes, or for some of them, is a copy too.
    """
    groupings = [np.arange(counts.shape[1])]
    if counts.shape[1] > 2:
        usual_levels = counts.argmax(axis=0), counts[1:].argmax(axis=0)
        groupings += [np.unique(levels, return_inverse=True)[1] for levels in usual_levels]
    return [grouping for grouping in groupings if grouping.any()]


def _gives_back_classes(counts: np.ndarray, fewest: int) -> bool:
    class_sizes = counts.sum(axis=0)
    n_levels = int(counts.any(axis=1).sum())
    if counts.sum() < _ROWS_PER_LEVEL * max(n_levels, 1):
        return False
    second_largest = np.sort(class_sizes)[-2]
    right = np.bincount(counts.argmax(axis=1), counts.max(axis=1), minlength=len(class_sizes))
    if second_largest >= fewest and (right >= _COPY_AGREEMENT * class_sizes).all():
        return True
    has_rows = second_largest >= _FEWEST_OF_A_RARE_CLASS and counts.sum() >= _FULL_CLASSES_IN_ALL * fewest
    return bool(has_rows and counts.sum() - right.sum() <= 1)


def is_copy_among_patients(
    levels: np.ndarray, labels: np.ndarray, patients: np.ndarray | None, rows: Rows
) -> bool:
    """Whether there are patients enough to bear out a copy that the `rows` show.

    A dozen patients' ages give back their outcomes, however many visits each has.
    """
    if patients is None:
        return True
    levels, labels, _ = np.unique([levels[rows], labels[rows], patients[rows]], axis=1)
    counts = count_levels(levels, labels, np.zeros_like(levels))[0]
    n_large_classes = np.count_nonzero(counts.sum(axis=0) >= _FEWEST_PATIENTS)
    has_patients = n_large_classes >= 2 and len(levels) >= _ROWS_PER_LEVEL * counts.any(axis=1).sum()
    return bool(has_patients or is_exact_copy(counts))


def close_levels(counts: np.ndarray) -> np.ndarray:
    """Whether each level multiplies the odds of some class as only a record of the same thing would."""
    level_sizes, class_sizes = counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
    level_only, class_only = level_sizes - counts, class_sizes - counts
    neither = counts.sum() - counts - level_only - class_only
    agreeing = (counts + _HALDANE) * (neither + _HALDANE)
    odds_ratios = agreeing / ((level_only + _HALDANE) * (class_only + _HALDANE))
    can_tell = (counts >= _FEWEST_AT_A_LEVEL) & (neither >= _FEWEST_AT_A_LEVEL)
    return np.asarray((can_tell & (odds_ratios >= _SAME_THING_ODDS_RATIO)).any(axis=1))


def marks_one_class(of_level: np.ndarray, class_sizes: np.ndarray, fewest: int) -> bool:
    """Whether a level, whose rows in each class are `of_level`, holds most of one class and no other."""
    marked = of_level.argmax()
    if of_level[marked] < fewest or class_sizes.sum() - class_sizes[marked] < fewest:
        return False
    is_confined = of_level[marked] >= _COPY_AGREEMENT * of_level.sum()
    # Where nearly all rows are of one class, any level would seem confined to it.
    is_rare_elsewhere = of_level.sum() - of_level[marked] <= (1 - _COPY_AGREEMENT) * (
        class_sizes.sum() - class_sizes[marked]
    )
    return bool(
        is_confined and is_rare_elsewhere and of_level[marked] >= _LEAST_COVERAGE * class_sizes[marked]
    )
