"""Bringing every number into its field's unit."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._events._column import EVENTS, has_events, without_events
from skmedtx._utils._params import check_choice
from skmedtx._utils._record import FieldRecord, TableRecord, as_plain_data
from skmedtx._utils._tables import as_frame, give_table, input_names, is_frame, take_table
from skmedtx.base import ConverterMixin, HarmonizerMixin, PerSourceMixin, ReportMixin, TableTransformerMixin
from skmedtx.clinical._plausibility import ColumnUnit
from skmedtx.clinical._schema import SOURCE, UNIT, SchemaLike
from skmedtx.clinical._stored import FilePath, save_json
from skmedtx.harmonize._doubts import ON_AMBIGUOUS, doubt_policy, doubtful_first
from skmedtx.harmonize._events._channels import Readings
from skmedtx.harmonize._events._converting import ItemUnits, units_of_columns, without_items
from skmedtx.harmonize._overrides import by_source, for_source, known_sources
from skmedtx.harmonize._review._overrides import reviewed_units
from skmedtx.harmonize._units._apart import keep_apart
from skmedtx.harmonize._units._bases import find_bases, settle_bases
from skmedtx.harmonize._units._fields import describe_columns
from skmedtx.harmonize._units._fitted import Learnt, Units
from skmedtx.harmonize._units._given import check_against_stated, read_all_units, read_units
from skmedtx.harmonize._units._plan import SourceFacts
from skmedtx.harmonize._units._records import GIVEN, Findings, PlainUnit, SourceCensus
from skmedtx.harmonize._units._report import REPORT_COLUMNS, learnt_units, report_rows, tell_of_doubts
from skmedtx.harmonize._units._search import Settings
from skmedtx.harmonize._units._survey import survey_sources
from skmedtx.harmonize._units._table import MatchedTable


class SimilarityUnitConverter(
    HarmonizerMixin, ConverterMixin, PerSourceMixin, ReportMixin, TableTransformerMixin, BaseEstimator
):
    """Bring every number into its field's unit.

    A unit that a label, a cell or a unit column stated converts exactly, row by row. Any other is inferred
    for each format, among the units really used for the concept, and then converts exactly too. The
    evidence is how common each unit is, how the values fit the concept, the source's other columns, and
    the paper's estimate from similar patients in the format's other sources. After ``fit``, a batch that has
    plainly changed a unit is an error.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields' units. None adopts those that :class:`LabelMatcher` recorded. If the table has no such
        record, as after a merge, ``fit`` raises; a bare table gets the default units, with a warning.
    units : dict or path, default=None
        ``{source: {field: unit}}``, like ``units_``, whole or in part, with ``"*"`` for every source. It
        holds for the values that state no unit. In place of a unit, a number is a factor to multiply by.
    review : path, default=None
        An edited sheet from :func:`save_review`, which :class:`LabelMatcher` must get too.
    on_ambiguous : {"auto", "raise", "missing"}, default="auto"
        What to do where two units stay plausible: raise once for all such columns, or leave them empty.
        "auto" raises if this step or the matcher has a schema. Otherwise it keeps each as it is, in a
        column of its own, and warns once.
    snap : bool, default=True
        False applies the paper's raw estimate as the factor. That measures the difference between
        populations along with the unit, so use it only to reproduce the paper.
    n_samples : int, default=100
        Rows that are compared with similar patients: the paper's N.
    n_neighbors : int, default=50
        Similar patients for each of them: the paper's k.
    keep_source : bool, default=True
        Whether the output keeps the ``source`` column.

    Attributes
    ----------
    units_ : dict
        ``{source: {field: unit}}``. A list of two units is a column that mixes them, and None a column
        whose unit is in doubt.
    fields_ : dict
        The description of each field of the output.
    n_features_in_ : int
        The number of columns in ``fit``.
    feature_names_in_ : ndarray
        Their labels, if they had any.

    Examples
    --------
    >>> import pandas as pd
    >>> from skmedtx import stack_sources
    >>> clinic = pd.DataFrame({"height": [171, 158, 183], "temperature": [36.8, 37.4, 38.9]})
    >>> survey = pd.DataFrame({"height": [70, 63, 66], "temperature": [98.6, 99.5, 97.7]})
    >>> converter = SimilarityUnitConverter().fit(stack_sources({"clinic": clinic, "survey": survey}))
    >>> converter.units_["survey"]
    {'height': 'in', 'temperature': 'degF'}
    >>> converter.transform(survey.head(1).assign(source="survey"))
       height  temperature  source
    0   177.8         37.0  survey
    """

    report_section = "Conversions"

    def __init__(
        self,
        schema: SchemaLike | None = None,
        *,
        units: Mapping[str, Mapping[str, Any]] | FilePath | None = None,
        review: FilePath | None = None,
        on_ambiguous: str = "auto",
        snap: bool = True,
        n_samples: int = 100,
        n_neighbors: int = 50,
        keep_source: bool = True,
    ) -> None:
        self.schema = schema
        self.units = units
        self.review = review
        self.on_ambiguous = on_ambiguous
        self.snap = snap
        self.n_samples = n_samples
        self.n_neighbors = n_neighbors
        self.keep_source = keep_source

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find each source's units. ``y`` is ignored."""
        table = self._fit(X)
        if is_frame(X) and has_events(as_frame(X)):
            self._learn_items(X, self._convert(X, table))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Find the units and convert, reading the table once. ``y`` is ignored."""
        output = self._convert(X, self._fit(X))
        self._learn_items(X, output)
        return self._items.put_converted(self, X, output, self._fields)

    def _fit(self, X: Any) -> MatchedTable:
        check_choice(self.on_ambiguous, "on_ambiguous", ON_AMBIGUOUS)
        check_scalar(self.n_samples, "n_samples", Integral, min_val=1)
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        frame = without_events(take_table(self, X, reset=True))
        record = TableRecord.of(frame)
        fields = describe_columns(self, frame, self.schema)
        table = MatchedTable(self, frame, fields)
        described = {source: table.describe(source) for source in table.rows}
        censuses = {source: own.census for source, own in described.items()}
        units = reviewed_units(
            by_source(self.units, "units"), self.review, known_sources(frame, censuses), fields
        )
        readings, items = Readings.of(self, X), ItemUnits().with_given(units)
        given = read_all_units(units_of_columns(units, readings, fields), table.fields, censuses, record)
        policy = doubt_policy(self.on_ambiguous, self.schema is not None or record.has_schema)
        settings = Settings(self.snap, self.n_samples, self.n_neighbors, keeps_doubts=policy == "keep")

        survey = survey_sources(table, described, _facts(censuses, given), settings)
        bases = find_bases(censuses, given, items.uses(readings), table.fields)
        censuses, findings = settle_bases(censuses, survey.findings, bases, record)
        survey = replace(survey, findings=findings)
        kept = []
        if self.schema is None:
            kept = keep_apart(survey.findings, censuses, fields, record, only_whole=policy != "keep")
        learnt = Learnt(given, survey, censuses, kept, settings, bases)
        _tell(learnt, censuses, survey.findings, may_raise=policy == "raise", adding=False)

        self._policy = policy
        self._learnt = learnt
        self._items = items
        self._fields = {column: _as_known(own, column, record) for column, own in fields.items()}
        self.units_: dict[str, dict[str, PlainUnit]] = {}
        self._remember(censuses, survey.findings)
        self.fields_ = as_plain_data(self._output_fields())
        return table

    def fit_source(
        self, X: Any, y: Any = None, units: Mapping[str, Any] | None = None, review: FilePath | None = None
    ) -> Self:
        """Find the units of the new source in ``X``. ``units`` is ``{field: unit}`` for that source.

        Its rows of a ``review`` sheet are obeyed.
        """
        table, learnt = self._take_fitted(X), self._learnt
        given = dict(learnt.given)
        stated = reviewed_units(
            {source: dict(units or {}) for source in table.rows}, review, table.rows, self._fields
        )
        stated = {source: for_source(stated, source) for source in table.rows}
        for source, own in units_of_columns(stated, Readings.of(self, X), self._fields).items():
            if source in self.units_:
                raise ValueError(f"The model already has a source {source!r}. Give the new one another name.")
            given[source] = {**given.get(source, {}), **read_units(own, source, table.fields, labels={})}
        described = {source: table.describe(source) for source in table.rows}
        censuses = {source: own.census for source, own in described.items()}
        facts = _facts(censuses, given, learnt.replaced)
        findings = survey_sources(table, described, facts, learnt.settings, learnt.survey).findings

        items = self._items.with_given(stated)
        added = find_bases(censuses, given, items.uses(Readings.of(self, X)), table.fields)
        bases = {column: {**own, **added.get(column, {})} for column, own in learnt.bases.items()}
        censuses, findings = settle_bases(censuses, findings, bases, table.record)
        learnt = replace(learnt.with_sources(censuses, findings), bases=bases)
        _tell(learnt, censuses, findings, may_raise=self._policy == "raise", adding=True)
        self._learnt = learnt
        self._remember(censuses, findings)
        if is_frame(X) and has_events(as_frame(X)):
            self._items = items
            self._learn_items(X, self._convert(X, table), adding=True)
        return self

    def _learn_items(self, X: Any, converted: Any, adding: bool = False) -> None:
        """Find the units of the items among any events. `converted` has the rows' own fields."""
        readings = Readings.of(self, X)
        if readings is not None:
            # After `fit` the fields are fixed, so an item in doubt has nowhere to be kept.
            policy = "missing" if adding and self._policy == "keep" else self._policy
            table = converted.assign(**{SOURCE: as_frame(X)[SOURCE]}) if SOURCE in X.columns else converted
            self._items = self._items.learn(self, readings, table, self._fields, policy, adding)
            for source, own in self.units_.items():
                own |= self._items.of_source(source)

    def _remember(self, censuses: Mapping[str, SourceCensus], findings: Findings) -> None:
        """Add the sources to ``units_``. One inferred source makes its field inferred."""
        inferred: set[str] = set()
        for source, census in censuses.items():
            self.units_[source] = learnt_units(census, findings[source])
            inferred.update(column for column, own in findings[source].items() if own.reason != GIVEN)
        for column in inferred:
            self._fields[column] = replace(self._fields[column], unit_origin="inferred")

    def transform(self, X: Any) -> Any:
        """Convert the numbers, and drop the unit columns."""
        table = self._take_fitted(X)
        self._learnt.check_batches(table, self._units_for(table))
        self._items.check_batches(Readings.of(self, X), table.rows, self._fields)
        return self._items.put_converted(self, X, self._convert(X, table), self._fields)

    def _take_fitted(self, X: Any) -> MatchedTable:
        check_is_fitted(self)
        if not is_frame(X) or not hasattr(self, "feature_names_in_"):
            return MatchedTable(self, take_table(self, X, reset=False), self._fields)
        frame = as_frame(X)
        # A cell may state a unit where none did in `fit`. The column that holds it is no new feature.
        fitted = set(self.feature_names_in_.tolist())
        new_units = [
            label for label in frame.columns.tolist() if label.endswith(UNIT) and label not in fitted
        ]
        take_table(self, frame.drop(columns=new_units) if new_units else frame, reset=False, by_source=True)
        return MatchedTable(self, without_events(frame), self._fields)

    def _convert(self, X: Any, table: MatchedTable) -> Any:
        came_in = self._learnt.convert(table, self._units_for(table), self.on_ambiguous != "missing")
        record = replace(table.record.after_converting(self._output_fields()), came_in=came_in)
        record = record.with_zeros_removed(self._new_names(record.zeros_removed))
        return give_table(X, table.to_frame(self._origins(), self.keep_source), record)

    def _units_for(self, table: MatchedTable) -> Units:
        """The columns' units in the table's sources, and in those whose format they have."""
        sources = set().union(*{table.record.format_of(source) for source in table.rows})
        return without_items({source: self.units_[source] for source in sources & self.units_.keys()})

    def _new_names(self, columns: Sequence[str]) -> list[str]:
        """The output's columns that have the values of some of the input's."""
        names = [self._fields[column].name for column in columns if column in self._fields]
        return names + [kept.name for kept in self._learnt.kept if kept.column in columns]

    def _origins(self) -> dict[str, str | None]:
        """The input's column for each of the output's, or None for one that is kept as it is."""
        replaced = self._learnt.replaced
        kept_names = defaultdict(list)
        for kept in self._learnt.kept:
            kept_names[kept.column].append(kept.name)
        origins: dict[str, str | None] = {}
        for column, record in self._fields.items():
            if column not in replaced:
                origins[record.name] = column
            if column in kept_names:
                origins.update(dict.fromkeys(kept_names[column]))
        return origins

    def _output_fields(self) -> dict[str, FieldRecord]:
        return {
            name: FieldRecord.plain(name) if column is None else self._fields[column]
            for name, column in self._origins().items()
        }

    def report(self) -> pd.DataFrame:
        """A row for each source's unit of each number, with the doubtful ones first.

        It gives the conversion, the reason, the unit's probability and the runners-up, the raw estimate
        where similar patients were asked, and how many training values it holds for.
        """
        check_is_fitted(self)
        rows, kept_as = [], self._learnt.kept_as()
        for source, census in self._learnt.censuses.items():
            findings = self._learnt.survey.findings[source]
            for column, own in census.items():
                field = self._fields[column].field
                rows += report_rows(source, field, own, findings.get(column), kept_as.get((source, column)))
        return doubtful_first([*map(vars, rows), *self._items.report], REPORT_COLUMNS)

    def kept_apart(self) -> dict[str, dict[str, str]]:
        """``{source: {field: column}}``: where a source's values are, if a doubt keeps all from a field."""
        check_is_fitted(self)
        return self._learnt.wholly_kept()

    def save_units(self, path: FilePath) -> None:
        """Write ``units_`` as JSON, to review and then pass as ``units=path``."""
        check_is_fitted(self)
        save_json(path, "units", self.units_)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The fields, and then ``source``."""
        given_name = dict(zip(input_names(self), input_names(self, input_features), strict=True))
        names = [given_name[name] if name == column else name for name, column in self._origins().items()]
        if self.keep_source and SOURCE in given_name:
            names.append(SOURCE)
        if EVENTS in given_name and EVENTS not in self._fields:
            names.append(EVENTS)
        return np.array(names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "units_")


def _facts(
    censuses: Mapping[str, SourceCensus],
    given: Mapping[str, Mapping[str, ColumnUnit]],
    replaced: frozenset[str] = frozenset(),
) -> dict[str, SourceFacts]:
    """What is known of each source beforehand. Raises if a source's own data contradicts it."""
    facts = {}
    for source, census in censuses.items():
        check_against_stated(given.get(source, {}), source, census)
        facts[source] = SourceFacts(for_source(given, source), source in given, replaced)
    return facts


def _tell(
    learnt: Learnt, censuses: Mapping[str, SourceCensus], findings: Findings, may_raise: bool, adding: bool
) -> None:
    earlier = {} if adding else learnt.plain_given()
    tell_of_doubts(censuses, findings, learnt.kept_as(), may_raise, adding, earlier)


def _as_known(field: FieldRecord, column: str, record: TableRecord) -> FieldRecord:
    """The field as the output has it if no unit needs finding: stated, unless an earlier step inferred it."""
    if record.unit_of(column):
        return replace(field, unit_origin=record.fields[column].unit_origin)
    return replace(field, unit_origin="stated")
