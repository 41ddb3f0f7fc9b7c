"""Warning signs in the data and its folds, which hold for any model."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from skmedtx._utils._tables import PATIENT
from skmedtx.evaluation._validation._cohort import Cohort
from skmedtx.evaluation._validation._flags._fields import field_flags
from skmedtx.evaluation._validation._flags._flag import Flag
from skmedtx.evaluation._validation._flags._scale import scale_flags
from skmedtx.evaluation._validation._folds import POOLED, FoldPlan

_LEAKED = (
    "The given folds train on patients whom they test, so the scores are too high. Split by the groups "
    "from find_shared_patients."
)
_IDS_LEAKED = (
    "The given folds train on patients whom they test, so the scores are too high. Use SourceStratifiedKFold."
)
_NOT_LEAKED = "No fold both trains and tests on those that were found."


def data_flags(cohort: Cohort, plan: FoldPlan) -> list[Flag]:
    """Every flag that does not depend on the risks."""
    flags = [*_untested_rows(cohort, plan), *_repeated_ids(cohort, plan), *_repeated_patients(cohort, plan)]
    if cohort.table is not None:
        sources = cohort.rows_by_source()
        flags += scale_flags(cohort.table, sources, cohort.by_id)
        flags += field_flags(cohort.table, sources, cohort.outcomes)
    return flags


def _untested_rows(cohort: Cohort, plan: FoldPlan) -> Iterator[Flag]:
    for fold in plan.skipped:
        for code, count in Counter(cohort.sources[fold.test].tolist()).items():
            source = cohort.source_names[code]
            message = (
                f"The figures leave out {count:,} of the rows of {source!r}: the rows that their fold would "
                "train on all have the same outcome."
            )
            yield Flag("not_tested", source, None, message)
    if len(plan.left_out):
        message = (
            f"The figures leave out {len(plan.left_out):,} later rows of patients whom the model trained on."
        )
        yield Flag("not_tested", POOLED, None, message)


def _repeated_ids(cohort: Cohort, plan: FoldPlan) -> Iterator[Flag]:
    """Ids that were found unasked, and any ids that the folds leak."""
    if not cohort.id_columns:
        return
    labels = list(dict.fromkeys(cohort.id_columns.values()))
    leaks = _trains_on_tested(cohort.identified, plan)
    if labels == [PATIENT] and not leaks:
        return
    verdict = _IDS_LEAKED if leaks else "Each patient's rows were kept together, in folds and in intervals."
    n_patients = cohort.identified.max() + 1
    message = (
        f"By the ids in {labels}, the {len(cohort.sources):,} rows are of {n_patients:,} patients. {verdict}"
    )
    yield Flag("repeated_patients", POOLED, None, message)


def _trains_on_tested(patients: np.ndarray, plan: FoldPlan) -> bool:
    return any(np.isin(patients[fold.test], patients[fold.train]).any() for fold in plan.folds)


def _repeated_patients(cohort: Cohort, plan: FoldPlan) -> Iterator[Flag]:
    """Patients who were found in several rows, and whether the folds leak them."""
    patients = cohort.shared
    repeated = np.bincount(patients)[patients] > 1
    if not repeated.any():
        return
    rows = pd.DataFrame({"patient": patients[repeated], "source": cohort.sources[repeated]})
    verdict = _LEAKED if _trains_on_tested(patients, plan) else _NOT_LEAKED

    for (first, second), count in _count_shared(rows).most_common():
        one, other = cohort.source_names[first], cohort.source_names[second]
        who = "1 patient is" if count == 1 else f"{count:,} patients are"
        yield Flag("shared_patients", other, None, f"{who} in both {one!r} and {other!r}. {verdict}")

    for code, count in Counter(rows["source"][rows.duplicated()].tolist()).items():
        source = cohort.source_names[code]
        copies = "1 row repeats" if count == 1 else f"{count:,} rows repeat"
        yield Flag("repeated_rows", source, None, f"In {source!r}, {copies} another. {verdict}")


def _count_shared(rows: pd.DataFrame) -> Counter[tuple[int, int]]:
    """How many patients each two sources have in common."""
    sources_of_patient = defaultdict(set)
    for patient, source in rows.to_numpy().tolist():
        sources_of_patient[patient].add(source)
    counts: Counter[tuple[int, int]] = Counter()
    for sources in sources_of_patient.values():
        counts.update(combinations(sorted(sources), 2))
    return counts
