"""The rules of record linkage, one at a time."""

import numpy as np
import pandas as pd
import pytest

import skmedtx as mt
from skmedtx.evaluation._shared_patients import _linkage as linkage
from skmedtx.evaluation._shared_patients._blocking import _choose_keys, candidate_pairs
from skmedtx.evaluation._shared_patients._comparing import _cost_of_two_grids, compare_pairs
from skmedtx.evaluation._shared_patients._evidence import nearly_recur, new_variance, weight_needed
from skmedtx.evaluation._shared_patients._records import comparable_values, describe_records


def records_of(*sources):
    sizes = [len(source) for source in sources]
    return describe_records(np.vstack(sources).astype(float), np.repeat(range(len(sizes)), sizes))


def whole_numbers(n_rows, n_fields, n_values=100, seed=0):
    return np.random.default_rng(seed).integers(n_values, size=(n_rows, n_fields)).astype(float)


def compare_row_by_row(first, second):
    rows = np.arange(len(first))
    fields = np.arange(first.shape[1])
    return compare_pairs(records_of(first, second), rows, rows + len(rows), fields)


def n_shared(first, second):
    X = pd.concat([pd.DataFrame(first).assign(source="a"), pd.DataFrame(second).assign(source="b")])
    return len(X) - len(set(mt.find_shared_patients(X)))


def test_the_32_fields_that_most_sources_have_and_that_vary_most_are_compared():
    table = pd.DataFrame(whole_numbers(20, 32)).assign(
        flag=[-1, -2] * 10, lone=[*range(-10, 0), *[None] * 10]
    )
    values = comparable_values(table, np.arange(20), np.repeat([0, 1], 10))
    assert values.shape[1] == 32
    assert (values >= 0).all()


def test_a_floating_point_error_is_no_step_of_rounding():
    values = [[0.3, 1000], [0.1 + 0.2, 1000.01], [0.5, 1001]]
    assert records_of(values).rounding[0] == pytest.approx([0.2, 0.01])


def test_a_row_is_paired_with_only_the_next_three_that_have_its_key():
    first, second = whole_numbers(200, 4, 1000), whole_numbers(200, 4, 1000, seed=1)
    second[:10] = first[0]
    left, right = candidate_pairs(records_of(first, second))
    assert sorted(right[left == 0]) == [200, 201, 202]


def test_two_sources_get_twelve_keys_that_are_just_rare_enough():
    rng, sizes = np.random.default_rng(0), np.array([500, 500])
    keys = _choose_keys(np.ones((2, 20), bool), np.ones(20), sizes, rng)
    assert [len(key) for key in keys] == [9] * 12  # the log of 1,000 rows, and 2 to spare
    assert not _choose_keys(np.ones((2, 8), bool), np.ones(8), sizes, rng)
    many_formats = rng.random((40, 32)) < 0.6
    assert len(_choose_keys(many_formats, np.ones(32), np.full(40, 50), rng)) == 200


def test_rows_that_one_source_rounds_more_coarsely_are_paired():
    precise = whole_numbers(200, 6, 1000) / 10
    left, right = candidate_pairs(records_of(precise, precise + 500, precise.round()))
    assert np.count_nonzero(right - left == 400) == 200


def test_a_lone_match_needs_more_weight_and_more_still_among_many_sources():
    sizes = np.array([100, 200])
    assert weight_needed(np.array([99.0]), sizes, 2) == pytest.approx(np.log(100 * 200 * 100**2))
    assert weight_needed(np.array([99.0]), sizes, 5) == pytest.approx(np.log(100 * 200 * 100**2 * 10))
    assert weight_needed(np.full(100, 99.0), sizes, 2) == pytest.approx(np.log(200 * 100), abs=0.05)
    assert weight_needed(np.full(100, 9.0), sizes, 2) == np.inf


def test_a_typo_does_not_hide_that_a_field_is_derived():
    values = whole_numbers(400, 3)
    values[:, 2] = values[:, 0] + values[:, 1]
    values[0, 2] = 1e5
    assert new_variance(records_of(values), [0], np.arange(3)) == pytest.approx([1, 1, 0], abs=0.05)


@pytest.mark.parametrize(("chance", "recurs"), [(0.015, False), (0.025, True)])
def test_a_near_copy_counts_by_the_chance_of_its_last_field_agreeing(chance, recurs):
    records = records_of([[1, 2, 3], [1, 2, 4], [5, 6, 7]])
    surprise = np.full((3, 3), -np.log(chance))
    assert nearly_recur(records, np.arange(3), np.arange(3), surprise).tolist() == [recurs, recurs, False]


def test_values_agree_within_rounding_and_single_precision():
    first = whole_numbers(300, 7)
    first[:, 6] = 1000 + np.random.default_rng(0).random(300) / 1000
    second = first.copy()
    second[:, 0] += np.arange(300) % 2  # a whole step
    second[:, 6] = first[:, 6].astype(np.float32) + np.arange(300) / 1e9
    second[:, 1] = first[:, 1] + 0.9
    agreements = compare_row_by_row(first, second)
    assert agreements.same[:, 0].tolist() == [True, False] * 150
    assert agreements.same[:, [1, 6]].all()
    second[:, 6] += 0.001
    assert not compare_row_by_row(first, second).same[:, 6].any()


