import pickle
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from skmedtx import make_record_classifier
from skmedtx.text._rare_names import RareNameFilter

TEXTS = ["The liver is enlarged.", "Stones in the kidneys.", "Gastric mucosa is pale."] * 4
LABELS = ["ultrasound/liver", "ultrasound/kidney", "endoscopy"] * 4


@pytest.mark.parametrize("options", [{}, {"shrink": True}, {"classifier": KNeighborsClassifier(3)}])
def test_it_classifies_other_forms_of_the_words(options):
    model = make_record_classifier(**options).fit(pd.Series(TEXTS), LABELS)
    assert model.predict(["livers", "a kidney stone", "pale mucosal folds"]).tolist() == LABELS[:3]


def test_georgian():
    model = make_record_classifier("ka").fit(["ღვიძლი", "თირკმელი", "ლორწოვანი"], LABELS[:3])
    assert model.predict(["ღვიძლში", "თირკმლების", "ლორწოვანზე"]).tolist() == LABELS[:3]


def test_identifiers_never_reach_a_deidentified_model():
    texts = [f"Mr. Tobin Askew, MRN 4471902. {text}" for text in TEXTS]
    assert b"askew" in pickle.dumps(make_record_classifier().fit(texts, LABELS))
    assert b"askew" not in pickle.dumps(make_record_classifier(deidentify=True).fit(texts, LABELS)).lower()


@pytest.mark.parametrize(
    ("language", "name", "part"),
    [
        ("en", "Okonkwo", "okon"),
        ("en", "BAKER", "bake"),
        ("en", "Zabrowskaya", "zabr"),
        ("ka", "ბერიძეს", "ბერი"),
    ],
)
def test_a_name_in_a_few_records_is_not_kept(language, name, part):
    texts = [f"{name}. {text}" for text in TEXTS[:4]] + TEXTS[4:-1] + ["Pale mucosa with erosions."]
    terms = " ".join(
        make_record_classifier(language).fit(texts, LABELS)["featureunion"].get_feature_names_out()
    )
    assert part not in terms
    assert "eros" in terms


STEMS = st.lists(st.sampled_from(["liver", "okonkwo", "baker", "kidney"]), max_size=4).map(" ".join)


@given(st.lists(STEMS, max_size=8))
def test_only_names_in_too_few_records_are_dropped(texts):
    texts = [*texts, "liver"]
    rare = {name for name in ("okonkwo", "baker") if sum(name in text for text in texts) < 3}
    step = RareNameFilter(3)
    for text, kept in zip(texts, step.fit_transform(texts), strict=True):
        assert kept.split() == [stem for stem in text.split() if stem not in rare]
    assert step.transform(texts) == texts
    assert not any(name.encode() in pickle.dumps(step) for name in rare)


def test_the_vectorizers_can_be_tuned():
    model = make_record_classifier().set_params(featureunion__stems__max_features=3).fit(TEXTS, LABELS)
    assert len(model["featureunion"]["stems"].vocabulary_) == 3


def test_it_can_be_searched_and_saved():
    grid = {"hierarchicalclassifier__estimator__C": [0.1, 1]}
    model = GridSearchCV(make_record_classifier(shrink=True), grid, cv=2).fit(TEXTS, LABELS).best_estimator_
    saved = skops.io.dumps(model)
    for copy in (
        pickle.loads(pickle.dumps(model)),
        skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved)),
    ):
        assert (copy.decision_function(TEXTS) == model.decision_function(TEXTS)).all()


def test_it_stays_sparse_when_pandas_output_is_the_global_setting():
    with config_context(transform_output="pandas"):
        assert make_record_classifier(shrink=True).fit(TEXTS, LABELS).score(TEXTS, LABELS) == 1


def test_the_example_runs_with_no_arguments(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["classify_records.py"])
    runpy.run_path(str(Path(__file__).parents[1] / "examples" / "classify_records.py"), run_name="__main__")
    assert "ultrasound/liver" in capsys.readouterr().out
