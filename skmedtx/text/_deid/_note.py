"""One text as the finders see it: its tokens, the listed phrases in it, and what has been hidden so far."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Set
from functools import cached_property
from itertools import chain, compress, count
from typing import NamedTuple

from skmedtx.text._deid._lexicon import NOT_A_WORD, Labels, Lexicon, Phrases, Usage
from skmedtx.text._deid._lists import LISTS, fold
from skmedtx.text._tokens import tokenize

BREAKS = frozenset({"\n", "\n\n"})
PLACE_KINDS = ("PLACE", "INSTITUTION")
WORD_KINDS = ("NAME", *PLACE_KINDS)

_OPENERS = BREAKS | set('.!?:;•*->"|')  # a capital after one of these may only open a sentence
_STARTS_WITH_DIGIT = re.compile(r"\d")
_PHRASE_MARKS = frozenset("-'/.")  # which may stand between the words of a phrase
_LONGEST_SHORT_FORM = 3  # letters, as in "St." and "Med."
_SHORTHAND = (LISTS["shorthand"] | {"w", "x", "q"}) - LISTS["prose"]
_SHORTHAND_OF_ANY_TEXT = 1  # words
_MARGIN = 16  # line breaks after the last token, so that finders may look past either end

# One character for one, so that offsets hold.
_PLAIN = {
    **dict.fromkeys("‐‑‒–—―−\u00ad", "-"),
    **dict.fromkeys("‘’′´", "'"),
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **{chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)},  # full-width forms
}
_UNPLAIN = re.compile(f"[{''.join(_PLAIN)}]")
# Read as spaces, so that "Dr.&nbsp;<b>Stone</b>" keeps its cue.
_INLINE_MARKUP = re.compile(r"&nbsp;|</?(?:b|i|u|em|strong|span)>")
# In "1/2/20,3/4/20" or a row of CSV, a comma between digits parts two numbers.
_LISTING_COMMA = re.compile(r",(?<=\d,)(?:(?<=\d{4},)|(?=\d{4}|\d{1,3}[-/]\d))")


class Span(NamedTuple):
    """An identifier, which is `text[start:end]`."""

    start: int
    end: int
    kind: str


class Phrase(NamedTuple):
    """Several tokens that some lists have as one entry."""

    start: int
    end: int
    labels: Labels


def positions(items: Iterable[object], wanted: Container) -> list[int]:
    """Where the wanted items are. It runs at the speed of C, which a loop over every token can't."""
    return list(compress(count(), map(wanted.__contains__, items)))


