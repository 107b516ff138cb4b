"""The figures that sum up a posterior of the variants' rates."""

from dataclasses import dataclass

import numpy as np
from scipy import special

#: The ends of a central 95% credible interval.
ENDS = np.array([0.025, 0.975])
_LEVELS = np.array([ENDS[0], 0.5, ENDS[1]])


@dataclass(frozen=True, eq=False)
class Figures:
    """A summary of the posterior. Each field has an entry for each variant, which may be NaN."""

    rate: np.ndarray
    low: np.ndarray
    median: np.ndarray
    high: np.ndarray
    probability_best: np.ndarray
    #: How far the variant's rate is expected to fall short of the best.
    expected_loss: np.ndarray


def from_draws(
    draws: np.ndarray, twins: np.ndarray, is_compared: np.ndarray, lower_is_better: bool
) -> Figures:
    """Summarise posterior draws, which have a row for each draw and a column for each variant.

    Variants with the same number in ``twins`` have the same data, and so get the same figures.
    """
    draws, twins = draws[:, is_compared], np.unique(twins[is_compared], return_inverse=True)[1]
    gains = -draws if lower_is_better else draws
    best = gains.max(axis=1, initial=-np.inf)
    is_best = gains == best[:, None]
    probability_best = (1 / is_best.sum(axis=1).clip(1)) @ is_best / len(draws)
    loss = (best.mean() - gains.mean(axis=0)).clip(0)
    figures = draws.mean(axis=0), *quantiles(draws, _LEVELS), probability_best, loss
    means = [(np.bincount(twins, each) / np.bincount(twins))[twins] for each in figures]
    return _among_all(means, is_compared)


def from_betas(
    a: np.ndarray, b: np.ndarray, is_compared: np.ndarray, lower_is_better: bool
) -> Figures:
    """Exact figures, for independent Beta(a, b) posteriors."""
    a, b = a[is_compared], b[is_compared]
    good, bad = (b, a) if lower_is_better else (a, b)
    probability_best, best = _best_of(good, bad)
    loss = (best - good / (a + b)).clip(0)
    levels = special.betaincinv(a, b, _LEVELS[:, None])
    return _among_all([a / (a + b), *levels, probability_best, loss], is_compared)


def _among_all(figures: list[np.ndarray], is_compared: np.ndarray) -> Figures:
    """The figures of the variants that are compared, with NaN for the others."""
    table = np.full((len(figures), len(is_compared)), np.nan)
    table[:, is_compared] = figures
    if is_compared.sum() == 1 < len(is_compared):
        table[-2:] = np.nan  # to be the best of one says nothing
    return Figures(*table)


def lift(rate: np.ndarray, draws: np.ndarray, baseline: int) -> np.ndarray:
    """Return each variant's lift over the baseline, and the two ends of its interval, as 3 rows.

    A lift is the gain in rate as a fraction of the baseline's rate. All are NaN if the baseline's
    rate could have either sign, as a profit can.
    """
    base, size = draws[:, [baseline]], abs(rate[baseline])
    if not size > 0 or np.mean(base * rate[baseline] < 0) > ENDS[0]:
        return np.full((3, len(rate)), np.nan)
    lifts = (draws - base) / np.maximum(abs(base), 1e-12 * size)
    found, (low, high) = (rate - rate[baseline]) / size, quantiles(lifts, ENDS)
    return np.array([found, np.minimum(low, found), np.maximum(high, found)])


def quantiles(draws: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Return each column's quantiles. Sorting is several times as fast as ``np.quantile``."""
    return np.sort(draws, axis=0)[(levels * len(draws)).astype(int)]


def _best_of(a: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, float]:
    """Each Beta(a, b) variable's probability of being the highest, and the mean of the highest.

    With densities f and distribution functions F, the highest has G(x) = product of F_j(x), so

        P(i is highest) = integral of f_i(x) G(x) / F_i(x)
        E[highest]      = integral of 1 - G(x)
    """
    from scipy import stats  # it is slow to import, and the pooled prior does not need it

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
    from scipy import stats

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
