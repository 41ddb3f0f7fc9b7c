"""Parsing chunks of notes into compact cells, and laying the cells out as columns."""

import heapq
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skmedtx._utils._record import TableRecord, field_records
from skmedtx.clinical._field import Field
from skmedtx.clinical._resolve import Spec, resolve
from skmedtx.text._notes._choice import choose
from skmedtx.text._notes._ensemble import Model, Proposer
from skmedtx.text._notes._explanation import Explained, explained
from skmedtx.text._notes._layout._page import Page
from skmedtx.text._notes._layout._plain import lay_out
from skmedtx.text._notes._note import Note
from skmedtx.text._notes._numbers._customs import Customs, count_units, depends_on_customs
from skmedtx.text._notes._reader import reader
from skmedtx.text._notes._table import SourceNotes
from skmedtx.text._notes._terms import Mention

_MOST_SURVEYED = 200  # notes of a source, which are enough to show its units and keep `fit` quick

Cells = dict[str, tuple[np.ndarray, np.ndarray]]  # field -> the rows that have a value, and the values


class Chunk(NamedTuple):
    """What was read from some consecutive notes."""

    size: int  # the number of notes
    cells: Cells


# The rows of a table that one source's notes are in, and what was read from those notes.
Reading = tuple[np.ndarray, list[Chunk]]


class Survey(NamedTuple):
    """What a sample of one source's notes shows."""

    unit_counts: dict[str, dict[str, int]]
    unread: SourceNotes
    readings: Sequence[Reading] = ()  # of the notes that need not be read again


class Job(NamedTuple):
    """All that a worker needs to read one source's notes."""

    rules: str
    keep: str
    models: Sequence[Model]
    customs: Customs

    def cells(self, texts: Sequence[str]) -> Chunk:
        """The texts' values."""
        rules = reader(self.rules)
        only_first = self.keep == "first"
        notes = (note for _, note in self._notes(texts, self.models))
        return self._chunk(rules.mentions(note, self.customs, only_first=only_first) for note in notes)

    def explanations(self, texts: Sequence[str]) -> list[list[Explained]]:
        """Each text's mentions, with what became of them."""
        rules = reader(self.rules)
        explanations = []
        for text, (page, note) in zip(texts, self._notes(texts, self.models), strict=True):
            mentions = rules.mentions(note, self.customs)
            chosen = choose(mentions, rules.fields, self.keep)
            explanations.append([explained(mention, chosen, self.keep, text, page) for mention in mentions])
        return explanations

    def survey(self, source: SourceNotes, *, will_read: bool) -> Survey:
        """Count the units of a sample of the notes. If all will be read, keep what the sample gives."""
        # Choosing by checksum makes the sample the same however the rows are ordered.
        sample = heapq.nsmallest(_MOST_SURVEYED, set(filter(None, source.texts)), key=_checksum)
        if not sample or not reader(self.rules).surveyed:
            return Survey({}, source)
        rules = reader(self.rules)
        notes = (note for _, note in self._notes(sample, models=()))
        if self.models or not will_read:
            return Survey(count_units(map(rules.survey, notes)), source)

        results = [rules.survey_and_read(note, only_first=self.keep == "first") for note in notes]
        counts = count_units(surveyed for surveyed, _ in results)
        final = {
            text: mentions
            for text, (surveyed, mentions) in zip(sample, results, strict=True)
            if not any(depends_on_customs(one, rules.fields[one.field], counts) for one in surveyed)
        }
        read, unread = source.split(final)
        return Survey(counts, unread, [(read.rows, [self._chunk(map(final.__getitem__, read.texts))])])

    def _chunk(self, notes: Iterable[Sequence[Mention]]) -> Chunk:
        """The values that each note's mentions give. A category's value is its code."""
        fields = reader(self.rules).fields
        found: dict[str, list[tuple[int, Any]]] = {}
        size = 0
        for size, mentions in enumerate(notes, start=1):
            for name, mention in choose(mentions, fields, self.keep).items():
                if not mention.objection:
                    found.setdefault(name, []).append((size - 1, _as_number(mention, fields[name])))
        tables = {name: np.array(pairs, np.float64) for name, pairs in found.items()}
        return Chunk(
            size, {name: (table[:, 0].astype(np.intp), table[:, 1]) for name, table in tables.items()}
        )

    def _notes(self, texts: Sequence[str], models: Sequence[Model]) -> Iterator[tuple[Page, Note]]:
        rules = reader(self.rules)
        proposer = Proposer(models, rules.fields.values())
        for text in texts:
            page = lay_out(text, rules.lexicon)
            yield page, Note(page.text, rules.lexicon, proposer.proposals(page.text))


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _as_number(mention: Mention, field: Field) -> float | None:
    if isinstance(mention.value, str):
        return list(field.values).index(mention.value)
    return mention.value


def as_columns(readings: Sequence[Reading], specs: Mapping[str, Spec], length: int) -> dict[str, Any]:
    """A column of `length` for each field."""
    columns: dict[str, Any] = {name: np.full(length, np.nan) for name in specs}
    for rows, chunks in readings:
        offset = 0
        for size, cells in chunks:
            for name in cells.keys() & columns.keys():
                positions, values = cells[name]
                columns[name][rows[offset + positions]] = values
            offset += size
    for name, spec in specs.items():
        if spec["type"] == "category":
            columns[name] = _as_categories(columns[name], resolve(name, spec))
    return columns


def as_table(readings: Sequence[Reading], specs: Mapping[str, Spec], index: pd.Index) -> pd.DataFrame:
    """A table of the fields alone, with the record of what each one is."""
    table = pd.DataFrame(as_columns(readings, specs, len(index)), index=index, copy=False)
    TableRecord(field_records(specs)).attach(table)
    return table


def _as_categories(codes: np.ndarray, field: Field) -> pd.Categorical:
    whole_codes = np.nan_to_num(codes, nan=-1).astype(np.intp)
    return pd.Categorical.from_codes(whole_codes, list(field.values), ordered=field.ordered)
