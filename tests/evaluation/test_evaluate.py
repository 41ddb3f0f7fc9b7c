import pickle
import warnings
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn import config_context, metrics
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    RepeatedKFold,
    cross_val_predict,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import skmedtx as mt
from skmedtx.evaluation._validation._cohort import read_cohort
from skmedtx.evaluation._validation._folds import plan_folds
from skmedtx.exceptions import ValidationWarning

LOSO = "leave-one-source-out"
THREE = (("a", 300, -1.0), ("b", 250, 0.0), ("c", 200, 0.0))


def linear():
    return LogisticRegression(solver="newton-cholesky")


def auc_within_folds(truth, risk, folds):
    """scikit-learn's AUC in each fold, weighed by the fold's pairs over its rows."""
    areas, weights = [], []
    for fold in np.unique(folds):
        rows = np.asarray(folds == fold)
        areas.append(metrics.roc_auc_score(truth[rows], risk[rows]))
        weights.append(truth[rows].sum() * (1 - truth[rows].mean()))
    return np.average(areas, weights=weights)


def flagged(result, kind):
    return result.flags.query("kind == @kind")["source"].tolist()


def test_figures_agree_with_scikit_learn_and_statsmodels(simulate):
    X, y = simulate()
    result = mt.evaluate(linear(), X, y, threshold=0.3)
    folds = PredefinedSplit(result.predictions["fold"])
    risks = cross_val_predict(linear(), X.drop(columns="source"), y, cv=folds, method="predict_proba")[:, 1]
    assert result.summary.index.tolist() == ["a", "b", "pooled"]
    for name, rows in {"b": slice(300, None), "pooled": slice(None)}.items():
        truth, risk, called = y[rows], risks[rows], risks[rows] >= 0.3
        expected = {
            "rows": len(truth),
            "events": truth.sum(),
            "auc": auc_within_folds(truth, risk, folds.test_fold[rows]),
            "brier": metrics.brier_score_loss(truth, risk),
            "sensitivity": metrics.recall_score(truth, called),
            "specificity": metrics.recall_score(truth, called, pos_label=0),
            "precision": metrics.precision_score(truth, called),
            "f1": metrics.f1_score(truth, called),
        }
        assert result.summary.loc[name, list(expected)].to_dict() == pytest.approx(expected)
        np.testing.assert_array_equal(result.confusion[name], metrics.confusion_matrix(truth, called))
        fits = {
            "intercept": sm.GLM(
                truth, np.ones((len(risk), 1)), sm.families.Binomial(), offset=logit(risk)
            ).fit(cov_type="HC0"),
            "slope": sm.GLM(truth, sm.add_constant(logit(risk)), sm.families.Binomial()).fit(cov_type="HC0"),
        }
        for term, fit in fits.items():
            found = result.metrics.loc[(name, f"calibration_{term}")]
            np.testing.assert_allclose(found, [fit.params[-1], *fit.conf_int()[-1]], atol=1e-4)


def test_many_classes_get_the_figures_that_apply(simulate):
    X, y = simulate()
    y = np.array(["none", "mild", "severe"])[y * (1 + (X["age"] > 65))]
    result = mt.evaluate(GaussianNB(), X, y)
    risks = result.predictions.filter(like="risk_").to_numpy()
    folds = result.predictions["fold"]
    called = np.array(result.classes)[risks.argmax(axis=1)]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(y, called, average="macro")
    expected = {
        "auc": np.mean(
            [
                auc_within_folds(y == name, risk, folds)
                for name, risk in zip(result.classes, risks.T, strict=True)
            ]
        ),
        "brier": metrics.brier_score_loss(y, risks),
        **{"precision": precision, "sensitivity": recall, "f1": f1, "accuracy": np.mean(y == called)},
    }
    assert result.summary.loc["pooled", list(expected)].to_dict() == pytest.approx(expected)
    assert "Calibration" not in repr(result)


def test_sites_with_one_class_or_one_row_are_explained(simulate):
    X, y = simulate((("a", 300, 0), ("healthy", 30, -50), ("pooled", 1, 0)))
    result = mt.evaluate(mt.PartialPoolingClassifier(), X, y)
    assert result.summary.index.tolist() == ["a", "healthy", "pooled", "pooled (all)"]
    assert np.isnan(result.summary.loc["healthy", "auc"])
    assert result.summary.loc["healthy", "specificity"] > 0.9
    assert "healthy: Every outcome is 0" in repr(result)


