"""What a column's description says that it is. A description outranks the label, and can veto it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from skmedtx.clinical._labels._asides import Reading, readings, restricts, sort_of
from skmedtx.clinical._labels._candidates import LabelCandidate, gist
from skmedtx.clinical._labels._forms import with_choice_spelt_out
from skmedtx.clinical._labels._names import HINTED, SURE
from skmedtx.clinical._labels._prose import has_other_owner, names_a_year, study_year, tidy_description
from skmedtx.clinical._labels._questions import is_about_a_condition, without_wording
from skmedtx.clinical._labels._words import is_qualified, label_words, split_label, stems
from skmedtx.harmonize._columns._decoding import suits
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._targets import Targets, has_sure

_AT_ANOTHER_TIME = re.compile(
    r"(?i)\bat (?:first (?!visit|exam)|age|onset|diagnosis|death|birth)"
    r"|\bwhen (?:first|you|he|she|they)|\bago\b"
)
_END_OF_SUBJECT = re.compile(r"(?i)[,:;(\[]|\. | --? | (?:by|using|via|according|measured|at) ")
_END_OF_HEADING = re.compile(r"[:;(\[]|\. | --? |(?<=\?) ")
_ELAPSED = re.compile(r"\d[a-z]")  # in a variant: "24h"
_MOST_QUALIFYING_WORDS = 2  # "Weight (z score)"; a longer remark may use such a word in passing
_ALTERNATIVE = re.compile(r"(?i)\bor\b|/")
_LONGEST_ABBREVIATION = 4  # letters; a description that doesn't bear one out spells it out as something else
_NARROWED = 0.72  # what is left of a score, as beside any unknown word
_MENTION_SCORE = 0.5  # under that of a label with a word that nothing explains


def without_study_year(columns: Sequence[SourceColumn]) -> list[SourceColumn]:
    """A table's columns, without the year that their descriptions share: "Weight in 1995"."""
    year = study_year(column.description for column in columns if column.description)
    if year is None:
        return list(columns)
    return [replace(each, description=year.sub("", each.description or "") or None) for each in columns]


def with_description(
    description: str, by_label: list[LabelCandidate], targets: Targets
) -> list[LabelCandidate]:
    """A column's candidates, given its line in a data dictionary and the candidates of its label."""
    text = tidy_description(description)
    described = [each._replace(origin="description") for each in by_sentence(text, targets, is_label=False)]
    if has_sure(described):  # a dictionary knows better than a terse label
        return with_units_from(by_label, described)
    if _is_of_another(text):
        return []
    if with_choice_spelt_out(text) != text:  # a tick box is never just its question
        return described
    heading = _heading(text)
    mentioned = targets.label_candidates(text, prose=True) or targets.label_candidates(heading, prose=True)
    allowed = [each for each in by_label if _description_allows(each, text, described + mentioned)]
    subjects = _measured_subjects(text, targets) + _headed(text, heading, targets)
    borne_out = {each.field for each in allowed + subjects}
    mentions = [_as_mention(each, each.field in borne_out) for each in mentioned]
    return _unless_asked_about(text, with_units_from(by_label, mentions) + allowed + described)


def _heading(text: str) -> str:
    """What comes before a colon, bracket or full stop; or nothing, if the rest may make it something else."""
    heading = _END_OF_HEADING.split(text, maxsplit=1)[0]
    if restricts(text.removeprefix(heading), heading):
        return ""
    rest, lists = stems(text.removeprefix(heading)), label_words()
    changing = lists.distinguishing if len(rest) <= _MOST_QUALIFYING_WORDS else lists.elsewhere
    return heading if changing.isdisjoint(rest) and lists.variants.keys().isdisjoint(rest) else ""


def _headed(text: str, heading: str, targets: Targets) -> list[LabelCandidate]:
    """The numbers and categories that a heading names. A word or two after "Age:" say at what."""
    is_narrowed = len(stems(text.removeprefix(heading))) <= _MOST_QUALIFYING_WORDS
    named = [each for each in targets.label_candidates(heading) if each.explained and each.score >= SURE]
    return [
        each
        for each in named
        if each.field.type != "boolean" and not (is_narrowed and sort_of(each.field) == "general")
    ]


def _measured_subjects(text: str, targets: Targets) -> list[LabelCandidate]:
    """The measurements that a text is about: "Uncorrected QT, lead II", but not "Glucose drink"."""
    subject = _END_OF_SUBJECT.split(text, maxsplit=1)[0]
    rest = text.removeprefix(subject)
    if has_sure(targets.label_candidates(rest)) or restricts(rest, subject):
        return []
    named = [each for each in targets.label_candidates(subject) if each.spelling == "exact"]
    return [
        each
        for each in named
        if sort_of(each.field) == "measurement" and set(each.unknown) <= {"word_before"}
    ]


