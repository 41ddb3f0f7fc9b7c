"""What LabelMatcher learns of its sources' items, and how it reads items that it has not learnt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

from skmedtx._utils._events._column import EVENTS
from skmedtx._utils._events._items import Item
from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._columns._plan import DROP, Entry, Plan
from skmedtx.harmonize._columns._source_column import SourceColumn, read_columns
from skmedtx.harmonize._columns._summary import FEWEST_FOR_QUARTILES
from skmedtx.harmonize._doubts import add_source_hint
from skmedtx.harmonize._events._channels import Readings, item_key
from skmedtx.harmonize._events._items._columns import FACT_VALUES, given_plan, short_labels
from skmedtx.harmonize._events._items._decoding import CountsBySource, decode_events
from skmedtx.harmonize._events._items._planning import ItemPlanner
from skmedtx.harmonize._events._items._source_events import SourceEvents
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._fitted import Fitted
from skmedtx.harmonize._matching._formats import Format, find_formats, inherited_format
from skmedtx.harmonize._matching._new_sources import FittedFields
from skmedtx.harmonize._matching._records import PlannedColumn
from skmedtx.harmonize._matching._report import ReportRow, report_rows
from skmedtx.harmonize._matching._settings import Settings
from skmedtx.harmonize._matching._stages import match_and_plan

Plans = dict[str, Plan]  # by each item's text


class NewItems:
    """The items of the sources that are being learnt. The stages know each by a short label."""

    def __init__(self, events: SourceEvents, progress: bool) -> None:
        if events.has_unread_notes():
            message = "LabelMatcher does not use the dated notes among the events. Put NoteParser before it."
            warn(message, DataWarning)
        self.events, self._progress = events, progress
        self.texts = {
            source: [events.lists.items[code] for code in codes]
            for source, codes in events.codes_by_source.items()
        }
        self._labels = short_labels({text: None for texts in self.texts.values() for text in texts})

    def plan(self, settings: Settings, context: Context) -> list[PlannedColumn]:
        """Plan the items in `fit`, once for each format."""
        planner = ItemPlanner(settings, context, partial(match_and_plan, context=context), self._progress)
        columns: list[PlannedColumn] = []
        for each in find_formats(self.texts):
            for sources in self._mapped_alike(each.sources, settings):
                columns += planner.plan(self.events, sources, self._labels).values()
        return columns

    def _mapped_alike(self, sources: Sequence[str], settings: Settings) -> list[list[str]]:
        """A format's sources together, but for those about whose items the user said something else."""
        groups: dict[object, list[str]] = {}
        names = self.events.names() if settings.mapping or settings.descriptions else set()
        for source in sources:
            stated = (
                *settings.mapping.get(source, {}).items(),
                *settings.descriptions.get(source, {}).items(),
            )
            has_codebook = source in settings.codebooks
            own = frozenset(pair for pair in stated if pair[0] in names)
            groups.setdefault(source if has_codebook else own, []).append(source)
        return list(groups.values())

    def plan_added(
        self, source: str, fitted: Fitted, settings: Settings, known: "FittedItems"
    ) -> list[PlannedColumn]:
        """Plan the items of an added source. What its own values leave open is as in its format."""
        if source not in self.texts:
            return []
        context = settings.context(self.events.names(), fitted.field_records)
        fields = FittedFields(fitted, context)
        planned = ItemPlanner(settings, context, fields.plan, self._progress).plan(
            self.events, [source], self._labels
        )
        inherited = inherited_format(self.texts[source], known.formats)
        if inherited is None:
            return list(planned.values())
        plans = {
            self._labels[text]: inherited.plans[text]
            for text in self.texts[source]
            if text in inherited.plans
        }
        return [fields.follow_format(each, replace(inherited, plans=plans)) for each in planned.values()]

    def under_keys(self, columns: Sequence[PlannedColumn]) -> list[PlannedColumn]:
        """The columns, with each item's key in place of its short label, as the user will see it."""
        keys = {label: item_key(text) for text, label in self._labels.items()}
        renamed = []
        for planned in columns:
            if planned.column.is_item:
                column = replace(planned.column, label=keys[planned.column.label])
                planned = replace(planned, match=replace(planned.match, column=column))
            renamed.append(planned)
        return renamed

    def plans(self, columns: Sequence[PlannedColumn]) -> dict[str, Plans]:
        """Each source's plans, from columns that are `under_keys`."""
        texts = {item_key(text): text for text in self._labels}
        plans: dict[str, Plans] = {source: {} for source in self.texts}
        for planned in columns:
            for source in planned.column.sources:
                plans[source][texts[planned.column.label]] = planned.final_plan()
        return plans

    def report(
        self, columns: Sequence[PlannedColumn], fitted: Fitted, counts: CountsBySource
    ) -> list[ReportRow]:
        """A row for each source's item, in which the cells are its events."""
        if not columns:
            return []
        code_of = {item_key(text): code for code, text in enumerate(self.events.lists.items)}
        number_of = {source: number for number, source in enumerate(self.events.sources)}
        n_events: dict[str, dict[str, int]] = {source: {} for source in self.texts}
        for planned in columns:
            key = planned.column.label
            for source in planned.column.sources:
                n_events[source][key] = int(self.events.n_events[number_of[source], code_of[key]])
        unshown: set[tuple[str, str]] = set()  # a fact has no values, and a rare item's may be one patient's
        for planned in columns:
            numbers, key = [number_of[source] for source in planned.column.sources], planned.column.label
            is_rare = self.events.n_rows_with[numbers, code_of[key]].sum() < FEWEST_FOR_QUARTILES
            if is_rare or self.events.item(code_of[key]).kind == "fact":
                unshown.update((source, key) for source in planned.column.sources)
        rows = report_rows(columns, fitted.fields(), n_events, counts)
        return [row._replace(values="") if (row.source, row.column) in unshown else row for row in rows]


