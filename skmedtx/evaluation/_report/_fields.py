"""The report's section on what the model relies on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from markupsafe import Markup
from sklearn.base import BaseEstimator

from skmedtx.evaluation import _describe as describe
from skmedtx.evaluation._explain._effects import Effects
from skmedtx.evaluation._explain._steps import has_contributions
from skmedtx.evaluation._plots._axes import sized_figure
from skmedtx.evaluation._plots._effects import FieldEffectDisplay, FieldImportanceDisplay, curves_of
from skmedtx.evaluation._report import _html as html
from skmedtx.evaluation._rows import Patients

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fields_content(model: BaseEstimator, X: Any, patients: Patients, plots: bool) -> Iterator[Markup]:
    """The fields' importance and effects. A model whose risks are not a sum over fields has none."""
    if not has_contributions(model) or len(X) < describe.FEWEST_TO_SHOW:
        return
    effects = Effects.of(model, X, patients=patients)
    display = FieldImportanceDisplay(effects.importance())

    def draw(figure: Figure) -> None:
        display.plot(sized_figure(figure, *display.size()).add_subplot())

    yield html.tag("h3", "Importance")
    yield html.note(
        f"The mean size of what each field adds to the log odds of outcome {effects.outcome!r}. Fields that "
        "say the same thing share it. It shows what the model relies on, not what causes the outcome."
    )
    if not plots:
        rows = [
            (describe.heading(effects.table, name), f"{size:.3f}")
            for name, size in display.importance.items()
        ]
        yield html.table(["Field", "Importance"], rows)
        return
    yield html.picture(draw, "The fields' importance")
    yield html.tag("h3", "Fitted effects")
    yield html.note(
        "Each point is the mean of a group of rows. The band holds the middle 80% of them, since an effect "
        "varies with other fields and with the source. It is no confidence interval."
    )
    curves = FieldEffectDisplay(curves_of(effects), effects.outcome)
    yield html.picture(curves.plot, "The fitted effects of the most important fields")
