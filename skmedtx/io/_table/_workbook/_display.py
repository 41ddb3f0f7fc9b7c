"""What calamine doesn't give of a sheet, from each kind of workbook."""

import io
import struct
import zipfile
from contextlib import suppress
from itertools import product

from skmedtx._utils._extras import import_extra
from skmedtx.io._files import UnreadableError
from skmedtx.io._table._workbook import _ods, _xlsb, _xlsx
from skmedtx.io._table._workbook._formats import Display, Position, formats_by_style

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how an .xls file starts
_SIGNS_OF_DAMAGE = (LookupError, StopIteration, ValueError, AssertionError, struct.error)
_UNKNOWN_FORMATS = "its number formats are damaged, so 45% can't be told from 0.45. Save it again as .xlsx."


def read_display(content: bytes, sheet: str, last_cell: Position) -> Display:
    """How a sheet is shown."""
    try:
        if content.startswith(_COMPOUND_FILE):
            return _read_xls(content, sheet)
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if _xlsb.WORKBOOK_PART in archive.namelist():
                return _xlsb.read_xlsb(archive, sheet)
            if _ods.CONTENT_PART in archive.namelist():
                return _ods.read_ods(archive.read(_ods.CONTENT_PART), sheet, last_cell)
            return _xlsx.read_xlsx(archive, sheet)
    except _SIGNS_OF_DAMAGE:
        raise UnreadableError(_UNKNOWN_FORMATS) from None


def foreseen_extent(content: bytes, sheet: str, most_cells: int) -> int:
    """The cells in an .xlsx sheet's used range, if it says that they are over `most_cells`. Otherwise 0."""
    with suppress(zipfile.BadZipFile, *_SIGNS_OF_DAMAGE), zipfile.ZipFile(io.BytesIO(content)) as archive:
        if _xlsx.stated_extent(archive, sheet) > most_cells:
            return _xlsx.used_extent(archive, sheet)
    return 0


def _read_xls(content: bytes, sheet: str) -> Display:
    xlrd = import_extra("xlrd", "excel")
    try:
        book = xlrd.open_workbook(
            file_contents=content,
            formatting_info=True,
            on_demand=True,
            logfile=io.StringIO(),
            ignore_workbook_corruption=True,  # a flaw of many exports' containers, which Excel overlooks
        )
        codes = {key: each.format_str or "" for key, each in book.format_map.items()}
        formats = formats_by_style([style.format_key for style in book.xf_list], codes)
        # Every workbook has a named style for percentages. Reading the cells again is slow.
        if all(book.xf_list[style].is_style for style in formats):
            return Display({}, [], [])
        cells = book.sheet_by_name(sheet)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError):
        raise UnreadableError(_UNKNOWN_FORMATS) from None
    positions = product(range(cells.nrows), range(cells.ncols))
    styles = ((position, cells.cell_xf_index(*position)) for position in positions)
    return Display({position: formats[style] for position, style in styles if style in formats}, [], [])
