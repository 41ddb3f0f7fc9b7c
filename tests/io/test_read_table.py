import csv
import datetime
import json
import warnings

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from skmedtx import read_table
from skmedtx.exceptions import AmbiguousDataError, DataWarning, DoubtWarning

CLEAN = """\
id,name,age,weight,pain
001,José Muñoz,54,81.5,None
002,"Lee, Ann",61,,NA
013,Bo,47,1064.25,mild
"""
EXPECTED = pd.DataFrame(
    {
        "id": ["001", "002", "013"],
        "name": ["José Muñoz", "Lee, Ann", "Bo"],
        "age": [54, 61, 47],
        "weight": [81.5, np.nan, 1064.25],
        "pain": ["None", "NA", "mild"],
    }
)
HEADER, _, ROWS = CLEAN.partition("\n")
GERMAN = "id;name;age;weight;pain\n001;José Muñoz;54;81,5;None\n002;Lee, Ann;61;;NA\n013;Bo;47;1064,25;mild\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "ward.csv"

    def read(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "ward.xlsx")
        return tmp_path / "ward.xlsx"

    return workbook


SAME_TABLE = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "decimal comma": GERMAN,
    "thousands point": GERMAN.replace("1064", "1.064"),
    "thousands space": GERMAN.replace("1064", "1\u202f064"),
    "thousands comma": CLEAN.replace("1064.25", '"1,064.25"'),
    "quoted decimal comma": CLEAN.replace("81.5", '"81,5"').replace("1064.25", '"1064,25"'),
    "tabs": GERMAN.replace(";", "\t"),
    "bars": GERMAN.replace(";", "|"),
    "padded": GERMAN.replace(";", " ; "),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Ward 3, spring\n\n" + CLEAN,
    "padded title": "Ward 3,,,,\n,,,,\n" + CLEAN,
    "export details": "Exported:,2021-05-11\nBy:,lab\n" + CLEAN,
    "comment": "# age, weight, pain, name, id\n" + CLEAN,
    "group names": "Patient,,Measures,,Other\n" + CLEAN,
    "blank rows": CLEAN.replace("\n002", "\n\n,,,,\n,,,,\n  \n002") + ",,,,\n\n",
    "separator ends each line": CLEAN.replace("\n", ",\n"),
    "separator ends each row": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "separator ends the header": HEADER + ",\n" + ROWS,
    "separator ends one row": CLEAN.replace("mild", "mild,,"),
    "header again": CLEAN.replace("\n013", f"\n\ufeff{HEADER}\n013"),
    "missing marker": CLEAN.replace("61,,", "61,n/a,"),
    "spreadsheet error": CLEAN.replace("61,,", "61,#REF!,"),
    "nul and end marks": CLEAN.replace("Bo", "B\0o") + "\x1a",
    "long preamble": "Exported\n" * 9 + "\n" + CLEAN,
    "title as wide as the table": "Ward,of,the,north,wing\n\n" + CLEAN,
    "label on two lines": CLEAN.replace("weight", '"weight\n"').replace("name", '" name"'),
    "no-break space": CLEAN.replace("José M", "José\xa0M"),
    "wide digits": CLEAN.replace("54", "５４"),
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_each_way_of_saving_gives_the_same_table(read, form):
    assert_frame_equal(read(SAME_TABLE[form]), EXPECTED)


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("creatinine (µmol/L)", "cp1252"), ("température °C", "cp1252"), ("возраст пациента", "cp1251")],
)
def test_a_code_page_is_found_and_named(read, label, encoding):
    content = f"{label};n\n88;1\n".encode(encoding)
    with pytest.warns(DoubtWarning, match=encoding):
        assert list(read(content)) == [label, "n"]
    with warnings.catch_warnings(action="error"):
        assert list(read(content, encoding=encoding)) == [label, "n"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a;b\n1.234;1\n2.500;2\n", r"\['a'\].*decimal="),
        ('a,b\n"1,234",1\n12,2\n', r"\['a'\].*decimal="),
        ("a;b\n1.020;81,5\n1.015;70\n", r"\['a'\].*decimal="),
        ("a;b\n<1.234;1\n2.500 mg;2\n", r"\['a'\].*decimal="),
        ("age,bp,bp\n1,2,3\n", r"labelled \['bp'\]"),
        ("63,1,secret\n41,0,b\n", "line 1 looks like data.*names="),
        ("neg,54,80\n3,61,70\n4,47,60\n", "line 1 looks like data"),
        ("male,yes\nmale,no\nfemale,yes\n", "line 1 looks like data"),
        ("P01,Ann,cough\nP02,Bo,fever\nP13,Cy,rash\n", "line 1 looks like data"),
        ("Ann,yes,Leeds\nBo,no,York\nCy,no,Hull\n", "line 1 looks like data"),
        ("Tis,f,Ann\nT1,m,Bo\nT2,f,Cy\nT1,m,Di\nT2,m,Ed\n", "line 1 looks like data"),
        ("Ann,f,Leeds\nBo,m,York\nCy,f,Hull\n", "line 1 looks like data"),
        ("a,b,c\n1,2,3\n4,secret\n7,8,9\n", "line 3 has 2 cells.*short_rows"),
        ('a,b,c\n1,"x,y",3\n4,secret\n7,8,9\n', "line 3 has 2 cells"),
        ("a,b,c\n1,2,3\n4,5,6,secret\n", "line 3 has 4 cells"),
        ("a,b\n1,81,5\n2,64,2\n", "line 2 has 3 cells"),
        ('a,b\n1,"secret\n2,x\n3,"y" z\n4,w\n', "quotation mark on line 2"),
        ('a,b\n1,x\n2,"secret\n', "quotation mark on line 3"),
        ("a,b,c\n1,2,3\n4,5,6\nTotal,7,9\n", "footer=1"),
        ("q1,q2\nYour age,Your weight\n54,80\n61,70\n", "lines 1 and 2 both look like labels"),
        ("note\nPain, left\nCough, dry\n", "line 1 or 2"),
        ("a;b\n1.015;x\n1.020,;y\n", r"\['a'\].*decimal="),
        ("a;b;c\n1.020;2.5;2,5\n", r"\['a'\].*decimal="),
        ('a,b,c\n1,"2,5",3\n4,5\n', "line 3 has 2 cells"),
        ("a,b\n1,2\n3,4\nMean,3\n\nSource: ward 3\n", "footer=2"),
        ("id,2020,2022\n1,5,6\n", "line 1 looks like data"),
        ("a,Unnamed: 2,\n1,2,3\n", "more than one column"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("<html><table><tr><td>1</td></tr></table>", "web page"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        (b"PK\x03\x04 cut short", "damaged"),
    ],
)
def test_doubt_is_an_error_that_names_the_file_and_cause_and_no_cell(read, content, cause):
    with pytest.raises(ValueError, match=f"ward.csv.*{cause}") as error:
        read(content)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b\n1.234;1\n", {"decimal": ","}, {"a": [1234], "b": [1]}),
        ("a;b\n1.234;1\n", {"decimal": "."}, {"a": [1.234], "b": [1]}),
        ("a,b\n1.020,1\n", {}, {"a": [1.02], "b": [1]}),
        ("a;b\n1,020;2,5\n", {}, {"a": [1.02], "b": [2.5]}),
        ('a,b\n"1,020",2.5\n', {}, {"a": [1020], "b": [2.5]}),
        ("a;b\n<0,5;x\n1.200;y\n72,5 kg;z\n", {}, {"a": ["<0.5", "1200", "72.5 kg"], "b": list("xyz")}),
        ('a,b\n"1,2",2.5\n3,1.5\n', {}, {"a": ["1,2", "3"], "b": [2.5, 1.5]}),
        ("a,b\n-,1\n2,2\n3,3\n", {}, {"a": ["-", "2", "3"], "b": [1, 2, 3]}),
        ("a,b\n12345678901234567,1\n", {}, {"a": ["12345678901234567"], "b": [1]}),
        ("a,b\n03/04/2021,TRUE\n1/2/2021,false\n", {}, {"a": ["03/04/2021", "1/2/2021"], "b": [True, False]}),
        ("a,b\n250.10,1\n250.1,2\n", {"as_text": ["a"]}, {"a": ["250.10", "250.1"], "b": [1, 2]}),
        ("a,b\n5'10\",1\n6'1\",2\n", {}, {"a": ["5'10\"", "6'1\""], "b": [1, 2]}),
        ('a,b\n1,"two\n\nlines ""x"""\n', {}, {"a": [1], "b": ['two\n\nlines "x"']}),
        ("1,2\n3,4\n", {"names": ["a", "b"]}, {"a": [1, 3], "b": [2, 4]}),
        ("1,5;2,5\n3,5;4,5\n", {"names": ["a", "b"]}, {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("x,x\n3,4\n", {"names": ["a", "b"]}, {"a": [3], "b": [4]}),
        ("Ward 3, spring\n\nsex,age\nm,54\n", {}, {"sex": ["m"], "age": [54]}),
        ("1,7\n3,4\n", {"header": 1}, {"1": [3], "7": [4]}),
        ("id,2020,2021\n1,5,6\n", {}, {"id": [1], "2020": [5], "2021": [6]}),
        ("id,weight\n,kg\n1,80\n", {}, {"id": [1], "weight (kg)": [80]}),
        (",a\n1,5\n2,6\n", {}, {"Unnamed: 0": [1, 2], "a": [5, 6]}),
        ("a,b\n1,2\nTotal,2\n", {"footer": 1}, {"a": [1], "b": [2]}),
        ("a,b\nPartial,2\nTotal,2\n", {"footer": 0}, {"a": ["Partial", "Total"], "b": [2, 2]}),
        ("  a    b\n  1  2.5\n 10 12.5 \n", {}, {"a": [1, 10], "b": [2.5, 12.5]}),
        ("body weight\n72 kg\n80 kg\n", {}, {"body weight": ["72 kg", "80 kg"]}),
        ("weight\n81,5\n64,2\n", {}, {"weight": [81.5, 64.2]}),
        ("a,b\n1E100,1E10\n2E200,2E10\n", {}, {"a": ["1E100", "2E200"], "b": [1e10, 2e10]}),
        ("a,b\n123456789012345,٠٧\n", {}, {"a": [123456789012345], "b": ["٠٧"]}),
        ("a,b\n5²,−2\n", {}, {"a": ["5²"], "b": [-2]}),
        ('a,b\n"2,50,000",2.5\n', {}, {"a": [250_000], "b": [2.5]}),
        ("a;b\n1,5-2,5;2,5\n", {}, {"a": ["1,5-2,5"], "b": [2.5]}),
        ("a;b\n1,2;1\nx;2\ny;3\n", {}, {"a": ["1.2", "x", "y"], "b": [1, 2, 3]}),
        ("a;b\n1,2;1\nx;2\ny;3\nz;4\n", {}, {"a": ["1,2", "x", "y", "z"], "b": [1, 2, 3, 4]}),
        ("a;b\n1.020;2,5\n", {"as_text": ["a"]}, {"a": ["1.020"], "b": [2.5]}),
        ("a,b,c\n(kg),-,-\n1,2,3\n", {}, {"a (kg)": [1], "b": [2], "c": [3]}),
        ("a,b\nhigh,high\n1,2\n3,4\n", {}, {"a": ["high", "1", "3"], "b": ["high", "2", "4"]}),
        ("a,b\n5 mg,72 kg\n1,2\n3,4\n", {}, {"a": ["5 mg", "1", "3"], "b": ["72 kg", "2", "4"]}),
        ("sex,pain\nm,mild\nsex,pain\nf,none\n", {}, {"sex": ["m", "f"], "pain": ["mild", "none"]}),
        ("sex,pain\nm,mild\n", {"names": ["sex", "pain"]}, {"sex": ["m"], "pain": ["mild"]}),
        ("a,b\nTotal,1\nPartial,2\nTotal,3\n", {}, {"a": ["Total", "Partial", "Total"], "b": [1, 2, 3]}),
        ("remark\nwell\n\nstill well\n", {}, {"remark": ["well", "still well"]}),
        ("a;b\n" + "1.020;x\n" * 9 + "1.5;x\n", {}, {"a": [1.02] * 9 + [1.5], "b": ["x"] * 10}),
        (
            "a,b\n1, 5 \n2, \n",
            {"as_text": ["a"]},
            {"a": ["1", "2"], "b": [5, pytest.approx(np.nan, nan_ok=True)]},
        ),
        ('a, b\n1, "x, ""y"""\n', {}, {"a": [1], "b": ['x, "y"']}),
        ('a,b\n1,x\n" "\n2,y\n', {}, {"a": [1, 2], "b": ["x", "y"]}),
        ("a,b\n7,1\n-07,2\n", {}, {"a": ["7", "-07"], "b": [1, 2]}),
        ("a;b\n2,5;1\n5,;2\n", {}, {"a": ["2.5", "5,"], "b": [1, 2]}),
        ("a,b\n1,x\n1-2,y\n", {}, {"a": ["1", "1-2"], "b": ["x", "y"]}),
        (",a\n0,5\n,a\n1,6\n", {}, {"Unnamed: 0": [0, 1], "a": [5, 6]}),
        ("sep=:\na:b\n1:2\n", {}, {"a": [1], "b": [2]}),
    ],
)
def test_cells_and_options(read, content, options, expected):
    assert read(content, **options).to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "override"),
    [
        ("a;b\n1.020;81,5\n", {"decimal": ","}),
        ("63,1\n41,0\n", {"names": ["column_1", "column_2"]}),
        ("q1,q2\nYour age,Your weight\n54,80\n", {"header": 2}),
        ("Ward 3\nsex,pain\nm,mild\n", {"header": 2}),
        ("a,b\n1,2\nTotal,2\n", {"footer": 1}),
        ("a,b,c\n1,2,3\n4,5\n", {"short_rows": "pad"}),
    ],
)
def test_a_doubt_carries_the_arguments_that_settle_it(read, content, override):
    with pytest.raises(AmbiguousDataError) as error:
        read(content)
    assert error.value.override == override
    assert not read(content, **override).empty


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sep": ", "}, "one ASCII character"),
        ({"names": "ab"}, "a list with a label"),
        ({"as_text": "a"}, "a list of labels"),
        ({"as_text": ["z"]}, r"as_text names \['z'\]"),
        ({"header": 0}, "counts lines from 1"),
        ({"header": 9}, "holds no labels"),
        ({"footer": -1}, "can't be -1"),
        ({"footer": 9}, "more rows than"),
        ({"sheet": 0}, "no sheets"),
    ],
)
def test_a_bad_argument_is_named(read, options, message):
    with pytest.raises(ValueError, match=message):
        read("a,b\n1,2\n", **options)


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize(
    ("first_cell", "ending", "n_rows"),
    [
        ("Ann", "Bo,\n", 2),
        ("Ann", "\nP7,\n", 2),
        ("Ann", "\n,alone\n", 2),
        ("Ann", "See page two\n", 1),
        ("Ann", "\nOne,\nTwo,\nThree,\n", 1),
        ("7", "8,61\nSee page two,\n", 2),
    ],
)
def test_a_lone_cell_at_the_end_is_a_footnote_only_if_it_is_unlike_a_patient(
    read, first_cell, ending, n_rows
):
    assert len(read(f"name,age\n{first_cell},54\n{ending}", header=1)) == n_rows


