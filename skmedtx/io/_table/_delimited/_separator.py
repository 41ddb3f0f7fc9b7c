"""Finding the character that separates a text's cells."""

import re
from itertools import takewhile

import clevercsv

from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._table._cells import is_number

_SEPARATORS = ",;\t|"
_ONE_COLUMN = "\t"  # a separator that cuts nothing in such a text

# The start of a file is enough to show its separator. CleverCSV is slow, so it gets less still.
_SAMPLE_CHARACTERS = 100_000
_SAMPLE_LINES = 60
_CLEVERCSV_LINES = 20
_FEWEST_EVEN_LINES = 5
_COMMA_OUTSIDE_A_NUMBER = re.compile(r",(?!\d)|(?<!\d),")


def find_separator(text: str) -> str:
    """The separator of a text's first lines. " " stands for any run of spaces."""
    lines = text[:_SAMPLE_CHARACTERS].split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    if len(text) > _SAMPLE_CHARACTERS and len(lines) > _FEWEST_EVEN_LINES:
        del lines[-1]  # it may be cut short
    lines = list(filter(str.strip, lines))
    if _is_one_column_of_numbers(lines):
        return _ONE_COLUMN
    # What is inside quotes could only mislead.
    lines = re.sub(r'"[^"]*"', "x", "\n".join(lines)).split("\n")
    candidates = _common_separators(lines)
    if len(candidates) > 1:
        return _only_even_separator(lines, candidates) or _likeliest_separator(lines, candidates)
    if candidates:
        return candidates[0]
    if _is_aligned_with_spaces(lines):
        return " "
    return _ONE_COLUMN


def _is_one_column_of_numbers(lines: list[str]) -> bool:
    """Whether the lines are one label and its numbers, in which a comma is a decimal mark."""
    if len(lines) < 2 or "," in lines[0]:
        return False
    return all(is_number(line.strip()) for line in lines[1:])


def _common_separators(lines: list[str]) -> list[str]:
    """The separators that are in most lines, or else in several, as under a long preamble."""
    n_lines_with = {sep: sum(sep in line for line in lines) for sep in _SEPARATORS}
    in_most = [sep for sep, n_lines in n_lines_with.items() if n_lines > len(lines) / 2]
    return in_most or [sep for sep, n_lines in n_lines_with.items() if n_lines > 1]


def _only_even_separator(lines: list[str], candidates: list[str]) -> str | None:
    """The one candidate that cuts all lines below the titles into as many cells, if there is just one."""
    even = {sep: rows for sep in candidates if (rows := _even_rows(lines, sep, candidates))}
    if len(even) > 1 and "," in even and not _COMMA_OUTSIDE_A_NUMBER.search("\n".join(even[","])):
        del even[","]  # each row has as many decimal commas
    return next(iter(even)) if len(even) == 1 else None


def _even_rows(lines: list[str], sep: str, candidates: list[str]) -> list[str]:
    """The last lines that hold `sep` equally often. Empty if they are few, or a line above is as wide."""
    count = lines[-1].count(sep)
    rows = list(takewhile(lambda line: line.count(sep) == count, reversed(lines)))
    above = lines[: -len(rows)]
    has_rival = any(line.count(other) >= count for line in above for other in candidates)
    return rows if count and len(rows) >= max(_FEWEST_EVEN_LINES, len(above)) and not has_rival else []


def _likeliest_separator(lines: list[str], candidates: list[str]) -> str:
    """Ask CleverCSV, which prefers the separator that gives even rows and cells of known types."""
    without_titles = [line for line in lines if not set(line).isdisjoint(candidates)]
    sample = "\n".join(without_titles[:_CLEVERCSV_LINES])
    sample = sample.replace("'", "")  # it would take apostrophes for quotation marks
    dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    if dialect is None or dialect.delimiter not in candidates:
        raise AmbiguousDataError(
            f"its separator could be any of {candidates}. Pass sep=.", {"sep": candidates[0]}
        )
    return str(dialect.delimiter)


def _is_aligned_with_spaces(lines: list[str]) -> bool:
    """Whether half of the lines hold several numbers. Other spaces are those between words."""
    n_with_numbers = sum(sum(map(is_number, line.split())) > 1 for line in lines)
    return n_with_numbers >= len(lines) / 2
