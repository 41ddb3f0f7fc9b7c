"""Sources that are added after `fit`: their outcomes, and the fields that they lack."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._nested import class_positions
from skmedtx._utils._tables import source_codes
from skmedtx._utils._warning import warn
from skmedtx.classifiers._common._checks import take_outcomes
from skmedtx.classifiers._risk._classifier import RiskClassifier
from skmedtx.exceptions import ValidationWarning


def take_new_labels(model: BaseEstimator, y: Any, source: str, n_rows: int) -> np.ndarray:
    """A new source's outcomes, as positions among the classes of `fit`."""
    y = take_outcomes(model, y, n_rows)
    labels = class_positions(model.classes_, y)
    n_unknown = (labels < 0).sum()
    if n_unknown:
        raise ValueError(
            f"Source {source!r} has {n_unknown} outcomes that are not among the model's classes, "
            f"{model.classes_.tolist()}. Recode them."
        )
    if len(np.unique(labels)) == 1:
        warn(
            f"Every outcome given for source {source!r} is {y.tolist()[0]!r}, so all its risks will "
            "lean that way. Give outcomes for a random sample of its patients, or none.",
            ValidationWarning,
        )
    return labels


def models_by_rows(
    model: BaseEstimator, frame: pd.DataFrame, unrecorded: Mapping[str, Collection[str]]
) -> Iterator[tuple[np.ndarray, BaseEstimator]]:
    """For each source that never records some fields, a mask of its rows and the model to use for them.

    Where a test is ordered for the sick, a missing result is good news. It is not at a hospital that has no
    such column.
    """
    if not unrecorded or not isinstance(model, RiskClassifier):
        return
    codes, sources = source_codes(frame)
    for code, source in enumerate(sources):
        if unrecorded.get(source):
            yield codes == code, model._with_missing_as_average(set(unrecorded[source]))
