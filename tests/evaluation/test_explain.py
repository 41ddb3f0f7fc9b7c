import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.figure import Figure
from scipy.special import logit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import skmedtx as mt
from skmedtx.evaluation._explain._shares import risk_shares, risks_of

N = 80
TIMED = {"on": "stay", "time": "hour", "time_unit": "h"}


def with_events(stays, readings, notes=None):
    labs = pd.DataFrame(readings, columns=["stay", "hour", "item", "value", "unit"])
    table = mt.attach_events(stays, labs, **TIMED, item="item", value="value", unit="unit")
    if notes:
        table = mt.attach_events(
            table, pd.DataFrame(notes, columns=["stay", "hour", "text"]), **TIMED, text="text"
        )
    return table


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(0)
    age, creatinine = rng.integers(30, 90, (3, N)), rng.lognormal(4.5, 0.4, (3, N)).round()
    clinic = pd.DataFrame({"Age": age[0], "Sex": rng.choice(["F", "M"], N), "Creat (umol/L)": creatinine[0]})
    clinic["Weight (lb)"] = rng.normal(170, 25, N).round()
    clinic["note"] = [f"Weighs {70 + at % 20} kg. {'No' if at % 2 else 'Has'} diabetes." for at in range(N)]
    survey = pd.DataFrame({"age": age[1], "weight": rng.normal(112, 8, N).round()})
    readings = [
        (at, hour, "Creatinine", creatinine[2, at] + hour, "umol/L") for at in range(N) for hour in (1, 8)
    ]
    icu = with_events(pd.DataFrame({"stay": range(N), "age": age[2]}), readings, [(0, 3, "Has diabetes.")])
    codes = pd.DataFrame({"stay": range(N), "hour": -9, "code": ["I10", "J45"] * (N // 2)})
    icu = mt.attach_events(icu, codes, **TIMED, code="code", system="icd10")
    X = mt.stack_sources({"clinic": clinic, "survey": survey, "icu": icu})
    y = (age + creatinine / 5 + [[-15], [0], [15]] + rng.normal(0, 10, age.shape) > 80).ravel()
    with warnings.catch_warnings(action="ignore", category=mt.DoubtWarning):
        return mt.make_diagnosis_pipeline(window=("0h", "24h")).fit(X, y), X, y


@pytest.fixture
def model(fitted):
    return fitted[0]


def by_field(explanation):
    return explanation.contributions.set_index("field")


def assert_adds_up(why, risks):
    totals = why.contributions.groupby("patient")["risk"].sum()
    np.testing.assert_allclose(why.risk, risks, atol=1e-12)
    np.testing.assert_allclose(why.baseline + totals, risks, atol=1e-9)


@given(st.lists(st.integers(0, 3 * N - 1), min_size=1, max_size=4), st.integers(0, 110), st.booleans())
def test_contributions_add_up_to_the_predicted_risk(fitted, rows, age, drop_creatinine):
    model, X, _ = fitted
    patients = X.iloc[rows].copy()
    patients["Age"] = patients["Age"].where(patients["Age"].isna(), age)
    if drop_creatinine:
        patients["Creat (umol/L)"] = np.nan
    why, risks = mt.explain(model, patients), model.predict_proba(patients)[:, 1]
    assert_adds_up(why, risks)
    log_odds = why.contributions.groupby("patient")["log_odds"].sum()
    np.testing.assert_allclose(logit(why.baseline) + log_odds, logit(risks), atol=1e-8)
    alone = mt.explain(model, patients.head(1)).contributions
    pd.testing.assert_frame_equal(alone, why.contributions.head(len(alone)))


@given(st.sampled_from([1, 3]).flatmap(lambda n: arrays(float, (5, n), elements=st.floats(-4, 4))))
def test_shares_add_up_for_any_number_of_classes(numbers):
    baseline, parts = numbers[0], numbers[None, 1:]
    change = risks_of(baseline + parts.sum(axis=1)) - risks_of(baseline[None])
    np.testing.assert_allclose(risk_shares(baseline, parts).sum(axis=1), change, atol=1e-7)


def test_parts_that_cancel_keep_their_signs():
    assert risk_shares(np.zeros(1), np.array([[[1.0], [-1.0]]]))[0, :, 1].tolist() == [0.25, -0.25]


def test_every_form_of_a_patient_gives_the_same(model):
    own = {"Age": 87, "Creat (umol/L)": 188, "Sex": "F"}
    row = pd.DataFrame([own | {"Weight (lb)": None, "note": None, "source": "clinic"}])
    risk = model.predict_proba(row)[:, 1]
    named = {"age": 87, "creatinine": "188 umol/L", "sex": "female"}
    for patient in (own, named, pd.Series(own), pd.DataFrame([named]), pl.DataFrame([own]), row.iloc[0]):
        why = mt.explain(model, patient, source="clinic")
        assert_adds_up(why, risk)
        assert by_field(why).loc["creatinine", ["value", "unit"]].tolist() == [
            pytest.approx(2.127, 0.001),
            "mg/dL",
        ]
    assert by_field(why).loc["source", "risk"] < 0


def test_each_value_names_its_column_or_note(model):
    patient = {"Age": 999, "Weight (lb)": "?", "Sex": "M", "note": "Weighs 71 kg. No diabetes."}
    why = mt.explain(model, patient, source="clinic")
    origins = by_field(why)["origin"]
    assert origins[["sex", "weight", "diabetes"]].tolist() == ["column 'Sex'", "the note", "the note"]
    assert origins[["age", "creatinine"]].tolist() == ["no usable value in column 'Age'", "not measured"]
    assert "diabetes is no (the note)" in str(why)
    both = mt.explain(model, patient | {"Weight (lb)": 220}, source="clinic")
    assert by_field(both).loc["weight", "origin"] == "column 'Weight (lb)'"


def test_a_column_that_was_kept_apart_names_its_column_and_no_unit(model):
    parts = by_field(mt.explain(model, {"weight": 110}, source="survey"))
    assert parts.loc["weight_survey", ["value", "unit", "origin"]].tolist() == [110, "", "column 'weight'"]
    assert parts.loc["weight", "origin"] == "not measured"


def test_each_summary_names_its_events_in_the_window(model):
    readings = [(1, hour, "Creatinine", value, "umol/L") for hour, value in ((9, 90), (2.5, 300), (30, 900))]
    patient = with_events(pd.DataFrame({"stay": [1], "age": [70]}), readings, [(1, 4, "Has diabetes.")])
    origins = by_field(mt.explain(model, patient, source="icu"))["origin"]
    assert origins["creatinine"] == origins["creatinine_min"] == "event 'Creatinine' at +9 h"
    assert origins["creatinine_max"] == "event 'Creatinine' at +2.5 h"
    assert origins["creatinine_mean"] == "2 events of 'Creatinine' from +2.5 h to +9 h"
    assert origins[["diabetes", "hypertension"]].tolist() == ["the note at +4 h", "no such event"]


def test_a_measurements_summaries_are_read_as_one_line(model):
    readings = [(1, 9, "Creatinine", 88.4, "umol/L"), (1, 2, "Creatinine", 265.2, "umol/L")]
    why = mt.explain(model, with_events(pd.DataFrame({"stay": [1]}), readings), source="icu")
    (line,) = [line for line in str(why).splitlines() if "creatinine" in line]
    assert "creatinine is 1 mg/dL, max 3, mean 2, count 2 (event 'Creatinine' at +9 h; 2 events" in line
    total = why.contributions.query("measurement == 'creatinine'")["risk"].sum()
    assert float(line.split()[0]) == pytest.approx(100 * total, abs=0.05)


@pytest.mark.filterwarnings("error")
def test_a_patient_with_no_source_gives_no_warning_but_a_typo_is_caught(model):
    assert "age is 60 years (as given)" in str(mt.explain(model, {"age": 60}))
    with pytest.raises(ValueError, match="Did you mean"):
        mt.explain(model, {"age": 60, "creatinin": 2})


def test_without_events_a_value_is_one_reading_and_no_diagnosis_is_denied(model):
    parts = by_field(mt.explain(model, {"age": 87, "creatinine": "188 umol/L"}, source="icu"))
    assert parts.loc["creatinine_max", "value"] == parts.loc["creatinine", "value"]
    assert parts.loc["hypertension", "origin"] == "not measured"


@pytest.mark.filterwarnings("ignore::skmedtx.DataWarning")
def test_an_unseen_source_or_none_gets_the_shared_part(model):
    row = pd.DataFrame({"Age (years)": [60], "Body weight (kg)": [80], "source": "new"})
    why = mt.explain(model, row)
    assert_adds_up(why, model.predict_proba(row)[:, 1])
    assert by_field(why).loc["weight", "origin"] == "column 'Body weight (kg)'"
    assert_adds_up(mt.explain(model, {"age": 60, "weight": "80 kg"}), why.risk)


@pytest.mark.parametrize(
    ("patient", "source", "cause"),
    [
        ({}, "clinic", "no value that the model uses"),
        ({"Age": None, "note": "Seen today."}, "clinic", "no value that the model uses"),
        ({"creatinine": 2.1}, "clinic", "could be in mg/dL.*or in umol/L"),
        ({"creatinine": 2.1}, "icu", "could be in mg/dL.*or in umol/L"),
        ({"creatinine": "188 mg/dL"}, "clinic", "outside its possible range"),
        ({"creatinine": "188 kg"}, "clinic", "'creatinine' can't be"),
        ({"sex": "Quill"}, "clinic", "'sex' can't be read"),
        ({"creatinin": 1}, "survey", "Did you mean 'creatinine'"),
        ({"Age": [50, 60]}, "clinic", "must be one value"),
        ({"Age": 50, "source": "survey"}, "clinic", "names another"),
    ],
)
def test_bad_patients_are_refused_without_their_cells(model, patient, source, cause):
    with pytest.raises(ValueError, match=cause) as error:
        mt.explain(model, patient, source=source)
    assert "Quill" not in str(error.value)


def test_a_row_with_only_an_empty_list_of_events_is_empty(fitted):
    model, X, _ = fitted
    patients = X.tail(2).assign(age=[50, np.nan], events=X["events"].iloc[[0, 0]].array)
    with pytest.raises(ValueError, match=r"rows at \[1\] have no value"):
        mt.explain(model, patients)


def test_a_name_that_the_model_lacks_gives_a_warning_and_the_table_is_untouched(model):
    table = pd.DataFrame({"age": [50], "shoe": [42]})
    with pytest.warns(mt.DataWarning, match="shoe"):
        mt.explain(model, table, source="clinic")
    assert table.to_dict("list") == {"age": [50], "shoe": [42]}


def test_more_classes_a_bare_classifier_and_a_search():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)), columns=["a", "b"])
    y = pd.cut(X["a"], 3, labels=["low", "mid", "high"]).astype(str)
    search = GridSearchCV(mt.RiskClassifier(), {"trees": [False]}, cv=2).fit(X, y)
    assert_adds_up(mt.explain(search, X), search.predict_proba(X).max(axis=1))
    why = mt.explain(search, {"a": 2}, pos_label="low")
    assert_adds_up(why, search.predict_proba(pd.DataFrame({"a": [2], "b": [np.nan]}))[:, 1])
    assert by_field(why).loc[["a", "b"], "origin"].tolist() == ["column 'a'", "not measured"]
    for other in (LogisticRegression(), CalibratedClassifierCV(mt.RiskClassifier(trees=False), cv=2)):
        with pytest.raises(ValueError, match="not a sum over fields"):
            mt.explain(other.fit(X, y), X)