def test_a_fold_with_one_class_to_train_on_is_left_out_and_flagged(simulate):
    X, y = simulate((("a", 300, 0), ("healthy", 30, -50), ("also", 30, -50)))
    result = mt.evaluate(linear(), X, y, cv=LOSO)
    assert result.summary.index.tolist() == ["healthy", "also", "pooled"]
    assert flagged(result, "not_tested") == ["a"]
    with pytest.raises(ValueError, match="every fold trains on only one class"):
        mt.evaluate(linear(), X[:330], X["source"][:330] == "a", cv=LOSO)


def test_a_site_too_small_for_a_model_of_its_own_is_explained(simulate):
    X, y = simulate((("a", 100, 0), ("few", 5, 0)))
    y[100:] = [0, 1, 0, 1, 0]
    result = mt.evaluate(KNeighborsClassifier(), X, y, alone="same")
    assert result.baselines["auc_alone"].isna().tolist() == [False, True, True]
    assert "too few training rows" in result.summary.loc["few", "note"]


def test_certain_and_wrong_risks_get_a_note(simulate):
    assert "exactly 0 or 1" in mt.evaluate(KNeighborsClassifier(3), *simulate()).summary.loc["a", "note"]


def test_sources_given_as_groups_still_get_intervals(simulate):
    X, y = simulate(THREE)
    result = mt.evaluate(linear(), X, y, cv=LeaveOneGroupOut(), groups=X["source"])
    pd.testing.assert_frame_equal(result.metrics, mt.evaluate(linear(), X, y, cv=LOSO).metrics)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("inside", [False, True])
def test_groups_reach_a_nested_search(simulate, inside, routing):
    overlaps = []

    class Watched(mt.SourceStratifiedKFold):
        def split(self, X, y=None, groups=None):
            for train, test in super().split(X, y, groups):
                overlaps.append(len(X.index[train].intersection(X.index[test])))
                yield train, test

    X, y = simulate()
    rows = np.repeat(np.arange(500), 2)
    X = X.iloc[rows].assign(age=lambda visits: visits["age"] + np.arange(1000) % 2)
    model = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=Watched(2))
    if inside:
        model = make_pipeline(mt.RangeCleaner(), mt.PartialPoolingClassifier(model, cv=2))
    with config_context(enable_metadata_routing=routing):
        mt.evaluate(model, X, y[rows], groups=rows, cv=2, alone="same")
    assert set(overlaps) == {0}


@pytest.mark.parametrize("wrapper", ["calibration", "vote"])
def test_a_source_can_be_held_out_of_a_wrapped_pipeline(wrapper):
    tables, target = mt.make_cohorts(600, notes=False)
    X, y = mt.stack_sources(tables, target=target)
    model = mt.make_diagnosis_pipeline(classifier=GaussianNB(), partial_pooling=False)
    wrapped = {
        "calibration": CalibratedClassifierCV(model, cv=mt.SourceStratifiedKFold(2), ensemble=False),
        "vote": VotingClassifier([("only", model)], voting="soft"),
    }
    assert mt.evaluate(wrapped[wrapper], X, y, cv=LOSO).summary["auc"].min() > 0.65
    assert "weight" in mt.FieldCoverageDisplay.from_estimator(wrapped[wrapper].fit(X, y), X).coverage.index


def test_a_frozen_model_is_scored_as_it_is(simulate):
    X, y = simulate(THREE)
    model = mt.make_diagnosis_pipeline(classifier=GaussianNB()).fit(*simulate(THREE, seed=1))
    before = model.predict_proba(X)[:, 1]
    result = mt.evaluate(FrozenEstimator(model), X, y, cv=LOSO)
    np.testing.assert_allclose(result.predictions["risk"], before)


def test_copies_within_a_source_are_flagged_and_never_leak(simulate):
    X, y = simulate()
    rows = np.r_[0:500, 0:300, 0:300]
    result = mt.evaluate(KNeighborsClassifier(1), X.iloc[rows], y[rows], alone=None)
    assert result.summary.loc["a", "auc"] < 0.75
    (message,) = result.flags.query("kind == 'repeated_rows'")["message"]
    assert message.startswith("In 'a', 600 rows repeat another.")


