"""Finding the fields of a harmonised table that are the outcome under another name."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from skmedtx._utils._columns import Rows
from skmedtx._utils._ids._traits import SEX
from skmedtx._utils._record import FieldRecord, TableRecord
from skmedtx._utils._tables import PATIENT
from skmedtx.clinical._field import Field
from skmedtx.clinical._schema import SOURCE
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.features._leaks._evidence import (
    close_levels,
    count_levels,
    groupings_of_classes,
    is_copy,
    is_copy_among_patients,
    is_exact_copy,
    levels_of,
    marks_one_class,
)
from skmedtx.features._leaks._follow_up import goes_with_outcome, names_follow_up
from skmedtx.features._leaks._names import OutcomeName

# The rows that a class needs before agreement with it is more than luck. One source among many needs more,
# since each is another chance.
_FEWEST_OF_A_CLASS = 25
_FEWEST_OF_A_CLASS_IN_A_SOURCE = 100
# With more classes, as in a regression, no field of a few levels could give them back.
_MOST_CLASSES = 50
# The vocabulary's groups whose flags are diagnoses, and not signs, habits or treatments.
_DIAGNOSES = frozenset(
    [
        "cardiovascular",
        "conditions",
        "infections",
        "kidney",
        "liver",
        "metabolic",
        "oncology",
        "outcomes",
        "respiratory",
        "thyroid",
    ]
)

_NAMED_ALIKE = "it names the same thing, and goes closely with it"
_VALUE_NAMED_ALIKE = "one of its values names the same thing, and goes closely with it"
_COPY = "its values, or whether it has one, give back the outcome"
_DIAGNOSIS = "it is a diagnosis that most of one class have, and nobody else"
_FOLLOW_UP = "its label names what only follow-up tells, and it goes with the outcome"


class _Rows(NamedTuple):
    """Each row's class, source and patient, as integers from 0."""

    labels: np.ndarray
    sources: np.ndarray
    patients: np.ndarray | None

    def take(self, rows: Rows) -> "_Rows":
        return _Rows(
            self.labels[rows], self.sources[rows], None if self.patients is None else self.patients[rows]
        )


def find_leaks(
    table: pd.DataFrame,
    y: Any,
    outcome_labels: tuple[str, ...],
    sources: np.ndarray,
    source_names: list[str],
    patients: np.ndarray | None,
) -> dict[str, str]:
    """Each field that is the outcome under another name, and the reason in a few words.

    `sources` has each row's position in `source_names`, and `patients` its patient, if any has two rows.
    """
    labels, classes = pd.factorize(np.ravel(np.asarray(y)), use_na_sentinel=False)
    if not 1 < len(classes) <= _MOST_CLASSES:
        return {}
    name = OutcomeName.of(outcome_labels, classes.tolist())
    records = TableRecord.of(table).fields
    all_rows = _Rows(labels, sources, patients)

    leaks = {}
    for label, column in table.items():
        if label in (SOURCE, PATIENT):
            continue
        # A field is judged in the sources that record it.
        records_it = np.bincount(sources[pd.notna(column.array)], minlength=len(source_names)) > 0
        if not records_it.any():
            continue
        rows = slice(None) if records_it.all() else np.flatnonzero(records_it[sources])
        field = records[label].field if label in records else _undescribed_field(label)
        if reason := _why_a_leak(field, column.array[rows], all_rows.take(rows), name, source_names):
            leaks[label] = reason
    return leaks


def _why_a_leak(
    field: Field, cells: ExtensionArray, rows: _Rows, name: OutcomeName, source_names: list[str]
) -> str | None:
    # Some diagnoses are of one sex alone, and it is known before any of them.
    if field.concept == SEX and not name.is_shared_by(field):
        return None
    levels = levels_of(cells)
    by_source = count_levels(levels, rows.labels, rows.sources)
    counts = by_source.sum(axis=0)
    if _copies_classes(levels, counts, rows):
        return _COPY
    if _is_follow_up(field, cells, rows.labels, name):
        return _FOLLOW_UP
    if _is_named_alike(field, name) and close_levels(counts).any():
        return _NAMED_ALIKE
    if _has_value_named_alike(cells, rows.labels, name):
        return _VALUE_NAMED_ALIKE
    if not name.concepts and _is_marking_diagnosis(field, cells, rows.labels, counts):
        return _DIAGNOSIS
    source = _source_with_copy(by_source)
    if source is not None and is_copy_among_patients(
        levels, rows.labels, rows.patients, rows.sources == source
    ):
        return f"in {source_names[source]!r}, {_COPY}"
    return None


def _copies_classes(levels: np.ndarray, counts: np.ndarray, rows: _Rows) -> bool:
    for grouping in groupings_of_classes(counts):
        grouped = counts @ np.eye(grouping.max() + 1, dtype=np.int64)[grouping]
        if is_copy(grouped, _FEWEST_OF_A_CLASS) or is_exact_copy(grouped):
            return is_copy_among_patients(levels, grouping[rows.labels], rows.patients, slice(None))
    return False


def _is_follow_up(field: Field, cells: ExtensionArray, labels: np.ndarray, name: OutcomeName) -> bool:
    is_named = names_follow_up(field.name, name)
    if is_named is False:
        return False
    if cells.dtype.kind in "iuf" and field.type == "number":
        return goes_with_outcome(cells.to_numpy(np.float64, na_value=np.nan), labels, is_sure=bool(is_named))
    # Of a category, such as the cause of death, it counts whether there is one.
    return bool(is_named) and goes_with_outcome(np.where(pd.isna(cells), np.nan, 0), labels, is_sure=True)


def _undescribed_field(label: str) -> Field:
    """The field of a column that no step has described, by its label alone."""
    return vocabulary().get(label) or FieldRecord.plain(label).field


def _is_named_alike(field: Field, name: OutcomeName) -> bool:
    is_known_measurement = field.type == "number" and field.concept is not None
    return not is_known_measurement and name.is_shared_by(field)


def _has_value_named_alike(cells: ExtensionArray, labels: np.ndarray, name: OutcomeName) -> bool:
    """Whether a category, such as a discharge diagnosis, has the outcome among its values."""
    if cells.dtype.kind != "O":
        return False
    codes, values = cells.factorize()
    counts = count_levels(codes + 1, labels, np.zeros_like(codes))[0]
    return any(name.is_said_by(str(value)) for value in values[close_levels(counts)[1:]])


def _is_marking_diagnosis(
    field: Field, cells: ExtensionArray, labels: np.ndarray, counts: np.ndarray
) -> bool:
    """For an outcome whose label says nothing, such as "y": whether this diagnosis seems to be it."""
    if field.type != "boolean" or field.group not in _DIAGNOSES:
        return False
    class_sizes = counts.sum(axis=0)
    has_it = pd.Series(cells).eq(1).to_numpy(bool, na_value=False)
    return marks_one_class(
        np.bincount(labels[has_it], minlength=len(class_sizes)), class_sizes, _FEWEST_OF_A_CLASS
    )


def _source_with_copy(by_source: np.ndarray) -> int | None:
    """The first of several sources in which the field is a copy of the outcome."""
    if len(by_source) == 1:
        return None
    is_large = by_source.sum(axis=(1, 2)) >= 2 * _FEWEST_OF_A_CLASS_IN_A_SOURCE
    varies = by_source.any(axis=2).sum(axis=1) > 1  # unlike a field that the source does not record
    large = np.flatnonzero(is_large & varies)
    return next(
        (int(code) for code in large if is_copy(by_source[code], _FEWEST_OF_A_CLASS_IN_A_SOURCE)), None
    )
