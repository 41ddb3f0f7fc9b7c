import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import skmedtx as mt
from skmedtx._utils._patients import note_patients, patient_groups

N_PATIENTS, N_VISITS = 60, 4


def visits(seed, label="chart"):
    """Patients who barely change between visits, and whose outcome is a coin flip."""
    rng = np.random.default_rng(seed)
    people = pd.DataFrame(
        {
            label: [f"Z{seed}-{number:03}" for number in range(N_PATIENTS)],
            "weight_kg": rng.normal(78, 14, N_PATIENTS),
            "height_cm": rng.normal(169, 9, N_PATIENTS),
            "ill": rng.integers(0, 2, N_PATIENTS),
        }
    )
    rows = people.loc[people.index.repeat(N_VISITS)].reset_index(drop=True)
    return rows.assign(weight_kg=rows["weight_kg"] + rng.normal(0, 0.05, len(rows)))


def stacked(label="chart", **options):
    return mt.stack_sources({"north": visits(1, label), "south": visits(2, label)}, "ill", **options)


def harmonising():
    return mt.LabelMatcher(), mt.SimilarityUnitConverter(), mt.RangeCleaner(), mt.DefaultImputer()


def nearest():
    return make_pipeline(*harmonising(), KNeighborsClassifier(1))


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.columns_, self.patients_ = list(X.columns), patient_groups(X)
        return self


def n_patients(X):
    patients = patient_groups(X)
    return len(X) if patients is None else len(set(patients))


@pytest.mark.parametrize(("label", "options"), [("chart", {"patient": "chart"}), ("Subject ID", {})])
def test_coin_flips_stay_coin_flips_over_repeated_visits(label, options):
    X, y = stacked(label, **options)
    result = mt.evaluate(nearest(), X, y, cv=3, alone=None)
    assert result.auc_within_source["low"] < 0.5 < result.auc_within_source["high"]
    assert ("repeated_patients" in result.flags["kind"].tolist()) == (not options)
    assert cross_val_score(nearest(), X, y, cv=mt.SourceStratifiedKFold(3), scoring="roc_auc").mean() < 0.7


def test_inner_folds_do_not_trust_a_model_that_only_recognises_patients():
    new_patients = visits(3).assign(source="north")[["weight_kg", "height_cm", "source"]]
    model = mt.make_diagnosis_pipeline(classifier=KNeighborsClassifier(1))
    X, y = stacked(patient="chart")
    fooled = model.fit(X.drop(columns="patient__id"), y).predict_proba(new_patients)[:, 1]
    assert model.fit(X, y).predict_proba(new_patients)[:, 1].std() < 0.2 < fooled.std()


def test_folds_that_part_a_patient_are_flagged():
    X, y = stacked(patient="chart")
    result = mt.evaluate(KNeighborsClassifier(1), X, y, cv=KFold(3, shuffle=True, random_state=0), alone=None)
    assert "too high" in result.flags.query("kind == 'repeated_patients'")["message"].item()


def test_intervals_count_patients_and_a_bare_classifier_never_sees_the_id():
    X, y = stacked("mrn")  # the ids are text, which this classifier would refuse
    by_id = mt.evaluate(KNeighborsClassifier(), X, y, alone=None)
    by_groups = mt.evaluate(KNeighborsClassifier(), X.drop(columns="mrn"), y, groups=X["mrn"], alone=None)
    pd.testing.assert_frame_equal(by_id.metrics, by_groups.metrics)
    assert "mrn" in X


def test_a_model_that_picks_its_columns_keeps_them():
    X, y = stacked("mrn")
    picker = make_column_transformer(("drop", ["mrn"]), remainder="passthrough")
    assert len(mt.evaluate(make_pipeline(picker, KNeighborsClassifier()), X, y, alone=None).summary) == 3


