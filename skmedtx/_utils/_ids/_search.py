"""Whose each row of a raw table is, by all that the table shows."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skmedtx._utils._folds import join_groups
from skmedtx._utils._ids._across_sources import patients_across_sources
from skmedtx._utils._ids._traits import Traits
from skmedtx._utils._ids._unlabelled import find_unlabelled_ids
from skmedtx._utils._patients import patient_columns, patient_groups, patients_by_ids
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import as_frame, is_frame, source_rows


def find_patients(X: Any, groups: ArrayLike | None = None) -> np.ndarray | None:
    """As `patient_groups`, but a raw table is also searched for ids that their labels don't show."""
    patients = patient_groups(X, groups)
    if not is_frame(X) or TableRecord.of(X).matched:
        return patients
    frame = as_frame(X)
    return _joined(patients, search_for_ids(frame, frame)[0])


def search_for_ids(frame: pd.DataFrame, table: pd.DataFrame) -> tuple[np.ndarray | None, dict[str, str]]:
    """The patients that only a search shows, and the label of each source's id that it found.

    The rows' sexes, ages and sizes are read from `table`, which is the raw `frame` or that harmonised.
    """
    traits = Traits.of(table)
    if not traits.labels:
        return None, {}
    sources, labelled = source_rows(frame), patient_columns(frame)
    others = {source: rows for source, rows in sources.items() if source not in labelled}
    found = find_unlabelled_ids(frame, traits, others)
    within = patients_by_ids(frame, labelled | found) if found else None

    labels = patient_columns(frame, repeating=False) | labelled | found
    across = patients_across_sources(frame, traits, sources, labels)
    return _joined(within, across), found if across is None else labels


def _joined(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    if second is None:
        return first
    return pd.factorize(second)[0] if first is None else join_groups(first, pd.factorize(second)[0])
