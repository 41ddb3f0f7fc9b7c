"""What a step does about what the data could not settle, and how it tells the user."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from skmedtx._utils._report_table import ReportTable
from skmedtx._utils._warning import warn
from skmedtx.exceptions import AmbiguousDataError, DoubtWarning

ON_AMBIGUOUS = ("auto", "raise", "missing")
MOST_LISTED = 50  # doubts in one error
_MOST_IN_A_WARNING = 5

# raise: one error for all doubts. missing: their values are left empty.
# keep: each such column is kept as it is, apart from other formats' columns.
Policy = Literal["raise", "missing", "keep"]
Overrides = Mapping[str, Mapping[str, Any]]  # a value of `mapping` or `units`, by source


def doubt_policy(on_ambiguous: str, has_schema: bool) -> Policy:
    """What `fit` does about a doubtful unit or coding. A schema has no room for a column kept as it is."""
    if on_ambiguous == "missing":
        return "missing"
    if on_ambiguous == "raise" or has_schema:
        return "raise"
    return "keep"


def doubt_error(
    step: str,
    what: str,
    doubts: Sequence[str],
    parameter: str,
    override: Overrides,
    adding: bool,
    earlier: Overrides | None = None,
) -> AmbiguousDataError:
    """One error for all of a step's doubts, with the override to paste into the call that failed.

    `override` is a value for the step's `parameter`, and `earlier` the one that the call already had, which
    the new one keeps. `adding` says that the call was `add_source`.
    """
    has_suggestion = bool(override)
    earlier = earlier or {}
    if adding:  # that call has only the new source's
        earlier = {source: earlier.get(source, {}) for source in override}
    override = _merged(earlier, override)
    lines = [f"{step} can't tell the {what} of {n_columns(len(doubts))}:"]
    lines += [f"  {doubt}." for doubt in doubts[:MOST_LISTED]]
    if len(doubts) > MOST_LISTED:
        lines.append("  ...")
    call = f"{step}({parameter}={override!r})"
    if adding and has_suggestion:
        source, own = next(iter(override.items()))
        call = f"add_source(model, {source!r}, table, {parameter}={own!r})"
    if has_suggestion:
        lines.append(f"Check the source's codebook, and state it: {call}")
    if adding:  # the step is fitted, so its `on_ambiguous` is settled
        lines.append("Or leave a column out, with mapping={label: {'field': None}}")
    else:
        lines.append(f'Or leave such values empty: {step}(on_ambiguous="missing")')
    return AmbiguousDataError("\n".join(lines), {parameter: override})


def _merged(earlier: Overrides, later: Overrides) -> Overrides:
    return {source: {**earlier.get(source, {}), **later.get(source, {})} for source in {**later, **earlier}}


def warn_of_doubts(step: str, places_by_outcome: Mapping[str, Sequence[str]]) -> None:
    """A step's one warning for a fit, unless nothing was in doubt.

    An outcome, such as "kept apart", has the places that met it, such as "'wt' in source 'survey'".
    """
    parts = []
    for outcome, places in places_by_outcome.items():
        if places:
            listed = ", ".join(places[:_MOST_IN_A_WARNING])
            more = ", ..." if len(places) > _MOST_IN_A_WARNING else ""
            parts.append(f"{n_columns(len(places))} {outcome} ({listed}{more})")
    if parts:
        message = (
            f"{step} was in doubt: {'; '.join(parts)}. Its report() lists them first. To settle them, "
            'save_review(model, "review.xlsx"), and pass the edited sheet as review=.'
        )
        warn(message, DoubtWarning)


def n_columns(count: int) -> str:
    return "1 column" if count == 1 else f"{count} columns"


def add_source_hint(source: str) -> str:
    """What to do about a source whose rows can't be read without learning it first."""
    return (
        f"The model has not seen this source. Learn it from its rows: add_source(model, {source!r}, table). "
        "In cross-validation, use cv=SourceStratifiedKFold(), which trains on every source."
    )


def doubtful_first(
    rows: Sequence[Mapping[str, object]], columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """A step's report, with the doubtful rows at the top."""
    return ReportTable(sorted(rows, key=lambda row: not row["doubtful"]), columns=columns)