def by_sentence(text: str, targets: Targets, *, is_label: bool) -> list[LabelCandidate]:
    """What a description or a long label names, once its wording and its asides are taken out.

    A dictionary has room for remarks. A label has little, so a short one there counts against the name.
    """
    if names_a_year(text):  # other than the study's own
        return []
    whole = targets.label_candidates(text)
    if (has_sure(whole) and not whole[0].variant) or with_choice_spelt_out(text) != text:
        return _unless_asked_about(text, whole)
    plain = without_wording(text)
    found: list[LabelCandidate] = []
    for reading in readings(plain):
        named = _by_reading(reading, targets)
        if is_label and reading.is_narrowed:
            named = [_narrowed(each) for each in named if each.score >= HINTED]
        if has_sure(named):
            found = named
            if not _ELAPSED.search(named[0].variant or ""):  # which may come of "in the last 3 months"
                break
        elif not has_sure(found):
            found += named
        if _is_of_another(plain):
            return found if has_sure(found) else []
    return found


def _by_reading(reading: Reading, targets: Targets) -> list[LabelCandidate]:
    named = [each for each in targets.label_candidates(reading.text) if reading.allows(each.field)]
    return _unless_asked_about(reading.text, named)


def _is_of_another(text: str) -> bool:
    """Whether it tells of another time or person."""
    return names_a_year(text) or bool(_AT_ANOTHER_TIME.search(text)) or has_other_owner(text)


def _narrowed(candidate: LabelCandidate) -> LabelCandidate:
    """A short remark says as little against a name as a word before it does."""
    score = candidate.score * _NARROWED
    return candidate._replace(score=score, unknown=(*candidate.unknown, "word_before"))


def _as_mention(candidate: LabelCandidate, is_borne_out: bool) -> LabelCandidate:
    """A name among words that nothing explains, which by itself is only a suggestion."""
    if is_borne_out:
        return candidate._replace(origin="description")
    score = min(candidate.score, _MENTION_SCORE)
    return candidate._replace(score=score, unknown=(*candidate.unknown, "word_after"), origin="mention")


def _unless_asked_about(text: str, candidates: list[LabelCandidate]) -> list[LabelCandidate]:
    """The candidates, without the flags if a yes may only mean a test for one, or advice about it."""
    if not is_about_a_condition(text):
        return candidates
    return [each for each in candidates if each.field.type != "boolean" or _is_own_wording(each)]


def _is_own_wording(candidate: LabelCandidate) -> bool:
    """Whether the field is itself about a test or a relative, so that such words belong to its name."""
    field = candidate.field
    if candidate.is_stated or not field.concept or field.family_of:
        return True
    return candidate.explained and any(map(is_about_a_condition, field.synonyms))


def _description_allows(candidate: LabelCandidate, text: str, described: Sequence[LabelCandidate]) -> bool:
    """Whether a label's candidate stands, beside a description that surely names nothing."""
    unit = split_label(text).unit
    if unit and candidate.field.type == "number" and not suits(unit, candidate.field):
        return False
    if candidate.is_stated:
        return True
    if _names_another_flag(candidate, text, described):
        return False
    if any(each.field is candidate.field for each in described):
        return True
    if len(gist(text).words) == 1 and not is_qualified(text):  # it only repeats the label, or says "Value"
        return True
    is_spelt_out = candidate.spelling == "exact" and candidate.n_letters > _LONGEST_ABBREVIATION
    return is_spelt_out and not is_qualified(text)


def _names_another_flag(candidate: LabelCandidate, text: str, described: Sequence[LabelCandidate]) -> bool:
    """Whether a yes may be for another condition, as under "Stroke or TIA"."""
    if candidate.field.type != "boolean" or not _ALTERNATIVE.search(text):
        return False
    flags = {each.field for each in described if each.field.type == "boolean" and each.spelling == "exact"}
    return len(flags) > 1


def with_units_from(
    others: Sequence[LabelCandidate], candidates: Sequence[LabelCandidate]
) -> list[LabelCandidate]:
    """The candidates, each that states no unit with that of the first of `others` for its field."""
    units = {other.field: other.unit for other in reversed(others)}
    return [candidate._replace(unit=candidate.unit or units.get(candidate.field)) for candidate in candidates]
