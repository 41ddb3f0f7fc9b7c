"""The cue after a finding, or after the list that it is in: "gout and asthma were ruled out"."""

from skmedtx.text._notes._context import OPENING_BRACKETS, after_brackets, has_text
from skmedtx.text._notes._findings._forms import ASKING
from skmedtx.text._notes._terms import Sentence

_ASSERTIONS = {
    "denied_after": "denied",
    "uncertain_after": "uncertain",
    "resolved_after": "resolved",
    "confirmed_after": "present",
    "planned_after": "hypothetical",
}
# The first half of a cue that is split around its finding, as in "we ruled a stroke out".
_SPLIT_CUES = {
    "out": {"ruled": "denied", "rules": "denied", "rule": "uncertain", "ruling": "uncertain"},
    "up": {"gave": "former", "given": "former"},
}
_ENDS_NOUN_PHRASE = frozenset(["stop", "verb", "preposition", "patient", "denied"])
_AFTER_PREDICATE = frozenset(["preposition", "separator", "stop", "neutral"])
_UNKNOWN = ("unknown", "unclear", "uncertain", "not known")

# Distances, in terms.
_FURTHEST_CUE = 25
_FURTHEST_HALF = 6
_LONGEST_REMARK = 3  # in brackets, which are part of it: "(ruled out)"
_MOST_WORDS = 2  # that have no part in the scope


def cue_after(sentence: Sentence, at: int, is_object: bool) -> str | None:
    """The assertion of the cue that follows a term. A verb's object heads no list of subjects."""
    terms = sentence.terms
    start = at + 1
    if terms[start].text in _SPLIT_CUES and (split := _split_cue(sentence, at)):
        return split
    if terms[start].text == "-" and sentence.touches(start):
        start += 1
    is_topic = "hypothetical_after" in terms[start].roles  # as in "stroke protocol"
    search = _SearchRight(sentence, at, is_object)
    position = start
    while position < min(at + _FURTHEST_CUE, len(terms) - 1):
        term = terms[position]
        cue = _assertion_of(term.roles)
        if cue and search.points_back(position):
            is_negated = has_text(
                terms[at:position], ("cannot", "can ' t", "not")
            )  # "cannot be fully excluded"
            return "uncertain" if is_negated else cue
        if is_topic and term.text in ("positive", "reactive"):
            return None
        if term.text in OPENING_BRACKETS:
            position = _past_opening(sentence, position)
        elif search.passes(position):
            position += 1
        else:
            break
    return "hypothetical" if is_topic else None


def _assertion_of(roles: frozenset[str]) -> str | None:
    if roles.isdisjoint(_ASSERTIONS):
        return None
    return next(said for role, said in _ASSERTIONS.items() if role in roles)


def _split_cue(sentence: Sentence, at: int) -> str | None:
    first_halves = _SPLIT_CUES[sentence.terms[at + 1].text]
    before = sentence.before(at, _FURTHEST_HALF)
    return next((first_halves[term.text] for term in before if term.text in first_halves), None)


def _past_opening(sentence: Sentence, opening: int) -> int:
    """The position inside brackets that hold only a cue, or else the one after them."""
    closed = after_brackets(sentence, opening)
    holds_cue = closed <= opening + _LONGEST_REMARK and _assertion_of(sentence.terms[opening + 1].roles)
    return opening + 1 if holds_cue else closed


class _SearchRight:
    """What lies between a finding and the place that a walk to its right has reached."""

    def __init__(self, sentence: Sentence, finding: int, is_object: bool) -> None:
        self._sentence = sentence
        self._terms = sentence.terms
        self._finding = finding
        self._is_object = is_object
        self._is_listed = False
        self._in_predicate = False
        self._n_words = 0

    def passes(self, at: int) -> bool:
        """Take one term, and say whether a cue beyond it could still be about the finding."""
        term = self._terms[at]
        if "auxiliary" in term.roles or term.text in (":", "-"):
            return self._passes_auxiliary(at)
        if "separator" in term.roles:
            return self._passes_separator(at)
        if term.text in ("which", "since") or "neutral" in term.roles:
            return True
        if self._in_predicate:
            return term.text.endswith("ly")
        self._n_words += 1
        return term.roles.isdisjoint(_ENDS_NOUN_PHRASE) and self._n_words <= _MOST_WORDS

    def _passes_auxiliary(self, at: int) -> bool:
        self._in_predicate = True
        is_singular = self._terms[at].text in ("is", "was", "has")
        # A singular verb is about a list's last item only.
        return not (self._is_listed and is_singular) or has_text(self._terms[self._finding : at], ("or",))

    def _passes_separator(self, at: int) -> bool:
        following = self._terms[at + 1]
        is_remark = "resolved_after" in following.roles or following.text.endswith("status unknown")
        if following.text in ("which", "now") or (is_remark and not self._terms[at + 2].text.isalpha()):
            self._in_predicate = True
            return True
        if self._is_object or self._in_predicate:
            return False
        self._is_listed, self._n_words = True, 0
        return True

    def points_back(self, at: int) -> bool:
        """Whether a cue that could qualify what follows it qualifies the finding."""
        text, previous, following = self._terms[at].text, self._terms[at - 1], self._terms[at + 1]
        ends_clause = not following.text.isalpha() or not following.roles.isdisjoint(_AFTER_PREDICATE)
        if text in ("versus", "vs", "( - )", "free"):
            return self._adjoining_cue_points_back(at, ends_clause)
        if not self._in_predicate and (self._is_listed or "separator" in previous.roles):
            return False
        if text == "considered":
            return following.text not in ("to", "to be", "as", "secondary to", "due to")
        if text in _UNKNOWN:
            return not following.text.isalpha()
        return ends_clause or (self._in_predicate and previous.text not in ASKING)

    def _adjoining_cue_points_back(self, at: int, ends_clause: bool) -> bool:
        text, distance = self._terms[at].text, at - self._finding
        if text == "free":  # "pain free", "pain-free"
            return distance <= 2 and not self._is_listed and (ends_clause or self._sentence.touches(at))
        return distance == 1 and (text != "( - )" or "finding" not in self._terms[at + 1].roles)
