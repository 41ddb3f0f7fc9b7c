"""Whom a part of a sentence is about."""

from typing import Literal

from skmedtx.text._notes._context import groups_of, has_role, has_text, leftwards
from skmedtx.text._notes._terms import Sentence

Subject = Literal["patient", "relative", "other", "both"]  # "both" is the patient and their family

NOT_THE_PATIENT = ("relative", "other")
PERSON_ROLES = frozenset(["relative", "other_person"])

_PEOPLE_ROLES = PERSON_ROLES | {"family", "personal_and_family"}
_SUBJECT_ROLES = _PEOPLE_ROLES | {"patient"}
_MAY_BE_ANOTHER = _PEOPLE_ROLES | {"birth"}
_BEFORE_A_PERSON = ("a", "the", "both", "of", "older", "younger", "one", "two", "several", "multiple")
_BEFORE_THE_LINK = ("and", "or", "nor", "runs", "run", "ran", "present", "is", "was")
_OF_WHOLE_LIST = ("run", "runs", "the family", "his family", "her family")
_LINKS = ("in", "(", "-", ":")
_PEOPLE_BY_PRONOUN = {
    "she": ("mother", "mom", "mum", "sister", "daughter", "aunt", "grandmother", "wife"),
    "he": ("father", "dad", "brother", "son", "uncle", "grandfather", "husband"),
}
_OF_ONESELF = ("having", "own", "herself", "himself")

# Distances, in terms.
_FURTHEST_PERSON = 12  # after what is said of them
_CLAUSE = 8
_NOUN_PHRASE = 6
_NEXT_WORDS = 3


def whose(sentence: Sentence, first: int, last: int | None = None) -> Subject:
    """Whom the terms from `first` to `last` are about."""
    if sentence.roles.isdisjoint(_MAY_BE_ANOTHER) and sentence.context != "family_history":
        return "patient"
    named_after = _person_after(sentence, (first if last is None else last) + 1)
    if named_after:
        return named_after
    past_a_verb = False
    for position, term in leftwards(sentence, first):
        if not term.roles:
            continue
        if term.text in ("to", "of") and _introduces_mother(sentence, position):
            return "relative"
        if not term.roles.isdisjoint(_SUBJECT_ROLES):
            subject = _subject_at(sentence, position, past_a_verb)
            if subject:
                return subject
        if "verb" in term.roles or term.text == "but":
            past_a_verb = True
    return "relative" if _is_family_history(sentence, first) else "patient"


def _is_family_history(sentence: Sentence, at: int) -> bool:
    """Whether the section makes a term a relative's. Under "Family and social history", a habit is not."""
    if sentence.context != "family_history":
        return False
    return not ("social_history" in sentence.sections and "habits" in groups_of(sentence.terms[at]))


def _subject_at(sentence: Sentence, at: int, past_a_verb: bool) -> Subject | None:
    """The subject that the word for a person sets for what follows it, if it sets one."""
    roles = sentence.terms[at].roles
    if "patient" in roles and _is_the_patient(sentence, at):
        return "other" if _may_be_the_subject(sentence, at) else "patient"
    if "personal_and_family" in roles:
        return "both"
    # In "he has a family history of gout and has asthma", the second verb is the patient's.
    if "family" in roles and not (past_a_verb and _is_object(sentence, at)):
        return "relative"
    if roles.isdisjoint(PERSON_ROLES) or _is_bystander(sentence, at):
        return None
    return "relative" if "relative" in roles else "other"


def _is_the_patient(sentence: Sentence, at: int) -> bool:
    """Whether a word brings the text back to the patient, unlike that of "a son of the patient"."""
    text = sentence.terms[at].text
    if sentence.context == "family_history" and text in ("he", "she"):
        return False
    previous = sentence.terms[at - 1]
    if text == "i" and (previous.text == "-" or "label" in previous.roles):  # a numeral: "stage I"
        return False
    preposition = at - 2
    if sentence.term(preposition).text == "of" and sentence.term(preposition - 1).roles & _PEOPLE_ROLES:
        return False
    return not (text.endswith("history") and previous.roles & _PEOPLE_ROLES)


def _may_be_the_subject(sentence: Sentence, at: int) -> bool:
    """Whether a pronoun fits the person whom its sentence opens with: "Mother was ill, and she ..."."""
    people = _PEOPLE_BY_PRONOUN.get(sentence.terms[at].text, ())
    start = 2 if sentence.terms[1].text == ":" else 0  # past a label
    for first in range(start, min(at, start + 2)):
        if sentence.terms[first].text in people:
            return "visiting" in sentence.terms[first + 1].roles or not _is_bystander(sentence, first)
    return False


