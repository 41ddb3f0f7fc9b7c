"""What a user gives as a patient, as rows that the model can take."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skmedtx._utils._events._column import EVENTS, has_events
from skmedtx._utils._events._lists import EventLists
from skmedtx._utils._tables import ONLY_SOURCE, PATIENT, as_frame, is_frame, source_rows
from skmedtx._utils._warning import warn
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._explain._steps import Steps
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._events._channels import is_item_key
from skmedtx.harmonize._overrides import did_you_mean

NO_SOURCE = "no source given"  # a name that no model has met, so it gets the part that all sources share


@dataclass(frozen=True)
class Patients:
    """Rows in their sources' own formats, and what was given under the names of the model's fields."""

    table: pd.DataFrame  # with every column that the model needs
    sources: np.ndarray  # each row's
    by_field: dict[str, pd.Series]  # each row's cell, which is missing where none was given
    has_events: bool  # if not, the table's lists of events are empty only because none were given


def read_patients(steps: Steps, patient: Any, source: str | None, fields: Collection[str]) -> Patients:
    """`fields` are the names under which a value may be given though no column of its source has them."""
    frame = _with_source(_as_rows(patient), source, steps)
    sources = frame[SOURCE].astype(str).to_numpy() if SOURCE in frame else np.full(len(frame), ONLY_SOURCE)
    is_attached = has_events(frame)
    filled = frame.notna().to_numpy()
    if steps.matcher is None:
        unknown = [label for label in frame if label not in (*steps.labels, SOURCE, PATIENT)]
        _tell_of_unknown(unknown, steps.labels, was_typed=not is_frame(patient))
        return Patients(frame.reindex(columns=steps.labels), sources, {}, is_attached)

    by_name = np.zeros(frame.shape, bool)
    labels = frame.columns.to_numpy(object)
    unused: list[str] = []  # the matcher would guess at these labels, as at those of any unseen source
    for name, rows in source_rows(frame).items():
        own = _own_labels(steps, name)
        others = [at for at in np.flatnonzero(filled[rows].any(axis=0)) if labels[at] not in own]
        for at in others:
            by_name[rows, at] = labels[at] in fields
        if name in steps.matcher.mapping_ or name == NO_SOURCE:
            unknown = [labels[at] for at in others if labels[at] not in (*fields, *steps.labels)]
            unknown = [label for label in unknown if label not in (PATIENT, EVENTS)]
            _tell_of_unknown(unknown, [*own, *fields], was_typed=not is_frame(patient))
            unused += unknown if name == NO_SOURCE else []

    by_field = {}
    for at in np.flatnonzero(by_name.any(axis=0)):
        column = frame[labels[at]]
        by_field[labels[at]] = column.where(by_name[:, at])
        frame = frame.assign(**{labels[at]: column.mask(by_name[:, at])})
    if unused:
        frame = frame.drop(columns=unused)
    return Patients(_completed(frame, steps), sources, by_field, is_attached)


def _as_rows(patient: Any) -> pd.DataFrame:
    if is_frame(patient):
        frame = as_frame(patient, "The table of patients")
    elif isinstance(patient, Mapping | pd.Series):
        for label, cell in patient.items():
            if label != EVENTS and not pd.api.types.is_scalar(cell):
                raise ValueError(f"{label!r} must be one value. Give several patients as a table.")
        frame = as_frame(pd.DataFrame([dict(patient)]), "The patient")
    else:
        raise TypeError(f"A patient is a dict, a row or a table, not a {type(patient).__name__}.")
    if not len(frame):
        raise ValueError("The table of patients has no rows.")
    return frame


def _with_source(frame: pd.DataFrame, source: str | None, steps: Steps) -> pd.DataFrame:
    """The rows, with a ``source`` column just if the model was fitted with one."""
    if not steps.sources:
        return frame.drop(columns=SOURCE, errors="ignore")
    if SOURCE in frame:
        if source is not None and (frame[SOURCE].astype(str) != str(source)).any():
            raise ValueError(f"source is {source!r}, and the rows' own {SOURCE!r} column names another.")
        return frame
    if source is None:
        source = steps.sources[0] if len(steps.sources) == 1 else NO_SOURCE
    elif str(source) not in steps.sources:
        message = f"The model has no source {source!r}, so the risk is that of an average source."
        warn(message + did_you_mean(str(source), steps.sources), DataWarning)
    return frame.assign(**{SOURCE: str(source)})


def _own_labels(steps: Steps, source: str) -> set[str]:
    """The labels that are a source's columns, as `predict_proba` reads them, even if they name fields."""
    if source == NO_SOURCE:
        return {SOURCE}
    if source not in steps.matcher.mapping_:  # it may inherit a format
        return set(steps.labels)
    return {SOURCE, *(label for label in steps.matcher.mapping_[source] if not is_item_key(label))}


def _tell_of_unknown(labels: list[str], known: Collection[str], was_typed: bool) -> None:
    """A table may have more columns than the model uses, but a typed name near a known one is a typo."""
    for label in labels if was_typed else ():
        if hint := did_you_mean(label, known):
            raise ValueError(f"The model has no field or column {label!r}.{hint}")
    if labels:
        message = f"The model has no field or column {labels}, so their values are not used."
        warn(message, DataWarning)


def _completed(frame: pd.DataFrame, steps: Steps) -> pd.DataFrame:
    """The rows with an empty column for each that they lack."""
    labels = steps.labels
    if steps.sources:
        labels = list(dict.fromkeys([*labels, *frame.columns.tolist()]))
    elif has_events(frame):
        labels = list(dict.fromkeys([*labels, EVENTS]))
    table = frame if labels == frame.columns.tolist() else frame.reindex(columns=labels)
    has_items = any(is_item_key(label) for own in steps.matcher.mapping_.values() for label in own)
    if has_items and not has_events(frame):
        table = table.assign(**{EVENTS: EventLists.empty(len(frame)).to_column()})
    return table
