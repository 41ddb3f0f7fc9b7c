"""Noticing that a batch's column is no longer written as it was in `fit`.

A check can only raise. It never changes a value, so a row's result is the same in any batch that passes.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from skmedtx._utils._patients import has_fewer_patients_than
from skmedtx.clinical._field import Field
from skmedtx.clinical._schema import NOTE
from skmedtx.harmonize._columns._codings import is_bare
from skmedtx.harmonize._columns._disclosure import FEWEST_ROWS
from skmedtx.harmonize._columns._initials import is_initial
from skmedtx.harmonize._columns._markers import CLEAR_LEAD, SLIGHT_LEAD, marker_concepts, marker_verdicts
from skmedtx.harmonize._columns._plan import Plan
from skmedtx.harmonize._columns._profile import Profile, read_profile
from skmedtx.harmonize._matching._fitted import Fitted, Markers, Plans
from skmedtx.harmonize._matching._output import Output, alike_sources
from skmedtx.harmonize._matching._stacked import Sources, Stacked

_FEWEST_CELLS = 10  # a smaller batch may be unusual in any way
_MOSTLY = 0.5
_TIMES_AS_MANY = 3  # unreadable cells as in `fit`, for their number to be a change
_LONG_LIST = 5  # with more categories than this, such as wards or surgeons, new ones are to be expected
_ROWS_FOR_A_MARKER = 40  # fewer seldom tell two groups apart clearly
_MOST_LISTED = 10


class _Change(NamedTuple):
    source: str
    label: str
    cause: str


def check_batch(X: Any, fitted: Fitted, plans: Mapping[str, Plans], stacked: Stacked, output: Output) -> None:
    """Raise one error for all the columns of `X` that have plainly changed. `plans` are by source."""
    if len(stacked.frame) < _FEWEST_CELLS:
        return
    changes = [
        *_unreadable_columns(fitted, plans, stacked, output),
        *_shifted_codes(fitted, plans, output),
    ]
    if fitted.markers:
        changes += _reversed_codes(fitted, plans, stacked, output)
    if not changes or has_fewer_patients_than(X, _FEWEST_CELLS):  # whose visits may all be alike
        return
    lines = [f"  {label!r} in source {source!r} {cause}." for source, label, cause in changes[:_MOST_LISTED]]
    raise ValueError(
        "LabelMatcher can't read these columns as it did in fit:\n" + "\n".join(lines) + "\n"
        "Write them as they were. If the source has changed its ways, learn it anew under another name: "
        "add_source(model, name, table)"
    )


def _unreadable_columns(
    fitted: Fitted, plans: Mapping[str, Plans], stacked: Stacked, output: Output
) -> Iterator[_Change]:
    for source, by_label in output.counts.items():
        for label, counts in by_label.items():
            if counts.unreadable < FEWEST_ROWS or NOTE in label:
                continue
            plan, column = plans[source][label], stacked.read_own(label, source)
            n_cells = column.n_filled() - counts.missing
            share = counts.unreadable / n_cells
            if n_cells < _FEWEST_CELLS or share <= _TIMES_AS_MANY * _share_in_fit(fitted, source, label):
                continue
            field = fitted.field_records[str(plan.field)].field
            if not plan.reads_numbers(field) and plan.coding is None and source not in fitted.plans:
                continue  # its coding was never learnt, and `on_ambiguous` has dealt with that
            cause = _why_changed(read_profile(column), plan, field, share)
            if cause:
                yield _Change(source, label, cause)


def _share_in_fit(fitted: Fitted, source: str, label: str) -> float:
    """The share of a column's cells that were unreadable: the source's own, or else any source's highest."""
    shares = {}
    for row in fitted.report:
        if row.column == label:
            shares[row.source] = row.n_unreadable / max(row.n_cells - row.n_missing_codes, 1)
    return shares.get(source, max(shares.values(), default=0))


def _why_changed(profile: Profile, plan: Plan, field: Field, unreadable_share: float) -> str | None:
    if profile.holds_age_and_sex and field.concept == "age":
        return 'holds ages and sexes together, as in "55M"'
    if not plan.reads_numbers(field) and _replaces_a_code(profile, plan, field):
        return "has another coding: a code that it had is gone, and a new one is there"
    is_open_list = field.concept is None and len(field.values) > _LONG_LIST and not profile.n_numbers
    if unreadable_share > _MOSTLY and not is_open_list:
        return f"is mostly unreadable ({unreadable_share:.0%} of its cells)"
    return None


