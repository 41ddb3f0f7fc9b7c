"""Cutting delimited text into rows and cells, with each row's line number.

This is far slower than Arrow, so it reads only the first and last rows, and files that seem uneven.
"""

import csv
import re
from collections.abc import Iterator
from typing import NamedTuple

from skmedtx.io._files import UnreadableError

_LONG_CELL = 1_000  # characters, which are enough to show a table's layout
QUOTED_CELL = r' *+"(?>(?:[^"]++|"")*)"'


class Record(NamedTuple):
    """A row of a text, which spans several lines if a quoted cell does."""

    line: int  # on which it starts, counted from 1
    offset: int  # of its first character
    cells: list[str]
    text: str


def split_records(text: str, sep: str, first_line: int = 1) -> Iterator[Record]:
    """Each row in turn. Raises on reaching a quotation mark that is not properly closed."""
    escaped = re.escape(sep)
    cell = f"(?>(?:{QUOTED_CELL})?)[^{escaped}\n]*+"
    quoted_row = re.compile(f"{cell}(?:{escaped}{cell})*")
    line, start = first_line, 0
    while start < len(text):
        end = text.find("\n", start)
        row = text[start:] if end < 0 else text[start:end]
        if '"' in row and (match := quoted_row.match(text, start)):
            row = match[0]
        yield Record(line, start, _checked_cells(row, sep, line), row)
        line += row.count("\n") + 1
        start += len(row) + 1


def _checked_cells(row: str, sep: str, line: int) -> list[str]:
    """A stray quotation mark would swallow the rows after it."""
    may_have_stray_quote = "\n" in row or _has_open_quote(row)
    try:
        return split_cells(row.rstrip(" ") if may_have_stray_quote else row, sep, strict=may_have_stray_quote)
    except csv.Error:
        raise UnreadableError(f"a quotation mark on line {line} is never properly closed.") from None


def split_cells(row: str, sep: str, *, strict: bool = False) -> list[str]:
    """A row's cells, of which very long ones may be cut short. With `strict`, a misplaced quote raises."""
    if '"' not in row:
        return row.split(sep)
    if len(row) > csv.field_size_limit():  # raising that limit would raise it for the whole process
        row = _shorten_cells(row, sep)
    return next(csv.reader([row], delimiter=sep, skipinitialspace=True, strict=strict), [])


def _shorten_cells(row: str, sep: str) -> str:
    escaped = re.escape(sep)
    at_cell_start = f"(?<![^{escaped}])"
    row = re.sub(at_cell_start + QUOTED_CELL, _shorten_quoted, row)
    return re.sub(f'[^{escaped}"]+', lambda unquoted: unquoted[0][:_LONG_CELL], row)


def _shorten_quoted(cell: re.Match[str]) -> str:
    if len(cell[0]) <= _LONG_CELL:
        return cell[0]
    start = cell[0][:_LONG_CELL].replace('"', "")
    return f'"{start}"'


def last_lines(text: str, start: int, count: int) -> list[str]:
    """Up to `count` of the last lines after the offset `start`, as far back as each is a whole row."""
    lines: list[str] = []
    end = len(text)
    while end >= start and len(lines) < count:
        line_break = text.rfind("\n", 0, end)
        line = text[line_break + 1 : end]
        if _has_open_quote(line):
            break
        lines.append(line)
        end = line_break
    return lines[::-1]


def _has_open_quote(line: str) -> bool:
    return line.count('"') % 2 == 1
