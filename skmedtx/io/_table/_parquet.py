"""Reading a Parquet file, with pyarrow."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa

from skmedtx.io._files import File, UnreadableError, check_size
from skmedtx.io._table._records import MAX_BYTES, MAX_TYPED_CELLS, Options, Reading
from skmedtx.io._table._typed import LAYOUT_OPTIONS, with_labels

_TEXT_TYPES = (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def read_parquet(file: File, options: Options) -> Reading:
    """Read a table with the types and the index that it was saved with."""
    import pyarrow.parquet as pq

    options.refuse("a Parquet file", *LAYOUT_OPTIONS, "encoding")
    with _damage_named():
        stored = pq.ParquetFile(pa.BufferReader(file.content))
        _check_stated_size(stored.metadata)
        check_size(_count_list_items(stored), MAX_TYPED_CELLS, "items in lists")
        texts = [field.name for field in stored.schema_arrow if field.type in _TEXT_TYPES]
        table = pq.ParquetFile(pa.BufferReader(file.content), read_dictionary=texts).read()
        # A text is stored once however often it recurs, so the file's own sizes don't show this.
        check_size(sum(_decoded_bytes(table[name]) for name in texts), MAX_BYTES, "bytes once unpacked")
        frame = table.cast(stored.schema_arrow).to_pandas(types_mapper=_nested_as_arrow)
    return Reading(with_labels(frame, options))


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, KeyError, TypeError, UnicodeError, json.JSONDecodeError):
        raise UnreadableError("it is a Parquet file that is damaged, cut short or encrypted.") from None


def _check_stated_size(metadata: "pa.parquet.FileMetaData") -> None:
    groups = [metadata.row_group(position) for position in range(metadata.num_row_groups)]
    n_cells = sum(group.num_rows for group in groups) * metadata.num_columns
    check_size(n_cells, MAX_TYPED_CELLS, "cells")
    check_size(sum(group.total_byte_size for group in groups), MAX_BYTES, "bytes once unpacked")


def _count_list_items(stored: "pa.parquet.ParquetFile") -> int:
    columns = [position for position, column in enumerate(stored.schema) if column.max_repetition_level]
    n_items = 0
    for group in range(stored.num_row_groups) if columns else ():
        # Reading a damaged column raises, whereas asking for its count would abort the process.
        next(stored.iter_batches(1, [group]), None)
        n_items += sum(stored.metadata.row_group(group).column(column).num_values for column in columns)
    return n_items


def _decoded_bytes(column: pa.ChunkedArray) -> int:
    import pyarrow.compute as pc

    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(each, min_count=0).as_py() for each in lengths)


def _nested_as_arrow(stored_type: pa.DataType) -> pd.ArrowDtype | None:
    """Lists, such as a table's attached events, would otherwise become objects."""
    return pd.ArrowDtype(stored_type) if pa.types.is_nested(stored_type) else None
