"""Which fields a model relies on, and how."""

from __future__ import annotations

import math
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_scalar

from skmedtx._utils._ids._search import find_ids
from skmedtx.evaluation._describe import heading
from skmedtx.evaluation._explain._effects import MISSING, Effects
from skmedtx.evaluation._models import harmonise
from skmedtx.evaluation._plots._axes import (
    BLUE,
    GREY,
    INK,
    LABEL_FONT,
    SMALL_FONT,
    TITLE_FONT,
    axes_or_new,
    axis_label,
    sized_figure,
    tidy,
)
from skmedtx.evaluation._validation._cohort import as_input

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Sizes in inches.
_BARS_WIDTH, _BARS_MARGIN, _BAR_ROW = 7.5, 0.8, 0.26
_PANEL_WIDTH, _PANEL_HEIGHT, _PANELS_MARGIN = 2.7, 2.1, 0.4
_PANELS_A_ROW = 4
_MOST_BARS, _MOST_PANELS = 20, 12
_FIELD_WIDTH, _LEVEL_WIDTH = 32, 14  # characters
_MOST_LEVEL_LABELS = 3  # more are slanted, so that they don't overlap
_LEVEL_MARGIN = 0.5
_BAND: dict[str, Any] = {"color": BLUE, "alpha": 0.18, "linewidth": 0}
_MISSING_LINE: dict[str, Any] = {"color": INK, "linestyle": ":", "linewidth": 1.2, "label": MISSING}


class FieldImportanceDisplay:
    """How much each field moves a :class:`RiskClassifier`'s risks. Make one with `from_estimator`.

    A field's importance is the mean size of what it adds to a row's logit, by its value or by being
    missing. Fields that say the same thing share theirs.

    Parameters
    ----------
    importance : Series
        By field, the largest first.

    Attributes
    ----------
    ax_ : matplotlib Axes
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from skmedtx import RiskClassifier
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["noise", "marker"])
    >>> model = RiskClassifier().fit(X, X["marker"] > 0)
    >>> list(FieldImportanceDisplay.from_estimator(model, X).importance.index)
    ['marker', 'noise']
    """

    def __init__(self, importance: pd.Series) -> None:
        self.importance = importance

    @classmethod
    def from_estimator(
        cls, model: BaseEstimator, X: Any, *, pos_label: Hashable = None, **kwargs: Any
    ) -> Self:
        """Plot over the rows of `X`, for the class `pos_label` or else the last. `kwargs` go to `plot`."""
        return cls(Effects.of(model, X, pos_label).importance()).plot(**kwargs)

    def size(self, n_fields: int = _MOST_BARS) -> tuple[float, float]:
        """The width and height that suit the plot, in inches."""
        return _BARS_WIDTH, _BARS_MARGIN + _BAR_ROW * min(n_fields, len(self.importance))

    def plot(self, ax: Axes | None = None, *, n_fields: int = _MOST_BARS) -> Self:
        """Draw the `n_fields` most important on `ax`, or on a new figure."""
        check_scalar(n_fields, "n_fields", Integral, min_val=1)
        shown = self.importance.head(n_fields)
        ax = axes_or_new(ax, *self.size(n_fields))
        rows = np.arange(len(shown))
        ax.barh(rows, shown.to_numpy(), color=BLUE)
        ax.set_yticks(rows, [axis_label(name, _FIELD_WIDTH) for name in shown.index])
        ax.set_ylim(len(shown), -1)
        ax.set_xlabel("Mean size of the field's contribution (log odds)", fontsize=LABEL_FONT)
        tidy(ax, "x")
        self.ax_, self.figure_ = ax, ax.figure
        return self


