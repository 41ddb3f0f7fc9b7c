"""What a label's other words make of a name that was found in it.

They may leave it alone ("baseline weight"), give its unit ("weight kg"), make it a variant ("lowest
weight") or rule it out ("weight change").
"""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from itertools import filterfalse
from typing import Literal, NamedTuple

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._name_units import has_unfit_unit, unit_of_name
from skmedtx.clinical._labels._names import Hit, Spelling, vocabulary_index
from skmedtx.clinical._labels._words import (
    Label,
    core_words,
    is_english,
    label_words,
    split_label,
    stem,
    stems,
)
from skmedtx.clinical._vocabulary import vocabulary

# What is left of a score for each word of a kind.
_NEUTRAL_WORD = 0.985  # so that the plainest of several labels wins
_ELAPSED_TIME = 0.92
_UNKNOWN_BESIDE_NUMBER = 0.72  # more than for a code, since a number's values can make up for the doubt
_UNKNOWN_BESIDE_CODE = 0.6
_WORD_OF_DESCRIPTION = 0.98
_NAME_EARLIER_IN_DESCRIPTION = 0.8  # a description tends to start with its subject
_VARIANT = 0.96  # once for the label

_LONGEST_ABBREVIATION = 4  # letters
_ACRONYM = 3
_SPECIMEN_LETTERS = ("s", "p", "b")  # serum, plasma and blood
_RATIO_OF_LETTERS = re.compile(r"\w ?/ ?\w")
_LATER = ("post", "followup", "discharge")  # variants
_SCORES = ("score", "index", "scale", "point", "rating")
_MOST_REPEATS = 12  # a greater number in a label does not count the readings
_SHORTEST_OTHER_NAME = 4  # letters; a shorter word is in some name by chance


# A word that nothing explains. Those before and after the name are English.
UnknownWord = Literal["letter", "abbreviation", "other_word", "word_before", "word_after"]
# What was read: the label itself, the label put into English, a description, one name in that, or the cells.
Origin = Literal["label", "translation", "foreign_abbreviation", "description", "mention", "cells"]


class LabelCandidate(NamedTuple):
    """One thing that a label could mean."""

    field: Field
    score: float
    unit: str | None = None  # that the label states
    variant: str | None = None  # a repeat, a maximum and so on
    value: str | None = None  # the category that a yes in this column means: "male"
    spelling: Spelling = "exact"
    n_letters: int = 0  # of the label that spell the name; 0 if that doesn't apply
    has_letter_unit: bool = False  # its unit is one letter with no brackets, which may mean something else
    says_flag: bool = False  # by a word that goes only with a condition or a treatment: "history", "has"
    is_run_together: bool = False  # the name had to be split off from other letters
    unknown: tuple[UnknownWord, ...] = ()
    origin: Origin = "label"
    is_stated: bool = False  # by the user's own name for the field, a standard code, or the format

    @property
    def explained(self) -> bool:
        """Whether every word of the label is accounted for."""
        return not self.unknown


class _Effect(NamedTuple):
    """What one word does to a candidate."""

    factor: float = 1.0  # on the score
    field: Field | None = None  # that the label means instead
    variant: str | None = None
    value: str | None = None
    unknown: UnknownWord | None = None


_NO_EFFECT = _Effect()
_RULES_OUT = _Effect(factor=0.0)


def candidate_from(label: Label, hit: Hit, repeats: set[int], *, prose: bool) -> LabelCandidate | None:
    """The candidate that a name gives, once the label's other words are weighed. None if they rule it out.

    `repeats` are the positions of the field's other names in the label. With `prose`, the label is a
    description, in which unknown words are to be expected.
    """
    unit, unit_words = unit_of_name(label, hit)
    if has_unfit_unit(label, hit, unit_words) or _joins_a_ratio(label, hit):
        return None
    accounted_for = hit.used.union(unit_words)
    others = [position for position in range(len(label.words)) if position not in accounted_for]
    core = core_words(label, hit.field.type)

    field, named = hit.field, hit.used.union(repeats)
    effects = []
    for position in others:
        effect = _known_effect(label, position, field, others, core)
        if effect is None and position in repeats:
            effect = _Effect(_NEUTRAL_WORD)
        if effect is None:
            effect = _unknown_effect(label, position, hit, prose=prose)
        is_divisor = (effect.unknown or effect.variant) and _is_across_a_slash(label, position, named)
        if effect is _RULES_OUT or (is_divisor and field.type == "number"):  # "albumin/Cr", "SBP/10"
            return None
        field = effect.field or field
        effects.append(effect)
    n_letters = sum(len(label.words[position]) for position in hit.used)
    is_letter = len(unit_words) == 1 and len(label.words[unit_words[0]]) == 1 and unit != "%"
    candidate = _combine(field, hit.score, unit, effects)
    says_flag = field.type == "boolean" and not set(core).issuperset(set(others) & set(core_words(label)))
    return candidate._replace(
        spelling=hit.spelling, n_letters=n_letters, has_letter_unit=is_letter, says_flag=says_flag
    )


