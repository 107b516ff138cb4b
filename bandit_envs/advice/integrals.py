"""Which of several Beta posteriors is the highest."""

import numpy as np
from scipy import stats


def best_of(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, float]:
    """Each Beta(a, b) variable's probability of being the highest, and the mean of the highest.

    With densities f and distribution functions F, the highest has G(x) = product of F_j(x), so

        P(i is highest) = integral of f_i(x) G(x) / F_i(x)
        E[highest]      = integral of 1 - G(x)
    """
    start, x, weights = _quadrature(a, b)
    cdf = stats.beta.cdf(x, a[:, None], b[:, None])
    highest = cdf.prod(axis=0)
    probabilities = (stats.beta.pdf(x, a[:, None], b[:, None]) * highest / cdf) @ weights
    return probabilities / probabilities.sum(), start + (1 - highest) @ weights


def _quadrature(a: np.ndarray, b: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The point below which G is negligible, and Gauss-Legendre nodes and weights above it.

    One posterior may be 10⁹ times narrower than another, so no even grid will do: the panels
    end at quantiles of every posterior. Rounding those to binary fractions lets similar
    posteriors share their panels, so the work grows with the variants and not with their square.
    """
    levels = stats.norm.cdf(np.arange(-7, 7.5, 0.5))
    quantiles = stats.beta.ppf(levels, a[:, None], b[:, None])
    start, end = quantiles[:, 0].max(), quantiles[:, -1].max()
    gaps = np.maximum(np.diff(quantiles), np.spacing(quantiles[:, 1:]))
    unit = 2 ** np.floor(np.log2(gaps))
    rounded = np.concatenate(
        [quantiles[:, :-1] // unit * unit, -(-quantiles[:, 1:] // unit) * unit]
    )
    edges = np.unique([start, end, *rounded.clip(start, end).flat])
    nodes, weights = np.polynomial.legendre.leggauss(10)
    half = np.diff(edges)[:, None] / 2
    return start, (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()