@pytest.mark.parametrize("late", ["12345678901234567", "0012"])
def test_an_identifier_after_the_first_rows_stays_whole(read, late):
    assert read("id,n\n" + "7,1\n" * 200 + f"{late},1\n")["id"].iloc[-1] == late


def test_many_distinct_quantities_take_a_decimal_point(read):
    table = read("dose;n\n" + "".join(f"{n},5 mg;1\n" for n in range(300)))
    assert table["dose"].iloc[-1] == "299.5 mg"


@pytest.mark.parametrize(
    ("content", "labels", "n_rows"),
    [
        ("a,b,c,d,e\nlow,high,,,\n1,2,3,4,5\n", list("abcde"), 2),
        ("Ward 3\nid,crp\nx,NA\ny,NA\nz,5\n", ["id", "crp"], 3),
        ("a,b\nkg,per scan\n1,2\n", ["a (kg)", "b (per scan)"], 1),
        ("name,Asthma,town\nBo,Asthma,York\nCy,,Hull\n", ["name", "Asthma", "town"], 2),
        ("id,smoker,town\nP1,smoker,York\nP2,never,Hull\n", ["id", "smoker", "town"], 2),
        ("Q1,No\nA1,P7\nA2,P8\n", ["Q1", "No"], 2),
        ("w,kg;h,cm;n\n" + "70,5;170,5;1\n" * 6, ["w,kg", "h,cm", "n"], 6),
        ("Ward 3, spring\nw;h;n\n" + "70,5;170,5;1\n" * 6, ["w", "h", "n"], 6),
        ("id,drugs\n" + "1,a;b\n" * 6, ["id", "drugs"], 6),
        ("a,b\nkg,cm\n1,2\n", ["a (kg)", "b (cm)"], 1),
        ("#,a,b\n,kg,cm\n1,80,170\n", ["#", "a (kg)", "b (cm)"], 1),
        ("By:,lab\nExported:,2021-05-11\nid,age\n1,54\n2,61\n", ["id", "age"], 2),
        ("Ward 3\n\na,b\nx;y;z,x;y;z\nx;y;z,x;y;z\n", ["a", "b"], 2),
        ("Ward\n" * 21 + "a|b\n2,5|7\n2,5|1\n", ["a", "b"], 2),
        ("Ward\n" * 21 + "\na|b\nx, y|O'Neil\nx;y;z|O'Neil\nx;y;z|x, y\nx;y;z|5'10\n", ["a", "b"], 4),
        ('id;note\n1;"well, so\nfar, so\ngood, so\nfar"\n', ["id", "note"], 1),
        ('id,note\n1,"two\nlines" \n', ["id", "note"], 1),
    ],
)
def test_the_header_and_the_separator_are_found(read, content, labels, n_rows):
    table = read(content)
    assert (list(table), len(table)) == (labels, n_rows)


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("NA,x,y\n1,x,y\n2,x,y\n", list("abc"), 3),
        ("5,9,\nhigh,low,low\n3,4,5\n6,7,8\n", list("abc"), 4),
        ("id,2020,2022\n1,5,6\n", ["id", "2020", "2022"], 1),
    ],
)
def test_with_names_no_patient_is_taken_for_a_header_nor_a_header_for_a_patient(read, content, names, n_rows):
    assert len(read(content, names=names)) == n_rows


