"""Looking around a term of a sentence."""

import re
from collections.abc import Collection, Iterable, Iterator

from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._notes._terms import Sentence, Term

OPENING_BRACKETS = ("(", "[")
CLOSING_BRACKETS = (")", "]")

# These limits are in terms. They keep the time linear in a sentence's length.
_FURTHEST_BACK = 120
_LONGEST_BRACKETS = 40
_LONGEST_PHRASE = 8  # on either side of a term

_PASSING = ("symptoms", "signs", "habits", "medications")
_WORD = re.compile(r"[a-z]+")


def has_text(terms: Iterable[Term], texts: Collection[str]) -> bool:
    """Whether any of the terms is one of these words or phrases."""
    return any(term.text in texts for term in terms)


def has_role(terms: Iterable[Term], role: str) -> bool:
    """Whether any of the terms has a role."""
    return any(role in term.roles for term in terms)


def has_quantity(terms: Iterable[Term]) -> bool:
    return any(term.quantity for term in terms)


def groups_of(term: Term) -> set[str | None]:
    """The vocabulary's groups of all that a term names."""
    concepts = vocabulary()
    return {concepts[name].group for name in term.concepts if name in concepts}


def is_lasting(term: Term) -> bool:
    """Whether a term names a condition, and not a symptom, a sign, a habit or a drug."""
    groups = groups_of(term)
    return "finding" in term.roles and bool(groups) and groups.isdisjoint(_PASSING)


def leftwards(sentence: Sentence, at: int) -> Iterator[tuple[int, Term]]:
    """The terms before a position, nearest first, without what is in closed brackets."""
    terms = sentence.terms
    depth = 0
    for position in range(at - 1, max(at - _FURTHEST_BACK, 0) - 1, -1):
        term = terms[position]
        if term.text in CLOSING_BRACKETS:
            # The bracket of "1)" closes nothing.
            depth += has_text(sentence.before(position, _LONGEST_BRACKETS), OPENING_BRACKETS)
        elif not depth:
            yield position, term
        elif term.text in OPENING_BRACKETS:
            depth -= 1


def after_brackets(sentence: Sentence, opening: int) -> int:
    """The position after the brackets that open at a position. An unclosed one stands alone."""
    depth = 0
    for position in range(opening, min(opening + _LONGEST_BRACKETS, len(sentence.terms) - 1)):
        text = sentence.terms[position].text
        if text in OPENING_BRACKETS:
            depth += 1
        elif text in CLOSING_BRACKETS:
            depth -= 1
        if not depth:
            return position + 1
    return opening + 1


def words_between(sentence: Sentence, first: int, last: int) -> set[str]:
    """The words, in lower case, from one term to another."""
    return set(_WORD.findall(sentence.text[sentence.starts[first] : sentence.ends[last]].lower()))


def phrase_words(sentence: Sentence, at: int) -> set[str]:
    """The words of the phrase around a term."""
    return words_between(sentence, phrase_edge(sentence, at, -1), phrase_edge(sentence, at, 1))


def phrase_edge(sentence: Sentence, at: int, step: int) -> int:
    """The last position, going one way from a term, that is still in its phrase."""
    edge = at
    while abs(edge - at) < _LONGEST_PHRASE:
        term = sentence.terms[edge + step]
        if term.text in ("", ",", ":", "with") or "stop" in term.roles:
            break
        # A later "and" may join two sites: "infarcts in the left and right thalami".
        shares_site = sentence.term(edge + 3).text in ("of", "in")  # "oedema and redness of the nose"
        if term.text == "and" and (step < 0 or (edge == at and not shares_site)):
            break
        edge += step
    return edge
