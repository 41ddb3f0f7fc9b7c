"""A stack is mostly empty, so a step reads each source's own block and copies only what it changes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import skmedtx as mt
from skmedtx._utils._columns import COPY_ON_WRITE
from skmedtx._utils._tables import SourceCounter, source_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def stack():
    rng = np.random.default_rng(0)
    first = pd.DataFrame({"zeta": rng.normal(5, 1, 150), "kappa": rng.integers(0, 2, 150)})
    second = pd.DataFrame({"omega": np.r_[[-999] * 10, rng.normal(5, 1, 140)], "zeta": rng.normal(5, 1, 150)})
    return mt.stack_sources({"first": first, "second": second})


@pytest.mark.skipif(not COPY_ON_WRITE, reason="Before pandas 3, each column is copied.")
def test_only_a_column_that_the_matcher_leaves_as_it_is_is_shared(stack):
    table = mt.LabelMatcher().fit_transform(stack)
    assert np.shares_memory(table["kappa"], stack["kappa"])
    assert not np.shares_memory(table["omega"], stack["omega"])


def test_neither_the_stack_nor_the_matched_table_can_change_the_other(stack):
    before, table = stack.copy(), mt.LabelMatcher().fit_transform(stack)
    table.loc[0, "kappa"] = 7.0
    assert stack.equals(before)
    table = mt.LabelMatcher().fit_transform(stack)
    stack.loc[0, "kappa"] = 7.0
    assert table.loc[0, "kappa"] == before.loc[0, "kappa"]


def test_a_shared_column_brings_no_values_of_a_source_that_dropped_it(stack):
    table = mt.LabelMatcher(mapping={"second": {"zeta": None}}).fit_transform(stack)
    assert table["zeta"].notna().tolist() == [True] * 150 + [False] * 150


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), st.booleans()), min_size=1, max_size=20))
def test_flags_are_counted_by_source_alike_for_one_column_and_for_many(rows):
    frame = pd.DataFrame(rows, columns=["source", "x", "y"])
    expected = frame.groupby("source", sort=False).sum().to_numpy().T.tolist()
    counter, flags = SourceCounter(source_rows(frame).values()), frame[["x", "y"]].to_numpy().T
    assert counter.count(flags).tolist() == expected
    assert counter.count(flags[:1]).tolist() == expected[:1]


@pytest.mark.parametrize("step", [mt.NoteParser(), mt.EventSummarizer(), mt.make_harmonizer()], ids=repr)
@pytest.mark.parametrize("form", [pd.DataFrame, np.asfortranarray])
def test_a_step_with_nothing_to_do_gives_a_table_of_its_own(step, form):
    X = form(pd.DataFrame(np.random.default_rng(0).normal(5, 1, (300, 2)), columns=["qa", "qb"]))
    table = step.set_output(transform="pandas").fit_transform(X)
    table.iloc[0, 0] = -1.0
    assert np.min(X) > 0
