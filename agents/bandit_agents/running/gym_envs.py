"""Gymnasium envs as a `HostEnv`: arms count from 0, and episodes never end."""

import copy
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.checks.shared_state import generators_of
from bandit_agents.masks import Masked, joined
from bandit_agents.running import spaces


class FreshEnv:
    """Makes a new Gymnasium env for each run, and resets it whenever an episode ends.

    Where ``info`` has an ``action_mask``, the observation comes `Masked`.
    """

    def __init__(self, make: Callable[[], gym.Env[Any, Any]]) -> None:
        self._make, self._is_used = make, False
        self.env: Any = make()

    def reset(self, seed: int) -> Any:
        if self._is_used:  # a wrapper or an env may remember its earlier episodes
            self.env.close()
            self.env = self._make()
        self._is_used, self._first_action = True, int(self.env.action_space.start)
        return _shown(*self.env.reset(seed=seed))

    def step(self, arm: int) -> tuple[Any, float, float]:
        obs, reward, terminated, truncated, info = self.env.step(arm + self._first_action)
        regret = _number(info.get("regret", math.nan))
        if terminated or truncated:
            obs, info = self.env.reset()
        return _shown(obs, info), _number(reward), regret

    def close(self) -> None:
        self.env.close()


class EnvGroup:
    """Several `FreshEnv` as one vector env, with the observations as a JAX agent takes them."""

    def __init__(self, envs: Sequence[FreshEnv]) -> None:
        self._envs = envs

    def reset(self, seed: Sequence[int]) -> np.ndarray:
        pairs = zip(self._envs, seed, strict=True)
        return self._as_array([env.reset(each) for env, each in pairs])

    def step(self, arms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        steps = [env.step(arm) for env, arm in zip(self._envs, arms.tolist(), strict=True)]
        observations, rewards, regret = zip(*steps, strict=True)
        return self._as_array(observations), np.array(rewards), np.array(regret)

    def _as_array(self, observations: Sequence[Any]) -> np.ndarray:
        if type(observations[0]) is Masked:
            bare, masks = zip(*observations, strict=True)
            return joined(self._as_array(bare), np.array(masks))
        space = self._envs[0].env.observation_space
        if not isinstance(space, gym.spaces.Box):
            observations = [spaces.as_array(space, obs) for obs in observations]
        return np.array(observations, np.float32).reshape(-1, *spaces.array_shape(space))


def has_mask(env: gym.Env[Any, Any]) -> bool:
    """Whether the env reports a mask, as Gymnasium's Taxi does. This resets it."""
    return "action_mask" in env.reset(seed=0)[1]


def copier_of(env: gym.Env[Any, Any], options: dict[str, Any]) -> Callable[[], gym.Env[Any, Any]]:
    """A function that makes a new env for each run, from one that the user has made."""
    if options:
        raise ValueError("env_kwargs go with an id or a function, but this env is already made.")
    return functools.partial(copy_of, env)


def copy_of(env: gym.Env[Any, Any]) -> gym.Env[Any, Any]:
    """Generators of its own are not copied, or every run would draw the same numbers."""
    own = [each for name, each in generators_of(env.unwrapped).items() if name != "_np_random"]
    try:
        return copy.deepcopy(env, {id(generator): generator for generator in own})
    except Exception as error:
        raise ValueError(
            f"Each run needs its own env, and this one cannot be copied ({error}). Pass a "
            "function that makes a new one, as in `lambda: gym.make(...)`."
        ) from error


def _number(value: Any) -> float:
    return float(value.item() if isinstance(value, np.ndarray) else value)


def _shown(obs: Any, info: dict[str, Any]) -> Any:
    """Copy an array, since an env may overwrite it before ``update`` has read it."""
    obs = obs.copy() if isinstance(obs, np.ndarray) else obs
    return Masked(obs, np.array(info["action_mask"], bool)) if "action_mask" in info else obs
