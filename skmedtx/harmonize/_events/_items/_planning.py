"""Taking items through the stages that plan columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from skmedtx._utils._events._items import Item
from skmedtx.clinical._labels._candidates import LabelCandidate, label_candidates
from skmedtx.clinical._schema import NOTE
from skmedtx.harmonize._columns._source_column import SourceColumn, read_columns
from skmedtx.harmonize._events._items._behaviour import misbehaving
from skmedtx.harmonize._events._items._columns import (
    FACT_VALUES,
    NO_WORDING,
    describe,
    given_plan,
)
from skmedtx.harmonize._events._items._facts import is_settled_by_code, stated_concepts
from skmedtx.harmonize._events._items._siblings import like_twins, share_units_by_field, share_units_by_label
from skmedtx.harmonize._events._items._source_events import SourceEvents
from skmedtx.harmonize._events._items._wording import diagnosis_wording, objection, only_resembles
from skmedtx.harmonize._events._sampling import SAMPLE_SIZE, sample_positions
from skmedtx.harmonize._matching._context import Context
from skmedtx.harmonize._matching._records import Explanation, PlannedColumn
from skmedtx.harmonize._matching._settings import Settings

Stages = Callable[[Sequence[SourceColumn]], list[PlannedColumn]]

# An item that the vocabulary lacks is kept if this share of its format's rows have it, and it is among
# this many commonest. A chart has thousands that few patients have, and each would be several columns.
LEAST_SHARE_OF_ROWS = 0.05
MOST_UNKNOWN_ITEMS = 200
_ITEMS_A_TABLE = 1000  # judged together, the commonest first. More neighbours would be no more evidence.
_PROGRESS_DELAY = 3  # seconds
# An oximeter is charted hourly. A saturation that is this much rarer, and names no method, is a blood gas.
_OXIMETER_LEAD = 4
_MOST_BLOOD_GASES = 20  # a patient; with more, it is rather the nurses' chart beside a monitor's
_OXIMETRY = "pulse oximetry"


class ItemPlanner:
    """Plans items by some `stages`: those of `fit`, or those that keep to a fitted matcher's fields."""

    def __init__(self, settings: Settings, context: Context, stages: Stages, progress: bool = False) -> None:
        self._progress = progress
        self._settings, self._context, self._stages = settings, context, stages

    def plan(
        self, events: SourceEvents, sources: Sequence[str], labels: Mapping[str, str]
    ) -> dict[Item, PlannedColumn]:
        """Plan the items of one format's sources, on all their rows. `labels` are by each item's text.

        A rare fact that states nothing known gets no plan, since its label may be about one patient.
        """
        numbers, rows = events.numbers_of(sources), events.rows_of(sources)
        n_rows_with = events.n_rows_with[numbers].sum(axis=0)
        is_common = n_rows_with >= LEAST_SHARE_OF_ROWS * len(rows)
        having: dict[int, tuple[str, ...]] = {}
        for source in sources:
            for code in events.codes_by_source[source]:
                having[code] = (*having.get(code, ()), source)
        codes = [code for code in having if is_common[code] or self.may_feed(events.item(code), sources[0])]
        codes.sort(key=lambda code: (-n_rows_with[code], events.lists.items[code]))

        label_of = {code: labels[events.lists.items[code]] for code in codes}
        columns = self._read(events, rows, label_of, having)
        planned = share_units_by_field(like_twins(self.plan_columns(columns)))
        n_events = events.n_events[numbers].sum(axis=0)
        planned = self._without_blood_gases(planned, n_events[codes] / n_rows_with[codes])
        planned |= self._as_unknown(planned, misbehaving(events.lists, rows, planned))
        return _without_rare_unknowns(planned, is_common[codes])

    def may_feed(self, item: Item, source: str) -> bool:
        """Whether an item is worth the stages, even if it is rare. Most of a source's many codes are not."""
        if item.kind != "fact" or stated_concepts(item) or given_plan(item, source, self._settings):
            return True
        if is_settled_by_code(item):
            return False
        own_fields = tuple(self._context.targets.own_fields.values())
        return any(each.explained for each in label_candidates(diagnosis_wording(item.label), own_fields))

    def _read(
        self,
        events: SourceEvents,
        rows: np.ndarray,
        labels: Mapping[int, str],
        having: Mapping[int, tuple[str, ...]],
    ) -> dict[Item, SourceColumn]:
        """A column for each item, in the order of the `labels`."""
        measured = [code for code in labels if events.item(code).kind != "fact"]
        positions = sample_positions(events.lists, rows, measured, SAMPLE_SIZE)
        values = dict.fromkeys(labels.values(), FACT_VALUES)
        for code, own in zip(measured, positions, strict=True):
            values[labels[code]] = events.column_to_learn(own)
        columns = read_columns(values, {labels[code]: having[code] for code in labels})
        items = map(events.item, labels)
        return share_units_by_label(
            {item: self.describe(column, item) for item, column in zip(items, columns, strict=True)}
        )

    def describe(self, column: SourceColumn, item: Item) -> SourceColumn:
        return describe(column, item, self._settings, self._context)

    def plan_columns(self, columns: Mapping[Item, SourceColumn]) -> dict[Item, PlannedColumn]:
        """Take the columns through the stages, and refuse what is not the patient's own value."""
        measured = [item for item in columns if item.kind != "fact"]
        tables = [
            measured[start : start + _ITEMS_A_TABLE] for start in range(0, len(measured), _ITEMS_A_TABLE)
        ]
        # A list of diagnoses is no table: its names are no evidence for one another.
        tables += [[item] for item in columns if item.kind == "fact"]
        planned: dict[Item, PlannedColumn] = {}
        for table in self._with_progress(tables):
            planned |= self._through_stages({item: columns[item] for item in table})
        refused = {item: why for item in planned if (why := self._objection(item, planned[item]))}
        planned |= self._as_unknown(planned, refused)
        return {item: self._explained(item, planned[item]) for item in columns}

    def _with_progress(self, tables: list[list[Item]]) -> Iterator[list[Item]]:
        if not self._progress or len(tables) == 1:
            yield from tables
            return
        from tqdm.auto import tqdm

        with tqdm(total=sum(map(len, tables)), unit=" items", delay=_PROGRESS_DELAY, leave=False) as bar:
            for table in tables:
                yield table
                bar.update(len(table))

    def _through_stages(self, columns: Mapping[Item, SourceColumn]) -> dict[Item, PlannedColumn]:
        if not columns:
            return {}
        by_label = {planned.column.label: planned for planned in self._stages(list(columns.values()))}
        return {item: by_label[column.label] for item, column in columns.items()}

    def _objection(self, item: Item, planned: PlannedColumn) -> str | None:
        """Why an item is not what it was matched to, or what the report would suggest."""
        chosen, suggestion = planned.match.chosen, planned.explanation.suggestion
        field = planned.match.field
        if field is None and suggestion:
            field = self._context.targets.named(suggestion, exact=True)
        if field is None or planned.column.given or (chosen and chosen.is_stated and not item.code):
            return None
        if chosen and _is_by_wording(chosen) and only_resembles(str(planned.column.wording), chosen):
            return f"not {field.name}, which its label only resembles"
        stated = item._replace(label=f"{item.label} {planned.column.description or ''}")
        # A standard code says what the specimen is.
        why = objection(stated._replace(specimen="") if chosen and chosen.is_stated else stated, field)
        return why and f"not {field.name}, as it is {why}"

    def _as_unknown(
        self, planned: Mapping[Item, PlannedColumn], reasons: Mapping[Item, str]
    ) -> dict[Item, PlannedColumn]:
        """Plan some items again, as ones that the vocabulary lacks."""
        unnamed = {
            item: replace(
                planned[item].column, wording=NO_WORDING, code=None, description=None, specimen=None
            )
            for item in reasons
        }
        again = {}
        for item, each in self._through_stages(unnamed).items():
            if each.match.field:  # by its values alone, as "30/12" would be
                each = each.dropped("")
            again[item] = replace(each, explanation=Explanation(reasons[item]))
        return again

    def _without_blood_gases(
        self, planned: Mapping[Item, PlannedColumn], readings_a_row: np.ndarray
    ) -> dict[Item, PlannedColumn]:
        """Beside an oximeter's readings, a much rarer "O2 saturation" is of blood, which may be venous."""
        counts = {
            item: count
            for count, (item, each) in zip(readings_a_row, planned.items(), strict=True)
            if each.match.chosen and each.match.chosen.field.concept == "spo2"
        }
        reasons = {
            item: "not spo2, as it is much rarer than the oximeter's readings, and so likely a blood gas"
            for item, count in counts.items()
            if count < min(_MOST_BLOOD_GASES, max(counts.values()) / _OXIMETER_LEAD)
            and planned[item].column.wording != _OXIMETRY
            and not planned[item].column.code
        }
        return {**planned, **self._as_unknown(planned, reasons)}

    def _explained(self, item: Item, planned: PlannedColumn) -> PlannedColumn:
        """With the true reason, for an item whose plan the stages took for the user's."""
        column = planned.column
        if column.given is None or given_plan(item, column.source, self._settings):
            return planned
        reason = "read from dated notes" if item.label.endswith(NOTE) else "its code or drug name states it"
        return planned.explained(reason if planned.plan.field else "it states no field that is wanted")


def _is_by_wording(chosen: LabelCandidate) -> bool:
    return not chosen.is_stated and chosen.origin != "description"


def _without_rare_unknowns(
    planned: Mapping[Item, PlannedColumn], is_common: np.ndarray
) -> dict[Item, PlannedColumn]:
    """The items come with the commonest first."""
    kept, n_unknown = {}, 0
    for (item, each), common in zip(planned.items(), is_common, strict=True):
        if each.is_unknown and each.column.profile.has_dates():
            each = each.dropped("dates")
        elif each.is_unknown and not each.column.given:
            n_unknown += 1
            if not common or n_unknown > MOST_UNKNOWN_ITEMS:
                reason = each.explanation.reason or "not in the vocabulary"
                each = each.dropped(f"{reason}; too few rows have it to keep it")
        if item.kind != "fact" or common or each.plan.field or each.column.given:
            kept[item] = each
    return kept
