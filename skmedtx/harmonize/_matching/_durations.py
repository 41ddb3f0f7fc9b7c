"""Telling a column of durations, such as "7:30", from times of day and titres."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from skmedtx.clinical._field import Field
from skmedtx.clinical._labels._candidates import gist, label_candidates
from skmedtx.clinical._labels._names import SURE
from skmedtx.clinical._labels._words import split_label
from skmedtx.clinical._languages._language import fold
from skmedtx.clinical._parsing._durations import (
    HOURS,
    MINUTES,
    UNSURE,
    UNSURE_WITH_SECONDS,
    WITH_SECONDS,
    clock_amount,
    clock_numbers,
    read_duration,
)
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._columns._profile import Profile, read_profile
from skmedtx.harmonize._columns._raw import Cell, Column
from skmedtx.harmonize._columns._source_column import SourceColumn

_FORM = re.compile(
    r"""[(\[]?(?<![a-z])
        (?: (?P<hours>(?:hh?|hrs?|hours?)[:_\ ]?(?:mm|mins?|minutes?)(?:[:_\ ]?(?:ss|secs?))?|h:m(?::s)?)
          | (?:mm?|mins?|minutes?)[:_\ ]?(?:ss|secs?|seconds?) | m:s )
        (?![a-z])[)\]]?""",
    re.VERBOSE | re.IGNORECASE,
)
_DURATION = re.compile(
    r"""\b(?:dur|durations?|length|elapsed|latency|delay|duracion|duracao|duree|durata|suresi)\b
      | (?:dauer|duur)\b | длительност | продолжительност | 时长 | 持续时间 | 所要時間
      | \btime\ (?:to|since|spent|taken|until|in\ bed)\b
      | \b(?:total|wait|waiting|operating|operative|ischa?emi[ac]|clamp|bypass)\ (?:\w+\ )?time\b""",
    re.VERBOSE,
)
# Beside these, "hours" is a time of day, or when a titre was taken.
_NO_DURATION = re.compile(
    r"\b(?:start|end|arrival|onset|admission|discharge|clock|of day|at|hour|24 ?h\w*"
    r"|tit(?:re|er)s?|dilution|ratio)\b"
)
_CLOCK_OF_UNIT = {"h": HOURS, "min": MINUTES}
_UNIT_OF_WORD = {"hours": "h", "hrs": "h", "minutes": "min", "mins": "min"}

# Hours and minutes are 60 times apart, and two sites' usual durations of one thing are not this far.
_OTHER_SCALE = 10
_ROWS_FOR_A_SCALE = 3


class _Scale(NamedTuple):
    """How one source writes its durations."""

    n_numbers: int  # in most cells: 2 in "7:30"
    median: float | None  # None if too few rows show it


def with_durations(column: SourceColumn) -> SourceColumn:
    """The column as the numbers that the stages can judge, if it holds durations written with a colon."""
    given = column.given
    if column.as_stored or (given and (given.part or given.coding)):
        return column
    clock = (given and given.clock) or _find_clock(column)
    if not clock:
        return column
    coded = column.values.coded()
    cells = [_as_amount(cell, clock) for cell in coded.cells]
    is_read = coded.where([cell is not None for cell in cells])
    values = Column(np.where(is_read, coded.indexes, -1), [cell or 0.0 for cell in cells]).take(slice(None))
    if column.has_rows and not is_read.any():
        return replace(column, clock=clock)
    wording = _without_form(column.wording or column.label)
    description = column.description and _without_form(column.description)
    profile = read_profile(values)
    return replace(
        column, values=values, profile=profile, clock=clock, wording=wording, description=description
    )


def sources_on_other_scales(columns: Mapping[str, Column], needs_one_form: bool) -> list[list[str]]:
    """The groups of a format's sources whose durations are not written as most sources' are.

    One site's "1:30" may be another's "90:00". Where the unit is unknown, "90" or "1:30:00" may be too.
    """
    groups: list[tuple[_Scale | None, list[str]]] = []
    for source in sorted(columns, key=lambda source: (-columns[source].n_filled(), source)):
        own = _scale(columns[source])
        alike = (sources for other, sources in groups if _are_alike(own, other, needs_one_form))
        group = next(alike, None)
        if group is None:
            groups.append((own, [source]))
        else:
            group.append(source)
    return sorted((sources for _, sources in groups), key=len, reverse=True)[1:]


def _scale(column: Column) -> _Scale | None:
    coded = column.coded()
    rows: list[Sequence[float]] = []
    for cell, n_rows in zip(coded.cells, coded.counts().tolist(), strict=True):
        numbers = clock_numbers(cell) if isinstance(cell, str) else [cell]
        if any(numbers):
            rows += [numbers] * n_rows
    if not rows:
        return None
    n_numbers = Counter(map(len, rows)).most_common(1)[0][0]
    amounts = [clock_amount(numbers) for numbers in rows if len(numbers) == n_numbers]
    return _Scale(n_numbers, float(np.median(amounts)) if len(amounts) >= _ROWS_FOR_A_SCALE else None)


def _are_alike(own: _Scale | None, other: _Scale | None, needs_one_form: bool) -> bool:
    if own is None or other is None:
        return True
    if needs_one_form and own.n_numbers != other.n_numbers:
        return False
    if own.median is None or other.median is None:
        return True
    return max(own.median, other.median) < _OTHER_SCALE * min(own.median, other.median)


def _as_amount(cell: Cell, clock: str) -> Cell | None:
    number = read_duration(cell, clock) if isinstance(cell, str) else None
    if number is None:
        return None
    return f"{number.values[0]:.6f} {number.unit}" if number.unit else number.values[0]


def _without_form(text: str) -> str:
    return _FORM.sub("", text).strip(" _,") or text


def _find_clock(column: SourceColumn) -> str | None:
    """How the column writes its durations, if most cells have a colon and it is said to hold those."""
    clocks = _clock_cells(column.profile)
    if len(clocks) <= column.profile.size / 2:
        return None
    texts = [text for text in (column.wording or column.label, column.description) if text]
    stated = _stated_clock(column, texts)
    concept = _timed_concept(texts)
    middle = float(np.median([numbers[0] for numbers in clocks]))
    if not _is_duration(column, texts, stated, concept, middle):
        return None
    return _clock_of_durations(clocks, stated, concept, middle)


def _clock_cells(profile: Profile) -> list[Sequence[float]]:
    """The numbers of each row whose cell is written as a clock is."""
    clocks: list[Sequence[float]] = []
    for cell, n_rows in (profile.words + profile.grades).items():
        numbers = clock_numbers(cell) if ":" in cell else None
        if numbers:
            clocks += [numbers] * n_rows
    return clocks


def _clock_of_durations(
    clocks: Sequence[Sequence[float]], stated: str | None, concept: Field | None, middle: float
) -> str:
    """Whether durations are in hours or minutes, by their form, what was stated, or their concept."""
    with_seconds = [numbers for numbers in clocks if len(numbers) > 2]
    if len(with_seconds) > len(clocks) / 2:
        # A spreadsheet turns 7:30, typed as minutes and seconds, into 07:30:00.
        if stated == MINUTES and not any(numbers[-1] for numbers in with_seconds):
            return UNSURE_WITH_SECONDS
        return stated or WITH_SECONDS
    if concept and concept.unit == "h" and concept.typical and not stated:
        return HOURS if concept.typical[0] / 2 <= middle <= concept.typical[-1] else UNSURE
    return stated or UNSURE


def _words(text: str) -> str:
    return fold(" ".join(split_label(_without_form(text)).words))


def _stated_clock(column: SourceColumn, texts: list[str]) -> str | None:
    """What a form such as "hh:mm" says of the first number, or else a stated unit."""
    for form in filter(None, map(_FORM.search, texts)):
        return HOURS if form["hours"] else MINUTES
    units = [column.given and column.given.unit, column.unit, *(gist(text).unit for text in texts)]
    for text in texts:
        words = _words(text).split()
        if not any(map(str.isdigit, words)):  # as in "in the last 24 hours"
            units += [_UNIT_OF_WORD.get(word) for word in words]
    return next((_CLOCK_OF_UNIT[unit] for unit in units if unit in _CLOCK_OF_UNIT), None)


def _timed_concept(texts: list[str]) -> Field | None:
    """The concept that the label or description surely names, if it is measured in time."""
    for text in texts:
        for best in label_candidates(_without_form(text))[:1]:
            if best.score >= SURE and best.field.unit and conversion("h", best.field):
                return best.field
    return None


def _is_duration(
    column: SourceColumn, texts: list[str], stated: str | None, concept: Field | None, middle: float
) -> bool:
    """`middle` is the median of the cells' first numbers."""
    words = " ; ".join(map(_words, texts))
    if _DURATION.search(words) or (column.given and column.given.unit in _CLOCK_OF_UNIT):
        return True
    if _NO_DURATION.search(words):
        return False
    if concept:  # but a "sleep time" of 23:00 is when it began
        return "time" not in words.split() or bool(concept.typical and middle <= concept.typical[-1])
    has_form = any(map(_FORM.search, texts))
    if has_form:  # a time of day is "hh:mm" too
        return stated == MINUTES
    return stated is not None and not (column.profile.holds_titres and not column.profile.words)
