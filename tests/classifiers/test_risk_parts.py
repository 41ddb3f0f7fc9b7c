"""The curves, regression and trees behind RiskClassifier, on plain arrays."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import skmedtx as mt
from skmedtx._utils._record import FieldRecord, TableRecord
from skmedtx.classifiers._common._weights import design_effect
from skmedtx.classifiers._risk import _boosting, _rows, _table
from skmedtx.classifiers._risk._blend import fit_blend
from skmedtx.classifiers._risk._boosting import fit_boosted, read_trees
from skmedtx.classifiers._risk._coding import fit_coding, look_up
from skmedtx.classifiers._risk._curves import N_KNOTS, place_knots, read_curves
from skmedtx.classifiers._risk._matrix import to_matrix
from skmedtx.classifiers._risk._regression import Prior, fit_regression
from skmedtx.classifiers._risk._rows import Outcomes, sort_into_folds
from skmedtx.classifiers._risk._table import Table
from skmedtx.classifiers._risk._terms import make_kinds
from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._vocabulary import vocabulary

RNG = np.random.RandomState


def outcomes(events):
    half = len(events) // 2
    return Outcomes(events * 1.0, np.ones(len(events)), (slice(0, half), slice(half, len(events))))


def test_directions_name_real_concepts_once():
    listed = read_toml(DATA / "directions.toml")
    names = listed["higher"] + listed["lower"] + listed["both"]
    assert len(set(names)) == len(names)
    assert all(vocabulary()[name].type != "category" for name in names)
    assert all(vocabulary()[name].type == "number" for name in listed["both"])
    assert set(listed["leading"]) <= {*names, *listed["categories"]}
    for name, values in listed["categories"].items():
        assert set(values) <= set(vocabulary()[name].values)


@pytest.mark.parametrize(
    ("spec", "sign", "both_ends"),
    [
        ({"concept": "crp"}, 1, False),
        ({"concept": "albumin"}, -1, False),
        ({"concept": "age"}, 2, False),
        ({"concept": "height"}, 0, False),
        ({"concept": "sodium"}, 0, True),
        ({"concept": "sodium", "variant": "min"}, -1, False),
        ({"concept": "sodium", "variant": "max"}, 1, False),
        ({"concept": "crp", "variant": "slope"}, 0, False),
        ({"concept": None, "type": "number"}, 0, False),
    ],
)
def test_the_record_of_a_field_decides_its_direction(spec, sign, both_ends):
    coding = fit_coding(pd.DataFrame({"ldl": [1.0]}))
    known = look_up(coding, TableRecord({"ldl": FieldRecord.of("ldl", spec)}), directions=True)
    assert (known.sign[0], known.both_ends[0]) == (sign, both_ends)


def test_a_categorys_values_point_towards_sickness():
    health = pd.Categorical(["poor", "good"] * 2, ["poor", "good"], ordered=True)
    coding = fit_coding(pd.DataFrame({"sex": ["female", "male"] * 2, "general_health": health}))
    assert look_up(coding, TableRecord(), directions=True).sign.tolist() == [-0.5, 0.5, -1]


@given(st.lists(st.floats(-1e6, 1e6, width=32) | st.just(np.nan), min_size=1, max_size=60))
def test_a_curve_is_numpys_interpolation(values):
    column = np.array([values])
    knots = place_knots(Table(column), RNG(0))
    heights = np.append(np.cbrt(knots.places[0]), 7.0)
    queries = np.append(column, 1.5 * column + 1)
    (found,) = read_curves(queries[None], knots.places, np.array([0]), heights[None])
    expected = np.where(np.isnan(queries), 7, np.interp(queries, knots.places[0], heights[:-1]))
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert knots.shares.sum() == pytest.approx(1)


def test_a_column_that_is_mostly_zero_has_knots_among_its_other_values():
    column = np.r_[np.zeros(2000), np.arange(1.0, 21) ** 2][None]
    assert len(np.unique(place_knots(Table(column), RNG(0)).places)) > N_KNOTS // 3


def terms_of(columns):
    known = look_up(fit_coding(pd.DataFrame(columns.T).add_prefix("x")), TableRecord(), directions=True)
    knots = place_knots(Table(columns), RNG(0))
    kinds = make_kinds(Table(columns), knots, known, outcomes(np.arange(columns.shape[1]) % 2), RNG(0))
    return [kind.values(Table(columns), knots) for kind in kinds]


def test_a_skewed_column_is_straightened_and_its_bends_are_not_straight():
    scores = RNG(0).normal(size=(1, 2000))
    (line,), bends = terms_of(np.exp(2 * scores))
    assert np.corrcoef(line, scores)[0, 1] > 0.99
    assert len(bends) == 7
    assert np.abs(np.corrcoef(line, bends)[0, 1:]).max() < 0.1


def test_a_rare_flag_is_not_stretched():
    ((flag,),) = terms_of((np.arange(100.0) < 2)[None] * 1.0)
    assert (flag[0], flag[-1]) == pytest.approx((1.96, -0.04))


def test_a_wide_table_has_a_bounded_number_of_terms():
    assert [len(terms) for terms in terms_of(RNG(0).normal(size=(450, 420)))] == [400, 400]


@pytest.mark.parametrize("spread", [0.05, 0.5])
def test_the_regression_learns_how_much_to_shrink(spread):
    rng = RNG(0)
    design, slopes = rng.normal(size=(41, 1000)).astype(np.float32), rng.normal(0, spread, 40)
    design[0] = 1
    rows = outcomes(rng.random(1000) < expit(slopes @ design[1:]))
    fit = fit_regression(design, Prior(np.zeros(40, int), np.arange(40), np.array([0.25])), rows)
    assert np.mean((fit.coef[1:] - slopes) ** 2) < min(1.1 * spread**2, 0.015)


def test_the_blend_follows_the_better_model_and_calibrates_it():
    rng = RNG(0)
    truth, noise = rng.normal(size=(2, 20_000))
    blend = fit_blend(noise, 2 * truth, outcomes(rng.random(20_000) < expit(truth - 1)))
    assert (blend.intercept, blend.additive, blend.trees) == pytest.approx((-1, 0, 0.5), abs=0.05)


def test_the_stored_trees_give_lightgbms_values():
    rng = RNG(0)
    X = np.where(rng.random((600, 5)) < 0.15, np.nan, rng.normal(size=(600, 5)))
    y = np.nan_to_num(X[:, 0] * X[:, 1], nan=1) + rng.normal(size=600) > 0
    booster = lightgbm.train(
        {"objective": "binary", "max_depth": 8, "verbose": -1}, lightgbm.Dataset(X, y), 9
    )
    trees = read_trees(booster.model_to_string(), 1, np.ones(5, bool))
    columns = np.ascontiguousarray(X.T)
    np.testing.assert_allclose(trees.predict(columns), booster.predict(X, raw_score=True), atol=1e-12)
    np.testing.assert_allclose(
        trees.contributions(columns).sum(axis=0) + trees.mean(), trees.predict(columns)
    )


def test_contributions_are_shapley_values_where_no_column_repeats_on_a_path():
    X = RNG(0).randint(2, size=(400, 4)) * 1.0
    y = X[:, 0] * X[:, 1] + X[:, 2] * X[:, 3] * X[:, 0]
    booster = lightgbm.train({"min_data_in_leaf": 2, "verbose": -1}, lightgbm.Dataset(X, y), 5)
    found = read_trees(booster.model_to_string(), 1, np.ones(4, bool)).contributions(
        np.ascontiguousarray(X.T)
    )
    np.testing.assert_allclose(found.T, booster.predict(X, pred_contrib=True)[:, :-1], atol=1e-12)


def test_many_rows_get_two_folds_and_a_bounded_number_of_trees(monkeypatch):
    for module in (_rows, _boosting):
        monkeypatch.setattr(module, "MANY_ROWS", 500)
    columns = RNG(0).normal(size=(2, 1000))
    events = columns[0] * columns[1] > 0
    rows, folds = sort_into_folds(events * 1, np.ones(1000), None, RNG(0))
    fit = fit_boosted(Table(columns, rows), Outcomes(events[rows] * 1.0, np.ones(1000), folds), 1, RNG(0))
    assert len(folds) == 2
    assert len(fit.trees.n_splits) <= 140
    assert np.mean((fit.held_out > 0) == events[rows]) > 0.9


@given(st.lists(st.integers(0, 9), min_size=2, max_size=40))
def test_a_patient_lies_in_one_fold(patients):
    patients = pd.factorize(np.array(patients))[0]
    rows, folds = sort_into_folds(np.arange(len(patients)) % 2, np.ones(len(patients)), patients, RNG(0))
    assert sorted(np.concatenate([rows[fold] for fold in folds])) == list(range(len(patients)))
    assert len(folds) > 1
    if patients.any():
        assert sum(len(set(patients[rows[fold]])) for fold in folds) == len(set(patients))


def test_rows_that_share_their_patients_outcome_count_once():
    patients = np.repeat(np.arange(10), 4)
    assert design_effect(patients % 2 - 0.5, patients) == 4
    assert design_effect(np.arange(40) % 2 - 0.5, patients) == 1


def own_labels(n_sources=30, n_rows=60):
    """Four columns for each source, with zeros and negative values. The first decides the outcome."""
    rng = RNG(0)
    values = rng.randint(-3, 4, (n_sources, 4, n_rows)) * 1.0
    columns = np.full((n_sources * 4, n_sources * n_rows), np.nan)
    for source, own in enumerate(values):
        columns[4 * source : 4 * source + 4, n_rows * source : n_rows * (source + 1)] = own
    return columns, (values[:, 0] >= 0).ravel()


def test_trees_from_a_sparse_matrix_give_lightgbms_values_on_the_table():
    columns, events = own_labels()
    events[:60] = True  # so that whether a value is missing matters too
    columns[1] = np.where(events & (RNG(1).rand(len(events)) < 0.5), 1, np.nan)  # ticked, or left blank
    matrix = to_matrix(Table(columns))
    assert matrix.cells.nnz == np.isfinite(columns).sum()
    settings = {"objective": "binary", "zero_as_missing": True, "min_data_in_leaf": 5, "verbose": -1}
    booster = lightgbm.train(settings, lightgbm.Dataset(matrix.cells, events), 9)
    trees = matrix.in_table_units(read_trees(booster.model_to_string(), 1, np.ones(len(columns), bool)))
    expected = booster.predict(matrix.cells.tocsr(), raw_score=True)
    np.testing.assert_allclose(trees.predict(columns), expected, atol=1e-12)


def test_a_wide_table_gives_the_same_risks_in_batches_of_any_size(monkeypatch):
    columns, events = own_labels()
    model = mt.RiskClassifier().fit(columns.T, events)
    assert model.score(columns.T, events) > 0.9
    whole, parts = model.decision_function(columns.T), model.contributions(columns.T).values
    monkeypatch.setattr(_table, "_BATCH_CELLS", 10**7)
    np.testing.assert_allclose(model.decision_function(columns.T), whole)
    np.testing.assert_allclose(model.contributions(columns.T).values, parts)


def test_new_categories_give_one_warning_for_all_fields():
    X = pd.DataFrame({f"ward_{number}": ["day", "acute"] * 10 for number in range(7)})
    model = mt.RiskClassifier().fit(X, [0, 1] * 10)
    with pytest.warns(mt.DataWarning, match="7 cells of 'ward_0', .* and 2 more fields") as caught:
        model.predict(X[:1].replace("day", "night"))
    assert len(caught) == 1
