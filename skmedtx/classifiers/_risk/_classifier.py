"""The default model of a diagnosis or an outcome."""

from collections.abc import Collection
from copy import copy
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state

from skmedtx._utils._harmonised import check_order
from skmedtx._utils._params import check_choice
from skmedtx._utils._patients import patient_groups
from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import take_table, without_source
from skmedtx._utils._threads import one_blas_thread
from skmedtx.base import ContributionsMixin, OutOfFoldMixin
from skmedtx.classifiers._common._checks import take_labels
from skmedtx.classifiers._common._contributions import Contributions
from skmedtx.classifiers._common._one_vs_rest import modelled_classes
from skmedtx.classifiers._common._platt import logits_to_proba
from skmedtx.classifiers._common._weights import as_evidence, design_effect, take_weights
from skmedtx.classifiers._risk._coding import encode, field_starts, fit_coding, look_up
from skmedtx.classifiers._risk._curves import place_knots
from skmedtx.classifiers._risk._model import Training, fit_model
from skmedtx.classifiers._risk._rows import Outcomes, sort_into_folds


class RiskClassifier(ClassifierMixin, OutOfFoldMixin, ContributionsMixin, BaseEstimator):
    """A Bayesian additive model blended with small boosted trees, calibrated and with nothing to tune.

    It takes missing values, categories and collinear columns as they are, so it needs no imputer, scaler
    or filter before it. It keeps no patient's row.

    Parameters
    ----------
    trees : bool, default=True
        With False it is the additive model alone: one curve for each field, and no interactions.
    directions : bool, default=True
        Use which way the vocabulary says each concept is sicker, as a prior that the data can overrule.
    n_jobs : int, default=None
        Threads for growing the trees. They help on tables of a million cells or more.
    random_state : int, RandomState or None, default=0
        Shuffles the inner folds, and draws the trees' columns and cut-points.

    Attributes
    ----------
    tree_weight_ : ndarray of shape (1 or n_classes,)
        The weight of the trees' logit in the blend: near 0 if effects simply add up, and near 1 if
        interactions decide the outcome.
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)

    Notes
    -----
    A ``source`` column is ignored; :class:`PartialPoolingClassifier` is what uses it. With more than two
    classes, each is fitted against the rest and the probabilities are normalised.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.normal(60, 10, 300), "ward": ["day", "acute", None] * 100})
    >>> y = X["age"] + rng.normal(0, 10, 300) > 65
    >>> model = RiskClassifier().fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [45, 85], "ward": ["day", None]}))
    array([False,  True])
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        *,
        trees: bool = True,
        directions: bool = True,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.trees = trees
        self.directions = directions
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit on a table or an array.

        Only the ratios between the values of `sample_weight` count. Rows with the same value in `groups`
        share an inner fold; by default those are the rows of each patient that the table names.
        """
        self.fit_out_of_fold(X, y, sample_weight, groups)
        return self

    @one_blas_thread()
    def fit_out_of_fold(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> np.ndarray:
        """Fit, and give the rows' logits from inner folds that did not hold them, with a column an output."""
        check_choice(self.trees, "trees", [True, False])
        check_choice(self.directions, "directions", [True, False])
        frame = take_table(self, without_source(X), reset=True)
        check_order(self, frame)
        self.classes_, labels = take_labels(self, y, len(frame))
        weights = take_weights(self, sample_weight, labels)
        groups = patient_groups(X, groups)
        rng = check_random_state(self.random_state)

        rows, folds = sort_into_folds(labels, weights, groups, rng)
        training = self._learn_columns(frame, rows, rng)
        weights = as_evidence(weights[rows])
        groups = None if groups is None else groups[rows]

        models = []
        held_out = []
        for event in modelled_classes(len(self.classes_)):
            events = (labels[rows] == event).astype(np.float64)
            outcomes = Outcomes(events, weights / design_effect(events - events.mean(), groups), folds)
            model, own_logits = fit_model(training, outcomes, rng)
            models.append(model)
            held_out.append(own_logits)
        self._models = tuple(models)
        self.tree_weight_ = np.array([model.tree_weight for model in models])

        logits = np.empty((len(frame), len(models)))
        logits[rows] = np.transpose(held_out)
        if len(rows) < len(frame):  # the model has not seen a row with no weight
            unseen = np.delete(np.arange(len(frame)), rows)
            logits[unseen] = self._logits(frame.iloc[unseen])
        return logits

    def decision_function(self, X: Any) -> np.ndarray:
        """The logit of the second class, or of each class against the rest."""
        logits = self._logits(self._take(X))
        return logits[:, 0] if len(self._models) == 1 else logits

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class in `classes_`."""
        return logits_to_proba(self.decision_function(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def contributions(self, X: Any) -> Contributions:
        """What each field adds to each row's logit, through its own curve and through the trees."""
        frame = self._take(X)
        starts = field_starts(self._coding)[:-1]
        batches = []
        for columns in encode(self, frame, self._coding).batches():
            by_field = [np.add.reduceat(model.contributions(columns), starts) for model in self._models]
            batches.append(np.transpose(by_field))
        return Contributions(
            fields=tuple(field.name for field in self._coding),
            baseline=np.array([model.baseline() for model in self._models]),
            source=np.zeros((len(frame), len(self._models))),
            values=np.concatenate(batches),
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        return tags

    def _with_missing_as_average(self, names: Collection[str]) -> Self:
        """A copy for a source that never records these fields, where their absence says nothing."""
        chosen = np.repeat(
            [field.name in names for field in self._coding], np.diff(field_starts(self._coding))
        )
        model = copy(self)
        model._models = tuple(own.with_missing_as_average(chosen) for own in self._models)
        return model

    def _learn_columns(self, frame: pd.DataFrame, rows: np.ndarray, rng: np.random.RandomState) -> Training:
        """Learn how to read the table from these rows, and give them in that form."""
        weighed = frame if len(rows) == len(frame) else frame.iloc[rows]
        self._coding = fit_coding(weighed)
        table = encode(self, frame, self._coding).of_rows(rows)
        known = look_up(self._coding, TableRecord.of(frame), directions=self.directions)
        return Training(table, place_knots(table, rng), known, self.trees, effective_n_jobs(self.n_jobs))

    def _take(self, X: Any) -> pd.DataFrame:
        return take_table(self, without_source(X), reset=False)

    def _logits(self, frame: pd.DataFrame) -> np.ndarray:
        logits = []
        for columns in encode(self, frame, self._coding).batches():
            logits.append(np.column_stack([model.logits(columns) for model in self._models]))
        return np.concatenate(logits)
