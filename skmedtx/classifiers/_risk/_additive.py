"""Fitting the additive model: one curve for each column."""

from dataclasses import dataclass

import numpy as np

from skmedtx.classifiers._risk._coding import Knowledge
from skmedtx.classifiers._risk._curves import Knots
from skmedtx.classifiers._risk._regression import Prior, fit_regression
from skmedtx.classifiers._risk._rows import Outcomes
from skmedtx.classifiers._risk._table import Table
from skmedtx.classifiers._risk._terms import Kind, make_kinds


@dataclass(frozen=True, eq=False)
class AdditiveFit:
    """The fitted curves, and how they did on rows that they had not seen."""

    intercept: float
    effects: np.ndarray  # (column, knot + 1): the logit added at each knot, and then for a missing value
    held_out: np.ndarray


def fit_additive(
    table: Table, knots: Knots, known: Knowledge, outcomes: Outcomes, rng: np.random.RandomState
) -> AdditiveFit:
    """Fit a curve to each of the table's columns."""
    kinds = make_kinds(table, knots, known, outcomes, rng)
    ends = np.cumsum([1, *(kind.n_terms for kind in kinds)])
    spans = list(map(slice, ends, ends[1:]))
    design = np.ones((ends[-1], table.n_rows), np.float32)
    for kind, span in zip(kinds, spans, strict=True):
        kind.values(table, knots, out=design[span])

    regression = fit_regression(design, _prior(kinds, known.field), outcomes)
    effects = np.zeros_like(knots.shares)
    for kind, span in zip(kinds, spans, strict=True):
        kind.add_effects(regression.coef[span], effects)
    return AdditiveFit(float(regression.coef[0]), effects, regression.held_out)


def _prior(kinds: list[Kind], column_fields: np.ndarray) -> Prior:
    """The prior of these terms. One that sums over several fields has a relevance of its own."""
    positions = np.repeat(np.arange(len(kinds)), [kind.n_terms for kind in kinds])
    fields = len(column_fields) + np.arange(len(positions))
    for position, kind in enumerate(kinds):
        if kind.mixing is None:
            fields[positions == position] = column_fields[kind.owners]
    return Prior(positions, fields, np.array([kind.starting_spread for kind in kinds]))
