"""Reading people and their events from FHIR files."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from skmedtx._utils._warning import warn
from skmedtx.exceptions import DataWarning
from skmedtx.io._health_records._cohort import check_all_found, check_index_time, make_table
from skmedtx.io._health_records._fhir._collecting import Collector
from skmedtx.io._health_records._fhir._directory import Patients, Person
from skmedtx.io._health_records._fhir._files import PARSING_ERRORS, Entry, entries, find_files, why_unreadable

_SECONDS_BEFORE_PROGRESS = 5


def read_fhir(path: str | os.PathLike[str], *, index_time: pd.Series) -> pd.DataFrame:
    """Read some patients' sex, age and events from FHIR R4 bundles or a bulk export.

    Observations and their components give readings. Conditions and medication requests, statements and
    administrations give facts. What was entered in error, refuted, unconfirmed or cancelled is left out.
    NDJSON is streamed, and no name, address or free text is kept.

    Parameters
    ----------
    path : str or path
        A .json or .ndjson file, gzipped or not, or a folder of them.
    index_time : Series
        The time at which each prediction is made, indexed by ``Patient.id``. A patient may appear twice.
        FHIR's times have zones, so these need one too, unless they are dates.

    Returns
    -------
    DataFrame
        With the index of ``index_time``, and the columns ``sex``, ``age`` at that time, ``age_unit`` and
        ``events``, as :func:`attach_events` gives it.
    """
    check_index_time(index_time)
    keys = index_time.index.astype(str).str.removeprefix("Patient/")
    files = find_files(Path(path).expanduser())
    patients = Patients(keys.tolist())
    collector = _collect(files, patients)
    people = pd.DataFrame(patients.people.values(), list(patients.people), list(Person._fields))
    check_all_found(keys, people.index, "any Patient resource")
    if n_untraceable := collector.n_untraceable():
        message = (
            f"{n_untraceable:,} resources are left out, as their subject is neither a reference such as "
            "'Patient/7' nor the identifier of one patient."
        )
        warn(message, DataWarning)
    return make_table(index_time, keys, people, collector.events())


def _collect(files: Sequence[Path], patients: Patients) -> Collector:
    """One pass is enough, unless some subjects could only be told once their Patient was read."""
    collector = Collector(patients)
    _read_each(files, collector.add, "Reading events")
    if patients.has_searches:
        _read_each(files, partial(_add_patients, patients), "Finding patients")
    if patients.correct_owners():
        collector = Collector(patients)
        _read_each(files, collector.add, "Reading events")
    return collector


def _add_patients(patients: Patients, found: Iterable[Entry]) -> None:
    for head, resource, full_url in found:
        if head.resource_type == "Patient":
            patients.add(resource, full_url)


def _read_each(files: Sequence[Path], use: Callable[[Iterable[Entry]], None], title: str) -> None:
    for file in tqdm(files, title, unit="file", delay=_SECONDS_BEFORE_PROGRESS, leave=False, disable=None):
        try:
            use(entries(file))
        except PARSING_ERRORS as error:
            # Not chained, as the cause may quote the patient's data.
            raise ValueError(f"Can't read {file}: {why_unreadable(error)}") from None
