"""The report's markup. Every string is escaped unless it is already `Markup`."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING

from markupsafe import Markup, escape

from skmedtx.evaluation._plots._axes import matplotlib

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A longer table scrolls within a box of its own.
_MOST_OPEN_ROWS = 25
_ALERT_SIGN = "⚠ "
# Text stays text, since the browser has fonts for any script. The salt makes the same page every time.
_SVG_SETTINGS = {"svg.fonttype": "none", "svg.hashsalt": "skmedtx"}
_PICTURE = Markup('<figure><img alt="{}" src="data:image/svg+xml;base64,{}"></figure>')
_SECTION = Markup('\n<section id="{}"><h2>{}</h2>\n{}</section>')
_LINK = Markup('<a href="#{}">{}</a>')
_PAGE = Markup("""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
<header><h1>{title}</h1><p>{lead}</p><nav>{links}</nav></header>
<main>{sections}</main>
<footer>{footer}</footer>
</body>
</html>
""")


@dataclass(frozen=True)
class Section:
    """A part of the page, with a link in its header. One with no content is left out."""

    title: str
    content: Sequence[Markup]


@dataclass(frozen=True)
class Cell:
    """A table's cell that needs more than plain text."""

    content: str
    style: str = ""  # classes in report.css
    small_print: str = ""


def tag(name: str, *content: str, style: str = "") -> Markup:
    """An element. `style` names its classes in report.css."""
    # `Markup.format` would do the escaping, but is slow for the many cells of a table.
    attributes = f' class="{escape(style)}"' if style else ""
    return Markup(f"<{name}{attributes}>{''.join(map(escape, content))}</{name}>")


def note(text: str) -> Markup:
    """A paragraph in small print."""
    return tag("p", text, style="note")


def figure_cell(text: str, small_print: str, alert: bool) -> Cell:
    """A cell that holds a figure, and stands out if a flag is about it."""
    if alert:
        return Cell(_ALERT_SIGN + text, "alert", small_print)
    return Cell(text, small_print=small_print)


def scroll_box(*content: str, limit_height: bool) -> Markup:
    """A box that scrolls sideways if it must, and with `limit_height` also down."""
    return tag("div", *content, style="scroll long" if limit_height else "scroll")


def table(
    header: Iterable[str], rows: Iterable[Sequence[str | Cell]], style: str = "figures", whole: bool = False
) -> Markup:
    """A table whose first column names its rows. With `whole`, it is shown in full however long."""
    head = tag("thead", tag("tr", *(tag("th", title) for title in header)))
    lines = [_row(cells) for cells in rows]
    body = tag("tbody", Markup("\n").join(lines))
    limit_height = len(lines) > _MOST_OPEN_ROWS and not whole
    return scroll_box(tag("table", head, body, style=style), limit_height=limit_height)


def _row(cells: Sequence[str | Cell]) -> Markup:
    name, *rest = cells
    return tag("tr", _cell("th", name), *(_cell("td", cell) for cell in rest))


def _cell(element: str, cell: str | Cell) -> Markup:
    if not isinstance(cell, Cell):
        return tag(element, cell)
    small_print = tag("small", cell.small_print) if cell.small_print else ""
    return tag(element, cell.content, small_print, style=cell.style)


def picture(draw: Callable[[Figure], object], description: str) -> Markup:
    """What `draw` puts on an empty figure. Inside an `img`, an SVG can run nothing and load nothing."""
    figure, svg = matplotlib("figure").Figure(layout="constrained"), io.BytesIO()
    with matplotlib("style").context(["default", _SVG_SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(figure)
        # Saving a figure that still has its layout engine would draw it twice.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return _PICTURE.format(description, base64.b64encode(svg.getvalue()).decode())


def page(title: str, lead: str, sections: Sequence[Section], footer: str) -> str:
    """The whole file."""
    links, bodies = [], []
    for number, section in enumerate(sections, start=1):
        if section.content:
            anchor = f"part-{number}"
            links.append(_LINK.format(anchor, section.title))
            bodies.append(_SECTION.format(anchor, section.title, Markup("\n").join(section.content)))
    filled = _PAGE.format(
        title=title,
        style=Markup(files(__package__).joinpath("report.css").read_text(encoding="utf-8")),
        lead=lead,
        links=Markup(" ").join(links),
        sections=Markup("").join(bodies),
        footer=footer,
    )
    return str(filled)
