"""Planning a column of numbers: its decimal mark, missing-value codes and stated unit."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._names import HINTED
from skmedtx.clinical._parsing._answers import means_undetected, yes_or_no
from skmedtx.clinical._parsing._numbers import EITHER_MARK
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._columns._decoding import reads_undetected, suits
from skmedtx.harmonize._columns._disclosure import FEWEST_ROWS
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._columns._kinds import holds_levels
from skmedtx.harmonize._columns._plan import MEAN, Code, Plan, plain_codes
from skmedtx.harmonize._columns._profile import Profile, read_profile
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._columns._unit_columns import count_units
from skmedtx.harmonize._matching._checking import number_fit
from skmedtx.harmonize._matching._records import Doubt, Match, PlannedColumn

# A comma is the decimal mark if the values then fit this many times better, and fit at all.
_COMMA_ADVANTAGE = 10
_LEAST_COMMA_FIT = 0.01

_ROWS_TO_DOUBT_A_UNIT = 10  # fewer could all be typing errors
_LEAST_POSSIBLE_SHARE = 0.5  # of the values, in the unit that the label states
_LEAST_KNOWN_UNITS = 0.8  # the share of a unit column's cells that must be units of the field

_HEIGHTS_IN_FEET = (4, 7)  # the medians of people whose height is typed as 5.4
_MOST_INCHES = 11
_NEARLY_LARGEST = 0.987  # the quantile that stands for a column's largest value, typing errors apart
_ROUNDING = 1.001  # twelve inches may convert to a hair over a foot

_MOST_LOST_ANSWERS = 0.1  # of the cells; to leave more empty would bias the rest
_MOST_USUAL_MONTHS = 24  # older children's ages are given in years
_TWO_NUMBERS = re.compile(r"\d{1,2} ?(?:[-–/&]|or|to|and) ?\d{1,2}")

_MONTHS_DOUBT = Doubt('has cells such as 55M, which could be men, or months ("unit": "month")', "part", 1)
_COMMA_DOUBT = Doubt("has numbers such as 1,234, whose comma could be a decimal mark", "decimal", ".")
_FEET_DOUBT = Doubt(
    "has heights such as 5.4, which could be 5 ft 4 in. If so, retype them as 5'4", "unit", "ft"
)


def plan_number(planned: PlannedColumn, field: Field, unit: str | None) -> PlannedColumn:
    """Plan the numbers of a column's first field. `unit` is the one that its label states."""
    column = planned.column
    plan, doubt = _plan_part(column, _with_part(planned.plan, column.profile, field), field, unit)
    doubt = (
        doubt
        or _doubt_levels(column, plan, field)
        or _doubt_answers(column.profile, plan, field)
        or _doubt_months(column.profile, plan, field)
    )
    return replace(planned, plan=plan, doubt=doubt or planned.doubt)


def _with_part(plan: Plan, profile: Profile, field: Field) -> Plan:
    """With the half of each cell that holds the number: the 55 of "55M", or the 160 of "1:160"."""
    if plan.part:
        return plan
    if profile.holds_age_and_sex:
        return replace(plan, part=1)
    if profile.second_numbers is not None and field.concept is None:
        return replace(plan, part=2 if profile.holds_titres else 1)
    return plan


def _doubt_levels(column: SourceColumn, plan: Plan, field: Field) -> Doubt | None:
    """A doubt if a score has grouped levels, such as "3/4", whose rows would all be left empty."""
    profile = column.profile
    if (
        field.concept is None
        or plan.part
        or not (profile.words or profile.grades)
        or not holds_levels(profile)
    ):
        return None
    counts = profile.words + profile.grades
    listed = plan.missing or ()
    grouped = [cell for cell in counts if counts[cell] >= FEWEST_ROWS and _TWO_NUMBERS.fullmatch(cell)]
    grouped = sorted(cell for cell in grouped if cell not in listed)
    if not grouped:
        return None
    return Doubt(f"has the grouped levels {grouped}, which are no numbers", "missing", [*listed, *grouped])


def _doubt_answers(profile: Profile, plan: Plan, field: Field) -> Doubt | None:
    """A doubt if many results are "positive" or "negative", and the field has no number for those."""
    if field.concept is None or not profile.words:
        return None
    listed = plan.missing or ()
    common = [word for word, n_rows in profile.words.items() if n_rows >= FEWEST_ROWS and word not in listed]
    lost = []
    for word in sorted(common):
        if yes_or_no(word) or (means_undetected(word) and not reads_undetected(field)):
            lost.append(word)
    if sum(profile.words[word] for word in lost) <= _MOST_LOST_ANSWERS * profile.size:
        return None
    return Doubt(f"has the results {lost}, which are no numbers", "missing", [*listed, *lost])


