"""Blocking: finding the few pairs of records that are worth weighing, without trying every pair.

A key is a set of fields. Records that agree on every field of any one key are candidates.
"""

from itertools import compress

import numpy as np
import pandas as pd

from skmedtx.evaluation._shared_patients._records import Records, random_hashes

# Each key costs a sort of the rows. Several for two sources let a patient be found despite a typo.
_KEYS_FOR_TWO_SOURCES = 12
_MOST_KEYS = 200
_DRAWS = 4 * _KEYS_FOR_TWO_SOURCES  # a draw may repeat a key
# How many of the next rows with the same key a row is paired with. The limit keeps the time linear.
_WINDOW = 3
# A key needs this much more entropy than the log of the rows, so that few rows agree on it by chance.
_SPARE_ENTROPY = 2
# Values are put on the grid of nearly the coarsest source, so that rounding does not part a patient's rows.
_GRID_QUANTILE = 0.9


def candidate_pairs(records: Records) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of rows from two sources that agree on a key. The left row is from the earlier source."""
    rng = np.random.default_rng(0)
    recorded = ~np.isnan(records.rounding)  # source x field
    hashes, entropy = _hash_fields(records, recorded, rng)
    n_rows = len(records.sources)

    pairs = [np.empty(0, np.int64)]  # each as left * n_rows + right
    for key in _choose_keys(recorded, entropy, records.sizes, rng):
        has_key = recorded[:, key].all(axis=1)
        rows = np.flatnonzero(has_key[records.sources])
        key_hashes = np.zeros(n_rows, np.uint64)
        for field in key:
            key_hashes += hashes[:, field]
        rows, blocks = _sort_by_hash(rows, key_hashes[rows], n_rows)
        for lag in range(1, _WINDOW + 1):
            places = np.flatnonzero(blocks[:-lag] == blocks[lag:])
            left, right = rows[places], rows[places + lag]
            across_sources = records.sources[left] != records.sources[right]
            pairs.append((left * n_rows + right)[across_sources])
    in_order = np.sort(np.concatenate(pairs))
    return np.divmod(in_order[np.diff(in_order, prepend=-1) > 0], n_rows)


def _hash_fields(
    records: Records, recorded: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each cell on its field's grid, and each field's collision entropy.

    That entropy is minus the log of the chance that two rows agree. A field of one source is given 0.
    """
    hashes = np.empty(records.values.shape, np.uint64, order="F")
    entropy = np.zeros(recorded.shape[1])
    for field in np.flatnonzero(recorded.sum(axis=0) > 1):
        has_field = recorded[:, field]
        column = records.values[:, field]
        grid = np.quantile(records.rounding[has_field, field], _GRID_QUANTILE, method="higher")
        if grid:
            column = np.rint(column / grid) + 0.0  # no -0.0
        codes = pd.factorize(column)[0] + 1
        hashes[:, field] = random_hashes(rng, codes.max() + 1)[codes]
        shares = np.bincount(codes, has_field[records.sources]) / records.sizes[has_field].sum()
        entropy[field] = max(-np.log(shares @ shares), 0)
    return hashes, entropy


def _sort_by_hash(rows: np.ndarray, hashes: np.ndarray, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and their hashes, sorted by hash and then by row.

    The row's number replaces the hash's low bits, since one plain sort is much faster than an argsort.
    """
    row_bits = np.uint64(n_rows.bit_length())
    packed = np.sort((hashes >> row_bits << row_bits) | rows.astype(np.uint64))
    blocks = packed >> row_bits
    return (packed - (blocks << row_bits)).astype(np.int64), blocks


def _choose_keys(
    recorded: np.ndarray, entropy: np.ndarray, sizes: np.ndarray, rng: np.random.Generator
) -> list[list[int]]:
    """Keys that serve every two sources. A key serves all the sources that have its fields."""
    keys: set[frozenset[int]] = set()
    for common in _common_fields(recorded, entropy, sizes):
        fields = np.array(sorted(common, key=lambda field: -entropy[field]))
        n_rows = sizes[recorded[:, fields].all(axis=1)].sum()
        for draw in range(_DRAWS):
            n_serving = sum(key <= common for key in keys)
            if len(keys) >= _MOST_KEYS or n_serving >= _KEYS_FOR_TWO_SOURCES:
                break
            # Each field is left out in turn, so that a typo in it hides nobody.
            others = np.delete(fields, draw % len(fields))
            keys.add(_draw_key(others, entropy, np.log(n_rows) + _SPARE_ENTROPY, rng))
    return sorted(sorted(key) for key in keys)


def _common_fields(recorded: np.ndarray, entropy: np.ndarray, sizes: np.ndarray) -> list[frozenset[int]]:
    """The sets of fields that two sources have in common, if they can tell rows apart. Smallest first."""
    telling = recorded & (entropy > 0)
    found = set()
    for first in range(len(sizes)):
        common = telling[first] & telling[first + 1 :]  # later source x field
        needed = np.log(np.maximum(sizes[first], sizes[first + 1 :])) + _SPARE_ENTROPY
        is_enough = (common.sum(axis=1) > 1) & (common @ entropy > needed)
        for flags in set(map(tuple, common[is_enough].tolist())):
            found.add(frozenset(compress(range(len(flags)), flags)))
    return sorted(found, key=lambda fields: (len(fields), sorted(fields)))


def _draw_key(
    fields: np.ndarray, entropy: np.ndarray, needed: float, rng: np.random.Generator
) -> frozenset[int]:
    """Draw fields, favouring those of high entropy, until together they have the entropy `needed`."""
    drawn = fields[np.argsort(rng.exponential(size=len(fields)) / entropy[fields] ** 2)]
    count = np.searchsorted(entropy[drawn].cumsum(), needed) + 1
    return frozenset(drawn[:count].tolist())
