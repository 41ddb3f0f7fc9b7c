"""What the converter has learnt, and converting any rows by it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from skmedtx._utils._record import TableRecord
from skmedtx._utils._warning import warn
from skmedtx.clinical._plausibility import ColumnUnit
from skmedtx.exceptions import AmbiguousDataError, DataWarning
from skmedtx.harmonize._doubts import add_source_hint
from skmedtx.harmonize._overrides import for_source
from skmedtx.harmonize._units._apart import KeptColumn
from skmedtx.harmonize._units._bases import Bases, bare
from skmedtx.harmonize._units._drift import FEWEST_IN_A_BATCH, check_batch
from skmedtx.harmonize._units._plan import SourceFacts
from skmedtx.harmonize._units._records import Findings, PlainUnit, SourceCensus, to_plain
from skmedtx.harmonize._units._search import Settings
from skmedtx.harmonize._units._survey import Survey, format_columns, survey_sources
from skmedtx.harmonize._units._table import MatchedTable

_MAJORITY = 2 / 3  # more of a format's sources than this must share a unit for another to inherit it

Units = Mapping[str, Mapping[str, PlainUnit]]  # by source and column


@dataclass(frozen=True)
class Learnt:
    """All that `transform` needs besides ``units_``."""

    given: Mapping[str, Mapping[str, ColumnUnit]]  # by the user, by source and column
    survey: Survey
    censuses: Mapping[str, SourceCensus]  # of the training rows
    kept: Sequence[KeptColumn]
    settings: Settings
    bases: Bases

    @property
    def replaced(self) -> frozenset[str]:
        """The columns that were kept as they are in every source."""
        return frozenset(kept.column for kept in self.kept if kept.is_whole)

    def facts(self, source: str) -> SourceFacts:
        return SourceFacts(for_source(self.given, source), source in self.given, self.replaced)

    def plain_given(self) -> dict[str, dict[str, PlainUnit]]:
        """The user's units, in the form of the parameter."""
        return {name: {key: to_plain(unit) for key, unit in own.items()} for name, own in self.given.items()}

    def kept_as(self) -> dict[tuple[str, str], str]:
        """The output's name for each source's column that is kept as it is."""
        return {(source, kept.column): kept.name for kept in self.kept for source in kept.sources}

    def wholly_kept(self) -> dict[str, dict[str, str]]:
        """Those names by source and column, where no value of the source states a unit."""
        names: dict[str, dict[str, str]] = {}
        for (source, column), name in self.kept_as().items():
            if not self.censuses[source][column].stated:
                names.setdefault(source, {})[column] = name
        return names

    def with_sources(self, censuses: Mapping[str, SourceCensus], findings: Findings) -> "Learnt":
        """With added sources. One joins a kept column if it shares that doubt, or is given a factor."""
        all_kept = []
        for kept in self.kept:
            doubt = self.survey.findings[kept.sources[0]][kept.column]
            joining = []
            for source, own in findings.items():
                finding = own.get(kept.column)
                if finding is doubt or (finding and kept.is_whole and isinstance(finding.unit, float)):
                    joining.append(source)
            all_kept.append(replace(kept, sources=(*kept.sources, *joining)))
        survey = replace(self.survey, findings={**self.survey.findings, **findings})
        return replace(self, survey=survey, censuses={**self.censuses, **censuses}, kept=all_kept)

    def units_of(self, source: str, units: Units, record: TableRecord) -> dict[str, PlainUnit]:
        """A source's own units, and for any other column that of its format."""
        own, inherited = units.get(source, {}), {}
        given = for_source(self.given, source)
        for column, shared in format_columns(source, record, self.survey.formats).items():
            if column in own or column in given:
                continue
            unit = to_plain(shared.finding.unit)
            peers = [
                units[peer][column] for peer in record.format_of(source) if column in units.get(peer, {})
            ]
            if peers.count(unit) > _MAJORITY * len(peers):
                inherited[column] = unit
        return {**inherited, **own}

    def check_batches(self, table: MatchedTable, units: Units) -> None:
        """Raise if some source's rows have plainly changed a unit."""
        for source in table.rows:
            peers = [peer for peer in (source, *table.record.format_of(source)) if peer in self.censuses]
            if not peers or table.n_rows(source) < FEWEST_IN_A_BATCH:
                continue
            trained = self.censuses[peers[0]]
            if source not in self.censuses:
                shared = format_columns(source, table.record, self.survey.formats)
                trained = {column: own.census for column, own in shared.items()} or trained
                given = for_source(self.given, source)
                trained = {column: own for column, own in trained.items() if column not in given}
            learnt = self.units_of(source, units, table.record)
            check_batch(source, table.describe(source), trained, learnt, table.fields)

    def convert(self, table: MatchedTable, units: Units, may_raise: bool) -> dict[str, dict[str, str]]:
        """Convert every source's rows. Gives, by source, the units that were not their fields' own."""
        came_in = {}
        for source in table.rows:
            table.require(source, units.get(source, {}))
            learnt, facts = self.units_of(source, units, table.record), self.facts(source)
            self._unstate_bare_units(table, source, learnt)
            for kept in self.kept:
                is_heir = source not in units and learnt.get(kept.column, "") is None
                if source in kept.sources or (is_heir and kept.sources[0] in table.record.format_of(source)):
                    table.keep_unstated(source, kept.column, kept.name, learnt.get(kept.column))
            plans = {
                column: facts.plan(column, table.fields[column], learnt)
                for column in table.numbers_of(source)
            }
            unknown = [
                name for name in plans if plans[name].unit is None and name not in units.get(source, {})
            ]
            if may_raise and unknown:
                self._refuse_unknown(table, source, unknown, is_seen=source in units)
            emptied = [
                column for column in table.convert(source, plans) if column not in units.get(source, {})
            ]
            if emptied:
                message = f"Source {source!r} had no unit for {emptied} in fit, so they are left empty."
                warn(message, DataWarning)
            came_in[source] = {
                column: unit
                for column, unit in learnt.items()
                if isinstance(unit, str) and unit != table.fields[column].unit
            }
        return {source: own for source, own in came_in.items() if own}

    def _unstate_bare_units(self, table: MatchedTable, source: str, learnt: dict[str, PlainUnit]) -> None:
        """Where a column names some basis, a bare unit says only the scale. `learnt` is to say the rest."""
        for column in self.bases:
            finding = self.survey.findings.get(source, {}).get(column)
            in_doubt = finding.candidates[0] if finding and finding.candidates else None
            unit = learnt.get(column) or self.facts(source).given.get(column) or in_doubt
            unit = unit or table.fields[column].unit
            if isinstance(unit, str) and column in table.numbers_of(source):
                table.unstate_bare(source, column, bare(unit))

    def _refuse_unknown(
        self, table: MatchedTable, source: str, columns: Sequence[str], is_seen: bool
    ) -> None:
        """Raise for values whose unit was never learnt, with the likeliest as the override.

        A few values in a column that a fitted source had empty, as a training fold may, are no error.
        """
        fewest = FEWEST_IN_A_BATCH if is_seen else 1
        unknown = [column for column in columns if table.n_unstated(source, column) >= fewest]
        if not unknown:
            return
        described = {source: table.describe(source)}
        survey = survey_sources(table, described, {source: self.facts(source)}, self.settings, self.survey)
        findings = survey.findings[source]
        likeliest = {name: findings[name].likeliest for name in unknown}
        stated = self.plain_given()
        raise AmbiguousDataError(
            f"SimilarityUnitConverter doesn't know the unit of {unknown} in source {source!r}. "
            + ("It had no such values in fit. State their unit." if is_seen else add_source_hint(source)),
            {"units": {**stated, source: {**stated.get(source, {}), **likeliest}}},
        )
