"""Applying each item's plan to its events, which makes them readings."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from skmedtx._utils._events._grouping import count_codes, positions_by_code
from skmedtx._utils._events._items import Item
from skmedtx._utils._events._kernel import kernel
from skmedtx._utils._events._lists import EventLists
from skmedtx.clinical._field import Field
from skmedtx.harmonize._columns._decoding import CellCounts, decode, suits
from skmedtx.harmonize._columns._plan import DROP, Plan
from skmedtx.harmonize._columns._raw import Column
from skmedtx.harmonize._events._channels import Channel, Readings, item_key
from skmedtx.harmonize._events._items._facts import coding_system
from skmedtx.harmonize._events._items._source_events import SourceEvents
from skmedtx.harmonize._events._items._unread import ANY_CONDITION, ANY_MEDICINE, may_state
from skmedtx.harmonize._events._items._wording import real_unit

PlansBySource = Mapping[str, Mapping[str, Plan]]  # and then by each item's text
CountsBySource = dict[str, dict[str, CellCounts]]  # and then by each item's key


class _Route(NamedTuple):
    """How one source's item becomes one field. Its readings are at first those of one channel."""

    channel: Channel
    plan: Plan
    is_first_part: bool = True


def decode_events(
    events: SourceEvents, plans: PlansBySource, fields: Mapping[str, Field]
) -> tuple[Readings, CountsBySource]:
    """The readings of the items that feed a field, and the counts of cells that gave no exact value."""
    routes: list[_Route] = []
    first_route = np.zeros(events.n_events.shape, np.int32)
    n_routes = np.zeros(events.n_events.shape, np.int32)
    for number, source in enumerate(events.sources):
        shared: dict[tuple[_Route, ...], int] = {}  # thousands of codes have the same markers
        for code in events.codes_by_source.get(source, ()):
            text = events.lists.items[code]
            own = _routes(source, text, plans[source].get(text, DROP), fields)
            first = len(routes)
            if events.item(code).kind == "fact":
                markers = _markers(
                    source, events.item(code), [fields[str(each.channel.field)] for each in own]
                )
                first = first if own else shared.setdefault(markers, first)
                own += markers
            first_route[number, code], n_routes[number, code] = first, len(own)
            if first == len(routes):
                routes += own
    spans = np.array([_span_to_decode(route, fields) for route in routes]).reshape(-1, 2)
    lists, pending = _follow_routes(events, first_route, n_routes, spans)
    return _decode_pending(events, routes, fields, lists, pending)


def _routes(source: str, text: str, plan: Plan, fields: Mapping[str, Field]) -> list[_Route]:
    routes = []
    for part in plan.parts if plan.field else ():
        field = fields[str(part.field)]
        unit = None
        if field.type == "number" and field.unit:
            unit = part.unit or real_unit(Item.from_text(text).unit)
        channel = Channel(source, text, field.name, unit if suits(unit, field) else None)
        routes.append(_Route(channel, part, is_first_part=part is plan))
    return routes


def _markers(source: str, fact: Item, fed: Sequence[Field]) -> tuple[_Route, ...]:
    """A fact's routes to no field: to show that its source records such facts, or what else it may state."""
    channels = []
    system = None if fed else coding_system(fact)
    if system:
        channels.append(Channel(source, _marker_text(system), None))
    is_read = any(field.concept for field in fed)  # by its name, or by the user's mapping
    for group in may_state(fact):
        if not (is_read and group[0] in (ANY_CONDITION, ANY_MEDICINE)):
            channels.append(Channel(source, _marker_text(""), None, may_state=group))
    return tuple(_Route(channel, DROP) for channel in channels)


@cache
def _marker_text(system: str) -> str:
    return Item(code="other", system=system, kind="fact").to_text()


