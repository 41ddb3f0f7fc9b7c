"""Risk groups from the most similar known cases."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_scalar
from sklearn.utils.multiclass import unique_labels

from skmedtx._utils._params import check_choice
from skmedtx._utils._tables import take_table, without_source
from skmedtx._utils._warning import warn
from skmedtx.classifiers._case_based._coding import Coding, decode, encode, learn_coding, widen_coding
from skmedtx.classifiers._case_based._fields import FieldWeights, scale
from skmedtx.classifiers._case_based._retrieval import (
    Votes,
    build_case_base,
    count_votes,
    field_shares,
    join_votes,
    most_voters,
    nearest_cases,
)
from skmedtx.classifiers._common._batches import in_batches
from skmedtx.classifiers._common._checks import take_labels, take_outcomes
from skmedtx.classifiers._common._explanations import CaseExplanation, by_patient
from skmedtx.classifiers._common._weights import take_weights
from skmedtx.exceptions import DataWarning

_MOST_DEFAULT_NEIGHBORS = 100  # a share of 100 votes is precise enough, and more would slow the search
_TIE_BREAK = 1e-7  # similarity's part in a majority vote: far less than one case


class CaseBasedClassifier(ClassifierMixin, BaseEstimator):
    """Vote among the known cases that are most similar by Gower's coefficient (Melnyk et al.).

    It takes a harmonised table as it is: numbers, booleans, ordered and unordered categories, and missing
    values. A ``source`` column is ignored. A patient with no similar case gets the class prior, with a
    warning. **The fitted model holds its training rows**, so guard it as you do the data.

    Parameters
    ----------
    n_neighbors : int, default=None
        How many cases vote. Cases that tie for the last places share them equally. None means every case
        that reaches `threshold` or, with no threshold, the square root of their number, up to 100.
    threshold : float, default=None
        The least similarity, from 0 to 1, of a case that votes.
    weights : {"uniform", "similarity"}, default="uniform"
        A majority vote, with ties settled by similarity, or a vote weighted by similarity.
    field_weights : dict or array of shape (n_features,), default=None
        A field that a dict leaves out has weight 1.
    categorical_features : list of names or positions, default=None
        Columns of codes to compare as unordered categories, besides categorical and text columns.
    min_overlap : float, default=0.5
        The share of the patient's recorded fields, by weight, that a case must also have. With 0, a case
        that records only sex is a perfect match for half of all patients.
    quantile_range : (float, float), default=(1, 99)
        The percentiles of the cases that make a number's range.
    n_jobs : int, default=None
        Threads to predict with.
    progress : bool, default=True
        Show a bar once predicting has taken five seconds.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    class_prior_ : ndarray of shape (n_classes,)
        Each class's share of the cases.
    n_neighbors_ : int or None
        How many cases vote; None if `threshold` alone decides.
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)

    Examples
    --------
    >>> import pandas as pd
    >>> cases = pd.DataFrame({"age": [35, 41, 66, 72], "smoker": [False, None, True, True]})
    >>> model = CaseBasedClassifier(n_neighbors=2).fit(cases, ["low", "low", "high", "high"])
    >>> print(model.explain(pd.DataFrame({"age": [70], "smoker": [True]})).describe())
    Probability  high: 100%, low: 0%
    Case 3: outcome high, similarity 0.973
    Case 2: outcome high, similarity 0.946
    """

    def __init__(
        self,
        n_neighbors: int | None = None,
        *,
        threshold: float | None = None,
        weights: str = "uniform",
        field_weights: FieldWeights = None,
        categorical_features: Collection[str | int] | None = None,
        min_overlap: float = 0.5,
        quantile_range: tuple[float, float] = (1, 99),
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.threshold = threshold
        self.weights = weights
        self.field_weights = field_weights
        self.categorical_features = categorical_features
        self.min_overlap = min_overlap
        self.quantile_range = quantile_range
        self.n_jobs = n_jobs
        self.progress = progress

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Keep the cases.

        A case counts as `sample_weight` copies of itself. Weights whose mean is under 1 or over 5 are
        first scaled to that mean, so that a vote never rests on a single case.
        """
        self._check_params()
        frame = take_table(self, without_source(X), reset=True)
        classes, labels = take_labels(self, y, len(frame))
        weights = take_weights(self, sample_weight, labels)
        frame, labels = _without_weightless(frame, labels, weights)
        coding = learn_coding(frame, self.categorical_features)
        return self._keep_cases(coding, encode(frame, coding), classes, labels, weights)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Retain confirmed cases, with the same result as `fit` on all cases so far.

        A new risk group or category may come at any time; `classes` names groups that have no case yet.
        Each call rebuilds the index, so add many cases at once where you can.
        """
        self._check_params()
        first_call = not hasattr(self, "classes_")
        frame = take_table(self, without_source(X), reset=first_call)
        y = take_outcomes(self, y, len(frame))
        all_classes = unique_labels(y)
        if classes is not None:
            all_classes = unique_labels(all_classes, np.asarray(classes))
        if not first_call:
            all_classes = unique_labels(self.classes_, all_classes)
        labels = np.searchsorted(all_classes, y)
        weights = take_weights(self, sample_weight, labels)
        frame, labels = _without_weightless(frame, labels, weights)
        if first_call:
            coding = learn_coding(frame, self.categorical_features)
            return self._keep_cases(coding, encode(frame, coding), all_classes, labels, weights)

        known = self._cases
        coding = widen_coding(known.coding, frame)
        values = np.vstack([known.values, encode(frame, coding)])
        labels = np.append(np.searchsorted(all_classes, self.classes_)[known.labels], labels)
        return self._keep_cases(coding, values, all_classes, labels, np.append(self._weights, weights))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote."""
        _, patients = self._take_patients(X)
        votes = self._count_votes(patients)
        n_without_precedent = len(patients) - votes.has_precedent.sum()
        if n_without_precedent:
            warn(
                f"{n_without_precedent} of {len(patients)} patients have no similar case, and get the class "
                "prior. has_precedent(X) says which.",
                DataWarning,
            )
        return self._probabilities(votes)

    def predict(self, X: Any) -> np.ndarray:
        """The class with the most votes."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def has_precedent(self, X: Any) -> np.ndarray:
        """Whether any case is similar enough to vote on each patient."""
        _, patients = self._take_patients(X)
        return self._count_votes(patients).has_precedent

    def explain(self, X: Any, n_similar: int = 100) -> CaseExplanation:
        """Each patient's precedents, up to `n_similar` of them, and each field's share of their similarity.

        Returns
        -------
        CaseExplanation
            Tables ``probability``, ``has_precedent``, ``values``, ``neighbors``, ``neighbor_values`` and
            ``shares``, indexed first by the patient's position in `X`, and ``describe(patient)`` for words.
        """
        check_scalar(n_similar, "n_similar", Integral, min_val=1)
        frame, patients = self._take_patients(X)
        cases = self._cases
        votes = self._count_votes(patients)
        n_listed = min(n_similar, len(cases.values))
        rows, distances = nearest_cases(cases, patients, n_listed, self.min_overlap)

        # From here on, an array has an entry for each pair of a patient and a case that votes on them.
        voting = distances <= votes.reach[:, None]
        patient, _ = np.nonzero(voting)
        rows = rows[voting]
        distances = distances[voting]
        neighbors = {
            "row": np.flatnonzero(self._weights)[rows],
            "outcome": self.classes_[cases.labels[rows]],
            "similarity": 1 - distances.astype(float),
            "vote": cases.copies[rows] * self._shares_of_vote(votes, patient, distances),
        }

        by_position = pd.RangeIndex(len(patients), name="patient")
        by_rank = by_patient(voting, "rank")
        classes = pd.Index(self.classes_, name="class")
        return CaseExplanation(
            probability=pd.DataFrame(self._probabilities(votes), by_position, classes),
            has_precedent=pd.Series(votes.has_precedent, by_position),
            values=frame.set_axis(by_position).copy(),
            neighbors=pd.DataFrame(neighbors, by_rank),
            neighbor_values=decode(cases.values[rows], cases.coding, by_rank),
            shares=pd.DataFrame(field_shares(cases, rows, patients[patient]), by_rank, frame.columns),
        )

    def _check_params(self) -> None:
        if self.n_neighbors is not None:
            check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        if self.threshold is not None:
            check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        check_scalar(self.min_overlap, "min_overlap", Real, min_val=0, max_val=1)
        check_choice(self.weights, "weights", ("uniform", "similarity"))

    def _keep_cases(
        self, coding: Coding, values: np.ndarray, classes: np.ndarray, labels: np.ndarray, weights: np.ndarray
    ) -> Self:
        """Replace the known cases with these encoded ones. `labels` are positions among `classes`.

        `weights` has one for every row given so far, including those that have none and so are no case.
        """
        self._weights = weights
        weights = weights[weights > 0]
        self._cases = build_case_base(
            coding, values, labels, weights, len(classes), self.field_weights, self.quantile_range
        )
        self.classes_ = classes
        self.class_prior_ = np.bincount(labels, weights, len(classes)) / weights.sum()
        self.n_neighbors_ = self._choose_n_neighbors(int(self._cases.copies.sum().round(6)))
        return self

    def _choose_n_neighbors(self, n_cases: int) -> int | None:
        if self.n_neighbors is not None:
            return min(int(self.n_neighbors), n_cases)
        if self.threshold is not None:
            return None
        return min(round(math.sqrt(n_cases)), _MOST_DEFAULT_NEIGHBORS)

    def _take_patients(self, X: Any) -> tuple[pd.DataFrame, np.ndarray]:
        """The patients as a table, and as rows on the cases' scale."""
        frame = take_table(self, without_source(X), reset=False)
        return frame, scale(encode(frame, self._cases.coding), self._cases.ranges)

    def _count_votes(self, patients: np.ndarray) -> Votes:
        """The votes on scaled patients, counted in batches so that memory stays bounded."""

        def count(batch: slice) -> Votes:
            return count_votes(
                self._cases, patients[batch], self.n_neighbors_, self.threshold, self.min_overlap
            )

        cells_a_patient = (
            most_voters(self._cases, self.n_neighbors_ or 0) + patients.shape[1] + len(self.classes_)
        )
        return join_votes(in_batches(count, len(patients), cells_a_patient, self.n_jobs, self.progress))

    def _weigh(self, counts: np.ndarray, similarities: np.ndarray) -> np.ndarray:
        """The weight in the vote of so many cases, with that summed similarity."""
        if self.weights == "similarity":
            return similarities
        return counts + _TIE_BREAK * similarities

    def _probabilities(self, votes: Votes) -> np.ndarray:
        """Each class's share of the vote, or its prior where no case votes."""
        weights = self._weigh(votes.counts, votes.similarities)
        weights = np.where(votes.has_precedent[:, None], weights, self.class_prior_)
        return weights / weights.sum(axis=1, keepdims=True)

    def _shares_of_vote(self, votes: Votes, patient: np.ndarray, distances: np.ndarray) -> np.ndarray:
        """Each voting case's share of the whole vote on its `patient`, given its distance from them."""
        cast = np.where(distances == votes.reach[patient], votes.share_at_reach[patient], 1)
        similarities = 1 - distances.astype(float)
        totals = self._weigh(votes.counts, votes.similarities).sum(axis=1)
        return self._weigh(cast, cast * similarities) / totals[patient]


def _without_weightless(
    frame: pd.DataFrame, labels: np.ndarray, weights: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows that have any weight, and their labels."""
    if weights.all():
        return frame, labels
    return frame[weights > 0], labels[weights > 0]
