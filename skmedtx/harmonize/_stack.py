"""Several sources as one table."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, filterfalse
from typing import Any, NamedTuple, overload

import numpy as np
import pandas as pd

from skmedtx._utils._columns import frame_around
from skmedtx._utils._events._column import EVENTS, holds_events, stack_events
from skmedtx._utils._patients import ids_as_text
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import PATIENT, as_frame, is_frame
from skmedtx.clinical._schema import SOURCE
from skmedtx.harmonize._outcomes import take_outcomes

_LARGEST_EXACT = 2**53  # a float holds every integer up to this
_MOST_EMPTY_CELLS = 2_000_000_000  # that stacking adds, which take 16 GB

Columns = Mapping[Any, Any] | str  # an entry for each source, or one label for all


@overload
def stack_sources(
    tables: Mapping[Any, Any], target: None = None, *, patient: Columns | None = None
) -> pd.DataFrame: ...
@overload
def stack_sources(
    tables: Mapping[Any, Any], target: Columns, *, patient: Columns | None = None
) -> tuple[pd.DataFrame, pd.Series]: ...
def stack_sources(
    tables: Mapping[Any, Any], target: Columns | None = None, *, patient: Columns | None = None
) -> Any:
    """Stack several sources into one table that says where each row is from.

    Parameters
    ----------
    tables : dict
        ``{name: table}``. A table is a pandas or polars frame, a 2-D array, or a sequence of texts,
        which go in a ``note`` column. Names and column labels become strings.
    target : dict or str, default=None
        Where each source's outcome is: ``{name: column}``, or one column label for all. In place of a
        column, give ``(column, coding)`` to recode it by a dict or a function of one value, or give the
        outcomes themselves, one a row. Spellings of yes and no become 1 and 0.

        A missing outcome is an error, as is a number that would be a missing-value code in a feature, such
        as -9, 88 or 999 far from the rest, and so are sources whose sets of labels differ. For a source
        that really lacks a class, give a coding dict that names every class.
    patient : dict or str, default=None
        Where the patients' ids are: ``{name: column}``, or one column label for all. They move to the
        column ``patient__id``, by which folds and intervals keep a patient's rows together. It is never a
        feature, and prediction does not need it. In any other source, a column that is labelled as a
        patient's id and has repeats serves the same end, and stays where it is.

    Returns
    -------
    X : DataFrame
        The sources' rows in order, under the union of their columns, with a fresh index and a ``source``
        column. It holds no outcome column.
    y : Series
        The outcomes, aligned with X. Only returned with ``target``.

    Examples
    --------
    >>> clinic = pd.DataFrame({"age": [61, 47], "CHD": ["Yes", "No"]})
    >>> survey = pd.DataFrame({"wt": [180, 154], "grade": [0, 3]})
    >>> target = {"clinic": "CHD", "survey": ("grade", lambda grade: grade > 0)}
    >>> X, y = stack_sources({"clinic": clinic, "survey": survey}, target=target)
    >>> X
        age     wt  source
    0  61.0    NaN  clinic
    1  47.0    NaN  clinic
    2   NaN  180.0  survey
    3   NaN  154.0  survey
    >>> y.tolist()
    [1, 0, 0, 1]
    """
    if not isinstance(tables, Mapping):
        raise TypeError(
            f"stack_sources takes a dict of {{name: table}}, not a {type(tables).__name__}. A table that "
            f"already holds all the sites needs no stacking: rename its column of sites to {SOURCE!r}."
        )
    if not tables:
        raise ValueError("stack_sources got no sources. Give it {name: table}.")
    frames = {str(name): _as_table(str(name), table) for name, table in tables.items()}
    if len(frames) < len(tables):
        raise ValueError(f"The sources' names must differ as strings, and they are {list(tables)}.")
    if patient is not None:
        frames = _move_ids(frames, patient)
    if target is None:
        return _stack(frames, TableRecord(sources=tuple(frames)))

    features, y = take_outcomes(frames, target)
    outcomes = _outcome_labels(frames, features, target)
    # Both carry the labels, since either may lose its attrs on the way to `fit`.
    TableRecord(outcomes=outcomes).attach(y)
    return _stack(features, TableRecord(sources=tuple(frames), outcomes=outcomes)), y


def _move_ids(frames: Mapping[str, pd.DataFrame], patient: Columns) -> dict[str, pd.DataFrame]:
    """The tables, with the ids that `patient` names as text in a column of their own."""
    if isinstance(patient, str):
        patient = dict.fromkeys(frames, patient)
    if not isinstance(patient, Mapping):
        raise TypeError(f"patient must be {{source: column}} or one label, not a {type(patient).__name__}.")
    moved = dict(frames)
    for key, label in patient.items():
        name = str(key)
        if name not in frames:
            raise ValueError(f"patient names {name!r}, but the sources are {list(frames)}.")
        if label is None:
            continue
        if not isinstance(label, str | int):
            raise TypeError(f"patient must give a column's label for source {name!r}, and not the ids.")
        frame, label = frames[name], str(label)
        if label not in frame:
            raise ValueError(f"Source {name!r} has no patient column {label!r}. It has {list(frame)}.")
        moved[name] = frame.drop(columns=label).assign(**{PATIENT: ids_as_text(frame[label]).to_numpy()})
    return moved


def _outcome_labels(
    frames: Mapping[str, pd.DataFrame], features: Mapping[str, pd.DataFrame], target: Columns
) -> tuple[str, ...]:
    """What the sources call the outcome: the columns that were taken out, and any Series given apart."""
    labels = []
    for name, frame in frames.items():
        kept = set(features[name].columns.tolist())
        labels += [label for label in frame.columns.tolist() if label not in kept]
    if isinstance(target, Mapping):
        labels += [entry.name for entry in target.values() if isinstance(entry, pd.Series)]
    return tuple(dict.fromkeys(label for label in labels if isinstance(label, str)))


def _as_table(name: str, table: Any) -> pd.DataFrame:
    """One source as a pandas frame that can be stacked."""
    if is_frame(table):
        frame = as_frame(table, f"Source {name!r}")
    elif isinstance(table, np.ndarray) and table.ndim == 2:
        frame = pd.DataFrame(table).add_prefix("x")
    else:
        frame = _notes_as_table(name, table)
    if frame.empty:
        raise ValueError(f"Source {name!r} is empty: its table has shape {frame.shape}.")
    if SOURCE in frame:
        raise ValueError(
            f"Source {name!r} has its own {SOURCE!r} column, and stack_sources needs that label for the "
            f"sources' names. Rename it: table.rename(columns={{{SOURCE!r}: 'origin'}})."
        )
    return frame


def _notes_as_table(name: str, texts: object) -> pd.DataFrame:
    """A sequence of texts as a table with one column, `note`."""
    expected = f"Source {name!r} must be a DataFrame or a sequence of texts"
    if isinstance(texts, str | bytes | os.PathLike | Mapping | set) or not isinstance(texts, Iterable):
        raise TypeError(
            f"{expected}, not a {type(texts).__name__}. "
            "Read a file with read_table or read_notes, and put a single note in a list."
        )
    notes = pd.Series(list(texts), name="note", dtype=object).infer_objects()
    other_types = {type(note).__name__ for note in notes.dropna() if not isinstance(note, str)}
    if other_types:
        raise TypeError(f"{expected}, and it holds {sorted(other_types)}.")
    return notes.to_frame()


def _stack(frames: Mapping[str, pd.DataFrame], record: TableRecord) -> pd.DataFrame:
    """The sources' rows in order, under the union of their labels, and then `source`."""
    sizes = [len(frame) for frame in frames.values()]
    n_rows = sum(sizes)
    is_float = _find_floats(list(frames.values()))
    _check_size(frames.values(), n_rows, len(is_float))
    # The floats move as one array for each source, since a call to pandas for each column is slow.
    float_positions = {label: i for i, label in enumerate(filter(is_float.get, is_float))}
    floats = np.full((len(float_positions), n_rows), np.nan)
    pieces: dict[str, list[_Piece]] = defaultdict(list)
    for frame, start in zip(frames.values(), accumulate([0, *sizes[:-1]]), strict=True):
        rows, labels = slice(start, start + len(frame)), frame.columns.tolist()
        own = [i for i, label in enumerate(labels) if is_float[label]]
        positions = [float_positions[labels[i]] for i in own]
        floats[positions, rows] = frame.take(own, axis=1).to_numpy(np.float64, na_value=np.nan).T
        for label in filterfalse(is_float.get, labels):
            pieces[label].append(_Piece(rows, frame[label]))

    others = {}
    if any(holds_events(piece.column) for piece in pieces.get(EVENTS, ())):
        del pieces[EVENTS]
        others[EVENTS] = stack_events(frames)
    others |= {label: _join(own_pieces, n_rows) for label, own_pieces in pieces.items()}
    others[SOURCE] = pd.Series(list(frames)).repeat(sizes).reset_index(drop=True)
    stack = frame_around(floats, others, [*is_float, SOURCE])
    record.attach(stack)
    return stack


