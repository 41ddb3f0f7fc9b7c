"""Picking rows out of whatever a model takes: a table, an array or texts."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy.sparse import sparray, spmatrix

from skmedtx._utils._tables import as_frame, is_frame, source_codes

# A model's input, once polars has become pandas and a list has become an array.
Input: TypeAlias = pd.DataFrame | pd.Series | np.ndarray | sparray | spmatrix
# Each source's row positions.
SourceRows: TypeAlias = Mapping[str, slice | np.ndarray]
# Each row's patient as an integer from 0, or None if no patient has two rows.
Patients: TypeAlias = np.ndarray | None


def take_rows(X: Input, rows: np.ndarray) -> Input:
    """The rows of `X` at some positions."""
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.iloc[rows]
    return X[rows]


def positions_by_code(codes: np.ndarray) -> dict[int, np.ndarray]:
    """The positions at which each integer occurs, from the lowest integer up."""
    return pd.Series(codes).groupby(codes).indices


def sources_of(X: Input) -> tuple[np.ndarray, list[str]]:
    """Each row's source as a position in the sources' names, and those. Arrays and texts are one source."""
    if is_frame(X):
        return source_codes(as_frame(X))
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    return source_codes(pd.DataFrame(index=range(n_rows)))
