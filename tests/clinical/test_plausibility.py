"""How well numbers suit a field in each of its units."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import (
    UnitCandidate,
    bell,
    is_plausible,
    likeness,
    to_field_unit,
    unit_candidates,
    usual_units,
)
from skmedtx.clinical._resolve import resolve
from skmedtx.clinical._vocabulary import vocabulary

CONCEPTS = vocabulary()
WEIGHT = CONCEPTS["weight"]
WITH_TYPICAL = [field for field in CONCEPTS.values() if field.typical]


def mixtures(field, *clusters):
    """The pairs of units that are proposed for clusters of (median, number of values)."""
    values = np.concatenate([median * np.linspace(0.97, 1.03, n) for median, n in clusters])
    return [found.units for found in unit_candidates(np.sort(values), field) if len(found.units) == 2]


def candidate(**changes):
    return UnitCandidate(
        ("kg",), share=0.78, possible_share=1, median=75, z=0, spread=1, low=50, high=112
    )._replace(**changes)


def test_the_curve_passes_through_the_typical_centiles():
    assert_allclose([bell(WEIGHT).z_score(value) for value in WEIGHT.typical], [-1.645, 0, 1.645])


def test_a_median_at_the_end_of_its_scale_still_has_a_spread():
    assert bell(Field("score", "number", typical=(0, 0, 10))).z_score(-1) == -1


@given(st.sampled_from(WITH_TYPICAL), st.floats(-1e4, 1e4))
def test_one_value_and_many_are_as_far_from_typical(field, value):
    assert_allclose(bell(field).distances(np.array([value])), abs(bell(field).z_score(value)), atol=1e-9)


def test_units_that_convert_alike_count_as_one():
    shares = {usual.unit: usual.share for usual in usual_units(CONCEPTS["insulin"])}
    assert shares == pytest.approx({"uU/mL": 0.73, "pmol/L": 0.27})
    assert len(usual_units(resolve("zorblat", {"units": ["m", "yard"]}))) == 2


def test_a_schemas_own_unit_is_a_rare_candidate():
    units = usual_units(resolve("weight", {"unit": "stone"}))
    assert units[-1].convert.scale == 1
    assert units[-1].share < 0.03


@pytest.mark.parametrize(
    ("name", "clusters", "expected"),
    [
        ("height", [(170, 97), (1.7, 3)], [("cm", "m")]),
        ("height", [(170, 99), (1.7, 1)], []),  # a typo
        ("height", [(170, 394), (1.7, 6)], []),  # a few typos in a longer column
        ("height", [(170, 50), (1700, 50)], []),  # hardly any table uses mm
        ("height", [(185, 50), (1.5, 50)], []),  # not the same patients
        ("height", [(170, 48), (1.7, 48), (18.1, 4)], []),  # too many are clearly in neither
        ("weight", [(70, 50), (154, 50)], []),  # each is a usual value in the other unit
        ("haemoglobin", [(13, 50), (130, 50)], [("g/dL", "g/L")]),
        ("spo2", [(96, 50), (0.96, 50)], [("%", "1")]),  # a few tables in a hundred use fractions
        ("temperature", [(37, 50), (98.6, 50)], [("degC", "degF")]),
    ],
)
def test_when_a_column_mixes_two_units(name, clusters, expected):
    assert mixtures(CONCEPTS[name], *clusters) == expected


def test_a_value_about_as_usual_in_both_units_is_left_empty():
    separated = to_field_unit(np.array([70, 120, 220.0]), ("kg", "lb"), WEIGHT)
    assert_allclose(separated, [70, np.nan, 99.79], rtol=1e-3)


def test_a_range_alone_separates_two_units():
    field = Field("length", "number", unit="cm", range=(50, 250))
    assert_allclose(to_field_unit(np.array([170, 1.7, 9]), ("cm", "m"), field), [170, 170, np.nan])


def test_a_plausible_column_is_mostly_possible_and_near_some_real_cohort():
    heaviest = bell(WEIGHT).z_score(WEIGHT.cohorts[1])
    assert is_plausible(candidate(possible_share=0.7, z=heaviest + 1), WEIGHT)
    assert not is_plausible(candidate(possible_share=0.5), WEIGHT)
    assert not is_plausible(candidate(z=heaviest + 2), WEIGHT)


@pytest.mark.parametrize(
    "changes",
    [{"z": 1.53}, {"spread": 2.28}, {"spread": 1 / 2.28}, {"possible_share": 0.917}, {"share": 0.78 / 32}],
)
def test_what_halves_a_columns_likeness(changes):
    assert likeness([candidate()], WEIGHT, any_cohort=False) == 1
    assert likeness([candidate(**changes)], WEIGHT, any_cohort=False) == pytest.approx(0.5, abs=0.01)


def test_an_unusual_cohort_may_be_allowed_for():
    children = [candidate(z=-5, spread=2)]
    assert likeness(children, WEIGHT, any_cohort=False) < 0.001
    assert likeness(children, WEIGHT, any_cohort=True) == pytest.approx(0.38, abs=0.01)
    assert likeness([candidate(z=5)], WEIGHT, any_cohort=True) < 0.001


def test_a_range_alone_gives_a_middling_likeness():
    field = CONCEPTS["urine_output"]
    assert 0.5 < likeness(unit_candidates(np.array([900.0, 1500]), field), field, any_cohort=False) < 0.6


@pytest.mark.parametrize("values", [[0, 0, 1, 2], [1, 1, 1, 1]])
def test_zeros_and_constants_have_a_finite_likeness(values):
    field = Field("level", "number", typical=(0.5, 1, 2))
    assert math.isfinite(likeness(unit_candidates(np.array(values, float), field), field, any_cohort=False))
