"""Patients' ids whose labels don't show it, such as "chart", found by what their rows have in common.

Rows with one id have one sex, and nearly one age or size. Either alone could come of a year of birth, or of
a test that goes by sex. Both could come of a dose or a survey weight that is worked out from them, or of a
matched set. A small sample of each source rules out nearly every column before it is read.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from skmedtx._utils._columns import Rows
from skmedtx._utils._events._column import EVENTS
from skmedtx._utils._ids._labels import IdLabel, read_id_label
from skmedtx._utils._ids._traits import HEIGHT, SEX, SLOW_TO_CHANGE, Traits, factorize, has_both_sexes
from skmedtx.clinical._schema import NOTE, SOURCE

_FEWEST_REPEATED = 20  # values, since fewer could be bands of age and sex
_LEAST_AGREEMENT = 0.95  # of the pairs of rows that share a value
_NEAR = 0.4  # interquartile ranges, within which a third of any two patients lie
_MOST_AGREEMENT_OF_STRANGERS = 0.6
# If this many values of a trait are found in both sexes, some are also found in two patients of one sex.
_FEWEST_IN_BOTH_SEXES = 12

# A sample has this many times the root of its source's rows, since its pairs grow with its square.
_SAMPLE_FACTOR = 3
# A column is ruled out if over this many of the sample's pairs differ, and over this share of them.
_MOST_DIFFERING, _MOST_DIFFERING_SHARE = 2, 0.15


class _Sample(NamedTuple):
    """Some rows of each source."""

    rows: np.ndarray
    sources: np.ndarray  # as integers from 0
    halves: np.ndarray  # a number that a patient's rows share, and half of any two rows don't


def find_unlabelled_ids(frame: pd.DataFrame, traits: Traits, sources: dict[str, Rows]) -> dict[str, str]:
    """The label of the id in each of the `sources` that has one.

    Of several columns that tell patients apart, it is the one with the fewest values, and not a stay's id.
    """
    positions = np.arange(len(frame))
    large = {name: positions[rows] for name, rows in sources.items()}
    large = {name: rows for name, rows in large.items() if len(rows) >= 2 * _FEWEST_REPEATED}
    if len(traits.labels) < 2 or not large:
        return {}
    names, sample = list(large), _draw_sample(traits, large.values())

    ids: dict[str, list[tuple[int, str]]] = {}
    for label, cells in _candidates(frame, traits):
        for source in _sources_that_pass(cells[sample.rows], sample):
            rows = large[names[source]]
            codes, values = factorize(cells[rows])
            if len(values) >= _FEWEST_REPEATED and _marks_patients(codes, values, traits, rows):
                ids.setdefault(names[source], []).append((len(values), label))
    return {name: min(found)[1] for name, found in ids.items()}


def _candidates(frame: pd.DataFrame, traits: Traits) -> Iterator[tuple[str, ExtensionArray]]:
    """The columns of numbers or texts. Rows of one day may be of any patients."""
    not_ids = {SOURCE, EVENTS, *chain.from_iterable(traits.labels.values())}
    for label, column in frame.items():
        if label in not_ids or NOTE in label or read_id_label(label) in (IdLabel.NAMED, IdLabel.SURE):
            continue
        if column.dtype.kind in "iufOU":
            yield label, column.array


def _draw_sample(traits: Traits, sources: Collection[np.ndarray]) -> _Sample:
    """Rows from all through each source. They are halved by sex, or else at the mean of another trait."""
    parts = [rows[:: max(int(np.sqrt(len(rows)) / _SAMPLE_FACTOR), 1)] for rows in sources]
    rows = np.concatenate(parts)
    codes = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    halves = np.full(len(rows), np.nan)
    is_halved = np.zeros(len(parts), bool)
    for concept in (SEX, *SLOW_TO_CHANGE):
        values = traits.read(concept, rows)
        is_above = np.where(np.isnan(values), np.nan, values > _means(values, codes)[codes])
        halves = np.where(is_halved[codes], halves, is_above)
        share = _means(halves, codes)
        is_halved = np.minimum(share, 1 - share) > _MOST_DIFFERING_SHARE
        if is_halved.all():
            break
    is_kept = is_halved[codes] & ~np.isnan(halves)
    return _Sample(rows[is_kept], codes[is_kept], halves[is_kept])


def _means(values: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """Each source's mean of the values that are not missing, or 0."""
    is_known = np.isfinite(values)
    totals = np.bincount(sources, np.where(is_known, values, 0))
    return totals / np.maximum(np.bincount(sources, is_known), 1)


