"""A sheet or a Word file gives what its reader sees."""

import datetime
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st

from skmedtx import LabelMatcher, NoteParser, read_notes, read_table
from skmedtx.exceptions import AmbiguousDataError, DataWarning

ROWS = [[1, 120, 80, "yes"], [2, 135, 85, "no"], [3, 110, 70, "no"]]
LINES = "".join(",".join(map(str, row)) + "\n" for row in ROWS)


@pytest.fixture(scope="module")
def text(tmp_path_factory):
    path = tmp_path_factory.mktemp("layouts") / "ward.csv"

    def read(content, **options):
        path.write_text(content, "utf-8")
        return read_table(path, **options)

    return read


@pytest.fixture
def sheet(tmp_path):
    def read(rows, merges=(), formats=None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merges:
            book.active.merge_cells(cells)
        for cell, shown_as in (formats or {}).items():
            book.active[cell].number_format = shown_as
        book.save(tmp_path / "ward.xlsx")
        return read_table(tmp_path / "ward.xlsx")

    return read


def test_a_cell_merged_downwards_fills_its_rows(sheet):
    rows = [[], [None, "ward", "age"], [None, "A", 50], [None, None, 61], [None, None, 47], [None, "B", 72]]
    assert sheet(rows, ["B3:B4"])["ward"].fillna("").tolist() == ["A", "A", "", "B"]


@pytest.mark.parametrize(
    ("header", "merges", "labels"),
    [
        (
            [[None, "Mother"], ["id", "sbp", "dbp", "gout"]],
            ["B1:C1"],
            ["id", "Mother: sbp", "Mother: dbp", "gout"],
        ),
        (
            [["id", "BP", None, "gout"], [None, "sys", "dia"]],
            ["A1:A2", "B1:C1"],
            ["id", "BP: sys", "BP: dia", "gout"],
        ),
        (
            [["id", "sbp", "dbp", "gout"], [None, "mmHg"]],
            ["B2:C2"],
            ["id", "sbp (mmHg)", "dbp (mmHg)", "gout"],
        ),
        ([["Ward 3"], ["id", "sbp", "dbp", "gout"]], ["A1:D1"], ["id", "sbp", "dbp", "gout"]),
        ([[None, "Baseline data"], ["id", "sbp", "dbp", "gout"]], ["B1:D1"], ["id", "sbp", "dbp", "gout"]),
        (
            [[None, "Day 7"], [None, "BP"], ["id", "sys", "dia", "gout"]],
            ["B1:D1", "B2:C2"],
            ["id", "Day 7: BP: sys", "Day 7: BP: dia", "Day 7: gout"],
        ),
    ],
)
def test_bands_join_the_labels_under_them(sheet, header, merges, labels):
    table = sheet([*header, *ROWS], merges)
    assert (list(table), len(table)) == (labels, len(ROWS))


@pytest.mark.parametrize(
    ("header", "labels"),
    [
        ("id,BP,,gout\n,sys,dia,\n", ["id", "BP: sys", "BP: dia", "gout"]),
        (",Before,After,\nid,sbp,sbp,gout\n", ["id", "Before: sbp", "After: sbp", "After: gout"]),
        ("id,BP,,gout\n,mmHg,,\n,sys,dia,\n", ["id", "BP: sys (mmHg)", "BP: dia (mmHg)", "gout"]),
        ("id,BP,BP,gout\n,sys,dia,\n,mmHg,mmHg,\n", ["id", "BP: sys (mmHg)", "BP: dia (mmHg)", "gout"]),
        ("id,Urea,,gout\n,mg/dL,mmol/L,\n", ["id", "Urea (mg/dL)", "Urea (mmol/L)", "gout"]),
        ("age,HR,,gout\nyears,min,max,\n", ["age (years)", "HR: min", "HR: max", "gout"]),
        (",mmHg,kg,\nid,sbp,weight,gout\n", ["id", "sbp (mmHg)", "weight (kg)", "gout"]),
        ("years,mmHg,kg,\nage,sbp,weight,gout\n", ["age (years)", "sbp (mmHg)", "weight (kg)", "gout"]),
        ("id,sbp,weight,gout\n\n,mmHg,kg,\n", ["id", "sbp (mmHg)", "weight (kg)", "gout"]),
        (",Ward 3,,\nid,sbp,dbp,gout\n", ["id", "sbp", "dbp", "gout"]),
        ("id,Complete?,Age,Complete?\n", ["id", "Complete?", "Age", "Complete? 2"]),
        ("ｉｄ,ＳＢＰ,ＤＢＰ（ｍｍＨｇ）,痛风（是）\n", ["id", "SBP", "DBP(mmHg)", "痛风（是）"]),
    ],
)
def test_headers_of_text_files(text, header, labels):
    assert list(text(header + LINES)) == labels


def test_a_band_of_unknown_width_is_a_doubt(text):
    with pytest.raises(AmbiguousDataError, match="line 1 could be a band") as error:
        text(",,,Family history\nid,sbp,dbp,gout\n" + LINES)
    assert error.value.override == {"header": 2}


def test_percentages_and_durations_are_as_shown(sheet):
    rows = [["ef", "stay"], [0.57, datetime.timedelta(hours=30)], [61, datetime.time(7, 30)], [0.5, None]]
    table = sheet(rows, formats={"A2": "0.0%", "A3": '0"%"', "A4": "0%"})
    assert table["ef"].tolist() == [57, 61, 50]
    assert table["stay"][:2].tolist() == [pd.Timedelta("30h"), pd.Timedelta("7.5h")]


def test_an_opendocument_sheets_merges_and_percentages(tmp_path):
    def cell(kind, value, more=""):
        stored = (
            f'office:value-type="{kind}" office:value="{value}"' if kind else 'office:value-type="string"'
        )
        return f"<table:table-cell {stored} {more}><text:p>{value}</text:p></table:table-cell>"

    rows = [
        cell("", "ward") + cell("", "ef"),
        cell("", "A", 'table:number-rows-spanned="2"') + cell("percentage", 0.55),
        "<table:covered-table-cell/>" + cell("percentage", 0.6),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "ward.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        table = f'<table:table table:name="S">{body}</table:table>'
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{table}</office:document-content>"
        )
    assert read_table(tmp_path / "ward.ods").to_dict("list") == {"ward": ["A", "A"], "ef": [55, 60]}


@pytest.mark.filterwarnings("ignore::skmedtx.exceptions.SkmedtxWarning")
def test_clock_cells_are_hours_of_a_duration_and_otherwise_times_of_day():
    cells = [f"0{hours}:30:00" for hours in range(5, 10)] * 6
    table = LabelMatcher().fit_transform(pd.DataFrame({"Sleep duration": cells, "Arrived": cells}))
    assert "Arrived" not in table
    assert table["sleep_duration"][:2].tolist() == [5.5, 6.5]


@pytest.mark.parametrize(
    "below", ["Mean,121,78,\nSD,12,7,\n", "\nTotal,365,235,\n", "\nN,3,3,\nMin,110,70,\n"]
)
def test_rows_of_statistics_are_left_out(text, below):
    with pytest.warns(DataWarning, match="rows of statistics"):
        assert text("id,sbp,dbp,gout\n" + LINES + below)["id"].tolist() == [1, 2, 3]


def test_a_last_patient_called_max_stays(text):
    assert len(text("name,age\nAnn,50\nBo,61\nMax,47\n")) == 3


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.permutations(["id", "sbp", "dbp", "gout"]), min_size=1, max_size=3))
def test_joined_exports_are_put_in_the_first_ones_order(text, orders):
    table = pd.DataFrame(ROWS, columns=["id", "sbp", "dbp", "gout"])
    joined = text("".join(table[order].to_csv(index=False) for order in orders))
    pd.testing.assert_frame_equal(joined, pd.concat([table[orders[0]]] * len(orders), ignore_index=True))


