"""Looking inside a model that may be a Pipeline, a search or another wrapper."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import get_routing_for_object

from skmedtx._utils._ids._search import find_patients
from skmedtx._utils._patients import note_patients
from skmedtx._utils._tables import as_frame, is_frame, known_sources, remember_sources
from skmedtx.base import OutOfFoldMixin, PerSourceMixin, PooledModelMixin
from skmedtx.clinical._schema import SOURCE

# Called with a step, the rows of a new source as that step gets them, and their outcomes.
SourceLearner = Callable[[PerSourceMixin, pd.DataFrame, ArrayLike | None], None]


def parts(model: BaseEstimator) -> list[BaseEstimator]:
    """The model and every estimator among its parameters, at any depth."""
    found = [model, *filter(_is_estimator, model.get_params().values())]
    # A frozen model lists the estimator that it holds, but hides that estimator's own parameters.
    for frozen in [part for part in found if isinstance(part, FrozenEstimator)]:
        found.extend(parts(frozen.estimator)[1:])
    return found


def _is_estimator(value: object) -> bool:
    """scikit-learn's own test, which tells a step from a setting such as "passthrough"."""
    return hasattr(value, "get_params")


def fitted_members(model: BaseEstimator) -> list[BaseEstimator]:
    """The fitted models in a search, a threshold, a calibration or a vote. Any other model has none."""
    if isinstance(model, CalibratedClassifierCV):
        return [calibrated.estimator for calibrated in model.calibrated_classifiers_]
    if isinstance(model, VotingClassifier | StackingClassifier):
        return list(model.estimators_)
    # Searches and wrappers of one model have no public base class, but all use these two names.
    if hasattr(model, "best_estimator_"):
        return [model.best_estimator_]
    if hasattr(model, "estimator_"):
        return [model.estimator_]
    return []


def fitted_parts(model: BaseEstimator) -> list[BaseEstimator]:
    """A fitted model and the fitted steps within it, where `parts` gives a wrapper's unfitted ones."""
    if isinstance(model, FrozenEstimator):
        inner = [model.estimator]
    elif isinstance(model, Pipeline):
        inner = [step for _, step in model.steps]
    else:
        inner = fitted_members(model)

    found = [model]
    for part in inner:
        found.extend(fitted_parts(part))
    return found


def last_step(model: BaseEstimator) -> BaseEstimator:
    """The end of a Pipeline, or of a Pipeline at its end. Any other model is its own last step."""
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    return model


def input_of_last_step(model: BaseEstimator, X: pd.DataFrame) -> pd.DataFrame:
    """`X` after every fitted step but the last."""
    while isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            X = _passed_through(step, X)
        model = model.steps[-1][1]
    return X


def _passed_through(step: BaseEstimator, X: pd.DataFrame) -> pd.DataFrame:
    """What a fitted step hands to the next. A sampler or "passthrough" hands on what it got."""
    if hasattr(step, "transform"):
        output = step.transform(X)
        if output is not X and is_frame(output):
            note_patients(output, find_patients(X))
        return output
    return X


def takes_source(model: BaseEstimator) -> bool:
    """Whether a model knows what to do with the `source` column. Any other must not see it."""
    return any(isinstance(part, PerSourceMixin) or _selects_source(part) for part in parts(model))


def _selects_source(part: BaseEstimator) -> bool:
    """Whether this is a ColumnTransformer that asks for the `source` column by name."""
    if not isinstance(part, ColumnTransformer):
        return False
    for _, _, columns in part.transformers:
        if isinstance(columns, str):
            columns = [columns]
        if isinstance(columns, list | tuple) and SOURCE in columns:
            return True
    return False


def picks_columns(model: BaseEstimator) -> bool:
    """Whether the user has settled which columns a model takes: by naming them, or by fitting it."""
    return any(isinstance(part, ColumnTransformer | FrozenEstimator) for part in parts(model))