def _doubt_months(profile: Profile, plan: Plan, field: Field) -> Doubt | None:
    """A doubt if every age is such as "55M", and too high for months to be the plain reading."""
    if field.concept != "age" or plan.part or plan.unit or not profile.sexes or not profile.numbers.size:
        return None
    return _MONTHS_DOUBT if profile.numbers.median() > _MOST_USUAL_MONTHS else None


def with_unit_column(planned: PlannedColumn) -> PlannedColumn:
    """With each row's unit taken from the column that was found to hold it, unless the user named one."""
    unit_column = planned.column.unit_column
    if unit_column is None or planned.plan.unit_column:
        return planned
    return replace(planned, plan=replace(planned.plan, unit_column=unit_column.label))


def plan_further_numbers(planned: PlannedColumn) -> PlannedColumn:
    """Plan the numbers of a column's other fields: the second of a pair, or a flag by a cut-point."""
    first, doubt = planned.plan, planned.doubt
    if not first.also:
        return planned
    parts = []
    for part in first.also:
        field = planned.fields.get(str(part.field))
        if part.cutpoint is not None:
            part = _reading_cells_like(first, part)
        if field and part.reads_numbers(field):
            unit = first.unit if part.part else None
            part, part_doubt = _plan_part(planned.column, part, field, unit)
            doubt = part_doubt or doubt
        parts.append(part)
    return replace(planned, plan=replace(first, also=tuple(parts)), doubt=doubt)


def _reading_cells_like(first: Plan, flag: Plan) -> Plan:
    """A flag reads the cells as its number does, so that a missing-value code is no high value."""
    if first.missing is not None:
        flag = replace(flag, missing=first.missing)
    return replace(flag, decimal=first.decimal or flag.decimal)


def _plan_part(column: SourceColumn, plan: Plan, field: Field, unit: str | None) -> tuple[Plan, Doubt | None]:
    """Add to one field's plan what the user left out."""
    plan = replace(plan, clock=plan.clock or column.clock) if column.clock else plan
    decimal = plan.decimal or _decimal_mark(column, field, unit)
    profile, comma_doubt = column.profile, None
    if decimal == EITHER_MARK:
        decimal, comma_doubt = None, _COMMA_DOUBT
    elif plan.decimal or decimal != profile.decimal:
        profile = read_profile(column.values, decimal)

    numbers = _numbers_of_part(profile, plan.part)
    plan = replace(plan, decimal=decimal, missing=_missing_codes(plan, profile, column, field))
    numbers = numbers.without(plan.missing_numbers)
    if plan.cutpoint == MEAN and numbers.size:
        # The flag is for values above the mean, and a cut-point includes itself.
        plan = replace(plan, cutpoint=float(np.nextafter(numbers.mean(), np.inf)))

    unit_doubt = None
    if unit and plan.unit is None and field.type == "number":
        unit_doubt = _doubt_label_unit(unit, numbers, profile, plan, field)
        if unit_doubt is None:
            plan = replace(plan, unit=unit)
    return plan, _doubt_feet(column, numbers, field) or unit_doubt or comma_doubt


def _numbers_of_part(profile: Profile, part: int | None) -> Distribution:
    if part == 2 and profile.second_numbers is not None:
        return profile.second_numbers
    return profile.numbers


def _missing_codes(
    plan: Plan, profile: Profile, column: SourceColumn, field: Field
) -> tuple[Code, ...] | None:
    """The user's missing-value codes, even if they say that there are none, or else any that stand out."""
    if plan.missing is not None:
        return plan.missing
    if plan.part == 2:
        return plain_codes(_numbers_of_part(profile, 2).missing_codes(field)) or None
    codes = {*profile.missing_codes(field), *column.profile.shared_codes}
    if field.range is None:  # so no later step would stop a code that the rows of `fit` happen to lack
        codes.update(column.profile.expected_codes)
    return plain_codes(sorted(codes)) or None


