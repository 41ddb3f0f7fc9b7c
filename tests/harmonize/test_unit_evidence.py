"""Each kind of evidence for a unit, on a cohort that it tips one way or the other."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

from skmedtx import SimilarityUnitConverter, stack_sources
from skmedtx.harmonize._units._similarity import Patients, estimate_factor

DOUBT = None


def around(median, spread=0.1, n=100):
    """An even, log-normal cohort."""
    return median * np.exp(spread * norm.ppf((np.arange(n) + 0.5) / n))


def fitted(columns, others=(), schema=None, **options):
    """A converter of the source "own". It has a schema, so that a doubt stays one."""
    tables = {f"other {i}": pd.DataFrame(table) for i, table in enumerate(others)}
    X = stack_sources({"own": pd.DataFrame(columns), **tables})
    return SimilarityUnitConverter(schema or [next(iter(columns))], on_ambiguous="missing", **options).fit(X)


def unit(others=(), schema=None, **columns):
    """The unit that is found for the first column."""
    return fitted(columns, others, schema).units_["own"][next(iter(columns))]


def score(**columns):
    """The probability of the first column's likeliest unit."""
    return fitted(columns).report().set_index("field").loc[next(iter(columns)), "score"]


@pytest.mark.parametrize(
    ("name", "median", "expected"),
    [
        ("weight", 95, "kg"),
        ("weight", 105, DOUBT),
        ("weight", 150, DOUBT),  # a bariatric clinic, or pounds
        ("weight", 160, "lb"),
        ("weight", 3000, DOUBT),  # newborns in grams, or adults in ounces
        ("age", 10, DOUBT),  # infants' ages are in months or days
        ("age", 20, "year"),
        ("age", 90, "year"),
        ("age", 300, "month"),
        ("creatinine", 4, "mg/dL"),
        ("creatinine", 8, DOUBT),
        ("creatinine", 3000, DOUBT),  # possible in umol/L, but for no whole cohort
        ("temperature", 60, DOUBT),  # impossible in any unit
    ],
)
def test_a_lone_column_goes_by_typical_values(name, median, expected):
    assert unit(**{name: around(median)}) == expected


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"age": around(100)}, 0.927),  # at the oldest cohort on record
        ({"creatinine": around(15)}, 0.888),  # past the record in mg/dL
        ({"haemoglobin": around(9.3)}, 0.944),  # just over the ceiling in mmol/L
        ({"height": np.append(around(75, 0.02), [130] * 4)}, 0.955),  # four are impossible in inches
        ({"height": [72, 75, 130]}, 0.995),  # one of only three is
        ({"total_bilirubin": around(10), "age": around(120)}, 0.691),  # who may be children
    ],
)
def test_the_reported_probabilities_of_borderline_cohorts(columns, expected):
    """These move with the model's weights, so a change to one has to be made on purpose."""
    assert score(**columns) == pytest.approx(expected, abs=0.001)


def test_a_field_with_no_extreme_cohorts_on_record_has_a_limited_reach():
    schema = {"zorblat": {"units": {"mg/L": 0.9, "g/L": 0.1}, "typical": [50, 100, 200]}}
    assert [unit(schema=schema, zorblat=around(median)) for median in (20, 1)] == ["mg/L", "g/L"]


def test_a_few_patients_may_be_more_extreme_than_any_cohort():
    assert unit(creatinine=around(3000, n=9)) == "umol/L"
    assert unit(creatinine=around(3000, n=10)) is DOUBT


def test_a_few_values_are_weaker_evidence_than_many():
    assert score(weight=around(170, n=3)) < score(weight=around(170)) - 0.01


def test_values_that_a_unit_makes_impossible_count_against_it():
    heights = around(75, 0.02)
    assert unit(height=heights) is DOUBT
    assert unit(height=np.append(heights, around(130, 0.02, n=25))) == "cm"


def test_codes_for_a_missing_value_say_nothing_of_the_unit():
    assert unit(glucose=np.append(around(5.5, n=40), [999] * 60)) == "mmol/L"


def test_patients_of_another_format_tip_no_doubt():
    assert unit([{"weight": around(110), "weight__unit": "kg"}], weight=around(108)) is DOUBT


def test_an_added_source_is_compared_with_those_of_fit():
    converter = fitted({"weight": around(110), "weight__unit": "kg"})
    converter.fit_source(pd.DataFrame({"weight": around(108), "source": "new"}))
    assert converter.units_["new"] == {"weight": "kg"}


def test_a_row_with_nothing_in_common_is_no_near_neighbour():
    own = Patients(np.array([2.0]), np.array([[0.0]]))
    reference = Patients(np.array([4.0, 100, 100]), np.array([[0.5], [np.nan], [3]]))
    assert estimate_factor(own, reference, 1, 1, robust=True) == 2