def _replaces_a_code(profile: Profile, plan: Plan, field: Field) -> bool:
    """Whether two bare codes have become 1 and 2 for 0 and 1, or H and M for M and F. One is then misread."""
    known = {code for code, meant in plan.coding or () if is_bare(code) and meant is not None}
    counts = profile.codes().counts
    new = [
        code for code in counts if code not in dict(plan.coding or ()) and code not in (plan.missing or ())
    ]
    new = [code for code in new if is_bare(code) and counts[code] >= FEWEST_ROWS]
    if len(known) != 2 or len(new) != 1 or len(known & counts.keys()) != 1:
        return False
    (code,), (left,) = new, known & counts.keys()
    if isinstance(code, str) or isinstance(left, str):
        return isinstance(code, str) and is_initial(code, field)
    return abs(code - left) == 1


def _shifted_codes(fitted: Fitted, plans: Mapping[str, Plans], output: Output) -> Iterator[_Change]:
    """Bare codes that were kept as numbers, and now count from 1 instead of 0, or the other way."""
    for sources, own in alike_sources(plans):
        for label, plan in own.items():
            sketch = fitted.sketches.get(plan.field or "")
            # The sketch of a field that several formats feed shows only the first one's codes.
            if sketch is None or plan.field not in fitted.lone_labels:
                continue
            if sketch.type != "number" or len(sketch.codes) < 2:
                continue
            values = output.values(str(plan.field), sources)
            if _are_shifted(values, sketch.codes):
                yield _Change(sources[0], label, "has another coding: all its codes have moved by one")


def _are_shifted(values: np.ndarray, codes: Sequence[float]) -> bool:
    for step, end in ((1, codes[-1]), (-1, codes[0])):
        if np.count_nonzero(values == end + step) >= FEWEST_ROWS:
            return np.unique(values[~np.isnan(values)]).tolist() == [code + step for code in codes]
    return False


def learn_markers(
    fields: Mapping[str, Field], plans: Mapping[str, Plans], stacked: Stacked, output: Output
) -> Markers:
    """For each field with bare codes, the measurements that bore its coding out in every table."""
    agreed: dict[tuple[str, str], bool] = {}
    for _, _, field, verdicts in _verdicts(fields, plans, stacked, output, SLIGHT_LEAD):
        for concept, agrees in verdicts.items():
            agreed[field.name, concept] = agrees and agreed.get((field.name, concept), True)
    return tuple(sorted(pair for pair, agrees in agreed.items() if agrees))


def _reversed_codes(
    fitted: Fitted, plans: Mapping[str, Plans], stacked: Stacked, output: Output
) -> Iterator[_Change]:
    for sources, label, field, verdicts in _verdicts(output.fields, plans, stacked, output, CLEAR_LEAD):
        against = [concept for concept in verdicts if (field.name, concept) in fitted.markers]
        if against and not any(verdicts.values()):
            yield _Change(sources[0], label, f"has its codes the other way round, to judge by {against[0]}")


def _verdicts(
    fields: Mapping[str, Field], plans: Mapping[str, Plans], stacked: Stacked, output: Output, lead: float
) -> Iterator[tuple[Sources, str, Field, dict[str, bool]]]:
    """Each column with bare codes, and whether each measurement that differs by them does so rightly."""
    if len(stacked.frame) < _ROWS_FOR_A_MARKER:
        return
    for sources, own in alike_sources(plans):
        fed = _fed_fields(own, fields)
        numbers = {field.concept: field.name for field in fed if field.type == "number" and not field.variant}
        for label, plan in own.items():
            if not plan.field or not any(is_bare(code) for code, _ in plan.coding or ()):
                continue
            field = fields[plan.field]
            concepts = [concept for concept in marker_concepts(field) if concept in numbers]
            measurements = {concept: output.values(numbers[concept], sources) for concept in concepts}
            if measurements:
                values = output.values(field.name, sources)
                yield sources, label, field, marker_verdicts(values, field, measurements, lead)


def _fed_fields(plans: Mapping[str, Plan], fields: Mapping[str, Field]) -> Sequence[Field]:
    return [fields[name] for plan in plans.values() for name in plan.field_names]
