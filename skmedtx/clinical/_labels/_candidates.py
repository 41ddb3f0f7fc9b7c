"""Which concepts a column's label could name.

`label_candidates` splits the label into words (`_words`, `_compounds`), finds the names among them
(`_names`), and weighs the words that each name leaves over (`_other_words`).
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._compounds import split_compound, split_off_name
from skmedtx.clinical._labels._forms import is_box_for_no, numbered_box
from skmedtx.clinical._labels._names import HINTED, SURE, Hit, NameIndex, squash, vocabulary_index
from skmedtx.clinical._labels._other_words import LabelCandidate, candidate_from, category_named
from skmedtx.clinical._labels._words import (
    MOST_CHARACTERS,
    Label,
    core_words,
    is_english,
    is_qualified,
    label_words,
    split_label,
    stem,
)
from skmedtx.clinical._labels._written_units import written_units
from skmedtx.clinical._parsing._spelling import common_spelling
from skmedtx.clinical._vocabulary import vocabulary

__all__ = [
    "Gist",
    "LabelCandidate",
    "find_candidate",
    "gist",
    "label_candidates",
]

YES_BOX = "1"  # the one numbered tick box that can mean its question: the choice "yes"

_WEAKEST = 0.38  # the least score worth checking against the values
_CATEGORY_NAMED = 0.99  # the score of a label that is one category of a field: "male"

# What is left of a score when the label's words had to be split apart.
_SPLIT_APART = 0.96
_LETTER_SPLIT_OFF = 0.76  # "scalcium", where the s need not be for serum

_INSIDE_LONGER_NAME = 0.95  # what is left of a name's score, if a longer name with it scores...
_ABOUT_AS_WELL = 0.06  # ...within this of it
_TIED = 0.04  # candidates this near the best one are as good a reading of a field's name

# Lengths in letters.
_SHORTEST_CATEGORY = 3  # a label "m" or "f" could be anything
_SHORTEST_GIST = 3
_ROOT = 6  # "station" has five in common with statin
_ENGLISH_WORD = 5  # the dictionary has many shorter words that are also abbreviations

_TIMES = ("day", "week", "month", "year")

_AFTER_CAPITALS = re.compile(r"(?<=[A-Z]{2})(?=[a-z])")  # SBPbase, which camel case reads as SB Pbase

_OCCASION_AFTER_DIGIT = re.compile(r"(?i)(?<=[a-z]{2}o2)(?=\d$)")  # fio21 is the first FiO2

_own_index = lru_cache(maxsize=64)(NameIndex)


def label_candidates(
    text: str, own: tuple[Field, ...] = (), prose: bool = False
) -> tuple[LabelCandidate, ...]:
    """What a label could mean, the likeliest first, among the vocabulary and the user's `own` fields.

    With `prose`, the text is a description, in which words that nothing explains are to be expected.

    >>> best = label_candidates("Baseline_Hemoglobn_g_dl")[0]
    >>> best.field.name, best.unit
    ('haemoglobin', 'g/dL')
    """
    return _candidates(text, own, prose)  # one cache entry, whichever arguments the caller left out


@lru_cache(maxsize=32768)
def _candidates(text: str, own: tuple[Field, ...], prose: bool) -> tuple[LabelCandidate, ...]:
    box = numbered_box(text)
    if (box and box.choice != YES_BOX) or is_box_for_no(text[:MOST_CHARACTERS]):
        return ()
    best: dict[tuple[Field, str | None], LabelCandidate] = {}
    for label, trust in _splittings(text):
        found = _named_fields(label, own, prose=prose)
        if not is_qualified(text):
            found += _named_categories(label, own)
        # Neutral words alone, such as "total" and "count", are parts of many names.
        least = _WEAKEST if core_words(label, "number") else HINTED
        for candidate in found:
            score = candidate.score * trust
            key = (candidate.field, candidate.variant)
            if score >= least and (key not in best or score > best[key].score):
                best[key] = candidate._replace(score=score, is_run_together=trust < 1)
                if trust == _LETTER_SPLIT_OFF and candidate.explained and not _is_usual_letter(label):
                    best[key] = best[key]._replace(unknown=("letter",))
    kept = [candidate for candidate in best.values() if not _is_another_word(text, candidate)]
    return tuple(sorted(kept, key=lambda candidate: (-candidate.score, candidate.field.name)))


def _splittings(text: str) -> Iterator[tuple[Label, float]]:
    """The label as written and with its run-together words apart, and how far each is trusted."""
    label = split_label(text)
    yield label, 1.0

    if label.unit in _TIMES:  # which may be part of the name: "Diabetes (years)"
        yield split_label(f"{label.text} {label.unit}s")._replace(unit=label.unit), 1.0

    spaced, changes = _AFTER_CAPITALS.subn(" ", text[:MOST_CHARACTERS])
    if changes:
        yield split_label(spaced), _SPLIT_APART

    spaced, changes = _OCCASION_AFTER_DIGIT.subn(" ", text[:MOST_CHARACTERS])
    if changes:
        yield split_label(spaced), _SPLIT_APART

    words = tuple(chain.from_iterable(map(split_compound, label.words)))
    if words != label.words:
        yield _respelt(label, words), _SPLIT_APART
        return
    name_and_affix = _name_and_affix(label)
    if name_and_affix:
        is_one_letter = min(map(len, name_and_affix)) == 1
        yield _respelt(label, name_and_affix), _LETTER_SPLIT_OFF if is_one_letter else _SPLIT_APART


def _is_usual_letter(label: Label) -> bool:
    """Whether a letter that was split off is for serum or total. Any other may mean anything: "fheight"."""
    return label.words[0] in ("s", "t")


def _respelt(label: Label, words: Sequence[str]) -> Label:
    return split_label(" ".join(words))._replace(unit=label.unit, has_unknown_unit=label.has_unknown_unit)


def _name_and_affix(label: Label) -> tuple[str, str] | None:
    """Split a label whose core is one word, or one that only a digit divides: HBA1CBL."""
    core = core_words(label)
    if not core:
        return None
    match label.words[core[0] : core[-1] + 1]:
        case (word,):
            return split_off_name(squash([word]))
        case (before, digits, after) if digits.isdigit():
            return split_off_name(squash([before, digits, after]))
    return None


def _named_fields(label: Label, own: tuple[Field, ...], *, prose: bool) -> list[LabelCandidate]:
    indexes = [vocabulary_index()]
    if own:
        indexes.append(_own_index(own))
    cores = _possible_cores(label)
    hits: dict[Hit, None] = {}  # a set that keeps its order
    for index in indexes:
        for core in cores:
            hits.update(dict.fromkeys(index.hits(label.words, core)))
    # A whole name is no other name cut short, even if the label's other words rule it out.
    whole = {hit.used for hit in hits if hit.spelling == "exact" and hit.score >= SURE}
    kept = [hit for hit in hits if hit.spelling != "shortened" or hit.used not in whole]
    names = list(_favour_longer_names(kept))
    candidates = (candidate_from(label, hit, _repeats(label, hit, names), prose=prose) for hit in names)
    return list(filter(None, candidates))


def _repeats(label: Label, hit: Hit, hits: Sequence[Hit]) -> set[int]:
    """The positions of the words that name a field once more: "hepatitis B (HBsAg)", "systolic BP"."""
    positions: set[int] = set()
    for other in hits if hit.spelling == "exact" else ():
        is_name = other.field is hit.field and other.spelling in ("exact", "hint")
        if is_name and sum(len(label.words[position]) for position in other.used) > 1:
            positions |= other.used
    return positions


def _possible_cores(label: Label) -> list[tuple[int, ...]]:
    """The sets of positions that could hold the name, since a digit or "serum" may or may not be in it."""
    core = core_words(label)
    digits = {position for position, word in enumerate(label.words) if word.isdigit()}
    cores = [set(core), set(core) - digits, set(core_words(label, "number"))]
    if core:  # with the digits inside a name: "hemglobin a1c"
        cores.append(digits.intersection(range(core[0], core[-1])).union(core))
    return sorted({tuple(sorted(positions)) for positions in cores})


def _favour_longer_names(hits: Sequence[Hit]) -> Iterator[Hit]:
    """A name inside a longer one counts for less: "urea n" is urea nitrogen, though "n" may mean nothing."""
    for hit in hits:
        longer = (other for other in hits if other.used > hit.used)
        if any(abs(other.score - hit.score) < _ABOUT_AS_WELL for other in longer):
            yield hit._replace(score=hit.score * _INSIDE_LONGER_NAME)
        else:
            yield hit


def _named_categories(label: Label, own: tuple[Field, ...]) -> list[LabelCandidate]:
    """The fields that the label is one category of, as "is_male" is of sex."""
    word = _only_word(label, "boolean")
    if len(word) < _SHORTEST_CATEGORY:
        return []
    found = []
    for field in (*own, *_concepts_with_markers()):
        category = category_named(field, word) if field.markers else None
        if category:
            found.append(LabelCandidate(field, _CATEGORY_NAMED, value=category, n_letters=len(word)))
    return found


@cache
def _concepts_with_markers() -> tuple[Field, ...]:
    return tuple(field for field in vocabulary().values() if field.markers)


def _only_word(label: Label, kind: str | None = None) -> str:
    """The label's one core word, or "" if it has none or several."""
    core = core_words(label, kind)
    return label.words[core[0]] if len(core) == 1 else ""


