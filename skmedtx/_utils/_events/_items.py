"""What an event is an event of."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple, Self

# value: a measurement or an answer. fact: it happened, such as a diagnosis. note: free text.
Kind = Literal["value", "fact", "note"]

_SEPARATOR = " | "
_SPACED_BAR = re.compile(r"\s*\|\s*")


class Item(NamedTuple):
    """All that was stated about some events, but for their times and values. What was not is empty.

    One label in two units or two specimens is two items, as "Lymphocytes" in % and in 10^9/L must be.
    """

    label: str = ""
    unit: str = ""
    specimen: str = ""
    code: str = ""
    system: str = ""
    kind: Kind = "value"

    def to_text(self) -> str:
        """The item as the events column holds it.

        >>> Item("Glucose", "mg/dL", "Urine").to_text()
        'Glucose | unit=mg/dL | specimen=Urine'
        """
        parts = [_one_line(self.label)]
        for name in ("unit", "specimen", "code", "system"):
            if getattr(self, name):
                parts.append(f"{name}={_one_line(getattr(self, name))}")
        if self.kind != "value":
            parts.append(f"kind={self.kind}")
        return _SEPARATOR.join(parts)

    @classmethod
    @lru_cache(maxsize=65536)
    def from_text(cls, text: str) -> Self:
        """The item that `to_text` wrote."""
        label, *parts = text.split(_SEPARATOR)
        stated = dict(part.split("=", 1) for part in parts)
        return cls(label, **stated)  # type: ignore[arg-type]

    @property
    def name(self) -> str:
        """Its label, or else its code."""
        return self.label or self.code


def _one_line(text: str) -> str:
    """Text with single spaces, and none around a bar, so that it never holds the separator."""
    line = " ".join(text.split())
    return _SPACED_BAR.sub("|", line) if "|" in line else line
