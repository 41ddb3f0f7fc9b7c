"""`codebooks=`: descriptions, units, value labels and missing-value codes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.base import clone

import skmedtx as mt

N = 60
RANDOM = np.random.default_rng(0)
AGES = RANDOM.integers(30, 80, N)
FLAGS = np.arange(N) % 3 == 0
TICKS = {1: "Checked", 0: "Unchecked"}

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.exceptions.SkmedtxWarning")


def match(values, entry, label="v1", **parameters):
    """The column's entry in the mapping, and the table."""
    matcher = mt.LabelMatcher(codebooks={"a": {label: entry}}, **parameters)
    table = matcher.fit_transform(mt.stack_sources({"a": pd.DataFrame({label: values, "age": AGES})}))
    return matcher.mapping_["a"][label], table


def test_a_description_and_a_unit_name_and_convert_a_cryptic_column():
    pounds = RANDOM.normal(110, 8, N).round()  # which could as well be kilograms
    codebook = mt.Codebook({"Q7": {"description": "Body weight", "unit": "pounds"}})
    steps = clone(mt.make_harmonizer(codebooks={"a": codebook}))
    table = steps.fit_transform(mt.stack_sources({"a": pd.DataFrame({"q7": pounds})}))
    np.testing.assert_allclose(table["weight"], pounds * 0.4536, rtol=1e-3)


def test_a_description_vetoes_the_label():
    entry, _ = match(RANDOM.normal(75, 9, N).round(), "Sampling weight of the household", label="wt")
    assert entry["field"] != "weight"


def test_declared_codes_are_missing_even_if_fit_saw_none():
    weights = RANDOM.normal(80, 12, N).round(1)
    entry = {"description": "Weight (kg)", "missing": [77], "codes": {88: "Refused", 666: "Bedridden"}}
    assert {77, 88, 666} <= set(match(weights, entry)[0]["missing"])


@pytest.mark.parametrize("codes", [(1, 2), (0, 1), (1, 0), ("a", "b"), ("F", "M")])
def test_value_labels_say_what_codes_mean(codes):
    entry = {"description": "Sex", "codes": dict(zip(codes, ["Male", "Female"], strict=True))}
    _, table = match(np.where(FLAGS, *codes), entry)
    assert table["sex"].tolist() == np.where(FLAGS, "male", "female").tolist()


def test_codes_for_kinds_of_a_condition_are_no_yes_and_no():
    _, table = match(FLAGS * 1, {"description": "Diabetes", "codes": {0: "Insulin", 1: "Tablets"}})
    assert "diabetes" not in table
    assert set(table["v1"]) == {"insulin", "tablets"}


@pytest.mark.parametrize("labels", [("young", "middle", "old"), ("<40", "40-59", "60+")])
def test_coded_groups_are_no_measurements(labels):
    entry = {"description": "Body mass index", "codes": dict(zip((20, 25, 30), labels, strict=True))}
    _, table = match(20 + np.arange(N) % 3 * 5, entry)
    assert "bmi" not in table
    assert table["v1"].nunique() == 3


def test_a_scores_codes_are_its_points_unless_they_are_shifted():
    labels = ["Fully active", "Restricted", "Ambulatory", "Limited self-care", "Disabled"]
    points = np.arange(N) % 5
    _, table = match(points, {"description": "ECOG", "codes": dict(enumerate(labels))})
    assert table["ecog"].tolist() == points.tolist()
    _, table = match(points + 1, {"description": "ECOG", "codes": dict(enumerate(labels, 1))})
    assert "ecog" not in table


@pytest.mark.parametrize(
    ("label", "description", "field"),
    [
        ("hx___3", "Medical history (choice=Diabetes)", "diabetes"),
        ("hx___3", "Comorbidities (check all that apply) (choice=Hypertension)", "hypertension"),
        ("diabetes___0", "Diabetes (choice=No)", "diabetes___0"),
        ("diabetes___1", "Diabetes (choice=Unknown)", "diabetes___1"),
        ("hx___1", "Cause of death (choice=Stroke)", "hx___1"),
    ],
)
def test_a_tick_box_means_its_choice(label, description, field):
    assert match(FLAGS * 1, {"description": description, "codes": TICKS}, label)[0]["field"] == field


