"""The report's sections on what each fitted step decided, which go by the roles in `skmedtx.base`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup
from pandas.api.extensions import ExtensionArray
from sklearn.base import BaseEstimator

from skmedtx._utils._nested import last_step
from skmedtx._utils._tables import source_rows
from skmedtx.base import DropperMixin, FillerMixin, MatcherMixin, PooledModelMixin, ReportMixin
from skmedtx.evaluation._describe import FEWEST_TO_SHOW, count_patients, counted
from skmedtx.evaluation._models import flat_steps, unwrap
from skmedtx.evaluation._report import _html as html
from skmedtx.evaluation._report._step_table import step_table
from skmedtx.evaluation._rows import Patients

_IMPUTED = "Imputed values"
# These sections come first, in this order. Any other follows them, in the order of the steps.
_USUAL_SECTIONS = ("Matches", "Conversions", "Cleaned values", _IMPUTED)
_EVERY_SOURCE = "all"


class _Dropped(NamedTuple):
    """A row of the table of dropped columns."""

    column: str
    source: str
    step: str
    reason: str


def step_sections(
    model: BaseEstimator, raw: pd.DataFrame | None, table: pd.DataFrame, patients: Patients
) -> list[html.Section]:
    """`raw`, the harmonised `table` and their `patients` tell which words are too rare to quote."""
    steps = _fitted_steps(unwrap(model))
    decisions: dict[str, list[Markup]] = {title: [] for title in _USUAL_SECTIONS}
    for step in steps:
        if isinstance(step, ReportMixin):
            decisions.setdefault(step.report_section, []).append(_decisions(step, raw, patients))
        if isinstance(step, FillerMixin):
            decisions[_IMPUTED].append(_defaults_filled(step))
    settings = [[type(step).__name__, _settings(step)] for step in steps]
    return [
        *(html.Section(title, content) for title, content in decisions.items()),
        html.Section("Dropped columns", _dropped_columns(steps, table)),
        html.Section("Steps", [html.table(["Step", "Settings"], settings, "words")]),
    ]


def _fitted_steps(model: BaseEstimator) -> list[BaseEstimator]:
    """A model's steps, and after a last step that wraps or pools a model, that model's."""
    steps, final = flat_steps(model), last_step(model)
    if isinstance(final, PooledModelMixin):
        return steps + _fitted_steps(final.estimator_)
    if final is not model and unwrap(final) is not final:
        return steps + _fitted_steps(unwrap(final))
    return steps


def _decisions(step: ReportMixin, raw: pd.DataFrame | None, patients: Patients) -> Markup:
    report = step.report()
    if step.report_count:
        report = report[report[step.report_count] > 0]
    if not len(report):
        return html.note(f"None by {type(step).__name__}.")
    if isinstance(step, MatcherMixin):
        report = report.assign(coding=list(_codings(step, report, raw, patients)))
    return step_table(report)


def _codings(
    matcher: MatcherMixin, report: pd.DataFrame, raw: pd.DataFrame | None, patients: Patients
) -> Iterator[str]:
    """How each of the report's columns is decoded."""
    sources = {} if raw is None else source_rows(raw)
    for source, label in zip(report["source"], report["column"], strict=True):
        coding = matcher.mapping_[source][label].get("coding", ())
        changes = [(code, meaning) for code, meaning in coding if code != meaning]
        common: set[str] = set()
        has_words = any(isinstance(code, str) for code, _ in changes)
        if has_words and raw is not None and label in raw and source in sources:
            rows = sources[source]
            common = _common_spellings(raw[label].array[rows], None if patients is None else patients[rows])
        yield _coding_text(changes, common)


def _common_spellings(cells: ExtensionArray, patients: Patients) -> set[str]:
    """The spellings that enough patients have to be quoted, without regard to case."""
    codes, distinct = cells.factorize()
    codes_of: dict[str, list[int]] = {}
    for code, cell in enumerate(distinct.tolist()):
        codes_of.setdefault(str(cell).strip().casefold(), []).append(code)
    return {
        spelling
        for spelling, own in codes_of.items()
        if count_patients(np.isin(codes, own), patients) >= FEWEST_TO_SHOW
    }


