"""Whether a habit, such as smoking, is spoken of as present or as over."""

from itertools import pairwise

from skmedtx.text._notes._context import has_role, has_text
from skmedtx.text._notes._terms import YEARS, Sentence

_NOW = frozenset(["current", "currently", "active", "smoke", "smokes", "drinks"])
_RESUMED = ("restarted", "resumed", "relapsed", "again")
_SIMPLE_PAST = ("smoked", "drank")
_UP_TO_NOW = ("has", "have", "had", "still", "continues")
_ENDS_ADJECTIVES = frozenset(["separator", "preposition", "verb", "name"])
_ADVERBS_OF_PAST = ("past", "ex", "former", "formerly", "previously")

# Distances, in terms.
_FURTHEST_ADJECTIVE = 10
_FURTHEST_ENDING = 30
_FURTHEST_RELAPSE = 20
_FURTHEST_NEVER = 6
_FURTHEST_ADVERB = 3


def given_up(sentence: Sentence, at: int) -> bool:
    """Whether the text says that a habit has ended."""
    for term in reversed(sentence.before(at, _FURTHEST_ADJECTIVE)):
        if "current" in term.roles:
            return False
        if "earlier" in term.roles:
            return True
        if term.roles & _ENDS_ADJECTIVES or term.text == "medical":
            break
    for position in range(at + 1, min(at + _FURTHEST_ENDING, len(sentence.terms) - 1)):
        if "former_after" in sentence.terms[position].roles and _ends_habit(sentence, position, at):
            return True
        if _changes_subject(sentence, position, at):
            return False
    return _ends_in_next_sentence(sentence)


def _changes_subject(sentence: Sentence, at: int, habit: int) -> bool:
    """Whether a term turns to the present, or to another finding that is not listed with the habit."""
    term = sentence.terms[at]
    if "current" in term.roles and term.text != "now":
        return True
    is_another = "finding" in term.roles and not term.concepts & sentence.terms[habit].concepts
    return is_another and sentence.terms[at - 1].text not in ("and", "or")


def _ends_habit(sentence: Sentence, at: int, habit: int) -> bool:
    """Whether a word such as "quit" is about this habit."""
    text, following = sentence.terms[at].text, sentence.terms[at + 1]
    if following.text.endswith("ing") or "finding" in following.roles:
        return bool(following.concepts & sentence.terms[habit].concepts)
    if text == "quitting":  # and not "is thinking of quitting"
        return following.quantity is not None
    if text in _ADVERBS_OF_PAST:
        return at <= habit + _FURTHEST_ADVERB and sentence.terms[at - 1].text not in ("the", ",", "and")
    names_period = following.quantity or (following.text.isalpha() and not following.roles)
    return not (text == "in the past" and names_period)  # "in the past year"


def _ends_in_next_sentence(sentence: Sentence) -> bool:
    """Whether the next sentence is like "He quit in 2010", with no word of what."""
    words = [term.text for term in sentence.sequel if "patient" not in term.roles]
    verb, when, *_ = *(word for word in words if word not in ("the", "has", "had")), "", ""
    is_time = when in ("in", "at", "about", "over", "approximately", "date", ".") or when.isdecimal()
    return verb in ("quit", "stopped") and is_time


def is_resumed(sentence: Sentence, at: int) -> bool:
    """Whether a habit that was given up has been taken up again."""
    return has_text(sentence.after(at, _FURTHEST_RELAPSE), _RESUMED)


def is_long_without(sentence: Sentence, at: int) -> bool:
    """Whether a denial is like "has not smoked since 1990" or "no alcohol for 10 years"."""
    preposition, time = sentence.terms[at + 1].text, sentence.term(at + 2).quantity
    if time is None:
        return False
    if preposition == "since":
        return time.values[0] in YEARS
    return preposition in ("for", "in") and time.unit == "year"


def may_have_ended(sentence: Sentence, at: int) -> bool:
    """Whether a habit is told as in "he smoked for 30 years", and not as in "he has smoked for 30 years"."""
    if is_of_now(sentence, at) or not has_text(sentence.terms, _SIMPLE_PAST):
        return False
    if has_text(sentence.terms, _UP_TO_NOW):
        return False
    return any(
        before.text == "for" and term.quantity is not None and term.quantity.unit == "year"
        for before, term in pairwise(sentence.terms)
    )


def is_of_now(sentence: Sentence, at: int) -> bool:
    """Whether a habit is spoken of only in the present: "currently smokes", "does not smoke"."""
    near = sentence.before(at + 1, _FURTHEST_ADVERB)
    if has_role(near, "current") or has_text(sentence.after(at, 2), ("not currently",)):
        return True
    words = {word for term in near for word in term.text.split()}
    return bool(words & _NOW) and not has_text(sentence.before(at, _FURTHEST_NEVER), ("never", "ever"))
