"""Filling a trait from the traits that it depends on."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted, check_scalar

from skmedtx._utils._cells import Cells
from skmedtx._utils._columns import Rows
from skmedtx._utils._harmonised import count_values, describe_table, of_type, take_fitted
from skmedtx._utils._record import as_plain_data
from skmedtx._utils._tables import take_table
from skmedtx._utils._threads import one_blas_thread
from skmedtx._utils._warning import warn
from skmedtx.base import ReportMixin, TableTransformerMixin
from skmedtx.clinical._formulas import formulas
from skmedtx.clinical._schema import SchemaLike
from skmedtx.exceptions import DoubtWarning
from skmedtx.impute._checking import find_confirming, find_refuted
from skmedtx.impute._identities import Identities, Values, possible
from skmedtx.impute._polynomial import Polynomial
from skmedtx.impute._search import PolynomialSearch

_SAMPLE_SIZE = 20_000  # rows that the relations are learnt from, shared equally among the sources
_LEAST_SAMPLE_SIZE = 100  # of each source, however many there are, so that each can refute a formula
# Past these a polynomial has hundreds of terms, which is too many for the rows that it is fitted on.
_MOST_DEGREE = 4
_MOST_INPUTS = 6


class DerivedTraitImputer(ReportMixin, OneToOneFeatureMixin, TableTransformerMixin, BaseEstimator):
    """Fill a number from the same patient's other traits, where they settle it.

    Known identities come first, in any direction: any two of BMI, height and weight give the third.
    Another number with missing values in training is filled by a small polynomial of other fields, if one
    predicts held-out rows well. A recorded value is never changed, an impossible one is never used or
    written, and what is still missing is left for :class:`DefaultImputer`.

    Parameters
    ----------
    schema : Schema, dict or list of names, default=None
        The fields' concepts and units. None adopts those that the step before recorded, or else looks each
        label up in the vocabulary and assumes its default unit. A formula on assumed units is used only in
        a source that has at least three complete rows which confirm it.
    min_score : float or None, default=0.9
        The held-out R² that a polynomial must reach. None uses formulas alone.
    degree : int, default=2
        The polynomials' degree, from 1 to 4.
    max_inputs : int, default=3
        The most fields that one polynomial takes, from 1 to 6.

    Attributes
    ----------
    formulas_ : list of str
        The identities that the table's fields allow.
    terms_ : dict
        ``{concept: field}`` for their terms.
    refuted_ : dict
        ``{field: source}`` where a source's own rows contradict the formulas. No formula fills that field.
    unconfirmed_ : list of str
        The formulas that are not used, since they rest on an assumed unit that the rows don't confirm.
    polynomials_ : dict
        Each field's polynomials, best first, with their ``inputs`` and held-out ``score``.
    counts_ : dict
        ``{source: {field: missing values filled in training}}``.
    n_values_ : dict
        ``{source: {column: values seen in training}}``, if there is a ``source`` column.
    fields_ : dict
        The description of each column.
    n_features_in_ : int
        The number of columns in ``fit``.
    feature_names_in_ : ndarray
        Their labels, if they had any.

    Examples
    --------
    >>> X = pd.DataFrame({"height": [200, 160, None], "weight": [100, None, 81], "bmi": [None, 25, 25]})
    >>> schema = {"height": {"unit": "cm"}, "weight": {"unit": "kg"}, "bmi": {}}
    >>> DerivedTraitImputer(schema).fit_transform(X).round(1)
       height  weight   bmi
    0   200.0   100.0  25.0
    1   160.0    64.0  25.0
    2   180.0    81.0  25.0
    """

    report_section = "Imputed values"
    report_count = "n_filled"

    def __init__(
        self,
        schema: SchemaLike | None = None,
        *,
        min_score: float | None = 0.9,
        degree: int = 2,
        max_inputs: int = 3,
    ) -> None:
        self.schema = schema
        self.min_score = min_score
        self.degree = degree
        self.max_inputs = max_inputs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the formulas against the table, and look for polynomials. ``y`` is ignored."""
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and fill the same table."""
        cells, changed = self._fit(X)
        return cells.give(X, changed, self._fields)

    def transform(self, X: Any) -> Any:
        """Fill the missing values. A DataFrame gives a DataFrame with its index, and an array an array."""
        check_is_fitted(self)
        cells = Cells(self, take_fitted(self, X, self._fields, self.n_values_))
        changed, _ = self._fill(cells)
        return cells.give(X, changed, self._fields)

    @one_blas_thread()
    def _fit(self, X: Any) -> tuple[Cells, Values]:
        """Fit, and give the table with the columns that gain a value."""
        check_scalar(self.degree, "degree", Integral, min_val=1, max_val=_MOST_DEGREE)
        check_scalar(self.max_inputs, "max_inputs", Integral, min_val=1, max_val=_MOST_INPUTS)
        if self.min_score is not None:
            check_scalar(self.min_score, "min_score", Real, min_val=0, max_val=1)
        frame = take_table(self, X, reset=True)
        self._fields = describe_table(self, frame, self.schema)
        self._inputs = of_type(self._fields, "number", "boolean")  # a polynomial's inputs index this list
        self.fields_ = as_plain_data(self._fields)
        self.n_values_ = count_values(frame)

        cells = Cells(self, frame)
        rows, sources = _sample_rows(cells)
        table = self._possible_values(cells, rows)
        sample = dict(zip(self._inputs, table.T, strict=True))
        self._check_formulas(sample, sources)
        for name, values in self._derive(sample, sources).items():
            sample[name][:] = values
        self._find_polynomials(table)

        changed, is_filled = self._fill(cells)
        n_filled = {name: cells.count(flags[None])[0] for name, flags in is_filled.items()}
        self.counts_ = cells.by_source(n_filled)
        return cells, changed

    def _possible_values(self, cells: Cells, rows: np.ndarray) -> np.ndarray:
        """Some rows of every number and boolean, in which each impossible value is missing."""
        table = np.empty((len(rows), len(self._inputs)))
        for span, block in cells.blocks(self._inputs):
            for name, values, column in zip(self._inputs[span], block, table.T[span], strict=True):
                column[:] = possible(values[rows], self._fields[name].field)
        return table

    def _check_formulas(self, sample: Values, sources: dict[str, np.ndarray]) -> None:
        """Find the formulas that the fields allow, and keep those that can be trusted."""
        allowed = Identities.among({name: self._fields[name] for name in of_type(self._fields, "number")})
        self.formulas_ = list(allowed.names)
        self.terms_ = {concept: record.name for concept, record in allowed.terms.items()}
        self.refuted_ = find_refuted(allowed, sample, sources)
        self._confirming = find_confirming(allowed, sample, sources)
        self.unconfirmed_ = [name for name, own in self._confirming.items() if not own]
        self._identities = allowed.only([name for name in allowed.names if name not in self.unconfirmed_])

        if self.refuted_:
            warn(
                "DerivedTraitImputer fills these fields by no formula, as its results don't fit a source: "
                f"{self.refuted_}. State the right units of {allowed.columns} in a schema.",
                DoubtWarning,
            )
        unused = allowed.only([name for name, own in self._confirming.items() if len(own) < len(sources)])
        forgone, derived = unused.derive(sample, self.refuted_), sample | self._derive(sample, sources)
        if any((np.isnan(derived[name]) & ~np.isnan(values)).any() for name, values in forgone.items()):
            warn(
                f"DerivedTraitImputer does not use the formulas {list(unused.names)} where their units are "
                "only assumed and no complete rows of the source confirm them. "
                f"State the units of {unused.columns} in a schema.",
                DoubtWarning,
            )

    def _derive(self, values: Values, sources: Mapping[str, Rows]) -> Values:
        """The formulas' columns, filled by those that each source may use."""
        if not self._confirming:
            return self._identities.derive(values, self.refuted_)
        derived = {name: values[name].copy() for name in self._identities.columns}
        for source, rows in sources.items():
            denied = [name for name, confirming in self._confirming.items() if source not in confirming]
            usable = self._identities.only([name for name in self._identities.names if name not in denied])
            own = {name: values[name][rows] for name in derived}
            for name, filled in usable.derive(own, self.refuted_).items():
                derived[name][rows] = filled
        return derived

    def _find_polynomials(self, table: np.ndarray) -> None:
        """Look for polynomials that fill the numbers which the formulas leave incomplete."""
        self._polynomials: dict[str, list[Polynomial]] = {}
        self.polynomials_: dict[str, list[dict[str, object]]] = {}
        position = {name: at for at, name in enumerate(self._inputs)}
        is_incomplete = np.isnan(table).any(axis=0)
        targets = [name for name in of_type(self._fields, "number") if is_incomplete[position[name]]]
        if self.min_score is None or not targets:
            return
        search = PolynomialSearch(table, self.degree, self.max_inputs, self.min_score)
        for name in targets:
            models = search.find(position[name])
            if models:
                self._polynomials[name] = models
                self.polynomials_[name] = [
                    {"inputs": self._inputs_of(model), "score": model.score} for model in models
                ]

    def _inputs_of(self, model: Polynomial) -> list[str]:
        return [self._inputs[position] for position in model.inputs]

    def _fill(self, cells: Cells) -> tuple[Values, dict[str, np.ndarray]]:
        """The columns that gain a value, and which cells were filled in each column that could."""
        targets = list(dict.fromkeys([*self.terms_.values(), *self._polynomials]))
        recorded = self._read(cells, targets)
        known = {name: possible(values, self._fields[name].field) for name, values in recorded.items()}
        known |= self._derive(known, cells.sources)
        changed, is_filled = {}, {}
        for name in targets:
            is_missing = np.isnan(recorded[name])
            values = np.where(is_missing, known[name], recorded[name])
            self._estimate(name, values, known, self._trusted_rows(name, cells))
            is_filled[name] = is_missing & ~np.isnan(values)
            if is_filled[name].any():
                changed[name] = values
        return changed, is_filled

    def _read(self, cells: Cells, targets: list[str]) -> Values:
        """The columns that may be filled, and the polynomials' inputs."""
        names = list(targets)
        for models in self._polynomials.values():
            for model in models:
                names += self._inputs_of(model)
        names = list(dict.fromkeys(names))
        return dict(zip(names, cells.matrix(names), strict=True))

    def _trusted_rows(self, name: str, cells: Cells) -> np.ndarray:
        """Not the rows of a source that is denied a formula for the field: a polynomial would repeat it."""
        trusted = np.ones(len(cells.frame), bool)
        for formula, confirming in self._confirming.items():
            if confirming and self._fields[name].field.concept in formulas()[formula].terms:
                for source in cells.sources.keys() - set(confirming):
                    trusted[cells.sources[source]] = False
        return trusted

    def _estimate(self, name: str, values: np.ndarray, known: Values, trusted: np.ndarray) -> None:
        """Fill a column in place by its polynomials. That leaves `known` alone, so none feeds another."""
        for model in self._polynomials.get(name, ()):
            rows = np.flatnonzero(np.isnan(values) & trusted)
            if not len(rows):
                return
            inputs = np.array([known[other][rows] for other in self._inputs_of(model)])
            values[rows] = possible(model.predict(inputs), self._fields[name].field)

    def report(self) -> pd.DataFrame:
        """A row for each way to fill a field, in the order tried, with the field's count in training."""
        check_is_fitted(self)
        rows = []
        for name in self._fields:
            ways = self._formula_ways(name)
            for model in self._polynomials.get(name, ()):
                ways.append(("polynomial", self._inputs_of(model), model.score))
            n_filled = sum(counts.get(name, 0) for counts in self.counts_.values())
            rows += [(name, *way, n_filled) for way in ways]
        return pd.DataFrame(rows, columns=["field", "method", "inputs", "score", "n_filled"])

    def _formula_ways(self, name: str) -> list[tuple[str, list[str], float]]:
        """The method, inputs and score of each formula that a field is a term of."""
        ways = []
        for formula in self.formulas_:
            columns = [self.terms_.get(concept, concept) for concept in formulas()[formula].terms]
            if name not in columns or name not in self.terms_.values():
                continue
            method = "formula"
            if name in self.refuted_:
                method = f"refuted by {self.refuted_[name]}"
            elif formula in self.unconfirmed_:
                method = "unconfirmed"
            ways.append((method, [other for other in columns if other != name], np.nan))
        return ways


def _sample_rows(cells: Cells) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A fixed shuffle of some rows of every source, and each source's positions in that shuffle."""
    rng = np.random.default_rng(0)
    all_rows = np.arange(len(cells.frame))
    size = max(_SAMPLE_SIZE // len(cells.sources), _LEAST_SAMPLE_SIZE)
    samples = []
    for rows in cells.sources.values():
        own = all_rows[rows]
        samples.append(rng.choice(own, min(size, len(own)), replace=False))
    ends = np.cumsum([len(sample) for sample in samples])
    shuffle = rng.permutation(ends[-1])
    positions = np.split(np.argsort(shuffle), ends[:-1])
    return np.concatenate(samples)[shuffle], dict(zip(cells.sources, positions, strict=True))
