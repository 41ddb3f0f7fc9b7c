"""A pooled classifier, corrected for each source."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._columns import Rows
from skmedtx._utils._harmonised import count_values, take_fitted, take_new_source
from skmedtx._utils._nested import fit_source, input_of_last_step, last_step
from skmedtx._utils._params import check_choice
from skmedtx._utils._patients import count_patients, patient_groups
from skmedtx._utils._record import FieldRecord
from skmedtx._utils._tables import source_codes, source_rows, take_table, without_source
from skmedtx.base import ContributionsMixin, ExplainerMixin, OutOfFoldMixin, PooledModelMixin
from skmedtx.classifiers._common._checks import take_labels
from skmedtx.classifiers._common._contributions import Contributions
from skmedtx.classifiers._common._platt import logits_to_proba
from skmedtx.classifiers._common._weights import as_evidence, take_weights
from skmedtx.classifiers._partial_pooling._corrections import (
    LEADING_TERMS,
    Corrections,
    Outcomes,
    add_correction,
    correct_contributions,
    correct_logits,
    fit_corrections,
    no_corrections,
    with_shared_part_fixed,
)
from skmedtx.classifiers._partial_pooling._design import (
    choose_columns,
    filled,
    fit_design,
    known_means,
    standardise,
    term_names,
)
from skmedtx.classifiers._partial_pooling._later_sources import models_by_rows, take_new_labels
from skmedtx.classifiers._partial_pooling._one_hot import (
    column_fields,
    column_names,
    find_levels,
    one_hot,
    one_hot_columns,
)
from skmedtx.classifiers._partial_pooling._pooled_model import (
    LEAST_RISK,
    Training,
    cross_fit,
    gives_logits,
    inner_folds,
    input_form,
    predict_risks,
    risk_floor,
    risks_to_logits,
)
from skmedtx.classifiers._risk._classifier import RiskClassifier

# These already pool fully and not at all. Further out, the solver's matrices would lose their precision.
_LEAST_SPREAD = 1e-6
_MOST_SPREAD = 100


class PartialPoolingClassifier(ClassifierMixin, PooledModelMixin, BaseEstimator):
    """Fit one classifier on all sources, and give each source its own shrunken intercept and slopes.

    A large source, or one unlike the others, gets nearly a model of its own, and a small one borrows
    from the rest. A source that was not in `fit` gets the part that all sources share. With one source,
    this is just the wrapped classifier.

    Parameters
    ----------
    estimator : classifier or Pipeline, default=None
        The pooled model; None is a :class:`RiskClassifier`. A Pipeline gets the harmonised table as it is,
        with ``source`` only if a step such as :class:`DefaultImputer` uses it. A bare classifier gets
        one-hot categories and means in place of missing values, unless it takes those itself.
    spread : "auto" or float, default="auto"
        How far a source's slopes are expected to lie from the shared ones, in logits for a standard
        deviation of the field. Smaller pools more. "auto" estimates it for each source.
    cv : int, default=3
        Folds for the pooled model's out-of-fold predictions. It is fitted ``cv + 1`` times, unless it has
        such predictions of its own, as :class:`RiskClassifier` does.
    n_jobs : int, default=None
        How many of those fits run at once.
    random_state : int, RandomState or None, default=0
        Shuffles those folds.

    Attributes
    ----------
    estimator_ : classifier
        The pooled model, fitted on every row.
    sources_ : list of str
        The sources that have a part of their own.
    terms_ : list of str
        The intercept, the pooled model's logit, and the standardised fields.
    coef_ : ndarray of shape (n_sources, 1 or n_classes, n_terms)
        Each source's coefficients, with the shared ones included.
    shared_coef_ : ndarray of shape (1 or n_classes, n_terms)
        The coefficients of a source that has no part of its own.
    spread_ : ndarray of shape (n_sources, 1 or n_classes)
        How far each source's slopes are expected to lie from the shared ones.
    intercept_spread_ : ndarray of shape (1 or n_classes,)
        The standard deviation of the sources' intercepts, in logits, leaving out any odd source.
    classes_ : ndarray of shape (n_classes,)
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)

    Notes
    -----
    Risks are calibrated to each source's own event rate, which undoes a ``class_weight`` or a sampler in
    the wrapped model. To trade specificity for sensitivity, lower the threshold instead. A category gets
    slopes for its 50 commonest values. A column of up to eight whole numbers may be codes, so it gets one
    for each of them as well as for the number. Past 200 columns, only the most often recorded get slopes;
    the pooled model still uses all. A source with under 10 patients gets only its own intercept.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame({"age": rng.normal(60, 10, 600), "source": ["clinic", "survey"] * 300})
    >>> y = X["age"] + rng.normal(0, 10, 600) > np.where(X["source"] == "clinic", 55, 75)
    >>> model = PartialPoolingClassifier().fit(X, y)
    >>> model.predict(pd.DataFrame({"age": [65, 65], "source": ["clinic", "survey"]}))
    array([ True, False])
    """

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "sample_weight": True}

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        spread: float | str = "auto",
        cv: int = 3,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.estimator = estimator
        self.spread = spread
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit on a harmonised table.

        Rows with the same value in `groups` share an inner fold; by default those are the rows of each
        patient that the table names. `sample_weight` goes to the pooled model too.
        """
        self._check_params()
        frame = take_table(self, X, reset=True)
        self.classes_, labels = take_labels(self, y, len(frame))
        weights = take_weights(self, sample_weight, labels)
        model = self._pooled_model()
        self._input_form = input_form(model)
        self._risk_floor = LEAST_RISK

        rows = source_rows(frame)
        terms = self._learn_terms(frame, rows)
        training = Training(
            inputs=self._pooled_inputs(frame),
            y=self.classes_[labels],
            weights=None if sample_weight is None else weights,
            groups=patient_groups(X, groups),
        )
        self._unrecorded: dict[str, list[str]] = {}  # the fields that each later source has no value of
        self._n_patients = count_patients(rows, training.groups)
        spread = None if self.spread == "auto" else float(self.spread)
        prior = no_corrections(len(self.classes_), len(self.terms_), spread)

        # With one source there is nothing to correct, unless the model's scores must become probabilities.
        self._has_shared_correction = len(rows) > 1 or not hasattr(model, "predict_proba")
        if not self._has_shared_correction:
            self.estimator_ = training.fit(model)
            return self._keep(with_shared_part_fixed(prior))

        logits = self._fit_out_of_fold(model, training, source_codes(frame)[0], labels)
        outcomes = Outcomes(rows, terms, logits, labels, as_evidence(weights), training.groups)
        return self._keep(fit_corrections(prior, outcomes))

    def fit_source(self, X: Any, y: Any = None) -> Self:
        """Learn the one source in `X`, in place: which fields it has, and given `y`, its own correction.

        Nothing changes for any other source. The rows should be a random sample of its patients, and
        ones that `fit` has not seen.
        """
        check_is_fitted(self)
        # An absent category can come as an empty column of numbers, since `one_hot` reads either.
        fields = {name: FieldRecord.plain(name, "number") for name in self._levels}
        frame = take_new_source(self, X, fields)
        rows = source_rows(frame)
        if len(rows) != 1:
            raise ValueError(
                "fit_source takes the rows of one source, for a model that was fitted with a 'source' "
                f"column. These rows name the sources {list(rows)}."
            )
        (source,) = rows
        labels = None if y is None else take_new_labels(self, y, source, len(frame))

        terms = self._terms(frame)
        fit_source(self.estimator_, self._pooled_inputs(frame))
        groups = patient_groups(X)
        n_values = count_values(frame)[source]
        if source not in self._n_values:
            self._unrecorded[source] = list(n_values)
        if source in self._unrecorded:  # a field that any earlier rows had is recorded
            self._unrecorded[source] = [name for name in self._unrecorded[source] if not n_values.get(name)]
        self._n_values[source] = n_values
        self._n_patients.update(count_patients(rows, groups))
        if labels is None:
            return self
        outcomes = Outcomes(rows, terms, self._pooled_logits(frame), labels, np.ones(len(labels)), groups)
        return self._keep(add_correction(self._corrections, outcomes))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability at the row's own source."""
        frame = self._take(X)
        codes, sources = source_codes(frame)
        needs_correction = np.array([self._corrects(source) for source in sources])[codes]
        if not needs_correction.any():
            return self.estimator_.predict_proba(self._pooled_inputs(frame))

        risks = logits_to_proba(self._logits(frame))
        if not needs_correction.all():
            risks[~needs_correction] = self.predict_proba(frame[~needs_correction])
        return risks

    @available_if(lambda self: gives_logits(self._current_model()))
    def decision_function(self, X: Any) -> np.ndarray:
        """The logit of the second class at the row's own source, or of each class against the rest."""
        return self._logits(self._take(X))

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    @available_if(lambda self: isinstance(self._current_model(), ContributionsMixin))
    def contributions(self, X: Any) -> Contributions:
        """What the source and each field add to each row's logit. They add up to it exactly."""
        frame = self._take(X)
        terms = self._terms(frame)
        pooled = self.estimator_.contributions(without_source(frame))
        for rows, model in models_by_rows(self.estimator_, frame, self._unrecorded):
            pooled.values[rows] = model.contributions(frame[rows]).values
        term_fields = column_fields(self._levels)[self._design.term_columns]
        return correct_contributions(self._corrections, pooled, terms, term_fields, source_rows(frame))

    @available_if(lambda self: isinstance(last_step(self._current_model()), ExplainerMixin))
    def explain(self, X: Any, *args: Any, **kwargs: Any) -> Any:
        """The wrapped classifier's explanation. Its risk is the pooled one, before the source's part."""
        inputs = self._pooled_inputs(self._take(X))
        classifier = last_step(self.estimator_)
        return classifier.explain(input_of_last_step(self.estimator_, inputs), *args, **kwargs)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_params(self) -> None:
        check_scalar(self.cv, "cv", Integral, min_val=2)
        if isinstance(self.spread, str):
            check_choice(self.spread, "spread", ["auto"])
        else:
            check_scalar(self.spread, "spread", Real, min_val=_LEAST_SPREAD, max_val=_MOST_SPREAD)

    def _pooled_model(self) -> BaseEstimator:
        return RiskClassifier(random_state=self.random_state) if self.estimator is None else self.estimator

    def _current_model(self) -> BaseEstimator:
        # Once it is fitted, the fitted model counts, as in scikit-learn's own wrappers.
        return self.estimator_ if hasattr(self, "estimator_") else self._pooled_model()

    def _learn_terms(self, frame: pd.DataFrame, rows: Mapping[str, Rows]) -> np.ndarray:
        """Learn how to read this table, given each source's rows, and return its terms."""
        self._levels = find_levels(frame)
        columns = choose_columns(frame, self._levels)
        numbers = one_hot_columns(self, frame, self._levels, columns)
        if not numbers.size:
            raise ValueError("PartialPoolingClassifier got a table with no fields besides its source.")
        self._design = fit_design(numbers, columns, rows.values())
        if self._input_form == "filled":
            all_numbers = one_hot(self, frame, self._levels)
            self._fills = known_means(all_numbers, ~np.isnan(all_numbers))
        self._n_values = count_values(frame)
        self.terms_ = [*LEADING_TERMS, *term_names(column_names(self._levels), self._design)]
        return standardise(numbers, self._design)

    def _terms(self, frame: pd.DataFrame) -> np.ndarray:
        return standardise(one_hot_columns(self, frame, self._levels, self._design.columns), self._design)

    def _fit_out_of_fold(
        self, model: BaseEstimator, training: Training, sources: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Fit the pooled model, and give each row's logits from a model that has not seen it."""
        if isinstance(model, OutOfFoldMixin):
            self.estimator_ = clone(model)
            fit = self.estimator_.fit_out_of_fold
            return fit(training.inputs, training.y, training.weights, training.groups)
        folds = inner_folds(sources, labels, training.groups, self.cv, check_random_state(self.random_state))
        self.estimator_, risks = cross_fit(model, training, folds, self.n_jobs)
        self._risk_floor = risk_floor(risks)
        return risks_to_logits(risks, self._risk_floor)

    def _pooled_logits(self, frame: pd.DataFrame) -> np.ndarray:
        inputs = self._pooled_inputs(frame)
        if not gives_logits(self.estimator_):
            return risks_to_logits(predict_risks(self.estimator_, inputs), self._risk_floor)
        logits = self.estimator_.decision_function(inputs)
        for rows, model in models_by_rows(self.estimator_, frame, self._unrecorded):
            logits[rows] = model.decision_function(inputs[rows])
        return logits.reshape(len(inputs), -1)

    def _logits(self, frame: pd.DataFrame) -> np.ndarray:
        """The corrected logits: one a row for two classes, and else one a class."""
        terms = self._terms(frame)
        pooled = self._pooled_logits(frame)
        logits = correct_logits(self._corrections, pooled, terms, source_rows(frame))
        return logits[:, 0] if logits.shape[1] == 1 else logits

    def _keep(self, corrections: Corrections) -> Self:
        """Store the corrections, and show them in the public attributes."""
        self._corrections = corrections
        own = corrections.own.values()
        self.sources_ = list(corrections.own)
        self.shared_coef_ = corrections.shared_coef
        self.intercept_spread_ = np.array([part.intercept_spread for part in corrections.shared])
        self.coef_ = np.reshape([part.coef for part in own], (len(own), *self.shared_coef_.shape))
        self.spread_ = np.reshape([part.spread for part in own], (len(own), len(self.shared_coef_)))
        return self

    def _corrects(self, source: str) -> bool:
        if self._has_shared_correction or source in self._corrections.own:
            return True
        return bool(self._unrecorded.get(source)) and gives_logits(self.estimator_)

    def _take(self, X: Any) -> pd.DataFrame:
        """Rows to predict, under the columns of `fit`. They need only those that their source had."""
        check_is_fitted(self)
        return take_fitted(self, X, n_values=self._n_values)

    def _pooled_inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The table in the form that the pooled model takes."""
        if self._input_form == "table":
            return frame
        if self._input_form == "fields":
            return without_source(frame)
        numbers = one_hot(self, frame, self._levels)
        if self._input_form == "filled":
            numbers = filled(numbers, self._fills)
        return pd.DataFrame(numbers, columns=column_names(self._levels), index=frame.index)
