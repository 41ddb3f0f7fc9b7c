"""Checking each candidate against the column's values, which give it a fit from 0 to 1 or veto it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import LabelCandidate, gist
from skmedtx.clinical._labels._names import HINTED, SURE
from skmedtx.clinical._labels._prose import has_other_owner
from skmedtx.clinical._labels._words import is_qualified, label_words
from skmedtx.clinical._parsing._answers import without_code
from skmedtx.clinical._parsing._numbers import EITHER_MARK
from skmedtx.clinical._plausibility import UnitCandidate, is_plausible, likeness
from skmedtx.harmonize._columns._decoding import suits
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._columns._profile import Profile
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._code_fit import FEW_CODES, coded_fit
from skmedtx.harmonize._matching._look_alikes import is_item_of_score, is_unlike_any_cohort, without_zeros
from skmedtx.harmonize._matching._targets import Targets

SYSTOLIC, DIASTOLIC = "systolic_bp", "diastolic_bp"  # what "120/80" holds

UNUSUAL_FIT = 0.05  # under this, the values are possible but unlike any usual cohort's

_USUAL_FIT = 0.25
_USUAL_Z = 2  # standard deviations of typical patients
_FAR_WORSE_FIT = 0.2  # as a share of another candidate's

_AMBIGUOUS_LETTERS = 3  # a name this short competes with hints: "Ht" is also a haematocrit
_CELLS_SCORE = 0.6  # of a candidate that the cells propose, whatever the label says
_TIED_SCORES = 0.04  # two candidates this close are as good a reading of a label

# The share of cells that must be numbers. A sure label may have many remarks among them.
_NUMBERS_IF_SURE = 0.5
_NUMBERS_IF_WEAK = 0.9
_THOUSAND = 1000
_ROWS_FOR_A_COHORT = 30  # fewer patients may be unlike any
_FEW_PATIENTS = 10  # may all be ill, or mistyped
_LARGEST_COUNT = 30  # the 95th centile of a field that is a count or a score
_ROWS_A_CODE = 4  # on average, for a few numbers to look like codes
_FEWEST_LEVELS = 3  # with fewer, a count looks like any flag
_LONGEST_SHORT_SCALE = 6  # its highest point
_NO_FIT = 0.01
_ALIVE = ("alive", "survived")
_DEAD = ("dead", "died", "deceased", "death", "expired")
_BOUNDS = frozenset("<>\u2264\u2265")


@dataclass(frozen=True)
class Checked:
    """A candidate that the values did not veto."""

    candidate: LabelCandidate
    fit: float


def check(column: SourceColumn, proposed: Sequence[LabelCandidate], targets: Targets) -> list[Checked]:
    """The candidates that survive the column's values. A weak one counts only if no sure one does."""
    if not column.has_rows:
        certain = _beyond_doubt(column, proposed, targets)
        return [Checked(candidate._replace(is_stated=True), 0.0) for candidate in certain]
    by_tier = (_survivors(column, candidates) for candidates in _tiers(column, proposed))
    survivors = next(filter(None, by_tier), [])
    if all(each.candidate.spelling == "contracted" for each in survivors):  # the cells say more than that
        survivors = _by_cells_alone(column, targets) or survivors
    return [each for each in survivors if not any(_outdoes(other, each) for other in survivors)]


def _tiers(column: SourceColumn, proposed: Sequence[LabelCandidate]) -> Iterator[list[LabelCandidate]]:
    """The candidates in groups, each of which counts only if the values veto all those before it."""
    yield [candidate for candidate in proposed if candidate.is_stated]
    # A label means the same at every site of a format, unless a site's values can't be that.
    earlier = [each._replace(is_stated=True) for each in proposed if each.field.name == column.earlier_field]
    yield _sure_or_usual(column, earlier)

    sure = [candidate for candidate in proposed if candidate.score >= SURE]
    if not sure:
        yield list(proposed)
        return
    # A label that surely names one thing is not a contraction of another.
    hints = [candidate for candidate in proposed if candidate.score < SURE and is_usual_name(candidate)]
    if all(0 < candidate.n_letters <= _AMBIGUOUS_LETTERS for candidate in sure):
        sure += [candidate for candidate in hints if candidate.field.type == "number"]
    yield sure
    yield hints


def _sure_or_usual(column: SourceColumn, candidates: Iterable[LabelCandidate]) -> list[LabelCandidate]:
    """A vague label, such as "bp", follows its format only where the values are not unusual for that."""
    survivors = _survivors(column, candidates)
    return [each.candidate for each in survivors if each.candidate.score >= SURE or each.fit >= _USUAL_FIT]


