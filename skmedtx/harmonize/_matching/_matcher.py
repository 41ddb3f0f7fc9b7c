"""Matching every source's columns to one set of fields."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._events._column import EVENTS, without_events
from skmedtx._utils._ids._search import find_ids, find_patients
from skmedtx._utils._params import check_choice
from skmedtx._utils._patients import count_patients, note_patients, patient_columns
from skmedtx._utils._record import TableRecord, as_plain_data, field_records
from skmedtx._utils._tables import as_frame, give_table, input_names, take_table
from skmedtx.base import HarmonizerMixin, MatcherMixin, PerSourceMixin, TableTransformerMixin
from skmedtx.clinical._codebook import CodebooksLike
from skmedtx.clinical._schema import SOURCE, UNIT, SchemaLike
from skmedtx.clinical._stored import FilePath, save_json
from skmedtx.harmonize._doubts import ON_AMBIGUOUS, doubt_policy
from skmedtx.harmonize._events._items._fitted import FittedItems, NewItems
from skmedtx.harmonize._events._items._schema_summaries import with_summary_columns
from skmedtx.harmonize._events._items._source_events import SourceEvents
from skmedtx.harmonize._matching._drift import check_batch, learn_markers
from skmedtx.harmonize._matching._fitted import Fitted, plan_notes, plans_by_source
from skmedtx.harmonize._matching._format_plans import CellsBySource, FormatPlanner
from skmedtx.harmonize._matching._formats import (
    Format,
    find_formats,
    inherited_format,
    with_plans,
    with_source,
)
from skmedtx.harmonize._matching._incoming import plan_known_source, warn_of_unreadable
from skmedtx.harmonize._matching._new_sources import plan_new_source
from skmedtx.harmonize._matching._output import Output
from skmedtx.harmonize._matching._pooling import pool_sources
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._report import (
    matcher_error,
    report_rows,
    report_table,
    warn_of_results,
    warn_of_unknown_names,
)
from skmedtx.harmonize._matching._settings import read_settings
from skmedtx.harmonize._matching._stacked import Stacked
from skmedtx.harmonize._matching._unseen_rows import plan_unseen_source, unseen_format


class LabelMatcher(HarmonizerMixin, PerSourceMixin, MatcherMixin, TableTransformerMixin, BaseEstimator):
    """Match each source's columns to fields, by their labels, their values and the columns around them.

    The output has one column a field, with codes translated, numbers parsed and missing-value codes
    removed. Identifiers, dates and free text are dropped. Nothing is converted: where a label, a cell or
    a unit column states a unit, ``<field>__unit`` passes it on to :class:`SimilarityUnitConverter`.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields to give. None gives the union of all sources' columns, under the vocabulary's names
        where it knows them.
    mapping : dict or path, default=None
        ``{source: {column: entry}}``, like ``mapping_``, whole or in part, with ``"*"`` for every source.
        What an entry leaves out is learnt, even its field if it has a ``coding``.
    review : path, default=None
        An edited sheet from :func:`save_review`. Its edits outrank ``mapping``.
    on_ambiguous : {"auto", "raise", "missing"}, default="auto"
        What ``fit`` does about a coding that the data can't settle: raise once for all of them, or leave
        those values empty. ``"auto"`` raises if there is a schema, and otherwise keeps the column as it
        is, apart from other formats' columns. A doubtful match is never pooled, and never raises.
    descriptions : dict, default=None
        A data dictionary: ``{column: text}``, or ``{source: {column: text}}``.
    codebooks : dict, default=None
        ``{source: Codebook}``, as :func:`read_codebook` gives, with ``"*"`` for every source. A description
        outranks the column's label, and can veto it. ``mapping`` and ``descriptions`` come before it.
    concepts : Schema or dict, default=None
        Concepts of your own, to know beside the vocabulary when ``schema`` is None.
    exclude : list of str, default=None
        Column labels and field names to drop from every source, such as the outcome's.
    min_sources : int, default=1
        Keep only the fields that this many sources have.
    progress : bool, default=True
        Show a progress bar once matching the items of attached events has lasted three seconds.

    Attributes
    ----------
    mapping_ : dict
        ``{source: {column: {"field": name or None, ...}}}`` for each column that a source has. To change
        it, pass an edited copy as ``mapping`` and fit again.
    fields_ : dict
        The description of each field of the output.
    n_features_in_ : int
        The number of columns in ``fit``.
    feature_names_in_ : ndarray of str
        Their labels, if ``X`` was a table.

    Examples
    --------
    >>> from skmedtx import stack_sources
    >>> clinic = pd.DataFrame({"Wt (kg)": ["81,5", "64"], "Smoker": ["Y", "N"], "MRN": [1041, 1042]})
    >>> survey = pd.DataFrame({"body_weight": ["180 lb", "?"], "smokes": [0, 1]})
    >>> LabelMatcher().fit_transform(stack_sources({"clinic": clinic, "survey": survey}))
       weight  current_smoker weight__unit  source
    0    81.5             1.0           kg  clinic
    1    64.0             0.0           kg  clinic
    2   180.0             0.0           lb  survey
    3     NaN             1.0          NaN  survey
    """

    def __init__(
        self,
        schema: SchemaLike | None = None,
        *,
        mapping: Mapping[str, Mapping[str, Any]] | FilePath | None = None,
        review: FilePath | None = None,
        on_ambiguous: str = "auto",
        descriptions: Mapping[str, Any] | None = None,
        codebooks: CodebooksLike | None = None,
        concepts: SchemaLike | None = None,
        exclude: Sequence[str] | None = None,
        min_sources: int = 1,
        progress: bool = True,
    ) -> None:
        self.schema = schema
        self.mapping = mapping
        self.review = review
        self.on_ambiguous = on_ambiguous
        self.descriptions = descriptions
        self.codebooks = codebooks
        self.concepts = concepts
        self.exclude = exclude
        self.min_sources = min_sources
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn what each source's columns are. ``y`` is ignored."""
        self._fit(take_table(self, X, reset=True), find_patients(X))
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn the mapping and apply it, reading the table once. ``y`` is ignored."""
        frame = take_table(self, X, reset=True)
        patients = find_patients(X)
        output = self._fit(frame, patients)
        table = self._give(X, frame, output, self._fitted.formats)
        if any(given is not None for given in (self.codebooks, self.descriptions, self.mapping, self.review)):
            patients = find_ids(X, as_frame(table)).patients  # these may show which columns are age and sex
        note_patients(table, patients)
        return table

    def _fit(self, frame: pd.DataFrame, patients: np.ndarray | None) -> Output:
        check_choice(self.on_ambiguous, "on_ambiguous", ON_AMBIGUOUS)
        check_scalar(self.min_sources, "min_sources", Integral, min_val=1)
        items, frame = NewItems(SourceEvents(frame, patients), self.progress), without_events(frame)
        stacked = Stacked(frame, patients)
        settings = read_settings(
            frame,
            list(stacked.rows_by_source),
            schema=self.schema,
            concepts=self.concepts,
            mapping=self.mapping,
            review=self.review,
            descriptions=self.descriptions,
            codebooks=self.codebooks,
            exclude=self.exclude,
            items=items.events.names(),
        )
        if items.events.is_attached:
            settings = with_summary_columns(settings, frame.columns)
        labels, n_cells = frame.columns.tolist(), stacked.count_cells()
        patient_ids = patient_columns(frame, stacked.rows_by_source)
        context = replace(settings.context(set(labels)), patient_ids=patient_ids)
        formats = find_formats(n_cells)
        columns = []
        for each in formats:
            columns += FormatPlanner(each.sources, stacked, n_cells, settings, context).plan()
        columns += items.plan(settings, context)
        policy = doubt_policy(self.on_ambiguous, settings.closed)
        pool = pool_sources(columns, context.targets, self.min_sources, policy)
        columns = items.under_keys(pool.columns)
        if policy == "raise" and any(planned.doubt for planned in columns):
            raise matcher_error(columns, settings, adding=False)

        fields = field_records(pool.specs)
        fitted = Fitted(
            settings, fields, pool.sketches, pool.lone_labels, plan_notes(labels, context, fields)
        )
        self._n_patients = count_patients(stacked.rows_by_source, patients)
        self._items = FittedItems(is_attached=items.events.is_attached)
        output = self._keep(fitted, columns, with_plans(formats, columns), stacked, n_cells, items)
        warn_of_results(columns, settings.closed)
        if settings.closed:
            warn_of_unknown_names(columns, fields.values())
        return output

    def fit_source(
        self,
        X: Any,
        y: Any = None,
        mapping: Mapping[str, Any] | None = None,
        codebooks: CodebooksLike | None = None,
        review: FilePath | None = None,
    ) -> Self:
        """Learn the columns of the new source in ``X``. The fields stay as they are.

        ``mapping`` is ``{column: entry}`` for that source, and ``codebooks`` is its Codebook. Its rows
        of a ``review`` sheet are obeyed. A warning names the fields that it lacks.
        """
        check_is_fitted(self)
        if SOURCE not in input_names(self):
            raise ValueError("This model was fitted without a 'source' column. Fit it on stack_sources(...).")
        frame = take_table(self, X, reset=False, by_source=True)
        patients = find_patients(X)
        items = NewItems(SourceEvents(frame, patients), self.progress)
        stacked = Stacked(without_events(frame), patients)
        for source, n_cells in stacked.count_cells().items():
            fitted = self._fitted
            if source in fitted.plans:
                raise ValueError(f"The model already has a source {source!r}. Give the new one another name.")
            names = {*stacked.reader.labels, *items.events.names()}
            settings = fitted.settings.with_codebook(source, codebooks, names).with_mapping(
                source, mapping, names, review, fitted.field_records
            )
            inherited = inherited_format(n_cells, fitted.formats)
            own_items = items.under_keys(items.plan_added(source, fitted, settings, self._items))
            columns = plan_new_source(fitted, settings, source, list(n_cells), stacked, inherited, own_items)
            # The fields are fixed, so a column in doubt has nowhere to be kept.
            policy = doubt_policy(self.on_ambiguous, has_schema=True)
            if policy == "raise" and any(planned.doubt for planned in columns):
                raise matcher_error(columns, settings, adding=True)
            if inherited:
                formats = with_source(fitted.formats, inherited, source)
            else:
                formats = [*fitted.formats, *with_plans(find_formats({source: n_cells}), columns)]
            self._keep(fitted, columns, formats, stacked, {source: n_cells}, items)
            warn_of_results(columns, settings.closed)
        self._n_patients |= count_patients(stacked.rows_by_source, patients)
        return self

    def _keep(
        self,
        fitted: Fitted,
        columns: Sequence[PlannedColumn],
        formats: Sequence[Format],
        stacked: Stacked,
        n_cells: CellsBySource,
        items: NewItems,
    ) -> Output:
        """Add some sources' plans to the fitted state. They are applied, to count what they can't read."""
        item_columns = [planned for planned in columns if planned.column.is_item]
        columns = [planned for planned in columns if not planned.column.is_item]
        fitted = fitted.with_sources(plans_by_source(columns, n_cells), formats)
        output = Output(fitted, stacked)
        fields = output.fields
        plans = {source: fitted.applied[source] for source in n_cells}
        output.fill_sources(plans)
        markers = {*fitted.markers, *learn_markers(fields, plans, stacked, output)}
        fitted = replace(fitted, markers=tuple(sorted(markers)))
        report = report_rows(columns, fields, n_cells, output.counts)
        self._items = self._items.with_sources(items.plans(item_columns))
        output.readings, item_counts = self._items.read(items.events, fitted)
        report += items.report(item_columns, fitted, item_counts)

        self._fitted: Fitted = fitted.with_results(report, output.units)
        self.fields_ = as_plain_data(fitted.field_records)
        self.mapping_ = {}
        for source, own in fitted.plans.items():
            self.mapping_[source] = {label: plan.to_entry() for label, plan in own.items()}
            self.mapping_[source] |= self._items.entries(source)
        return output

    def transform(self, X: Any) -> Any:
        """Apply the mapping. Rows need only their own source's columns."""
        frame = take_table(self, X, reset=False, by_source=True)
        fitted, stacked, events = self._fitted, Stacked(without_events(frame)), SourceEvents(frame)
        readings, item_counts = self._items.read(events, fitted)
        plans, formats, labels = {}, list(fitted.formats), input_names(self)
        for source in stacked.rows_by_source:
            if source in fitted.plans:
                plans[source] = plan_known_source(fitted, source, stacked, labels)
                continue
            inherited = unseen_format(fitted, source, stacked) or self._items.table_format(
                source, events, fitted
            )
            from_items = readings.fields_of(source) if readings else ()
            plans[source] = plan_unseen_source(
                fitted, source, inherited, stacked, labels, self.on_ambiguous, from_items
            )
            if inherited:
                formats = with_source(formats, inherited, source)
        output = Output(fitted, stacked)
        output.fill_sources(plans)
        check_batch(X, fitted, plans, stacked, output)
        output.readings = readings
        warn_of_unreadable([*output.counts.items(), *item_counts.items()])
        return self._give(X, frame, output, formats)

    def _give(self, X: Any, frame: pd.DataFrame, output: Output, formats: Sequence[Format]) -> Any:
        """The output as a table, in the form of the input `X`."""
        fitted = self._fitted
        columns = output.columns(fitted.fields_with_units)
        if SOURCE in frame:
            columns[SOURCE] = frame[SOURCE].array.copy()
        if output.readings:
            columns[EVENTS] = output.readings.to_column()
        shared = tuple(each.sources for each in formats if len(each.sources) > 1)
        record = TableRecord.of(X).after_matching(
            fitted.field_records, fitted.lone_labels, fitted.settings.closed, shared
        )
        record = record.with_zeros_removed(output.zeros_removed)
        return give_table(X, output.stacked.reader.new_frame(columns), record)

    def report(self) -> pd.DataFrame:
        """A row for each source's column, with the doubtful ones first.

        It gives the field, the score, the reason and the runners-up, and counts the training cells that
        were codes for a missing value, unreadable, or only a bound such as "<0.5".
        """
        check_is_fitted(self)
        return report_table(self._fitted.report)

    def save_mapping(self, path: FilePath) -> None:
        """Write ``mapping_`` as JSON, to review and then pass as ``mapping=path``."""
        check_is_fitted(self)
        save_json(path, "mapping", self.mapping_)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The fields, then the ``<field>__unit`` columns, then ``source``."""
        renamed = dict(zip(input_names(self), input_names(self, input_features), strict=True))
        names = [renamed.get(name, name) for name in self._fitted.field_records]
        names += [name + UNIT for name in self._fitted.fields_with_units]
        if SOURCE in renamed:
            names.append(SOURCE)
        if self._items.is_attached:
            names.append(EVENTS)
        return np.array(names, object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "mapping_")
