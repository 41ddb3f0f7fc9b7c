"""Validating one model, source by source."""

from collections.abc import Hashable
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._params import check_choice
from skmedtx.evaluation._validation._alone import ALONE_CHOICES
from skmedtx.evaluation._validation._cohort import as_input, read_cohort
from skmedtx.evaluation._validation._elsewhere import for_these_rows
from skmedtx.evaluation._validation._flags._data import data_flags
from skmedtx.evaluation._validation._flags._seen import seen_flags
from skmedtx.evaluation._validation._folds import (
    LEAVE_ONE_OUT,
    is_prefit,
    plan_folds,
    plan_prefit,
    read_design,
)
from skmedtx.evaluation._validation._results import Evaluation
from skmedtx.evaluation._validation._run import Contender, check_gives_risks, run_fitted, run_folds
from skmedtx.evaluation._validation._scoring import ScoringOptions, score
from skmedtx.evaluation._validation._warnings import each_warning_once


@each_warning_once()
def evaluate(
    model: BaseEstimator,
    X: Any,
    y: Any,
    *,
    cv: Any = 5,
    groups: Any = None,
    time: Any = None,
    test_from: Any = None,
    threshold: float = 0.5,
    pos_label: Hashable = None,
    confidence: float = 0.95,
    alone: str | None = "logistic",
    n_jobs: int | None = None,
    progress: bool = True,
    random_state: Any = 0,
) -> Evaluation:
    """Cross-validate a model, and give its results within each source and then pooled.

    Parameters
    ----------
    model : classifier or Pipeline
        It needs ``predict_proba``, and is cloned, never changed. It sees the ``source`` column only if
        one of its steps is made for that.
    X : DataFrame, array or texts
        What the model takes. Without a ``source`` column, there are only pooled results.
    y : array-like of shape (n_rows,)
    cv : int, "leave-one-source-out", "temporal", "prefit", splitter or iterable of splits, default=5
        A number means :class:`SourceStratifiedKFold`. With any of the first three, no fold trains on a
        patient whom it tests, whether an id, `groups` or :func:`find_shared_patients` tells. Where a
        fold tests a source that it did not train on, the harmonising steps first adapt to that source's
        rows, without their outcomes. No row may be tested twice. "prefit" fits nothing: it tests the
        model as it was fitted, such as a loaded one, on rows whose outcomes it must not have seen.
    groups : array-like of shape (n_rows,), default=None
        Each row's patient, beside the ids in `X` (see :func:`stack_sources`). The intervals allow for
        repeated rows, and a search or a :class:`PartialPoolingClassifier` in the model gets the groups for
        its own folds.
    time : str, dict or array-like of shape (n_rows,), default=None
        For ``cv="temporal"``, when each row was recorded: a column of `X`, ``{source: column}``, or the
        times themselves. They are numbers, datetimes or ISO text.
    test_from : date or number, default=None
        For ``cv="temporal"``, the model trains on the rows from before this time, and is tested on the
        patients who were first seen from then on. None tests the latest 30% of the patients.
    threshold : float, default=0.5
        The risk from which the event is called. With more than two classes, the likeliest is called.
    pos_label : default=None
        Which of two classes is the event. None means the one that sorts last.
    confidence : float, default=0.95
    alone : {"logistic", "same", None}, default="logistic"
        The baseline that is trained on each source alone: a logistic regression on its harmonised
        fields, or the same model, which about doubles the time. Leave-one-source-out and "prefit" have
        no baselines, as they would need the held-out outcomes.
    n_jobs : int, default=None
        How many folds run at once.
    progress : bool, default=True
        Show a bar once the run has taken a few seconds.
    random_state : int, RandomState or None, default=0
        Shuffles the folds when `cv` is a number.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from sklearn.linear_model import LogisticRegression
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.normal(60, 10, 600), "source": ["clinic", "survey"] * 300})
    >>> y = X["age"] + rng.normal(0, 12, 600) > 60
    >>> evaluate(LogisticRegression(), X, y).summary[["rows", "auc"]].round(1)
            rows  auc
    source
    clinic   300  0.8
    survey   300  0.8
    pooled   600  0.8
    """
    options = ScoringOptions(threshold, confidence)
    check_gives_risks(model)
    check_choice(alone, "alone", ALONE_CHOICES)
    X = as_input(X)
    timeline = read_design(X, cv, time, test_from, allow_prefit=True)
    if is_prefit(cv):
        check_is_fitted(model)
        cohort = read_cohort(model, X, y, groups, pos_label, timeline, as_fitted=True)
        plan, run = plan_prefit(cohort), run_fitted(model, cohort)
        flags = [*seen_flags(model, cohort), *data_flags(cohort, plan)]
        return score(cohort, plan, run, flags, options, with_baselines=False)

    model = for_these_rows(model, X)
    cohort = read_cohort(model, X, y, groups, pos_label, timeline)
    plan = plan_folds(cohort, cv, groups, timeline, random_state)
    contenders = {"model": Contender.of(model)}
    runs = run_folds(contenders, cohort, plan, alone=alone, n_jobs=n_jobs, progress=progress)
    flags = data_flags(cohort, plan)
    return score(cohort, plan, runs["model"], flags, options, with_baselines=plan.design != LEAVE_ONE_OUT)
