"""NoteParser as a scikit-learn step."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from skmedtx import NoteParser
from skmedtx._utils._record import TableRecord
from skmedtx.text._notes._reader import Reader

SCHEMA = ["age", "sex", "weight", "diabetes"]
NOTES = ["A 61-year-old man, 176 lb, with diabetes.", None, "", "She denies diabetes.", np.nan]


@pytest.fixture
def stack():
    return pd.DataFrame(
        {
            "wt": [70.0, np.nan],
            "note": [None, NOTES[0]],
            "ht": [170, np.nan],
            "source": ["clinic", "letters"],
        },
        index=[7, 7],
    )


def test_texts_give_the_fields():
    table = NoteParser(SCHEMA).fit_transform(NOTES)
    assert list(table) == list(TableRecord.of(table).fields) == SCHEMA
    assert table.loc[0].tolist() == [61, "male", pytest.approx(79.83, abs=0.01), 1]
    assert table.loc[3, "diabetes"] == 0
    assert table.loc[[1, 2, 4]].isna().all(axis=None)
    assert table.dtypes.astype(str).tolist() == ["float64", "category", "float64", "float64"]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        lambda notes: np.array(notes, object),
        lambda notes: np.array(notes, object)[:, None],
        lambda notes: pd.Series(notes, dtype="string[pyarrow]"),
        lambda notes: pd.Series(notes, dtype="category"),
        lambda notes: pl.Series(notes),
    ],
)
def test_containers(container):
    expected = NoteParser(SCHEMA).fit_transform(NOTES[:4])
    assert_frame_equal(NoteParser(SCHEMA).fit_transform(container(NOTES[:4])), expected)


def test_a_series_keeps_its_index():
    notes = pd.Series(NOTES, index=list("aabcd"))
    assert NoteParser(SCHEMA).fit_transform(notes).index.equals(notes.index)


def test_a_table_has_its_note_column_replaced(stack):
    before, parser = stack.copy(), NoteParser(SCHEMA)
    table = parser.fit_transform(stack)
    parsed = [
        "age__note",
        "age__note_unit",
        "sex__note",
        "weight__note",
        "weight__note_unit",
        "diabetes__note",
    ]
    assert list(table) == list(parser.get_feature_names_out()) == ["wt", *parsed, "ht", "source"]
    assert table["weight__note_unit"].iloc[1] == "kg"
    assert table[parsed].iloc[0].isna().all()
    assert list(TableRecord.of(table).fields) == SCHEMA
    assert_frame_equal(table[["wt", "ht", "source"]], stack.drop(columns="note"))
    assert_frame_equal(stack, before)


@pytest.mark.parametrize("output", ["default", "pandas", "polars"])
def test_rows_need_only_their_own_columns(stack, output):
    parser = NoteParser(SCHEMA).set_output(transform=output).fit(stack)
    clinic = parser.transform(stack.iloc[:1][["source", "ht", "wt"]])
    assert list(clinic.columns) == ["source", "ht", "wt"]
    assert list(parser.transform(stack.iloc[1:][["source", "note"]])["age__note"]) == [61]
    assert len(parser.get_feature_names_out()) == 9
    with pytest.raises(ValueError, match="'letters' had notes"):
        parser.transform(stack.iloc[1:][["source", "wt"]])


def test_fit_source(stack):
    parser = NoteParser(SCHEMA).fit(stack)
    parser.fit_source(pd.DataFrame({"note": ["Weighs 60 kg."], "source": ["mail"]}))
    parser.fit_source(pd.DataFrame({"wt": [60], "source": ["ward"]}))
    assert parser.note_sources_ == ["letters", "mail"]


@pytest.mark.parametrize("schema", [None, ["weight"]])
@pytest.mark.parametrize("columns", [["wt", "source"], ["wt", "note", "source"]])
def test_the_first_source_with_notes_settles_the_fields(stack, schema, columns):
    parser = NoteParser(schema).fit(stack.iloc[:1][columns])
    mail = pd.DataFrame({"note": ["Weighs 60 kg."], "source": ["mail"]})
    assert list(parser.fit_source(mail).transform(mail)["weight__note"]) == [60]
    clinic = stack.iloc[:1][["wt", "source"]]
    assert_frame_equal(parser.transform(clinic), clinic)


@pytest.mark.parametrize("as_table", [False, True])
def test_polars_output_records_the_fields(stack, as_table):
    parser = NoteParser({"weight": {"unit": "lb"}}).set_output(transform="polars")
    X = stack if as_table else NOTES
    for output in parser.fit_transform(X), parser.transform(X):
        assert TableRecord.of(output).fields["weight"].field.unit == "lb"


def test_a_table_with_no_notes_passes_without_spacy():
    code = """if True:
        import sys, numpy, pandas, skmedtx
        for X in pandas.DataFrame({"a": [1.0]}), numpy.ones((2, 3)):
            assert numpy.array_equal(skmedtx.NoteParser().fit(X).transform(X), X)
        assert "spacy" not in sys.modules"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_no_schema_keeps_the_fields_that_occur_and_reads_once(monkeypatch):
    read, sentences = [], Reader._sentences
    monkeypatch.setattr(Reader, "_sentences", lambda *args: read.append(1) or sentences(*args))
    parser = NoteParser()
    table = parser.fit_transform(NOTES)
    assert len(read) == 2  # the others are empty
    assert set(table) == set(SCHEMA)
    assert_frame_equal(parser.transform(NOTES), table)


