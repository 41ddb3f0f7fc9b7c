"""How every step takes a table in and hands one on."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from skmedtx._utils._columns import Rows, without_columns
from skmedtx._utils._events._column import to_pandas
from skmedtx._utils._record import TableRecord
from skmedtx._utils._source_names import check_source_names
from skmedtx.clinical._schema import SOURCE

ONLY_SOURCE = "table"  # the name of the one source in a table with no `source` column
PATIENT = "patient__id"  # the column in which `stack_sources` puts the ids that it was told of


def is_frame(X: object) -> bool:
    """Whether `X` is a table with labelled columns, such as a pandas or polars frame."""
    return isinstance(X, pd.DataFrame) or nw.dependencies.is_into_dataframe(X)


def as_frame(X: Any, what: str = "The table") -> pd.DataFrame:
    """A pandas or polars frame as pandas, with unique string labels. The caller's frame is untouched."""
    frame = X
    if not isinstance(X, pd.DataFrame):
        frame = to_pandas(nw.from_native(X, eager_only=True))
        frame.attrs = getattr(X, "attrs", {})
    if frame.columns.inferred_type != "string":
        frame = frame.set_axis([str(label) for label in frame.columns], axis=1)
    if not frame.columns.is_unique:
        repeated = list(frame.columns[frame.columns.duplicated()].unique())
        raise ValueError(f"{what} has more than one column labelled {repeated}. Rename or drop the copies.")
    return frame


