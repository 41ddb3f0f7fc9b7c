"""The odds of a column's units, going by its own values.

A unit is as likely as it is common, times the chance that a cohort has the median which it implies. Most
cohorts are usual, with a median near the typical one. The rest are anywhere from newborns to dialysis.
"""

import math
from collections.abc import Mapping
from enum import Enum

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import Bell, UnitCandidate, bell, beyond_cohorts
from skmedtx.clinical._units import conversion
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._units._context import CONTRADICTED, unit_context
from skmedtx.harmonize._units._question import Odds, Question

# Distances and spreads are in standard deviations of typical patients.
_MEDIAN_ERROR = 1.25  # the standard error of a median, times the root of the number of values
_USUAL_COHORTS_SD = 0.8  # between the medians of usual cohorts
_SIMILAR_COHORTS_SD = 0.5  # between a cohort's median and that of similar patients elsewhere
_SIMILAR_WEIGHT = 0.4  # of those patients, against the vocabulary's typical values

_DEFAULT_REACH = 6  # of unusual cohorts' medians, for a concept with no extremes on record
_MIN_REACH = 2
_PAST_RECORD_SD = 0.3  # how quickly the chance falls beyond the most extreme cohort on record
_LAST_STRETCH = 0.2  # over this share of the way to that cohort, the chance already falls,
_CHANCE_AT_RECORD = 0.15  # to this share of what it was

# An unusual age is where its rare units are used, as months are for infants, so rarity counts for less.
_AGE_RARITY_POWER = 0.5

# A usual cohort's 5th centile is 1.6 standard deviations under its median, and seldom more than this:
_LONGEST_LOW_TAIL, _LOW_TAIL_SD = 2.2, 0.3
_ODD_SHAPE = 0.01  # the share of cohorts that have a usual median, and yet a shape that usual ones don't
_MIN_VALUES_FOR_SHAPE = 30
# Few cohorts reach from childhood into adult life and stop short of old age. Children's months do that.
_CHILDHOOD, _ADULT_LIFE = 15, (21, 66)  # years

# The log-odds fall by the share of impossible values times the strength: 4 for each value, up to 40.
_STRENGTH_PER_VALUE, _MAX_STRENGTH = 4, 40

# A coarse unit, such as cmHg, is read off to the nearest half, and its rival, kPa, more finely.
_MIN_VALUES_FOR_STEPS = 10
_MIN_ROUNDED_SHARE = 0.8
_WRONG_STEPS = 0.003  # what is left of the odds of the unit that the steps speak against

_MIN_CHANCE = 1e-30  # no unit is ruled out here, so that the other columns can still speak for it


class Cohort(Enum):
    """What a source's patients seem to be.

    Each has the chance that any one column's median is unusual, and the chance that they are newborns.
    """

    ADULTS = 0.05, 0.0
    UNKNOWN = 0.05, 0.04  # the table has no age or size to say
    BIRTHS = 0.05, 0.5  # babies or their mothers
    SPECIAL = 0.4, 0.0  # another column is plainly unusual
    CHILDREN = 0.95, 0.0
    NEWBORNS = 0.95, 0.97

    def __init__(self, unusual: float, newborn: float) -> None:
        self.unusual = unusual
        self.newborn = newborn


def own_odds(question: Question, cohort: Cohort) -> Odds:
    """The odds before the source's other columns are looked at."""
    evidence = ["typical values"]
    if question.similar_median is not None:
        evidence.append("similar patients")
    if not question.has_choice:
        return Odds(question.candidates, np.ones(1), tuple(evidence))
    weights = _chance_of_medians(question, cohort) * _odds_by_range(question) * _odds_by_steps(question)
    return Odds(question.candidates, weights / weights.max(), tuple(evidence))


def implies_children(candidate: UnitCandidate, field: Field) -> bool:
    """Whether the patients are children if their age or size is in this unit."""
    return _is_under(unit_context().child_under, candidate, field)


def implies_newborns(candidate: UnitCandidate, field: Field) -> bool:
    """Whether the patients are newborns if their age or size is in this unit."""
    return _is_under(unit_context().newborn_under, candidate, field)


def _is_under(limits: Mapping[str, float], candidate: UnitCandidate, field: Field) -> bool:
    if field.concept is None or field.concept not in limits:
        return False
    from_default_unit = conversion(str(vocabulary()[field.concept].unit), field)
    return from_default_unit is not None and candidate.median < from_default_unit(limits[field.concept])


def usual_density(median: float, curve: Bell, n_values: int) -> float:
    """How likely a usual cohort of the curve's patients is to have the median, on the curve's scale."""
    z = curve.z_score(median)
    density = _normal_density(z, math.hypot(_USUAL_COHORTS_SD, _MEDIAN_ERROR / math.sqrt(n_values)))
    return density / (curve.sd_above if z > 0 else curve.sd_below)


def _newborn_chance(candidate: UnitCandidate, question: Question, newborns: Field) -> float:
    """The chance that a table of newborns uses the candidate's unit, and has its median."""
    to_field_unit = conversion(str(newborns.unit), question.field)
    assert to_field_unit is not None
    median = to_field_unit.inverse()(candidate.median)
    share = newborns.units.get(candidate.units[0], 0) if len(candidate.units) == 1 else 0
    return share * usual_density(median, bell(newborns), question.n_values)


