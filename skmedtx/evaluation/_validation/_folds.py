"""Which rows each fold trains on and tests."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv

from skmedtx._utils._folds import if_any_repeat
from skmedtx._utils._params import check_choice
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._describe import counted
from skmedtx.evaluation._rows import Input, positions_by_code
from skmedtx.evaluation._validation._cohort import Cohort
from skmedtx.evaluation._validation._metrics import Pairing
from skmedtx.evaluation._validation._split import SourceStratifiedKFold
from skmedtx.evaluation._validation._times import Timeline, earlier_and_later, read_timeline

LEAVE_ONE_OUT = "leave-one-source-out"
TEMPORAL = "temporal"
PREFIT = "prefit"
POOLED = "pooled"
UNTESTED = -1
# A source is a near copy of a held-out one if this share of its rows are that one's patients.
_NEAR_COPY = 0.9
PREFIT_DESIGN = "the model as it was fitted"
_TEMPORAL_DESIGN = "training on earlier patients and testing on later ones"


class Fold(NamedTuple):
    """Row positions."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True)
class FoldPlan:
    """The folds of one validation."""

    design: str  # how they were made, in words
    folds: list[Fold]
    fold_of: np.ndarray  # the fold that tests each row, or UNTESTED
    skipped: list[Fold]  # the other folds, which had only one class to train on
    left_out: np.ndarray  # the rows that a temporal split neither trains on nor tests


@dataclass(frozen=True)
class Subset:
    """Tested rows that are scored together: one source's, or all."""

    name: str
    rows: np.ndarray
    patients: np.ndarray | None  # numbered from 0 within these rows, or None if no patient has two
    is_pooled: bool
    pairing: Pairing


def read_design(X: Input, cv: Any, time: Any, test_from: Any, allow_prefit: bool = False) -> Timeline | None:
    """Check `cv` before any time is spent, and give the rows' times if it goes by them."""
    if isinstance(cv, str):
        check_choice(
            cv, "cv", [LEAVE_ONE_OUT, TEMPORAL, PREFIT] if allow_prefit else [LEAVE_ONE_OUT, TEMPORAL]
        )
    is_temporal = isinstance(cv, str) and cv == TEMPORAL
    if is_temporal and time is None:
        raise ValueError(f"cv={TEMPORAL!r} needs each row's time: time='admission_date', for example.")
    if not is_temporal and (time is not None or test_from is not None):
        raise ValueError(f"time and test_from are for cv={TEMPORAL!r}. Give that too.")
    return read_timeline(X, time, test_from) if is_temporal else None


def plan_folds(
    cohort: Cohort, cv: Any, given_groups: Any, timeline: Timeline | None, random_state: Any
) -> FoldPlan:
    """Make the folds that `cv` asks for, and set aside those that no model can be fitted on."""
    left_out = np.empty(0, np.intp)
    if timeline is not None:
        folds = [Fold(*earlier_and_later(timeline, cohort.patient_of_each_row()))]
        left_out = np.setdiff1d(np.arange(len(cohort.sources)), np.concatenate(folds[0]))
        design = _TEMPORAL_DESIGN
    elif isinstance(cv, str):
        folds = _leave_one_source_out(cohort)
        design = LEAVE_ONE_OUT
    elif cv is None or isinstance(cv, Integral):
        folds = _stratified_folds(cohort, cv, random_state)
        design = f"{len(folds)}-fold cross-validation"
    else:
        folds = _given_folds(cohort, cv, given_groups)
        design = counted(len(folds), "given fold")
    _check_folds(folds, len(cohort.sources))

    usable: list[Fold] = []
    skipped: list[Fold] = []
    fold_of = np.full(len(cohort.sources), UNTESTED)
    for fold in folds:
        if len(np.unique(cohort.outcomes.labels[fold.train])) < 2:
            skipped.append(fold)
        else:
            fold_of[fold.test] = len(usable)
            usable.append(fold)
    if (fold_of == UNTESTED).all():
        raise ValueError(f"No model can be fitted in {design}: every fold trains on only one class.")
    return FoldPlan(design, usable, fold_of, skipped, left_out)


def is_prefit(cv: Any) -> bool:
    return isinstance(cv, str) and cv == PREFIT


def plan_prefit(cohort: Cohort) -> FoldPlan:
    """One fold, which trains on nothing and tests every row."""
    no_rows, rows = np.empty(0, np.intp), np.arange(len(cohort.sources))
    return FoldPlan(PREFIT_DESIGN, [Fold(no_rows, rows)], np.zeros_like(rows), [], no_rows)


