"""Taking a fitted Pipeline to a new source."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

import skmedtx as mt  # its names load on first use, so a Pipeline imports only its own steps
from skmedtx._utils._nested import fit_source, fitted_parts
from skmedtx._utils._tables import as_frame, is_frame
from skmedtx._utils._warning import warn
from skmedtx.base import MatcherMixin, PerSourceMixin, PooledModelMixin
from skmedtx.clinical._codebook import CodebooksLike
from skmedtx.clinical._schema import SOURCE
from skmedtx.clinical._stored import FilePath
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._pipeline import mark_unit_doubts


def add_source(
    model: Pipeline,
    name: str,
    table: Any,
    y: ArrayLike | str | None = None,
    *,
    mapping: Mapping[str, Any] | None = None,
    units: Mapping[str, str] | None = None,
    codebooks: CodebooksLike | None = None,
    review: FilePath | None = None,
) -> Pipeline:
    """Take a fitted Pipeline to a source that it has not seen.

    The harmonising steps learn the source's labels, codings and units from its rows, and a warning names
    the fields that it lacks. The classifier, and every result for the other sources, stay as they are.

    Parameters
    ----------
    model : Pipeline
        Fitted on rows with a ``source`` column. It is not changed.
    name : str
        The new source's name, which its rows then carry in their ``source`` column.
    table : DataFrame or sequence of texts
        The source's rows in its own format, or as :func:`stack_sources` gave them. Leave out their
        outcome, unless ``y`` names it.
    y : array-like or str, default=None
        Their outcomes, or the label of the column that has them, which is read as by
        :func:`stack_sources`. A :class:`PartialPoolingClassifier` fits the source's own part on them. They
        may come in a later call, for a source that is already added.
    mapping : dict, default=None
        ``{column: entry}`` for this source, as in :class:`LabelMatcher`.
    units : dict, default=None
        ``{field: unit}`` for this source, as in :class:`SimilarityUnitConverter`.
    codebooks : Codebook or dict, default=None
        This source's Codebook, or ``{name: Codebook}``.
    review : path, default=None
        An edited sheet from :func:`save_review`. Only this source's rows are used.

    Returns
    -------
    Pipeline
        A copy of the model.
    """
    check_is_fitted(model)
    _check_has_sources(model)
    tables = {name: _without_own_name(table, str(name))}
    if isinstance(y, str):
        X, y = mt.stack_sources(tables, target=y)
    else:
        X = mt.stack_sources(tables)
    moved = copy.deepcopy(model)
    only_outcomes_given = y is not None and all(each is None for each in (mapping, units, codebooks, review))
    if only_outcomes_given and _has_source(model, str(name)):
        reached = fit_source(moved, X, y, _learn_outcomes)
    else:
        reached = fit_source(
            moved,
            X,
            y,
            partial(_learn_source, mapping=mapping, units=units, codebooks=codebooks, review=review),
        )
    mark_unit_doubts(fitted_parts(moved))

    if y is not None and not any(isinstance(step, PooledModelMixin) for step in reached):
        warn(
            "The outcomes are not used, as the model has no PartialPoolingClassifier that can learn them.",
            DataWarning,
        )
    return moved


def _check_has_sources(model: Pipeline) -> None:
    """Refuse a model that was fitted on one plain table, since it keeps nothing by source."""
    labels = getattr(model, "feature_names_in_", None)
    if labels is not None and SOURCE not in labels:
        raise ValueError(
            f"This model was fitted without a {SOURCE!r} column, so it can't take another source. "
            "Fit it on stack_sources({name: table})."
        )


def _without_own_name(table: Any, name: str) -> Any:
    """A table without the `source` column that it has from being stacked under this name."""
    if not is_frame(table) or SOURCE not in table.columns:
        return table
    frame = as_frame(table)
    if frame[SOURCE].astype(str).ne(name).any():
        return table  # the column means something else, which `stack_sources` refuses
    return frame.drop(columns=SOURCE)


def _has_source(model: Pipeline, name: str) -> bool:
    """Whether a fitted model has already learnt this source's labels."""
    matchers = [part for part in fitted_parts(model) if isinstance(part, MatcherMixin)]
    return any(name in matcher.mapping_ for matcher in matchers)


def _learn_source(
    step: PerSourceMixin,
    X: pd.DataFrame,
    y: ArrayLike | None,
    *,
    mapping: Mapping[str, Any] | None,
    units: Mapping[str, str] | None,
    codebooks: CodebooksLike | None,
    review: FilePath | None,
) -> None:
    """Let a step learn a new source, with what the user stated for that kind of step."""
    if isinstance(step, mt.LabelMatcher):
        step.fit_source(X, y, mapping=mapping, codebooks=codebooks, review=review)
    elif isinstance(step, mt.SimilarityUnitConverter):
        step.fit_source(X, y, units=units, review=review)
    else:
        step.fit_source(X, y)


def _learn_outcomes(step: PerSourceMixin, X: pd.DataFrame, y: ArrayLike | None) -> None:
    """Give a known source's outcomes to a step that can use them, and leave any other as it is."""
    if isinstance(step, PooledModelMixin):
        step.fit_source(X, y)
