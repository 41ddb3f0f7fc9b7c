"""Cutting the rows between a header and a footer into columns of text, with Arrow's CSV reader."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._files import UnreadableError
from skmedtx.io._table._arrays import TEXT
from skmedtx.io._table._delimited._splitting import QUOTED_CELL, split_records
from skmedtx.io._table._records import Options

_BLOCK_BYTES = 2**22  # that one thread parses at a time
_MOST_BLOCK_BYTES = 2**31 - 1


class Body(NamedTuple):
    """The text between the header and the footer."""

    text: str
    first_line: int
    sep: str


def parse_columns(body: Body, labels: list[str], first_row: list[str], options: Options) -> list[pa.Array]:
    """Each column's exact text. Raises unless each row has a cell for each label.

    Arrow refuses an uneven row without saying where it is, and lets a stray quotation mark swallow the rows
    after it. Whenever either may have happened, the rows are split one by one.
    """
    content = body.text.encode()
    if not _has_sound_quotes(content, body.sep):
        body = body._replace(text=_without_spaces_before_quotes(body.text, body.sep))
    else:
        # A separator at the end of each row adds a column that is empty.
        width = len(labels) + (len(first_row) > len(labels))
        with suppress(pa.ArrowInvalid):
            columns = _read_csv(content, body.sep, width, _BLOCK_BYTES)
            if all(column.null_count == len(column) for column in columns[len(labels) :]):
                return columns[: len(labels)]
    even = _even_text(body, labels, options).encode()
    try:
        return _read_csv(even, body.sep, len(labels), _MOST_BLOCK_BYTES)
    except pa.ArrowInvalid:
        raise UnreadableError("its quotation marks or separators are out of order.") from None


def _has_sound_quotes(content: bytes, sep: str) -> bool:
    """Whether each cell that starts with a quotation mark has it first, and ends with its pair."""
    if b'"' not in content:
        return True
    end = rf"\x{ord(sep):02x}\n"
    cell = f'(?:"(?:[^"]|"")*"|{"" if sep == " " else " *"}(?:[^" {end}][^{end}]*)?)'
    bounds = pa.py_buffer(np.array([0, len(content)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, bounds, pa.py_buffer(content)])
    return pc.match_substring_regex(whole, f"^{cell}(?:[{end}]{cell})*$")[0].as_py()


def _without_spaces_before_quotes(text: str, sep: str) -> str:
    """Arrow takes a cell for a quoted one only if the quotation mark comes first."""
    return re.sub(f"(?<![^{re.escape(sep)}\n]){QUOTED_CELL}", lambda cell: cell[0].lstrip(" "), text)


def _read_csv(content: bytes, sep: str, width: int, block_bytes: int) -> list[pa.Array]:
    names = list(map(str, range(width)))
    chunked = csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(
            column_names=names,
            block_size=min(block_bytes, len(content) + 1),
            use_threads=len(content) > block_bytes,
        ),
        csv.ParseOptions(delimiter=sep, newlines_in_values=b'"' in content),
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, TEXT),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    ).columns
    columns = []
    while chunked:  # each one's memory is freed for the next
        column = chunked.pop()
        columns.append(column.chunk(0) if column.num_chunks == 1 else column.combine_chunks())
    return columns[::-1]


def _even_text(body: Body, labels: list[str], options: Options) -> str:
    """The text with a cell for each label in each row. Raises for the first row that does not fit them."""
    n_needed = max(position + 1 for position, label in enumerate(labels) if label)
    if options.short_rows == "pad":
        n_needed = 0
    rows = []
    for line, _, cells, row in split_records(body.text, body.sep, body.first_line):
        if len(cells) > len(labels):
            if _holds_text(cells[len(labels) :]):
                raise UnreadableError(
                    f"line {line} has {len(cells)} cells, and there are {len(labels)} labels. "
                    f"Quote cells that hold {body.sep!r}, or pass the right sep= or names=."
                )
            row = row.rsplit(body.sep, len(cells) - len(labels))[0]
        elif len(cells) < len(labels):
            if not _holds_text(cells):
                continue
            if len(cells) < n_needed:
                raise AmbiguousDataError(
                    f"line {line} has {len(cells)} cells, and there are {len(labels)} labels. "
                    'If only empty cells at the ends of rows were left off, pass short_rows="pad".',
                    {"short_rows": "pad"},
                )
            row += body.sep * (len(labels) - len(cells))
        rows.append(row)
    if not any(rows):
        raise UnreadableError("it has labels but no rows.")
    return "\n".join(rows) + "\n"


def _holds_text(cells: list[str]) -> bool:
    return bool("".join(cells).strip())
