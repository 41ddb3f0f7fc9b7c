"""The walk from the name of a number to the values that follow it."""

import re
from functools import lru_cache

from skmedtx.text._notes._context import OPENING_BRACKETS, after_brackets, has_quantity, has_role, has_text
from skmedtx.text._notes._numbers._distant_units import has_flag_for_unit, unit_in_label, with_distant_unit
from skmedtx.text._notes._terms import (
    A_BOUND,
    A_CHANGE,
    A_DATE,
    A_DOSE,
    A_RANGE,
    A_REFERENCE,
    A_TARGET,
    TIME_UNITS,
    YEARS,
    Claim,
    Quantity,
    Sentence,
)

# What a word with each role makes of the number beside it.
_NOT_A_VALUE = {
    "change": A_CHANGE,
    "target": A_TARGET,
    "reference": A_REFERENCE,
    "bound": A_BOUND,
    "dose": A_DOSE,
}
_FURTHEST_VALUE = 30  # terms from its name
_MOST_UNKNOWN = 3  # words between a name and its value that are not known to link the two
_BRACKETS_OPENING = 4  # terms within which a bracketed value starts
_LONGEST_INITIALS = 2  # letters of a name that is too short to be trusted across unknown words

SETTING = frozenset(
    [
        "on",
        "with",
        "after",
        "within",
        "despite",
        "using",
        "via",
        "breathing",
        "receiving",
        "requiring",
        "needing",
    ]
)
_TIME_OF_DAY = ("am", "pm", "a . m", "p . m")
_CLOCK = re.compile(r"(?:[01]\d|2[0-4])[0-5]\d")
_SAMPLED = ("checked", "rechecked", "recheck", "repeat", "drawn", "taken", "obtained", "level", "count")
_SYSTEMS = ("resp", "respiratory")  # which head a paragraph as well as name a rate
_INHALED = ("fio 2", "o 2", "oxygen")
_COPULAS = ("was", "is", "were", "are", ":", "=")
_SCHEDULING = ("due", "set", "sent", "scheduled", "pending", "next", "on", "with", "by", "via")
_AFTER_VALUE = frozenset(["separator", "preposition", "stop", "measure", "denied", "present_value"])
_ONWARD = ("to", "→", "- >", "then", "from")
REPEATED = ("repeat", "recheck")


@lru_cache(maxsize=4096)
def objection_of(roles: frozenset[str]) -> str | None:
    """What a word with these roles makes of the number beside it, if not a reading."""
    return next((objection for role, objection in _NOT_A_VALUE.items() if role in roles), None)


