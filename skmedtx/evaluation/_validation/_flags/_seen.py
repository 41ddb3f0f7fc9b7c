"""Testing a fitted model on the rows that it learnt from. It holds no row, so only counts can show it."""

from collections.abc import Iterator

from sklearn.base import BaseEstimator

from skmedtx._utils._harmonised import count_values
from skmedtx._utils._nested import fitted_parts
from skmedtx.classifiers._partial_pooling._classifier import PartialPoolingClassifier
from skmedtx.evaluation._validation._cohort import Cohort
from skmedtx.evaluation._validation._flags._flag import Flag


def seen_flags(model: BaseEstimator, cohort: Cohort) -> Iterator[Flag]:
    """A flag for each source that has as many patients and values as when the model learnt its outcomes."""
    pooled = next((part for part in fitted_parts(model) if isinstance(part, PartialPoolingClassifier)), None)
    if pooled is None or cohort.table is None:
        return
    # The first source is one of `fit`. Any that was added with no outcomes has no part of its own.
    learnt = {*pooled.sources_, *list(pooled._n_patients)[:1]}
    n_values = count_values(cohort.table)
    for source, rows in cohort.rows_by_source().items():
        patients = rows if cohort.by_id is None else set(cohort.by_id[rows].tolist())
        if source not in learnt or pooled._n_patients.get(source) != len(patients):
            continue
        then, now = pooled._n_values.get(source, {}), n_values.get(source, {})
        if all(then[name] == now[name] for name in then.keys() & now.keys()):
            message = (
                f"{source!r} has as many patients, and values in each field, as when the model learnt its "
                "outcomes. If these are the same rows, the scores are too high: cross-validate instead."
            )
            yield Flag("seen_rows", source, None, message)
