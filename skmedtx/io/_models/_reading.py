"""A model from the JSON data that `_writing` describes. Only the registry's classes are ever built."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from skmedtx.io._models._bounds import check_bounds
from skmedtx.io._models._fields import build
from skmedtx.io._models._migrations import migrated
from skmedtx.io._models._records import RECORDS
from skmedtx.io._models._writing import DTYPES, MOST_DEPTH

# Counting what is shared each time that it is used, as copying a model's parameters would.
MOST_VALUES = 50_000_000

_SEQUENCES = {"tuple": tuple, "set": set, "frozenset": frozenset}


class _Shared(NamedTuple):
    value: Any
    n_values: int
    depth: int


class Reader:
    """Builds the values of one file. Its errors finish the sentence "The file is damaged: ..."."""

    def __init__(self, shared: Sequence[Any], version: int) -> None:
        self._stored, self._version = shared, version
        self._shared: dict[int, _Shared] = {}
        self._n_values = 0
        self._deepest = 0

    def value(self, stored: Any, depth: int = 0) -> Any:
        """The value that some plain data stands for."""
        self._count(1, depth)
        if isinstance(stored, list):
            return [self.value(item, depth + 1) for item in stored]
        if not isinstance(stored, dict):
            return stored
        match stored:
            case {"shared": int(position)}:
                return self._shared_value(position, depth)
            case {"record": str(), "fields": dict()}:
                return self._record(migrated(stored, self._version), depth + 1)
            case {"dict": dict(items)}:
                return {key: self.value(item, depth + 1) for key, item in items.items()}
            case {"pairs": list(pairs)}:
                return {self.value(key, depth + 1): self.value(item, depth + 1) for key, item in pairs}
            case {"array": str(dtype), "shape": list(shape), "values": list(cells)} if dtype in DTYPES:
                return self._array(dtype, shape, cells, depth + 1)
        return self._small_value(stored, depth)

    def _small_value(self, stored: dict[str, Any], depth: int) -> Any:
        for name, kind in _SEQUENCES.items():
            if name in stored:
                return kind(self.value(list(stored[name]), depth))
        match stored:
            case {"float": str(text)}:
                return float(text)
            case {"microseconds": int(length)}:
                return pd.Timedelta(length, "us")
            case {"random state": state}:
                random_state = np.random.RandomState()
                name, keys, position, *rest = self.value(state, depth + 1)
                if not 0 <= position <= len(keys):
                    raise ValueError("a random state is out of its bounds")
                random_state.set_state((name, keys, position, *rest))
                return random_state
        raise ValueError("it holds a value of no known kind")

    def _count(self, n_values: int, depth: int) -> None:
        self._n_values += n_values
        self._deepest = max(self._deepest, depth)
        if depth > MOST_DEPTH:
            raise ValueError(f"it is nested more than {MOST_DEPTH} deep")
        if self._n_values > MOST_VALUES:
            raise ValueError(f"it holds more than {MOST_VALUES:,} values")

    def _shared_value(self, position: int, depth: int) -> Any:
        if position in self._shared:
            known = self._shared[position]
            self._count(known.n_values, depth + known.depth)
            return known.value
        stored = self._stored[position]
        if "shared" in stored:
            raise ValueError("a shared value only refers to another")
        n_before, deepest_before = self._n_values, self._deepest
        self._deepest = depth
        value = self.value(stored, depth)
        self._shared[position] = _Shared(value, self._n_values - n_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return value

    def _record(self, stored: dict[str, Any], depth: int) -> Any:
        if stored["record"] not in RECORDS:
            raise ValueError("it holds a record of no known kind")
        fields = {name: self.value(item, depth) for name, item in stored["fields"].items()}
        record = build(RECORDS[stored["record"]], fields)
        check_bounds(record)
        return record

    def _array(self, dtype: str, shape: list[int], cells: list[Any], depth: int) -> np.ndarray:
        if not all(isinstance(size, int) for size in shape) or math.prod(shape) != len(cells):
            raise ValueError("an array does not have its stated shape")
        if dtype == "object":
            return np.fromiter(self.value(cells, depth), object, len(cells)).reshape(shape)
        # numpy gives every text the room of the longest.
        width = max(map(len, map(str, cells)), default=1) if dtype == "str" else 1
        self._count(len(cells) * width, depth)
        return np.fromiter(cells, f"U{max(width, 1)}" if dtype == "str" else dtype, len(cells)).reshape(shape)
