"""Reading a table from a spreadsheet."""

import re

import numpy as np

from skmedtx.io._files import File, UnreadableError, check_size
from skmedtx.io._table._cells import Cell, Shown, as_typed, tidy_cell
from skmedtx.io._table._footer import find_footer, tail_size
from skmedtx.io._table._frame import read_columns
from skmedtx.io._table._header import Head, find_header, head_size
from skmedtx.io._table._records import Options, Reading
from skmedtx.io._table._rows import Row
from skmedtx.io._table._workbook._sheets import Sheet, load_sheet


def read_workbook(file: File, options: Options) -> Reading:
    """Read one sheet of an Excel or OpenDocument file."""
    sheet = load_sheet(file.content, options.sheet)
    head_rows = list(map(as_text_row, sheet.rows[: head_size(options)]))
    head = Head(head_rows, range(sheet.first_line, sheet.first_line + len(head_rows)), _merged_widths(sheet))
    labels, data_start = find_header(head, options)
    width = len(sheet.rows[0])
    if len(labels) != width:
        raise UnreadableError(f"it has {width} columns, and names= has {len(labels)}.")

    _fill_merged_cells(sheet, data_start)
    rows = sheet.rows[data_start:]
    tail = list(map(as_text_row, rows[-tail_size(options) :]))
    footer = find_footer(tail, head.rows[data_start:], labels, options)
    rows = rows[: len(rows) - footer.n_rows]
    check_calculated(sheet, range(data_start - 1, data_start + len(rows)))
    columns = map(_without_labelled_unit, _as_columns(rows, width), labels)
    headings = [row - data_start for row in _merged_rows(sheet) if 0 <= row - data_start < len(rows)]
    reading = read_columns(list(columns), labels, options, merged_rows=headings)
    return Reading(reading.table, footer.warnings + reading.warnings)


def check_calculated(sheet: Sheet, rows: range) -> None:
    """Refuse formulas with no result in these rows, or below all others. Scripts save formulas so."""
    lines = [sheet.first_line + row for row in sheet.uncalculated if row in rows or row >= len(sheet.rows)]
    if lines:
        raise UnreadableError(
            f"{len(lines)} of its formulas were never calculated, the first in row {lines[0]}. "
            "Open it in a spreadsheet program, calculate it, and save it."
        )


def _without_labelled_unit(column: np.ndarray, label: str) -> np.ndarray:
    """Plain numbers in place of those whose format only repeats the unit in their label."""
    words = re.split(r"[\s_,()\[\]]+", label)
    if len(words) > 1 and Shown in map(type, column.tolist()):
        for row, cell in enumerate(column):
            if isinstance(cell, Shown) and not cell.before and cell.after.strip() in words:
                column[row] = cell.number
    return column


def _merged_rows(sheet: Sheet) -> set[int]:
    """The rows that are one filled cell merged across the table."""
    last = len(sheet.rows[0]) - 1
    return {
        top
        for (top, left), (bottom, right) in sheet.merges
        if top == bottom and left == 0 < right and right >= last and sheet.rows[top][0]
    }


def _merged_widths(sheet: Sheet) -> dict[int, dict[int, int]]:
    """For each row, how many columns its merged cells span."""
    widths: dict[int, dict[int, int]] = {}
    for (row, first), (_, last) in sheet.merges:
        if last > first:
            widths.setdefault(row, {})[first] = last - first + 1
    return widths


def _fill_merged_cells(sheet: Sheet, data_start: int) -> None:
    """Give a cell that is merged downwards to each of its rows that holds anything else."""
    n_cells = len(sheet.rows) * len(sheet.rows[0])  # only a damaged file's merges overlap, and so cover more
    areas = [(top, min(bottom + 1, len(sheet.rows)), column) for (top, column), (bottom, _) in sheet.merges]
    check_size(sum(end - top for top, end, _ in areas), n_cells, "merged cells")
    is_filled = [row.count("") < len(row) for row in sheet.rows] if areas else []
    for top, end, column in areas:
        for row in range(top + 1, end):
            if top >= data_start and is_filled[row]:
                sheet.rows[row][column] = sheet.rows[top][column]


def as_text_row(cells: list[Cell]) -> Row:
    """A row as a text file would hold it."""
    return [tidy_cell(str(as_typed(cell))) for cell in cells]


def _as_columns(rows: list[list[Cell]], width: int) -> list[np.ndarray]:
    """The cells as objects, with None where they are empty or were cleared with the space bar."""
    cells = np.array(rows, object).reshape(len(rows), width)
    cells[(cells == "") | (cells == " ")] = None
    return list(cells.T)
