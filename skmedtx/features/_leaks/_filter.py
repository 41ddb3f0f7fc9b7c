"""Leaving out the fields that are the outcome under another name."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._harmonised import count_values
from skmedtx._utils._patients import patient_groups
from skmedtx._utils._tables import input_names, source_codes, take_table
from skmedtx._utils._warning import warn
from skmedtx.base import DropperMixin
from skmedtx.clinical._schema import SOURCE
from skmedtx.exceptions import ValidationWarning
from skmedtx.features._leaks._finder import find_leaks
from skmedtx.features._leaks._names import outcome_labels
from skmedtx.features._table_selector import TableSelector


class OutcomeLeakFilter(DropperMixin, TableSelector):
    """Leave out each field that is the outcome under another name, and warn of it.

    Such a field, be it from a column, a note or a code, gives a model that validates well and is of no use
    before the diagnosis is made. A field goes if:

    - its few values, or whether it has one, give back 99% of every class or group of classes, or all rows
      but one, or in a small table all rows;
    - its label names the time to the outcome, the length of follow-up or the cause of death, and it goes
      with the outcome;
    - it has the outcome's name or concept, or a broader or narrower one, and an odds ratio of 10 or more
      with it, or one of its categories is the outcome by name and has such an odds ratio; or
    - the outcome's label names no concept, and the field is a diagnosis that 70% of one class have, and
      under 1% of the rest.

    Of a measurement, with over 20 distinct values, it counts only whether a value is missing, 0 or the
    highest. So one that merely predicts well stays. So does sex, unless it is the outcome.

    Parameters
    ----------
    keep : list of str, default=None
        Fields that are known before the outcome, and so stay.
    outcome : str or list of str, default=None
        What the outcome is called. Its columns' labels in :func:`stack_sources`, the name of ``y`` and its
        classes count anyway.

    Attributes
    ----------
    dropped_ : dict
        Each field that was left out, and why.
    outcome_labels_ : tuple of str
        What the outcome is called, as far as is known.
    support_ : ndarray of bool
        Which columns are kept.
    n_features_in_ : int
    feature_names_in_ : ndarray of str

    Examples
    --------
    >>> import warnings
    >>> X = pd.DataFrame({"age": range(20, 80), "discharged_home": [1, 1, 1, 0, 0, 0] * 10})
    >>> died = 1 - X["discharged_home"]
    >>> with warnings.catch_warnings(action="ignore"):
    ...     list(OutcomeLeakFilter().fit_transform(X, died))
    ['age']
    """

    def __init__(
        self, keep: Sequence[str] | None = None, *, outcome: str | Sequence[str] | None = None
    ) -> None:
        self.keep = keep
        self.outcome = outcome

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the fields to leave out of a harmonised table. Without ``y``, all stay."""
        frame = take_table(self, X, reset=True)
        names = input_names(self)
        self.outcome_labels_ = (*_as_list(self.outcome), *outcome_labels(frame, y))
        self.dropped_ = {} if y is None else self._find(frame, y, patient_groups(X))
        self.support_ = np.array([name not in self.dropped_ for name in names])
        self.n_values_ = count_values(frame)
        if self.dropped_:
            reasons = "; ".join(f"{name!r}, as {reason}" for name, reason in self.dropped_.items())
            message = (
                f"OutcomeLeakFilter left out what seems to be the outcome under another name: {reasons}. "
                f"If it is known before the outcome, keep it: OutcomeLeakFilter(keep={list(self.dropped_)})"
            )
            warn(message, ValidationWarning)
        return self

    def _find(self, frame: pd.DataFrame, y: Any, patients: np.ndarray | None) -> dict[str, str]:
        check_consistent_length(frame, y)
        found = find_leaks(frame, y, self.outcome_labels_, *source_codes(frame), patients)
        leaks = {name: reason for name, reason in found.items() if name not in _as_list(self.keep)}
        if leaks and set(frame.columns) <= {SOURCE, *leaks}:
            raise ValueError(
                f"Every field seems to be the outcome under another name: {list(leaks)}. If they are known "
                f"before the outcome, keep them: OutcomeLeakFilter(keep={list(leaks)})"
            )
        return leaks

    def drop_reasons(self) -> dict[str, str]:
        """Each field that was left out, and why."""
        check_is_fitted(self, "support_")
        return {name: f"the outcome under another name: {why}" for name, why in self.dropped_.items()}


def _as_list(names: str | Sequence[str] | None) -> list[str]:
    if names is None:
        return []
    return [names] if isinstance(names, str) else list(names)
