"""The cue before a finding whose scope holds it: "denies", "possible", "if"."""

from itertools import pairwise

from skmedtx.text._notes._context import groups_of, has_quantity, has_role, has_text, is_lasting, leftwards
from skmedtx.text._notes._findings._forms import ASKING, closes_answer
from skmedtx.text._notes._terms import DOUBTFUL_BREAK, Sentence

_CUE_ROLES = frozenset(["denied", "uncertain", "hypothetical", "former", "resolved"])
_NEEDS_MORE = _CUE_ROLES | {"neutral", "verb", "preposition", "affirming", "possessive", "separator"}
_PRECEDENCE = ("uncertain", "denied", "former", "resolved")
_CONDITIONS = ("if", "unless", "should", "seek", "warned", "in case", "patients with", "people with")
_NEW_STATEMENT = ("but", "however", "although", ";", "|", "•")
_COPULAS = ("was", "were", "is", "are", "been")
_NEGATED_VERBS = ("not", "never")
# An item that opens with one of these is a statement of its own.
_STATING = frozenset(
    ["smokes", "drinks", "vomited", "vomits", "coughed", "current", "social", "heavy", "rare", "bilateral"]
)
_HISTORY = ("history of", "hx of", "h / o")
_CONTRACTIONS = ("' t", "nt")
# These may close a denied list without making its last item a clause: "no cough, fever, and rash found".
_PARTICIPLES = ("found", "noted", "reported", "detected", "described", "demonstrated")

# How many other words a cue reaches across.
_REACH_OF_HEDGE = 6
_REACH_OF_FORMER = 4
_REACH_OF_NEGATED_VERB = 3
_REST_OF_LIST = 8  # terms after a finding, within which an "or" shows that the denial goes on


def cue_before(sentence: Sentence, at: int) -> tuple[str | None, bool]:
    """The assertion of the cue whose scope holds a term, and whether a verb or preposition governs it."""
    if _is_denied_by_opening(sentence, at):
        return "denied", False
    scope = _Scope(sentence, at)
    may_be_new_item = False
    for position, term in leftwards(sentence, at):
        if not scope.is_listed and _may_end_item(sentence, position):
            if "finding" in term.roles:
                break
            may_be_new_item = scope.cue is None
        if not term.roles and term.text not in ("(", "["):
            scope.pass_word(term.text)
        elif term.text in _NEW_STATEMENT:
            break
        elif overriding := scope.overriding_cue(position):
            return overriding, scope.is_governed
        else:
            scope.pass_term(position)
    return "uncertain" if may_be_new_item and scope.cue else scope.cue, scope.is_governed


def _may_end_item(sentence: Sentence, at: int) -> bool:
    """Whether a term ends a full line that needs nothing more, above a short one."""
    if not sentence.text.startswith(DOUBTFUL_BREAK, sentence.ends[at]):
        return False
    roles = sentence.terms[at].roles
    return "name" in roles or roles.isdisjoint(_NEEDS_MORE)


def _is_denied_by_opening(sentence: Sentence, at: int) -> bool:
    """Whether an item is like "negative fever", and unlike "culture negative fever"."""
    cue = at - 1
    if sentence.term(cue).text not in ("", ",") and "denied_opening" not in sentence.term(cue).roles:
        cue -= 1  # past one adjective
    if "denied_opening" not in sentence.term(cue).roles:
        return False
    previous = sentence.terms[cue - 1]
    is_answer = previous.text == ":" and "name" in sentence.term(cue - 2).roles
    return not is_answer and (previous.text in ("", ":", ";") or "separator" in previous.roles)


def _is_statement(sentence: Sentence, opening: int, at: int) -> bool:
    """Whether an item is like "afebrile", "smokes daily", "1 ppd" or "cough is better"."""
    term = sentence.terms[at]
    if sentence.terms[opening].text.partition(" ")[0] in _STATING:
        return True
    if any(link.relation in ("denial", "former") for link in term.links):
        return True
    if "habits" in groups_of(term) and has_quantity(sentence.before(at, 2)):
        return True
    if _is_quantified(sentence, at):
        return True
    predicate = sentence.term(at + 1 + ("auxiliary" in sentence.terms[at + 1].roles))
    return "progress" in predicate.roles


def _is_quantified(sentence: Sentence, at: int) -> bool:
    """Whether a finding has a count, a grade or a rate: "emesis x2", "oedema 2+", "AF 90s"."""
    after = at + 2 if sentence.terms[at + 1].text in ("x", "at") else at + 1
    quantity = sentence.term(after).quantity
    if quantity is None or quantity.is_duration:
        return False
    return after > at + 1 or bool(quantity.flaw) or sentence.terms[after + 1].text == "+"


