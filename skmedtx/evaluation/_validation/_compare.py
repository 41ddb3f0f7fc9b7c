"""Several classifiers on the same folds."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._nested import last_step
from skmedtx._utils._params import check_choice
from skmedtx.base import PooledModelMixin
from skmedtx.evaluation._validation._cohort import Cohort, as_input, read_cohort
from skmedtx.evaluation._validation._flags._data import data_flags
from skmedtx.evaluation._validation._flags._flag import Flag, flag_table
from skmedtx.evaluation._validation._flags._leaks import leak_flags
from skmedtx.evaluation._validation._folds import FoldPlan, plan_folds, read_design, subsets
from skmedtx.evaluation._validation._intervals import Interval, difference, interval_table
from skmedtx.evaluation._validation._metrics import estimate_all
from skmedtx.evaluation._validation._results import Comparison, Evaluation
from skmedtx.evaluation._validation._run import Contender, OutOfFold, Seconds, check_gives_risks, run_folds
from skmedtx.evaluation._validation._scoring import ScoringOptions, score
from skmedtx.evaluation._validation._warnings import each_warning_once


@each_warning_once()
def compare(
    classifiers: Mapping[str, BaseEstimator] | Iterable[BaseEstimator],
    X: Any,
    y: Any,
    *,
    preprocess: BaseEstimator | None = None,
    reference: str | None = None,
    cv: Any = 5,
    groups: Any = None,
    time: Any = None,
    test_from: Any = None,
    threshold: float = 0.5,
    pos_label: Hashable = None,
    confidence: float = 0.95,
    n_jobs: int | None = None,
    progress: bool = True,
    random_state: Any = 0,
) -> Comparison:
    """Cross-validate several classifiers on the same folds, and give their paired differences.

    Each fold is harmonised once: by `preprocess`, or by the harmonising steps that whole Pipelines have
    in common. The other parameters are those of :func:`evaluate`.

    Parameters
    ----------
    classifiers : dict or list
        Two or more classifiers or Pipelines, by name. Those in a list are named after their classes.
    preprocess : transformer, default=None
        Steps that come before every classifier.
    reference : str, default=None
        The classifier that the others are set against. None means the first.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.normal(60, 10, 600), "source": ["clinic", "survey"] * 300})
    >>> y = X["age"] + rng.normal(0, 12, 600) > 60
    >>> result = compare({"linear": LogisticRegression(), "tree": DecisionTreeClassifier()}, X, y)
    >>> bool(result.differences.loc[("clinic", "tree", "auc"), "high"] < 0)
    True
    """
    models = _by_name(classifiers)
    if len(models) < 2:
        raise ValueError("compare needs two or more classifiers. For one, use evaluate.")
    if reference is None:
        reference = next(iter(models))
    check_choice(reference, "reference", list(models))
    options = ScoringOptions(threshold, confidence)
    for model in models.values():
        check_gives_risks(model)
    X = as_input(X)
    timeline = read_design(X, cv, time, test_from)

    first_steps = models[reference] if preprocess is None else preprocess
    cohort = read_cohort(first_steps, X, y, groups, pos_label, timeline)
    plan = plan_folds(cohort, cv, groups, timeline, random_state)
    contenders = {name: Contender.of(model, preprocess) for name, model in models.items()}
    runs = run_folds(contenders, cohort, plan, alone=None, n_jobs=n_jobs, progress=progress)
    flags = data_flags(cohort, plan)
    evaluations = {
        name: score(cohort, plan, run, flags, options, with_baselines=False) for name, run in runs.items()
    }
    return Comparison(
        summary=_side_by_side(evaluations),
        differences=_differences(cohort, plan, runs, reference, options),
        times=_median_seconds(runs),
        flags=flag_table([*flags, *_leak_flags(cohort, runs)]),
        evaluations=evaluations,
        reference=reference,
    )


def _by_name(classifiers: Mapping[str, BaseEstimator] | Iterable[BaseEstimator]) -> dict[str, BaseEstimator]:
    """Name the models in a list after their classes, with a number from the second of a class on."""
    if isinstance(classifiers, Mapping):
        return dict(classifiers)
    if hasattr(classifiers, "fit"):  # a Pipeline can be iterated over, but is one model
        raise ValueError("compare takes a dict or a list of classifiers. For one, use evaluate.")
    models = {}
    seen: Counter[str] = Counter()
    for model in classifiers:
        name = _classifier_name(model)
        seen[name] += 1
        if seen[name] > 1:
            name = f"{name} {seen[name]}"
        models[name] = model
    return models


def _classifier_name(model: BaseEstimator) -> str:
    """The class of the last step, or of the model that it pools."""
    classifier = last_step(model)
    if isinstance(classifier, PooledModelMixin) and classifier.estimator is not None:
        classifier = last_step(classifier.estimator)
    return type(classifier).__name__


def _side_by_side(evaluations: Mapping[str, Evaluation]) -> pd.DataFrame:
    """The summaries in one table, in which each source's rows are together."""
    summaries = {name: evaluation.summary for name, evaluation in evaluations.items()}
    sources = next(iter(summaries.values())).index
    order = pd.MultiIndex.from_product([sources, pd.Index(summaries, name="classifier")])
    return pd.concat(summaries, names=["classifier"]).swaplevel().reindex(order)


def _differences(
    cohort: Cohort, plan: FoldPlan, runs: Mapping[str, OutOfFold], reference: str, options: ScoringOptions
) -> pd.DataFrame:
    """Each other classifier's figures minus the reference's, on the same rows."""
    differences: dict[tuple[str, ...], Interval] = {}
    for subset in subsets(cohort, plan):
        labels = cohort.outcomes.labels[subset.rows]
        estimates = {
            name: estimate_all(labels, run.risks[subset.rows], options.threshold, subset.pairing)
            for name, run in runs.items()
        }
        of_reference = estimates.pop(reference)
        for name, own in estimates.items():
            for metric, estimate in own.items():
                paired = difference(estimate, of_reference[metric], subset.patients, options.confidence)
                differences[subset.name, name, metric] = paired
    return interval_table(differences, ["source", "classifier", "metric"])


def _leak_flags(cohort: Cohort, runs: Mapping[str, OutOfFold]) -> list[Flag]:
    """The fields that are the outcome, each once, or twice if only some classifiers leave it out."""
    return list(dict.fromkeys(flag for run in runs.values() for flag in leak_flags(cohort, run)))


def _median_seconds(runs: Mapping[str, OutOfFold]) -> pd.DataFrame:
    medians = [np.median(run.seconds, axis=0) for run in runs.values()]
    return pd.DataFrame(medians, index=pd.Index(runs, name="classifier"), columns=list(Seconds._fields))
