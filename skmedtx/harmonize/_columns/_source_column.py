"""What is known of one source's column before anything is decided."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skmedtx.clinical._codebook import ValueLabels
from skmedtx.clinical._languages._translation import table_languages
from skmedtx.clinical._parsing._durations import is_unsure
from skmedtx.clinical._schema import NOTE
from skmedtx.clinical._standard_codes import StandardCode
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._columns._profile import Profile, read_profile
from skmedtx.harmonize._columns._raw import Column, check_finite
from skmedtx.harmonize._columns._table_codes import with_tables_codes

StatedCodes = tuple[tuple[int, str], ...]  # as in "sex (1=male, 2=female)"

_NO_ROWS = Column(np.zeros(0))
_EMPTY_PROFILE = read_profile(_NO_ROWS)


@dataclass(frozen=True, eq=False)
class SourceColumn:
    """A column of one source, or of all those of a format: its cells, and all that was stated about it.

    Whatever can describe a column fills this record, and the stages of matching read nothing else of it.
    """

    sources: tuple[str, ...]  # those that have a value in it
    label: str
    values: Column
    profile: Profile
    patients: np.ndarray | None = None  # of each of its rows, if any may have several

    description: str | None = None  # from a data dictionary
    unit: str | None = None  # stated outside its label and cells, as a harmonised table's record does
    wording: str | None = None  # the text to propose candidates from, if that is not its whole label
    is_item: bool = False  # of events; any number of items may feed a field, and their rows are unrelated
    specimen: str | None = None  # as a laboratory names it: "Urine", "Cerebrospinal Fluid"
    code: StandardCode | None = None  # for what it measures, such as a LOINC code
    codes: StatedCodes = ()  # stated in its label or description
    value_labels: ValueLabels = ()  # from a codebook, if they make categories of it
    as_stored: "SourceColumn | None" = None  # the column with its codes, while `values` holds those labels
    unit_column: "SourceColumn | None" = None  # the column that holds each row's unit
    clock: str | None = None  # how its durations are written, while `values` holds them as numbers
    given: Plan | None = None  # by the user's mapping
    earlier_fields: tuple[
        str, ...
    ] = ()  # those that its label fed in `fit`, or feeds in the rest of its format

    @classmethod
    def without_rows(cls, source: str, label: str) -> Self:
        """A column to be matched on what is stated about it alone."""
        return cls((source,), label, _NO_ROWS, _EMPTY_PROFILE)

    @property
    def source(self) -> str:
        """Its only source, or the first of its format's."""
        return self.sources[0]

    @property
    def has_rows(self) -> bool:
        return len(self.values.data) > 0

    @property
    def earlier_field(self) -> str | None:
        """The field that its label fed in `fit`, unless that differed between sources."""
        return self.earlier_fields[0] if len(self.earlier_fields) == 1 else None

    @property
    def has_unsure_clock(self) -> bool:
        """Whether it holds durations that could be hours or minutes, and so can't be pooled."""
        return is_unsure(self.clock)

    @property
    def is_from_notes(self) -> bool:
        """Whether NoteParser made it: a value read from notes, or that value's unit."""
        return NOTE in self.label

    @property
    def where(self) -> str:
        """The column as an error names it."""
        if len(self.sources) > 1:
            return f"{self.label!r} in source {self.source!r} and {len(self.sources) - 1} more"
        return f"{self.label!r} in source {self.source!r}"


def read_columns(values: Mapping[str, Column], sources: Mapping[str, tuple[str, ...]]) -> list[SourceColumn]:
    """One table's columns, from each label's values and the sources that have any."""
    columns = [_read_column(sources[label], label, values[label]) for label in values]
    return _share_languages(_share_missing_codes(_share_decimal_comma(columns)))


def _read_column(sources: tuple[str, ...], label: str, values: Column) -> SourceColumn:
    profile = read_profile(values)
    distinct, counts = profile.numbers
    if len(distinct) and (math.isinf(distinct[0]) or math.isinf(distinct[-1])):
        check_finite(distinct.repeat(counts), sources[0], label)
    return SourceColumn(sources, label, values, profile, values.patients)


def _share_decimal_comma(columns: Sequence[SourceColumn]) -> list[SourceColumn]:
    """In a source that has a decimal comma anywhere, 1.250 is over a thousand."""
    has_decimal_comma = any(column.profile.decimal == "," for column in columns)
    shared = []
    for column in columns:
        if has_decimal_comma and column.profile.has_unsure_dots:
            column = replace(column, profile=read_profile(column.values, ","))
        shared.append(column)
    return shared


def _share_missing_codes(columns: list[SourceColumn]) -> list[SourceColumn]:
    profiles = with_tables_codes({each.label: each.profile for each in columns if not each.is_from_notes})
    shared = []
    for column in columns:
        profile = profiles.get(column.label, column.profile)
        shared.append(column if profile is column.profile else replace(column, profile=profile))
    return shared


def _share_languages(columns: list[SourceColumn]) -> list[SourceColumn]:
    """Tell the columns that hold letters which languages the table is in, since initials depend on that."""
    with_letters = {column for column in columns if any(len(word) == 1 for word in column.profile.words)}
    languages = table_languages(column.label for column in columns) if with_letters else None
    if not languages:
        return columns
    return [
        replace(column, profile=replace(column.profile, languages=languages))
        if column in with_letters
        else column
        for column in columns
    ]
