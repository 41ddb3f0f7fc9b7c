"""Growing the trees with LightGBM: one model for each inner fold, stopped together and averaged."""

import re
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import logit

from skmedtx.classifiers._risk._matrix import Matrix, to_matrix
from skmedtx.classifiers._risk._rows import MANY_ROWS, Outcomes
from skmedtx.classifiers._risk._table import WIDE, Table
from skmedtx.classifiers._risk._trees import MOST_DEPTH, Trees

_ROUNDS_A_CHECK = 5
_PATIENCE = 3  # checks with no gain, after which boosting stops
_LEAST_GAIN = 2e-4  # as a share of the log loss, for a check to count as a gain
_GENTLE_CHECKS = 20  # trees that still gain after so many have found real structure, and turn bold
_MOST_CHECKS = 80
_CHECKS_FOR_MANY = 14
_FEW_ROWS = 5000  # past which the trees grow with the cube root of the rows
_FEWEST_LEAVES = 6
_MOST_LEAVES = 24
_BIN_ROWS = 50_000  # that each column's 63 bins are placed by
_WIDE_BIN_ROWS = 10_000  # or else placing them takes as long as a third of the trees
_FEWEST_IN_LEAF = 10  # rows, so that no leaf tells of one patient
_FEWEST_MISSING = 5  # values of a column, for its splits to learn where they go
_LEAST_RISK = 1e-12

# Random cut-points, on half of the columns, average to smooth effects where rows are few.
_GENTLE = {"learning_rate": 0.15, "extra_trees": True, "feature_fraction_bynode": 0.5}
_BOLD = {"learning_rate": 0.25, "extra_trees": False, "feature_fraction_bynode": 1.0}
# Many columns have many small effects, which take larger trees and shorter steps.
_GENTLE_FOR_WIDE = {"learning_rate": 0.07, "extra_trees": True, "num_leaves": 12, "feature_fraction": 0.2}
_SETTINGS = {
    "objective": "binary",
    "metric": "None",
    "max_depth": MOST_DEPTH,
    "min_data_in_leaf": _FEWEST_IN_LEAF,
    "lambda_l2": 3.0,
    "max_bin": 63,
    "feature_pre_filter": False,
    "force_col_wise": True,
    "deterministic": True,
    "verbose": -1,
}
# The bits of LightGBM's `decision_type`.
_MISSING_GOES_LEFT = 2
_KNOWS_MISSING = 4 | 8  # as a zero, or as NaN


@dataclass(frozen=True, eq=False)
class BoostedFit:
    """The trees, which add to the outcomes' `base_logit`, and how they did on rows that they had not seen."""

    trees: Trees
    held_out: np.ndarray


def fit_boosted(table: Table, outcomes: Outcomes, n_threads: int, rng: np.random.RandomState) -> BoostedFit:
    """Grow trees until they stop gaining on the rows that they have not seen."""
    n_columns, n_rows = table.n_columns, table.n_rows
    matrix = to_matrix(table)
    settings = _settings(n_rows, n_columns, n_threads) | {"zero_as_missing": matrix.is_sparse}
    boosters = _start_boosters(matrix, outcomes, settings, rng)

    least_loss, best_check = np.inf, 0
    for check in range(_CHECKS_FOR_MANY if n_rows > MANY_ROWS else _MOST_CHECKS):
        if check == _GENTLE_CHECKS == best_check + 1 and n_columns <= WIDE:
            for booster in boosters:
                booster.reset_parameter(_BOLD)
        risks = np.concatenate([_advance(booster) for booster in boosters])
        risks = risks.clip(_LEAST_RISK, 1 - _LEAST_RISK)
        loss = -np.average(np.log(np.where(outcomes.events, risks, 1 - risks)), weights=outcomes.weights)
        if loss < least_loss * (1 - _LEAST_GAIN):
            least_loss, best_check, best_risks = loss, check, risks
            n_trees = [booster.current_iteration() for booster in boosters]
        elif check - best_check >= _PATIENCE:
            break

    texts = [each.model_to_string(n) for each, n in zip(boosters, n_trees, strict=True) if n]
    trees = read_trees("".join(texts), 1 / len(boosters), matrix.n_missing >= _FEWEST_MISSING)
    return BoostedFit(matrix.in_table_units(trees), logit(best_risks))


