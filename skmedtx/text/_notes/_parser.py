"""Free-text notes as rows of a table."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_scalar
from sklearn.utils.validation import check_is_fitted

from skmedtx._utils._params import check_choice
from skmedtx._utils._tables import ONLY_SOURCE, as_frame, input_names, is_frame, source_codes, take_table
from skmedtx.base import HarmonizerMixin, PerSourceMixin, TableTransformerMixin
from skmedtx.clinical._resolve import Spec
from skmedtx.clinical._schema import SOURCE, Schema, SchemaLike
from skmedtx.text._notes._dated import DatedNotes
from skmedtx.text._notes._ensemble import as_models
from skmedtx.text._notes._explanation import ExplainedNote, explanation_of
from skmedtx.text._notes._other_columns import find_prose_columns, gather_notes, gathered_labels
from skmedtx.text._notes._rows import Job, Reading, Survey, as_columns, as_table
from skmedtx.text._notes._settings import Synonyms, all_concepts, proposed_synonyms, rules_json
from skmedtx.text._notes._table import (
    Notes,
    check_no_notes_expected,
    is_table,
    materialised,
    note_columns,
    notes_of,
    plain_notes,
    replace_notes,
)
from skmedtx.text._texts import map_chunks, text_tags

_USUAL_COLUMN = "note"


class NoteParser(HarmonizerMixin, PerSourceMixin, TableTransformerMixin, BaseEstimator):
    """Read the fields of a schema from free-text clinical notes in English.

    A number comes out in its field's unit. A boolean is 1.0 if present, 0.0 if denied, and missing if it
    is unmentioned, uncertain, hypothetical or someone else's. :meth:`explain` shows each decision.

    Texts give a DataFrame of the fields. A table gives the same table, with its note column replaced by
    ``<field>__note`` columns and, for numbers with a unit, ``<field>__note_unit``. A table with no note
    column passes through. What is read from a dated note among its events becomes events at the note's time.
    Time is linear in a note's length, which may be up to 2,000,000 characters.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields to read. None reads the vocabulary's fields that the training notes give a value.
    column : str, default="note"
        The column of a table that holds the notes. If it is left as it is, any other column of prose is
        read with it, and a warning names those.
    exclude : list of str, default=None
        Columns of prose not to read, such as one that tells the outcome.
    keep : {"first", "last", "min", "max"}, default="first"
        Which of several readings of a number or a graded category to keep.
    exclude_sections : list of str, default=None
        Sections to leave out, such as ``["assessment", "plan"]``. Any other heading of yours works too.
    cues : dict, default=None
        More phrases for the roles of ``text/data/cues.toml``, such as ``{"denied": ["nothing like"]}``.
    sections : dict, default=None
        More headings for the sections of ``text/data/sections.toml``, or new sections.
    models : list, default=None
        spaCy pipelines, or their names, each alone or as ``(pipeline, coefficient, lower, upper)``; the
        defaults are 1.0, 0.6 and 0.8. An entity or a word is proposed for a field if its similarity to the
        field's name reaches `lower`, and that times `coefficient` reaches `upper` or 1. A proposal never
        overrules the vocabulary.
    n_synonyms : int, default=0
        How many word-vector neighbours of each boolean's and category's name each model proposes.
    n_jobs : int, default=None
        The number of processes. None means 1, and -1 means all.
    progress : bool, default=True
        Show a progress bar once a run has lasted three seconds.

    Attributes
    ----------
    fields_ : dict
        Each field's description. Empty if fitted on a table with no note column.
    synonyms_ : dict
        ``{field: {word: score}}``, the neighbours that the models proposed.
    customary_units_ : dict
        ``{source: {field: {unit: count}}}``: how many of up to 200 of a source's notes write a field in
        each unit. It weighs the units of that source's numbers that have none.
    note_sources_ : list of str
        The sources that had notes in `fit`, whose rows must have the note column.
    other_columns_ : list of str
        The columns of prose that are read beside `column`.
    rules_ : str
        The fields, cues, sections and neighbours that notes are read with, as JSON.
    n_features_in_, feature_names_in_
        Set when fitted on a table.

    Examples
    --------
    >>> note = "A 54-year-old woman, 154 lb, BP 150/90. No diabetes. Her father had a stroke."
    >>> parser = NoteParser(["age", "sex", "weight", "systolic_bp", "diabetes", "stroke"])
    >>> parser.fit_transform([note]).round(1)
        age     sex  weight  systolic_bp  diabetes  stroke
    0  54.0  female    69.9        150.0       0.0     NaN
    """

    fields_: dict[str, Spec]
    customary_units_: dict[str, dict[str, dict[str, int]]]
    note_sources_: list[str]
    other_columns_: list[str]
    synonyms_: Synonyms

    def __init__(
        self,
        schema: SchemaLike | None = None,
        column: str = "note",
        *,
        exclude: Sequence[str] | None = None,
        keep: Literal["first", "last", "min", "max"] = "first",
        exclude_sections: Sequence[str] | None = None,
        cues: Mapping[str, Sequence[str]] | None = None,
        sections: Mapping[str, Sequence[str]] | None = None,
        models: Sequence[Any] | None = None,
        n_synonyms: int = 0,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.schema = schema
        self.column = column
        self.exclude = exclude
        self.keep = keep
        self.exclude_sections = exclude_sections
        self.cues = cues
        self.sections = sections
        self.models = models
        self.n_synonyms = n_synonyms
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any = None) -> Self:
        """Settle the fields, and learn each source's customary units."""
        self._fit(materialised(X), will_read=False)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, without reading all the notes twice."""
        X = materialised(X)
        already_read = self._fit(X, will_read=True)
        return self._transform(X, already_read)

    def transform(self, X: Any) -> Any:
        """Read the notes.

        Parameters
        ----------
        X : sequence of texts, or table
            Strings or spaCy ``Doc`` objects, as in `fit`. None and NaN are empty notes.

        Returns
        -------
        DataFrame
            A row for each row of `X`, with its index if it has one.
        """
        check_is_fitted(self, "fields_")
        return self._transform(materialised(X), already_read=None)

    def fit_source(self, X: Any, y: Any = None) -> Self:
        """Learn the units of the one new source in `X`. The first that has notes settles the fields."""
        check_is_fitted(self, "fields_")
        frame = self._learn_columns(as_frame(X))
        _, sources = source_codes(frame)
        self.note_sources_ = [name for name in self.note_sources_ if name not in sources]
        self.customary_units_ = {
            name: units for name, units in self.customary_units_.items() if name not in sources
        }
        notes = notes_of(frame, self.column) if self.column in frame else {}
        if SOURCE in frame:
            self.note_sources_ += list(notes)
        notes = DatedNotes(frame).after(notes)
        if notes and not self.fields_:
            self._fit_notes(notes, will_read=False)
        else:
            self._learn_units(notes, will_read=False)
        return self

    def explain(self, X: Any) -> pd.DataFrame:
        """List each mention of a field, and why it was kept or passed over.

        Parameters
        ----------
        X : sequence of texts, or a table with the note column

        Returns
        -------
        DataFrame
            A row a mention: `note` (its position), `field`, `value`, `start`, `end`, `text`, `assertion`,
            `kept` and `reason`. It holds the notes' text, so that a notebook can show the first ten of
            them with their spans highlighted.
        """
        check_is_fitted(self, "fields_")
        if is_frame(X):
            X = gather_notes(as_frame(X), self.column, self.other_columns_)
        if is_frame(X) and self.column in X.columns:
            notes = notes_of(as_frame(X), self.column)
        else:
            notes = plain_notes(X)
        parts: list[ExplainedNote] = []
        for source, (rows, texts) in notes.items():
            work = self._job(source).explanations
            chunks = map_chunks(work, texts, n_jobs=self.n_jobs, progress=self.progress)
            parts += zip(rows.tolist(), texts, chain.from_iterable(chunks), strict=True)
        return explanation_of(parts)

    def add_to(self, nlp: Any, *, source: str = ONLY_SOURCE, **placement: Any) -> Any:
        """Add a component that reads as this parser does to a spaCy pipeline.

        Parameters
        ----------
        nlp : spacy.Language
        source : str, optional
            The source whose customary units apply, if the parser was fitted on several.
        **placement
            Passed to ``nlp.add_pipe``, such as ``name`` or ``after``.

        Returns
        -------
        NoteComponent
        """
        from skmedtx.text._notes._component import add_component  # which imports spaCy

        check_is_fitted(self, "fields_")
        return add_component(nlp, self, source, placement)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.ndarray:
        """The output's columns."""
        check_is_fitted(self, "fields_")
        if not self._fitted_on_table():
            return np.array(list(self.fields_), object)
        names = gathered_labels(input_names(self, input_features), self.column, self.other_columns_)
        if self.column in names:
            at = names.index(self.column)
            names[at : at + 1] = note_columns(self.fields_)
        return np.array(names, object)

    def __sklearn_tags__(self) -> Tags:
        return text_tags(super().__sklearn_tags__())

    def _fitted_on_table(self) -> bool:
        return "n_features_in_" in vars(self)

    def _fit(self, X: Any, *, will_read: bool) -> list[Reading] | None:
        """Fit, and give what was read from the notes on the way, if they were read."""
        check_choice(self.keep, "keep", ("first", "last", "min", "max"))
        check_scalar(self.n_synonyms, "n_synonyms", Integral, min_val=0)
        as_models(self.models)  # which checks them
        for name in ("n_features_in_", "feature_names_in_"):  # an earlier fit may have been on a table
            self.__dict__.pop(name, None)
        self.note_sources_ = []
        self.other_columns_ = []
        self.customary_units_ = {}
        if not is_table(X):
            return self._fit_notes(plain_notes(X), will_read=will_read)

        frame = self._learn_columns(take_table(self, X, reset=True))
        dated = DatedNotes(frame)
        if self.column not in frame and not dated:
            self._set_rules({}, {})
            return None
        notes = notes_of(frame, self.column) if self.column in frame else {}
        if SOURCE in frame:
            self.note_sources_ = list(notes)
        return self._fit_notes(dated.after(notes), will_read=will_read)

    def _learn_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Find the table's other columns of prose, and give it with all its notes in `column`."""
        if self.column == _USUAL_COLUMN:
            known = [self.column, *self.other_columns_, *(self.exclude or ())]
            self.other_columns_ = [*self.other_columns_, *find_prose_columns(frame, but=known)]
        return gather_notes(frame, self.column, self.other_columns_)

    def _fit_notes(self, notes: Notes, *, will_read: bool) -> list[Reading] | None:
        """Settle the fields: the schema's, or else the concepts that the notes are found to have."""
        fields = all_concepts() if self.schema is None else Schema(self.schema).to_dict()
        self._set_rules(fields, proposed_synonyms(self.models, fields, self.n_synonyms))
        will_read = will_read or self.schema is None
        surveys = self._learn_units(notes, will_read=will_read)
        if not will_read:
            return None
        readings = self._read({source: survey.unread for source, survey in surveys.items()})
        readings += chain.from_iterable(survey.readings for survey in surveys.values())
        if self.schema is None:
            found = {name for _, chunks in readings for chunk in chunks for name in chunk.cells}
            self._set_rules({name: spec for name, spec in fields.items() if name in found}, self.synonyms_)
        return readings

    def _learn_units(self, notes: Notes, *, will_read: bool) -> dict[str, Survey]:
        surveys = {name: self._job(name).survey(own, will_read=will_read) for name, own in notes.items()}
        self.customary_units_ |= {source: survey.unit_counts for source, survey in surveys.items()}
        return surveys

    def _set_rules(self, fields: Mapping[str, Spec], synonyms: Synonyms) -> None:
        self.synonyms_ = {name: words for name, words in synonyms.items() if name in fields}
        self.rules_ = rules_json(
            fields,
            self.synonyms_,
            cues=self.cues,
            sections=self.sections,
            exclude_sections=self.exclude_sections,
        )
        self.fields_ = json.loads(self.rules_)["fields"]  # a copy, which shares nothing with a cache

    def _transform(self, X: Any, already_read: list[Reading] | None) -> Any:
        if not self._fitted_on_table():
            notes = plain_notes(X)
            rows = pd.RangeIndex(len(notes[ONLY_SOURCE].rows))
            index = X.index if isinstance(X, pd.Series | pd.DataFrame) else rows
            return as_table(already_read or self._read(notes), self.fields_, index)
        if not is_table(X):
            raise ValueError(
                "NoteParser was fitted on a table, so it needs one. "
                "Give one patient as pandas.DataFrame([patient]). "
                f"Put texts in its note column: pandas.DataFrame({{{self.column!r}: texts}})."
            )
        frame = take_table(self, X, reset=False, by_source=True)
        has_seen_notes = self.fields_ or self.other_columns_ or self.column in input_names(self)
        if not has_seen_notes:
            return frame if is_frame(X) else frame.to_numpy(copy=True)
        frame = gather_notes(frame, self.column, self.other_columns_)
        notes, dated = {}, DatedNotes(frame)
        if self.column in frame:
            notes = notes_of(frame, self.column)
        else:
            check_no_notes_expected(frame, self.column, self.note_sources_)
        readings = already_read or self._read(dated.after(notes))
        columns = as_columns(readings, self.fields_, len(frame) + len(dated))
        if self.column in frame:
            own = {name: column[: len(frame)] for name, column in columns.items()}
            frame = replace_notes(frame, self.column, own, self.fields_)
        return dated.replace_in(frame, columns, self.fields_)

    def _job(self, source: str) -> Job:
        return Job(self.rules_, self.keep, as_models(self.models), self.customary_units_.get(source, {}))

    def _read(self, notes: Notes) -> list[Reading]:
        return [
            (rows, map_chunks(self._job(source).cells, texts, n_jobs=self.n_jobs, progress=self.progress))
            for source, (rows, texts) in notes.items()
            if self.fields_ and any(texts)  # else there is no need to build a reader
        ]
