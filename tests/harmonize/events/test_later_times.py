"""When an event was reported, and when a course ended."""

import io
import itertools
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.pipeline import make_pipeline

from skmedtx import (
    EventSummarizer,
    LabelMatcher,
    NoteParser,
    SimilarityUnitConverter,
    attach_events,
    stack_sources,
)

HOURS = range(-9, 10, 3)
WINDOWS = [(-48, -6), (-6, -3), (-4, 4), (0, 0), (0, 24), (4, 5), (6, 24)]


def attached(n_stays, lines, table=None, **call):
    table = pd.DataFrame({"stay": range(n_stays)}) if table is None else table
    return attach_events(table, pd.DataFrame(lines), on="stay", time="at", time_unit="h", **call)


def summarised(table, window, schema, *first_steps):
    summarizer = EventSummarizer([f"{hour}h" for hour in window], ["last", "count"])
    with warnings.catch_warnings(action="ignore"):
        return make_pipeline(
            *first_steps, LabelMatcher(schema), SimilarityUnitConverter(), summarizer
        ).fit_transform(table)


def results(taken, reported, stays=None, value=140):
    stays = range(len(taken)) if stays is None else stays
    lines = {"stay": stays, "at": taken, "reported": reported, "Sodium": value}
    return attached(max(stays) + 1, lines, known_time="reported")


@pytest.mark.parametrize("window", WINDOWS)
def test_a_window_sees_the_results_that_were_taken_in_it_and_reported_by_its_end(window):
    taken, reported = np.array(list(itertools.product(range(-9, 10), [*HOURS, np.nan]))).T
    is_seen = (taken >= window[0]) & (taken <= window[1]) & ~(reported > window[1])
    found = summarised(results(taken, reported), window, ["sodium"])
    assert found["sodium"].notna().tolist() == is_seen.tolist()


def test_the_last_result_is_the_last_taken_though_an_older_one_was_corrected_since():
    table = results([1, 10], [20, 11], stays=[0, 0], value=[131, 138])
    assert summarised(table, (0, 24), ["sodium"])["sodium"].tolist() == [138]


@pytest.mark.parametrize("window", WINDOWS)
def test_a_window_sees_the_courses_that_overlap_it_and_were_known_by_its_end(window):
    starts, lengths, told = np.array(list(itertools.product(HOURS, [0, 2, 40, np.nan], [-99, 2]))).T
    lines = {"stay": range(len(starts)), "at": starts, "stop": starts + lengths, "told": told}
    # A name of two drugs feeds two fields.
    lines["drug"] = np.resize(["Metformin", "Metformin and atorvastatin", "Metformin"], len(starts))
    table = attached(len(starts), lines, item="drug", end_time="stop", known_time="told")
    is_seen = (np.maximum(starts, told) <= window[1]) & ~(starts + lengths < window[0])
    found = summarised(table, window, ["metformin", "statin"])
    assert (found["metformin"] == 1).tolist() == is_seen.tolist()


def test_a_note_counts_once_it_is_signed():
    lines = {"stay": [0, 1], "at": -9, "signed": [-8, -2], "note": "Sodium 131 mmol/L."}
    table = attached(2, lines, text="note", known_time="signed")
    found = summarised(table, (-48, -6), ["sodium"], NoteParser(["sodium"]))
    assert found["sodium"].notna().tolist() == [True, False]


def through_parquet(table):
    return pd.read_parquet(io.BytesIO(table.to_parquet()), dtype_backend="pyarrow")


PLAIN = attached(1, {"stay": [0], "at": -9, "Sodium": 133})


@pytest.mark.parametrize(
    "carry",
    [
        through_parquet,
        pl.from_pandas,
        lambda table: pl.from_pandas(table).to_pandas(),
        lambda table: pd.concat([PLAIN, table], ignore_index=True)[1:],
        lambda table: stack_sources({"a": PLAIN, "b": table})[1:],
        lambda table: attached(3, {"stay": [1], "at": 50, "Sodium": 133}, table),
    ],
)
def test_the_column_keeps_them_wherever_it_goes(carry):
    table = carry(results([-9, -9, -9], [-8, -2, None]))
    found = summarised(table, (-48, -6), ["sodium"])
    assert np.isfinite(found["sodium"].to_numpy()).tolist() == [True, False, True]
