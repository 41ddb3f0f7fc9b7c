"""What the converter learns of its sources' items, and converting their readings by it."""

from collections import ChainMap
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any, Self

import numpy as np
import pandas as pd

from skmedtx._utils._columns import Rows
from skmedtx._utils._harmonised import unique_name
from skmedtx._utils._record import FieldRecords
from skmedtx._utils._tables import source_rows
from skmedtx._utils._warning import warn
from skmedtx.clinical._field import Field
from skmedtx.exceptions import AmbiguousDataError, DataWarning
from skmedtx.harmonize._doubts import Policy, add_source_hint, doubt_error, warn_of_doubts
from skmedtx.harmonize._events._channels import Channel, Readings, is_item_key, with_readings
from skmedtx.harmonize._events._unit_census import describe_items
from skmedtx.harmonize._events._unit_search import ReportRow, item_on_basis, search_items
from skmedtx.harmonize._matching._formats import find_formats, inherited_format
from skmedtx.harmonize._overrides import by_source, for_source
from skmedtx.harmonize._units._bases import Bases, Use
from skmedtx.harmonize._units._drift import FEWEST_IN_A_BATCH, check_batch
from skmedtx.harmonize._units._given import read_units
from skmedtx.harmonize._units._plan import SourceFacts
from skmedtx.harmonize._units._records import AS_IT_IS, PART_WAY, PlainUnit, Plan, SourceCensus, from_plain

Units = dict[str, dict[str, PlainUnit]]  # by source, and then by an item's key

_STEP = "SimilarityUnitConverter"


def units_of_columns(units: object, readings: Readings | None, fields: FieldRecords) -> Units:
    """The user's ``units``, without the entries that name an item."""
    channels = readings.channels if readings else ()
    labels = {channel.item.name for channel in channels} - fields.keys()
    return without_items(by_source(units, "units"), labels)


def without_items(units: Units, labels: Collection[str] = ()) -> Units:
    """Some units by source, without those under an item's key or one of its `labels`."""
    return {
        source: {name: unit for name, unit in own.items() if not is_item_key(name) and name not in labels}
        for source, own in units.items()
    }