def _check_size(frames: Iterable[pd.DataFrame], n_rows: int, n_labels: int) -> None:
    """Refuse sources that are small by themselves, and would fill the memory with each other's columns."""
    n_empty = n_rows * n_labels - sum(frame.size for frame in frames)
    if n_empty > _MOST_EMPTY_CELLS:
        raise ValueError(
            f"The sources have {n_labels:,} different labels and {n_rows:,} rows, so stacking would add "
            f"{n_empty:,} empty cells, and the limit is {_MOST_EMPTY_CELLS:,}. "
            "Drop the columns that you don't need, or give like columns one label."
        )


def _find_floats(frames: Sequence[pd.DataFrame]) -> dict[str, bool]:
    """Every label, in order of appearance, and whether its cells become float64.

    Numbers do, unless every source has them in one other dtype, or a float would change them.
    """
    dtypes = defaultdict(list)
    for frame in frames:
        for label, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
            dtypes[label].append((dtype, frame))
    is_float = {}
    for label, own in dtypes.items():
        first = own[0][0]
        if len(own) == len(frames) and all(dtype == first for dtype, _ in own):
            is_float[label] = first == np.float64
        else:
            is_float[label] = all(dtype.kind == "f" or _fit_floats(frame[label]) for dtype, frame in own)
    return is_float


