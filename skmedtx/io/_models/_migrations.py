"""How the records of each earlier format of saved models become those of the current one.

When a stored record must change:

1. add a step for it to the newest migration, or to a new one if that migration's format is released;
2. run ``python -m tests.io.models.freeze``, which writes the layout and a test file of the current format.
"""

from collections.abc import Callable, Mapping
from typing import Any

# A record as the file has it: {"record": name, "fields": {field: plain data, as `_writing` describes}}.
StoredRecord = dict[str, Any]
Step = Callable[[StoredRecord], StoredRecord]
# By a record's old name, what makes it a record of the next format. Those inside it are migrated later.
Migration = Mapping[str, Step]


def gaining(**fields: Any) -> Step:
    """The step for a record that has new fields, which an older model gets with these values."""
    return lambda record: {**record, "fields": {**record["fields"], **fields}}


def losing(*names: str) -> Step:
    """The step for a record that no longer has these fields."""

    def step(record: StoredRecord) -> StoredRecord:
        kept = {name: value for name, value in record["fields"].items() if name not in names}
        return {**record, "fields": kept}

    return step


TO_FORMAT_2: Migration = {
    "event summarizer": gaining(_heeded={"dict": {}}),
    "partial pooling": gaining(_unrecorded={"dict": {}}),
    "design": losing("means"),  # only for a classifier that can't be saved
    "label matcher": gaining(_n_patients={"dict": {}}),
    "column census": gaining(decimals=None),
    "units": gaining(bases={"dict": {}}),
    "item units": gaining(censuses={"dict": {}}),
}

# The first leads from format 1 to format 2, and so on. None is changed or removed once it is released.
MIGRATIONS: list[Migration] = [TO_FORMAT_2]


def current_format() -> int:
    """The version of the format that this release writes."""
    return 1 + len(MIGRATIONS)


def migrated(record: StoredRecord, version: int) -> StoredRecord:
    """A record from a file of that version, as the current format has it."""
    for migration in MIGRATIONS[version - 1 :]:
        if record["record"] in migration:
            record = migration[record["record"]](record)
    return record
