"""Checking a value against the words around it, which may show that it is not the patient's reading."""

from functools import lru_cache

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._words import label_words
from skmedtx.text._notes._context import groups_of, has_quantity, has_role, has_text, leftwards
from skmedtx.text._notes._language._data import builtin, key_of
from skmedtx.text._notes._language._prose import own_words, prose
from skmedtx.text._notes._numbers._search_ahead import REPEATED
from skmedtx.text._notes._subject import NOT_THE_PATIENT, whose
from skmedtx.text._notes._terms import (
    A_BOUND,
    A_CHANGE,
    A_DOSE,
    A_REFERENCE,
    A_TARGET,
    ANOTHER_PERSON,
    Claim,
    Sentence,
    Term,
)

_ANOTHER_SPECIMEN = "another specimen"
_AT_BIRTH = "a value at birth"

_COMPARED = ("loss", "gain", "lighter", "heavier", "less", "more", "higher", "greater")
_CONDITIONS = ("if", "unless", "should", "call", "in case", "patients with")
_CONCENTRATIONS = ("/L", "/dL", "/mL", "/uL", "mOsm/kg")
# What may be written on to a number: flags for high and low, a temperature's route, and oxygen.
_SUFFIXES = ("h", "l", "hh", "ll", "r", "o", "po", "pr", "ax", "ra", "nc")
_VENTILATOR_SETTINGS = ("peep", "ps", "ips", "pip")  # which nurses write after their number: "10 PEEP"
_PULSED_RHYTHM = "atrial_fibrillation"  # whose rate, unlike other atrial rates, is that of the pulse
_MODIFIERS = frozenset(["target", "change", "reference", "dose"])
_DIPSTICK_RESULTS = frozenset(["answer_no", "answer_yes", "amount"])

# Distances, in terms.
_NOUN_PHRASE = 10
_CLAUSE = 8
_ADJECTIVES = 4
_NEXT_WORDS = 3


def objection_to(sentence: Sentence, claim: Claim, field: Field) -> str | None:
    """The first reason why a claimed value is not the patient's reading, if there is one."""
    if whose(sentence, claim.first, claim.last) in NOT_THE_PATIENT:
        return ANOTHER_PERSON
    return (
        _another_test(sentence, claim, field)
        or _not_a_measurement(sentence, claim, field)
        or _qualified_after(sentence, claim, field)
        or _qualified_before(sentence, claim, field)
        or _another_setting(sentence, claim, field)
        or _disowned(sentence, claim)
    )


def _another_test(sentence: Sentence, claim: Claim, field: Field) -> str | None:
    """Whether a low value is more likely that of another test with the same name."""
    rule = prose(field).get("mistaken")
    if not rule or claim.quantity.units != (rule["unit"],) or claim.quantity.values[0] >= rule["below"]:
        return None
    label = sentence.terms[max(claim.name - _NEXT_WORDS, 0) : claim.at]
    words = {word for term in label for word in term.text.split()}
    return f"may be {rule['for']}" if words.isdisjoint(rule["unless"]) else None


def _word_after(sentence: Sentence, claim: Claim) -> int:
    """The position of what follows a claim, past the hyphen of "a 5-kg loss"."""
    after = claim.last + 1
    if sentence.terms[after].text == "-" and not sentence.terms[after + 1].quantity:
        return after + 1
    return after


def _not_a_measurement(sentence: Sentence, claim: Claim, field: Field) -> str | None:
    """What the next word makes of a number: "3 times", "2+", "10 daily"."""
    after = _word_after(sentence, claim)
    term = sentence.terms[after]
    if term.text in ("solution", "infusion"):
        return A_DOSE
    if claim.quantity.units:
        return None
    touches = sentence.touches(after)
    if "counted" in term.roles or term.text == "x" or (term.text == "+" and touches):
        return "a count of something else"
    if touches and term.text.isalpha() and term.text not in _SUFFIXES:
        return "part of a word"
    if term.text in _VENTILATOR_SETTINGS and not has_quantity(sentence.after(after, _NEXT_WORDS)):
        return "a ventilator's setting"
    if field.group in ("vitals", "body"):  # which can't be given, so "99.8 PO" is how it was taken
        return None
    is_salt = field.group == "electrolytes" and "medications" in groups_of(sentence.terms[claim.name - 1])
    if "dose" in term.roles or sentence.context == "medications" or is_salt:  # "naproxen sodium 220"
        return A_DOSE
    return None


