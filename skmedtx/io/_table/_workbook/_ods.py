"""The number formats, merged cells and formulas with no result of an .ods sheet.

Each cell stores the text that it shows, so its format is read from that.
"""

import html
import re
from collections.abc import Iterator
from itertools import product

from skmedtx.clinical._parsing._digits import split_number
from skmedtx.io._table._cells import is_number
from skmedtx.io._table._workbook._formats import Display, NumberFormat, Position, read_format

CONTENT_PART = "content.xml"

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
    re.compile(r'office:value-type="float"[^<>]*+>\s*+<text:p>(?!-?(?:[1-9]\d*+|0)(?:[.,]\d++)*+<)'),
    re.compile(r'table:formula="[^"]*+"(?![^<>]*value-type)'),
)


def read_ods(content: bytes, sheet: str, last_cell: Position) -> Display:
    """How a sheet is shown."""
    xml = content.decode("utf-8", "replace")
    start = next(table.end() for table in _TABLE.finditer(xml) if html.unescape(table["name"]) == sheet)
    table = xml[start : xml.find("</table:table>", start)]
    signs = [sign for sign in _SIGNS if sign.search(table)]
    display = Display({}, [], [])
    if not signs:
        return display
    for rows, row in _positioned(_ROW.split(table)[1:], _ROWS_REPEATED, last_cell[0]):
        if any(sign.search(row) for sign in signs):
            for columns, cell in _positioned(_CELL.split(row)[1:], _COLUMNS_REPEATED, last_cell[1]):
                if any(sign.search(cell) for sign in signs):
                    _add_cell(display, cell, rows, columns)
    return display


def _positioned(elements: list[str], repeats: re.Pattern[str], last: int) -> Iterator[tuple[range, str]]:
    """Each row or cell with the positions that it stands for, since like ones are stored once."""
    start = 0
    for element in elements:
        if start > last:
            return
        end = start + _count(repeats, element)
        yield range(start, min(end, last + 1)), element
        start = end


def _count(attribute: re.Pattern[str], element: str) -> int:
    match = attribute.search(element)
    return int(match[1]) if match else 1


def _add_cell(display: Display, cell: str, rows: range, columns: range) -> None:
    first = (rows.start, columns.start)
    height, width = _count(_ROWS_SPANNED, cell), _count(_COLUMNS_SPANNED, cell)
    if height * width > 1:
        display.merges.append((first, (rows.start + height - 1, columns.start + width - 1)))
    if "table:formula=" in cell and "value-type=" not in cell and "<text:p" not in cell:
        display.uncalculated.append(first)
    number_format = _format_of(cell)
    if number_format:
        display.formats.update(dict.fromkeys(product(rows, columns), number_format))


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