def _stratified_folds(cohort: Cohort, n_splits: Integral | None, random_state: Any) -> list[Fold]:
    splitter = SourceStratifiedKFold(random_state=random_state)
    if n_splits is not None:
        splitter.n_splits = int(n_splits)
    splits = splitter.split(cohort.X, cohort.outcomes.labels, if_any_repeat(cohort.groups))
    return [Fold(train, test) for train, test in splits]


def _given_folds(cohort: Cohort, cv: Any, given_groups: Any) -> list[Fold]:
    """Another kind of splitter gets the user's groups as they are, since it may read them as sites."""
    splitter = check_cv(cv, cohort.outcomes.y, classifier=True)
    groups = if_any_repeat(cohort.groups) if isinstance(splitter, SourceStratifiedKFold) else given_groups
    positions = np.arange(len(cohort.sources))  # a split may be a mask
    splits = splitter.split(cohort.X, cohort.outcomes.y, groups)
    return [Fold(positions[train], positions[test]) for train, test in splits]


def _leave_one_source_out(cohort: Cohort) -> list[Fold]:
    """Test each source in turn, and train on the patients who are not in it."""
    if len(cohort.source_names) < 2:
        raise ValueError(f"cv={LEAVE_ONE_OUT!r} needs a {SOURCE!r} column with two or more sources.")
    folds = []
    for name, test in cohort.rows_by_source().items():
        held_out = np.isin(cohort.groups, cohort.groups[test])
        # What is left of a near copy is likely its patients too, and too little to tell a unit from.
        near_copy = np.bincount(cohort.sources, held_out) >= _NEAR_COPY * np.bincount(cohort.sources)
        train = np.flatnonzero(~held_out & ~near_copy[cohort.sources])
        if not len(train):
            raise ValueError(f"Source {name!r} can't be held out: the other sources hold the same patients.")
        folds.append(Fold(train, test))
    return folds


def _check_folds(folds: list[Fold], n_rows: int) -> None:
    """Each row must have at most one risk, from a model that did not train on it."""
    tested_in = np.full(n_rows, UNTESTED)
    for number, fold in enumerate(folds):
        if (tested_in[fold.test] != UNTESTED).any():
            raise ValueError("cv tests some rows more than once. Use a splitter that does not repeat.")
        tested_in[fold.test] = number
        if (tested_in[fold.train] == number).any():
            raise ValueError(f"Fold {number} of cv trains on rows that it tests.")
    if (tested_in == UNTESTED).all():
        raise ValueError("cv gave no rows to test.")


def subsets(cohort: Cohort, plan: FoldPlan) -> Iterator[Subset]:
    """The tested rows of each source, and then of all."""
    tested = np.flatnonzero(plan.fold_of != UNTESTED)
    patients = cohort.patients()
    by_source = {}
    if cohort.has_source_column:
        for code, places in positions_by_code(cohort.sources[tested]).items():
            by_source[cohort.source_names[code]] = tested[places]
    models = _comparable_models(cohort, plan, tested)
    for name, rows in by_source.items():
        own_models = models[rows]
        yield Subset(name, rows, _patients_among(patients, rows), False, Pairing(own_models, own_models))

    pooled_name = POOLED
    while pooled_name in by_source:
        pooled_name += " (all)"
    pairing = _pooled_pairing(cohort.sources[tested], models[tested])
    yield Subset(pooled_name, tested, _patients_among(patients, tested), True, pairing)


def _comparable_models(cohort: Cohort, plan: FoldPlan, tested: np.ndarray) -> np.ndarray:
    """For each row, an integer that it shares with the rows that an AUC may rank it against.

    Those are the rows of its fold. Another fold's model has trained on the row, and so leans towards its
    outcome: at a small site, ranks across folds put the AUC of a useless model far below 0.5. Only where no
    fold has two classes, as with one row a fold, is there nothing else to compare.
    """
    labels = pd.Series(cohort.outcomes.labels[tested])
    has_pairs = labels.groupby(plan.fold_of[tested]).nunique().max() > 1
    return plan.fold_of if has_pairs else np.zeros_like(plan.fold_of)


def _pooled_pairing(sources: np.ndarray, models: np.ndarray) -> Pairing:
    """Pairs within a fold, unless no fold has two sources. Then those would be the pairs within a source."""
    if (sources == sources[0]).all():
        return Pairing(models, models)
    within_source = pd.factorize(models * (sources.max() + 1) + sources)[0]
    folds_mix_sources = within_source.max() + 1 > len(np.unique(models))
    return Pairing(models if folds_mix_sources else None, within_source)


def _patients_among(patients: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    if patients is None:
        return None
    return if_any_repeat(pd.factorize(patients[rows])[0])
