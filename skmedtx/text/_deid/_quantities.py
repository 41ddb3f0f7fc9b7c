"""The check that a number is a dose or a measurement, and so no identifier."""

import re

from skmedtx.text._deid._georgian_words import is_form_of
from skmedtx.text._deid._lexicon import Usage
from skmedtx.text._deid._lists import LISTS, union
from skmedtx.text._deid._note import BREAKS, Note

CLAUSE_ENDS = BREAKS | {".", ";"}

_UNIT_SIGNS = ("%", "×", "°")
_DOSE_UNITS = frozenset(
    {"mg", "mgs", "mcg", "mcgs", "ug", "μg", "g", "gm", "gms", "ml", "cc", "u", "units", "iu", "meq", "mmol"}
)
_MEASURE_REACH = 5  # tokens from the name of a measurement to its value
_RESULT_REACH = 40  # tokens
_SMALL_NUMBER = re.compile(r"\d\d?|\d{1,3}\.\d")
_VALUE = re.compile(r"\d{2,3}|\d{1,3}\.\d{1,2}")  # one digit may be a floor, and four a time of day
_PEOPLE = ("pt", "mr")  # medical abbreviations that stand before identifiers
_OF_CONTACTS = union("titles", "staff", "credentials", "relatives", "social", "phone_labels")


def numbers_to_examine(note: Note) -> list[int]:
    """The tokens that are numbers, less the many such as "5 mg" and "3.2" that no finder needs."""
    numbers = note.where(note.numbers)
    return [i for i in numbers if not _is_small_quantity(note, i)]


def _is_small_quantity(note: Note, i: int) -> bool:
    norm, after = note.norms[i], note.norms[i + 1]
    could_be_old_age = norm.startswith(("9", "10", "11"))
    if could_be_old_age or not _SMALL_NUMBER.fullmatch(norm):
        return False
    if note.touches(i) and note.norms[i - 1] not in "(<>=":
        return False
    if "." in norm:
        return after != "-" and not note.is_number(i + 1)
    return after == "%" or after in LISTS["units"]


def has_unit(note: Note, offset: int) -> bool:
    """Whether a unit follows this character offset."""
    j = note.skip(note.token_after(offset), {"-", "/"})
    unit, after = note.norms[j], note.norms[j + 1]
    if after in (":", "&") or (unit == "hr" and note.is_number(j + 1)):  # the next label, such as "HR 80"
        return False
    if len(unit) == 1 and unit.isalpha() and after in ("-", "/") and not note.touches(j):  # "G-tube"
        return after == "/" and note.norms[j + 2] in LISTS["units"]
    return unit in LISTS["units"] or unit in _UNIT_SIGNS or is_form_of(unit, "units")


def is_dose(note: Note, i: int) -> bool:
    """Whether token `i` is a number with the unit of a dose."""
    return note.is_number(i) and note.norms[i + 1] in _DOSE_UNITS


def is_value(note: Note, i: int) -> bool:
    """Whether token `i` is a number such as a test gives, and not an age, a time or part of a code."""
    if i in note.kinds or not _VALUE.fullmatch(note.norms[i]):
        return False
    after = note.norms[i + 1]
    return after not in (":", "-", "/", "y", "yo", "yr", "year", "years", "m", "f", "am", "pm", "min")


def is_measured(note: Note, i: int) -> bool:
    """Whether the name of a measurement comes shortly before token `i`, in the same clause."""
    for k in range(i - 1, i - 1 - _MEASURE_REACH, -1):
        norm = note.norms[k]
        if norm in LISTS["measures"] or note.entries[k].usage is Usage.MEDICAL_WORD:
            return norm not in _PEOPLE and norm not in LISTS["id_labels"]
        if norm in CLAUSE_ENDS or k in note.kinds:
            break
    return False


def is_among_results(note: Note, i: int) -> bool:
    """Whether a medical word follows token `i`, or is nearer before it than any word for a person.

    It reads across lines and sentences, since a result may stand in a table, or well after its test's name.
    """
    for k in (i + 1, *range(i - 1, max(i - _RESULT_REACH, 0) - 1, -1)):
        entry = note.entries[k]
        if note.norms[k] in _OF_CONTACTS and k < i:
            break
        if entry.usage is Usage.MEDICAL_WORD or "measures" in entry.labels:
            return True
    return False


def is_range(note: Note, i: int, low: str, high: str) -> bool:
    """Whether two numbers with a dash between them, from token `i` on, are a range of values or of hours."""
    if _is_time_of_day(low) and _is_time_of_day(high):  # a shift, such as "1900-0700"
        return True
    rises = (len(low), low) < (len(high), high) and "0" not in (low[0], high[0])
    is_round = low.endswith(("0", "5")) and high.endswith("0")
    return rises and (is_round or len(low) == len(high) or is_measured(note, i))


def _is_time_of_day(digits: str) -> bool:
    return re.fullmatch(r"(?:[01]\d|2[0-4])[0-5][05]", digits) is not None