@pytest.mark.parametrize("label", ["Diabetes (choice=No)", "diabetes___no", "diabetes___n", "diabetes___0"])
def test_a_box_for_no_is_not_its_question_even_with_no_codebook(label):
    assert "diabetes" not in mt.LabelMatcher().fit_transform(pd.DataFrame({label: FLAGS * 1, "age": AGES}))


def test_a_model_with_codebooks_can_be_saved(tmp_path):
    raw, codebook = study((1, 2), (1, 2))
    X = mt.stack_sources({"a": raw})
    steps = mt.make_harmonizer(codebooks={"a": codebook}).fit(X)
    mt.save_model(steps, tmp_path / "model.skmedtx")
    loaded = mt.load_model(tmp_path / "model.skmedtx")
    assert loaded["labelmatcher"].codebooks == {"a": codebook}
    assert_frame_equal(loaded.transform(X), steps.transform(X))


def test_a_coding_can_be_given_without_its_field():
    X = mt.stack_sources({"a": pd.DataFrame({"sex": FLAGS + 1, "diabetes": FLAGS + 1, "age": AGES})})
    mapping = {"a": {"sex": {"coding": {1: "female", 2: "male"}}, "diabetes": {"coding": [[1, 1], [2, 0]]}}}
    table = mt.LabelMatcher(mapping=mapping).fit_transform(X)
    assert table["sex"].eq("male").tolist() == table["diabetes"].eq(0).tolist() == FLAGS.tolist()


def study(sexes, arms):
    """One study's raw export and its codebook, given its codes for the sexes and for the arms."""
    raw = pd.DataFrame({"v1": AGES, "v2": np.where(FLAGS, *sexes), "arm": np.where(AGES % 2, *arms)})
    raw = raw.assign(v3=RANDOM.normal(140, 3, N).round(), v4=RANDOM.normal(4.2, 0.4, N).round(1))
    codebook = {
        "v1": "Age (years)",
        "v2": {"description": "Sex", "codes": dict(zip(sexes, ["Male", "Female"], strict=True))},
        "arm": {"codes": dict(zip(arms, ["Placebo", "Zorblax"], strict=True))},
    }
    return raw, mt.Codebook(codebook | {"v3": "Sodium", "v4": "Potassium"})


CODES = st.lists(st.integers(0, 5), min_size=2, max_size=2, unique=True)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(CODES, CODES)
def test_how_a_source_codes_its_answers_changes_nothing(sexes, arms):
    (first, first_book), (second, second_book) = study((1, 2), (1, 2)), study(sexes, arms)
    X = mt.stack_sources({"a": first, "b": second})
    matcher = mt.LabelMatcher(codebooks={"a": first_book, "b": second_book})
    table = matcher.fit_transform(X)
    answers = table[["age", "sex", "arm"]]
    assert answers.notna().all(axis=None)
    assert answers[:N].to_numpy().tolist() == answers[N:].to_numpy().tolist()
    assert_frame_equal(mt.LabelMatcher(mapping=matcher.mapping_).fit_transform(X)[list(answers)], answers)


def test_a_labelled_export_matches_as_the_raw_one_does():
    raw, codebook = study((1, 2), (1, 2))
    labelled = raw.replace({name: dict(codebook[name].codes) for name in ("v2", "arm")})
    labelled = labelled.rename(columns=lambda name: codebook[name].description or name)
    tables = [mt.LabelMatcher(codebooks=codebook).fit_transform(each) for each in (raw, labelled)]
    assert_frame_equal(*tables)


def test_a_later_source_is_read_by_its_own_codebook():
    (first, first_book), (second, second_book) = study((1, 2), (1, 2)), study((2, 1), (2, 1))
    X = mt.stack_sources({"a": first, "b": second})
    model = mt.make_harmonizer(codebooks={"a": first_book}).fit(mt.stack_sources({"a": first}))
    added = mt.add_source(model, "b", second[:7], codebooks=second_book)
    held_out = mt.make_harmonizer(codebooks={"a": first_book, "b": second_book}).fit(X[:N])
    for steps in (added, held_out):
        answers = steps.transform(X)[["sex", "arm"]].to_numpy().tolist()
        assert answers[:N] == answers[N:]


