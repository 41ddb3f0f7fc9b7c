"""The report's section on the sources' patients: a baseline table, and plots of the fields."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from markupsafe import Markup
from sklearn.base import BaseEstimator

from skmedtx.evaluation import _describe as describe
from skmedtx.evaluation._plots._axes import sized_figure
from skmedtx.evaluation._plots._coverage import FieldCoverageDisplay
from skmedtx.evaluation._plots._distribution import FieldDistributionDisplay
from skmedtx.evaluation._report import _html as html
from skmedtx.evaluation._rows import Patients, SourceRows
from skmedtx.evaluation._validation._flags._flag import Flag

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Row: TypeAlias = list[str | html.Cell]
# A smaller share would be shown as 0%, and so would seem to be none.
_ONE_PERCENT = 0.01
# Among this many sources, a field that only this share of them record is listed apart.
_MANY_SOURCES, _LOCAL_SHARE = 10, 0.1


def baseline_table(
    table: pd.DataFrame, sources: SourceRows, patients: Patients, y: Any, flags: Collection[Flag]
) -> Iterator[Markup]:
    """A column for each source, and rows for its size, its outcomes and each field."""
    positions = np.arange(len(table))
    rows: list[_Row] = [["Rows", *(f"{len(positions[own]):,}" for own in sources.values())]]
    if y is not None:
        outcomes = describe.level_counts(pd.Series(np.ravel(y)), sources, patients=patients)
        rows += _category_rows("Outcome", outcomes, coverage=dict.fromkeys(sources, 1.0))
    coverage = describe.coverage(table, sources)
    is_local = (coverage > 0).mean(axis=1) <= _LOCAL_SHARE
    if len(sources) < _MANY_SOURCES:
        is_local[:] = False
    alerts = {(flag.field, flag.source) for flag in flags}
    local_rows: list[_Row] = []
    for name, shares in coverage.iterrows():
        recording = describe.sources_with(shares, sources)
        if not is_local[name]:
            rows += _field_rows(table, name, recording, patients, shares.to_dict(), alerts)
            continue
        for source, own in recording.items():
            found = _field_rows(table, name, {source: own}, patients, {source: shares[source]}, alerts)
            local_rows += ([heading, source, cell] for heading, cell in found)

    yield html.note(
        "After harmonising, and before missing values are filled: median (quartiles) of each patient's first "
        "value, or count of rows (share)."
    )
    yield html.table(["Field", *sources], rows, "cohort", whole=True)
    if local_rows:
        yield html.tag("h3", "Fields that few sources record")
        yield html.table(["Field", "Source", "Summary"], local_rows, "cohort")


def _field_rows(
    table: pd.DataFrame,
    name: str,
    sources: SourceRows,
    patients: Patients,
    coverage: Mapping[str, float],
    alerts: Collection[tuple[str | None, str]],
) -> list[_Row]:
    """One row for a number or a boolean, and several for a category, with a cell for each in `coverage`."""
    column, kind = table[name], describe.type_of(table, name)
    if kind == "category":
        return list(_category_rows(name, describe.level_counts(column, sources, patients=patients), coverage))
    if kind == "boolean":
        counts = describe.level_counts(column, sources, boolean=True, patients=patients)
        texts = {source: _count_and_share(own, "yes") for source, own in counts.items()}
    else:
        texts = {
            source: _quartiles(own) for source, own in describe.centiles(column, sources, patients).items()
        }
    cells = [_cell(texts.get(source), share, (name, source) in alerts) for source, share in coverage.items()]
    return [[describe.heading(table, name), *cells]]


def _category_rows(
    name: str, counts: Mapping[str, describe.LevelCounts], coverage: Mapping[str, float]
) -> Iterator[_Row]:
    """A row that says how much is missing, and then one for each value."""
    yield [name, *(_cell("" if source in counts else None, share) for source, share in coverage.items())]
    for level in describe.all_levels(counts.values()):
        texts = {source: _count_and_share(own, level) for source, own in counts.items()}
        yield [html.Cell(level, "level"), *(texts.get(source, "") for source in coverage)]


def _quartiles(centiles: np.ndarray) -> str:
    _, lower, median, upper, _ = map(describe.short_number, centiles)
    return f"{median} ({lower} to {upper})"


def _count_and_share(counts: describe.LevelCounts, level: str) -> str:
    count = counts.get(level, 0)
    return f"{count:,} ({count / sum(counts.values()):.0%})"


def _cell(summary: str | None, coverage: float, alert: bool = False) -> html.Cell:
    """A source's summary, with its share of missing values, or why it has none."""
    if not coverage:
        return html.Cell("not recorded", "absent")
    if summary is None:
        return html.Cell(f"under {describe.FEWEST_TO_SHOW} patients", "absent")
    return html.figure_cell(summary, _missing_share(coverage), alert)


def _missing_share(coverage: float) -> str:
    if coverage == 1:
        return ""
    if coverage > 1 - _ONE_PERCENT:
        return "<1% missing"
    if coverage < _ONE_PERCENT:
        return ">99% missing"
    return f"{1 - coverage:.0%} missing"


def coverage_plot(table: pd.DataFrame, sources: SourceRows) -> Iterator[Markup]:
    """Which fields each source covers."""
    display = FieldCoverageDisplay(describe.coverage(table, sources))

    def draw(figure: Figure) -> None:
        display.plot(sized_figure(figure, *display.size()).add_subplot())

    yield html.tag("h3", "Share of rows with a value")
    yield html.picture(draw, "Coverage by source")


def distribution_plot(model: BaseEstimator, raw: pd.DataFrame, table: pd.DataFrame) -> Iterator[Markup]:
    """The fields before harmonising, and in the harmonised `table`."""
    yield html.tag("h3", "Before and after harmonising")
    yield html.note(
        "The fields that most sources share. Dots are medians, bars quartiles, and lines the 5th to 95th "
        "centile. Red marks a source on another scale than the rest."
    )
    yield html.picture(
        lambda figure: FieldDistributionDisplay._of_model(model, raw, table, None).plot(figure),
        "Each field's distribution by source, before and after harmonising",
    )
