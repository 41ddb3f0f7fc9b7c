"""From out-of-fold risks to an Evaluation."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_scalar

from skmedtx.evaluation._validation import _metrics as metrics
from skmedtx.evaluation._validation._calibration import calibration_intercept, calibration_slope
from skmedtx.evaluation._validation._cohort import Cohort
from skmedtx.evaluation._validation._flags._flag import Flag, flag_table
from skmedtx.evaluation._validation._flags._leaks import model_flags
from skmedtx.evaluation._validation._flags._scores import event_rate_flags, score_flags
from skmedtx.evaluation._validation._folds import UNTESTED, FoldPlan, Subset, subsets
from skmedtx.evaluation._validation._intervals import (
    Interval,
    across_folds,
    difference,
    interval,
    interval_table,
)
from skmedtx.evaluation._validation._metrics import Estimate
from skmedtx.evaluation._validation._notes import figure_notes
from skmedtx.evaluation._validation._outcomes import Outcomes
from skmedtx.evaluation._validation._results import Evaluation
from skmedtx.evaluation._validation._run import OutOfFold


@dataclass(frozen=True)
class ScoringOptions:
    """The arguments of `evaluate` that say how risks become figures."""

    threshold: float
    confidence: float

    def __post_init__(self) -> None:
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        check_scalar(self.confidence, "confidence", Real, min_val=0, max_val=1, include_boundaries="neither")


class _Baselines(NamedTuple):
    """A row of `Evaluation.baselines`."""

    auc: float
    auc_source_only: float
    auc_alone: float
    brier: float
    brier_source_only: float
    brier_alone: float
    auc_gain: float
    auc_gain_low: float
    auc_gain_high: float


def score(
    cohort: Cohort,
    plan: FoldPlan,
    run: OutOfFold,
    data_flags: list[Flag],
    options: ScoringOptions,
    *,
    with_baselines: bool,
) -> Evaluation:
    """Score one model's risks within each source, and then pooled."""
    outcomes, flags = cohort.outcomes, model_flags(data_flags, cohort, run)
    training_rates = _training_rates(cohort, plan)
    source_only_risks = _class_shares_by_source(cohort)[cohort.sources]
    summary, baselines, confusion = {}, {}, {}
    intervals: dict[tuple[str, ...], Interval] = {}

    for subset in subsets(cohort, plan):
        labels, risks = outcomes.labels[subset.rows], run.risks[subset.rows]
        estimates = metrics.estimate_all(labels, risks, options.threshold, subset.pairing)
        figures = _figures(
            _with_shared_training(estimates, subset, plan, options),
            labels,
            risks,
            subset.patients,
            options.confidence,
        )
        intervals |= {(subset.name, metric): figure for metric, figure in figures.items()}
        summary[subset.name] = _summary_row(subset, outcomes, run, figures)
        confusion[subset.name] = _confusion(labels, metrics.call_classes(risks, options.threshold), outcomes)

        gain = Interval()
        if with_baselines:
            source_only = metrics.risk_scores(labels, source_only_risks[subset.rows], subset.pairing.overall)
            alone = _scores_alone(labels, run.risks_alone[subset.rows], subset.pairing.overall)
            gain = difference(estimates["auc"], alone["auc"], subset.patients, options.confidence)
            baselines[subset.name] = _beside_baselines(estimates, source_only, alone, gain)._asdict()
        # The pooled figures would only repeat the sources' flags.
        if not (subset.is_pooled and cohort.has_source_column):
            flags += score_flags(subset.name, figures, gain)
        rate_only = min(
            (metrics.brier(labels, rates[subset.rows]) for rates in training_rates), key=attrgetter("value")
        )
        excess = difference(estimates["brier"], rate_only, subset.patients, options.confidence)
        is_said = len(cohort.source_names) == 1 and any(
            flag.kind == "worse_than_event_rate" for flag in flags
        )
        if not is_said:  # of the only source, whose rows are the pooled ones
            flags += event_rate_flags(subset.name, excess, subset.is_pooled)

    return Evaluation(
        summary=pd.DataFrame.from_dict(summary, orient="index").rename_axis("source"),
        metrics=interval_table(intervals, ["source", "metric"]),
        baselines=pd.DataFrame.from_dict(baselines, orient="index").rename_axis("source"),
        confusion=confusion,
        flags=flag_table(flags),
        predictions=_predictions(cohort, plan, run.risks),
        classes=outcomes.classes,
        threshold=options.threshold,
        confidence=options.confidence,
        design=plan.design,
    )


def _with_shared_training(
    estimates: Mapping[str, Estimate], subset: Subset, plan: FoldPlan, options: ScoringOptions
) -> Mapping[str, Estimate]:
    """The estimates, with less certain AUCs if the subset's rows trained each other's models."""
    if np.ptp(plan.fold_of[subset.rows]) == 0:
        return estimates
    share = len(subset.rows) / len(plan.fold_of)
    areas = {
        metric: across_folds(estimates[metric], subset.patients, options.confidence, share)
        for metric in ("auc", metrics.WITHIN_SOURCE)
    }
    return {**estimates, **areas}


