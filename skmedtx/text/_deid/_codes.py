"""Record, insurance, device and other numbers, which a label or their own length gives away."""

import re
from typing import NamedTuple

from skmedtx.text._deid._georgian_words import is_form_of
from skmedtx.text._deid._lexicon import Usage
from skmedtx.text._deid._lists import LISTS, union
from skmedtx.text._deid._note import Note
from skmedtx.text._deid._quantities import has_unit, is_among_results, is_measured, is_range

CHUNK = re.compile(r"[^\s<>\"(),;\[\]]++")
_CODE = re.compile(r"[^\W_]++(?:(?:[-_/.]|-\r?\n *(?=\d))[^\W_]++)*")  # it may wrap after a hyphen
_MORE_DIGITS = re.compile(r"(?: \d{2,}(?:-\d+){0,3}(?![\w/]|[.,-]\d)){1,5}(?: \d(?=[.,;]\s|[.,;]?$))?", re.M)
_SPACED_NUMBER = re.compile(r"\d{3}\s\d\d\s\d{4}\b|\d{4}(?: \d{4}){2,3}\b")  # as on a card
_MASKED = re.compile(r"(?:[*x#•]{2,}[- ]?){1,3}$", re.I)  # "***-**-" before the last digits
_MASK_REACH = 20  # characters

# Variants, reference sequences, trials, stages, vertebrae and sizes have long numbers too.
_SCIENCE = re.compile(
    r"(?:rs\d|nct\d|n[mpcg]_|chr\d|[cgpm]\.|g\d\d?p\d|\d\d?[pq]\d\d?\b|[cpy]{0,2}t\d\w?n\d).*"
    r"|.*\d(?:ins|del|dup).*|[a-z]{1,3}\d{1,5}[a-z]{1,3}|(?:[ctls]\d\d?-?)+|[\d.]+(?:x[\d.]+){1,2}[a-z]{0,2}"
    r"|\d{1,5}(?:-\d{1,5})?-?[a-z]{1,6}[23]?",
    re.I,
)
_ACCESSION = re.compile(r"(?!b12|d25)[a-z]{1,3}-?[0-2]\d[-/]\d{3,}", re.I)  # letters, the year and a count
_QUANTITY = re.compile(r"[\d.]+-?[a-z]{1,4}|[\d-]*\..*|\d{1,3}[-/]\d{1,3}|\d+[a-z]{0,4}/\D+", re.I)
_VALUE_OR_SIZE = re.compile(r"\d+\.\d\d?|\d\d?-[a-z]+", re.I)  # "ID: 101.2", "serial 12-lead"
_YEAR = re.compile(r"(?:19|20)\d\d")
_LOCAL_PHONE = re.compile(r"[2-9]\d\d-\d{4}")
_SUBJECT_NUMBER = re.compile(r"0\d+-\d{3,}|\d{5,}-[a-z]", re.I)
_LOT_NUMBER = re.compile(r"(?=.{5})[a-z]+\d+[a-z]\w*", re.I)
_DOTTED_NUMBER = re.compile(r"\d{3}\.\d{2,3}\.\d{3}")

# Counts of digits.
_FEWEST_DIGITS = 3
_LONG_RUN_WITH_LETTERS = 5
_SIGNIFICANT_DIGITS = 3  # of a round number
_LONG_UNLESS_COUNTED = 5
_LONG_UNLESS_MEASURED = 6
_LONG_RUN = 7  # no measurement is written with so many in a row, and no separator
_LONGER_THAN_ANY_VALUE = 9

# Lengths in characters.
_SHORTEST_CODE = 4
_SHORTEST_UNLABELLED_CODE = 7
_SHORTEST_MIXED_CODE = 10
_LONGEST_WORD = 60
_LONGEST_PREFIX = 4

# Lengths in tokens.
_LABEL_REACH = 7
_MOST_PARTS = 8

_LABELS = union("id_labels", "weak_id_labels") | {"#", "№"}
_FILLERS = frozenset(":#.-=(|'") | {"is", "was", "of", "s", "at", "as", "№", "ending", "ends", "in", "with"}
_NUMBER_SIGNS = ("#", "number", "no")
# These are followed by a time or a value as often as by an identifier.
_AMBIGUOUS_LABELS = (
    "patient",
    "pt",
    "case",
    "mr",
    "call",
    "order",
    "run",
    "ph",
    "cell",
    "no",
    "ext",
    "visit",
)


class Label(NamedTuple):
    """The word that says what a number is. It is empty if there is none."""

    word: str
    is_sure: bool  # whether it always means an identifier

    @property
    def kind(self) -> str:
        if self.word in ("zip", "zipcode", "postcode"):
            return "PLACE"
        if self.word in LISTS["phone_labels"] or self.word.startswith(("ტელ", "მობ")):
            return "PHONE"
        return "ID"


