"""Warning signs in how single fields go with the outcome."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._describe import coverage, is_numeric
from skmedtx.evaluation._validation._flags._flag import Flag
from skmedtx.evaluation._validation._metrics import CHANCE_AUC, auc
from skmedtx.evaluation._validation._outcomes import Outcomes

# From this AUC on, one field nearly determines the outcome.
_DETERMINING_AUC = 0.95
# With fewer rows in a class, or outside it, such an AUC can be chance.
_FEWEST_OF_A_CLASS = 10
# More of a source's rows would add time and no precision that matters.
_MOST_OF_A_CLASS = 2000
# Each category's event rate is read from the same rows, so many small categories would fit any outcome.
_MOST_CATEGORIES = 20
_ROWS_PER_CATEGORY = 5
# A field that parts the classes perfectly has a standard error of 0. This, over the root of the count of
# cases, is used instead.
_LEAST_DEVIATION = 0.1
# The z-score from which a field clearly rises or falls with the outcome.
_CLEAR_TREND = 2.5
# A source is reversed if this many of its trends oppose the others', and this many times as many as agree.
_FEWEST_OPPOSED = 2
_OPPOSED_PER_AGREEING = 3
_MOST_FIELDS_NAMED = 6


@dataclass(frozen=True)
class Association:
    """How one field goes with one class."""

    auc: float = 0.0  # in whichever direction is higher, or 0 if there are too few rows to tell
    trend: float | None = None  # for a number: its AUC's z-score, positive if the class has higher values


def field_flags(table: pd.DataFrame, sources: Mapping[str, np.ndarray], outcomes: Outcomes) -> Iterator[Flag]:
    """Fields that give the outcome away, and sources whose fields all point the other way."""
    columns = {name: column.array for name, column in table.items() if name != SOURCE}
    is_recorded = coverage(table, sources) > 0
    rng = np.random.default_rng(0)
    trends: dict[str, dict[str, float]] = {source: {} for source in sources}
    for source, rows in sources.items():
        sample = _sample_each_class(rows, outcomes.labels[rows], rng)
        labels = outcomes.labels[sample]
        judged = [1] if outcomes.is_binary else np.unique(labels).tolist()
        for name in is_recorded.index[is_recorded[source]]:
            column = pd.Series(columns[name][sample], copy=False)
            by_class = [associate(column, labels == label) for label in judged]
            strongest = max(by_class, key=lambda association: association.auc)
            if strongest.auc >= _DETERMINING_AUC:
                yield _determining_field(source, name, strongest.auc)
            if strongest.trend is not None:
                trends[source][name] = strongest.trend
    if outcomes.is_binary:
        yield from _reversed_sources(pd.DataFrame(trends, dtype=float), sources)


def associate(column: pd.Series, events: np.ndarray) -> Association:
    """How well a field's values, or whether they are missing, tell the rows with the event from the rest."""
    if not _has_enough_of_each(events):
        return Association()
    known = column.notna().to_numpy()
    of_missingness = CHANCE_AUC + abs(known[events].mean() - known[~events].mean()) / 2
    events = events[known]
    if not _has_enough_of_each(events):
        return Association(of_missingness)
    if not is_numeric(column):
        return Association(max(of_missingness, _category_auc(pd.factorize(column)[0][known], events)))

    area = auc(events, column.to_numpy(np.float64, na_value=np.nan)[known])
    error = max(float(np.linalg.norm(area.influence)), _LEAST_DEVIATION / np.sqrt(events.sum()))
    return Association(max(of_missingness, area.value, 1 - area.value), (area.value - CHANCE_AUC) / error)


def _sample_each_class(rows: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    samples = [rng.permutation(rows[labels == label])[:_MOST_OF_A_CLASS] for label in np.unique(labels)]
    return np.concatenate(samples)


def _has_enough_of_each(events: np.ndarray) -> bool:
    return _FEWEST_OF_A_CLASS <= events.sum() <= len(events) - _FEWEST_OF_A_CLASS


def _category_auc(codes: np.ndarray, events: np.ndarray) -> float:
    """The AUC of giving each row its category's event rate, or 0 if there are too many categories."""
    if codes.max() >= min(_MOST_CATEGORIES, len(events) / _ROWS_PER_CATEGORY):
        return 0.0
    event_rates = np.bincount(codes, events) / np.bincount(codes)
    return auc(events, event_rates[codes]).value


def _determining_field(source: str, name: str, area: float) -> Flag:
    message = (
        f"In {source!r}, {name!r} alone nearly determines the outcome (AUC {area:.2f}). If it is recorded "
        "after the diagnosis, or defines it, leave it out."
    )
    return Flag("determines_outcome", source, name, message)


def _reversed_sources(trends: pd.DataFrame, sources: Mapping[str, np.ndarray]) -> Iterator[Flag]:
    """Sources whose `trends`, as field x source, oppose the others'. Of two, the smaller is flagged.

    A source's own slopes can learn an inverted outcome and score well, so its AUC won't show this.
    """
    votes = np.sign(trends.where(trends.abs() > _CLEAR_TREND, 0))
    for source in sorted(sources, key=lambda name: len(sources[name])):
        majority_of_others = np.sign(votes.sum(axis=1) - votes[source])
        agreement = votes[source] * majority_of_others
        opposed = agreement.index[agreement < 0].tolist()
        if len(opposed) < max(_FEWEST_OPPOSED, _OPPOSED_PER_AGREEING * (agreement > 0).sum()):
            continue
        votes[source] = 0  # so that it does not count against the others
        names = ", ".join(repr(name) for name in opposed[:_MOST_FIELDS_NAMED])
        message = (
            f"In {source!r}, {names} go with the outcome the opposite way to the other sources. Its outcome, "
            "or theirs, may be coded the wrong way round."
        )
        yield Flag("reversed_outcome", source, None, message)
