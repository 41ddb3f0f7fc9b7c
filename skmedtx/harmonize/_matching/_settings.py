"""LabelMatcher's parameters, checked against the table, in the form that a fitted matcher keeps."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import pandas as pd

from skmedtx._utils._record import FieldRecords, TableRecord, as_plain_data
from skmedtx.clinical._codebook import CodebookEntry
from skmedtx.clinical._labels._candidates import find_candidate
from skmedtx.clinical._labels._words import stated_codes
from skmedtx.clinical._resolve import Spec
from skmedtx.clinical._schema import NOTE, Schema, SchemaLike
from skmedtx.clinical._stored import FilePath
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._columns._plan import Entry, Plan
from skmedtx.harmonize._columns._source_column import SourceColumn
from skmedtx.harmonize._events._channels import is_item_key
from skmedtx.harmonize._matching._codebooks import (
    Codebooks,
    find_entry,
    read_codebooks,
    take_lone_codings,
    with_entry,
)
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._targets import Targets
from skmedtx.harmonize._overrides import (
    EVERY_SOURCE,
    BySource,
    by_source,
    did_you_mean,
    known_sources,
    of_source,
    read_entry,
)
from skmedtx.harmonize._review._overrides import added_mapping, reviewed_mapping

_MOST_COLUMNS = 20_000
_LABELS_IN_ERROR = 5


@dataclass(frozen=True)
class Settings:
    """What the user and the earlier steps stated, for `fit` and for every source that comes later."""

    specs: dict[str, Spec]  # the user's own fields
    closed: bool  # they are a schema, and so the only ones wanted
    mapping: dict[str, dict[str, Plan]]  # by source and label
    descriptions: dict[str, dict[str, str]]  # by source and label
    codebooks: Codebooks
    excluded: tuple[str, ...]  # labels, and the concepts that they name
    units: dict[str, str]  # of the columns of a table that is already harmonised
    note_specs: dict[str, Spec]  # the fields that NoteParser read

    def with_codebook(self, source: str, given: object, labels: Collection[str]) -> Self:
        """With the codebook that was given for a new source, which has these `labels`."""
        if not given:
            return self
        added = read_codebooks(given, [source], labels)
        return replace(self, codebooks=self.codebooks | {source: added.get(source) or added[EVERY_SOURCE]})

    def with_mapping(
        self,
        source: str,
        entries: Any,
        labels: Collection[str],
        review: FilePath | None,
        fields: Collection[str],
    ) -> Self:
        """With the ``{column: entry}`` that was given for a new source, which has these `labels`."""
        given = by_source({source: entries or {}}, "mapping")
        unknown = sorted(given[source].keys() - set(labels))
        if unknown:
            raise ValueError(f"mapping names {unknown}, which source {source!r} has no column for.")
        if review is not None:
            given = added_mapping(given, review, Targets(self.specs, self.closed), labels, fields)
        given, codebooks = take_lone_codings(given, self.codebooks)
        plans = self.mapping.get(source, {}) | _read_mapping(given)[source]
        return replace(self, mapping=self.mapping | {source: plans}, codebooks=codebooks)

    def given_entries(self) -> dict[str, dict[str, Entry]]:
        """The mapping, as the user could give it again."""
        return {
            source: {label: plan.to_entry() for label, plan in own.items()}
            for source, own in self.mapping.items()
            if own
        }

    def annotate(self, columns: Iterable[SourceColumn]) -> list[SourceColumn]:
        """The columns, with all that was stated about each."""
        annotated = []
        for column in columns:
            label = column.label
            given, description, entry = self._stated(label, column.source)
            unit, codes = (
                self.units.get(label),
                stated_codes(label, description or (entry or CodebookEntry()).description),
            )
            if given or description or unit or codes:
                column = replace(column, description=description, unit=unit, codes=codes, given=given)
            annotated.append(with_entry(column, entry) if entry else column)
        return annotated

    def stated_otherwise(self, label: str, sources: Sequence[str]) -> list[list[str]]:
        """The groups of sources for which something else was stated about a label than for most."""
        if self.mapping.keys() | self.descriptions.keys() | self.codebooks.keys() <= {EVERY_SOURCE}:
            return []
        groups = defaultdict(list)
        for source in sorted(sources):
            groups[self._stated(label, source)].append(source)
        return sorted(groups.values(), key=len, reverse=True)[1:]

    def describes_otherwise(self, label: str, source: str, other: str) -> bool:
        """Whether a source's codebook says something else of a label than another source's does."""
        entry = find_entry(self.codebooks, source, label)
        return entry is not None and entry != find_entry(self.codebooks, other, label)

    def _stated(self, label: str, source: str) -> tuple[Plan | None, str | None, CodebookEntry | None]:
        """All that may be stated for one source's column alone."""
        given, description = (
            of_source(self.mapping, source, label),
            of_source(self.descriptions, source, label),
        )
        return given, description, find_entry(self.codebooks, source, label)

    def context(self, labels: Collection[str], fitted: FieldRecords | None = None) -> Context:
        """The context in which to match some columns. After `fit`, the `fitted` fields are the user's own."""
        specs = self.specs
        if fitted is not None:
            named = {name: each for name, each in fitted.items() if each.field.concept or name in specs}
            specs = as_plain_data(named)
        context = Context(Targets(specs, self.closed), labels, self.excluded, self.note_specs)
        given = [plan for own in self.mapping.values() for plan in own.values()]
        made_up = _mapping_only_specs(given, context)
        if made_up and not self.closed:
            return replace(context, targets=Targets(specs, self.closed, made_up))
        return context


