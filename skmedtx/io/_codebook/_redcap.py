"""A REDCap data dictionary, with the header that its pages download or the one that its API gives."""

import html
import re
from typing import Any

from skmedtx.clinical._units import parse_unit
from skmedtx.io._codebook._rows import Grid, check_width, heading_words, in_context
from skmedtx.io._codebook._sheet import Entries
from skmedtx.io._files import UnreadableError

_HEADINGS = {
    "name": re.compile(r"(?:variable )?field name"),
    "form": re.compile(r"form name"),
    "type": re.compile(r"field type"),
    "label": re.compile(r"field label"),
    "choices": re.compile(r"(?:select )?choices.*"),
    "note": re.compile(r"field note"),
    "section": re.compile(r"section header"),
}
_NEEDED = {"name", "form", "type", "label"}
_FIXED_CODES = {"yesno": [(1, "Yes"), (0, "No")], "truefalse": [(1, "True"), (0, "False")]}
_TICKS = [(1, "Checked"), (0, "Unchecked")]
_FORM_STATUS = {
    "description": "Complete?",  # its label in REDCap
    "codes": [(0, "Incomplete"), (1, "Unverified"), (2, "Complete")],
}

# Tags of rich text, and other fields that are embedded in a label. "<5 years" is neither.
_MARKUP = re.compile(r"</?[a-zA-Z][^<>]{0,500}>|\{[a-z]\w{0,99}(?::icons)?\}")
_RAISED = re.compile(r"<sup>(?=[-\d])", re.I)
_AROUND_A_UNIT = re.compile(r"^[(\[]?(?:(?:measured )?in |units?: ?)?|[)\].]*$", re.I)


def is_redcap_header(cells: list[str]) -> bool:
    return _positions(cells).keys() >= _NEEDED


def _positions(header: list[str]) -> dict[str, int]:
    return {
        role: position
        for position, cell in enumerate(header)
        for role, heading in _HEADINGS.items()
        if heading.fullmatch(heading_words(cell))
    }


def redcap_entries(header: list[str], rows: Grid) -> Entries:
    """An entry for each column of the project's raw export."""
    positions = _positions(header)
    entries: Entries = {}
    form, section = "", ""
    for row in rows:
        check_width(row, header)
        field = dict.fromkeys(_HEADINGS, "") | row.named(positions)
        if field["section"] or field["form"] != form:
            form, section = field["form"], _plain(field["section"])
        label = in_context(_plain(field["label"]), section, form.replace("_", " "))
        if field["name"] and field["type"]:
            entries |= _columns_of(field, label, row.line)
            entries.setdefault(f"{field['form']}_complete", _FORM_STATUS)
    return entries


def _columns_of(field: dict[str, str], label: str, line: int) -> dict[str, dict[str, Any]]:
    """The columns that a field is exported as: none for a text to read, and one for each tick box."""
    name, kind = field["name"], field["type"].lower()
    if kind == "descriptive":
        return {}
    if kind == "checkbox":
        return {
            _tick_box_name(name, code): {"description": f"{label} (choice={choice})", "codes": _TICKS}
            for code, choice in _choices(field, line)
        }
    if kind in ("radio", "dropdown", "select"):
        return {name: {"description": label, "codes": _choices(field, line)}}
    unit = _AROUND_A_UNIT.sub("", _plain(field["note"]))
    is_unit = bool(unit) and parse_unit(unit) is not None
    return {name: {"description": label, "unit": unit if is_unit else None, "codes": _FIXED_CODES.get(kind)}}


def _tick_box_name(field_name: str, code: str) -> str:
    return f"{field_name}___{re.sub('[^a-z0-9]', '_', code.lower())}"


def _choices(field: dict[str, str], line: int) -> list[tuple[str, str]]:
    """The pairs in "1, Yes | 2, No, never"."""
    pairs = []
    for choice in filter(str.strip, re.split(r"\||\n|\\n", field["choices"])):
        code, comma, label = choice.partition(",")
        if not comma:
            raise UnreadableError(
                f'the choices of {field["name"]!r}, on line {line}, are not like "1, Yes | 0, No".'
            )
        pairs.append((code.strip(), _plain(label)))
    return pairs


def _plain(rich_text: str) -> str:
    text = _MARKUP.sub(" ", _RAISED.sub("^", rich_text))
    return " ".join(html.unescape(text).split())
