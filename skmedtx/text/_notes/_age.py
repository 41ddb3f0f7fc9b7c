"""The patient's age, which prose gives without naming it."""

import re
from collections.abc import Iterator

from skmedtx.clinical._field import Field
from skmedtx.text._notes._context import has_quantity, has_role, has_text
from skmedtx.text._notes._numbers._values import convert
from skmedtx.text._notes._numbers._written_units import AGE_MARKS
from skmedtx.text._notes._subject import PERSON_ROLES, whose
from skmedtx.text._notes._terms import (
    A_BOUND,
    A_DATE,
    A_RANGE,
    ANOTHER_PERSON,
    Mention,
    Quantity,
    Sentence,
    Term,
)

_SUMMARY = re.compile(r"\d\d ?[MF] (?:w/|with |who |p/w|h/o|s/p|hx )")
_AFTER_SHORTHAND = (
    "with",
    "w",
    "who",
    "p",
    "c",
    "h",
    "s",
    "here",
    "hx",
    "pmh",
    "pmhx",
    "known",
    "biba",
    "bib",
)
_AFTER_THE_WORD_AGE = (":", "of", "is", "was", "-", "=", "(", ")", "years", "about", "|")
_THINGS = ("fracture", "infarct", "wound", "scar", "injury", "lesion", "ulcer", "graft", "culture", "history")
_PAST = ("at", "since", "from", "until", "by", "before", "after", "when", "till", "around", "under", "over")
_SEEN = ("presented", "presents", "presented with", "was referred", "was admitted", "referred", "admitted")
_PATIENT_TITLES = ("mr", "mrs", "ms")
_TUBES = ("foley", "catheter", "sheath", "tube", "drain")  # whose sizes are in French gauge: "16F"
_OPEN_ENDS = ("older", "younger", "over", "above", "under")
_LOWEST_FAHRENHEIT = 95  # from which "98F" may be a temperature
_AT_PRESENTATION = 1  # the rank of the age at which a child was brought in, the best that some reports give

# Distances, in terms.
_OPENING = 6  # of a sentence, within which a bare number may be an age
_LABEL = 4
_NEXT_WORDS = 3


def age_mentions(sentence: Sentence, field: Field) -> Iterator[Mention]:
    """Each age that the sentence gives."""
    for at in range(sentence.first, len(sentence.terms) - 1):
        quantity = sentence.terms[at].quantity
        if quantity is None or quantity.second is not None or quantity.flaw == A_DATE:
            continue
        extent = _extent(sentence, at, quantity)
        if extent:
            yield _mention(sentence, *extent, quantity, field)


def _mention(sentence: Sentence, first: int, last: int, quantity: Quantity, field: Field) -> Mention:
    units = quantity.units if quantity.is_duration else ("year",)
    reading = convert(quantity.values[:1], units, field)
    objection = _not_the_patients(sentence, first, last) or _not_one_age(sentence, first, last)
    rank = _AT_PRESENTATION if sentence.terms[last + 1].text in ("at", "when") else 0  # "45 at diagnosis"
    if not objection and _is_at_another_time(sentence, first):
        if _is_at_presentation(sentence, first):
            rank = _AT_PRESENTATION
        else:
            objection = "the age at another time"
    assertion = "relative" if objection == ANOTHER_PERSON else "present"
    objection = quantity.flaw or objection or reading.objection
    start, end = sentence.starts[first], sentence.ends[last]
    return Mention(field.name, reading.value, start, end, assertion, objection, rank)


def shorthand_letter(sentence: Sentence, at: int) -> str | None:
    """The "M" of "45M with chest pain", where the unit alone would say metres."""
    term = sentence.terms[at]
    if not term.quantity or term.quantity.spelling not in ("m", "f") or not term.text.isdecimal():
        return None
    before = sentence.before(at, _NEXT_WORDS)
    if has_role(before, "measure") or has_quantity(sentence.before(at, 2)):
        return None
    if term.quantity.spelling == "f" and has_text(before, _TUBES):
        return None
    previous, following = sentence.terms[at - 1].text, sentence.terms[at + 1]
    after_label = at <= _LABEL and previous in (",", "(", ":", "patient", "pt")
    opens = after_label or previous in ("", "a", "an", "is", "this")
    word = following.text.partition(" ")[0]
    closes = not word.isalpha() or word in _AFTER_SHORTHAND or _is_verb(following)
    opens_note = sentence.starts[at] == 0 and term.quantity.values[0] < _LOWEST_FAHRENHEIT
    letter = sentence.written(at)[-1]
    return letter if opens and (closes or opens_note) and letter.isupper() else None