@pytest.mark.parametrize(
    ("label", "cells", "are_codes"),
    [
        ("v7", ["250.1", "250.10"], True),
        ("v7", ["401.9", "250.00", "V58.61"], True),
        ("ICD9Code", ["428.0", "428", "401.9"], True),
        ("diag_1", ["250.83", "414"], True),
        ("Primary procedure", ["39.61", "36.1"], True),
        ("ICD9_DGNS_CD_1", ["8.45", "401.90"], True),
        ("dxcode", ["8.45", "401.90"], True),
        ("Uric acid 9h", ["5.5", "6.25"], False),
        ("Dx (cm)", ["12.5", "13.5"], False),
        ("diagnosis", ["12.0", "13.0"], False),
        ("dx", ["1.5", "2.25"], False),
        ("Age at diagnosis", ["54.25", "61.5"], False),
        ("Height (cm)", ["170.5", "170.50"], False),
        ("v7", ["250.10", "401.90"], False),
        ("v7", ["250.15", "401.9"], False),
        ("v7", ["1.1", "1.10"], False),
    ],
)
def test_diagnosis_codes_keep_their_last_zeros(read, label, cells, are_codes):
    table = read(f"id,{label}\n" + "".join(f"7,{cell}\n" for cell in cells))
    assert table[label].tolist() == (cells if are_codes else list(map(float, cells)))


