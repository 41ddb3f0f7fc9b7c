"""Keeping a column whose unit is in doubt: as it is, and apart from other formats' columns.

A model can use a number in any unit, so long as it is pooled with no other. It becomes a plain number with
no concept, so that no later step applies a range or a formula to it. One that changes its unit part-way is
two columns pooled, and is not kept.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from skmedtx._utils._harmonised import unique_name
from skmedtx._utils._record import FieldRecords, TableRecord
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.harmonize._units._records import PART_WAY, Findings, SourceCensus


@dataclass(frozen=True)
class KeptColumn:
    """The values of one input column that state no unit, in the sources that share a doubt about them."""

    name: str  # in the output
    column: str
    sources: tuple[str, ...]
    is_whole: bool  # the column had no other values, so this one takes its place


def keep_apart(
    findings: Findings,
    censuses: Mapping[str, SourceCensus],
    fields: FieldRecords,
    record: TableRecord,
    only_whole: bool,
) -> list[KeptColumn]:
    """A column for each doubt. With `only_whole`, just for those that nothing else would be pooled with."""
    sharing: dict[tuple[str, int], list[str]] = {}
    for source, own in findings.items():
        for column, finding in own.items():
            if finding.unit is None and finding.reason != PART_WAY:
                sharing.setdefault((column, id(finding)), []).append(source)

    kept, taken = [], {own.name for own in fields.values()}
    for (column, _), sources in sharing.items():
        holders = [source for source, own in censuses.items() if column in own]
        is_whole = holders == sources and not any(censuses[source][column].stated for source in sources)
        # LabelMatcher may have had a schema, and lists the fields that were not in it.
        is_whole &= not record.has_schema or column in record.lone_labels
        if only_whole and not is_whole:
            continue
        if is_whole:
            taken.discard(column)
        label = record.lone_labels.get(column, column)
        if label in taken or (label in vocabulary() and record.sources):
            label = f"{label}_{sources[0]}"
        kept.append(KeptColumn(unique_name(label, taken), column, tuple(sources), is_whole))
        taken.add(kept[-1].name)
    return kept
