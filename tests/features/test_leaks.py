import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.naive_bayes import GaussianNB

import skmedtx as mt
from skmedtx.exceptions import ValidationWarning

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.exceptions.ValidationWarning")

N_ROWS = 600
ILL = np.arange(N_ROWS) % 3 == 0
NOISE = np.random.default_rng(0).normal(size=N_ROWS)


def flag(sensitivity, false_positive_rate):
    chance = np.random.default_rng(1).random(N_ROWS)
    return (chance < np.where(ILL, sensitivity, false_positive_rate)).astype(float)


def table(**columns):
    return pd.DataFrame({"age": 60 + 10 * NOISE, **columns})


def dropped(X, name="y", y=ILL, **options):
    return list(mt.OutcomeLeakFilter(**options).fit(X, pd.Series(y, name=name)).dropped_)


@pytest.mark.parametrize(
    "values",
    [
        ILL,
        ~ILL ^ (np.arange(N_ROWS) == 5),
        ILL * (1 + np.arange(N_ROWS) % 4),
        pd.Categorical(np.where(ILL, "morgue", np.where(NOISE > 0, "home", "hospice"))),
        np.where(ILL, NOISE, np.nan),
        np.where(NOISE > 0.5, np.nan, ILL),
        ILL * np.exp(NOISE),
        np.where(ILL, np.arange(N_ROWS) % 89 + 1, 90),
    ],
    ids=[
        "copy",
        "inverse with a typo",
        "grade",
        "category",
        "only in cases",
        "incomplete",
        "dose",
        "censored",
    ],
)
def test_a_copy_goes_under_any_name(values):
    assert dropped(table(q17=values)) == ["q17"]


@pytest.mark.parametrize(
    "values",
    [10 * ILL + NOISE, flag(0.96, 0.02), flag(0.85, 0), np.where(NOISE > 0.5, ILL, np.nan)],
    ids=["measurement", "good test", "specific sign", "confirming test"],
)
def test_a_strong_predictor_stays(values):
    assert dropped(table(q17=values)) == []


def test_few_rows_or_many_levels_agree_by_chance():
    assert dropped(table(q17=ILL).head(21), y=ILL[:21]) == []
    assert dropped(table(q17=ILL ^ (np.arange(N_ROWS) == 3)).head(60), y=ILL[:60]) == []
    assert dropped(table(q17=np.arange(N_ROWS) % 18).head(90), y=ILL[:90]) == []


@pytest.mark.parametrize(("n_rows", "n_events"), [(30, 10), (100, 4), (N_ROWS, 3)])
def test_an_exact_copy_goes_from_few_rows_or_events(n_rows, n_events):
    ill = np.arange(n_rows) < n_events
    assert dropped(table(q17=1).head(n_rows).assign(q17=ill), y=ill) == ["q17"]


def test_a_flag_for_some_of_several_classes_goes():
    kind = np.arange(N_ROWS) % 4
    X = table(one=kind == 1, two=kind >= 2, only=np.where(kind == 3, NOISE, np.nan))
    X = X.assign(patchy=np.where(NOISE > 1, np.nan, kind == 0), sign=(kind == 1) & (NOISE < 1.5))
    assert dropped(X, y=kind) == ["one", "two", "only", "patchy"]


@pytest.mark.parametrize(
    ("label", "goes"),
    [
        *((label, True) for label in ["futime", "Follow-up (months)", "OS_MONTHS", "survival_time", "time"]),
        *(
            (label, True)
            for label in ["days_to_stroke", "TimeToEvent", "days_to_last_follow_up", "death_day"]
        ),
        *((label, False) for label in ["time_since_stroke", "prothrombin_time", "time_to_needle", "fu_ldl"]),
        *((label, False) for label in ["event_duration", "Length of event", "total_time", "at_risk"]),
    ],
)
def test_the_time_to_the_outcome_goes(label, goes):
    assert dropped(table(**{label: np.exp(NOISE - ILL)}), "stroke") == [label] * goes
    assert dropped(table(**{label: np.exp(NOISE)}), "stroke") == []


def test_what_is_known_of_later_deaths_goes():
    ever_died = flag(1, 0.4) == 1
    cause = pd.Categorical(np.where(ever_died, np.where(NOISE > 0, "cancer", "heart"), None))
    X = table(
        cause_of_death=cause, AgeAtDeath=np.where(ever_died, 70 + NOISE, np.nan), fathers_death_cause=cause
    )
    assert dropped(X) == ["cause_of_death", "AgeAtDeath"]


def test_sex_stays_though_each_diagnosis_is_of_one_sex():
    diagnosis = np.resize(["prostate", "ovary", "cervix"], N_ROWS)
    is_male = diagnosis == "prostate"
    X = table(sex=pd.Categorical(np.where(is_male, "male", "female")), q17=is_male)
    assert dropped(X, y=diagnosis) == ["q17"]
    assert dropped(X, outcome="gender", y=is_male) == ["sex", "q17"]


def test_a_bare_time_must_go_closely():
    X = table(time=np.exp(NOISE - 0.4 * ILL), futime=np.exp(NOISE - 0.4 * ILL))
    assert dropped(X) == ["futime"]


def test_a_copy_in_one_source_goes():
    in_trial = np.arange(N_ROWS) < 300
    X = table(q17=np.where(in_trial, ILL, NOISE > 0), source=np.where(in_trial, "trial", "ward"))
    assert "in 'trial'" in mt.OutcomeLeakFilter().fit(X, ILL).drop_reasons()["q17"]


