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
_MOST_IDS = 500  # that are compared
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
    columns = {label: frame[label] for label in set(labels.values())}
    ids = _id_codes([columns[label].iloc[sources[source]] for source, label in labels.items()])

    sample = _rows_of_shared_ids(ids, source_of_row)
    if not len(sample):
        return None
    shared, places = np.unique(ids[sample], return_inverse=True)
    ages = np.full((len(shared), len(labels)), np.nan)
    ages[places, source_of_row[sample]] = traits.read(AGE, rows[sample])
    registers = _registers(ages)
    if registers is None:
        return None
    patients = np.full(len(frame), np.nan)
    patients[rows] = np.where(ids < 0, np.nan, ids * len(labels) + registers[source_of_row])
    return group_codes(patients)


def _id_codes(columns: list[pd.Series]) -> np.ndarray:
    """The columns end to end, as integers in order of appearance. An unknown id is -1."""
    ids = pd.concat(columns, ignore_index=True)
    return pd.factorize(ids_as_text(ids) if ids.dtype == object else ids)[0]


def _rows_of_shared_ids(ids: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """The places of some of the ids that several sources have."""
    last_source = np.zeros(ids.max() + 2, np.intp)  # the last place takes the -1 of unknown ids
    last_source[ids] = sources
    shared = np.flatnonzero(np.bincount(ids[(ids >= 0) & (sources != last_source[ids])]))
    return np.flatnonzero(np.isin(ids, shared[:: 1 + len(shared) // _MOST_IDS], kind="table"))


def _registers(ages: np.ndarray) -> np.ndarray | None:
    """A number for each source, which those with the same patients share. `ages` is id x source."""
    agree = pd.DataFrame(ages).corr(min_periods=_FEWEST_SHARED).to_numpy() >= _LEAST_CORRELATION
    left, right = np.nonzero(np.triu(agree, 1))
    is_sorted = {source: _is_sorted_by_age(ages[:, source]) for source in set(left.tolist())}
    is_link = np.array([not is_sorted[source] for source in left.tolist()], bool)
    return linked_groups(left[is_link], right[is_link], ages.shape[1]) if is_link.any() else None


def _is_sorted_by_age(ages: np.ndarray) -> bool:
    return bool(pd.Series(ages).dropna().autocorr() >= _SORTED)