@dataclass(frozen=True)
class ItemUnits:
    """What the converter learns of its sources' items."""

    given: Units = field(default_factory=dict)  # the user's, by an item's key, its label or its field
    inferred: Units = field(default_factory=dict)  # of the readings that state none; None is a doubt
    stated: Units = field(default_factory=dict)
    kept_apart: dict[str, dict[str, str]] = field(default_factory=dict)  # the field of each item in doubt
    report: tuple[ReportRow, ...] = ()
    censuses: dict[str, SourceCensus] = field(default_factory=dict)  # of the training rows, by source

    def of_source(self, source: str) -> dict[str, PlainUnit]:
        """A source's items, as ``units_`` has them."""
        return self.stated.get(source, {}) | self.inferred.get(source, {})

    def with_given(self, units: object) -> Self:
        given = by_source(units, "units")
        merged = {source: self.given.get(source, {}) | given.get(source, {}) for source in self.given | given}
        return replace(self, given=merged)

    def learn(
        self,
        converter: Any,
        readings: Readings,
        table: pd.DataFrame,
        fields: FieldRecords,
        policy: Policy,
        adding: bool,
    ) -> Self:
        """With the units of more sources. `table` has their rows' own fields, already converted."""
        codes = _numeric_codes(readings, fields)
        if not codes:
            return self
        given = {code: self._given(readings.channels[code]) for code in codes}
        found, rows = search_items(converter, readings, given, table, fields)
        censuses = dict(self.censuses)
        for source, _, own in describe_items(readings, codes, source_rows(table)):
            described = own.census.items()
            censuses[source] = {
                name: each for name, each in described if each.n_described >= FEWEST_IN_A_BATCH
            }
        return replace(self._with_findings(found, rows, policy, adding), censuses=censuses)

    def check_batches(
        self, readings: Readings | None, rows: Mapping[str, Rows], fields: FieldRecords
    ) -> None:
        """Raise if some source's readings have changed a unit, as for a column."""
        if readings is None or len(readings.lists.offsets) <= FEWEST_IN_A_BATCH:
            return
        for source, channels, batch in describe_items(readings, _numeric_codes(readings, fields), rows):
            trained, units = self.censuses.get(source, {}), self.inferred.get(source)
            if units is None:
                peers = self._format_of([channel.key for channel in channels.values()])
                units = self._agreed(peers)
                known = ChainMap(*(dict(self.censuses.get(peer, {})) for peer in peers))
                given = {name for name, channel in channels.items() if self._given(channel)}
                trained = {name: known[name] for name in (known.keys() & units.keys()) - given}
            numbers = {name: fields[str(channel.field)].field for name, channel in channels.items()}
            check_batch(source, batch, trained, units, numbers)

    def uses(self, readings: Readings | None) -> Iterator[Use]:
        """The units that the readings state, and those that the user gave for them."""
        for channel in readings.channels if readings else ():
            for unit, is_given in ((channel.unit, False), (self._given(channel), True)):
                if unit and channel.field:
                    yield Use(channel.source, channel.field, unit, is_given)

    def _given(self, channel: Channel) -> PlainUnit:
        own = for_source(self.given, channel.source)
        names = (channel.key, channel.item.name, str(channel.field))
        return next((own[name] for name in names if own.get(name) is not None), None)

    def _with_findings(
        self,
        found: Mapping[Channel, PlainUnit],
        rows: Mapping[Channel, ReportRow],
        policy: Policy,
        adding: bool,
    ) -> Self:
        inferred, stated = self._by_source(found)
        doubts = [
            each for each in found if (stated if each.unit else inferred)[each.source][each.key] is None
        ]
        if doubts and policy == "raise":
            raise _error({each: rows[each] for each in doubts}, self.given, adding)
        kept, kept_apart = [], self.kept_apart
        if policy == "keep":
            kept = [each for each in doubts if not _changes_part_way(rows[each])]
            kept_apart = _own_fields(kept)
        for each in kept:
            rows[each]["reason"] = rows[each]["reason"].replace("left empty", "kept apart")
        emptied = filterfalse(set(kept).__contains__, doubts)
        warn_of_doubts(_STEP, {"kept apart": [*map(_place, kept)], "left empty": [*map(_place, emptied)]})
        return replace(
            self,
            inferred=self.inferred | inferred,
            stated=self.stated | stated,
            kept_apart=kept_apart,
            report=(*self.report, *rows.values()),
        )

    def _by_source(self, found: Mapping[Channel, PlainUnit]) -> tuple[Units, Units]:
        """The inferred units and the stated. What a source's own values leave open is as in its format."""
        inferred: Units = {channel.source: {} for channel in found}
        stated: Units = {channel.source: {} for channel in found}
        for channel, unit in found.items():
            (stated if channel.unit else inferred)[channel.source][channel.key] = unit
        for source, own in inferred.items():
            shared = self._inherited([*own, *stated[source]])
            own |= {key: shared.get(key) for key, unit in own.items() if unit is None}
        return inferred, stated

    def _format_of(self, keys: Sequence[str]) -> tuple[str, ...]:
        """The learnt sources whose format a source with these items has."""
        formats = find_formats({source: self.of_source(source) for source in self.inferred})
        inherited = inherited_format(keys, formats)
        return inherited.sources if inherited else ()

    def _inherited(self, keys: Sequence[str]) -> dict[str, PlainUnit]:
        return self._agreed(self._format_of(keys))

    def _agreed(self, sources: Sequence[str]) -> dict[str, PlainUnit]:
        """The unit of each item on which some sources agree."""
        units: dict[str, PlainUnit] = {}
        for source in sources:
            for key, unit in self.inferred[source].items():
                units[key] = unit if units.get(key, unit) == unit else None
        return {key: unit for key, unit in units.items() if unit is not None}

    def put_converted(self, converter: Any, X: Any, output: Any, fields: FieldRecords) -> Any:
        """The converter's `output`, with any readings of its input `X`, converted."""
        readings = Readings.of(converter, X)
        bases, may_raise = converter._learnt.bases, converter.on_ambiguous != "missing"
        return with_readings(output, readings and self._convert(readings, fields, bases, may_raise))

    def _convert(self, readings: Readings, fields: FieldRecords, bases: Bases, may_raise: bool) -> Readings:
        """The readings in their fields' units. `fields` are by the name that each had in the input."""
        channels = list(readings.channels)
        plans, unknown = {}, []
        used = np.flatnonzero(readings.counts()).tolist()
        shared: dict[str, dict[str, PlainUnit]] = {}
        for code in used:
            channel = channels[code]
            number, source = _number(channel, fields), channel.source
            if number is None:
                continue
            finding = item_on_basis(channel, channel.unit, bases)
            is_known = finding.unit if finding else channel.unit
            if not is_known and channel.key in self.kept_apart.get(source, ()):
                channels[code] = channel._replace(field=self.kept_apart[source][channel.key])
                continue
            learnt = self.inferred.get(source, {})
            if not channel.unit and channel.key not in learnt and not self._given(channel):
                if source not in shared:
                    own = [each.key for each in map(channels.__getitem__, used) if each.source == source]
                    shared[source] = self._inherited([*self.of_source(source)] or own)
                learnt = shared[source]
            plans[code] = Plan(number, finding.unit) if finding else self._plan(channel, number, learnt)
            if plans[code].unit is None and channel.key not in {**learnt, **self.stated.get(source, {})}:
                unknown.append(channel)
            channels[code] = channel._replace(field=number.name, unit=number.unit)
        self._tell_of_unknown_units(unknown, may_raise)
        return replace(_apply(readings, plans), channels=channels)

    def _plan(self, channel: Channel, number: Field, learnt: Mapping[str, PlainUnit]) -> Plan:
        if channel.unit:
            return Plan(number, channel.unit)
        if channel.key in learnt:
            return Plan(number, from_plain(learnt[channel.key]))
        name = number.name
        given = read_units({name: self._given(channel)}, channel.source, {name: number}, labels={})
        return SourceFacts(given, has_own_units=False).plan(name, number, {})

    def _tell_of_unknown_units(self, channels: Sequence[Channel], may_raise: bool) -> None:
        for source in dict.fromkeys(channel.source for channel in channels):
            keys = [channel.key for channel in channels if channel.source == source]
            if may_raise and source not in self.inferred:
                problem = f"{_STEP} doesn't know the unit of {keys} in source {source!r}. "
                raise AmbiguousDataError(problem + add_source_hint(source))
            message = f"Source {source!r} had no unit for {keys} in fit, so they are left empty."
            warn(message, DataWarning)