def is_laboratory_test(field: Field) -> bool:
    return field.type == "number" and field.group in label_words().laboratory


def category_named(field: Field, word: str) -> str | None:
    """Which of a field's two categories a word spells, if any. An "other" says nothing of either."""
    categories = [name for name in field.values if name != "other"]
    if len(categories) != 2:
        return None
    for name in categories:
        if word == name or word in field.values[name]:
            return name
    return None


def _joins_a_ratio(label: Label, hit: Hit) -> bool:
    """Whether an acronym was made of the two sides of a ratio, as "C/K" would make creatine kinase."""
    first, last = min(hit.used), max(hit.used)
    text = label.text[label.spans[first][0] : label.spans[last][1]]
    has_slash_in_name = any("/" in name for name in (*hit.field.synonyms, *hit.field.labels))
    return bool(_RATIO_OF_LETTERS.fullmatch(text)) and not has_slash_in_name and hit.field.unit != "1"


def _known_effect(
    label: Label, position: int, field: Field, others: Sequence[int], core: Sequence[int]
) -> _Effect | None:
    """The effect of a word that is listed, or is a number. None for any other word."""
    word = stem(label.words[position])
    if _starts_elapsed_time(label, position, others):
        return _elapsed_time_effect(label, position, field)
    if _starts_elapsed_time(label, position - 1, others):
        return _NO_EFFECT
    if position and position - 1 not in others and label.words[position - 1].isdecimal():
        if word in label_words().elapsed:  # the name has the number: "apgar 5 min"
            return _NO_EFFECT
    if word in _listed_for(field, label_words().rules_out) or _makes_a_score(label, position, field):
        return _RULES_OUT
    if field.concept == "age" and _is_an_unnamed_first(label, position):
        return _RULES_OUT
    other_concept = label_words().redirects.get(field.name, {}).get(word)
    if other_concept:
        return _Effect(field=vocabulary()[other_concept])
    if position == 0 and word in _SPECIMEN_LETTERS and not is_laboratory_test(field) and field.concept:
        return None  # "p_age" is no age in plasma
    if position not in core or word in _own_words(field):
        return _Effect(_NEUTRAL_WORD)
    if word == "no" and label.words[position - 1 : position] == ("yes",):  # "smoker yes/no"
        return _NO_EFFECT
    return _qualifier_effect(word, field)


def _is_an_unnamed_first(label: Label, position: int) -> bool:
    """Whether "first" has no occasion after it. An "age_first" is at a first drink, birth or illness."""
    word, *following = map(stem, label.words[position:])
    return word == "first" and set(following) <= {"year"}


def _makes_a_score(label: Label, position: int, field: Field) -> bool:
    """Whether a last word makes a score of a laboratory test: "calcium score", "insulin index"."""
    word = stem(label.words[position])
    if word not in _SCORES or position != len(label.words) - 1 or field.unit == "1":
        return False
    return is_laboratory_test(field) and word not in _own_words(field) | _words_of_names(field)


def _qualifier_effect(word: str, field: Field) -> _Effect | None:
    """The effect of a word that narrows or changes a name's meaning. None if it is not known to."""
    lists = label_words()
    if field.type == "number" and word in lists.variants:
        return _Effect(variant=lists.variants[word])
    if field.type == "boolean" and lists.variants.get(word) in _LATER:  # an outcome, and no history
        return _RULES_OUT
    if word.isdecimal():
        return _number_effect(int(word), field)
    if word == "family" and field.name in _family_histories():
        return _Effect(field=_family_histories()[field.name])
    category = category_named(field, word)
    if category:
        return _Effect(value=category)
    if word in lists.distinguishing:
        return _RULES_OUT
    return None


def _number_effect(number: int, field: Field) -> _Effect:
    if number <= _MOST_REPEATS:
        return _Effect(variant=str(number))
    if number == field.cutpoint:  # it only repeats the flag's definition: "obese 30"
        return _NO_EFFECT
    return _RULES_OUT


