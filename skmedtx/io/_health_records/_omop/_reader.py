"""Reading people and their events from an OMOP CDM."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import pyarrow as pa

from skmedtx.io._health_records._cohort import check_all_found, check_index_time, make_table
from skmedtx.io._health_records._omop._concepts import known_ids
from skmedtx.io._health_records._omop._events import read_events
from skmedtx.io._health_records._omop._rows import read_ids
from skmedtx.io._health_records._omop._tables import Tables, open_tables

_BIRTH = {"year_of_birth": "year", "month_of_birth": "month", "day_of_birth": "day"}


def read_omop(source: Any, *, index_time: pd.Series, db_schema: str | None = None) -> pd.DataFrame:
    """Read some people's sex, age and events from an OMOP Common Data Model, version 5.3 or 5.4.

    MEASUREMENT and OBSERVATION give readings, and CONDITION_OCCURRENCE and DRUG_EXPOSURE give facts. Only
    PERSON must be there. With CONCEPT, events get their names and standard codes. A diagnosis counts
    from its visit's end, or 30 days after its start if no visit is known, unless it is an admission
    diagnosis or on the problem list. Only the people who are asked for are fetched, and no name, address or
    free text is kept.

    Parameters
    ----------
    source : str, path, or SQLAlchemy URL, Engine or Connection
        A folder with a CSV (gzipped or not) or Parquet file for each table, or a folder of its parts. Or a
        database, which needs the ``sql`` extra.
    index_time : Series
        The time at which each prediction is made, indexed by ``person_id``. A person may appear twice.
    db_schema : str, default=None
        The database schema that holds the tables, if it is not the default one.

    Returns
    -------
    DataFrame
        With the index of ``index_time``, and the columns ``sex``, ``age`` at that time, ``age_unit`` and
        ``events``, as :func:`attach_events` gives it.
    """
    check_index_time(index_time)
    keys = pd.Index(
        read_ids(
            pa.array(index_time.index.astype(str), pa.string()), "The index of index_time, as person_id,"
        )
    )
    ids = keys.unique().tolist()
    with open_tables(source, db_schema) as tables:
        people = _read_people(tables, ids)
        check_all_found(keys, people.index, "the table person")
        return make_table(index_time, keys, people, read_events(tables, ids))


def _read_people(tables: Tables, ids: Sequence[int]) -> pd.DataFrame:
    columns = ["person_id", "gender_concept_id", *_BIRTH]
    rows = tables.fetch("person", columns, "person_id", ids)
    if rows is None:
        raise ValueError("The source has no table person. If it is in a schema of its own, give db_schema.")
    people = pd.DataFrame({name: rows.ids(label) for label, name in _BIRTH.items()})
    people = people.where(people > 0)
    people["sex"] = pd.Series(rows.ids("gender_concept_id")).map(known_ids("genders"))
    people.index = pd.Index(rows.ids("person_id"))
    if not people.index.is_unique:
        raise ValueError("The table person has more than one row for some person_id.")
    return people
