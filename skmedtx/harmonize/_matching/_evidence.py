"""The named pieces of evidence for a candidate, and the probability that they add up to.

A column's candidates, and "none of them", are the choices of a conditional logistic regression. Each
candidate's log-odds against "none" is the sum of its pieces, each times its weight in evidence.toml.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import LabelCandidate
from skmedtx.clinical._labels._words import label_words
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._checking import Checked

WEIGHTS_FILE = DATA / "evidence.toml"

Pieces = dict[str, float]  # how much there is of each piece of evidence, by its name

_LONGEST_ACRONYM = 3  # letters
_LONGEST_TELLING = 9  # letters, beyond which a shortened name is no surer
_MOST_UNKNOWN = 2  # words of a kind that are counted
_MENTION_PROBABILITY = 0.5  # enough for a suggestion, and too little to pool

_LEAST_FIT = 0.02  # so that one odd cohort doesn't outweigh everything
_SICK_COHORTS_MISFIT = 1  # about what the results of very ill patients have
_GOOD_FIT = 0.5
_POOR_FIT = 0.05
_ROWS_FOR_HALF = 8  # with this many values, their fit counts for half
_MOST_SMALL_COUNTS = 6  # this few small whole numbers fit any score or count
_SPELT_OUT_FIT = 0.8  # above which a category's cells are its own words
# How wide the usual values of a vague concept are: the 95th centile as a multiple of the 5th.
_WIDE_RATIO = 10
_NARROW_RATIO = 1.3  # and those of the narrowest that count

_LABEL_REASONS = {
    "exact": "the label names it",
    "misspelt": "the label nearly spells it",
    "hint": "the label is a usual short form",
    "shortened": "the label could be it cut short",
    "contracted": "the label could be it with letters left out",
}
_OTHER_REASONS = {
    "stated_unit": "its unit suits",
    "spelt_out": "the cells spell it out",
    "related": "related columns are present",
    "identity": "its rows agree with other columns",
}


@cache
def weights() -> Mapping[str, float]:
    """The weight of each piece of evidence."""
    return read_toml(WEIGHTS_FILE)


@dataclass(frozen=True)
class Evidence:
    """All that speaks for and against one candidate of one column."""

    candidate: LabelCandidate
    fit: float  # of the values, from 0 to 1
    pieces: Pieces
    probability: float = 0.0

    @property
    def field(self) -> Field:
        return self.candidate.field

    @property
    def is_named(self) -> bool:
        """Whether the label is the field's name, with no word left over."""
        return _is_named(self.candidate)

    @property
    def speaks_for_others(self) -> bool:
        """Whether it is good enough to be evidence about the table's other columns."""
        if self.is_named:
            return True
        is_usual = self.candidate.spelling == "hint" and self.candidate.explained
        return is_usual and self.field.type == "number" and self.fit >= _GOOD_FIT

    def with_pieces(self, pieces: Pieces) -> "Evidence":
        return replace(self, pieces=self.pieces | pieces)

    @property
    def reason(self) -> str:
        """The evidence in words."""
        candidate = self.candidate
        parts = [_LABEL_REASONS[candidate.spelling]]
        if candidate.origin == "description":
            parts = [parts[0].replace("label", "description")]
        elif candidate.origin == "mention":
            parts = ["its wording mentions it"]
        elif candidate.origin == "cells":
            return "the cells show it, whatever the label means"
        elif candidate.origin != "label":
            parts = ["the label names it in another language"]
        if candidate.unknown:
            parts.append("some of its words are unknown")
        if self.field.type == "number":
            parts.append(f"the values {_fit_in_words(self.fit)}")
        parts += [reason for name, reason in _OTHER_REASONS.items() if self.pieces.get(name)]
        return ", ".join(parts)


def _fit_in_words(fit: float) -> str:
    if fit > _GOOD_FIT:
        return "fit well"
    return "are possible" if fit > _POOR_FIT else "are unusual"


def gather(column: SourceColumn, survivors: Sequence[Checked], is_foreign_table: bool) -> list[Evidence]:
    """The evidence for each candidate in one column's own label and values."""
    best_fit = max((checked.fit for checked in survivors), default=0)
    gathered = []
    for checked in survivors:
        candidate = checked.candidate
        pieces = _spelling_pieces(candidate, is_foreign_table) | _other_word_pieces(candidate)
        if candidate.field.type == "number":
            pieces |= _number_pieces(column, checked)
        else:
            pieces |= _code_pieces(column, checked)
        if checked.fit < best_fit:
            pieces["another_fits_better"] = 1 - checked.fit / best_fit
        gathered.append(Evidence(candidate, checked.fit, pieces))
    return gathered


def _is_named(candidate: LabelCandidate) -> bool:
    return candidate.spelling in ("exact", "misspelt") and candidate.explained


def is_ambiguous_acronym(candidate: LabelCandidate) -> bool:
    """Whether a name is short enough to stand for other things too. A common concept's must be shorter."""
    is_common = candidate.field.concept in label_words().common
    return 0 < candidate.n_letters <= _LONGEST_ACRONYM - is_common