def _outdoes(first: Checked, second: Checked) -> bool:
    """Whether one candidate leaves no room for another, such as a count for the percentage of that name."""
    if _is_spelt_category(first) != _is_spelt_category(second) and min(first.fit, second.fit) < 1:
        return _is_spelt_category(first)
    lead = first.candidate.score - second.candidate.score
    if lead < -_TIED_SCORES:
        return False
    if first.candidate.field.type != "number" and second.candidate.field.type != "number":
        if first.fit > second.fit:
            return True
    if second.fit < _FAR_WORSE_FIT * first.fit:
        return True
    # Of two sure names, the one that leaves fewer words over is the label's own.
    return second.candidate.score >= SURE and lead > _TIED_SCORES and first.fit >= _FAR_WORSE_FIT * second.fit


def _is_spelt_category(checked: Checked) -> bool:
    """Whether the label names a category, and every cell is one of its words."""
    return checked.candidate.field.type == "category" and checked.candidate.score >= SURE and checked.fit == 1


def _by_cells_alone(column: SourceColumn, targets: Targets) -> list[Checked]:
    """Cells that can be only one thing: "120/80", "55M", "dead", or "male" and "female"."""
    profile = column.profile
    if any(is_qualified(text) or has_other_owner(text) for text in (column.label, column.description or "")):
        return []
    if profile.second_numbers is not None:
        systolic, diastolic = targets.of_concept(SYSTOLIC), targets.of_concept(DIASTOLIC)
        first_fit = number_fit(profile.numbers, systolic, None, sure=False) or 0
        second_fit = number_fit(profile.second_numbers, diastolic, None, sure=False) or 0
        fit = min(first_fit, second_fit)
        return [Checked(_named_by_cells(systolic), fit)] if fit else []
    if profile.holds_age_and_sex:
        return _survivors(column, [_named_by_cells(targets.of_concept("age"))])
    if _tells_of_life_and_death(column):
        return _survivors(column, [LabelCandidate(targets.of_concept("death"), _CELLS_SCORE)])
    if {"male", "female"} <= profile.words.keys() or profile.words.keys() == {"m", "f"}:
        return _survivors(column, [_named_by_cells(targets.of_concept("sex"))])
    return []


def _named_by_cells(field: Field) -> LabelCandidate:
    """The cells spell the name, and the label is then a word that nothing explains."""
    return LabelCandidate(field, _CELLS_SCORE, unknown=("abbreviation",), origin="cells")


def _tells_of_life_and_death(column: SourceColumn) -> bool:
    """Whether the cells say alive and dead, under a label that says no more than "status" or "outcome"."""
    words = {without_code(word) for word in column.profile.words}
    if len(words) != 2 or words.isdisjoint(_ALIVE) or words.isdisjoint(_DEAD):
        return False
    return label_words().outcome.issuperset(gist(column.description or column.label).words)


def real_numbers(profile: Profile, field: Field | None = None) -> Distribution:
    """A column's numbers without its missing-value codes, and those of its whole table."""
    return profile.numbers.without(profile.missing_codes(field))


def is_usual_name(candidate: LabelCandidate) -> bool:
    """Whether the whole label is at least a usual short form of the field's name."""
    return candidate.explained and candidate.score >= HINTED


def _beyond_doubt(
    column: SourceColumn, proposed: Sequence[LabelCandidate], targets: Targets
) -> list[LabelCandidate]:
    """The one candidate, if any, that needs no values: the label's sure or its earlier meaning."""
    earlier = column.earlier_field
    for candidate in proposed:
        if candidate.field.name == earlier:
            return [candidate._replace(score=max(candidate.score, SURE))]
    best = [candidate for candidate in proposed if candidate.score > proposed[0].score - _TIED_SCORES]
    sure = [candidate for candidate in best if candidate.score >= SURE]
    wanted = [candidate for candidate in sure if candidate.field.name in targets.own_fields]
    if sure:
        return wanted if len(wanted) == 1 else []
    if earlier not in targets.own_fields:
        return []
    field, unit = targets.own_fields[earlier], gist(column.label).unit
    return [LabelCandidate(field, SURE, unit if suits(unit, field) else None)]


def _survivors(column: SourceColumn, candidates: Iterable[LabelCandidate]) -> list[Checked]:
    survivors = []
    for candidate in candidates:
        if candidate.has_letter_unit and not _bears_out_unit(column.profile, candidate):
            candidate = candidate._replace(unit=None, unknown=(*candidate.unknown, "letter"))
        if candidate.field.type == "number":
            is_other = _is_flag_for_a_bound(column) or is_item_of_score(column, candidate)
            fit = None if is_other else _measurement_fit(column.profile, candidate)
        else:
            fit = coded_fit(column, candidate)
        if fit is not None:
            survivors.append(Checked(candidate, fit))
    return survivors