@pytest.mark.parametrize(("keep", "value"), [("first", 2.0), ("last", 1.5), ("min", 1.1), ("max", 3.4)])
def test_keep(keep, value):
    note = "Creatinine rose from 2.0 to 3.4 mg/dL. Creatinine was 1.1 mg/dL, then 1.5 mg/dL."
    assert NoteParser(["creatinine"], keep=keep).fit_transform([note]).iloc[0, 0] == value


@pytest.mark.parametrize(
    ("excluded", "note"),
    [
        ("assessment", "Cough.\n\nASSESSMENT AND PLAN\n\nASTHMA\nLabs: as for pneumonia.\n\nROS\nFever."),
        ("Impression", "Cough. Impression: asthma. Also pneumonia. Exam: fever."),
        ("assessment", "Cough.\n## Assessment\nAsthma, pneumonia.\n**Vitals:** fever."),
        ("Verdict", "Cough.\nVerdict: asthma and pneumonia.\nExam: fever."),
    ],
)
def test_exclude_sections(excluded, note):
    fields = ["cough", "fever", "asthma", "pneumonia"]
    assert NoteParser(fields).fit_transform([note]).iloc[0].notna().all()
    row = NoteParser(fields, exclude_sections=[excluded]).fit_transform([note]).iloc[0]
    assert list(row.dropna().index) == ["cough", "fever"]


def test_own_cues_and_headings():
    parser = NoteParser(["asthma"], cues={"denied": ["nothing like"]}, sections={"family_history": ["kin"]})
    values = parser.fit_transform(["Nothing like asthma.", "Kin: asthma.", "Asthma."])["asthma"]
    np.testing.assert_array_equal(values, [0, np.nan, 1])


def test_explain():
    note = "Her mother weighs 90 kg. She lost 4 kg of weight and weighs 60 kg. <script>x</script>"
    table = NoteParser(["weight"]).fit([note]).explain([None, note])
    assert table["reason"].tolist() == ["another person's", "a change", "stated of the patient"]
    assert table["kept"].tolist() == [False, False, True]
    assert table["note"].tolist() == [1, 1, 1]
    assert [note[row.start : row.end] for row in table.itertuples()] == table["text"].tolist()
    page = table[table["kept"]]._repr_html_()
    assert page.count("<mark") == 1
    assert ">weighs 60 kg</mark>" in page
    assert "<script>" not in page


def test_copies_workers_and_threads_agree():
    notes = [f"A {20 + i % 70}-year-old woman weighing {40 + i % 90} kg." for i in range(600)]
    parser = NoteParser(SCHEMA).fit(notes)
    expected = parser.transform(notes)
    dumped = skops.io.dumps(parser)
    trusted = skops.io.get_untrusted_types(data=dumped)
    assert trusted == ["skmedtx.text._notes._parser.NoteParser"]
    for copy in pickle.loads(pickle.dumps(parser)), skops.io.loads(dumped, trusted=trusted):
        assert_frame_equal(copy.transform(notes[:9]), expected[:9])
    assert_frame_equal(clone(parser).set_params(n_jobs=2).fit_transform(notes), expected)
    with ThreadPoolExecutor(3) as pool:
        for table in pool.map(parser.transform, [notes] * 3):
            assert_frame_equal(table, expected)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ("Secret Name", "bare str"),
        ([b"Secret Name"], "position 0 is bytes"),
        (["ok", 3], "position 1 is int"),
        ({"a": "Secret Name"}, "not a dict"),
        (np.array([["Secret", "Name"]]), "one column"),
        (["Secret " * 300_000], "limit is 2,000,000"),
        (pd.DataFrame({"note": ["Secret", ["Name"]]}), "Column 'note'"),
        (pd.DataFrame({"note": ["Secret"], "age__note": [1]}), "already has"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_input_is_named_and_not_quoted(X, message):
    with pytest.raises(ValueError, match=message) as error:
        NoteParser(SCHEMA).fit_transform(X)
    assert "Secret" not in str(error.value)


@pytest.mark.parametrize(
    "params",
    [
        {"keep": "all"},
        {"exclude_sections": "plan"},
        {"cues": {"nope": ["x"]}},
        {"cues": {"denied": "x"}},
        {"models": [3]},
    ],
)
def test_bad_parameters(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        NoteParser(SCHEMA, **params).fit(NOTES)


def test_needs_fitting():
    with pytest.raises(NotFittedError):
        NoteParser().transform(NOTES)