def _span_to_decode(route: _Route, fields: Mapping[str, Field]) -> tuple[float, float]:
    """The lowest and highest number that a plan may change. Most change none, or only a code such as -1."""
    plan, name = route.plan, route.channel.field
    plain = Plan(plan.field, unit=plan.unit, decimal=plan.decimal, as_is=plan.as_is, missing=plan.missing)
    if name is None or fields[name].type != "number" or plan != plain:
        return -np.inf, np.inf
    return min(plan.missing_numbers, default=np.inf), max(plan.missing_numbers, default=-np.inf)


def _follow_routes(
    events: SourceEvents, first_route: np.ndarray, n_routes: np.ndarray, spans: np.ndarray
) -> tuple[EventLists, np.ndarray]:
    """A copy of each event for each of its routes; and the new and old positions of those to decode."""
    raw = events.lists
    size = int((events.n_events * n_routes).sum())
    is_one_to_one = (n_routes[events.n_events > 0] == 1).all()  # then the times need no copy
    offsets, codes = np.zeros(len(raw.offsets), np.int64), np.empty(size, np.int32)
    times, values = np.empty(0 if is_one_to_one else size, np.int64), np.empty(size)
    pending = np.empty((size, 2), np.int64)  # only the part that is written takes memory
    inputs, outputs = (raw.offsets, raw.codes, raw.times, raw.values), (offsets, codes, times, values)
    n_pending = _copy(inputs, events.source_of_row, (first_route, n_routes), spans, outputs, pending)
    times, later = raw.times if is_one_to_one else times, raw.later
    if later is not None and not is_one_to_one:
        later = later.repeat(n_routes[events.source_of_row[raw.row_of_each()], raw.codes])
    return EventLists(offsets, times, codes, [], values, later=later), pending[:n_pending]


@kernel
def _copy(
    inputs: tuple[np.ndarray, ...],
    source_of_row: np.ndarray,
    routes: tuple[np.ndarray, np.ndarray],
    spans: np.ndarray,
    outputs: tuple[np.ndarray, ...],
    pending: np.ndarray,
) -> int:
    offsets, codes, times, values = inputs
    new_offsets, new_codes, new_times, new_values = outputs
    size = n_pending = 0
    for row, source in enumerate(source_of_row):
        first_route, n_routes = routes[0][source], routes[1][source]
        # Unsigned indexes spare numba a test for negative ones.
        for position in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            code, value = np.uint32(codes[position]), values[position]
            for part in range(n_routes[code]):
                route, place = np.uint32(first_route[code] + part), np.uint64(size)
                new_codes[place], new_values[place] = route, value
                if len(new_times):
                    new_times[place] = times[position]
                if np.isnan(value) or (value <= spans[route, 1]) & (value >= spans[route, 0]):
                    pending[n_pending, 0], pending[n_pending, 1] = size, position
                    n_pending += 1
                size += 1
        new_offsets[row + 1] = size
    return n_pending


def _decode_pending(
    events: SourceEvents,
    routes: list[_Route],
    fields: Mapping[str, Field],
    lists: EventLists,
    pending: np.ndarray,
) -> tuple[Readings, CountsBySource]:
    """Decode the new `lists` in place. A cell that states its own unit moves to a channel for that unit."""
    channels = [route.channel for route in routes]
    codes = lists.codes[pending[:, 0]]
    wanted = np.flatnonzero(count_codes(codes, len(routes))).tolist()
    counts: CountsBySource = {}
    for code, own in positions_by_code(codes, wanted, len(routes)).items():
        (channel, plan, is_first_part), (positions, origins) = routes[code], pending[own].T
        if channel.field is None:
            lists.values[positions] = 1
            continue
        is_fact = channel.item.kind == "fact"
        decoded = decode(
            Column(np.ones(len(own))) if is_fact else events.column(origins), plan, fields[channel.field]
        )
        lists.values[positions] = decoded.values
        for unit, is_in_unit in decoded.units:
            if is_in_unit is not None and unit != channel.unit:
                lists.codes[positions[is_in_unit]] = len(channels)
                channels.append(channel._replace(unit=unit))
        if is_first_part and any(decoded.counts):
            counts.setdefault(channel.source, {})[item_key(channel.item_text)] = decoded.counts
    return Readings(lists, channels), counts