def test_a_missing_code_is_missing(read):
    assert read("id,icd9\n1,250.10\n2,NA\n3,?\n")["icd9"].isna().tolist() == [False, True, True]


CELLS = st.text("0123456789", min_size=1, max_size=3) | st.lists(
    st.sampled_from([*"0017-.,+e /", "234", "NA", "−", "\xa0", "é", "９", "9" * 14]), max_size=4
).map("".join)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(CELLS, min_size=1, max_size=4), st.sampled_from(".,"))
@settings(max_examples=60)
def test_a_column_read_in_bulk_is_as_if_each_cell_were_judged(read, cells, mark):
    def column(padding):  # a cell with a no-break space is never read in bulk
        rows = "".join(f"7;{cell}{padding}\n" for cell in ["1", "2", "3", *cells])
        return read(f"id;a\n{rows}", sep=";", decimal=mark, footer=0)

    assert_frame_equal(column(""), column("\xa0"))


def test_the_table_can_be_changed_in_place(read):
    table = read(CLEAN)
    table.loc[0, ["name", "age", "weight"]] = ["Al", 1, 2.5]
    assert table.loc[0].tolist() == ["001", "Al", 1, 2.5, "None"]


def test_a_stray_quotation_mark_far_from_both_ends_is_found(read):
    rows = "1,x\n" * 200
    with pytest.raises(ValueError, match="quotation mark on line 202"):
        read(f'a,b\n{rows}1,"open\n2,x\n3,"y" z\n{rows}')


