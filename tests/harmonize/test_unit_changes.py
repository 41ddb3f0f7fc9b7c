"""Rows that have changed a unit are refused, and other patients are not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import norm

import skmedtx as mt

NAMES = ["age", "sodium", "crp", "haemoglobin"]
TO_MMOL = 0.6206  # of haemoglobin


def cohort(n=300, seed=0, decimals=1, **factors):
    """Patients whose columns each have the same quantiles whatever the seed, times any factors."""
    rng = np.random.default_rng(seed)
    scores = norm.ppf((np.arange(n) + 0.5) / n)
    shapes = {
        "age": (58, 0.18),
        "sodium": (139, 0.02),
        "crp": (14, 0.7),
        "haemoglobin": (13.4, 0.12),
        "haematocrit": (40.2, 0.12),
    }
    table = pd.DataFrame(
        {
            name: factors.get(name, 1) * median * np.exp(spread * rng.permutation(scores))
            for name, (median, spread) in shapes.items()
        }
    )
    return table.round({"age": 0, "sodium": 0, "crp": decimals, "haemoglobin": 1, "haematocrit": 1})


def columns(table):
    return mt.stack_sources({"a": table})


def items(table):
    events = table.melt(ignore_index=False).assign(hour=-1).reset_index(names="row")
    rows = pd.DataFrame(index=pd.RangeIndex(len(table), name="row"))
    call = {"on": "row", "time": "hour", "time_unit": "h", "item": "variable", "value": "value"}
    return mt.stack_sources({"a": mt.attach_events(rows, events, **call)})


def harmonizer(table, form=columns):
    units = {"a": {"crp": "mg/L"}}
    return mt.make_harmonizer().set_params(similarityunitconverter__units=units).fit(form(table))


@pytest.fixture(scope="module", params=[columns, items])
def transform(request):
    fitted = harmonizer(cohort()[NAMES], request.param)
    return lambda table: fitted.transform(request.param(table[NAMES].reset_index(drop=True)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"crp": 0.1}, "crp.*looks like mg/dL"),  # nothing else has moved
        ({"haemoglobin": TO_MMOL}, "haemoglobin.*looks like mmol/L"),
        ({"crp": 0.1, "haemoglobin": TO_MMOL}, "(?=.*crp).*haemoglobin"),
        ({"crp": 0.12, "age": 1.3, "decimals": 2}, "crp"),  # other patients, but a new decimal
    ],
)
def test_a_change_that_illness_could_explain_is_an_error(transform, change, message):
    batch = cohort(seed=1, **change)
    with pytest.raises(ValueError, match=f"source 'a' seem to be in a new unit.*{message}"):
        transform(batch)
    assert len(transform(batch[:9])) == 9


@pytest.mark.parametrize(
    "change",
    [
        {"crp": 0.1, "age": 0.6},  # the well are younger
        {"haemoglobin": TO_MMOL, "crp": 3},
        {"haemoglobin": 0.7},  # not the factor
        {"haemoglobin": TO_MMOL, "n": 49},
        {"crp": 4, "decimals": 0},
    ],
)
def test_other_patients_pass(transform, change):
    batch = cohort(seed=1, **change)
    np.testing.assert_allclose(transform(batch)["haemoglobin"], batch["haemoglobin"])


def test_a_batch_whose_last_rows_changed_is_an_error(transform):
    with pytest.raises(ValueError, match="crp"):
        transform(pd.concat([cohort(seed=1), cohort(100, seed=2, crp=0.1, decimals=2)]))


@settings(max_examples=15)
@given(name=st.sampled_from(NAMES), start=st.integers(0, 290), size=st.integers(10, 300))
def test_any_subgroup_passes(transform, name, start, size):
    subgroup = cohort(seed=1).sort_values(name)[start : start + size]
    assert len(transform(subgroup)) == len(subgroup)


def test_a_ratio_shows_a_change_among_other_patients():
    fitted, older = harmonizer(cohort()), {"seed": 1, "age": 1.3, "haemoglobin": TO_MMOL}
    assert len(fitted.transform(columns(cohort(**older, haematocrit=TO_MMOL)))) == 300
    with pytest.raises(ValueError, match="haemoglobin"):
        fitted.transform(columns(cohort(**older)))


def test_one_other_column_is_too_few_to_show_the_same_patients():
    fitted = harmonizer(cohort()[["age", "crp"]])
    assert len(fitted.transform(columns(cohort(seed=1, crp=0.1)[["age", "crp"]]))) == 300


def test_fewer_decimals_are_no_sign_where_high_values_always_had_fewer():
    def in_three_digits(**factors):
        table = cohort(decimals=4, **factors)
        return columns(table.assign(crp=[float(f"{value:.3g}") for value in table["crp"]]))

    fitted = mt.SimilarityUnitConverter(["crp"], units={"a": {"crp": "mg/dL"}}).fit(in_three_digits(crp=0.04))
    assert len(fitted.transform(in_three_digits(crp=0.4, age=1.3))) == 300


@pytest.mark.parametrize("form", [columns, items])
def test_a_column_that_is_kept_in_an_unknown_unit_must_keep_it(form):
    with pytest.warns(mt.DoubtWarning, match="crp"):
        fitted = mt.make_harmonizer().fit(form(cohort(crp=0.4)[NAMES]))
    with pytest.raises(ValueError, match="crp"):
        fitted.transform(form(cohort(seed=1, crp=0.04, decimals=2)[NAMES]))


def test_rows_that_state_their_unit_are_obeyed():
    batch = cohort(seed=1, crp=0.1)[NAMES]
    output = harmonizer(cohort()[NAMES]).transform(columns(batch.assign(crp_unit="mg/L")))
    np.testing.assert_allclose(output["crp"], batch["crp"])


def test_one_patients_many_readings_are_no_cohort():
    fitted = harmonizer(cohort()[NAMES], items)
    events = cohort(seed=1, crp=0.1, decimals=2)[NAMES].melt().assign(row=0, hour=-1)
    call = {"on": "row", "time": "hour", "time_unit": "h", "item": "variable", "value": "value"}
    X = mt.attach_events(pd.DataFrame(index=pd.RangeIndex(20, name="row")), events, **call)
    assert fitted.transform(columns(X))["crp"].count() == 1


@pytest.mark.parametrize("form", [columns, items])
def test_a_unit_that_changes_part_way_through_training_is_a_doubt(form):
    early, late = cohort()[NAMES], cohort(100, seed=1, haemoglobin=TO_MMOL)[NAMES]
    steps = mt.make_harmonizer(["age", "sodium", "haemoglobin"])
    older = pd.concat([early, late.assign(age=late["age"] + 20)], ignore_index=True)
    assert steps.fit_transform(form(older)).notna().all(axis=None)

    X = form(pd.concat([early, late], ignore_index=True))
    with pytest.raises(mt.AmbiguousDataError, match=r"haemoglobin.*two sources"):
        mt.add_source(steps, "b", X.drop(columns="source"))
    with pytest.raises(mt.AmbiguousDataError, match=r"haemoglobin.*two sources") as error:
        steps.fit(X)
    assert error.value.override == {"units": {}}  # any one unit would be wrong
    assert "units=" not in str(error.value)


@pytest.mark.parametrize("form", [columns, items])
def test_two_units_are_never_kept_in_one_column(form):
    early, late = cohort()[NAMES], cohort(100, seed=1, haemoglobin=TO_MMOL)[NAMES]
    with pytest.warns(mt.DoubtWarning, match=r"left empty .*haemoglobin"):
        output = mt.make_harmonizer().fit_transform(form(pd.concat([early, late], ignore_index=True)))
    assert output.filter(regex="^haemoglobin(?!.*count)").isna().all(axis=None)


@pytest.mark.parametrize("form", [columns, items])
@pytest.mark.parametrize("n_rows", [5, 300])
def test_a_unit_given_for_a_held_out_source_outweighs_its_formats(form, n_rows):
    def hospital(**factors):
        table = cohort(**factors)[["age", "sodium", "haemoglobin"]].assign(potassium=4.1, chloride=102)
        return form(table).drop(columns="source")

    X = mt.stack_sources({"a": hospital(), "b": hospital(haemoglobin=TO_MMOL)})
    steps = mt.make_harmonizer().set_params(similarityunitconverter__units={"b": {"haemoglobin": "mmol/L"}})
    output = steps.fit(X[:300]).transform(X[300:][:n_rows])
    np.testing.assert_allclose(output["haemoglobin"], cohort()["haemoglobin"][:n_rows], atol=0.15)
