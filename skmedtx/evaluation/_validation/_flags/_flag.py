"""One warning sign."""

from typing import Literal, NamedTuple

import pandas as pd

FlagKind = Literal[
    "auc_below_half",
    "better_alone",
    "determines_outcome",
    "different_scale",
    "miscalibrated",
    "not_tested",
    "outcome_leak",
    "repeated_patients",
    "repeated_rows",
    "reversed_outcome",
    "seen_rows",
    "shared_patients",
    "worse_than_event_rate",
]


class Flag(NamedTuple):
    """A row of `Evaluation.flags`."""

    kind: FlagKind
    source: str
    field: str | None
    message: str


def flag_table(flags: list[Flag]) -> pd.DataFrame:
    """A row for each flag."""
    return pd.DataFrame(flags, columns=list(Flag._fields), dtype=object)
