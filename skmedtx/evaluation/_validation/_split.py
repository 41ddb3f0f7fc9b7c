"""Folds that each hold their share of every source and outcome."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state, check_scalar
from sklearn.utils.multiclass import type_of_target

from skmedtx._utils._folds import deal_by_source
from skmedtx._utils._ids._search import find_patients
from skmedtx.evaluation._rows import sources_of


class SourceStratifiedKFold(BaseCrossValidator):
    """Shuffled folds, stratified by source and outcome, that keep a patient's rows together.

    Stacked sources lie one after another, so plain folds are nearly all one site. This splitter reads
    the ``source`` column of `X`, so it needs no routing in :class:`~sklearn.model_selection.GridSearchCV`.
    It finds the patients' ids there too, and joins them with any ``groups``.

    Each fold has its share of every source and of every class, but not of each class within each source:
    that would let a site's event rate in training foretell its test rows'. A source may have fewer rows,
    or fewer events, than there are folds.

    Parameters
    ----------
    n_splits : int, default=5
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> X = pd.DataFrame({"age": range(12), "source": ["clinic"] * 8 + ["survey"] * 4})
    >>> for train, test in SourceStratifiedKFold(2).split(X, [0, 1] * 6):
    ...     print(X["source"][test].value_counts().to_dict())
    {'clinic': 4, 'survey': 2}
    {'clinic': 4, 'survey': 2}
    """

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(self, n_splits: int = 5, *, random_state: Any = 0) -> None:
        self.n_splits = n_splits
        self.random_state = random_state

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of folds."""
        return self.n_splits

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each fold's training and test positions. Rows of one patient, or of one group, share a fold."""
        check_scalar(self.n_splits, "n_splits", Integral, min_val=2)
        check_consistent_length(X, y, groups)
        sources, _ = sources_of(X)
        patients = find_patients(X, groups)
        unit, n_units = "rows", len(sources)
        if patients is not None:
            unit = "patients" if groups is None else "groups"
            n_units = patients.max() + 1
        if n_units < self.n_splits:
            raise ValueError(f"Can't make {self.n_splits} folds of {n_units} {unit}.")
        rng = check_random_state(self.random_state)
        folds = deal_by_source(sources, _classes(y, len(sources)), self.n_splits, rng, patients)
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _classes(y: Any, n_rows: int) -> np.ndarray:
    """Each row's class as an integer, which is the same for all if `y` holds no classes."""
    if y is None or type_of_target(y) not in ("binary", "multiclass"):
        return np.zeros(n_rows, np.intp)
    return pd.factorize(np.ravel(y), use_na_sentinel=False)[0]