@dataclass(frozen=True)
class FittedItems:
    """The plans of every source's items. It holds no event."""

    plans: dict[str, Plans] = field(default_factory=dict)  # by source
    formats: tuple[Format, ...] = ()
    is_attached: bool = False  # the table of `fit` had an events column

    def with_sources(self, plans: Mapping[str, Plans]) -> Self:
        all_plans = {**self.plans, **plans}
        formats = []
        for each in find_formats(all_plans):
            shared: Plans = {}
            for source in reversed(each.sources):
                shared |= all_plans[source]
            formats.append(replace(each, plans=shared))
        return replace(self, plans=all_plans, formats=tuple(formats))

    def entries(self, source: str) -> dict[str, Entry]:
        """A source's items, as `mapping_` has them."""
        return {item_key(text): plan.to_entry() for text, plan in self.plans.get(source, {}).items()}

    def read(self, events: SourceEvents, fitted: Fitted) -> tuple[Readings | None, CountsBySource]:
        """The readings in any rows' events. None if neither these rows nor those of `fit` have events."""
        for source in events.sources if self.plans and not events.is_attached else ():
            if source in self.plans:
                raise ValueError(
                    f"Source {source!r} had events in fit, and these rows have no {EVENTS!r} column. "
                    "Attach theirs with attach_events, even if they have none."
                )
        if not (events.is_attached or self.is_attached):
            return None, {}
        plans = {source: self._plans_for(source, events, fitted) for source in events.codes_by_source}
        return decode_events(events, plans, fitted.fields())

    def table_format(self, source: str, events: SourceEvents, fitted: Fitted) -> Format | None:
        """The format of an unseen source's few columns, if its items show whose export it is."""
        texts = [events.lists.items[code] for code in events.codes_by_source.get(source, ())]
        shared = inherited_format(texts, self.formats)
        if shared is None:
            return None
        return next(each for each in fitted.formats if shared.sources[0] in each.sources)

    def _plans_for(self, source: str, events: SourceEvents, fitted: Fitted) -> Plans:
        """A source's own plans; or else its format's; or else each label's by itself."""
        texts = [events.lists.items[code] for code in events.codes_by_source[source]]
        own = self.plans.get(source, {})
        if all(text in own for text in texts):
            return own
        shared = next((each for each in self.formats if source in each.sources), None)
        if shared is None:
            shared = inherited_format(texts, self.formats)
        known = dict(shared.plans) if shared else {}
        if source in fitted.settings.mapping:
            for text in texts:
                if given_plan(Item.from_text(text), source, fitted.settings):
                    known.pop(text, None)
        known |= own
        unseen = self._plan_unseen([text for text in texts if text not in known], source, known, fitted)
        if shared is None and any(Item.from_text(text).kind != "fact" for text in unseen):
            message = f"The items of source {source!r} are matched by their labels alone. "
            warn(message + add_source_hint(source), DataWarning)
        return known | unseen

    def _plan_unseen(self, texts: Sequence[str], source: str, known: Plans, fitted: Fitted) -> Plans:
        """Plan each item with no values and no neighbours, so that no row depends on its batch."""
        context = fitted.settings.context((), fitted.field_records)
        fields = fitted.fields()
        planner = ItemPlanner(fitted.settings, context, FittedFields(fitted, context).plan)
        namesakes: dict[Item, set[str | None]] = {}
        for text, plan in known.items():
            namesakes.setdefault(Item.from_text(text)._replace(unit=""), set()).add(plan.field)
        plans = {}
        for text in texts:
            item = Item.from_text(text)
            earlier = namesakes.get(item._replace(unit=""), set())
            plan = DROP
            if earlier != {None} and planner.may_feed(item, source):
                column = planner.describe(_without_values(item, source, earlier), item)
                plan = planner.plan_columns({item: column})[item].final_plan()
                is_coded = plan.field and not plan.reads_numbers(fields[plan.field])
                if is_coded and item.kind != "fact" and not column.given:
                    plan = replace(plan, doubtful=True)  # words explain themselves, but 1 may mean no
            plans[text] = plan
        return plans


def _without_values(item: Item, source: str, earlier: set[str | None]) -> SourceColumn:
    """`earlier` are the fields that the same label feeds in another unit."""
    if item.kind == "fact":
        return read_columns({item.name: FACT_VALUES}, {item.name: (source,)})[0]
    column = SourceColumn.without_rows(source, item.name)
    return replace(column, earlier_fields=tuple(sorted(filter(None, earlier))))
