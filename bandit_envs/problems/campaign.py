"""CampaignBandit-v0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State

#: An ad's click rate, its start and its end as shares of the horizon, and its audience. The first
#: is the site's own ad, which fills in where no other may be shown.
DEFAULT_ADS = (
    (0.020, 0.0, 1.0, 1.0),
    (0.050, 0.0, 0.4, 0.6),
    (0.030, 0.0, 0.5, 0.8),
    (0.040, 0.0, 0.7, 0.5),
    (0.025, 0.2, 0.7, 0.9),
    (0.065, 0.3, 0.8, 0.4),
    (0.035, 0.4, 1.0, 0.7),
    (0.055, 0.5, 1.0, 0.6),
    (0.030, 0.7, 1.0, 0.8),
    (0.045, 0.8, 1.0, 0.5),
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Campaign(Problem):
    """Ads that start and end, reach only some of the visitors, and run out of budget.

    Regret is against the best ad that is available at the step. The id is ``CampaignBandit-v0``.

    Each limit is one number, or one for each ad, where None sets no limit. Beside your own
    ``click_rates``, so does an option that is left out. Some ad must be available at every step.

    Args:
        click_rates: each ad's rate. The default has ten ads that turn over, with audiences.
        starts: the first step at which each ad runs, counted from 0.
        ends: the first step at which it no longer runs.
        audiences: the share of the visitors who may see it. It is drawn for each ad on its own.
        budgets: the most times that it may be shown.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    click_rates: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    audiences: np.ndarray
    budgets: np.ndarray

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[float] | None = None,
        starts: int | Sequence[int | None] | None = None,
        ends: int | Sequence[int | None] | None = None,
        audiences: float | Sequence[float | None] | None = None,
        budgets: int | Sequence[int | None] | None = None,
        labels: Sequence[str] | None = None,
        horizon: int = 20_000,
    ) -> Self:
        horizon = options.whole_number("horizon", horizon)
        if click_rates is None:
            click_rates, first, last, shares = zip(*DEFAULT_ADS, strict=True)
            starts = [math.floor(share * horizon) for share in first] if starts is None else starts
            ends = (
                [math.ceil(x * horizon) if x < 1 else None for x in last] if ends is None else ends
            )
            audiences = shares if audiences is None else audiences
        rates = options.probabilities("click_rates", click_rates)
        first_steps = _counts("starts", starts, len(rates), no_limit=0)
        last_steps = _counts("ends", ends, len(rates), no_limit=options.MAX_HORIZON)
        if (last_steps < first_steps).any():
            ad = (last_steps < first_steps).argmax()
            raise ValueError(
                f"An ad ends at {last_steps[ad]}, before it starts at {first_steps[ad]}."
            )
        return cls(
            click_rates=rates,
            starts=first_steps,
            ends=last_steps,
            audiences=_limits("audiences", audiences, len(rates), no_limit=1, high=1),
            budgets=_counts("budgets", budgets, len(rates), no_limit=options.MAX_HORIZON),
            labels=options.arm_labels(labels, len(rates), "Ad"),
            horizon=horizon,
        )

    def start(self, backend: Backend) -> State:
        """The state is whether the visitor is in each ad's audience, and each ad's budget left."""
        return self._next_visitor(backend), self.budgets

    def available(self, state: State, time: Array) -> Array:
        is_in_audience, budgets_left = state
        return (self.starts <= time) & (time < self.ends) & is_in_audience & (budgets_left > 0)

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.click_rates

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        shown = backend.one_hot(arm, self.num_arms) * self.available(state, time)
        return self._next_visitor(backend), state[1] - shown

    def _next_visitor(self, backend: Backend) -> Array:
        return backend.uniform((self.num_arms,)) < self.audiences

    @property
    def pulls_matter(self) -> bool:
        """An agent that spends a good ad's budget early has fewer good ads to choose from later."""
        return bool((self.budgets < self.horizon).any())


def _limits(name: str, given: Any, ads: int, no_limit: float, high: float) -> np.ndarray:
    if isinstance(given, str):
        raise ValueError(f"{name} must be numbers, with None for no limit, not {given!r}.")
    each = list(given) if np.ndim(given) else [given] * ads
    filled = [no_limit if limit is None or limit == math.inf else limit for limit in each]
    return options.for_each(name, filled, ads, "ads", low=0, high=high)


def _counts(name: str, given: Any, ads: int, no_limit: int) -> np.ndarray:
    limits = _limits(name, given, ads, no_limit, options.MAX_HORIZON).tolist()
    return np.array([options.whole_number(f"each of {name}", x, 0) for x in limits], np.int64)
