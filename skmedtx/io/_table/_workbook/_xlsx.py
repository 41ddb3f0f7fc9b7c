"""The number formats of an .xlsx sheet, and its formulas that have no result.

openpyxl gives both, but takes ten times as long as reading the values does. So the sheet's XML is searched
for just the cells that have either.
"""

import math
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cache
from string import ascii_uppercase
from xml.etree import ElementTree

from skmedtx.io._table._workbook._formats import Display, NumberFormat, Position, formats_by_style

WORKBOOK_PART = "xl/workbook.xml"
_STYLES_PART = "xl/styles.xml"

_LONGEST_TAG = 500  # bytes
_BYTES_TO_DIMENSION = 4_000
_DIMENSION = re.compile(rb"""dimension ref=["']\w+:(?P<column>[A-Z]{1,3})(?P<row>\d{1,9})""")
_FILLED_CELL = re.compile(rb"<(?:\w{1,20}:)?c\s[^<>]*+(?<!/)>(?!</)")
_TAG = re.compile(rb"<(?:\w{1,20}:)?(?P<name>row|c)(?=[\s/>])(?P<attributes>[^<>]*)>")
_REFERENCE = re.compile(rb"""\sr=["'](?P<column>[A-Z]{0,3})(?P<row>\d{1,9})""")
_HAS_TEXT_RESULT = re.compile(rb"""\st=["']str""")  # which may rightly be empty
_FORMULA = re.compile(
    rb"<(?:\w{1,20}:)?c(?P<attributes>\s[^<>]*)?>\s*+<(?:\w{1,20}:)?f(?:[^<>]*/>|[^<>]*>[^<]*+<[^<>]*>)\s*+"
    rb"(?:<(?:\w{1,20}:)?(?:v(?:\s[^<>/]*)?>(?P<result>[^<]*+)|(?P<inline>is>)))?"
)


def read_xlsx(archive: zipfile.ZipFile, sheet: str) -> Display:
    """How a sheet is shown."""
    book = ElementTree.fromstring(archive.read(WORKBOOK_PART))
    xml = archive.read(_sheet_part(archive, sheet))
    styles = _read_styles(archive)
    is_left_to_calculate = any(
        each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
    )

    formats = dict(_formatted_cells(xml, styles))
    uncalculated = _uncalculated_cells(xml, is_left_to_calculate)
    positions = _positions(xml, [*formats, *uncalculated])
    return Display(
        {positions[offset]: each for offset, each in formats.items() if offset in positions},
        [],
        [positions[offset] for offset in uncalculated],
    )


def stated_extent(archive: zipfile.ZipFile, sheet: str) -> int:
    """How many cells a sheet says that it spans, those with only a format included."""
    with archive.open(_sheet_part(archive, sheet)) as part:
        last = _DIMENSION.search(part.read(_BYTES_TO_DIMENSION))
    return int(last["row"]) * (_column_index(last["column"]) + 1) if last else 0


def used_extent(archive: zipfile.ZipFile, sheet: str) -> int:
    """How many cells the smallest range has that holds all of a sheet's values."""
    xml = archive.read(_sheet_part(archive, sheet))
    positions = _positions(xml, [cell.start() for cell in _FILLED_CELL.finditer(xml)])
    return math.prod(max(places) - min(places) + 1 for places in zip(*positions.values(), strict=True))


def _sheet_part(archive: zipfile.ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read(WORKBOOK_PART))
    link = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
    link_id = next(value for key, value in link.items() if key.endswith("}id"))
    return linked_part(archive, WORKBOOK_PART, link_id)


def linked_part(archive: zipfile.ZipFile, part: str, link_id: str) -> str:
    """The name of the part that another one links to."""
    folder, name = posixpath.split(part)
    links = ElementTree.fromstring(archive.read(f"{folder}/_rels/{name}.rels"))
    target = {link.get("Id"): link.get("Target", "") for link in links}[link_id]
    path = posixpath.normpath(posixpath.join(folder, target)).lstrip("/").lower()
    return {each.replace("\\", "/").lower(): each for each in archive.namelist()}[path]


def _read_styles(archive: zipfile.ZipFile) -> dict[int, NumberFormat]:
    if _STYLES_PART not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read(_STYLES_PART))
    codes = {
        int(each.attrib["numFmtId"]): each.get("formatCode", "")
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    format_ids = [int(each.get("numFmtId", 0)) for each in styles.iterfind("{*}cellXfs/{*}xf")]
    return formats_by_style(format_ids, codes)


def _formatted_cells(xml: bytes, styles: dict[int, NumberFormat]) -> Iterator[tuple[int, NumberFormat]]:
    """Where each tag with one of these styles starts, and its format."""
    if not styles:
        return
    wanted = "|".join(map(str, styles)).encode()
    for match in re.finditer(rb"""s=(?<=\ss=)["'](%s)["']""" % wanted, xml):
        yield xml.rfind(b"<", max(match.start() - _LONGEST_TAG, 0), match.start()), styles[int(match[1])]


def _uncalculated_cells(xml: bytes, is_left_to_calculate: bool) -> list[int]:
    """Where each formula with no result starts. Programs that don't calculate leave it empty, or write 0."""
    if b"</f>" not in xml and b":f>" not in xml:
        return []
    formulas = [each for each in _FORMULA.finditer(xml) if not each["inline"]]
    if is_left_to_calculate and all(each["result"] == b"0" for each in formulas):
        return [each.start() for each in formulas]
    return [
        each.start()
        for each in formulas
        if not each["result"] and not _HAS_TEXT_RESULT.search(each["attributes"] or b"")
    ]


def _positions(xml: bytes, offsets: list[int]) -> dict[int, Position]:
    """The position of each cell that starts at one of these offsets."""
    positions = {}
    for offset in offsets:
        tag = _TAG.match(xml, offset)
        if tag is None or tag["name"] != b"c":
            continue
        reference = _REFERENCE.search(tag["attributes"])
        if reference is None:
            return dict(_counted_positions(xml))
        positions[offset] = int(reference["row"]) - 1, _column_index(reference["column"])
    return positions


def _counted_positions(xml: bytes) -> Iterator[tuple[int, Position]]:
    """Each cell's offset and position. A row or a cell that states none follows the one before."""
    row = column = -1
    for tag in _TAG.finditer(xml):
        reference = _REFERENCE.search(tag["attributes"])
        if tag["name"] == b"row":
            row = int(reference["row"]) - 1 if reference else row + 1
            column = -1
        else:
            column = _column_index(reference["column"]) if reference else column + 1
            yield tag.start(), (row, column)


@cache
def _column_index(letters: bytes) -> int:
    """0 for A, 25 for Z, 26 for AA, and so on."""
    number = 0
    for letter in letters.decode():
        number = number * len(ascii_uppercase) + ascii_uppercase.index(letter) + 1
    return number - 1