def _settings(n_rows: int, n_columns: int, n_threads: int) -> dict[str, Any]:
    """LightGBM's parameters for a table of this size."""
    leaves = np.clip(_FEWEST_LEAVES * np.cbrt(n_rows / _FEW_ROWS), _FEWEST_LEAVES, _MOST_LEAVES)
    settings = {**_SETTINGS, "num_leaves": int(leaves), "num_threads": n_threads}
    settings["bin_construct_sample_cnt"] = _WIDE_BIN_ROWS if n_columns > WIDE else _BIN_ROWS
    if n_rows > MANY_ROWS:
        return settings | _BOLD
    return settings | (_GENTLE_FOR_WIDE if n_columns > WIDE else _GENTLE)


def _start_boosters(
    matrix: Matrix, outcomes: Outcomes, settings: dict[str, Any], rng: np.random.RandomState
) -> list[Any]:
    """A model with no trees yet for each fold, which trains on the other folds."""
    import lightgbm  # only fitting needs it

    rows = np.arange(len(outcomes.events))
    weights = outcomes.weights if np.ptp(outcomes.weights) else None
    start = np.full(len(rows), outcomes.base_logit)
    table = lightgbm.Dataset(matrix.cells, outcomes.events, weight=weights, init_score=start, params=settings)
    boosters = []
    for fold in outcomes.folds:
        seed = rng.randint(np.iinfo(np.int32).max)
        booster = lightgbm.Booster({**settings, "seed": seed}, table.subset(np.delete(rows, fold).tolist()))
        boosters.append(booster.add_valid(table.subset(rows[fold].tolist()), "held out"))
    return boosters


def _advance(booster: Any) -> np.ndarray:
    """Add a few trees, and give the risks of the model's held-out rows."""
    for _ in range(_ROUNDS_A_CHECK):
        booster.update()
    # LightGBM keeps these risks up to date, and shows them only to a metric.
    (result,) = booster.eval_valid(lambda risks, _: ("risks", risks, False))
    return result[2]


def read_trees(text: str, scale: float, knows_missing: np.ndarray) -> Trees:
    """The trees of LightGBM's text format, with their values times `scale`.

    `knows_missing` says which columns had enough missing values to learn from. LightGBM would take any
    other missing value for 0.
    """
    all_splits = np.array(_lines(text, "num_leaves"), np.intp) - 1
    n_splits = all_splits[all_splits > 0]
    most_splits = n_splits.max(initial=1)

    def table(key: str, extra: int = 0) -> np.ndarray:
        """One entry of every tree, padded with 0. Those of the leaves have one number more."""
        padded = np.zeros((len(n_splits), most_splits + extra))
        numbers = " ".join(compress(_lines(text, key), all_splits)).split()
        padded[np.arange(most_splits + extra) < n_splits[:, None] + extra] = np.array(numbers, float)
        return padded

    column = table("split_feature").astype(np.intp)
    children = np.stack([table("left_child"), table("right_child")], axis=2).astype(np.intp)
    left = children[..., 0]
    counts = np.hstack([table("internal_count"), table("leaf_count", 1)[:, ::-1]])  # leaf -1 is the last
    share_left = np.take_along_axis(counts, left, axis=1) / np.maximum(counts[:, :most_splits], 1)
    decision = table("decision_type").astype(np.intp)
    learnt = knows_missing[column] & (decision & _KNOWS_MISSING > 0)
    return Trees(
        n_splits=n_splits,
        column=column,
        threshold=table("threshold"),
        children=np.where(children < 0, n_splits[:, None, None] - 1 - children, children),
        share_left=share_left,
        missing_left=np.where(learnt, decision & _MISSING_GOES_LEFT > 0, share_left),
        leaf_value=scale * table("leaf_value", 1),
    )


def _lines(text: str, key: str) -> list[str]:
    """What follows a key, in each tree."""
    return re.findall(f"\n{key}=(.*)", text)


def no_trees() -> Trees:
    """The sum of no trees."""
    return read_trees("", 1.0, np.empty(0, bool))
