"""A small batch and a long table are read and built alike."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skmedtx._utils._cells import Cells
from skmedtx._utils._columns import COPY_ON_WRITE, Columns, build_frame, categorical

TABLE = pd.DataFrame(
    {
        "float": [1.5, None, 3.0],
        "integer": [1, 2, 3],
        "nullable": pd.array([None, 2, None], "Int64"),
        "flag": pd.array([True, None, False], "boolean"),
        "arrow": pd.array([None, None, 0.5], "double[pyarrow]"),
        "text": ["a", None, "b"],
        "category": pd.Categorical([None, "y", "x"]),
    }
)


def cells(columns, label):
    codes, texts = columns.factorize(label)
    return [texts[code] if code >= 0 else None for code in codes[: len(TABLE)]]


@given(st.lists(st.sampled_from(list(TABLE)), min_size=1, unique=True), st.integers(0, 2))
def test_a_small_batch_reads_as_a_long_table_does(labels, row):
    small, long = Columns(TABLE[labels]), Columns(pd.concat([TABLE[labels]] * 100))
    numbers = [label for label in labels if small.holds_numbers(label)]
    if numbers:
        np.testing.assert_array_equal(small.floats(numbers), long.floats(numbers)[:, : len(TABLE)])
    for label in {"text", "category"}.intersection(labels):
        assert cells(small, label) == cells(long, label)
    expected = TABLE[labels].iloc[row].dropna().index.tolist()
    for rows in slice(row, row + 1), np.array([row]):
        assert small.with_values(labels, rows) == long.with_values(labels, rows) == expected


@pytest.mark.parametrize(("n_rows", "n_spans"), [(1, 1), (1000, 3)])
def test_a_small_batch_is_read_at_once_and_a_long_column_is_not_copied(n_rows, n_spans):
    frame = pd.DataFrame({name: np.ones(n_rows) for name in "abc"})
    columns = Columns(frame)
    assert len(list(columns.spans(3))) == n_spans
    assert np.shares_memory(columns.floats(["a"]), frame["a"].to_numpy()) == (n_spans > 1)


@pytest.mark.parametrize("n_columns", [2, 60])
def test_a_built_frame_keeps_its_order_dtypes_and_index(n_columns):
    columns = {f"x{i}": np.array([i, np.nan]) for i in range(n_columns)}
    columns["x1"] = categorical(np.array([1, -1]), ["low", "high"], ordered=True)
    index = pd.Index([7, 7])
    pd.testing.assert_frame_equal(build_frame(columns, index), pd.DataFrame(columns, index))


@pytest.mark.parametrize("n_rows", [3, 300])
def test_a_new_frame_shares_unchanged_columns_and_neither_frame_can_change_the_other(n_rows):
    values = np.arange(n_rows, dtype=float)
    frame = pd.DataFrame({"a": values, "b": values, "c": values.astype(int)}, index=values // 2)
    before, cells = frame.copy(), Cells(None, frame)
    columns = cells.views(["a", "b", "c"])
    columns["b"] = np.require(columns["b"], requirements="W")
    columns["b"][0] = columns["c"][0] = -1
    new = cells.new_frame({"renamed": columns.pop("a"), **columns})
    assert np.shares_memory(new["renamed"], frame["a"]) == (COPY_ON_WRITE and n_rows == 300)
    assert new.index.equals(frame.index)
    assert new.iloc[0].tolist() == [0, -1, -1]

    frame.iloc[1, 0] = before.iloc[1, 0] = 50
    new.iloc[2, 0] = 60
    assert new["renamed"].tolist()[:3] == [0, 1, 60]
    assert frame.equals(before)