@pytest.mark.parametrize("header", ["id,dbp,sbp,pulse\n", "id,sbp,pulse,gout\n"])
def test_a_joined_export_with_other_columns_is_refused(text, header):
    with pytest.raises(ValueError, match="row 4 of its data is another header"):
        text("id,sbp,dbp,gout\n" + LINES + header + LINES)


def test_as_text_keeps_true_and_false(text):
    assert text("a,b\nTRUE,1\nfalse,2\n", as_text=["a"])["a"].tolist() == ["TRUE", "false"]


def saved(document, folder):
    document.save(folder / "note.docx")
    return read_notes(folder).iloc[0]


@pytest.mark.parametrize(
    ("xml", "drawn"),
    [
        (
            '<w:r><w:sym w:font="Wingdings 2" w:char="F052"/>'
            '<w:sym w:font="Wingdings 2" w:char="F02A"/></w:r>',
            "☑☐",
        ),
        ('<w:r><w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr><w:t>o\uf0fe</w:t></w:r>', "☐☑"),
        ("<w:r><w:t>Ｈｂ １３．５</w:t></w:r>", "Hb 13.5"),
        ("<w:r><w:t>1</w:t></w:r><m:f><m:num><m:t>3</m:t></m:num><m:den><m:t>8</m:t></m:den></m:f>", "1 3/8"),
        ("<m:sSup><m:e><m:t>10</m:t></m:e><m:sup><m:t>9</m:t></m:sup></m:sSup>", "10⁹"),
    ],
)
def test_signs_are_read_as_they_are_drawn(tmp_path, xml, drawn):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{xml}</w:p>"))
    assert saved(document, tmp_path) == drawn