@pytest.mark.parametrize(
    ("outcome", "field"),
    [("CVA", "stroke"), ("has_stroke", "stroke"), ("relapse", "relapse_flag"), ("lung disease", "copd")],
)
def test_a_field_of_the_outcomes_name_goes_only_if_it_goes_closely(outcome, field):
    X = table(**{field: flag(0.6, 0.05)})
    assert dropped(X, outcome) == dropped(X, outcome=outcome) == [field]
    assert dropped(X, y=np.where(ILL, outcome, "well")) == [field]
    assert dropped(X, "died") == dropped(X, outcome, keep=[field]) == []
    assert dropped(table(**{field: flag(0.3, 0.1)}), outcome) == []  # an earlier one


def test_a_diagnosis_that_marks_the_cases_of_a_nameless_outcome_goes():
    X = table(
        epilepsy=flag(0.85, 0), headache=flag(0.85, 0), hypertension=flag(0.55, 0), gout=flag(0.85, 0.05)
    )
    assert dropped(X) == ["epilepsy"]
    assert dropped(X, "stroke") == []


def test_it_warns_and_never_leaves_nothing():
    with pytest.warns(ValidationWarning, match=r"keep=\['q17'\]"):
        mt.OutcomeLeakFilter().fit(table(q17=ILL), ILL)
    with pytest.raises(ValueError, match="Every field"):
        dropped(pd.DataFrame({"q17": ILL}))


@settings(max_examples=20)
@given(st.lists(st.integers(0, N_ROWS - 1), min_size=1, max_size=8))
def test_any_batch_loses_the_same_columns(rows):
    X = table(q17=ILL, source="ward")
    batch = X.iloc[rows]
    pd.testing.assert_frame_equal(
        mt.OutcomeLeakFilter().fit(X, ILL).transform(batch), batch.drop(columns="q17")
    )


@pytest.fixture(scope="module")
def letters():
    notes = np.where(flag(0.5, 0.03), "Known asthma.", "Seen in clinic.")
    return mt.stack_sources({"clinic": table(note=notes, Asthma=ILL)}, "Asthma")


def test_the_outcomes_name_travels_with_either_x_or_y(letters):
    X, y = letters
    for rows, outcomes in [(X.iloc[10:], y.to_numpy()[10:]), (pl.from_pandas(X), y)]:
        steps = mt.make_diagnosis_pipeline()[:-1].fit(rows, outcomes)
        assert sorted(steps[-1].dropped_) == ["asthma", "lung_disease"]


@pytest.mark.parametrize(("keep", "verdict"), [(None, "left it out."), (["asthma"], "free to use it")])
def test_evaluate_reports_the_leak(letters, keep, verdict):
    X, y = letters
    model = mt.make_diagnosis_pipeline(classifier=GaussianNB()).set_params(outcomeleakfilter__keep=keep)
    result = mt.evaluate(model, pl.from_pandas(X), y, cv=2)
    assert verdict in result.flags.query("kind == 'outcome_leak' and field == 'asthma'")["message"].item()
    if keep is None:
        assert result.baselines.loc["clinic", ["auc", "auc_alone"]].max() < 0.6


def test_a_copy_of_a_rare_outcome_goes():
    died = np.arange(N_ROWS) % 50 == 0
    assert dropped(table(q17=died), y=died) == ["q17"]
    assert dropped(table(q17=died | (NOISE > 2)), y=died) == []


def test_one_typo_does_not_hide_a_copy_in_a_small_table():
    assert dropped(table(q17=ILL ^ (np.arange(N_ROWS) == 3)).head(120), y=ILL[:120]) == ["q17"]


def test_a_copy_with_many_categories_goes():
    codes = [f"{'I' if ill else 'J'}{row % 20}" for row, ill in enumerate(ILL)]
    assert dropped(table(q17=pd.Categorical(codes))) == ["q17"]
    assert dropped(table(q17=pd.Categorical([code[1:] for code in codes]))) == []


@pytest.mark.parametrize(
    ("outcome", "value", "goes"),
    [
        ("CVA", "stroke", True),
        ("hospital_death", "expired", True),
        ("relapse", "Relapse", True),
        ("died", "stroke", False),
        ("heart disease", "typical angina", False),
    ],
)
def test_a_category_goes_if_a_value_is_the_outcome(outcome, value, goes):
    def category(rate_in_others):
        return table(q17=pd.Categorical(np.where(flag(0.7, rate_in_others), value, "other")))

    assert dropped(category(0.03), outcome) == ["q17"] * goes
    assert dropped(category(0.4), outcome) == []


@pytest.mark.parametrize(
    ("outcome", "field"), [("died", "alive_at_discharge"), ("survived", "death"), ("hospital_death", "death")]
)
def test_survival_and_death_are_one_thing(outcome, field):
    assert dropped(table(**{field: flag(0.9, 0.1)}), outcome) == [field]


def test_a_few_patients_values_are_no_copy_however_many_their_visits():
    patient = np.arange(N_ROWS) % 15
    assert dropped(table(height=150 + patient, patient_id=patient)) == []
    assert dropped(table(q17=ILL, patient_id=np.arange(N_ROWS) % 60)) == ["q17"]
