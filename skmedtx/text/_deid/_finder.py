"""All the finders, in order. What an earlier one has hidden, a later one leaves alone."""

from collections.abc import Iterable, Mapping

from skmedtx.text._deid._addresses import hide_postal_codes, hide_streets
from skmedtx.text._deid._ages import hide_ages, hide_ages_after_names
from skmedtx.text._deid._codes import hide_codes
from skmedtx.text._deid._contacts import hide_contacts
from skmedtx.text._deid._corpus import MEDICINE
from skmedtx.text._deid._dates import hide_dates
from skmedtx.text._deid._fields import hide_fields, hide_hl7_fields
from skmedtx.text._deid._georgian import hide_georgian
from skmedtx.text._deid._languages import FOREIGN
from skmedtx.text._deid._mentions import hide_mentions, hide_repeats
from skmedtx.text._deid._model import by_shipped_models
from skmedtx.text._deid._month_day import hide_month_days
from skmedtx.text._deid._neighbours import hide_neighbours
from skmedtx.text._deid._note import WORD_KINDS, Note, Span
from skmedtx.text._deid._placeholders import PLACEHOLDER
from skmedtx.text._deid._quantities import numbers_to_examine
from skmedtx.text._deid._words import Candidate, hide_words


def hide_all(note: Note, learnt: Mapping[str, str]) -> list[Candidate]:
    """Hide a note's identifiers, and return the words that the model accepted.

    `learnt` has the note's words that the fitted corpus showed to be names or medicine.
    """
    numbers = hide_by_shape(note)
    hide_month_days(note, numbers, by_shipped_models)
    hide_by_label(note, numbers)

    note.medicine = {norm for norm, kind in learnt.items() if kind == MEDICINE}
    accepted = hide_words(note, by_shipped_models)
    hide_neighbours(note, hidden_words(note), by_shipped_models)
    hide_repeats(note)
    _hide_trailing_numbers(note)

    # Learnt names come last, so that a note in which they are all hidden already stays as it is.
    if mentions := hide_mentions(note, {norm: kind for norm, kind in learnt.items() if kind != MEDICINE}):
        hide_neighbours(note, mentions, by_shipped_models)
        hide_repeats(note)
        _hide_trailing_numbers(note)
    return accepted


def _hide_trailing_numbers(note: Note) -> None:
    """Hide the numbers that only a hidden place or name before them gives away."""
    hide_postal_codes(note)
    hide_ages_after_names(note)


def hide_by_shape(note: Note) -> list[int]:
    """Hide what its form alone gives away, and return the numbers that other finders should examine."""
    for placeholder in PLACEHOLDER.finditer(note.text):
        note.settle(*placeholder.span(), "")
    hide_hl7_fields(note)
    numbers = numbers_to_examine(note)
    hide_contacts(note, numbers)
    hide_dates(note, numbers)
    hide_streets(note, numbers)
    return numbers


def hide_by_label(note: Note, numbers: list[int]) -> None:
    """Hide what a label or a fixed layout gives away."""
    hide_ages(note, numbers)
    hide_georgian(note)
    hide_codes(note, numbers)
    hide_fields(note)


def hidden_words(note: Note) -> list[int]:
    """The tokens that are hidden as words of a person's or a place's name."""
    return sorted(i for i, kind in note.kinds.items() if kind in WORD_KINDS and note.is_word(i))


def merge(text: str, spans: Iterable[Span]) -> list[Span]:
    """Join spans that overlap, and the words of one name. The result is in order."""
    merged: list[Span] = []
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if merged and _continues(text, merged[-1], span):
            last = merged.pop()
            span = Span(last.start, max(last.end, span.end), _joint_kind(last.kind, span.kind))
        merged.append(span)
    return merged


def _continues(text: str, last: Span, span: Span) -> bool:
    if span.start < last.end:
        return True
    return last.kind in WORD_KINDS and span.kind in WORD_KINDS and text[last.end : span.start] in (" ", "-")


def _joint_kind(first: str, second: str) -> str:
    """The first span gives the kind, but a person's or a town's name can be part of an institution's."""
    if second == FOREIGN or (first in WORD_KINDS and second == "INSTITUTION"):
        return second
    return first
