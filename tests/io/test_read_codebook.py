import csv
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skmedtx.clinical import Codebook
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize import LabelMatcher
from skmedtx.io import read_codebook
from skmedtx.io._codebook import _rows

SEXES = ((1, "male"), (2, "female"))
DOWNLOADED = [
    *("Variable / Field Name", "Form Name", "Section Header", "Field Type", "Field Label"),
    *("Choices, Calculations, OR Slider Labels", "Field Note", "Matrix Group Name"),
]
FROM_API = [
    *("field_name", "form_name", "section_header", "field_type", "field_label"),
    *("select_choices_or_calculations", "field_note", "matrix_group_name"),
]
FIELDS = [
    ["intro", "entry", "", "descriptive", "Welcome", "", "", ""],
    ["gen", "entry", "", "radio", "<p><b>Sex</b>&nbsp;at birth</p>", "1, male | 2, female", "", ""],
    ["cr", "entry", "", "text", "Creatinine", "", "in µmol/L", ""],
    ["bm", "entry", "", "calc", "BMI", "round([w]/[h]^2, 1)", "Leave blank if unsure", ""],
    ["htn", "entry", "", "yesno", "Hypertension?", "", "", ""],
    ["hx", "entry", "", "checkbox", "History", "1, Stroke, any | -9, Unknown | B, Asthma", "", ""],
    ["f1", "entry", "Family history", "radio", "Gout", "1, Yes | 0, No", "", "family"],
    ["f2", "entry", "", "radio", "Stroke", "1, Yes | 0, No", "", "family"],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("dictionaries") / "dictionary.csv"

    def read(rows, sep=","):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter=sep).writerows(rows)
        return read_codebook(path)

    return read


def test_a_redcap_forms_status_suggests_no_concept(read):
    codebooks = {"trial": read([DOWNLOADED, *FIELDS])}
    export = pd.DataFrame({"entry_complete": [0, 1, 2] * 10, "source": "trial"})
    assert LabelMatcher(codebooks=codebooks).fit(export).report()["suggestion"].isna().all()


@pytest.mark.parametrize("header", [DOWNLOADED, FROM_API])
def test_a_redcap_dictionary_describes_the_columns_of_its_export(read, header):
    codebook = read([header, *FIELDS])
    assert set(codebook) == {
        *("gen", "cr", "bm", "htn", "hx___1", "hx____9", "hx___b", "f1", "f2", "entry_complete")
    }
    assert (codebook["gen"].description, codebook["gen"].codes) == ("Sex at birth", SEXES)
    assert (codebook["cr"].unit, codebook["bm"].unit, codebook["bm"].codes) == ("µmol/L", None, ())
    assert dict(codebook["htn"].codes) == {1: "Yes", 0: "No"}
    assert codebook["hx___1"].description == "History (choice=Stroke, any)"
    assert codebook["f2"].description == "Family history: Stroke"


@pytest.mark.parametrize(
    "written",
    [
        *("1=male; 2=female", "1 = male, 2 = female", "1=male 2=female", "1: male | 2: female"),
        *("1, male | 2, female", "1 - male\n2 - female", "1. male\n2. female", "1 male, 2 female"),
        *("male=1, female=2", "male (1), female (2)", "(1=male, 2=female)", '1 "male", 2 "female"'),
        *("1=male/2=female", "1-male, 2-female", "01=male;02=female"),
    ],
)
def test_codes_are_read_however_they_are_typed(read, written):
    assert read([["Variable", "Coding"], ["v", written]])["v"].codes == SEXES


@pytest.mark.parametrize(
    ("written", "codes"),
    [
        *((text, {}) for text in ("18-90", "0 to 10", "0, 1", "18 years or more", "yes, no", "Range: 1-5")),
        ("1=<40, 2=40-59, 3=>=60", {1: "<40", 2: "40-59", 3: ">=60"}),
        ("0=No, never; 1=Yes, type 1; 2=Yes, type 2", {0: "No, never", 1: "Yes, type 1", 2: "Yes, type 2"}),
        ("M=male, F=female", {"M": "male", "F": "female"}),
        ("M=1, F=2", {1: "M", 2: "F"}),
    ],
)
def test_ranges_are_no_codes_and_labels_keep_their_own_numbers(read, written, codes):
    assert dict(read([["name", "values"], ["v", written]])["v"].codes) == codes


@pytest.mark.parametrize(
    ("written", "codes"),
    [
        ("-9, -8", (-9, -8)),
        ("97-99", (97, 98, 99)),
        ("9=not asked", (9,)),
        ("UNK", ("UNK",)),
        ("4%", ()),
        ("9.99E+02", (999,)),
    ],
)
def test_missing_codes(read, written, codes):
    assert read([["name", "missing values"], ["v", written]])["v"].missing == codes


def test_a_count_of_missing_values_is_no_code(read):
    rows = [["name", "label", "missing"], ["a", "Age", "0"], ["b", "Sex", "1"], ["c", "Weight", "37"]]
    assert not any(entry.missing for entry in read(rows).values())
    assert read([["name", "label", "missing codes"], *rows[1:]])["c"].missing == (37,)


def test_codes_may_have_a_row_each_under_titles(read):
    rows = [["Trial dictionary"], [], ["Variable", "Label", "Value", "Value label"], ["Demography"]]
    rows += [["v", "Sex", "1", "male"], ["", "", "2", "female"], ["w", "Age", "", ""]]
    assert read(rows) == Codebook({"v": {"description": "Sex", "codes": SEXES}, "w": "Age"})
    listed = [["Variable", "Value", "Label"], ["v", "1", "male"], ["v", "2", "female"]]
    assert read(listed) == Codebook({"v": {"codes": SEXES}})


