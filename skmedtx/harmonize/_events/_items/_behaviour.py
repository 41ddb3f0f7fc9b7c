"""Items whose readings show, over time or beside another item's, that they are not what their label says."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from skmedtx._utils._events._grouping import positions_by_code
from skmedtx._utils._events._items import Item
from skmedtx._utils._events._lists import EventLists
from skmedtx.clinical._field import Field
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._matching._records import PlannedColumn

_MINUTE = 60_000_000  # microseconds
_ROW_SPAN = 2**32  # minutes; more than any row's events span, so that a row and a time make one number
_EVENTS_JUDGED = 100_000  # about; more would be no more evidence
_FEWEST_ROWS_JUDGED = 200
_FEWEST_ROWS = 15  # that must show a behaviour

# What ventilators and pacemakers are set to, and monitors' alarms. In a patient these change by the hour.
_SETTABLE = (
    "respiratory_rate",
    "heart_rate",
    "spo2",
    "systolic_bp",
    "diastolic_bp",
    "mean_arterial_pressure",
)
_MINUTES_APART = 240
_FEWEST_REPEATS = 100  # pairs of readings
# Steadiness is Cohen's kappa of a reading and the one before. If no vital varies, all were carried forward.
_STEADY, _VARYING = 0.7, 0.3
_MOST_SETTINGS = 20  # values in common use. A cuff's readings that were carried forward have more.

_MINUTES_TOGETHER = 30
_MEDIAN = 0.5
_ITEMS_COMPARED = 8  # the commonest of a field
_SPREADS_IN_TYPICAL = 3.3  # standard deviations from the 5th to the 95th centile
# Two methods, such as a cuff and an arterial line, differ by less than both of these.
_MOST_SPREADS_APART, _MOST_SHARE_APART = 1.5, 0.05
# Items that rank patients this alike are one quantity on two scales, which is for the converter to judge.
_SAME_RANKS, _SAME_RANKS_WITHOUT_UNIT = 0.9, 0.5


class _Series(NamedTuple):
    """An item's numbers in some rows, by row and then by time."""

    item: Item
    field: Field
    unit: str | None
    rows: np.ndarray
    minutes: np.ndarray  # those of different rows lie far apart
    values: np.ndarray


def misbehaving(
    lists: EventLists, rows: np.ndarray, planned: Mapping[Item, PlannedColumn]
) -> dict[Item, str]:
    """Why each such item is not its field. The items come with the commonest first."""
    by_field = defaultdict(list)
    for item, each in planned.items():
        field = each.field
        if each.match.chosen and field and field.type == "number" and not (field.variant or each.plan.part):
            by_field[field].append(item)
    judged: dict[Item, Field] = {}
    for field, items in by_field.items():
        if len(items) > 1 or field.concept in _SETTABLE:
            judged |= dict.fromkeys(items[:_ITEMS_COMPARED], field)
    series = _read_series(lists, rows, judged, planned) if judged else []

    reasons = dict(_settings(series))
    for first, second in combinations(series, 2):
        if first.field is second.field and not reasons.keys() & {first.item, second.item}:
            reasons.update(_disagreeing(first, second))
    return reasons


