"""Giving each warning once, though every fold raises it."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from skmedtx._utils._warning import warn
from skmedtx.exceptions import SkmedtxWarning

_NUMBERS = re.compile(r"\b\d[\d,.]*(?![\w'])")  # counts and medians, which differ between folds


class Raised(NamedTuple):
    """A warning, in a form that a worker can send back."""

    message: str
    category: type[Warning]
    filename: str
    lineno: int


@contextmanager
def each_warning_once() -> Iterator[None]:
    """Hold back the warnings until the end, and give the first of those that differ only in their numbers."""
    raised: list[Raised] = []
    try:
        with _recording(raised):
            yield
    finally:
        firsts: dict[tuple[type[Warning], str], Raised] = {}
        for each in raised:
            firsts.setdefault((each.category, _NUMBERS.sub("", each.message)), each)
        warn_again(firsts.values())


def with_its_warnings(callers_process: int, job: Callable[..., Any], *args: Any) -> tuple[Any, list[Raised]]:
    """A job's result, and the warnings that it raised where its caller could not see them."""
    raised: list[Raised] = []
    if os.getpid() == callers_process:
        return job(*args), raised
    with _recording(raised):
        result = job(*args)
    return result, raised


def warn_again(raised: Iterable[Raised]) -> None:
    for each in raised:
        if issubclass(each.category, SkmedtxWarning):
            warn(each.message, each.category)  # a worker could not know the user's line
        else:
            warnings.warn_explicit(*each)


@contextmanager
def _recording(raised: list[Raised]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        finally:
            raised += (
                Raised(str(each.message), each.category, each.filename, each.lineno) for each in caught
            )
