"""The odds of the units of all of one source's columns, from their own values and from each other."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.harmonize._units._context import UnitSystems, unit_context
from skmedtx.harmonize._units._joint_odds import Tie, contradicted, find_ties, weigh_ties
from skmedtx.harmonize._units._own_odds import Cohort, implies_children, implies_newborns, own_odds
from skmedtx.harmonize._units._question import Odds, Question

_RARE_SHARE = 0.05  # a unit is rare if fewer of a concept's tables use it

# The odds that a column is in the same system of units as another of its source. Two others double them.
_SAME_SYSTEM = 4.0
_MAX_WITNESSES = 2

# A cohort is special if a column of this many values has a median this many standard deviations out.
_SPECIAL_MIN_VALUES, _SPECIAL_Z = 10, 2.5
_ABNORMAL_Z = 1.5  # from this many, it is special in the columns of that panel
_CHILDREN_PROBABILITY = 0.05  # from which the patients are weighed as children, to be on the safe side


def weigh_units(questions: Mapping[str, Question]) -> dict[str, Odds]:
    """The odds for each of one source's questions, by column."""
    ties = find_ties(questions)
    first = _cohort_by_columns(questions)
    odds = _weigh(questions, ties, dict.fromkeys(questions, first))
    # In a cohort that is plainly unusual in one way, typical values say less about the rest.
    cohort = _kind_of_cohort(questions, odds, first)
    cohorts = dict.fromkeys(questions, cohort)
    if cohort in (Cohort.ADULTS, Cohort.UNKNOWN):
        cohorts |= dict.fromkeys(_in_abnormal_panels(questions, odds), Cohort.SPECIAL)
    if any(own is not first for own in cohorts.values()):
        odds = _weigh(questions, ties, cohorts)

    # The best of some bad readings is not right: a column may be in a unit that is not on record.
    suspects = [column for column in contradicted(ties, odds) if _is_unusual(odds[column])]
    if suspects:
        worst = max(suspects, key=lambda column: abs(odds[column].ranked[0][0].z))
        others = {column: question for column, question in questions.items() if column != worst}
        return {**weigh_units(others), worst: replace(odds[worst], is_contradicted=True)}
    return odds


def _is_unusual(odds: Odds) -> bool:
    (likeliest, _), *rivals = odds.ranked
    return bool(rivals) and abs(likeliest.z) > _SPECIAL_Z


def _cohort_by_columns(questions: Mapping[str, Question]) -> Cohort:
    """What is known of the patients before any unit is."""
    concepts = {question.field.concept for question in questions.values()}
    return Cohort.UNKNOWN if concepts.isdisjoint(unit_context().birth_data) else Cohort.BIRTHS


def _weigh(
    questions: Mapping[str, Question], ties: Sequence[Tie], cohorts: Mapping[str, Cohort]
) -> dict[str, Odds]:
    odds = {column: own_odds(question, cohorts[column]) for column, question in questions.items()}
    for systems in unit_context().systems:
        odds |= _weigh_systems(questions, odds, systems)
    for custom in unit_context().customs:
        odds |= _weigh_custom(questions, odds, custom)
    odds |= _weigh_panels(questions, odds)
    odds |= weigh_ties(questions, odds, ties)
    return odds


def _kind_of_cohort(questions: Mapping[str, Question], odds: Mapping[str, Odds], first: Cohort) -> Cohort:
    """What the patients' ages and sizes show them to be."""
    sizes = [column for column in questions if questions[column].field.concept in unit_context().child_under]
    for column in sizes:
        winner = odds[column].winner()
        if winner and implies_newborns(winner, questions[column].field):
            return Cohort.NEWBORNS
    for column, question in questions.items():
        for candidate, probability in odds[column].ranked:
            if probability > _CHILDREN_PROBABILITY and implies_children(candidate, question.field):
                return Cohort.CHILDREN
    if first is Cohort.BIRTHS:  # an adult's age or size may be the mother's
        return first
    if _far_from_typical(questions, odds, _SPECIAL_Z):
        return Cohort.SPECIAL
    return Cohort.ADULTS if sizes else first