def take_table(step: Any, X: Any, *, reset: bool, by_source: bool = False) -> pd.DataFrame:
    """Validate a step's input, as `validate_data` does, and give it as a DataFrame.

    A bare array is labelled as in `fit`, or x0, x1, ... With `by_source`, a step that was fitted with a
    `source` column takes any columns in any order, and checks for itself the ones that it needs.
    No step sees the column of patients' ids, so none can use it, keep it or need it.
    """
    if not reset:
        check_is_fitted(step)
        X = with_fitted_labels(step, X)
    if not is_frame(X):
        array = validate_data(step, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        return pd.DataFrame(array, columns=input_names(step), copy=False)
    frame = as_frame(X)
    if PATIENT in frame:
        frame = without_columns(frame, [PATIENT])
    _check_not_empty(step, frame, fitting=reset)
    if reset:
        validate_data(step, frame, reset=True, skip_check_array=True)
        remember_sources(step, frame, known=TableRecord.of(frame).sources)
        return frame
    if by_source and SOURCE in frame:
        check_source_names(step, _source_names(frame), known_sources(step))
    return _check_labels(step, frame, by_source)


def with_fitted_labels(step: Any, X: Any, *, even_numbers: bool = False) -> Any:
    """The array of a table like that of `fit`, as SHAP passes it, as that table again. Else `X` itself.

    An array of objects may hold words, which only a table can. One of numbers needs `even_numbers`.
    """
    if not isinstance(X, np.ndarray) or X.ndim != 2 or not hasattr(step, "feature_names_in_"):
        return X
    if X.dtype != object and not even_numbers:
        return X
    validate_data(step, X, reset=False, skip_check_array=True)
    return pd.DataFrame(X, columns=input_names(step)).infer_objects()


def known_sources(step: object) -> tuple[str, ...]:
    """The sources that a fitted step has met, and those that were stacked with them."""
    return getattr(step, "_known_sources", ())


def remember_sources(step: Any, frame: pd.DataFrame, known: Sequence[str]) -> None:
    """Let a step know a table's sources, beside those that are `known`, so that it can tell a typo."""
    step._known_sources = tuple(dict.fromkeys([*known, *_source_names(frame)]))


def _source_names(frame: pd.DataFrame) -> list[str]:
    if SOURCE not in frame:
        return []
    return [str(name) for name in frame[SOURCE].array.unique().tolist() if not pd.isna(name)]


def _check_not_empty(step: object, frame: pd.DataFrame, fitting: bool) -> None:
    n_rows, n_columns = frame.shape
    # A fitted transformer hands no rows on as no rows, since a partition of a larger table may be empty.
    needs_rows = fitting or not isinstance(step, TransformerMixin)
    if n_columns == 0 or (n_rows == 0 and needs_rows):
        raise ValueError(f"{type(step).__name__} got an empty table, of shape {frame.shape}.")


def _check_labels(step: Any, frame: pd.DataFrame, by_source: bool) -> pd.DataFrame:
    """The frame, if a fitted step can take its columns."""
    fitted_labels = getattr(step, "feature_names_in_", None)
    if fitted_labels is None:  # it was fitted on an array, so the columns count by position
        validate_data(step, frame, reset=False, skip_check_array=True)
        return frame.set_axis(input_names(step), axis=1)
    if frame.columns.tolist() == fitted_labels.tolist():
        return frame
    if not by_source or SOURCE not in fitted_labels:
        validate_data(step, frame, reset=False, skip_check_array=True)  # raises scikit-learn's own error
    elif SOURCE not in frame:
        raise ValueError(
            f"{type(step).__name__} was fitted with a {SOURCE!r} column, and these rows have none. "
            f"Say where they are from: table.assign({SOURCE}=name)."
        )
    return frame


def input_names(step: Any, input_features: Sequence[str] | None = None) -> list[str]:
    """A fitted step's input columns, checking `input_features` as `get_feature_names_out` must."""
    check_is_fitted(step, "n_features_in_")
    known = getattr(step, "feature_names_in_", None)
    if input_features is None:
        if known is None:
            return [f"x{i}" for i in range(step.n_features_in_)]
        return list(known)
    if known is not None and list(input_features) != list(known):
        raise ValueError("input_features is not equal to feature_names_in_")
    if len(input_features) != step.n_features_in_:
        raise ValueError(
            f"input_features should have length equal to number of features ({step.n_features_in_}), "
            f"got {len(input_features)}"
        )
    return list(input_features)


def give_table(X: Any, frame: pd.DataFrame, record: TableRecord) -> Any:
    """A step's output, in the form of its input `X`: an array for an array, and else the frame.

    The frame must be the step's own, since it is given the record.
    """
    if not is_frame(X):
        categories = frame.select_dtypes("category")
        coded = {name: column.cat.codes.replace(-1, np.nan) for name, column in categories.items()}
        return frame.assign(**coded).to_numpy(np.float64, copy=True)
    record.attach(frame)
    return frame


def source_codes(frame: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
    """Each row's source as an index into the sources' names, which are in order of appearance."""
    if SOURCE not in frame:
        return np.zeros(len(frame), np.intp), [ONLY_SOURCE] if len(frame) else []
    codes, names = frame[SOURCE].array.factorize()
    n_missing = np.count_nonzero(codes < 0)
    if n_missing:
        raise ValueError(f"The {SOURCE!r} column is empty in {n_missing} rows. Every row needs a source.")
    return codes, [str(name) for name in names.tolist()]


def source_rows(frame: pd.DataFrame) -> dict[str, Rows]:
    """Each source's row positions: a slice where they are contiguous, which indexes without a copy."""
    codes, names = source_codes(frame)
    return dict(zip(names, rows_by_code(codes), strict=True))


def rows_by_code(codes: np.ndarray) -> Sequence[Rows]:
    """The positions of the rows with each code, from 0: all as slices, if the codes are in order."""
    ends = np.cumsum(np.bincount(codes)).tolist()
    spans = [slice(start, end) for start, end in pairwise([0, *ends])]
    is_sorted = (codes[1:] >= codes[:-1]).all()
    if is_sorted:
        return spans
    small_codes = codes.astype(np.min_scalar_type(len(ends)))  # numpy sorts these in linear time
    order = np.argsort(small_codes, kind="stable")
    return [order[span] for span in spans]


class SourceCounter:
    """Counts flagged cells by source, in a time that hardly grows with the number of sources."""

    def __init__(self, parts: Collection[Rows]) -> None:
        """`parts` are each source's rows, as `rows_by_code` gives them."""
        sizes = [part.stop - part.start if isinstance(part, slice) else len(part) for part in parts]
        scattered = [part for part in parts if not isinstance(part, slice)]
        self._order: Rows = np.concatenate(scattered) if scattered else slice(None)
        self.n_sources = len(parts)
        self._edges = np.cumsum([0, *sizes])

    def count(self, flags: np.ndarray) -> np.ndarray:
        """How many of each column's flags are set in each source, with shape (columns, sources)."""
        starts, ends = self._edges[:-1], self._edges[1:]
        if len(flags) != 1:
            return np.add.reduceat(flags[:, self._order], starts, axis=1, dtype=np.intp)
        # In a long column, to count flags is several times faster than to add them.
        own, counts = flags[0][self._order], np.zeros((1, len(starts)), np.intp)
        for source in np.logical_or.reduceat(own, starts).nonzero()[0].tolist():
            counts[0, source] = np.count_nonzero(own[starts[source] : ends[source]])
        return counts


def without_source(X: Any) -> Any:
    """The input of a classifier, which must never take `source` or a patient's id as a feature."""
    if not is_frame(X):
        return X
    labels = [label for label in (SOURCE, PATIENT) if label in X.columns]
    return without_columns(as_frame(X), labels) if labels else X
