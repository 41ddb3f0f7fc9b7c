"""Fitting models on the folds, with each fold harmonised once."""

import os
import time
import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import joblib
import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from skmedtx._utils._nested import fit_source, fitted_parts, takes_source
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._models import classifying_steps, harmonising_steps, input_for
from skmedtx.evaluation._rows import Input, take_rows
from skmedtx.evaluation._validation._alone import risks_alone
from skmedtx.evaluation._validation._cohort import Cohort
from skmedtx.evaluation._validation._fold_data import FoldData, TrainingRows, fit_copy, predict_risks
from skmedtx.evaluation._validation._folds import FoldPlan
from skmedtx.evaluation._validation._warnings import warn_again, with_its_warnings
from skmedtx.features._leaks._filter import OutcomeLeakFilter

# A shorter run shows no progress bar.
_QUIET_SECONDS = 3


@dataclass(frozen=True)
class Contender:
    """An unfitted model to validate, in two parts, so that several can share the first."""

    harmoniser: BaseEstimator | None
    classifier: BaseEstimator
    harmoniser_key: Hashable  # equal for harmonisers that are set up alike

    @classmethod
    def of(cls, model: BaseEstimator, preprocess: BaseEstimator | None = None) -> Self:
        """Part a model after its harmonising steps, or put `preprocess` before the whole of it."""
        if preprocess is None:
            preprocess, model = harmonising_steps(model), classifying_steps(model)
        if preprocess is None:
            return cls(None, clone(model), None)
        harmoniser = clone(preprocess)
        try:
            key: Hashable = joblib.hash(harmoniser)
        except Exception:  # a lambda can't be pickled, so such steps count as unlike any other
            key = id(harmoniser)
        return cls(harmoniser, clone(model), key)


class Seconds(NamedTuple):
    """The wall time of one fold's stages."""

    harmonise: float
    fit: float
    predict: float


@dataclass(frozen=True)
class OutOfFold:
    """One model's risks for every row, as row x class. A row that has none is NaN."""

    risks: np.ndarray
    risks_alone: np.ndarray  # from a model of the row's own source
    seconds: list[Seconds]  # of each fold
    left_out: list[dict[str, str]]  # by each fold's model: the fields that are the outcome, and why

    @cached_property
    def has_risks_alone(self) -> bool:
        """Whether any source got a model of its own."""
        return not np.isnan(self.risks_alone).all()


class _FoldResult(NamedTuple):
    """As `OutOfFold`, for one fold's test rows."""

    risks: np.ndarray
    risks_alone: np.ndarray
    seconds: Seconds
    left_out: dict[str, str]


def check_gives_risks(model: BaseEstimator) -> None:
    """Refuse a model that can't be validated, before any time is spent."""
    if not hasattr(model, "predict_proba"):
        raise ValueError(
            f"Validation needs risks, and this {type(model).__name__} has no predict_proba. Wrap the "
            "classifier in PartialPoolingClassifier or scikit-learn's CalibratedClassifierCV."
        )


def run_folds(
    contenders: Mapping[str, Contender],
    cohort: Cohort,
    plan: FoldPlan,
    *,
    alone: str | None,
    n_jobs: int | None,
    progress: bool,
) -> dict[str, OutOfFold]:
    """Each contender's out-of-fold risks, in the order of the cohort's classes."""
    job = partial(with_its_warnings, os.getpid(), _run_fold)
    running = _in_parallel(
        (delayed(job)(contenders, fold, alone) for fold in _fold_data(cohort, plan)), n_jobs
    )
    by_fold = []
    for results, raised in tqdm(
        running, "Folds", len(plan.folds), leave=False, disable=not progress, delay=_QUIET_SECONDS
    ):
        by_fold.append(results)
        warn_again(raised)
    return {name: _gather([results[name] for results in by_fold], cohort, plan) for name in contenders}


def run_fitted(model: BaseEstimator, cohort: Cohort) -> OutOfFold:
    """A fitted model's risks for rows that it has not seen. Nothing is fitted."""
    classes = cohort.outcomes.classes
    fitted_classes = np.asarray(model.classes_).tolist()
    if len(fitted_classes) != len(classes) or not all(each in classes for each in fitted_classes):
        raise ValueError(
            f"The outcomes must have the model's own classes, {fitted_classes}, and all of them."
        )
    risks = predict_risks(model, cohort.X, classes)
    return OutOfFold(risks, np.full_like(risks, np.nan), [], [_leaks_left_out(model)])


