"""Flowsheets and tables of results, rewritten as one "name: value" line for each reading."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from skmedtx.text._notes._language._lexicon import Lexicon
from skmedtx.text._notes._layout._lines import Line
from skmedtx.text._notes._layout._page import Piece
from skmedtx.text._notes._layout._times import TIME, time_order
from skmedtx.text._notes._numbers._written_units import read_unit

# Gives the lines that say what a row does, or None if the line is no row of the table.
RowReader = Callable[[Line], list[Line] | None]

_LONGEST_ROW = 300  # characters
_LONGEST_NAME = 4  # words

# The words of a header, by what the column holds.
_RESULT = ("result", "results", "value", "values", "observed", "patient", "current", "today")
_LIMIT = ("low", "high", "min", "max", "lower", "upper", "minimum", "maximum")
_OTHER_NUMBER = ("reference", "ref", "normal", "range", "interval", "previous", "prior", "goal", "target")
_NO_NUMBER = ("test", "tests", "component", "analyte", "name", "parameter", "lab", "unit", "units", "flag")
_QUALIFIED = ("range", "interval", "value", "values", "limit")  # as in "reference range"
_TICKS = ("x", "[x]", "✓", "✔", "☑", "☒")

_NUMBER = r"\d[\d,]*(?:\.\d+)?"
_VALUE = re.compile(
    rf"""(?<![^\s|(\[])
    (?P<bound>[<>≤≥]=?\ ?)?-?{_NUMBER}(?:/{_NUMBER})?(?P<range>\ ?(?:[-–]|to)\ ?{_NUMBER})?
    (?:\ ?(?:%|°[CF]))?(?=[HL*]{{0,2}}(?![^\s|)\]]))""",
    re.VERBOSE,
)
_TIME = re.compile(rf"{TIME}(?![^ |])")
_TIMES_HEADER = re.compile(rf"[^\d]{{0,30}}{TIME}(?:[ |]+{TIME})+[ |]*")
_CELL = re.compile(r"(?:[^\s|](?:[^|]*[^\s|])?)")
_SPACED_CELL = re.compile(r"\S+(?: \([^()]*\)| ?(?:%|°[CF]))?")  # with its unit, or its flag
_TRAILING_UNIT = re.compile(r" (?:\w+/\w+|%)$")  # in a column of its own, before the values
_WORD = re.compile(r"[^\W\d_]+")
_RULE = re.compile(r"[-=_+|: ]{3,}")


def without_tables(lines: Sequence[Line], lexicon: Lexicon) -> Iterator[Line]:
    """The lines, with each table's rows rewritten."""
    lines = [line for line in lines if not _RULE.fullmatch(line.text)]
    at = 0
    while at < len(lines):
        line = lines[at]
        at += 1
        read_row = _table_under(line, lexicon) if at < len(lines) and len(line.text) <= _LONGEST_ROW else None
        rows = []
        while at < len(lines) and (rewritten := _rewritten(lines[at], read_row)) is not None:
            rows.append((lines[at], rewritten))
            at += 1
        yield line._replace(is_row=True) if rows else line
        yield from _in_order_of_time(rows)


def _in_order_of_time(rows: list[tuple[Line, list[Line]]]) -> Iterator[Line]:
    """What a table's rows were rewritten as. If each opens with a time, the earliest comes first."""
    times = [match[0] for row, _ in rows if (match := _TIME.match(row.text.lstrip("| ")))]
    order = time_order(times) if times and len(times) == len(rows) else range(len(rows))
    for position in order:
        yield from rows[position][1]


def _rewritten(row: Line, read_row: RowReader | None) -> list[Line] | None:
    return read_row(row) if read_row and len(row.text) <= _LONGEST_ROW else None


