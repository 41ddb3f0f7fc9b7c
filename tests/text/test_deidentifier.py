"""Deidentifier as an estimator: containers, known names, pseudonyms, secrets and forms."""

import io
import json
import pickle
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from joblib import parallel_config
from joblib.externals.loky.backend import reduction as loky_reduction
from sklearn import clone, config_context
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_html_repr

import skmedtx
from skmedtx import Deidentifier
from skmedtx.exceptions import DataWarning
from skmedtx.text._deid import _secret

NOTES = ["Mr. Tobin Askew, 61, has diabetes.", "No identifiers here.", "Seen on 3 May 2021."]
HIDDEN = ["Mr. [NAME], 61, has diabetes.", "No identifiers here.", "Seen on [DATE]."]


def hide(*texts, **params):
    return Deidentifier(**params).fit_transform(list(texts))


def codes(*texts, key="k"):
    return [re.findall(r"_([A-Z]+)\]", text) for text in hide(*texts, key=key)]


def test_containers():
    step = Deidentifier().fit(NOTES)
    assert step.transform(np.array(NOTES)) == step.transform(pl.Series(NOTES)) == HIDDEN
    series = pd.Series(NOTES, ["a", "a", "b"], "string", "letter")
    pd.testing.assert_series_equal(step.transform(series), pd.Series(HIDDEN, series.index, object, "letter"))
    assert step.transform(series.to_frame()).tolist() == HIDDEN
    assert series.tolist() == NOTES
    assert step.transform([None, np.nan, ""]) == ["", "", ""]
    assert step.transform([]) == []


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_output_stays_texts(library):
    assert Deidentifier().set_output(transform=library).fit_transform(NOTES) == HIDDEN


def test_find_gives_positions_and_keeps_its_columns_when_empty():
    step = Deidentifier().fit(NOTES)
    found = step.find(pd.Series(NOTES, [7, 8, 9]))
    assert found.to_numpy().tolist() == [[0, 4, 15, "NAME"], [2, 8, 18, "DATE"]]
    assert list(step.find([""]).columns) == ["note", "start", "end", "kind"]


def test_a_table_is_refused_since_its_other_columns_would_pass_unchecked():
    with pytest.raises(ValueError, match="one column of texts"):
        Deidentifier().fit(pd.DataFrame({"note": NOTES, "name": NOTES}))


def test_needs_fit():
    with pytest.raises(NotFittedError):
        Deidentifier().find(NOTES)


def test_output_passes_through_unchanged():
    for key in (None, "k"):
        once = hide(*NOTES, "Name: Ann Lee, at Larkfield Clinic, MRN 4471902", key=key)
        assert hide(*once, key=key) == once


def test_copies_threads_and_processes_agree():
    step = clone(Deidentifier(["Tobin Askew"], key="k")).fit(NOTES)
    expected = step.transform(NOTES)
    stored = skops.io.dumps(step)
    trusted = skops.io.get_untrusted_types(data=stored)
    assert trusted == ["skmedtx.text._deid._deidentifier.Deidentifier"]
    for copy in (pickle.loads(pickle.dumps(step)), skops.io.loads(stored, trusted=trusted)):
        assert copy.transform(NOTES) == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: step.transform([text])[0], NOTES)) == expected
    with parallel_config("threading"):
        assert step.set_params(n_jobs=2).transform(NOTES * 100) == expected * 100


def test_known_names():
    text = "Table said that the table fell. We like BRICK, and brick table left. ზურგს სტკივა."
    assert hide(text) == [text]
    assert hide(text, known_names={"Brick Table"}) == [
        "[NAME] said that the table fell. We like [NAME], and [NAME] left. ზურგს სტკივა."
    ]
    assert hide("ფანჯარას სტკივა", known_names=["ფანჯარა"]) == ["[NAME] სტკივა"]


def test_known_names_leave_eponyms_and_grammar():
    names = pd.Series(["Will Parkinson", None])
    assert hide("Then Parkinson fell; he will have Parkinson disease tests.", known_names=names) == [
        "Then [NAME] fell; he will have Parkinson disease tests."
    ]


@pytest.mark.parametrize(
    "spellings",
    [
        ["José Núñez came.", "Name: NUNEZ, JOSE", "saw jose nunez"],
        ["on 14 March 2021", "on March 14th, 2021", "on 2021-03-14", "on 3/14/2021", "on 14.03.2021"],
        ["MRN 447-1902", "MRN: 4471902"],
        ["(212) 555-0198", "212.555.0198"],
        ["გიორგი ბერიძე", "გიორგი ბერიძეს", "ბერიძის გიორგი", "გიორგი ბერიძემ"],
    ],
)
def test_one_identifier_has_one_pseudonym(spellings):
    found = codes(*spellings)
    assert len(found[0]) == 1
    assert found == [found[0]] * len(spellings)


def test_pseudonyms_differ_by_identifier_and_by_key():
    texts = "Mr. John Smith", "Mr. Joan Smith", "on 3/4/2021", "on 4/3/2021"
    found = [code for key in ("k", b"other") for [code] in codes(*texts, key=key)]
    assert len(set(found)) == 8


