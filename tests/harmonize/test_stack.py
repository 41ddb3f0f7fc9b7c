import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skmedtx import stack_sources

COLUMNS = [
    pd.Series([1, 2]),
    pd.Series([2**60 + 1, -3]),
    pd.Series([2**63 + 1, 3], dtype="uint64"),
    pd.Series([0.1, np.nan]),
    pd.Series([0.5, 2.25], dtype="float32"),
    pd.Series([True, False]),
    pd.Series([True, None], dtype="boolean"),
    pd.Series([2**60 + 1, None], dtype="Int64"),
    pd.Series([None, None], dtype="Int8"),
    pd.Series([7, None], dtype="int64[pyarrow]"),
    pd.Series(["007", None]),
    pd.Series(["a", "b"], dtype="string"),
    pd.Series(["low", "high"], dtype="category"),
    pd.Series([3, 4], dtype="category"),
    pd.Series([1, "<0.5"], dtype=object),
    pd.Series(pd.to_datetime(["2020-01-02", None])),
    pd.Series(pd.to_datetime(["2020-01-02", "2021-03-04"], utc=True)),
]


def outcomes(*columns, **codings):
    tables = {name: pd.DataFrame({"x": 0, "y": column}) for name, column in zip("ab", columns, strict=False)}
    target = {name: ("y", codings[name]) if name in codings else "y" for name in tables}
    return stack_sources(tables, target=target)[1].tolist()


def test_rows_keep_their_order_under_a_fresh_index():
    a = pd.DataFrame({"age": [1, 2], 7: ["u", "v"]}, index=[5, 5])
    X = stack_sources({"a": a, 2: pl.DataFrame({"age": [3]}), "c": ["text", None], "d": np.ones((1, 1))})
    assert list(X) == ["age", "7", "note", "x0", "source"]
    assert X.index.equals(pd.RangeIndex(6))
    assert (X["source"] + "!").tolist() == ["a!", "a!", "2!", "c!", "c!", "d!"]
    assert X["age"].tolist()[:3] == [1, 2, 3]
    assert X["note"].dropna().to_dict() == {3: "text"}


def test_the_callers_table_is_not_shared():
    table = pd.DataFrame({"x": [1.0, 2.0], 0: [0, 1]})
    X, _ = stack_sources({"a": table}, target={"a": 0})
    X.loc[0, "x"] = 9
    assert table.to_dict("list") == {"x": [1, 2], 0: [0, 1]}


@pytest.mark.parametrize("first", COLUMNS, ids=lambda column: str(column.dtype))
def test_no_mix_of_dtypes_changes_a_cell(first):
    for second in COLUMNS:
        for rest in ({}, {"c": ["text"]}):
            got = stack_sources({"a": first.to_frame("v"), "b": second.to_frame("v"), **rest})["v"].tolist()
            wanted = [*first.tolist(), *second.tolist(), *[None] * len(rest)]
            for cell, want in zip(got, wanted, strict=True):
                assert pd.isna(cell) if pd.isna(want) else cell == want
                assert isinstance(cell, bool) == isinstance(want, bool)