def test_a_late_word_makes_categories_of_earlier_markers(read):
    assert read("id,grade\n" + "7,NA\n8,2\n" * 100 + "9,high\n")["grade"][0] == "NA"


def test_short_rows_are_padded_on_request(read):
    table = read("a,b,c\n1,2,3\n4,5\n", short_rows="pad")
    assert_frame_equal(table, pd.DataFrame({"a": [1, 4], "b": [2, 5], "c": [3, np.nan]}))


@pytest.mark.parametrize(("first", "n_rows"), [("1,,,", 3), ("P1,,,", 3), ("no id,4,,", 3), ("Ward 3,,,", 2)])
def test_a_sparse_first_row_is_a_patient_unless_it_is_a_title(read, first, n_rows):
    assert len(read(f"{first}\n2,5,6,7\n3,7,8,9\n", names=list("abcd"))) == n_rows


def test_footnotes_are_left_out_with_a_warning(read):
    with pytest.warns(DataWarning, match="below the table") as caught:
        assert_frame_equal(read(CLEAN + "\nSource: ward 3\n"), EXPECTED)
    assert caught[0].filename == __file__


def test_what_comes_late_in_a_long_file_counts_too(read):
    table = read("id,grade,dose\n" + "7,NA,1\n8,2,1\n" * 150_000 + "007,high,2.5\n")
    assert table.iloc[[0, -1]].to_numpy().tolist() == [["7", "NA", 1.0], ["007", "high", 2.5]]


