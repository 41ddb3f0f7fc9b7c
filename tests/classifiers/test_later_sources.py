"""A hospital that is added after fit, and has no column for a test that others order for the sick."""

import numpy as np
import pandas as pd
import pytest

import skmedtx as mt


def patients(seed, sources):
    rng = np.random.default_rng(seed)
    n_rows = 1500
    sick = rng.random(n_rows) < 0.3
    tested = rng.random(n_rows) < np.where(sick, 0.8, 0.2)
    lactate = np.where(tested, rng.lognormal(0.5 * sick, 0.4), np.nan)
    age = rng.normal(60 + 5 * sick, 10)
    return pd.DataFrame({"age": age, "lactate": lactate, "source": rng.choice(sources, n_rows)}), sick


@pytest.fixture(params=[["a"], ["a", "b"]], ids=["one source", "two sources"])
def model(request):
    return mt.PartialPoolingClassifier().fit(*patients(0, request.param))


def test_a_test_that_it_never_records_is_not_taken_for_good_news(model):
    X, sick = patients(1, ["new"])
    X["lactate"] = np.nan
    risks = model.fit_source(X).predict_proba(X)[:, 1]
    assert risks.mean() == pytest.approx(sick.mean(), abs=0.08)
    assert model.predict_proba(X.assign(source="a"))[:, 1].mean() < 0.15

    parts = model.contributions(X)
    np.testing.assert_allclose(parts.logits[:, 0], model.decision_function(X))
    np.testing.assert_allclose(parts.values[:, 1], 0, atol=1e-9)


def test_a_missing_result_still_counts_where_the_test_is_recorded(model):
    X, _ = patients(1, ["new"])
    before = model.predict_proba(X)
    np.testing.assert_allclose(model.fit_source(X).predict_proba(X), before)


def test_each_source_of_a_batch_is_read_its_own_way(model):
    X, _ = patients(1, ["a", "new"])
    X["lactate"] = np.nan
    is_new = X["source"] == "new"
    before = model.predict_proba(X[~is_new])
    model.fit_source(X[is_new]).fit_source(X[~is_new])
    np.testing.assert_allclose(model.predict_proba(X)[~is_new], before)
    np.testing.assert_allclose(model.predict_proba(X)[is_new], model.predict_proba(X[is_new]))


def test_a_few_more_rows_without_the_test_do_not_make_it_unrecorded(model):
    X, _ = patients(1, ["new"])
    before = model.fit_source(X).predict_proba(X)
    model.fit_source(X[X["lactate"].isna()][:20])
    np.testing.assert_allclose(model.predict_proba(X), before)
