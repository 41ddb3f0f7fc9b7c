"""A model that any release saved must open in this one, and give the same risks."""

import dataclasses
import gzip
import json
import typing

import numpy as np
import pytest

import skmedtx as mt
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.io._models import _migrations
from skmedtx.io._models._migrations import current_format
from skmedtx.io._models._records import NAMES, RECORDS, layout
from tests.io.models.freeze import HERE, draw, fields_in_code, stacked

VERSIONS = range(1, current_format() + 1)
REMEDY = (
    "Saved models hold it. Add a migration in "
    "skmedtx/io/_models/_migrations.py. Then run: python -m tests.io.models.freeze"
)


def frozen(version):
    return json.loads(gzip.decompress((HERE / f"format_{version}.json.gz").read_bytes()))


def load(version, folder):
    path = folder / "model.skmedtx"
    path.write_bytes(gzip.decompress((HERE / f"format_{version}.skmedtx.gz").read_bytes()))
    return mt.load_model(path)


def test_no_stored_record_changes_without_a_migration():
    stored = frozen(current_format())["layout"]
    assert stored.keys() == RECORDS.keys(), f"The list of records has changed. {REMEDY}"
    for name, kind in RECORDS.items():
        now, then = set(fields_in_code(kind)), set(stored[name])
        change = f"gained {sorted(now - then)} and lost {sorted(then - now)}"
        assert now == then == layout()[name], f"{kind.__name__}, stored as {name!r}, has {change}. {REMEDY}"


def test_no_concept_is_renamed_without_a_migration():
    lost = set(frozen(current_format())["concepts"]) - set(vocabulary())
    assert not lost, f"The vocabulary has lost {sorted(lost)}. {REMEDY}"


def classes_in(hint):
    if isinstance(hint, type) and hint.__module__.startswith("skmedtx"):
        yield hint
    for part in typing.get_args(hint):
        yield from classes_in(part)


@pytest.mark.parametrize("name", RECORDS)
def test_all_that_a_record_can_hold_is_a_record(name):
    kind = RECORDS[name]
    hints = typing.get_type_hints(kind) if dataclasses.is_dataclass(kind) or issubclass(kind, tuple) else {}
    assert {held for hint in hints.values() for held in classes_in(hint)} <= set(NAMES)


@pytest.mark.filterwarnings("ignore:.*lacks", "ignore:.*has no column")
@pytest.mark.parametrize("version", VERSIONS)
def test_a_file_of_each_format_predicts_explains_and_travels(version, tmp_path):
    model, expected = load(version, tmp_path), frozen(version)
    X = stacked(expected["rows"])
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], expected["risks"], rtol=1e-6)
    np.testing.assert_allclose(mt.explain(model, X).risk, expected["risks"], rtol=1e-6)

    rows, y = draw(2)
    table = stacked(rows).query("source == 'clinic'")[list(rows["tables"]["clinic"])]
    moved = mt.add_source(model, "home", table)
    result = mt.evaluate(moved, table.assign(source="home"), y[: len(table)], cv="prefit")
    assert result.auc_within_source["value"] > 0.7


def test_migrations_run_in_order_on_older_files_alone(tmp_path, monkeypatch):
    def with_window(change):
        def migrate(record):
            return {**record, "fields": {**record["fields"], "end": change(record["fields"]["end"])}}

        return {"time window": migrate}

    version = current_format()
    end = load(version, tmp_path)["eventsummarizer"]._window.end
    later = [*_migrations.MIGRATIONS, with_window(lambda end: end + 1), with_window(lambda end: end * 2)]
    monkeypatch.setattr(_migrations, "MIGRATIONS", later)
    model = load(version, tmp_path)
    assert model["eventsummarizer"]._window.end == (end + 1) * 2
    again = mt.load_model(mt.save_model(model, tmp_path / "again.skmedtx"))
    assert again["eventsummarizer"]._window.end == (end + 1) * 2
