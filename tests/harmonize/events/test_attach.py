import pickle
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skmedtx import AmbiguousDataError, DataWarning, attach_events, stack_sources
from skmedtx._utils._events._column import has_events, read_events
from skmedtx._utils._tables import as_frame

HOUR = 3_600_000_000
STAYS = pd.DataFrame({"stay": [1, 2], "start": ["2031-05-01 08:00", "2031-05-13 22:00"]})
LABS = pd.DataFrame(
    {
        "stay": [2, 1, 1],
        "at": ["2031-05-13 21:00", "2031-05-01 09:00", "2031-05-02 08:00"],
        "test": ["Na", "Na", "CRP"],
        "result": ["131", "140", "<5"],
    }
)
CALL = {"on": "stay", "index_time": "start", "time": "at", "item": "test", "value": "result"}
EXPECTED = [[(1, "Na", 140), (24, "CRP", "<5")], [(-1, "Na", 131)]]


def listed(table):
    """Each row's events as (hours, item, value)."""
    lists = read_events(as_frame(table)["events"])
    texts = [None] * len(lists) if lists.texts is None else lists.texts.to_pylist()
    rows = [[] for _ in range(lists.n_rows)]
    for at, row in enumerate(lists.row_of_each()):
        value = texts[at] if np.isnan(lists.values[at]) else lists.values[at]
        rows[row].append((round(lists.times[at] / HOUR, 4), lists.items[lists.codes[at]], value))
    return rows


def hours(times, start="2031-05-01 08:00", **call):
    events = pd.DataFrame({"stay": 1, "at": times, "test": "Na", "result": 140})
    table = attach_events(pd.DataFrame({"stay": [1], "start": [start]}), events, **CALL | call)
    return [event[0] for event in listed(table)[0]]


def test_a_long_table_becomes_each_rows_list_and_the_inputs_stay():
    stays, labs = STAYS.copy(), LABS.copy()
    assert listed(attach_events(stays, labs, **CALL)) == EXPECTED
    assert stays.equals(STAYS)
    assert labs.equals(LABS)


@given(
    keys=st.lists(st.integers(0, 3), min_size=1, max_size=5),
    lines=st.lists(st.tuples(st.integers(0, 4), st.integers(-9, 9), st.sampled_from("abc")), max_size=12),
    split=st.integers(0, 12),
)
def test_each_row_gets_its_keys_events_in_order_in_one_call_or_two(keys, lines, split):
    lines = [(keys[row % len(keys)], time, item) for row, time, item in lines]
    events = pd.DataFrame(lines, columns=["stay", "at", "test"]).assign(result=1.0)
    table = pd.DataFrame({"stay": keys, "start": range(len(keys))})
    for part in (events[:split], events[split:]):
        table = attach_events(table, part, **CALL, time_unit="h")
    assert listed(table) == [
        [(time - start, item, 1) for own, time, item in lines if own == key] for start, key in enumerate(keys)
    ]


def test_wide_tables_facts_and_notes():
    table = STAYS
    vitals = pd.DataFrame({"stay": [1, 1], "at": LABS["at"][1:], "HR": [80, None], "BP": ["120/80", "95/60"]})
    table = attach_events(table, vitals, on="stay", index_time="start", time="at")
    codes = pd.DataFrame({"stay": [2, 2], "icd": ["I10", "4280"], "version": [10, 9]})
    table = attach_events(table, codes, on="stay", time=None, code="icd", system="version")
    notes = LABS[:1].assign(body="No fever.")
    table = attach_events(table, notes, on="stay", index_time="start", time="at", text="body")
    assert listed(table) == [
        [(1, "HR", 80), (1, "BP", "120/80"), (24, "BP", "95/60")],
        [
            (0, " | code=I10 | system=icd10 | kind=fact", None),
            (0, " | code=4280 | system=icd9 | kind=fact", None),
            (-1, "body | kind=note", "No fever."),
        ],
    ]


