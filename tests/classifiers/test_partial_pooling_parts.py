"""The terms, priors and solver behind PartialPoolingClassifier, on plain arrays."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit

from skmedtx.classifiers._partial_pooling._corrections import (
    Outcomes,
    add_correction,
    correct_logits,
    fit_corrections,
    no_corrections,
    with_shared_part_fixed,
)
from skmedtx.classifiers._partial_pooling._design import fit_design, standardise, term_names
from skmedtx.classifiers._partial_pooling._pooled_model import inner_folds, risk_floor
from skmedtx.classifiers._partial_pooling._solver import SharedPart, make_block, solve

ALL = slice(None)


def terms_of(*sources):
    """The scaled values of one column, for each source."""
    column = np.concatenate(sources)[:, None].astype(float)
    rows = np.split(np.arange(len(column)), np.cumsum([len(source) for source in sources])[:-1])
    terms = standardise(column, fit_design(column, np.array([0]), rows))[:, 0]
    return [terms[own] for own in rows]


def outcomes(risks, labels, terms=None):
    terms = np.empty((len(labels), 0)) if terms is None else terms
    return Outcomes({"a": ALL}, terms, logit(risks)[:, None], labels, np.ones(len(labels)), None)


@pytest.mark.parametrize(
    ("values", "n_indicators"), [([1, 2], 0), ([1, 2, 3], 3), (range(8), 8), (range(9), 0), ([1, 2, 2.5], 0)]
)
def test_three_to_eight_whole_numbers_get_indicators(values, n_indicators):
    column = np.array([*values, np.nan])[:, None]
    design = fit_design(column, np.array([0]), [ALL])
    assert len(term_names(["pain"], design)) == 1 + n_indicators
    assert np.isnan(standardise(column, design)[-1]).all()


def test_a_rare_flag_is_centred_and_doubled():
    (terms,) = terms_of(np.arange(100) < 2)
    assert (terms[0], terms[-1]) == pytest.approx((1.96, -0.04))


def test_a_large_source_does_not_set_the_scale_alone():
    rng = np.random.default_rng(0)
    large, small = terms_of(rng.normal(0, 1, 20_000), rng.normal(2, 1, 2000))
    assert large.mean() == pytest.approx(-small.mean(), abs=0.05)


@pytest.mark.parametrize("side", [-1, 1])
@pytest.mark.parametrize(("size", "n_distinct"), [(19, 1), (20, 18)])
def test_clipping_spares_the_bulk_of_a_source_with_twenty_values(side, size, n_distinct):
    usual = [np.linspace(-1, 1, 2000)] * 3
    *_, odd = terms_of(*usual, side * np.linspace(5, 6, size))
    assert len(set(odd)) in (n_distinct, n_distinct + (size == 20))


def test_a_class_in_one_fold_is_never_held_out():
    labels = np.array([0] * 6 + [1] * 2 + [2])
    folds = inner_folds(np.zeros(9, int), labels, None, 3, np.random.RandomState(0))
    assert (folds >= 0).tolist() == [True] * 8 + [False]


def test_each_fold_has_its_share_of_each_source_and_class():
    sources, labels = np.repeat([0, 1], 30), np.tile([0, 1], 30)
    folds = inner_folds(sources, labels, None, 3, np.random.RandomState(0))
    assert set(np.bincount(2 * folds + sources)) == set(np.bincount(2 * folds + labels)) == {10}


def test_the_priors_are_as_documented():
    (prior,) = no_corrections(n_classes=2, n_terms=3, spread=None).shared
    assert prior.coef.tolist() == [0, 1, 0]
    assert np.sqrt(prior.variance).tolist() == [3, 0.5, 0.1]
    assert prior.spread == 0.1


@pytest.mark.parametrize(
    ("least_risks", "floor"), [([0, 0.01], 0.005), ([0, 1], 0.01), ([0, 1e-9], 1e-6), ([0.01, 0.02], 1e-6)]
)
def test_a_risk_of_zero_is_half_of_the_finest_step(least_risks, floor):
    risks = np.array(least_risks)
    assert risk_floor(np.column_stack([1 - risks, risks])) == floor


def test_a_missing_value_takes_its_own_sources_mean():
    rng = np.random.default_rng(0)
    terms = rng.normal(2, 1, (200, 1))
    rows = outcomes(np.full(200, 0.5), terms[:, 0] > 2, terms)
    fitted = fit_corrections(no_corrections(2, 3, None), rows)
    queries = np.array([[np.nan], [terms.mean()], [np.nan], [0]])
    logits = correct_logits(fitted, rows.logits[:4], queries, {"a": slice(0, 2), "unseen": slice(2, 4)})
    np.testing.assert_allclose(logits[::2], logits[1::2])


def test_with_the_shared_part_fixed_a_tight_spread_keeps_the_pooled_slope():
    rng = np.random.default_rng(0)
    rows = outcomes(rng.uniform(0.1, 0.9, 200), rng.integers(0, 2, 200))
    added = add_correction(with_shared_part_fixed(no_corrections(2, 2, spread=1e-3)), rows)
    assert added.own["a"].coef[0, 1] == pytest.approx(1, abs=0.01)


def test_the_solver_reaches_the_mode_where_a_sure_pooled_model_is_wrong():
    # Full Newton steps swing from one side to the other here, and never settle.
    events, logits = np.arange(30) < 3, np.where(np.arange(30) % 3, 14.0, -14.0)
    block = make_block(np.column_stack([np.ones(30), logits]), events, np.ones(30))
    prior = SharedPart(coef=np.array([0, 1.0]), variance=np.full(2, 1e-8), spread=1e-4, intercept_spread=3)

    def loss(intercept):
        return np.logaddexp(0, np.where(events, -1, 1) * (intercept + logits)).sum() + intercept**2 / 18

    assert solve([block], prior).coef[0, 0] == pytest.approx(minimize_scalar(loss).x, abs=0.01)


def draw_blocks(spreads, n_rows=1000, n_slopes=8):
    rng = np.random.default_rng(0)
    blocks = []
    for spread in spreads:
        design = np.column_stack([np.ones(n_rows), rng.normal(size=(n_rows, n_slopes))])
        events = rng.random(n_rows) < expit(design @ rng.normal(0, spread, 1 + n_slopes))
        blocks.append(make_block(design, events, np.ones(n_rows)))
    return blocks


def learn(blocks):
    n_terms = len(blocks[0].columns)
    prior = SharedPart(np.zeros(n_terms), np.ones(n_terms), spread=0.3)
    return solve(blocks, prior, learn_spreads=True, learn_common=True)


@pytest.mark.parametrize("spread", [0.1, 0.6])
def test_the_common_spread_is_recovered(spread):
    assert learn(draw_blocks([spread] * 12)).shared.spread == pytest.approx(spread, rel=0.25)


def test_one_odd_source_does_not_widen_the_common_spread():
    found = learn(draw_blocks([0.1] * 12 + [1.5]))
    assert found.shared.spread < 0.16
    assert found.spreads[-1] > 0.7


def test_a_source_with_few_rows_gets_about_the_common_spread():
    found = learn(draw_blocks([0.5] * 6) + draw_blocks([0.5], n_rows=3))
    assert found.spreads[-1] == pytest.approx(found.shared.spread, rel=0.15)


def test_a_lone_source_says_nothing_of_how_sources_differ():
    assert learn(draw_blocks([0.5])).shared.spread == pytest.approx(0.3, rel=0.3)


def test_a_few_rows_leave_the_spread_near_its_starting_value():
    assert learn(draw_blocks([0, 0], n_rows=3, n_slopes=2)).shared.spread == pytest.approx(0.3, rel=0.1)
