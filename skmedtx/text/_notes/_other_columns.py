"""Notes that a table holds under labels of its own, such as "Clinical summary"."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from skmedtx._utils._record import TableRecord
from skmedtx._utils._tables import give_table
from skmedtx._utils._warning import warn
from skmedtx.clinical._labels._words import split_label
from skmedtx.clinical._schema import SOURCE
from skmedtx.exceptions import DataWarning

_SAMPLE_SIZE = 200  # cells that are enough to tell prose
_FEWEST_NOTES = 5
_PROSE_WORDS = 6  # in the middle cell; names, addresses and diagnoses have fewer
_DISTINCT_SHARE = 0.5  # a questionnaire's long answers repeat, and notes seldom do


def find_prose_columns(frame: pd.DataFrame, but: Collection[str]) -> list[str]:
    """The labels of the columns that hold prose, `but` those named, in any style. A warning names them."""
    left_out = {split_label(label).words for label in (*but, SOURCE)}
    dtypes = zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True)
    texts = [label for label, dtype in dtypes if dtype.kind in "OU" and pd.api.types.is_string_dtype(dtype)]
    found = [label for label in texts if _is_prose(frame[label]) and split_label(label).words not in left_out]
    if found:
        warn(
            f"NoteParser reads the columns {found} as notes. If one was written after the outcome was known, "
            "leave it out with exclude=.",
            DataWarning,
        )
    return found


def _is_prose(column: pd.Series) -> bool:
    cells = column.array
    sample = cells[:: len(cells) // _SAMPLE_SIZE + 1]
    if np.count_nonzero(~sample.isna()) < _SAMPLE_SIZE // 2:  # as in a stack where one source has it
        present = np.flatnonzero(~cells.isna())
        sample = cells.take(present[:: len(present) // _SAMPLE_SIZE + 1])
    texts = [cell for cell in np.asarray(sample, object) if isinstance(cell, str) and cell.strip()]
    if len(texts) < _FEWEST_NOTES or len(set(texts)) <= _DISTINCT_SHARE * len(texts):
        return False
    n_long = sum(len(text.split(maxsplit=_PROSE_WORDS)) >= _PROSE_WORDS for text in texts)
    return 2 * n_long > len(texts)


def gathered_labels(labels: Sequence[str], column: str, others: Collection[str]) -> list[str]:
    """A table's labels once its notes are in one `column`, which stands where the first of them stood."""
    return list(dict.fromkeys(column if label in others else label for label in labels))


def gather_notes(frame: pd.DataFrame, column: str, others: Sequence[str]) -> pd.DataFrame:
    """The table with each row's texts in the one `column`, as paragraphs."""
    present = [label for label in others if label in frame]
    if not present:
        return frame
    parts = frame[[column, *present] if column in frame else present].to_numpy(object).tolist()
    notes = ["\n\n".join(cell for cell in row if isinstance(cell, str)) or None for row in parts]
    table = frame.assign(**{column: pd.Series(notes, frame.index, object)})
    return give_table(frame, table[gathered_labels(list(frame), column, present)], TableRecord.of(frame))