def _fold_data(cohort: Cohort, plan: FoldPlan) -> Iterator[FoldData]:
    """Each fold's rows, copied only when its turn comes."""
    all_rows = TrainingRows(cohort.X, cohort.outcomes.y, cohort.sources, cohort.patients())
    for number, fold in enumerate(plan.folds):
        train, test_sources = all_rows.take(fold.train), cohort.sources[fold.test]
        unseen = {
            cohort.source_names[source]: np.flatnonzero(test_sources == source)
            for source in np.setdiff1d(test_sources, train.sources)
        }
        X_test = take_rows(cohort.X, fold.test)
        yield FoldData(number, train, X_test, test_sources, unseen, cohort.outcomes.classes)


def _in_parallel(jobs: Iterable[object], n_jobs: int | None) -> Iterable[Any]:
    """The jobs' results in order: one at a time, unless the backend can't do that, as Dask's can't."""
    backend, _ = joblib.parallel.get_active_backend()
    return Parallel(n_jobs, return_as="generator" if backend.supports_return_generator else "list")(jobs)


def _gather(results: list[_FoldResult], cohort: Cohort, plan: FoldPlan) -> OutOfFold:
    """Put each fold's risks in its test rows' places."""
    shape = len(cohort.sources), len(cohort.outcomes.classes)
    risks, alone = np.full(shape, np.nan), np.full(shape, np.nan)
    for fold, result in zip(plan.folds, results, strict=True):
        risks[fold.test] = result.risks
        alone[fold.test] = result.risks_alone
    return OutOfFold(risks, alone, [each.seconds for each in results], [each.left_out for each in results])


def _run_fold(
    contenders: Mapping[str, Contender], fold: FoldData, alone: str | None
) -> dict[str, _FoldResult]:
    """Fit and test every contender on one fold."""
    harmonised: dict[Hashable, tuple[FoldData, float]] = {}
    results = {}
    try:
        for name, contender in contenders.items():
            if contender.harmoniser_key not in harmonised:
                harmonised[contender.harmoniser_key] = _harmonise(contender.harmoniser, fold)
            own_fold, harmonise_seconds = harmonised[contender.harmoniser_key]
            results[name] = _classify(contender.classifier, own_fold, alone, harmonise_seconds)
    except Exception as error:
        held_out = f", which holds out {list(fold.unseen)}" if fold.unseen else ""
        error.add_note(f"This happened in fold {fold.number}{held_out}.")
        raise
    return results


def _harmonise(harmoniser: BaseEstimator | None, fold: FoldData) -> tuple[FoldData, float]:
    """The fold after a harmoniser that is fitted on its training rows, and the seconds that this took."""
    if harmoniser is None:
        return fold, 0.0
    start = time.perf_counter()
    harmoniser = clone(harmoniser)
    X_train = harmoniser.fit_transform(input_for(harmoniser, fold.train.X), fold.train.y)
    _learn_unseen_sources(harmoniser, fold.X_test, fold.unseen)
    X_test = harmoniser.transform(input_for(harmoniser, fold.X_test))
    return replace(fold, train=replace(fold.train, X=X_train), X_test=X_test), time.perf_counter() - start


def _classify(
    classifier: BaseEstimator, fold: FoldData, alone: str | None, harmonise_seconds: float
) -> _FoldResult:
    """Fit and test one classifier on a harmonised fold."""
    start = time.perf_counter()
    model = fit_copy(classifier, fold.train)
    _learn_unseen_sources(model, fold.X_test, fold.unseen)
    fitted = time.perf_counter()
    risks = predict_risks(model, fold.X_test, fold.classes)
    seconds = Seconds(harmonise_seconds, fit=fitted - start, predict=time.perf_counter() - fitted)
    left_out = _leaks_left_out(model)
    return _FoldResult(risks, risks_alone(alone, model, fold, left_out), seconds, left_out)


def _leaks_left_out(model: BaseEstimator) -> dict[str, str]:
    filters = [part for part in fitted_parts(model) if isinstance(part, OutcomeLeakFilter)]
    # A forest's `estimator_` is only a template, and so may be a step that was never fitted.
    return {name: why for each in filters for name, why in getattr(each, "dropped_", {}).items()}


def _learn_unseen_sources(model: BaseEstimator, X_test: Input, unseen: Mapping[str, np.ndarray]) -> None:
    """Let a fitted model learn each held-out source from its rows, as `add_source` would with no outcomes."""
    if not (SOURCE in getattr(X_test, "columns", ()) and takes_source(model)):
        return
    for rows in unseen.values():
        # This warns of the fields that the source lacks, which is expected here. Cells that can't be read
        # warn again when they are transformed.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            fit_source(model, take_rows(X_test, rows))
