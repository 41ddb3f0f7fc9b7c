"""What stays the same, or nearly so, from one of a patient's visits to the next."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from skmedtx.clinical._labels._candidates import label_candidates

SEX, AGE, HEIGHT = "sex", "age", "height"
SLOW_TO_CHANGE = (AGE, HEIGHT, "weight")

# Past this chance that two rows agree, a source is too nearly of one sex for it to tell patients apart.
_MOST_CHANCE_AGREEMENT = 0.75
_DIGITS = re.compile("[0-9]{1,9}")  # the number in "71 kg", ">89" or "[70-80)"


class Traits(NamedTuple):
    """A table's columns of traits, by concept. Each source has its own labels, units and codes."""

    table: pd.DataFrame
    labels: dict[str, list[str]]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Traits":
        """Find them by their labels, in a raw table or a harmonised one."""
        return cls(table, _trait_labels(tuple(table.columns)))

    def read(self, concept: str, rows: np.ndarray) -> np.ndarray:
        """A number for each row, or a code for its sex, to compare within one source. NaN if it has none."""
        values = np.full(len(rows), np.nan)
        for label in self.labels.get(concept, ()):
            cells = self.table[label].array[rows]
            is_new = np.isnan(values) & pd.notna(cells)
            if is_new.any():
                values[is_new] = _as_floats(cells[is_new], as_codes=concept == SEX)
        return values


def factorize(cells: ExtensionArray) -> tuple[np.ndarray, ExtensionArray]:
    """Each cell's code, and the distinct cells. Lists and other nested cells count as missing."""
    try:
        return cells.factorize()
    except (TypeError, NotImplementedError):
        return np.full(len(cells), -1), cells[:0]


def has_both_sexes(sex: np.ndarray) -> bool:
    """Whether strangers among these rows often differ in sex."""
    counts = np.unique(sex[~np.isnan(sex)], return_counts=True)[1]
    return bool(counts @ counts < _MOST_CHANCE_AGREEMENT * counts.sum() ** 2)


@lru_cache(maxsize=64)
def _trait_labels(labels: tuple[str, ...]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for label in labels:
        for likeliest in label_candidates(label)[:1]:
            if likeliest.field.name in (SEX, *SLOW_TO_CHANGE):
                found.setdefault(likeliest.field.name, []).append(label)
    return found


def _as_floats(cells: ExtensionArray, as_codes: bool) -> np.ndarray:
    if cells.dtype.kind in "biuf":
        return cells.to_numpy(np.float64, na_value=np.nan)
    codes, distinct = factorize(cells)
    if as_codes:
        return codes.astype(np.float64)
    digits = [_DIGITS.search(str(cell)) for cell in distinct.tolist()]
    return np.array([*(float(found[0]) if found else np.nan for found in digits), np.nan])[codes]