def _table_under(header: Line, lexicon: Lexicon) -> RowReader | None:
    """How to read the rows below a line, if it is a table's header."""
    text = header.text
    if text.endswith((".", ",")) or ", " in text or ". " in text:
        return None
    if _TIMES_HEADER.fullmatch(text) and not _names_measure(text, lexicon):
        return partial(_readings_in_time, time_order(_TIME.findall(text)))
    if _VALUE.search(text):
        return None
    words = _WORD.findall(text.lower())
    columns = _number_columns(words)
    if columns:
        return partial(_result, columns)
    if "|" in text and {"yes", "no"} <= set(words):
        return partial(_ticked_answer, _cells(header))
    names = _header_cells(header, lexicon)
    n_known = sum(_is_name(name.text, lexicon) for name in names)
    if n_known > 1 and 2 * n_known >= len(names):
        return partial(_readings_by_name, names)
    return None


def _names_measure(text: str, lexicon: Lexicon) -> bool:
    return any("measure" in lexicon.term_of(word).roles for word in _WORD.findall(text))


def _is_name(cell: str, lexicon: Lexicon) -> bool:
    """Whether a header's cell, without its unit, names a number or a finding."""
    return "name" in lexicon.term_of(cell.partition("(")[0].strip()).roles


def _number_columns(words: list[str]) -> list[str]:
    """What each column of numbers holds, if these are the words of a header such as "Test Result Range"."""
    known = [word for word in words if word in (*_RESULT, *_LIMIT, *_OTHER_NUMBER, *_NO_NUMBER)]
    if 2 * len(known) <= len(words):
        return []
    columns: list[str] = []
    previous = ""
    for word in known:
        if word in _LIMIT and previous in ("reference", "ref", "normal"):
            columns[-1] = "limit"
        elif _completes_heading(previous, word):
            pass
        elif word in _RESULT:
            columns.append("result")
        elif word not in _NO_NUMBER:
            columns.append("limit" if word in _LIMIT else "other")
        previous = word
    return columns if columns.count("result") == 1 and len(columns) > 1 else []


def _completes_heading(previous: str, word: str) -> bool:
    """Whether two words head one column, as "reference range" and "previous result" do."""
    if previous in ("patient", "current", "observed", "previous", "prior"):
        return word in ("result", "value")
    return previous in ("reference", "ref", "normal", *_LIMIT) and word in _QUALIFIED


def _cells(line: Line) -> list[Piece]:
    """A row's cells: what lies between its bars, or else its words."""
    whole = line.pieces[0]
    if "|" not in line.text:
        return [whole.part(*match.span()) for match in _SPACED_CELL.finditer(line.text)]
    cells = []
    start = 0
    for text in line.text.split("|"):
        match = _CELL.search(line.text, start, start + len(text))
        cells.append(whole.part(*match.span()) if match else whole.part(start, start))
        start += len(text) + 1
    return cells


def _header_cells(header: Line, lexicon: Lexicon) -> list[Piece]:
    """A header's cells. With no bars to part them, the words of one name make one cell."""
    words = _cells(header)
    if "|" in header.text:
        return words
    whole = header.pieces[0]
    cells = []
    while words:
        for count in range(min(_LONGEST_NAME, len(words)), 0, -1):
            last = words[count - 1]
            cell = whole.part(words[0].origin - whole.origin, last.origin + len(last.text) - whole.origin)
            if count == 1 or _is_name(cell.text, lexicon):
                break
        cells.append(cell)
        words = words[count:]
    return cells


def _statement(name: Piece, *answer: Piece) -> Line:
    pieces = [name, Piece(":", name.origin)]
    for piece in answer:
        pieces += [Piece(" ", piece.origin), piece]
    return Line(pieces, "".join(piece.text for piece in pieces), gap=1, is_row=True)


def _name_and_values(row: Line) -> tuple[Piece, list[re.Match[str]]] | None:
    """The name that opens a row, and the numbers after it."""
    values = list(_VALUE.finditer(row.text))
    if not values or row.text.endswith("."):
        return None
    opening = row.text[: values[0].start()]
    name = _CELL.search(_TRAILING_UNIT.sub("", opening.rstrip(" :([")))
    if not name or name[0].count(" ") >= 2 * _LONGEST_NAME:
        return None
    return row.pieces[0].part(*name.span()), values


