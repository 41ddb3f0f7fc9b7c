"""Whose each row is, so that no fold trains on a patient whom it tests.

A raw table says so in a column: the one that `stack_sources(patient=)` makes, or one whose label names a
patient's id. That column survives whatever is done to the rows. No harmonised table has it, since any
classifier would take it for a feature. So while a Pipeline is being fitted, each step hands the next a
note, in ``attrs``, of which rows belong together. The note holds no id, and no step keeps it.

All here is cheap enough for every step to ask. What first takes a raw table searches it with `find_patients`.
"""

import re
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.extensions import ExtensionArray
from sklearn.utils import check_consistent_length

from skmedtx._utils._columns import Rows, cell_text
from skmedtx._utils._folds import group_codes, if_any_repeat, join_groups
from skmedtx._utils._ids._labels import IdLabel, read_id_label
from skmedtx._utils._ids._note import noted_patients, write_note
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import PATIENT, as_frame, is_frame, source_rows
from skmedtx.clinical._parsing._missing import is_missing_marker

# A label such as "subject" or "study_id" may also name a few arms or studies. It is taken for a patient's
# id only with this many different values, and no more rows than this for each.
_FEWEST_IDS = 5
_MOST_ROWS_AN_ID = 100
# A stand-in for an unknown id, such as "N/A", can only be among this many of the commonest values.
_COMMONEST = 5
# Two sites that each count their own patients share ids by chance. Ids that lie this far apart come from
# a large register, such as a national one, and mean the same patient in every source.
_REGISTER_GAP = 100
_MOST_DIGITS = 15  # that a float keeps
_IDS_TO_JUDGE = 5000
_NOT_DIGITS = re.compile(r"\D")


def patient_groups(X: Any, groups: ArrayLike | None = None) -> np.ndarray | None:
    """Each row's patient as an integer from 0: by what `X` says, and by the user's `groups`.

    None if there are no `groups` and no patient is known to have two rows.
    """
    known = _known_patients(X) if is_frame(X) else None
    if groups is None:
        return known
    check_consistent_length(X, groups)
    return group_codes(groups) if known is None else join_groups(known, group_codes(groups))


def count_patients(sources: dict[str, Rows], patients: np.ndarray | None) -> dict[str, int]:
    """How many patients each source has, given the `patient_groups` of its table."""
    if patients is not None:
        return {source: len(pd.unique(patients[rows])) for source, rows in sources.items()}
    return {
        source: rows.stop - rows.start if isinstance(rows, slice) else len(rows)
        for source, rows in sources.items()
    }


def has_fewer_patients_than(X: Any, n_patients: int) -> bool:
    """Whether a table's column of ids shows so few patients. Unlike in `fit`, all its rows may be one's."""
    if not is_frame(X):
        return False
    for label, reading in _id_labels(tuple(X.columns)):
        if reading in (IdLabel.NAMED, IdLabel.SURE):
            ids = as_frame(X)[label]
            if ids.notna().all() and ids.nunique() < n_patients:
                return True
    return False


def _known_patients(X: Any) -> np.ndarray | None:
    patients = None
    if _id_labels(tuple(X.columns)):
        frame = as_frame(X)
        sources = source_rows(frame)
        if labels := patient_columns(frame, sources):
            patients = patients_by_ids(frame, sources, labels)
    if patients is None:
        patients = noted_patients(X)
    return None if patients is None else if_any_repeat(pd.factorize(patients)[0])


def patient_columns(frame: pd.DataFrame, sources: dict[str, Rows], repeating: bool = True) -> dict[str, str]:
    """The label of each source's patient id: the one that was named, or else one that plainly repeats.

    If not `repeating`, its label alone is enough.
    """
    found: dict[str, str] = {}
    for label, reading in _id_labels(tuple(frame.columns)):
        column = frame[label]
        is_filled = column.notna().to_numpy()
        cells = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        for source, rows in sources.items():
            if source in found or not is_filled[rows].any():
                continue
            if not repeating or _holds_ids(cells[rows][is_filled[rows]], reading):
                found[source] = label
    return {source: found[source] for source in sources if source in found}


