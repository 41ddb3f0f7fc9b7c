"""On what occasion a reading was taken: long ago, at its peak, on standing."""

import re
from bisect import bisect_right

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._words import label_words, stem
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._notes._context import has_text
from skmedtx.text._notes._language._data import text_of
from skmedtx.text._notes._language._prose import prose
from skmedtx.text._notes._terms import TIME_UNITS, Claim, Mention, Sentence, Time

RECALLED = 0.5  # the rank of a value that yields only to one measured at presentation
EARLIER = 1.0  # and of one that yields to any other

PRESENT = frozenset(["present_time", "present_value"])  # the roles that bring the text back from the past

_COMPARING = (",", "(", "from", "compared", "than", "vs", "since", "was")  # "1.9, from 1.2 a year ago"
_LATER = ("later", "again", "day", "hospital day", "postoperative day", "pod", "discharge", "after")
_LAST_TIME = r"(?<!the )(?<!since )(?<!since his )(?<!since her )last (?:year|month|visit)"
_IN_YOUTH = r"in (?:high school|college|childhood)"
_LONG_AGO = rf"(?:years?|yrs?|months?) (?:ago|earlier|previously|before|prior)|{_LAST_TIME}|{_IN_YOUTH}"
_NAMED_YEAR = r"(?:in|from) (?:[a-z]+ |\d\d?/){0,2}(?:19|20)\d\d(?! to \d| ?[/-]|[.,]\d)"
_PAST = re.compile(rf"\b(?=[ymlif])(?:(?P<long_ago>{_LONG_AGO})|{_NAMED_YEAR})\b", re.IGNORECASE)
_FULL_DATE = re.compile(r"\b\d\d?/\d\d?/\d\d")
_ARRIVING = re.compile(r"\b(?:present|now\b|today|came|comes|arriv|brought|referred)", re.IGNORECASE)
_MEASURED_NOW = frozenset(["examination", "results"])  # sections

# Distances, in terms.
_OPENING = 8  # within which a time governs its whole sentence
_ADJECTIVES = 3
# And in characters.
_FIRST_WORDS = 45
_FURTHEST_DATE = 300  # that "at that time" can point back to


def occasion_rank(sentence: Sentence, claim: Claim, field: Field) -> float:
    """`EARLIER` for a baseline or a value from long ago, `RECALLED` for one that may be history, else 0."""
    if "present_value" in sentence.roles and _is_called_present(sentence, claim):
        return 0
    if _is_called_earlier(sentence, claim) or _is_followed_by_date(sentence, claim):
        return EARLIER
    is_told = sentence.terms[claim.name].text in prose(field).get("recalled", ())
    return _rank_by_time_before(sentence, claim) or (RECALLED if is_told else 0)


def tells_of_past(text: str) -> bool:
    """Whether a text names a year, or a time some months or years ago."""
    return bool(_PAST.search(text))


def _is_called_present(sentence: Sentence, claim: Claim) -> bool:
    """Whether a value is the second of "baseline creatinine is 1.2, and today it is 3.1"."""
    for term in reversed(sentence.terms[claim.name : claim.at]):
        if "present_value" in term.roles:
            return True
        if term.quantity or "earlier_value" in term.roles:
            break
    return False


def _is_called_earlier(sentence: Sentence, claim: Claim) -> bool:
    """Whether a value is like those of "usually her pulse is 60", "had been 55%" and "45% in 2015"."""
    terms = sentence.terms
    before_name = claim.first - 1
    if "possessive" in terms[before_name].roles:
        before_name -= 1
    if "earlier_value" in sentence.term(before_name).roles | terms[claim.at - 1].roles:
        return True
    return terms[claim.at - 1].text == "been" and terms[claim.at - 2].text == "had"


def _is_followed_by_date(sentence: Sentence, claim: Claim) -> bool:
    """Whether a value is like those of "45% in 2015" and "80 kg two years ago"."""
    after = claim.last + 1
    if sentence.terms[after].text in (",", ";", "and", ""):
        return False
    last = min(after + _ADJECTIVES, len(sentence.ends) - 1)
    date = _PAST.search(sentence.text, sentence.starts[after], sentence.ends[last])
    if date is None:
        return False
    between = sentence.terms[after : bisect_right(sentence.starts, date.start())]
    return not has_text(between, _COMPARING)


