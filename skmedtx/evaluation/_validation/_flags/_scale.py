"""Numbers that lie, in one source, at a multiple of where they lie in the others: a sign of a wrong unit."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skmedtx.evaluation._describe import coverage, known_values, sources_with, typical_value, unit_of
from skmedtx.evaluation._rows import Patients, SourceRows
from skmedtx.evaluation._validation._flags._flag import Flag

# The ratio of two sources' medians that is suspect. The usual wrong units differ by 1.8 or more.
_SUSPECT_RATIO = 1.5
# Fewer patients' values give no centiles worth comparing.
_FEWEST_VALUES = 10
# A field with fewer distinct values is a flag or a grade, which has no unit.
_FEWEST_DISTINCT = 6
# About how many of a source's values are sorted.
_SAMPLE_SIZE = 5000
_QUANTILES = np.array([0.1, 0.25, 0.5, 0.75, 0.9])


@dataclass(frozen=True)
class _Spread:
    """Where one source's values of a field lie."""

    n_values: int
    tenth_centile: float
    lower_quartile: float
    median: float
    upper_quartile: float
    ninetieth_centile: float

    def is_on_another_scale(self, usual: "_Spread") -> bool:
        """Whether the medians are far apart, and the middle half lies outside most of the usual values."""
        apart = self.lower_quartile > usual.ninetieth_centile or self.upper_quartile < usual.tenth_centile
        return apart and max(self.median / usual.median, usual.median / self.median) > _SUSPECT_RATIO


def scale_flags(table: pd.DataFrame, sources: SourceRows, patients: Patients = None) -> Iterator[Flag]:
    """A flag for each source and field that is on another scale than in the middle source."""
    if len(sources) < 2:
        return
    for name, shares in coverage(table, sources).iterrows():
        recording = sources_with(shares, sources)
        if len(recording) < 2 or table[name].dtype.kind not in "iuf":
            continue
        spreads = _spreads(table[name].to_numpy(np.float64, na_value=np.nan), recording, patients)
        if len(spreads) < 2:
            continue
        middle = _middle_source(spreads, typical_value(table, name))
        usual = spreads[middle]
        for source, own in spreads.items():
            if own.is_on_another_scale(usual):
                median = f"{own.median:.4g} {unit_of(table, name) or ''}".rstrip()
                message = (
                    f"The median of {name!r} is {median} in {source!r}, {own.median / usual.median:.3g} "
                    f"times the {usual.median:.4g} in {middle!r}. Unless their patients differ that much, "
                    "one of the two is in the wrong unit."
                )
                yield Flag("different_scale", source, name, message)


def _spreads(column: np.ndarray, sources: SourceRows, patients: Patients) -> dict[str, _Spread]:
    """The spread in each source whose values could be a measurement with a positive median."""
    spreads = {}
    for source, rows in sources.items():
        values = known_values(column, rows, patients)
        if len(values) < _FEWEST_VALUES:
            continue
        sample = np.sort(values[:: 1 + len(values) // _SAMPLE_SIZE])
        spread = _Spread(len(values), *sample[(_QUANTILES * len(sample)).astype(int)])
        n_distinct = 1 + np.count_nonzero(np.diff(sample))
        if spread.median > 0 and n_distinct >= _FEWEST_DISTINCT:
            spreads[source] = spread
    return spreads


def _middle_source(spreads: Mapping[str, _Spread], typical: float | None) -> str:
    """The source with the middle median. Of two, the one nearer the `typical` value, or else the larger."""
    ranking = sorted(spreads, key=lambda source: spreads[source].median)
    middle = ranking[(len(ranking) - 1) // 2 : len(ranking) // 2 + 1]
    if typical is not None and typical > 0:
        return min(middle, key=lambda source: abs(np.log(spreads[source].median / typical)))
    return max(middle, key=lambda source: spreads[source].n_values)
