"""Taking HTML and Markdown out of a note, and keeping the lines and cells that they mark."""

import html
import re

from skmedtx.text._html import ENTITY, HIDDEN, INLINE_TAG, OTHER_TAG
from skmedtx.text._notes._layout._page import Page

_ATTRIBUTES = r"(?:\s[^<>]*+)?/?>"
_BLOCKS = "p|div|br|hr|h[1-6]|ul|ol|li|dl|dt|dd|table|thead|tbody|tr|caption|section|pre|blockquote"
_BLOCK_TAGS = re.compile(rf"(?:</?(?:{_BLOCKS}){_ATTRIBUTES}\s*+)+", re.IGNORECASE)
_BETWEEN_CELLS = re.compile(rf"</t[dh]>\s*+<t[dh]{_ATTRIBUTES}\s*+", re.IGNORECASE)

# What de-identification leaves in place of a name or a date: "[**2101-3-4**]". Its digits are no values.
_PLACEHOLDER = re.compile(r"\[\*\*[^\[\]]{0,80}?\*\*\]")
# A lone star or underscore is emphasis only around words. After a number, a star flags a result.
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,3}|`)(?=[^\s*_])[^*_`]{1,300}?(?<=\S)\1(?![^\W_]|\*)")
_ABNORMAL_FLAG = re.compile(r"\(!\)")  # as record systems print it: "Pulse: (!) 112"
_HEADING_MARK = re.compile(r"^ {0,3}#{2,6} ", re.MULTILINE)  # one "#" also numbers a problem


def without_markup(page: Page) -> Page:
    """The page as plain text, with a line for each block and " | " between a table's cells."""
    if "<" in page.text:
        page = page.substitute(HIDDEN, " ")
        page = page.substitute(_BETWEEN_CELLS, " | ")
        page = page.substitute(_BLOCK_TAGS, _line_break)
        page = page.substitute(INLINE_TAG, "")
        page = page.substitute(OTHER_TAG, " ")
    if "&" in page.text:
        page = page.substitute(ENTITY, html.unescape)
    if any(mark in page.text for mark in "*_`"):
        page = page.substitute(_PLACEHOLDER, "[hidden]")
        page = page.substitute(_EMPHASIS, lambda marked: marked.strip("*_`"))
    if "(!)" in page.text:
        page = page.substitute(_ABNORMAL_FLAG, "")
    if "##" in page.text:
        page = page.substitute(_HEADING_MARK, "")
    return page


def _line_break(tags: str) -> str:
    return "\n- " if "<li" in tags.lower() else "\n"