def test_a_model_of_one_table_takes_labels_and_fields():
    X = pd.DataFrame({"Age": np.arange(20, 80), "Weight (lb)": np.arange(60) % 7 * 9 + 130})
    model = mt.make_diagnosis_pipeline().fit(X, X["Age"] > 50)
    risk = model.predict_proba(pd.DataFrame({"Age": [np.nan], "Weight (lb)": [150]}))[:, 1]
    assert_adds_up(mt.explain(model, {"weight": "150 lb"}), risk)
    assert_adds_up(mt.explain(model, {"Weight (lb)": 150}), risk)
    sexes = pd.DataFrame({"Sex": ["F", "M"] * 30})
    unconverted = make_pipeline(mt.LabelMatcher(["sex"]), mt.RiskClassifier()).fit(sexes, X["Age"] > 50)
    with pytest.raises(ValueError, match="by a field's name"):
        mt.explain(unconverted, {"sex": "F"})


def test_a_model_of_one_table_with_events_takes_a_patient_with_none():
    readings = [(at, -1, "Creatinine", 60 + at, "umol/L") for at in range(60)]
    X = with_events(pd.DataFrame({"stay": range(60), "age": np.arange(60) % 7 + 60}), readings)
    model = mt.make_diagnosis_pipeline().fit(X, np.arange(60) % 9 + np.arange(60) > 35)
    origins = by_field(mt.explain(model, {"creatinine": "90 umol/L"}))["origin"]
    assert origins[["creatinine_max", "creatinine_count"]].tolist() == ["as given", "not measured"]


