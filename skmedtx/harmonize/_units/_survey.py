"""Finding the units of all a table's sources, format by format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skmedtx._utils._record import TableRecord
from skmedtx.clinical._field import Field
from skmedtx.harmonize._units._census import Description
from skmedtx.harmonize._units._drift import changes_part_way
from skmedtx.harmonize._units._formats import FormatColumn, alike_sources, reconcile
from skmedtx.harmonize._units._plan import SourceFacts
from skmedtx.harmonize._units._records import Finding, Findings, SourceCensus
from skmedtx.harmonize._units._search import Settings, UnitSearch
from skmedtx.harmonize._units._table import MatchedTable

Formats = Mapping[str, Mapping[str, FormatColumn]]  # by each source of a format, and by column


@dataclass(frozen=True)
class Survey:
    """What was found. Sources that share a doubt have the same `Finding` object for it."""

    findings: Mapping[str, Mapping[str, Finding]]  # by source and column
    formats: Formats
    quantiles: Mapping[str, list[float]]  # of each field's converted values


def survey_sources(
    table: MatchedTable,
    described: Mapping[str, Description],
    facts: Mapping[str, SourceFacts],
    settings: Settings,
    earlier: Survey | None = None,
) -> Survey:
    """Search the table's sources. `earlier` is the survey of `fit`, if these are added to it."""
    censuses = {source: own.census for source, own in described.items()}
    as_formats = settings.snap and earlier is None
    cohorts = _cohorts(table, censuses, facts, together=as_formats)
    search = UnitSearch(
        table.fields,
        table.read_cohorts(cohorts),
        earlier.quantiles if earlier else {},
        settings,
        peers={name: table.record.format_of(name) for name in cohorts},
    )
    found = search.run(facts)
    formats = earlier.formats if earlier else {}
    if as_formats:
        formats = _formats(cohorts, found, censuses, facts, table.record)

    findings = {}
    for name, members in cohorts.items():
        shared = format_columns(name, table.record, formats)
        for source in members:
            own = _own_findings(censuses[source], found[name], shared, table.fields)
            findings[source] = own | dict(changes_part_way(described[source].ends, own, table.fields))
    return Survey({source: findings[source] for source in censuses}, formats, search.quantiles())


def _formats(
    cohorts: Mapping[str, list[str]],
    found: Findings,
    censuses: Mapping[str, SourceCensus],
    facts: Mapping[str, SourceFacts],
    record: TableRecord,
) -> Formats:
    """Each format's columns, as its alike sources have them. Theirs is its first cohort."""
    formats: dict[str, Mapping[str, FormatColumn]] = {}
    for name, members in cohorts.items():
        if name not in formats and not facts[name].has_own_units:
            shared = _format_columns(found[name], [censuses[source] for source in members])
            formats |= dict.fromkeys(record.format_of(name), shared)
    return formats


def _own_findings(
    census: SourceCensus,
    found: Mapping[str, Finding],
    shared: Mapping[str, FormatColumn],
    fields: Mapping[str, Field],
) -> dict[str, Finding]:
    """One source's findings: its cohort's, weighed against its format's where those are others."""
    findings = {column: found[column] for column, own in census.items() if own.n_unstated}
    for column in findings.keys() & shared.keys():
        if shared[column].finding is not found[column]:
            findings[column] = reconcile(found[column], census[column], shared[column], fields[column])
    return findings


def format_columns(source: str, record: TableRecord, formats: Formats) -> Mapping[str, FormatColumn]:
    """The columns of a source's format, if it has one."""
    return next((formats[peer] for peer in record.format_of(source) if peer in formats), {})


def _cohorts(
    table: MatchedTable,
    censuses: Mapping[str, SourceCensus],
    facts: Mapping[str, SourceFacts],
    together: bool,
) -> dict[str, list[str]]:
    """The sources that are searched as one, under the name of the first."""
    cohorts = {}
    for sources in table.record.formats if together else ():
        free = {name: censuses[name] for name in sources if name in facts and not facts[name].has_own_units}
        if free:
            alike = alike_sources(free, table.fields)
            cohorts[alike[0]] = alike
    taken = {source for sources in cohorts.values() for source in sources}
    return cohorts | {source: [source] for source in censuses if source not in taken}


def _format_columns(
    findings: Mapping[str, Finding], censuses: Sequence[SourceCensus]
) -> dict[str, FormatColumn]:
    columns = {}
    for column, finding in findings.items():
        holders = [own[column] for own in censuses if column in own]
        largest = max(holders, key=lambda census: census.n_unstated)
        columns[column] = FormatColumn(finding, largest, sum(census.n_unstated for census in holders))
    return columns
