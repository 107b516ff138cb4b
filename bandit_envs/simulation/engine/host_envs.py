"""A problem as a `HostEnv`, for Python agents. Its runs are those of its Gymnasium env."""

import math
from typing import Any

import numpy as np

from bandit_agents.masks import Masked
from bandit_envs.backends.on_numpy import OneRun, first_state, means_of
from bandit_envs.problems.base import Problem, mask_of, read_only

_MOST_TO_COPY = 2_000  # numbers in an observation. An agent gets a larger one as a read-only view


class ProblemOnHost:
    """It can serve one run after another."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._copies = problem, math.prod(problem.obs_shape) <= _MOST_TO_COPY

    def reset(self, seed: int) -> Any:
        self._backend = OneRun(np.random.default_rng(seed))
        self._state, self._time = first_state(self._problem, self._backend), 0
        return self._observation()

    def step(self, arm: int) -> tuple[Any, float, float]:
        step = self._problem.step(self._backend, self._state, self._time, arm)
        self._state, self._time = step[0], self._time + 1
        return self._observation(), float(step[1]), float(step[2])

    def true_means(self, time: int) -> np.ndarray:
        return means_of(self._problem, self._state, time)

    def close(self) -> None:
        pass

    def _observation(self) -> Any:
        problem = self._problem
        obs = problem.observation(self._state)
        obs = np.array(obs, np.float32) if self._copies else read_only(np.asarray(obs, np.float32))
        if not problem.has_mask:
            return obs
        return Masked(obs, mask_of(problem, np, self._state, min(self._time, problem.horizon - 1)))
