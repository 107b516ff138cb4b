"""A lower bound on regret."""

import numpy as np
from scipy.special import rel_entr


def lai_robbins(rates: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return the Lai-Robbins lower bound on regret, at each of these steps.

    At step t it is ``ln t`` times the sum of gap / KL(rate, best rate) over the worse arms. It
    holds only as t grows without limit (Lai & Robbins, 1985), so good agents often lie under it at
    real horizons.
    """
    best = rates.max()
    worse = rates[rates < best]
    divergence = rel_entr(worse, best) + rel_entr(1 - worse, 1 - best)
    return np.sum((best - worse) / divergence) * np.log(steps)