def test_pseudonyms_never_change():
    """Users link records across runs."""
    assert hide("Mr. Tobin Askew, aged 93", key="k") == ["Mr. [NAME_CMMPTTXFZXHSVJ], aged [AGE]"]


@pytest.mark.parametrize("changed_only", [True, False])
def test_secrets_are_never_printed(changed_only):
    step = Deidentifier(["Zorblat"], key="hunter2")
    model = make_pipeline(step, CountVectorizer())
    with config_context(print_changed_only=changed_only):
        for shown in (step, model, clone(model), clone(model).fit(NOTES), clone(step).fit(NOTES)):
            printed = f"{shown!r} {shown} {estimator_html_repr(shown)} {shown.get_params()}"
            assert "hunter2" not in printed
            assert "Zorblat" not in printed
    assert step.key == step.get_params()["key"] == "hunter2"
    assert clone(step).fit_transform(NOTES) == step.fit_transform(NOTES)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"key": 271828}, "key must be"),
        ({"key": ""}, "key must be"),
        ({"known_names": "Zorblat"}, "list of names, not a str"),
        ({"known_names": iter(["Zorblat"])}, "list of names"),
        ({"known_names": ["Zorblat", 271828]}, "position 1 is int"),
    ],
)
def test_bad_parameters_are_not_quoted(params, message):
    with pytest.raises(ValueError, match=message) as error:
        Deidentifier(**params).fit(NOTES)
    assert not re.search("271828|Zorblat", str(error.value))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Table Brick\n\nAge: 54\nDate: today\nLiver normal.\nT. B.\n",
            "[HEADER]\nLiver normal.\n[SIGNATURE]\n",
        ),
        ("x y\nDate of birth: ?\nz\nDate: ?\nNormal.\nx", "[HEADER]\nNormal.\n[SIGNATURE]"),
        ("ქ\nასაკი: 54\nთარიღი: დღეს\nღვიძლი ნორმა\nექიმი", "[HEADER]\nღვიძლი ნორმა\n[SIGNATURE]"),
        ("Asthma since the age of 5.\nNormal.\nx", "Asthma since the age of 5.\nNormal.\n[SIGNATURE]"),
        ("a\nb\nc\nd\ne\nAge: 54\nx", "a\nb\nc\nd\ne\nAge: 54\n[SIGNATURE]"),
        ("Age: 54, liver normal.", "Age: 54, liver normal."),
    ],
)
def test_form_lines(text, expected):
    assert hide(text, form_lines=True) == [expected]


def test_note_parser_reads_the_same_values():
    note = "Ann Lee, a 54-year-old woman, MRN 4471902, on 3/4/21: BP 142/88, glucose 7.2 mmol/L. No diabetes."
    parser = skmedtx.NoteParser(["age", "sex", "systolic blood pressure", "glucose", "diabetes"]).fit([note])
    before = parser.transform([note])
    assert before.notna().all(axis=None)
    for key in (None, "k"):
        pd.testing.assert_frame_equal(parser.transform(hide(note, key=key)), before)


def test_real_notes_keep_nearly_all_their_words(real_data):
    lines = (real_data / "visit_notes.jsonl").read_text(encoding="utf-8").splitlines()
    notes = [json.loads(line)["text"] for line in lines]
    found = Deidentifier().fit(notes).find(notes)
    assert 0 < (found["end"] - found["start"]).sum() < 0.02 * sum(map(len, notes))


def test_file_names_do_not_reach_the_output(tmp_path):
    (tmp_path / "askew_tobin.txt").write_text(NOTES[0], encoding="utf-8")
    notes = skmedtx.read_notes(tmp_path)
    step = Deidentifier()
    assert step.fit_transform(notes) == step.transform(notes.to_frame()) == HIDDEN[:1]
    assert notes.to_frame().assign(note=step.transform(notes))["note"].tolist() == HIDDEN[:1]


@pytest.fixture
def new_process(monkeypatch):
    """Forgets the secrets that pickles have left out."""
    return lambda: monkeypatch.setattr(_secret, "_LEFT_OUT", {})


def test_a_saved_step_holds_no_secret_and_asks_for_each(new_process):
    step = Deidentifier(["Brick Zorblat"], key="hunter2")
    search = GridSearchCV(make_pipeline(step, CountVectorizer(), DummyClassifier()), {}, cv=2)
    search.fit(NOTES * 2, [0, 1] * 3)
    expected = step.fit_transform(NOTES)
    with zipfile.ZipFile(io.BytesIO(skops.io.dumps(step))) as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    for saved in (stored, *map(pickle.dumps, (step, clone(step), search, step.get_params()))):
        assert not re.search(b"hunter2|Zorblat", saved)

    saved = pickle.dumps(step)
    new_process()
    loaded = pickle.loads(pickle.dumps(pickle.loads(saved)))
    with pytest.raises(ValueError, match=r"set_params\(key=\.\.\.\)"):
        loaded.transform(NOTES)
    with pytest.raises(ValueError, match=r"set_params\(known_names=\.\.\.\)"):
        clone(loaded).set_params(key="hunter2").fit(NOTES)
    assert loaded.set_params(key="hunter2", known_names=["Brick Zorblat"]).transform(NOTES) == expected