def test_a_unit_or_a_specimen_makes_another_item():
    labs = LABS.assign(test="Na | K", unit=["mmol/L", None, "mmol/L"], fluid=["Urine", "Blood", None])
    table = attach_events(STAYS, labs, **CALL, unit="unit", specimen="fluid")
    items = [event[1] for row in listed(table) for event in row]
    assert items == ["Na|K | specimen=Blood", "Na|K | unit=mmol/L", "Na|K | unit=mmol/L | specimen=Urine"]


def test_the_key_may_be_the_index_or_several_columns():
    assert listed(attach_events(STAYS.set_index("stay"), LABS, **CALL)) == EXPECTED
    stays, labs = (each.assign(site=each["stay"].map({1: "a", 2: "b"}), stay=7.0) for each in (STAYS, LABS))
    assert listed(attach_events(stays, labs, **CALL | {"on": ["site", "stay"]})) == EXPECTED


@pytest.mark.parametrize(
    ("times", "start", "expected"),
    [
        (["2031-05-01", "2031-05-01T09:00"], "2031-05-01 08:00", [16, 1]),
        (["2031-05-01 00:00", "2031-05-01 09:00"], "2031-05-01 08:00", [-8, 1]),
        (["2031-04-30 00:00:00", "2031-05-01 00:00:00"], "2031-05-01 08:00", [-8, 16]),
        (pd.to_datetime(["2031-05-01"]), "2031-05-01 08:00", [16]),
        ([date(2031, 5, 1)], date(2031, 5, 1), [24]),
        (["2031-05-01T09:00+02:00", "2031-05-01T09:00Z"], "2031-05-01T08:00Z", [-1, 1]),
        (["2031-05-01"], pd.Timestamp("2031-05-01 08:00", tz="America/Lima"), [16]),
        (["01/05/2031 09:00", "13/05/2031"], "2031-05-01 08:00", [1, 304]),
        (["5/1/2031 09:00", "4/30/2031 09:00"], "2031-05-01 08:00", [1, -23]),
        (["1 May 2031 09:00"], "2031-05-01 08:00", [1]),
        (pd.array(["2031-05-01 09:00"]).astype("timestamp[s][pyarrow]"), "2031-05-01 08:00", [1]),
        (pd.Categorical(["2031-05-01 09:00"]), "2031-05-01 08:00", [1]),
    ],
)
def test_times_as_people_write_them(times, start, expected):
    assert hours(times, start) == expected


def test_offsets_need_no_index_time():
    assert hours([90, -30.0], index_time=None, time_unit="min") == [1.5, -0.5]
    assert hours(["90"], index_time=None, time_unit="min") == [1.5]
    assert hours(pd.to_timedelta(["2h"]), index_time=None) == [2]


def test_a_date_that_reads_two_ways_is_refused():
    with pytest.raises(AmbiguousDataError, match=r"'at' .* day first or month first"):
        hours(["01/05/2031 09:00", "02/05/2031 09:00"])