def _coding_text(changes: Sequence[tuple[object, object]], common: set[str]) -> str:
    """Such as "f=female, m=male". A rare spelling could be one patient's words, so it is only counted."""
    shown = [
        f"{code}={meaning}"
        for code, meaning in changes
        if not isinstance(code, str) or code.casefold() in common
    ]
    n_rare = len(changes) - len(shown)
    if n_rare:
        shown.append(counted(n_rare, "rare spelling"))
    return ", ".join(shown)


def _defaults_filled(step: FillerMixin) -> Markup:
    counts = pd.DataFrame(step.counts_).fillna(0).astype(int)
    counts = counts[counts.any(axis=1)]
    if not len(counts):
        return html.note("There were no missing values to fill with a default.")
    rows = [[field, *own.map("{:,}".format)] for field, own in counts.iterrows()]
    caption = "Missing values filled with a default, including those in fields that a source never records."
    return html.note(caption) + html.table(["Field", *counts.columns], rows)


def _dropped_columns(steps: list[BaseEstimator], table: pd.DataFrame) -> list[Markup]:
    """What every step dropped, in one table. Nothing, if no step is one that could drop a column."""
    dropped: list[_Dropped] = []
    droppers = [step for step in steps if isinstance(step, MatcherMixin | DropperMixin) or _is_selector(step)]
    if not droppers:
        return []
    for step in droppers:
        dropped += _dropped_by(step)
    if not dropped:
        return [html.note("None.")]
    rare = _rare_categories(table)
    return [step_table(pd.DataFrame([row._replace(column=_safe_label(row.column, rare)) for row in dropped]))]


def _is_selector(step: BaseEstimator) -> bool:
    """Other libraries' selectors declare no role. They follow scikit-learn's convention instead."""
    return hasattr(step, "get_support")


def _dropped_by(step: BaseEstimator) -> list[_Dropped]:
    if isinstance(step, MatcherMixin):
        return list(_unmatched(step))
    reasons = step.drop_reasons() if isinstance(step, DropperMixin) else _unselected(step)
    return [_Dropped(label, _EVERY_SOURCE, type(step).__name__, reason) for label, reason in reasons.items()]


def _unmatched(matcher: MatcherMixin) -> Iterator[_Dropped]:
    """The columns that feed no field, and give no other column its unit."""
    unit_columns = set()
    for source, entries in matcher.mapping_.items():
        unit_columns |= {(source, entry.get("unit_column")) for entry in entries.values()}
    report = matcher.report()
    for row in report[report["field"].isna()].itertuples():
        if (row.source, row.column) not in unit_columns:
            yield _Dropped(row.column, row.source, type(matcher).__name__, row.reason)


def _unselected(selector: BaseEstimator) -> dict[str, str]:
    kept = selector.get_support()
    labels = getattr(selector, "feature_names_in_", [f"x{position}" for position in range(len(kept))])
    return {label: "not selected" for label, is_kept in zip(labels, kept, strict=False) if not is_kept}


def _rare_categories(table: pd.DataFrame) -> dict[str, str]:
    """The label that each rare category's one-hot column would have, and what to show in its place."""
    rare = {}
    for name in table.select_dtypes(exclude=["number", "bool"]):
        counts = table[name].value_counts()
        for category in counts.index[(counts > 0) & (counts < FEWEST_TO_SHOW)]:
            rare[f"{name}_{category}"] = f"{name} (a rare value)"
    return rare


def _safe_label(label: str, rare: Mapping[str, str]) -> str:
    """A column's label, unless it quotes a rare category."""
    without_padding = str(label).rstrip("_")  # which keeps a new label apart from one that is taken
    without_prefix = str(label).partition("__")[2]  # which a ColumnTransformer adds
    return rare.get(without_padding) or rare.get(without_prefix, label)


def _settings(step: BaseEstimator) -> str:
    """Only plain values: a parameter that holds a table or a list could hold patients."""
    chosen = step.get_params(deep=False).items()
    return ", ".join(f"{name}={value!r}" for name, value in chosen if isinstance(value, str | int | float))