def test_the_event_can_be_either_class(simulate):
    X, y = simulate()
    words, expected = np.where(y, "disease", "healthy"), mt.evaluate(linear(), X, y, alone=None)
    result = mt.evaluate(linear(), X, words, pos_label="disease", alone=None)
    pd.testing.assert_frame_equal(result.metrics, expected.metrics, atol=1e-6)
    with pytest.warns(UserWarning, match="Taking 'healthy' as the event"):
        mt.evaluate(linear(), X, words, alone=None)


@pytest.mark.parametrize("mode", ["folds", "groups", LOSO])
def test_labels_shuffled_within_sources_score_a_half(simulate, mode):
    X, y = simulate((("a", 700, -1.5), ("b", 700, 0), ("c", 700, 1.5)))
    X.loc[X["source"] == "a", "weight"] = X.loc[X["source"] == "c", "age"] = np.nan
    y = np.random.default_rng(1).permuted(y.reshape(3, -1), axis=1).ravel()
    rows = np.repeat(np.arange(len(y)), 2 if mode == "groups" else 1)
    options = {"folds": {}, "groups": {"groups": rows}, LOSO: {"cv": LOSO}}[mode]
    tail = make_pipeline(mt.DefaultImputer(), KNeighborsClassifier(5))
    model = make_pipeline(mt.RangeCleaner(), mt.PartialPoolingClassifier(tail))
    result = mt.evaluate(model, X.iloc[rows], y[rows], confidence=0.99, **options)
    areas = result.metrics.xs("auc", level="metric")[:3]
    assert ((areas["low"] < 0.5) & (areas["high"] > 0.5)).all()
    assert areas["value"].mean() == pytest.approx(0.5, abs=0.03)
    if mode != LOSO:
        assert result.baselines["auc_source_only"].tolist()[:3] == [0.5] * 3
        assert min(result.baselines.loc["pooled", ["auc", "auc_source_only"]]) > 0.7


@pytest.mark.parametrize("search", [False, True])
def test_a_held_out_source_is_harmonised_without_its_outcomes(simulate, search):
    X, y = simulate(THREE)
    tables = {name: rows.drop(columns="source") for name, rows in X.groupby("source")}
    tables["c"] = tables["c"].assign(age=tables["c"]["age"] * 365.25).rename(columns={"systolic_bp": "SBP"})
    X = mt.stack_sources(tables)
    model = mt.make_diagnosis_pipeline(classifier=linear())
    if search:
        model = GridSearchCV(
            model, {"partialpoolingclassifier__spread": [0.3]}, cv=mt.SourceStratifiedKFold(2)
        )
    result = mt.evaluate(model, X, y, cv=LOSO)
    assert result.summary.loc["c", "auc"] > 0.75
    assert abs(result.summary.loc["c", "calibration_intercept"]) < 1
    assert result.baselines.empty
    if not search:
        flipped = mt.evaluate(model, X, np.r_[y[:550], 1 - y[550:]], cv=LOSO)
        np.testing.assert_array_equal(flipped.predictions["risk"][550:], result.predictions["risk"][550:])


def test_the_only_source_of_notes_can_be_held_out():
    tables, target = mt.make_cohorts(400, n_sources=1, notes=120)
    X, y = mt.stack_sources(tables, target=target)
    result = mt.evaluate(mt.make_diagnosis_pipeline(classifier=GaussianNB()), X, y, cv=LOSO)
    assert result.summary["auc"].min() > 0.65


def test_sound_data_raises_no_flag(simulate):
    assert mt.evaluate(mt.PartialPoolingClassifier(), *simulate(THREE)).flags.empty


def test_an_inverted_outcome_is_flagged_even_where_the_model_learns_it(simulate):
    X, y = simulate(THREE)
    y[550:] = 1 - y[550:]
    merged, pooled = (mt.evaluate(model, X, y) for model in (linear(), mt.PartialPoolingClassifier()))
    assert flagged(merged, "auc_below_half") == ["c"]
    assert "c" in flagged(merged, "better_alone")
    assert pooled.summary.loc["c", "auc"] > 0.7
    assert flagged(pooled, "reversed_outcome") == ["c"]


@pytest.mark.parametrize("form", ["number", "category", "missing"])
def test_a_field_that_gives_the_outcome_away_is_flagged(simulate, form):
    X, y = simulate()
    X["clue"] = {
        "number": y + X["age"] / 100,
        "category": pd.Categorical(np.where(y, "m", np.where(X["age"] > 60, "a", "z"))),
        "missing": X["age"].where(y == 1),
    }[form]
    flags = mt.evaluate(mt.PartialPoolingClassifier(), X, y, cv=2).flags
    assert flags.query("kind == 'determines_outcome'")["field"].tolist() == ["clue", "clue"]


