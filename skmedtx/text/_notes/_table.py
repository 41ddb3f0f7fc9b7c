"""The note column of a table, and the columns that take its place."""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import compress
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skmedtx._utils._record import TableRecord, field_records
from skmedtx._utils._tables import ONLY_SOURCE, give_table, is_frame, source_codes
from skmedtx.clinical._resolve import Spec
from skmedtx.clinical._schema import NOTE, NOTE_UNIT
from skmedtx.text._texts import as_texts


class SourceNotes(NamedTuple):
    """The notes of one source, and the rows that they are in."""

    rows: np.ndarray
    texts: list[str]

    def split(self, chosen: Collection[str]) -> tuple["SourceNotes", "SourceNotes"]:
        """The notes whose texts are among the chosen, and the others."""
        is_chosen = np.array([text in chosen for text in self.texts], bool)
        first = SourceNotes(self.rows[is_chosen], list(compress(self.texts, is_chosen)))
        return first, SourceNotes(self.rows[~is_chosen], list(compress(self.texts, ~is_chosen)))


Notes = dict[str, SourceNotes]  # by source


def plain_notes(X: Any) -> Notes:
    """A sequence of texts, as the notes of one source."""
    texts = as_texts(X)
    return {ONLY_SOURCE: SourceNotes(np.arange(len(texts)), texts)}


def notes_of(frame: pd.DataFrame, column: str) -> Notes:
    """The notes of each source of a table that has any."""
    has_note = frame[column].notna().to_numpy()
    if not has_note.any():
        return {}
    texts = as_texts(frame[column], f"Column {column!r}")
    codes, sources = source_codes(frame)
    notes = {}
    for code in np.unique(codes[has_note]):
        rows = np.flatnonzero(has_note & (codes == code))
        notes[sources[code]] = SourceNotes(rows, [texts[row] for row in rows])
    return notes


def check_no_notes_expected(frame: pd.DataFrame, column: str, note_sources: Collection[str]) -> None:
    """Rows may lack the note column only if their source had no notes."""
    _, sources = source_codes(frame)
    for source in sources:
        if source in note_sources:
            raise ValueError(f"Source {source!r} had notes in fit, and these rows have no {column!r} column.")


def replace_notes(
    frame: pd.DataFrame, column: str, values: Mapping[str, Any], specs: Mapping[str, Spec]
) -> pd.DataFrame:
    """The table with each field's values, and a number's unit, in place of its note column."""
    columns = {}
    for name, spec in specs.items():
        columns[name + NOTE] = values[name]
        if unit := spec.get("unit"):
            codes = np.where(np.isnan(values[name]), -1, 0).astype(np.int8)  # -1 is missing
            columns[name + NOTE_UNIT] = pd.Categorical.from_codes(
                codes, dtype=_unit_dtype(unit), validate=False
            )
    if taken := [label for label in frame.columns if label in columns]:
        raise ValueError(f"The table already has the columns {taken}, which NoteParser writes. Drop them.")
    at = frame.columns.get_loc(column)
    parsed = pd.DataFrame(columns, index=frame.index, copy=False)
    table = pd.concat([frame.iloc[:, :at], parsed, frame.iloc[:, at + 1 :]], axis=1)
    return give_table(frame, table, TableRecord.of(frame).with_fields(field_records(specs)))


def materialised(X: Any) -> Any:
    """The input in a form that can be read twice, as a generator of texts can't be."""
    return list(X) if isinstance(X, Iterator) else X


def is_table(X: Any) -> bool:
    """Whether `X` is a frame or a 2-D array of numbers, and not a sequence of texts."""
    if is_frame(X):
        return True
    if isinstance(X, np.ndarray) and X.dtype.kind != "O":
        return X.ndim == 2 and X.dtype.kind in "biuf"
    row = X[0] if isinstance(X, list | tuple | np.ndarray) and len(X) else None
    return isinstance(row, list | tuple | np.ndarray) and all(isinstance(cell, Real) for cell in row)


def note_columns(specs: Mapping[str, Spec]) -> list[str]:
    """The labels of the columns that take the note column's place."""
    labels = []
    for name, spec in specs.items():
        labels.append(name + NOTE)
        if spec.get("unit"):
            labels.append(name + NOTE_UNIT)
    return labels


@lru_cache(maxsize=256)
def _unit_dtype(unit: str) -> pd.CategoricalDtype:
    return pd.CategoricalDtype([unit])
