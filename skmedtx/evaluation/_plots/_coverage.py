"""A heat map of which fields each source covers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skmedtx._utils._tables import as_frame, source_rows
from skmedtx.evaluation import _describe as describe
from skmedtx.evaluation._models import harmonised_table
from skmedtx.evaluation._plots._axes import (
    BLUE,
    GREY,
    INK,
    LABEL_FONT,
    SMALL_FONT,
    SOURCE_WIDTH,
    axes_or_new,
    axis_label,
    matplotlib,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.collections import QuadMesh

# Sizes in inches. Columns are wide until they fill a page, and then narrow down to a limit.
_WIDE_MARGIN, _WIDE_COLUMN = 2.8, 0.95
_NARROW_MARGIN, _NARROW_COLUMN = 3, 0.13
_PAGE_WIDTH = 10
_TOP_MARGIN, _ROW_HEIGHT = 1.2, 0.25

# More fields than this would run over several pages.
_MOST_FIELDS = 80

# With more sources than this, the cells are too narrow for text, and a colour bar stands in.
_MOST_WIDE_COLUMNS = 16
# With more than this, their names would not fit across a page, so like sources are put together unnamed.
_MOST_NAMED_COLUMNS = 60
_NARROW_BORDER, _NARROW_FONT = 0.2, 7
_COLOUR_BAR: dict[str, Any] = {"shrink": 0.6, "pad": 0.01, "label": "% of rows with a value"}
_PALEST, _EMPTY = "#D6E9F5", "#F5F6F7"
_PERCENT = 100
_DARK_CELL = 0.65  # above this share, a cell needs white text
_CELL_CENTRE = 0.5
# Shares are shown within these, since 0% and 100% would claim that no row, or every row, has a value.
_LEAST_SHOWN, _MOST_SHOWN = 0.01, 0.99

# Names lie level if they fit: up to 11 characters for up to 8 sources, and up to 5 for more.
_FEW_SOURCES, _LONG_NAME, _SHORT_NAME = 8, 11, 5
_SLANTED, _UPRIGHT = 40, 90  # degrees


class FieldCoverageDisplay:
    """Which fields each source covers. Make one with `from_estimator` or `from_table`.

    Parameters
    ----------
    coverage : DataFrame
        The share of rows with a value: a row for each field, and a column for each source.

    Attributes
    ----------
    ax_, figure_ : matplotlib Axes and Figure

    Examples
    --------
    >>> X = pd.DataFrame({"age": [50, 61, 47], "ldl": [3.1, None, None], "source": ["a", "a", "b"]})
    >>> FieldCoverageDisplay.from_table(X).coverage
           a    b
    age  1.0  1.0
    ldl  0.5  0.0
    """

    def __init__(self, coverage: pd.DataFrame) -> None:
        self.coverage = coverage

    @classmethod
    def from_estimator(cls, model: BaseEstimator, X: Any, *, ax: Axes | None = None) -> Self:
        """Plot raw rows after a fitted Pipeline's harmonising steps."""
        table = harmonised_table(model, X)
        return cls(describe.coverage(table, source_rows(as_frame(X)))).plot(ax)

    @classmethod
    def from_table(cls, table: Any, *, ax: Axes | None = None) -> Self:
        """Plot a harmonised table."""
        return cls(describe.coverage(as_frame(table))).plot(ax)

    def size(self) -> tuple[float, float]:
        """The width and height, in inches, that suit it."""
        n_fields, n_sources = self.coverage.shape
        wide = _WIDE_MARGIN + _WIDE_COLUMN * n_sources
        narrow = _NARROW_MARGIN + _NARROW_COLUMN * min(n_sources, _MOST_NAMED_COLUMNS)
        return min(wide, max(_PAGE_WIDTH, narrow)), _TOP_MARGIN + _ROW_HEIGHT * min(n_fields, _MOST_FIELDS)

    def plot(self, ax: Axes | None = None) -> Self:
        """Draw on `ax`, or on a new figure, with the fields that most sources have at the top.

        It draws up to 80 fields. Over 60 sources are not named, and those with the same fields stand
        together. `coverage` has them all.
        """
        n_sources_with_field = (self.coverage > 0).sum(axis=1).to_numpy()
        shares = self.coverage.iloc[np.argsort(-n_sources_with_field, kind="stable")[:_MOST_FIELDS]]
        names = [axis_label(source, SOURCE_WIDTH) for source in shares.columns]
        ax = axes_or_new(ax, *self.size())
        self.ax_, self.figure_ = ax, ax.figure

        if len(names) <= _MOST_WIDE_COLUMNS:
            _draw_cells(ax, shares, border=1)
            _write_shares(ax, shares)
            _name_sources(ax, names, _rotation(names), LABEL_FONT)
        elif len(names) <= _MOST_NAMED_COLUMNS:
            ax.figure.colorbar(_draw_cells(ax, shares, _NARROW_BORDER), ax=ax, **_COLOUR_BAR)
            _name_sources(ax, names, _UPRIGHT, _NARROW_FONT)
        else:
            _draw_unnamed_sources(ax, shares)
        ax.set_yticks(np.arange(len(shares)) + _CELL_CENTRE, [axis_label(name) for name in shares.index])
        ax.tick_params(axis="y", length=0, labelsize=LABEL_FONT)
        if len(shares) < len(self.coverage):
            left_out = f"And {len(self.coverage) - len(shares):,} more fields, which no more sources have"
            ax.set_xlabel(left_out, fontsize=LABEL_FONT)
        ax.spines[:].set_visible(False)
        ax.set_ylim(len(shares), 0)
        return self


