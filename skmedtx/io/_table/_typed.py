"""What is shared by the files that store their columns' labels and types, and so have no layout to find."""

import numpy as np
import pandas as pd

from skmedtx.io._files import UnreadableError
from skmedtx.io._table._cells import MAX_EXACT
from skmedtx.io._table._header import column_names
from skmedtx.io._table._records import Options

LAYOUT_OPTIONS = ("sheet", "header", "footer", "sep", "decimal")


def with_labels(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    """The table under its own labels or the user's `names`, with its `as_text` columns as text."""
    labels = list(map(str, frame.columns if options.names is None else options.names))
    if len(labels) != frame.shape[1]:
        raise UnreadableError(f"it has {frame.shape[1]} columns, and names= has {len(labels)}.")
    if not len(frame):
        raise UnreadableError("it has labels but no rows.")
    frame = frame.set_axis(column_names(labels, options), axis=1)
    for label in options.as_text:
        frame[label] = frame[label].map(as_text, na_action="ignore")
    return frame


def as_text(value: object) -> str:
    """A stored value as its program shows it: 7, and not 7.0."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    """Floats as integers, if every one is whole, as a text file would give them."""
    is_whole = (abs(numbers) < MAX_EXACT).all() and (numbers == numbers.round()).all()
    return numbers.astype(np.int64) if is_whole else numbers