def test_differing_on_a_very_common_value_is_weak_evidence():
    first = np.c_[whole_numbers(300, 6), np.arange(300) < 30]
    second = np.c_[first[:, :6], np.arange(300) < 31]
    assert compare_row_by_row(first, second).against_chance[30, 6] == pytest.approx(np.log(2))


@pytest.mark.parametrize(("noise", "counts"), [(0.33, False), (0.55, True)])
def test_a_field_that_the_others_nearly_give_is_no_evidence(noise, counts):
    values = whole_numbers(400, 6)
    values[:, 5] = (values[:, 0] + noise * values[:, 5]).round()
    agreements = compare_row_by_row(values, values)
    assert agreements.same[:, 5].any() == counts
    assert agreements.surprise[:, 5].mean() < agreements.surprise[:, 0].mean() - 0.3


def test_agreeing_across_two_grids_is_less_surprising():
    rounding = np.array([[1, 1, 0.5, 0], [1, 0.995, 1, 0]])
    assert _cost_of_two_grids(rounding) == pytest.approx([0, 0, np.log(1.5), 0])


@pytest.mark.parametrize(("n_values", "is_coarse"), [(7, True), (8, False)])
def test_grades_count_mostly_by_how_rare_their_pattern_is(n_values, is_coarse):
    grades = np.resize(whole_numbers(50, 4, n_values, seed=1), (500, 4))  # each pattern is 1 row in 50
    values = np.hstack([whole_numbers(500, 4), grades])
    one_by_one = 4 * np.log(n_values)
    expected = one_by_one / 4 + 3 * np.log(50) / 4 if is_coarse else one_by_one
    surprise = compare_row_by_row(values, values).surprise[:, 4:].sum(axis=1)
    assert surprise.mean() == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize(
    ("n_values", "n_changed", "is_used"), [(100, 120, True), (100, 165, False), (2, 45, True), (2, 75, False)]
)
def test_a_field_that_often_differs_in_one_patients_rows_is_not_used(n_values, n_changed, is_used):
    first = np.hstack([whole_numbers(300, 6), whole_numbers(300, 1, n_values, seed=1)])
    second = first.copy()
    second[:n_changed, 6] = (first[:n_changed, 6] + 1) % n_values
    reliability, used = linkage._fit_reliability(compare_row_by_row(first, second), np.array([300, 300]))
    assert used.tolist() == [True] * 6 + [is_used]
    assert reliability[0] == pytest.approx(301.9 / 302)


@pytest.mark.parametrize(("n_recoded", "expected"), [(4, 300), (5, 0)])
def test_one_patients_rows_agree_on_most_fields(n_recoded, expected):
    first = whole_numbers(300, 10, 1000)
    second = first.copy()
    second[:, :n_recoded] = whole_numbers(300, n_recoded, 1000, seed=1)
    assert n_shared(first, second) == expected


@pytest.mark.parametrize(
    ("n_perfect", "n_near", "chance", "is_beyond"),
    [
        (1, 1, 0.1, True),  # a typo
        (3, 3, 0.1, False),  # over ten times the 0.22 expected, but not unlikely enough
        (4, 3, 0.1, True),
        (95, 91, 0.1, False),  # unlikely, but under ten times the 10 expected
        (105, 91, 0.1, True),
        (20, 91, 0.55, False),
        (20, 91, 0.65, True),
    ],
)
def test_perfect_matches_must_outnumber_what_the_near_misses_predict(n_perfect, n_near, chance, is_beyond):
    differ = (np.arange(n_perfect + n_near) >= n_perfect)[:, None]
    margins, surprise = np.where(differ[:, 0], -1.0, 1.0), np.full(differ.shape, -np.log(chance))
    assert linkage._beyond_chance(margins, differ, surprise, np.array([0.95])) == is_beyond


def confirm_with_one_more(kept_fields, partner):
    """Confirms 299 copies, and a last row that has only some fields of the first source's `partner`."""
    first = whole_numbers(300, 8, 8)
    second = first.copy()
    second[-1] = np.where(np.arange(8) < kept_fields, first[partner], np.nan)
    left = np.r_[0:299, partner]
    return linkage.confirm_pairs(records_of(first, second), left, np.arange(300, 600))


@pytest.mark.parametrize(("kept_fields", "is_confirmed"), [(3, False), (4, True)])
def test_once_sources_overlap_odds_of_five_to_one_are_enough(kept_fields, is_confirmed):
    assert confirm_with_one_more(kept_fields, partner=299).tolist() == [True] * 299 + [is_confirmed]


def test_a_pair_gives_way_to_a_far_likelier_one_of_the_same_row():
    assert confirm_with_one_more(5, partner=0).tolist() == [True] * 299 + [False]