def _sources_that_pass(cells: ExtensionArray, sample: _Sample) -> list[int]:
    """The sources in whose sample a column has whole values, and rows that share one seldom differ."""
    n_sources = sample.sources.max(initial=0) + 1
    places = np.flatnonzero(pd.notna(cells))
    cells, sources, halves = cells[places], sample.sources[places], sample.halves[places]
    has_ids = np.bincount(sources, minlength=n_sources) > 0
    if cells.dtype.kind == "f":
        numbers = cells.to_numpy(np.float64)
        has_ids[sources[numbers != np.rint(numbers)]] = False
    if not has_ids.any():
        return []

    # Each row is paired with the last of its source that has its value.
    keys = pd.factorize(factorize(cells)[0] * n_sources + sources)[0]
    last_half = np.empty(keys.max() + 1)
    last_half[keys] = halves
    source_of_key = np.empty(len(last_half), np.intp)
    source_of_key[keys] = sources
    n_pairs = np.bincount(sources, minlength=n_sources) - np.bincount(source_of_key, minlength=n_sources)
    n_differing = np.bincount(sources, halves != last_half[keys], n_sources)
    is_ruled_out = n_differing > np.maximum(_MOST_DIFFERING, _MOST_DIFFERING_SHARE * n_pairs)
    return np.flatnonzero(has_ids & ~is_ruled_out).tolist()


def _marks_patients(codes: np.ndarray, values: ExtensionArray, traits: Traits, rows: np.ndarray) -> bool:
    """Whether those of one source's `rows` that have the same code are alike, as one patient's are."""
    if np.count_nonzero(np.bincount(codes + 1)[1:] > 1) < _FEWEST_REPEATED:
        return False
    # Shuffled, or else a table that is sorted by patient would pair each row with its own patient's.
    order = np.random.default_rng(0).permutation(np.flatnonzero(codes >= 0))
    ranks = pd.factorize(pd.Series(values), sort=True)[0][codes]
    order = order[np.argsort(ranks[order], kind="stable")]
    is_pair = codes[order[1:]] == codes[order[:-1]]

    sex = traits.read(SEX, rows)[order]
    if has_both_sexes(sex) and not _agreement(np.diff(sex)[is_pair], 0) >= _LEAST_AGREEMENT:
        return False
    steady, steady_by_id_alone = 0, 0
    for concept in SLOW_TO_CHANGE:
        trait = traits.read(concept, rows)[order]
        gaps, near = np.diff(trait), _NEAR * _interquartile_range(trait)
        agreement = _agreement(gaps[is_pair], near) if near > 0 else np.nan
        # Over years a patient's age and weight may change as much as strangers' differ, but not their height.
        if concept == HEIGHT and agreement <= _MOST_AGREEMENT_OF_STRANGERS:
            return False
        if agreement >= _LEAST_AGREEMENT and not _is_worked_out(codes[order], sex, trait):
            steady += 1
            # Neighbouring ids are strangers', whereas neighbouring years of birth have nearly one age.
            steady_by_id_alone += _agreement(gaps[~is_pair], near) <= _MOST_AGREEMENT_OF_STRANGERS
    return steady >= 1 if has_both_sexes(sex) else steady_by_id_alone >= 2


def _is_worked_out(codes: np.ndarray, sex: np.ndarray, trait: np.ndarray) -> bool:
    """Whether sex and a trait fix the code, whereas among patients' ids some strangers would share both."""
    distinct = pd.DataFrame({"trait": trait, "sex": sex, "code": codes}).dropna().drop_duplicates()
    n_kinds = len(distinct.drop_duplicates(["trait", "sex"]))
    n_in_both_sexes = n_kinds - distinct["trait"].nunique()
    n_strangers = len(distinct) - n_kinds
    return n_in_both_sexes >= _FEWEST_IN_BOTH_SEXES * (n_strangers + 1)


def _interquartile_range(values: np.ndarray) -> float:
    known = values[np.isfinite(values)]
    return float(np.ptp(np.percentile(known, (25, 75)))) if len(known) else 0.0


def _agreement(gaps: np.ndarray, near: float) -> float:
    """The share of the known gaps that are no more than `near`, or NaN if few are known."""
    known = np.abs(gaps[~np.isnan(gaps)])
    return float(np.mean(known <= near)) if len(known) >= _FEWEST_REPEATED else np.nan
