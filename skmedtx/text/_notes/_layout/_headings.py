"""Finding the headings of a note's sections."""

from typing import NamedTuple

from skmedtx.text._notes._note import BULLETS, LINE_BREAKS, Note

_LONGEST_HEADING = 7  # tokens
_LONGEST_ORNAMENT = 10  # tokens, such as the signs of "== Plan =="
_BEFORE_HEADING = BULLETS | set("=[_")
_AFTER_HEADING = frozenset(":-*]=")
# Any label with one of these words opens the allergies, whatever else it says: "Allergies (verified):".
_ALLERGY_WORDS = frozenset(["allergies", "allergy", "intolerances", "intolerance", "adr", "adrs"])
_MEDICATION_WORDS = frozenset(["medications", "meds", "medicines"])  # and one that ends so, the medications
_TEST_RESULTS = frozenset(["answer_no", "answer_yes", "amount"])


class Heading(NamedTuple):
    sections: frozenset[str]  # that it opens
    end: int  # the token after it


def heading_of(note: Note, start: int, end: int) -> Heading | None:
    """The heading that the sentence between two tokens opens with, if it has one."""
    first = start
    while note.norms[first] in _BEFORE_HEADING and first < min(end - 1, start + _LONGEST_ORNAMENT):
        first += 1
    heading = None
    if note.words[first].key in note.lexicon.heading_starts:
        heading = _listed_heading(note, first, end)
    opening = note.norms[first : min(first + _LONGEST_HEADING + 1, end)]
    if heading is None and ":" in opening:
        heading = _telling_label(note, first, first + opening.index(":"))
    return heading


def _listed_heading(note: Note, first: int, end: int) -> Heading | None:
    """The longest heading of sections.toml that starts at a token."""
    furthest = min(first + _LONGEST_HEADING, end)
    if furthest < end and _AFTER_HEADING.isdisjoint(note.norms[first : furthest + 1]):
        return None
    for stop in range(furthest, first, -1):
        if not _closes_heading(note, stop, end):
            continue
        key = tuple(word.key for word in note.words[first:stop] if word.key != "-")
        sections = note.lexicon.headings.get(key)
        if not sections:
            continue
        while stop < end and note.norms[stop] in _AFTER_HEADING and not _is_sign(note, stop):
            stop += 1
        if key == ("blood",) and stop < end and note.words[stop].term.roles & _TEST_RESULTS:
            return None  # "Blood: trace" is a line of a urinalysis
        return Heading(frozenset(sections), stop)
    return None


def _closes_heading(note: Note, token: int, end: int) -> bool:
    mark = note.norm(token)
    if token == end:
        return mark in LINE_BREAKS
    is_hyphen = mark == "-" and note.touches(token) and token + 1 < end and note.touches(token + 1)
    return mark in _AFTER_HEADING and not is_hyphen


def _is_sign(note: Note, token: int) -> bool:
    """Whether a dash is that of "ROS: -fever"."""
    return note.norms[token - 1] == ":" and note.norms[token] == "-" and not note.touches(token)


def _telling_label(note: Note, first: int, colon: int) -> Heading | None:
    """The section that an unlisted label opens by one of its words: "Urine lytes:"."""
    words = note.words[first:colon]
    if not _ALLERGY_WORDS.isdisjoint(note.norms[first:colon]) and note.norms[first] != "no":
        return Heading(frozenset(["allergies"]), colon + 1)
    if not _MEDICATION_WORDS.isdisjoint(note.norms[colon - 1 : colon]) and note.norms[first] != "no":
        return Heading(frozenset(["medications"]), colon + 1)
    opens_list = note.norm(colon + 1) in LINE_BREAKS
    if opens_list and words and "specimen" in words[0].term.roles and "output" not in note.norms[first:colon]:
        return Heading(frozenset(["specimen"]), colon + 1)
    return None


def heading_before(note: Note, start: int, colon: int) -> int:
    """Where a heading starts that ends at this colon, in a text that has lost its line breaks.

    With no such heading, it is the start of the sentence.
    """
    for token in range(max(start, colon - _LONGEST_HEADING), colon):
        if note.words[token].key not in note.lexicon.heading_starts or not note.written[token][0].isupper():
            continue
        if tuple(word.key for word in note.words[token:colon]) in note.lexicon.headings:
            return start if _ends_longer_label(note, start, token) else token
    return start


def _ends_longer_label(note: Note, start: int, token: int) -> bool:
    """Whether a heading's words are only the end of a label: "Smoking History:", "Random Blood:"."""
    if "finding" in note.words[token - 1].term.roles and note.words[token].key == "history":
        return True
    if token - start == 2 and {note.norms[start], note.norms[token]} == {"family", "social"}:
        return True
    return note.written[token - 1][0].isupper() and not note.touches(token) and token - start <= 2
