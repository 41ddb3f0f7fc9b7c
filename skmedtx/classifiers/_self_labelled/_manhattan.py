"""Manhattan distances to a few landmarks, compiled. SciPy's take one pair at a time, and far longer."""

import numpy as np

from skmedtx._utils._compiled import compiled


@compiled()
def manhattan(X: np.ndarray, landmark_columns: np.ndarray) -> np.ndarray:
    """Each row's distance to each landmark.

    `landmark_columns` has shape (column, landmark), so that the loop over landmarks is a vector operation.
    """
    n_columns, n_landmarks = landmark_columns.shape
    distances = np.zeros((len(X), n_landmarks), X.dtype)
    for row in range(len(X)):
        sums = distances[row]
        for column in range(n_columns):
            value, others = X[row, column], landmark_columns[column]
            for landmark in range(n_landmarks):
                sums[landmark] += abs(value - others[landmark])
    return distances
