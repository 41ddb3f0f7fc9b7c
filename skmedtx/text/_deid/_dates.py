"""Dates that their shape gives away. A year alone stays, unless it is a year of birth."""

import re

from skmedtx.text._deid._lists import LISTS, union
from skmedtx.text._deid._note import Note
from skmedtx.text._deid._quantities import has_unit

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_NUMBERS = {name: MONTHS.index(name[:3]) + 1 for name in LISTS["months"]}
LAST_MONTH, LAST_DAY = 12, 31
DATE_CUES = union("date_cues", "weekdays")

_BEFORE_DAY = DATE_CUES | {"for", "by", "from", "is", "before", "after", "around"}
_MONTH_CUES = union("month_cues", "date_cues")
_ALSO_TERMS = ("mar", "sep", "oct", "dec", "aug")  # such as "dec" for decreased
_ALSO_WORDS = ("may", "march", *_ALSO_TERMS)
_ALSO_NAMES = ("april", "june", "august")
_NEVER_AFTER_THE_VERB_MAY = ("of", "and", "for", "with", "at", "when", "to", "after", "she", "he")
_ORDINAL_ENDINGS = ("st", "nd", "rd", "th")
_SERIES_LABELS = union("measures", "settings")
_REACH = 30  # characters before a date in which its day, or a word for birth, may stand

_ONES = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_ORDINAL = (
    rf"(?:(?:twenty|thirty)[- ])?(?:{_ONES})|tenth|eleventh|twelfth|twentieth|thirtieth"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teenth"
)
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?"
_DAYS = rf"(?:{_DAY}(?: ?(?:-|to|and|&) ?{_DAY})?|{_ORDINAL})"
_YEAR = r"(?:1[89]|20)\d\d"
_END = r"(?!\d|[.:/]\d|[^\W\dT_])"
_DAY_BEFORE = re.compile(rf"(?<![\w./]){_DAYS}(?:\s{{1,3}}(?:day )?of\s{{1,3}}|[-/.]?\s{{0,3}})$", re.I)
_YEAR_BEFORE = re.compile(rf"(?<![\w.]){_YEAR}[-/ ]$")
_AFTER_MONTH = re.compile(
    rf"(?:\.?[-/]?\s{{0,3}}(?:the )?(?P<day>{_DAYS})(?:(?=/\d)|{_END}))?"
    rf"(?P<year>\.?,?\s{{0,3}}(?:of |[-/])?(?:{_YEAR}|'\d\d){_END}|[-/]?\d\d{_END})?",
    re.I,
)
_SHORT_YEAR = re.compile(rf",? \d\d{_END}(?![-/]| y)")
_THREE_NUMBERS = re.compile(r"(\d{1,4})( ?[-/.\\] ?)(\d{1,2})\2(\d{4}|\d{1,2})(?!\d)")
_MONTH_AND_YEAR = re.compile(
    rf"(?!1/2000)(?:0?[1-9]|1[0-2])/{_YEAR}(?![\w/%]|\.\d)"
    rf"|(?:0[1-9]|1[0-2])[-.]{_YEAR}\b|{_YEAR}-(?:0[1-9]|1[0-2])\b"
)
_UNPUNCTUATED = re.compile(rf"(?:\d\d? \d\d? {_YEAR}|\d{{8}}|\d{{6}})\b")
_FULL_YEAR = re.compile(_YEAR)
_BIRTH = re.compile(
    r"(?:\b(?:born|d\.?o\.?b|yob|birth|birthdate|birthday)\b\.?(?: in| on| date| is)?"
    r"|დაბ\w{0,10}\.?(?: წელი)?)[\s:=]{0,4}$",
    re.I,
)


def hide_dates(note: Note, numbers: list[int]) -> None:
    """Hide dates with a month's name or a year, and holidays. `numbers` are the tokens to examine."""
    for i in note.where(LISTS["months"]):
        if i not in note.kinds:
            _hide_named_month(note, i)
    for i in numbers:
        if i not in note.kinds and (end := _numeric_date_end(note, i)):
            note.hide_characters(note.starts[i], end, "DATE")
    phrases = [phrase.start for phrase in note.phrases if "holidays" in phrase.labels]
    for i in note.where(LISTS["holidays"]) + phrases:
        j = note.phrase_end("holidays", i)
        if j and note.norms[j] not in ("disease", "factor", "tree"):
            note.hide(i, note.skip(j, {"day", "eve"}), "DATE")


def is_day_and_month(first: int, second: int) -> bool:
    """Whether two numbers are a month and a day, in either order."""
    return 1 <= min(first, second) <= LAST_MONTH and max(first, second) <= LAST_DAY


def follows_birth(text: str, offset: int) -> bool:
    """Whether a word such as "born" comes just before this offset."""
    return _BIRTH.search(text, max(offset - _REACH, 0), offset) is not None


def follows_date_cue(note: Note, i: int) -> bool:
    """Whether a word such as "on", "dated" or "follow-up" comes just before token `i`."""
    k = note.skip_back(i - 1, {":"})
    if note.norms[k] in ("up", "u"):
        return note.norms[k - 1] in ("follow", "-", "/")
    if note.norms[k] in (".", "b"):
        return follows_birth(note.text, note.starts[i])
    return note.norms[k] in DATE_CUES


