"""One self-contained HTML page on a fitted model."""

import os
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_consistent_length

from skmedtx import __version__
from skmedtx._utils._ids._search import find_ids
from skmedtx._utils._tables import as_frame, is_frame, source_rows
from skmedtx.clinical._schema import SOURCE
from skmedtx.evaluation._describe import counted
from skmedtx.evaluation._models import as_table, harmonised_table
from skmedtx.evaluation._plots._axes import matplotlib
from skmedtx.evaluation._report import _html as html
from skmedtx.evaluation._report._cohorts import baseline_table, coverage_plot, distribution_plot
from skmedtx.evaluation._report._fields import fields_content
from skmedtx.evaluation._report._steps import step_sections
from skmedtx.evaluation._report._validation import validation_content
from skmedtx.evaluation._validation._evaluate import evaluate
from skmedtx.evaluation._validation._flags._flag import Flag
from skmedtx.evaluation._validation._flags._scale import scale_flags
from skmedtx.evaluation._validation._results import Evaluation
from skmedtx.evaluation._validation._warnings import each_warning_once


@each_warning_once()
def write_report(
    path: str | os.PathLike[str],
    model: BaseEstimator,
    X: Any,
    y: Any = None,
    *,
    evaluation: Evaluation | Mapping[str, Evaluation] | None = None,
    title: str = "Model report",
    plots: bool = True,
) -> Path:
    """Write one HTML file on a fitted model: its validation, fields' effects, cohorts and decisions.

    The file loads nothing and runs no script. It holds labels, counts and summaries, and no patient's
    row: a field is not summarised over fewer than five patients, and a cell's text is not quoted unless five
    patients have it. Small counts do appear, so apply your own disclosure rules before you publish it.

    A step is reported by the roles that it declares, such as :class:`~skmedtx.base.ReportMixin`. The report
    of a step of your own is shown as it is, so keep patients' values out of it.

    Parameters
    ----------
    path : str or path
        The file to write, ending in ``.html`` or ``.htm``. One that exists is replaced.
    model : Pipeline or classifier
        Fitted. It is not changed.
    X : DataFrame
        The rows that it was fitted on.
    y : array-like, default=None
        Their outcomes. Unless `evaluation` is given, :func:`evaluate` runs on them with its defaults.
    evaluation : Evaluation or dict of Evaluation, default=None
        A validation of the model, or several by title. With neither this nor `y`, the report has none.
    title : str, default="Model report"
    plots : bool, default=True
        Plots need the ``plot`` extra.

    Returns
    -------
    pathlib.Path

    Examples
    --------
    >>> import tempfile, numpy as np, skmedtx as mt
    >>> X = pd.DataFrame({"age": np.arange(20, 80), "source": ["clinic", "survey"] * 30})
    >>> y = X["age"] + X["age"] % 7 * 5 > 65
    >>> model = mt.PartialPoolingClassifier().fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     "Calibration slope" in write_report(f"{folder}/report.html", model, X, y).read_text("utf-8")
    True
    """
    _check_path(path)
    evaluations = _by_heading(evaluation)
    if plots:
        matplotlib("figure")  # so that a missing extra is found before a long validation
    check_consistent_length(X, y)
    table, raw = harmonised_table(model, X), as_table(X)
    sources = source_rows(table if raw is None else raw)
    patients = find_ids(X, table).patients
    if not evaluations and y is not None:
        evaluations = _by_heading(evaluate(model, X, y))
    flags = _merge_flags(list(scale_flags(table, sources, patients)), evaluations)

    sections = [_flags_section(flags)]
    for heading, validation in evaluations.items():
        sections.append(html.Section(heading, list(validation_content(validation, plots))))
    sections.append(html.Section("Effects", list(fields_content(model, X, patients, plots))))
    cohorts = list(baseline_table(table, sources, patients, y, flags))
    if plots:
        cohorts += coverage_plot(table, sources)
    if plots and is_frame(X):
        cohorts += distribution_plot(model, as_frame(X), table)
    sections += [html.Section("Cohorts", cohorts), *step_sections(model, raw, table, patients)]

    lead = _lead(table, len(sources), len(flags), is_validated=bool(evaluations))
    footer = f"Made by skmedtx {__version__}. It holds summaries only, and no patient's row."
    Path(path).write_text(html.page(title, lead, sections, footer), encoding="utf-8", errors="replace")
    return Path(path)


def _check_path(path: object) -> None:
    """Insisting on the ending means that a mistaken argument never replaces a data file."""
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in (".html", ".htm"):
        raise ValueError("The first argument of write_report is the file to write, which ends in .html.")
    folder = Path(path).parent
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder {str(folder)!r} to write the report in.")


def _by_heading(evaluation: Evaluation | Mapping[str, Evaluation] | None) -> dict[str, Evaluation]:
    """Each validation under the heading of its section."""
    if evaluation is None:
        return {}
    if isinstance(evaluation, Mapping):
        found = {f"Validation: {title}": each for title, each in evaluation.items()}
    else:
        found = {"Validation": evaluation}
    if not all(isinstance(each, Evaluation) for each in found.values()):
        raise ValueError("evaluation must be what evaluate returns, or a dict of those by title.")
    return found


def _merge_flags(of_model: list[Flag], evaluations: Mapping[str, Evaluation]) -> list[Flag]:
    """The fitted model's flags, then each other once. One that only some validations raise says which."""
    subjects = {(flag.kind, flag.source, flag.field) for flag in of_model}
    raised_in = defaultdict(list)
    for heading, evaluation in evaluations.items():
        for row in evaluation.flags.to_numpy():
            raised_in[Flag(*row)].append(heading)

    flags = list(of_model)
    for flag, headings in raised_in.items():
        if (flag.kind, flag.source, flag.field) in subjects:
            continue
        if len(headings) != len(evaluations):
            flag = flag._replace(message=f"{flag.message} ({'; '.join(headings)})")
        flags.append(flag)
    return flags


def _flags_section(flags: list[Flag]) -> html.Section:
    items = [html.tag("li", flag.message) for flag in flags]
    return html.Section("Flags", [html.tag("ul", *items, style="flags")] if items else [])


def _lead(table: pd.DataFrame, n_sources: int, n_flags: int, is_validated: bool) -> str:
    """The line under the title."""
    n_fields = len(table.columns.drop(SOURCE, errors="ignore"))
    counts = {"row": len(table), "source": n_sources, "field": n_fields, "flag": n_flags}
    sizes = ", ".join(counted(count, noun) for noun, count in counts.items())
    return f"{sizes}." if is_validated else f"{sizes}. The model is not validated here."
