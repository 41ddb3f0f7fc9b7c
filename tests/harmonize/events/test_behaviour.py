"""Items that only their readings tell from the patient's own."""

import warnings

import numpy as np
import pandas as pd
import pytest

from skmedtx import LabelMatcher, attach_events

N_STAYS, N_HOURS = 30, 40


def vital(median, between, within, seed):
    """A level for each stay, and hourly readings around it."""
    rng = np.random.default_rng(seed)
    return rng.normal(median, between, (N_STAYS, 1)) + rng.normal(0, within, (N_STAYS, N_HOURS))


def held(values, hours):
    return values[:, ::hours].repeat(hours, axis=1)[:, :N_HOURS]


def fed(items, mapping=None):
    """The concept of each item, which is a label and perhaps a unit after a comma."""
    parts = []
    for name, values in items.items():
        label, _, unit = name.partition(", ")
        stays, hours = np.indices(values.shape).reshape(2, -1)
        cells = values.round(0 if np.median(values) > 12 else 2).ravel()
        parts.append(
            pd.DataFrame({"stay": stays, "hour": hours, "item": label, "unit": unit, "value": cells})
        )
    call = {"on": "stay", "time": "hour", "time_unit": "h", "item": "item", "value": "value", "unit": "unit"}
    table = attach_events(pd.DataFrame(index=pd.RangeIndex(N_STAYS, name="stay")), pd.concat(parts), **call)
    with warnings.catch_warnings(action="ignore"):
        matcher = LabelMatcher(mapping=mapping).fit(table)
    keys = ["events: " + name.replace(", ", " | unit=") for name in items]
    return [matcher.fields_[matcher.mapping_["table"][key]["field"]]["concept"] for key in keys]


PULSE, BREATHS = vital(88, 12, 8, 0), vital(19, 3, 3, 1)
SET_RATE = held(vital(16, 3, 2, 2), 20)


def test_a_rate_that_stays_the_same_for_hours_is_a_setting():
    assert fed({"Heart rate": PULSE, "Respiratory rate": SET_RATE}) == ["heart_rate", None]
    assert fed({"Resp": BREATHS, "Respiratory rate": SET_RATE}) == ["respiratory_rate", None]


def test_a_steady_pulse_is_a_setting_only_beside_one_that_varies():
    paced = held(vital(8, 1, 0, 7).round() * 10, N_HOURS)
    assert fed({"Heart rate": paced, "Resp": BREATHS}) == ["heart_rate", "respiratory_rate"]
    assert fed({"Heart rate": paced, "Pulse": PULSE}) == [None, "heart_rate"]


def test_a_cuffs_readings_that_were_carried_forward_are_no_settings():
    pressure = vital(120, 18, 9, 5)
    assert all(fed({"ART systolic": pressure, "NIBP systolic": held(pressure, 24)}))


def test_the_users_mapping_overrules_that():
    mapping = {"*": {"Respiratory rate": "respiratory_rate"}}
    assert all(fed({"Heart rate": PULSE, "Respiratory rate": SET_RATE}, mapping))


def test_values_that_were_all_carried_forward_are_no_settings():
    assert all(fed({"Heart rate": held(PULSE, 24), "Respiratory rate": held(BREATHS, 24)}))


def test_a_ward_that_charts_one_usual_rate_has_no_setting():
    usual = np.random.default_rng(0).choice([16.0, 18, 20], PULSE.shape, p=[0.04, 0.92, 0.04])
    assert all(fed({"Heart rate": PULSE, "Respiratory rate": usual}))


def test_of_two_items_that_are_far_apart_in_the_same_patients_the_less_typical_is_refused():
    arterial, venous = vital(105, 15, 15, 3), vital(40, 3, 4, 4)
    assert fed({"pO2, mmHg": venous, "PaO2, mmHg": arterial[:, :9]}) == [None, "pao2"]
    assert fed({"pO2, mmHg": venous[:10], "PaO2, mmHg": arterial}) == ["pao2", "pao2"]


@pytest.mark.parametrize(
    "items",
    [
        {"ART systolic": vital(120, 18, 9, 5), "NIBP systolic": vital(110, 18, 9, 6)},
        {"Glucose, mg/dL": vital(140, 25, 15, 5), "POC glucose, mmol/L": vital(7.8, 1.4, 0.8, 6)},
        {"Glucose, mg/dL": vital(140, 25, 15, 5), "POC glucose": vital(7.8, 1.4, 0.8, 6)},
        {"Glucose, mg/dL": vital(140, 25, 15, 5), "POC glucose, mg/dL": vital(140, 25, 15, 5) / 2},
        {"Temperature": vital(37.2, 0.4, 0.3, 5), "Axillary temperature": vital(35.9, 0.4, 0.3, 6)},
    ],
)
def test_two_methods_or_two_units_both_feed_their_field(items):
    first, second = fed(items)
    assert first == second is not None
