"""The roles that a step can declare, by inheriting from a mixin.

`evaluate`, `add_source` and the report treat a step by its roles, so a step of your own that declares one
is treated like those of skmedtx.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, TransformerMixin
from sklearn.utils import Tags

from skmedtx._utils._columns import COPY_ON_WRITE
from skmedtx._utils._patients import hand_on_patients
from skmedtx._utils._tables import with_fitted_labels

__all__ = [
    "ContributionsMixin",
    "ConverterMixin",
    "DropperMixin",
    "ExplainerMixin",
    "FillerMixin",
    "HarmonizerMixin",
    "HoldsRowsMixin",
    "MatcherMixin",
    "OutOfFoldMixin",
    "PerSourceMixin",
    "PooledModelMixin",
    "ReadingsMixin",
    "ReportMixin",
    "TableTransformerMixin",
]


class TableTransformerMixin(TransformerMixin, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer of tables that may have missing values.

    Under ``set_output``, a table that it gives keeps its own labels and the record of its fields.
    """

    def __init_subclass__(cls, **kwargs: Any) -> None:
        # scikit-learn wraps these methods for `set_output`, in a way that drops the record from polars
        # output. So its wrappers are replaced.
        methods = {name: vars(cls)[name] for name in ("transform", "fit_transform") if name in vars(cls)}
        super().__init_subclass__(**kwargs)
        for name, method in methods.items():
            setattr(cls, name, _honouring_set_output(method))
        if "fit_transform" in methods:
            cls.fit_transform = _handing_on_patients(cls.fit_transform)  # type: ignore[method-assign]

    def fit_transform(self, X: Any, y: Any = None, *args: Any, **fit_params: Any) -> Any:
        """Fit, and transform the same table."""
        output = self.fit(X, y, *args, **fit_params).transform(X)
        hand_on_patients(X, output)
        return output

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _handing_on_patients(fit_transform: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `fit_transform`, so that the next step's inner folds know which rows are one patient's."""

    @wraps(fit_transform)
    def wrapped(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        output = fit_transform(self, X, *args, **kwargs)
        hand_on_patients(X, output)
        return _apart_from(X, output)

    return wrapped


def _apart_from(X: Any, output: Any) -> Any:
    """A step's output, such that to edit it, or to name its index, leaves the input `X` as it was."""
    if not isinstance(X, pd.DataFrame | pd.Series) or not isinstance(output, pd.DataFrame):
        return output
    if output is X:
        return output.copy(deep=not COPY_ON_WRITE)
    if output.index is X.index:
        output.index = X.index.copy()
    return output


def _honouring_set_output(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a method that gives an array or a pandas frame, so that it gives what the user has chosen."""

    @wraps(method)
    def wrapped(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        if method.__name__ == "transform":
            # A matcher must give a table, since only that can tell the next step each column's unit.
            X = with_fitted_labels(self, X, even_numbers=isinstance(self, MatcherMixin))
        output = method(self, X, *args, **kwargs)
        # `set_output` keeps its choice in this attribute, which has no public accessor.
        own_choice = getattr(self, "_sklearn_output_config", {})
        container = own_choice.get("transform", get_config()["transform_output"])
        if container not in ("default", "pandas", "polars"):
            raise ValueError(f"The output must be 'default', 'pandas' or 'polars', not {container!r}.")
        if container != "default" and isinstance(output, np.ndarray):
            index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
            output = pd.DataFrame(output, index, self.get_feature_names_out(), copy=False)
        if container == "polars" and isinstance(output, pd.DataFrame):
            from skmedtx._utils._polars import to_polars  # polars is optional

            return to_polars(output)
        # In `fit_transform` that comes last, as a table that is handed on as it is needs no note of patients.
        return _apart_from(X, output) if method.__name__ == "transform" else output

    return wrapped


class HarmonizerMixin:
    """A transformer that helps to turn raw sources into one table, and never looks at the outcome.

    A Pipeline's output at its last such step is the harmonised table, which plots and reports describe.
    `compare` fits these steps once a fold, for all its classifiers.
    """


class ReadingsMixin:
    """A step that takes a harmonised table whose events are not yet summarised. Any other refuses one."""


class PerSourceMixin(ABC):
    """A step that reads the ``source`` column and keeps something for each source.

    Only a model with such a step is shown that column, which any other would take for a feature.
    """

    @abstractmethod
    def fit_source(self, X: Any, y: Any = None) -> Self:
        """Learn the one new source in ``X``, and change nothing for the others. `add_source` calls it."""


class PooledModelMixin(PerSourceMixin, MetaEstimatorMixin):
    """A classifier that fits one model to all sources, and corrects its risks for each.

    Unlike a search or a calibration, it is a model in its own right, and not a wrapper to look through.
    Its ``fit`` takes ``groups``, for the folds that it makes.
    """

    estimator: BaseEstimator | None  # the pooled model, as given
    estimator_: BaseEstimator  # and as fitted


class OutOfFoldMixin(ABC):
    """A classifier whose fit gives out-of-fold logits, so that partial pooling need not refit it.

    Its ``fit`` takes ``groups``, for the folds that it makes, and its ``decision_function`` gives logits.
    """

    @abstractmethod
    def fit_out_of_fold(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> np.ndarray:
        """Fit, and give each row's logits from a model that has not seen it.

        Two classes have one column, for the second. More have one each, against the rest.
        """


class ContributionsMixin(ABC):
    """A classifier whose logit, its ``decision_function``, is a sum with one part for each field."""

    @abstractmethod
    def contributions(self, X: Any) -> Any:
        """The parts of each row's logit, as :class:`~skmedtx.classifiers.Contributions`."""


class ExplainerMixin(ABC):
    """A classifier that explains its own predictions. Any class with the method has this role."""

    @abstractmethod
    def explain(self, X: Any) -> Any:
        """The reasons for each row's prediction, in a form of the classifier's own."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        return True if cls is ExplainerMixin and hasattr(other, "explain") else NotImplemented


class HoldsRowsMixin:
    """A step with public attributes that hold patients' rows, or what is as good as them.

    A notebook saves an estimator's HTML repr, in which scikit-learn prints every fitted attribute that
    ``dir`` lists. So these are left out of ``dir``. They can be read as usual.
    """

    row_attributes: ClassVar[tuple[str, ...]]

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in self.row_attributes]


class ReportMixin(ABC):
    """A step that lists what it decided. `write_report` shows the list under `report_section`."""

    report_section: ClassVar[str]
    # A column of counts. If one is named, the page leaves out the rows in which it is 0.
    report_count: ClassVar[str | None] = None

    @abstractmethod
    def report(self) -> pd.DataFrame:
        """A row for each decision."""


class MatcherMixin(ReportMixin):
    """A step that says which field each column of each source feeds.

    Its ``report`` has the columns ``source``, ``column``, ``field`` and ``reason``. `write_report` lists the
    columns with no field as dropped, and the plots take its output as the fields before conversion.
    """

    report_section = "Matches"
    # {source: {column: entry}}, as plain data. An entry has "field", and may have "coding" and "unit_column".
    mapping_: dict[str, dict[str, dict[str, Any]]]


class ConverterMixin(ABC):
    """A step after the matcher that converts units, and may keep a column in doubt apart from its field."""

    @abstractmethod
    def kept_apart(self) -> dict[str, dict[str, str]]:
        """``{source: {field: column}}``: where a source's values are, if a doubt keeps all from a field."""


class FillerMixin:
    """A step that fills missing values with defaults. `write_report` shows how many, by source and field."""

    counts_: dict[str, dict[str, int]]  # {source: {field: missing values filled in training}}


class DropperMixin(ABC):
    """A step that drops columns and can say why. `write_report` lists them."""

    @abstractmethod
    def drop_reasons(self) -> dict[str, str]:
        """Each column that was dropped, and the reason in a few words."""
