"""Dealing rows into folds that each hold their share of every stratum."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def group_codes(groups: ArrayLike) -> np.ndarray:
    """Groups as integers from 0. A row with no group is a group of its own."""
    if isinstance(groups, list | tuple):
        # Among names, numpy would turn a missing value into the name "nan".
        groups = np.array(groups, dtype=object)
    codes, names = pd.factorize(np.ravel(np.asarray(groups)))
    ungrouped = codes < 0
    codes[ungrouped] = len(names) + np.arange(ungrouped.sum())
    return codes


def if_any_repeat(groups: np.ndarray | None) -> np.ndarray | None:
    """Groups that are numbered from 0, or None if every row is a group of its own."""
    return groups if groups is not None and groups.max(initial=-1) + 1 < len(groups) else None


def join_groups(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Groups of rows that share either grouping, directly or through other rows."""
    # Each group of either kind is a node, and each row links its two.
    n_rows = len(first)
    components = linked_groups(first, n_rows + second, 2 * n_rows)
    return pd.factorize(components[first])[0]


def linked_groups(left: np.ndarray, right: np.ndarray, n_nodes: int) -> np.ndarray:
    """Each node's connected component, given the two ends of every link."""
    links = coo_array((np.ones(len(left)), (left, right)), (n_nodes, n_nodes))
    return connected_components(links, directed=False)[1]


def deal_folds(
    strata: np.ndarray, n_folds: int, rng: np.random.RandomState, groups: np.ndarray | None = None
) -> np.ndarray:
    """Each row's fold. `strata` and `groups` are integer codes from 0, and a group stays in one fold.

    A stratum may have fewer rows than there are folds.
    """
    if groups is None:
        return _deal_rows(strata, n_folds, rng)
    return _deal_groups(strata, n_folds, rng, groups)[groups]


def _deal_rows(strata: np.ndarray, n_folds: int, rng: np.random.RandomState) -> np.ndarray:
    """Deal the rows like cards, one stratum after another and in random order within each."""
    shuffled = rng.permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    folds = np.empty(len(strata), np.intp)
    folds[order] = np.arange(len(strata)) % n_folds
    return folds


def _deal_groups(
    strata: np.ndarray, n_folds: int, rng: np.random.RandomState, groups: np.ndarray
) -> np.ndarray:
    """Each group's fold. Groups are dealt one stratum after another, and the largest first within each."""
    sizes = np.bincount(groups)
    group_strata = _rarest_strata(strata, groups)
    shuffled = rng.permutation(len(sizes))
    order = shuffled[np.lexsort((-sizes[shuffled], group_strata[shuffled]))]

    # Every other lap runs backwards, or the first fold would always take the largest group of a lap.
    lap, place = np.divmod(np.arange(len(sizes)), n_folds)
    backwards = lap % 2 == 1
    folds = np.empty(len(sizes), np.intp)
    folds[order] = np.where(backwards, n_folds - 1 - place, place)
    return folds


def _rarest_strata(strata: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The rarest stratum among each group's rows, which is the one that folds could run out of."""
    stratum_sizes = np.bincount(strata)[strata]
    rarest_last = np.argsort(-stratum_sizes, kind="stable")
    rarest = np.empty(groups.max() + 1, np.intp)
    rarest[groups[rarest_last]] = strata[rarest_last]  # of a group's rows, the last one written stays
    return rarest


def deal_by_source(
    sources: np.ndarray,
    labels: np.ndarray,
    n_folds: int,
    rng: np.random.RandomState,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """Each row's fold, where a fold has its share of each source and of each class. All are codes from 0.

    Within a source the classes fall as they may. To even them out there too would make a source's event
    rate in the training rows foretell that of its test rows, and so give shuffled outcomes an AUC above 0.5.
    """
    if sources.max() == 0:
        return deal_folds(labels, n_folds, rng, groups)
    if groups is None:
        folds = _deal_rows(sources, n_folds, rng)
        return _even_out_classes(folds, labels, _swap_pools(sources, n_folds), n_folds, rng)

    folds = _deal_groups(sources, n_folds, rng, groups)
    pools = _swap_pools(_rarest_strata(sources, groups), n_folds)
    size_classes = np.log2(np.bincount(groups)).astype(np.intp)  # so that a swap keeps the folds' sizes
    pools = pools * (size_classes.max() + 1) + size_classes
    return _even_out_classes(folds, _rarest_strata(labels, groups), pools, n_folds, rng)[groups]


def _swap_pools(sources: np.ndarray, n_folds: int) -> np.ndarray:
    """Which rows may change places: those of one source, or of any that is too small to be in every fold."""
    is_small = np.bincount(sources)[sources] < n_folds
    return np.where(is_small, 0, sources + 1)


def _even_out_classes(
    folds: np.ndarray, labels: np.ndarray, pools: np.ndarray, n_folds: int, rng: np.random.RandomState
) -> np.ndarray:
    """Swap rows of one pool between folds, until the folds have as even a share of each class as they can.

    The rarest class goes first, and its rows then stay where they are.
    """
    movable = rng.permutation(len(folds))
    for label in np.argsort(np.bincount(labels), kind="stable")[:-1]:
        is_own = labels[movable] == label
        own, movable = movable[is_own], movable[~is_own]
        while _swap_once(folds, own, movable, pools, n_folds):
            pass
    return folds


def _swap_once(
    folds: np.ndarray, own: np.ndarray, others: np.ndarray, pools: np.ndarray, n_folds: int
) -> bool:
    """Move some `own` rows from a fold with too many to one with too few, and say whether any could move."""
    counts = np.bincount(folds[own], minlength=n_folds)
    fewest_first = np.argsort(counts, kind="stable")
    for full, short in product(fewest_first[::-1], fewest_first):
        if counts[full] - counts[short] < 2:
            continue
        leaving, coming = _pair_up(own[folds[own] == full], others[folds[others] == short], pools)
        if len(leaving):
            n_swaps = max(1, int(min(counts[full] - counts.mean(), counts.mean() - counts[short])))
            folds[leaving[:n_swaps]] = short
            folds[coming[:n_swaps]] = full
            return True
    return False


def _pair_up(first: np.ndarray, second: np.ndarray, pools: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a `first` and a `second` row from one pool, in the order of `first`. No row is in two."""
    keys = []
    for rows in (first, second):
        order = np.argsort(pools[rows], kind="stable")
        in_order = pools[rows][order]
        place_in_pool = np.empty(len(rows), np.intp)
        place_in_pool[order] = np.arange(len(rows)) - np.searchsorted(in_order, in_order)
        keys.append(pools[rows] * len(pools) + place_in_pool)
    partners = pd.Index(keys[1]).get_indexer(keys[0])
    return first[partners >= 0], second[partners[partners >= 0]]
