"""A column's values in a line that a reviewer may see. It shows no patient's row and no rare cell.

A patient counts once, however many rows or readings they have.
"""

from collections.abc import Collection

import numpy as np

from skmedtx.harmonize._columns._codings import code_text
from skmedtx.harmonize._columns._disclosure import FEWEST_ROWS, first_rows
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._columns._profile import MOST_GRADES, MOSTLY_NUMBERS, Profile, read_profile
from skmedtx.harmonize._columns._screening import is_named_as_identifier, why_unusable
from skmedtx.harmonize._columns._source_column import SourceColumn

FEWEST_FOR_QUARTILES = 4 * FEWEST_ROWS  # so that each quarter is a group that may be shown
QUARTILES = "quartiles "
BY_PATIENT = " (of each patient's first value)"

_LEVELS = np.array([0.25, 0.5, 0.75])
_MOST_CODES = 8


def summarise(column: SourceColumn, plan: Plan) -> str:
    """The quartiles of a measurement, or else the common codes, each with its count."""
    profile = column.profile
    if plan.field is None and (is_named_as_identifier(column.label, profile) or why_unusable(profile)):
        return ""
    if profile.number_share >= MOSTLY_NUMBERS and len(profile.numbers.values) > MOST_GRADES:
        return _quartiles(column, plan)
    return _common_codes(column, plan)


def _quartiles(column: SourceColumn, plan: Plan) -> str:
    profile = _profile_by_patient(column, of_each_cell=False)
    numbers = profile.numbers.without(plan.missing_numbers)
    if numbers.size < FEWEST_FOR_QUARTILES:
        return ""
    return quartiles_text(numbers.quantiles(_LEVELS)) + ("" if profile is column.profile else BY_PATIENT)


def _profile_by_patient(column: SourceColumn, of_each_cell: bool) -> Profile:
    """The profile of each patient's first value, or of each of their different cells."""
    if column.patients is None:
        return column.profile
    rows = first_rows(column.values, column.patients, of_each_cell)
    if len(rows) == column.values.n_filled():
        return column.profile
    return read_profile(column.values.take(rows), column.profile.decimal)


def quartiles_text(quartiles: Collection[float]) -> str:
    """Rounded, since a quartile is some patient's value."""
    return QUARTILES + " | ".join(f"{float(f'{value:.3g}'):.12g}" for value in quartiles)


def _common_codes(column: SourceColumn, plan: Plan) -> str:
    counts = _profile_by_patient(column, of_each_cell=True).codes().counts
    common = [(code, n) for code, n in counts.most_common(_MOST_CODES) if n >= FEWEST_ROWS]
    if column.is_item or len(counts) > MOST_GRADES:
        # One patient's remark may be charted hourly, and among many words some may be names.
        coded = {code_text(code) for code, _ in plan.coding or ()}
        common = [pair for pair in common if not isinstance(pair[0], str) or code_text(pair[0]) in coded]
    labels = {code_text(code): f" {label}" for code, label in column.value_labels or column.codes}
    parts = [f"{code_text(code)}{labels.get(code_text(code), '')} (n={n})" for code, n in common]
    if parts and len(common) < len(counts):
        parts.append("others")
    return "; ".join(parts)
