"""Columns whose label and values nearly pass for a concept's."""

import numpy as np
import pandas as pd
import pytest

from skmedtx import LabelMatcher

N = 120

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.exceptions.SkmedtxWarning")


def item(seed=0):
    return np.random.default_rng(seed).choice(4, N, p=[0.5, 0.3, 0.12, 0.08])


def total(seed=0):
    return sum(item(seed + number) for number in range(7))


def around(median, spread):
    return (median * np.random.default_rng(0).lognormal(0, spread, N)).round(1)


def entries(columns, **settings):
    return LabelMatcher(**settings).fit(pd.DataFrame(columns)).mapping_["table"]


def fields(columns, **settings):
    """The field of each column that is given one."""
    found = {label: entry["field"] for label, entry in entries(columns, **settings).items()}
    return {label: field for label, field in found.items() if field != label}


@pytest.mark.parametrize("label", ["PHQ9_{}", "gad7_0{}", "nihss{}", "nihss_{}a", "sofa_{}"])
def test_a_questionnaires_items_are_neither_its_total_nor_repeats_of_that(label):
    assert fields({label.format(number): item(number) for number in (1, 2, 3)}) == {}


def test_an_item_may_have_a_few_codes_for_a_refusal():
    assert fields({"PHQ9_1": np.where(np.arange(N) < 5, 7, item())}) == {}


def test_the_total_beside_its_items_gets_the_field():
    items = {f"PHQ9_{number}": item(number) for number in range(1, 10)}
    assert fields(items | {"PHQ9_total": total()}) == {"PHQ9_total": "phq9"}


def test_an_item_may_be_named_in_words():
    assert fields({"zq": item()}, descriptions={"zq": "NIHSS: facial palsy"}) == {}


def test_repeated_totals_and_the_low_totals_of_a_mild_cohort_are_no_items():
    assert fields({"PHQ9_1": total(), "PHQ9_2": total(9)}) == {"PHQ9_1": "phq9", "PHQ9_2": "phq9_2"}
    assert fields({"baseline_nihss": item(), "GAD7": item(1)}) == {"baseline_nihss": "nihss", "GAD7": "gad7"}


def test_an_acronym_is_no_test_that_never_varies_so_much():
    assert fields({"SOD": around(140, 0.25)}) == {}
    assert fields({"SOD": around(128, 0.07)}) == {"SOD": "sodium"}


def test_the_high_and_low_of_one_pressure_are_not_the_two_pressures():
    high, low = around(135, 0.12), around(85, 0.12)
    assert fields({"bp_high": high, "bp_low": low}) == {"bp_high": "systolic_bp", "bp_low": "diastolic_bp"}
    assert fields({"nbp_sys_hi": high, "nbp_sys_lo": low}) == {}
    assert fields({"nbp_dia_hi": high}) == {}
    assert fields({"BP sys/dia": [f"{110 + row % 40}/{60 + row % 30}" for row in range(N)]}) == {
        "BP sys/dia": "systolic_bp"
    }


def test_an_age_at_an_unnamed_first_time_is_not_the_age():
    assert fields({"age_first": around(49, 0.1)}) == {}
    assert fields({"age_first_child_yrs": around(25, 0.2)}) == {}
    assert fields({"Age first visit": around(50, 0.2)}) == {"Age first visit": "age"}


@pytest.mark.parametrize(
    ("description", "found"),
    [("Head teacher's gender", {}), ("Is the respondent a man or a woman?", {"zq": "sex"})],
)
def test_cells_of_male_and_female_may_be_someone_elses(description, found):
    assert fields({"zq": ["male", "female"] * N}, descriptions={"zq": description}) == found


def test_a_short_remark_narrows_a_label():
    assert fields({"Iron (liver)": around(90, 0.3)}) == {}


def test_times_of_day_are_no_duration():
    bedtimes = [f"{(21 + row % 5) % 24:02}:{row * 7 % 60:02}:00" for row in range(N)]
    assert "sleep_duration" not in fields({"sleep_time": bedtimes, "age": around(50, 0.2)}).values()


def test_hour_zero_is_the_baseline():
    assert fields({"trop_t_0h": around(14, 0.8)}) == {"trop_t_0h": "troponin_t"}


@pytest.mark.parametrize("label", ["D-dimer DDU (ng/mL)", "D-dimer (DDU) [ng/mL]", "D-dimer (ng/mL DDU)"])
def test_a_d_dimers_basis_may_stand_before_its_unit(label):
    entry = entries({label: around(300, 0.8)})[label]
    assert (entry["field"], entry["unit"]) == ("d_dimer", "ngDDU/mL")
