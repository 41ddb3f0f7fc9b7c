"""Labelling the cells between a table's header and footer, and dropping what only fills space."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from skmedtx.exceptions import DataWarning
from skmedtx.io._files import UnreadableError
from skmedtx.io._table._arrays import Cells, as_frame, blank_rows, count_rows, is_blank, without_rows
from skmedtx.io._table._columns import type_columns
from skmedtx.io._table._header import UNNAMED, column_names
from skmedtx.io._table._headings import heading_rows, with_headings
from skmedtx.io._table._joined import find_repeated_headers
from skmedtx.io._table._records import Options, Reading
from skmedtx.io._table._summaries import summary_rows


def read_columns(
    cells: Sequence[Cells],
    labels: list[str],
    options: Options,
    usual_mark: str | None = None,
    merged_rows: Sequence[int] = (),
) -> Reading:
    """The table that a file's columns make, without blank rows, repeats of the header and subtotals.

    `merged_rows` are those that are one cell across the table.
    """
    columns = _labelled(cells, labels, options)
    named = ["" if name.startswith(UNNAMED) else name for name in columns]
    columns, repeats = find_repeated_headers(columns, named)
    blank = blank_rows(columns.values())
    headings = [] if options.footer == 0 else heading_rows(columns, blank, merged_rows)
    left_out = {*repeats, *blank.tolist(), *headings}
    if len(left_out) == count_rows(columns):
        raise UnreadableError("it has labels but no rows.")
    remarks = []
    if headings and not left_out.issuperset(range(headings[0], count_rows(columns))):
        columns, label = with_headings(columns, headings)
        options = replace(options, as_text=[*options.as_text, label])
        remarks.append(f"Moved {len(headings)} headings among the rows to the column {label!r}")
    elif headings:
        remarks.append(f"Left out {len(headings)} lines of text below the table")
    if left_out:
        columns = without_rows(columns, left_out)

    typed = type_columns(columns, options, usual_mark)
    own_columns = dict(islice(typed.items(), len(named)))
    summaries = [] if options.footer == 0 else summary_rows(own_columns)
    if summaries:
        typed = type_columns(without_rows(columns, summaries), options, usual_mark)
        remarks.append(f"Left out {len(summaries)} rows of totals or averages")
    return Reading(as_frame(typed), tuple(DataWarning(f"{each}; footer=0 keeps them.") for each in remarks))


def _labelled(cells: Sequence[Cells], labels: list[str], options: Options) -> dict[str, Cells]:
    """The columns by name. One with no label is dropped if it is empty."""
    labels = labels + [""] * (len(cells) - len(labels))
    named = zip(column_names(labels, options), labels, cells, strict=True)
    return {name: column for name, label, column in named if label or not is_blank(column).all()}
