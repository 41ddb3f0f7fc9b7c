"""The codes that a label states, as "sex (1=male, 2=female)" does."""

import re

Codes = tuple[tuple[int, str], ...]  # each code, and what the label says that it means

_CODE = r"(?P<code>-?\d{1,3})"
_MEANING = r"(?P<meaning>[^\W\d_][^\d=:;,/|()\[\]]{0,40})"
_CODE_FIRST = re.compile(rf"(?<![\w.]){_CODE} ?[=:] ?{_MEANING}")
_MEANING_FIRST = re.compile(rf"(?P<meaning>[^\W\d_]{{1,30}}) ?= ?{_CODE}(?![\w.])")
_NUMBERED_HEADING = re.compile(r"[^(\[=:]*\d ?:")  # "Reading 1: pulse"
_DASH_FOR_EQUALS = re.compile(r"(?<=[(,;/ ]\d)-(?=[^\W\d_])|(?<=[^\W\d_])-(?=\d[),;/ ])")

# A program may have replaced the punctuation: sex..1...male..2...female. Then only these answers count.
_ANSWER = r"(?P<meaning>(?i:yes|no|male|female|man|woman|[ynmf]))(?![a-z])"
_BARE_CODE_FIRST = re.compile(rf"(?<!\d)(?P<code>[012])[ ._]*{_ANSWER}")
_BARE_MEANING_FIRST = re.compile(rf"(?<![a-zA-Z]){_ANSWER}[ ._]*(?P<code>[012])(?!\d)")


def take_codes(text: str) -> tuple[str, Codes]:
    """A label without the codes that it states, and those codes.

    >>> take_codes("smoker (yes-1, no-2)")
    ('smoker ( ,  )', ((1, 'yes'), (2, 'no')))
    """
    if len(_DASH_FOR_EQUALS.findall(text)) > 1:  # a lone dash is part of a name: "(IL-6)"
        text = _DASH_FOR_EQUALS.sub("=", text)
    if "=" not in text and ":" not in text:
        return _take_bare_codes(text)
    pattern = max(_CODE_FIRST, _MEANING_FIRST, key=lambda pattern: len(pattern.findall(text)))
    codes = _codes(pattern, text)
    if len(codes) == 1 and _NUMBERED_HEADING.match(text):
        return text, ()
    return pattern.sub(" ", text), codes


def _take_bare_codes(text: str) -> tuple[str, Codes]:
    """Without punctuation, it takes two codes and only one way of pairing them with their answers."""
    code_first = _codes(_BARE_CODE_FIRST, text)
    meaning_first = _codes(_BARE_MEANING_FIRST, text)
    if len(code_first) == len(meaning_first):
        return text, ()
    if len(code_first) > len(meaning_first):
        pattern, codes = _BARE_CODE_FIRST, code_first
    else:
        pattern, codes = _BARE_MEANING_FIRST, meaning_first
    if len(dict(codes)) != 2:
        return text, ()
    return pattern.sub(" ", text), codes


def _codes(pattern: re.Pattern[str], text: str) -> Codes:
    return tuple((int(match["code"]), match["meaning"].strip(" ._-")) for match in pattern.finditer(text))
