"""Each field's distribution by source, before and after harmonising."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._ids._search import find_ids, find_patients
from skmedtx._utils._tables import as_frame, source_rows
from skmedtx.base import MatcherMixin
from skmedtx.evaluation import _describe as describe
from skmedtx.evaluation._models import flat_steps, harmonised_table, harmonising_steps, unwrap
from skmedtx.evaluation._plots._axes import LABEL_FONT, axis_label, sized_figure
from skmedtx.evaluation._plots._distribution_panels import Summary, draw_harmonised, draw_recorded
from skmedtx.evaluation._rows import Patients, SourceRows
from skmedtx.evaluation._validation._flags._scale import scale_flags
from skmedtx.harmonize._events._summaries._recorded import with_last_readings

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Summaries: TypeAlias = Mapping[str, Mapping[str, Summary]]  # by field, and then by source

# Unless the fields are chosen, a figure stops at whichever of these comes first. A bar is one source's.
_MOST_FIELDS, _MOST_BARS = 12, 150
# A field that more sources have would fill a page, so only some of them are drawn.
_MOST_SOURCES, _DRAWN_OF_MANY = 30, 12
# Sizes in inches.
_WIDTH, _BAR_HEIGHT, _PANEL_MARGIN, _FIGURE_MARGIN = 10.5, 0.2, 0.7, 0.1
_PADDING = {"h_pad": 0.08, "w_pad": 0.1}
_SPARE_BARS = 0.4  # the room above and below a panel's bars
# How many characters the titles may take.
_NAME_WIDTH, _NAME_AND_UNIT_WIDTH = 40, 44


class FieldDistributionDisplay:
    """Each field's distribution by source, before and after harmonising.

    Make one with `from_estimator` or `from_tables`. A number is drawn as its median, quartiles, and 5th
    and 95th centiles, in red if it is on another scale than in the other sources. Any other field is
    drawn as its values' shares. Of more than 30 sources, twelve are drawn: those in red, and others
    spread from the lowest recorded values to the highest.

    Parameters
    ----------
    before, after : dict
        ``{field: {source: summary}}``, where a summary is those five centiles or ``{value: count}``.
    titles : dict, default=None
        Each field's title after harmonising, with its unit.
    alerts : collection of (field, source), default=()

    Attributes
    ----------
    axes_ : ndarray of matplotlib Axes, of shape (n_fields, 2)
    figure_ : matplotlib Figure

    Examples
    --------
    >>> after = pd.DataFrame({"weight": np.linspace(50, 100, 20), "source": ["clinic", "survey"] * 10})
    >>> before = after.assign(weight=after["weight"] * np.tile([1, 2.2], 10))
    >>> FieldDistributionDisplay.from_tables(before, after).axes_.shape
    (1, 2)
    """

    def __init__(
        self,
        before: Summaries,
        after: Summaries,
        *,
        titles: Mapping[str, str] | None = None,
        alerts: Collection[tuple[str | None, str]] = (),
    ) -> None:
        self.before = before
        self.after = after
        self.titles = titles
        self.alerts = alerts

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        fields: Sequence[str] | None = None,
        figure: Figure | None = None,
    ) -> Self:
        """Plot raw rows, and the same after a fitted Pipeline's harmonising steps.

        By default it shows up to twelve fields: any with an alert, then those that most sources have.
        """
        return cls._of_model(model, as_frame(X), harmonised_table(model, X), fields).plot(figure)

    @classmethod
    def _of_model(
        cls, model: BaseEstimator, raw: pd.DataFrame, after: pd.DataFrame, fields: Sequence[str] | None
    ) -> Self:
        sources, patients = source_rows(raw), find_ids(raw, after).patients
        # A matcher's output has the fields' names, and numbers that are still in each source's own unit.
        steps = _steps_through_matcher(model)
        matched = raw
        for step in steps:
            matched = step.transform(matched)

        display = cls._summarise(
            with_last_readings(as_frame(matched)) if steps else raw, after, sources, patients, fields
        )
        if steps:
            display.before = _with_raw_codes(display.before, steps[-1], raw, sources, patients)
        return display

    @classmethod
    def from_tables(
        cls, before: Any, after: Any, *, fields: Sequence[str] | None = None, figure: Figure | None = None
    ) -> Self:
        """Plot two tables that have the same rows and labels."""
        before, after = as_frame(before), as_frame(after)
        if len(before) != len(after):
            raise ValueError(f"The tables must have the same rows, and have {len(before)} and {len(after)}.")
        patients = find_patients(before)
        if patients is None:
            patients = find_patients(after)
        return cls._summarise(before, after, source_rows(after), patients, fields).plot(figure)

    @classmethod
    def _summarise(
        cls,
        before: pd.DataFrame,
        after: pd.DataFrame,
        sources: SourceRows,
        patients: Patients,
        fields: Sequence[str] | None,
    ) -> Self:
        alerts = {(flag.field, flag.source) for flag in scale_flags(after, sources, patients)}
        n_sources = (describe.coverage(after, sources) > 0).sum(axis=1)
        if fields is None:
            fields = _default_fields(n_sources, alerted={field for field, _ in alerts})
        if not len(fields) or set(fields) - set(n_sources.index):
            raise ValueError(f"fields must be one or more of the table's: {n_sources.index.tolist()}.")

        recorded, harmonised, titles = {}, {}, {}
        for name in fields:
            is_number = describe.type_of(after, name) == "number"
            recorded[name] = _summarise_field(before, name, sources, patients, is_number)
            harmonised[name] = _summarise_field(after, name, sources, patients, is_number)
            titles[name] = describe.heading(after, name)
        return cls(recorded, harmonised, titles=titles, alerts=alerts)

    def plot(self, figure: Figure | None = None) -> Self:
        """Draw on an empty `figure`, or on a new one."""
        sources = {name: list({**self.before.get(name, {}), **own}) for name, own in self.after.items()}
        n_sources = {name: len(names) for name, names in sources.items()}
        sources = {name: self._sources_to_draw(name, names) for name, names in sources.items()}
        heights = [max(len(names), 1) + _SPARE_BARS for names in sources.values()]
        height = _BAR_HEIGHT * sum(heights) + _PANEL_MARGIN * len(heights) + _FIGURE_MARGIN
        self.figure_ = sized_figure(figure, _WIDTH, height)
        self.figure_.set_layout_engine("constrained", **_PADDING)
        self.axes_: np.ndarray = self.figure_.subplots(len(heights), 2, squeeze=False, height_ratios=heights)

        titles = self.titles or {}
        for (left, right), (field, names) in zip(self.axes_, sources.items(), strict=True):
            draw_recorded(left, axis_label(field, _NAME_WIDTH), names, self.before.get(field, {}))
            if len(names) < n_sources[field]:
                left.set_ylabel(f"{len(names)} of {n_sources[field]:,} sources", fontsize=LABEL_FONT)
            title = axis_label(titles.get(field, field), _NAME_AND_UNIT_WIDTH)
            alerted = {source for source in names if (field, source) in self.alerts}
            draw_harmonised(right, title, names, self.after[field], alerted)
        return self

    def _sources_to_draw(self, field: str, sources: list[str]) -> list[str]:
        """All of a few. Of many, those with an alert come first, and may take up to half of the rows."""
        if len(sources) <= _MOST_SOURCES:
            return sources
        summaries = {**self.after[field], **self.before.get(field, {})}
        ranked = sorted(sources, key=lambda source: _rank(summaries[source]))
        alerted = [source for source in ranked if (field, source) in self.alerts]
        drawn = _evenly_spaced(alerted, _DRAWN_OF_MANY // 2)
        others = [source for source in ranked if source not in drawn]
        return drawn + _evenly_spaced(others, _DRAWN_OF_MANY - len(drawn))


def _rank(summary: Summary) -> tuple[list[str], float]:
    """Numbers rank by their median. Counts rank by which values occur, and then by the first one's share."""
    if not isinstance(summary, dict):
        return [], float(np.median(summary))
    levels = sorted(level for level, count in summary.items() if count)
    return levels, summary[levels[0]] / sum(summary.values()) if levels else 0


