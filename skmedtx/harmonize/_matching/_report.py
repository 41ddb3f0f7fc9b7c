"""Telling the user what was decided, and what could not be."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from skmedtx._utils._record import FieldRecord
from skmedtx._utils._report_table import ReportTable
from skmedtx._utils._warning import warn
from skmedtx.clinical._field import Field
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.exceptions import AmbiguousDataError, DataWarning
from skmedtx.harmonize._columns._decoding import CellCounts
from skmedtx.harmonize._columns._plan import Entry
from skmedtx.harmonize._columns._screening import FREE_TEXT, ONLY_RARE_CELLS
from skmedtx.harmonize._columns._summary import summarise
from skmedtx.harmonize._doubts import Overrides, doubt_error, warn_of_doubts
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._settings import Settings
from skmedtx.harmonize._overrides import EVERY_SOURCE

_UNREADABLE_SHARE = 0.05  # of a column's cells, above which it is worth a look
_SOURCES_IN_WARNING = 20


class ReportRow(NamedTuple):
    """A row of `LabelMatcher.report`."""

    source: str
    column: str
    field: str | None
    doubtful: bool
    score: float | None
    reason: str
    runners_up: str
    unit: str | None
    coding: str
    n_cells: int = 0
    n_missing_codes: int = 0
    n_unreadable: int = 0
    n_bounds: int = 0
    suggestion: str | None = None
    is_unpooled: bool = False  # for a doubt; it orders the rows
    description: str = ""
    values: str = ""  # the quartiles or common codes of its format
    settling: str = ""  # as JSON: the key that is in doubt, and the likeliest entry


_NOT_IN_REPORT = [
    "is_unpooled",
    "description",
    "values",
    "settling",
]  # the last three are for the review sheet


def report_rows(
    columns: Sequence[PlannedColumn],
    fields: Mapping[str, Field],
    n_cells: Mapping[str, Mapping[str, int]],
    counts: Mapping[str, Mapping[str, CellCounts]],
) -> list[ReportRow]:
    """A row for each source's column. `n_cells` and `counts` are by source and label."""
    filled = defaultdict(set)
    for planned in columns:
        for source in planned.column.sources:
            filled[source].update(planned.plan.field_names)
    flags = [field for field in fields.values() if field.measure]

    rows = {}
    for planned in columns:
        label, shared = planned.column.label, _row(planned)
        for source in planned.column.sources:
            row = shared._replace(source=source, n_cells=n_cells[source][label])
            if label in counts.get(source, ()):
                row = _with_counts(row, counts[source][label])
            if flags and not row.suggestion:
                lacking = [flag for flag in flags if flag.name not in filled[source]]
                cutpoint = _suggest_cutpoint(planned.field or planned.unwanted, lacking)
                row = row._replace(suggestion=cutpoint) if cutpoint else row
            rows[source, label] = row
    return [rows[source, label] for source in n_cells for label in n_cells[source]]


def _row(planned: PlannedColumn) -> ReportRow:
    """What a column's row says for any of its sources."""
    column, plan, explanation = planned.column, planned.plan, planned.explanation
    return ReportRow(
        source=column.source,
        column=column.label,
        field=plan.field,
        doubtful=bool(planned.doubt or explanation.unsure),
        score=explanation.score,
        reason=f"left empty: it {planned.doubt.cause}" if planned.doubt else explanation.reason,
        runners_up=", ".join(explanation.runners_up),
        unit=(plan.unit or column.profile.unit) if plan.field else None,
        coding=", ".join(f"{code}={meaning}" for code, meaning in plan.coding or ()),
        suggestion=explanation.suggestion,
        is_unpooled=bool(planned.doubt or explanation.suggestion),
        description=column.description or "",
        values="" if planned.match.is_dropped else summarise(column, plan),
        settling=_settling(planned.before_keeping or planned),
    )


def _settling(planned: PlannedColumn) -> str:
    doubt = planned.doubt
    if doubt is None:
        return ""
    return json.dumps({"key": doubt.key, "entry": planned.plan.to_entry() | {doubt.key: doubt.guess}})


def _with_counts(row: ReportRow, counts: CellCounts) -> ReportRow:
    return row._replace(
        doubtful=row.doubtful or counts.unreadable > _UNREADABLE_SHARE * row.n_cells,
        n_missing_codes=counts.missing,
        n_unreadable=counts.unreadable,
        n_bounds=counts.bounds,
    )


def report_table(rows: Iterable[ReportRow]) -> pd.DataFrame:
    """The report. First come the doubts whose answer would pool the most values, and then the others."""

    def order(row: ReportRow) -> tuple[bool, float]:
        if not (row.doubtful and row.is_unpooled):
            return not row.doubtful, 0
        return False, -row.n_cells * (row.score or 1)

    return ReportTable(sorted(rows, key=order), columns=ReportRow._fields).drop(columns=_NOT_IN_REPORT)


