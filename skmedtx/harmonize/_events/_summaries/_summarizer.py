"""Reducing each row's events to features."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._cells import Cells
from skmedtx._utils._columns import COPY_ON_WRITE, Rows, categorical
from skmedtx._utils._events._column import without_events
from skmedtx._utils._harmonised import describe_table, take_fitted
from skmedtx._utils._record import FieldRecords, TableRecord, as_plain_data
from skmedtx._utils._tables import give_table, input_names, is_frame, take_table
from skmedtx.base import HarmonizerMixin, PerSourceMixin, ReadingsMixin, TableTransformerMixin
from skmedtx.clinical._schema import SOURCE
from skmedtx.harmonize._events._channels import Channel, Readings
from skmedtx.harmonize._events._summaries._in_window import InWindow
from skmedtx.harmonize._events._summaries._outputs import Output, plan_outputs
from skmedtx.harmonize._events._summaries._parameters import (
    DEFAULT_SUMMARIES,
    DEFAULT_WINDOW,
    WindowLike,
    read_summaries,
    read_window,
)
from skmedtx.harmonize._events._summaries._zeros import (
    doubts_to_heed,
    rows_in_doubt,
    zero_when_absent,
    zeros_by_row,
)


class EventSummarizer(HarmonizerMixin, PerSourceMixin, ReadingsMixin, TableTransformerMixin, BaseEstimator):
    """Reduce each row's readings in a window to a few columns for each field.

    It comes after :class:`RangeCleaner`, so that each reading is matched, converted and cleaned first. No
    event after the window's end reaches the output. A table with no events passes through.

    For a diagnosis only the window's end applies. A condition with no code by then is 0 if the source has
    diagnosis codes, and missing if it has none. A medicine is 1 if it was prescribed or taken in the window.
    Either stays missing in a row that has a code or a name which can't be read, and may be it.

    Parameters
    ----------
    window : pair of offsets, default=(None, "0h")
        From when to when, after each row's index time, such as ``("0h", "24h")`` or ``("-365D", "0h")``.
        Both ends are included, and None leaves one open.
    summaries : list of str, default=("last", "min", "max", "mean", "count")
        ``"last"`` fills the plain field, where the table has no value of its own. ``"first"``, ``"min"``,
        ``"max"``, ``"mean"``, ``"count"`` and ``"slope"``, which is the change in an hour, give
        ``<field>_min`` and so on. A boolean has only its ``"max"`` and ``"count"``, a category only its
        ``"count"``, and a fact or a demographic field such as age only the plain field.

    Attributes
    ----------
    fields_ : dict
        The description of each field of the output. Empty if the table had no events.
    n_features_in_ : int
        The number of columns in ``fit``.
    feature_names_in_ : ndarray
        Their labels, if they had any.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from skmedtx import LabelMatcher, RangeCleaner, SimilarityUnitConverter, attach_events
    >>> chart = pd.DataFrame({"stay": 7, "hour": [1, 5, 9, 30], "value": [37.5, 102.2, 0, 36.6]})
    >>> chart["item"] = ["Temp (C)", "Temp (F)", "Temp (C)", "Temp (C)"]
    >>> stays = pd.DataFrame({"stay": [7]})
    >>> X = attach_events(stays, chart, on="stay", time="hour", time_unit="h", item="item", value="value")
    >>> summarizer = EventSummarizer(window=("0h", "24h"), summaries=["last", "min"])
    >>> steps = [LabelMatcher(["temperature"]), SimilarityUnitConverter(), RangeCleaner(), summarizer]
    >>> make_pipeline(*steps).fit_transform(X).round(1)
       temperature  temperature_min
    0         39.0             37.5
    """

    def __init__(
        self, window: WindowLike = DEFAULT_WINDOW, summaries: Sequence[str] = DEFAULT_SUMMARIES
    ) -> None:
        self.window = window
        self.summaries = summaries

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the columns, and learn what each source records. ``y`` is ignored."""
        self._window = read_window(self.window)
        summaries = read_summaries(self.summaries)
        frame = take_table(self, X, reset=True)
        readings = Readings.of(self, frame)
        self._outputs: dict[str, Output] = {}
        self._zeros: dict[str, list[str]] = {}  # by source, the columns in which no reading means 0
        self._heeded: dict[str, list[str]] = {}  # by source, the kinds of unread fact under which it doesn't
        self._fields: FieldRecords = {}
        if readings is not None:
            table = without_events(frame)
            self._fields = describe_table(self, table, keeps_dates=True)
            seen = InWindow(readings, self._window, self._fields)
            channels = seen.channels()
            with_values = Cells(self, table).with_values(self._fields, slice(None))
            has_schema = TableRecord.of(frame).has_schema
            self._outputs = plan_outputs(self._fields, with_values, channels, summaries, has_schema)
            if not self._outputs:
                raise ValueError(f"EventSummarizer found no reading in the window {tuple(self.window)!r}.")
            self._learn_sources(Cells(self, table).sources, seen, channels)
        self.fields_ = as_plain_data({name: output.record for name, output in self._outputs.items()})
        return self

    def fit_source(self, X: Any, y: Any = None) -> Self:
        """Learn what the new source in ``X`` records. The columns stay as they are."""
        check_is_fitted(self)
        readings = Readings.of(self, X)
        if readings is not None and self._outputs:
            table = without_events(take_table(self, X, reset=False, by_source=True))
            seen = InWindow(readings, self._window, self._fields)
            self._learn_sources(Cells(self, table).sources, seen, seen.channels())
        return self

    def _learn_sources(self, sources: dict[str, Rows], seen: InWindow, channels: Sequence[Channel]) -> None:
        by_source = defaultdict(list)
        for channel in channels:
            by_source[channel.source].append(channel)
        for source in sources:
            self._zeros[source] = zero_when_absent(by_source[source], self._outputs)
            self._heeded[source] = doubts_to_heed(seen, by_source[source])

    def transform(self, X: Any) -> Any:
        """Summarise the events, and drop their column."""
        check_is_fitted(self)
        readings = Readings.of(self, X)
        if readings is None and not self._outputs:
            frame = take_table(self, X, reset=False, by_source=True)
            return frame.copy(deep=not COPY_ON_WRITE) if is_frame(X) else frame.to_numpy(copy=True)
        table, fields, outputs = self._take(X)
        cells = Cells(self, table)
        columns = _own_columns(cells, outputs)
        if readings is not None:
            seen = InWindow(readings, self._window, fields)
            columns = self._with_summaries(columns, seen, outputs, cells.sources)
        return _give(X, cells, columns, outputs)

    def behind(self, X: Any) -> tuple[Readings | None, dict[str, Output]]:
        """For :func:`explain`: any readings of ``X`` in the window, and the columns that readings fill."""
        readings, fields, outputs = Readings.of(self, X), self._fields, self._outputs
        if readings is None:
            return None, outputs
        if not outputs:
            _, fields, outputs = self._take(X)
        return InWindow(readings, self._window, fields).readings(), outputs

    def _take(self, X: Any) -> tuple[pd.DataFrame, FieldRecords, dict[str, Output]]:
        """The input without its events, its fields, and the output's columns."""
        table = take_fitted(self, X, self._fields)
        if self._outputs:
            return table, self._fields, self._outputs
        # The first source with events came after `fit`, so there are only the plain fields to fill.
        fields = describe_table(self, table, keeps_dates=True)
        return table, fields, {name: Output(record, name) for name, record in fields.items()}

    def _with_summaries(
        self, own: dict[str, np.ndarray], seen: InWindow, outputs: dict[str, Output], sources: dict[str, Rows]
    ) -> dict[str, np.ndarray]:
        wanted: dict[str, dict[str, None]] = defaultdict(dict)
        for output in outputs.values():
            if output.field:
                wanted[output.field][output.summary] = None
        summaries = seen.summarise({name: list(each) for name, each in wanted.items()})
        columns = dict(own)
        for name, output in outputs.items():
            if output.field:
                summary = summaries[output.field, output.summary]
                columns[name] = np.where(np.isnan(own[name]), summary, own[name]) if name in own else summary
        self._fill_with_zeros(columns, seen, outputs, sources)
        return columns

    def _fill_with_zeros(
        self,
        columns: dict[str, np.ndarray],
        seen: InWindow,
        outputs: dict[str, Output],
        sources: dict[str, Rows],
    ) -> None:
        zeros = [(self._zeros[source], rows) for source, rows in sources.items() if source in self._zeros]
        if unseen := sources.keys() - self._zeros.keys():
            zeros += zeros_by_row(seen, outputs, unseen)
        in_doubt = rows_in_doubt(
            seen, outputs, {source: self._heeded.get(source, []) for source in self._zeros}
        )
        left_missing = {name: rows[np.isnan(columns[name][rows])] for name, rows in in_doubt.items()}
        for names, rows in zeros:
            for name in names:
                own = columns[name][rows]
                columns[name][rows] = np.where(np.isnan(own), 0.0, own)
        for name, rows in left_missing.items():
            columns[name][rows] = np.nan

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """Each field with its summaries, and then ``source``."""
        names = input_names(self, input_features)
        if self._outputs:
            names = [*self._outputs, *([SOURCE] if SOURCE in names else [])]
        return np.array(names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "fields_")


