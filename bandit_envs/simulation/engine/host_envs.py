"""Gymnasium envs adapted for the Python loop: arms count from 0, and episodes never end."""

from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.running import spaces


class FreshEnv:
    """Makes a new Gymnasium env for each run, and resets it whenever an episode ends."""

    def __init__(self, make: Callable[[], gym.Env[Any, Any]]) -> None:
        self._make = make
        self.env: Any = None

    def reset(self, seed: int) -> tuple[Any, dict[str, Any]]:
        self.close()
        self.env = self._make()  # a wrapper or an env may remember its earlier episodes
        self._first_action = int(self.env.action_space.start)
        return _copied(self.env.reset(seed=seed)[0]), {}

    def step(self, arm: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        obs, reward, terminated, truncated, info = self.env.step(arm + self._first_action)
        if terminated or truncated:
            info = dict(info)
            obs, _ = self.env.reset()
        reward = float(reward.item() if isinstance(reward, np.ndarray) else reward)
        return _copied(obs), reward, False, False, info

    def close(self) -> None:
        if self.env is not None:
            self.env.close()
        self.env = None


class EnvGroup:
    """Several `FreshEnv` as one vector env, with the observations as a JAX agent takes them."""

    def __init__(self, envs: Sequence[FreshEnv]) -> None:
        self._envs = envs

    def reset(self, seed: Sequence[int]) -> tuple[np.ndarray, dict[str, Any]]:
        pairs = zip(self._envs, seed, strict=True)
        return self._as_array([env.reset(each)[0] for env, each in pairs]), {}

    def step(self, arms: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool, bool, dict[str, Any]]:
        steps = [env.step(arm) for env, arm in zip(self._envs, arms.tolist(), strict=True)]
        observations, rewards, _, _, infos = zip(*steps, strict=True)
        regret = np.array([info.get("regret", np.nan) for info in infos], np.float64)
        return self._as_array(observations), np.array(rewards), False, False, {"regret": regret}

    def _as_array(self, observations: Sequence[Any]) -> np.ndarray:
        space = self._envs[0].env.observation_space
        if not isinstance(space, gym.spaces.Box):
            observations = [spaces.as_array(space, obs) for obs in observations]
        return np.array(observations, np.float32).reshape(-1, *spaces.array_shape(space))


def _copied(obs: Any) -> Any:
    """Copy an array, since an env may overwrite it before ``update`` has read it."""
    return obs.copy() if isinstance(obs, np.ndarray) else obs
