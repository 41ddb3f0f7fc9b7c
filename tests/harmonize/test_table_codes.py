"""A missing-value code that a whole table uses takes no real value from its other columns."""

import numpy as np
import pandas as pd
import pytest

from skmedtx import LabelMatcher, stack_sources
from skmedtx.clinical._parsing._missing import missing_codes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def rows(counts):
    return np.repeat(list(counts), list(counts.values())).astype(float)


def missing_beside(codes, label, counts):
    """The codes of a column, in a table whose three other columns have the `codes`."""
    values = rows(counts)
    others = {f"q{i}": np.resize([*[1, 2] * 8, *codes], len(values)) for i in range(3)}
    entry = LabelMatcher().fit(pd.DataFrame({label: values, **others})).mapping_["table"][label]
    return [code for code in entry.get("missing", ()) if code in counts]


TAIL = {0: 30, 1: 60, 2: 70, 3: 60, 4: 40, 5: 20, 6: 8}
BELL = {age: 12 - abs(age - 70) // 2 for age in range(48, 93)} | {93: 1, 94: 1, 95: 1}


@pytest.mark.parametrize(
    ("codes", "label", "counts"),
    [
        ([7, 8, 9], "qq", TAIL | {7: 3, 8: 1, 9: 1}),
        ([7, 8, 9], "qq", dict.fromkeys(range(1, 10), 20)),
        ([7, 8, 9], "qq", {1: 30, 2: 30, 3: 30, 4: 15, 5: 20, 7: 40}),  # days a week
        ([7, 8, 9], "qq", dict.fromkeys(range(1, 15), 8) | {7: 90}),  # a course of treatment
        ([7, 8, 9], "qq", {1: 40, 3: 60, 5: 70, 7: 30}),  # a scale in steps of two
        ([7, 8, 9], "qq", {1: 40, 2: 30, 3: 20, 4: 8, 5: 3, 7: 1}),  # a sparse tail may skip a step
        ([9], "apgar", dict.fromkeys(range(8), 3) | {8: 40, 9: 220}),
        ([99], "spo2", dict.fromkeys(range(88, 98), 6) | {98: 40, 99: 200, 100: 30}),
    ],
)
def test_a_real_value_stays(codes, label, counts):
    assert missing_beside(codes, label, counts) == []


@pytest.mark.parametrize(
    ("codes", "label", "counts"),
    [
        ([7, 9], "qq", dict.fromkeys(range(1, 6), 40) | {7: 2, 9: 3}),
        ([9], "qq", dict.fromkeys(range(1, 7), 5) | {9: 3}),
        ([9], "pulse", BELL | {9: 20}),
        ([99], "age", BELL | {99: 1}),
        ([99], "pulse", BELL | {97: 1, 99: 6, 102: 1}),
    ],
)
def test_a_code_is_removed(codes, label, counts):
    assert missing_beside(codes, label, counts) == codes


SKEWED = {risk: 1 + 60 // risk for risk in range(1, 99)}


@pytest.mark.parametrize(
    ("counts", "missing"), [(BELL, [99]), (dict.fromkeys(range(40, 96), 3), []), (SKEWED, [])]
)
def test_a_spike_at_the_end_is_a_code_after_a_thin_tail_and_otherwise_a_ceiling(counts, missing):
    assert missing_beside([], "qq", counts | {99: 40}) == missing


def test_a_spike_at_the_end_of_a_result_that_illness_multiplies_is_a_ceiling():
    values, counts = np.unique(rows(BELL | {99: 10}), return_counts=True)
    assert missing_codes(values, counts) == [99]
    assert missing_codes(values, counts, has_long_tail=True) == []


def test_a_column_that_is_nearly_all_zeros_has_no_size_to_judge_a_later_code_by():
    matcher = LabelMatcher().fit(pd.DataFrame({"qq": np.r_[np.zeros(2000), np.arange(1, 20) * 7.3]}))
    assert matcher.transform(pd.DataFrame({"qq": [99.0]}))["qq"].tolist() == [99]


@pytest.mark.parametrize(("prefix", "n_missing"), [("level_", 20), ("dose_", 0)])
def test_zeros_in_several_columns_are_missing_unless_they_are_amounts(prefix, n_missing):
    X = pd.DataFrame({prefix + name: rows(BELL | {0: 20}) for name in "xyz"})
    assert LabelMatcher().fit_transform(X).isna().sum().tolist() == [n_missing] * 3


def test_a_tables_code_holds_in_a_column_whose_training_rows_lack_it():
    X = pd.DataFrame({name: rows(BELL | {999: 5}) for name in ("qa", "qb")}).assign(qc=lambda X: X.index / 2)
    table = LabelMatcher().fit(X).transform(X[:2].assign(qc=[999, 99]))
    assert table["qc"].isna().tolist() == [True, False]


@pytest.mark.parametrize(("entry", "kept"), [({}, [99, 1000]), ({"missing": []}, [99, 1000, 999, -999])])
def test_a_far_code_that_fit_never_saw_is_missing_in_a_field_with_no_range(entry, kept):
    matcher = LabelMatcher(mapping={"*": {"qq": {"field": "qq", **entry}}})
    table = matcher.fit(pd.DataFrame({"qq": rows(BELL)})).transform(
        pd.DataFrame({"qq": [99, 1000, 999, -999]})
    )
    assert table["qq"].dropna().tolist() == kept


@pytest.mark.parametrize(("n_sites", "n_coded"), [(10, 30), (2, 150)])
@pytest.mark.parametrize("label", ["pulse", "qq"])
def test_one_sites_code_is_removed_there_and_stays_a_value_in_the_rest_of_its_format(label, n_sites, n_coded):
    pulses = rows({pulse: 8 - abs(pulse - 80) // 4 for pulse in range(52, 109)} | {99: 2})
    usual = pd.DataFrame({name: np.linspace(1, 2, len(pulses)) for name in ("qa", "qb", "qc", "qd")})
    sites = {f"site_{i}": usual.assign(**{label: pulses}) for i in range(n_sites)}
    sites["site_0"].loc[np.linspace(0, len(pulses) - 1, n_coded).astype(int), label] = 99
    table = LabelMatcher().fit_transform(stack_sources(sites))
    n_kept = (table["heart_rate" if label == "pulse" else label] == 99).groupby(table["source"]).sum()
    assert n_kept.tolist() == [0] + [2] * (n_sites - 1)
    assert table.shape[1] == 6