def _rank_by_time_before(sentence: Sentence, claim: Claim) -> float:
    """The rank that the nearest time before a value gives it, in its sentence or else before that."""
    if not sentence.times:
        sentence.times = _times_of(sentence)
    if sentence.terms[claim.at - 1].text == "to" and has_text(
        sentence.terms[claim.name : claim.at], ("ago",)
    ):
        return 0  # the date is the first value's: "from 1.4 a year ago to 2.3"
    for position, rank, is_date in reversed(sentence.times):
        # A date governs a value if it opens the sentence, or lies between the value and its name.
        governs = not is_date or position < _OPENING or position > claim.first
        if position < claim.at and governs:
            return rank
    return 0


def _times_of(sentence: Sentence) -> list[Time]:
    """The time that a sentence starts in, and each one that it then names."""
    carried = _rank_by_sentences_before(sentence) or (RECALLED if sentence.is_of_past else 0)
    times = [Time(-1, carried)]
    for position, term in enumerate(sentence.terms):
        if term.text == "age" and sentence.terms[position + 1].text == "of":
            times.append(Time(position, RECALLED))
    for date in _PAST.finditer(sentence.text, sentence.starts[sentence.first], sentence.ends[-1]):
        rank = EARLIER if date["long_ago"] else RECALLED  # a named year may be that of the present illness
        times.append(Time(bisect_right(sentence.starts, date.start()) - 1, rank, is_date=True))
    if carried or len(times) > 1:  # else there is no past to come back from
        present = (at for at, term in enumerate(sentence.terms) if not term.roles.isdisjoint(PRESENT))
        times += [Time(at, 0) for at in present]
    return sorted(times)


def _rank_by_sentences_before(sentence: Sentence) -> float:
    """The rank from a past time that opens the sentence before, or that "at that time" points back to."""
    start = sentence.starts[0]
    paragraph = sentence.text[max(start - _FURTHEST_DATE, 0) : start].rpartition("\n")[2]
    points_back = "same_time" in sentence.roles
    if not points_back:
        paragraph = paragraph.removesuffix(". ").rpartition(". ")[2]
    date = _PAST.search(paragraph if points_back else paragraph[:_FIRST_WORDS])
    if date is None and points_back:
        date = _FULL_DATE.search(paragraph)
    if date is None or _ARRIVING.search(paragraph, date.end()):
        return 0
    return EARLIER if points_back and date.lastgroup == "long_ago" else RECALLED


def is_presenting(sentence: Sentence) -> bool:
    """Whether the sentence tells of the patient as first seen, and not of their history or later course."""
    if has_text(sentence.terms, _LATER):
        return False
    is_measured = not _MEASURED_NOW.isdisjoint(sentence.sections)
    return is_measured or not sentence.roles.isdisjoint(PRESENT) or has_text(sentence.terms, ("is",))


def is_of_variant(sentence: Sentence, mention: Mention, field: Field) -> bool:
    """Whether the words around a reading name the field's occasion, as "nadir" does for `sodium_min`."""
    terms = sentence.terms
    near = _positions_around(sentence, mention)
    inherited = vocabulary()[field.concept].synonyms if field.concept else ()
    own_names = {text_of(name) for name in field.synonyms if name not in inherited}
    if any(terms[at].text in own_names for at in near):
        return True
    # The "second" of "second day" is no occasion of the reading.
    words = [word for at in near if terms[at + 1].text not in TIME_UNITS for word in terms[at].text.split()]
    forms = {*words, *(word.removesuffix("ed") for word in words)}
    named = {label_words().variants.get(stem(form)) for form in forms}
    return set(str(field.variant).split("_")) <= named


def _positions_around(sentence: Sentence, mention: Mention) -> list[int]:
    """The terms of a mention, the adjectives before it, and a word after it that starts nothing new."""
    terms = sentence.terms
    last = sentence.ends.index(mention.end)
    near = [last]
    for position in range(last - 1, -1, -1):
        if terms[position].quantity or terms[position].roles & {"separator", "stop"}:
            break
        if sentence.starts[min(position + _ADJECTIVES, last)] >= mention.start:
            near.append(position)
    after = last + 1
    if terms[after].text in ("at", "on", "when", "while", "("):
        after += 1
    beyond = sentence.term(after + 1)
    opens_next_reading = beyond.quantity or "measure" in beyond.roles or beyond.text == ":"
    if terms[after].text and not opens_next_reading:
        near.append(after)
    return near
