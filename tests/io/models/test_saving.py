import copy
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline

import skmedtx as mt
from skmedtx.io._models import _file, _reading
from skmedtx.io._models._migrations import current_format
from skmedtx.io._models._reading import Reader
from skmedtx.io._models._writing import Writer
from tests.io.models.freeze import draw, fit, stacked

NUMBERS = np.random.default_rng(0).normal(size=(60, 2))
SIGNS = NUMBERS[:, 0] > 0


@pytest.fixture(scope="module")
def model():
    return fit()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.skmedtx"


def edit(path, change):
    """Change a file's content as someone who knows the format could."""
    stored = json.loads(path.read_text())
    change(stored["content"])
    path.write_text(json.dumps(stored | {"sha256": _file._checksum(stored["content"])}))
    return path


def records(data, name):
    if isinstance(data, dict) and data.get("record") == name:
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from records(item, name)


KEYS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=4)
VALUES = st.recursive(
    KEYS | st.frozensets(KEYS, max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS | st.sampled_from(["record", "shared", "dict"]), inner, max_size=3)
    ),
)


def round_trip(value):
    writer = Writer()
    stored, shared = json.loads(json.dumps([writer.plain(value, "x"), writer.shared], allow_nan=False))
    return Reader(shared, current_format()).value(stored)


@given(VALUES)
def test_plain_values_come_back_the_same(value):
    assert round_trip([value, value]) == [value, value]


@pytest.mark.parametrize(
    "array",
    [
        np.array([[0.1, np.nan], [-np.inf, 1e-310]]),
        np.array([0.1], np.float32),
        np.empty((0, 2, 3)),
        np.array(["died", "é"]),
        np.array(["a", None, 1], object),
        np.array([2**63 - 1]),
        np.array([True]),
    ],
)
def test_arrays_come_back_the_same(array):
    np.testing.assert_array_equal(round_trip(array), array, strict=True)


def test_what_is_shared_stays_shared():
    plans = {"a": 1}
    first, second, third = round_trip([plans, {"a": 1}, plans])
    assert first is third
    assert first is not second


def test_a_loaded_model_is_the_same_model(model, path):
    loaded = mt.load_model(mt.save_model(model, path))
    X = stacked(draw(3)[0])
    np.testing.assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))
    for name in ("labelmatcher", "similarityunitconverter", "rangecleaner"):
        pd.testing.assert_frame_equal(loaded[name].report(), model[name].report())
    assert repr(clone(loaded)) == repr(clone(model))
    assert b"skmedtx." not in path.read_bytes()  # no module is named


@pytest.mark.filterwarnings("ignore::skmedtx.SkmedtxWarning")
def test_a_new_source_is_learnt_as_by_the_original_and_can_travel_back(model, path):
    loaded = mt.load_model(mt.save_model(model, path))
    rows, y = draw(4)
    table = pd.DataFrame(rows["tables"]["clinic"])
    here, there = (mt.add_source(each, "home", table, y[: len(table)]) for each in (model, loaded))
    back = mt.load_model(mt.save_model(there, path))
    X = table.assign(source="home")
    np.testing.assert_array_equal(back.predict_proba(X), here.predict_proba(X))


def test_a_loaded_model_is_cross_validated_at_home_though_its_settings_name_other_sources(model, path):
    loaded = mt.load_model(mt.save_model(model, path))
    loaded.set_params(labelmatcher__mapping={"trial": {"q1": "age"}}, labelmatcher__exclude=["q2"])
    loaded.set_params(similarityunitconverter__units={"trial": {"weight": "kg"}})
    rows, y = draw(2)
    X = mt.stack_sources({"home": pd.DataFrame(rows["tables"]["clinic"])})
    assert mt.evaluate(loaded, X, y[: len(X)], cv=2, alone=None).auc_within_source["value"] > 0.7