def _own_columns(cells: Cells, outputs: dict[str, Output]) -> dict[str, np.ndarray]:
    """The table's own values, with a category as its position."""
    fields = {
        name: output.record.field
        for name, output in outputs.items()
        if name in cells and output.record.field.type != "date"
    }
    floats = [name for name, field in fields.items() if field.type != "category"]
    columns = cells.views(floats)
    for name in fields.keys() - columns.keys():
        codes = cells.codes(name, list(fields[name].values))
        columns[name] = np.where(codes < 0, np.nan, codes)
    return columns


def _give(X: Any, cells: Cells, values: dict[str, np.ndarray], outputs: dict[str, Output]) -> Any:
    columns: dict[str, np.ndarray | pd.api.extensions.ExtensionArray] = {}
    for name, output in outputs.items():
        field = output.record.field
        column = values[name] if name in values else np.full(len(cells.frame), np.nan)
        if field.type == "date":
            columns[name] = cells.series(name).array.copy()
        elif field.type == "category":
            columns[name] = categorical(np.fmax(column, -1).astype(np.intp), field.values, field.ordered)
        else:
            columns[name] = column
    if SOURCE in cells:
        columns[SOURCE] = cells.series(SOURCE).array.copy()
    record = TableRecord.of(X).with_fields({name: output.record for name, output in outputs.items()})
    return give_table(X, cells.new_frame(columns), record)
