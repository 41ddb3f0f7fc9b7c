"""The rows of a validation: whose they are, and where they are from."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length

from skmedtx._utils._folds import group_codes, if_any_repeat, join_groups
from skmedtx._utils._ids._search import find_ids
from skmedtx._utils._nested import picks_columns
from skmedtx._utils._patients import patient_columns
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import PATIENT, as_frame, is_frame, source_rows
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._models import fit_harmonise, harmonise, harmonising_steps, unwrap
from skmedtx.evaluation._rows import Input, positions_by_code, sources_of
from skmedtx.evaluation._shared_patients._finder import shared_groups
from skmedtx.evaluation._validation._outcomes import Outcomes, read_outcomes
from skmedtx.evaluation._validation._times import Timeline
from skmedtx.features._leaks._finder import find_leaks
from skmedtx.features._leaks._names import outcome_labels


@dataclass(frozen=True)
class Cohort:
    """All the rows that were given. Each array has a value for each row."""

    X: Input
    outcomes: Outcomes
    sources: np.ndarray  # positions in `source_names`
    source_names: list[str]
    table: pd.DataFrame | None  # all rows harmonised at once, for checks only: no model learns from it
    shared: np.ndarray  # the patients, as `find_shared_patients` numbers them
    groups: np.ndarray  # those joined by ids and by the user's groups: rows that no fold may part
    identified: np.ndarray  # `shared`, joined by the ids alone
    by_id: np.ndarray | None  # the patients by their ids, if any has two rows
    id_columns: dict[str, str]  # the label of the patients' ids, for each source that has them
    leaks: dict[str, str]  # the fields of `table` that are the outcome under another name, and why

    @property
    def has_source_column(self) -> bool:
        return isinstance(self.X, pd.DataFrame) and SOURCE in self.X

    def rows_by_source(self) -> dict[str, np.ndarray]:
        """Each source's row positions, by its name."""
        return {self.source_names[code]: rows for code, rows in positions_by_code(self.sources).items()}

    def patients(self) -> np.ndarray | None:
        """Each row's patient, or None if no patient has two rows.

        Groups that hold whole sources are sites, given for a splitter's sake, and so are not patients.
        """
        n_sources = len(self.source_names)
        n_groups_by_source = len(np.unique(self.groups * n_sources + self.sources))
        groups_are_sites = n_sources > 1 and n_groups_by_source == n_sources
        return if_any_repeat(self.identified if groups_are_sites else self.groups)

    def patient_of_each_row(self) -> np.ndarray:
        """As `patients`, even if no patient has two rows."""
        patients = self.patients()
        return np.arange(len(self.sources)) if patients is None else patients


def read_cohort(
    model: BaseEstimator,
    X: Input,
    y: Any,
    groups: Any,
    pos_label: Hashable,
    timeline: Timeline | None,
    as_fitted: bool = False,
) -> Cohort:
    """Check the user's data, and look for shared patients with `model`'s harmonising steps.

    Those are first fitted on `X`, unless they are to be used `as_fitted`.
    """
    sources, source_names = sources_of(X)
    outcomes = read_outcomes(y, len(sources), pos_label)
    check_consistent_length(X, groups)

    given, labels = X, outcome_labels(X, y)
    if isinstance(X, pd.DataFrame):
        bookkeeping = [*patient_columns(X, source_rows(X)).values(), *_date_columns(X, timeline)]
        X = _features(model, X, [] if as_fitted else bookkeeping)
        # The folds' outcomes are bare arrays, so it is the table that must say what they are called.
        replace(TableRecord.of(X), outcomes=labels).attach(X)

    table = harmonise(model, X) if as_fitted else fit_harmonise(model, X)
    by_id, labelled, found = find_ids(given, table)
    id_columns = labelled | found
    shared = np.arange(len(sources)) if table is None else shared_groups(table, sources)
    identified = shared if by_id is None else join_groups(shared, by_id)
    joined = identified if groups is None else join_groups(identified, group_codes(groups))
    leaks = {} if table is None else find_leaks(table, outcomes.y, labels, sources, source_names, by_id)
    return Cohort(
        X, outcomes, sources, source_names, table, shared, joined, identified, by_id, id_columns, leaks
    )


def _features(model: BaseEstimator, X: pd.DataFrame, bookkeeping: list[str]) -> pd.DataFrame:
    """A copy of `X`, without the ids and dates that the model would take for features.

    Harmonising steps drop those themselves, and go by the ids in any folds that the model makes.
    """
    if harmonising_steps(unwrap(model)) is not None:
        return X.copy(deep=False)
    if picks_columns(model):
        bookkeeping = []
    return X.drop(columns=[PATIENT, *bookkeeping], errors="ignore")


def _date_columns(X: pd.DataFrame, timeline: Timeline | None) -> list[str]:
    """The columns that give the times, but for numbers such as a year, which a model may use."""
    if timeline is None:
        return []
    return [label for label in timeline.labels if X[label].dtype.kind not in "iuf"]


def as_input(X: Any) -> Input:
    """`X` in a form whose rows can be taken by position."""
    if is_frame(X):
        return as_frame(X)
    if isinstance(X, Mapping):
        raise TypeError(
            "X is a dict. Make one table of the sources first: X, y = stack_sources(tables, target)."
        )
    if hasattr(X, "shape"):
        return X
    if isinstance(next(iter(X), ""), str):
        return np.asarray(X, object)  # an array of strings would pad each text to the longest
    return np.asarray(X)