def _fit_floats(column: pd.Series) -> bool:
    """Whether a column holds integers that a float keeps exactly. A long identifier may not be one."""
    if column.dtype.kind not in "iu":
        return False
    integers = column.to_numpy(na_value=0)
    return max(-int(integers.min()), int(integers.max())) <= _LARGEST_EXACT


class _Piece(NamedTuple):
    """One source's column, and its rows in the stack."""

    rows: slice
    column: pd.Series


def _join(pieces: list[_Piece], n_rows: int) -> pd.Series:
    """One label's columns end to end, in a dtype that holds every cell as it was."""
    columns = [piece.column for piece in pieces]
    if any(column.dtype != columns[0].dtype for column in columns):
        objects = np.full(n_rows, np.nan, object)
        for rows, column in pieces:
            objects[rows] = column.astype(object).to_numpy()
        return pd.Series(objects, dtype=object, copy=False)

    cells = pd.concat(columns, ignore_index=True)
    if len(cells) == n_rows:
        return cells
    if cells.dtype.kind in "biu":
        cells = cells.convert_dtypes()  # to the booleans or integers that can hold a missing value
    positions = np.full(n_rows, -1)  # which `take` fills with the dtype's own missing value
    start = 0
    for rows, column in pieces:
        positions[rows] = np.arange(start, start + len(column))
        start += len(column)
    return pd.Series(cells.array.take(positions, allow_fill=True), dtype=cells.dtype, copy=False)
