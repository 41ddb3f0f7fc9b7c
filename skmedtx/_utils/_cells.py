"""A harmonised table's cells as checked numbers and category codes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skmedtx._utils._columns import COPY_ON_WRITE, Columns, Rows
from skmedtx._utils._record import FieldRecords, TableRecord
from skmedtx._utils._tables import SourceCounter, give_table, is_frame, source_rows
from skmedtx._utils._warning import warn
from skmedtx.clinical._schema import SOURCE
from skmedtx.exceptions import DataWarning

MISSING, UNKNOWN = -1, -2  # what `Cells.lookup` gives for a missing value, and for one not in its list


class Cells(Columns):
    """Reads a harmonised frame for a step, which errors name. Arrays have a row for each column."""

    def __init__(self, step: object, frame: pd.DataFrame) -> None:
        super().__init__(frame)
        self.step = type(step).__name__

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[slice, np.ndarray]]:
        """The columns as read-only floats, a span of `names` at a time. A long column is not copied."""
        for span in self.spans(len(names)):
            block = self._numbers(names[span])
            self._check_finite(names[span], block)
            yield span, block

    def _numbers(self, names: Sequence[str]) -> np.ndarray:
        try:
            return self.floats(names)
        except (TypeError, ValueError):
            culprit = next(name for name in names if not self._converts(name))
            # Not chained, as numpy's message quotes the cell, which may be patient text.
            raise ValueError(
                f"{self.step} needs numbers in {culprit!r}, and it holds text or dates. "
                "Put LabelMatcher before it."
            ) from None

    def _converts(self, name: str) -> bool:
        try:
            self.floats([name])
        except (TypeError, ValueError):
            return False
        return True

    def _check_finite(self, names: Sequence[str], block: np.ndarray) -> None:
        infinite = np.isinf(block)
        if not infinite.any():
            return
        column, row = np.argwhere(infinite)[0]
        where = f" in source {self.frame[SOURCE].iloc[row]!r}" if SOURCE in self else ""
        raise ValueError(
            f"{self.step} found infinity in {names[column]!r}{where}. "
            "Replace it with NaN if the value is unknown."
        )

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """The columns as one new array of floats, which the caller may change."""
        matrix = np.empty((len(names), len(self.frame)))
        for span, block in self.blocks(names):
            matrix[span] = block
        return matrix

    def views(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        """The columns as floats, for a step that changes few of them and hands the rest to `new_frame`.

        Some are read-only. Before a change, take ``np.require(column, requirements="W")``.
        """
        columns: dict[str, np.ndarray] = {}
        for span, block in self.blocks(names):
            is_one_column = len(block) == 1
            columns.update(
                zip(names[span], [self.view(names[span.start])] if is_one_column else block, strict=True)
            )
        return columns

    def lookup(self, name: str, values: Sequence[str]) -> np.ndarray:
        """Each cell's index in `values`, or else MISSING or UNKNOWN."""
        index = _index_of(values)
        codes, texts = self.factorize(name)
        indexes = [index.get(text, UNKNOWN) for text in texts]
        return np.array([*indexes, MISSING]).take(codes)  # the code -1 takes the last

    def codes(self, name: str, values: Sequence[str]) -> np.ndarray:
        """Each cell's index among a category's values, or MISSING. Any other value warns, and is MISSING."""
        codes = self.lookup(name, values)
        is_new = codes == UNKNOWN
        if is_new.any():
            warn(
                f"{self.step} takes {is_new.sum()} cells of {name!r} as missing, "
                "since their category is new to it.",
                DataWarning,
            )
            codes[is_new] = MISSING
        return codes

    @cached_property
    def sources(self) -> dict[str, Rows]:
        """Each source's rows."""
        return source_rows(self.frame)

    def count(self, flags: np.ndarray) -> np.ndarray:
        """How many of each column's flags are set in each source, with shape (columns, sources)."""
        return self._counter.count(flags)

    @cached_property
    def _counter(self) -> SourceCounter:
        return SourceCounter(self.sources.values())

    def by_source(self, counts: Mapping[str, np.ndarray]) -> dict[str, dict[str, int]]:
        """Rows of `count`, by column, as plain {source: {column: count}}."""
        table = np.array(list(counts.values())).reshape(len(counts), len(self.sources)).T.tolist()
        return {
            source: dict(zip(counts, row, strict=True))
            for source, row in zip(self.sources, table, strict=True)
        }

    def give(
        self,
        X: Any,
        changed: Mapping[str, np.ndarray],
        fields: FieldRecords,
        zeros_removed: Sequence[str] = (),
    ) -> Any:
        """The table with the `changed` columns and every number as a float, in the form of the input `X`."""
        output = self.frame.copy(deep=not COPY_ON_WRITE)
        not_floats = [name for name in fields if self.dtypes[name] != np.float64 and name not in changed]
        recast = [name for name in not_floats if fields[name].field.type in ("number", "boolean")]
        new_columns = dict(zip(recast, self.matrix(recast), strict=True)) | dict(changed)
        for name, values in new_columns.items():
            output.isetitem(self.position[name], pd.Series(values, output.index, copy=False))
        if not is_frame(X):
            return output.to_numpy(copy=True)  # without a copy, it may be a read-only view of the caller's
        return give_table(X, output, TableRecord.of(X).with_fields(fields).with_zeros_removed(zeros_removed))


def _index_of(values: Sequence[str]) -> dict[str, int]:
    """Each value's position, under "1" and "1.0" alike: pandas makes codes floats if one is missing."""
    index = {value: i for i, value in enumerate(values)}
    for i, value in enumerate(values):
        whole = value.removesuffix(".0")
        if whole.removeprefix("-").isdecimal():
            index.setdefault(whole, i)
            index.setdefault(f"{whole}.0", i)
    return index
