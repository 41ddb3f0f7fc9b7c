"""A CDM table's rows as readings or facts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx._utils._events._items import Item
from skmedtx.harmonize._events._attaching._cells import Labels, Values, as_cells, combine, read_values
from skmedtx.io._health_records._cohort import Events
from skmedtx.io._health_records._items import as_item, is_identifying, is_result
from skmedtx.io._health_records._omop._concepts import Concepts, known_ids
from skmedtx.io._health_records._omop._rows import Rows
from skmedtx.io._health_records._omop._tables import Tables
from skmedtx.io._health_records._omop._visits import CODING_COLUMNS, Visits

_UNITS = ("unit_concept_id", "unit_source_value")
_ANSWERS = ("value_as_concept_id", "value_source_value", "value_as_string")
_VALUES = ("value_as_number", "operator_concept_id", *_UNITS, *_ANSWERS)
_DRUG_ENDS = ("drug_exposure_end_date", "drug_exposure_end_datetime")


class Domain(NamedTuple):
    """One of the CDM's tables of events."""

    table: str
    prefix: str  # of its concepts and source value
    time_prefix: str
    other_columns: tuple[str, ...]

    @property
    def item_columns(self) -> list[str]:
        return [f"{self.prefix}_{name}" for name in ("concept_id", "source_concept_id", "source_value")]


_MEASUREMENTS = Domain("measurement", "measurement", "measurement", _VALUES)
_OBSERVATIONS = Domain("observation", "observation", "observation", (*_VALUES, *CODING_COLUMNS))
_CONDITIONS = Domain("condition_occurrence", "condition", "condition_start", CODING_COLUMNS)
_DRUGS = Domain("drug_exposure", "drug", "drug_exposure_start", _DRUG_ENDS)


class _Fetched(NamedTuple):
    """A table's rows, and what each is an event of."""

    domain: Domain
    rows: Rows
    codes: np.ndarray  # positions in `described`
    described: list[tuple[str, ...]]  # the cells of the item's columns, and then of the unit's

    def where(self, is_kept: np.ndarray) -> "_Fetched":
        return self._replace(rows=self.rows.where(is_kept), codes=self.codes[is_kept])

    def concept_ids(self) -> Iterator[int]:
        for concept_id, source_concept_id, _, unit_id, _ in self.described:
            yield from map(int, (concept_id, source_concept_id, unit_id))
        yield from self.rows.distinct_ids("value_as_concept_id")

    def items(self, concepts: Concepts) -> list[Item]:
        items = []
        for concept_id, source_concept_id, source_value, unit_id, unit in self.described:
            coding = concepts.item(int(concept_id), int(source_concept_id), source_value)
            items.append(as_item(coding, unit=concepts.unit(int(unit_id), unit)))
        return items


def read_events(tables: Tables, people: Sequence[int]) -> Iterator[Events]:
    """The people's readings, diagnoses and medicines."""
    domains = (_MEASUREMENTS, _OBSERVATIONS, _CONDITIONS, _DRUGS)
    found = [each for domain in domains if (each := _fetch(tables, domain, people))]
    concepts = Concepts.fetch(tables, {concept_id for each in found for concept_id in each.concept_ids()})
    visits = Visits(tables, people)
    for fetched in found:
        items = fetched.items(concepts)
        if fetched.domain is _OBSERVATIONS:  # it also gets coders' codes, such as those of a past stroke
            is_diagnosis = np.array([item.system.startswith("icd") for item in items])[fetched.codes]
            is_diagnosis &= np.isnan(fetched.rows.numbers("value_as_number"))
            yield _readings(fetched.where(~is_diagnosis), items, concepts)
            yield _facts(fetched.where(is_diagnosis), items, visits)
        elif fetched.domain is _MEASUREMENTS:
            yield _readings(fetched, items, concepts)
        else:
            yield _facts(fetched, items, visits)


def _fetch(tables: Tables, domain: Domain, people: Sequence[int]) -> _Fetched | None:
    times = [f"{domain.time_prefix}_{name}" for name in ("date", "datetime")]
    columns = ["person_id", *domain.item_columns, *times, *domain.other_columns]
    rows = tables.fetch(domain.table, columns, "person_id", people)
    if rows is not None and not any(label in rows for label in times):
        raise ValueError(f"The table {domain.table} has no column {times[0]}.")
    if not rows:
        return None
    described = [rows.labels(label) for label in (*domain.item_columns, *_UNITS)]
    return _Fetched(domain, rows, *combine(described, len(rows)))


def _facts(fetched: _Fetched, items: Sequence[Item], visits: Visits) -> Events:
    domain, rows, codes, _ = fetched
    cells = as_cells(codes, [item._replace(unit="", kind="fact") for item in items], None)
    starts = rows.times(domain.time_prefix)
    if domain is _DRUGS:
        return Events(rows.ids("person_id"), cells, starts, end=rows.times("drug_exposure_end"))
    return Events(rows.ids("person_id"), cells, visits.coding_times(rows, starts))


def _readings(fetched: _Fetched, items: Sequence[Item], concepts: Concepts) -> Events:
    is_private = np.array([is_identifying(item.label) for item in items])
    domain, rows, codes, _ = fetched.where(~is_private[fetched.codes]) if is_private.any() else fetched
    cells = as_cells(codes, items, _values(rows, concepts))
    return Events(rows.ids("person_id"), cells, rows.times(domain.time_prefix, codes))


def _values(rows: Rows, concepts: Concepts) -> Values:
    """Each row's number with any "<" or ">", or else its coded answer, or else a result written as text."""
    numbers = rows.numbers("value_as_number")
    operators = known_ids("operators")
    is_other = np.isnan(numbers)
    if not operators.keys().isdisjoint(rows.distinct_ids("operator_concept_id")):
        is_other |= np.isin(rows.ids("operator_concept_id"), list(operators))
    if not is_other.any():
        return Values(numbers, None, None)

    others = rows.where(is_other)
    bound_codes, bounds = pd.factorize(numbers[is_other])
    columns = [Labels(bound_codes, [*map(repr, bounds.tolist()), ""])]
    codes, distinct = combine(
        [*columns, *map(others.labels, ("operator_concept_id", *_ANSWERS))], len(others)
    )
    texts = []
    for bound, operator, answer, *written in distinct:
        coded = operators[int(operator)] + bound if bound else concepts.name(int(answer))
        texts.append(coded or next(filter(is_result, written), None))
    read = read_values(pd.Series(texts, dtype=object), f"{rows.name}.value_source_value")

    numbers, places = numbers.copy(), np.zeros(len(rows), np.int64)
    numbers[is_other], places[is_other] = read.numbers[codes], codes
    words = None if read.texts is None else read.texts.take(pa.array(places, mask=~is_other))
    return Values(numbers, words, None if read.is_empty is None else read.is_empty[places] & is_other)