def _is_another_word(text: str, candidate: LabelCandidate) -> bool:
    """An English word is no typo and no compound: "injured" is not insured, nor "depth" PTH."""
    word = _only_word(split_label(text))
    if candidate.value or len(word) < _ENGLISH_WORD:
        return False
    if _shares_root(word, candidate.field) or vocabulary_index().has_word(stem(word)):
        return False
    return is_english(word)


def _shares_root(word: str, field: Field) -> bool:
    """Whether the word's start is in one of the field's names, as that of "diabetic" is."""
    root = common_spelling(word)[:_ROOT]
    names = (field.name, *field.synonyms, *field.labels, *field.hints, *field.values)
    return any(root in squash(split_label(name).words) for name in names)


def find_candidate(name: str, type: str | None = None) -> LabelCandidate | None:
    """What the name of a schema's field stands for, if the name alone settles it.

    `type` is the field's type, if the schema states one.
    """
    concept = vocabulary().get(name)
    if concept and type in (None, concept.type):
        return LabelCandidate(concept, 1.0)
    fields = [candidate for candidate in label_candidates(name) if not candidate.value]
    found = [candidate for candidate in fields if type in (None, candidate.field.type)]
    if not found:
        return None
    tied = [candidate for candidate in found if candidate.score > found[0].score - _TIED]
    if tied[0].score < SURE:
        return _only_hinted(name, tied)
    numbers = [candidate for candidate in tied if candidate.field.type == "number"]
    return (numbers or tied)[0]


