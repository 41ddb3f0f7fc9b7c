"""Cutting a laid-out note into sentences."""

from collections.abc import Iterator
from itertools import compress, count

from skmedtx.text._notes._language._lexicon import BREAKS, Word
from skmedtx.text._notes._layout._headings import heading_before
from skmedtx.text._notes._note import LINE_BREAKS, Note, Span

_LONGEST_SENTENCE = 400  # tokens; a longer one is read in parts
_LONGEST_ITEM = 50  # tokens of one item of a list
_LONGEST_INITIALS = 3  # letters on either side of a stop that may lie inside an abbreviation


def sentences(note: Note) -> list[Span]:
    """Every sentence, with the fields that it may speak of."""
    found: list[Span] = []
    for span in _stretches(note):
        if span.end - span.start > _LONGEST_SENTENCE:
            found += _parts(note, span)
        elif span.end > span.start:
            found.append(span)
    return found


def _stretches(note: Note) -> Iterator[Span]:
    """What lies between each two ends of a sentence, which may be nothing."""
    words = note.words
    start = 0
    fields: set[str] = set()
    # Only the marked tokens are looked at, which are a small share of all.
    for token in compress(count(), [word.marked for word in words]):
        norm = note.norms[token]
        if norm not in BREAKS:
            _add_fields(words, token, fields)
        elif norm == ":":
            heading = heading_before(note, start, token)
            yield Span(start, heading, set(fields))
            start = heading
        elif norm in LINE_BREAKS or _ends_sentence(note, token):
            yield Span(start, token, fields)
            start = token + 1
            fields = set()
    yield Span(start, len(words), fields)


def _add_fields(words: list[Word], token: int, fields: set[str]) -> None:
    """Add the fields whose names may start at a token."""
    word = words[token]
    fields |= word.fields
    if not word.fields_by_next:
        return
    for following in words[token + 1 : token + 3]:
        if following.key in word.fields_by_next:
            fields |= word.fields_by_next[following.key]
        if following.key != "-":  # which is as good as a space
            break


def _parts(note: Note, sentence: Span) -> Iterator[Span]:
    """The parts of a very long sentence."""
    start = sentence.start
    while sentence.end - start > _LONGEST_SENTENCE:
        # Cut between two items of a list, and so not between a name and its value.
        limit = start + _LONGEST_SENTENCE
        separators = (at for at in range(limit, limit - _LONGEST_ITEM, -1) if note.norms[at] in (",", ";"))
        cut = next(separators, limit)
        yield Span(start, cut, sentence.fields)
        start = cut
    yield Span(start, sentence.end, sentence.fields)


def _ends_sentence(note: Note, stop: int) -> bool:
    """Whether a full stop or an exclamation mark ends a sentence."""
    if stop + 1 == len(note.norms) or note.norms[stop + 1] in LINE_BREAKS:
        return True
    before = note.words[stop - 1]
    following = note.written[stop + 1]
    is_spaced = note.starts[stop + 1] > note.starts[stop] + 1
    opens_sentence = following[0].isupper() and len(following) > 1
    if "title" in before.term.roles:
        return note.written[stop - 1] == "ms"  # milliseconds
    if "abbreviation" in before.term.roles:
        return opens_sentence and is_spaced
    if following[0].isdecimal():  # "Temp. 38.2" and "creatinine .9" go on
        is_label = before.key in note.lexicon.measure_ends and "boolean" not in before.term.roles
        return is_spaced and not is_label
    if is_spaced or opens_sentence:
        return True
    if following.isalnum():  # "no fever.cough for days", but not "b.i.d"
        return min(len(before.key), len(following)) > _LONGEST_INITIALS
    return following not in ",/"
