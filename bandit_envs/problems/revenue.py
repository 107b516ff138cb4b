"""RevenueBandit-v0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State

AMOUNTS = (10, 20, 30, 50, 80)


@dataclass(frozen=True, kw_only=True, eq=False)
class Revenue(Problem):
    """A click times a skewed amount, such as the value of an order or the time watched.

    Most pulls pay 0. A click pays a lognormal amount, so an arm's mean is its click rate times its
    mean amount. The id is ``RevenueBandit-v0``.

    Args:
        click_rates: each arm's probability of a click. In the default five offers, the dearer ones
            get fewer clicks, and the middle one earns most.
        amounts: the mean amount of a click. It is one number, or one for each arm.
        skew: the standard deviation of the amount's logarithm, as one number or one for each arm.
            With 0 the amount is a fixed price. With 1, a tenth of the clicks pay 39% of the total.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    click_rates: np.ndarray
    amounts: np.ndarray
    skew: np.ndarray

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[float] = (0.08, 0.05, 0.045, 0.02, 0.01),
        amounts: float | Sequence[float] = AMOUNTS,
        skew: float | Sequence[float] = 1.0,
        labels: Sequence[str] | None = None,
        horizon: int = 20_000,
    ) -> Self:
        rates = options.probabilities("click_rates", click_rates)
        if amounts is AMOUNTS and len(rates) != len(AMOUNTS):
            raise ValueError(
                f"Give amounts too: the mean amount of a click on each of the {len(rates)} arms."
            )
        return cls(
            click_rates=rates,
            amounts=options.for_each("amounts", amounts, len(rates), low=0),
            skew=options.for_each("skew", skew, len(rates), low=0, high=3),
            reward_range=(0.0, math.inf),
            labels=options.arm_labels(labels, len(rates), "Offer"),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        """The state is the arms' means."""
        return self.click_rates * self.amounts

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return state

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        click = backend.uniform() < backend.pick(self.click_rates, arm)
        skew = backend.pick(self.skew, arm)
        luck = backend.xp.exp(skew * (backend.normal() - skew / 2))  # its mean is 1
        return click * backend.pick(self.amounts, arm) * luck

    @property
    def fixed_means(self) -> np.ndarray:
        return self.click_rates * self.amounts