class _Scope:
    """What lies between a finding and the place that a walk to its left has reached."""

    def __init__(self, sentence: Sentence, finding: int) -> None:
        self._sentence = sentence
        self._terms = sentence.terms
        self._finding = finding
        self.cue: str | None = None  # the assertion of the nearest cue that reaches
        self.is_governed = False
        self.is_listed = False  # a separator lies between, so the finding is a later item of a list
        self._past_verb = False  # a verb or a colon lies between, so only a cue that governs it counts
        self._is_closed = False  # only a condition, such as "if", still reaches
        self._is_fact = "possessive" in sentence.terms[finding - 1].roles  # and not only talked about
        self._n_words = 0  # that have no part in the scope

    def overriding_cue(self, at: int) -> str | None:
        """The assertion of a cue that outweighs any nearer one: "if there is no fever"."""
        term = self._terms[at]
        if "topic" in term.roles and not (self._is_fact or self._past_verb):
            return "hypothetical"
        if "stop" in term.roles or "pseudo" in term.roles:
            return None
        if term.text == "whether":
            return "uncertain"
        if "hypothetical" in term.roles and self._hypothetical_reaches(at):
            return "hypothetical"
        return None

    def pass_term(self, at: int) -> None:
        term = self._terms[at]
        roles = term.roles
        if "stop" in roles:
            self._is_closed = self._is_fact = True
        elif not roles.isdisjoint(_CUE_ROLES) and "pseudo" not in roles:
            self._pass_cue(at)
        elif "separator" in roles:
            self._pass_separator(at)
        elif term.text == ":" or ("verb" in roles and self._terms[at - 1].text != "that"):
            self._past_verb = self.is_governed = True
        elif "neutral" not in roles and term.text not in ("(", "[", "-"):
            self._pass_other(at)

    def pass_word(self, text: str) -> None:
        self._n_words += 1
        if self._past_verb and not text.endswith("ly"):
            self._is_closed = True

    def _pass_other(self, at: int) -> None:
        term = self._terms[at]
        if "patient" in term.roles:
            self._pass_patient(at)
        elif "preposition" in term.roles:
            self._pass_preposition(at)
        elif self._denies_rest_of_list(at):
            self.cue, self._is_closed = "denied", True
        else:
            self.pass_word(term.text)

    def _denies_rest_of_list(self, at: int) -> bool:
        """Whether the term is like that of "no change in vision or headache"."""
        is_no_change = self._terms[at].text.startswith("no change") and self._terms[at + 1].text == "in"
        return is_no_change and self.is_listed and not self._is_closed

    def _pass_cue(self, at: int) -> None:
        roles = self._terms[at].roles
        if "hypothetical" not in roles and not self._is_closed and self._reaches(at):
            self.cue = next(role for role in _PRECEDENCE if role in roles)
            self._is_closed = True
            if self.is_listed and self._may_open_history(at):
                self.cue = "uncertain"

    def _may_open_history(self, at: int) -> bool:
        """Whether a list after a cue may turn to what the patient has: "no CAD, history of gout"."""
        between = self._terms[at : self._finding]
        first = next((position for position, term in enumerate(between) if term.text.endswith(_HISTORY)), 0)
        return first > 0 and between[first - 1].text == "," and not self._list_goes_on(at)

    def _pass_separator(self, at: int) -> None:
        text, following = self._terms[at].text, self._terms[at + 1]
        self.is_listed = True
        if text in ("or", "nor") and "verb" in following.roles:  # "does not smoke or consume alcohol"
            self._past_verb = False
        if self._past_verb or (text == "," and following.text == "and" and self._has_own_verb()):
            self._is_closed = True

    def _pass_patient(self, at: int) -> None:
        text = self._terms[at].text
        if "patient" not in text:
            self._is_fact = True
        if self._terms[at - 1].text not in ("that", "the", "did", "does"):
            self._is_closed = True

    def _pass_preposition(self, at: int) -> None:
        """A finding after a preposition is not what is denied: "no treatment for diabetes"."""
        text, previous = self._terms[at].text, self._terms[at - 1]
        self.is_governed = True
        if self.is_listed:
            closes = text == "with" and self._opens_list(at)
        else:
            closes = "denied" not in previous.roles or " " in text  # but "not on insulin" denies it
        if closes:
            self._is_closed = True

    def _opens_list(self, at: int) -> bool:
        """Whether a "with" starts a list of its own: "no distress, with fever and cough"."""
        previous, following = self._terms[at - 1], self._terms[at + 1]
        if previous.text in (",", "and"):
            return True
        return "finding" not in previous.roles and "finding" in following.roles

    def _has_own_verb(self) -> bool:
        following = self._terms[self._finding + 1]
        return "verb" in following.roles and following.text not in _PARTICIPLES

    def _hypothetical_reaches(self, at: int) -> bool:
        term = self._terms[at]
        if term.text.startswith(_CONDITIONS):
            return True
        if self._is_closed or self._past_verb:
            return False
        if "short" in term.roles:
            return self._is_in_first_item(at)
        return self._terms[at + 1].text not in (",", "and")

    def _is_in_first_item(self, at: int) -> bool:
        """Whether the finding follows a cue directly, or as the "vomiting" of "prn nausea or vomiting"."""
        between = self._terms[at + 1 : self._finding]
        return not between or (len(between) == 2 and between[1].text in ("or", "/", "and"))

    def _reaches(self, at: int) -> bool:
        """Whether the cue at a position reaches the finding."""
        cue = self._terms[at]
        if "short" in cue.roles:
            return self._short_cue_reaches(at)
        if self._points_elsewhere(at) or self._stays_in_its_item(at):
            return False
        between = [term.text for term in self._terms[at + 1 : self._finding]]
        if "former" in cue.roles:
            reach = 1 if self.is_listed else _REACH_OF_FORMER
            return "denied" not in self._terms[at - 1].roles and self._n_words <= reach
        if "hedge" in cue.roles:
            return self._n_words <= _REACH_OF_HEDGE and "," not in between and "and" not in between
        if cue.text in _NEGATED_VERBS or cue.text.endswith(_CONTRACTIONS):
            return self._negated_verb_reaches(at, between)
        return self._list_stays_denied(at)

    def _short_cue_reaches(self, at: int) -> bool:
        text = self._terms[at].text
        ends_question = text == "?" and self._sentence.touches(at) and self._terms[at - 1].text.isalpha()
        reach = 1 if text in ("former", "ex", "absent", "no ( t )") else 0
        return not ends_question and not self.is_listed and self._n_words <= reach

    def _points_elsewhere(self, at: int) -> bool:
        """Whether a cue answers the question before it, ends its clause, or qualifies its own subject."""
        cue, previous, following = self._terms[at], self._terms[at - 1].text, self._terms[at + 1].text
        may_answer = previous in ASKING and "answer_no" in cue.roles and at > 1 and following != ":"
        if may_answer and closes_answer(self._sentence, at):
            return True
        if following in (",", "and") and cue.text not in ("denies", "denied"):
            return True
        return "denied_after" in cue.roles and previous in _COPULAS and following not in ("to have", "to be")

    def _stays_in_its_item(self, at: int) -> bool:
        """Whether a cue qualifies one condition of a list, as in "AF not on warfarin, gout, asthma"."""
        terms = self._terms
        between = [term.text for term in terms[at : self._finding]]
        if "," not in between or not is_lasting(terms[self._finding]):
            return False
        if self._list_goes_on(at) or any(map(is_lasting, terms[at : at + between.index(",")])):
            return False
        if terms[at].text == "not" and terms[at + 1].text in ("on", "currently on"):
            return True
        qualifies = terms[at].text in ("without", "w / o", "not") or terms[at - 1].text == "with"
        return qualifies and has_role(self._sentence.before(at, 2), "finding")

    def _negated_verb_reaches(self, at: int, between: list[str]) -> bool:
        following = self._terms[at + 1]
        # "Not eating" denies a verb of its own, and "not have" denies what it governs.
        has_own_verb = not following.roles & {"verb", "neutral", "finding"} or following.text.startswith(
            "on "
        )
        if "and" in between and (has_own_verb or self._has_own_verb()):
            return False
        is_participle = following.text.endswith(("ing", "ed"))
        if is_participle and has_own_verb and "," in between:  # "not eating, vomiting"
            return self._list_goes_on(at)
        return not has_own_verb or self._n_words <= _REACH_OF_NEGATED_VERB

    def _list_stays_denied(self, at: int) -> bool:
        """After "no X,", an item that says more than a name is a finding, unless "or" carries the list on."""
        between = self._terms[at + 1 : self._finding]
        affirmed = any(
            mark.text in (",", "and") and "affirming" in word.roles for mark, word in pairwise(between)
        )
        commas = [position for position in range(at, self._finding) if self._terms[position].text == ","]
        if commas and _is_statement(self._sentence, commas[-1] + 1, self._finding):
            affirmed = True
        return not affirmed or self._list_goes_on(at)

    def _list_goes_on(self, at: int) -> bool:
        """Whether an "or" shows that all the items after a cue are under it."""
        return has_text(self._terms[at : self._finding + _REST_OF_LIST], ("or", "nor"))