@given(st.lists(st.tuples(st.sets(st.sampled_from("pqrs"), min_size=1), st.integers(1, 4)), min_size=1))
def test_each_source_can_be_read_back(shapes):
    tables = {
        f"s{i}": pd.DataFrame({label: np.arange(n) + i + ord(label) / 2 for label in sorted(labels)})
        for i, (labels, n) in enumerate(shapes)
    }
    for name, rows in stack_sources(tables).groupby("source"):
        back = rows.drop(columns="source").dropna(axis=1, how="all").reset_index(drop=True)
        pd.testing.assert_frame_equal(back, tables[name], check_like=True)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({}, "no sources"),
        ([pd.DataFrame({"x": [1]})], "takes a dict"),
        ({"a": pd.DataFrame({"x": []})}, "'a' is empty"),
        ({"a": []}, "'a' is empty"),
        ({"a": "one note"}, "in a list"),
        ({"a": [1, 2]}, "holds .'int'"),
        ({"a": pd.DataFrame({"source": [1]})}, "'a' has its own 'source'"),
        ({"a": pd.DataFrame([[1, 2]], columns=[1, "1"])}, "'a' has more than one column labelled .'1'"),
        ({1: ["x"], "1": ["y"]}, "must differ"),
    ],
)
def test_bad_tables(tables, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stack_sources(tables)


@pytest.mark.parametrize(
    "spelt", [["Yes ", "no"], [True, False], ["1", "0.0"], [1.0, 0.0], ["Present", "Absent"], ["Y", 0]]
)
def test_yes_and_no_are_read_alike(spelt):
    assert outcomes([0, 1], spelt) == [0, 1, 1, 0]


def test_other_labels_stay_words():
    assert outcomes(["Mild", "none"], ["None", " mild"]) == ["Mild", "none", "none", "Mild"]
    assert outcomes(["M", "F"]) == ["M", "F"]


def test_codings():
    assert outcomes([0, 1], [0, 2, 4], b=lambda grade: grade > 0) == [0, 1, 0, 1, 1]
    assert outcomes([0, 1], ["1", "2"], b={1: "yes", 2.0: "no"}) == [0, 1, 1, 0]
    assert outcomes([0, 1], [1, 1], b={0: 0, 1: 1}) == [0, 1, 1, 1]
    assert outcomes(["NR", "CR"], a={"nr": "failed", "CR": "cured"}) == ["failed", "cured"]


@pytest.mark.parametrize(
    ("second", "codings", "message"),
    [
        ([0, 1, 2], {}, r"\[0, 1, 2\]: 'y' in source 'b'"),
        ([1, 1], {}, "different labels"),
        ([0, 1, None], {}, "source 'b' in 1 of 3 rows"),
        (["yes", "no", "?"], {}, "source 'b' in 1 of 3 rows"),
        ([0, 1, np.inf], {}, "source 'b' in 1 of 3 rows"),
        ([0, 1, 9], {"b": {0: 0, 1: 1}}, r"leaves out \[9\]"),
        ([0, 1, 9], {"b": {0: 0, 1: 1, 9: None}}, "1 of 3 rows"),
        (["Mrs Example was seen in clinic today"], {}, "1 value"),
    ],
)
def test_bad_outcomes(second, codings, message):
    with pytest.raises(ValueError, match=message):
        outcomes([0, 1], second, **codings)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"b": "y"}, "names .'b'"),
        ({}, "no outcome for"),
        ("z", "no outcome column 'z'"),
        ({"a": [1, 0, 1]}, "has 2 rows"),
        ({"a": ("y", "yes")}, "dict or a function"),
        ({"a": pd.Series([1, 0], index=[1, 0])}, "another order"),
        (["y"], "target must be"),
    ],
)
def test_bad_targets(target, message):
    with pytest.raises((ValueError, TypeError), match=message):
        stack_sources({"a": pd.DataFrame({"x": [1, 2], "y": [0, 1]})}, target=target)


def test_texts_take_their_outcomes_as_a_sequence_or_a_column():
    tables = {"a": ["one", "two"], "b": pd.DataFrame({"note": ["three", "four"], "dx": ["no", "yes"]})}
    X, y = stack_sources(tables, target={"a": [1, 0], "b": "dx"})
    assert X.to_dict("list") == {"note": ["one", "two", "three", "four"], "source": list("aabb")}
    assert y.tolist() == [1, 0, 0, 1]


def test_diagnosis_codes_stay_apart():
    codes = ["250.0", "250.00", "250.1", "250.10", "008", "1E5"]
    table = pd.DataFrame({"age": range(6), "icd": codes})
    assert stack_sources({"a": table}, "icd")[1].tolist() == codes
    _, y = stack_sources({"a": table}, {"a": ("icd", lambda code: code.startswith("250"))})
    assert y.tolist() == [1, 1, 1, 1, 0, 0]


@pytest.mark.parametrize("entry", ["y", ("y", lambda grade: grade > 0)])
def test_a_code_for_a_gap_is_a_missing_outcome(entry):
    table = pd.DataFrame({"age": range(4), "y": [0, 1, -9, 99]})
    with pytest.raises(ValueError, match="2 of 4 rows"):
        stack_sources({"a": table}, {"a": entry})
    _, y = stack_sources({"a": table}, {"a": ("y", {0: 0, 1: 1, -9: 2, 99: 2})})
    assert y.tolist() == [0, 1, 2, 2]


def test_sources_whose_own_labels_would_fill_the_memory_are_refused():
    wide = pd.DataFrame(np.zeros((1, 10_000))).add_prefix("gene_")
    with pytest.raises(ValueError, match="10,001 different labels and 300,001 rows"):
        stack_sources({"wide": wide, "long": pd.DataFrame({"age": np.zeros(300_000)})})
