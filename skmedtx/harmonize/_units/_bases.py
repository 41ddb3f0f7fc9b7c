"""D-dimer is weighed on one of two bases, FEU or DDU, which differ twofold and which no values show.

A unit that names neither is bare. Bare units are pooled with each other as they are, and never with a unit
that names its basis.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from skmedtx._utils._record import TableRecord
from skmedtx.clinical._field import Field
from skmedtx.harmonize._overrides import EVERY_SOURCE
from skmedtx.harmonize._units._records import GIVEN, Census, Finding, Findings, SourceCensus

_BASES = ("FEU", "DDU")  # a bare unit converts as the first does
_BASIS = re.compile("|".join(_BASES))
_OF_ITS_SOURCE = "the basis that its source states"
_UNSTATED = "in FEU or in DDU, which differ twofold"

# By column, and then by source: the basis of its bare units. Only a column that names some basis is here.
Bases = Mapping[str, Mapping[str, str]]


class Use(NamedTuple):
    """A unit in which a source has a column's field."""

    source: str
    column: str
    unit: object
    is_given: bool  # by the user, and not stated by the data


def basis_of(unit: object) -> str | None:
    """The basis that a unit names, if it does."""
    match = _BASIS.search(unit) if isinstance(unit, str) else None
    return match[0] if match else None


def bare(unit: str) -> str:
    """The unit without any basis."""
    return _BASIS.sub("", unit)


def find_bases(
    censuses: Mapping[str, SourceCensus],
    given: Mapping[str, Mapping[str, object]],
    of_items: Iterable[Use],
    fields: Mapping[str, Field],
) -> Bases:
    """A source's basis is that of the unit that the user gave, or else the only one that it states."""
    uses = list(of_items)
    for source, own in censuses.items():
        uses += [Use(source, column, unit, False) for column in own for unit in own[column].stated]
    for source, units in given.items():
        uses += [Use(source, column, unit, True) for column, unit in units.items()]

    named = {use.column for use in uses if basis_of(use.unit)}
    named |= {column for column, field in fields.items() if basis_of(field.unit)}
    bases: dict[str, dict[str, str]] = {column: {} for column in sorted(named)}
    stated = defaultdict(set)
    for source, column, unit, is_given in uses:
        if column in bases and is_given:
            bases[column][source] = basis_of(unit) or _BASES[0]
        elif basis := basis_of(unit):
            stated[source, column].add(basis)
    for (source, column), (basis, *others) in stated.items():
        if not others:
            bases[column].setdefault(source, basis)
    return bases


def on_basis(unit: str, source: str, bases: Mapping[str, str]) -> Finding:
    """What one of a source's bare units is, given its column's entry in `Bases`."""
    basis = bases.get(source) or bases.get(EVERY_SOURCE)
    units = {each: bare(unit).replace("/", f"{each}/", 1) for each in _BASES}
    return Finding(units[basis], _OF_ITS_SOURCE) if basis else Finding(None, _UNSTATED, tuple(units.values()))


def settle_bases(
    censuses: Mapping[str, SourceCensus], findings: Findings, bases: Bases, record: TableRecord
) -> tuple[dict[str, SourceCensus], Findings]:
    """The censuses and findings, with each bare unit on its source's basis, or else in doubt."""
    new_censuses, new_findings = dict(censuses), dict(findings)
    shared: dict[tuple[object, ...], Finding] = {}  # a format's sources have one doubt, and so one column
    for source, column in itertools.product(censuses, bases):
        if column not in censuses[source]:
            continue
        census, finding = _settle(
            censuses[source][column], findings[source].get(column), source, bases[column]
        )
        if finding is not None and finding.reason == _UNSTATED:
            finding = shared.setdefault((record.format_of(source), column, finding), finding)
        if finding is not None:
            new_censuses[source] = {**new_censuses[source], column: census}
            new_findings[source] = {**new_findings[source], column: finding}
    return new_censuses, new_findings


def _settle(
    census: Census, finding: Finding | None, source: str, bases: Mapping[str, str]
) -> tuple[Census, Finding | None]:
    """One source's column, once the values that state a bare unit count among those that state none."""
    in_bare_units = {unit: count for unit, count in census.stated.items() if not basis_of(unit)}
    unit = finding.unit if finding else max(in_bare_units, key=in_bare_units.__getitem__, default=None)
    if not isinstance(unit, str):
        return census, finding
    stated = {unit: count for unit, count in census.stated.items() if unit not in in_bare_units}
    census = census._replace(stated=stated, n_unstated=census.n_unstated + sum(in_bare_units.values()))
    if finding and finding.reason == GIVEN:
        return census, finding
    return census, on_basis(unit, source, bases)
