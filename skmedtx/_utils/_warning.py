"""Warnings that point at the user's own line."""

import inspect
import sys
import warnings
from types import FrameType

# What stands between a user's call and a step: Pipelines, searches, caches and Python's own wrappers.
_LIBRARIES = frozenset({"skmedtx", "sklearn", "imblearn", "joblib", *sys.stdlib_module_names})
_CALLER = 2  # the stack level of the function that calls `warn`


def warn(message: str | Warning, category: type[Warning] | None = None) -> None:
    """As `warnings.warn`, from the nearest line outside the libraries, however deep the call is."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and _is_library(frame):
        frame, level = frame.f_back, level + 1
    if frame is None:  # a worker runs none of the user's lines
        level = _CALLER
    warnings.warn(message, category, stacklevel=level)


def _is_library(frame: FrameType) -> bool:
    # A module that was run with -m, as a worker's is, has only its package's name.
    name = frame.f_globals.get("__package__") or frame.f_globals.get("__name__", "")
    return name.partition(".")[0] in _LIBRARIES
