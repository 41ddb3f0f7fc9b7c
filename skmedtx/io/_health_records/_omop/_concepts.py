"""What a CDM's concept ids stand for: by its own CONCEPT table, or else by the ids that skmedtx knows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

from skmedtx.clinical._data import DATA, read_toml
from skmedtx.clinical._standard_codes import code_in_label
from skmedtx.harmonize._events._attaching._cells import combine
from skmedtx.io._health_records._items import Coding, best_coding
from skmedtx.io._health_records._omop._rows import NO_ID
from skmedtx.io._health_records._omop._tables import Tables


@cache
def known_ids(kind: str) -> Mapping[int, str]:
    """One of the tables of ids that need no CONCEPT table, such as "genders" or "units"."""
    table = read_toml(DATA / "codes" / "omop.toml")[kind]
    return {int(concept_id): meaning for concept_id, meaning in table.items()}


@dataclass(frozen=True)
class Concepts:
    """The rows of CONCEPT that some events refer to."""

    codings: Mapping[int, Coding]

    @classmethod
    def fetch(cls, tables: Tables, ids: Iterable[int]) -> Self:
        columns = ["concept_id", "concept_name", "vocabulary_id", "concept_code"]
        rows = tables.fetch("concept", columns, "concept_id", sorted({*ids} - {NO_ID}))
        if rows is None:
            return cls({})
        codes, texts = combine(list(map(rows.labels, columns[1:])), len(rows))
        found = zip(rows.ids("concept_id").tolist(), codes.tolist(), strict=True)
        return cls({concept_id: Coding(*texts[code]) for concept_id, code in found})

    def item(self, concept_id: int, source_concept_id: int, source_value: str) -> Coding:
        """What an event is of. The source's own ICD code often tells more than its standard concept."""
        codings = [self.codings[each] for each in (concept_id, source_concept_id) if each in self.codings]
        label = codings[0].label if codings else source_value
        if concept_id != NO_ID and concept_id not in self.codings:
            codings.append(Coding(label, "omop", str(concept_id)))
        source_code = code_in_label(source_value)
        if source_code:
            codings.append(Coding(label, *source_code))
        return best_coding([*codings, Coding(label)])._replace(label=label)

    def unit(self, concept_id: int, source_value: str) -> str:
        """A value's unit. The concept comes first, since an ETL that converts a value leaves the source's."""
        if concept_id in known_ids("units"):  # CONCEPT spells some of these in ways that UCUM doesn't
            return known_ids("units")[concept_id]
        coding = self.codings.get(concept_id)
        return coding.code if coding and coding.system == "UCUM" else source_value

    def name(self, concept_id: int) -> str | None:
        return self.codings[concept_id].label if concept_id in self.codings else None
