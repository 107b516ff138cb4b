"""The figures that advice gives for each variant. One that the data cannot support is NaN."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from bandit_envs.advice import posteriors
from bandit_envs.posterior.rates import Posterior
from bandit_envs.posterior.sampling import draw_betas

#: An expected loss below this part of the rate does not matter.
NEGLIGIBLE = 0.01
#: A variant says little until it has had this many clicks, or could be expected to.
_FEWEST_CLICKS = 3


class Gap(NamedTuple):
    """How far one variant lies above another, with the ends of the 95% interval."""

    variant: str
    other: str
    size: float
    low: float
    high: float
    #: Whether those are fractions of the other's rate. If not, they are differences.
    is_lift: bool


@dataclass(frozen=True, eq=False)
class Estimates:
    posterior: Posterior
    #: Draws of the rates, as [draws, variants].
    draws: np.ndarray
    #: Which variants have figures that can be set beside each other.
    is_compared: np.ndarray
    figures: posteriors.Figures
    #: The means and the draws from which the gaps between variants are measured.
    for_gaps: tuple[np.ndarray, np.ndarray]

    @classmethod
    def of(cls, posterior: Posterior, lower_is_better: bool, finished: bool) -> Self:
        draws, counts = posterior.draw(), posterior.counts
        clicks, impressions = posterior.clicks, posterior.impressions
        amounts = draws if counts.are_clicks else counts.as_amounts(draws)
        # The user's own prior does say something of a variant that was never shown.
        is_compared = impressions > 0 if posterior.prior is None else ~posterior.apart()
        if posterior.prior is None or counts.shared_variance:
            twins = np.unique([clicks, impressions], axis=1, return_inverse=True)[1].ravel()
            figures = posteriors.from_draws(amounts, twins, is_compared, lower_is_better)
        else:
            a, b = posterior.prior[0] + clicks, posterior.prior[1] + impressions - clicks
            figures = posteriors.from_betas(a, b, is_compared, lower_is_better)
        for_gaps = figures.rate, amounts
        if finished and posterior.prior is None:
            # Pooling would shrink a gap that has just passed the test until its interval held 0.
            half = np.full(len(draws), 0.5)
            alone = draw_betas(half, half, clicks, impressions)
            for_gaps = (
                counts.as_amounts(clicks / impressions.clip(1e-300)),
                counts.as_amounts(alone),
            )
        return cls(posterior, draws, is_compared, figures, for_gaps)

    def rates(self) -> np.ndarray:
        """Each rate and the ends of its interval. A variant that ran apart has its own rate."""
        rates = np.array([self.figures.rate, self.figures.low, self.figures.high])
        if (apart := self.posterior.apart()).any():
            counts, alone = self.posterior.counts, self.is_compared.sum() == 1
            apart = apart | (self.is_compared & alone)
            a = counts.clicks.sum(axis=0)[apart] + 0.5
            b = counts.impressions.sum(axis=0)[apart] + 1 - a
            own = a / (a + b), *special.betaincinv(a, b, posteriors.ENDS[:, None])
            rates[:, apart] = counts.as_amounts(np.array(own))
        return rates

    def lifts(self, baseline: int) -> np.ndarray:
        """Each variant's lift over the baseline, and the ends of its interval, as 3 rows."""
        posterior, lifts = self.posterior, posteriors.lift(*self.for_gaps, baseline)
        has_data = posterior.impressions > 0
        earned_nothing = posterior.counts.lowest == 0 and posterior.clicks[baseline] < 1e-3
        lifts[:, ~has_data | ~has_data[baseline] | earned_nothing] = np.nan
        return lifts

    def gap(self, labels: tuple[str, ...], variant: int, other: int) -> Gap | None:
        """The lift of one variant over another, or their difference where there is no lift."""
        if not self.posterior.impressions[[variant, other]].all():
            return None
        found = self.lifts(other)[:, variant]
        if not (is_lift := not np.isnan(found).any()):
            rate, draws = self.for_gaps
            ends = posteriors.quantiles(draws[:, variant] - draws[:, other], posteriors.ENDS)
            found = np.array([rate[variant] - rate[other], *ends])
        size, low, high = found.tolist()
        return Gap(labels[variant], labels[other], size, low, high, is_lift)

    def are_thin(self) -> np.ndarray:
        """Mark the variants that were shown so little, beside others, that they say nothing."""
        clicks, impressions = self.posterior.clicks, self.posterior.impressions
        rate = clicks.sum() / max(impressions.sum(), 1e-300)
        seen = clicks if rate <= 0.5 else impressions - clicks
        is_small = np.maximum(impressions * min(rate, 1 - rate), seen) < _FEWEST_CLICKS
        return is_small & (impressions <= impressions.max() / 20)

    def near_best(self, leader: int) -> np.ndarray:
        """The variants whose expected loss is negligible, best first.

        At a rate of 98%, it is the 2% of misses against which a loss is measured.
        """
        rate, counts = self.figures.rate[leader], self.posterior.counts
        size = min(abs(rate), rate - counts.lowest, counts.highest - rate)
        order = np.argsort(self.figures.expected_loss, kind="stable")
        near = order[self.figures.expected_loss[order] < NEGLIGIBLE * size]
        if len(near) > 2:  # a loss that is small but sure is not "too close"
            _, low, high = self.lifts(leader)[:, near]
            near = near[~(low * high > 0)]
        return near