def test_the_paper_takes_means_and_the_evidence_medians():
    own = Patients(np.array([0, 1.0]), np.empty((2, 0)))
    reference = Patients(np.array([1.0, 2, 9]), np.empty((3, 0)))
    assert estimate_factor(own, reference, 9, 9, robust=False) == 4
    assert estimate_factor(own, reference, 9, 9, robust=True) == 2


def test_a_source_keeps_to_one_system_of_units():
    fahrenheit, celsius = around(98.6, 0.005), around(37, 0.005)
    assert unit(weight=around(150), temperature=fahrenheit) == "lb"
    assert unit(weight=around(105), temperature=celsius) == "kg"
    assert unit(weight=around(130), temperature=fahrenheit) is DOUBT


def test_two_columns_of_a_system_say_more_than_one_and_two_that_differ_nothing():
    columns = {"weight": around(140), "temperature": around(98.6, 0.005)}
    assert score(**columns, waist=around(37)) > score(**columns)
    assert score(**columns, waist=around(37), hip=around(41)) == score(**columns, waist=around(37))
    assert score(**columns, waist=around(94)) == score(weight=around(140))


def test_a_field_with_no_real_choice_of_system_is_no_witness():
    lone = score(total_bilirubin=around(6))
    assert score(total_bilirubin=around(6), sodium=around(140, 0.01), sodium__unit="mmol/L") == lone


def test_a_rare_unit_is_expected_for_its_whole_panel():
    grams = {"total_cholesterol": around(2), "total_cholesterol__unit": "g/L"}
    assert unit(triglycerides=around(1.2)) == "mmol/L"
    assert unit(triglycerides=around(1.2), **grams) == "g/L"
    assert unit(glucose=around(4.5), **grams) != "g/L"


def test_rare_units_go_together_across_panels():
    assert unit(triglycerides=around(1.2), glucose=around(1)) is DOUBT
    assert unit(creatinine=around(9)) is DOUBT
    assert unit(creatinine=around(9), glucose=around(1), age=around(60)) == "mg/L"
    assert unit(creatinine=around(80), glucose=around(1), age=around(60)) == "umol/L"


def test_an_abnormal_panel_may_be_abnormal_throughout():
    adults = {"total_bilirubin": around(10), "age": around(55)}
    assert unit(**adults, ast=around(30)) == "umol/L"
    assert unit(**adults, ast=around(150)) is DOUBT
    assert unit(**adults, ferritin=around(1000)) == "umol/L"


def test_a_usual_median_with_a_long_low_tail_is_no_usual_cohort():
    assert unit(total_bilirubin=around(10, 0.5), age=around(55)) == "umol/L"
    assert unit(total_bilirubin=around(10, 1.1).clip(max=50), age=around(55)) is DOUBT
    assert unit(weight=around(70, 0.25)) == "kg"
    assert unit(weight=around(70, 0.6)) is DOUBT  # children in pounds, or all ages


@pytest.mark.parametrize(("first", "last", "expected"), [(6, 59, DOUBT), (0, 85, "year"), (18, 45, "year")])
def test_ages_from_childhood_to_middle_age_may_be_months(first, last, expected):
    assert unit(age=np.arange(first, last + 1)) == expected


def test_a_plainly_unusual_cohort_may_be_unusual_in_other_ways():
    assert unit(weight=around(200), potassium=around(4.2)) == "lb"
    assert score(weight=around(170), potassium=around(7)) < score(weight=around(170)) - 0.02
    assert score(weight=around(170, n=10), potassium=around(7, n=10)) < score(weight=around(170, n=10))
    assert score(weight=around(170, n=9), potassium=around(7, n=9)) == score(weight=around(170, n=9))


def test_among_children_typical_values_say_little():
    def beside(years):
        return unit(total_bilirubin=around(10), age=around(years), age__unit="year")

    assert (beside(50), beside(3), beside(0.02)) == ("umol/L", DOUBT, "mg/dL")


def test_only_children_are_aged_in_weeks():
    assert "week" not in fitted({"age": around(2500, 0.02)}).report().loc[0, ["unit", "runners_up"]].tolist()
    assert "week" in fitted({"age": around(10)}).report().loc[0, "runners_up"]


def test_a_coarse_unit_shows_in_the_steps_of_its_values():
    pressures = around(13)
    assert unit(systolic_bp=np.round(pressures * 2) / 2) == "cmHg"
    assert unit(systolic_bp=around(14).round(1)) == "kPa"
    assert unit(systolic_bp=np.append(around(14, n=50).round(), around(14, n=50))) == "kPa"
    assert unit(systolic_bp=around(13, n=10).round()) == "cmHg"
    assert unit(systolic_bp=around(13, n=9).round()) is DOUBT