class FieldEffectDisplay:
    """What each value of a field adds to a :class:`RiskClassifier`'s logit. Make one with `from_estimator`.

    A point is the mean contribution in a group of at least five patients. The band runs from its 10th
    centile to its 90th: it shows how the effect varies with other fields and with the source, and is no
    confidence interval. A dotted line is the effect of a missing value. All panels have one scale.

    Parameters
    ----------
    curves : dict of DataFrame
        By each panel's title, the ``value``, ``rows``, ``effect``, ``low`` and ``high`` of each group.
    outcome : default=None
        The class whose logit it is.

    Attributes
    ----------
    axes_ : dict of matplotlib Axes
        By title.
    figure_ : matplotlib Figure

    Examples
    --------
    >>> from skmedtx import RiskClassifier
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=["noise", "marker"])
    >>> model = RiskClassifier().fit(X, X["marker"] > 0)
    >>> effect = FieldEffectDisplay.from_estimator(model, X).curves["marker"]["effect"]
    >>> bool(effect.iloc[0] < 0 < effect.iloc[-1])
    True
    """

    def __init__(self, curves: Mapping[str, pd.DataFrame], outcome: Hashable = None) -> None:
        self.curves = curves
        self.outcome = outcome

    @classmethod
    def from_estimator(
        cls,
        model: BaseEstimator,
        X: Any,
        *,
        fields: Sequence[str] | None = None,
        pos_label: Hashable = None,
        figure: Figure | None = None,
    ) -> Self:
        """Plot `fields`, or the 12 most important, over `X`, for `pos_label` or else the last class."""
        X = as_input(X)
        effects = Effects.of(model, X, pos_label, find_ids(X, harmonise(model, X)).patients)
        return cls(curves_of(effects, fields), effects.outcome).plot(figure)

    def plot(self, figure: Figure | None = None) -> Self:
        """Draw on an empty `figure`, or on a new one."""
        n_columns = min(len(self.curves), _PANELS_A_ROW)
        n_rows = math.ceil(len(self.curves) / n_columns)
        size = _PANELS_MARGIN + _PANEL_WIDTH * n_columns, _PANELS_MARGIN + _PANEL_HEIGHT * n_rows
        self.figure_ = sized_figure(figure, *size)
        self.axes_: dict[str, Axes] = {}
        for number, (title, curve) in enumerate(self.curves.items(), start=1):
            first = next(iter(self.axes_.values()), None)
            ax = self.axes_[title] = self.figure_.add_subplot(n_rows, n_columns, number, sharey=first)
            tidy(ax, "y")
            _draw_curve(ax, curve)
            ax.set_title(axis_label(title, _FIELD_WIDTH), fontsize=TITLE_FONT)
        lines = [line for ax in self.axes_.values() for line in ax.lines if line.get_label() == MISSING]
        if lines:
            self.figure_.legend(
                handles=lines[:1], loc="outside lower right", fontsize=LABEL_FONT, frameon=False
            )
        of_outcome = (
            "" if self.outcome is None else f" of outcome {axis_label(repr(self.outcome), _LEVEL_WIDTH)}"
        )
        self.figure_.supylabel(f"Added to the log odds{of_outcome}", fontsize=LABEL_FONT)
        return self


def curves_of(effects: Effects, fields: Sequence[str] | None = None) -> dict[str, pd.DataFrame]:
    """The curves of some fields, or of the most important, by their titles."""
    known = effects.importance().index.tolist()
    if isinstance(fields, str):
        fields = [fields]
    names = known[:_MOST_PANELS] if fields is None else list(fields)
    if not names or not set(names) <= set(known):
        raise ValueError(f"fields must be some of the model's, such as {known[:_MOST_PANELS]}, not {names}.")
    return {heading(effects.table, name): effects.curve(name) for name in names}


def _draw_curve(ax: Axes, curve: pd.DataFrame) -> None:
    ax.axhline(0, color=GREY, linewidth=1)
    is_missing = curve["value"].astype(object) == MISSING
    known = curve[~is_missing]
    if any(isinstance(value, str) for value in known["value"]):
        _draw_levels(ax, known)
    else:
        values = known["value"].to_numpy(np.float64)
        ax.fill_between(values, known["low"].astype(float), known["high"].astype(float), **_BAND)
        ax.plot(values, known["effect"], color=BLUE, marker=".")
    if is_missing.any():
        ax.axhline(curve.loc[is_missing, "effect"].iloc[0], **_MISSING_LINE)


def _draw_levels(ax: Axes, levels: pd.DataFrame) -> None:
    places = np.arange(len(levels))
    ax.bar(places, levels["high"] - levels["low"], _LEVEL_MARGIN, bottom=levels["low"], **_BAND)
    ax.plot(places, levels["effect"], "o", color=BLUE)
    ax.set_xticks(places, [axis_label(name, _LEVEL_WIDTH) for name in levels["value"]])
    ax.set_xlim(-_LEVEL_MARGIN, len(levels) - _LEVEL_MARGIN)
    ax.use_sticky_edges = False
    if len(levels) > _MOST_LEVEL_LABELS:
        ax.tick_params(axis="x", labelrotation=45, labelsize=SMALL_FONT)