def hide_codes(note: Note, numbers: list[int]) -> None:
    """Hide the codes that have one of these tokens in them, and logins."""
    examined = 0  # the offset up to which the text is done
    for i in numbers:
        if i in note.kinds or note.starts[i] < examined or _is_short_and_alone(note, i):
            continue
        first = _first_token(note, i, examined)
        if code := _CODE.match(note.text, note.starts[first]):
            examined = _hide_code(note, first, code)
    for i in note.where(LISTS["logins"]):
        if note.norms[i + 1] == ":" and i + 2 not in note.kinds:
            if login := CHUNK.match(note.text, note.starts[i + 2]):
                note.hide_characters(*login.span(), "ID")


def label_of(note: Note, i: int) -> Label:
    """The label of the number at token `i`."""
    nearest = ""
    for k in range(i - 1, i - 1 - _LABEL_REACH, -1):
        norm = note.norms[k]
        if _is_sure_label(note, k):
            return Label(norm, True)
        if norm in _LABELS and nearest in _NUMBER_SIGNS:  # "chart no."
            return Label(norm, norm not in ("patient", "pt", "case", "mr"))
        if norm in _LABELS:
            nearest = nearest or norm
        elif not _is_filler(note, k):
            break
    return Label(nearest, False)


def _is_short_and_alone(note: Note, i: int) -> bool:
    """Whether a number is too short for a code, with nothing joined to it. Most are, and this saves time."""
    is_short = len(note.norms[i]) < _FEWEST_DIGITS or _VALUE_OR_SIZE.fullmatch(note.norms[i])
    return bool(is_short) and not (note.touches(i) or note.touches(i + 1) or note.is_number(i + 1))


def _is_sure_label(note: Note, k: int) -> bool:
    norm = note.norms[k]
    if norm in ("four", "4", "digits"):
        return "last" in (note.norms[k - 1], note.norms[k - 2])
    return norm in LISTS["id_labels"] or is_form_of(norm, "id_labels")


def _is_filler(note: Note, k: int) -> bool:
    """Whether this token may stand between a label and its number."""
    if note.norms[k] == "\n":
        return note.norms[k - 1] == ":"
    return note.norms[k] in _FILLERS or _is_prefix(note, k)


def _is_prefix(note: Note, k: int) -> bool:
    """Whether it could be the letters of "XJK 123456"."""
    norm = note.norms[k]
    is_unlisted = note.entries[k].usage is Usage.IN_NO_DICTIONARY and not note.entries[k].is_name
    return is_unlisted and len(norm) <= _LONGEST_PREFIX and not note.is_capitalised(k) and norm not in _LABELS


def _first_token(note: Note, i: int, examined: int) -> int:
    """The first token of the code that has a number at `i`. It is no label, and no word before a slash."""
    for _ in range(_MOST_PARTS):
        k = note.skip_back(i - 1, {"-", "_", "/"})
        if not (note.touches(i) and note.touches(k + 1) and note.norms[k].isalnum()):
            break
        if k in note.kinds or note.starts[k] < examined or note.norms[k] in LISTS["id_labels"]:
            break
        if note.norms[i - 1] == "/" and len(note.norms[k]) > _LONGEST_PREFIX:
            break
        i = k
    return i


def _hide_code(note: Note, i: int, code: re.Match[str]) -> int:
    """Hide the code that starts at token `i` if it is an identifier, and give the offset of its end."""
    start, end = code.span()
    is_short = end - start < _FEWEST_DIGITS and not note.is_number(i + 1)
    if is_short or note.norms[note.skip_back(i - 1, {":"})] in LISTS["code_systems"]:
        return end
    label = _label_or_mask(note, i)
    if label.word and (more := _MORE_DIGITS.match(note.text, end)) and not has_unit(note, more.end()):
        end = more.end()
    elif (spaced := _SPACED_NUMBER.match(note.text, start)) and not is_measured(note, i):
        end, label = spaced.end(), Label("id", True)
    text = note.text[start:end]
    if _is_identifier(note, i, text, label):
        kind = "PHONE" if not label.word and _LOCAL_PHONE.fullmatch(text) else label.kind
        note.hide_characters(note.starts[i - _is_prefix(note, i - 1)], end, kind)
    return end


def _label_or_mask(note: Note, i: int) -> Label:
    """The label of a code, which may be joined to it, or the mask over its first digits."""
    start = note.starts[i]
    if note.norms[i - 1] in ("-", "*") and _MASKED.search(note.text, max(start - _MASK_REACH, 0), start):
        return Label("id", True)
    if _MASKED.fullmatch(note.norms[i]) and len(note.norms[i]) > 2:  # "xxx-xx-1234"
        return Label("id", True)
    return label_of(note, i)


