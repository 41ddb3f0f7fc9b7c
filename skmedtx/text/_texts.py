"""How every text step takes its texts in, and spreads its work over them."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs
from sklearn.utils import Tags

from skmedtx._utils._tables import as_frame, is_frame

MAX_LENGTH = 2_000_000  # characters in one text
_CHUNK = 256  # texts that a worker takes at once: enough to outweigh the cost of sending them
_PROGRESS_DELAY = 3  # seconds

Result = TypeVar("Result")


def as_texts(X: Any, what: str = "The input") -> list[str]:
    """A list, array, Series or one-column frame of texts as a list of str. None and NaN are empty.

    `what` starts each error, as in "Column 'note'". No error quotes a text.
    """
    texts = _as_list(X, what)
    for position, text in enumerate(texts):
        if type(text) is not str:
            text = texts[position] = _as_text(text, what, position)
        if len(text) > MAX_LENGTH:
            raise ValueError(
                f"{what} has a text of {len(text):,} characters at position {position}, and the limit is "
                f"{MAX_LENGTH:,}. Split it."
            )
    return texts


def _as_list(X: Any, what: str) -> list[Any]:
    """The cells of one column, in a new list."""
    if isinstance(X, str | bytes) or _is_doc(X):
        raise ValueError(f"{what} is a bare {type(X).__name__}. Give a list of texts: [text].")
    if is_frame(X):
        X = as_frame(X).to_numpy(object)
    shape = tuple(getattr(X, "shape", ()))
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(f"{what} must be one column of texts, but its shape is {shape}.")
        X = X[:, 0]
    if isinstance(X, Mapping) and any(map(is_frame, X.values())):
        raise ValueError(f"{what} is a dict of tables. Make them one first: stack_sources(tables).")
    if isinstance(X, Mapping | Set) or not isinstance(X, Iterable):
        raise ValueError(f"{what} must be a list, array or Series of texts, not a {type(X).__name__}.")
    if isinstance(X, np.ndarray | pd.Series):
        return X.tolist()  # which is faster than iterating
    return list(X)


def _as_text(cell: Any, what: str, position: int) -> str:
    """A cell that is not a plain str: a subclass such as numpy's, a spaCy `Doc`, or a missing value."""
    if _is_doc(cell):
        return cell.text
    if isinstance(cell, str):
        return str(cell)
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    advice = " Decode it first." if isinstance(cell, bytes) else ""
    raise ValueError(f"{what} must hold texts, but position {position} is {type(cell).__name__}.{advice}")


def _is_doc(value: object) -> bool:
    tokens = sys.modules.get("spacy.tokens")  # which is slow to import, and loaded if there is any Doc
    return tokens is not None and isinstance(value, tokens.Doc)


def text_tags(tags: Tags) -> Tags:
    """Turn a transformer's scikit-learn tags into those of a step that takes texts."""
    tags.input_tags.two_d_array = False
    tags.input_tags.one_d_array = True
    tags.input_tags.string = True
    tags.input_tags.allow_nan = True
    if tags.transformer_tags:
        tags.transformer_tags.preserves_dtype = []
    return tags


def map_chunks(
    work: Callable[[Sequence[str]], Result],
    texts: Sequence[str],
    *,
    n_jobs: int | None = None,
    progress: bool = True,
) -> list[Result]:
    """`work(chunk)` for consecutive chunks of the texts, in order. There is always at least one chunk.

    `work` must pickle. The progress bar shows only once a run has lasted a few seconds.
    """
    if len(texts) <= _CHUNK:
        return [work(texts)]
    from tqdm.auto import tqdm

    starts = range(0, len(texts), _CHUNK)
    chunks = (texts[start : start + _CHUNK] for start in starts)
    results: Iterable[Result] = map(work, chunks)
    if effective_n_jobs(n_jobs) > 1:
        results = Parallel(n_jobs, return_as="generator")(delayed(work)(chunk) for chunk in chunks)
    done = []
    with tqdm(
        total=len(texts), unit=" texts", delay=_PROGRESS_DELAY, leave=False, disable=not progress
    ) as bar:
        for start, result in zip(starts, results, strict=True):
            done.append(result)
            bar.update(min(_CHUNK, len(texts) - start))
    return done
