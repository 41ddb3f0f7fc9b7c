"""Reading a table from a file of delimited text."""

import re
from itertools import islice

from skmedtx.io._files import File, UnreadableError, decode_text
from skmedtx.io._table._cells import tidy_cell
from skmedtx.io._table._delimited._parser import Body, parse_columns
from skmedtx.io._table._delimited._separator import find_separator
from skmedtx.io._table._delimited._splitting import last_lines, split_cells, split_records
from skmedtx.io._table._footer import find_footer, tail_size
from skmedtx.io._table._frame import read_columns
from skmedtx.io._table._header import Head, find_header, head_size
from skmedtx.io._table._records import Options, Reading
from skmedtx.io._table._rows import Row

# Some exports pad with NULs. Joined ones hold each part's byte-order mark and its DOS end mark.
_INVISIBLE = ("\0", "\ufeff", "\x1a")
_OTHER_FORMATS = re.compile(r'\s{0,100}(?:<(?:[!?]|html|table)|\[?\s{0,100}\{\s*"|\{\\rtf|%PDF)', re.I)
_SEPARATOR_HINT = re.compile(r'"?sep=(.)"?(?=\n)')  # a first line that some programs write for Excel
_USUAL_MARKS = {",": "."}  # by separator. Those who write decimal commas separate cells with something else.


def read_delimited(file: File, options: Options) -> Reading:
    """Read a CSV file, or one with any other separator."""
    if options.sheet is not None:
        raise UnreadableError("it is a text file, which has no sheets.")
    decoded = decode_text(file.content, options.encoding)
    text, sep = prepare_text(decoded.text, options.sep)
    reading = _read_table(text, sep, options)
    return Reading(reading.table, (*decoded.doubts(file.path.name), *reading.warnings))


def prepare_text(text: str, stated_sep: str | None) -> tuple[str, str]:
    """The text with nothing but rows in it, each still on its own line, and its separator."""
    for character in _INVISIBLE:
        if character in text:  # which is far faster than replacing nothing
            text = text.replace(character, "")
    if _OTHER_FORMATS.match(text):
        raise UnreadableError("it is a web page, a document or JSON, not a table. Save it as CSV or .xlsx.")
    sep = stated_sep
    hint = _SEPARATOR_HINT.match(text)
    if hint:
        sep = sep or hint[1]
        text = text[hint.end() :]
    sep = sep or find_separator(text)
    if sep == " ":
        text = re.sub("  +", " ", text)
        text = re.sub("(?m)^ | $", "", text)
    return text, sep


def _read_table(text: str, sep: str, options: Options) -> Reading:
    records = list(islice(split_records(text, sep), head_size(options)))
    head = Head([tidy_row(record.cells) for record in records], [record.line for record in records])
    labels, data_start = find_header(head, options)
    first_rows = head.rows[data_start:]
    if not any(map(any, first_rows)):
        raise UnreadableError("it has labels but no rows.")

    first_record = records[data_start]
    tail_lines = last_lines(text, first_record.offset, tail_size(options))
    tail = [tidy_row(split_cells(line, sep)) for line in tail_lines]
    footer = find_footer(tail, first_rows, labels, options)
    footer_length = sum(len(line) + 1 for line in tail_lines[len(tail_lines) - footer.n_rows :])
    body = Body(text[first_record.offset : len(text) - footer_length], first_record.line, sep)

    columns = parse_columns(body, labels, next(filter(any, first_rows)), options)
    reading = read_columns(columns, labels, options, _USUAL_MARKS.get(sep))
    return Reading(reading.table, footer.warnings + reading.warnings)


def tidy_row(cells: list[str]) -> Row:
    """Each cell without padding, and in plain characters."""
    return list(map(str.strip if "".join(cells).isascii() else tidy_cell, cells))
