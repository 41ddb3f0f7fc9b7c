"""Ward abbreviations, and the context that those with two meanings need."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from skmedtx.clinical._field import Field
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.text._notes._context import groups_of
from skmedtx.text._notes._language._data import builtin, text_of
from skmedtx.text._notes._terms import Sentence, Term

_CONTEXT = 8  # terms on either side of an abbreviation


class Abbreviation(NamedTuple):
    """An entry of abbreviations.toml, whose head explains the parts."""

    written: list[str]
    means: list[str]
    needs: frozenset[str]
    unless: frozenset[str]
    not_after: frozenset[str]


@cache
def abbreviations() -> list[Abbreviation]:
    return [
        Abbreviation(
            entry["written"],
            entry["means"],
            _clues(entry.get("needs", [])),
            _clues(entry.get("unless", [])),
            _clues(entry.get("not_after", [])),
        )
        for entry in builtin("abbreviations")["abbreviation"]
    ]


def _clues(phrases: list[str]) -> frozenset[str]:
    return frozenset(phrase if phrase.startswith("<") else text_of(phrase) for phrase in phrases)


@cache
def _ambiguous() -> dict[str, list[Abbreviation]]:
    """The entries that depend on their context, by the text of their term."""
    by_text = defaultdict(list)
    for entry in abbreviations():
        if entry.needs or entry.unless or entry.not_after:
            for written in entry.written:
                by_text[text_of(written)].append(entry)
    return dict(by_text)


def fits_context(sentence: Sentence, at: int, field: Field) -> bool:
    """Whether the name at a position has, here, the meaning that links it to the field."""
    entries = _ambiguous().get(sentence.terms[at].text)
    if not entries:
        return True
    # A number goes by its own entry. A finding may be a broader one than the entry names.
    own = [entry for entry in entries if field.concept in entry.means]
    if not own and field.type != "number":
        own = [entry for entry in entries if vocabulary()[entry.means[0]].type != "number"]
    around = _context_of(sentence, at)
    just_before = _clues_of(sentence.terms[at - 1])
    return all(_fits(entry, around, just_before) for entry in own)


def _fits(entry: Abbreviation, around: set[str], just_before: set[str]) -> bool:
    if entry.unless & around or entry.not_after & just_before:
        return False
    return not entry.needs or bool(entry.needs & around)


def _context_of(sentence: Sentence, at: int) -> set[str]:
    clues = {f"<{section}>" for section in sentence.sections}
    for term in sentence.before(at, _CONTEXT) + sentence.after(at, _CONTEXT):
        clues |= _clues_of(term)
    return clues


def _clues_of(term: Term) -> set[str]:
    """A term's text and words, and in angle brackets its roles and the groups of its concepts."""
    if term.quantity:
        return {"<quantity>", term.text, term.quantity.spelling}
    return {term.text, *term.text.split(), *(f"<{kind}>" for kind in term.roles | groups_of(term))}