def _qualified_after(sentence: Sentence, claim: Claim, field: Field) -> str | None:
    """What the next words make of a value: "5 kg lighter", "or more", "in the urine"."""
    after = _word_after(sentence, claim)
    word = sentence.terms[after].text
    following = sentence.term(after + 1)
    if following.text == "the":
        following = sentence.term(after + 2)
    if word in _COMPARED and not following.quantity:
        return A_CHANGE
    if "target" in sentence.terms[after].roles and sentence.term(after + 1).text in ("", ")"):
        return A_TARGET
    if word == "or" and (following.text in _COMPARED or "bound" in following.roles):
        return A_BOUND
    if word in ("in", "at", "of"):
        return _placed_by(following, field)
    return _of_weight(sentence, after, field) if field.concept == "weight" else None


def _of_weight(sentence: Sentence, after: int, field: Field) -> str | None:
    """What the next words make of a weight: "2 kg above baseline", "600 g was removed"."""
    term, following = sentence.terms[after], sentence.term(after + 1)
    if term.text == "was" and following.text in _unless(field):
        return f"not the patient's {own_words(field)}"
    is_relative = term.text.partition(" ")[0] in ("above", "below", "over")
    return A_CHANGE if is_relative and following.text != "the" and not following.quantity else None


def _placed_by(place: Term, field: Field) -> str | None:
    """What the last word of "at birth" or "in the urine" makes of a value."""
    if "birth" in place.roles and prose(field).get("birth"):
        return _AT_BIRTH
    if "specimen" in place.roles and _is_blood_test(field):
        return _ANOTHER_SPECIMEN
    return None


def _qualified_before(sentence: Sentence, claim: Claim, field: Field) -> str | None:
    """What the words just before a name make of it: "fetal", "target", "a rise in"."""
    unless = _unless(field)
    if not unless and sentence.roles.isdisjoint(_MODIFIERS):
        return None
    # With no name, and only a unit to go by, any doubt in the whole sentence is enough.
    is_nameless = claim.name == claim.at and "units" in prose(field)
    in_noun_phrase = True
    furthest = claim.first - _NOUN_PHRASE
    for position, term in leftwards(sentence, claim.first):
        if position < furthest or _ends_noun_phrase(sentence, position, field):
            in_noun_phrase = False
        if not (in_noun_phrase or is_nameless):
            break
        if not unless.isdisjoint(term.text.split()) and _PULSED_RHYTHM not in term.concepts:
            return f"not the patient's {own_words(field)}"
        if in_noun_phrase and term.roles and (objection := _modifier(sentence, position, claim)):
            return objection
    return None


def _ends_noun_phrase(sentence: Sentence, at: int, field: Field) -> bool:
    term = sentence.terms[at]
    if term.text == ",":
        return field.concept != "weight"  # "the spleen, weighing 900 g"
    if term.text in ("his", "her"):
        return "target" not in sentence.terms[at - 1].roles  # "keep her saturation 92%"
    return term.text in (";", "and", "with", "but") or bool(term.quantity) or "patient" in term.roles


def _modifier(sentence: Sentence, at: int, claim: Claim) -> str | None:
    """What one word before a name makes of its value."""
    term = sentence.terms[at]
    distance = claim.first - at
    adjoins = distance == 1
    governs = distance <= _NEXT_WORDS and sentence.terms[at + 1].text in ("in", "of", "for")
    if "target" in term.roles and distance <= _ADJECTIVES:
        return A_TARGET
    if "change" in term.roles:
        return _change(sentence, at, claim, governs)
    if "reference" in term.roles and (governs or (adjoins and term.text != "range")):
        return A_REFERENCE
    return A_DOSE if adjoins and _is_route(sentence, at) else None


def _change(sentence: Sentence, at: int, claim: Claim, governs: bool) -> str | None:
    """Whether a word such as "fall" makes a value a difference, unlike in "a fall in sodium to 120"."""
    if sentence.terms[claim.at - 1].text in ("to", "from", "("):
        return None
    is_prefix = at == claim.first - 1 and sentence.terms[at].text in ("delta", "lost", "gained")
    return A_CHANGE if governs or is_prefix else None


def _is_route(sentence: Sentence, at: int) -> bool:
    """Whether a word is the "IV" of "IV potassium 10", and not the end of the dose before it."""
    term = sentence.terms[at]
    return "dose" in term.roles and term.text != "daily" and not sentence.terms[at - 1].quantity


def _another_setting(sentence: Sentence, claim: Claim, field: Field) -> str | None:
    """Whether the sentence puts a value under a condition, in another fluid, or at birth."""
    if "hypothetical" in sentence.roles and _is_under_condition(sentence, claim):
        return "hypothetical"
    if "denied" in sentence.roles and _is_denied(sentence, claim):
        return "denied"
    if "order" in sentence.roles and _is_limit_of_order(sentence, claim):
        return "hypothetical"
    if _is_blood_test(field) and _is_of_another_fluid(sentence, claim):
        return _ANOTHER_SPECIMEN
    if "birth" in sentence.roles and prose(field).get("birth") and _is_at_birth(sentence, claim):
        return _AT_BIRTH
    return None