def _hide_named_month(note: Note, i: int) -> None:
    start, end = _extent_around_month(note, i)
    if end > note.end(i):
        is_gene = note.norms[i] in _ALSO_TERMS and end == note.end(i + 1) and note.touches(i + 1)  # "OCT4"
        is_date = start < note.starts[i] or not is_gene or follows_date_cue(note, i)
    elif start < note.starts[i]:
        is_date = not _is_verb(note, i) and not _is_term(note, i)
    else:
        is_date = _is_month_alone(note, i)
    if not is_date:
        return
    if note.norms[i - 1] in ("last", "next"):
        start = note.starts[i - 1]
    note.hide_characters(start, end, "DATE")


def _extent_around_month(note: Note, i: int) -> tuple[int, int]:
    """The offsets of a month's name with the day and the year on either side of it."""
    start = note.starts[i]
    after = _AFTER_MONTH.match(note.text, note.end(i))
    assert after  # every part is optional
    end = after.end()
    if note.norms[i] in _ALSO_WORDS and not after["year"] and has_unit(note, end):  # "dec 5 mg"
        end = note.end(i)
    window = (note.text, max(start - _REACH, 0), start)
    before = _DAY_BEFORE.search(*window) or _YEAR_BEFORE.search(*window)
    if before and after["day"] and after["year"] and not (before[0][-1].isdigit() or "of" in before[0]):
        before = None  # the date is whole without that number
    has_one_number = bool(before) != bool(after["day"]) and not after["year"]
    if has_one_number and (year := _SHORT_YEAR.match(note.text, end)) and not has_unit(note, year.end()):
        end = year.end()
    if before:
        start = before.start()
    return start, end


def _is_verb(note: Note, i: int) -> bool:
    if note.norms[i] != "may" or note.is_capitalised(i):
        return False
    return note.is_word(i + 1) and note.norms[i + 1] not in _NEVER_AFTER_THE_VERB_MAY


def _is_term(note: Note, i: int) -> bool:
    """Whether it is "dec" in "RR 30 dec to 18"."""
    return note.norms[i] == "dec" and note.norms[i + 1] in ("to", "from", "after", "with")


def _is_month_alone(note: Note, i: int) -> bool:
    """Whether a month's name with no number beside it means the month."""
    norm = note.norms[i]
    if _is_verb(note, i) or (norm in _ALSO_TERMS and not note.is_capitalised(i)):
        return False
    if note.norms[note.skip_back(i - 1, {"-"})] in _MONTH_CUES:
        return True
    is_short_form = norm in MONTHS or norm == "sept"
    return not is_short_form and norm not in (*_ALSO_WORDS, *_ALSO_NAMES)


def _numeric_date_end(note: Note, i: int) -> int:
    """The offset of the end of a date in digits that starts at token `i`, or 0."""
    start = note.starts[i]
    if note.norms[i - 1] == "/" and note.is_number(i - 2) and i - 2 not in note.kinds:  # inside a series
        return 0
    if found := _THREE_NUMBERS.match(note.text, start):
        return found.end() if _is_full_date(note, i, found) else 0
    found = _MONTH_AND_YEAR.match(note.text, start)
    if not found and follows_date_cue(note, i):
        found = _UNPUNCTUATED.match(note.text, start)
    if found:
        return 0 if has_unit(note, found.end()) else found.end()
    if _FULL_YEAR.fullmatch(note.norms[i]) and follows_birth(note.text, start):
        return note.end(i)
    if _is_day_alone(note, i):
        return note.end(i + 1)
    return 0


def _is_full_date(note: Note, i: int, found: re.Match[str]) -> bool:
    """Tell "10/5/40" as a date from the same as a ventilator's settings, or as three doses."""
    first, separator, second, third = found.groups()
    if _FULL_YEAR.fullmatch(first):
        return is_day_and_month(int(second), int(third))
    if not is_day_and_month(int(first), int(second)):
        return False
    if len(third) != 2:
        return bool(_FULL_YEAR.fullmatch(third))
    after = note.token_after(found.end())
    if note.norms[after] == "%":
        return False
    if follows_date_cue(note, i):
        return True
    if has_unit(note, found.end()) or note.norms[note.skip_back(i - 1, {":", "of"})] in _SERIES_LABELS:
        return False
    return separator != "." or len(first) == len(second) == 2


def _is_day_alone(note: Note, i: int) -> bool:
    """Whether it is the day in "on the 3rd", and not the count in "on the 3rd day"."""
    if note.norms[i + 1] not in _ORDINAL_ENDINGS or note.norms[i - 1] != "the":
        return False
    after = note.norms[i + 2]
    is_listed = after in ("and", "to", "-") and note.is_number(
        note.skip(i + 3, {"the"})
    )  # "3rd and 4th toes"
    counts = note.is_content_word(i + 2) or after == "one" or is_listed
    return not counts and note.norms[i - 2] in _BEFORE_DAY
