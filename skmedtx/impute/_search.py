"""Choosing the inputs of the polynomials that fill a column. docs/methods/imputation.md has the method."""

from dataclasses import replace

import numpy as np

from skmedtx.impute._polynomial import Polynomial, fit_polynomial, held_out_score

_FEWEST_ROWS = 30  # with the target recorded. On fewer, noise too often passes for a relation.
_FEWEST_TRAINING_ROWS = 20  # the two thirds of those that the inputs are chosen on
_MOST_ROWS = 1_500  # that one polynomial is chosen, validated and fitted on: more only cost time
_MOST_POLYNOMIALS = 3  # for one column, which may be missing in sources with different other columns
_SHORTLIST_SIZE = 4  # inputs that are tried in full at each step
_LEAST_GAIN = 0.005  # in R², for one more input, since each is one more value that a row must have
_LEAST_DIVISOR = 1e-6  # gives a constant column no strength, where it would have 0 / 0


class PolynomialSearch:
    """Finds polynomials among the columns of a table whose rows are in random order."""

    def __init__(self, table: np.ndarray, degree: int, max_inputs: int, min_score: float) -> None:
        self._table = table
        self._degree = degree
        self._max_inputs = max_inputs
        self._min_score = min_score
        self._is_recorded = ~np.isnan(table)
        self._means, self._deviations = np.array([_mean_and_deviation(values) for values in table.T]).T

    def find(self, column: int) -> list[Polynomial]:
        """The polynomials that validate and would fill some of a column's missing values, best first."""
        is_known = self._is_recorded[:, column]
        rows = np.flatnonzero(is_known)[:_MOST_ROWS]
        if len(rows) < _FEWEST_ROWS:
            return []
        training, held_out = slice(len(rows) * 2 // 3), slice(len(rows) * 2 // 3, None)
        # Most columns of a merged table are empty in these rows, and are not looked at again.
        candidates = np.flatnonzero(self._is_recorded[rows[training]].sum(axis=0) >= _FEWEST_TRAINING_ROWS)
        table, target = self._table[rows].take(candidates, axis=1), self._table[rows, column]
        centred = (table[training] - self._means[candidates]) / self._deviations[candidates]
        standardised = centred.astype(np.float32)
        standardised[np.isnan(standardised)] = 0
        # For each row that is still to be filled, which columns it has.
        available = self._is_recorded[np.flatnonzero(~is_known)[:_MOST_ROWS]].take(candidates, axis=1)
        found: list[Polynomial] = []
        while available.any() and len(found) < _MOST_POLYNOMIALS:
            chosen = self._choose(table[training], standardised, target[training], available)
            if chosen is None:
                break
            score = held_out_score(chosen, table[held_out], target[held_out])
            if score < self._min_score:
                break
            refitted = fit_polynomial(table, target, chosen.inputs, self._degree)
            inputs = tuple(candidates[list(chosen.inputs)].tolist())
            found.append(replace(refitted, inputs=inputs, score=score))
            is_filled = available[:, chosen.inputs].all(axis=1)
            available = available[~is_filled]
        return sorted(found, key=lambda model: -model.score)

    def _choose(
        self, table: np.ndarray, standardised: np.ndarray, target: np.ndarray, available: np.ndarray
    ) -> Polynomial | None:
        """Add inputs one by one, among those that some row to be filled has all together."""
        is_recorded = (~np.isnan(table)).astype(np.float32)
        best, best_score = None, 0.0
        inputs: list[int] = []
        unexplained = target
        for _ in range(self._max_inputs):
            has_inputs = available[:, inputs].all(axis=1)
            is_allowed = np.asarray(available[has_inputs].any(axis=0))
            is_allowed[inputs] = False
            shortlist = _shortlist(standardised, is_recorded, unexplained, is_allowed)
            tried = [fit_polynomial(table, target, [*inputs, extra], self._degree) for extra in shortlist]
            model = max(tried, key=lambda model: model.score, default=None)
            if model is None or model.score < best_score + _LEAST_GAIN:
                break
            best, best_score = model, model.score
            inputs = list(model.inputs)
            unexplained = model.errors(table, target)
        return best


def _mean_and_deviation(column: np.ndarray) -> tuple[float, float]:
    """What standardises a column, even one that is empty or constant."""
    values = column[~np.isnan(column)]
    return (values.mean(), values.std() or 1.0) if len(values) else (0.0, 1.0)


def _shortlist(
    standardised: np.ndarray, is_recorded: np.ndarray, unexplained: np.ndarray, is_allowed: np.ndarray
) -> list[int]:
    """The allowed columns that, or whose squares, correlate best with what is unexplained so far.

    `unexplained` is NaN in the rows that lack an input chosen earlier, and those are left out.
    """
    is_usable = np.isfinite(unexplained)
    residuals = np.where(is_usable, unexplained - unexplained[is_usable].mean(), 0)
    residuals /= np.abs(residuals).max() or 1  # so that their squares fit a float32
    # A product with one of these sums each column over the usable rows, plainly or weighted.
    usable, residuals = np.array([is_usable, residuals], np.float32)
    n_rows = usable @ is_recorded
    residual_squares = residuals**2 @ is_recorded

    strength = np.zeros(standardised.shape[1])  # the squared correlation
    for values in (standardised, standardised * standardised):
        squares = usable @ (values * values) - (usable @ values) ** 2 / np.maximum(n_rows, 1)
        divisor = np.maximum(squares * residual_squares, _LEAST_DIVISOR)
        strength = np.maximum(strength, (residuals @ values) ** 2 / divisor)
    ranked = np.argsort(-strength, kind="stable")
    is_eligible = is_allowed & (n_rows >= _FEWEST_TRAINING_ROWS)
    return ranked[is_eligible[ranked]][:_SHORTLIST_SIZE].tolist()