def _evenly_spaced(sources: list[str], most: int) -> list[str]:
    """Up to `most` of the sources, among them the first and the last."""
    places = np.linspace(0, len(sources) - 1, min(most, len(sources)))
    return [sources[round(place)] for place in places]


def _steps_through_matcher(model: BaseEstimator) -> list[BaseEstimator]:
    """The harmonising steps up to the last matcher. None of them, if there is no matcher."""
    steps = flat_steps(harmonising_steps(unwrap(model)))
    while steps and not isinstance(steps[-1], MatcherMixin):
        steps.pop()
    return steps


def _with_raw_codes(
    summaries: Summaries, matcher: MatcherMixin, raw: pd.DataFrame, sources: SourceRows, patients: Patients
) -> Summaries:
    """The summaries, with each coded field counted from the raw cells, since the matcher has decoded it."""
    found = {field: dict(own) for field, own in summaries.items()}
    for source, entries in matcher.mapping_.items():
        for label, entry in entries.items():
            own = found.get(entry["field"], {})
            if isinstance(own.get(source), dict) and label in raw:
                cells = raw[label].iloc[sources[source]]
                own_patients = None if patients is None else patients[sources[source]]
                own.update(describe.level_counts(cells, {source: slice(None)}, patients=own_patients))
    return found


def _default_fields(n_sources: pd.Series, alerted: Collection[str | None]) -> list[str]:
    """The fields to show, given how many sources have each: those with an alert, then the commonest."""
    present = n_sources.index[n_sources > 0]
    ranked = sorted(present, key=lambda name: (name not in alerted, -n_sources[name]))[:_MOST_FIELDS]
    n_bars = n_sources.where(n_sources <= _MOST_SOURCES, _DRAWN_OF_MANY)
    n_that_fit = int((n_bars[ranked].cumsum() <= _MOST_BARS).sum())
    return ranked[: max(n_that_fit, 1)]


def _summarise_field(
    table: pd.DataFrame, name: str, sources: SourceRows, patients: Patients, is_number: bool
) -> Mapping[str, Summary]:
    if name not in table:
        return {}
    if is_number:
        return describe.centiles(table[name], sources, patients)
    return describe.level_counts(table[name], sources, describe.type_of(table, name) == "boolean", patients)
