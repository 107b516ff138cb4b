"""Advice for a running test: which variant is best, how surely, and what to show next."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Sequence

    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from bandit_envs.data import Source, Where

#: The probability that a rate lies in its credible interval.
LEVEL = 0.95


@dataclass(frozen=True, eq=False, repr=False)
class Advice:
    """What the clicks so far say of each variant. Every array has one entry a variant."""

    labels: tuple[str, ...]
    impressions: np.ndarray
    clicks: np.ndarray
    #: The posterior of a variant's rate is Beta(alpha, beta).
    alpha: np.ndarray
    beta: np.ndarray
    #: The posterior mean, and the ends of the central 95% credible interval.
    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    probability_best: np.ndarray
    #: The clicks per impression that choosing a variant now is expected to lose against the best.
    expected_loss: np.ndarray
    name: str
    report: str

    @property
    def next_share(self) -> np.ndarray:
        """Thompson sampling shows each variant as often as it is likely to be the best."""
        return self.probability_best

    def summary(self) -> "pd.DataFrame":
        """One row a variant."""
        import pandas as pd

        columns = {
            "impressions": self.impressions,
            "clicks": self.clicks,
            "rate": self.rate,
            "rate_low": self.low,
            "rate_high": self.high,
            "probability_best": self.probability_best,
            "clicks_lost_per_1000": 1000 * self.expected_loss,
            "next_share": self.next_share,
        }
        return pd.DataFrame(columns, index=pd.Index(self.labels, name="variant"))

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """The posterior of each variant's rate."""
        from bandit_envs.reports.advice_plot import plot_posteriors

        return plot_posteriors(self.name, self.summary().assign(a=self.alpha, b=self.beta), ax)

    def __repr__(self) -> str:
        return f"{self.report}\n{self.summary()}"


def advise(
    data: "Source",
    *,
    arm: "str | Sequence[str] | None" = None,
    reward: str | None = None,
    impressions: str | None = None,
    clicks: str | None = None,
    where: "Where | None" = None,
    alpha: float = 1,
    beta: float = 1,
) -> Advice:
    """Read totals or a log of clicks, and compare the variants' posteriors.

    Each rate has an independent Beta(alpha, beta) prior, uniform by default, and so the
    posterior Beta(alpha + clicks, beta + impressions - clicks).
    """
    from scipy import stats

    from bandit_envs.analysis.posteriors import best_of
    from bandit_envs.data import read_totals

    if not (1 <= alpha < math.inf and 1 <= beta < math.inf):
        raise ValueError(f"alpha and beta must be finite and at least 1, not {alpha} and {beta}.")
    totals = read_totals(
        data,
        arm=arm,
        reward=reward,
        impressions=impressions,
        clicks=clicks,
        where=where,
        keep_unseen=True,
    )
    a = totals.clicks + float(alpha)
    b = totals.impressions - totals.clicks + float(beta)
    rate = a / (a + b)
    low, high = stats.beta.interval(LEVEL, a, b)
    probability_best, best_rate = best_of(a, b)
    return Advice(
        labels=totals.labels,
        impressions=totals.impressions,
        clicks=totals.clicks,
        alpha=a,
        beta=b,
        rate=rate,
        low=low,
        high=high,
        probability_best=probability_best,
        expected_loss=np.maximum(best_rate - rate, 0),
        name=totals.name,
        report=totals.report,
    )
