"""Rows that reach `transform`, which may lack a column, have a new one, or be unreadable."""

from collections.abc import Mapping, Sequence

from skmedtx._utils._warning import warn
from skmedtx.clinical._schema import NOTE
from skmedtx.exceptions import DataWarning
from skmedtx.harmonize._columns._decoding import CellCounts
from skmedtx.harmonize._columns._raw import Reader
from skmedtx.harmonize._matching._fitted import Fitted, Plans
from skmedtx.harmonize._matching._stacked import Stacked
from skmedtx.harmonize._matching._unseen_rows import with_new_unit_columns


def plan_known_source(fitted: Fitted, source: str, stacked: Stacked, fitted_labels: Sequence[str]) -> Plans:
    """The plans from `fit`, which obey a column of units that the rows have gained since."""
    plans = fitted.applied[source]
    _require_columns(source, fitted.plans[source], stacked.reader)
    unplanned = stacked.labels_with_values(source, but=plans)
    if unplanned:
        plans = with_new_unit_columns(source, plans, unplanned, fitted)
        unit_columns = {plan.unit_column for plan in plans.values()}
        _warn_of_unused(source, [label for label in unplanned if label not in unit_columns], fitted_labels)
    return plans


def _require_columns(source: str, plans: Plans, reader: Reader) -> None:
    """Raise unless the table has every column that a source's fields come from. Notes may be absent."""
    used = {label: plan for label, plan in plans.items() if plan.field and NOTE not in label}
    unit_columns = [plan.unit_column for plan in used.values() if plan.unit_column]
    lacking = [label for label in (*used, *unit_columns) if label not in reader.labels]
    if lacking:
        raise ValueError(
            f"Rows from source {source!r} need the columns {lacking}, which it had in fit. "
            "Add them, empty if they were not measured."
        )


def warn_of_unreadable(counted: Sequence[tuple[str, Mapping[str, CellCounts]]]) -> None:
    places = []
    for source, by_label in counted:
        for label, counts in by_label.items():
            if counts.unreadable:
                places.append(f"{counts.unreadable} in {label!r} of source {source!r}")
    if places:
        message = f"LabelMatcher could not read some cells, and left them empty: {'; '.join(places)}."
        warn(message, DataWarning)


def _warn_of_unused(source: str, unplanned: Sequence[str], fitted_labels: Sequence[str]) -> None:
    """Warn of those of a source's unplanned columns that `fit` saw, but with no value of that source."""
    seen = set(fitted_labels)
    unused = [label for label in unplanned if NOTE not in label and label in seen]
    if unused:
        warn(
            f"The columns {unused} were empty for source {source!r} in fit, so their values are not used.",
            DataWarning,
        )
