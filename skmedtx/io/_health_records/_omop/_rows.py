"""Some rows of a CDM table, and their columns as ids, texts, numbers and times."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from skmedtx.harmonize._events._attaching._cells import Labels
from skmedtx.harmonize._events._attaching._times import DAY, NO_TIME, Times, read_times

NO_ID = 0  # as the CDM has it for a concept that was not mapped

_MOST_DIGITS = 19  # of an id
# A reading at midnight has only a date if over this share of its item's are at midnight. Rounds give fewer.
_MOST_SHARE_AT_MIDNIGHT = 0.5
_FEWEST_AT_MIDNIGHT = 3  # readings; fewer may be chance


@dataclass(frozen=True)
class Rows:
    """A column that the source lacks is read as empty. Errors quote no cell."""

    name: str
    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    def __contains__(self, label: str) -> bool:
        return label in self.table.column_names

    def where(self, is_kept: np.ndarray) -> Self:
        return self if is_kept.all() else replace(self, table=self.table.filter(is_kept))

    def ids(self, label: str) -> np.ndarray:
        """With `NO_ID` for a missing one."""
        if self._is_empty(label):
            return np.full(len(self), NO_ID)
        return read_ids(self.table[label], f"{self.name}.{label}")

    def distinct_ids(self, label: str) -> list[int]:
        if self._is_empty(label):
            return []
        return read_ids(self.table[label].unique(), f"{self.name}.{label}").tolist()

    def labels(self, label: str) -> Labels:
        """A column of concept ids or texts that repeat, as text. A missing one is empty, or else `NO_ID`."""
        is_id = label.endswith("_concept_id")
        if self._is_empty(label):
            return Labels(None, [str(NO_ID) if is_id else ""])
        encoded = _plain(self.table[label]).dictionary_encode(null_encoding="encode").combine_chunks()
        if is_id:
            texts = list(map(str, read_ids(encoded.dictionary, f"{self.name}.{label}")))
        else:
            texts = encoded.dictionary.cast(pa.string()).fill_null("").to_pylist()
        return Labels(encoded.indices.to_numpy().astype(np.int64), texts)

    def numbers(self, label: str) -> np.ndarray:
        if self._is_empty(label):
            return np.full(len(self), np.nan)
        try:
            numbers = _floats(self.table[label]).to_numpy()
            if not np.isinf(numbers).any():
                return numbers
        except pa.ArrowException:
            pass
        raise ValueError(f"{self.name}.{label} must hold plain numbers, with a decimal point.")

    def times(self, prefix: str, item_codes: np.ndarray | None = None) -> Times:
        """Each row's datetime, or else the end of its date.

        The CDM writes midnight for a time that is not known. So midnight is a date, but for readings whose
        item, by `item_codes`, mostly has other times.
        """
        datetimes = self._times(f"{prefix}_datetime")
        times = datetimes.microseconds
        has_datetime = times != NO_TIME
        is_date = has_datetime & ((times % DAY == 0) | datetimes.is_date)
        if item_codes is not None and is_date.any() and (has_datetime & ~is_date).any():
            n_at_midnight = np.bincount(item_codes, is_date)
            is_mostly = n_at_midnight > _MOST_SHARE_AT_MIDNIGHT * np.bincount(item_codes, has_datetime)
            is_date &= (is_mostly & (n_at_midnight >= _FEWEST_AT_MIDNIGHT))[item_codes]
        if not has_datetime.all():
            times = np.where(has_datetime, times, self._times(f"{prefix}_date").microseconds)
            is_date |= ~has_datetime & (times != NO_TIME)
        return Times(np.where(is_date, times // DAY * DAY + DAY - 1, times), datetimes.kind, datetimes.zone)

    def _times(self, label: str) -> Times:
        if self._is_empty(label):
            return Times(np.full(len(self), NO_TIME), "dates and times")
        column = pd.Series(pd.arrays.ArrowExtensionArray(_plain(self.table[label])))
        return read_times(column, f"{self.name}.{label}", None)

    def _is_empty(self, label: str) -> bool:
        return label not in self or self.table[label].null_count == len(self)


def read_ids(column: pa.Array | pa.ChunkedArray, where: str) -> np.ndarray:
    """A column of ids as integers, with `NO_ID` for a missing one."""
    try:
        return whole_numbers(column).fill_null(NO_ID).to_numpy()
    except pa.ArrowException:
        raise ValueError(f"{where} must hold whole numbers.") from None


def whole_numbers(ids: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Ids as integers, exactly. Where some are missing pandas writes 7.0, and R writes 100000 as 1e+05."""
    try:
        return ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return _trimmed(ids).cast(pa.decimal128(_MOST_DIGITS)).cast(pa.int64())


def _floats(numbers: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_decimal(numbers.type):  # by way of text, 0.3 is not a little off
        numbers = numbers.cast(pa.string())
    try:
        return numbers.cast(pa.float64())
    except pa.ArrowInvalid:
        return _trimmed(numbers).cast(pa.float64())


def _trimmed(column: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Numbers as text without spaces around them, and missing if blank or if R's NA."""
    texts = pc.utf8_trim_whitespace(column.cast(pa.string()))
    return pc.if_else(pc.is_in(texts, pa.array(["", "NA"])), None, texts)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Parquet keeps a category's type."""
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
