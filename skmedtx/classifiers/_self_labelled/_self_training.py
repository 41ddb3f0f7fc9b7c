"""Balanced self-training of one classifier. Classes are the codes 0, 1, ..."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pandas as pd
from imblearn.under_sampling import RandomUnderSampler
from scipy.sparse import sparray, spmatrix
from sklearn.base import BaseEstimator, clone

from skmedtx.classifiers._common._platt import logits_to_proba
from skmedtx.classifiers._common._weights import weight_params

_LEAST_PROBABILITY = 1e-6  # so that no member rules a class out, and no row sums to 0
_LOGITS_A_MARGIN = 2  # near 0, a decision value is about 2p - 1, and the logit of p is twice that
_NO_GUESS = -1

Rows: TypeAlias = pd.DataFrame | np.ndarray | sparray | spmatrix


@dataclass(frozen=True)
class TrainedMember:
    """A fitted classifier, and how many rows of each class it was last trained on."""

    classifier: BaseEstimator
    class_counts: np.ndarray
    class_weights: np.ndarray  # their summed weights

    def balanced_proba(self, X: Rows) -> np.ndarray:
        """Its probabilities, were all classes equally common."""
        proba = np.maximum(self._proba(X), _LEAST_PROBABILITY)
        return with_prior(proba, 1 / self.class_weights)

    def _proba(self, X: Rows) -> np.ndarray:
        """Its probabilities, from the best method that it has."""
        if hasattr(self.classifier, "predict_proba"):
            return self.classifier.predict_proba(X)
        if hasattr(self.classifier, "decision_function"):
            return logits_to_proba(_LOGITS_A_MARGIN * self.classifier.decision_function(X))
        return np.eye(len(self.class_counts))[self.classifier.predict(X)]


def take_rows(X: Rows, rows: np.ndarray) -> Rows:
    """The rows at these positions."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows]
    return X[rows]


def with_prior(proba: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Probabilities by Bayes' rule, once each class's prior is multiplied by its factor."""
    proba = np.multiply(proba, factors, order="F")  # which makes sums over a few classes far quicker
    return proba / proba.sum(axis=1, keepdims=True)


def self_train(
    classifier: BaseEstimator,
    X: Rows,
    labelled: np.ndarray,
    labels: np.ndarray,
    unlabelled: np.ndarray,
    *,
    threshold: float,
    n_rounds: int,
    seed: int,
    weights: np.ndarray | None = None,
) -> TrainedMember:
    """Train a copy of `classifier` on the `labelled` rows of `X`, and then on its own guesses too.

    Each round labels the `unlabelled` rows afresh, so an early mistake is not kept for good.
    `weights` has one for each row of `X`.
    """
    classifier = _seeded(classifier, seed)
    member = _train(classifier, X, labelled, labels, weights)
    if not len(unlabelled):
        return member

    candidates = take_rows(X, unlabelled)
    previous = np.full(len(unlabelled), _NO_GUESS)
    for _ in range(n_rounds):
        guesses = _confident_guesses(member, candidates, threshold)
        guessed = guesses != _NO_GUESS
        can_be_balanced = len(np.unique(guesses[guessed])) > 1
        if not can_be_balanced or np.array_equal(guesses, previous):
            break
        sampler = RandomUnderSampler(random_state=seed)
        sampled, pseudo_labels = sampler.fit_resample(unlabelled[guessed, None], guesses[guessed])
        rows = np.concatenate([labelled, sampled[:, 0]])
        member = _train(classifier, X, rows, np.concatenate([labels, pseudo_labels]), weights)
        previous = guesses
    return member


def _seeded(classifier: BaseEstimator, seed: int) -> BaseEstimator:
    """A copy in which each part that has no seed of its own has this one."""
    settings = classifier.get_params().items()
    unseeded = [name for name, value in settings if name.endswith("random_state") and value is None]
    return clone(classifier).set_params(**dict.fromkeys(unseeded, seed))


def _train(
    classifier: BaseEstimator, X: Rows, rows: np.ndarray, labels: np.ndarray, weights: np.ndarray | None
) -> TrainedMember:
    own = None if weights is None else weights[rows]
    fitted = clone(classifier).fit(take_rows(X, rows), labels, **weight_params(classifier, own))
    return TrainedMember(fitted, np.bincount(labels), np.bincount(labels, own))


def _confident_guesses(member: TrainedMember, X: Rows, threshold: float) -> np.ndarray:
    """Each row's likeliest class, if its probability reaches the threshold.

    That is judged for equally common classes, or a rare diagnosis would never get a pseudo-label.
    """
    proba = member.balanced_proba(X)
    return np.where(proba.max(axis=1) >= threshold, proba.argmax(axis=1), _NO_GUESS)
