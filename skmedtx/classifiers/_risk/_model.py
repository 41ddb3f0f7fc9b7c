"""The whole model of one class against the rest."""

from dataclasses import dataclass, replace

import numpy as np

from skmedtx.classifiers._risk._additive import fit_additive
from skmedtx.classifiers._risk._blend import fit_blend
from skmedtx.classifiers._risk._boosting import fit_boosted, no_trees
from skmedtx.classifiers._risk._coding import Knowledge
from skmedtx.classifiers._risk._curves import MISSING_SLOT, Knots, read_curves
from skmedtx.classifiers._risk._rows import Outcomes
from skmedtx.classifiers._risk._table import Table
from skmedtx.classifiers._risk._trees import Trees

# With fewer rows, or fewer in the rarer class, trees would find little and their held-out loss is noise.
_FEWEST_ROWS = 50
_FEWEST_EVENTS = 8


@dataclass(frozen=True, eq=False)
class RiskModel:
    """A logit as the sum of an intercept, a curve for each column, and trees. The blend is multiplied in."""

    intercept: float
    places: np.ndarray  # (column, knot): where the curves bend, in the data's units
    effects: np.ndarray  # (column, knot + 1): their heights there, and then for a missing value
    trees: Trees
    tree_weight: float

    def logits(self, columns: np.ndarray) -> np.ndarray:
        """The logit of each row of a table with shape (column, row)."""
        return self.intercept + self._curves(columns).sum(axis=0) + self.trees.predict(columns)

    def baseline(self) -> float:
        """The logit of an average row."""
        return self.intercept + self.trees.mean()

    def contributions(self, columns: np.ndarray) -> np.ndarray:
        """What each column adds to `baseline`, with shape (column, row)."""
        return self._curves(columns) + self.trees.contributions(columns)

    def with_missing_as_average(self, chosen: np.ndarray) -> "RiskModel":
        """The model in which it says nothing that a value is missing, in the columns of a mask."""
        effects = self.effects.copy()
        effects[chosen, MISSING_SLOT] = 0  # the mean of each curve over the training rows
        missing_left = np.where(chosen[self.trees.column], self.trees.share_left, self.trees.missing_left)
        return replace(self, effects=effects, trees=replace(self.trees, missing_left=missing_left))

    def _curves(self, columns: np.ndarray) -> np.ndarray:
        return read_curves(columns, self.places, np.arange(len(columns)), self.effects)


@dataclass(frozen=True, eq=False)
class Training:
    """What the models of all classes are fitted from."""

    table: Table  # with the rows sorted by inner fold
    knots: Knots
    known: Knowledge
    with_trees: bool
    n_threads: int


def fit_model(
    training: Training, outcomes: Outcomes, rng: np.random.RandomState
) -> tuple[RiskModel, np.ndarray]:
    """The model, and each row's logit from the folds that did not hold it."""
    base = outcomes.base_logit
    additive = fit_additive(training.table, training.knots, training.known, outcomes, rng)
    from_curves = additive.held_out - base

    if training.with_trees and _has_rows_for_trees(outcomes):
        boosted = fit_boosted(training.table, outcomes, training.n_threads, rng)
        trees, from_trees = boosted.trees, boosted.held_out - base
        blend = fit_blend(from_curves, from_trees, outcomes)
    else:
        trees, from_trees = no_trees(), from_curves
        blend = fit_blend(from_curves, from_curves, outcomes)
        blend = replace(blend, additive=blend.additive + blend.trees, trees=0.0)

    model = RiskModel(
        intercept=blend.intercept + blend.additive * (additive.intercept - base),
        places=training.knots.places,
        effects=blend.additive * additive.effects,
        trees=replace(trees, leaf_value=blend.trees * trees.leaf_value),
        tree_weight=blend.trees,
    )
    return model, blend.intercept + blend.additive * from_curves + blend.trees * from_trees


def _has_rows_for_trees(outcomes: Outcomes) -> bool:
    n_rows = len(outcomes.events)
    n_events = outcomes.events.sum()
    return n_rows >= _FEWEST_ROWS and min(n_events, n_rows - n_events) >= _FEWEST_EVENTS