def test_settings_travel_with_the_content_of_their_files(tmp_path, path):
    mt.Schema(["age", "weight"]).save(tmp_path / "schema.json")
    table = pd.DataFrame({"Age": np.arange(20, 80), "Weight (lb)": np.arange(130, 190)})
    y = pd.cut(table["Age"], 3, labels=["low", "mid", "high"]).astype(str)
    model = mt.make_diagnosis_pipeline(tmp_path / "schema.json", window=(None, pd.Timedelta("1h")))
    model.set_params(partialpoolingclassifier__random_state=np.random.RandomState(1), memory=str(tmp_path))
    mt.save_model(model.fit(table, y), path)
    (tmp_path / "schema.json").unlink()
    loaded = mt.load_model(path)
    assert loaded.memory is None
    assert loaded.predict(table).tolist() == model.predict(table).tolist()
    assert mt.evaluate(loaded, table, y, cv=2, alone=None).auc_within_source["value"] > 0.8


@pytest.mark.parametrize("classifier", [mt.CaseBasedClassifier(), mt.TWNFIClassifier(), mt.TRSVMClassifier()])
def test_a_classifier_that_holds_rows_is_refused(classifier, path):
    with pytest.raises(ValueError, match=f"{type(classifier).__name__}, which .* patients' rows"):
        mt.save_model(make_pipeline(classifier), path)
    assert not list(path.parent.iterdir())


def test_a_secret_is_refused_and_not_shown(path):
    model = make_pipeline(mt.Deidentifier(key="correct horse battery staple"), mt.NoteParser(["age"]))
    with pytest.raises(ValueError, match=r"Deidentifier.*secret") as error:
        mt.save_model(model, path)
    assert "horse" not in str(error.value)


def test_rows_that_were_attached_to_a_step_are_refused(path):
    model = mt.RiskClassifier().fit(NUMBERS, SIGNS)
    model.X_train_ = NUMBERS
    with pytest.raises(ValueError, match="X_train_"):
        mt.save_model(model, path)


def test_a_source_of_a_few_patients_is_refused(model, path):
    table = pd.DataFrame(draw(5, 2)[0]["tables"]["clinic"])
    with pytest.warns(mt.SkmedtxWarning):
        moved = mt.add_source(model, "tiny", table)
    with pytest.raises(ValueError, match=r"\['tiny'\] have fewer than 5"):
        mt.save_model(moved, path)


def test_a_harmoniser_of_few_patients_many_visits_is_refused(path):
    visits = pd.DataFrame({"MRN": np.arange(60) % 3, "weight (kg)": 60 + np.arange(60) / 2})
    with pytest.raises(ValueError, match=r"\['ward'\] have fewer than 5"):
        mt.save_model(mt.make_harmonizer().fit(mt.stack_sources({"ward": visits})), path)


def test_the_file_holds_no_note_or_id_and_does_not_grow_with_the_rows(path):
    sizes = []
    for n in (300, 1200):
        table = pd.DataFrame({"MRN": [f"MRN{77000 + at}" for at in range(n)], "age": np.arange(n) % 60 + 20})
        table["note"] = [f"Mr Quill{at} weighs {60 + at % 40} kg." for at in range(n)]
        model = mt.make_diagnosis_pipeline().set_params(partialpoolingclassifier__estimator__trees=False)
        text = mt.save_model(model.fit(table, table["age"] + np.arange(n) % 23 > 60), path).read_text()
        assert "Quill" not in text
        assert "MRN77" not in text
        sizes.append(len(text))
    assert sizes[1] < 1.1 * sizes[0]


def test_mistaken_arguments_lose_nothing(model, path):
    with pytest.raises(NotFittedError):
        mt.save_model(clone(model), path)
    with pytest.raises(TypeError, match="the model and then the path"):
        mt.save_model(path, model)
    path.write_text("age,sex\n")
    with pytest.raises(FileExistsError):
        mt.save_model(model, path)
    assert path.read_text() == "age,sex\n"