def test_a_wrong_unit_is_flagged(simulate):
    X, y = simulate(THREE)
    X.loc[550:, "weight"] *= 2.2
    result = mt.evaluate(linear(), X, y, cv=LOSO)
    assert flagged(result, "different_scale") == ["c"]
    assert "c" in flagged(result, "miscalibrated")


def test_shared_patients_are_flagged_and_never_leak_by_default(simulate):
    X, y = simulate()
    X, y = pd.concat([X, X[:150].assign(source="copy")]), np.r_[y, y[:150]]
    for cv, leaks in ((5, False), (LOSO, False), (KFold(5, shuffle=True, random_state=0), True)):
        result = mt.evaluate(KNeighborsClassifier(1), X, y, cv=cv, alone=None)
        (message,) = result.flags.query("kind == 'shared_patients'")["message"]
        assert "150 patients are in both 'a' and 'copy'" in message
        assert ("too high" in message) == (result.summary.loc["copy", "auc"] > 0.8) == leaks


def test_a_near_copy_of_a_held_out_source_is_not_trained_on(simulate):
    X, y = simulate()
    copy = X[:300].assign(source="copy")
    copy.loc[:9, ["age", "weight"]] += 0.01  # too changed to be found
    result = mt.evaluate(KNeighborsClassifier(1), pd.concat([X, copy]), np.r_[y, y[:300]], cv=LOSO)
    expected = KNeighborsClassifier(1).fit(X.iloc[300:, :3], y[300:]).predict(X.iloc[:300, :3])
    np.testing.assert_array_equal(result.predictions["risk"][:300], expected)


def test_the_baseline_alone_can_be_the_same_model(simulate):
    X, y = simulate()
    result = mt.evaluate(GaussianNB(), X, y, alone="same")
    folds = PredefinedSplit(result.predictions["fold"][300:])
    risk = cross_val_predict(GaussianNB(), X.iloc[300:, :3], y[300:], cv=folds, method="predict_proba")[:, 1]
    assert result.baselines.loc["b", "auc_alone"] == pytest.approx(
        auc_within_folds(y[300:], risk, folds.test_fold)
    )


def test_other_inputs_and_workers_give_the_same(simulate):
    X, y = simulate()
    kept, expected = X.copy(), mt.evaluate(GaussianNB(), X, y)
    with joblib.parallel_config("threading"):
        result = mt.evaluate(GaussianNB(), pl.from_pandas(X), pd.Series(y, dtype="Int64"), n_jobs=2)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).metrics, expected.metrics)
    pd.testing.assert_frame_equal(X, kept)
    assert mt.evaluate(GaussianNB(), X.iloc[:, :3].to_numpy(), y).summary.index.tolist() == ["pooled"]
    texts = np.where(y, "chest pain", "feels well").tolist()
    assert mt.evaluate(make_pipeline(CountVectorizer(), linear()), texts, y).summary.loc["pooled", "auc"] == 1
    held_out = PredefinedSplit(np.where(np.arange(500) % 4, -1, 0))
    assert mt.evaluate(GaussianNB(), X, y, cv=held_out).summary["rows"].tolist() == [75, 50, 125]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": SVC()}, "no predict_proba"),
        ({"y": np.r_[np.nan, np.arange(499) % 2]}, "missing .* in 1 rows"),
        ({"y": np.ones(500)}, "only one"),
        ({"cv": RepeatedKFold()}, "more than once"),
        ({"cv": [(np.arange(500), np.arange(100))]}, "trains on rows that it tests"),
        ({"cv": "loso"}, LOSO),
        ({"threshold": 50}, "threshold"),
        ({"pos_label": "yes"}, "pos_label"),
    ],
)
def test_bad_input_is_refused(simulate, change, message):
    X, y = simulate()
    with pytest.raises(ValueError, match=message):
        mt.evaluate(**{"model": GaussianNB(), "X": X, "y": y, **change})


class Counting(TransformerMixin, BaseEstimator):
    fits = 0

    def fit(self, X, y=None):
        Counting.fits += 1
        self.fitted_ = True
        return self

    def transform(self, X):
        return X


