"""The tokeniser that all text steps share. It is one rule, and much faster than spaCy's many."""

import re
import unicodedata
from itertools import accumulate, islice
from typing import NamedTuple

_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_LINE_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_TOKEN = re.compile(
    rf"""(?![ ])(                                                # a space need try none of these
      [a-zA-Z]++(?![^\x00-\x7f])                                 # the quick case of a run of letters
    | [,.():;/%-]                                                # the quick case of the last line
    | [^\W\d_](?:[^\W\d_]++|[\u0300-\u036f{_INVISIBLE}])*        # a run of letters with their accents
    | \d+(?:[.,]\d+)*                                            # a number with its separators
    | [{_LINE_BREAKS}]\s*+
    | [^\s\x00\ud800-\udfff{_INVISIBLE}]                         # any other that can be seen and stored
    )""",
    re.VERBOSE,
)
_LOOK_ALIKES = str.maketrans(
    {
        **dict.fromkeys(_INVISIBLE, ""),
        **dict.fromkeys("‐‑‒–—―−", "-"),
        **dict.fromkeys("‘’‛′´`", "'"),
        **dict.fromkeys("“”„″", '"'),
        **dict.fromkeys("º˚", "°"),
        **dict.fromkeys("⁄∕", "/"),
    }
)
_MOST_WORDS = 80_000  # whose plain forms are remembered at once


class Tokens(NamedTuple):
    """A text's tokens as parallel lists. Token `i` is `text[starts[i] : starts[i] + len(words[i])]`."""

    words: list[str]  # as written
    norms: list[str]  # in lower case and NFKC, with plain dashes and quotes; a line break is "\n" or "\n\n"
    starts: list[int]


def plain_form(word: str) -> str:
    """A token as `Tokens.norms` has it."""
    if word.isspace():
        line_breaks = len(f"{word}.".splitlines()) - 1  # the dot makes a last line break count
        return "\n" * min(line_breaks, 2)
    return unicodedata.normalize("NFKC", word.translate(_LOOK_ALIKES)).lower()


class _Norms(dict[str, str]):
    """The plain form of each token that has been met."""

    def __missing__(self, word: str) -> str:
        if len(self) > _MOST_WORDS:
            self.clear()
        norm = self[word] = plain_form(word)
        return norm


_NORMS = _Norms()


def tokenize(text: str) -> Tokens:
    """Split a text into runs of letters, numbers, single marks and line breaks, in linear time.

    Spaces are dropped, and a blank line is one token. Any Unicode is safe.

    >>> tokenize("A 70-kg man; SpO2 97.5%\\n").norms
    ['a', '70', '-', 'kg', 'man', ';', 'spo', '2', '97.5', '%', '\\n']
    """
    words, starts = split_tokens(text)
    return Tokens(words, list(map(_NORMS.__getitem__, words)), starts)


def split_tokens(text: str) -> tuple[list[str], list[int]]:
    """The tokens as written, and where each starts."""
    parts = _TOKEN.split(text)  # the gaps and the tokens, in turn
    ends = accumulate(map(len, parts))
    return parts[1::2], list(islice(ends, 0, len(parts) - 1, 2))
