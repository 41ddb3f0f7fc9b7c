"""Numbers that are possible for the concept that their label names, and yet show another quantity."""

import re
from collections import Counter

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import LabelCandidate, label_candidates
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._labels._other_words import is_laboratory_test
from skmedtx.clinical._labels._words import label_words
from skmedtx.clinical._parsing._numbers import EITHER_MARK
from skmedtx.clinical._plausibility import beyond_cohorts
from skmedtx.harmonize._columns._distribution import Distribution
from skmedtx.harmonize._columns._profile import Profile
from skmedtx.harmonize._columns._source_column import SourceColumn

_MOST_ODDNESS = 0.5  # how far a median may be past the most unusual cohort's, in standard deviations
_WIDEST_SPREAD = 5  # as a multiple of typical patients'
_LONGEST_ACRONYM = 3  # letters
_MOST_LEVELS = 3  # of numbers whose 0 is one of a few codes

_MOST_POINTS_OF_AN_ITEM = 4
_TOP_LEVEL = 0.9  # the quantile that shows a scale's top, since a few cells may be codes such as 7 "refused"
_NUMBER = re.compile(r"[1-9]\d*")


def is_unlike_any_cohort(profile: Profile, candidate: LabelCandidate) -> bool:
    """Whether the median is past that of every real cohort, in each of the concept's units.

    A narrow spread doesn't count, since a study may admit only the old, or round most of its results to 0.
    A very wide one counts against a test's acronym: superoxide dismutase, SOD, varies as sodium never does.
    """
    field = candidate.field
    real = profile.numbers.without(profile.missing_codes(field))
    if not len(real.values) or profile.decimal == EITHER_MARK or profile.unit or candidate.unit:
        return False  # and with a stated unit, odd values are a doubt about that
    in_each_unit = without_zeros(real, field).in_each_unit(field)
    like_a_cohort = [each for each in in_each_unit if beyond_cohorts(each, field) <= _MOST_ODDNESS]
    if is_laboratory_test(field) and 0 < candidate.n_letters <= _LONGEST_ACRONYM and not candidate.is_stated:
        like_a_cohort = [each for each in like_a_cohort if each.spread <= _WIDEST_SPREAD]
    return bool(in_each_unit) and not like_a_cohort


def without_zeros(numbers: Distribution, field: Field) -> Distribution:
    """Where 0 is possible and unusual, it is a result under the limit of detection, and shows no size."""
    is_under_limit = field.range and field.typical and field.range[0] == 0 < field.typical[0]
    if is_under_limit and len(numbers.values) > _MOST_LEVELS:
        return numbers.without([0])
    return numbers


def is_item_of_score(column: SourceColumn, candidate: LabelCandidate) -> bool:
    """Whether a column has the few points of one item, and more than the score's name: "PHQ9_1"."""
    field, profile = candidate.field, column.profile
    if field.concept not in label_words().summed or candidate.is_stated:
        return False
    real = profile.numbers.without(profile.missing_codes(field))
    if not real.size or real.quantile(_TOP_LEVEL) > _MOST_POINTS_OF_AN_ITEM:
        return False
    return not _is_bare_name(column.description or column.label, field)


def _is_bare_name(text: str, field: Field) -> bool:
    """Whether a text names a concept, and has no other number than the name's own."""
    if Counter(_NUMBER.findall(text)) - Counter(_NUMBER.findall(field.concept or "")):
        return False
    return any(each.field.concept == field.concept and each.score >= SURE for each in label_candidates(text))