def opens_summary(text: str, start: int) -> bool:
    """Whether the text at a position is like the "74F w/ COPD" that opens an assessment."""
    return bool(_SUMMARY.match(text, start))


def _is_verb(term: Term) -> bool:
    return "verb" in term.roles or term.text.endswith(("ed", "presenting"))


def _extent(sentence: Sentence, at: int, quantity: Quantity) -> tuple[int, int] | None:
    """The first and last term of the age that a quantity is, if it is one."""
    terms = sentence.terms
    after = at + 2 if terms[at + 1].text in ("-", ".") else at + 1
    if quantity.is_duration and terms[after].text == "old":
        return at, after
    if quantity.is_duration and terms[after].text == "of" and terms[after + 1].text == "age":
        return at, after + 1
    name = _label_before(sentence, at)
    if name is not None and (quantity.is_duration or not quantity.units or quantity.spelling == "f"):
        return name, at
    if (
        quantity.spelling in AGE_MARKS
        or _describes_person(sentence, at, after)
        or shorthand_letter(sentence, at)
    ):
        return at, at
    return None


def _label_before(sentence: Sentence, at: int) -> int | None:
    """The position of the word "age" that leads up to a quantity."""
    for position in range(at - 1, max(at - 1 - _LABEL, -1), -1):
        term = sentence.terms[position]
        if term.text not in _AFTER_THE_WORD_AGE:
            return position if "age" in term.concepts else None
    return None


def _describes_person(sentence: Sentence, at: int, after: int) -> bool:
    """Whether a number is like that of "Male, 54, with ...", "a 54 year man" or "she is 54"."""
    quantity = sentence.terms[at].quantity
    assert quantity is not None
    subject, previous, following = sentence.term(at - 2), sentence.terms[at - 1].text, sentence.terms[after]
    if previous == "now":  # "he is now 66"
        subject, previous = sentence.term(at - 3), subject.text
    is_titled = has_text(sentence.before(at, _LABEL), _PATIENT_TITLES)
    if previous == "is" and ("patient" in subject.roles or (is_titled and not subject.roles)):
        return following.text.partition(" ")[0] in ("", ",", "and") and quantity.unit in ("", "year")
    follows_noun = previous in (",", "(") and "person" in subject.roles and following.text in (",", ")", "")
    if quantity.is_duration:
        precedes_noun = "person" in following.roles and following.text != "patient"
        return follows_noun or precedes_noun or following.text in ("m", "f")
    follows_title = previous == following.text == "," and "title" in sentence.terms[0].roles
    return (follows_noun or follows_title) and not quantity.units and at <= _OPENING


def _introduction(sentence: Sentence, first: int) -> int:
    """The position of the word that leads up to an age, past any article."""
    return first - 2 if sentence.terms[first - 1].text in ("the", "an") else first - 1


def _not_the_patients(sentence: Sentence, first: int, last: int) -> str | None:
    introduction = _introduction(sentence, first)
    is_owned = (
        "possessive" in sentence.term(introduction).roles and "age" not in sentence.terms[first].concepts
    )
    if is_owned or whose(sentence, first, last) != "patient":
        return ANOTHER_PERSON
    if sentence.terms[last + 1].text in _THINGS:
        return "the age of something else"
    names_relative = any(term.roles & PERSON_ROLES for term in sentence.after(last, 2))
    if names_relative and has_text(sentence.before(introduction + 1, 2), ("has", "with", "had", "from")):
        return ANOTHER_PERSON
    return None


def _not_one_age(sentence: Sentence, first: int, last: int) -> str | None:
    joiner, following = sentence.terms[last + 1].text, sentence.term(last + 2).text
    if joiner in ("or", "and") and following in _OPEN_ENDS and not sentence.term(last + 3).quantity:
        return A_BOUND
    introduction = _introduction(sentence, first)
    if sentence.term(introduction).text == "to" and sentence.term(introduction - 1).quantity:
        return A_RANGE
    return A_BOUND if "bound" in sentence.term(introduction).roles else None


def _is_at_another_time(sentence: Sentence, first: int) -> bool:
    word = sentence.term(_introduction(sentence, first)).text
    return word in _PAST or has_text(sentence.before(first, _LABEL), ("when",))


def _is_at_presentation(sentence: Sentence, first: int) -> bool:
    return sentence.term(_introduction(sentence, first)).text == "at" and has_text(sentence.terms, _SEEN)
