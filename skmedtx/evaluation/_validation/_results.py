"""What `evaluate` and `compare` return, and how it reads."""

import textwrap
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skmedtx.evaluation._validation._folds import PREFIT_DESIGN
from skmedtx.evaluation._validation._metrics import WITHIN_SOURCE

_TITLES = {
    "auc": "AUC",
    "brier": "Brier score",
    "mean_risk": "Mean risk",
    "event_rate": "Event rate",
    "calibration_intercept": "Calibration intercept",
    "calibration_slope": "Calibration slope",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
    "accuracy": "Accuracy",
}
_DISCRIMINATION = ("auc", "brier")
_CALIBRATION = ("event_rate", "mean_risk", "calibration_intercept", "calibration_slope")
_DECISIONS = ("sensitivity", "specificity", "precision", "f1", "accuracy")
# Formats of numbers. The "z" shows -0.00 as 0.00.
_FINE, _COARSE, _SIGNED = "z.3f", "z.2f", "+z.3f"
_UNDEFINED = "-"
_LINE_WIDTH = 100
_MOST_SOURCES_PRINTED = 20  # more would bury the flags


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """Out-of-fold results from :func:`evaluate`, by source and then pooled. Print it to read them.

    Attributes
    ----------
    summary : DataFrame
        A row a source and then ``"pooled"``: ``rows``, ``events``, every figure, and a ``note`` that
        explains any figure that is missing. An AUC compares only rows that one fold tested. The pooled
        row's ``auc_within_source`` also compares only rows of one source.
    metrics : DataFrame
        ``value``, ``low`` and ``high``, indexed by source and metric.
    baselines : DataFrame
        The AUC and Brier score of the model, of each source's event rate (``_source_only``) and of a
        model of each source alone (``_alone``); and ``auc_gain`` over the last, with its interval.
    confusion : dict of DataFrame
        Each source's counts, with a row for each observed class and a column for each predicted one.
    flags : DataFrame
        ``kind``, ``source``, ``field`` and ``message`` of each warning sign.
    predictions : DataFrame
        A row for each tested row of `X`: ``source``, ``fold``, ``outcome``, and ``risk`` of the event or
        ``risk_<class>``. It is the only part that holds anything about single patients.
    classes : list
        Of two, the second is the event.
    threshold, confidence : float
    design : str
        How the folds were made.
    """

    summary: pd.DataFrame
    metrics: pd.DataFrame
    baselines: pd.DataFrame
    confusion: dict[str, pd.DataFrame]
    flags: pd.DataFrame
    predictions: pd.DataFrame
    classes: list[Hashable]
    threshold: float
    confidence: float
    design: str

    @property
    def auc_within_source(self) -> pd.Series:
        """The ``value``, ``low`` and ``high`` of one AUC over all sources, which is the figure to quote.

        It compares only patients of the same source, and so gains nothing from telling the sources apart.
        """
        return self.metrics.loc[(self.summary.index[-1], WITHIN_SOURCE)].rename(WITHIN_SOURCE)

    def headline(self) -> str:
        """That AUC as a sentence."""
        n_sources = len(self.summary) - 1
        name = f"AUC within the {n_sources:,} sources" if n_sources > 1 else "AUC"
        return f"{name}: {_show(*self.auc_within_source)}."

    def describe(self) -> str:
        """One sentence on what the figures are."""
        if len(self.classes) == 2:
            rule = f"The event is {self.classes[1]!r}, called at a risk of {self.threshold:g} or more."
        else:
            rule = f"Figures are means over the {len(self.classes)} classes, and the likeliest one is called."
        results = "Results" if self.design == PREFIT_DESIGN else "Out-of-fold results"
        return f"{results} from {self.design}, with {self.confidence:.0%} intervals. {rule}"

    def tables(self) -> dict[str, pd.DataFrame]:
        """The figures as text, in tables that are ready to print."""
        counts = self.summary.filter(["rows", "events"]).map("{:,}".format).rename(columns=str.title)
        tables = {"Discrimination": counts.join(self._figures(_DISCRIMINATION, _FINE))}
        if len(self.classes) == 2:
            tables["Calibration"] = self._figures(_CALIBRATION, _COARSE)
        tables["Decisions"] = self._figures(_DECISIONS, _COARSE)
        if len(self.baselines):
            tables["Baselines"] = self._baseline_figures()
        return {title: table.loc[self._rows_shown()] for title, table in tables.items()}

    def notes(self) -> list[str]:
        """Each source's note on figures that are missing or rough."""
        return self._notes_of(self._rows_shown())

    def _notes_of(self, sources: pd.Index) -> list[str]:
        return [f"{source}: {note}" for source, note in self.summary.loc[sources, "note"].items() if note]

    def _rows_shown(self) -> pd.Index:
        """The sources and the pooled row, unless that would only repeat the one source's."""
        sources = self.summary.index[:-1]
        return sources if len(sources) == 1 else self.summary.index

    def _figures(self, metrics: tuple[str, ...], form: str) -> pd.DataFrame:
        """A column of text for each metric, with its intervals."""
        columns = {
            _TITLES[metric]: _show_intervals(self.metrics.xs(metric, level="metric"), form)
            for metric in metrics
        }
        return pd.DataFrame(columns, self.summary.index)

    def _baseline_figures(self) -> pd.DataFrame:
        """The baselines as text, without the columns that no source has."""
        shown = self.baselines.map(_show)
        gains = self.baselines[["auc_gain", "auc_gain_low", "auc_gain_high"]]
        table = pd.DataFrame(
            {
                "AUC": shown["auc"],
                "AUC source only": shown["auc_source_only"],
                "AUC alone": shown["auc_alone"],
                "Gain over alone": _show_intervals(gains, _SIGNED),
                "Brier": shown["brier"],
                "Brier source only": shown["brier_source_only"],
                "Brier alone": shown["brier_alone"],
            }
        )
        return table.loc[:, (table != _UNDEFINED).any()]

    def __repr__(self) -> str:
        opening = f"{self.headline()} {self.describe()}"
        sizes = self.summary["rows"].iloc[:-1]
        smallest = sizes.index.difference(sizes.nlargest(_MOST_SOURCES_PRINTED).index)
        if len(smallest):
            opening += f" The {_MOST_SOURCES_PRINTED} largest sources are shown, and `summary` has them all."
        tables = {title: table.drop(smallest) for title, table in self.tables().items()}
        notes = self._notes_of(self._rows_shown().drop(smallest))
        return _as_text(opening, tables, {"Flags": self.flags["message"].tolist(), "Notes": notes})


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Several classifiers on the same folds, from :func:`compare`. Print it to read the results.

    Attributes
    ----------
    summary : DataFrame
        Every figure, indexed by source (``"pooled"`` last) and classifier.
    differences : DataFrame
        ``value``, ``low`` and ``high`` of each classifier's figure minus the reference's, paired row by
        row, and indexed by source, classifier and metric.
    times : DataFrame
        Each classifier's median seconds of wall time a fold: ``harmonise`` (spent once for all that
        share those steps), ``fit`` and ``predict``. Other work on the machine, and `n_jobs`, lengthen them.
    flags : DataFrame
        Warning signs in the data, as in :class:`Evaluation`.
    evaluations : dict of Evaluation
        Each classifier's own results, without baselines.
    reference : str
    """

    summary: pd.DataFrame
    differences: pd.DataFrame
    times: pd.DataFrame
    flags: pd.DataFrame
    evaluations: dict[str, Evaluation]
    reference: str

    def _within_sources(self) -> pd.DataFrame:
        """Each classifier's one AUC over all sources, and its difference from the reference's, as text."""
        areas = pd.DataFrame({name: each.auc_within_source for name, each in self.evaluations.items()}).T
        pooled = self.differences.loc[self.summary.index[-1][0]]
        paired = pooled.xs(WITHIN_SOURCE, level="metric").reindex(areas.index)
        columns = {
            "AUC": _show_intervals(areas, _FINE),
            "AUC minus reference": _show_intervals(paired, _SIGNED),
        }
        return pd.DataFrame(columns, areas.index)

    def __repr__(self) -> str:
        scores = pd.DataFrame(index=self.summary.index)
        for metric in _DISCRIMINATION:
            paired = self.differences.xs(metric, level="metric").reindex(scores.index)
            scores[_TITLES[metric]] = self.summary[metric].map(_show)
            scores[f"{_TITLES[metric]} minus reference"] = _show_intervals(paired, _SIGNED)
        opening = f"{self.evaluations[self.reference].describe()} The reference is {self.reference!r}."
        tables = {
            "AUC within sources": self._within_sources(),
            "Scores": scores,
            "Seconds of wall time a fold": self.times.map(_show),
        }
        return _as_text(opening, tables, {"Flags": self.flags["message"].tolist()})


def _show(value: float, low: float = np.nan, high: float = np.nan, *, form: str = _FINE) -> str:
    """A figure as text, with its interval if it has one."""
    if np.isnan(value):
        return _UNDEFINED
    if np.isnan(low):
        return f"{value:{form}}"
    return f"{value:{form}} ({low:{form}} to {high:{form}})"


def _show_intervals(intervals: pd.DataFrame, form: str) -> list[str]:
    """Each row's value, low and high as text."""
    return [_show(value, low, high, form=form) for value, low, high in intervals.to_numpy()]


def _as_text(opening: str, tables: Mapping[str, pd.DataFrame], lists: Mapping[str, list[str]]) -> str:
    """A paragraph, then each table and each list that has items, under its title."""
    blocks = [textwrap.fill(opening, _LINE_WIDTH)]
    for title, table in tables.items():
        blocks.append(f"{title}\n{table.to_string(index_names=False)}")
    for title, items in lists.items():
        bullets = [
            textwrap.fill(item, _LINE_WIDTH, initial_indent="- ", subsequent_indent="  ") for item in items
        ]
        if bullets:
            blocks.append("\n".join([title, *bullets]))
    return "\n\n".join(blocks)