def test_a_file_that_is_not_a_whole_model_is_refused(model, path):
    whole = mt.save_model(model, path).read_bytes()
    for data in (b"", whole[:-50], pickle.dumps(model), b"[" * 100_000, b'{"format_version": 1}'):
        path.write_bytes(data)
        with pytest.raises(ValueError, match="not a whole file from save_model"):
            mt.load_model(path)
    path.write_bytes(whole.replace(b"Weight (lb)", b"Weight (kg)"))
    with pytest.raises(ValueError, match="changed after it was saved"):
        mt.load_model(path)
    path.write_text(json.dumps(json.loads(whole) | {"format_version": current_format() + 1}))
    with pytest.raises(ValueError, match="Upgrade skmedtx"):
        mt.load_model(path)


def test_a_file_that_was_indented_for_reading_still_opens(model, path):
    stored = json.loads(mt.save_model(model, path).read_bytes())
    path.write_text(json.dumps(stored, indent=1, ensure_ascii=False), encoding="utf-8-sig", newline="\r\n")
    assert mt.load_model(path).classes_.tolist() == [False, True]


@pytest.mark.parametrize(
    ("record", "change", "cause"),
    [
        ("risk classifier", lambda own: own.update(record="collections.Counter"), "no known kind"),
        ("risk classifier", lambda own: own["fields"].update(predict=1), "unknown fields"),
        ("note parser", lambda own: own["fields"].update(models=["a_package"]), "a file or a package"),
        ("label matcher", lambda own: own["fields"].update(mapping="a.json"), "a file or a package"),
        ("column plan", lambda own: own["fields"].pop("unit"), "lacks the fields"),
        ("trees", lambda own: own["fields"]["column"]["values"].__setitem__(0, 999), "do not fit"),
        ("trees", lambda own: own["fields"]["children"]["values"].__setitem__(0, -1), "do not fit"),
        ("trees", lambda own: own["fields"]["column"].update(shape=[10**9]), "stated shape"),
        ("trees", lambda own: own["fields"].update(column=3), "not laid out"),
        ("scaling", lambda own: own["fields"]["skewed"].update(shape=[1], values=[999]), "do not fit"),
    ],
)
def test_only_sound_records_are_built(model, path, record, change, cause):
    edit(mt.save_model(model, path), lambda content: change(next(records(content, record))))
    with pytest.raises(ValueError, match=cause):
        mt.load_model(path)


def test_size_and_nesting_are_limited(model, path, monkeypatch):
    mt.save_model(model, path)
    deep = json.loads("[" * 50 + "]" * 50)
    with pytest.raises(ValueError, match="nested more than 40"):
        mt.save_model(copy.deepcopy(model).set_params(labelmatcher__exclude=deep), path)
    with pytest.raises(ValueError, match="nested more than 40"):
        mt.load_model(edit(path, lambda content: content.update(model=deep)))
    loop = {"model": {"shared": 0}, "shared": [{"tuple": [{"shared": 0}]}]}
    with pytest.raises(ValueError, match="nested more than 40"):
        mt.load_model(edit(path, lambda content: content.update(loop)))
    tenfold = [{"tuple": [{"shared": at + 1}] * 10} for at in range(10)]
    with pytest.raises(ValueError, match=f"more than {_reading.MOST_VALUES:,} values"):
        mt.load_model(edit(path, lambda content: content.update(shared=[*tenfold, {"tuple": []}])))
    monkeypatch.setattr(_file, "MOST_BYTES", 100)
    with pytest.raises(ValueError, match="may have 100"):
        mt.load_model(path)


def test_a_conversion_that_a_later_release_changed_gives_a_warning(model, path):
    mt.save_model(model, path)
    edit(path, lambda content: content["conversions"]["creatinine"].update({"umol/L": [0.0114, 0.0]}))
    with pytest.warns(mt.DataWarning, match="'creatinine' from umol/L"):
        mt.load_model(path)
