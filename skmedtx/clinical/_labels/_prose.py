"""A column's description in a data dictionary, which is longer and looser than a label."""

import re
from collections import Counter
from collections.abc import Iterable

from skmedtx.clinical._labels._names import squash, vocabulary_index
from skmedtx.clinical._labels._words import label_words, split_label, stems
from skmedtx.clinical._units import parse_unit

_MOST_CHARACTERS = 300  # that are read
_QUESTION_NUMBER = re.compile(r"^(?:Q ?\d{1,3}[a-z]?[.):]?|[A-Z]?\d{1,3}[a-z]?(?:\.\d{1,2})*[.):]) (?=\D)")
_PRECISION = re.compile(
    r"(?i)\b(?:rounded )?to (?:the )?nearest (?:[\d./]+|half|tenth|whole)? ?(?:of )?(?:an? )?"
)
_MEAN_OF_READINGS = re.compile(
    r"(?i)\b(?:average|mean|avg) of (?:the )?(?:last |first )?"
    r"(?:\d(?:st|nd|rd) (?:and|&) \d(?:nd|rd|th)|second and third|\d|two|three|four)"
    r"(?: \w*(?:read|measure)\w*)?"
)
_UNIT_AT_END = re.compile(r"(?i)(?:,| -{1,2}| in) +(?:in )?(?P<unit>(?!\d+$)[^,()\[\]]{1,20}?)\.?$")
_YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?![\d.])")
_POSSESSIVE = re.compile(r"(?P<owner>(?:[^\W\d]+ ){0,3}[^\W\d]+)['’]s\b")


def tidy_description(description: str) -> str:
    """A description without its question's number and its remarks on precision, and its unit in brackets.

    >>> tidy_description("Q4. Waist, to the nearest 0.5 cm")
    'Waist (cm)'
    """
    text = _QUESTION_NUMBER.sub("", description[:_MOST_CHARACTERS])
    text = _MEAN_OF_READINGS.sub("mean", _PRECISION.sub("in ", text))
    ending = _UNIT_AT_END.search(text)
    if ending and parse_unit(ending["unit"]) and not _is_a_name(ending["unit"]):
        return f"{text[: ending.start()].rstrip(' ,-')} ({ending['unit']})"
    return text


def _is_a_name(unit: str) -> bool:
    """Whether a unit is itself a concept's name, as "pack-years" is."""
    words = split_label(unit).words
    return len(words) > 1 and vocabulary_index().has_sure_key(squash(words))


def has_other_owner(text: str) -> bool:
    """Whether a possessive makes it someone else's, as in "nurse's age", but not in "Crohn's disease"."""
    for match in _POSSESSIVE.finditer(text):
        words = stems(match["owner"])
        is_patient = label_words().neutral.issuperset(words)
        is_eponym = words[-1] not in label_words().neutral and vocabulary_index().has_word(words[-1])
        if not (is_patient or is_eponym):
            return True
    return False


def with_child_as_patient(text: str) -> str:
    """A description as it would be if the child were called the patient.

    >>> with_child_as_patient("Has your child had a cough?")
    'Has the patient had a cough?'
    """
    child = "|".join(sorted(label_words().child))
    return re.sub(rf"(?i)(?:^|\b(?:the|your|this) |(?<= of ))(?:{child})\b", "the patient", text)


def names_a_year(text: str) -> bool:
    return _YEAR.search(text) is not None


def study_year(descriptions: Iterable[str]) -> re.Pattern[str] | None:
    """A pattern for the year that most descriptions name, in full or by its last two digits.

    It only says when the study was made. Any other year is another occasion.
    """
    years = Counter(year for text in descriptions for year in _YEAR.findall(text[:_MOST_CHARACTERS]))
    if not years:
        return None
    year = min(years, key=lambda year: (-years[year], year))
    return re.compile(
        rf"(?i),? ?(?:\bin )?(?<![\w.])(?:{year}(?![\d.])|(?<!at )(?<!age ){year[2:]}(?= *(?:$|[-,(])))"
    )
