"""The outcomes of a validation, and which class is the event."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skmedtx._utils._warning import warn
from skmedtx.classifiers._common._checks import take_labels
from skmedtx.exceptions import ValidationWarning

# Words that plainly mean the event, so that taking one for it needs no warning.
_PLAIN_EVENTS = ("yes", "y", "true", "positive", "pos", "present", "1")
# An error names no more classes than this.
MOST_CLASSES_NAMED = 10


@dataclass(frozen=True)
class Outcomes:
    """Each row's outcome, as the user wrote it and as an integer."""

    y: np.ndarray
    classes: list[Hashable]  # of two, the second is the event
    labels: np.ndarray  # `y` as positions in `classes`

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2


class Validation:
    """Stands in for the estimator that `take_labels` names in its errors."""


def read_outcomes(y: Any, n_rows: int, pos_label: Hashable) -> Outcomes:
    """Check `y`, and order its classes so that the event comes last."""
    sorted_classes, labels = take_labels(Validation(), y, n_rows)
    y, classes = sorted_classes[labels], sorted_classes.tolist()
    if pos_label is None:
        _warn_of_unclear_event(classes)
        return Outcomes(y, classes, labels)
    if len(classes) > 2 or pos_label not in classes:
        raise ValueError(
            f"pos_label={pos_label!r} must be one of two classes, and y has {classes[:MOST_CLASSES_NAMED]}."
        )
    if pos_label == classes[0]:
        return Outcomes(y, classes[::-1], 1 - labels)
    return Outcomes(y, classes, labels)


def _warn_of_unclear_event(classes: list[Hashable]) -> None:
    """The alphabet would make "healthy" the event, and not "disease"."""
    last = classes[-1]
    if len(classes) == 2 and isinstance(last, str) and last.lower() not in _PLAIN_EVENTS:
        message = f"Taking {last!r} as the event, not {classes[0]!r}. State it with pos_label=."
        warn(message, ValidationWarning)
