"""What Deidentifier learns from the texts that it is fitted on."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import estimator_html_repr

from skmedtx import Deidentifier


def hide(text, corpus=()):
    [hidden] = Deidentifier().fit(list(corpus)).transform([text])
    return hidden


@pytest.mark.parametrize("recase", [str.upper, str.lower])
@pytest.mark.parametrize(
    "corpus",
    [
        ["brozzek 20 mg at noon."],
        ["on brozzek gtt."],
        ["brozzek 4.2 today.", "brozzek 3.7 at noon."],
        ["no brozzek today.", "the brozzek was bent."],
    ],
    ids=["dose", "drip", "values", "described"],
)
def test_a_word_that_is_used_as_medicine_stays(corpus, recase):
    corpus = list(map(recase, corpus))
    text = recase("brozzek is due.")
    assert "[" in hide(text)
    assert hide(text, corpus) == text


@pytest.mark.parametrize(
    "corpus",
    [["brozzek is due."] * 200, ["bed on brozzek 12."] * 20, ["brozzek 20 mg."] + ["brozzek is in."] * 20],
    ids=["frequent", "one number", "one dose in many uses"],
)
def test_frequency_alone_frees_no_word(corpus):
    assert hide("brozzek is due.", corpus) == "[NAME] is due."


@pytest.mark.parametrize(
    ("cued", "text", "expected"),
    [
        ("seen by dr. pultation.", "pultation to review", "[NAME] to review"),
        ("SEEN BY DR LADLE.", "LADLE TO REVIEW", "[NAME] TO REVIEW"),
        ("transferred from wqv.", "wqv notes read", "[INSTITUTION] notes read"),
    ],
)
def test_a_word_with_one_sure_cue_is_hidden_everywhere(cued, text, expected):
    assert hide(text) == text
    assert hide(text, [cued] + [text] * 50) == expected


def test_one_cue_does_not_hide_a_very_frequent_word():
    corpus = ["drs sanguinos, changed."] + ["sm amt sanguinos drg from jp, hr 80."] * 200
    assert hide(corpus[-1], corpus[:2]) != corpus[-1]
    assert hide(corpus[-1], corpus) == corpus[-1]


def test_an_unlisted_word_that_seldom_looks_like_a_name_stays_unless_it_has_a_cue():
    corpus = ["brozzek is due.", *["hr 80, bp stable, chest brozzek site cdi."] * 3]
    assert hide(corpus[1]) == corpus[1]
    assert hide(corpus[0], corpus) == corpus[0]
    assert hide(corpus[0], [*corpus, "wife brozzek called."]) == "[NAME] is due."


def test_a_sure_cue_outweighs_doses():
    corpus = ["dr pultation in.", "pultation 5 mg.", "pultation 10 mg."]
    assert hide("pultation to review", corpus) == "[NAME] to review"


def test_a_common_word_is_learnt_only_if_it_is_mostly_a_name():
    assert hide("small to review", ["dr small in."]) == "[NAME] to review"
    assert hide("small to review", ["dr small in."] + ["small stool."] * 5) == "small to review"


def test_fitted_state_holds_no_word():
    step = Deidentifier().fit(["Dr. Pultation gave brozzek 20 mg. Transferred from WQV on 3/14/2021."])
    assert (step.n_learnt_names_, step.n_learnt_terms_) == (2, 1)
    saved = pickle.dumps(step)
    shown = estimator_html_repr(step).lower()
    for word in ("pultation", "brozzek", "wqv"):
        assert word.encode() not in saved.lower()
        assert word not in shown
    assert not any(digest in shown for digest in step._learnt)
    assert pickle.loads(saved).transform(["pultation to review"]) == ["[NAME] to review"]


def test_digests_differ_between_corpora():
    first, second = (Deidentifier().fit(["Dr. Pultation in.", other])._learnt for other in ("a", "b"))
    assert len(first) == len(second) == 1
    assert first.keys() != second.keys()


CORPUS = [
    "dr pultation in.",
    "brozzek 20 mg.",
    "pultation wants brozzek.",
    "transferred from wqv.",
    "wqv called",
]


@given(st.permutations(CORPUS))
def test_neither_order_nor_batch_matters(texts):
    step = Deidentifier().fit(texts)
    assert vars(step) == vars(Deidentifier().fit(CORPUS))
    assert step.transform(texts) == [step.transform([text])[0] for text in texts]


@given(
    st.lists(st.sampled_from([*CORPUS, "brozzek is due.", "pultation 93, of wqv 45402", "Table fell.", ""]))
)
def test_fit_transform_is_fit_and_then_transform(texts):
    step = Deidentifier(["Brick Table"], key="k")
    assert step.fit_transform(texts) == step.fit(texts).transform(texts)
