"""The posteriors of a test's variants, as curves. The plot and the page both draw these."""

import numpy as np
import pandas as pd
from scipy import ndimage

MAX_ROWS = 12


def likeliest(variants: pd.DataFrame) -> np.ndarray:
    """The places in the advice's summary of the variants to draw, the likeliest best first."""
    return np.argsort(-variants.probability_best.to_numpy(), kind="stable")[:MAX_ROWS]


def rates_in_view(variants: pd.DataFrame, is_amount: bool) -> tuple[float, float]:
    """A variant that was hardly shown may span 0% to 100%, and squeeze the others into a line."""
    widths = variants.rate_high - variants.rate_low
    in_view = variants[widths <= 20 * np.quantile(widths, 0.5, method="lower")]
    low = in_view.rate_low.min()
    high = max([in_view.rate_high.max(), *variants.rate[variants.impressions > 0]])
    margin = 0.15 * (high - low)
    least, most = 0 if low >= 0 else -np.inf, np.inf if is_amount else 1
    return max(low - margin, least), min(high + margin, most)


def density_of(draws: np.ndarray, low: float, high: float) -> tuple[np.ndarray, np.ndarray]:
    """A smoothed histogram of the draws, over their interval and a margin on each side."""
    margin = 0.5 * (high - low)
    reach = max(low - margin, draws.min()), min(high + margin, draws.max())
    counts, edges = np.histogram(draws, 400, reach)
    return (edges[:-1] + edges[1:]) / 2, ndimage.gaussian_filter1d(counts.astype(float), 15)
