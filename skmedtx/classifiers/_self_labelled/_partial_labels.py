"""Targets in which -1 marks a missing label."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite, column_or_1d

from skmedtx._utils._warning import warn
from skmedtx.exceptions import DoubtWarning

UNLABELLED = -1  # as in scikit-learn's semi-supervised estimators


def as_targets(y: Any) -> np.ndarray:
    """One label a row, or a matrix for multi-label targets."""
    if y is None:
        raise ValueError("SelfLabelledEnsemble requires y to be passed, but the target y is None.")
    if issparse(y):
        y = y.toarray()
    y = np.asarray(y)
    if pd.isna(y).any():
        raise ValueError("Input y contains NaN. Mark each row that has no label as -1.")
    assert_all_finite(y, input_name="y")
    if y.ndim == 2 and y.shape[1] > 1:
        return y
    return column_or_1d(y, warn=True)


def has_label(y: np.ndarray) -> np.ndarray:
    """Which targets are labels. Among words, -1 often arrives as the text "-1"."""
    return (y != UNLABELLED) & (y != str(UNLABELLED))


def encode_labels(y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which rows have a label, the classes, and those rows' positions among the classes."""
    known = has_label(y)
    if not known.any():
        raise ValueError("y has no labelled row: all are -1.")
    only_one_class = (y[known] == y[known][0]).all()
    if only_one_class and not known.all():  # as when two classes are coded -1 and 1
        warn("y has only one class besides -1, so -1 is taken as a class.", DoubtWarning)
        known[:] = True

    labels = y[known]
    if labels.dtype == object:  # beside -1, numbers and booleans are often held as objects
        labels = np.array(labels.tolist())
    check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise ValueError("SelfLabelledEnsemble needs two classes or more, and y has only one class.")
    return known, classes, codes


def check_indicators(Y: np.ndarray) -> None:
    """Refuse a multi-label target that has other values than 0, 1 and -1, or a column of one class."""
    if not np.isin(Y, (UNLABELLED, 0, 1)).all():
        raise ValueError("A multi-label y must hold only 0, 1, and -1 for a label that is not known.")
    has_both = (Y == 0).any(axis=0) & (Y == 1).any(axis=0)
    if not has_both.all():
        lacking = np.flatnonzero(~has_both).tolist()
        raise ValueError(f"Each column of a multi-label y needs a 0 and a 1, unlike {lacking}.")