@pytest.mark.parametrize("note", ['Well, "so so".\n' * 20_000 + "End", "x" * 300_000], ids=["lines", "word"])
def test_a_long_note_is_read_whole_and_the_csv_module_is_left_alone(read, note):
    limit, table = csv.field_size_limit(), pd.DataFrame({"age": [54, 61, 47], "note": [note, "Well", note]})
    assert_frame_equal(read(table.to_csv(index=False)), table)
    assert csv.field_size_limit() == limit < len(note)


@pytest.mark.parametrize("last", ["P7", " P7 ", "P7\xa0"])
def test_a_column_of_identifiers_is_tidied_to_its_end(read, last):
    table = read("id,n\n" + "".join(f"P{n},1\n" for n in range(300)) + f"{last},1\n")
    assert table["id"].tolist() == [*(f"P{n}" for n in range(300)), "P7"]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(4_000_000_001)
    with pytest.raises(ValueError, match="limit is 4,000,000,000"):
        read_table(tmp_path / "huge.csv")


def test_a_sheet_reads_as_its_csv_does(workbook):
    rows = [[None, *row] for row in [list(EXPECTED), *EXPECTED.replace(np.nan, None).to_numpy().tolist()]]
    path = workbook(about=[["Exported in May"]], data=[[], [None, "Ward 3"], [], *rows[:2], [], *rows[2:]])
    assert_frame_equal(read_table(path), EXPECTED)
    assert_frame_equal(read_table(path, header=4, sheet=1), EXPECTED)


