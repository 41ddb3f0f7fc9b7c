"""The report's section on one validation."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup

from skmedtx.evaluation._plots._axes import axis_label, sized_figure
from skmedtx.evaluation._plots._curves import SourceCalibrationDisplay, SourceRocDisplay
from skmedtx.evaluation._plots._decision_curves import MOST_PANELS, DecisionCurveDisplay
from skmedtx.evaluation._plots._risks import FEWEST_ROWS_DRAWN
from skmedtx.evaluation._report import _html as html
from skmedtx.evaluation._validation._results import Evaluation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Each class takes a picture, and more would crowd out the rest of the page.
_MOST_PLOTTED_CLASSES = 6
_CURVES_SIZE = 9.5, 4.5  # inches
# More notes than this scroll within a box of their own.
_MOST_OPEN_NOTES = 20
# The columns in which each kind of flag marks its source's figure.
_FLAGGED_FIGURES = {
    "auc_below_half": ["AUC"],
    "miscalibrated": ["Mean risk", "Calibration intercept"],
    "worse_than_event_rate": ["Brier score"],
    "better_alone": ["Gain over alone"],
}
_CAPTIONS = {
    "Discrimination": "Read each source's own row. The pooled AUC also gains from telling the sources apart.",
    "Calibration": "The ideal intercept is 0, and the ideal slope 1. An intercept below 0 means that the "
    "risks are too high, and a slope below 1 that they are too extreme.",
    "Baselines": "Source only gives each patient their source's event rate. Alone is a model trained on that "
    "source's rows and no others.",
}


def validation_content(evaluation: Evaluation, plots: bool) -> Iterator[Markup]:
    """The tables of figures, the curves and the notes."""
    yield html.tag("p", html.tag("strong", evaluation.headline()))
    yield html.tag("p", evaluation.describe())
    for title, figures in evaluation.tables().items():
        yield html.tag("h3", title)
        if title in _CAPTIONS:
            yield html.note(_CAPTIONS[title])
        yield _figures_table(figures, evaluation.flags)
        if plots and title == "Discrimination":
            yield from _curves(evaluation)

    yield html.tag("h3", "Confusion matrix")
    if len(evaluation.classes) == 2:
        yield _binary_confusion(evaluation)
        if plots:
            yield from _decision_curves(evaluation)
    else:
        yield _multiclass_confusion(evaluation)

    notes = [html.note(text) for text in evaluation.notes()]
    if notes:
        yield html.tag("h3", "Notes")
        yield html.scroll_box(*notes, limit_height=len(notes) > _MOST_OPEN_NOTES)


def _figures_table(figures: pd.DataFrame, flags: pd.DataFrame) -> Markup:
    """One of `Evaluation.tables`, with the intervals in small print and the flagged figures marked."""
    alerts = set()
    for flag in flags.itertuples():
        alerts |= {(flag.source, column) for column in _FLAGGED_FIGURES.get(flag.kind, ())}
    rows = []
    for source, texts in figures.iterrows():
        cells = [_figure_cell(text, (source, column) in alerts) for column, text in texts.items()]
        rows.append([source, *cells])
    return html.table(["Source", *figures.columns], rows)


def _figure_cell(text: str, alert: bool) -> html.Cell:
    value, space, interval = text.partition(" ")
    return html.figure_cell(value, space + interval, alert)


def _binary_confusion(evaluation: Evaluation) -> Markup:
    rows = []
    for source, matrix in evaluation.confusion.items():
        (true_negatives, false_positives), (false_negatives, true_positives) = matrix.to_numpy()
        counts = true_positives, false_negatives, false_positives, true_negatives
        rows.append([source, *(f"{count:,}" for count in counts)])
    header = ["Source", "True positives", "False negatives", "False positives", "True negatives"]
    return html.table(header, rows)


def _multiclass_confusion(evaluation: Evaluation) -> Markup:
    rows = []
    for source, matrix in evaluation.confusion.items():
        row_name = source
        for observed, counts in matrix.iterrows():
            rows.append([row_name, str(observed), *counts.map("{:,}".format)])
            row_name = ""  # only a source's first row names it
    header = ["Source", "Observed", *(f"Predicted {name}" for name in evaluation.classes)]
    return html.table(header, rows)


def _curves(evaluation: Evaluation) -> Iterator[Markup]:
    """A picture for the event, or with more than two classes for each that was tested."""
    events = evaluation.classes[1:] if len(evaluation.classes) == 2 else evaluation.classes
    tested = [event for event in events if (evaluation.predictions["outcome"] == event).any()]
    yield html.note("A curve ranks all folds' risks together, so its area can differ from the AUC above.")
    for event in tested[:_MOST_PLOTTED_CLASSES]:
        yield html.picture(partial(_draw_curves, evaluation, event), "ROC and calibration curves by source")


def _draw_curves(evaluation: Evaluation, event: Hashable, figure: Figure) -> None:
    left, right = sized_figure(figure, *_CURVES_SIZE).subplots(1, 2)
    SourceRocDisplay.from_evaluation(evaluation, pos_label=event, ax=left)
    SourceCalibrationDisplay.from_evaluation(evaluation, pos_label=event, ax=right)
    if len(evaluation.classes) > 2:
        figure.suptitle(f"{axis_label(event)} against the other classes")


def _decision_curves(evaluation: Evaluation) -> Iterator[Markup]:
    sizes = evaluation.predictions["source"].value_counts()
    if sizes.max() < FEWEST_ROWS_DRAWN:
        return
    caption = "The model is of use at the thresholds where it lies above both other lines."
    if (sizes > 0).sum() > MOST_PANELS:
        caption += " These are the twelve largest sources."
    yield html.tag("h3", "Decision curves")
    yield html.note(caption)
    yield html.picture(
        lambda figure: DecisionCurveDisplay.from_evaluation(evaluation, figure=figure), "Net benefit"
    )
