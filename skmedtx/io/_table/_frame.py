"""Labelling the cells between a table's header and footer, and dropping what only fills space."""

from collections.abc import Sequence

import numpy as np

from skmedtx.exceptions import DataWarning
from skmedtx.io._files import UnreadableError
from skmedtx.io._table._arrays import Cells, as_frame, count_rows, is_blank, without_rows
from skmedtx.io._table._columns import type_columns
from skmedtx.io._table._header import UNNAMED, column_names
from skmedtx.io._table._joined import without_repeated_headers
from skmedtx.io._table._records import Options, Reading
from skmedtx.io._table._summaries import summary_rows


def read_columns(
    cells: Sequence[Cells], labels: list[str], options: Options, usual_mark: str | None = None
) -> Reading:
    """The table that a file's columns make, without blank rows, repeats of the header and subtotals."""
    columns = _labelled(cells, labels, options)
    columns = without_repeated_headers(
        columns, ["" if name.startswith(UNNAMED) else name for name in columns]
    )
    blank = _blank_rows(columns)
    if len(blank) == count_rows(columns):
        raise UnreadableError("it has labels but no rows.")
    if len(blank):
        columns = without_rows(columns, blank)

    typed = type_columns(columns, options, usual_mark)
    summaries = [] if options.footer == 0 else summary_rows(typed)
    if not summaries:
        return Reading(as_frame(typed))
    typed = type_columns(without_rows(columns, summaries), options, usual_mark)
    warning = DataWarning(f"Left out {len(summaries)} rows of totals or averages; footer=0 keeps them.")
    return Reading(as_frame(typed), (warning,))


def _labelled(cells: Sequence[Cells], labels: list[str], options: Options) -> dict[str, Cells]:
    """The columns by name. One with no label is dropped if it is empty."""
    labels = labels + [""] * (len(cells) - len(labels))
    named = zip(column_names(labels, options), labels, cells, strict=True)
    return {name: column for name, label, column in named if label or not is_blank(column).all()}


def _blank_rows(columns: dict[str, Cells]) -> np.ndarray:
    """The rows in which every cell is empty. For most tables, the first column leaves none."""
    first, *others = columns.values()
    rows = np.flatnonzero(is_blank(first))
    for column in others:
        if not len(rows):
            break
        rows = rows[is_blank(column.take(rows))]
    return rows
