"""Boosted trees as plain arrays, so that a fitted model needs no library to predict or to explain."""

from dataclasses import dataclass

import numpy as np

from skmedtx._utils._compiled import compiled

MOST_DEPTH = 8
_GAUSS_POINTS, _GAUSS_WEIGHTS = np.polynomial.legendre.leggauss(MOST_DEPTH // 2)
_BATCH_ROWS = 256  # that go through a tree together, and so stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Trees:
    """A sum of trees. Most arrays have shape (tree, split), and are padded past a tree's last split.

    A tree's nodes are its splits, from the root, and then its leaves. A child comes after its parent.
    """

    n_splits: np.ndarray  # (tree,)
    column: np.ndarray
    threshold: np.ndarray  # a value up to this goes left
    children: np.ndarray  # (tree, split, left or right), as nodes
    share_left: np.ndarray  # of the training rows that reached the split
    # How much of a row with a missing value goes left: 1 or 0 where that was learnt, or else `share_left`.
    missing_left: np.ndarray
    leaf_value: np.ndarray  # (tree, split + 1)

    def predict(self, columns: np.ndarray) -> np.ndarray:
        """The sum for each row of a table with shape (column, row)."""
        total = np.zeros(columns.shape[1])
        _predict(self._arrays(), columns, 1.0, total)
        return total

    def mean(self) -> float:
        """The sum for an average row."""
        total = np.zeros(1)
        _predict(self._arrays(), np.zeros((self.column.max(initial=0) + 1, 1)), 0.0, total)
        return float(total[0])

    def contributions(self, columns: np.ndarray) -> np.ndarray:
        """Each column's part in `predict` less `mean`, with shape (column, row).

        It is the sum of the Shapley values of the splits on that column. Such a value is an integral, from
        no trust in the row's values to full trust, of a polynomial that Gauss's rule takes exactly.
        """
        found = np.zeros(columns.shape)
        for trust, weight in zip((_GAUSS_POINTS + 1) / 2, _GAUSS_WEIGHTS / 2, strict=True):
            _add_slopes(self._arrays(), columns, trust, weight, found)
        return found

    def _arrays(self) -> tuple[np.ndarray, ...]:
        splits = self.column, self.threshold, self.children, self.share_left, self.missing_left
        return self.n_splits, *splits, self.leaf_value


@compiled()
def _predict(trees: tuple, columns: np.ndarray, trust: float, total: np.ndarray) -> None:
    n_trees, most_splits = trees[1].shape
    goes_left = np.empty((most_splits, _BATCH_ROWS))
    values = np.empty((2 * most_splits + 1, _BATCH_ROWS))
    for start in range(0, len(total), _BATCH_ROWS):
        batch = total[start : start + _BATCH_ROWS]
        for tree in range(n_trees):
            _climb(trees, tree, columns, start, len(batch), trust, goes_left, values)
            for row in range(len(batch)):
                batch[row] += values[0, row]


@compiled(inline="always")
def _climb(
    trees: tuple,
    tree: int,
    columns: np.ndarray,
    start: int,
    n_rows: int,
    trust: float,
    goes_left: np.ndarray,
    values: np.ndarray,
) -> None:
    """Fill in how much of each row goes left at each split, and its value at each node, from the leaves up.

    With a `trust` of 1 a row follows its own values, and with 0 it divides as the training rows did.
    """
    n_splits, column, threshold, children, share_left, missing_left, leaf_value = trees
    for leaf in range(n_splits[tree] + 1):
        values[n_splits[tree] + leaf, :n_rows] = leaf_value[tree, leaf]
    for split in range(n_splits[tree] - 1, -1, -1):
        cells = columns[column[tree, split], start : start + n_rows]
        limit = threshold[tree, split]
        if_missing = missing_left[tree, split]
        untrusted = (1 - trust) * share_left[tree, split]
        left, right = values[children[tree, split, 0]], values[children[tree, split, 1]]
        own_share, own_value = goes_left[split], values[split]
        for row in range(n_rows):
            side = if_missing if np.isnan(cells[row]) else 1.0 * (cells[row] <= limit)
            share = untrusted + trust * side
            own_share[row] = share
            own_value[row] = share * left[row] + (1 - share) * right[row]


@compiled()
def _add_slopes(trees: tuple, columns: np.ndarray, trust: float, weight: float, found: np.ndarray) -> None:
    """Add `weight` times how fast each column's splits move the sum, as `trust` grows."""
    n_splits, column, _, children, share_left, _, _ = trees
    n_trees, most_splits = column.shape
    goes_left = np.empty((most_splits, _BATCH_ROWS))
    values = np.empty((2 * most_splits + 1, _BATCH_ROWS))
    reach = np.ones_like(values)  # how much of each row gets to each node
    for start in range(0, columns.shape[1], _BATCH_ROWS):
        n_rows = min(_BATCH_ROWS, columns.shape[1] - start)
        for tree in range(n_trees):
            _climb(trees, tree, columns, start, n_rows, trust, goes_left, values)
            for split in range(n_splits[tree]):
                left, right = children[tree, split]
                own = found[column[tree, split], start : start + n_rows]
                for row in range(n_rows):
                    turn = (goes_left[split, row] - share_left[tree, split]) / trust
                    own[row] += weight * reach[split, row] * turn * (values[left, row] - values[right, row])
                    reach[left, row] = reach[split, row] * goes_left[split, row]
                    reach[right, row] = reach[split, row] - reach[left, row]
