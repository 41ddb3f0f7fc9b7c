"""Durations that are written with a colon are kept, and so is a real 99."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skmedtx import LabelMatcher, make_harmonizer, stack_sources

CELLS = ["7:30", "6:15", "8:00", "5:45"] * 10
AMOUNTS = np.array([7.5, 6.25, 8, 5.75] * 10)
WITH_SECONDS = [f"{cell}:00" for cell in CELLS]
AGES = list(range(30, 70))


def fitted(label, cells, **options):
    X = stack_sources({"a": pd.DataFrame({"age": AGES, label: cells})})
    harmonizer = make_harmonizer(**options)
    return X, harmonizer, harmonizer.fit_transform(X)


@pytest.mark.parametrize(
    ("label", "cells", "field", "unit"),
    [
        ("Sleep duration (hh:mm)", CELLS, "sleep_duration", "h"),
        ("Sleep duration", CELLS, "sleep_duration", "h"),
        ("Exercise duration (mm:ss)", CELLS, "exercise_duration", "min"),
        ("Operation duration", WITH_SECONDS, None, "h"),
        ("dialysis_duration_hh_mm", CELLS, None, "h"),
        ("Dialysis hours", CELLS, None, "h"),
        ("Run (mm:ss)", CELLS, None, "min"),
        ("Run (mm:ss)", WITH_SECONDS, None, None),
        ("Scan duration (min)", CELLS, None, "min"),
        ("Operation duration", CELLS, None, None),
        ("OP-Dauer", CELLS, None, None),
        ("Exercise duration", CELLS, None, None),
    ],
)
def test_a_duration_is_kept_in_the_unit_that_is_settled(label, cells, field, unit):
    X, harmonizer, table = fitted(label, cells)
    matcher, name = harmonizer["labelmatcher"], field or label
    assert_allclose(table[name], AMOUNTS)
    assert matcher.fields_[name].get("unit", unit if field else None) == unit
    assert harmonizer.transform(X[1:2])[name].tolist() == [6.25]
    again = make_harmonizer().set_params(labelmatcher__mapping=matcher.mapping_)
    assert_allclose(again.fit_transform(X)[name], AMOUNTS)


def test_a_description_can_say_that_it_is_a_duration():
    assert_allclose(fitted("q7", CELLS, codebooks={"a": {"q7": "Duration of dialysis"}})[2]["q7"], AMOUNTS)


def test_a_lone_row_is_no_titre_and_a_bare_number_no_duration():
    X, harmonizer, _ = fitted("Sleep duration (hh:mm)", CELLS)
    for source in ("a", "new"):
        row = X[:1].assign(**{"Sleep duration (hh:mm)": "1:30", "source": source})
        assert harmonizer["labelmatcher"].transform(row)["sleep_duration"].tolist() == [1.5]
    with pytest.warns(UserWarning, match="Sleep duration"):
        assert (
            harmonizer.transform(X[:1].assign(**{"Sleep duration (hh:mm)": 20}))["sleep_duration"]
            .isna()
            .all()
        )


@pytest.mark.parametrize("label", ["arrival", "Arrival time (hh:mm)", "Start time (hrs)", "Sleep time"])
@pytest.mark.parametrize("seconds", ["", ":00"])
def test_a_time_of_day_is_dropped(label, seconds):
    cells = [cell + seconds for cell in ["22:30", "23:15", "21:00", "22:45"] * 10]
    assert list(fitted(label, cells)[2].select_dtypes("number")) == ["age"]


@pytest.mark.parametrize("label", ["RPR", "Titre at 48 hours"])
def test_a_titre_is_no_duration(label):
    assert fitted(label, ["1:16", "1:32"] * 20)[2][label].tolist() == [16, 32] * 20


def test_durations_in_no_sure_unit_are_not_pooled():
    a = pd.DataFrame({"age": AGES, "Operation duration": CELLS})
    b = pd.DataFrame({"weight": np.add(AGES, 30), "operation_duration": CELLS})
    table = make_harmonizer().fit_transform(stack_sources({"a": a, "b": b}))
    assert table[["Operation duration", "operation_duration"]].count().tolist() == [40, 40]


PULSES = list(range(58, 90)) * 6
STAYS = [1, 2, 3, 3, 4, 4, 5, 6, 8, 14] * 10


@pytest.mark.parametrize(
    ("label", "others", "n_rows", "is_kept"),
    [
        ("heart_rate", PULSES, 6, True),
        ("heart_rate", PULSES, 40, False),
        ("heart_rate", list(range(45, 70)) * 6, 6, False),
        ("age", PULSES, 6, False),
        ("length_of_stay", STAYS, 1, True),
        ("length_of_stay", STAYS, 6, False),
        ("length_of_stay", [1, 2, 3, 4, 5, 6] * 20, 1, False),
    ],
)
def test_a_plausible_99_is_a_value(label, others, n_rows, is_kept):
    table = LabelMatcher().fit_transform(pd.DataFrame({label: others + [99] * n_rows}))
    assert (table[label] == 99).any() == is_kept


def test_a_plausible_99_is_a_code_in_a_table_that_uses_it():
    grades = [1, 2, 3] * 64 + [99] * 6
    X = pd.DataFrame({"heart_rate": PULSES + [99] * 6, "yy": grades, "zz": grades})
    assert LabelMatcher().fit_transform(X)["heart_rate"].isna().sum() == 6


def test_a_bare_number_among_durations_is_in_the_labels_unit():
    label = "Dialysis duration (h)"
    X, harmonizer, table = fitted(label, ["7:30", "6:15", "8", "5:45"] * 10)
    assert_allclose(table[label], AMOUNTS)
    assert_allclose(harmonizer["labelmatcher"].transform(X[:4].assign(source="new"))[label], AMOUNTS[:4])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("n_rows", [40, 4])
@pytest.mark.parametrize(
    ("cells", "is_pooled"),
    [
        (CELLS[::-1], True),
        (["450:00", "375:30"] * 20, False),
        (WITH_SECONDS, False),
        ([450, 375] * 20, False),
    ],
)
def test_a_site_whose_durations_are_on_another_scale_leaves_its_format(cells, is_pooled, n_rows):
    usual = pd.DataFrame({"age": AGES, "qa": AGES, "qb": AGES, "qc": AGES, "Operation duration": CELLS})
    other = usual.assign(**{"Operation duration": cells})[:n_rows]
    table = LabelMatcher().fit_transform(stack_sources({"a": usual, "b": usual, "c": other}))
    assert table["Operation duration"].count() == 80 + is_pooled * n_rows
    assert table.filter(like="Operation").select_dtypes("number").notna().sum(axis=1).eq(1).all()
