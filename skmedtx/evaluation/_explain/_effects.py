"""What each field adds to a model's logit, summarised over groups of rows so that none shows a patient."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._tables import ONLY_SOURCE
from skmedtx.evaluation import _describe as describe
from skmedtx.evaluation._explain._steps import Steps
from skmedtx.evaluation._models import as_table, input_for
from skmedtx.evaluation._rows import Patients, take_rows
from skmedtx.evaluation._validation._cohort import as_input

MISSING = "not measured"

_MOST_ROWS = 20_000  # more would hardly move a mean
_MOST_BINS = 20
_ROWS_A_BIN = 2 * describe.FEWEST_TO_SHOW  # unless equal values leave a bin fewer
_BAND = (10, 90)  # centiles


@dataclass(frozen=True, eq=False)
class Effects:
    """Some rows as the classifier gets them, and what each field adds to each row's logit."""

    table: pd.DataFrame
    log_odds: pd.DataFrame  # a column for each field
    outcome: Hashable
    patients: Patients

    @classmethod
    def of(cls, model: BaseEstimator, X: Any, pos_label: Hashable = None, patients: Patients = None) -> Self:
        """For the class `pos_label`, or else the last. Only a `curve` needs the rows' `patients`."""
        steps, X = Steps.of(model), as_input(X)
        classes = steps.classifier.classes_.tolist()
        if pos_label is None:
            pos_label = classes[-1]
        if pos_label not in classes:
            raise ValueError(f"pos_label must be one of {classes}, not {pos_label!r}.")
        if len(X) > _MOST_ROWS:
            rows = np.sort(np.random.default_rng(0).choice(len(X), _MOST_ROWS, replace=False))
            X, patients = take_rows(X, rows), None if patients is None else patients[rows]
        inputs = steps.transform(input_for(model, X))
        found = steps.classifier.contributions(inputs)
        values = found.values
        if values.shape[2] == 1:
            values = np.concatenate([-values, values], axis=2)
        table = as_table(inputs)
        if table is None or not set(found.fields) <= set(table.columns):
            table = pd.DataFrame(np.asarray(inputs), columns=found.fields)
        log_odds = pd.DataFrame(values[:, :, classes.index(pos_label)], columns=found.fields)
        return cls(table, log_odds, pos_label, patients)

    def importance(self) -> pd.Series:
        """Each field's mean absolute contribution, the largest first."""
        return self.log_odds.abs().mean().sort_values(ascending=False, kind="stable")

    def curve(self, name: str) -> pd.DataFrame:
        """For each group of a field's values, its ``value``, ``rows``, ``effect``, ``low`` and ``high``.

        A number's ``value`` is its bin's mean, and any other's is text. Groups of few patients are left out.
        """
        column, effects = self.table[name], self.log_odds[name].to_numpy()
        kind = describe.type_of(self.table, name)
        groups = _bins(column) if kind == "number" else _levels(column, is_boolean=kind == "boolean")
        groups[MISSING] = column.isna().to_numpy()
        rows = [
            (value, rows.sum(), effects[rows].mean(), *np.percentile(effects[rows], _BAND))
            for value, rows in groups.items()
            if describe.count_patients(rows, self.patients) >= describe.FEWEST_TO_SHOW
        ]
        return pd.DataFrame(rows, columns=["value", "rows", "effect", "low", "high"])


def _bins(column: pd.Series) -> dict[float | str, np.ndarray]:
    """Flags for the rows in each of some equally filled ranges, by the range's mean."""
    values = column.to_numpy(np.float64, na_value=np.nan)
    is_known = ~np.isnan(values)
    if not is_known.any():
        return {}
    edges = np.unique(values[is_known])
    if len(edges) > _MOST_BINS:
        n_bins = np.clip(is_known.sum() // _ROWS_A_BIN, 1, _MOST_BINS)
        edges = np.quantile(values[is_known], np.arange(n_bins) / n_bins)
    bins = np.where(is_known, edges.searchsorted(values, side="right"), 0)
    return {float(values[bins == each].mean()): bins == each for each in np.unique(bins[is_known])}


def _levels(column: pd.Series, is_boolean: bool) -> dict[float | str, np.ndarray]:
    """Flags for the rows of each of the commonest values."""
    counts = describe.level_counts(column, {ONLY_SOURCE: np.arange(len(column))}, is_boolean)
    names = column.astype(float).map({0: "no", 1: "yes"}) if is_boolean else column.astype(str)
    return {level: (names == level).to_numpy() for level in counts.get(ONLY_SOURCE, {})}
