"""What a newcomer gets wrong first is answered with what to do."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import skmedtx as mt

WARD = pd.DataFrame({"age": np.arange(30, 70), "ht": np.linspace(150, 190, 40)})
X = mt.stack_sources({"ward": WARD})
Y = np.resize([0, 0, 0, 1], len(WARD))


def test_tables_that_are_not_stacked():
    with pytest.raises(ValueError, match="stack_sources"):
        mt.make_harmonizer().fit({"ward": WARD})
    with pytest.raises(TypeError, match="stack_sources"):
        mt.evaluate(DummyClassifier(), {"ward": WARD}, Y)


@pytest.mark.parametrize("patient", [X.iloc[0], X.iloc[0].to_dict()], ids=["Series", "dict"])
def test_a_patient_who_is_not_a_table(patient):
    harmonizer = mt.make_harmonizer().fit(X)
    with pytest.raises(ValueError, match=r"DataFrame\(\[patient\]\)"):
        harmonizer.transform(patient)
    assert harmonizer.transform(pd.DataFrame([patient]))["age"].tolist() == [30]


def test_a_name_in_a_schema_that_means_nothing():
    with pytest.warns(mt.DataWarning, match=r"\['vital_signs'\] are not in the vocabulary"):
        mt.make_harmonizer(["age", "vital_signs"]).fit(X)


def test_a_concept_that_nobody_recorded_is_no_wrong_name():
    with warnings.catch_warnings(action="error"):
        assert mt.make_harmonizer(["age", "ferritin"]).fit_transform(X)["ferritin"].isna().all()


def test_a_mistyped_field_to_exclude():
    with pytest.raises(ValueError, match="Did you mean 'weight'"):
        mt.make_harmonizer(exclude=["wieght"]).fit(X)


def test_the_only_source_is_not_repeated_as_pooled():
    always_ill = DummyClassifier(strategy="constant", constant=1)
    result = mt.evaluate(always_ill, X, Y, cv=2)
    assert "pooled" not in str(result)
    assert result.flags["kind"].tolist().count("worse_than_event_rate") == 1
    assert result.summary.index.tolist() == ["ward", "pooled"]


def test_many_sites_print_only_the_largest():
    sizes = {f"site {number}": 8 + number for number in range(25)}
    sites = pd.DataFrame({"source": np.repeat(list(sizes), list(sizes.values())), "age": 50})
    result = mt.evaluate(DummyClassifier(), sites, np.resize([0, 1], len(sites)), cv=2)
    rows = {line.split("  ")[0] for line in str(result).splitlines()}
    assert rows & {*sizes, "pooled"} == {*list(sizes)[5:], "pooled"}
    assert len(result.tables()["Discrimination"]) == len(sizes) + 1
