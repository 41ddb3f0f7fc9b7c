"""The number formats and merged cells of an .xlsb file, which no library gives.

Its parts are runs of records, whose numbers and layouts are those of Microsoft's [MS-XLSB].
"""

import struct
import zipfile
from collections.abc import Iterator

from skmedtx.io._table._workbook._formats import Display, NumberFormat, formats_by_style
from skmedtx.io._table._workbook._xlsx import linked_part

WORKBOOK_PART = "xl/workbook.bin"
_STYLES_PART = "xl/styles.bin"

_ROW, _FORMAT, _STYLE, _SHEET, _MERGE, _START_OF_CELL_STYLES = 0, 44, 47, 156, 176, 617
_NUMBER_CELLS = (2, 5, 9)  # a short number, a float and a formula's result
_BITS_IN_A_BYTE = 7  # of a record's number or size; the eighth says that another byte follows
_MORE_FOLLOWS = 1 << _BITS_IN_A_BYTE
_STYLE_BITS = 0xFFFFFF
_LENGTH = struct.Struct("<I")
_BEFORE_SHEET_ID = 8  # bytes
_BEFORE_FORMAT_CODE = 2


def read_xlsb(archive: zipfile.ZipFile, sheet: str) -> Display:
    """How a sheet is shown."""
    styles = _read_styles(archive)
    display = Display({}, [], [])
    row = 0
    for kind, data in _records(archive.read(_sheet_part(archive, sheet))):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", data)
        elif styles and kind in _NUMBER_CELLS:
            column, style = struct.unpack_from("<II", data)
            if style & _STYLE_BITS in styles:
                display.formats[row, column] = styles[style & _STYLE_BITS]
        elif kind == _MERGE:
            top, bottom, left, right = struct.unpack_from("<IIII", data)
            display.merges.append(((top, left), (bottom, right)))
    return display


def _read_styles(archive: zipfile.ZipFile) -> dict[int, NumberFormat]:
    if _STYLES_PART not in archive.namelist():
        return {}
    format_ids: list[int] = []
    codes = {}
    for kind, data in _records(archive.read(_STYLES_PART)):
        if kind == _FORMAT:
            codes[struct.unpack_from("<H", data)[0]] = _text(data, _BEFORE_FORMAT_CODE)[0]
        elif kind == _START_OF_CELL_STYLES:  # those before it are named styles, which no cell refers to
            format_ids.clear()
        elif kind == _STYLE:
            format_ids.append(struct.unpack_from("<2xH", data)[0])
    return formats_by_style(format_ids, codes)


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    links = {}
    for kind, data in _records(archive.read(WORKBOOK_PART)):
        if kind == _SHEET:
            link, end = _text(data, _BEFORE_SHEET_ID)
            links[_text(data, end)[0]] = link
    return linked_part(archive, WORKBOOK_PART, links[name])


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record's number and data."""
    position = 0
    while position < len(part):
        kind, position = _number(part, position)
        size, position = _number(part, position)
        yield kind, part[position : position + size]
        position += size


def _number(part: bytes, start: int) -> tuple[int, int]:
    """A number of up to four bytes, and the position after it."""
    if part[start] < _MORE_FOLLOWS:
        return part[start], start + 1
    number = 0
    for place, byte in enumerate(part[start : start + _LENGTH.size]):
        number |= (byte % _MORE_FOLLOWS) << (place * _BITS_IN_A_BYTE)
        if byte < _MORE_FOLLOWS:
            break
    return number, start + place + 1


def _text(data: bytes, start: int) -> tuple[str, int]:
    """A text after its length, and the position after it."""
    first = start + _LENGTH.size
    end = first + 2 * _LENGTH.unpack_from(data, start)[0]
    return data[first:end].decode("utf-16-le", "replace"), end
