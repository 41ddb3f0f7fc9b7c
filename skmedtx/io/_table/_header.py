"""Finding a table's labels and its first row of data, below any titles."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice, pairwise
from types import MappingProxyType
from typing import NamedTuple

from skmedtx.exceptions import AmbiguousDataError
from skmedtx.io._files import UnreadableError
from skmedtx.io._table._bands import (
    Widths,
    is_lower_row,
    is_upper_row,
    joined,
    may_be_a_band,
    spread,
    with_unit,
)
from skmedtx.io._table._records import Options
from skmedtx.io._table._rows import (
    Row,
    bare_unit,
    could_head_text,
    count_filled,
    heads_numbers,
    is_entry,
    is_second_header,
    is_unit,
    is_units_row,
    is_value,
)

UNNAMED = "Unnamed: "

_REDCAP_LABEL = re.compile(r"^Complete\?$|\(choice=")
_HEAD_ROWS = 100  # that are enough to show the layout
_MAX_PREAMBLE_ROWS = 20  # full rows among which the header is sought
_ROWS_WITH_UNITS = 3  # in a header that also has bands


class Head(NamedTuple):
    """A file's first rows."""

    rows: list[Row]
    lines: Sequence[int]  # on which each starts, as an editor numbers them
    merged: Mapping[int, Widths] = MappingProxyType({})  # by a row's position, its cells that span columns


class Header(NamedTuple):
    """The top of a table."""

    labels: list[str]  # "" where a column has none
    data_start: int  # the position in the head of the first row of data


def head_size(options: Options) -> int:
    """How many of a file's first rows `find_header` needs."""
    return _HEAD_ROWS + (options.header or 0)


def find_header(head: Head, options: Options) -> Header:
    """Find a table's labels, or take them from `names`. Raises if the top of the file is in doubt."""
    if not any(map(any, head.rows)):
        raise UnreadableError("it is empty.")
    if options.header is None:
        header = _infer_header(head, options.names)
    else:
        header = _read_header(head, _position_of_line(head, options.header))
    if options.names is not None:
        header = header._replace(labels=list(map(str, options.names)))
    elif any(map(_REDCAP_LABEL.search, header.labels)):
        header = header._replace(labels=_numbered_repeats(header.labels))
    _check_unique(header.labels)
    return header


def _numbered_repeats(labels: list[str]) -> list[str]:
    """In REDCap's labelled export, each form ends in "Complete?", and two forms may ask the same."""
    seen: Counter[str] = Counter()
    numbered = []
    for label in labels:
        seen[label] += 1
        numbered.append(f"{label} {seen[label]}" if label and seen[label] > 1 else label)
    return numbered


def column_names(labels: list[str], options: Options) -> list[str]:
    """What each column is called. One with no label is called as pandas would call it."""
    names = [label or f"{UNNAMED}{position}" for position, label in enumerate(labels)]
    _check_unique(names)
    absent = [label for label in options.as_text if label not in labels]
    if absent:
        raise UnreadableError(f"as_text names {absent}, which it has no column for.")
    return names


def _check_unique(labels: list[str]) -> None:
    """Refuse labels that stand over more than one column."""
    repeated = [label for label, count in Counter(labels).items() if label and count > 1]
    if repeated:
        raise UnreadableError(
            f"more than one column is labelled {repeated}. Rename them in the file, or pass names=[...]."
        )


def _position_of_line(head: Head, line: int) -> int:
    if line not in head.lines or not any(head.rows[head.lines.index(line)]):
        raise UnreadableError(f"header={line}, but that line holds no labels.")
    return head.lines.index(line)


def _infer_header(head: Head, names: Sequence[str] | None) -> Header:
    head, position = _with_units_last(head, _first_table_row(head.rows))
    row, below = head.rows[position], head.rows[position + 1 :]
    if names is None and below and is_lower_row(row, below[0], below[1:], head.merged.get(position, {})):
        return _read_banded_header(head, position + 1, has_band=True)
    repeats_names = names is not None and row == list(map(str, names))
    if not repeats_names and not heads_numbers(row, below):
        if names is not None:
            return Header([], data_start=_first_patient(head.rows, position))
        if position - 1 not in head.merged:
            _check_heads_text(head, position)

    header = _read_header(head, position) if names is not None else _read_banded_header(head, position)
    has_units_row = header.data_start > position + 1
    if below and not has_units_row and is_second_header(below[0], below[1:]):
        first, second = head.lines[position], head.lines[position + 1]
        raise AmbiguousDataError(
            f"lines {first} and {second} both look like labels. Pass header={second} to use the second, "
            f"with names=[...] for others, or header={first} if the second is data.",
            {"header": second},
        )
    return header


