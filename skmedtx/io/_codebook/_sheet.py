"""A data dictionary that someone typed: a row for each column, or for each of its codes."""

import re
from functools import cache
from typing import Any

from skmedtx.clinical._codebook import as_code
from skmedtx.clinical._parsing._missing import MISSING_CODES, REFUSAL_CODES, is_missing_marker
from skmedtx.io._codebook._code_lists import UnclearCodesError, read_code_list, read_missing_codes
from skmedtx.io._codebook._rows import Grid, NumberedRow, check_width, heading_words, in_context
from skmedtx.io._files import UnreadableError

Entries = dict[str, dict[str, Any]]  # as `Codebook` takes them

_OF_A_COLUMN = r"(?:(?:variable|var|column|field|item|attribute|feature|data element) ?)"
# For each role, the patterns of its heading, the surest first. Each column takes one role.
_HEADINGS = {
    "name": [rf"{_OF_A_COLUMN}names?", r"variables?|var|names?", rf"{_OF_A_COLUMN}(?:id|code)?|columns"],
    "missing": [r"missing(?: (?:values?|data))?(?: codes?)?|na (?:values|codes)"],
    "unit": [r"(?:measurement )?units?(?: of measure(?:ment)?)?|uom"],
    "codes": [
        r"codes?|coding|coded values|code ?list|codes? (?:and |or )?(?:values|labels)|values? codes?",
        r"(?:(?:allowed|possible|permitted|permissible|valid|response) )?(?:values?|options|categories)",
        r"choices|levels?|responses|value labels?",
    ],
    "description": [
        rf"{_OF_A_COLUMN}labels?",
        rf"{_OF_A_COLUMN}?descriptions?|desc",
        r"labels?|definition|question(?: text)?|meaning|explanation|long name|full name|title",
    ],
    "code label": [
        r"(?:value|code|category|level|response) (?:labels?|meaning|description)|meaning|label|description"
    ],
    "section": [r"section(?: header| name)?|form(?: name)?|module|domain|instrument|topic"],
}
_LIKE_A_NAME = re.compile(r"\S*[\d_]\S*|[a-z]+")  # of a column with no description, and so no heading
_TOTAL = re.compile(
    r"(?:grand |sub-? ?)?totals?(?: (?:number of )?(?:variables|columns|fields|items))?:?", re.I
)
_COUNT = re.compile(r"(?:n ?= ?)?\d[\d.,% ()]*(?:variables|columns|fields|items)?", re.I)
_STOCK_CODES = {*MISSING_CODES, *REFUSAL_CODES}
_ONE_CODE = re.compile(r"[^\s=:,;|]{1,20}")


def is_sheet_header(cells: list[str]) -> bool:
    positions = _positions(cells)
    return "name" in positions and len(positions.keys() - {"section"}) > 1


def _positions(header: list[str]) -> dict[str, int]:
    headings = list(map(heading_words, header))
    positions: dict[str, int] = {}
    for role, patterns in _HEADINGS.items():
        for pattern in patterns:
            for position, heading in enumerate(headings):
                if position not in positions.values() and re.fullmatch(pattern, heading):
                    positions.setdefault(role, position)
    return positions


