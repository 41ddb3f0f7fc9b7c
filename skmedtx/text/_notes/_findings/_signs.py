"""Plus and minus signs on findings: "+cough, -fever" and "HTN+ DM-"."""

import re

from skmedtx.text._notes._context import groups_of
from skmedtx.text._notes._terms import Sentence

_PLUS_BEFORE_WORD = re.compile(r"(?<![\w+(/])\+ ?[^\W\d]")
_PLUS_OPENING_LINE = re.compile(r"^\+ ?[^\W\d]", re.MULTILINE)
_NEIGHBOURING_LINES = 120  # characters on either side
_ITEM_ENDS = ("", ",", ";", ")")


def sign(sentence: Sentence, at: int) -> str | None:
    """The assertion of a dash beside a finding, if it is a minus sign and no bullet or hyphen."""
    if sentence.terms[at + 1].text == "-" and _is_trailing_minus(sentence, at + 1):
        return "denied"
    if sentence.terms[at - 1].text == "-":
        return _leading_dash(sentence, at)
    return None


def _is_trailing_minus(sentence: Sentence, dash: int) -> bool:
    following = sentence.terms[dash + 1]
    if not sentence.touches(dash):
        return False
    if following.text in _ITEM_ENDS:
        return True
    # "CHF- ankle swelling" opens a remark, unless other findings there have signs too.
    n_signed = sum(
        term.text in ("+", "-") and sentence.touches(at) and "finding" in sentence.terms[at - 1].roles
        for at, term in enumerate(sentence.terms)
    )
    return "finding" in following.roles and not sentence.touches(dash + 1) and n_signed > 1


def _leading_dash(sentence: Sentence, at: int) -> str | None:
    dash = at - 1
    previous = sentence.terms[dash - 1]
    if dash == sentence.first and not _follows_heading(sentence, dash):
        return "denied" if _is_among_plus_lines(sentence, dash) else None
    if previous.text == "-" or (sentence.touches(dash) and previous.text not in (",", "/", ":", "(", ";")):
        return None
    has_plus = bool(_PLUS_BEFORE_WORD.search(sentence.text, sentence.starts[0], sentence.ends[-1]))
    if not sentence.touches(at):
        return "denied" if has_plus and previous.text in ("", ",", ";") else None
    if has_plus or not groups_of(sentence.terms[at]).isdisjoint(["symptoms", "signs", "habits"]):
        return "denied"
    # With no plus in sight, the dashes of "PMH: -HTN -DM" are bullets that have lost their lines.
    return None if "past_history" in sentence.sections else "uncertain"


def _follows_heading(sentence: Sentence, at: int) -> bool:
    start = sentence.starts[at]
    return sentence.text[max(start - 2, 0) : start] == ": "


def _is_among_plus_lines(sentence: Sentence, dash: int) -> bool:
    """Whether a dash that opens a sentence is in a list whose other items open with a plus."""
    start = sentence.starts[dash]
    near = max(start - _NEIGHBOURING_LINES, 0), start + _NEIGHBOURING_LINES
    opens_line = sentence.text[start - 1 : start] in ("", "\n")
    plus = _PLUS_OPENING_LINE if opens_line else _PLUS_BEFORE_WORD
    if plus.search(sentence.text, *near):
        return True
    return sentence.touches(dash + 1) and bool(
        _PLUS_BEFORE_WORD.search(sentence.text, start, sentence.ends[-1])
    )