def _introduces_mother(sentence: Sentence, at: int) -> bool:
    """Whether a word is like the "to" of "born at term to a 30-year-old"."""
    if sentence.terms[at + 1].text != "a" or not sentence.terms[at + 2].quantity:
        return False
    return has_text(sentence.before(at, _CLAUSE), ("born", "delivered", "child"))


def _is_object(sentence: Sentence, at: int) -> bool:
    before = sentence.before(at, _NOUN_PHRASE)
    return has_role(before, "patient") or has_role(before, "verb") or has_text(before, ("with",))


def _person_after(sentence: Sentence, start: int) -> Subject | None:
    """The person of "diabetes and gout in his mother" or "diabetes (mother)"."""
    terms = sentence.terms
    link = ""
    for position in range(start, min(start + _FURTHEST_PERSON, len(terms) - 1)):
        term = terms[position]
        if not term.roles.isdisjoint(_PEOPLE_ROLES):
            follows_directly = position == start and "family" in term.roles
            return _linked_person(sentence, position, link, follows_directly)
        if term.text in _LINKS:
            link = term.text
        elif not _leads_to_person(sentence, position, linked=bool(link)):
            return None
    return None


def _leads_to_person(sentence: Sentence, at: int, *, linked: bool) -> bool:
    """Whether a term may stand between a finding and the person who has it."""
    term = sentence.terms[at]
    if linked:
        return "possessive" in term.roles or bool(term.quantity) or term.text in _BEFORE_A_PERSON
    if term.text == ",":  # "gout, asthma and strokes run in the family"
        return has_text(sentence.after(at, _FURTHEST_PERSON), _OF_WHOLE_LIST)
    return "finding" in term.roles or term.text in _BEFORE_THE_LINK


def _linked_person(sentence: Sentence, at: int, link: str, follows_directly: bool) -> Subject | None:
    """The person at a position, unless they open a statement of their own."""
    following = sentence.terms[at + 1]
    ends_statement = following.text in ("", ")", ",", ";", "and") or "relative" in following.roles
    if link == "in" or (ends_statement and (link or follows_directly)):
        return "other" if "other_person" in sentence.terms[at].roles else "relative"
    return None


def _is_bystander(sentence: Sentence, at: int) -> bool:
    """Whether a person only tells of the patient or comes with them, or is the patient."""
    if _is_spoken_of(sentence, at):
        return False
    following = sentence.terms[at + 1]
    beyond = sentence.after(at + 1, 2)
    if following.text.startswith("and") and has_text(sentence.before(at, _NEXT_WORDS), ("has", "had")):
        return not any(term.roles & _PEOPLE_ROLES for term in beyond)  # "has two sons and a history of"
    if "telling" in following.roles:
        return not has_text(beyond, _OF_ONESELF)
    return _is_adjective(sentence, at) or _is_introduced_as_bystander(sentence, at)


def _is_spoken_of(sentence: Sentence, at: int) -> bool:
    """Whether what follows is plainly about the person: "her mother, who", "her mother's"."""
    text = sentence.terms[at].text
    if text.startswith("born") or text.endswith(" who"):
        return True
    return sentence.terms[at + 1].text == "' s" or has_text(sentence.after(at, 2), ("who",))


def _is_adjective(sentence: Sentence, at: int) -> bool:
    """Whether the word is the "relative" of "relative bradycardia"."""
    previous = sentence.terms[at - 1]
    is_noun = "possessive" in previous.roles or previous.text in ("a", "degree")
    return sentence.terms[at].text == "relative" and not is_noun


def _is_introduced_as_bystander(sentence: Sentence, at: int) -> bool:
    introduction = sentence.terms[at - 1]
    if "possessive" in introduction.roles or introduction.text in ("the", "a"):
        introduction = sentence.term(at - 2)
    if introduction.text == "old":
        # "A 30-year-old mother" is the patient, and "her 60-year-old mother" is not.
        before = sentence.before(at, _NOUN_PHRASE)
        return not has_role(before, "possessive") and not any(term.text.startswith("born") for term in before)
    is_described = sentence.terms[at + 1].text == "with" or has_role(sentence.terms[:at], "family")
    if introduction.text == "for" and is_described:
        return False  # "she cares for a sister with asthma"
    return "companion" in introduction.roles