def test_a_sheet_keeps_its_types_beside_typed_numbers(workbook):
    day = datetime.datetime(2021, 3, 4)
    table = read_table(workbook(a=[["seen", "crp", "ok"], [day, 1.234, True], [None, "2,5", False]]))
    assert table["seen"].tolist() == [day, pd.NaT]
    assert table[["crp", "ok"]].to_dict("list") == {"crp": [1.234, 2.5], "ok": [True, False]}


def test_several_tables_need_a_choice(workbook):
    path = workbook(men=[["a", "b"], [1, 2]], women=[["a", "b"], [3, 4]])
    with pytest.raises(AmbiguousDataError, match=r"\['men', 'women'\].*sheet=") as error:
        read_table(path)
    assert error.value.override == {"sheet": "men"}
    with pytest.raises(ValueError, match="no sheet 'children'"):
        read_table(path, sheet="children")
    assert read_table(path, sheet="women")["a"].tolist() == [3]


def test_a_hidden_sheet_is_no_rival(workbook):
    path = workbook(data=[["a", "b"], [1, 2]], lists=[["c", "d"], [3, 4]])
    book = openpyxl.load_workbook(path)
    book["lists"].sheet_state = "hidden"
    book.save(path)
    assert list(read_table(path)) == ["a", "b"]


def test_a_sheet_s_codes_flags_and_cleared_cells(workbook):
    path = workbook(a=[["code", "mixed", "n"], [250, True, 1], [" ", " ", " "], [401, 1, 2]])
    table = read_table(path, as_text=["code"])
    assert table.to_dict("list") == {"code": ["250", "401"], "mixed": ["True", "1"], "n": [1, 2]}
    with pytest.raises(ValueError, match="3 columns, and names= has 2"):
        read_table(path, names=["a", "b"])


def test_a_sheet_s_markers_are_missing_as_a_text_file_s_are(workbook):
    table = read_table(workbook(a=[["region", "n"], ["NA", "NA"], ["NA", 2], ["NA", 1e-120]]))
    assert_frame_equal(table, pd.DataFrame({"region": [np.nan] * 3, "n": [np.nan, 2, 1e-120]}))


@pytest.mark.parametrize("cell", ["XFD1048576", "F1048576"])
def test_a_stray_cell_far_from_the_table_is_named(tmp_path, cell):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[cell] = "x"
    book.save(tmp_path / "stray.xlsx")
    with pytest.raises(ValueError, match=r"used range.*stray cell"):
        read_table(tmp_path / "stray.xlsx")


@given(
    rows=st.lists(
        st.tuples(
            st.integers(0, 999).map("{:04d}".format),
            st.integers(-(10**6), 10**6).map(lambda n: n / 100),
            st.text("ab ,;\t|\"'\né", max_size=8).map("x{}x".format),
        ),
        min_size=1,
        max_size=12,
    ),
    sep=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
@settings(max_examples=40)
def test_a_saved_table_reads_back(read, rows, sep, mark, end, quoting):
    table = pd.DataFrame(rows, columns=["id", "dose", "remark"])
    saved = table.assign(dose=[f"{dose:.2f}".replace(".", mark) for dose in table["dose"]])
    assert_frame_equal(read(saved.to_csv(sep=sep, lineterminator=end, quoting=quoting, index=False)), table)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(st.sampled_from([*',,,;\t""\n\n\n. -0', "1", "234", "a", "kg", "NA", "True"]), max_size=30))
@settings(max_examples=100)
def test_any_text_gives_a_table_or_a_plain_error(read, pieces):
    try:
        outcome = len(read("".join(pieces))) > 0
    except ValueError as error:
        outcome = str(error).startswith("Can't read")
    assert outcome


def test_published_cohorts_read_as_pandas_does_when_told_their_format(real_data):
    for about in json.loads((real_data / "tables.json").read_text())["tables"].values():
        path, options = real_data / "tables" / about["file"], about["read_csv"]
        expected = pd.read_csv(path, na_values="?", **options)
        assert_frame_equal(read_table(path, names=options.get("names")), expected)
