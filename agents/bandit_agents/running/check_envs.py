"""The envs on which `check_agent` tries an agent."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import load_env_creator

from bandit_agents.protocol import describes_arms
from bandit_agents.running.gym_envs import copier_of, copy_of

#: The env of any bandit problem. Gymnasium imports it only when it is asked for.
_ANY_PROBLEM = "bandit_envs.gymnasium_env:BanditEnv"


class EasyProblem(gym.Env[np.ndarray, int]):
    """Four arms, of which the first pays far more often than the others."""

    horizon, reward_range = 1_000, (0, 1)

    def __init__(self) -> None:
        self.action_space = gym.spaces.Discrete(4)
        self.observation_space = gym.spaces.Box(0, 1, (1,))

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        super().reset(seed=seed)
        return np.ones(1, np.float32), {}

    def step(self, action: int) -> Any:
        rate = 0.1 if action else 0.9
        click = self.np_random.random() < rate
        return np.ones(1, np.float32), float(click), False, False, {"regret": 0.9 - rate}


class EasyProblemWithMask(EasyProblem):
    """At each step, two arms are not available."""

    horizon = 100

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        return super().reset(seed=seed)[0], self._mask()

    def step(self, action: int) -> Any:
        *outcome, info = super().step(action)
        return *outcome, info | self._mask()

    def _mask(self) -> dict[str, np.ndarray]:
        return {"action_mask": self.np_random.permutation(np.array([0, 0, 1, 1], np.int8))}


class ShuffledArms(gym.Wrapper[Any, Any, Any, Any]):
    """Each run numbers the arms in its own way, so that no fixed choice can pass for learning.

    A problem may ask to keep its order, as one does whose arms each have a prior.
    """

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        actions: Any = self.action_space
        if seed is not None:  # and so not within a run
            turn = 0 if self._keeps_order() else seed % actions.n
            self._order = np.roll(np.arange(actions.n), turn)
            self._actions = (self._order + actions.start).tolist()
        self._first = int(actions.start)
        self._has_rows = describes_arms(self.observation_space.shape or (), actions.n)
        return self._shuffled(*self.env.reset(seed=seed))

    def step(self, action: int) -> Any:
        obs, *others, info = self.env.step(self._actions[action - self._first])
        obs, info = self._shuffled(obs, info)
        return obs, *others, info

    def _shuffled(self, obs: Any, info: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        if "action_mask" in info:
            info = info | {"action_mask": np.take(info["action_mask"], self._order)}
        return obs[self._order] if self._has_rows else obs, info

    def _keeps_order(self) -> bool:
        return getattr(getattr(self.unwrapped, "problem", None), "order_matters", False)


def maker_of(env: Any, options: dict[str, Any]) -> Callable[[], gym.Env[Any, Any]]:
    """A function that makes a new env, for anything that `check_agent` takes."""
    if isinstance(env, gym.Env):
        return copier_of(env, options)
    if isinstance(env, str) and env in gym.registry:
        return partial(copy_of, gym.make(env, **options))
    if isinstance(env, str) or hasattr(env, "means"):
        env_of_problem: Any = load_env_creator(_ANY_PROBLEM)
        return partial(copy_of, env_of_problem(env, **options))
    if not callable(env):
        raise ValueError(f"env must be an id, a Problem or a Gymnasium env, not {env!r}.")
    return partial(env, **options)