def _spelling_pieces(candidate: LabelCandidate, is_foreign_table: bool) -> Pieces:
    pieces: Pieces = {candidate.spelling: 1}
    n_letters = candidate.n_letters
    is_acronym = 0 < n_letters <= _LONGEST_ACRONYM
    if candidate.spelling == "exact" and is_acronym:
        pieces["acronym"] = _LONGEST_ACRONYM + 1 - n_letters
    if candidate.spelling not in ("exact", "misspelt"):
        name = "hint_length" if candidate.spelling == "hint" else "short_form_length"
        pieces[name] = math.log2(min(n_letters, _LONGEST_TELLING) / _LONGEST_ACRONYM)
    if candidate.field.concept in label_words().common:
        pieces["common_name" if _is_named(candidate) else "common_concept"] = 1
    if candidate.is_run_together:
        pieces["run_together"] = 1
    if candidate.origin == "foreign_abbreviation":
        pieces["foreign_abbreviation"] = 1
    elif candidate.origin == "translation" and not is_foreign_table:
        pieces["lone_foreign_name"] = 1
    elif candidate.origin == "label" and is_foreign_table and candidate.spelling != "exact":
        pieces["english_guess_in_foreign_table"] = 1
    return pieces


def _other_word_pieces(candidate: LabelCandidate) -> Pieces:
    pieces: Pieces = {}
    for kind in candidate.unknown:
        name = f"unknown_{kind}" if kind in ("letter", "abbreviation") else "unknown_word"
        pieces[name] = min(pieces.get(name, 0) + 1, _MOST_UNKNOWN)
    if "word_after" in candidate.unknown:
        pieces["unknown_word_after"] = 1
    if candidate.unknown:
        pieces["unexplained"] = 1
    if candidate.variant:
        pieces["variant"] = 1
    return pieces


def _number_pieces(column: SourceColumn, checked: Checked) -> Pieces:
    """A name needs only that the values don't speak against it. Anything less needs their support."""
    candidate, profile = checked.candidate, column.profile
    trust = profile.size / (profile.size + _ROWS_FOR_HALF)
    misfit = -math.log(max(checked.fit, _LEAST_FIT))
    pieces: Pieces = {}
    if (candidate.unit or profile.unit) and candidate.field.unit:
        pieces["stated_unit"] = 1
    if profile.second_numbers is not None or profile.holds_age_and_sex:
        pieces["spelt_out"] = 1
    if _is_named(candidate):
        if is_ambiguous_acronym(candidate) and "stated_unit" not in pieces:
            pieces["misfit_of_acronym"] = trust * max(misfit - _SICK_COHORTS_MISFIT, 0)
        return pieces
    pieces["misfit"] = misfit
    if not profile.numbers.is_codes(_MOST_SMALL_COUNTS):
        pieces["measurements"] = trust
        # They bear out what is measured, but not whose it is, or when.
        if candidate.spelling != "exact":
            pieces["narrow_fit"] = trust * checked.fit * _narrowness(candidate.field)
    return pieces


def _narrowness(field: Field) -> float:
    """How seldom numbers fit a field by chance. Nearly any could be a lipase, and few a sodium."""
    if not field.typical or field.typical[0] <= 0:
        return 0.0
    low, _, high = field.typical
    ratio = min(max(high / low, _NARROW_RATIO), _WIDE_RATIO)
    return math.log(math.log(_WIDE_RATIO) / math.log(ratio))


def _code_pieces(column: SourceColumn, checked: Checked) -> Pieces:
    """Cells of 0 and 1, or yes and no, fit every flag alike, and so are no evidence for any."""
    profile, candidate = column.profile, checked.candidate
    if checked.fit < _SPELT_OUT_FIT:
        return {"unknown_codes": 1}
    if candidate.says_flag and not _is_named(candidate):
        return {"flag_word": 1}
    has_own_words = any(len(word) > 1 for word in profile.words) and not profile.is_yes_or_no()
    is_sex_by_letters = candidate.field.concept == "sex" and bool(profile.words) and not candidate.value
    return {"spelt_out": 1} if has_own_words or is_sex_by_letters else {}


def with_probabilities(options: Sequence[Evidence]) -> list[Evidence]:
    """A column's candidates, each with the probability that it is right, the likeliest first."""
    stated = [evidence for evidence in options if evidence.candidate.is_stated]
    if stated:
        return [replace(max(stated, key=lambda each: (each.candidate.score, each.fit)), probability=1.0)]
    weight = weights()
    odds = [math.exp(sum(weight[name] * amount for name, amount in each.pieces.items())) for each in options]
    total = 1 + sum(odds)
    weighed = [replace(each, probability=own / total) for each, own in zip(options, odds, strict=True)]
    return sorted(map(_capped, weighed), key=lambda evidence: -evidence.probability)


def _capped(evidence: Evidence) -> Evidence:
    """Nothing can bear out a mere mention: a question about a concept has answers like the concept's own."""
    if evidence.candidate.origin == "mention":
        return replace(evidence, probability=min(evidence.probability, _MENTION_PROBABILITY))
    return evidence