def ids_as_text(ids: pd.Series) -> pd.Series:
    """Ids in one spelling, so that 7, 7.0 and " 7" agree. An unknown id is missing."""
    codes, distinct = pd.factorize(ids)
    spellings = [cell_text(cell).strip() for cell in distinct.tolist()]
    texts = np.array([*spellings, None], object)  # the code -1 takes the None
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    for position in np.argsort(-counts)[:_COMMONEST]:
        if is_missing_marker(texts[position]):
            texts[position] = None
    return pd.Series(texts[codes], ids.index, dtype=object)


def hand_on_patients(X: Any, output: Any) -> None:
    """Note which rows belong together on the `output` that a step has made of `X`, row for row."""
    # LabelMatcher, which makes a raw table a matched one, searches it and notes what it finds.
    is_noted = TableRecord.of(output).matched and not TableRecord.of(X).matched
    if output is not X and is_frame(X) and is_frame(output) and not is_noted:
        note_patients(output, patient_groups(X))


def note_patients(output: Any, patients: np.ndarray | None) -> None:
    """Note each row's patient on a table that a step has made."""
    if patients is not None and hasattr(output, "attrs") and len(output) == len(patients):
        write_note(output, patients)


@lru_cache(maxsize=64)
def _id_labels(labels: tuple[object, ...]) -> list[tuple[str, IdLabel]]:
    """Those of a table's labels that could name a patient's id, the surest first."""
    readings = [(str(label), read_id_label(str(label))) for label in labels]
    named = [(label, reading) for label, reading in readings if reading is not None]
    return sorted(named, key=lambda pair: pair[1])


def _holds_ids(cells: np.ndarray | ExtensionArray, reading: IdLabel) -> bool:
    """Whether one source's filled cells bear their label out."""
    if reading is IdLabel.NAMED:
        return len(cells) > 0
    # Asked for counts, numpy sorts, which for many different numbers is far faster than to hash them.
    are_numbers = isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf"
    distinct = np.unique(cells, return_counts=True)[0] if are_numbers else pd.unique(cells)
    if not 1 < len(distinct) < len(cells):
        return False
    if distinct.dtype.kind == "f" and (np.asarray(distinct, np.float64) % 1 != 0).any():
        return False
    if reading is IdLabel.SURE:
        return True
    return len(distinct) >= _FEWEST_IDS and len(cells) <= _MOST_ROWS_AN_ID * len(distinct)


def patients_by_ids(frame: pd.DataFrame, sources: dict[str, Rows], labels: dict[str, str]) -> np.ndarray:
    """A number for each row's patient, given the label of each source's id. A row with none is its own."""
    ids = np.full(len(frame), None, object)
    registers = np.zeros(len(frame), np.int64)  # 0 is the one that sources share
    for number, (source, label) in enumerate(labels.items(), start=1):
        rows = sources[source]
        own = frame[label].iloc[rows]
        if label != PATIENT:  # which is in one spelling already
            own = ids_as_text(own)
        ids[rows] = own.to_numpy(object)
        if len(labels) > 1 and not _are_from_a_register(own):
            registers[rows] = number
    return group_codes(ids) * (len(labels) + 1) + registers


def _are_from_a_register(ids: pd.Series) -> bool:
    """Whether one source's ids lie too far apart for another source to have any of them by chance."""
    texts = [str(each) for each in ids.dropna().unique()]
    if len(texts) < _FEWEST_IDS:
        return False
    numbers = [int(_NOT_DIGITS.sub("", text)[-_MOST_DIGITS:] or 0) for text in sorted(texts)[:_IDS_TO_JUDGE]]
    return bool(np.median(np.diff(np.sort(numbers))) >= _REGISTER_GAP)
