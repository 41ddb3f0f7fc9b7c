"""Sources that number their patients alike, as two waves of one study do.

Two sites that each count from 1 share ids by chance. The ids mean the same patients if their ages agree.
"""

import numpy as np
import pandas as pd

from skmedtx._utils._columns import Rows
from skmedtx._utils._folds import group_codes, linked_groups
from skmedtx._utils._ids._traits import AGE, Traits
from skmedtx._utils._patients import ids_as_text

# Of the ages of the ids that two sources share. Unlike a difference, it allows for units and years gone by.
_LEAST_CORRELATION = 0.9
_FEWEST_SHARED = 20
_MOST_IDS = 2000  # that are compared
# From this correlation between neighbouring ids' ages, a source was sorted by age and then numbered.
_SORTED = 0.7


def patients_across_sources(
    frame: pd.DataFrame, traits: Traits, sources: dict[str, Rows], labels: dict[str, str]
) -> np.ndarray | None:
    """Each row's patient, or None if no two sources share their ids. `labels` names each one's column."""
    if len(labels) < 2 or AGE not in traits.labels:
        return None
    positions = np.arange(len(frame))
    own_rows = [positions[sources[source]] for source in labels]
    rows = np.concatenate(own_rows)
    source_of_row = np.repeat(np.arange(len(labels)), [len(own) for own in own_rows])
    ids = _id_codes([frame[label].iloc[sources[source]] for source, label in labels.items()])

    registers = _registers(ids, source_of_row, traits.read(AGE, rows))
    if registers is None:
        return None
    patients = np.full(len(frame), np.nan)
    patients[rows] = np.where(ids < 0, np.nan, ids * len(labels) + registers[source_of_row])
    return group_codes(patients)


def _id_codes(columns: list[pd.Series]) -> np.ndarray:
    """The columns end to end, as integers in order of appearance. An unknown id is -1."""
    ids = pd.concat(columns, ignore_index=True)
    return pd.factorize(ids_as_text(ids) if ids.dtype == object else ids)[0]


def _registers(ids: np.ndarray, sources: np.ndarray, ages: np.ndarray) -> np.ndarray | None:
    """A number for each source, which those with the same patients under the same ids share."""
    n_sources = sources[-1] + 1
    has_age = (ids >= 0) & np.isfinite(ages)
    ids, sources, ages = ids[has_age], sources[has_age], ages[has_age]
    last_source = np.zeros(ids.max(initial=0) + 1, np.intp)
    last_source[ids] = sources
    shared = np.unique(ids[sources != last_source[ids]])
    if len(shared) < _FEWEST_SHARED:
        return None

    shared = shared[:: 1 + len(shared) // _MOST_IDS]
    places = pd.Index(shared).get_indexer(ids)
    by_id = np.full((len(shared), n_sources), np.nan)
    by_id[places[places >= 0], sources[places >= 0]] = ages[places >= 0]
    agree = pd.DataFrame(by_id).corr(min_periods=_FEWEST_SHARED).to_numpy() >= _LEAST_CORRELATION
    left, right = np.nonzero(np.triu(agree, 1))
    is_sorted = {source: _is_sorted_by_age(by_id[:, source]) for source in set(left.tolist())}
    is_link = np.array([not is_sorted[source] for source in left.tolist()], bool)
    return linked_groups(left[is_link], right[is_link], n_sources) if is_link.any() else None


def _is_sorted_by_age(ages: np.ndarray) -> bool:
    return bool(pd.Series(ages).dropna().autocorr() >= _SORTED)
