"""A table as columns of numbers, and what the vocabulary knows of each.

A number, a flag or an ordered category is one column. Any other category has a column for each value.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._cells import MISSING, UNKNOWN, Cells
from skmedtx._utils._record import TableRecord
from skmedtx._utils._warning import warn
from skmedtx.classifiers._common._categories import common_values
from skmedtx.classifiers._risk._table import Table
from skmedtx.clinical._directions import leading_concepts, sicker_direction, sickness_of_values
from skmedtx.clinical._field import Field
from skmedtx.clinical._vocabulary import vocabulary
from skmedtx.exceptions import DataWarning

_LEADING_WEIGHT = 2
_MOST_NAMED = 5  # fields in one warning
_SIGNS = {"higher": 1.0, "lower": -1.0}


@dataclass(frozen=True)
class FieldCoding:
    """How one field becomes columns."""

    name: str
    values: tuple[str, ...] | None = None  # of a category
    ordered: bool = False
    has_others: bool = False  # whether some training rows had values too rare to keep

    @property
    def is_one_hot(self) -> bool:
        """Whether it has a column for each value."""
        return bool(self.values) and not self.ordered

    @property
    def width(self) -> int:
        """How many columns it has."""
        return len(self.values or ()) if self.is_one_hot else 1


Coding = tuple[FieldCoding, ...]


@dataclass(frozen=True)
class Knowledge:
    """What is known of each column before any outcome is seen."""

    field: np.ndarray  # the position of its field
    is_amount: np.ndarray  # whether it is known to be a measurement or a grade, and so not codes
    sign: np.ndarray  # above 0 if more is sicker, below 0 if less is, and 0 if that is not known
    both_ends: np.ndarray  # whether both ends are sicker than the middle
    panel: np.ndarray  # a code for its concept's group, such as the liver tests


def fit_coding(frame: pd.DataFrame) -> Coding:
    """Learn how to read each column. One of dates counts as numbers here, so that `encode` refuses it."""
    return tuple(
        FieldCoding(name) if dtype.kind in "biufmM" else _code_column(name, frame[name])
        for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    )


def _code_column(name: str, column: pd.Series) -> FieldCoding:
    """The coding of a column whose dtype is no number."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        if column.dtype.ordered:
            return FieldCoding(name, tuple(map(str, column.dtype.categories)), ordered=True)
    elif _holds_numbers(column):
        return FieldCoding(name)
    values = common_values(column)
    return FieldCoding(name, tuple(values), has_others=column.nunique() > len(values))


def _holds_numbers(column: pd.Series) -> bool:
    """Whether a column of objects has only numbers and flags, besides its missing values."""
    kinds = ("floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty")
    return pd.api.types.infer_dtype(column.dropna()) in kinds


def field_starts(coding: Coding) -> np.ndarray:
    """Each field's first column, followed by the number of columns."""
    return np.cumsum([0, *(field.width for field in coding)])


def encode(step: BaseEstimator, frame: pd.DataFrame, coding: Coding) -> Table:
    """The table as numbers, with NaN where a field is missing. Errors name `step`."""
    cells = Cells(step, frame)
    numbers = cells.views([field.name for field in coding if field.values is None])

    columns = []
    n_new = {}
    for field in coding:
        if field.values is None:
            columns.append(numbers[field.name])
            continue
        codes = cells.lookup(field.name, field.values)
        # A new value counts among the rare ones. If there were none, it is taken as missing.
        if not field.has_others and (is_new := codes == UNKNOWN).any():
            n_new[field.name] = is_new.sum()
            codes[is_new] = MISSING
        own = codes[None] if field.ordered else codes == np.arange(field.width)[:, None]
        columns.extend(np.where(codes == MISSING, np.nan, own))
    if n_new:
        _warn_of_new_values(cells.step, n_new)
    return Table(columns)


def _warn_of_new_values(step: str, n_new: dict[str, int]) -> None:
    """Warn once for all fields, as events can give hundreds."""
    named = ", ".join(map(repr, list(n_new)[:_MOST_NAMED]))
    if len(n_new) > _MOST_NAMED:
        named += f" and {len(n_new) - _MOST_NAMED} more fields"
    warn(
        f"{step} takes {sum(n_new.values())} cells of {named} as missing, since their category is new to it.",
        DataWarning,
    )


def look_up(coding: Coding, record: TableRecord, *, directions: bool) -> Knowledge:
    """What the vocabulary says of each column. A field that `record` lacks goes by its exact name."""
    starts = field_starts(coding)
    is_amount = np.repeat([coded.ordered for coded in coding], np.diff(starts))
    sign = np.zeros(starts[-1])
    both_ends = np.zeros(starts[-1], bool)
    panel = np.full(starts[-1], "", object)
    for at, coded in enumerate(coding):
        recorded = record.fields.get(coded.name)
        field = vocabulary().get(coded.name) if recorded is None else recorded.field
        if field is None or field.concept is None:
            continue
        own = slice(starts[at], starts[at + 1])
        is_amount[own] |= field.type == "number"
        if not directions:
            continue
        sign[own] = _signs(coded, field)
        if field.concept in leading_concepts():
            sign[own] *= _LEADING_WEIGHT
        both_ends[own] = coded.values is None and sicker_direction(field) == "both"
        panel[own] = field.group or ""
    fields = np.repeat(np.arange(len(coding)), np.diff(starts))
    return Knowledge(fields, is_amount, sign, both_ends, pd.factorize(panel)[0])


def _signs(coded: FieldCoding, field: Field) -> np.ndarray | float:
    """How far each of a field's columns points towards sickness."""
    if not coded.values:
        return _SIGNS.get(sicker_direction(field) or "", 0.0)
    known = sickness_of_values(field)
    sickness = np.array([known.get(value, 0.0) for value in coded.values])
    if coded.ordered:
        return float(np.sign(sickness[-1] - sickness[0]))
    return sickness / 2  # so that the two ends lie as far apart as a flag's yes and no