def _call_fit_source(step: PerSourceMixin, X: pd.DataFrame, y: ArrayLike | None) -> None:
    step.fit_source(X, y)


def fit_source(
    model: BaseEstimator, X: pd.DataFrame, y: ArrayLike | None = None, learn: SourceLearner = _call_fit_source
) -> list[PerSourceMixin]:
    """Let each fitted step that keeps something by source learn the one source in `X`, in place.

    `learn` is called on those steps in order, so each gets the rows as the steps before it now give them.
    They are returned. A frozen step is left as it is.
    """
    if isinstance(model, FrozenEstimator):
        return []
    if isinstance(model, PerSourceMixin):
        learn(model, X, y)
        if is_frame(X):
            remember_sources(model, as_frame(X), known_sources(model))
        return [model]

    reached = []
    if isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            reached += fit_source(step, X, y, learn)
            X = _passed_through(step, X)
        reached += fit_source(model.steps[-1][1], X, y, learn)
    elif _is_estimator(model) and takes_source(model):
        for member in fitted_members(model):
            reached += fit_source(member, X, _outcomes_for_members(model, y), learn)
    return reached


def _outcomes_for_members(model: BaseEstimator, y: ArrayLike | None) -> ArrayLike | None:
    """`y` as a wrapper's members know it: voting and stacking fit theirs on positions among the classes."""
    if y is None or not isinstance(model, VotingClassifier | StackingClassifier):
        return y
    return class_positions(model.classes_, y)


def class_positions(classes: np.ndarray, y: ArrayLike) -> np.ndarray:
    """Each outcome's position among a fitted model's classes, or -1 if it is none of them."""
    # As objects, True equals 1 and 1 equals 1.0, whatever the two arrays' types.
    known = pd.Index(classes.tolist(), dtype=object)
    return known.get_indexer(np.ravel(y).astype(object))


def group_params(model: BaseEstimator, groups: np.ndarray | None) -> dict[str, np.ndarray]:
    """The arguments of `fit` that take `groups` to each part of a model that makes folds of its own."""
    if groups is None:
        return {}
    return dict.fromkeys(_group_arguments(model), groups)


def _group_arguments(model: BaseEstimator) -> list[str]:
    """The names of those arguments, such as "partialpoolingclassifier__groups"."""
    if _has_sampler(model):  # which changes the rows on their way, so that the groups no longer match
        return []
    if get_config()["enable_metadata_routing"]:
        return _requested_groups(model, "fit")
    if isinstance(model, Pipeline):
        name, step = model.steps[-1]
        return [f"{name}__{argument}" for argument in _group_arguments(step)]
    if isinstance(model, PooledModelMixin | OutOfFoldMixin):
        return ["groups"]

    searched = _searched_parameters(model)
    if searched is None:
        return []
    # A search keeps "groups" for its own splitter, and may swap out the step that would take them.
    unreachable = {"groups", *(f"{name}__groups" for name in searched)}
    inner = [argument for argument in _group_arguments(model.estimator) if argument not in unreachable]
    return inner + _requested_groups(model.cv, "split")


def _has_sampler(model: BaseEstimator) -> bool:
    return isinstance(model, Pipeline) and any(hasattr(step, "fit_resample") for _, step in model.steps)


def _requested_groups(part: object, method: str) -> list[str]:
    """["groups"] if an estimator's or a splitter's `method` asks for them, and else an empty list."""
    return list(get_routing_for_object(part).consumes(method, ["groups"]))


def _searched_parameters(model: BaseEstimator) -> set[str] | None:
    """The parameters that a search varies, or None if the model is no search."""
    if not _is_estimator(model):
        return None
    # Searches have no public base class, but all take one of these two arguments.
    settings = model.get_params(deep=False)
    grids = settings.get("param_grid", settings.get("param_distributions"))
    if grids is None:
        return None
    if isinstance(grids, Mapping):
        return set(grids)
    return set().union(*grids)
