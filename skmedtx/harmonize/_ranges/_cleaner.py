"""Making impossible values missing."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._cells import Cells
from skmedtx._utils._events._column import without_events
from skmedtx._utils._harmonised import Counts, describe_table, of_type, take_fitted, take_new_source
from skmedtx._utils._params import check_choice
from skmedtx._utils._record import FieldRecord, TableRecord, as_plain_data
from skmedtx._utils._tables import take_table
from skmedtx._utils._warning import warn
from skmedtx.base import HarmonizerMixin, PerSourceMixin, ReadingsMixin, ReportMixin, TableTransformerMixin
from skmedtx.clinical._schema import SchemaLike
from skmedtx.exceptions import AmbiguousDataError, DataWarning
from skmedtx.harmonize._events._channels import Readings, with_readings
from skmedtx.harmonize._events._cleaning import clean_readings, count_readings
from skmedtx.harmonize._ranges._cross_checks import CrossChecks, FormatChecks
from skmedtx.harmonize._ranges._limits import ANY_NUMBER, ZERO_TO_ONE, Ranges, find_outside, read_ranges

_MIN_VALUES = 10  # from which one source's part of a column is judged on its own; fewer may all be typos
_REPORT_COLUMNS = [
    "source",
    "field",
    "unit",
    "low",
    "high",
    "n_values",
    "n_impossible",
    "share",
    "n_contradicted",
]
_RARELY = 0.1  # a share of impossible values in training that makes a mostly impossible batch a change


class RangeCleaner(
    HarmonizerMixin,
    PerSourceMixin,
    ReadingsMixin,
    ReportMixin,
    OneToOneFeatureMixin,
    TableTransformerMixin,
    BaseEstimator,
):
    """Make impossible values missing, or clip them, and count them.

    A field's range is what is physically possible, newborns and intensive care included, so a rare but
    real value stays. A field with no range is left alone. After ``fit``, a batch in which most of a column
    is newly impossible is an error.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields' units and ranges. None adopts those that the step before recorded. With neither, each
        label is looked up in the vocabulary and taken to be in its default unit, and ``fit`` raises if
        most of a column, or of one source's part of it, is then impossible. Later steps are told that
        such a unit is only assumed.
    strategy : {"missing", "clip"}, default="missing"
        What becomes of a value outside its range.
    ranges : dict, default=None
        ``{field: (low, high)}`` in the table's units, in place of those fields' own ranges. Both ends are
        possible values, and None leaves an end open.
    cross_check : bool, default=True
        Also make missing a value that breaks an identity of its own row, such as BMI, and one that stands
        far from all the training values of its format and would fit them in another unit.

    Attributes
    ----------
    ranges_ : dict
        ``{field: [low, high]}`` for each field that is checked.
    counts_ : dict
        ``{source: {field: impossible values in training}}``.
    contradicted_ : dict
        ``{source: {field: values that the cross-checks removed in training}}``, for fields that had any.
    n_values_ : dict
        ``{source: {field: values seen in training}}``.
    fields_ : dict
        The description of each column.
    n_features_in_ : int
        The number of columns in ``fit``.
    feature_names_in_ : ndarray
        Their labels, if they had any.

    Examples
    --------
    >>> X = pd.DataFrame({"age": [54, 999, 61], "height": [171, 164, 0]})
    >>> cleaner = RangeCleaner()
    >>> cleaner.fit_transform(X)
        age  height
    0  54.0   171.0
    1   NaN   164.0
    2  61.0     NaN
    >>> cleaner.counts_
    {'table': {'age': 1, 'height': 1}}
    """

    report_section = "Cleaned values"
    report_count = "n_impossible"

    def __init__(
        self,
        schema: SchemaLike | None = None,
        *,
        strategy: str = "missing",
        ranges: Ranges | None = None,
        cross_check: bool = True,
    ) -> None:
        self.schema = schema
        self.strategy = strategy
        self.ranges = ranges
        self.cross_check = cross_check

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle each field's range, and count the values outside it. ``y`` is ignored."""
        check_choice(self.strategy, "strategy", ("missing", "clip"))
        frame = without_events(take_table(self, X, reset=True))
        fields = describe_table(self, frame, self.schema, keeps_dates=True)
        given = read_ranges(self.ranges, of_type(fields, "number", "boolean"))
        # A count that is only ever 0 or 1 in a small fold looks like a boolean.
        for name in given.keys() & of_type(fields, "boolean"):
            fields[name] = FieldRecord.plain(name)

        self._fields = fields
        self._given_names = list(given)
        self.fields_ = as_plain_data(fields)
        self.ranges_: dict[str, list[float]] = {}
        for name in of_type(fields, "number"):
            ends = given.get(name, fields[name].field.range)
            if ends is not None:
                self.ranges_[name] = [float(end) for end in ends]
        self.counts_: Counts = {}
        self.n_values_: Counts = {}
        self.contradicted_: Counts = {}
        self._checks: dict[str, FormatChecks] = {}
        self._survey(frame, TableRecord.of(X))
        count_readings(Readings.of(self, X), self.ranges_, self.n_values_, self.counts_)
        return self

    def fit_source(self, X: Any, y: Any = None) -> Self:
        """Count the impossible values of the new source in ``X``. The ranges stay as they are."""
        check_is_fitted(self)
        self._survey(take_new_source(self, X, self._fields), TableRecord.of(X))
        count_readings(Readings.of(self, X), self.ranges_, self.n_values_, self.counts_)
        return self

    def _survey(self, frame: pd.DataFrame, record: TableRecord) -> None:
        """Count each source's values and impossible values, and check that the counts make sense."""
        cells = Cells(self, frame)
        booleans = of_type(self._fields, "boolean")
        limits = {name: self.ranges_.get(name, ANY_NUMBER) for name in of_type(self._fields, "number")}
        limits |= dict.fromkeys(booleans, ZERO_TO_ONE)
        n_values: dict[str, np.ndarray] = {}  # each has a count for each source
        n_impossible: dict[str, np.ndarray] = {}
        for block in find_outside(cells, limits):
            n_values.update(zip(block.names, cells.count(~np.isnan(block.values)), strict=True))
            n_impossible.update(zip(block.names, cells.count(block.outside), strict=True))
        for name in of_type(self._fields, "category", "date"):
            (n_values[name],) = cells.count(np.array([frame[name].notna()]))

        sources = list(cells.sources)
        for name in booleans:
            _check_boolean(name, sources, n_impossible[name])
        for name in self.ranges_:
            if name not in self._given_names:
                self._check_unit(name, sources, n_impossible[name], n_values[name])
        self.counts_.update(cells.by_source({name: n_impossible[name] for name in self.ranges_}))
        self.n_values_.update(cells.by_source({name: n_values[name] for name in self._fields}))

        if self.cross_check and len(frame):
            checks = CrossChecks(cells, self._fields, self._given_names)
            self._checks = {**self._checks, **checks.learn(record)}
            wrong = checks.find(self._checks, record)
            n_wrong = {name: cells.count(flags[None])[0] for name, flags in wrong.items()}
            self.contradicted_.update(cells.by_source(n_wrong))

    def _check_unit(
        self, name: str, sources: list[str], n_impossible: np.ndarray, n_values: np.ndarray
    ) -> None:
        """A column that is mostly impossible is more likely in another unit than mistyped."""
        suspect = n_impossible > n_values / 2
        if n_impossible.sum() <= n_values.sum() / 2:
            suspect &= n_values >= _MIN_VALUES
        if not suspect.any():
            return
        worst = np.where(suspect, n_impossible, 0).argmax()
        record = self._fields[name]
        possible = f"{self.ranges_[name]} {record.field.unit or ''}".strip()
        problem = (
            f"{n_impossible[worst]} of {n_values[worst]} values of {name!r} in source {sources[worst]!r} are "
            f"outside its possible range, {possible}."
        )
        if record.unit_origin == "assumed":
            raise AmbiguousDataError(
                f"RangeCleaner was given no unit and assumed the default, but {problem} "
                "Put SimilarityUnitConverter before it, or state the unit: "
                f"schema={{{name!r}: {{'unit': ...}}}}. "
                f"If the column is something else, use schema={{{name!r}: {{'concept': None}}}}.",
                {"schema": {name: {"concept": None}}},
            )
        message = f"{problem} Check the column's unit and its codes for a missing value."
        warn(message, DataWarning)

    def transform(self, X: Any) -> Any:
        """Clean the values. A DataFrame gives a DataFrame with the same index, and an array an array."""
        check_is_fitted(self)
        cells = Cells(self, take_fitted(self, X, self._fields, self.n_values_))
        # Only the vocabulary's booleans are checked. One that was told by its values may be a count.
        booleans = [name for name in of_type(self._fields, "boolean") if self._fields[name].field.concept]
        limits = {**self.ranges_, **dict.fromkeys(booleans, ZERO_TO_ONE)}
        cleaned, zeros_removed = {}, []
        for block in find_outside(cells, limits):
            for position in np.flatnonzero(block.outside.any(axis=1)):
                name = block.names[position]
                if name in booleans:
                    _check_boolean(name, list(cells.sources), cells.count(block.outside)[position])
                elif name not in self._given_names:
                    self._check_batch(name, cells, block.values[position], block.outside[position])
                cleaned[name] = self._clean(name, block.values[position], block.outside[position])
                if np.isnan(cleaned[name][block.values[position] == 0]).any():
                    zeros_removed.append(name)
        checks = CrossChecks(cells, self._fields, self._given_names)
        for name, is_wrong in checks.find(self._checks, TableRecord.of(X)).items():
            cleaned[name] = np.where(is_wrong, np.nan, cleaned.get(name, cells.floats([name])[0]))
        readings = clean_readings(Readings.of(self, X), self.ranges_, self._clean)
        return with_readings(cells.give(X, cleaned, self._fields, zeros_removed), readings)

    def _check_batch(self, name: str, cells: Cells, values: np.ndarray, outside: np.ndarray) -> None:
        """Raise if most of a source's values are impossible, where few were in training."""
        (n_impossible,) = cells.count(outside[None])
        if n_impossible.max() < _MIN_VALUES:
            return
        (n_values,) = cells.count(~np.isnan(values)[None])
        for source, own, total in zip(cells.sources, n_impossible, n_values, strict=True):
            if own < _MIN_VALUES or own <= total / 2:
                continue
            trained = [source] if source in self.counts_ else list(self.counts_)
            n_before = sum(self.counts_[each][name] for each in trained)
            if n_before <= _RARELY * sum(self.n_values_[each][name] for each in trained):
                raise ValueError(
                    f"{own} of {total} values of {name!r} in these rows of source {source!r} are outside "
                    f"its possible range, {self.ranges_[name]}, and few were in fit. Check whether the "
                    "column has changed its unit or its code for a missing value."
                )

    def _clean(self, name: str, values: np.ndarray, outside: np.ndarray) -> np.ndarray:
        cleaned = values.copy()
        if self.strategy == "clip":
            cleaned[outside] = values[outside].clip(*self.ranges_[name])
            if name not in self._given_names:
                cleaned[outside & (values == 0)] = np.nan  # an impossible 0 stands for "not measured"
        else:
            cleaned[outside] = np.nan
        return cleaned

    def report(self) -> pd.DataFrame:
        """A row for each source and checked field in training, with the most impossible values first."""
        check_is_fitted(self)
        rows = []
        for source, counts in self.counts_.items():
            for name, n_impossible in counts.items():
                n_values = self.n_values_[source][name]
                if n_values:
                    unit, (low, high) = self._fields[name].field.unit, self.ranges_[name]
                    n_wrong = self.contradicted_.get(source, {}).get(name, 0)
                    rows.append(
                        (
                            source,
                            name,
                            unit,
                            low,
                            high,
                            n_values,
                            n_impossible,
                            n_impossible / n_values,
                            n_wrong,
                        )
                    )
        report = pd.DataFrame(rows, columns=_REPORT_COLUMNS)
        return report.sort_values("share", ascending=False, kind="stable", ignore_index=True)


def _check_boolean(name: str, sources: list[str], n_other_codes: np.ndarray) -> None:
    if n_other_codes.any():
        raise ValueError(
            f"RangeCleaner found codes other than 0 and 1 in the boolean {name!r} of source "
            f"{sources[n_other_codes.argmax()]!r}. Put LabelMatcher before it."
        )
