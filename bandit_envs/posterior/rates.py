"""The posterior of a test: `counts`, `matching` and `pooling` put together."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_envs.data import Rows
from bandit_envs.posterior.counts import Counts, count
from bandit_envs.posterior.matching import matched_counts
from bandit_envs.posterior.pooling import draw_pooled
from bandit_envs.posterior.sampling import draw_betas
from bandit_envs.posterior.strata import Strata

DRAWS = 8_192
_MOST_NUMBERS = 10_000_000  # so a test of over 1,200 variants gets fewer draws


@dataclass(frozen=True, eq=False)
class Posterior:
    """What is known of the variants' true rates."""

    counts: Counts
    #: Each variant's effective clicks and impressions, after matching within strata.
    clicks: np.ndarray
    impressions: np.ndarray
    #: The (alpha, beta) of independent Beta priors, or None to pool.
    prior: tuple[float, float] | None = None

    @classmethod
    def of(cls, rows: Rows, strata: Strata, prior: tuple[float, float] | None = None) -> Self:
        counts = count(rows, strata)
        return cls(counts, *matched_counts(counts), prior)

    def draw(self) -> np.ndarray:
        """Draw rates, as [draws, variants]. `Counts.as_amounts` converts them to amounts."""
        draws = min(DRAWS, _MOST_NUMBERS // len(self.clicks))
        if self.prior is None:
            rates = draw_pooled(self.clicks, self.impressions, draws, self.counts.sensitivity)
        else:
            a, b = (np.full(draws, value) for value in self.prior)
            rates = draw_betas(a, b, self.clicks, self.impressions)
        return _moved_together(rates, self.counts) if self.counts.shared_variance else rates

    def apart(self) -> np.ndarray:
        """Mark the variants that hardly ever ran beside the others, and so cannot be compared."""
        return self.counts.impressions.any(axis=0) & (self.impressions == 0)


def _moved_together(rates: np.ndarray, counts: Counts) -> np.ndarray:
    """Add the shared variance: in each draw, multiply all the variants' odds by one factor."""
    mean = (counts.clicks / counts.worth).sum() / (counts.impressions / counts.worth).sum()
    size = mean * (1 - mean) / counts.shared_variance
    level = np.random.default_rng(1).beta(mean * size, (1 - mean) * size, (len(rates), 1))
    clicks, misses = rates * level / mean, (1 - rates) * (1 - level) / (1 - mean)
    return clicks / (clicks + misses)
