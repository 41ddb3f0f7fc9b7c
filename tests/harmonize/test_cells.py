"""Cells as people type them."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skmedtx import LabelMatcher, stack_sources
from skmedtx.clinical._parsing._numbers import read_number

NAN = np.nan


def matched(label, cells, **options):
    matcher = LabelMatcher(**options)
    return matcher.fit_transform(pd.DataFrame({label: cells})), matcher.report().iloc[0]


@pytest.mark.parametrize(
    ("text", "values", "unit"),
    [
        ("5,4", (5.4,), None),
        ("1,234", (1234,), None),
        ("1.234,5", (1234.5,), None),
        ("1,234.5", (1234.5,), None),
        ("2,50,000", (250_000,), None),
        ("86 000", (86_000,), None),
        (" −3.5 ", (-3.5,), None),
        ("1.2e3", (1200,), None),
        ("<0.5", (0.5,), None),
        ("72kg", (72,), "kg"),
        ("45 %", (45,), "%"),
        ("7.1 x10^9/L", (7.1,), "10^9/L"),
        ("5'10\"", (70,), "in"),
        ("5 ft 10 in", (70,), "in"),
        ("11 st 4 lb", (158,), "lb"),
        ("120/80 mmHg", (120, 80), "mmHg"),
        ("6.1 H", (6.1,), None),
    ],
)
def test_typed_numbers(text, values, unit):
    assert read_number(text)[:2] == (pytest.approx(values), unit)


@pytest.mark.parametrize("text", ["40-49", "3/4/2020", "1.2.3", "12 Main St", "5'14", "inf", "1e999", "1 2"])
def test_what_is_more_than_a_number_is_not_read(text):
    assert read_number(text) is None


@given(st.text(max_size=70) | st.text("0123456789.,'/ <-e^xkg%", max_size=70))
def test_any_text_gives_finite_numbers_or_none(text):
    typed = read_number(text)
    assert typed is None or all(map(math.isfinite, typed.values))


@given(st.decimals(0, 10**7, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_written_number_reads_back(number, marks):
    text = f"{number:,.2f}".translate(str.maketrans(",.", marks))
    assert read_number(text).values == (float(number),)


def test_a_column_settles_its_decimal_mark():
    assert_allclose(matched("potassium", ["4,125", "3,9", "5"])[0]["potassium"], [4.125, 3.9, 5])
    assert_allclose(matched("platelets", ["250,000", "98,500"])[0]["platelets"], [250_000, 98_500])
    assert_allclose(matched("potassium", ["4,125", "3,900"])[0]["potassium"], [4.125, 3.9])


def test_a_comma_that_could_be_either_is_a_doubt():
    X = pd.DataFrame({"marker": ["1,234", "2,500"]})
    with pytest.raises(ValueError, match="decimal"):
        LabelMatcher(["marker"]).fit(X)
    told = LabelMatcher(["marker"], mapping={"*": {"marker": {"field": "marker", "decimal": ","}}})
    assert_allclose(told.fit_transform(X)["marker"], [1.234, 2.5])


def test_what_cannot_be_read_is_counted():
    table, row = matched("glucose", ["95", "<40", "?", "N/A", "haemolysed", "110", "-9", "0"])
    assert_array_equal(table["glucose"], [95, 40, NAN, NAN, NAN, 110, NAN, NAN])
    assert row[["n_cells", "n_missing_codes", "n_unreadable", "n_bounds"]].tolist() == [8, 4, 1, 1]


def test_an_unreadable_cell_after_fit_warns_without_quoting_it():
    matcher = LabelMatcher().fit(pd.DataFrame({"glucose": [95, 110]}))
    with pytest.warns(UserWarning, match="1 in 'glucose'") as caught:
        assert matcher.transform(pd.DataFrame({"glucose": ["ask Jo Bloggs"]}))["glucose"].isna().all()
    assert "Bloggs" not in str(caught[0].message)


def test_999_is_a_missing_value_only_far_from_the_rest(adults):
    cholesterol = adults()["total_cholesterol"].to_numpy().copy()
    cholesterol[:4] = 999
    assert matched("chol", cholesterol)[0]["total_cholesterol"].isna().sum() == 4
    kinase = np.append(np.random.default_rng(0).lognormal(6, 1.2, 200).round(), 999)
    assert matched("creatine kinase", kinase)[0]["creatine_kinase"].notna().all()


def test_a_real_99_stays():
    assert matched("spo2", [94, 95, 96, 97, 98, 99] * 20)[0]["spo2"].notna().all()
    assert matched("age", [*range(40, 96), 99, 99])[0]["age"].notna().all()


@pytest.mark.parametrize(
    "cells",
    [
        ["Yes", " no ", "unknown"],
        ["Y", "N", "?"],
        [True, False, None],
        ["Present", "Absent", ""],
        ["+", "-", "NA"],
        ["smoker", "non-smoker", None],
        [1, 0, 9],
        ["1", "0", "-1"],
    ],
)
def test_yes_no_and_a_missing_value(cells):
    assert_array_equal(matched("current smoker", cells * 5)[0]["current_smoker"][:3], [1, 0, NAN])


def test_a_rare_third_code_is_a_missing_value_and_a_common_one_a_doubt():
    assert matched("diabetes", [0] * 70 + [1] * 29 + [2])[0]["diabetes"].isna().sum() == 1
    with pytest.raises(ValueError, match="codes 0, 1, 2"):
        matched("diabetes", [0] * 50 + [1] * 20 + [2] * 30, schema=["diabetes"])
    with pytest.raises(ValueError, match="codes 1, 2"):
        matched("diabetes", [1] * 99 + [2], schema=["diabetes"])


def test_padded_and_misspelt_categories():
    table, _ = matched("Gender", [" MALE", "Femal", "f", "M ", "woman", "Mael"])
    assert table["sex"].tolist() == ["male", "female", "female", "male", "female", "male"]


def test_a_letter_is_trusted_only_beside_its_partner():
    with pytest.raises(ValueError, match="coding"):
        matched("sexo", ["H", "M"] * 10, schema=["sex"])


@pytest.mark.parametrize("label", ["BP", "reading"])
def test_a_pair_feeds_two_fields(label):
    cells = [f"{110 + 3 * i}/{65 + 2 * i}" for i in range(20)]
    matcher = LabelMatcher().fit(pd.DataFrame({label: cells}))
    assert matcher.transform(pd.DataFrame({label: ["120/80"]})).to_dict("records") == [
        {"systolic_bp": 120, "diastolic_bp": 80}
    ]
    assert matched(label, cells, schema=["diastolic_bp"])[0]["diastolic_bp"][0] == 65


def test_a_unit_column_converts_row_by_row(harmonize):
    lab = pd.DataFrame(
        {"glucose": [90, 5.0, 100, 7], "Glucose units": ["mg/dl", "mmol/L", "mg/dL", "mmol/l"]}
    )
    table = harmonize(lab=lab)
    assert list(table) == ["glucose", "source"]
    assert_allclose(table["glucose"], [90, 90.08, 100, 126.1], rtol=1e-3)


@pytest.mark.parametrize("dtype", ["Float64", "double[pyarrow]", "category", object, "string", "float32"])
def test_dtypes_do_not_matter(dtype):
    cells = pd.Series([61.5, None, 80.0])
    assert_array_equal(matched("weight", cells.astype(dtype))[0]["weight"], cells)


def test_infinity_names_the_source_and_column():
    X = stack_sources({"ward": pd.DataFrame({"wt": [70, np.inf]})})
    with pytest.raises(ValueError, match="'wt' of source 'ward' holds infinity"):
        LabelMatcher().fit(X)


@pytest.mark.parametrize("label", ["AGEU", "age_type"])
def test_a_column_of_units_is_known_by_its_cells(harmonize, label):
    table = harmonize(a=pd.DataFrame({"AGE": [6, 30, 4], label: ["MONTHS", "YEARS", "YEARS"]}))
    assert_allclose(table["age"], [0.5, 30, 4])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"weight": [70, 160] * 9, "weight_units": [1, 2] * 9}, "units in 'weight_units'"),
        ({"height_ft": [5, 6] * 9, "height_in": [*range(12), *range(6)]}, "only part of it"),
        ({"age_years": range(2, 14), "age_months": range(12)}, "only part of it"),
        ({"height": [5.4, 5.11, 6.0, 5.9]}, "5 ft 4 in"),
        ({"sex (male/female)": [0, 1] * 9}, "codes 0, 1"),
        ({"sexo": ["M"] * 97 + ["H"] * 3}, "coding"),
        ({"diabetes": [0] * 97 + [-1] * 3}, "coding"),
    ],
)
def test_what_could_be_misread_is_a_doubt(table, message):
    with pytest.raises(ValueError, match=message):
        LabelMatcher(["age", "sex", "height", "weight", "diabetes"]).fit(pd.DataFrame(table))


def test_a_comma_first_seen_after_fit_is_not_guessed():
    matcher = LabelMatcher().fit(pd.DataFrame({"potassium": [4.1, 3.9]}))
    with pytest.warns(UserWarning, match="could not read"):
        assert_array_equal(
            matcher.transform(pd.DataFrame({"potassium": ["4,100", "4,1"]}))["potassium"], [NAN, 4.1]
        )


def test_a_source_with_decimal_commas_has_dots_for_thousands():
    table = pd.DataFrame({"ferritin": ["1.250", "340", "88"], "potassium": ["4,1", "3,9", "5"]})
    assert_array_equal(LabelMatcher().fit_transform(table)["ferritin"], [1250, 340, 88])


def test_missing_value_codes_that_would_be_possible_values(adults):
    inches = np.append((adults()["height"] / 2.54).round(), [99] * 3)
    assert matched("height", inches)[0]["height"].isna().sum() == 3
    lipids = np.append(np.random.default_rng(0).lognormal(5, 0.7, 300).round(), [999] * 10)
    assert matched("triglycerides", lipids)[0]["triglycerides"].isna().sum() == 10


def test_a_unit_column_may_hold_ucum_codes(harmonize):
    table = pd.DataFrame({"age": [40, 600] * 10, "age_unit": ["a", "mo"] * 10})
    assert_allclose(harmonize(a=table)["age"][:2], [40, 50])


def test_units_that_begin_with_a_digit(harmonize):
    lab = pd.DataFrame({"wbc": [7.5, 8100], "wbc_unit": ["10^9/L", "1/uL"]})
    assert_allclose(harmonize(["wbc"], lab=lab)["wbc"], [7.5, 8.1])


def test_a_smoking_status_feeds_the_flags_of_a_schema():
    table, _ = matched("smoking", ["never", "ex-smoker", "current"], schema=["current_smoker", "ever_smoker"])
    assert table.to_dict("list") == {"current_smoker": [0, 0, 1], "ever_smoker": [0, 1, 1]}


def test_a_value_column_with_a_unit_column_may_hold_text():
    X = pd.DataFrame({"weight": ["?", *map(str, range(60, 79))], "weight_unit": "kg"})
    weights = LabelMatcher().fit_transform(X)["weight"]
    assert weights.fillna(0).tolist() == [0, *range(60, 79)]


@pytest.mark.parametrize("label", ["ward", "race"])
@pytest.mark.parametrize("remark", ["Zebedee Quux lives alone", "Zebedee_Quux_alone"])
def test_a_remark_among_categories_is_unreadable_and_never_stored(label, remark):
    X = pd.DataFrame({label: ["white", "east", "coronary care unit"] * 10 + ["east", remark]})
    matcher = LabelMatcher()
    out = matcher.fit_transform(X)
    assert out[label].notna().tolist() == [True] * 31 + [False]
    assert matcher.report()["n_unreadable"].tolist() == [1]
    assert b"zebedee" not in pickle.dumps(matcher).lower()


@pytest.mark.parametrize("dates", [pd.date_range("2001", periods=40), ["3/4/2001", "5/6/2002"] * 20])
def test_dates_under_the_label_of_a_condition_are_dropped(dates):
    assert list(LabelMatcher().fit_transform(pd.DataFrame({"age": range(30, 70), "stroke": dates}))) == [
        "age"
    ]


def test_a_number_may_be_padded_with_a_separator_character():
    assert LabelMatcher().fit_transform(pd.DataFrame({"age": ["61\x1c", "47"]}))["age"].tolist() == [61, 47]


CELL_PIECES = [*"0159.,:/'+-<e \x1c\xa0٣５⁹", "99", ":30", "kg", "M", "Mar", "yes"]


@given(st.lists(st.lists(st.sampled_from(CELL_PIECES), max_size=5).map("".join), min_size=1, max_size=4))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_any_cells_fit_and_give_a_row_the_same_values_alone(cells):
    cells = cells * 5
    X = pd.DataFrame({"age": range(30, 30 + len(cells)), "weight": cells, "smoker": cells, "duration": cells})
    matcher = LabelMatcher()
    table = matcher.fit_transform(X)[list(matcher.fields_)]
    assert matcher.transform(X[:1])[list(table)].equals(table[:1])