class SearchAhead:
    """The walk from a name to the values that follow it: the first, and any that carry on from it.

    `end` is the position after the last quantity. Each `_pass_` method takes one term, and says whether the
    walk goes on.
    """

    def __init__(self, sentence: Sentence, name: int, end: int, taken: set[int]) -> None:
        self._sentence = sentence
        self._name = name
        self._taken = taken
        self._found: list[Claim] = []
        self._end = end
        self._out_of_reach = min(name + _FURTHEST_VALUE, end)
        self._label_units, self._position = unit_in_label(sentence, name)
        # What lies between the name, or its last value, and the position:
        self._objection: str | None = None
        self._n_unknown = 0
        self._is_parted = False  # by a comma

    def run(self) -> list[Claim]:
        while self._position < self._out_of_reach and self._pass_term():
            self._position += 1
        return self._found

    def _pass_term(self) -> bool:
        term = self._sentence.terms[self._position]
        if term.quantity:
            return self._pass_quantity(term.quantity)
        if term.text in OPENING_BRACKETS:
            return self._pass_brackets()
        if "measure" in term.roles:
            return self._pass_name()
        if objection := objection_of(term.roles):
            return self._pass_objection(objection)
        if "link" in term.roles:
            return self._pass_link()
        if term.text in (",", "and", ";"):
            return self._pass_separator()
        if term.text == "but" and self._found:
            return "present_value" in self._sentence.terms[self._position + 1].roles
        if term.text in (")", "]", "."):
            return not self._found
        return self._pass_unknown_word()

    def _pass_quantity(self, quantity: Quantity) -> bool:
        sentence, at = self._sentence, self._position
        if at in self._taken or _is_part_of_a_word(sentence, at, self._name):
            return False
        if has_flag_for_unit(sentence, at, self._name):
            quantity = quantity._replace(units=(), spelling="")
        elif is_aside(sentence, at, self._name):
            return True
        quantity = _whole_expression(sentence, at, self._name, quantity)
        if not quantity.units:
            quantity = with_distant_unit(sentence, at, quantity, self._label_units)
        if self._found and not _carries_on(sentence, at, quantity, self._found[-1]):
            return False
        if self._n_unknown and quantity.unit == "%" and _is_setting(sentence, at, self._name):
            return False
        if "moved" in sentence.terms[at - 1].roles:
            self._objection = A_CHANGE
        self._found.append(Claim(self._name, at, quantity, self._objection, self._is_loose()))
        self._out_of_reach = min(at + _FURTHEST_VALUE, self._end)
        self._objection, self._n_unknown, self._is_parted = None, 0, False
        return True

    def _is_loose(self) -> bool:
        """Whether the words passed leave it open that the quantity is something else's."""
        sentence, at = self._sentence, self._position
        if self._is_parted and not self._found and "boolean" in sentence.terms[self._name].roles:
            return True  # "afebrile, 90, 120/60"
        if sentence.terms[at - 1].text == "and" and not self._found:
            return not _closes_phrase(sentence, at)  # "pulse is regular and 80"
        if _counts_under_heading(sentence, at, self._name):
            return True
        return self._n_unknown > 0 and not _is_predicate(sentence, at, self._name)

    def _pass_brackets(self) -> bool:
        if self._found or not _holds_value(self._sentence, self._position):
            self._position = after_brackets(self._sentence, self._position) - 1
        return True

    def _pass_name(self) -> bool:
        """Only another name for the same thing may come before the value."""
        name, other = self._sentence.terms[self._name], self._sentence.terms[self._position]
        if self._found or self._is_parted or (self._n_unknown and "boolean" in name.roles):
            return False
        return bool(other.concepts & name.concepts)

    def _pass_objection(self, objection: str) -> bool:
        sentence, at = self._sentence, self._position
        if self._found and objection != A_CHANGE:
            return False
        is_preposition = sentence.terms[at].text in ("by", "over") and not has_quantity(sentence.after(at, 2))
        if not is_preposition:
            self._objection = objection
        return True

    def _pass_link(self) -> bool:
        text = self._sentence.terms[self._position].text
        if text in ("to", "from") and self._objection == A_CHANGE:  # "fell by 2 to 9"
            self._objection = None
        if text == "normal":
            return not (self._found or self._is_parted)
        return text != "score" or len(self._sentence.terms[self._name].text) > 1  # "T score"

    def _pass_separator(self) -> bool:
        sentence, at = self._sentence, self._position
        text, following = sentence.terms[at].text, sentence.terms[at + 1]
        if text == "and" and not self._found:
            return self._pass_and()
        self._is_parted = True
        if self._n_unknown:
            return text == "," and following.quantity is not None and not self._found
        return text == "," or bool(self._found) or following.quantity is not None

    def _pass_and(self) -> bool:
        """More may be said of the name: "was checked and came back at 5", "even and easy at 18"."""
        sentence, at = self._sentence, self._position
        if at == self._name + 1:
            return False
        if sentence.term(at + 2).text == "at":
            return True
        self._is_parted = True
        following = sentence.terms[at + 1]
        if following.quantity:
            return "measure" not in sentence.terms[at + 2].roles
        return "link" in following.roles

    def _pass_unknown_word(self) -> bool:
        is_adverb = self._sentence.terms[self._position].text.endswith("ly")
        self._n_unknown += not is_adverb
        if self._found or (self._is_parted and not is_adverb) or self._n_unknown > _MOST_UNKNOWN:
            return False
        return _may_lie_between(self._sentence, self._position, self._name)


def is_aside(sentence: Sentence, at: int, name: int) -> bool:
    """Whether a quantity says when or how a name was measured."""
    quantity, previous = sentence.terms[at].quantity, sentence.terms[at - 1]
    assert quantity is not None
    if quantity.flaw == A_DATE or "label" in previous.roles or sentence.terms[at + 1].text in _TIME_OF_DAY:
        return True
    if quantity.is_duration:
        units = [link.field.unit for link in sentence.terms[name].links]
        return TIME_UNITS.isdisjoint(units) and not (None in units and at <= name + 2)
    if previous.text in SETTING:
        return bool(quantity.units) or at != name + 1  # "breathing 24" is a rate
    if quantity.units:
        return False
    if previous.text in ("at", "@") and _is_military_time(sentence, at):
        return True
    return previous.text in ("in", "from", "since") and quantity.values[0] in YEARS


def _is_military_time(sentence: Sentence, at: int) -> bool:
    """Whether a number is like that of "glucose at 1800", and unlike that of "CK peaked at 1800"."""
    written, before_at = sentence.written(at), sentence.terms[at - 2]
    if not _CLOCK.fullmatch(written):
        return False
    is_described = "link" in before_at.roles and before_at.text not in _SAMPLED
    return not is_described or written.startswith("0") or has_quantity(sentence.after(at, 2))


def _is_part_of_a_word(sentence: Sentence, at: int, name: int) -> bool:
    """Whether a number is like that of "V1" or "P53", and unlike that of "Na138"."""
    previous = sentence.terms[at - 1].text
    if not sentence.touches(at) or not previous.isalpha() or previous in ("was", "of"):
        return False
    if at > name + 1:
        return True
    # "P72" is a pulse only among other vital signs.
    is_among_values = len({term.concepts for term in sentence.terms if "measure" in term.roles}) > 2
    return len(previous) == 1 and sentence.terms[at].text.isdecimal() and not is_among_values