def test_a_diagnosis_pipeline_passes_its_codebooks_on():
    assert mt.make_diagnosis_pipeline(codebooks={"a": {}})["labelmatcher"].codebooks == {"a": {}}


@pytest.mark.parametrize(
    ("codebooks", "cause"),
    [
        ({"b": {"age": "Age"}}, "names the source 'b'"),
        ({"a": {"other": "Sex"}}, "none of the table's columns"),
        ({"a": "dictionary.csv"}, "read_codebook"),
    ],
)
def test_a_codebook_that_fits_nothing_is_refused(codebooks, cause):
    with pytest.raises(ValueError, match=cause):
        mt.LabelMatcher(codebooks=codebooks).fit(mt.stack_sources({"a": pd.DataFrame({"age": AGES})}))


@pytest.mark.parametrize(
    ("description", "field"),
    [
        ("Has a doctor, nurse, or other health professional ever told you that you have gout?", "gout"),
        ("{Have you/Has SP} ever been told by a health care provider that {you/she} had gout?", "gout"),
        ("R ever had gout", "gout"),
        ("Has the patient ever suffered from gout of any kind?", "gout"),
        ("Were you informed that you had gout?", "gout"),
        ("Physical exam: jaundice", "jaundice"),
        ("Being treated with digoxin at time of admission", "digoxin"),
        ("Are you taking tablets to lower your blood pressure?", "bp_medication"),
        ("Baseline assessment: wheeze", "wheeze"),
        ("Anaemia at screening", "anaemia"),
        ("Positive malaria test", "malaria"),
        ("Died in hospital", "hospital_death"),
    ],
)
def test_a_questions_wording_does_not_hide_its_condition(description, field):
    assert match(FLAGS, description)[0]["field"] == field


@pytest.mark.parametrize(
    ("description", "values", "field"),
    [
        ("About how much do you weigh without shoes? (kg)", AGES + 30, "weight"),
        ("How tall is the participant, in cm?", AGES + 115, "height"),
        ("If yes, please record the sodium", AGES // 5 + 130, "sodium"),
        ("On average, how many hours of sleep do you get at night?", AGES // 8, "sleep_duration"),
        ("Diastolic pressure, mean of 2nd and 3rd readings", AGES + 20, "diastolic_bp"),
        ("Gender: select one", np.where(FLAGS, "Boy", "Girl"), "sex"),
        ("Self-reported health", np.where(FLAGS, "good", "poor"), "general_health"),
        ("Sex assigned at birth", np.where(FLAGS, "M", "F"), "sex"),
        ("How would you rate your health in general?", np.where(FLAGS, "good", "poor"), "general_health"),
    ],
)
def test_a_questions_wording_does_not_hide_its_measurement(description, values, field):
    assert match(values, description)[0]["field"] == field


@pytest.mark.parametrize(
    "description", ["Ever had a test for malaria", "Malaria screening", "Vaccinated against malaria"]
)
def test_a_question_about_a_condition_is_not_that_condition_whatever_its_label(description):
    assert match(FLAGS, description)[0]["field"] == "v1"
    assert match(FLAGS, description, label="hx_malaria")[0]["field"] == "hx_malaria"


def test_a_condition_that_is_only_mentioned_is_a_suggestion_even_among_related_columns():
    codebook = {"mh_1": "Arthritis", "mh_2": "Fracture", "mh_3": "Leaflet on osteoporosis handed out"}
    X = mt.stack_sources({"a": pd.DataFrame({label: RANDOM.permutation(FLAGS) for label in codebook})})
    matcher = mt.LabelMatcher(codebooks={"a": codebook}).fit(X)
    assert matcher.mapping_["a"]["mh_3"]["field"] == "mh_3"
    assert "osteoporosis" in matcher.report()["suggestion"].tolist()