class Note:
    """A text and its tokens. `i`, `j` and `k` count tokens, and ranges of them are half-open."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        text = _INLINE_MARKUP.sub(lambda markup: " " * len(markup[0]), text)
        words, norms, starts = tokenize(_LISTING_COMMA.sub(";", text))
        if not text.isascii():
            text = _UNPLAIN.sub(lambda char: _PLAIN[char[0]], text)
            for i in positions(map(str.isascii, norms), {False}):
                norms[i] = fold(norms[i])
        self.text = text  # with plain dashes, quotes and spaces
        self.lexicon = lexicon
        self.size = len(words)
        self.words = words + ["\n"] * _MARGIN  # as written
        self.norms = norms + ["\n"] * _MARGIN  # folded
        self.starts = starts + [len(text) + 1] * _MARGIN
        self._uses: dict[str, list[int]] = defaultdict(list)  # each word's tokens
        for i, norm in enumerate(self.norms):
            self._uses[norm].append(i)
        self.vocabulary = dict(zip(self._uses, map(lexicon.word, self._uses), strict=True))
        self.numbers = set(filter(_STARTS_WITH_DIGIT.match, self._uses))  # the different ones
        self.entries = list(map(self.vocabulary.__getitem__, self.norms))

        self.spans: list[Span] = []
        self.kinds: dict[int, str] = {}  # of each hidden token
        self.medicine: Set[str] = frozenset()  # the words that a fitted corpus showed to be medicine

        self.phrases = list(self.matches(lexicon.phrases, self._possible_phrase_starts()))
        self._phrases_by_start: dict[int, list[Phrase]] = defaultdict(list)
        self._phrase_labels_by_end: dict[int, Labels] = defaultdict(frozenset)
        for phrase in self.phrases:
            self._phrases_by_start[phrase.start].append(phrase)
            self._phrase_labels_by_end[phrase.end] |= phrase.labels
        self._breaks = self.where(BREAKS)
        self._line_cases: dict[tuple[int, Callable], bool] = {}

    @cached_property
    def is_terse(self) -> bool:
        """Whether it is written as a shift note is, with more shorthand than the small words of prose."""
        return len(self.where(_SHORTHAND)) - len(self.where(LISTS["prose"])) > _SHORTHAND_OF_ANY_TEXT

    # Lists and phrases

    def _possible_phrase_starts(self) -> list[int]:
        """Most tokens that start a phrase are not followed by its second word, and this leaves them out."""
        starts = []
        openings, norms = self.lexicon.phrases.next, self.norms
        for first in filter(openings.__contains__, self._uses):
            seconds = openings[first].next
            for i in self._uses[first]:
                if norms[i + 1] in seconds or (norms[i + 1] in _PHRASE_MARKS and norms[i + 2] in seconds):
                    starts.append(i)
        return sorted(starts)

    def matches(self, phrases: Phrases, starts: Iterable[int]) -> Iterator[Phrase]:
        """The phrases at these tokens, read across hyphens, slashes, apostrophes and the dot of "St."."""
        for start in starts:
            node, j = phrases, start
            while self.norms[j] in node.next:
                node = node.next[self.norms[j]]
                j += 1
                if node.value:
                    yield Phrase(start, j, node.value)
                ends_sentence = self.norms[j] == "." and len(self.norms[j - 1]) > _LONGEST_SHORT_FORM
                if self.norms[j] in _PHRASE_MARKS and not ends_sentence:
                    j += 1

    def where(self, words: Set[str]) -> list[int]:
        """The tokens that are one of these words."""
        fewer, more = sorted((self._uses, words), key=len)
        present = filter(more.__contains__, fewer)
        return sorted(chain.from_iterable(map(self._uses.__getitem__, present)))

    def labels_from(self, i: int) -> Labels:
        """The lists that have token `i`, or a phrase that starts with it."""
        labels = self.entries[i].labels
        for phrase in self._phrases_by_start.get(i, ()):
            labels |= phrase.labels
        return labels

    def labels_before(self, i: int) -> Labels:
        """The lists that have the token before `i`, or a phrase that ends with it."""
        if i in self._phrase_labels_by_end:
            return self.entries[i - 1].labels | self._phrase_labels_by_end[i]
        return self.entries[i - 1].labels

    def phrase_end(self, label: str, i: int) -> int:
        """The end of a list's longest word or phrase that starts at `i`, or 0."""
        for phrase in reversed(self._phrases_by_start.get(i, ())):
            if label in phrase.labels:
                return phrase.end
        if label in self.entries[i].labels:
            return i + 1
        return 0

    # Tokens

    def end(self, i: int) -> int:
        """The offset after token `i`."""
        return self.starts[i] + len(self.words[i])

    def touches(self, i: int) -> bool:
        """Whether no space comes before token `i`."""
        return self.end(i - 1) == self.starts[i]

    def is_number(self, i: int) -> bool:
        return self.norms[i][:1].isdecimal()

    def is_word(self, i: int) -> bool:
        """Whether it is an English word or a letter."""
        return self.entries[i].usage is not Usage.NOT_A_WORD

    def is_content_word(self, i: int) -> bool:
        """Whether it is a word, and neither a function word nor a single letter."""
        return self.entries[i].usage not in (Usage.NOT_A_WORD, Usage.FUNCTION_WORD, Usage.LETTER)

    def skip(self, i: int, optional: Container[str]) -> int:
        """Token `i`, or the next if `i` is one of the optional ones."""
        return i + (self.norms[i] in optional)

    def skip_back(self, i: int, optional: Container[str]) -> int:
        """Token `i`, or the one before if `i` is one of the optional ones."""
        return i - (self.norms[i] in optional)

    def past_possessive(self, j: int) -> int:
        """The token after a possessive that starts at `j`, or else `j`."""
        if self.norms[j] != "'" or not self.touches(j):
            return j
        if self.norms[j + 1] == "s":
            return j + 2
        return j + self.norms[j - 1].endswith("s")

    def tokens_in(self, start: int, end: int) -> range:
        """The tokens that overlap these characters."""
        first = max(bisect_right(self.starts, start) - 1, 0)
        return range(first + (self.end(first) <= start), bisect_left(self.starts, end))

    def token_after(self, offset: int) -> int:
        """The first token that starts at or after this offset."""
        return bisect_left(self.starts, offset)

    # Capitals

    def is_capitalised(self, i: int) -> bool:
        """Whether it has a capital first, and is not all in capitals."""
        word = self.words[i]
        return word[0].isupper() and not word.isupper()

    def is_marked(self, i: int) -> bool:
        """Whether it is capitalised, and the start of a sentence doesn't explain that."""
        if not self.is_capitalised(i):
            return False
        before = self.norms[i - 1]
        return before not in _OPENERS or (before == "-" and self.touches(i - 1) and self.touches(i))

    def is_caseless(self, i: int) -> bool:
        """Whether it is written as its whole line is, in capitals or lower case, so its case says nothing."""
        word = self.words[i]
        if not word.isupper() and not word.islower():
            return False
        line = bisect_left(self._breaks, i)
        is_so_written = _is_in_capitals if word.isupper() else _is_in_lower_case
        if (line, is_so_written) not in self._line_cases:
            first = self._breaks[line - 1] + 1 if line else 0
            self._line_cases[line, is_so_written] = is_so_written(self.words[first : self._breaks[line]])
        return self._line_cases[line, is_so_written]

    # Hiding

    def hide(self, i: int, j: int, kind: str) -> None:
        """Hide a range of tokens."""
        self.hide_characters(self.starts[max(i, 0)], self.end(min(j, self.size) - 1), kind)

    def hide_characters(self, start: int, end: int, kind: str) -> None:
        self.spans.append(Span(start, end, kind))
        self.settle(start, end, kind)

    def settle(self, start: int, end: int, kind: str) -> None:
        """Mark these characters as dealt with. A date or a code is then no longer a word or a cue."""
        for i in self.tokens_in(start, end):
            self.kinds.setdefault(i, kind)
            if kind not in WORD_KINDS:
                self.entries[i] = NOT_A_WORD


def _is_in_capitals(line: list[str]) -> bool:
    return sum(map(str.isupper, line)) > sum(map(str.islower, line))


def _is_in_lower_case(line: list[str]) -> bool:
    """Whether a line is in lower case, but for abbreviations."""
    is_mixed = any(len(word) > 1 for word in filter(str.istitle, line))
    return not is_mixed and not _is_in_capitals(line)