def _is_predicate(sentence: Sentence, at: int, name: int) -> bool:
    """Whether the words between only say where, when or how it was.

    They do in "pulse in the ambulance was 120" and in "sodium is a little better at 131".
    """
    opening, previous = sentence.terms[name + 1], sentence.terms[at - 1].text
    if previous != "at":
        return "preposition" in opening.roles and previous in _COPULAS
    is_lent = "boolean" in sentence.terms[name].roles
    return not (is_lent or _is_setting(sentence, at, name)) and _closes_phrase(sentence, at)


def _is_setting(sentence: Sentence, at: int, name: int) -> bool:
    """Whether a number is a time or a setting, as in "K due at 18" and "sats stable on a mask at 60%"."""
    between = sentence.terms[name:at]
    if between[-1].text != "at":
        return False
    is_inhaled = sentence.terms[at + 1].text in _INHALED and not sentence.term(at + 2).quantity
    return is_inhaled or has_role(between, "giving") or has_text(between, _SCHEDULING)


def _counts_under_heading(sentence: Sentence, at: int, name: int) -> bool:
    """Whether a number is like that of "Resp: 2 chest tubes", and unlike that of "Resp: 18 regular"."""
    if sentence.terms[name].text not in _SYSTEMS or sentence.terms[name + 1].text not in (":", "-"):
        return False
    return not (_closes_phrase(sentence, at) or "link" in sentence.terms[at + 1].roles)


def _closes_phrase(sentence: Sentence, at: int) -> bool:
    """Whether a number counts nothing that follows it."""
    following = sentence.terms[at + 1]
    return not following.text.isalpha() or not following.roles.isdisjoint(_AFTER_VALUE)


def _may_lie_between(sentence: Sentence, at: int, name: int) -> bool:
    """Whether an unknown word leaves a name as it is, unlike that of "albumin gradient"."""
    term = sentence.terms[at]
    if not term.text.replace(" ", "").isalpha() or "denied" in term.roles or term.text in ("or", "but"):
        return False
    if len(sentence.terms[name].text) <= _LONGEST_INITIALS:
        return len(sentence.terms[name].text) > 1 and "preposition" in sentence.terms[name + 1].roles
    if at > name + 1 or term.text.endswith(("ed", "ly")) or sentence.terms[at + 1].text in ("at", "and"):
        return True
    return not term.roles.isdisjoint(["preposition", "verb", "stop"])


def _holds_value(sentence: Sentence, opening: int) -> bool:
    """Whether brackets open with a value, and not with an abbreviation or a reference range."""
    for term in sentence.after(opening, _BRACKETS_OPENING):
        if term.quantity:
            beyond = after_brackets(sentence, opening)
            if sentence.terms[beyond].text in (":", "=", "was", "is", "of"):
                beyond += 1
            is_citation = sentence.terms[opening].text == "[" and not term.quantity.units
            return not (term.quantity.flaw or is_citation or sentence.terms[beyond].quantity)
        if term.text == "normal" or not term.roles & {"link", "measure"}:
            return False
    return False


def _whole_expression(sentence: Sentence, at: int, name: int, quantity: Quantity) -> Quantity:
    """A quantity with what the next one makes of it: "35 to 40" is a range, and "H&H 9 and 27" a pair."""
    other = sentence.term(at + 2).quantity
    joiner = sentence.terms[at + 1].text
    if other is None:
        return quantity
    if joiner == "to" and sentence.terms[at - 1].text not in ("from", "by"):
        return quantity._replace(flaw=A_RANGE, upper=other.values[0])
    if "two_names" in sentence.terms[name].roles and joiner in ("and", ",", "/") and not other.flaw:
        return quantity._replace(units=(), second=other.values[0])
    if joiner == "|" and not (quantity.units or other.units or other.flaw):
        return quantity._replace(flaw="one of several numbers in a table with no known header")
    return quantity


def _carries_on(sentence: Sentence, at: int, quantity: Quantity, last: Claim) -> bool:
    """Whether a quantity is a further reading: "from 1.2 to 2.0", "9 g/dL, then 8 g/dL"."""
    if quantity.flaw or last.quantity.flaw or last.objection == A_REFERENCE:
        return False
    if "measure" in sentence.terms[at + 1].roles and sentence.terms[at + 2].quantity is None:
        return False  # it is the value before that name
    previous = sentence.terms[at - 1].text
    if previous in _ONWARD or has_role(sentence.terms[last.at : at], "present_value"):
        return True
    if previous == "at" and last.objection == A_CHANGE:  # "up 4 pounds at 171"
        return True
    if previous in REPEATED:
        return not _CLOCK.fullmatch(sentence.written(at))
    if quantity.spelling.startswith("breath") != last.quantity.spelling.startswith("breath"):
        return False  # a rate of breaths has the unit of a rate of beats
    return bool(quantity.units) and quantity.units == last.quantity.units and at > last.at + 1
