"""Features as agents observe them. This imports no pandas, so a generated table needs none."""

import numpy as np


def as_observations(features: np.ndarray) -> np.ndarray:
    """Give each column a mean of 0 and a standard deviation of 1, and add a column of ones."""
    rows, columns = features.shape
    observations = np.ones((rows, columns + 1), np.float32)
    for index, column in enumerate(features.T):
        centred = column - column.mean(dtype=np.float64)
        observations[:, index] = centred / centred.std() if np.ptp(column) else 0
    return observations