def _only_hinted(name: str, candidates: Sequence[LabelCandidate]) -> LabelCandidate | None:
    """A terse name, such as "hr", is enough when only one concept has it as a hint."""
    key = squash(split_label(name).words)
    if key in label_words().distinguishing:
        return None
    hinted = [candidate for candidate in candidates if _has_hint(candidate.field, key)]
    return hinted[0] if len(hinted) == 1 else None


def _has_hint(field: Field, key: str) -> bool:
    return any(squash(hint.split()) == key for hint in field.hints)


class Gist(NamedTuple):
    """A label that the vocabulary lacks, reduced to what another source's label would share."""

    words: tuple[str, ...]  # stems
    unit: str | None


@lru_cache(maxsize=32768)
def gist(text: str) -> Gist:
    """The stems of a label's core words, and its unit.

    >>> gist("Baseline_Tendons_mm")
    Gist(words=('tendon',), unit='mm')
    """
    box = numbered_box(text)
    if box:
        return Gist((*gist(box.question).words, box.choice), None)
    label = split_label(text)
    kept = core_words(label) or list(range(len(label.words)))
    unit = label.unit
    if kept and not unit:
        unit, unit_words = _final_unit(label, kept[-1])
        kept = [position for position in kept if position not in unit_words] or kept
    # A digit is no occasion where little else tells the columns apart: x1, q1.
    if sum(len(label.words[position]) for position in kept) < _SHORTEST_GIST:
        digits = [position for position, word in enumerate(label.words) if word.isdigit()]
        kept = sorted({*kept, *digits})
    pieces = chain.from_iterable(split_compound(label.words[position]) for position in kept)
    return Gist(tuple(map(stem, pieces)) or (text,), unit)


def _final_unit(label: Label, last_core: int) -> tuple[str | None, Sequence[int]]:
    """A unit of more than one letter that no core word follows, and the positions of its words."""
    for unit, run in written_units(label):
        if run.stop > last_core and len("".join(label.words[run.start : run.stop])) > 1:
            return unit, run
    return None, ()