@pytest.mark.parametrize(
    ("stays", "labs", "call", "message"),
    [
        ({}, {"stay": ["2", "1", "1"]}, {}, "numbers in the table and text in the events"),
        ({}, {"stay": 9}, {}, "No event has the 'stay' of any row"),
        ({"stay": [1e17, 2]}, {}, {}, "too long to be exact"),
        ({"start": ["2031-05-01 08:00", None]}, {}, {}, "'start' is empty in 1 rows"),
        ({}, {}, {"index_time": None}, "as index_time"),
        ({}, {"at": LABS["at"] + "Z"}, {}, "time has a time zone and index_time has none"),
        ({}, {"at": LABS["at"] + ["Z", "", ""]}, {}, "with a time zone beside times with none"),
        ({}, {"at": ["2031-05-01 09:00", "now", "today"]}, {}, "2 different cells that can't be read"),
        ({}, {"at": "after lunch"}, {}, "can't be read as a date"),
        ({}, {"at": "2031-05"}, {}, "months with no day"),
        ({}, {"at": 5}, {}, "holds numbers"),
        ({}, {"at": 5}, {"time_unit": "h"}, "time holds offsets, and index_time holds dates"),
        ({}, {"at": 5}, {"time_unit": "moons"}, "time_unit must be"),
        ({}, {"at": 1.9e9}, {"time_unit": "D"}, "over a thousand years"),
        ({}, {"result": np.inf}, {}, "infinity in 3 lines"),
        ({}, {}, {"item": "tests"}, "item='tests' is no column of the events. Did you mean 'test'"),
        ({}, {"test": ["Sodium", "Sodium", "Urea"]}, {"item": None, "value": None}, "is long"),
        ({}, {}, {"text": "result"}, "text alone"),
        ({}, {}, {"system": "loinc"}, "needs code"),
        ({}, {}, {"value": None, "unit": "test"}, "need value"),
        ({}, {}, {"code": "test", "system": "read"}, "system must be one of"),
        ({}, {"icd": 42}, {"code": "icd", "system": "ICD-9-CM"}, "loses their zeros"),
        ({"events": 3}, {}, {}, "its own 'events' column"),
    ],
)
def test_bad_input_is_named(stays, labs, call, message):
    with pytest.raises(ValueError, match=message):
        attach_events(STAYS.assign(**stays), LABS.assign(**labs), **CALL | call)


def test_what_is_left_out_is_counted():
    extra = LABS.assign(stay=[9, 1, 1], at=[LABS["at"][0], "NULL", LABS["at"][0]], test=["Na", "Na", None])
    with pytest.warns(DataWarning, match="6 events: 1 belong to no row, 1 have no time, 1 name no item"):
        table = attach_events(STAYS, pd.concat([LABS, extra]), **CALL)
    assert listed(table) == EXPECTED


def through_parquet(table, path):
    table.to_parquet(path, row_group_size=1)
    return pd.read_parquet(path, dtype_backend="pyarrow")


FORMS = {
    "pickled": lambda table, path: pickle.loads(pickle.dumps(table)),
    "parquet": through_parquet,
    "polars": lambda table, path: pl.from_pandas(table),
    "objects from polars": lambda table, path: pl.from_pandas(table).to_pandas(),
    "objects from concat": lambda table, path: pd.concat([table, STAYS.assign(events=None)])[:2],
    "chunks": lambda table, path: pd.concat([table[:1], attach_events(STAYS[1:], LABS[:1], **CALL)]),
    "taken": lambda table, path: table.iloc[[1, 0, 1]][1:],
}


@pytest.mark.parametrize("form", FORMS)
def test_the_column_survives(form, tmp_path):
    table = FORMS[form](attach_events(STAYS, LABS, **CALL), tmp_path / "table.parquet")
    assert has_events(as_frame(table))
    assert listed(stack_sources({"a": STAYS, "b": table, "c": table})) == [[], [], *EXPECTED, *EXPECTED]


def test_polars_in_gives_polars_out():
    labs = pl.from_pandas(LABS).with_columns(pl.col("at").str.to_datetime("%Y-%m-%d %H:%M"))
    table = attach_events(attach_events(pl.from_pandas(STAYS), labs[:1], **CALL), labs[1:], **CALL)
    assert isinstance(table, pl.DataFrame)
    assert listed(table) == EXPECTED


def test_a_count_labelled_events_is_an_ordinary_column_until_it_meets_real_ones():
    counts = STAYS.assign(events=[3, 4])
    assert stack_sources({"a": counts})["events"].tolist() == [3, 4]
    with pytest.raises(ValueError, match="Source 'a' has its own 'events' column"):
        stack_sources({"a": counts, "b": attach_events(STAYS, LABS, **CALL)})


@pytest.mark.parametrize(
    ("call", "message"),
    [({"end_time": "at"}, "for facts"), ({"known_time": "at", "time": None}, "need time")],
)
def test_other_times_that_would_mean_nothing_are_refused(call, message):
    with pytest.raises(ValueError, match=message):
        attach_events(STAYS, LABS, **CALL | call)
