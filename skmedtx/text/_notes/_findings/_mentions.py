"""The mentions of booleans and categories in a sentence: each proposed name, checked."""

from collections.abc import Iterator
from functools import lru_cache

from skmedtx.clinical._field import Field
from skmedtx.text._notes._findings._assertions import assertion
from skmedtx.text._notes._findings._categories import assertion_of_category, category_at
from skmedtx.text._notes._findings._forms import NOT_UNDERSTOOD, is_question
from skmedtx.text._notes._findings._habits import is_long_without, is_of_now, is_resumed, may_have_ended
from skmedtx.text._notes._findings._remarks import is_denied_in_part, only_spoken_of
from skmedtx.text._notes._findings._sites import has_right_site
from skmedtx.text._notes._language._abbreviations import fits_context
from skmedtx.text._notes._language._prose import category, is_history, prose
from skmedtx.text._notes._subject import NOT_THE_PATIENT, whose
from skmedtx.text._notes._terms import ANOTHER_PERSON, Link, Mention, Sentence

# The groups of findings that are absent once they have resolved. None is a field of the user's own.
_PASSING = (None, "symptoms", "signs", "medications")
_OVER = ("former", "resolved")
_DENIED_FOR_NOW = "denied for now"  # which says nothing of the past
_AT_SOME_TIME = "present or former"
_OBJECTIONS = {
    "relative": "a relative's",
    "other": ANOTHER_PERSON,
    "uncertain": "uncertain",
    "hypothetical": "hypothetical",
    NOT_UNDERSTOOD: "a label, with no answer that says yes or no",
}

# What is found once outweighs a denial at another time.
_RANKS = {"present": 0, "former": 1, "resolved": 1}
_RANK_OF_DENIAL = 2
_RANK_OF_IMPLIED = 3  # an infarct may happen in arteries that the note calls clear
# For a habit, the lowest of these wins.
_STATED_NOW, _GIVEN_UP, _MENTIONED, _NEVER, _BARE_NAME = range(5)


def finding_mentions(sentence: Sentence) -> Iterator[Mention]:
    """Each mention of a wanted boolean or category."""
    for at in range(sentence.first, len(sentence.terms) - 1):
        for link in sentence.terms[at].links:
            if not _is_meant(sentence, at, link):
                continue
            is_graded = link.field.type == "category" and "outcomes" not in prose(link.field)
            mention = _graded(sentence, at, link) if is_graded else _finding(sentence, at, link)
            if mention:
                yield mention.proposed(link.score)


def _is_meant(sentence: Sentence, at: int, link: Link) -> bool:
    """Whether a name speaks here of a wanted finding."""
    field = link.field
    if field.name not in sentence.fields or field.type == "number":
        return False
    if link.value and field.concept == "sex":  # which has rules of its own
        return False
    return fits_context(sentence, at, field) and has_right_site(sentence, at, link)


def _graded(sentence: Sentence, at: int, link: Link) -> Mention | None:
    found = category_at(sentence, at, link)
    if found is None:
        return None
    said = assertion_of_category(sentence, at, found)
    objection = "denied" if said == "denied" else _OBJECTIONS.get(said)
    start, end = sentence.starts[found.first], sentence.ends[found.last]
    return Mention(link.field.name, found.value, start, end, said, objection)


def _finding(sentence: Sentence, at: int, link: Link) -> Mention | None:
    field = link.field
    is_habit = "former" in prose(field).get("outcomes", ())
    said = assertion(sentence, at, habit=is_habit)
    if said == "present":
        said = only_spoken_of(sentence, at, field) or said
    elif said == "denied" and is_denied_in_part(sentence, at):
        said = "uncertain"
    said = _through_name(said, link)
    if is_habit:
        said = _of_habit(sentence, at, said)
    subject = whose(sentence, at)
    if link.relation == "family":
        if subject not in ("relative", "both"):
            return None
        said = "present" if said in _OVER else said
    elif subject in NOT_THE_PATIENT and not field.family_of:
        said = subject
    value = _outcomes(field).get(said)
    rank = _habit_rank(sentence, at, said) if is_habit else _RANKS.get(said, _RANK_OF_DENIAL)
    if not sentence.terms[at].concepts.isdisjoint(prose(field).get("implied_by", ())):
        rank = _RANK_OF_IMPLIED
    objection = _objection(said, value, link)
    return Mention(field.name, value, sentence.starts[at], sentence.ends[at], said, objection, rank)


def _through_name(said: str, link: Link) -> str:
    """An assertion about a name such as "afebrile" or "ex-smoker", as one about the field."""
    if link.relation == "denial":
        return "denied" if said == "present" else "uncertain"
    if link.relation == "former":
        return {"present": "former", "denied": "uncertain"}.get(said, said)
    return said


def _of_habit(sentence: Sentence, at: int, said: str) -> str:
    if said in _OVER:
        return "present" if is_resumed(sentence, at) else "former"
    if said == "denied" and is_long_without(sentence, at):
        return "former"
    if said == "denied" and is_of_now(sentence, at):
        return _DENIED_FOR_NOW
    if said == "present" and may_have_ended(sentence, at):
        return _AT_SOME_TIME
    return said


def _habit_rank(sentence: Sentence, at: int, said: str) -> int:
    if said == "denied":
        return _GIVEN_UP if is_question(sentence, at) else _NEVER
    if said not in ("present", _AT_SOME_TIME):
        return _GIVEN_UP
    if is_of_now(sentence, at):
        return _STATED_NOW
    is_alone = len(sentence.terms) == 2  # with the padding; it may be only a heading: "Tobacco Use"
    is_kind = any(link.relation == "kind" for link in sentence.terms[at].links)  # "Heavy drinker."
    return _BARE_NAME if is_alone and not is_kind else _MENTIONED


def _objection(said: str, value: float | str | None, link: Link) -> str | None:
    if said in _OBJECTIONS:
        return _OBJECTIONS[said]
    if said == "denied" and link.relation in ("kind", "if_near"):
        return "only one kind of it is denied"
    return "does not settle the field" if value is None else None


@lru_cache(maxsize=4096)
def _outcomes(field: Field) -> dict[str, float | str | None]:
    """The field's value under each assertion that gives one."""
    lasts = field.group not in _PASSING or is_history(field)
    own = prose(field).get("outcomes", {})
    outcomes = {"present": 1, "denied": 0, "former": lasts, "resolved": own.get("former", lasts)} | own
    if outcomes["former"] == outcomes["present"]:
        outcomes[_AT_SOME_TIME] = outcomes["present"]
    if field.type == "category":
        return {said: category(field, value) for said, value in outcomes.items() if isinstance(value, str)}
    if not outcomes["former"]:
        outcomes[_DENIED_FOR_NOW] = 0
    return {said: float(value) for said, value in outcomes.items()}
