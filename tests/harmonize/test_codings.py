"""Codes are read by their language and their table, and checked against that table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skmedtx import LabelMatcher

NAN = np.nan
ROWS = np.arange(200)
ODD = ROWS % 2


def fitted(columns):
    """Each column is given its field, so that only its cells are in question."""
    return LabelMatcher(on_ambiguous="missing", schema=list(columns)).fit(pd.DataFrame(columns))


def entries(columns):
    return fitted(columns).mapping_["table"]


def every(step, yes=1, no=0):
    return np.where(ROWS % step == 0, yes, no)


@pytest.mark.parametrize(
    "cells",
    [
        ["Oui", "Non", "inconnu"],
        ["有", "无", "不详"],
        ["VAR", "YOK", "bilinmiyor"],
        ["Sim", "NAO", "ignorado"],
    ],
)
def test_yes_no_and_missing_in_other_languages(cells):
    matcher = LabelMatcher()
    assert_array_equal(matcher.fit_transform(pd.DataFrame({"asthma": cells * 5}))["asthma"][:3], [1, 0, NAN])
    assert matcher.report()["n_unreadable"].sum() == 0


@pytest.mark.parametrize(
    ("field", "cells", "meanings"),
    [
        ("sex", ["男", "女"], ["male", "female"]),
        ("sex", ["М", "Ж"], ["male", "female"]),
        ("sex", ["MANNLICH", "weiblich"], ["male", "female"]),
        ("smoking_status", ["nooit", "Ex-roker", "roker"], ["never", "former", "current"]),
        ("current_smoker", ["Raucher", "Nichtraucher"], [1, 0]),
        ("nyha_class", [1, 2, 4], ["i", "ii", "iv"]),
    ],
)
def test_categories_that_explain_themselves(field, cells, meanings):
    table = LabelMatcher([field]).fit_transform(pd.DataFrame({field: cells * 5}))
    assert table[field].tolist() == meanings * 5


@pytest.mark.parametrize("cells", [[0, 1, 2, 3], [1, 2]])
def test_numbers_that_may_not_be_the_classes_are_a_doubt(cells):
    assert entries({"nyha_class": cells * 5})["nyha_class"]["doubtful"]


SPANISH = ["Frecuencia cardiaca", "Presión arterial sistólica", "Colesterol total"]
DUTCH = ["Hartfrequentie", "Systolische bloeddruk", "Leeftijd"]


@pytest.mark.parametrize(
    ("others", "field", "cells", "meanings"),
    [
        (SPANISH, "sex", "HM", ["male", "female"]),
        (SPANISH, "sex", "VM", ["male", "female"]),
        (SPANISH, "sex", "MF", ["male", "female"]),
        (DUTCH, "sex", "VM", ["female", "male"]),
        (SPANISH, "asthma", "SN", [1, 0]),
        (DUTCH, "asthma", "JN", [1, 0]),
        (SPANISH, "sex", "MM", []),
        (SPANISH + DUTCH, "sex", "VM", []),
        (["pulse"], "sex", "VM", []),
    ],
)
def test_initials_need_their_language_and_their_partner(others, field, cells, meanings):
    X = pd.DataFrame({field: list(cells) * 5} | dict.fromkeys(others, 80.5))
    matcher = LabelMatcher([field], mapping={"*": {field: field}}, on_ambiguous="missing")
    assert matcher.fit_transform(X)[field].dropna().tolist() == meanings * 5


@pytest.mark.parametrize(
    ("field", "marker", "higher"),
    [
        ("sex", "creatinine", "male"),
        ("chronic_kidney_disease", "egfr", 0),
        ("jaundice", "total_bilirubin", 1),
        ("postmenopausal", "age", 1),
    ],
)
def test_a_marker_tells_two_numbers_apart(field, marker, higher):
    X = pd.DataFrame({field: 1 + ODD, marker: 45 + 25 * ODD + ROWS % 23})
    assert LabelMatcher([field, marker]).fit_transform(X)[field][1] == higher


def test_height_tells_two_letters_apart():
    table = {"sex": np.where(ODD, "H", "M"), "height": 155 + 13 * ODD + ROWS % 17}
    assert entries(table)["sex"]["coding"] == [["h", "male"], ["m", "female"]]


@pytest.mark.parametrize(("higher_by", "doubtful"), [(20, False), (0, False), (-3, False), (-12, True)])
def test_hypertensives_with_the_lower_pressure_are_a_doubt(higher_by, doubtful):
    table = {"hypertension": ODD, "systolic_bp": 115 + higher_by * ODD + ROWS % 41}
    assert entries(table)["hypertension"].get("doubtful", False) == doubtful


def test_words_and_the_users_coding_are_not_checked():
    X = pd.DataFrame({"hypertension": ODD, "systolic_bp": 135 - 20 * ODD + ROWS % 21})
    mapping = {"*": {"hypertension": {"field": "hypertension", "coding": [[0, 0], [1, 1]]}}}
    assert LabelMatcher(list(X), mapping=mapping).fit_transform(X)["hypertension"].sum() == 100
    assert "doubtful" not in entries(X.assign(hypertension=np.where(ODD, "yes", "no")))["hypertension"]


def test_pregnant_men_put_the_flag_in_doubt():
    sex = np.where(ODD, "male", "female")
    assert entries({"sex": sex, "pregnant": 1 - every(10)})["pregnant"]["doubtful"]
    assert "doubtful" not in entries({"sex": sex, "pregnant": every(10) | (ROWS == 1)})["pregnant"]


def test_only_pregnant_men_put_the_letters_of_sex_in_doubt():
    found = entries({"sex": np.where(ODD, "F", "M"), "pregnant": every(10)})
    assert found["sex"]["doubtful"]
    assert "doubtful" not in found["pregnant"]


@pytest.mark.parametrize(("step", "told"), [(10, True), (30, False), (5, False)])
def test_pregnancies_tell_which_code_is_female(step, told):
    coding = entries({"sex": 1 + ODD, "pregnant": every(step)})["sex"].get("coding")
    assert coding == ([[1, "female"], [2, "male"]] if told else None)


@pytest.mark.parametrize(
    ("rare", "told"),
    [(["copd", "cancer", "stroke"], True), (["copd", "cancer"], False), (["stroke", "angina", "tia"], False)],
)
def test_the_rare_code_of_several_diagnoses_is_yes(rare, told):
    table = {name: every(7 + step, 2, 1) for step, name in enumerate(rare)} | {"statin": every(4, 1, 2)}
    assert entries(table)["statin"].get("coding") == ([[1, 0], [2, 1]] if told else None)


def test_a_flag_that_goes_against_its_tables_convention_stays_in_doubt():
    table = {name: every(7, 2, 1) for name in ("copd", "cancer", "stroke", "asthma")}
    table |= {"dementia": every(9, 1, 2), "hypertension": 1 + ODD, "systolic_bp": 125 - 7 * ODD + ROWS % 41}
    doubtful = [label for label, entry in entries(table).items() if entry.get("doubtful")]
    assert doubtful == ["dementia", "hypertension"]


@pytest.mark.parametrize("codes", [[-2, -1], [-7, -3], [8, 9], [-9, 99]])
def test_a_flag_with_codes_for_no_answer(codes):
    entry = entries({"asthma": [0, 1] * 20 + codes * 5})["asthma"]
    assert entry == {"field": "asthma", "coding": [[0, 0], [1, 1]], "missing": codes}


def test_a_scale_that_ends_at_one_is_no_flag():
    assert "coding" not in entries({"asthma": [-3, -2, -1, 0, 1] * 10, "age": 50.5})["asthma"]


def unknown(columns):
    return LabelMatcher().fit(pd.DataFrame(columns)).mapping_["table"]["qq"].get("missing")


@pytest.mark.parametrize(
    "scale", [[-2, -1, 0, 1, 2], [-3, -2, -1, 0, 1], [-2, -1, 1, 2], [-20, -10, 0, 10, 20, 30]]
)
def test_a_scale_below_zero_has_no_codes(scale):
    assert unknown({"qq": scale * 10}) is None


@pytest.mark.parametrize(
    ("cells", "missing"), [(["east", "west", -9], [-9]), (["yes", "no", 9], [9]), (["east", "west", 9], None)]
)
def test_a_code_among_words(cells, missing):
    assert unknown({"qq": cells * 5}) == missing


@pytest.mark.parametrize(
    ("own", "code", "other", "n_needed"),
    [
        ([*range(-20, 20)] * 2 + [-1] * 5, -1, list(range(50, 130)), 2),
        (list(range(10, 95)) * 2, 99, [1, 2, 3] * 20, 2),
        ([1, 2, 3, 4, 5, 6] * 10, 9, [1, 2] * 20, 2),
        (list(range(40, 80)) * 2, 0, list(range(100, 150)), 2),
    ],
)
def test_a_code_that_the_table_uses_everywhere(own, code, other, n_needed):
    columns = {"qq": pd.Series([code, *own])}
    for number in range(n_needed):
        assert unknown(columns) is None
        columns[f"zz{number}"] = pd.Series([code] * 6 + other)
    assert unknown(columns) == [code]


def test_the_tables_code_stays_a_value_where_it_is_an_ordinary_one():
    others = {name: [99] * 10 + [1, 2, 3] * 30 for name in ("yy", "zz")}
    assert unknown({"qq": list(range(75, 125)) * 2} | others) is None
    assert (
        unknown({"qq": list(range(50)) * 2} | {name: [0] * 10 + list(range(100, 190)) for name in "xyz"})
        is None
    )
