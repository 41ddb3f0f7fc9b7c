"""What a source that was never learnt takes from those that were."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from skmedtx import LabelMatcher, SimilarityUnitConverter, stack_sources
from skmedtx.exceptions import AmbiguousDataError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

AGES = range(30, 70)
SPANISH = {"sexo": ["H", "M"] * 20, "edad": AGES, "peso": range(50, 90)}
ENGLISH = {"sex": ["F", "M"] * 20, "age": AGES}


def unseen(learnt, row, **options):
    matcher = LabelMatcher(**options).fit(stack_sources({"learnt": pd.DataFrame(learnt)}))
    return matcher.transform(pd.DataFrame([row]).assign(source="new")).iloc[0]


@pytest.mark.parametrize("learnt", [SPANISH, ENGLISH])
def test_a_lone_m_is_no_man_where_it_may_be_a_woman(learnt):
    with pytest.raises(AmbiguousDataError, match="'sexo' in source 'new'"):
        unseen(learnt, {"sexo": "M"})
    assert unseen(learnt, {"sexo": "F"})["sex"] == "female"


@pytest.mark.parametrize(
    ("learnt", "label"),
    [
        (SPANISH, "sex"),
        (ENGLISH, "Gender"),
        (ENGLISH, "Geschlecht"),
        (SPANISH | {"sexo": ENGLISH["sex"]}, "sexo"),
    ],
)
def test_a_lone_m_is_otherwise_a_man(learnt, label):
    assert unseen(learnt, {label: "M"})["sex"] == "male"


def test_a_code_that_is_a_usual_value_passes_only_to_its_own_label():
    learnt = {"glucose": range(70, 110)}
    mapping = {"learnt": {"glucose": {"field": "glucose", "missing": [99, 999]}}}
    assert np.isnan(unseen(learnt, {"glucose": 99}, mapping=mapping)["glucose"])
    assert np.isnan(unseen(learnt, {"Blood glucose": 999}, mapping=mapping)["glucose"])
    assert unseen(learnt, {"Blood glucose": 99}, mapping=mapping)["glucose"] == 99


def test_the_saved_mapping_of_a_pipeline_of_ones_own_gives_the_same_table():
    rng = np.random.default_rng(0)
    table = {"sex": rng.integers(1, 3, 300), "pulse": rng.normal(72, 9, 300), "wt": rng.normal(118, 14, 300)}
    X = stack_sources({"a": pd.DataFrame(table)})
    steps = make_pipeline(LabelMatcher(), SimilarityUnitConverter())
    first = steps.fit_transform(X)
    assert steps[1].kept_apart()["a"]
    assert steps.set_params(labelmatcher__mapping=steps[0].mapping_).fit_transform(X).equals(first)
