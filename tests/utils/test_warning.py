"""A warning names the user's own line, from any depth."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import skmedtx as mt
from skmedtx._utils import _warning

X = mt.stack_sources({"ward": pd.DataFrame({"age": np.arange(30, 70), "sex": [1, 2] * 20})})
Y = np.resize([0, 1, 1, 0], len(X))


def model():
    return make_pipeline(mt.make_harmonizer(), mt.DefaultImputer(), GaussianNB())


CALLS = {
    "a step": lambda: mt.LabelMatcher().fit(X),
    "a Pipeline": lambda: model().fit(X, Y),
    "a search": lambda: GridSearchCV(model(), {}, cv=2).fit(X, Y),
    "a validation": lambda: mt.evaluate(model(), X, Y, cv=2),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_it_names_the_users_line(call):
    with pytest.warns(mt.DoubtWarning) as caught:
        call()
    places = {(each.filename, each.lineno) for each in caught if each.category is mt.DoubtWarning}
    assert places == {(__file__, call.__code__.co_firstlineno)}


def test_a_worker_with_no_line_of_the_users_names_the_step():
    with pytest.warns(mt.DoubtWarning) as caught, ThreadPoolExecutor(1) as worker:
        worker.submit(mt.LabelMatcher().fit, X).result()
    assert Path(caught[0].filename).is_relative_to(Path(mt.__file__).parent)


def test_no_module_counts_its_own_stack_level():
    sources = Path(mt.__file__).parent.rglob("*.py")
    counting = [path for path in sources if re.search(r"warnings\.warn\(", path.read_text(encoding="utf-8"))]
    assert counting == [Path(_warning.__file__)]
