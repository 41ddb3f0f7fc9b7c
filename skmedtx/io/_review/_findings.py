"""What fitted steps found about each source's column, gathered for the sheet."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from skmedtx._utils._events._items import Item
from skmedtx.clinical._schema import NOTE_UNIT
from skmedtx.harmonize._columns._plan import Entry
from skmedtx.harmonize._columns._summary import BY_PATIENT, FEWEST_FOR_QUARTILES, QUARTILES, quartiles_text
from skmedtx.harmonize._events._channels import is_item_key, item_key
from skmedtx.harmonize._events._items._columns import given_plan
from skmedtx.harmonize._matching._formats import Format
from skmedtx.harmonize._matching._matcher import LabelMatcher
from skmedtx.harmonize._matching._report import ReportRow, report_rows
from skmedtx.harmonize._overrides import EVERY_SOURCE
from skmedtx.harmonize._review._draft import plan_codebook
from skmedtx.harmonize._review._layout import KEEP_APART, kept_apart
from skmedtx.harmonize._units._converter import SimilarityUnitConverter
from skmedtx.harmonize._units._records import AS_IT_IS, GIVEN, PlainUnit

_FACTOR_IN_WORDS = "in need of a factor of "


@dataclass(frozen=True)
class UnitFinding:
    """The unit of a column's values that state none."""

    unit: PlainUnit  # if in doubt, the likeliest
    is_doubt: bool
    probability: float | None
    reason: str


@dataclass(frozen=True)
class ColumnFinding:
    """One source's column or item."""

    row: ReportRow
    entry: Entry
    format: str  # the first of the sources that share its format
    unit: UnitFinding | None = None
    own_values: str = ""  # its quartiles, as the `row` has those of its whole format
    given_entries: dict[str, Entry] = field(default_factory=dict)  # by its source, or else "*"
    given_units: dict[str, PlainUnit] = field(default_factory=dict)
    is_draft: bool = False


def fitted_findings(
    matcher: LabelMatcher, converter: SimilarityUnitConverter | None
) -> Iterator[ColumnFinding]:
    fitted, items = matcher._fitted, matcher._items
    column_formats, item_formats = _first_sources(fitted.formats), _first_sources(items.formats)
    texts = {item_key(text): text for own in items.plans.values() for text in own}
    units = _Units(converter) if converter else None
    for row in fitted.report:
        if row.column.endswith(NOTE_UNIT):
            continue  # the units that NoteParser read go with their values
        if row.column in texts:
            formats, plan = item_formats, items.plans[row.source][texts[row.column]]
        else:
            formats, plan = column_formats, fitted.plans[row.source][row.column]
        finding = ColumnFinding(
            row,
            plan.to_entry(),  # `mapping_` would name the column that a doubtful unit is kept in
            formats.get(row.source, row.source),
            given_entries=_given_entries(matcher, row, texts.get(row.column)),
        )
        yield units.add_to(finding) if units and row.field else finding


def _first_sources(formats: Sequence[Format]) -> dict[str, str]:
    return {source: each.sources[0] for each in formats for source in each.sources}


def _given_entries(matcher: LabelMatcher, row: ReportRow, item: str | None) -> dict[str, Entry]:
    settings = matcher._fitted.settings
    for source in (row.source, EVERY_SOURCE):
        if row.column in settings.mapping.get(source, ()):
            return {source: settings.mapping[source][row.column].to_entry()}
        # A coding that was given without its field is kept with the codebooks.
        if isinstance(matcher.mapping, Mapping) and row.column in matcher.mapping.get(source, ()):
            entry = matcher.mapping[source][row.column]
            pairs = [list(pair) for pair in dict(entry["coding"]).items()]
            return {source: {**entry, "coding": pairs}}
    plan = given_plan(Item.from_text(item), row.source, replace(settings, excluded=())) if item else None
    return {row.source: plan.to_entry()} if plan else {}


