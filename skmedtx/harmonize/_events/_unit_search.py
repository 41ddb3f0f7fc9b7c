"""Finding each item's unit with the converter's own search."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd
from sklearn.base import clone

from skmedtx._utils._record import FieldRecords
from skmedtx.exceptions import SkmedtxWarning
from skmedtx.harmonize._events._channels import Channel, Readings
from skmedtx.harmonize._events._unit_table import unit_table
from skmedtx.harmonize._units._bases import Bases, basis_of, on_basis
from skmedtx.harmonize._units._records import Finding, PlainUnit, to_plain
from skmedtx.harmonize._units._report import report_row

ReportRow = dict[str, Any]


class ItemFindings(NamedTuple):
    """Each channel's unit, which is None for a doubt, and its row of the report."""

    units: dict[Channel, PlainUnit]
    rows: dict[Channel, ReportRow]


def search_items(
    converter: Any,
    readings: Readings,
    given: Mapping[int, PlainUnit],
    table: pd.DataFrame,
    fields: FieldRecords,
) -> ItemFindings:
    """Search some channels. `given` has the code of each, with any unit that the user gave for it."""
    channels, counts = readings.channels, readings.counts()
    codes = sorted(given, key=lambda code: (-counts[code], channels[code].key))
    sample = unit_table(readings, codes, table, fields)
    units: dict[str, dict[str, PlainUnit]] = {}
    for (layer, name), code in sample.codes.items():
        if channels[code].unit is None and given[code] is not None:
            units.setdefault(layer, {})[name] = given[code]
    search = clone(converter).set_params(schema=None, units=units, review=None, on_ambiguous="missing")
    with warnings.catch_warnings(action="ignore", category=SkmedtxWarning):  # they would name the layers
        search.fit(sample.frame)

    found = ItemFindings({}, {})
    for row in search.report().to_dict("records"):
        layer, name = row["source"], row["field"]
        if (layer, name) not in sample.codes:  # it is the table's own age
            continue
        code = sample.codes[layer, name]
        channel, unit = channels[code], search.units_[layer].get(name)
        finding = item_on_basis(channel, channel.unit or unit, converter._learnt.bases)
        if finding is not None:
            unit = to_plain(finding.unit)
            row |= vars(report_row(layer, fields[name].field, finding, row["n_values"]))
        row |= {"source": channel.source, "reason": f"{channel.key}: {row['reason']}"}
        found.units[channel] = unit
        found.rows[channel] = row | {"n_values": int(counts[code])}
    return found


def item_on_basis(channel: Channel, unit: PlainUnit, bases: Bases) -> Finding | None:
    """What a channel's unit is, if it names no basis in a field where others do."""
    if channel.field and channel.field in bases and isinstance(unit, str) and not basis_of(unit):
        return on_basis(unit, channel.source, bases[channel.field])
    return None
