"""Telling the user which units were found, and which could not be."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from skmedtx.clinical._field import Field
from skmedtx.clinical._plausibility import ColumnUnit
from skmedtx.clinical._units import Conversion, conversion
from skmedtx.harmonize._doubts import Overrides, doubt_error, warn_of_doubts
from skmedtx.harmonize._quantiles import MEDIAN
from skmedtx.harmonize._units._records import (
    AS_IT_IS,
    IN_DOUBT,
    Census,
    Finding,
    Findings,
    PlainUnit,
    SourceCensus,
    to_plain,
)

_STEP = "SimilarityUnitConverter"
_SCORE_DIGITS = 3


@dataclass(frozen=True)
class ReportRow:
    """One unit that one source's values of a field came in."""

    source: str
    field: str
    unit: str | None
    to_unit: str | None
    factor: float | None
    offset: float | None
    doubtful: bool
    score: float | None
    reason: str
    runners_up: str
    estimate: float
    n_values: int


REPORT_COLUMNS = [column.name for column in fields(ReportRow)]


def learnt_units(census: SourceCensus, findings: Mapping[str, Finding]) -> dict[str, PlainUnit]:
    """A source's entry in ``units_``. A column whose values state several units, and need none, has none."""
    units: dict[str, PlainUnit] = {}
    for column, own in census.items():
        if column in findings:
            units[column] = to_plain(findings[column].unit)
        elif own.sole_unit:
            units[column] = own.sole_unit
    return units


def report_rows(
    source: str, field: Field, census: Census, finding: Finding | None, kept_as: str | None
) -> list[ReportRow]:
    """A row for each unit that a column states, and one for the values that state none."""
    rows = []
    for unit, count in census.stated.items():
        rows.append(report_row(source, field, Finding(unit, "stated", probability=1.0), count))
    if finding is not None:
        if finding.unit is None:
            outcome = f"kept as it is in {kept_as!r}" if kept_as else "left empty"
            finding = replace(finding, reason=f"{outcome}: {finding.reason}")
        rows.append(report_row(source, field, finding, census.n_unstated))
    return rows


def report_row(source: str, field: Field, finding: Finding, n_values: int) -> ReportRow:
    """The row of one finding."""
    unit = finding.unit
    convert = _conversion(unit, field)
    is_linear = convert is not None and convert.logarithm is None
    runners_up = [_in_words(candidate) for candidate in finding.candidates if candidate != unit]
    return ReportRow(
        source=source,
        field=field.name,
        unit=_in_words(unit) if isinstance(unit, str | tuple) else None,
        to_unit=field.unit,
        factor=convert.scale if convert and is_linear else None,
        offset=convert.offset if convert and is_linear else None,
        doubtful=finding.unit is None,
        score=finding.probability and round(finding.probability, _SCORE_DIGITS),
        reason=finding.reason,
        runners_up=", ".join(runners_up),
        estimate=math.nan if finding.estimate is None else finding.estimate,
        n_values=n_values,
    )


def _conversion(unit: ColumnUnit | None, field: Field) -> Conversion | None:
    """None for a doubt, and for two units, which have a conversion each."""
    if isinstance(unit, str):
        return conversion(unit, field)
    if isinstance(unit, float):
        return Conversion(unit)
    return None


def tell_of_doubts(
    censuses: Mapping[str, SourceCensus],
    findings: Findings,
    kept_as: Mapping[tuple[str, str], str],
    may_raise: bool,
    adding: bool,
    earlier: Overrides,
) -> None:
    """One error, with the likeliest units as its override, or one warning."""
    doubts, kept, emptied = [], [], []
    override: dict[str, dict[str, PlainUnit]] = {}
    for source, own in findings.items():
        for column, finding in own.items():
            if finding.unit is not None:
                continue
            where = f"{column!r} in source {source!r}"
            if (source, column) in kept_as:
                kept.append(where)
                continue
            emptied.append(where)
            choices = " or ".join(map(_in_words, finding.candidates))
            choices = choices if finding.reason == IN_DOUBT else finding.reason
            median = censuses[source][column].quantiles[MEDIAN]
            doubts.append(f"{where} (median {median:.3g}) could be {choices}")
            if finding.likeliest:
                override.setdefault(source, {})[column] = finding.likeliest
    if doubts and may_raise:
        raise doubt_error(_STEP, "unit", doubts, "units", override, adding, earlier)
    warn_of_doubts(_STEP, {"kept apart in an unknown unit": kept, "left empty": emptied})


def _in_words(unit: ColumnUnit) -> str:
    if isinstance(unit, str):
        return unit
    if isinstance(unit, tuple):
        return " and ".join(unit)
    if unit == AS_IT_IS:
        return "right as it is"
    return f"in need of a factor of {unit:g}"