def _far_from_typical(questions: Mapping[str, Question], odds: Mapping[str, Odds], z: float) -> set[str]:
    """The columns whose unit is settled, and whose median is then over `z` standard deviations out."""
    winners = {column: odds[column].winner() for column in questions}
    far = (column for column, winner in winners.items() if winner and abs(winner.z) > z)
    return {column for column in far if questions[column].n_values >= _SPECIAL_MIN_VALUES}


def _in_abnormal_panels(questions: Mapping[str, Question], odds: Mapping[str, Odds]) -> list[str]:
    """The columns beside an abnormal one of their panel: with a high AST, patients may be jaundiced."""
    abnormal = _far_from_typical(questions, odds, _ABNORMAL_Z)
    panels = {questions[column].field.group for column in abnormal} - {None}
    return [column for column in questions.keys() - abnormal if questions[column].field.group in panels]


def _settled_units(odds: Mapping[str, Odds]) -> dict[str, str]:
    """The unit of each column that has a winner so far; the commoner one, if it mixes two."""
    winners = {column: own.winner() for column, own in odds.items()}
    return {column: winner.units[0] for column, winner in winners.items() if winner}


def _weigh_systems(
    questions: Mapping[str, Question], odds: Mapping[str, Odds], systems: UnitSystems
) -> dict[str, Odds]:
    """A source whose other columns are all metric, or all imperial, is likely to keep to that."""
    members = {column: odds[column] for column in odds if _uses_both(questions[column].field, systems)}
    if len(members) < 2:
        return {}
    sides = {column: systems.side_of(unit) for column, unit in _settled_units(members).items()}
    updated = {}
    for column, own in members.items():
        witnesses = Counter(side for other, side in sides.items() if other != column and side is not None)
        if len(witnesses) != 1:
            continue
        ((their_side, count),) = witnesses.items()
        against = [systems.side_of(candidate.units[0]) == 1 - their_side for candidate in own.candidates]
        if any(against):
            penalties = np.where(against, _SAME_SYSTEM * min(count, _MAX_WITNESSES), 1)
            updated[column] = own.updated(own.weights / penalties, "the source's other units")
    return updated


@lru_cache(maxsize=4096)
def _uses_both(field: Field, systems: UnitSystems) -> bool:
    """Whether the field is commonly given in either system, so that its unit shows a choice."""
    sides = {systems.side_of(unit) for unit, share in field.units.items() if share >= _RARE_SHARE}
    return sides >= {0, 1}


def _weigh_custom(
    questions: Mapping[str, Question], odds: Mapping[str, Odds], custom: Mapping[str, str]
) -> dict[str, Odds]:
    """A laboratory that gives glucose in g/L may well give triglycerides in it too, rare as that is."""
    concepts = {column: str(question.field.concept) for column, question in questions.items()}
    members = {column: odds[column] for column, concept in concepts.items() if concept in custom}
    witnesses = {name for name, unit in _settled_units(members).items() if unit == custom[concepts[name]]}
    if not witnesses:
        return {}
    updated = {}
    for column, own in members.items():
        if column not in witnesses:
            unit = custom[concepts[column]]
            gains = [1 / each.share if each.unit == unit else 1 for each in own.candidates]
            updated[column] = own.updated(own.weights * gains, "the source's other units")
    return updated


def _weigh_panels(questions: Mapping[str, Question], odds: Mapping[str, Odds]) -> dict[str, Odds]:
    """A laboratory that gives cholesterol in a rare unit gives the other lipids in it too."""
    witness_of = {}  # a column, by its panel and its rare unit
    for column, unit in _settled_units(odds).items():
        field = questions[column].field
        if field.units.get(unit, 1) < _RARE_SHARE:
            witness_of[field.group, unit] = column

    if not witness_of:
        return {}
    updated = {}
    for column, own in odds.items():
        panel = questions[column].field.group
        gains = np.ones(len(own.candidates))
        for position, candidate in enumerate(own.candidates):
            if witness_of.get((panel, candidate.units[0]), column) != column:
                # Once cancels the unit's rarity, and twice makes its rivals as rare as it was.
                gains[position] = 1 / candidate.share**2
        if (gains > 1).any():
            updated[column] = own.updated(own.weights * gains, "the unit of its panel")
    return updated
