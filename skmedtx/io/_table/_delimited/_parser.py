"""Cutting the rows between a header and a footer into columns of text, with Arrow's CSV reader."""

import re
from typing import NamedTuple

import pyarrow as pa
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
    body = body._replace(text=_without_spaces_before_quotes(body.text, body.sep))
    # A separator at the end of each row adds a column that is empty.
    width = len(labels) + (len(first_row) > len(labels))
    try:
        columns = _read_csv(body.text, body.sep, width, _BLOCK_BYTES)
    except pa.ArrowInvalid:
        columns = []
    if columns and _is_surely_even(columns, body.text, len(labels)):
        return columns[: len(labels)]
    even = _even_text(body, labels, options)
    try:
        return _read_csv(even, body.sep, len(labels), _MOST_BLOCK_BYTES)
    except pa.ArrowInvalid:
        raise UnreadableError("its quotation marks or separators are out of order.") from None


def _without_spaces_before_quotes(text: str, sep: str) -> str:
    """Arrow takes a cell for a quoted one only if the quotation mark comes first."""
    if '"' not in text or ' "' not in text:  # one character is far faster to find than two
        return text
    return re.sub(f"(?<![^{re.escape(sep)}\n]){QUOTED_CELL}", lambda cell: cell[0].lstrip(" "), text)


def _read_csv(text: str, sep: str, width: int, block_bytes: int) -> list[pa.Array]:
    names = list(map(str, range(width)))
    content = text.encode()
    chunked = csv.read_csv(
        pa.py_buffer(content),
        csv.ReadOptions(
            column_names=names,
            block_size=min(block_bytes, len(content) + 1),
            use_threads=len(content) > block_bytes,
        ),
        csv.ParseOptions(delimiter=sep, newlines_in_values='"' in text),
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


def _is_surely_even(columns: list[pa.Array], text: str, n_labels: int) -> bool:
    """A quick proof that each row is one line, and that none has a cell past the labels."""
    if any(column.null_count < len(column) for column in columns[n_labels:]):
        return False
    if '"' not in text:
        return True
    last_line = text[text.rfind("\n") + 1 :]
    return text.count("\n") + 1 == len(columns[0]) and last_line.count('"') % 2 == 0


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
