"""The text of a Word file.

python-docx opens the file. Its own `text` leaves out content controls, text boxes and tracked insertions,
where forms keep their answers, so the text is gathered here from the XML.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element  # only as a type: python-docx's elements work alike

from skmedtx._utils._extras import import_extra
from skmedtx.io._files import UnreadableError, check_unpacked_size, is_picture
from skmedtx.io._notes._forms import TableRow, table_lines
from skmedtx.io._notes._styles import Styles, W, is_on, setting
from skmedtx.io._notes._symbols import UNKNOWN_SYMBOL, as_drawn, drawn_symbol

_MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
_LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"
_NOTES_AT_END = ("/footnotes", "/endnotes")
# python-docx has no error of its own for a damaged file.
_SIGNS_OF_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError),
    *(KeyError, ValueError, TypeError, SyntaxError, AttributeError),
)

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Deleted text, a drawing's second copy for older programs, and settings, which hold tab stops.
_SKIPPED = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "tblPr", "tcPr", "trPr"}

_FONT_CODE = re.compile("[0-9A-Fa-f]{2,4}")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FRACTIONS = {"1/2": "½", "1/4": "¼", "3/4": "¾", "1/3": "⅓", "2/3": "⅔"}


class _Context(NamedTuple):
    """What an element's text depends on, outside the element."""

    styles: Styles
    paragraph_style: str | None = None


def read_word(path: Path, max_bytes: int) -> str:
    """The page headers, the body, the footnotes and the page footers, in that order."""
    parts, styles = _load_parts(path, max_bytes)
    try:
        texts = [_text(part, _Context(styles)).strip("\n") for part in parts]
    except RecursionError:
        raise UnreadableError("its tables or boxes are nested too deeply.") from None
    distinct = dict.fromkeys(filter(None, texts))  # first, odd and even pages may share a header
    return "\n".join(distinct)


def _load_parts(path: Path, max_bytes: int) -> tuple[list[Element], Styles]:
    docx = import_extra("docx", "word")
    try:
        document = docx.Document(_without_pictures(path, max_bytes))
        links = [link for link in document.part.rels.values() if not link.is_external]
        notes = [link.target_part for link in links if link.reltype.endswith(_NOTES_AT_END)]
        before = [docx.oxml.parse_xml(part.blob) for part in _shown_parts(document, "header")]
        after = [docx.oxml.parse_xml(part.blob) for part in (*notes, *_shown_parts(document, "footer"))]
        styles = Styles(document.styles.element)
    except UnreadableError:
        raise
    except _SIGNS_OF_DAMAGE:
        raise UnreadableError("it is damaged, or not a Word file.") from None
    if document.element.find(f".//{W}altChunk") is not None:
        raise UnreadableError("it embeds a document of another format. Open it in Word and save it again.")
    return [*before, document.element, *after], styles


def _without_pictures(path: Path, max_bytes: int) -> io.BytesIO:
    """A copy of the file with its pictures emptied, since python-docx would load them all."""
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as archive, zipfile.ZipFile(copy, "w") as unpacked:
        check_unpacked_size(archive, max_bytes)
        for part in {part.filename: part for part in archive.infolist()}.values():
            unpacked.writestr(part.filename, b"" if is_picture(part) else archive.read(part))
    return copy


def _shown_parts(document: Any, kind: str) -> Iterator[Any]:
    """The page headers or footers that are drawn. Word keeps those that are switched off."""
    links: dict[str | None, str | None] = {}  # a section that has none of its own has the one before's
    for section in document.element.iter(f"{W}sectPr"):
        links |= {link.get(f"{W}type"): link.get(_LINK) for link in section.findall(f"{W}{kind}Reference")}
        is_shown = {
            "first": is_on(setting(section, "titlePg")),
            "default": True,
            "even": "even" in links and document.settings.odd_and_even_pages_header_footer,
        }
        yield from (
            document.part.related_parts[links[page]] for page in is_shown if is_shown[page] and page in links
        )