def _mapping_only_specs(given: Iterable[Plan], context: Context) -> dict[str, Spec]:
    """The fields that nothing knows but the ``also`` of an entry: a flag by a cut-point, or else a number."""
    specs: dict[str, Spec] = {}
    for plan in given:
        for part in plan.also:
            name = str(part.field)
            if not part.as_is and context.field_named(name) is None:
                kind = "number" if part.cutpoint is None else "boolean"
                specs.setdefault(name, {"type": kind, "concept": None})
    return specs


def read_settings(
    frame: pd.DataFrame,
    present_sources: Sequence[str],
    *,
    schema: SchemaLike | None,
    concepts: SchemaLike | None,
    mapping: Any,
    descriptions: Any,
    codebooks: Any,
    exclude: Any,
    items: Collection[str] = (),
    review: FilePath | None = None,
) -> Settings:
    """Check LabelMatcher's parameters against the table that it is fitted on, and its events' `items`."""
    labels, record = dict.fromkeys(frame.columns).keys(), TableRecord.of(frame)
    _check_table(labels, record)
    sources = known_sources(frame, present_sources)
    note_specs, harmonised = _recorded_specs(record, {*labels, *items})
    if schema is not None:
        specs = Schema(schema).to_dict()
    elif concepts is not None:
        specs = note_specs | harmonised | Schema(concepts).to_dict()
    else:
        specs = note_specs | harmonised

    names = {*labels, *items} if items else labels
    entries = by_source(mapping, "mapping", sources)
    _check_mapped_labels(entries, names)
    if review is not None:
        entries = reviewed_mapping(entries, review, Targets(specs, schema is not None), sources, names)
    entries, codebooks = take_lone_codings(entries, read_codebooks(codebooks, sources, names))
    plans = _read_mapping(entries)
    # A column that is already harmonised passes as it is, with no value taken for a missing-value code.
    unchanged = {name: Plan(name, missing=()) for name, spec in harmonised.items() if specs.get(name) == spec}
    plans[EVERY_SOURCE] = unchanged | plans.get(EVERY_SOURCE, {})
    units = {name: record.unit_of(name) for name in harmonised}
    return Settings(
        specs=specs,
        closed=schema is not None,
        mapping=plans,
        descriptions=_read_descriptions(descriptions, sources, names),
        codebooks=codebooks,
        excluded=_read_excluded(exclude, names, specs),
        units={name: unit for name, unit in units.items() if unit},
        note_specs=note_specs,
    )


def _check_table(labels: Collection[str], record: TableRecord) -> None:
    if len(labels) > _MOST_COLUMNS:
        raise ValueError(f"LabelMatcher takes up to {_MOST_COLUMNS:,} columns, and got {len(labels):,}.")
    if record.converted and not record.matched:
        raise ValueError(
            "This table's units were converted before its labels were matched. Put LabelMatcher first."
        )


def _recorded_specs(record: TableRecord, labels: Collection[str]) -> tuple[dict[str, Spec], dict[str, Spec]]:
    """The fields that NoteParser read, and those of a table that is already harmonised."""
    from_notes = {name: each for name, each in record.fields.items() if name + NOTE in labels}
    harmonised = {name: each for name, each in record.fields.items() if record.converted and name in labels}
    return as_plain_data(from_notes), as_plain_data(harmonised)


def _read_mapping(given: BySource) -> dict[str, dict[str, Plan]]:
    plans = {}
    for source, entries in given.items():
        plans[source] = {
            label: read_entry(entries[label], f"{label!r} in source {source!r}") for label in entries
        }
    return plans


def _check_mapped_labels(mapping: BySource, labels: Collection[str]) -> None:
    for source, entries in mapping.items():
        for label in entries:
            # Which fields notes give depends on the training notes, so a saved mapping may have more.
            if label not in labels and NOTE not in label and not is_item_key(label):
                raise ValueError(
                    f"mapping names the column {label!r} for source {source!r}, but the table has no such "
                    f"column.{did_you_mean(label, labels)}"
                )


def _read_descriptions(
    given: Any, sources: Collection[str], labels: Collection[str]
) -> dict[str, dict[str, str]]:
    """``{column: text}`` or ``{source: {column: text}}``, or a mixture, as the latter."""
    if given is None:
        return {}
    if not isinstance(given, Mapping | pd.Series):
        raise ValueError("descriptions must be {column: text} or {source: {column: text}}.")
    nested = {source: texts for source, texts in given.items() if isinstance(texts, Mapping)}
    shared = {str(label): text for label, text in given.items() if label not in nested}
    by_sources = by_source(nested, "descriptions", sources)
    by_sources[EVERY_SOURCE] = shared | by_sources.get(EVERY_SOURCE, {})
    descriptions = {source: _only_texts(texts) for source, texts in by_sources.items()}
    if len(given) and all(texts.keys().isdisjoint(labels) for texts in descriptions.values()):
        raise ValueError(
            f"descriptions names none of the table's columns, such as {list(labels)[:_LABELS_IN_ERROR]}."
        )
    return descriptions


def _only_texts(descriptions: Mapping[str, object]) -> dict[str, str]:
    """Without the blank cells that a dictionary read from a sheet has."""
    return {label: text for label, text in descriptions.items() if isinstance(text, str) and text}


def _read_excluded(given: Any, labels: Collection[str], specs: Mapping[str, Spec]) -> tuple[str, ...]:
    """The names to exclude, and the concept that each stands for."""
    if given is None:
        return ()
    names = [given] if isinstance(given, str) else list(map(str, given))
    concepts = []
    for name in names:
        candidate = find_candidate(name)
        if candidate is None and name not in labels and name not in specs:
            raise ValueError(
                f"exclude names {name!r}, which is neither a column nor a known field."
                + did_you_mean(name, [*labels, *specs, *vocabulary()])
            )
        if candidate and not candidate.variant:
            concepts.append(candidate.field.name)
    return (*names, *concepts)
