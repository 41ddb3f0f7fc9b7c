"""Which of its source's columns each of a row's matched values came from."""

import warnings
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from skmedtx._utils._columns import Rows
from skmedtx._utils._events._column import EVENTS, has_events
from skmedtx._utils._events._lists import EventLists
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import PATIENT, as_frame, source_rows
from skmedtx.clinical._schema import NOTE, NOTE_UNIT, SOURCE
from skmedtx.exceptions import SkmedtxWarning
from skmedtx.harmonize._columns._decoding import decode
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._columns._raw import Reader
from skmedtx.harmonize._overrides import read_entry

Origins = dict[str, np.ndarray]  # by field, each row's origin in words, or "" if nothing was recorded
Feeders = dict[str, list[tuple[str, Plan]]]  # by field, the label and plan of each column that feeds it


def no_origins(n_rows: int) -> np.ndarray:
    return np.array([""], object).repeat(n_rows)  # `np.full` would make a string for each row


def column_origins(matcher: Any, raw: pd.DataFrame, matched: pd.DataFrame) -> Origins:
    """The origins of the fields of `matched`, which the matcher made of `raw`.

    A cell that gave no value, such as a code for a missing one, is an origin only if no other gave one.
    """
    fields = TableRecord.of(matched).fields
    filled = raw.notna().to_numpy()
    labels = raw.columns.tolist()
    is_filled = dict(zip(labels, filled.T, strict=True))
    origins = {name: no_origins(len(raw)) for name in fields}
    for source, own_rows in source_rows(raw).items():
        rows = np.arange(len(raw))[own_rows]
        present = [labels[at] for at in np.flatnonzero(filled[rows].any(axis=0))]
        for name, feeders in _feeders(matcher, raw, source, own_rows, present).items():
            # The first feeder that fits is written last, so that it stays.
            for label, _ in reversed(feeders):
                origins[name][rows[is_filled[label][rows]]] = _in_words(label)
            for label, plan in reversed(feeders) if len(feeders) > 1 else ():
                values = decode(Reader(raw[[label]]).read(label, rows), plan, fields[name].field).values
                origins[name][rows[values == _as_floats(matched[name])[rows]]] = _in_words(label)
    return origins


def _in_words(label: str) -> str:
    return "the note" if label.endswith(NOTE) else f"column {label!r}"


def _as_floats(column: pd.Series) -> np.ndarray:
    return (column.cat.codes if isinstance(column.dtype, pd.CategoricalDtype) else column).to_numpy()


def _feeders(matcher: Any, raw: pd.DataFrame, source: str, rows: Rows, labels: list[str]) -> Feeders:
    """The columns that feed each field, in the order in which the matcher prefers them."""
    entries = matcher.mapping_.get(source, {})
    passed_over = (SOURCE, PATIENT, EVENTS) if has_events(raw) else (SOURCE, PATIENT)
    labels = [label for label in labels if label not in passed_over and not label.endswith(NOTE_UNIT)]
    plans: dict[str, list[Plan]] = {}
    for label in labels:
        if label in entries:
            plans[label] = list(read_entry(entries[label], f"mapping_[{source!r}][{label!r}]").parts)
    unlearnt = [label for label in labels if label not in plans]
    if unlearnt:
        plans |= _try_each(matcher, raw.iloc[rows], unlearnt)

    feeders = defaultdict(list)
    for label in sorted(plans, key=lambda label: (label.endswith(NOTE), label)):
        for plan in plans[label]:
            if plan.field:
                feeders[plan.field].append((label, plan))
    return feeders


def _try_each(matcher: Any, rows: pd.DataFrame, labels: list[str]) -> dict[str, list[Plan]]:
    """The fields that some labels feed though `mapping_` lacks them, as it does an unseen source's.

    The matcher is given a row for each label, which has one of that column's cells and nothing else.
    """
    trial = rows.iloc[[rows[label].notna().argmax() for label in labels]].reset_index(drop=True)
    is_kept = np.array(labels, object)[:, None] == trial.columns.to_numpy(object)
    columns = {label: trial[label].where(is_kept[:, at]) for at, label in enumerate(trial) if label != EVENTS}
    if SOURCE in trial:
        columns[SOURCE] = trial[SOURCE]
    if EVENTS in trial:
        columns[EVENTS] = EventLists.empty(len(trial)).to_column() if has_events(trial) else np.nan
    with warnings.catch_warnings(action="ignore", category=SkmedtxWarning):  # the rows themselves gave them
        matched = as_frame(matcher.transform(pd.DataFrame(columns)[trial.columns]))
    names = np.array(list(TableRecord.of(matched).fields), object)
    has_value = matched[names].notna().to_numpy()
    return {label: [Plan(name) for name in names[own]] for label, own in zip(labels, has_value, strict=True)}