def _name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def _text(element: Element, context: _Context) -> str:
    """What a reader sees of an element, and of all that is inside it."""
    tag = _name(element)
    if tag in _SKIPPED:
        return ""
    if tag in _CHARACTERS:
        return _CHARACTERS[tag]
    if tag in _LEAVES:
        return _LEAVES[tag](element)
    return _READERS.get(tag, _inner_text)(element, context)


def _inner_text(element: Element, context: _Context) -> str:
    return "".join(_text(child, context) for child in element)


def _paragraph(paragraph: Element, context: _Context) -> str:
    context = context._replace(paragraph_style=setting(paragraph, f"pPr/{W}pStyle"))
    return _inner_text(paragraph, context).removesuffix("\t") + "\n"


def _table(table: Element, context: _Context) -> str:
    return table_lines(_cells(row, context) for row in _children(table, "tr"))


def _cells(row: Element, context: _Context) -> TableRow:
    cells = {}
    column = _count(setting(row, f"trPr/{W}gridBefore"))
    for cell in _children(row, "tc"):
        cells[column] = _inner_text(cell, context).strip("\n")
        column += max(_count(setting(cell, f"tcPr/{W}gridSpan")), 1)
    return cells


def _count(value: str | None) -> int:
    return int(value) if value and value.isdecimal() else 0


def _children(parent: Element, name: str) -> Iterator[Element]:
    """A table's rows or a row's cells, with those that are wrapped in a content control."""
    for child in parent:
        if _name(child) == name:
            yield child
        elif _name(child) not in _SKIPPED and not _shows_prompt(child):
            yield from _children(child, name)


def _text_box(box: Element, context: _Context) -> str:
    return "\n" + _inner_text(box, context)


def _content_control(control: Element, context: _Context) -> str:
    """The answer in a control, and not the prompt that it shows while it has none."""
    return "" if _shows_prompt(control) else _inner_text(control, context)


def _shows_prompt(control: Element) -> bool:
    return control.find(f"{W}sdtPr/{W}showingPlcHdr") is not None


def _run(run: Element, context: _Context) -> str:
    """A stretch of text as its formatting draws it, so that 10⁹ does not become 109."""
    look = context.styles.look(run, context.paragraph_style)
    if look.is_hidden:
        return ""
    text = "".join(
        as_drawn(child.text or "", look.font) if _name(child) == "t" else _text(child, context)
        for child in run
    )
    return text.translate(_SUPERSCRIPTS) if look.is_raised else text


def _fraction(fraction: Element, context: _Context) -> str:
    """An equation's fraction, which must not run into a whole number before it."""
    text = "/".join(_text(part, context) for part in fraction if part.tag in (f"{_MATH}num", f"{_MATH}den"))
    return _FRACTIONS.get(text, f" {text}")


def _exponent(element: Element, context: _Context) -> str:
    return _inner_text(element, context).translate(_SUPERSCRIPTS)


def _index(element: Element, context: _Context) -> str:
    return _inner_text(element, context).translate(_SUBSCRIPTS)


def _stored_text(element: Element) -> str:
    return element.text or ""


def _symbol(symbol: Element) -> str:
    code = symbol.get(f"{W}char", "")
    if not _FONT_CODE.fullmatch(code):
        return UNKNOWN_SYMBOL
    return drawn_symbol(int(code, 16), symbol.get(f"{W}font"))


def _tick_box(box: Element) -> str:
    state = setting(box, "checked") or setting(box, "default")
    return "☒" if is_on(state) else "☐"


def _drop_down_list(field: Element) -> str:
    chosen = setting(field, "result") or setting(field, "default") or "0"
    for position, entry in enumerate(field.iter(f"{W}listEntry")):
        if str(position) == chosen:
            return entry.get(f"{W}val", "")
    return ""


# By Word's name for each kind of element. Any other kind gives just the text inside it.
_READERS: dict[str, Callable[[Element, _Context], str]] = {
    "p": _paragraph,
    "tbl": _table,
    "txbxContent": _text_box,
    "sdt": _content_control,
    "r": _run,
    "f": _fraction,
    "sup": _exponent,
    "sub": _index,
}
_LEAVES: dict[str, Callable[[Element], str]] = {
    "t": _stored_text,
    "sym": _symbol,
    "checkBox": _tick_box,
    "ddList": _drop_down_list,
}
