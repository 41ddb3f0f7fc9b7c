"""The note, in a harmonised table's ``attrs``, of which rows are one patient's. It holds no id.

A row is known by a hash of some of its numbers, which finds it again after the table has been sorted or
sampled and given a new index. Once those numbers have changed, it is known by its index label.
"""

import base64
import json
from typing import Any, Self

import numpy as np
import pandas as pd

from skmedtx._utils._folds import join_groups
from skmedtx._utils._tables import as_frame

_ATTRS_KEY = "skmedtx_patients"
_MOST_HASHED = 8  # columns
_ROWS_TO_JUDGE = 200  # which of them have the most distinct values
# Patients with a row alike are joined. With under this share of them left, the numbers tell too little.
_LEAST_TOLD_APART = 0.75


class _Note(str):
    """Text, which pandas copies cheaply and can compare, of each row's hashed index label and its patient.

    That much is written to a Parquet file. The hashes of the rows' numbers are only in `whole`: a slice keeps
    the note of all rows, and few numbers can be worked out from their hash.
    """

    whole: str

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (self.whole,)  # for a worker, which must find the same patients


def write_note(table: Any, patients: np.ndarray) -> None:
    """Put the note on a table."""
    frame = as_frame(table)
    labels = _telling_labels(frame)
    note = _Note(_as_text(np.column_stack([_index_keys(frame), patients.astype(np.uint64)])))
    note.whole = " ".join([note, _as_text(_value_keys(frame, labels)), json.dumps(labels)])
    table.attrs = {**table.attrs, _ATTRS_KEY: note}


def noted_patients(X: Any) -> np.ndarray | None:
    """The noted patients of the rows that `X` has, or None if nothing tells which those are."""
    note = getattr(X, "attrs", {}).get(_ATTRS_KEY)
    if note is None:
        return None
    frame = as_frame(X)
    pairs, _, of_values = getattr(note, "whole", note).partition(" ")
    index_keys, patients = _from_text(pairs).reshape(-1, 2).T
    values_text, _, labels_text = of_values.partition(" ")
    value_keys = _from_text(values_text)
    labels = json.loads(labels_text) if labels_text else []
    positions = _positions_by_index(frame, index_keys)
    if labels and all(label in frame and frame[label].dtype.kind == "f" for label in labels):
        own_keys = _value_keys(frame, labels)
        is_confirmed = positions is not None and np.array_equal(value_keys[positions], own_keys)
        if not is_confirmed and (by_values := _positions(value_keys, own_keys)) is not None:
            joined = _join_lookalikes(patients, value_keys)
            return None if joined is None else joined[by_values]
    return None if positions is None else patients[positions]


def _as_text(keys: np.ndarray) -> str:
    return base64.b64encode(keys.tobytes()).decode()


def _from_text(text: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), np.uint64)


def _telling_labels(frame: pd.DataFrame) -> list[str]:
    """The columns of numbers that best tell rows apart, as flags don't."""
    labels = [label for label, dtype in frame.dtypes.items() if dtype.kind == "f"]
    if len(labels) <= _MOST_HASHED:
        return labels
    sample = frame.iloc[:: 1 + len(frame) // _ROWS_TO_JUDGE][labels].to_numpy(np.float64, na_value=np.nan)
    n_distinct = (np.diff(np.sort(sample, axis=0), axis=0) > 0).sum(axis=0)
    return [labels[place] for place in np.argsort(-n_distinct, kind="stable")[:_MOST_HASHED]]


def _join_lookalikes(patients: np.ndarray, value_keys: np.ndarray) -> np.ndarray | None:
    """A row whose numbers two patients have could be either's, so the two are kept together."""
    codes = pd.factorize(patients)[0]
    joined = join_groups(codes, pd.factorize(value_keys)[0])
    return joined if joined.max() + 1 >= _LEAST_TOLD_APART * (codes.max() + 1) else None


def _index_keys(frame: pd.DataFrame) -> np.ndarray:
    return pd.util.hash_pandas_object(frame.index).to_numpy()


def _value_keys(frame: pd.DataFrame, labels: list[str]) -> np.ndarray:
    keys = np.zeros(len(frame), np.uint64)
    for label in labels:
        values = frame[label].to_numpy(np.float64, na_value=np.nan)
        keys = pd.util.hash_array(keys ^ np.where(np.isnan(values), np.nan, values).view(np.uint64))
    return keys


def _positions_by_index(frame: pd.DataFrame, noted: np.ndarray) -> np.ndarray | None:
    keys = _index_keys(frame)
    if np.array_equal(keys, noted):
        return np.arange(len(keys))
    # Some of the rows, under an index that counts from 0, may have been numbered anew.
    if frame.index.equals(pd.RangeIndex(len(frame))) or not pd.Index(noted).is_unique:
        return None
    return _positions(noted, keys)


def _positions(noted: np.ndarray, keys: np.ndarray) -> np.ndarray | None:
    """Where each key is first among those noted, or None if any is not there."""
    firsts = np.flatnonzero(~pd.Index(noted).duplicated())
    places = pd.Index(noted[firsts]).get_indexer(keys)
    return None if (places < 0).any() else firsts[places]