def warn_of_results(columns: Sequence[PlannedColumn], has_schema: bool) -> None:
    """Warn once of the doubts, and once of any sources in which nothing was recognised."""
    unpooled = [
        planned for planned in columns if planned.explanation.unsure and planned.explanation.suggestion
    ]
    unread = [planned for planned in columns if planned.explanation.reason in (FREE_TEXT, ONLY_RARE_CELLS)]
    unread = [planned for planned in unread if planned.explanation.unsure]
    places = {
        "kept apart": [planned.column.where for planned in unpooled if planned.plan.field],
        "left out": [planned.column.where for planned in unpooled if not planned.plan.field],
        "dropped unread": [planned.column.where for planned in unread],
        "left empty": [planned.column.where for planned in columns if planned.doubt],
    }
    warn_of_doubts("LabelMatcher", places)

    unmatched = _sources_that_match_nothing(columns)
    if unmatched:
        outcome = "Their rows are empty" if has_schema else "Their columns are kept under their own labels"
        warn(
            f"No column of the sources {unmatched[:_SOURCES_IN_WARNING]} matches a known field or another "
            f"source's column. {outcome}. Say what they are with descriptions= or mapping=.",
            DataWarning,
        )


def warn_of_unknown_names(columns: Sequence[PlannedColumn], records: Iterable[FieldRecord]) -> None:
    """Warn of a schema's fields that are no concept and that no column feeds, as a wrong name would be."""
    fed = {name for planned in columns for name in planned.plan.field_names}
    unknown = [record.name for record in records if record.name not in fed and not record.field.concept]
    if unknown:
        warn(
            f"The schema's fields {unknown} are not in the vocabulary and match no column, so are empty. "
            "Use the vocabulary's names, or say which column feeds each with mapping=.",
            DataWarning,
        )


def _sources_that_match_nothing(columns: Sequence[PlannedColumn]) -> list[str]:
    """With only one source there is nothing to pool, and so nothing to warn of."""
    sources = dict.fromkeys(source for planned in columns for source in planned.column.sources)
    n_sources: Counter[str | None] = Counter()
    for planned in columns:
        n_sources[planned.plan.field] += len(planned.column.sources)
    matched: set[str] = set()
    for planned in columns:
        if planned.plan.field and (planned.match.field or n_sources[planned.plan.field] > 1):
            matched.update(planned.column.sources)
    return [source for source in sources if source not in matched] if len(sources) > 1 else []


def _suggest_cutpoint(number: Field | None, lacking: Iterable[Field]) -> str | None:
    """A flag that the source lacks, and that this number could feed by a cut-point."""
    if number is None or number.concept is None or number.variant:
        return None
    for flag in lacking:
        if flag.type == "boolean" and flag.measure == number.concept:
            side = "under" if flag.below else "from"
            unit = vocabulary()[number.concept].unit
            point = "its mean" if flag.cutpoint is None else f"{flag.cutpoint:g} {unit}"
            return f"could feed {flag.name} by a cut-point, usually {side} {point}"
    return None


def matcher_error(columns: Sequence[PlannedColumn], settings: Settings, adding: bool) -> AmbiguousDataError:
    """One error for all the doubts, with the mapping that would settle them."""
    doubts = {planned: planned.doubt for planned in columns if planned.doubt}
    alike: dict[tuple[str, str | None, str], list[str]] = defaultdict(list)  # the sources with one doubt
    for planned, doubt in doubts.items():
        alike[planned.column.label, planned.plan.field, doubt.cause] += planned.column.sources
    lines = [
        f"{label!r} in {_named(own)} (field {name!r}) {cause}" for (label, name, cause), own in alike.items()
    ]
    what = "coding" if all(doubt.key == "coding" for doubt in doubts.values()) else "coding or unit"

    earlier, n_sources = settings.given_entries(), _n_sources_by_label(columns)
    mapping: dict[str, dict[str, Entry]] = defaultdict(dict)
    for planned, doubt in doubts.items():
        label = planned.column.label
        all_alike = alike[label, planned.plan.field, doubt.cause]
        is_for_all = len(all_alike) == n_sources[label] and _one_entry_will_do(label, all_alike, earlier)
        for source in [EVERY_SOURCE] if is_for_all else planned.column.sources:
            mapping[source][label] = planned.plan.to_entry() | {doubt.key: doubt.guess}
    return doubt_error("LabelMatcher", what, lines, "mapping", dict(mapping), adding, earlier)


def _named(sources: Sequence[str]) -> str:
    return f"source {sources[0]!r}" if len(sources) == 1 else f"sources {sources}"


def _n_sources_by_label(columns: Iterable[PlannedColumn]) -> Counter[str]:
    return Counter(planned.column.label for planned in columns for _ in planned.column.sources)


def _one_entry_will_do(label: str, sources: Sequence[str], earlier: Overrides) -> bool:
    """An entry for every source would be outranked by one that a source already has."""
    return len(sources) > 1 and not any(label in earlier.get(source, ()) for source in sources)
