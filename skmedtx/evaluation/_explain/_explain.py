"""Why a model gave a patient their risk."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import is_frame
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._explain._by_field import given_values, harmonised_fields
from skmedtx.evaluation._explain._explanation import RiskExplanation
from skmedtx.evaluation._explain._patient import NO_SOURCE, Patients, read_patients
from skmedtx.evaluation._explain._reasons import NOT_MEASURED, UNUSABLE
from skmedtx.evaluation._explain._shares import risk_shares, risks_of
from skmedtx.evaluation._explain._steps import Steps
from skmedtx.evaluation._explain._tracing import FILLED_IN, GIVEN, NO_SUCH_EVENT, Trace

_ROWS_IN_ERROR = 5


def explain(
    model: BaseEstimator, patient: Any, *, source: str | None = None, pos_label: Hashable = None
) -> RiskExplanation:
    """Take a patient's risk apart into what their source and each of their values add.

    Parameters
    ----------
    model : Pipeline or classifier
        Fitted, and ending in a :class:`RiskClassifier`, as :func:`make_diagnosis_pipeline` does by default.
    patient : dict, Series or DataFrame
        Values under the source's own labels, which are read as ``predict_proba`` reads them, or under the
        names of the model's fields. What is left out was not measured. A cell may state its unit, as in
        ``"188 umol/L"``. A bare number under a field's name is in the field's unit, and is refused if the
        source records another. A table may have many patients, with their notes and events.
    source : str, default=None
        Where the patient is, unless the rows say so. With none, the risk is that of an average source.
    pos_label : default=None
        The class to explain: by default the second of two, or else each patient's likeliest.

    Returns
    -------
    RiskExplanation

    Examples
    --------
    >>> import skmedtx as mt
    >>> tables, target = mt.make_cohorts(600, notes=False)
    >>> model = mt.make_diagnosis_pipeline().fit(*mt.stack_sources(tables, target=target))
    >>> why = explain(model, {"age": 87, "creatinine": "188 umol/L"}, source="clinic")
    >>> why.contributions.set_index("field").loc["creatinine", ["unit", "origin"]].tolist()
    ['mg/dL', 'as given']
    >>> bool(np.isclose(why.baseline + why.contributions["risk"].sum(), why.risk)[0])
    True
    """
    steps = Steps.of(model)
    fields = harmonised_fields(steps)
    patients = read_patients(steps, patient, source, fields)
    trace = Trace(steps, patients, given_values(patients, fields, steps))
    found = steps.classifier.contributions(trace.table)
    described = _describe(trace, found.fields, patients)

    parts = np.concatenate([found.source[:, None], found.values], axis=1)
    risks = risks_of(found.logits)
    classes = steps.classifier.classes_
    rows, chosen = np.arange(len(risks)), _explained_classes(classes.tolist(), risks, pos_label)
    shares = risk_shares(found.baseline, parts)[rows, :, chosen]
    if len(found.baseline) == 1:
        parts = np.concatenate([-parts, parts], axis=2)

    columns = {"patient": rows[:, None], **described, "log_odds": parts[rows, :, chosen], "risk": shares}
    order = np.argsort(-abs(shares), axis=1, kind="stable")
    table = {
        name: np.broadcast_to(cells, shares.shape)[rows[:, None], order].ravel()
        for name, cells in columns.items()
    }
    table["value"] = pd.Series(table["value"], dtype=object)  # so that a missing value stays None
    return RiskExplanation(
        outcome=classes[chosen],
        risk=risks[rows, chosen],
        baseline=risks_of(found.baseline[None])[0, chosen],
        contributions=pd.DataFrame(table, copy=False),
        outcome_label=steps.outcome_label,
    )


def _explained_classes(classes: list[Hashable], risks: np.ndarray, pos_label: Hashable) -> np.ndarray:
    """The position of the class to explain for each patient."""
    if pos_label is None:
        return np.ones(len(risks), np.intp) if len(classes) == 2 else risks.argmax(axis=1)
    if pos_label not in classes:
        raise ValueError(f"pos_label must be one of {classes}, not {pos_label!r}.")
    return np.full(len(risks), classes.index(pos_label))


def _describe(trace: Trace, names: Sequence[str], patients: Patients) -> dict[str, np.ndarray]:
    """The name, value, unit and origin of each row's source and fields, as arrays of (row, part)."""
    record = TableRecord.of(trace.table)
    values = _values(trace.table, names)
    is_missing = pd.isna(values)
    origins = np.full(values.shape, "", object)
    for at, name in enumerate(names):
        origins[:, at] = trace.origins.get(name, "")
        if name in record.fields and record.fields[name].field.type == "boolean":
            values[:, at] = np.where(values[:, at] == 1, "yes", "no")
    values[is_missing] = None
    is_own = ~is_missing
    is_own[is_own] = [not origin.startswith((NO_SUCH_EVENT, FILLED_IN)) for origin in origins[is_own]]
    _check_not_empty(is_own)
    origins[is_missing & (origins == GIVEN)] = "what was given"
    has_origin = origins != ""
    origins[is_missing & has_origin] = UNUSABLE + origins[is_missing & has_origin]
    origins[is_missing & ~has_origin] = NOT_MEASURED

    units = [record.unit_of(name) for name in names]
    sources = np.where(patients.sources == NO_SOURCE, None, patients.sources.astype(object))  # type: ignore[call-overload]
    if SOURCE not in patients.table:
        sources[:] = None
    return {
        "field": np.array([SOURCE, *names], object),
        "measurement": np.array([SOURCE, *(trace.measurements.get(name, name) for name in names)], object),
        "value": np.column_stack([sources, values]),
        "unit": np.array(["", *("" if unit in (None, "1") else unit for unit in units)], object),
        "origin": np.column_stack([np.full(len(values), "", object), origins]),
    }


def _values(table: Any, names: Sequence[str]) -> np.ndarray:
    """The classifier's input as objects, in the order of its fields."""
    if is_frame(table) and set(names) <= set(table.columns):
        return table[list(names)].to_numpy(object, copy=True)
    return np.array(table, object)


def _check_not_empty(has_value: np.ndarray) -> None:
    """A risk from no value at all would pass for a finding about the patient."""
    empty = np.flatnonzero(~has_value.any(axis=1))
    if len(empty):
        who = (
            "The patient has"
            if len(has_value) == 1
            else f"The rows at {empty[:_ROWS_IN_ERROR].tolist()} have"
        )
        raise ValueError(f"{who} no value that the model uses, so there is nothing to explain.")