def _count_digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def _is_identifier(note: Note, i: int, code: str, label: Label) -> bool:
    digits = _count_digits(code)
    enough_despite_unit = _LONG_UNLESS_MEASURED if label.is_sure else _LONGER_THAN_ANY_VALUE
    if digits < enough_despite_unit and has_unit(note, note.starts[i] + len(code)):
        return False
    if label.is_sure:
        return _suits_sure_label(code, label.word)
    if label.word and _suits_weak_label(note, i, code, label.word):
        return True
    if digits < _FEWEST_DIGITS:
        return False
    if any(map(str.isalpha, code)):
        return _is_lettered_code(note, i, code)
    return _is_long_number(note, i, code)


def _suits_sure_label(code: str, label: str) -> bool:
    if label in ("mrn", "ssn"):
        return True
    if _VALUE_OR_SIZE.fullmatch(code):
        return False
    if label == "id":  # which also heads a shift note's lines on infection: "ID: T101.2"
        return len(code) >= _SHORTEST_CODE and "." not in code
    return _count_digits(code) >= _FEWEST_DIGITS or len(code) >= _SHORTEST_CODE


def _suits_weak_label(note: Note, i: int, code: str, label: str) -> bool:
    if pair := re.fullmatch(r"(\d+)-(\d+)", code):
        if is_range(note, i, *pair.groups()) and (label.startswith("ref") or label in _AMBIGUOUS_LABELS):
            return False
    digits = _count_digits(code)
    if digits >= _LONG_RUN and "." not in code:
        return True
    if _SUBJECT_NUMBER.fullmatch(code) or (label in ("lot", "ref", "#") and _LOT_NUMBER.fullmatch(code)):
        return True
    if _QUANTITY.fullmatch(code) or _YEAR.fullmatch(code):
        return False
    shortest = _SHORTEST_CODE + (label in _AMBIGUOUS_LABELS)
    return digits >= _FEWEST_DIGITS and len(code) >= shortest


def _is_long_number(note: Note, i: int, code: str) -> bool:
    """Whether an unlabelled run of digits and separators is too long to be anything but an identifier."""
    groups = re.findall(r"\d+", code)
    digits = sum(map(len, groups))
    longest = max(map(len, groups))
    if len(groups) == 1:
        return digits >= _LONGER_THAN_ANY_VALUE or (
            digits >= _LONG_UNLESS_COUNTED and not _is_count(note, i, code)
        )
    if "." in code:
        return len(groups[0]) >= _LONG_RUN or (
            digits >= _LONGER_THAN_ANY_VALUE and bool(_DOTTED_NUMBER.match(code))
        )
    if "/" in code:
        return longest >= _LONG_RUN
    if len(groups) == 2:
        return digits >= _LONG_RUN and not is_range(note, i, *groups)
    is_series = longest < _SHORTEST_CODE and is_measured(note, i)  # "BS 132-148-201"
    return digits > _LONG_RUN and longest >= _FEWEST_DIGITS and not is_series


def _is_count(note: Note, i: int, digits: str) -> bool:
    """Whether a number is round, or follows or precedes what it counts."""
    is_round = len(digits.rstrip("0")) <= _SIGNIFICANT_DIGITS or digits.endswith("000")
    if is_round or note.norms[i + 1] in LISTS["counted"] or is_measured(note, i):
        return True
    return len(digits) < _LONG_UNLESS_MEASURED and is_among_results(note, i)


def _is_lettered_code(note: Note, i: int, code: str) -> bool:
    """Whether an unlabelled mix of letters and digits is an identifier."""
    if len(code) > _LONGEST_WORD:
        return True
    opens_with_term = note.entries[i].usage is Usage.MEDICAL_WORD
    if _ACCESSION.fullmatch(code) and not opens_with_term:
        return True
    if _SCIENCE.fullmatch(code):
        return False
    return _has_enough_digits(note, i, code)


def _has_enough_digits(note: Note, i: int, code: str) -> bool:
    """The more a mix of letters and digits is like a result, the longer a run of digits it needs."""
    runs = [len(run) for run in re.findall(r"\d+", code)]
    if "/" in code or "." in code or _QUANTITY.fullmatch(code):
        return max(runs) >= (_LONG_UNLESS_MEASURED if code.isalnum() else _LONG_RUN)
    if note.is_content_word(i) and note.entries[i].is_ordinary:  # "WBC-12000"
        return max(runs) >= _LONG_RUN_WITH_LETTERS + (len(note.norms[i]) > 2)
    is_mixed = len(runs) > 2 and len(code) >= _SHORTEST_MIXED_CODE and not re.search("[a-z]{4}", code, re.I)
    if is_mixed and not is_measured(note, i):
        return True
    if len(code) >= _SHORTEST_UNLABELLED_CODE:
        return max(runs) >= _SHORTEST_CODE
    return max(runs) >= _LONG_RUN_WITH_LETTERS
