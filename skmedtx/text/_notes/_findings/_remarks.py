"""Findings that a note only speaks of: in general, as a risk, as a likeness or a fear, or as a plan."""

from skmedtx.clinical._field import Field
from skmedtx.text._notes._context import has_role, has_text, is_lasting, leftwards
from skmedtx.text._notes._terms import Sentence

_OF_PATIENT = frozenset(["patient", "possessive"])
_CUES = frozenset(
    ["general", "warning", "imagined", "likeness_after", "planned", "future", "cause", "watching"]
)
_LISTING = ("include", "includes", "included", "including", "such as", "were", "are")
_OPENS_THOUGHT = ("that", "he", "she", "i", "it", "this", "a", "an", "having", "they", "of", "about", "for")
_KNOWN = ("the", "this", "that")  # before a finding that is taken for granted
_DONE = ("did", "had", "since", "after", "the")  # before "start", these tell of what was done
_ENDS_OBJECT = frozenset(["stop", "verb", "preposition", "possessive"])
_AFTER_NOUN = ("up", "-", ":", ",", "of")  # these show that "follow" or "report" is no order

# Distances, in terms.
_LONGEST_ORDER = 12  # from "will" to its drug
_LONGEST_HEDGE = 2


def only_spoken_of(sentence: Sentence, at: int, field: Field) -> str | None:
    """The assertion of a finding that no cue qualifies, if its sentence still does not report it."""
    if sentence.roles.isdisjoint(_CUES):
        return None
    if _is_general(sentence) or _is_warned_of(sentence, at):
        return "hypothetical"
    if field.group == "medications" and _is_planned(sentence, at):
        return "hypothetical"
    if field.group in ("symptoms", "signs") and _is_watched_for(sentence, at):
        return "hypothetical"
    doubts = (_is_imagined, _is_likeness, _is_guessed_cause)
    return "uncertain" if any(is_doubted(sentence, at) for is_doubted in doubts) else None


def _is_general(sentence: Sentence) -> bool:
    """Whether the sentence is about a disease and not about anyone: "Gout is a common arthritis"."""
    is_described = has_text(sentence.terms, ("old",))  # "a 40-year-old"
    return "general" in sentence.roles and sentence.roles.isdisjoint(_OF_PATIENT) and not is_described


def _is_warned_of(sentence: Sentence, at: int) -> bool:
    """Whether a finding is in a list such as "consent was obtained, including bleeding and stroke"."""
    is_listed = False
    for _, term in leftwards(sentence, at):
        if "warning" in term.roles:
            return is_listed
        if not is_listed and not term.roles.isdisjoint(["stop", "patient"]):
            return False
        if term.text in ("who", "history", "history of", ";"):
            return False
        is_listed = is_listed or term.text in _LISTING
    return False


def _is_planned(sentence: Sentence, at: int) -> bool:
    """Whether a drug is yet to be started: "we will place him on", or an order such as "Add aspirin"."""
    is_started = False
    for position, term in leftwards(sentence, at):
        if position < at - _LONGEST_ORDER or "taken" in term.roles or "current" in term.roles:
            break
        if term.text == "," and sentence.terms[position + 1].text in ("on", "given"):  # a remark of its own
            break
        if is_started and "future" in term.roles:
            return True
        if "planned" in term.roles and sentence.terms[position + 1].text != ",":
            return not has_text(sentence.before(position, 2), _DONE)
        if "starting" in term.roles:
            is_started = True
        elif "stop" in term.roles:
            break
    return False


def _is_watched_for(sentence: Sentence, at: int) -> bool:
    """Whether a finding is the object of an order such as "assess oedema daily" or "report any cough"."""
    for position, term in leftwards(sentence, at):
        if "watching" in term.roles:
            opener = position - 2 if sentence.terms[position - 1].text == "to" else position - 1
            is_order = position == 0 or "ordering" in sentence.term(opener).roles
            return is_order and sentence.terms[position + 1].text not in _AFTER_NOUN
        if not term.roles.isdisjoint(_ENDS_OBJECT):
            break
    return False


def _is_imagined(sentence: Sentence, at: int) -> bool:
    """Whether a finding is in a thought or a comparison: "she was scared that she was having a stroke"."""
    if "possessive" in sentence.terms[at - 1].roles or sentence.terms[at - 1].text in _KNOWN:
        return False
    for position, term in leftwards(sentence, at):
        if "imagined" in term.roles:
            return position == at - 1 or sentence.terms[position + 1].text in _OPENS_THOUGHT
        if term.text in (",", "and", "with") or not term.roles.isdisjoint(["stop", "possessive"]):
            break
    return False


def _is_likeness(sentence: Sentence, at: int) -> bool:
    """Whether a condition only describes something else: "a heart attack feeling", "stroke-type symptoms"."""
    after = at + 2 if sentence.terms[at + 1].text == "-" and sentence.touches(at + 2) else at + 1
    return "likeness_after" in sentence.terms[after].roles and is_lasting(sentence.terms[at])


def _is_guessed_cause(sentence: Sentence, at: int) -> bool:
    """Whether a finding is like that of "possibly due to gout", and unlike "possibly due to his gout"."""
    for position, term in leftwards(sentence, at):
        if "cause" in term.roles:
            return has_role(sentence.before(position, _LONGEST_HEDGE), "uncertain")
        if term.text in (",", "and") or not term.roles.isdisjoint(_ENDS_OBJECT):
            break
    return False


def is_denied_in_part(sentence: Sentence, at: int) -> bool:
    """Whether a denial leaves the finding itself open: "no further strokes", "no aspirin allergy"."""
    if "aspect_after" in sentence.terms[at + 1].roles:
        return True
    beside = sentence.terms[at - 1].roles | sentence.terms[at + 1].roles
    return "recurrence" in beside and is_lasting(sentence.terms[at])