def test_a_unit_that_makes_the_highest_values_absurd_is_unlikely():
    assert unit(haemoglobin=around(9.5, 0.01)) is DOUBT
    assert unit(haemoglobin=around(9.5, 0.15)) == "g/dL"


@pytest.mark.parametrize(
    ("median", "others", "expected"),
    [
        (140, {"height": 170, "bmi": around(140) / 1.7**2}, "kg"),
        (140, {"height": 170, "bmi": around(140) * 0.4536 / 1.7**2}, "lb"),
        (130, {"height": 120, "height__unit": "cm"}, "lb"),  # no cohort has a BMI of 90
        (40, {"age": 12, "age__unit": "year"}, "kg"),
        (40, {"age": 5, "age__unit": "year"}, "lb"),  # twice the chart's weight, which only adults reach
    ],
)
def test_a_weight_must_suit_the_rest_of_its_row(median, others, expected):
    assert unit(weight=around(median)) is DOUBT
    assert unit(weight=around(median), **others) == expected


def test_a_ratio_between_two_columns_tells_a_unit():
    assert unit(haemoglobin=around(7), haematocrit=around(21)) == "g/dL"
    assert unit(haemoglobin=around(7), haematocrit=around(34)) == "mmol/L"


@pytest.mark.parametrize(("n_complete", "expected"), [(2, DOUBT), (3, "g/dL")])
def test_a_relation_needs_a_few_complete_rows(n_complete, expected):
    haematocrit = np.where(np.arange(100) < n_complete, around(21), np.nan)
    assert unit(haemoglobin=around(7), haematocrit=haematocrit) == expected


def test_a_variant_is_not_held_to_its_concepts_relations():
    schema = {"haemoglobin": {}, "haematocrit": {"concept": "haematocrit", "variant": "max"}}
    assert unit(schema=schema, haemoglobin=around(7), haematocrit=around(34)) is DOUBT


@pytest.mark.parametrize(
    ("factor", "n", "expected"),
    [
        (1.3, 100, 1.0),  # sicker patients
        (4, 100, 1.0),  # no usual factor explains it
        (10, 100, DOUBT),
        (100, 20, 0.01),
        (100, 19, DOUBT),
    ],
)
def test_an_unknown_field_is_compared_with_the_largest_source(factor, n, expected):
    assert unit([{"zorblat": around(60, n=200)}], zorblat=around(60, n=n) * factor) == expected


def test_a_range_makes_a_small_factor_believable():
    schema = {"zorblat": {"unit": "cm", "range": [1, 100]}}
    assert unit([{"zorblat": around(60, n=200)}], schema, zorblat=around(600)) == "mm"


def test_a_concept_with_no_typical_values_needs_its_range_to_leave_one_unit():
    assert unit(urine_output=around(1500)) == "mL"
    assert unit([{"urine_output": around(1500, n=200)}], urine_output=around(1.5)) is DOUBT


def test_typical_values_with_no_unit_need_no_conversion():
    assert unit(schema={"zorblat": {"typical": [1, 2, 3]}}, zorblat=around(2)) == 1.0


def test_with_no_age_a_bilirubin_may_be_a_newborns():
    assert unit(total_bilirubin=around(11)) is DOUBT
    assert unit(total_bilirubin=around(11), age=around(29), birth_weight=around(3300)) is DOUBT


def test_birth_data_shows_a_weight_to_be_in_grams():
    assert unit(weight=around(3000), gestational_age=around(38, 0.03)) == "g"
    assert unit(weight=around(3000), age=around(60), age__unit="year") == "oz"


def test_a_unit_that_its_rows_contradict_is_a_doubt_and_makes_no_infants():
    newtons = {"weight": around(780), "height": around(170, 0.03), "bmi": around(27), "age": around(55)}
    units = fitted(newtons, schema=list(newtons)).units_["own"]
    assert (units["weight"], units["age"], units["height"]) == (DOUBT, "year", "cm")


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("ck_mb", around(18), DOUBT),
        ("ck_mb", around(2), "ng/mL"),
        ("barthel", around(14), DOUBT),
        ("barthel", around(70), "1"),
        ("viral_load", around(4.2), "log10 1/mL"),
        ("viral_load", around(9000, 1).round(), "1/mL"),
    ],
)
def test_a_rival_scale_is_converted_or_a_doubt(name, values, expected):
    assert unit(**{name: values}) == expected