def test_the_words_and_the_plot_account_for_the_whole_risk(fitted):
    model, X, _ = fitted
    why = mt.explain(model, X.tail(1))
    points = [float(line.split()[0]) for line in why.describe(n_reasons=2).splitlines()[2:]]
    assert sum(points) == pytest.approx(100 * (why.risk - why.baseline)[0], abs=0.3)
    last = why.plot(n_reasons=2, ax=Figure().add_subplot()).patches[-1]
    assert last.get_x() + last.get_width() == pytest.approx(100 * why.risk[0])


def test_effects_follow_the_model_and_show_no_small_group(fitted):
    model, X, _ = fitted
    importance = mt.FieldImportanceDisplay.from_estimator(model, X, ax=Figure().add_subplot()).importance
    assert importance.index[0] == "age"
    fields = ["age", "sex", "diabetes", "creatinine"]
    curves = mt.FieldEffectDisplay.from_estimator(model, X, fields=fields, figure=Figure()).curves
    assert curves["age (year)"]["effect"].iloc[0] < 0 < curves["age (year)"]["effect"].iloc[-1]
    assert curves["diabetes"]["value"].tolist() == ["no", "yes", "not measured"]
    few = mt.FieldEffectDisplay.from_estimator(model, X.head(7), fields=fields, figure=Figure()).curves
    assert all((curve["rows"] >= 5).all() for curve in few.values())
    with pytest.raises(ValueError, match="fields must be some of"):
        mt.FieldEffectDisplay.from_estimator(model, X, fields=["shoe"])


