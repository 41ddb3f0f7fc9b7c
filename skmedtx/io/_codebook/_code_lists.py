"""Lists of codes as people type them in one cell: "1=male, 2=female", "0: no | 1: yes" or "male=1"."""

import re
from string import digits

_NUMBER = r"-?\d{1,9}(?:\.\d{1,3})?"
_CODE = rf"""["']?(?P<code>{_NUMBER}|[A-Za-z]{{1,4}}\d{{0,2}})["']?"""
_SIGN = r"(?:=(?:> )?|:|->|→)"
_ITEM_START = r"(?:^|(?<=[,;|/\n]))[ {(\[]{0,9}"
# Each finds a code and its sign. The label runs from there to the next code. The surest come first.
_CODES_FIRST = [
    re.compile(rf"(?:^|(?<=[,;|/\s(\[{{]))(?P<code>{_NUMBER}) ?=(?:> )? ?"),
    re.compile(rf"{_ITEM_START}{_CODE} ?{_SIGN} ?"),
    re.compile(rf"(?:^|(?<=[;|\n])) ?{_CODE}, ?(?=[^\W\d]|[<>≤≥]|\d+\D)"),  # as REDCap has them
    re.compile(rf"{_ITEM_START}(?P<code>{_NUMBER})(?:[.)\]] | ?[-–] ?(?=[^\W\d])| [-–] | (?=[^\W\d]|[\"']))"),
    re.compile(rf"(?:^| )[(\[](?P<code>{_NUMBER})[)\]] ?"),
]
_CODE_BETWEEN_SPACES = re.compile(r"(?:^| )(?P<code>\d)[.)]? (?=[^\W\d])")
_LABEL_FIRST = re.compile(
    rf"(?P<label>[^\s,;|=:][^,;|=:\n]{{0,99}}?) ?(?:{_SIGN} ?|\()(?P<code>{_NUMBER})\)?"
    r"(?= ?(?:[,;|/\n]|$)| [^\W\d][^\d,;|=:\n]{0,99}= ?-?\d)"
)
_STRAY_SIGN = re.compile(r"(?<![<>])=")
_GOES_ON_AS_A_RANGE = re.compile(rf"(?:to|or) {_NUMBER}")
_AROUND_A_LABEL = " \n,;|/\"'{}"
_RANGE = re.compile(rf"(?P<low>{_NUMBER}) ?(?:[-–]|to|thru|through) ?(?P<high>{_NUMBER})")
_MOST_CODES_IN_A_RANGE = 100
_FEWEST_UNSIGNED_CODES = 2  # alone, "18 years or more" is no code and label
_NO_CODES = {"no", "yes", "none", "y", "n", "-", "blank", "empty"}  # answers to "Missing values?"


class UnclearCodesError(ValueError):
    """A cell lists codes, in no way that shows where each label ends."""


def read_code_list(text: str) -> list[tuple[str, str]]:
    """The codes in a cell, with their labels. A cell such as "18-90" or "free text" has none."""
    label_first = [(match["code"], match["label"].strip(" /")) for match in _LABEL_FIRST.finditer(text)]
    has_only_words = all(not re.fullmatch(_NUMBER, label) for _, label in label_first)
    readings = [_codes_first(pattern, text) for pattern in _CODES_FIRST]
    readings.append(_counted_codes(text))
    # With as many codes either way, "M=1, F=2" gives numbers their meaning.
    pairs = max([label_first if has_only_words else [], *readings], key=len)
    has_sign = re.search(_SIGN, text) is not None
    if len(pairs) < _FEWEST_UNSIGNED_CODES and not has_sign:
        return []
    if any(_STRAY_SIGN.search(label) for _, label in pairs):
        raise UnclearCodesError
    return pairs


def _codes_first(pattern: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    matches = list(pattern.finditer(text))
    ends = [*(match.start() for match in matches[1:]), len(text)]
    pairs = [
        (match["code"], _label(text[match.end() : end])) for match, end in zip(matches, ends, strict=False)
    ]
    is_range = any(_GOES_ON_AS_A_RANGE.match(label) for _, label in pairs)
    return [] if is_range else [(code, label) for code, label in pairs if label]


def _counted_codes(text: str) -> list[tuple[str, str]]:
    """The codes in "1 Male 2 Female". With only spaces between them, they must count up from 0 or 1."""
    pairs = _codes_first(_CODE_BETWEEN_SPACES, text)
    codes = "".join(code for code, _ in pairs)
    counts_up = digits.startswith(codes) or digits[1:].startswith(codes)
    return pairs if counts_up and text[:1].isdigit() else []


def _label(text: str) -> str:
    label = text.strip(_AROUND_A_LABEL)
    return label.removesuffix(")") if "(" not in label else label


def read_missing_codes(text: str) -> list[str]:
    """The codes in a cell such as "-9, -8", "97 to 99" or "9=not asked"."""
    if text.lower() in _NO_CODES or "%" in text:  # a share of missing values is no code
        return []
    labelled = read_code_list(text)
    if labelled:
        return [code for code, _ in labelled]
    codes: list[str] = []
    for item in re.split(r"[,;|\n]| or | and |(?<=\d)/|(?<=\d) (?=-?\d)", text):
        item = re.sub(r" \(.*", "", item).strip(" \"'")
        span = _RANGE.fullmatch(item)
        if span and 0 < float(span["high"]) - float(span["low"]) <= _MOST_CODES_IN_A_RANGE:
            codes += map(str, range(int(float(span["low"])), int(float(span["high"])) + 1))
        elif item:
            codes.append(item)
    return codes