def _decimal_mark(column: SourceColumn, field: Field, unit: str | None) -> str | None:
    """The mark that the cells show, or else the one that makes them usual values, or else EITHER_MARK."""
    profile = column.profile
    if profile.decimal != EITHER_MARK or not field.typical:
        return profile.decimal
    with_comma = read_profile(column.values, ",")
    point_fit = number_fit(profile.numbers, field, profile.unit or unit, sure=True)
    comma_fit = number_fit(with_comma.numbers, field, profile.unit or unit, sure=True)
    if comma_fit is None:
        return EITHER_MARK if point_fit is None else "."
    if not point_fit or comma_fit > max(_COMMA_ADVANTAGE * point_fit, _LEAST_COMMA_FIT):
        return ","
    return "."


def _doubt_label_unit(
    unit: str, numbers: Distribution, profile: Profile, plan: Plan, field: Field
) -> Doubt | None:
    """A doubt if the label's unit makes most values impossible, and no cell or unit column overrides it."""
    if profile.unit or plan.unit_column or not field.range or numbers.size < _ROWS_TO_DOUBT_A_UNIT:
        return None
    possible_share = sum(stated.possible_share for stated in numbers.in_each_unit(field, unit))
    if possible_share >= _LEAST_POSSIBLE_SHARE:
        return None
    others = numbers.in_each_unit(field)
    likeliest = max(others, key=lambda other: other.possible_share * other.share, default=None)
    guess = likeliest.units[0] if likeliest else unit
    return Doubt(f"is labelled {unit}, but most of its values are impossible in that unit", "unit", guess)


def _doubt_feet(column: SourceColumn, numbers: Distribution, field: Field) -> Doubt | None:
    """A doubt if heights could be feet and inches with a point between, and nothing states otherwise."""
    if field.concept != "height" or column.given or column.profile.unit:
        return None
    return _FEET_DOUBT if _could_be_feet_and_inches(numbers) else None


def _could_be_feet_and_inches(numbers: Distribution) -> bool:
    """Whether heights are near 5 or 6, with only 1 to 11 after the point."""
    shortest, tallest = _HEIGHTS_IN_FEET
    if not numbers.size or not shortest <= numbers.median() < tallest:
        return False
    fractions = np.round(numbers.values % 1, 2)
    could_be_inches = (fractions == np.round(fractions, 1)) | (fractions == _MOST_INCHES / 100)
    return bool(fractions.any() and could_be_inches.all())


def doubt_unit_column(match: Match) -> Doubt | None:
    """A doubt if many cells of a number's unit column are codes, or no unit of its field."""
    column, field = match.column, match.field
    if column.unit_column is None or (field and field.type != "number"):
        return None
    if column.given and (column.given.unit or column.given.unit_column):
        return None
    counts = count_units(column.unit_column.values)
    known = [unit for unit in counts if unit and (field is None or suits(unit, field))]
    if sum(counts[unit] for unit in known) >= _LEAST_KNOWN_UNITS * counts.total():
        return None
    label = column.unit_column.label
    return Doubt(
        f"has its units in {label!r}, where many are unknown: spell them out there", "unit_column", label
    )


def doubt_split_measurement(match: Match, others: Sequence[Match]) -> Doubt | None:
    """One of "height_ft" and "height_in" is no height, if the inches are only those left over."""
    chosen = match.chosen
    if chosen is None or chosen.unit is None or match.column.is_item:
        return None
    for other in others:
        named = [each for each in other.proposed if each.field is chosen.field and each.score >= HINTED]
        units = [each.unit for each in named if each.unit]
        if other is match or not units or units[0] == chosen.unit:
            continue
        if _are_whole_and_remainder({chosen.unit: match.column, units[0]: other.column}, chosen.field):
            cause = f"holds only part of it, with the rest in {other.column.label!r}: add the two up"
            return Doubt(cause, "field", None)
    return None


def _are_whole_and_remainder(columns_by_unit: dict[str, SourceColumn], field: Field) -> bool:
    """Whether the column in the smaller unit never comes to more than one of the larger unit."""
    sizes = []
    for unit, column in columns_by_unit.items():
        convert, numbers = conversion(unit, field), column.profile.numbers
        if convert is None or not numbers.size:
            return False
        sizes.append((convert.scale, numbers.quantile(_NEARLY_LARGEST)))
    (small_unit, most_small), (large_unit, most_large) = sorted(sizes)
    return small_unit * most_small <= large_unit * _ROUNDING and most_large > 1
