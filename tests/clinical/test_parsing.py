"""The rules for numbers, missing values, typos and spelling that every reader shares."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skmedtx import LabelMatcher, NoteParser, read_table
from skmedtx.clinical._parsing._answers import means_healthy, yes_or_no
from skmedtx.clinical._parsing._dates import is_date
from skmedtx.clinical._parsing._digits import decimal_marks, plain_number, split_number
from skmedtx.clinical._parsing._missing import (
    is_missing_marker,
    missing_categories,
    missing_codes,
    program_markers,
)
from skmedtx.clinical._parsing._numbers import read_number
from skmedtx.clinical._parsing._spelling import common_spelling
from skmedtx.clinical._parsing._typos import TypoCorrector, is_safe_typo, nearest_typos, typo_score


@pytest.mark.parametrize(
    ("number", "marks"),
    [
        ("1,234", ".,"),
        ("1 234", ".,"),
        ("0,234", ","),
        ("1234,567", ","),
        ("1 234,567", ","),
        ("1,234,567", "."),
        ("2,50,000", "."),
        ("-.5e-3", "."),
        ("5.", "."),
        ("1.020,", ""),
        ("1,020.", ""),
        ("1,23,4", ""),
        ("", ""),
    ],
)
def test_the_decimal_marks_that_a_number_allows(number, marks):
    assert "".join(decimal_marks(number)) == marks


@given(st.text("0123456789.,' <~-+ekg", max_size=20))
def test_a_numbers_parts_join_up_again(text):
    parts = split_number(text)
    assert parts is None or "".join(parts) == text


@pytest.mark.parametrize(("text", "value"), [(" -1.25 ", -1.25), ("1.2345", 1.2345), ("1.234", None)])
def test_a_plain_number_needs_no_column(text, value):
    assert plain_number(text) == value


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("1.234", ",", ((1234,), None, False, "?")),
        ("1,234", ".", ((1234,), None, False, "?")),
        ("120/80", ".", ((120, 80), None, False, None)),
        ("120/80 mmHg", ".", ((120, 80), "mmHg", False, None)),
        ("1.234", ".", ((1.234,), None, False, "?")),
        ("2.5", ",", ((2.5,), None, False, ".")),
        ("1.020,", ".", ((1.02,), None, False, "?")),
        ("'12", ".", ((12,), None, False, None)),
        ("~12", ".", ((12,), None, False, None)),
        (">= 12", ".", ((12,), None, True, None)),
        ("90+", ".", ((90,), None, True, None)),
        ("5 L", ".", ((5,), "L", False, None)),
        ("5 H", ".", ((5,), None, False, None)),
        ("5 mg/dl (H)", ".", ((5,), "mg/dL", False, None)),
        ("7.1 10⁹/L", ".", ((7.1,), "10^9/L", False, ".")),
        ("37ºC", ".", ((37,), "degC", False, None)),
        ("38+4", ".", ((270,), "day", False, None)),
        ("7 LB 2 OZ", ".", ((114,), "oz", False, None)),
        ("2y 3m", ".", ((27,), "month", False, None)),
    ],
)
def test_what_a_cell_says(text, decimal, expected):
    assert read_number(text, decimal) == expected


@pytest.mark.parametrize("text", ["<>5", "120/80 left", "5'12", "72 1/min", "1" * 65, "1e999", "1.2.3", "kg"])
def test_a_cell_that_is_no_number(text):
    assert read_number(text) is None


@pytest.mark.parametrize("text", ["2020-03-04", "4/3/20", "4 mar 2020", "mar 4, 2020", "14:30"])
def test_dates_and_times(text):
    assert is_date(text)
    assert not is_date("120/80")


@pytest.mark.parametrize("written", ["1,234.5", "1.234,5", "1234,5"])
def test_files_cells_and_notes_read_a_number_alike(written, tmp_path):
    path = tmp_path / "labs.csv"
    path.write_text(f"id;ferritin\n1;{written}\n2;{written}\n")
    cells = pd.DataFrame({"ferritin": [written, written]})
    tables = [
        read_table(path),
        LabelMatcher(["ferritin"]).fit_transform(cells),
        NoteParser({"ferritin": {"unit": "ng/mL"}}).fit_transform([f"Ferritin {written} ng/mL."]),
    ]
    assert [table["ferritin"].iloc[0] for table in tables] == pytest.approx([1234.5] * 3)


def test_answers():
    assert [yes_or_no(cell) for cell in (" YES ", "'neg'", "maybe")] == [True, False, None]
    assert means_healthy("Normal")


def test_only_what_programs_write_is_missing_in_a_file():
    assert all(map(is_missing_marker, (" N/A", "#DIV/0!", "Not  done", "-")))
    assert {"n/a", "#div/0!"} <= program_markers()
    assert not {"not done", "-"} & program_markers()


def spread(low, high, rows=100):
    return np.linspace(low, high, rows).tolist()


@pytest.mark.parametrize(
    ("others", "code", "rows", "missing"),
    [
        # Among few values a code must be many times the greatest.
        (spread(1, 12, 29), 99, 2, True),
        (spread(1, 13, 29), 99, 2, False),
        (spread(1, 13, 30), 99, 2, True),
        (spread(150, 190, 4), 999, 1, False),
        (spread(150, 190, 5), 999, 1, True),
        # Far above the rest.
        (spread(18, 62), 99, 2, True),
        (spread(18, 65), 99, 2, False),
        (spread(80, 85), 99, 2, True),
        (spread(82, 87), 99, 2, False),
        (spread(20, 32), 99, 1, True),
        (spread(20, 34), 99, 1, False),
        (spread(400, 490), 999, 1, True),
        (spread(400, 510), 999, 1, False),
        # A spike.
        (spread(18, 75), 99, 5, True),
        (spread(18, 75), 99, 4, False),
        (spread(18, 75, 1000), 99, 10, True),
        (list(range(30, 94)) * 5, 99, 6, True),
        (list(range(30, 96)) * 5, 99, 6, False),
        (list(range(0, 95, 5)) * 5, 99, 20, False),
        (list(range(60, 130, 2)) * 5, 99, 25, True),
        (list(range(60, 130, 2)) * 5, 99, 24, False),
        (list(range(80, 99)), 99, 200, False),
        ([*np.arange(96.1, 102, 0.2), *[97, 98, 100] * 9], 99, 30, False),
        (spread(5, 1200), 999, 10, True),
        (spread(5, 1200), 999, 9, False),
        # Codes that no list has.
        (spread(20, 90), 555, 5, True),
        (spread(20, 90), 555, 4, False),
        (spread(20, 400), 555, 5, False),
        (spread(20, 90), 365, 50, False),
        (spread(20, 90), 5000, 5, True),
        (spread(100, 105), 0, 50, False),
        (list(range(11)) * 3, -3, 5, True),
        (list(range(11)) * 3, -3, 4, False),
        (list(range(0, 50, 10)) * 3, -10, 5, False),
        # Negative codes.
        (spread(0, 5), -9, 2, True),
        (spread(0, 5), -9, 1, False),
        (spread(0, 500), -77, 1, True),
        (spread(-20, 15), -99, 1, True),
        (spread(-20, 25), -99, 1, False),
        (spread(0, 5), -1, 2, True),
        (spread(0, 5), -1, 1, False),
        (spread(-3, 5), -1, 2, False),
        ([0, 1] * 20, -1, 2, False),
        ([], 999, 3, False),
    ],
)
def test_a_code_is_judged_against_its_column(others, code, rows, missing):
    values, counts = np.unique([*others, *[float(code)] * rows], return_counts=True)
    assert missing_codes(values, counts) == ([code] if missing else [])


@pytest.mark.parametrize(
    ("cells", "lowest", "expected"),
    [
        ([-9, -3, 0, 4], 1, [-9, 0]),
        ([-9, 0, 4], 0, [-9]),
        ([-9, 0, 4], -20, []),
        ([-1, -1, 0, 2, 4], -20, []),
        ([0, 2, 4, 999], -20, [999]),
        ([], 1, []),
    ],
)
def test_a_code_that_the_quantity_cannot_have(cells, lowest, expected):
    assert missing_codes(*np.unique(np.array(cells, float), return_counts=True), lowest) == expected


def test_a_code_is_found_in_float32():
    values = np.array([4, 5, 99.9], np.float32).astype(float)
    assert missing_codes(values, np.ones(3, int)) == [values[-1]]


@pytest.mark.parametrize(
    ("categories", "expected"),
    [
        ([1, 2, 7, 9, 99], [7, 9, 99]),
        ([0, 1, 2, 3, 4, 5, 6, 9], [9]),
        ([0, 1, 2, 3, 4, 5, 6, 8], []),
        ([1, 2, 9, 10], []),
        ([8, 9], []),
        ([-1, 0, 1], [-1]),
        ([-1, 1, 9], [9]),
    ],
)
def test_codes_among_categories(categories, expected):
    values = np.array(categories, float)
    assert sorted(missing_categories(values, np.full(len(values), 20))) == expected


@pytest.mark.parametrize(
    ("typed", "word", "score"),
    [
        ("albumen", "albumin", 0.9),
        ("sodum", "sodium", 0.9),
        ("sodiam", "sodium", 0.72),
        ("plse", "pulse", 0.72),
        ("iren", "iron", 0),
        ("kreatinine", "creatinine", 0),
        ("vitaminb2", "vitaminb12", 0),
        ("trigliceride", "triglyceride", 0.9),
        ("cretinin", "creatinine", 0.86),
        ("cretnin", "creatinine", 0),
        ("bilrubn", "bilirubin", 0),
        ("limfoma", "lymphoma", 0),
        ("lymf", "lymph", 0),
        ("lymfoma", "lymphoma", 0.9),
        ("hypotension", "hypertension", 0),
        ("hypertnsin", "hypertension", 0.86),
    ],
)
def test_typo_scores(typed, word, score):
    assert typo_score(typed, word) == score


def test_two_changed_letters_make_another_word():
    assert typo_score("haptoglobin", "haemoglobin") == 0
    assert typo_score("heamoglboin", "haemoglobin") > 0


@pytest.mark.parametrize(
    ("typed", "word", "safe"),
    [
        ("astham", "asthma", False),
        ("atshma", "asthma", True),
        ("sodum", "sodium", True),
        ("stoke", "stroke", False),
        ("strike", "stroke", False),
        ("plse", "pulse", False),
        ("insuln", "insulin", True),
        ("diabetis", "diabetes", True),
        ("diabtees", "diabetes", True),
        ("diaetes", "diabetes", True),
        ("dysphasia", "dysphagia", False),
        ("creatimine", "creatinine", True),
        ("cretinin", "creatinine", False),
        ("kreatinine", "creatinine", False),
        ("exercised", "exercise", False),
    ],
)
def test_typos_that_need_no_other_evidence(typed, word, safe):
    assert is_safe_typo(typed, word) == safe


def test_a_corrector_leaves_a_known_word_alone():
    corrector = TypoCorrector(["diabetes", "diabetis", "insulin"])
    typed = ["diabetis", "insuln", "insular", ""]
    assert [corrector.correct(word) for word in typed] == ["diabetis", "insulin", "insular", ""]
    assert nearest_typos("albumen", ["albumin", "alumin", "sodium"]) == [("albumin", 0.9)]


@pytest.mark.parametrize(
    ("british", "american"),
    [
        ("haemoglobin", "hemoglobin"),
        ("anaemia", "anemia"),
        ("naevi", "nevi"),
        ("oedema", "edema"),
        ("dyspnoeic", "dyspneic"),
        ("tumours", "tumors"),
        ("hospitalised", "hospitalized"),
        ("leucocyte", "leukocyte"),
    ],
)
def test_british_and_american_spellings_are_one(british, american):
    assert common_spelling(british) == common_spelling(american)


@pytest.mark.parametrize("word", ["haem", "shoes", "sleephours", "diaetes"])
def test_other_words_keep_their_spelling(word):
    assert common_spelling(word) == word