def _chance_of_medians(question: Question, cohort: Cohort) -> np.ndarray:
    """For each candidate, the chance that a table uses its unit and has the median that it implies."""
    candidates, field = question.candidates, question.field
    shares = np.array([candidate.share for candidate in candidates])
    unusual_shares = shares**_AGE_RARITY_POWER if field.concept == "age" else shares
    usual = shares / shares.sum() * [_usual_density(candidate, question) for candidate in candidates]
    unusual_densities = [_unusual_density(candidate, question, cohort) for candidate in candidates]
    unusual = unusual_shares / unusual_shares.sum() * unusual_densities
    chances = (1 - cohort.unusual) * usual + cohort.unusual * unusual
    newborns = unit_context().newborns.get(field.concept or "")
    if newborns is not None:
        as_newborns = np.array([_newborn_chance(candidate, question, newborns) for candidate in candidates])
        # The shares above add up to 1 over the units that are possible, so these must be scaled alike.
        chances = (1 - cohort.newborn) * chances + cohort.newborn * as_newborns / shares.sum()

    childrens_units = unit_context().units_for_children.get(field.concept or "", ())
    for position, candidate in enumerate(candidates):
        if candidate.units[0] in childrens_units and not implies_children(candidate, field):
            chances[position] *= CONTRADICTED
    return np.maximum(chances, _MIN_CHANCE)


def _usual_density(candidate: UnitCandidate, question: Question) -> float:
    """How likely a usual cohort is to have this median: near the typical one, or near similar patients'."""
    curve, error = bell(question.field), _median_error(question)
    density = _normal_density(candidate.z, math.hypot(_USUAL_COHORTS_SD, error))
    if question.similar_median is not None:
        distance = curve.z_score(question.similar_median) - candidate.z
        near_similar = _normal_density(distance, math.hypot(_SIMILAR_COHORTS_SD, error))
        density = (1 - _SIMILAR_WEIGHT) * density + _SIMILAR_WEIGHT * near_similar
    return density * _usual_shape(candidate, question) / _sd_on_its_side(candidate, question.field)


def _usual_shape(candidate: UnitCandidate, question: Question) -> float:
    """From 1 down: how usual the tails are. A jaundiced cohort's reach down to the healthy, in any unit."""
    field = question.field
    if question.n_values < _MIN_VALUES_FOR_SHAPE:
        return 1.0
    if field.concept == "age":  # a whole population's reach down to 0
        from_years = conversion("year", field)
        assert from_years is not None
        youngest, oldest = map(from_years.inverse(), (candidate.low, candidate.high))
        return _ODD_SHAPE if youngest < _CHILDHOOD and _ADULT_LIFE[0] < oldest < _ADULT_LIFE[1] else 1.0
    low_tail = candidate.z - bell(field).z_score(candidate.low)
    return max(_falloff(max(low_tail - _LONGEST_LOW_TAIL, 0), _LOW_TAIL_SD), _ODD_SHAPE)


def _unusual_density(candidate: UnitCandidate, question: Question, cohort: Cohort) -> float:
    """How likely an unusual cohort is to have this median: about evenly, out to the extremes on record."""
    field = question.field
    sd = _sd_on_its_side(candidate, field)
    if field.cohorts:
        reach = max(_reach_of_cohorts(candidate, field, cohort), _MIN_REACH * sd)
        beyond = beyond_cohorts(candidate, field)
    else:
        reach = _DEFAULT_REACH * sd
        beyond = max(abs(candidate.z) - _DEFAULT_REACH, 0)
    even_density = 1 / (2 * reach)  # half of such cohorts lie on each side
    way_left = 1 - abs(candidate.z) * sd / reach
    near_record = min(max(way_left / _LAST_STRETCH, _CHANCE_AT_RECORD), 1)
    return even_density * near_record * _falloff(beyond, _PAST_RECORD_SD + _median_error(question))


def _reach_of_cohorts(candidate: UnitCandidate, field: Field, cohort: Cohort) -> float:
    """From the typical median to the most extreme on the candidate's side, on the bell curve's scale."""
    assert field.cohorts is not None
    below, above = (abs(bell(field).offset(median)) for median in field.cohorts)
    # The short way up to the largest cohort must not make a big child likelier than a small one.
    if cohort in (Cohort.CHILDREN, Cohort.NEWBORNS) and field.group == "body":
        return max(below, above)
    return above if candidate.z > 0 else below


def _odds_by_range(question: Question) -> np.ndarray:
    """Hold against each candidate the values that it makes impossible. A few could be typos."""
    strength = min(_STRENGTH_PER_VALUE * question.n_values, _MAX_STRENGTH)
    impossible_shares = np.array([1 - candidate.possible_share for candidate in question.candidates])
    return np.exp(-strength * impossible_shares)


def _odds_by_steps(question: Question) -> np.ndarray | float:
    """Values in steps of a half speak for a coarse unit, and finer ones against it."""
    coarse = [candidate.units[0] in unit_context().coarse_units for candidate in question.candidates]
    values = question.sample[question.sample > 0]
    if not any(coarse) or len(values) < _MIN_VALUES_FOR_STEPS:
        return 1.0
    rounded = np.mean(values * 2 % 1 == 0) > _MIN_ROUNDED_SHARE
    return np.where(np.equal(coarse, rounded), 1, _WRONG_STEPS)


def _sd_on_its_side(candidate: UnitCandidate, field: Field) -> float:
    return bell(field).sd_above if candidate.z > 0 else bell(field).sd_below


def _median_error(question: Question) -> float:
    return _MEDIAN_ERROR / math.sqrt(question.n_values)


def _falloff(distance: float, sd: float) -> float:
    """A bell curve whose top is 1."""
    return math.exp(-((distance / sd) ** 2) / 2)


def _normal_density(distance: float, sd: float) -> float:
    return _falloff(distance, sd) / (sd * math.sqrt(2 * math.pi))
