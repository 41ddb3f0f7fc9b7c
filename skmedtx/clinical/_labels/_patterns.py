"""What a table's labels show only together: a form's code on most of them, or a numbered series."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import YES_BOX, label_candidates
from skmedtx.clinical._labels._forms import numbered_box
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._labels._words import label_words, split_label, stem

_FEWEST_WITH_AFFIX = 3  # labels
_FEWEST_REPEATED = 2  # fields
_SHARE_WITH_AFFIX = 0.5
_SHARE_WITH_OCCASION = 0.7  # with fewer, the table may have two occasions

_OCCASION = re.compile(r"(?i)^[a-z]{1,5}\d{1,2}(?=[ _.-]?[a-z]{2})[ _.-]?|[ _.-](?:[a-z]{1,5})?\d{1,2}$")
_NUMBERED = re.compile(r"(?P<start>.*\D)(?P<number>\d{1,2})")


def without_shared_affixes(labels: Sequence[str]) -> dict[str, str]:
    """The labels that have a meaningless start or end in common with most others, each without it.

    That may be a form's code, or the one occasion that the table is from: "w4_age". Only labels that
    mention a concept count, so that no unrelated column has a say.
    """
    repeated = _on_enough(Counter(found.lower() for label in labels for found in _OCCASION.findall(label)), 0)
    telling = [
        label for label in labels if label_candidates(label) or label_candidates(_without(label, repeated))
    ]
    occasions = Counter(found.lower() for label in telling for found in _OCCASION.findall(label))
    shared = _on_enough(occasions, _SHARE_WITH_OCCASION * len(telling))
    ends: Counter[str] = Counter()
    for label in telling:
        ends.update(_end_words(label))
    words = {word for word in _on_enough(ends, _SHARE_WITH_AFFIX * len(telling)) if not _has_meaning(word)}
    words = {word for word in words if not _repeats_the_table(word, telling)}

    changed = {}
    for label in labels if shared or words else ():
        if any(found.lower() in shared for found in _OCCASION.findall(label)):
            changed[label] = _without(label, shared)
        elif not words.isdisjoint(split_label(label).words):
            changed[label] = without_words(label, words)
    return changed


def _repeats_the_table(word: str, labels: Sequence[str]) -> bool:
    """Beside "age" and "weight", the word of "m_age" and "m_weight" stands for another person or time."""
    with_word = {label for label in labels if word in split_label(label).words}
    named = _named_fields(label for label in labels if label not in with_word)
    repeated = named & _named_fields(without_words(label, {word}) for label in with_word)
    return len(repeated) >= _FEWEST_REPEATED


def _named_fields(labels: Iterable[str]) -> set[Field]:
    best = (each for label in labels for each in label_candidates(label)[:1])
    return {each.field for each in best if each.score >= SURE and not each.variant}


def _without(label: str, occasions: set[str]) -> str:
    return _OCCASION.sub(lambda found: "" if found[0].lower() in occasions else found[0], label)


def _on_enough(counts: Counter[str], fewest: float) -> set[str]:
    return {text for text, count in counts.items() if count >= max(_FEWEST_WITH_AFFIX, fewest)}


def _end_words(label: str) -> set[str]:
    words = split_label(label).words
    if len(words) <= 1:
        return set()
    return {words[-1]} if words[1].isdecimal() else {words[0], words[-1]}


def _has_meaning(word: str) -> bool:
    lists = label_words()
    if word.isdigit() or stem(word) in lists.distinguishing or stem(word) in lists.variants:
        return True
    return any(candidate.score >= SURE for candidate in label_candidates(word))


def without_words(label: str, unwanted: set[str]) -> str:
    """A label without some words or stems, and still with its unit."""
    split = split_label(label)
    words = " ".join(word for word in split.words if word not in unwanted and stem(word) not in unwanted)
    return f"{words} ({split.unit})" if split.unit else words


def section_codes(labels: Sequence[str]) -> dict[str, str]:
    """By label, a meaningless first word that several of the labels have, such as the "reg" of "reg_ckd"."""
    words = {label: split_label(label).words for label in labels}
    first = {label: own[0] for label, own in words.items() if len(own) > 1}
    shared = _on_enough(Counter(first.values()), 0)
    codes = {word for word in shared if not _has_meaning(word) and not _is_neutral(word)}
    return {label: word for label, word in first.items() if word in codes}


def _is_neutral(word: str) -> bool:
    """Such a word explains no other: the "do" of several questions is no code."""
    return any(stem(word) in neutral for neutral in label_words().neutral_for.values())


def meaningless_numbered(labels: Sequence[str]) -> set[str]:
    """The labels whose number only counts, so that they name nothing.

    Those are the tick boxes of a question with other choices than no (0) and yes (1), and the items of a
    questionnaire that is named with a number, such as "phq_9" after "phq_7" and "phq_8".
    """
    boxes = {label: box for label in labels if (box := numbered_box(label))}
    questions = {box.question for box in boxes.values() if box.choice not in ("0", YES_BOX)}
    found = {label for label, box in boxes.items() if box.question in questions}

    numbered = {label: match for label in labels if (match := _NUMBERED.fullmatch(label))}
    numbers = {(match["start"], int(match["number"])) for match in numbered.values()}
    series = set()
    for label, match in numbered.items():
        start, number = match["start"], int(match["number"])
        if {(start, number - 1), (start, number - 2)} <= numbers and _has_number_in_name(label):
            series.add(start)
    return found | {label for label, match in numbered.items() if match["start"] in series}


def _has_number_in_name(label: str) -> bool:
    return any(best.score >= SURE and not best.variant for best in label_candidates(label)[:1])
