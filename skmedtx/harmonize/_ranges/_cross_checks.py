"""Values that are possible, but that their own row or the rest of their format shows to be wrong."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from skmedtx._utils._cells import Cells
from skmedtx._utils._columns import Rows
from skmedtx._utils._record import FieldRecords, TableRecord
from skmedtx.clinical._formulas import formulas
from skmedtx.clinical._plausibility import possible_range
from skmedtx.clinical._units import conversion
from skmedtx.harmonize._ranges._identities import Identity
from skmedtx.harmonize._ranges._strays import Window, in_windows, stray_windows

_SAMPLE = 2000  # rows on which an identity is tried
_FEWEST_ROWS = 10  # complete ones, from which it shows whether a format keeps an identity
_MOST_BROKEN = 0.6  # of them; past this share the columns are not the formula's terms
_MIXED = 0.1  # of them; a term that is wrong in more mixes units, and no unchecked row can be trusted
_ADULT = 18  # years; a child among adults is small, and no stray


@dataclass(frozen=True, eq=False)
class FormatChecks:
    """What the training rows of one format allow to be checked in any of its rows."""

    windows: Mapping[str, list[Window]]  # by field
    identities: Mapping[str, list[str]]  # the formulas that it keeps, with the terms that mix units


class CrossChecks:
    """The checks of a table's numbers. `exempt` are the fields whose range the user gave."""

    def __init__(self, cells: Cells, records: FieldRecords, exempt: Collection[str]) -> None:
        self._cells = cells
        self._columns: dict[str, np.ndarray] = {}  # those that were read
        fields = {name: record.field for name, record in records.items()}
        self._fields = {name: field for name, field in fields.items() if field.concept and name not in exempt}
        self._name_of = {field.concept: name for name, field in self._fields.items() if not field.variant}

    def learn(self, record: TableRecord) -> dict[str, FormatChecks]:
        """Each source's checks, which are its format's."""
        members: dict[str, list[str]] = {}
        for source in self._cells.sources:
            members.setdefault(record.format_of(source)[0], []).append(source)
        learnt: dict[str, FormatChecks] = {}
        for sources in members.values():
            rows, came_in = self._rows(sources), record.came_in.get(sources[0], {})
            windows = {}
            for name, field in self._fields.items():
                if field.typical and (own := stray_windows(self._read(name, rows), field, came_in.get(name))):
                    windows[name] = own
            learnt |= dict.fromkeys(sources, FormatChecks(windows, self._kept_identities(rows)))
        return learnt

    def _kept_identities(self, rows: Rows) -> dict[str, list[str]]:
        kept = {}
        for name, formula in formulas().items():
            if not formula.is_exact or not self._name_of.keys() >= formula.terms.keys():
                continue
            identity = self._identity(name)
            values = self._terms(identity, rows, most=_SAMPLE)
            complete, broken = identity.check(values)
            if complete.sum() < _FEWEST_ROWS or broken.sum() > _MOST_BROKEN * complete.sum():
                continue
            culprits = identity.culprits({concept: own[broken] for concept, own in values.items()})
            alone = np.sum(list(culprits.values()), axis=0) == 1
            most = _MIXED * complete.sum()
            kept[name] = [concept for concept, own in culprits.items() if (own & alone).sum() > most]
        return kept

    def find(self, learnt: Mapping[str, FormatChecks], record: TableRecord) -> dict[str, np.ndarray]:
        """For each field that has any, which of its cells are wrong."""
        members: dict[FormatChecks, list[str]] = {}
        for source in self._cells.sources:
            known = next((peer for peer in (source, *record.format_of(source)) if peer in learnt), None)
            if known is not None:
                members.setdefault(learnt[known], []).append(source)
        wrong: dict[str, np.ndarray] = {}
        for checks, sources in members.items():
            rows = self._rows(sources)
            for name, flags in (*self._strays(checks, rows), *self._breaches(checks, rows)):
                if flags.any():
                    wrong.setdefault(name, np.zeros(len(self._cells.frame), bool))[rows] |= flags
        return wrong

    def _strays(self, checks: FormatChecks, rows: Rows) -> Iterator[tuple[str, np.ndarray]]:
        for name, windows in checks.windows.items():
            is_stray = in_windows(self._read(name, rows), windows)
            if self._fields[name].group == "body" and "age" in self._name_of and is_stray.any():
                age = self._name_of["age"]
                from_years = conversion("year", self._fields[age])
                assert from_years is not None
                is_stray &= ~(self._read(age, rows) < from_years(_ADULT))
            yield name, is_stray

    def _breaches(self, checks: FormatChecks, rows: Rows) -> Iterator[tuple[str, np.ndarray]]:
        for name, mixed in checks.identities.items():
            identity = self._identity(name)
            values = self._terms(identity, rows)
            complete, broken = identity.check(values)
            for concept in mixed:
                yield self._name_of[concept], ~complete & ~np.isnan(values[concept])
            if not broken.any():
                continue
            culprits = identity.culprits({concept: own[broken] for concept, own in values.items()})
            for concept, is_culprit in culprits.items():
                flags = broken.copy()
                flags[broken] = is_culprit
                yield self._name_of[concept], flags

    def _identity(self, name: str) -> Identity:
        formula = formulas()[name]
        return Identity(formula, {concept: self._fields[self._name_of[concept]] for concept in formula.terms})

    def _terms(self, identity: Identity, rows: Rows, most: int | None = None) -> dict[str, np.ndarray]:
        """The identity's terms in the rows, or in about `most` of them, without the impossible values."""
        terms = {}
        for concept, field in identity.fields.items():
            values = self._read(self._name_of[concept], rows)
            if most:
                values = values[:: len(values) // most + 1]
            low, high = possible_range(field)
            terms[concept] = np.where((values >= low) & (values <= high), values, np.nan)
        return terms

    def _read(self, name: str, rows: Rows) -> np.ndarray:
        if name not in self._columns:
            self._columns[name] = self._cells.floats([name])[0]
        return self._columns[name][rows]

    def _rows(self, sources: list[str]) -> Rows:
        if len(sources) == len(self._cells.sources):
            return slice(None)
        if len(sources) == 1:
            return self._cells.sources[sources[0]]
        positions = np.arange(len(self._cells.frame))
        return np.concatenate([positions[self._cells.sources[source]] for source in sources])
