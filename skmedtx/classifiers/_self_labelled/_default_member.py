"""The self-labelled ensemble's own members."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import Tags

from skmedtx._utils._scaling import Scaling
from skmedtx.classifiers._common._platt import logits_to_proba
from skmedtx.classifiers._common._relevance import column_weights
from skmedtx.classifiers._common._sparse_input import fit_scale
from skmedtx.classifiers._self_labelled._self_training import Rows

# With tens of labels, heavy shrinkage matters more than the form of the model.
_LINEAR_C = 0.04
_KERNEL_C = 1  # as heavy, since a row of kernel features is at most 1 long
_MOST_LANDMARKS = 128  # training rows that the kernel keeps, and measures every row against
_LEAST_EIGENVALUE = 1e-6  # a smaller one comes of equal landmarks, and whitening would magnify its noise
_FLAG_SPAN = 1.5  # how far apart a flag's two values are put, in standard deviations of a number
_MOST_ITERATIONS = 1000  # scikit-learn's 100 can stop short on a wide table


def default_members() -> list[BaseEstimator]:
    """A linear and a kernel logistic regression."""
    return [ShrunkenLogistic(_LINEAR_C), ShrunkenLogistic(_KERNEL_C, local=True)]


def fit_member_scale(X: Rows) -> Scaling | float:
    """The shared scaling, with one span for all flags: standardised, a rare one would swamp few labels."""
    scaling = fit_scale(X)
    if isinstance(scaling, float):  # a sparse matrix has one factor for all its columns
        return scaling
    is_flag = list(map(_is_flag, X.T, scaling.low, scaling.high))
    flag_scale = (scaling.high - scaling.low) / _FLAG_SPAN
    return replace(scaling, scale=np.where(is_flag, flag_scale, scaling.scale))


def _is_flag(column: np.ndarray, low: float, high: float) -> bool:
    """Whether a column has two values, and between them at most its mean, which an imputer may have put."""
    between = column[(low < column) & (column < high)]
    return low < high and np.allclose(between, column.mean(), atol=0)


@dataclass(frozen=True)
class LaplacianFeatures:
    """Nyström's features, whose products approximate the kernel exp(-distance / width)."""

    landmarks: Rows
    width: float
    whitening: np.ndarray

    def of(self, X: Rows) -> np.ndarray:
        """The features of these rows."""
        return self.kernel(X) @ self.whitening

    def kernel(self, X: Rows) -> np.ndarray:
        """How like each landmark each row is."""
        kernel = _distances(X, self.landmarks)
        kernel *= -1 / self.width
        return np.exp(kernel, out=kernel)


def _fit_laplacian(landmarks: Rows) -> LaplacianFeatures:
    """The features for these landmarks, with their mean distance as the kernel's width."""
    distances = _distances(landmarks, landmarks).astype(np.float64)
    width = float(distances.mean())
    if width == 0:  # the landmarks are all equal
        width = 1.0
    eigenvalues, eigenvectors = np.linalg.eigh(np.exp(-distances / width))
    kept = eigenvalues > _LEAST_EIGENVALUE
    return LaplacianFeatures(landmarks, width, eigenvectors[:, kept] / np.sqrt(eigenvalues[kept]))


def _distances(X: Rows, landmarks: Rows) -> np.ndarray:
    if issparse(landmarks):  # for which Euclidean distances take only one product
        return euclidean_distances(X, landmarks)
    from skmedtx.classifiers._self_labelled._manhattan import manhattan  # numba is slow to load

    # Single precision is twice as quick, and far finer than a kernel on a sample of rows needs.
    return manhattan(np.ascontiguousarray(X, np.float32), np.ascontiguousarray(landmarks.T, np.float32))


def _relevance(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each column's weight: the root mean square of its weights for telling each class from the rest."""
    classes = np.unique(y)
    if len(classes) == 2:  # either one against the rest is the same task
        classes = classes[1:]
    by_class = [column_weights(X, y == label, rng) for label in classes]
    return np.sqrt(np.square(by_class).mean(axis=0))


class ShrunkenLogistic(ClassifierMixin, BaseEstimator):
    """Logistic regression on weighted columns or, if `local`, on their Laplacian kernel by Nyström's method.

    It takes scaled numbers, and classes coded 0, 1, ... A local one keeps up to 128 training rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    """

    def __init__(self, C: float = 1, *, local: bool = False, random_state: int | None = None) -> None:
        self.C = C
        self.local = local
        self.random_state = random_state

    def fit(self, X: Rows, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        """Weigh the columns, unless they are sparse, and fit the regression."""
        rng = np.random.default_rng(self.random_state)
        self.classes_ = np.unique(y)
        self._column_weights = None if issparse(X) else _relevance(X, y, rng)
        if self.local:
            landmarks = X[rng.permutation(len(y))[:_MOST_LANDMARKS]]
            self._laplacian = _fit_laplacian(self._weighted(landmarks))
        self._logistic = LogisticRegression(C=self.C, max_iter=_MOST_ITERATIONS)
        self._logistic.fit(self._features(X), y, sample_weight)
        return self

    def predict_proba(self, X: Rows) -> np.ndarray:
        """Each class's probability."""
        logits = self._logits(X)
        if len(self.classes_) == 2:
            return logits_to_proba(logits[:, 0])
        return softmax(np.asfortranarray(logits), axis=1)

    def predict(self, X: Rows) -> np.ndarray:
        """The most probable class."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def _logits(self, X: Rows) -> np.ndarray:
        """The whitening is applied to the few coefficients, which is far less work than to each row."""
        terms, coefficients = self._weighted(X), self._logistic.coef_.T
        if self.local:
            terms, coefficients = self._laplacian.kernel(terms), self._laplacian.whitening @ coefficients
        return terms @ coefficients + self._logistic.intercept_

    def _weighted(self, X: Rows) -> Rows:
        if self._column_weights is None:
            return X
        return X * self._column_weights

    def _features(self, X: Rows) -> Rows:
        if self.local:
            return self._laplacian.of(self._weighted(X))
        return self._weighted(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
