"""Parameters that must be neither printed nor saved."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import joblib

# The secrets that this process has left out of a pickle, by fingerprint. A copy that comes back to it, from a
# worker or from a Pipeline's cache, finds its own here.
_LEFT_OUT: dict[str, Any] = {}


@dataclass(frozen=True, repr=False, eq=False)
class Secret:
    """scikit-learn builds its text and HTML reprs from `get_params`, which hands these out instead."""

    value: Any

    def __repr__(self) -> str:
        return "<hidden>"

    def __eq__(self, other: object) -> Any:
        return self.value == reveal(other)

    def __deepcopy__(self, memo: dict) -> "Secret":
        return Secret(deepcopy(self.value, memo))

    def __reduce__(self) -> tuple:
        return _secret_of, (leave_out(self),)


@dataclass(frozen=True)
class Absent:
    """Stands for a secret that was left out when the step was saved, and that this process has never had."""

    fingerprint: str


def reveal(value: Any) -> Any:
    return value.value if isinstance(value, Secret) else value


def leave_out(value: Any) -> str | None:
    """The fingerprint that a pickle holds in place of a secret."""
    secret = reveal(value)
    if secret is None:
        return None
    if isinstance(secret, Absent):
        return secret.fingerprint
    fingerprint = joblib.hash(secret, "sha1")
    _LEFT_OUT[fingerprint] = deepcopy(secret)  # which the caller's later changes don't reach
    return fingerprint


def bring_back(fingerprint: str | None) -> Any:
    """The secret that `leave_out` was given, if that was in this process."""
    if fingerprint is None:
        return None
    return deepcopy(_LEFT_OUT.get(fingerprint, Absent(fingerprint)))


def _secret_of(fingerprint: str | None) -> Secret:
    return Secret(bring_back(fingerprint))