def _is_under_condition(sentence: Sentence, claim: Claim) -> bool:
    before = (term for _, term in leftwards(sentence, claim.last))
    return any("hypothetical" in term.roles and term.text.startswith(_CONDITIONS) for term in before)


def _is_denied(sentence: Sentence, claim: Claim) -> bool:
    """Whether a value is like that of "no fever of 101", and unlike that of "no fever, 98.6"."""
    cue = claim.name - 1 - (sentence.terms[claim.name - 1].text == "any")
    return "denied" in sentence.term(cue).roles and sentence.terms[claim.at - 1].text == "of"


def _is_limit_of_order(sentence: Sentence, claim: Claim) -> bool:
    """Whether a value is like those of "hold metoprolol for SBP 100 or pulse 55"."""
    follows_for = False
    for position, term in leftwards(sentence, claim.at):
        if "order" in term.roles:
            # "On hold for SBP 82" tells of a reading.
            is_noun = sentence.terms[position - 1].text in ("on", "a")
            return (follows_for or term.text.endswith(" for")) and not is_noun
        if "stop" in term.roles:
            break
        follows_for = follows_for or term.text == "for"
    return False


def _is_of_another_fluid(sentence: Sentence, claim: Claim) -> bool:
    """Whether the nearest specimen before a value, or else its section's, is not blood."""
    if "specimen" not in sentence.roles and sentence.context != "specimen":
        return False
    for position, term in leftwards(sentence, claim.last):
        if "specimen" in term.roles and position != claim.name and not _is_dismissed(sentence, position):
            return True
        is_specimens = "specimen" in sentence.terms[position - 1].roles  # "urine electrolytes"
        if "blood" in term.roles and not (is_specimens or _is_dipstick_blood(sentence, position)):
            return False
    return sentence.context == "specimen"


def _is_dismissed(sentence: Sentence, at: int) -> bool:
    """Whether a specimen's results are all told: "urinalysis was negative, white count 12"."""
    result = at + 1 + ("auxiliary" in sentence.terms[at + 1].roles)
    words = [sentence.term(position).text for position in range(result, result + _NEXT_WORDS)]
    return words[0] in ("negative", "neg") and words[1] in (",", "and") and words[2] != "with"


def _is_at_birth(sentence: Sentence, claim: Claim) -> bool:
    """Whether a birth is told of, with no nearer word to bring the text back to the present."""
    for position, term in leftwards(sentence, claim.last):
        if "birth" in term.roles and position != claim.name:
            return True
        if "present_time" in term.roles:
            return False
    return has_text(sentence.after(claim.last, _CLAUSE), ("born", "delivered"))


def _is_dipstick_blood(sentence: Sentence, at: int) -> bool:
    """Whether "blood" is what was tested for, as in "Blood-NEG" or "trace blood", and not the specimen."""
    if sentence.terms[at].text != "blood":
        return False
    result = sentence.terms[at + 1]
    if result.text in ("-", ":", "="):
        result = sentence.terms[at + 2]
    is_listed = "separator" in result.roles or bool(result.quantity)
    return is_listed or not _DIPSTICK_RESULTS.isdisjoint(result.roles | sentence.terms[at - 1].roles)


def _disowned(sentence: Sentence, claim: Claim) -> str | None:
    """Whether the note itself says that the value is false: "K 6.8 (haemolysed)"."""
    if "spurious" not in sentence.roles:
        return None
    remarks = sentence.terms[claim.first : claim.last]
    if has_text(sentence.before(claim.at, 1), REPEATED):  # what came before is about the first sample
        remarks = []
    elif not has_quantity(sentence.before(claim.first, 2)):  # else the word before is about that value
        remarks += sentence.before(claim.first, 1)
    for term in sentence.after(claim.last, _CLAUSE):
        if term.quantity or "measure" in term.roles or "denied" in term.roles:
            break
        remarks.append(term)
    return "the note calls it spurious" if has_role(remarks, "spurious") else None


@lru_cache(maxsize=4096)
def _unless(field: Field) -> frozenset[str]:
    words = frozenset(word for phrase in prose(field).get("unless", ()) for word in key_of(phrase))
    # The highest weight is not the weight, but it is `weight_max`.
    return words.difference(label_words().variants) if field.variant else words


@lru_cache(maxsize=4096)
def _is_blood_test(field: Field) -> bool:
    """Whether the field is a concentration or a count that names no other specimen."""
    names = f" {own_words(field)} {(field.concept or '').replace('_', ' ')} "
    if any(f" {specimen} " in names for specimen in builtin("cues")["specimen"]):
        return False
    return field.group in ("blood_count", "blood_gas") or (field.unit or "").endswith(_CONCENTRATIONS)