def test_formatting_is_inherited_from_styles_and_a_run_may_undo_it(tmp_path):
    document = docx.Document()
    document.styles.add_style("Guidance", WD_STYLE_TYPE.PARAGRAPH).font.hidden = True
    document.styles.add_style("Hint", WD_STYLE_TYPE.PARAGRAPH).base_style = document.styles["Guidance"]
    document.styles.add_style("Power", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    document.add_paragraph("Such as 70.", "Hint").add_run("Pulse 88").font.hidden = False
    document.add_paragraph("WBC 7 x10").add_run("9", "Power")
    assert saved(document, tmp_path) == "Pulse 88\nWBC 7 x10⁹"


@pytest.mark.parametrize("is_on", [True, False])
def test_only_page_headers_that_are_switched_on_are_read(tmp_path, is_on):
    document = docx.Document()
    document.add_paragraph("Body")
    document.sections[0].even_page_header.paragraphs[0].text = "Even"
    document.sections[0].first_page_footer.paragraphs[0].text = "First"
    document.sections[0].different_first_page_header_footer = is_on
    document.settings.odd_and_even_pages_header_footer = is_on
    assert saved(document, tmp_path) == ("Even\nBody\nFirst" if is_on else "Body")


def test_a_cross_is_the_answer_that_it_stands_under(tmp_path):
    rows = [["", "No", "Yes", "Unknown"], ["Asthma?", "✓", "", ""], ["Gout", "☐", "☒", "☐"]]
    rows += [["Stroke", "", "", "x"], ["Diabetes", "", "", ""], ["Hypertension", "x", "x", ""]]
    document = docx.Document()
    for row, texts in zip(document.add_table(len(rows), 4).rows, rows, strict=True):
        for cell, content in zip(row.cells, texts, strict=True):
            cell.text = content
    fields = ["asthma", "gout", "stroke", "diabetes", "hypertension"]
    found = NoteParser(fields).fit_transform([saved(document, tmp_path)])
    np.testing.assert_array_equal(found[fields].iloc[0], [0, 1, np.nan, np.nan, np.nan])


@pytest.mark.parametrize(
    "rows",
    [
        "1,50,120 2,61,130 Subtotal,111,250 3,47,141 Subtotal,47,141",
        "1,50,120 2,61,130 Mean,55.5,125 SD,7.8,7.07 3,47,141",
        "Mean,52.7,130.3 1,50,120 2,61,130 3,47,141",
        "1,50,120 2,61,130 3,47,141 Total_(n=3),158,391",
        "1,50,120 2,61,130 3,47,141 Group_mean,52.67,",
        "1,50,120 2,61,130 3,47,141 ,158,391",
        "1,50,120 2,61,130 ,111,250 3,47,141",
    ],
)
def test_rows_that_add_up_are_no_patients(text, rows):
    content = "id,age,sbp\n" + rows.replace(" ", "\n").replace("_", " ")
    with pytest.warns(DataWarning, match="totals or averages"):
        table = text(content)
    assert table.to_dict("list") == {"id": [1, 2, 3], "age": [50, 61, 47], "sbp": [120, 130, 141]}
    assert len(text(content, footer=0)) == len(rows.split())


def test_a_subtotal_is_found_in_any_row_and_column(text):
    rows = [f"{n},{n % 7},{n % 5},{n % 3},ward,{'total hip' if n % 9 else ''}\n" for n in range(1, 421)]
    content = "id,a,b,c,group,remark\n" + "".join([*rows[:210], ",630,420,210,Subtotal,\n", *rows[210:]])
    with pytest.warns(DataWarning, match="1 rows of totals"):
        assert text(content)["id"].tolist() == list(range(1, 421))


def test_a_grand_total_in_another_column_is_found_after_the_subtotals(text):
    rows = "A,x,50 A,y,61 A,Total,111 B,x,47 B,y,70 B,Total,117 Overall,,228"
    with pytest.warns(DataWarning, match="3 rows of totals"):
        assert text("ward,bed,age\n" + rows.replace(" ", "\n"))["age"].tolist() == [50, 61, 47, 70]


def test_a_patient_with_no_id_stays_although_one_value_adds_up(text):
    assert len(text("id,dose\n1,20\n2,30\n,50\n4,10\n")) == 4


def test_a_word_such_as_total_is_no_proof_of_a_subtotal(text):
    assert len(text("operation,age\npartial,50\npartial,60\ntotal,55\npartial,71\n")) == 4
    assert len(text("operation,hb\npartial,5.1\npartial,5.5\ntotal hip,5.3\npartial,7.1\n")) == 4
    assert len(text("id,op,days\nP1,partial,2\nP2,partial,3\nP3,total,5\nP4,partial,7\n")) == 4
    assert len(text("test,value\nSodium,140\nUrea,5\nTotal protein,70\nCRP,3\n")) == 4


def test_flags_that_fit_by_chance_make_no_subtotals(text):
    rows = "".join(f"{'partial' if n % 3 else 'total'},{n % 2},{n % 5 // 4}\n" for n in range(1, 41))
    assert len(text(f"operation,male,died\n{rows}")) == 40
    assert len(text("id,operation\n1,partial\n2,partial\n3,total\n4,partial\n")) == 4


def test_a_subtotal_that_does_not_add_up_is_named(text):
    groups = "".join(f"1,50\n2,60\nSubtotal,{total}\n" for total in (110, 110, 117))
    with pytest.raises(AmbiguousDataError, match="row 9 of its data"):
        text(f"id,age\n{groups}")


@pytest.mark.parametrize("merges", [["A2:D2", "A4:D4"], []])
def test_a_heading_among_the_rows_names_the_group_below_it(sheet, merges):
    rows = [["id", "sbp", "dbp", "gout"], ["Cases"], ROWS[0], ["Controls"], *ROWS[1:]]
    with pytest.warns(DataWarning, match="2 headings"):
        table = sheet(rows, merges)
    assert table.pop("Heading").tolist() == ["Cases"] + ["Controls"] * len(ROWS[1:])
    assert table.to_numpy().tolist() == ROWS


def test_rows_above_the_first_heading_have_none(sheet):
    with pytest.warns(DataWarning, match="1 headings"):
        table = sheet([["id", "sbp", "dbp", "Heading"], ROWS[0], ["Controls"], ROWS[1]], ["A3:D3"])
    assert table["Heading_"].isna().tolist() == [True, False]


def test_a_merged_footnote_is_no_heading(sheet):
    with pytest.warns(DataWarning, match="1 lines of text"):
        table = sheet([["name", "sbp"], ["Ann", 120], ["Bo", 130], ["As at May"]], ["A4:B4"])
    assert table.shape == (2, 2)


def test_headings_are_read_from_a_text_file_too(text):
    content = "id,sbp,dbp\nCases,,\nP1,120,80\nP2,,\n,,\nControls,,\nP3,110,70\n"
    with pytest.warns(DataWarning, match="2 headings"):
        assert text(content)["Heading"].tolist() == ["Cases", "Cases", "Controls"]
    assert "Heading" not in text(content, footer=0)


@pytest.mark.parametrize(
    "rows",
    [
        "Ann,, Bo,120,80 Cy,, Di,110,70",
        "1,120,80 lost,, 2,130,85 moved,, 3,110,70",
        "1,, lost,, 2,130,85 moved,, 3,110,70",
        "lost,, 2,130,85 3,110,70",
    ],
)
def test_a_patient_with_only_a_first_cell_is_no_heading(text, rows):
    assert len(text("id,sbp,dbp\n" + rows.replace(" ", "\n"))) == len(rows.split())


@pytest.mark.parametrize(
    ("parts", "whole"),
    [(["Direct bilirubin", "Indirect bilirubin"], "Total bilirubin"), (["PHQ1", "PHQ2"], "PHQ total")],
)
@pytest.mark.parametrize("n_patients", [1, 3])
def test_a_test_that_is_the_sum_of_those_above_it_stays(text, parts, whole, n_patients):
    rows = [
        f"P{n},{test},{value}\n"
        for n in range(1, n_patients + 1)
        for test, value in [(parts[0], n), (parts[1], 5), (whole, n + 5), ("ALT", 30)]
    ]
    assert len(text("patient,test,value\n" + "".join(rows))) == len(rows)


@pytest.mark.parametrize(
    ("group", "mark"), [("Male", "Male Total"), ("Male", "Ward total (n=2)"), ("P{}", "Clinic total")]
)
def test_a_subtotal_may_name_its_group(text, group, mark):
    rows = [f"{group.format(n)},50\n{group.format(n + 1)},6{n}\n{mark},11{n}\n" for n in (1, 3)]
    with pytest.warns(DataWarning, match="2 rows of totals"):
        assert text("group,age\n" + "".join(rows))["age"].tolist() == [50, 61, 50, 63]


def test_a_note_that_mentions_a_mean_marks_no_summary(text):
    note = "Comfortable overnight. " * 5 + "Stable overall."
    assert len(text(f"note,hb,wbc\nWell,12.1,5.1\nPale,13.1,7.1\n{note},12.6,6.1\nWell,11,4\n")) == 4


def test_a_last_patient_with_no_first_cell_may_be_at_the_mean(text):
    assert len(text("ward,name,hb\nA,Ann,12.1\nB,Bo,13.2\nA,Cy,12.4\n,Di,12.6\n")) == 4


def test_a_band_may_start_at_the_margin(sheet):
    table = sheet([["Family history"], ["stroke", "gout", "age"], ["no", "yes", 50]], ["A1:B1"])
    assert list(table) == ["Family history: stroke", "Family history: gout", "age"]


@pytest.mark.parametrize(
    ("first", "second"),
    [("id,age,sbp", "ID,SBP,Age"), ("id,age,sbp\n,years,mmHg", "id,sbp,age\n,mmHg,years")],
)
def test_a_joined_export_may_have_another_case_or_a_row_of_units(text, first, second):
    table = text(f"{first}\n1,50,120\n2,60,130\n{second}\n3,140,44\n")
    assert table.to_numpy().tolist() == [[1, 50, 120], [2, 60, 130], [3, 44, 140]]


@pytest.mark.parametrize("second", ["id,hb,wbc", "id,age,weight\n,years,lb"])
def test_a_second_table_with_other_columns_or_units_is_refused(text, second):
    with pytest.raises(ValueError, match="another header"):
        text(f"id,age,weight\n,years,kg\n1,50,70\n2,60,80\n{second}\n3,14,154\n4,15,160\n")
