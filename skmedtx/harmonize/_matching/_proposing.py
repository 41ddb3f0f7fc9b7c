"""Proposing what each column could be, by its label, its description and the table's other labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import LabelCandidate, label_candidates
from skmedtx.clinical._labels._forms import is_box_for_no
from skmedtx.clinical._labels._names import HINTED, SURE
from skmedtx.clinical._labels._other_words import Origin
from skmedtx.clinical._labels._patterns import meaningless_numbered, without_shared_affixes, without_words
from skmedtx.clinical._labels._prose import tidy_description, with_child_as_patient
from skmedtx.clinical._labels._words import core_words, label_words, split_label, stem, stems
from skmedtx.clinical._languages._translation import translations, with_english_words
from skmedtx.harmonize._columns._screening import holds_times_of_day
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._matching._checking import UNUSUAL_FIT, number_fit
from skmedtx.harmonize._matching._descriptions import by_sentence, without_study_year
from skmedtx.harmonize._matching._records import Match
from skmedtx.harmonize._matching._stated import in_stated_unit, with_specimen, with_what_was_stated
from skmedtx.harmonize._matching._targets import Targets, best_of_each, has_sure

Proposals = dict[str, list[LabelCandidate]]  # by label, the likeliest first

_TRANSLATED = 0.94  # what is left of a score, so that an English name of the same field comes first
_WITHOUT_AFFIX = 0.985  # likewise, so that "weight" comes before "m_weight"
_ACRONYM_LETTERS = 3
_LONGEST_BY_CHANCE = 4  # letters; "fer" is French for iron, and short for ferritin
_SPACE_IN_NAME = re.compile(r"(?i)_|(?<=[a-z])\.(?=[a-z]{2})")  # as a program writes it: "age.at.entry"
# Groups whose conditions start no follow-up, so that the age at one is not the age at entry.
_NO_INDEX_EVENTS = ("habits", "outcomes", "demographics", "obstetrics")
_PEAKS_IN_EXERCISE = {"max_heart_rate": "heart_rate", "peak_systolic_bp": "systolic_bp"}


def propose(matches: Sequence[Match], targets: Targets, languages: Collection[str]) -> Proposals:
    """Candidates for each of a table's undecided columns. `languages` are those that its labels are in."""
    labels = [match.column.label for match in matches]
    plainer, meaningless = without_shared_affixes(labels), meaningless_numbered(labels)
    columns = without_study_year([match.column for match in matches if match.is_undecided])
    proposals = {}
    for column in columns:
        found = []
        if column.label not in meaningless and not is_box_for_no(column.label):
            text = with_specimen(column)
            found = _by_label(_with_english_words(text, languages, targets), plainer.get(text), targets)
            found += _by_translation(text, languages, targets)
        proposals[column.label] = with_what_was_stated(column, found, targets)
    proposals |= _childs_columns(columns, proposals, targets)
    proposals |= _parents_columns(columns, proposals, targets, languages)
    named = {candidates[0].field for candidates in proposals.values() if has_sure(candidates[:1])}
    return {
        column.label: _among_others(column, proposals[column.label], named, targets) for column in columns
    }


def _with_english_words(label: str, languages: Collection[str], targets: Targets) -> str:
    """In a foreign table, an English name may have that language's words around it."""
    if not languages or has_sure(targets.label_candidates(label)):
        return label
    return with_english_words(label, min(languages))


def _by_label(label: str, plainer: str | None, targets: Targets) -> list[LabelCandidate]:
    """What a label could mean. `plainer` is the label without what most of the table's labels have."""
    found = targets.label_candidates(label)
    if plainer:
        found = [each for each in found if each.score >= SURE and not each.variant]
        found += [
            each._replace(score=each.score * _WITHOUT_AFFIX) for each in targets.label_candidates(plainer)
        ]
    if not has_sure(found) and len(split_label(label).words) > 1:
        found += by_sentence(
            tidy_description(_SPACE_IN_NAME.sub(" ", plainer or label)), targets, is_label=True
        )
    return found


def _by_translation(label: str, languages: Collection[str], targets: Targets) -> list[LabelCandidate]:
    """What a label could mean in other languages. A short one counts only in a table of its own."""
    found = []
    for translation in translations(label):
        is_tables_language = translation.language in languages
        is_short = label.isascii() and len(label) <= _LONGEST_BY_CHANCE
        if (translation.abbreviated or is_short) and not is_tables_language:
            continue
        origin: Origin = "foreign_abbreviation" if translation.abbreviated else "translation"
        n_letters = _abbreviations_length(label) if translation.abbreviated else 0
        for candidate in targets.label_candidates(translation.text):
            # A translation spells its concept's name out, so a likeness to another name is by chance.
            if candidate.spelling == "exact" and not candidate.is_run_together:
                score = candidate.score * _TRANSLATED
                found.append(candidate._replace(score=score, origin=origin, n_letters=n_letters))
    return found


def _abbreviations_length(label: str) -> int:
    """A foreign abbreviation is as ambiguous as an English acronym, however long its name is in English."""
    return min(sum(map(len, split_label(label).words)), _ACRONYM_LETTERS)


def _childs_columns(columns: Sequence[SourceColumn], proposals: Proposals, targets: Targets) -> Proposals:
    """New candidates for the columns about a child, if the child's is the table's only age."""
    child_words = label_words().child
    changed = {}
    for column in columns:
        label, description = column.label, column.description
        if has_sure(proposals[label]) or child_words.isdisjoint(stems(label) + stems(description or "")):
            continue
        found = targets.label_candidates(without_words(label, {*child_words}))
        as_patient = replace(column, description=description and with_child_as_patient(description))
        changed[label] = with_what_was_stated(as_patient, found, targets)
    return changed if _has_age(changed) and not _has_age(proposals) else {}