def _bears_out_unit(profile: Profile, candidate: LabelCandidate) -> bool:
    """Whether a lone letter is a unit. In "age_m" it is months, unless the values are usual for years."""
    real, field = real_numbers(profile, candidate.field), candidate.field
    if not len(real.values) or not field.typical:
        return True
    as_stated, in_any_unit = real.in_each_unit(field, candidate.unit), real.in_each_unit(field)
    return any(map(_is_usual, as_stated)) or not any(map(_is_usual, in_any_unit))


def _is_usual(in_unit: UnitCandidate) -> bool:
    return abs(in_unit.z) < _USUAL_Z


def _is_flag_for_a_bound(column: SourceColumn) -> bool:
    """Whether a label such as "ECOG (>1)" gives a cut-point, and no reference range."""
    return column.profile.n_distinct <= 2 and not _BOUNDS.isdisjoint(column.label)


def _measurement_fit(profile: Profile, candidate: LabelCandidate) -> float | None:
    """How well a column suits a candidate that is a number, or None if it can't be that."""
    field, sure = candidate.field, candidate.score >= SURE
    if profile.number_share < (_NUMBERS_IF_SURE if sure else _NUMBERS_IF_WEAK):
        return None
    if profile.unit and not suits(profile.unit, field):
        return None
    if profile.second_numbers is not None and field.concept != SYSTOLIC:
        return None
    if candidate.score < HINTED and field.unit == "1" and _is_count(field):
        return None  # small whole numbers look like any score
    if profile.size >= _ROWS_FOR_A_COHORT and is_unlike_any_cohort(profile, candidate):
        return None
    unit = profile.unit or candidate.unit
    any_cohort = is_usual_name(candidate) and candidate.n_letters != 1  # an initial needs usual values
    fit = number_fit(profile.numbers.without(profile.shared_codes), field, unit, sure, any_cohort=any_cohort)
    if fit is None and profile.decimal == EITHER_MARK:  # 4,125 was read as thousands, and may be 4.125
        values, counts = profile.numbers
        as_decimals = np.where(values >= _THOUSAND, values / _THOUSAND, values)
        return number_fit(Distribution.of(as_decimals, counts), field, unit, sure)
    return fit


def number_fit(
    numbers: Distribution, field: Field, unit: str | None, sure: bool, any_cohort: bool = False
) -> float | None:
    """How well numbers suit a field, or None if they can't be it.

    `unit` is a stated one, and `sure` says that the label surely names the field. With `any_cohort`, the
    values of very ill patients suit it too.
    """
    real = numbers.without_missing_codes(field)
    if not len(real.values):
        return 0.0 if sure else None
    sized = without_zeros(real, field)
    in_each_unit = sized.in_each_unit(field)
    if unit:  # a stated unit that the values contradict is a doubt, and no veto of the name
        in_each_unit += sized.in_each_unit(field, unit)
    fit = likeness(list(in_each_unit), field, any_cohort=any_cohort)

    look_like_codes = numbers.size >= _ROWS_A_CODE * len(real.values) and real.is_codes(FEW_CODES)
    if look_like_codes and not unit and not _could_be_a_count(real, field, fit, sure):
        return None
    if (sure and unit) or any(is_plausible(in_unit, field) for in_unit in in_each_unit):
        return fit
    if sure and in_each_unit and real.size < _FEW_PATIENTS:
        return 0.0
    return None


def _is_count(field: Field) -> bool:
    """Whether a field's usual values are small whole numbers, as far as is known."""
    if field.typical is None:
        return True
    return field.typical[-1] <= _LARGEST_COUNT and all(point == round(point) for point in field.typical)


def _could_be_a_count(numbers: Distribution, field: Field, fit: float, sure: bool) -> bool:
    if not _is_count(field) or (field.typical and fit < _NO_FIT):
        return False
    if len(numbers.values) >= _FEWEST_LEVELS:
        return True
    # Two low values may be a no and a yes, so they will do only for a short scale on which they are usual.
    is_short_scale = field.range is not None and field.range[1] <= _LONGEST_SHORT_SCALE
    are_usual = field.typical is None or field.typical[1] <= numbers.values[-1]
    return sure and ((is_short_scale and are_usual) or numbers.values[-1] > 2)
