import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.naive_bayes import GaussianNB

import skmedtx as mt
from skmedtx._utils._ids._search import find_ids, find_patients
from skmedtx._utils._patients import patient_groups

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.exceptions.DoubtWarning")


def visits(n_patients, n_visits, seed=0):
    rng = np.random.default_rng(seed)
    patients = pd.DataFrame(
        {"age": rng.integers(30, 90, n_patients), "sex": rng.choice(["F", "M"], n_patients)}
    )
    patients = patients.assign(chart=np.arange(n_patients), y=rng.integers(0, 2, n_patients))
    patients["weight"] = rng.normal(80, 12, n_patients)
    rows = patients.loc[patients.index.repeat(n_visits)].reset_index(drop=True)
    return rows.assign(weight=rows["weight"] + rng.normal(0, 0.5, len(rows)))


def found(X):
    return find_ids(X).found


def n_patients(patients):
    return None if patients is None else len(set(patients))


def test_an_id_under_any_label_keeps_a_patient_together():
    X, y = mt.stack_sources({"clinic": visits(80, 5)}, "y")
    model = mt.make_diagnosis_pipeline(classifier=ExtraTreesClassifier(10, random_state=0))
    result = mt.evaluate(model, X, y, cv=2, alone=None)
    assert (result.predictions["fold"].groupby(X["chart"]).nunique() == 1).all()
    assert "['chart']" in result.flags.query("kind == 'repeated_patients'")["message"].item()


def test_a_search_and_the_inner_folds_find_it_too():
    X, y = mt.stack_sources({"clinic": visits(80, 5), "survey": visits(100, 1, seed=1)}, "y")
    in_clinic = X["chart"].where(X["source"] == "clinic").to_numpy()
    for train, test in mt.SourceStratifiedKFold(3).split(X, y):
        assert not np.isin(in_clinic[test], in_clinic[train]).any()
    assert n_patients(patient_groups(mt.make_harmonizer().fit_transform(X))) == 180


def test_it_is_found_where_only_a_mapping_explains_the_labels():
    X = visits(80, 3).rename(columns={"age": "q1", "sex": "q2", "weight": "q3"})
    X, y = mt.stack_sources({"clinic": X}, "y")
    mapping = {"clinic": {"q1": {"field": "age"}, "q2": {"field": "sex"}}}
    model = mt.make_diagnosis_pipeline(classifier=GaussianNB()).set_params(labelmatcher__mapping=mapping)
    result = mt.evaluate(model, X, y, cv=2, alone=None)
    assert (result.predictions["fold"].groupby(X["chart"]).nunique() == 1).all()
    assert n_patients(patient_groups(model[:-1].fit_transform(X, y))) == 80
    assert n_patients(mt.find_shared_patients(X, model=model)) == 80


@settings(max_examples=15)
@given(st.integers(25, 400), st.integers(2, 6), st.booleans(), st.booleans())
def test_it_is_found_in_any_order_and_spelling(n, n_visits, as_text, only_women):
    X = visits(n + 40 * only_women, n_visits).sample(frac=1, random_state=0)
    if as_text:
        X = X.assign(chart="K" + X["chart"].astype(str), age=X["age"].astype(str) + " years")
    assert found(X.assign(sex="F") if only_women else X) == {"table": "chart"}


@pytest.mark.parametrize(
    "dtype", ["double[pyarrow]", "int64[pyarrow]", "Int64", "category", "string", object]
)
@pytest.mark.parametrize("label", ["chart", "MRN"])
def test_an_id_of_any_dtype_is_read(label, dtype):
    tables = {name: visits(30, 2, seed).astype({"chart": dtype}) for seed, name in enumerate("ab")}
    X = mt.stack_sources(tables).astype({"chart": dtype, "age": dtype}).rename(columns={"chart": label})
    assert n_patients(find_patients(X)) == 60


def test_the_patients_id_is_taken_before_a_stays():
    assert found(visits(40, 4).assign(spell=np.arange(160) // 2)) == {"table": "chart"}


def test_a_column_that_fixes_only_age_or_only_sex_is_no_id():
    X = visits(400, 1)
    X = X.assign(born=2020 - X["age"], bed=2 * (X["chart"] % 30) + (X["sex"] == "F"), tags=[[1]] * 400)
    assert found(X) == {}
    assert found(X.assign(sex="F", weight=X["age"] / 2)) == {}  # as in children, weight goes by age


def test_what_is_worked_out_from_sex_and_a_trait_is_no_id():
    X = visits(400, 2).round({"weight": 0})
    is_male = X["sex"] == "M"
    X = X.assign(stratum=X["sex"] + (X["age"] // 5).astype(str), dose=X["weight"] * (60 + 15 * is_male))
    assert found(X) == {"table": "chart"}
    assert found(X.drop(columns="chart").iloc[::2]) == {}


def test_a_set_that_is_matched_on_age_and_sex_is_no_patient():
    rng = np.random.default_rng(0)
    X = visits(100, 3).assign(weight=rng.normal(80, 12, 300), height=rng.normal(170, 9, 300))
    assert found(X) == {}


def test_two_waves_share_their_ids_and_two_sites_do_not():
    first = visits(60, 1).rename(columns={"chart": "subject"})
    later = first.assign(age=first["age"] + 5).tail(50).rename(columns={"subject": "ID"})
    other = visits(60, 1, seed=1).rename(columns={"chart": "subject"})
    assert (
        n_patients(find_patients(mt.stack_sources({"other": other, "first": first, "later": later}))) == 120
    )
    by_age = {
        name: table.sort_values("age").assign(subject=range(60))
        for name, table in [("a", first), ("b", other)]
    }
    assert find_patients(mt.stack_sources(by_age)) is None
