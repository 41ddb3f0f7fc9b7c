"""The whole flow, and the contracts of the steps that see more than one source."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import skmedtx as mt
from skmedtx.exceptions import DataWarning

SCHEMA = ["age", "sex", "height", "weight", "systolic_bp", "current_smoker"]


@pytest.fixture(scope="module")
def cohorts():
    tables, target = mt.make_cohorts(900)
    features = {name: table.drop(columns=target[name]) for name, table in tables.items()}
    return features, *mt.stack_sources(tables, target=target)


@pytest.fixture(scope="module")
def model(cohorts):
    return mt.make_diagnosis_pipeline().fit(*cohorts[1:])


@given(st.integers(0, 10_000))
def test_sites_harmonise_to_the_truth(seed):
    tables, target, truth = mt.make_cohorts(
        900, n_sources=5, notes=False, return_truth=True, random_state=seed
    )
    steps = mt.make_diagnosis_pipeline([name for name in truth if name != "source"])[:-1]
    steps.set_params(labelmatcher__on_ambiguous="missing", similarityunitconverter__on_ambiguous="missing")
    got = steps.fit_transform(mt.stack_sources(tables, target=target)[0])
    for name in truth.select_dtypes("number"):
        given_rows = got[name].notna()
        assert_allclose(got[name][given_rows], truth[name][given_rows], rtol=0.01, err_msg=name)
    assert got.notna().sum().sum() > 0.95 * truth.notna().sum().sum()


def test_letters_harmonise_to_the_truth():
    tables, target, truth = mt.make_cohorts(600, notes=150, return_truth=True)
    got = mt.make_diagnosis_pipeline()[:-1].fit_transform(mt.stack_sources(tables, target=target)[0])
    letters = truth["source"] == "letters"
    for name in truth.select_dtypes("number"):
        assert_allclose(got[name][letters], truth[name][letters], rtol=0.01, err_msg=name)


def test_notes_only_fill_missing_values():
    table = pd.DataFrame({"Weight (lb)": [154, None], "note": ["She weighs 90 kg.", "He weighs 80 kg."]})
    got = mt.make_diagnosis_pipeline(["weight"])[:-1].fit_transform(table)
    assert_allclose(got["weight"], [69.853, 80], rtol=1e-4)


@given(st.data())
def test_a_raw_row_in_its_own_format_scores_as_in_the_batch(cohorts, model, data):
    features, X, _ = cohorts
    source = data.draw(st.sampled_from(list(features)))
    row = data.draw(st.integers(0, len(features[source]) - 1))
    alone = features[source].iloc[[row]].assign(source=source)
    alone = alone[data.draw(st.permutations(list(alone)))]
    batch = X[X["source"] == source].iloc[max(row - 20, 0) : row + 1]
    assert_allclose(model.predict_proba(alone)[0], model.predict_proba(batch)[-1], atol=1e-6)


def test_rows_keep_their_order_and_index_and_the_input_is_untouched(cohorts, model):
    X = cohorts[1]
    shuffled = X.sample(frac=1, random_state=0)
    relabelled = shuffled.set_axis(np.arange(len(X)) % 7)
    before = copy.deepcopy(relabelled)
    got = model[:-1].transform(relabelled)
    assert_frame_equal(got, model[:-1].transform(X).loc[shuffled.index].set_axis(relabelled.index))
    assert_frame_equal(relabelled, before)


def test_each_step_names_its_output(cohorts, model):
    X = cohorts[1]
    for step in model[:-1].named_steps.values():
        X = step.transform(X)
        assert list(step.get_feature_names_out()) == list(X)


def test_harmonising_never_looks_at_y(cohorts, model):
    assert_frame_equal(clone(model)[:-1].fit_transform(cohorts[1]), model[:-1].transform(cohorts[1]))


def test_a_row_that_lacks_its_sources_column_is_an_error(cohorts, model):
    row = cohorts[0]["survey"].head(1)
    with pytest.raises(ValueError, match=r"source 'survey' need the columns \['wt'\]"):
        model.predict(row.drop(columns="wt").assign(source="survey"))
    with pytest.raises(ValueError, match="Say where they are from"):
        model.predict(row)


def test_a_column_that_was_empty_in_fit_is_no_error_later(cohorts):
    _, X, y = cohorts
    fitted = mt.make_diagnosis_pipeline(SCHEMA).fit(X.assign(wt=np.nan), y)
    assert np.isfinite(fitted.predict_proba(X)).all()


def test_an_unseen_source_is_matched_by_label_or_sent_to_add_source(cohorts):
    fitted = mt.make_diagnosis_pipeline(["age", "sex", "weight"]).fit(*cohorts[1:])
    row = pd.DataFrame({"Age (years)": [60], "Gender": ["F"], "weight_lb": [150], "source": "new"})
    assert fitted[:-1].transform(row).iloc[0].tolist() == [60, "female", pytest.approx(68.04, 1e-3), "new"]
    for unclear in (row.rename(columns={"weight_lb": "weight"}), row.assign(Gender=1)):
        with pytest.raises(ValueError, match=r"add_source\(model, 'new', table\)"):
            fitted.predict(unclear)


def test_add_source_learns_a_new_site_and_changes_nothing_else():
    tables, target, truth = mt.make_cohorts(900, notes=False, return_truth=True)
    new = tables.pop("survey").drop(columns=target.pop("survey"))
    X, y = mt.stack_sources(tables, target=target)
    fitted = mt.make_diagnosis_pipeline([*SCHEMA, "sodium"]).fit(X, y)
    stored = pickle.dumps(fitted)
    with pytest.warns(UserWarning, match="'survey' lacks the fields.*sodium"):
        moved = mt.add_source(fitted, "survey", new)
    got = moved[:-1].transform(new.assign(source="survey"))
    assert_allclose(got["weight"], truth["weight"][truth["source"] == "survey"], rtol=1e-3)
    assert_array_equal(moved.predict_proba(X), fitted.predict_proba(X))
    assert pickle.dumps(fitted) == stored
    with pytest.raises(ValueError, match="already has a source"):
        mt.add_source(moved, "survey", new)
    rare = np.arange(len(new)) % 10 == 0
    later = mt.add_source(moved, "survey", new, rare.astype(int))
    assert later.predict_proba(new.assign(source="survey"))[:, 1].mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("partial_pooling", [False, True])
def test_add_source_says_when_it_cannot_use_outcomes(cohorts, partial_pooling):
    fitted = mt.make_diagnosis_pipeline(["age"], partial_pooling=partial_pooling).fit(*cohorts[1:])
    fitted.steps[-1] = "frozen", FrozenEstimator(fitted[-1])
    with pytest.warns(DataWarning, match="outcomes are not used"):
        mt.add_source(fitted, "new", pd.DataFrame({"age_years": [50, 60]}), [0, 1])


def test_add_source_takes_overrides(cohorts):
    fitted = mt.make_diagnosis_pipeline(["sex", "weight"]).fit(*cohorts[1:])
    new = pd.DataFrame({"sex": [1, 2] * 20, "weight": np.linspace(110, 170, 40)})
    with pytest.raises(ValueError, match="'sex' in source 'new'"):
        mt.add_source(fitted, "new", new)
    coding = {"sex": {"field": "sex", "coding": {1: "male", 2: "female"}}}
    moved = mt.add_source(fitted, "new", new, mapping=coding, units={"weight": "kg"})
    assert moved[:-1].transform(new.assign(source="new")).iloc[0].tolist() == ["male", 110, "new"]


@pytest.mark.parametrize("make", [mt.make_harmonizer, mt.make_diagnosis_pipeline])
def test_a_ready_made_pipeline_takes_the_overrides_that_errors_print(make):
    table = pd.DataFrame({"sex": [1, 2] * 20, "weight": np.linspace(110, 170, 40)})
    X, y = mt.stack_sources({"new": table}), [0, 1, 1, 0] * 10
    mapping = {"new": {"sex": {"field": "sex", "coding": [[1, "male"], [2, "female"]]}}}
    fitted = make(["sex", "weight"], mapping=mapping, units={"new": {"weight": "kg"}}).fit(X, y)
    assert fitted[:5].transform(X).iloc[0].tolist() == ["male", 110, "new"]


@pytest.mark.parametrize(
    "arguments", [{"schema": GaussianNB()}, {"classifier": GaussianNB}, {"classifier": "bayes"}]
)
def test_a_misplaced_classifier_is_refused_at_once(arguments):
    with pytest.raises(TypeError, match="classifier"):
        mt.make_diagnosis_pipeline(**arguments)


def test_add_source_takes_stacked_rows_or_an_outcome_column(cohorts):
    fitted = mt.make_diagnosis_pipeline(["age"]).fit(*cohorts[1:])
    new = pd.DataFrame({"age_years": np.arange(30, 70), "ill": ["No", "No", "No", "Yes"] * 10})
    X, y = mt.stack_sources({"new": new}, target="ill")
    expected = mt.add_source(fitted, "new", new[["age_years"]], y).predict_proba(X)
    assert_array_equal(mt.add_source(fitted, "new", X, y).predict_proba(X), expected)
    assert_array_equal(mt.add_source(fitted, "new", new, "ill").predict_proba(X), expected)
    with pytest.raises(ValueError, match="its own 'source' column"):
        mt.add_source(fitted, "other", X)


def test_add_source_says_that_a_model_of_one_plain_table_has_no_sources():
    table = pd.DataFrame({"age": np.arange(30, 70)})
    with pytest.raises(ValueError, match="Fit it on stack_sources"):
        mt.add_source(mt.make_harmonizer().fit(table), "new", table)


def test_add_source_offers_to_drop_a_column_in_doubt(cohorts):
    fitted = mt.make_harmonizer(["age", "sex"]).fit(cohorts[1])
    new = pd.DataFrame({"age": np.arange(30, 70), "sex": [1, 2] * 20})
    with pytest.raises(mt.AmbiguousDataError, match="Or leave a column out, with mapping="):
        mt.add_source(fitted, "new", new)
    with pytest.warns(DataWarning, match="lacks the fields"):
        moved = mt.add_source(fitted, "new", new, mapping={"sex": {"field": None}})
    assert moved.transform(new.assign(source="new"))["sex"].isna().all()


def test_a_bare_table_is_told_how_to_become_sources():
    with pytest.raises(TypeError, match="rename its column of sites to 'source'"):
        mt.stack_sources(pd.DataFrame({"age": [50], "site": ["north"]}))


def test_add_source_gives_overrides_to_subclasses(cohorts):
    class OwnMatcher(mt.LabelMatcher):
        pass

    class OwnConverter(mt.SimilarityUnitConverter):
        pass

    fitted = make_pipeline(OwnMatcher(["weight"]), OwnConverter()).fit(cohorts[1])
    new = pd.DataFrame({"v1": np.linspace(90, 130, 40)})
    for unit, first in {"kg": 90, "lb": 40.82}.items():
        moved = mt.add_source(fitted, "new", new, mapping={"v1": "weight"}, units={"weight": unit})
        assert moved.transform(new.assign(source="new"))["weight"].iloc[0] == pytest.approx(first, abs=0.01)


def test_outcomes_may_come_later_for_a_source_inside_a_search(cohorts):
    pipeline = mt.make_diagnosis_pipeline(["age"], GaussianNB())
    search = GridSearchCV(pipeline, {}, cv=mt.SourceStratifiedKFold(2)).fit(*cohorts[1:])
    new = pd.DataFrame({"age_years": np.linspace(30, 80, 200)})
    later = mt.add_source(mt.add_source(search, "new", new), "new", new, (np.arange(200) % 10 == 0) * 1)
    assert later.predict_proba(new.assign(source="new"))[:, 1].mean() == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("name", ["TRSVMClassifier", "TWNFIClassifier"])
def test_the_flat_pipeline_is_searchable_in_parallel(cohorts, name):
    X, y = mt.stack_sources(*mt.make_cohorts(900, notes=False))
    flat = mt.make_diagnosis_pipeline(classifier=getattr(mt, name)(random_state=0), partial_pooling=False)
    folds = mt.SourceStratifiedKFold(2)
    search = GridSearchCV(flat, {"viffilter__threshold": [5, 10]}, cv=folds, scoring="roc_auc", n_jobs=2)
    assert search.set_params(error_score="raise").fit(X, y).best_score_ > 0.65


def test_the_steps_work_with_a_sampler(cohorts):
    _, X, y = cohorts
    head = mt.NoteParser(SCHEMA), mt.LabelMatcher(SCHEMA), mt.SimilarityUnitConverter()
    tail = mt.RangeCleaner(), mt.DefaultImputer(), mt.VIFFilter(), mt.TRSVMClassifier(random_state=0)
    sampling = make_sampling_pipeline(*head, mt.RangeSampler(), *tail)
    risk = cross_val_predict(sampling, X, y, cv=mt.SourceStratifiedKFold(2), method="predict_proba")[:, 1]
    assert roc_auc_score(y, risk) > 0.65


def test_a_bare_array_comes_out_an_array():
    X = np.random.default_rng(0).normal(size=(50, 12))
    steps = make_pipeline(mt.LabelMatcher(), mt.SimilarityUnitConverter(), mt.RangeCleaner())
    assert_array_equal(steps.fit_transform(X), X)


def test_the_two_cardiovascular_sets(real_data):
    files = {"cardio": "cardio_train.csv", "saheart": "cardiovascular.txt"}
    tables = {name: mt.read_table(next(real_data.rglob(file))) for name, file in files.items()}
    X, y = mt.stack_sources(tables, target={"cardio": "cardio", "saheart": "chd"})
    steps = mt.LabelMatcher(), mt.SimilarityUnitConverter(), mt.RangeCleaner(), mt.DefaultImputer()
    with pytest.warns(mt.DoubtWarning, match="'cholesterol' in source 'cardio'") as caught:  # it holds grades
        fitted = make_pipeline(*steps, mt.VIFFilter(), mt.TRSVMClassifier()).fit(X, y)
    assert len(caught) == 1
    assert fitted[1].units_["cardio"]["age"] == "day"
    assert fitted.score(X, y) > 0.72
