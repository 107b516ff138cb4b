"""GaussianBandit-v0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State, without


@dataclass(frozen=True, kw_only=True, eq=False)
class Gaussian(Problem):
    """The ten-armed testbed: means from N(0, 1), and normal noise on every reward.

    See Sutton & Barto (2018), section 2.3 and exercise 2.5. The id is ``GaussianBandit-v0``.

    Args:
        means: each arm's mean at the start. If left out, each episode draws new means.
        num_arms: the number of arms. The default is the number of means, or else 10.
        noise: the standard deviation of a reward around its arm's mean.
        drift: the standard deviation of a normal step that every mean takes after each pull.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    first_means: np.ndarray | None
    noise: np.ndarray
    drift: np.ndarray | None

    @classmethod
    def create(
        cls,
        *,
        means: Sequence[float] | None = None,
        num_arms: int | None = None,
        noise: float = 1.0,
        drift: float = 0.0,
        labels: Sequence[str] | None = None,
        horizon: int = 1_000,
    ) -> Self:
        given = None if means is None else options.numbers("means", means)
        step = options.number("drift", drift)
        return cls(
            first_means=given,
            noise=options.number("noise", noise),
            drift=step if step else None,
            changing=bool(step),
            reward_range=(-math.inf, math.inf),
            labels=options.arm_labels(labels, options.arm_count(num_arms, given, "means")),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        return backend.normal((self.num_arms,)) if self.first_means is None else self.first_means

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return state

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        return backend.pick(self.means(backend, state, time), arm) + self.noise * backend.normal()

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        if self.drift is None:
            return state
        return backend.changed_if(
            self.drift > 0, state, lambda: state + self.drift * backend.normal((self.num_arms,))
        )

    @property
    def fixed_means(self) -> np.ndarray | None:
        return None if self.changing else self.first_means

    def gymnax_params(self) -> dict[str, Any]:
        params = {"drift": np.zeros(())} | without(super().gymnax_params(), "first_means")
        return params if self.first_means is None else params | {"means": self.first_means}

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        return {} if self.first_means is None else {"first_means": params.means}
