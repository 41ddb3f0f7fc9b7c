"""Whose each row of a raw table is, by all that the table shows."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_consistent_length

from skmedtx._utils._folds import group_codes, if_any_repeat, join_groups
from skmedtx._utils._ids._across_sources import patients_across_sources
from skmedtx._utils._ids._note import noted_patients
from skmedtx._utils._ids._traits import Traits
from skmedtx._utils._ids._unlabelled import find_unlabelled_ids
from skmedtx._utils._patients import patient_columns, patients_by_ids
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import as_frame, is_frame, source_rows


class Ids(NamedTuple):
    """What a table shows of its patients."""

    patients: np.ndarray | None  # each row's, as an integer from 0, or None if no patient has two rows
    labelled: dict[str, str]  # by source, the column that its label shows to be the id
    found: dict[str, str]  # by source, any other column that the patients were told by


def find_patients(X: Any, groups: ArrayLike | None = None) -> np.ndarray | None:
    """As `patient_groups`, but a raw table is also searched for ids that their labels don't show."""
    patients = find_ids(X).patients
    if groups is None:
        return patients
    check_consistent_length(X, groups)
    return _joined(patients, group_codes(groups))


def find_ids(X: Any, harmonised: pd.DataFrame | None = None) -> Ids:
    """Search a table for its patients' ids.

    The same rows `harmonised` have a sex and an age even if only a codebook explains those labels.
    """
    if not is_frame(X):
        return Ids(None, {}, {})
    frame = as_frame(X)
    sources = source_rows(frame)
    labelled = patient_columns(frame, sources)
    found: dict[str, str] = {}
    across = None
    for traits in _traits_to_go_by(frame, harmonised):
        settled = labelled | found
        unsettled = {name: rows for name, rows in sources.items() if name not in settled}
        found |= find_unlabelled_ids(frame, traits, unsettled)
        labels = patient_columns(frame, sources, repeating=False) | labelled | found
        across = patients_across_sources(frame, traits, sources, labels)
        if across is not None:
            found = {source: label for source, label in labels.items() if source not in labelled}
            break

    within = patients_by_ids(frame, sources, labelled | found) if labelled or found else None
    noted = None if labelled else noted_patients(X)
    return Ids(if_any_repeat(_joined(noted, within, across)), labelled, found)


def _traits_to_go_by(frame: pd.DataFrame, harmonised: pd.DataFrame | None) -> list[Traits]:
    """Those of each table that has any. A table that is matched already has no id left to find."""
    if TableRecord.of(frame).matched:
        return []
    traits = [Traits.of(table) for table in (frame, harmonised) if table is not None]
    return [each for each in traits if each.labels]


def _joined(*groupings: np.ndarray | None) -> np.ndarray | None:
    """Groups of rows that share any of the groupings, numbered from 0."""
    known = [pd.factorize(groups)[0] for groups in groupings if groups is not None]
    return reduce(join_groups, known) if known else None