def _figures(
    estimates: Mapping[str, Estimate],
    labels: np.ndarray,
    risks: np.ndarray,
    patients: np.ndarray | None,
    confidence: float,
) -> dict[str, Interval]:
    """The estimates with their intervals, and for two classes the figures of calibration."""
    figures = {metric: interval(estimate, patients, confidence) for metric, estimate in estimates.items()}
    if risks.shape[1] == 2:
        events, risk = labels == 1, risks[:, 1]
        figures["event_rate"] = interval(metrics.mean(labels), patients, confidence)
        figures["mean_risk"] = Interval(float(risk.mean()))
        figures["calibration_intercept"] = calibration_intercept(events, risk, patients, confidence)
        figures["calibration_slope"] = calibration_slope(events, risk, patients, confidence)
    return figures


def _summary_row(
    subset: Subset, outcomes: Outcomes, run: OutOfFold, figures: Mapping[str, Interval]
) -> dict[str, float | str]:
    """A row of `Evaluation.summary`."""
    labels = outcomes.labels[subset.rows]
    row: dict[str, float | str] = {"rows": len(labels)}
    if outcomes.is_binary:
        row["events"] = int(labels.sum())
    row |= {metric: figure.value for metric, figure in figures.items()}

    notes = list(figure_notes(labels, run.risks[subset.rows], subset.patients, figures, outcomes.classes))
    lacks_own_model = not subset.is_pooled and np.isnan(run.risks_alone[subset.rows]).any()
    if lacks_own_model and run.has_risks_alone:
        notes.append("It has too few training rows for a model of its own.")
    row["note"] = " ".join(notes)
    return row


def _cross_table(first: np.ndarray, second: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """How many rows have each pair of integers."""
    n_rows, n_columns = shape
    return np.bincount(first * n_columns + second, minlength=n_rows * n_columns).reshape(shape)


def _confusion(labels: np.ndarray, called: np.ndarray, outcomes: Outcomes) -> pd.DataFrame:
    n_classes = len(outcomes.classes)
    return pd.DataFrame(
        _cross_table(labels, called, (n_classes, n_classes)),
        index=pd.Index(outcomes.classes, name="observed"),
        columns=pd.Index(outcomes.classes, name="predicted"),
    )


def _class_shares_by_source(cohort: Cohort) -> np.ndarray:
    """Source x class, over all rows, so that within a source this baseline's AUC is exactly a half."""
    shape = len(cohort.source_names), len(cohort.outcomes.classes)
    counts = _cross_table(cohort.sources, cohort.outcomes.labels, shape)
    return counts / counts.sum(axis=1, keepdims=True)


def _training_rates(cohort: Cohort, plan: FoldPlan) -> tuple[np.ndarray, np.ndarray]:
    """Two sets of risks, as row x class: the classes' shares in training, overall and in the row's source.

    Unlike the rates of all rows, these have not seen the row, and so are a fair match for a model.
    """
    shape = len(cohort.source_names), len(cohort.outcomes.classes)
    overall, by_source = np.full((2, len(cohort.sources), shape[1]), np.nan)
    for fold in plan.folds:
        known = fold.train if len(fold.train) else fold.test  # a fitted model's own rows are not at hand
        counts = _cross_table(cohort.sources[known], cohort.outcomes.labels[known], shape)
        shares = counts.sum(axis=0) / len(known)
        overall[fold.test] = shares
        # With one more row, of the overall shares, a source that has no training rows gets those.
        own_shares = (counts + shares) / (counts.sum(axis=1, keepdims=True) + 1)
        by_source[fold.test] = own_shares[cohort.sources[fold.test]]
    return overall, by_source


def _scores_alone(labels: np.ndarray, risks: np.ndarray, strata: np.ndarray | None) -> dict[str, Estimate]:
    """The AUC and Brier score of the sources' own models. Undefined unless every row has such a risk."""
    if np.isnan(risks).any():
        return dict.fromkeys(("auc", "brier"), metrics.undefined(len(labels)))
    return metrics.risk_scores(labels, risks, strata)


def _beside_baselines(
    model: Mapping[str, Estimate],
    source_only: Mapping[str, Estimate],
    alone: Mapping[str, Estimate],
    gain: Interval,
) -> _Baselines:
    return _Baselines(
        auc=model["auc"].value,
        auc_source_only=source_only["auc"].value,
        auc_alone=alone["auc"].value,
        brier=model["brier"].value,
        brier_source_only=source_only["brier"].value,
        brier_alone=alone["brier"].value,
        auc_gain=gain.value,
        auc_gain_low=gain.low,
        auc_gain_high=gain.high,
    )


def _predictions(cohort: Cohort, plan: FoldPlan, risks: np.ndarray) -> pd.DataFrame:
    """A row for each tested row, under the index that the user gave it."""
    columns = {
        "source": pd.Categorical.from_codes(cohort.sources, pd.Index(cohort.source_names)),
        "fold": plan.fold_of,
        "outcome": cohort.outcomes.y,
    }
    if cohort.outcomes.is_binary:
        columns["risk"] = risks[:, 1]
    else:
        for name, risk in zip(cohort.outcomes.classes, risks.T, strict=True):
            columns[f"risk_{name}"] = risk
    index = cohort.X.index if isinstance(cohort.X, pd.DataFrame | pd.Series) else None
    return pd.DataFrame(columns, index).iloc[plan.fold_of != UNTESTED]