def test_compare_pairs_the_rows_and_harmonises_once_a_fold(simulate):
    X, y = simulate()
    Counting.fits = 0
    result = mt.compare([linear(), KNeighborsClassifier(1), linear()], X, y, preprocess=Counting(), cv=3)
    assert Counting.fits == 3
    assert result.times.index.tolist() == [
        "LogisticRegression",
        "KNeighborsClassifier",
        "LogisticRegression 2",
    ]
    assert (result.times[["fit", "predict"]] > 0).all(axis=None)
    assert result.differences.loc[("a", "LogisticRegression 2", "auc")].tolist() == [0, 0, 0]
    value, low, high = result.differences.loc[("a", "KNeighborsClassifier", "auc")]
    assert low < value < high < 0
    assert value == pytest.approx(result.summary.loc["a", "auc"].diff().iloc[1])
    alone = mt.evaluate(linear(), X, y, cv=3, alone=None)
    pd.testing.assert_frame_equal(result.evaluations["LogisticRegression"].metrics, alone.metrics)
    assert "AUC minus reference" in repr(result)


def test_compare_finds_the_steps_that_pipelines_share(simulate):
    tails = {"linear": linear(), "bayes": GaussianNB(), "near": KNeighborsClassifier()}
    models = {name: make_pipeline(Counting(), mt.RangeCleaner(), tail) for name, tail in tails.items()}
    Counting.fits = 0
    result = mt.compare(models, *simulate(), cv=3, reference="bayes")
    assert Counting.fits == 3 + 1  # and once on all rows, to look for shared patients
    assert set(result.differences.index.get_level_values("classifier")) == {"linear", "near"}


def test_the_warning_of_an_unclear_event_points_at_the_caller(simulate):
    X, y = simulate()
    with pytest.warns(ValidationWarning, match="as the event") as caught:
        mt.evaluate(GaussianNB(), X, np.where(y, "ill", "well"), cv=2, alone=None)
    assert caught[0].filename == __file__


@pytest.mark.filterwarnings("error")
def test_yes_is_plainly_the_event(simulate):
    X, y = simulate()
    assert mt.evaluate(GaussianNB(), X, np.where(y, "Yes", "No"), cv=2, alone=None).classes == ["No", "Yes"]


@pytest.mark.parametrize(("n_copied", "is_trained_on"), [(89, True), (90, False)])
def test_a_near_copy_is_nine_tenths_a_held_out_sources_patients(simulate, n_copied, is_trained_on):
    X, y = simulate((("a", 100, 0), ("b", 100, 0), ("c", 100, 0)))
    groups = np.r_[0:100, 0:n_copied, 100 + n_copied : 300]
    plan = plan_folds(read_cohort(linear(), X, y, groups, None, None), LOSO, groups, None, 0)
    assert ("b" in set(X["source"][plan.folds[0].train])) == is_trained_on


@pytest.mark.parametrize("in_workers", [False, True])
def test_a_warning_of_every_fold_is_given_once(in_workers, monkeypatch):
    if in_workers:  # real ones take seconds to start
        monkeypatch.setattr("skmedtx.evaluation._validation._run.os", SimpleNamespace(getpid=lambda: -1))

    def count_rows(X):
        warnings.warn(f"There are {len(X)} rows in 'ward 7'.", stacklevel=1)
        warnings.warn(f"There are {len(X)} rows in 'ward 8'.", stacklevel=1)
        return X

    X, model = np.arange(41.0)[:, None], make_pipeline(FunctionTransformer(count_rows), GaussianNB())
    with pytest.warns(UserWarning, match="ward") as caught:
        mt.evaluate(model, X, np.arange(41) % 2, cv=2, alone=None)
    assert len(caught) == 2


def test_prefit_flags_the_rows_whose_outcomes_the_model_learnt():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"age": rng.integers(30, 90, 60), "y": rng.integers(0, 2, 60)})
    model = mt.make_diagnosis_pipeline().fit(*mt.stack_sources({"a": rows, "b": rows.tail(50)}, "y"))
    model = mt.add_source(model, "c", rows[["age"]])
    X, y = mt.stack_sources({"a": rows, "b": rows, "c": rows}, "y")
    flags = mt.evaluate(model, X, y, cv="prefit").flags
    assert flags.query("kind == 'seen_rows'")["source"].tolist() == ["a"]