def _with_units_last(head: Head, position: int) -> tuple[Head, int]:
    """The head with any row of units moved below all of the labels, and where those then start."""
    above, rows = head.rows[:position], head.rows[position:]
    if len(rows) >= _ROWS_WITH_UNITS:
        top, units, lower, *below = rows
        widths = head.merged.get(position, {})
        if is_units_row(units, below) and is_lower_row(top, lower, below, widths):
            rows = [top, lower, spread(units, top, lower, widths), *below]
        elif _is_units_over_labels(top, units, rows[2:]):
            rows = [units, top, *rows[2:]]
        elif above and _is_units_over_labels(above[-1], top, rows[1:]):
            return head._replace(rows=[*above[:-1], top, above[-1], *rows[1:]]), position - 1
    return head._replace(rows=[*above, *rows]), position


def _is_units_over_labels(units: Row, labels: Row, below: list[Row]) -> bool:
    """Whether a row of units has the labels under it, and not over it."""
    if not any(units[1:]) or count_filled(labels) < count_filled(units) or not heads_numbers(labels, below):
        return False
    return all(map(is_unit, filter(bare_unit, units[1:]))) and not is_units_row(labels, below)


def _read_banded_header(head: Head, position: int, has_band: bool = False) -> Header:
    """The labels in a row, each after the bands above it. Raises if a title could be such a band."""
    labels = head.rows[position]
    for above in reversed(range(position)):
        row, widths = head.rows[above], head.merged.get(above, {})
        is_next = above == position - 1
        if not ((has_band and is_next) or ((is_next or widths) and is_upper_row(row, labels, widths))):
            if is_next and may_be_a_band(row):
                line = head.lines[position]
                raise AmbiguousDataError(
                    f"line {head.lines[above]} could be a band that changes what some labels on line {line} "
                    f"mean, and nothing shows which. Pass header={line} if it is only a title, with "
                    "names=[...] if it is not.",
                    {"header": line},
                )
            break
        labels = joined(row, labels, widths)
    return _read_header(head, position, labels)


def _read_header(head: Head, position: int, labels: Row | None = None) -> Header:
    """The labels in a row, or others for it, each joined to its unit if a row of units follows."""
    labels = [" ".join(cell.split()) for cell in labels or head.rows[position]]
    following = next((row for row in range(position + 1, len(head.rows)) if any(head.rows[row])), None)
    if following is None or not is_units_row(head.rows[following], head.rows[following + 1 :]):
        return Header(labels, data_start=position + 1)
    widths = head.merged.get(following, {})
    for start, cell in enumerate(head.rows[following]):
        for column in range(start, min(start + widths.get(start, 1), len(labels))):
            labels[column] = with_unit(labels[column], cell)
    return Header(labels, data_start=following + 1)


def _check_heads_text(head: Head, position: int) -> None:
    """With no numbers below to mark it as labels, a row must be unlike data and stand apart from titles."""
    row, line = head.rows[position], head.lines[position]
    if not could_head_text(row, head.rows[position + 1 :]):
        raise AmbiguousDataError(
            f"line {line} looks like data, not like labels. If the file has no header, pass "
            f"names=[...] with its {len(row)} labels. If it has one, pass its line, as in header={line}.",
            {"names": [f"column_{number}" for number in range(1, len(row) + 1)]},
        )
    if position > 0 and any(head.rows[position - 1]):
        raise AmbiguousDataError(
            f"its labels could be on line {head.lines[position - 1]} or {line}. Pass header=, and sep= if "
            "need be.",
            {"header": line},
        )


def _first_patient(rows: list[Row], first_full_row: int) -> int:
    """Where the data starts in a file with no header. A sparse row is a patient, unless it is one phrase."""
    for position, row in enumerate(rows[:first_full_row]):
        if count_filled(row) > 1 or is_entry("".join(row)):
            return position
    return first_full_row


def _first_table_row(rows: list[Row]) -> int:
    """The position of the header, or else of the first full row of data."""
    most_filled = max(map(count_filled, rows))
    full_rows = (position for position, row in enumerate(rows) if _is_full(row, most_filled))
    candidates = list(islice(full_rows, _MAX_PREAMBLE_ROWS))
    for position, following in pairwise(candidates):
        if not _is_preamble(rows, position, following):
            return position
    return candidates[-1]


def _is_full(row: Row, most_filled: int) -> bool:
    """Whether a row fills over half of the table's width. Titles and the names of groups fill less."""
    # pandas and R write no label over the index, which in a table of two columns is half of the header.
    only_lacks_index_label = most_filled == 2 and list(map(bool, row)) == [False, True]
    return count_filled(row) > most_filled / 2 or only_lacks_index_label


def _is_preamble(rows: list[Row], position: int, following: int) -> bool:
    """Whether a full row is only a title, a comment or a detail of the export, such as "By:,lab".

    It must look like one, and the next full row must be a better header or another such detail.
    """
    row, next_row, below = rows[position], rows[following], rows[following + 1 :]
    is_shorter = count_filled(row) < count_filled(next_row)
    stands_apart = following > position + 1
    is_remark = row[0].startswith("#") or row[0].endswith(":")
    if not (is_shorter or stands_apart or is_remark):
        return False
    if is_value(row[0]) or is_units_row(next_row, below):
        return False
    return heads_numbers(next_row, below) or next_row[0].endswith(":")