def test_a_pipelines_cache_holds_no_secret_and_tells_keys_apart(tmp_path, new_process):
    def words(key):
        model = make_pipeline(Deidentifier(key=key), CountVectorizer(), memory=str(tmp_path)).fit(NOTES)
        return model[0].transform(NOTES)

    first = words("hunter2")
    new_process()
    assert words("hunter2") == first != words("other")
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "dumps", [ForkingPickler.dumps, loky_reduction.dumps], ids=["multiprocessing", "loky"]
)
def test_a_worker_gets_the_secrets(dumps, new_process):
    step = clone(Deidentifier(["Brick Table"], key="k")).fit(NOTES)
    sent = dumps(make_pipeline(step))
    new_process()
    texts = [*NOTES, "Table fell."]
    assert pickle.loads(sent)[0].transform(texts) == step.transform(texts)


@pytest.mark.parametrize("recase", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    "text",
    [
        "Paciente: Luz Campo\nMujer que vive con su hija en la aldea y refiere dolor desde el tres de mayo.",
        "Herr Stein wurde am dritten Mai mit Fieber aufgenommen und ist nicht mobil.",
        "Madame Petit est suivie pour une toux depuis le mois de mars.",
        "Больная Роза поступила третьего мая с жалобами на кашель.",
        "患者王小明于五月三日入院。",
    ],
)
def test_another_language_is_replaced_whole(text, recase):
    with pytest.warns(DataWarning, match="1 of 2 texts. The first is at position 1"):
        assert hide("No fever.", recase(text)) == ["No fever.", "[FOREIGN]"]


def test_one_line_in_another_language_is_replaced_alone():
    english = "She has had a dry cough for two weeks, and it is worse at night than in the day."
    with pytest.warns(DataWarning):
        [hidden] = hide(f"{english}\nMi hija Luz vive en el pueblo con sus primos.\n{english}")
    assert hidden == f"{english}\n[FOREIGN]\n{english}"


@pytest.mark.parametrize(
    "text",
    [
        "De novo lesion, en bloc resection, café au lait spots, déjà vu.",
        "LA dilated, LE edema, DES to LAD, est EF 40, ANA neg, no SE.",
        "PA 40/20, AV paced, Na 140, ET CO2 35",
        "TNF-α 12 μg, β blocker, Sjögren and Ménière disease.",
        "Na 140 Cl 101 Ca 9 Mg 2 Si 4 Cu 88 Zn 70 Se 110",
        "OD: SE -2.25, OS: SE -1.75, VA sc OD 20/40 ph NI, VA cc OU",
        "46,XX,del(5)(q13q33),der(7)t(1;7),inv(16),dup(1)",
        "mono/di TIUP, di/di TIUP, MCDA, DCDA",
        "Dx: von Willebrand, von Hippel-Lindau, van der Woude",
        "TNFα, IFNγ, TGFβ, NFκB",
        "α, β, γ, δ chains",
        "øN/V øSOB øCP øHA",
        "Fractura colli femoris dex et fractura radii distalis sin et ulnae",
    ],
)
@pytest.mark.parametrize("recase", [str, str.upper, str.lower])
def test_borrowed_words_and_shorthand_are_no_other_language(text, recase):
    assert "FOREIGN" not in hide(recase(text))[0]


def test_capitals_among_lower_case_are_shorthand():
    assert "FOREIGN" not in hide("hx achalasia w/ LES dysfxn, DES vs nutcracker esoph")[0]


def test_georgian_stays_beside_another_language():
    with pytest.warns(DataWarning):
        hidden = hide("ღვიძლი გადიდებულია.\nБольная Роза поступила с жалобами на кашель.\nტკივილი არ არის.")
    assert hidden == ["ღვიძლი გადიდებულია.\n[FOREIGN].\nტკივილი არ არის."]


@pytest.mark.parametrize(
    "text",
    [
        "CK peaked overnight and this am is down to 15234",
        "CPK's 23456, 18765, 12345, 10987",
        "| WBC | 12450 | 11320 | 10980 | 10110 |",
        "WBC\n12450",
        "CK 1234. Repeat was 12345.",
        "There were 12450 neutrophils.",
    ],
)
def test_a_result_of_five_digits_stays(text):
    assert hide(text) == [text]


def test_five_digits_after_a_person_are_no_result():
    assert hide("For any fever, ask the nurse on 48213.") == ["For any fever, ask the nurse on [ID]."]


def test_a_pipelines_cache_tells_tables_of_names_apart(tmp_path):
    for name in ("Table", "Chair"):
        step = Deidentifier(pd.DataFrame({"name": [f"Brick {name}"]}))
        model = make_pipeline(step, CountVectorizer(), memory=str(tmp_path)).fit(
            ["Table fell.", "Chair fell."]
        )
        assert name.lower() not in model[1].vocabulary_
