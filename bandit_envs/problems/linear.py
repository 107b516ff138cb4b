"""LinearBandit-v0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State, sigmoid

_LARGEST_DRAW = 10.0  # a normal draw lies beyond this once in 10²³ times


@dataclass(frozen=True, kw_only=True, eq=False)
class Linear(Problem):
    """Each arm has a vector of features, and one hidden vector of weights gives all their means.

    The observation has a row of features x for each arm. An arm's score is ``intercept + x · θ``.
    It pays that score plus normal noise (Lattimore & Szepesvári, 2020, chapter 19), or a click
    whose logit is the score (Russo et al., 2018, section 7). The id is ``LinearBandit-v0``.

    Args:
        num_arms: the number of arms. The default is the number of rows of ``features``, or else 10.
        features: how many features to draw from N(0, 1) for each arm, or a table of fixed ones. The
            default is the number of weights, or else 5.
        redraw: whether the features are drawn afresh at each step, and not once for the episode.
            That is the default, unless they are given.
        weights: θ. If left out, each episode draws its d entries from N(0, 1 / d).
        intercept: a number that is added to every score. With clicks, -3 gives rates near 5%.
        clicks: whether the rewards are clicks.
        noise: the standard deviation of a reward around its mean. The default is 1.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    features: np.ndarray | None
    weights: np.ndarray | None
    intercept: np.ndarray
    noise: np.ndarray
    clicks: bool

    @classmethod
    def create(
        cls,
        *,
        num_arms: int | None = None,
        features: int | Sequence[Sequence[float]] | None = None,
        redraw: bool | None = None,
        weights: Sequence[float] | None = None,
        intercept: float = 0.0,
        clicks: bool = False,
        noise: float | None = None,
        labels: Sequence[str] | None = None,
        horizon: int = 2_000,
    ) -> Self:
        table = options.numbers("features", features, 2) if hasattr(features, "__len__") else None
        theta = None if weights is None else options.numbers("weights", weights)
        if features is None:
            features = 5 if theta is None else len(theta)
        size = options.whole_number("features", features) if table is None else table.shape[1]
        if theta is not None and len(theta) != size:
            raise ValueError(f"There are {size} features, but {len(theta)} weights.")
        redraw = table is None if redraw is None else options.flag("redraw", redraw)
        options.not_both(features=table, redraw=redraw or None)
        options.not_both(clicks=clicks or None, noise=noise)
        obs_shape = options.described_arms(options.arm_count(num_arms, table, "features"), size)
        bound = max(_LARGEST_DRAW, 0 if table is None else float(abs(table).max()))
        return cls(
            features=None if table is None else table.astype(np.float32),
            weights=theta,
            intercept=options.number("intercept", intercept, -options.MAX_MAGNITUDE),
            noise=options.number("noise", 1 if noise is None else noise),
            clicks=options.flag("clicks", clicks),
            contextual=redraw,
            obs_shape=obs_shape,
            obs_range=(-bound, bound),
            reward_range=(0.0, 1.0) if clicks else (-math.inf, math.inf),
            labels=options.arm_labels(labels, obs_shape[0]),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        size = self.obs_shape[1]
        weights = backend.normal((size,)) / size**0.5 if self.weights is None else self.weights
        return self._with_arms(backend, weights)

    def _with_arms(self, backend: Backend, weights: Array) -> State:
        """Return the state: the weights, the arms' features, and the arms' means."""
        features = self.features
        if features is None:
            features = backend.normal(self.obs_shape).astype(np.float32)
        scores = self.intercept + backend.dot(features, weights)
        means = sigmoid(backend.xp, scores) if self.clicks else scores
        return weights, features, means

    def observation(self, state: State) -> Array:
        return state[1]

    def observation_name(self, obs: np.ndarray) -> str:
        return "The arms have new features for each visitor" if self.contextual else ""

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return state[2]

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        mean = backend.pick(self.means(backend, state, time), arm)
        return backend.uniform() < mean if self.clicks else mean + self.noise * backend.normal()

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        return self._with_arms(backend, state[0]) if self.contextual else state
