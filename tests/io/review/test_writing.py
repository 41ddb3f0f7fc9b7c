"""What a review sheet shows, and what it never does."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import skmedtx as mt
from tests.io.review.sheets import edit, read_grid, reviewed, rows_of, tables

pytestmark = pytest.mark.filterwarnings("ignore::skmedtx.SkmedtxWarning")

CODEBOOK = mt.Codebook(
    {
        "subjid": "Subject identifier",
        "q1": {"description": "Body weight", "unit": "lb", "missing": [999]},
        "q2": {"description": "Sex", "codes": {1: "Male", 2: "Female"}},
        "q3": "Favourite colour",
        "q4": "Serum creatinine",
        "q5": "Mother's weight",
        "hr": None,
        "q8": "Current smoker",
    }
)


def by_label(path):
    return {row["label"]: row for row in rows_of(path)}


def test_every_column_has_a_row_and_doubts_come_first(sheet):
    rows = rows_of(sheet)
    assert len(rows) == sum(table.shape[1] for table in tables().values())
    doubts = {"weight": "unit", "sex": "coding", "smoke": "coding", "creat_zq": "field"}
    assert {row["label"]: row["doubt"] for row in rows[: len(doubts)]} == doubts
    assert not any(row["doubt"] for row in rows[len(doubts) :])


def test_a_row_shows_what_was_found(sheet):
    rows = by_label(sheet)
    assert (rows["Weight (kg)"]["field"], rows["Weight (kg)"]["unit"]) == ("weight", "kg")
    assert rows["Age"]["unit"] == "year"
    assert rows["Age"]["count"] == "200"
    assert rows["weight"]["values"].startswith("quartiles 10")
    assert rows["Smoker"]["coding"] == "n=no; y=yes"
    assert (rows["sex"]["field"], rows["sex"]["coding"]) == ("sex", "1=?; 2=?")
    assert rows["creat_zq"]["suggestion"] == "creatinine"
    assert 0 < float(rows["creat_zq"]["probability"]) < 1
    assert rows["V7"]["unit"] == ""


def test_a_format_has_one_row_unless_a_source_differs(tmp_path):
    sites = {f"site{number}": tables()["clinic"].rename(columns={"Weight (kg)": "wt"}) for number in range(5)}
    sites["site4"]["wt"] = (sites["site4"]["wt"] * 2.2046).round()
    X = mt.stack_sources(sites)
    mt.save_review(mt.make_harmonizer().fit(X), path := tmp_path / "review.csv")
    assert [row["source"] for row in rows_of(path) if row["label"] == "Age"] == [
        "site0; site1; site2; and 2 more"
    ]
    weights = {row["unit"]: row for row in rows_of(path) if row["label"] == "wt"}
    assert (weights["kg"]["count"], weights["lb"]["source"]) == ("800", "site4")
    assert weights["lb"]["values"].startswith("quartiles 1")
    edit(path, "Age", field="(drop)")
    assert "age" not in reviewed(X, path)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_no_rare_cell_identifier_or_free_text_is_shown(tmp_path, suffix):
    table = tables()["clinic"].assign(
        ward=["east"] * 100 + ["west"] * 98 + ["zebulon"] * 2,
        surname=["quixote"] * 100 + ["panza"] * 100,
        remark=[f"seen by doctor wombat about visit number {row} today" for row in range(200)],
        seldom=[731.25, 864.5, 912.75] + [np.nan] * 197,
    )
    table.loc[0, "Smoker"] = "ask xanthippe"
    mt.save_review(mt.make_harmonizer().fit(mt.stack_sources({"a": table})), path := tmp_path / f"r.{suffix}")
    text = str(read_grid(path)).lower()
    assert "east (n=100)" in text
    assert by_label(path)["seldom"]["count"] == "under 5"
    assert not [
        cell for cell in ("zebulon", "quixote", "wombat", "xanthippe", "731", "864", "7000") if cell in text
    ]


def test_an_item_has_a_row_and_one_patients_readings_are_not_shown(tmp_path):
    random = np.random.default_rng(0)
    common = pd.DataFrame({"id": range(60), "item": "V1", "value": random.normal(98, 5, 60)})
    lone = pd.DataFrame({"id": 0, "item": "Lactate", "value": random.normal(3, 0.5, 60)})
    stays = pd.DataFrame({"id": range(60), "age": random.integers(30, 85, 60)})
    events = pd.concat([common, lone]).assign(hour=-1)
    stays = mt.attach_events(stays, events, on="id", time="hour", time_unit="h", item="item", value="value")
    X = mt.stack_sources({"icu": stays})
    mt.save_review(mt.make_harmonizer().fit(X), path := tmp_path / "review.csv")
    first, second = (next(row for row in rows_of(path) if name in row["label"]) for name in ("V1", "Lactate"))
    assert first["values"].startswith("quartiles")
    assert second["values"] == ""

    edit(path, first["label"], field="temperature", unit="degF")
    last = reviewed(X, path)["temperature"]
    np.testing.assert_allclose(last.dropna(), ((common["value"] - 32) / 1.8)[last.notna()])
    assert last.count() > 50


def test_a_patient_with_many_rows_or_readings_counts_once(tmp_path):
    ids = np.array([0] * 100 + list(range(1, 31)))
    table = pd.DataFrame(
        {"MRN": ids, "weight (kg)": np.where(ids, 60 + ids, 143), "grade": np.where(ids, ids % 2, 4)}
    )
    table["assay"] = np.where(ids, np.nan, 731 + np.arange(130))
    events = pd.DataFrame(
        {"MRN": [0] * 30 + list(range(1, 31)), "item": "Stage", "value": [4] * 30 + [1, 2] * 15}
    )
    table = mt.attach_events(table, events, on="MRN", time=None, item="item", value="value")
    mt.save_review(mt.make_harmonizer().fit(mt.stack_sources({"a": table})), path := tmp_path / "review.csv")
    shown = {label: row["values"] for label, row in by_label(path).items()}
    assert shown["weight (kg)"].startswith("quartiles 68")
    assert shown["assay"] == ""
    for label in ("grade", next(label for label in shown if "Stage" in label)):
        assert shown[label].endswith("(n=15); others")
        assert "4" not in shown[label]


def test_a_doubt_about_a_stated_unit_is_shown_and_can_be_settled(tmp_path):
    values = np.geomspace(200, 3000, 30).round()
    X = mt.stack_sources(
        {"a": pd.DataFrame({"D-dimer (ng/mL DDU)": values}), "b": pd.DataFrame({"D-dimer (ng/mL)": values})}
    )
    mt.save_review(mt.make_harmonizer().fit(X), path := tmp_path / "review.csv")
    row = by_label(path)["D-dimer (ng/mL)"]
    assert row["doubt"] == "unit"
    assert "DDU" in row["reason"]
    edit(path, row["label"], unit="ng/mL DDU")
    np.testing.assert_allclose(reviewed(X, path)["d_dimer"], np.tile(2 * values, 2))


def test_labels_stay_text(model, sheet, tmp_path):
    assert {"'=SUM(A1)", "'1-2"} <= by_label(sheet).keys()
    mt.save_review(model, tmp_path / "review.xlsx")
    cells = [
        cell for page in openpyxl.load_workbook(tmp_path / "review.xlsx") for row in page for cell in row
    ]
    assert not [cell for cell in cells if cell.data_type == "f"]
    odd = [cell for cell in cells if cell.value in ("=SUM(A1)", "1-2")]
    assert odd
    assert {(cell.data_type, cell.number_format) for cell in odd} == {("s", "@")}


@pytest.mark.parametrize("label", ["@x", "+1", "SEPT2", "TRUE", "007", "3/4", "1e5", "'q"])
def test_csv_guards_whatever_a_spreadsheet_would_convert(tmp_path, label):
    table = pd.DataFrame({"age": [40, 50, 60], label: [0.5, 1.5, 0.7]})
    mt.save_review(mt.LabelMatcher().fit(table), path := tmp_path / "review.csv")
    edit(path, f"'{label}", field="(drop)")
    assert list(mt.LabelMatcher(review=path).fit_transform(table)) == ["age"]


def test_the_workbook_has_lists_and_instructions(model, tmp_path):
    mt.save_review(model, tmp_path / "review.xlsx")
    book = openpyxl.load_workbook(tmp_path / "review.xlsx")
    assert book.sheetnames == ["Review", "Instructions", "Fields"]
    lists = [each.formula1 for each in book["Review"].data_validations.dataValidation]
    assert lists[:2] == ['"yes,no"', f"Fields!$A$2:$A${book['Fields'].max_row}"]
    assert any(each.startswith('"kg,') and "lb" in each for each in lists)


def test_a_reviewers_work_is_never_written_over(model, sheet):
    mt.save_review(model, sheet)
    edit(sheet, "weight", unit="lb")
    with pytest.raises(FileExistsError, match="edits"):
        mt.save_review(model, sheet)


def test_what_cannot_be_saved(model, tmp_path):
    with pytest.raises(ValueError, match=r"\.xlsx or a \.csv"):
        mt.save_review(model, tmp_path / "review.json")
    with pytest.raises(NotFittedError):
        mt.save_review(mt.make_harmonizer(), tmp_path / "review.csv")
    with pytest.raises(ValueError, match="one LabelMatcher"):
        mt.save_review(mt.VIFFilter(), tmp_path / "review.csv")


def test_a_mapping_is_drafted_from_a_codebook_alone():
    assert mt.draft_mapping(CODEBOOK) == {
        "q1": {"field": "weight", "unit": "lb", "missing": [999]},
        "q2": {"field": "sex", "coding": [[1, "male"], [2, "female"]]},
        "q4": {"field": "creatinine"},
        "q8": {"field": "current_smoker"},
    }
    twice = CODEBOOK | {"q6": "Sex", "q7": "Creatinine"}
    assert list(mt.draft_mapping(twice)) == ["q1", "q8"]
    assert list(mt.draft_mapping(CODEBOOK, ["sex", "creatinine"])) == ["q2", "q4"]


def test_a_drafted_sheet_is_obeyed_when_the_rows_come(X, model, tmp_path):
    mt.save_review(mt.make_harmonizer(), path := tmp_path / "draft.csv", codebooks={"north": CODEBOOK})
    rows = by_label(path)
    assert rows.keys() == CODEBOOK.keys()
    assert (rows["q1"]["field"], rows["subjid"]["field"]) == ("weight", "(drop)")
    assert rows["hr"]["suggestion"] == "heart_rate"
    edit(path, "hr", accept="yes")  # a field that the model lacks
    edit(path, "q4", unit="umol/L")
    assert reviewed(X, path).equals(model.transform(X))

    north = pd.DataFrame({"q1": [150, 999], "q2": [1, 2], "q4": [88.4, 176.8], "hr": [70, 80]})
    moved = mt.add_source(model, "north", north, codebooks=CODEBOOK, review=path)
    table = moved.transform(north.assign(source="north"))
    np.testing.assert_allclose(table[["weight", "creatinine"]], [[68.04, 1], [np.nan, 2]], rtol=1e-3)


def test_a_report_reads_well_in_a_notebook():
    table = pd.DataFrame({"creat_zq": [0.8, 1.1, 0.9] * 20, "<script>x": [1.5, 2.5, 3.5] * 20})
    report = mt.LabelMatcher().fit(mt.stack_sources({"a": tables()["trial"], "b": table})).report()
    page = report.head(50)._repr_html_()
    assert f"{report['doubtful'].sum()} in doubt" in page
    assert max(report["reason"], key=len)[-20:] in page
    assert not [text for text in ("<script>", "None", "nan", "n_bounds") if text in page]
    assert "<table" in report[["column"]]._repr_html_()
