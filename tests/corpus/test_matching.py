"""The matcher's weights come from the "fit" part, and hold on the "test" part."""

import numpy as np
import pytest

from skmedtx.harmonize._matching._evidence import weights

from . import load
from .refit import fit_weights, make_loss, score


def test_the_shipped_weights_fit_the_corpus_about_as_well_as_any():
    """If not, run ``python -m tests.corpus.refit``. A rare piece's weight may move far and change little."""
    loss = make_loss(load("fit"))
    best = fit_weights(loss)
    assert weights().keys() == best.keys()
    shipped_loss, best_loss = (loss(np.array([own[name] for name in best]))[0] for own in (weights(), best))
    assert shipped_loss <= 1.05 * best_loss


def test_precision_and_calibration_hold_on_tables_that_were_not_fitted_on():
    figures = score(load("test"))
    assert figures.precision >= 0.97
    assert figures.recall >= 0.68
    assert figures.calibration_error <= 0.05


@pytest.mark.parametrize(("part", "least_recall"), [("fit", 0.85), ("test", 0.58)])
def test_descriptions_are_read_rightly(part, least_recall):
    figures = score(load(part, described=True))
    assert figures.precision >= 0.98
    assert figures.recall >= least_recall
