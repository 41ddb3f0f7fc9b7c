"""Exact copies of a row within one source: one patient, or strangers who are alike by chance."""

import numpy as np

from skmedtx.evaluation._shared_patients._evidence import (
    LEAST_NEW_VARIANCE,
    MOST_COARSE_VALUES,
    nearly_recur,
    new_variance,
    surprise_given_earlier_fields,
    weight_needed,
)
from skmedtx.evaluation._shared_patients._records import Records


def confirm_copies(records: Records, rows: np.ndarray) -> np.ndarray:
    """Which of one source's `rows`, each of which has an exact copy there, are too rare to be chance."""
    source = records.sources[rows[0]]
    sizes = records.sizes[[source, source]]
    fields = np.flatnonzero(records.n_distinct[source] > MOST_COARSE_VALUES)
    missing = np.isnan(records.values[rows][:, fields])
    surprise = np.where(missing, 0, records.surprise[rows][:, fields])
    if len(fields) < 2 or weight_needed(surprise.sum(axis=1), sizes, n_sources=2) == np.inf:
        return np.zeros(len(rows), bool)

    new_share = new_variance(records, [source], fields)
    evidence = np.maximum(surprise_given_earlier_fields(surprise, new_share), 0)
    weights = evidence @ (new_share >= LEAST_NEW_VARIANCE)
    weights[nearly_recur(records, rows, fields, surprise)] = 0
    return weights > weight_needed(weights, sizes, n_sources=2)
