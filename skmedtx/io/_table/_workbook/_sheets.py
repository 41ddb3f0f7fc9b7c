"""Opening a workbook, and loading the sheet that holds its table."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, cast

from skmedtx._utils._extras import import_extra
from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._files import MAX_RATIO, UnreadableError, check_unpacked_size
from skmedtx.io._table._cells import Cell
from skmedtx.io._table._records import MAX_BYTES
from skmedtx.io._table._workbook._display import foreseen_extent, read_display
from skmedtx.io._table._workbook._formats import Area, NumberFormat

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

MAX_CELLS = 100_000_000  # calamine's own limit
_CELLS_AT_ANY_RATIO = 5_000_000  # to the size of the file
_SIGNS_OF_DAMAGE = (zipfile.BadZipFile, zlib.error, SyntaxError, OSError, EOFError, NotImplementedError)
_STRAY_CELL = "Delete any stray cell that is far from the table."


class Sheet(NamedTuple):
    """A sheet's used range."""

    rows: list[list[Cell]]  # all of one length, with "" for an empty cell
    first_line: int  # the number of its first row, as a spreadsheet program shows it
    merges: list[Area]  # with positions in `rows`
    uncalculated: list[int]  # the row of each formula with no result, which may be past the last


def load_sheet(content: bytes, sheet: str | int | None) -> Sheet:
    """The sheet of that name or position, or else the only visible one that holds a table."""
    with _opened(content) as book:
        loaded = (
            _only_table(book, content) if sheet is None else _load(book, _sheet_name(book, sheet), content)
        )
        return _as_sheet(loaded, content)


def load_visible_sheets(content: bytes) -> list[Sheet]:
    """Every visible sheet that holds anything."""
    with _opened(content) as book:
        return [_as_sheet(loaded, content) for loaded in _filled_sheets(book, content)]


@contextmanager
def _opened(content: bytes) -> Iterator["CalamineWorkbook"]:
    calamine = import_extra("python_calamine", "excel")
    try:
        if zipfile.is_zipfile(io.BytesIO(content)):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                check_unpacked_size(archive, MAX_BYTES)
        yield calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    except BaseException as error:
        has_panicked = type(error).__name__ == "PanicException"  # calamine's, which can't be imported
        if not (has_panicked or isinstance(error, (calamine.CalamineError, *_SIGNS_OF_DAMAGE))):
            raise
        too_large = f"has a used range of over {MAX_CELLS:,} cells, which is the limit for a sheet"
        if "limit exceeded" in str(error):  # which calamine does not say of .xls and .ods files
            raise UnreadableError(f"it {too_large}. {_STRAY_CELL}") from None
        raise UnreadableError(
            f"it is damaged, protected by a password or not a spreadsheet, or {too_large}."
        ) from None


def _as_sheet(loaded: "CalamineSheet", content: bytes) -> Sheet:
    """The sheet, with each number as it is shown: 45 for 45%, 007, or 7 kg."""
    from python_calamine import MergedCellsNotLoaded, MergedCellsNotSupported

    _check_extent(loaded.height * loaded.width, content)
    rows = cast(list[list[Cell]], loaded.to_python())
    top, left = loaded.start or (0, 0)
    if not rows:
        raise UnreadableError("it is empty.")
    display = read_display(content, loaded.name, loaded.end or (0, 0))
    try:
        areas = loaded.merged_cell_ranges
    except (MergedCellsNotSupported, MergedCellsNotLoaded):
        areas = display.merges
    height, width = loaded.height, loaded.width
    shown = cache(NumberFormat.shown)
    for (row, column), number_format in display.formats.items():
        if 0 <= row - top < height and 0 <= column - left < width:
            cells = rows[row - top]
            if type(cells[column - left]) in (int, float):
                cells[column - left] = shown(number_format, cells[column - left])
    moved = (((first[0] - top, first[1] - left), (last[0] - top, last[1] - left)) for first, last in areas)
    merges = [area for area in moved if 0 <= area[0][0] < height and 0 <= area[0][1] < width]
    return Sheet(rows, top + 1, merges, [row - top for row, _ in display.uncalculated])


def _most_cells(content: bytes) -> int:
    """A sheet is a full grid in memory, so one stray cell far from the table could exhaust that."""
    return max(_CELLS_AT_ANY_RATIO, MAX_RATIO * len(content))


def _check_extent(n_cells: int, content: bytes) -> None:
    if n_cells > _most_cells(content):
        raise UnreadableError(f"its used range of {n_cells:,} cells is nearly empty. {_STRAY_CELL}")


def _load(book: "CalamineWorkbook", name: str, content: bytes) -> "CalamineSheet":
    from python_calamine import MergedCellsNotSupported

    # calamine would set the whole grid aside first.
    _check_extent(foreseen_extent(content, name, _most_cells(content)), content)
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_name(book: "CalamineWorkbook", sheet: str | int) -> str:
    names = book.sheet_names
    if sheet not in names and sheet not in range(len(names)):
        raise UnreadableError(f"it has no sheet {sheet!r}. Its sheets are {names}.")
    if isinstance(sheet, str):
        return sheet
    return names[sheet]


def _filled_sheets(book: "CalamineWorkbook", content: bytes) -> list["CalamineSheet"]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    visible = [
        _load(book, about.name, content)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    ]
    filled = [sheet for sheet in visible if sheet.height]
    if not filled:
        raise UnreadableError("it is empty.")
    return filled


def _only_table(book: "CalamineWorkbook", content: bytes) -> "CalamineSheet":
    """The one visible sheet with a table. A single row or column counts only if no sheet has more."""
    filled = _filled_sheets(book, content)
    tables = [sheet for sheet in filled if min(sheet.height, sheet.width) > 1] or filled
    if len(tables) > 1:
        names = [table.name for table in tables]
        raise AmbiguousDataError(
            f"sheets {names} each hold a table. Choose one, as in sheet={names[0]!r}.", {"sheet": names[0]}
        )
    return tables[0]