def sheet_entries(header: list[str], rows: Grid) -> Entries:
    """An entry for each name. A row that repeats the name above it, or has none, adds to that one's codes."""
    positions = _positions(header)
    rows = [row for row in rows if not _is_total(row, positions)]
    code_labels = positions.get("code label", -1)
    if code_labels < positions.get("codes", len(header)):  # a label before the codes is the column's
        positions.pop("code label", None)
    if 0 <= code_labels < positions.get("codes", 0) and _labels_follow_codes(rows, positions):
        positions["description"], positions["code label"] = code_labels, positions["description"]
    if positions.keys() - {"section"} == {"name", "codes", "description"} and _lists_codes_in_rows(
        rows, positions
    ):
        positions["code label"] = positions.pop("description")
    if "missing" in positions and _counts_missing_values(header, rows, positions["missing"]):
        del positions["missing"]

    entries: Entries = {}
    code_reader = _CodeReader()
    name, section = "", ""
    for row in rows:
        check_width(row, header)
        cells = dict.fromkeys(_HEADINGS, "") | row.named(positions)
        name = cells["name"] or name
        is_heading = sum(map(bool, row.cells)) == 1 and not cells["codes"]
        section = cells["section"] or section
        if is_heading and not _LIKE_A_NAME.fullmatch("".join(row.cells)):
            section = "".join(row.cells)
        if name and not is_heading:
            entry = entries.setdefault(name, {"codes": [], "missing": []})
            if section and not is_missing_marker(cells["description"]):
                cells["description"] = in_context(cells["description"], section)
            where = f"{name!r}, on line {row.line}"
            _add_texts(entry, cells, where)
            code_reader.add_codes(entry, cells, where)
    return entries


def _is_total(row: NumberedRow, positions: dict[str, int]) -> bool:
    """Whether a row is the word "Total" and counts. A column that is called so has more to it."""
    first, *others = filter(None, row.cells)
    if not _TOTAL.fullmatch(first) or not all(map(_COUNT.fullmatch, others)):
        return False
    return as_code(row.named(positions).get("missing", "")) not in _STOCK_CODES


def _labels_follow_codes(rows: Grid, positions: dict[str, int]) -> bool:
    """Whether, under "Label, Value, Description", the last column describes each value."""
    if positions.get("description", -1) < positions["codes"]:
        return False
    cells = [row.named(positions) for row in rows]
    return any(
        not each["name"] and each["description"] and _ONE_CODE.fullmatch(each["codes"]) for each in cells
    )


def _lists_codes_in_rows(rows: Grid, positions: dict[str, int]) -> bool:
    """Whether the sheet is just names, codes and those codes' labels, as SPSS lists value labels."""
    codes = [row.named(positions)["codes"] for row in rows]
    return positions["codes"] < positions["description"] and all(map(_ONE_CODE.fullmatch, codes))


def _counts_missing_values(header: list[str], rows: Grid, position: int) -> bool:
    """Whether a column headed just "Missing" says how many values are, and not how they are coded."""
    if "code" in header[position].lower():
        return False
    cells = [row.named({"missing": position})["missing"] for row in rows if any(row.cells[1:])]
    if not all(map(str.isdecimal, filter(None, cells))):
        return False
    numbers = set(map(as_code, filter(None, cells)))
    if all(cells):
        return not numbers <= _STOCK_CODES
    # Some leave the count 0 out, and others have codes for only some columns.
    return len(numbers - _STOCK_CODES) > max(1, len(numbers) / 2)


def _add_texts(entry: dict[str, Any], cells: dict[str, str], where: str) -> None:
    for key in ("description", "unit"):
        if is_missing_marker(cells[key]) or (key == "unit" and cells[key].lower() == "none"):
            continue
        if entry.setdefault(key, cells[key]) != cells[key]:
            raise UnreadableError(f"it has a second {key} for {where}. Keep one.")


class _CodeReader:
    """Reads each distinct list of codes once, since a questionnaire repeats a few."""

    def __init__(self) -> None:
        self._codes = cache(read_code_list)
        self._missing = cache(read_missing_codes)

    def add_codes(self, entry: dict[str, Any], cells: dict[str, str], where: str) -> None:
        try:
            if cells["code label"] and _ONE_CODE.fullmatch(cells["codes"]):
                entry["codes"].append((cells["codes"], cells["code label"]))
            else:
                entry["codes"] += self._codes(cells["codes"] or cells["code label"])
            entry["missing"] += self._missing(cells["missing"])
        except UnclearCodesError:
            raise UnreadableError(
                f'the codes of {where}, are unclear. Write them as in "1=male; 2=female".'
            ) from None