def _draw_cells(ax: Axes, shares: pd.DataFrame, border: float) -> QuadMesh:
    """Shade each cell by its share. One with no values at all is grey."""
    blues = matplotlib("colors").LinearSegmentedColormap.from_list("coverage", [_PALEST, BLUE])
    return ax.pcolormesh(
        np.ma.masked_equal(_PERCENT * shares.to_numpy(), 0),
        cmap=blues.with_extremes(bad=_EMPTY),
        vmin=0,
        vmax=_PERCENT,
        edgecolors="white",
        linewidth=border,
    )


def _draw_unnamed_sources(ax: Axes, shares: pd.DataFrame) -> None:
    """Sources in the order of the fields that they lack, as one image and not a shape for each cell."""
    lacks = shares.to_numpy() == 0
    cells = _draw_cells(ax, shares.iloc[:, np.lexsort(lacks[::-1])], border=0)
    cells.set_rasterized(True)
    ax.figure.colorbar(cells, ax=ax, **_COLOUR_BAR)
    ax.hlines(range(1, len(shares)), 0, shares.shape[1], color="white", linewidth=1)
    ax.set_title(f"{shares.shape[1]:,} sources, grouped by the fields that they have", fontsize=LABEL_FONT)
    ax.tick_params(axis="x", labelsize=LABEL_FONT, color=GREY)


def _write_shares(ax: Axes, shares: pd.DataFrame) -> None:
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        text, colour = _cell_text(share)
        x, y = column + _CELL_CENTRE, row + _CELL_CENTRE
        ax.text(x, y, text, ha="center", va="center", color=colour, fontsize=SMALL_FONT)


def _cell_text(share: float) -> tuple[str, str]:
    """A cell's text and its colour."""
    if share == 0:
        return "–", GREY
    if share < 1:
        share = np.clip(share, _LEAST_SHOWN, _MOST_SHOWN)
    return f"{share:.0%}", "white" if share > _DARK_CELL else INK


def _rotation(names: list[str]) -> int:
    room = _LONG_NAME if len(names) <= _FEW_SOURCES else _SHORT_NAME
    return _SLANTED if max(len(name) for name in names) > room else 0


def _name_sources(ax: Axes, names: list[str], rotation: int, font: int) -> None:
    alignment = "left" if rotation == _SLANTED else "center"
    ax.set_xticks(np.arange(len(names)) + _CELL_CENTRE, names, rotation=rotation, ha=alignment)
    ax.tick_params(axis="x", length=0, labelsize=font, labeltop=True, labelbottom=False)
