"""A dictionary's rows, as text."""

import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

from skmedtx.clinical._labels._words import label_words, stems
from skmedtx.exceptions import DoubtWarning
from skmedtx.io._files import File, UnreadableError, check_size, decode_text
from skmedtx.io._opening import kind_of
from skmedtx.io._table._delimited._reader import prepare_text, tidy_row
from skmedtx.io._table._delimited._splitting import split_records
from skmedtx.io._table._workbook._reader import as_text_row, check_calculated
from skmedtx.io._table._workbook._sheets import Sheet, load_sheet, load_visible_sheets

MAX_BYTES = 20_000_000
# A header has no lists of codes, whose commas, semicolons and bars would outnumber the true separator.
_HEADER_LINE = re.compile(r'(?im)^[\W_]{0,9}(?:var|name|column|field)[^,;\t|\n]{0,30}(?P<sep>[,;\t|]) *"?\w')


class NumberedRow(NamedTuple):
    """A row that holds anything."""

    line: int  # as an editor or a spreadsheet program numbers it
    cells: list[str]

    def named(self, positions: Mapping[str, int]) -> dict[str, str]:
        """The cell at each named position, with "" past the row's end."""
        return {name: "".join(self.cells[position : position + 1]) for name, position in positions.items()}


Grid = list[NumberedRow]


def read_grids(
    file: File, sheet: str | int | None, encoding: str | None
) -> tuple[list[Grid], tuple[DoubtWarning, ...]]:
    """The rows of a text file or of each sheet, and a warning if the encoding is a guess."""
    if kind_of(file) == "parquet":
        raise UnreadableError("it is a Parquet file, which has no descriptions or value labels.")
    check_size(len(file.content), MAX_BYTES)
    if kind_of(file) == "workbook":
        sheets = load_visible_sheets(file.content) if sheet is None else [load_sheet(file.content, sheet)]
        return list(map(_sheet_grid, sheets)), ()
    decoded = decode_text(file.content, encoding)
    header = _HEADER_LINE.search(decoded.text)
    text, sep = prepare_text(decoded.text, header["sep"] if header else None)
    rows = (NumberedRow(record.line, tidy_row(record.cells)) for record in split_records(text, sep))
    return [[row for row in rows if any(row.cells)]], decoded.doubts(file.path.name)


def _sheet_grid(sheet: Sheet) -> Grid:
    check_calculated(sheet, range(len(sheet.rows)))
    filled = ((line, cells) for line, cells in enumerate(sheet.rows, sheet.first_line) if set(cells) != {""})
    return [NumberedRow(line, as_text_row(cells)) for line, cells in filled]


def heading_words(cell: str) -> str:
    """A header's cell as its words in lower case, whatever stands between them."""
    return " ".join(re.findall(r"[^\W_]+", cell.lower()))


def in_context(label: str, *headings: str) -> str:
    """A column's label, after any heading that makes it another person's: "Family history: Stroke"."""
    for text in (label, *headings):
        if label_words().elsewhere.intersection(stems(text)):
            return label if text is label else f"{text}: {label}"
    return label


def check_width(row: NumberedRow, header: Collection[str]) -> None:
    """Refuse a row with more cells than the header, since its text has slid into the wrong columns."""
    if any(row.cells[len(header) :]):
        raise UnreadableError(
            f"line {row.line} has {len(row.cells)} cells, and there are {len(header)} labels. "
            "Quote cells that hold the separator."
        )