class _Units:
    """A converter's findings, by source and by a field or an item's key."""

    def __init__(self, converter: SimilarityUnitConverter) -> None:
        self._converter = converter
        self._given = converter._learnt.plain_given()
        self._rows: dict[tuple[str, str], Mapping[str, Any]] = {}
        for row in converter.report().to_dict("records"):
            name = _item_in(row["reason"], converter.units_[row["source"]]) or row["field"]
            reason = row["reason"].removeprefix(f"{name}: ")
            if reason != "stated":
                self._rows[row["source"], name] = row | {"reason": reason}

    def add_to(self, finding: ColumnFinding) -> ColumnFinding:
        source, label, name = finding.row.source, finding.row.column, str(finding.row.field)
        key = label if is_item_key(label) else name
        row = self._rows.get((source, key))
        # Even a stated unit may be in doubt, as a D-dimer's that names neither FEU nor DDU.
        if row is None or ("unit" in finding.entry and not row["doubtful"]):
            return replace(finding, own_values=self._quartiles(finding, key))
        unit = _likeliest(row["runners_up"]) if row["doubtful"] else self._converter.units_[source].get(key)
        if unit == AS_IT_IS and not row["doubtful"] and row["reason"] != GIVEN:  # a number with no unit
            return finding
        probability = None if pd.isna(row["score"]) else row["score"]
        return replace(
            finding,
            unit=UnitFinding(unit, row["doubtful"], probability, row["reason"]),
            own_values=self._quartiles(finding, key),
            given_units=self._given_units(source, key, name, unit),
        )

    def _given_units(self, source: str, key: str, name: str, unit: PlainUnit) -> dict[str, PlainUnit]:
        if is_item_key(key):
            is_given = self._rows[source, key]["reason"] == GIVEN
            return {source: unit} if is_given else {}
        scopes = [scope for scope in (source, EVERY_SOURCE) if name in self._given.get(scope, ())]
        return {scope: self._given[scope][name] for scope in scopes[:1]}

    def _quartiles(self, finding: ColumnFinding, key: str) -> str:
        census = self._converter._learnt.censuses.get(finding.row.source, {}).get(key)
        # A census counts rows or readings, and a source's may all be one patient's.
        has_repeats = is_item_key(key) or finding.row.values.endswith(BY_PATIENT)
        if has_repeats or census is None or census.n_described < FEWEST_FOR_QUARTILES:
            return ""
        return quartiles_text(census.quantiles[1:-1]) if finding.row.values.startswith(QUARTILES) else ""


def _item_in(reason: str, keys: Collection[str]) -> str | None:
    """The item whose key begins a reason of the converter's report."""
    beginnings = (reason[: colon.start()] for colon in re.finditer(": ", reason))
    return max((key for key in beginnings if is_item_key(key) and key in keys), key=len, default=None)


def _likeliest(runners_up: str) -> PlainUnit:
    """The first of the units that the converter's report gives in words."""
    words = runners_up.split(", ")[0]
    if words.startswith(_FACTOR_IN_WORDS):
        return float(words.removeprefix(_FACTOR_IN_WORDS))
    if " and " in words:
        return words.split(" and ")
    return AS_IT_IS if " " in words else words or None


def drafted_findings(
    matcher: LabelMatcher, source: str, codebook: Mapping[str, Any]
) -> Iterator[ColumnFinding]:
    """The columns of a source that has sent only its codebook."""
    exclude = [matcher.exclude] if isinstance(matcher.exclude, str) else list(matcher.exclude or ())
    columns = plan_codebook(source, codebook, matcher.schema, matcher.concepts, exclude)
    n_cells = {source: {planned.column.label: 0 for planned in columns}}
    for planned, row in zip(columns, report_rows(columns, {}, n_cells, {}), strict=True):
        entry = planned.plan.to_entry()
        if planned.is_unknown:
            entry = kept_apart(row.column, source)
            row = row._replace(field=KEEP_APART, reason=row.reason or "not in the vocabulary")
        labels = "; ".join(f"{code} {label}" for code, label in planned.column.value_labels)
        yield ColumnFinding(row._replace(values=labels), entry, source, is_draft=True)


def settling_entry(row: ReportRow) -> Entry | None:
    """The entry that would settle the matcher's doubt about how to read a column."""
    return json.loads(row.settling) if row.settling else None