@pytest.mark.parametrize("output", ["default", "polars"])
@pytest.mark.parametrize(("label", "options"), [("chart", {"patient": "chart"}), ("patient_id", {})])
def test_the_last_step_learns_who_is_who_but_no_id(label, options, output):
    X, y = stacked(label, **options)
    steps = make_pipeline(mt.NoteParser(), *harmonising(), mt.OutcomeLeakFilter()).set_output(
        transform=output
    )
    rows = np.arange(len(X))[::-2]
    model = make_pipeline(steps, Spy()).fit(X.iloc[rows], y.iloc[rows])
    assert sorted(model[-1].columns_) == ["height", "weight"]
    np.testing.assert_array_equal(model[-1].patients_, pd.factorize(rows // N_VISITS)[0])


@pytest.mark.parametrize(("label", "options"), [("chart", {"patient": "chart"}), ("patient_id", {})])
def test_a_fitted_model_neither_holds_nor_needs_the_id(label, options):
    X, y = stacked(label, **options)
    model = mt.make_diagnosis_pipeline().fit(X, y)
    stored = pickle.dumps(model)
    assert b"Z1-0" not in stored
    assert b"skmedtx_patients" not in stored
    without_id = X[["weight_kg", "height_cm", "source"]]
    np.testing.assert_array_equal(model.predict_proba(without_id), model.predict_proba(X))


def test_rows_of_a_harmonised_table_keep_their_patients_by_their_values_or_their_index():
    table = make_pipeline(*harmonising()).fit_transform(stacked(patient="chart")[0])
    for rows in (np.arange(8, 20), np.random.default_rng(0).permutation(len(table))):
        renumbered, rescaled = table.iloc[rows].reset_index(drop=True), table.iloc[rows].assign(weight=1.0)
        for changed in (renumbered, rescaled):
            np.testing.assert_array_equal(patient_groups(changed), pd.factorize(rows // N_VISITS)[0])


def test_a_parquet_file_keeps_the_patients_and_nothing_of_other_rows_numbers(tmp_path):
    def stored(values):
        table = pd.DataFrame({"weight": values})
        note_patients(table, np.arange(12) // 3)
        table.iloc[3:9].to_parquet(tmp_path / "slice.parquet")
        return pd.read_parquet(tmp_path / "slice.parquet")

    first, second = stored(np.arange(12.0)), stored(np.arange(12.0) + 50)
    assert first.attrs == second.attrs
    np.testing.assert_array_equal(patient_groups(first), [0, 0, 0, 1, 1, 1])


def test_a_worker_finds_the_patients_of_renumbered_rows():
    table, rows = pd.DataFrame({"weight": np.arange(12.0)}), np.random.default_rng(0).permutation(12)
    note_patients(table, np.arange(12) // 3)
    sent = pickle.loads(pickle.dumps(table.iloc[rows].reset_index(drop=True)))
    np.testing.assert_array_equal(patient_groups(sent), pd.factorize(rows // 3)[0])


def test_renumbered_rows_that_look_alike_never_part_a_patient():
    rng = np.random.default_rng(0)
    flags = pd.DataFrame(rng.integers(0, 2, (600, 8)), dtype=float).add_prefix("flag")
    patients, rows = np.arange(600) // 3, rng.permutation(600)

    def renumbered(table):
        note_patients(table, patients)
        return patient_groups(table.iloc[rows].reset_index(drop=True))

    measured = flags.assign(level=rng.normal(size=600))
    measured.iloc[3] = measured.iloc[0]
    np.testing.assert_array_equal(renumbered(measured), pd.factorize(np.maximum(patients, 1)[rows])[0])
    assert renumbered(flags) is None


def test_ids_survive_polars_and_dask():
    X, _ = stacked(patient="chart")
    for copy in (pl.from_pandas(X), dd.from_pandas(X, npartitions=3).compute()):
        np.testing.assert_array_equal(patient_groups(copy), np.arange(len(X)) // N_VISITS)


@pytest.mark.parametrize(
    "label",
    ["PatientID", "pat_no", "MRN", "USUBJID", "Patient #", "id_paciente", "record_id", "ID", "hadm_id"],
)
def test_labels_that_name_a_patient(label):
    assert n_patients(pd.DataFrame({label: np.arange(40) // 2})) == 20


@pytest.mark.parametrize(
    ("label", "values"),
    [
        ("ward_id", np.arange(40) // 2),
        ("hospital_id", np.arange(40) // 2),
        ("patient_age", np.arange(40) // 2),
        ("patient", np.arange(40) % 2),  # or control
        ("pt", np.arange(40) // 2 + 10),  # prothrombin time
        ("subject", np.arange(40) // 2 / 3),
        ("study_id", np.arange(4000) % 8),
        ("patient_id", ["N/A"] * 38 + ["a", "b"]),
        ("patient_id", [7] * 40),
    ],
)
def test_repeats_that_are_no_patients(label, values):
    assert patient_groups(pd.DataFrame({label: values})) is None


def test_groups_and_shared_patients_add_to_the_ids():
    X, _ = stacked(patient="chart")
    assert len(set(patient_groups(X, np.arange(len(X))))) == 2 * N_PATIENTS
    assert len(set(patient_groups(X, np.arange(len(X)) // (2 * N_VISITS)))) == N_PATIENTS
    assert len(set(mt.find_shared_patients(X))) == 2 * N_PATIENTS


def test_the_patients_id_goes_before_the_stays():
    assert n_patients(pd.DataFrame({"stay_id": np.arange(40) // 2, "subject_id": np.arange(40) // 4})) == 10


@pytest.mark.parametrize(("step", "expected"), [(1, 40), (7919, 20)])
def test_sources_share_a_patient_only_by_ids_from_a_register(step, expected):
    ids = 100_000 + step * np.arange(20)
    tables = {"a": pd.DataFrame({"n": ids, "x": 1}), "b": pd.DataFrame({"n": ids.astype(float), "x": 2})}
    assert n_patients(mt.stack_sources(tables, patient="n")) == expected


@given(st.lists(st.none() | st.integers(0, 9), min_size=2, max_size=30))
def test_rows_share_a_patient_exactly_if_they_share_an_id(ids):
    table = pd.DataFrame({"who": pd.array(ids, "Int64"), "x": 1.0})
    X = mt.stack_sources({"a": table}, patient={"a": "who"})
    assert n_patients(X) == len(set(ids) - {None}) + ids.count(None)
    assert list(table) == ["who", "x"]


@pytest.mark.parametrize(
    ("patient", "message"),
    [("nhs", "no patient column 'nhs'"), ({"east": "chart"}, "names 'east'"), ({"north": [1]}, "label")],
)
def test_a_wrong_patient_argument_is_named(patient, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stacked(patient=patient)