def test_the_report_shows_importance(fitted, tmp_path):
    model, X, _ = fitted
    page = mt.write_report(tmp_path / "report.html", model, X, plots=False).read_text("utf-8")
    assert "<tr><th>age (year)</th>" in page.partition("<h3>Importance</h3>")[2].partition("</table>")[0]


def test_prefit_scores_the_model_as_it_is(fitted):
    model, X, y = fitted
    result = mt.evaluate(model, X, ~y, cv="prefit")
    np.testing.assert_array_equal(result.predictions["risk"], model.predict_proba(X)[:, 1])
    assert result.auc_within_source["high"] < 0.5
    assert "Out-of-fold" not in str(result)
    with pytest.raises(ValueError, match="the model's own classes"):
        mt.evaluate(model, X, np.where(y, "died", "lived"), cv="prefit", pos_label="died")
    with pytest.raises(ValueError, match="cv"):
        mt.compare({"one": model, "two": model}, X, y, cv="prefit")


def test_the_words_name_the_outcome_and_an_unknown_source():
    rows = pd.DataFrame({"age": np.arange(20, 80), "died": np.arange(60) % 3 == 0})
    model = mt.make_diagnosis_pipeline().fit(*mt.stack_sources({"clinic": rows}, "died"))
    with pytest.warns(mt.DataWarning, match="no source 'clinc'.*Did you mean 'clinic'"):
        why = mt.explain(model, {"age": "60 years"}, source="clinc")
    assert "(from 'died')" in str(why)


def test_a_unit_that_starts_with_a_digit_does_not_run_into_its_number():
    rates = np.arange(60, 120)
    table = pd.DataFrame({"heart_rate": rates, "platelets (10^9/L)": 150 + 4 * rates - rates % 7 * 9})
    X = mt.stack_sources({"ward": table})
    model = mt.make_diagnosis_pipeline().fit(X, rates + rates % 4 * 9 > 104)
    words = str(mt.explain(model, X.tail(1)))
    assert "heart_rate is 119/min" in words
    assert "platelets is 626 x 10^9/L" in words
