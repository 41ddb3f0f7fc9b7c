"""A note's lines, and which of their breaks only wrap a sentence."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from skmedtx.text._notes._language._data import key_of
from skmedtx.text._notes._language._lexicon import Lexicon
from skmedtx.text._notes._layout._page import Piece
from skmedtx.text._notes._terms import DOUBTFUL_BREAK

# Widths, in characters.
_NARROWEST_PAGE = 30
_SHORTEST_FULL = 22  # a shorter line had room for almost any word
_WIDEST_PAGE = 135  # a longer line was never wrapped
_LONG_LINE = 55  # which may be wrapped whatever the other lines' lengths
_FULL = 0.85  # of the page's width; editing and de-identification leave wrapped lines a little short
_SHORT = 0.6  # of the page's width
_LONGEST_LABEL = 40

_LINE = re.compile(r"\S(?:.*\S)?")
_BULLET = re.compile(r"[-*•·‣◦▪●○#>](?![>\d])(?! \d+[).,])|\[[ xX]?\]|[☐☑☒]")
_NUMBERED = re.compile(r"(\d\d?)[.)](?!\d)")
_LABEL = re.compile(r"(?:[A-Z][\w/&'()-]*(?: [\w/&'()-]+){0,4}|[a-z][\w/&]*) ?:(?!\d\d)")
_LAST_WORD = re.compile(r"(?:[^\W\d_]+|\S)$")
_LONE_VALUE = re.compile(r"[<>]?\d[\d.,/]*(?: ?[^\d\s.)]\S*){0,3}$")
_SENTENCE_END = re.compile(r"[.!?](?: |$)")
_ASKING = (":", "-", "?", "=", "|")


class Line(NamedTuple):
    """One line, with no space at either end."""

    pieces: Sequence[Piece]
    text: str
    gap: int  # the number of line breaks before it
    is_row: bool = False  # it belongs to a table, so it is whole


def split_lines(text: str) -> list[Line]:
    """The lines that have any text. In a double-spaced note, one blank line counts as none."""
    lines = []
    done = 0
    for match in _LINE.finditer(text):
        gap = text.count("\n", done, match.start())
        lines.append(Line([Piece(match[0], match.start())], match[0], gap))
        done = match.end()
    spacing = min((line.gap for line in lines[1:]), default=1)
    if spacing > 1:
        return [line._replace(gap=line.gap - spacing + 1) for line in lines]
    return lines


def unwrapped(lines: Sequence[Line], lexicon: Lexicon) -> Iterator[Piece]:
    """The lines, with a space in place of each break that the writer did not mean."""
    if not lines:
        return
    wrapping = _Wrapping(lines, lexicon)
    yield from lines[0].pieces
    is_wrapped = False
    for line, following in pairwise(lines):
        is_wrapped = wrapping.runs_on(line, following, in_paragraph=is_wrapped)
        between = wrapping.space(line, following) if is_wrapped else "\n" * min(following.gap, 2)
        yield Piece(between, following.pieces[0].origin - 1)
        yield from following.pieces


class _Wrapping:
    """How one note was wrapped, if it was."""

    def __init__(self, lines: Sequence[Line], lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        lengths = [len(line.text) for line in lines if len(line.text) <= _WIDEST_PAGE]
        self._width = max([_NARROWEST_PAGE, *lengths])
        cut_short = [line for line, following in pairwise(lines) if self._is_cut_short(line, following)]
        self._is_hard_wrapped = len(cut_short) > 1
        numbered = (_NUMBERED.match(line.text) for line in lines)
        self._item_numbers = {int(match[1]) for match in numbered if match}

    def runs_on(self, line: Line, following: Line, *, in_paragraph: bool) -> bool:
        """Whether a line's sentence goes on in the next. `in_paragraph` says that the last one did."""
        if line.is_row or following.is_row or self._is_item(following.text):
            return False
        if line.text.endswith((".", "!")):
            return self._is_full(line, following) and self._ends_in_abbreviation(line.text)
        if self._is_answered_below(line.text, following.text):
            return True
        if self._is_unfinished(line, following):
            return following.gap == 1 or following.text[0].islower()
        if self._splits_label(line, following):
            return True
        if following.gap > 1 or _LABEL.match(following.text) or self._is_heading(following.text):
            return False
        if in_paragraph and following.text[0].islower() and len(line.text) >= _NARROWEST_PAGE:
            return True
        return self._reads_on(line, following)

    def space(self, line: Line, following: Line) -> str:
        """What joins two lines. A short one that ends no sentence may be an item of a list after all."""
        is_short = len(following.text) < _SHORT * self._width and not _SENTENCE_END.search(following.text)
        return DOUBTFUL_BREAK if is_short and following.text[0].isalpha() else " "

    def _splits_label(self, line: Line, following: Line) -> bool:
        """Whether a break falls inside a label's name, as between "Blood" and "pressure:"."""
        rest = following.text.partition(" ")[0]
        if not rest.endswith(":") or not self._is_full(line, following):
            return False
        return "name" in self._lexicon.term_of(f"{line.text.rpartition(' ')[2]} {rest[:-1]}").roles

    def _reads_on(self, line: Line, following: Line) -> bool:
        """Whether the next line carries on a line that could also have ended where it does."""
        first_word = following.text.partition(" ")[0]
        if not first_word[0].isupper():
            return len(line.text) >= _LONG_LINE or self._is_full(line, following)
        if not self._is_full(line, following):
            return False
        # A capital may open the next item of a list, but a list's items are seldom sentences.
        ends_sentence = bool(_SENTENCE_END.search(following.text))
        if first_word.isupper():
            return self._is_hard_wrapped or ends_sentence
        return self._is_hard_wrapped and (ends_sentence or bool(_SENTENCE_END.search(line.text)))

    def _is_full(self, line: Line, following: Line) -> bool:
        """Whether the line had no room for the next word."""
        if not _SHORTEST_FULL <= len(line.text) <= _WIDEST_PAGE:
            return False
        next_word = following.text.partition(" ")[0]
        return len(line.text) + 1 + len(next_word) > _FULL * self._width

    def _is_cut_short(self, line: Line, following: Line) -> bool:
        if line.text.endswith((".", ":")) or _LABEL.match(following.text) or _BULLET.match(following.text):
            return False
        return self._is_full(line, following)

    def _is_item(self, text: str) -> bool:
        """Whether a line opens with a bullet, or with a number that counts and is not a value."""
        numbered = _NUMBERED.match(text)
        if numbered:
            number = int(numbered[1])
            return number == 1 or not self._item_numbers.isdisjoint([number - 1, number + 1])
        return bool(_BULLET.match(text))

    def _is_heading(self, text: str) -> bool:
        if len(text) > _LONGEST_LABEL or not text[0].isupper():
            return False
        return key_of(text.rstrip(":")) in self._lexicon.headings

    def _roles_of_last_word(self, text: str) -> frozenset[str]:
        match = _LAST_WORD.search(text[-_LONGEST_LABEL:].rpartition(" ")[2])
        return self._lexicon.term_of(match[0].lower()).roles if match else frozenset()

    def _ends_in_abbreviation(self, text: str) -> bool:
        return not self._roles_of_last_word(text[:-1]).isdisjoint(["title", "abbreviation"])

    def _is_answered_below(self, text: str, below: str) -> bool:
        """Whether a label has its answer on the next line: "Weight:" above "81 kg"."""
        if max(len(text), len(below)) > _LONGEST_LABEL or self._is_heading(text):
            return False
        asks = text.endswith((":", "?"))
        if _LONE_VALUE.match(below):
            return asks or "measure" in self._lexicon.term_of(text).roles
        roles = self._lexicon.term_of(below.rstrip(".").lower()).roles
        is_answer = any(role.startswith("answer") for role in roles)
        return is_answer and (asks or "finding" in self._lexicon.term_of(text).roles)

    def _is_unfinished(self, line: Line, following: Line) -> bool:
        """Whether the line ends with a word that can't end a sentence."""
        roles = self._roles_of_last_word(line.text)
        if "unfinished" not in roles:
            return False
        if "answer_no" not in roles and not line.text.endswith("A"):
            return not (line.text.endswith(",") and _LABEL.match(following.text))
        # "No" may be an answer, and "A" a kind of vitamin or hepatitis.
        rest = line.text.rpartition(" ")[0]
        if not rest or rest.endswith(_ASKING) or _LABEL.match(following.text):
            return False
        return following.text[0].islower() or self._is_full(line, following)