def _result(columns: list[str], row: Line) -> list[Line] | None:
    """The result in a row that also has reference limits. If it can't be told from them, nothing."""
    if not _VALUE.search(row.text):  # a panel's title or a result in words, which does not end the table
        is_prose = row.text.endswith((".", ":")) or row.gap > 1
        return None if is_prose else [row._replace(is_row=True)]
    found = _name_and_values(row)
    if found is None:
        return None
    name, values = found
    if len(values) == len(columns):
        results = [values[columns.index("result")]]
    else:
        results = [value for value in values if not value["range"] and not value["bound"]]
        if len(results) != 1 or "limit" in columns:
            return []
    return [_statement(name, row.pieces[0].part(*results[0].span()), *_unit_in(row, name))]


def _unit_in(row: Line, name: Piece) -> list[Piece]:
    """The unit that a row has anywhere after its name, if it has one."""
    whole = row.pieces[0]
    after_name = name.origin - whole.origin + len(name.text)
    for word in re.finditer(r"[^\s|()\[\]]+", row.text[after_name:]):
        start = after_name + word.start()
        unit = read_unit(row.text, start)
        if unit.units and len(unit.spelling) > 1:  # a single letter is a flag
            return [whole.part(start, unit.end)]
    return []


def _readings_in_time(order: list[int], row: Line) -> list[Line] | None:
    """The readings of a row whose columns are times, the earliest first."""
    found = _name_and_values(row)
    if found is None:
        return None
    name, values = found
    if _WORD.search(row.text, values[0].end()) and not _has_only_units(row, values):
        return [row._replace(is_row=True)]
    unit = _unit_in(row, name) if values[0][0][-1].isdecimal() else []
    if len(values) == len(order):
        values = [values[column] for column in order]
    elif order[0] > order[-1]:  # some cells are empty, and the newest column comes first
        values.reverse()
    return [_statement(name, row.pieces[0].part(*value.span()), *unit) for value in values]


def _has_only_units(row: Line, values: list[re.Match[str]]) -> bool:
    """Whether a row's values are all in one unit, with no other words among them."""
    rest = _VALUE.sub("", row.text[values[0].start() :])
    words = {word for word in re.findall(r"[^\s|()*]+", rest) if word not in ("H", "L")}
    units = {value[0][-2:] for value in values if "°" in value[0]}
    return len(words) + len(units) <= 1 and all(read_unit(word, 0).units for word in words)


def _readings_by_name(names: list[Piece], row: Line) -> list[Line] | None:
    """The readings of a row whose columns are names. A row that does not line up is left as it is."""
    cells = _cells(row)
    n_numbers = sum(cell.text[:1].isdecimal() for cell in cells)
    if "|" not in row.text and 2 * n_numbers <= len(cells):
        return None
    if len(cells) == len(names) + 1 and _TIME.fullmatch(cells[0].text):
        cells = cells[1:]  # a time, under no heading or under the same one as its date
    if len(cells) != len(names):
        return [row._replace(is_row=True)]
    return [
        _statement(name, cell) for name, cell in zip(names, cells, strict=True) if name.text and cell.text
    ]


def _ticked_answer(answers: list[Piece], row: Line) -> list[Line] | None:
    """The answer of a row that has a tick under "Yes" or "No". With no one tick, nothing."""
    cells = _cells(row)
    if "|" not in row.text or len(cells) != len(answers):
        return None
    ticked = [answer for answer, cell in zip(answers, cells, strict=True) if cell.text.lower() in _TICKS]
    if len(ticked) != 1:
        return []
    return [_statement(next(cell for cell in cells if cell.text), ticked[0])]
