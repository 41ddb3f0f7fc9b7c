"""Draw the rows of the corpus's tables."""

import zlib
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from ._read import Column, Layout, Truth, read_layouts
from ._relations import COHORT_LOADINGS, IDENTITIES, LOADINGS, WOMEN_ONLY, factor

OUTER_CENTILE_Z = 1.96
LARGEST_Z = 2.9
LARGEST_AGE_Z = 2.1  # entry criteria cut a study's ages short
SHORTEST_TAIL = 0.02  # of the spread, for a median that lies at the end of its scale
REPEAT_CORRELATION = 0.85
STUDY_DAYS = 1500


@dataclass(frozen=True)
class CorpusTable:
    """An invented table, with the truth about each of its columns."""

    name: str
    language: str
    part: str
    cohort: str
    frame: pd.DataFrame
    truth: dict[str, Truth]
    descriptions: dict[str, str]  # by label


def load(part: str | None = None, described: bool = False) -> list[CorpusTable]:
    """Draw the tables of the "fit" part, of the "test" part, or of both; or else those with descriptions."""
    if part not in (None, "fit", "test"):
        raise ValueError(f"part must be 'fit', 'test' or None, not {part!r}.")
    return [_draw_table(layout) for layout in read_layouts(described) if part in (None, layout.part)]


class _Patients:
    """The hidden traits of a table's rows, from which each column takes its standard scores."""

    def __init__(self, layout: Layout, rng: np.random.Generator) -> None:
        self.noise = lambda: rng.standard_normal(layout.rows)
        self.traits = defaultdict(self.noise)
        self.loadings = LOADINGS | COHORT_LOADINGS.get(layout.cohort, {})

    def scores(self, truth: Truth) -> np.ndarray:
        if truth.concept is None:
            return self.noise()
        loadings = self.loadings.get(truth.concept, {})
        shared = sum(loading * self.traits[trait] for trait, loading in loadings.items())
        unexplained = 1 - sum(loading**2 for loading in loadings.values())
        scores = shared + np.sqrt(unexplained) * self.traits["own", truth.concept]
        if truth.variant in (None, "min", "max"):
            return scores
        return REPEAT_CORRELATION * scores + np.sqrt(1 - REPEAT_CORRELATION**2) * self.noise()


def _draw_table(layout: Layout) -> CorpusTable:
    rng = np.random.default_rng(zlib.crc32(layout.name.encode()))
    patients = _Patients(layout, rng)
    values = {column.label: _draw(column, patients.scores(column.truth), rng) for column in layout.columns}
    plain = {column.truth.field: column for column in reversed(layout.columns)}
    _apply_identities(values, plain)
    _clear_men(values, plain)
    cells = {column.label: _with_missing(values[column.label], column, rng) for column in layout.columns}
    truth = {column.label: column.truth for column in layout.columns}
    descriptions = {column.label: column.description for column in layout.columns if column.description}
    frame = pd.DataFrame(cells)
    return CorpusTable(layout.name, layout.language, layout.part, layout.cohort, frame, truth, descriptions)


def _draw(column: Column, scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    rows = len(scores)
    if column.kind == "id":
        return rng.integers(1, 10 ** rng.integers(1, 7)) + np.arange(rows)
    if column.kind == "date":
        return (np.datetime64("2016-01-01") + rng.integers(STUDY_DAYS, size=rows)).astype(str).astype(object)
    if column.kind == "time":
        clock = rng.integers((24, 60), size=(rows, 2)).tolist()
        return np.array([f"{hour:02}:{minute:02}" for hour, minute in clock], dtype=object)
    if column.kind == "codes":
        return _codes(column.shares, scores)
    return _numbers(column, scores)


def _codes(shares: dict[int | str, float], scores: np.ndarray) -> np.ndarray:
    is_numeric = all(isinstance(code, int) for code in shares)
    codes = np.array(list(shares), dtype=int if is_numeric else object)
    limits = np.cumsum(list(shares.values()))
    return codes[np.searchsorted(limits, ndtr(scores) * limits[-1])]


def _numbers(column: Column, scores: np.ndarray) -> np.ndarray:
    """Follow the shifted log-normal distribution that passes through the three centiles."""
    low, median, high = column.centiles
    shortest = SHORTEST_TAIL * (high - low)
    below, above = max(median - low, shortest), max(high - median, shortest)
    largest = LARGEST_AGE_Z if column.truth.concept == "age" else LARGEST_Z
    steps = np.clip(scores, -largest, largest) / OUTER_CENTILE_Z
    skew = above / below
    if np.isclose(skew, 1):
        numbers = median + above * steps
    else:
        numbers = median + above * (skew**steps - 1) / (skew - 1)
    if column.kind == "bounded":
        numbers = np.clip(numbers, low, high)
    elif low >= 0:
        numbers = np.maximum(numbers, low / 2)
    return _rounded(numbers, column)


def _rounded(numbers: np.ndarray, column: Column) -> np.ndarray:
    rounded = numbers.round(column.decimals)
    return rounded if column.decimals else rounded.astype(int)


def _apply_identities(values: dict[str, np.ndarray], plain: dict[str | None, Column]) -> None:
    for concept, (parts, formula) in IDENTITIES.items():
        if all(name in plain for name in (concept, *parts)):
            inputs = [values[plain[part].label] * factor(part, plain[part].truth.unit) for part in parts]
            column = plain[concept]
            values[column.label] = _rounded(formula(*inputs) / factor(concept, column.truth.unit), column)


def _clear_men(values: dict[str, np.ndarray], plain: dict[str | None, Column]) -> None:
    if "sex" not in plain:
        return
    male_codes = [code for code, meaning in plain["sex"].truth.coding.items() if meaning == "male"]
    is_man = np.isin(values[plain["sex"].label], male_codes)
    for concept in WOMEN_ONLY & plain.keys():
        column = plain[concept]
        no = next(code for code, meaning in column.truth.coding.items() if meaning is False)
        values[column.label][is_man] = no


def _with_missing(values: np.ndarray, column: Column, rng: np.random.Generator) -> np.ndarray:
    is_missing = rng.random(len(values)) < column.missing_share
    if not is_missing.any():
        return values
    (code,) = column.truth.missing_codes or (np.nan,)
    if isinstance(code, str):
        # One word among numbers makes the whole column text when a file is read.
        values = values.astype(str).astype(object)
    return np.where(is_missing, code, values)
