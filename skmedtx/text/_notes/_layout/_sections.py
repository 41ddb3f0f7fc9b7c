"""Which section each sentence is in, and what its surroundings make of it."""

from collections.abc import Iterator
from itertools import takewhile

from skmedtx.text._notes._layout._headings import Heading, heading_of
from skmedtx.text._notes._layout._sentences import sentences
from skmedtx.text._notes._note import BULLETS, LINE_BREAKS, Note, Span
from skmedtx.text._notes._numbers._occasions import PRESENT, tells_of_past

# The sections that change how their sentences are read.
_CONTEXTS = ("family_history", "specimen", "medications", "allergies", "differential", "precautions")
_FLUIDS = frozenset(["csf", "cerebrospinal", "puncture", "thoracentesis", "paracentesis", "urinalysis"])
_DONE_WITH_FLUID = frozenset(["serum", "blood", "normal", "negative", "unremarkable"])
_HARMS = frozenset(["risks", "complications", "effects", "consent"])
_POINTING_BACK = ("these", "those", "including", "specifically")
# The openings of a sentence after which a pronoun can't be the patient.
_ANTECEDENTS = {
    "she": {("his", person) for person in ("mother", "sister", "wife", "daughter", "aunt", "grandmother")},
    "he": {("her", person) for person in ("father", "brother", "husband", "son", "uncle", "grandfather")},
}

# Lengths, in tokens.
_LONGEST_LEAD = 30
_LONGEST_RESULT = 25  # a longer sentence is prose, and no line of a specimen's results
_LONGEST_LABEL = 4
_LONGEST_DATED_LABEL = 10
_OPENING = 3
_CLOSING = 6


def spans(note: Note) -> Iterator[Span]:
    """Every sentence, with its sections, its context and the line that introduces its list."""
    return map(_Outline(note).place, sentences(note))


class _Outline:
    """Where in a note the reader is, as it goes from one sentence to the next."""

    def __init__(self, note: Note) -> None:
        self._note = note
        self._major: frozenset[str] = frozenset()  # the sections of the last heading in capitals
        self._sections: frozenset[str] = frozenset()
        self._context = ""
        self._is_inline = False  # the last heading has text after it on its line
        self._lead: tuple[int, int] | None = None
        self._is_of_past = False
        self._previous = (0, 0)  # the tokens of the sentence before

    def place(self, span: Span) -> Span:
        """Fill in what surrounds the next sentence, and leave its heading out of it."""
        note = self._note
        start, end = span.start, span.end
        heading = heading_of(note, start, end)
        if heading or self._is_of_past or ":" in note.norms[start : min(start + _LONGEST_DATED_LABEL, end)]:
            span.is_of_past = self._is_of_past = self._lies_in_past(span, heading)
        if heading:
            self._enter(heading, span)
            span.start = heading.end
        elif self._context and self._leaves_context(span):
            self._context = ""
        if self._lead and not self._is_item(span):
            self._lead = None
        span.sections, span.context, span.lead = self._sections, self._context, self._lead
        if span.fields and not (span.context or heading):
            span.context = self._carried_over(start)
        if note.norms[end - 1] == ":" and not heading:
            self._lead = max(start, end - _LONGEST_LEAD), end
        self._previous = start, end
        return span

    def _enter(self, heading: Heading, span: Span) -> None:
        note = self._note
        self._is_inline = heading.end < span.end
        has_own_line = not self._is_inline and note.norm(span.start - 1) in LINE_BREAKS
        written = note.text[note.starts[span.start] : note.end(span.end - 1)]
        # A heading in capitals on its own line holds any lesser ones, such as "Labs:" in a plan.
        if has_own_line and written.isupper() and "specimen" not in heading.sections:
            self._major = heading.sections
        self._sections = self._major | heading.sections
        self._context = next((name for name in _CONTEXTS if name in heading.sections), "")
        self._lead = None

    def _lies_in_past(self, span: Span, heading: Heading | None) -> bool:
        """Whether a sentence opens or carries on a paragraph such as "Previous results:" or the history."""
        note = self._note
        opening = note.words[span.start : min(span.start + _LONGEST_DATED_LABEL, span.end)]
        label = list(takewhile(lambda word: word.key != ":", opening))
        roles = {role for word in label for role in word.term.roles}
        if not roles.isdisjoint(PRESENT):
            return False
        if heading:
            return "past_history" in heading.sections
        is_title = len(label) < len(opening) and "name" not in roles
        if is_title and ("earlier_value" in roles or tells_of_past(" ".join(word.key for word in label))):
            return True
        return self._is_of_past and not is_title and note.norm(span.start - 1) != "\n\n"

    def _is_item(self, span: Span) -> bool:
        """Whether a sentence is an item of a list: marked as one, or a few words on their own line."""
        first = self._note.norm(span.start)
        if first in BULLETS or first.isdecimal():
            return True
        return self._note.norm(span.start - 1) == "\n" and span.end - span.start <= _LONGEST_LABEL

    def _leaves_context(self, span: Span) -> bool:
        """Whether a sentence is outside the section before it, though no known heading says so."""
        note = self._note
        is_specimen = self._context == "specimen"
        if note.norm(span.start - 1) == "\n\n" and (self._is_inline or is_specimen):
            return True
        if is_specimen and span.end - span.start > _LONGEST_RESULT:
            return True
        opening = note.words[span.start : min(span.start + _OPENING, span.end)]
        roles = {role for word in opening for role in word.term.roles}
        if roles & {"relative", "family"}:
            return False
        is_of_patient = "patient" in roles or note.norms[span.start] in ("on", "his", "her")
        if is_of_patient and (self._is_inline or self._context != "family_history"):
            return True
        return not self._opens_with_name(span) and self._has_unknown_heading(span)

    def _opens_with_name(self, span: Span) -> bool:
        """Whether a sentence's label is a name, as in the "Aspirin: hives" of a list of allergies."""
        opening = self._note.words[span.start : min(span.start + _OPENING, span.end)]
        return any("name" in word.term.roles for word in takewhile(lambda word: word.key != ":", opening))

    def _has_unknown_heading(self, span: Span) -> bool:
        note = self._note
        preceding = note.norm(span.start - 1)
        in_capitals = note.written[span.start].isupper()
        if ":" in note.norms[span.start + 1 : min(span.start + 1 + _LONGEST_LABEL, span.end)]:
            return self._is_inline or (in_capitals and preceding in LINE_BREAKS)
        return preceding == "\n\n" and in_capitals and span.end - span.start <= _LONGEST_LABEL

    def _carried_over(self, start: int) -> str:
        """What the sentence before makes of the one that starts at a token."""
        note = self._note
        if note.norm(start - 1) == "\n\n":
            return ""
        first, end = self._previous
        previous = note.norms[first:end]
        if not _FLUIDS.isdisjoint(previous) and _DONE_WITH_FLUID.isdisjoint(previous[-_CLOSING:]):
            return "specimen"
        if note.norms[start] in _POINTING_BACK and not _HARMS.isdisjoint(previous):
            return "precautions"  # "The risks were explained. These include stroke."
        if tuple(previous[:2]) in _ANTECEDENTS.get(
            note.norms[start], ()
        ):  # "His mother is 70. She has gout."
            opening = note.words[first : first + _LONGEST_LABEL]
            if not any("telling" in word.term.roles for word in opening):
                return "family_history"
        return ""
