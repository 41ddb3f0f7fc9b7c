"""The phrases of a description that leave its subject alone, such as when and how it was measured.

Without them, most descriptions are as short as a label, and can be read as one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import label_candidates
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._labels._words import core_words, label_words, split_label, stem, stems
from skmedtx.clinical._units import parse_unit

# A phrase may leave one sort of field alone and change another. A cough "in the last month" is a cough,
# but whoever had no stroke in that time may have had one before.
Sort = Literal["measurement", "general", "category", "condition", "symptom", "treatment", "outcome"]
_EVERY_SORT: frozenset[Sort] = frozenset(get_args(Sort))
_SPECIFIC: frozenset[Sort] = frozenset({"measurement"})
_MEASUREMENTS: frozenset[Sort] = frozenset({"measurement", "general"})
_CATEGORIES: frozenset[Sort] = frozenset({"category"})
_TREATMENTS: frozenset[Sort] = frozenset({"treatment"})
# A word or two can't make one of these something else, as they do in "Age, retirement" or "Death (cardiac)".
_NEVER_NARROWED: frozenset[Sort] = frozenset({"measurement", "category", "symptom"})
_GENERAL_CONCEPTS = ("age", "weight", "height", "temperature")  # which anything has, at any time
_PASSING_GROUPS = ("symptoms", "signs", "habits")

_MOST_PHRASES = 12
_MOST_NARROWING_WORDS = 2  # a remark this short narrows a name, and a longer one explains it

_HOW = r"(?:measured|assessed|determined|calculated|computed|estimated|derived|confirmed|taken) "
_METHOD = rf"(?:{_HOW})?(?:by|via|according to|based on)|{_HOW}(?:with|from|using|on an?)|using (?:the|an?)"
_EXAMPLE = (
    r"such as|e\.g|i\.e|also called|defined as|excluding|except|other than|not counting|with or without"
    r"|regardless of|irrespective of"
)
_INSTRUCTION = r"(?:please )?(?:enter|leave|record|write|code|round|use|range)"
_OCCASION = r"at|on|in|from|during|before|prior to|within|over|upon|since"
_START_OF_PHRASE = re.compile(
    r"(?i)(?P<brackets>[(\[][^()\[\]]*[)\]])"
    rf"|(?:, )?\b(?:{_EXAMPLE})\b[^(\[?;]*"  # a list of examples has commas of its own
    rf"|(?:[,;?.] | --? ){_INSTRUCTION} .*"
    rf"|(?:[,;:?.] | --? )?(?<![\w-])(?:{_METHOD}|{_OCCASION}|for)(?= )"
    r"|[,;:?.](?= )| --?(?= )"
)
_STARTS_EXPLANATION = re.compile(
    rf"(?i)(?:{_METHOD}|{_EXAMPLE}|{_INSTRUCTION})\b"
    r"|.+[ -](?:method|equation|formula|assay|criteria|definition|report)$"
)
_STARTS_EXAMPLE = re.compile(rf"(?i)(?:{_EXAMPLE})\b")
_STARTS_OCCASION = re.compile(rf"(?i)(?:{_OCCASION}) ")
_STARTS_BEFORE = re.compile(r"(?i)(?:before|prior to) ")
_STARTS_PERIOD = re.compile(r"(?i)(?:during|within|over|since) ")
_STARTS_DETAIL = re.compile(r"(?i)(?:in|on|from) ")
_COUNT = r"(?:\d+|one|two|three|four|six|seven|twelve|few)"
_SPAN = rf"(?:{_COUNT} ?)?(?:h|hrs?|hours?|days?|wks?|weeks?|mos?|months?|yrs?|years?)"
_LATELY = re.compile(
    rf"(?i)(?:in|during|over|within) (?:the )?(?:last|past|previous|preceding) {_SPAN}\b"
    r"|since (?:the |your )?(?:last|previous) visit"
)
_FIRST_DAY = re.compile(r"(?i)(?:in|during|over|within) (?:the )?first (?:24 ?h\w*|day|hour)\b")
# Each picks out some cases, or another occasion: "Stroke (after discharge)", "Weight at the previous visit".
_RESTRICTION = re.compile(
    r"(?i)(?:^|[(\[]|[,:;] )(?:after|at which)\b"
    r"|\b(?:due to|because of|cause of|complication of|reason for)"
    r"|\b(?:during (?:the )?follow|at discharge|study (?:completion|exit)|close-?out)"
    rf"|\b{_COUNT} ?(?:week|month|year)s? (?:after|before|later|earlier)\b"
    rf"|\bat (?:week|month|year) (?!0){_COUNT}\b"
    r"|\b(?:previous|prior|next|earlier) (?:visit|admission|pregnancy|wave|exam|survey)"
)
# After one of these, a yes may not mean that the patient has it: "Stroke (not yet confirmed)".
_DOUBT = re.compile(
    r"(?i)^\W*(?:not(?! including)|never|no longer|possibl[ey]|probabl[ey]|planned|declined|refused)\b"
    r"|\b(?:ruled out|suspected|unconfirmed|denie[sd]|resolved|stopped|discontinued|contraindicated)\b"
)
# A clause picks out some cases if it tells of more than the setting: "Heart rate (while asleep)".
_CLAUSE = re.compile(r"(?i)(?:^|[(\[]|[,:;] )(?:only|when|that|of the|during|while|new) (?P<rest>[^,;)\]]*)")
_AGES = re.compile(r"\b\d\d(?:\+|-\d\d\b)(?: (?:years|yrs))?")  # of those who were asked: "adults 18+"
_FIRST_UNIT = re.compile(r"(?:in )?([^,; ]{2,})(?:[,;]|$)")
_PUNCTUATION = " ,;:?.-()[]"


class Reading(NamedTuple):
    """A text without some of its phrases."""

    text: str
    sorts: frozenset[Sort] = _EVERY_SORT  # of the fields that those phrases leave alone
    is_narrowed: bool = False  # the one next to the subject was a word or two that nothing explains

    def allows(self, field: Field) -> bool:
        return sort_of(field) in self.sorts


def sort_of(field: Field) -> Sort:
    if field.group == "outcomes":
        return "outcome"
    if field.concept in _GENERAL_CONCEPTS:
        return "general"
    if field.type != "boolean":
        return "measurement" if field.type == "number" else "category"
    if field.group == "medications":
        return "treatment"
    return "symptom" if field.group in _PASSING_GROUPS else "condition"


@lru_cache(maxsize=32768)
def readings(text: str) -> tuple[Reading, ...]:
    """The whole text, then the text without its last aside, without the last two, and so on.

    >>> [each.text for each in readings("Glucose (mg/dL) by meter at the clinic visit")[1:]]
    ['Glucose (mg/dL) by meter', 'Glucose (mg/dL)']
    """
    found = [Reading(text)]
    phrases = list(_phrases(text))
    if not 1 < len(phrases) <= _MOST_PHRASES:
        return tuple(found)
    subject = _position_of_subject(phrases)
    for position in reversed(range(len(phrases))):
        if position > subject and restricts(phrases[position], phrases[subject]):
            continue
        aside, last = _as_aside(phrases[position], is_after_subject=position > subject), found[-1]
        if aside is None and any(phrase[0] in _PUNCTUATION for phrase in phrases[subject + 1 : position + 1]):
            aside = _as_detail(phrases[position])
        if aside and aside.sorts & last.sorts:
            phrases[position] = aside.text
            rest = " ".join(" ".join(phrases).split())
            is_narrowed = last.is_narrowed or (aside.is_narrowed and position == subject + 1)
            found.append(Reading(rest, aside.sorts & last.sorts, is_narrowed))
    return tuple(found)


def restricts(remark: str, subject: str) -> bool:
    """Whether a remark denies its subject, or makes it that of another time, cause, site or specimen."""
    if _STARTS_EXAMPLE.match(remark.strip(_PUNCTUATION)):
        return False
    lists, text = label_words(), _FIRST_DAY.sub("", _LATELY.sub("", remark)).strip()
    new_words = set(stems(text)).difference(stems(subject))
    if _RESTRICTION.search(text) or _DOUBT.search(text) or not lists.narrowing.isdisjoint(new_words):
        return True
    clause = _CLAUSE.search(text)
    return clause is not None and not lists.setting.issuperset(_telling_words(clause["rest"]))


def _phrases(text: str) -> Iterator[str]:
    cuts = {0, len(text)}
    for match in _START_OF_PHRASE.finditer(text):
        cuts.update(match.span() if match["brackets"] else [match.start()])
    for start, stop in pairwise(sorted(cuts)):
        if text[start:stop].strip():
            yield text[start:stop].strip()


def _position_of_subject(phrases: Sequence[str]) -> int:
    """The first phrase that says anything, other than when."""
    for position, phrase in enumerate(phrases):
        if _telling_words(phrase) and not _as_aside(phrase, is_after_subject=False):
            return position
    return len(phrases)


def _telling_words(phrase: str) -> list[str]:
    """The stems of the words that are neutral for no type of field."""
    label = split_label(phrase)
    cores = [set(core_words(label, kind)) for kind in label_words().neutral_for]
    return [stem(label.words[position]) for position in sorted(set.intersection(*cores))]


def _as_aside(phrase: str, is_after_subject: bool) -> Reading | None:
    """What must be kept of a phrase, and the fields that it leaves alone. None if it is no aside."""
    label, text = split_label(phrase), phrase.strip(_PUNCTUATION)
    words = _telling_words(phrase)
    if label.unit or label.has_unknown_unit or not label.words or parse_unit(text):
        return None
    if lately := _LATELY.match(text):
        return Reading(text[lately.end() :], _EVERY_SORT - {"condition", "outcome"})
    if first_day := _FIRST_DAY.match(text):
        return Reading(text[first_day.end() :], _MEASUREMENTS)
    if _STARTS_OCCASION.match(text):
        return _occasion(text, words)
    if not is_after_subject:
        return None
    if _STARTS_EXPLANATION.match(text):
        explanation = _explanation([word for word in words if word not in label_words().staff])
        if explanation and text.lower().startswith("by "):  # "Death by suicide"
            return explanation._replace(sorts=explanation.sorts - {"outcome"})
        return explanation
    if text.lower().startswith("for "):
        return None if label_words().elsewhere.intersection(words) else Reading("", _TREATMENTS)
    return _remark(phrase)


def _as_detail(phrase: str) -> Reading | None:
    """Within a remark on a measurement, "in" and "on" tell how it was taken: "Weight: measured in a gown"."""
    is_detail = _STARTS_DETAIL.match(phrase.strip(_PUNCTUATION)) and not split_label(phrase).unit
    remark = _remark(phrase) if is_detail else None
    return remark._replace(sorts=remark.sorts & _MEASUREMENTS) if remark else None


def _occasion(text: str, words: Sequence[str]) -> Reading | None:
    """A phrase may tell where or when the study looked, but of no time in which things happen."""
    lists = label_words()
    if not words or _STARTS_PERIOD.match(text):
        return None
    is_before = _STARTS_BEFORE.match(text) is not None
    if (lists.setting | lists.course if is_before else lists.setting).issuperset(words):
        return Reading("", _EVERY_SORT - {"outcome"})
    unlisted = [word for word in words if word not in lists.setting]
    is_place = is_before or text.lower().startswith("at ")  # "in" and "from" may as well tell of a specimen
    return Reading("", _SPECIFIC) if is_place and _are_harmless(unlisted) else None


def _explanation(words: Sequence[str]) -> Reading | None:
    """A method, examples or a definition may have any words but those that tell of something else."""
    if label_words().elsewhere.intersection(words):
        return None
    is_numbered = len(words) <= _MOST_NARROWING_WORDS and any(map(str.isdecimal, words))  # "(try number 2)"
    is_variant = is_numbered or not label_words().variants.keys().isdisjoint(words)
    return Reading("", _EVERY_SORT - _MEASUREMENTS if is_variant else _EVERY_SORT)


def _remark(phrase: str) -> Reading | None:
    """Outside brackets, what follows a condition may ask anything about it."""
    text, words, is_bracketed = phrase.strip(_PUNCTUATION), _telling_words(phrase), phrase[0] in "(["
    is_short = len(stems(text)) <= _MOST_NARROWING_WORDS
    if is_bracketed and not is_short:
        remark = _explanation(words)
    elif _are_harmless(_telling_words(_AGES.sub("", text))) and not _names_a_concept(text):
        sorts = _EVERY_SORT if is_bracketed else _MEASUREMENTS | _CATEGORIES
        if is_short and words:
            sorts &= _NEVER_NARROWED
        remark = Reading("", sorts, is_narrowed=is_short)
    else:
        return None
    unit = _FIRST_UNIT.match(text)
    if remark and unit and parse_unit(unit[1]) not in (None, "1"):  # "(in kg, to one decimal)"
        return remark._replace(text=f"({unit[1]})")
    return remark


def _names_a_concept(text: str) -> bool:
    return any(each.score >= SURE for each in label_candidates(text))


def _are_harmless(words: Sequence[str]) -> bool:
    """Whether none of some words is a number, makes a variant, or is known to change a name's meaning."""
    lists = label_words()
    listed = (lists.variants, lists.elapsed, lists.distinguishing)
    return not any(word.isdecimal() or any(word in known for known in listed) for word in words)
