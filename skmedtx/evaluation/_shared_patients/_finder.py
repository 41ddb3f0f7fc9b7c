"""Finding the patients who appear in more than one source."""

from typing import Any

import numpy as np
import pandas as pd

from skmedtx._utils._events._column import without_events
from skmedtx._utils._folds import join_groups, linked_groups
from skmedtx._utils._ids._search import find_ids
from skmedtx._utils._tables import as_frame, is_frame, source_codes
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._models import fit_harmonise
from skmedtx.evaluation._rows import positions_by_code
from skmedtx.evaluation._shared_patients._blocking import candidate_pairs
from skmedtx.evaluation._shared_patients._copies import confirm_copies
from skmedtx.evaluation._shared_patients._linkage import confirm_pairs, could_overlap
from skmedtx.evaluation._shared_patients._records import (
    Records,
    comparable_values,
    describe_records,
    hash_cells,
)

_ROWS_AT_ONCE = 5000  # that are hashed, so that they stay in the processor's cache


def find_shared_patients(X: Any, *, model: Any = None) -> np.ndarray:
    """Find the patients who appear in two or more sources, and give them as groups for splitting.

    Two rows are one patient if they agree, to within each source's rounding, on values too rare to meet
    by chance among so many rows. Missing values, a typo, and a few fields that one source has recoded
    are allowed for. Agreement on a few coarse fields is never enough, so where sources share only those,
    finding nobody does not show that nobody is shared.

    Parameters
    ----------
    X : DataFrame
        A harmonised table with its ``source`` column, before any missing value is imputed.
    model : Pipeline, default=None
        If given, `X` is raw, and a copy of the model's harmonising steps is fitted on it first.

    Returns
    -------
    ndarray of int, of shape (n_rows,)
        A number for each patient, to pass as ``groups``. A row that matches nothing has its own.

    Notes
    -----
    Time is close to linear in rows. It compares at most 32 fields: those that the most sources have,
    and then those with the most distinct values. Within one source it finds exact copies of a row,
    and a patient's other visits only by an id in `X`.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> patients = pd.DataFrame(rng.integers(40, 140, (300, 5)), columns=list("abcde"))
    >>> X = pd.concat([patients[:200].assign(source="clinic"), patients[150:].assign(source="survey")])
    >>> len(X), len(set(find_shared_patients(X)))
    (350, 300)
    """
    if not is_frame(X) or SOURCE not in X.columns:
        raise ValueError(f"find_shared_patients takes a table with a {SOURCE!r} column; see stack_sources.")
    frame = as_frame(X)
    table = without_events(frame) if model is None else fit_harmonise(model, frame)
    shared, by_id = (
        shared_groups(table, source_codes(frame)[0]),
        find_ids(frame, None if model is None else table).patients,
    )
    return shared if by_id is None else join_groups(shared, by_id)


def shared_groups(table: pd.DataFrame, sources: np.ndarray) -> np.ndarray:
    """`find_shared_patients`, given each row's source as an integer."""
    each_alone = np.arange(len(table))
    if not len(table):
        return each_alone
    order = np.argsort(sources, kind="stable")
    sources = sources[order]
    values = comparable_values(table, order, sources)
    if values.shape[1] < 2:
        return each_alone

    # Exact copies within a source are one record, since they would make their own values look common.
    record_of_row, first_rows = _distinct_rows(values, sources)
    if len(first_rows) < len(values):
        values, sources = values.T[:, first_rows].T, sources[first_rows]
    records = describe_records(values, sources)
    left, right = _links_between_sources(records)
    copied = _copied_records(records, np.flatnonzero(np.bincount(record_of_row) > 1))
    linked = np.concatenate([left, right, copied])
    if not len(linked):
        return each_alone

    # Rows of a record that is not linked are alike only by chance, so each keeps a number of its own.
    patient_of_record = linked_groups(left, right, len(first_rows))
    own_numbers = len(first_rows) + each_alone
    groups = np.empty(len(table), np.intp)
    groups[order] = np.where(np.isin(record_of_row, linked), patient_of_record[record_of_row], own_numbers)
    return pd.factorize(groups)[0]


def _distinct_rows(values: np.ndarray, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number for each row, which its exact copies in its source share, and each number's first row."""
    blocks = np.array_split(values, 1 + len(values) // _ROWS_AT_ONCE)
    hashes = np.concatenate([hash_cells(block).sum(axis=1) for block in blocks])
    numbers = pd.factorize(hashes + sources.astype(np.uint64))[0]
    # Numbers are given in order of appearance, so the highest so far rises at each first row.
    highest_so_far = np.maximum.accumulate(numbers)
    return numbers, np.flatnonzero(np.diff(highest_so_far, prepend=-1))


def _links_between_sources(records: Records) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of records, from two sources, that are one patient."""
    left, right = candidate_pairs(records)
    pair_of_sources = records.sources[left] * len(records.sizes) + records.sources[right]
    kept = could_overlap(records, left, right, pair_of_sources)
    left, right, pair_of_sources = left[kept], right[kept], pair_of_sources[kept]
    confirmed = np.zeros(len(left), bool)
    for pairs in positions_by_code(pair_of_sources).values():
        confirmed[pairs] = confirm_pairs(records, left[pairs], right[pairs])
    return left[confirmed], right[confirmed]


def _copied_records(records: Records, repeated: np.ndarray) -> np.ndarray:
    """Those of the `repeated` records whose rows are one patient."""
    confirmed = np.zeros(len(repeated), bool)
    for places in positions_by_code(records.sources[repeated]).values():
        confirmed[places] = confirm_copies(records, repeated[places])
    return repeated[confirmed]