def _number(channel: Channel, fields: FieldRecords) -> Field | None:
    """The channel's field, if that is a number."""
    record = fields.get(channel.field or "")
    return record.field if record and record.field.type == "number" else None


def _numeric_codes(readings: Readings, fields: FieldRecords) -> list[int]:
    """The channels that have readings of a number."""
    used = np.flatnonzero(readings.counts()).tolist()
    return [code for code in used if _number(readings.channels[code], fields)]


def _own_fields(doubts: Sequence[Channel]) -> dict[str, dict[str, str]]:
    """A field for each source's item in doubt. Two with one label, in blood and in urine, get one each."""
    fields: dict[str, dict[str, str]] = {}
    for channel in sorted(doubts, key=lambda each: each.key):
        own = fields.setdefault(channel.source, {})
        own[channel.key] = unique_name(f"{channel.item.name}_{channel.source}", own.values())
    return fields


def _apply(readings: Readings, plans: Mapping[int, Plan]) -> Readings:
    probe = np.ones(1)  # a plan that changes nothing gives the same array back
    changing = [code for code, plan in plans.items() if plan.convert(probe) is not probe]
    if not changing:
        return readings
    values = readings.lists.values.copy()
    for code, positions in readings.positions(changing).items():
        values[positions] = plans[code].convert(values[positions])
    return readings.with_values(values)


def _place(channel: Channel) -> str:
    return f"{channel.key!r} in source {channel.source!r}"


def _changes_part_way(row: ReportRow) -> bool:
    return row["reason"].endswith(PART_WAY)


def _error(rows: Mapping[Channel, ReportRow], earlier: Units, adding: bool) -> AmbiguousDataError:
    doubts = []
    override: Units = {}
    for channel, row in rows.items():
        if _changes_part_way(row):
            doubts.append(f"{_place(channel)} could be {PART_WAY}")
            continue
        choices = row["runners_up"].split(", ")
        doubts.append(f"{_place(channel)} could be {' or '.join(choices)}")
        likeliest = choices[0].split(" and ")
        is_unit = " " not in likeliest[0]
        guess = (likeliest if len(likeliest) > 1 else likeliest[0]) if is_unit else AS_IT_IS
        override.setdefault(channel.source, {})[channel.key] = guess
    return doubt_error(_STEP, "unit", doubts, "units", override, adding, None if adding else earlier)
