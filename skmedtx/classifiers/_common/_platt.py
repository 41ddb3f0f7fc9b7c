"""Platt's calibration: the line that turns held-out margins into logits."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, softmax

FEWEST_TO_HOLD_OUT = 3  # rows of the rarer class; with fewer, held-out margins are noise

_LEAST_SLOPE = 0.01  # on standardised margins, so that calibration never reverses or erases the ranking
_LEAST_SPREAD = 1e-9  # of the margins, so that equal ones can be standardised
_JITTER = 1e-12  # keeps the Hessian of equal margins invertible
_LEAST_GAIN = 1e-9  # in log-loss, that a Newton step must promise
_MOST_STEPS = 50


class Calibration(NamedTuple):
    """The line ``logit = slope * margin + intercept``, and its mean log-loss."""

    slope: float
    intercept: float
    loss: float


def fit_platt(margins: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Calibration:
    """The logistic regression of ``y > 0`` on the margins, with a slope above 0."""
    weight = weight / weight.sum()
    target = _soft_targets(y > 0)
    center = weight @ margins
    spread = max(np.sqrt(weight @ (margins - center) ** 2), _LEAST_SPREAD)
    design = np.array([(margins - center) / spread, np.ones(len(y))])

    rate = weight @ target
    prior_logit = np.log(rate / (1 - rate))
    line = _newton(design, target, weight, start=np.array([0, prior_logit]))
    if line[0] < _LEAST_SLOPE:
        line = np.array([_LEAST_SLOPE, prior_logit])

    slope, intercept = line
    loss = _log_loss(line @ design, target, weight)
    return Calibration(slope / spread, intercept - slope * center / spread, loss)


def stack_calibrations(lines: Sequence[Calibration]) -> np.ndarray:
    """A classifier's ``calibration_``: a row of slopes over a row of intercepts."""
    return np.array([(line.slope, line.intercept) for line in lines]).T


def logits_to_proba(logits: np.ndarray) -> np.ndarray:
    """Class probabilities from one logit a row, or from one for each class against the rest."""
    if logits.ndim == 1:
        return expit(logits[:, None] * [-1, 1])
    log_risks = log_expit(logits, order="F")  # which makes sums over a few classes far quicker
    return softmax(log_risks, axis=1)


def _soft_targets(is_positive: np.ndarray) -> np.ndarray:
    """Platt's targets stop short of 0 and 1, which keeps the slope finite on separable classes."""
    n_positive = is_positive.sum()
    n_negative = len(is_positive) - n_positive
    return np.where(is_positive, 1 - 1 / (n_positive + 2), 1 / (n_negative + 2))


def _log_loss(logits: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    """The weighted log-loss, in a form that large logits can't overflow."""
    return weight @ ((1 - target) * logits + np.maximum(-logits, 0) + np.log1p(np.exp(-np.abs(logits))))


def _newton(design: np.ndarray, target: np.ndarray, weight: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The line of least log-loss, by Newton's method. A step is halved until it lowers the loss."""
    line = start
    loss = _log_loss(line @ design, target, weight)
    for _ in range(_MOST_STEPS):
        risk = expit(line @ design)
        gradient = design @ (weight * (risk - target))
        hessian = (design * (weight * risk * (1 - risk))) @ design.T + _JITTER * np.eye(2)
        step = np.linalg.solve(hessian, gradient)
        if step @ gradient < _LEAST_GAIN:
            break
        new_loss = _log_loss((line - step) @ design, target, weight)
        while new_loss > loss:
            step /= 2
            new_loss = _log_loss((line - step) @ design, target, weight)
        line = line - step
        loss = new_loss
    return line