def _read_series(
    lists: EventLists, rows: np.ndarray, fields: Mapping[Item, Field], planned: Mapping[Item, PlannedColumn]
) -> list[_Series]:
    n_events = np.diff(lists.offsets)[rows]
    rows = rows[n_events > 0]
    step = min(n_events.sum() // _EVENTS_JUDGED, len(rows) // _FEWEST_ROWS_JUDGED)
    lists = lists.take_rows(rows[:: max(step, 1)])
    codes = {item: code for code, item in enumerate(map(Item.from_text, lists.items)) if item in fields}
    positions = positions_by_code(lists.codes, list(codes.values()), len(lists.items))
    row_of_each = lists.row_of_each().astype(np.int64)
    series = []
    for item, field in fields.items():
        own, plan = positions[codes[item]], planned[item].plan
        own = own[~np.isnan(lists.values[own]) & ~np.isin(lists.values[own], plan.missing_numbers)]
        minutes = row_of_each[own] * _ROW_SPAN + lists.times[own] // _MINUTE
        order = np.argsort(minutes, kind="stable")
        unit = plan.unit or planned[item].column.unit
        series.append(_Series(item, field, unit, row_of_each[own], minutes[order], lists.values[own[order]]))
    return series


def _settings(series: list[_Series]) -> Iterator[tuple[Item, str]]:
    vitals = [each for each in series if each.field.concept in _SETTABLE]
    steadiness = list(map(_steadiness, vitals))
    varying = {vital.field.concept for vital, own in zip(vitals, steadiness, strict=True) if own <= _VARYING}
    for vital, own in zip(vitals, steadiness, strict=True):
        # An alarm's limit is charted beside what it watches, so a lone steady SpO2 or paced pulse is real.
        # A ventilator's chart may have only the set rate.
        has_witness = varying if vital.field.concept == "respiratory_rate" else vital.field.concept in varying
        if own >= _STEADY and has_witness and _chance_of_same(vital.values) > 1 / _MOST_SETTINGS:
            yield vital.item, f"not {vital.field.name}, as it stays the same for hours, like a setting"


def _steadiness(series: _Series) -> float:
    """How often a reading equals the one some hours before, from 0 for chance to 1. NaN if too few tell."""
    firsts = np.unique(series.minutes // _MINUTES_APART, return_index=True)[1]
    rows, values = series.rows[firsts], series.values[firsts]
    is_repeat = rows[1:] == rows[:-1]
    if is_repeat.sum() < _FEWEST_REPEATS or len(np.unique(rows[1:][is_repeat])) < _FEWEST_ROWS:
        return np.nan
    chance = _chance_of_same(values)
    same = np.mean((values[1:] == values[:-1])[is_repeat])
    return (same - chance) / (1 - chance) if chance < 1 else np.nan


def _chance_of_same(values: np.ndarray) -> float:
    return float(np.sum((np.unique(values, return_counts=True)[1] / len(values)) ** 2))


def _disagreeing(first: _Series, second: _Series) -> Iterator[tuple[Item, str]]:
    """The less typical of two items, if they are far apart in any unit where patients have both."""
    field, pairs = first.field, _paired(first, second)
    if field.typical is None or len(pairs[0]) < _FEWEST_ROWS:
        return
    ones, others = map(_in_each_unit, pairs, (first, second))
    if not all(_are_apart(one, other, field.typical) for one in ones for other in others):
        return
    has_units = (first.unit and second.unit) or not field.unit
    if _rank_correlation(*pairs) >= (_SAME_RANKS if has_units else _SAME_RANKS_WITHOUT_UNIT):
        return
    is_first_usual = _how_unusual(ones, field.typical) <= _how_unusual(others, field.typical)
    kept, refused = (first, second) if is_first_usual else (second, first)
    yield refused.item, f"not {field.name}, as it is far from {kept.item.name!r} where patients have both"


def _paired(first: _Series, second: _Series) -> tuple[np.ndarray, np.ndarray]:
    """Two readings at nearly one time, for each row that has any: those of the middle such time."""
    nearest = np.searchsorted(second.minutes, first.minutes - _MINUTES_TOGETHER)
    found = np.flatnonzero(
        nearest < np.searchsorted(second.minutes, first.minutes + _MINUTES_TOGETHER, "right")
    )
    _, starts, counts = np.unique(first.rows[found], return_index=True, return_counts=True)
    chosen = found[starts + counts // 2]
    return first.values[chosen], second.values[nearest[chosen]]


def _in_each_unit(values: np.ndarray, series: _Series) -> list[np.ndarray]:
    """The values in their field's unit, for each unit that they may be in."""
    conversions = (
        conversion(unit, series.field) for unit in ([series.unit] if series.unit else series.field.units)
    )
    return [each(values) for each in conversions if each] or [values]


def _are_apart(one: np.ndarray, other: np.ndarray, typical: tuple[float, float, float]) -> bool:
    """Whether the whole 95% confidence interval of the median difference is far from 0."""
    margin = 1 / np.sqrt(len(one))
    low, high = np.quantile(_differences(one, other, typical), [_MEDIAN - margin, _MEDIAN + margin])
    is_much = abs(np.median(one - other)) > _MOST_SHARE_APART * abs(np.median(one))
    return bool(is_much and max(low, -high) > _MOST_SPREADS_APART)


def _how_unusual(readings: list[np.ndarray], typical: tuple[float, float, float]) -> float:
    """How far some readings lie from a usual cohort's median, in the unit that suits them best."""
    return min(abs(np.median(_differences(each, np.array(typical[1:2]), typical))) for each in readings)


def _differences(one: np.ndarray, other: np.ndarray, typical: tuple[float, float, float]) -> np.ndarray:
    """In a usual cohort's standard deviations, of logarithms where those exist."""
    ends = np.array(typical)
    if min(ends.min(), np.median(one), np.median(other)) > 0:
        one, other, ends = (np.log(each.clip(np.finfo(float).tiny)) for each in (one, other, ends))
    return (one - other) * _SPREADS_IN_TYPICAL / (np.ptp(ends) or np.inf)


def _rank_correlation(one: np.ndarray, other: np.ndarray) -> float:
    if not (np.ptp(one) and np.ptp(other)):
        return 0.0
    return float(np.corrcoef(rankdata(one), rankdata(other))[0, 1])
