"""From a review sheet's file, as a spreadsheet program saves it, to its rows of text."""

import csv
import io
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import chardet

from skmedtx._utils._extras import import_extra
from skmedtx.clinical._stored import FilePath
from skmedtx.harmonize._review._layout import EDITABLE, FORMAT_VERSION, SAVED, SAVED_OF_ANY_VERSION

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SEPARATORS = ",;\t|"
_NEEDED = ("source", "label", *EDITABLE, SAVED)
_MOST_BYTES = 100_000_000  # a sheet of 20,000 columns has under a tenth of this

Grid = Sequence[Sequence[Any]]
Cells = dict[str, str]  # by heading
SheetContent = list[tuple[int, Cells]]  # each row, with its number as a spreadsheet shows it
ReviewLike = FilePath | SheetContent  # a saved model holds the content, as the file stays behind


def read_sheet(path: ReviewLike) -> SheetContent:
    """The rows that have any of the needed cells."""
    if isinstance(path, list) and all(isinstance(row, tuple) for row in path):
        return path
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"review must be the path of a sheet from save_review, not a {type(path).__name__}.")
    file = Path(path).expanduser()
    if file.stat().st_size > _MOST_BYTES:
        raise ValueError(f"{path} is over {_MOST_BYTES:,} bytes, which is too large for a review sheet.")
    is_workbook = file.suffix.lower() in _WORKBOOKS
    grids = _sheets(file) if is_workbook else _splittings(file)
    found = [(grid, at) for grid in grids if (at := _header_position(grid, path)) is not None]
    if not found:
        raise ValueError(
            f"{path} is no review sheet: it has no column headed {SAVED!r}. save_review writes that last "
            "column, which is hidden in a workbook and must stay."
        )
    if is_workbook and len(found) > 1:
        raise ValueError(f"{path} has {len(found)} copies of the review sheet. Delete all but one.")
    return _rows(*found[0], path)


def _sheets(file: Path) -> list[Grid]:
    calamine = import_extra("python_calamine", "excel")
    try:
        with calamine.CalamineWorkbook.from_path(file) as book:
            sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names]
            return [sheet.to_python(skip_empty_area=False) for sheet in sheets]
    except calamine.CalamineError as error:
        raise ValueError(f"{file} can't be opened as a workbook: {error}") from None


def _splittings(file: Path) -> Iterator[Grid]:
    """The text, split by each separator that a spreadsheet may have saved it with."""
    content = file.read_bytes()
    encoding = chardet.detect(content, max_bytes=len(content) + 1)["encoding"]
    try:
        text = content.decode(encoding or "utf-8")
        for separator in _SEPARATORS:
            yield list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True))
    except (UnicodeDecodeError, csv.Error):
        raise ValueError(f"{file} can't be read as CSV. Save it as .xlsx, or as CSV in UTF-8.") from None


def _header_position(grid: Grid, path: FilePath) -> int | None:
    for position, row in enumerate(grid):
        for found in filter(None, map(SAVED_OF_ANY_VERSION.fullmatch, map(_heading, row))):
            if int(found[1]) != FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {found[1]}, and this skmedtx reads version "
                    f"{FORMAT_VERSION}. Upgrade skmedtx."
                )
            return position
    return None


def _rows(grid: Grid, header_position: int, path: FilePath) -> SheetContent:
    headings = list(map(_heading, grid[header_position]))
    for name in _NEEDED:
        if headings.count(name) != 1:
            raise ValueError(f"{path} must have one column headed {name!r}, and has {headings.count(name)}.")
    positions = {name: headings.index(name) for name in (*_NEEDED, "suggestion") if name in headings}
    rows = []
    for number, row in enumerate(grid[header_position + 1 :], start=header_position + 2):
        cells = {name: _text(row[at]) if at < len(row) else "" for name, at in positions.items()}
        if any(cells.values()) and _heading(cells[SAVED]) != SAVED:
            rows.append((number, cells))
    return rows


def _heading(cell: object) -> str:
    return " ".join(str(cell).replace("_", " ").casefold().split())


def _text(cell: object) -> str:
    """A cell as it was typed, without the apostrophe that keeps it text in a CSV file."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return str(cell).strip().removeprefix("'").strip()
