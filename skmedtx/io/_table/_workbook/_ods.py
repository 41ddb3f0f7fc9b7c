"""The number formats, merged cells and formulas with no result of an .ods sheet.

Each cell stores the text that it shows, so its format is read from that.
"""

import html
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from skmedtx.clinical._parsing._digits import split_number
from skmedtx.io._table._cells import is_number
from skmedtx.io._table._workbook._formats import Display, NumberFormat, Position, read_format

CONTENT_PART = "content.xml"

_CELLS_REMEMBERED = 2**16  # most of a table's cells recur
_TABLE = re.compile(r'<table:table\s[^<>]*?table:name="(?P<name>[^"]*)"')
_ROW = re.compile(r"<table:table-row(?=[\s/>])")
_CELL = re.compile(r"<table:(?:covered-)?table-cell")
_COUNT = r'number-{}="(\d{{1,9}})"'
_ROWS_REPEATED, _COLUMNS_REPEATED, _ROWS_SPANNED, _COLUMNS_SPANNED = (
    re.compile(_COUNT.format(name))
    for name in ("rows-repeated", "columns-repeated", "rows-spanned", "columns-spanned")
)
_SHOWN = re.compile(r"<text:p>(?P<text>[^<]{1,100})</text:p>")
# What makes a cell worth a look. Each starts with a fixed text, which is fast to find.
_SIGNS = (
    re.compile(r"-spanned="),
    re.compile(r'office:value-type="percentage"'),
    re.compile(r'office:value-type="float"[^<>]*+>\s*+<text:p>(?!-?(?:[1-9]\d*+|0)(?:[.,]\d++)*<)'),
    re.compile(r'table:formula="[^"]*+"(?![^<>]*value-type)'),
)


class _Look(NamedTuple):
    """What a cell's value does not say of it."""

    height: int
    width: int
    is_uncalculated: bool
    number_format: NumberFormat | None


class _Cell(NamedTuple):
    n_repeats: int
    look: _Look | None  # None for most cells


def read_ods(content: bytes, sheet: str, last_cell: Position) -> Display:
    """How a sheet is shown."""
    xml = content.decode("utf-8", "replace")
    start = next(table.end() for table in _TABLE.finditer(xml) if html.unescape(table["name"]) == sheet)
    table = xml[start : xml.find("</table:table>", start)]
    display = Display({}, [], [])
    signs = [sign for sign in _SIGNS if sign.search(table)]
    read_cell = lru_cache(_CELLS_REMEMBERED)(_read_cell)
    top = 0
    for row in _ROW.split(table)[1:] if signs else ():
        if top > last_cell[0]:
            break
        bottom = top + _count(_ROWS_REPEATED, row)
        if any(sign.search(row) for sign in signs):
            rows = range(top, min(bottom, last_cell[0] + 1))
            _add_cells(display, map(read_cell, _CELL.split(row)[1:]), rows, last_cell[1])
        top = bottom
    return display


def _add_cells(display: Display, cells: Iterable[_Cell], rows: range, last_column: int) -> None:
    """Note what a row's cells show. Like rows are stored once, and so are like cells."""
    left = 0
    for n_repeats, look in cells:
        if left > last_column:
            return
        if look:
            first = (rows.start, left)
            if look.height * look.width > 1:
                display.merges.append((first, (rows.start + look.height - 1, left + look.width - 1)))
            if look.is_uncalculated:
                display.uncalculated.append(first)
            if look.number_format:
                for position in product(rows, range(left, min(left + n_repeats, last_column + 1))):
                    display.formats[position] = look.number_format
        left += n_repeats


def _read_cell(xml: str) -> _Cell:
    n_repeats = _count(_COLUMNS_REPEATED, xml)
    if not any(sign.search(xml) for sign in _SIGNS):
        return _Cell(n_repeats, None)
    is_uncalculated = "table:formula=" in xml and "value-type=" not in xml and "<text:p" not in xml
    height, width = _count(_ROWS_SPANNED, xml), _count(_COLUMNS_SPANNED, xml)
    return _Cell(n_repeats, _Look(height, width, is_uncalculated, _format_of(xml)))


def _count(attribute: re.Pattern[str], element: str) -> int:
    match = attribute.search(element)
    return int(match[1]) if match else 1


def _format_of(cell: str) -> NumberFormat | None:
    if 'value-type="percentage"' in cell:
        return NumberFormat(is_percentage=True)
    shown = _SHOWN.search(cell)
    if shown is None or 'value-type="float"' not in cell:
        return None
    text = html.unescape(shown["text"]).replace('"', "")
    parts = split_number(text)
    if is_number(text):
        return None
    as_quantity = parts and read_format(f'"{parts.before}"0"{parts.after}"')
    return as_quantity or read_format(re.sub(r"(\D+)", r'"\1"', re.sub(r"\d", "0", text)))