def test_a_workbooks_sheets_add_up_and_contradictions_are_left_out(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["age", "sex"])
    sheets = {
        "variables": [["Name", "Label"], ["v", "Sex"], ["w", "Weight"]],
        "values": [["Name", "Code", "Meaning"], ["v", 1, "male"], [None, 2, "female"]],
        "other": [["Name", "Label"], ["w", "Waist"]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    with pytest.warns(DataWarning, match=r"\['w'\]"):
        assert read_codebook(tmp_path / "book.xlsx") == Codebook(
            {"v": {"description": "Sex", "codes": SEXES}}
        )
    assert read_codebook(tmp_path / "book.xlsx", sheet="other")["w"].description == "Waist"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["age", "sex"], ["54", "m"]], "no data dictionary"),
        ([["name", "label"], ["v", "Age"], ["v", "Sex"]], "second description for 'v', on line 3"),
        ([["name", "label"], ["v", "Age", "years"]], "line 2 has 3 cells"),
        ([["name", "codes"], ["v", "1=yes, 1=no"]], "both 'yes' and 'no'"),
        ([FROM_API, ["v", "f", "", "radio", "Sex", "male | female", "", ""]], "choices of 'v', on line 2"),
    ],
)
def test_a_bad_dictionary_is_refused_with_its_cause(read, rows, cause):
    with pytest.raises(ValueError, match=rf"dictionary\.csv.*{cause}"):
        read(rows)


def test_a_dictionary_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(_rows, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="the limit is 10"):
        read([["name", "label"], ["v", "Age"]])


WORDS = st.sampled_from(["Age", "Weight, at entry", 'The "usual" dose', "Größe", "Type 2", "Yes"])
ENTRY = st.fixed_dictionaries({"description": WORDS, "codes": st.dictionaries(st.integers(-9, 99), WORDS)})


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(ENTRY, min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_a_written_codebook_reads_back(read, entries, sep):
    codebook = Codebook({f"v{number}": entry for number, entry in enumerate(entries)})
    rows = [
        [name, entry.description, "; ".join(f"{code}={label}" for code, label in entry.codes)]
        for name, entry in codebook.items()
    ]
    assert read([["name", "description", "codes"], *rows], sep) == codebook
    assert Codebook(json.loads(json.dumps(codebook.to_dict()))) == codebook


def test_a_column_is_found_by_name_in_any_case_or_by_a_description_of_its_own():
    codebook = Codebook({"WT": "Weight", "a": "Other", "b": "Other"}) | {"ht": "Height"}
    assert codebook.find("wt") is codebook.find("Weight") is codebook["WT"]
    assert codebook.find("Other") is None
    with pytest.raises(ValueError, match="entry for 'v'"):
        Codebook({"v": {"units": "kg"}})


def read_typed(tmp_path, content):
    (tmp_path / "typed.csv").write_text(content)
    return read_codebook(tmp_path / "typed.csv")


@pytest.mark.parametrize("codes", ["1 Male 2 Female", "(1) Male (2) Female", "Male = 1 Female = 2"])
def test_codes_may_have_only_spaces_between_them(tmp_path, codes):
    assert read_typed(tmp_path, f"name,codes\nv1,{codes}\n")["v1"].codes == ((1, "Male"), (2, "Female"))


def test_a_description_after_the_value_is_that_values_label(tmp_path):
    codebook = read_typed(tmp_path, "Variable,Label,Value,Description\nv1,Sex,1,Male\n,,2,Female\n")
    assert codebook.to_dict() == {"v1": {"description": "Sex", "codes": [[1, "Male"], [2, "Female"]]}}


@pytest.mark.parametrize(
    "content",
    [
        "Variable,Description\nFamily history,\nv1,Stroke\nv9,\nv2,Gout\nExamination,\nv3,Weight\n",
        "Section,Variable,Description\nFamily history,v1,Stroke\n,v2,Gout\nExamination,v3,Weight\n",
    ],
)
def test_a_plain_sheets_section_about_relatives_stays_in_its_descriptions(tmp_path, content):
    descriptions = [entry.description for entry in read_typed(tmp_path, content).values()]
    assert descriptions == ["Family history: Stroke", "Family history: Gout", "Weight"]


@pytest.mark.parametrize("total", ["Total,,,,22", ",Total,,,22", ",,Total,22,", "Total,2 variables,,,"])
def test_a_row_of_totals_is_no_column_and_no_code(tmp_path, total):
    content = f"name,label,value,value label,n\nv1,Sex,1,male,10\n,,2,female,12\n{total}\ntotal,Score,,,22\n"
    expected = {"v1": {"description": "Sex", "codes": SEXES}, "total": "Score"}
    assert read_typed(tmp_path, content) == Codebook(expected)


@pytest.mark.parametrize(
    ("rows", "missing"),
    [
        ("a,Age,3\nb,Sex,0\nTotal,,", [(), ()]),
        ("a,Age,3\nb,Sex,\nc,Weight,41", [(), (), ()]),
        ("a,Glucose,0\nb,Sex,\ntotal,,999", [(0,), (), (999,)]),
    ],
)
def test_counts_of_missing_values_are_no_codes(tmp_path, rows, missing):
    codebook = read_typed(tmp_path, f"name,label,missing\n{rows}\n")
    assert [entry.missing for entry in codebook.values()] == missing


@given(st.lists(st.sampled_from([*"=:,;|()- \n", "1", "2", "-9", "yes", "M", "to", "9.5"]), max_size=12))
@settings(max_examples=60)
def test_any_list_of_codes_gives_a_codebook_or_a_plain_error(read, pieces):
    try:
        outcome = "v" in read([["name", "label", "codes", "missing"], ["v", "Sex", *["".join(pieces)] * 2]])
    except ValueError as error:
        outcome = str(error).startswith("Can't read")
    assert outcome
