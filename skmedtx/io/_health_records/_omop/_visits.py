"""When a diagnosis was surely known.

Most are coded after discharge, yet start at admission in a CDM. Read so, they would leak the outcome.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from skmedtx.harmonize._events._attaching._times import DAY, NO_TIME, Times
from skmedtx.io._health_records._cohort import DAYS_TO_BE_CODED
from skmedtx.io._health_records._omop._concepts import known_ids
from skmedtx.io._health_records._omop._rows import NO_ID, Rows
from skmedtx.io._health_records._omop._tables import Tables

_PROVENANCE = ("condition_status_concept_id", "condition_type_concept_id", "observation_type_concept_id")
CODING_COLUMNS = ("visit_occurrence_id", *_PROVENANCE)

_TABLE = "visit_occurrence"
_TIMES = ("visit_start_date", "visit_start_datetime", "visit_end_date", "visit_end_datetime")


class Visits:
    """Some people's visits that have ended. They are fetched only if a diagnosis needs them."""

    def __init__(self, tables: Tables, people: Sequence[int]) -> None:
        self._tables, self._people = tables, people

    def coding_times(self, diagnoses: Rows, starts: Times) -> Times:
        """The end of each diagnosis's visit, unless it was recorded before then."""
        is_early = np.zeros(len(diagnoses), bool)
        for label in _PROVENANCE:
            is_early |= np.isin(diagnoses.ids(label), list(known_ids("before_discharge")))
        is_coded = ~is_early & (starts.microseconds != NO_TIME)
        times = starts.microseconds.copy()
        if is_coded.any():
            times[is_coded] = self._ends(diagnoses.where(is_coded), times[is_coded])
        return replace(starts, microseconds=times)

    def _ends(self, diagnoses: Rows, starts: np.ndarray) -> np.ndarray:
        """The end of the visit that each names, or else that it started in, or else of a long stay."""
        by_id = self._visits.groupby("id")["end"].max().drop(NO_ID, errors="ignore")
        named = by_id.reindex(diagnoses.ids("visit_occurrence_id"), fill_value=NO_TIME).to_numpy()
        around = self._ends_around(diagnoses.ids("person_id"), starts // DAY)
        latest = starts + DAYS_TO_BE_CODED * DAY
        return np.maximum(starts, np.select([named != NO_TIME, around != NO_TIME], [named, around], latest))

    def _ends_around(self, people: np.ndarray, days: np.ndarray) -> np.ndarray:
        """The last end of a visit that each person was in on a day, if there is one."""
        visits = self._visits[self._visits["start"] != NO_TIME].sort_values("start")
        visits = visits.assign(day=visits["start"] // DAY, end=visits.groupby("person")["end"].cummax())
        asked = pd.DataFrame({"person": people, "day": days}).sort_values("day")
        found = pd.merge_asof(asked, visits.astype({"end": "Int64"}), on="day", by="person")
        ends = np.empty(len(days), np.int64)
        ends[asked.index] = found["end"].to_numpy(np.int64, na_value=NO_TIME)
        return np.where(ends // DAY >= days, ends, NO_TIME)

    @cached_property
    def _visits(self) -> pd.DataFrame:
        columns = ["person_id", "visit_occurrence_id", *_TIMES]
        rows = self._tables.fetch(_TABLE, columns, "person_id", self._people) or Rows(_TABLE, pa.table({}))
        visits = pd.DataFrame({"person": rows.ids("person_id"), "id": rows.ids("visit_occurrence_id")})
        for bound in ("start", "end"):
            visits[bound] = rows.times(f"visit_{bound}").microseconds
        return visits[visits["end"] != NO_TIME]