def _unknown_effect(label: Label, position: int, hit: Hit, *, prose: bool) -> _Effect:
    word, index = stem(label.words[position]), vocabulary_index()
    if _is_initial(label, position, hit) or (hit.spelling == "exact" and word in _words_of_names(hit.field)):
        return _Effect(_NEUTRAL_WORD)
    if prose:
        if index.has_word(word) and position < max(hit.used):
            return _Effect(_NAME_EARLIER_IN_DESCRIPTION, unknown="word_before")
        return _Effect(_WORD_OF_DESCRIPTION)
    if len(word) >= _SHORTEST_OTHER_NAME and index.recognises(word):  # "liver weight"
        return _RULES_OUT
    if hit.field.type == "boolean" and len(word) == _ACRONYM and index.has_sure_key(word):  # "stroke or TIA"
        return _RULES_OUT
    factor = _UNKNOWN_BESIDE_NUMBER if hit.field.type == "number" else _UNKNOWN_BESIDE_CODE
    return _Effect(factor, unknown=_kind_of_word(label.words[position], position < min(hit.used)))


def _is_across_a_slash(label: Label, position: int, named: frozenset[int]) -> bool:
    for neighbour in named.intersection((position - 1, position + 1)):
        before, after = sorted((label.spans[position], label.spans[neighbour]))
        if label.text[before[1] : after[0]].strip() == "/":
            return True
    return False


def _is_initial(label: Label, position: int, hit: Hit) -> bool:
    """Whether a letter stands for the word that a hint leaves out ("bp_d"), or for "total" ("t_bili")."""
    letter, field = label.words[position], hit.field
    if len(letter) > 1:
        return False
    if letter == "t" and position == 0 and is_laboratory_test(field):
        return True
    first_word, *others = field.name.split("_")
    return hit.spelling == "hint" and bool(others) and position > max(hit.used) and first_word[0] == letter


def _kind_of_word(word: str, is_before: bool) -> UnknownWord:
    if is_english(word):
        # English puts the subject last: an "evening glucose" is a glucose, and a "glucose infusion" is not.
        return "word_before" if is_before else "word_after"
    if len(word) > _LONGEST_ABBREVIATION or not word.isascii():
        return "other_word"
    return "letter" if len(word) == 1 else "abbreviation"


def _starts_elapsed_time(label: Label, position: int, others: Sequence[int]) -> bool:
    """Whether this word and the next are a time since the start, as in "glucose 2 h"."""
    if position not in others or position + 1 not in others:
        return False
    count, period = label.words[position : position + 2]
    return count.isdecimal() and int(count) > 0 and stem(period) in label_words().elapsed


def _elapsed_time_effect(label: Label, position: int, field: Field) -> _Effect:
    if field.type != "number":  # "stroke 30 days" is an outcome, and no history of stroke
        return _RULES_OUT
    count, period = label.words[position : position + 2]
    return _Effect(_ELAPSED_TIME, variant=f"{int(count)}{stem(period)[0]}")


def _combine(field: Field, score: float, unit: str | None, effects: Sequence[_Effect]) -> LabelCandidate:
    for effect in effects:
        score *= effect.factor

    variants = {effect.variant for effect in effects if effect.variant}
    variant = "_".join(sorted(variants)) or None
    if variant and f"{variant}_{field.name}" in vocabulary():  # fasting glucose is a concept of its own
        field, variant = vocabulary()[f"{variant}_{field.name}"], None
    if variant:
        score *= _VARIANT

    values = {effect.value for effect in effects if effect.value}
    value = values.pop() if len(values) == 1 else None  # "sex (male/female)" says nothing of the codes
    unknown = tuple(effect.unknown for effect in effects if effect.unknown)
    return LabelCandidate(field, score, unit, variant, value, unknown=unknown)


@lru_cache(maxsize=4096)
def _own_words(field: Field) -> frozenset[str]:
    """Words that only repeat the name, as in "ALT (SGPT)", or that go with it, as in "lipid LDL"."""
    own = set()
    for name in (field.name, *field.synonyms, *field.labels):
        words = split_label(name).words
        if len(words) == 1:
            own.add(stem(words[0]))
    return frozenset(own) | _listed_for(field, label_words().goes_with)


def _listed_for(field: Field, lists: Mapping[str, frozenset[str]]) -> frozenset[str]:
    """The words that are listed for a field's concept or its group."""
    return lists.get(field.concept or "", frozenset()) | lists.get(field.group or "", frozenset())


@lru_cache(maxsize=4096)
def _words_of_names(field: Field) -> frozenset[str]:
    """The words of a field's full names, one of which a label may add to another: "congestive HF".

    A word that is a name by itself is another concept's, as in "stroke/TIA".
    """
    words = {word for name in field.synonyms for word in stems(name) if len(word) >= _SHORTEST_OTHER_NAME}
    return frozenset(filterfalse(vocabulary_index().has_sure_key, words))


@cache
def _family_histories() -> dict[str, Field]:
    """Each condition's name, and the concept that is its family history."""
    return {field.family_of: field for field in vocabulary().values() if field.family_of}