def _has_age(proposals: Proposals) -> bool:
    return any(
        best.field.concept == "age" and best.score >= SURE for own in proposals.values() for best in own[:1]
    )


def _parents_columns(
    columns: Sequence[SourceColumn],
    proposals: Mapping[str, list[LabelCandidate]],
    targets: Targets,
    languages: Collection[str],
) -> Proposals:
    """New candidates for the columns about a baby's parents. The mother may be the table's patient."""
    mother_words = label_words().mother
    english = {column.label: _in_english(column.label, languages) for column in columns}
    maternal = [label for label, text in english.items() if mother_words.intersection(stems(text))]
    if not maternal:
        return {}
    changed: Proposals = {}
    if any("mat" in stems(label) for label in maternal):  # then "pat" is paternal, and not the patient
        changed = {label: [] for label in proposals if "pat" in stems(label)}
    others = [column for column in columns if column.label not in maternal and column.label not in changed]
    if not _mother_is_the_patient(others, proposals):
        return changed
    for label in maternal:
        is_asked_for = any(best.field.name in targets.specs for best in proposals[label][:1])
        if not is_asked_for:
            plain_label = without_words(english[label], {*mother_words, "s"})  # the "s" of "mother_s_age"
            changed[label] = targets.label_candidates(plain_label) or proposals[label]
    return changed


def _in_english(label: str, languages: Collection[str]) -> str:
    if not languages:
        return label
    return next((each.text for each in translations(label) if each.language in languages), label)


def _mother_is_the_patient(
    columns: Sequence[SourceColumn], proposals: Mapping[str, list[LabelCandidate]]
) -> bool:
    """Whether the columns are obstetric, and none could be about the baby as the patient."""
    is_obstetric = False
    for column in columns:
        for best in proposals[column.label][:1]:
            if best.score >= HINTED and _could_be_the_babys(column, best):
                return False
            if best.score >= SURE and best.field.group == "obstetrics":
                is_obstetric = True
    return is_obstetric


def _could_be_the_babys(column: SourceColumn, candidate: LabelCandidate) -> bool:
    """Whether a column is a plain age or sex, or a size or vital sign that would be odd in an adult."""
    field = candidate.field
    if field.concept in ("age", "sex"):
        return True
    if field.type != "number" or field.group not in ("body", "vitals"):
        return False
    fit = number_fit(column.profile.numbers, field, candidate.unit, sure=True)
    return fit is None or fit < UNUSUAL_FIT


def _among_others(
    column: SourceColumn, candidates: list[LabelCandidate], named: Collection[Field], targets: Targets
) -> list[LabelCandidate]:
    """A column's final candidates, given the fields that the table's labels surely name."""
    if column.has_unsure_clock or holds_times_of_day(column.profile):
        return [each for each in best_of_each(candidates) if not (each.field.concept or each.field.unit)]
    if not has_sure(candidates):
        candidates = _age_at_index_event(column.label, named, targets) + candidates
    candidates = [_as_summary(_plainest(each, named, targets), named, targets) for each in candidates]
    candidates = [each for each in candidates if not _is_studys_own_variant(each.field, targets)]
    return in_stated_unit(column, best_of_each(candidates))


def _is_studys_own_variant(field: Field, targets: Targets) -> bool:
    """One study's age at onset is not another's, and a "race3" or an "age2" is as often a recoding."""
    is_measurement = field.type == "number" and field.concept != "age"
    return bool(field.variant) and not is_measurement and field.name not in targets.specs


def _plainest(candidate: LabelCandidate, named: Collection[Field], targets: Targets) -> LabelCandidate:
    """A fasting cholesterol is the cholesterol, in a table that has no other."""
    if candidate.variant not in label_words().usual_variant or candidate.field.name in targets.specs:
        return candidate
    plain = targets.of_concept(str(candidate.field.concept))
    if plain in named:
        return candidate
    return candidate._replace(field=plain, variant=None)


def _as_summary(candidate: LabelCandidate, named: Collection[Field], targets: Targets) -> LabelCandidate:
    """Beside the lowest and highest of other things, the highest heart rate is no exercise test's."""
    concept = _PEAKS_IN_EXERCISE.get(candidate.field.concept or "")
    if concept is None or candidate.field.name in targets.specs:
        return candidate
    has_summaries = any(field.variant in ("min", "max") for field in named)
    has_exercise = any(
        field.group == "exercise" and field.concept not in _PEAKS_IN_EXERCISE for field in named
    )
    if has_exercise or not has_summaries:
        return candidate
    return candidate._replace(field=targets.of_concept(concept, "max"), variant="max")


def _age_at_index_event(label: str, named: Collection[Field], targets: Targets) -> list[LabelCandidate]:
    """The age at a stroke is the age, where there is no other and the table doesn't ask who had a stroke."""
    if "age" not in stems(label):
        return []
    concepts = {field.concept for field in named}
    split = split_label(label)
    core = [stem(split.words[position]) for position in core_words(split, "number")]
    event = [word for word in core if word not in ("age", "when", "time", "year")]
    if "age" in concepts or not event or not _is_index_event(event, concepts):
        return []
    unit = split.unit
    if unit is None and "year" in core:
        unit = "year"
    return [LabelCandidate(targets.of_concept("age"), SURE, unit)]


def _is_index_event(words: Sequence[str], concepts: Collection[str | None]) -> bool:
    """Whether words name what every patient went through: a diagnosis, or an illness with no column."""
    if label_words().index_event.issuperset(words):
        return True
    for best in label_candidates(" ".join(words))[:1]:
        is_illness = best.score >= SURE and best.field.type == "boolean"
        return is_illness and best.field.concept not in concepts and best.field.group not in _NO_INDEX_EVENTS
    return False
