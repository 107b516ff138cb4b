"""Checking what a user hands to a `Stepper`, and turning it into what the agent takes."""

import math
import reprlib
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.errors import AgentError
from bandit_agents.protocol import MAX_ARMS, NO_HORIZON, Agent, Spec
from bandit_agents.running import spaces

FLOAT32 = np.dtype(np.float32)
LARGEST = float(np.finfo(np.float32).max)
_FEWEST_ROWS = 20  # fewer may well be sorted by chance


@dataclass(frozen=True)
class Inputs:
    spec: Spec
    observation_space: gym.Space[Any]
    first_action: int

    @classmethod
    def of(cls, env: Any, horizon: int | None, agent: Any, name: str) -> "Inputs":
        horizon = spaces.stated_horizon(env) if horizon is None else horizon
        if horizon in (None, math.inf) and getattr(agent, "needs_horizon", False):
            raise AgentError(f"{name} plans for a horizon, so pass horizon= to Stepper.")
        if horizon is not None and not horizon >= 1:
            raise ValueError(f"horizon must be at least 1, not {horizon!r}.")
        actions = spaces.discrete_actions(env)
        if actions.n > MAX_ARMS:
            raise ValueError(f"There are {actions.n:,} arms, and the limit is {MAX_ARMS:,}.")
        spec = Spec(
            num_arms=int(actions.n),
            horizon=int(min(horizon or NO_HORIZON, NO_HORIZON)),
            obs_shape=spaces.array_shape(env.observation_space),
            reward_range=spaces.stated_reward_range(env),
        )
        return cls(spec, env.observation_space, int(actions.start))

    def is_ready(self, obs: np.ndarray) -> bool:
        """Whether the agent can take this float32 array as it is."""
        fits = type(self.observation_space) is gym.spaces.Box and obs.shape == self.spec.obs_shape
        return fits and all_finite(obs)

    def observation(self, obs: Any) -> np.ndarray:
        array = _finite("The observation", spaces.as_array(self.observation_space, obs))
        if array.size != math.prod(self.spec.obs_shape):
            raise ValueError(
                f"The observation has shape {array.shape}, but the agent was started for "
                f"{self.spec.obs_shape}. Give Stepper the env, or obs_shape={array.shape}."
            )
        return array.reshape(self.spec.obs_shape)

    def arm(self, action: Any) -> int:
        """Check an action, and return its arm. Arms count from 0, even if the actions do not."""
        try:
            is_whole = action == int(action)
        except (TypeError, ValueError, OverflowError):
            is_whole = False
        if not (is_whole and 0 <= int(action) - self.first_action < self.spec.num_arms):
            last = self.first_action + self.spec.num_arms - 1
            raise ValueError(
                f"{action!r} is not one of the {self.spec.num_arms} actions, which are numbered "
                f"{self.first_action} to {last}."
            )
        return int(action) - self.first_action

    def reward(self, reward: Any) -> float:
        if reward is None or not abs(reward := float(reward)) <= LARGEST:
            raise ValueError(f"The reward must be a finite number, not {reward}.")
        return reward

    def arms(self, actions: Any) -> np.ndarray:
        actions = _column("arms", actions)
        for action in np.unique(actions).tolist():
            self.arm(int(action) if action.is_integer() else action)
        return (actions - self.first_action).astype(np.int32)

    def rewards(self, rewards: Any, rows: int) -> np.ndarray:
        return _finite("Each reward", _column("rewards", rewards, rows)).astype(np.float32)

    def propensities(self, propensities: Any, rows: int) -> np.ndarray:
        values = _column("propensities", propensities, rows).astype(np.float32)
        if not ((values > 0) & (values <= 1)).all():
            raise ValueError("Each propensity must be above 0 and at most 1.")
        return values

    def observations(self, observations: Any, rows: int) -> np.ndarray:
        shape = rows, *self.spec.obs_shape
        if observations is None:
            return np.broadcast_to(np.float32(1), shape)
        if not isinstance(self.observation_space, gym.spaces.Box):
            observations = [self.observation(obs) for obs in observations]
        array = _finite("Each observation", np.asarray(observations, np.float64))
        if array.shape[:1] != (rows,) or array.size != math.prod(shape):
            raise ValueError(f"obs needs a row for each arm: the shape {shape}, not {array.shape}.")
        return array.astype(np.float32).reshape(shape)


def require_agent(agent: Any) -> None:
    if not isinstance(agent, Agent) or isinstance(agent, type):
        raise AgentError(f"Stepper takes an object with init, act and update, not {agent!r}.")


def learning_order(arms: np.ndarray, rewards: np.ndarray, are_awaited: bool) -> np.ndarray:
    """Return the order in which to learn the rows: as given, or shuffled if they look sorted.

    To an agent that forgets, all clicks followed by all misses would look like a change of rates.
    If only one arm's rewards vary, that may be a real change. The rows are then shuffled only if
    they ``are_awaited``, that is, if they report on pending pulls.
    """
    by_arm = np.argsort(arms, kind="stable")
    jumps = np.where(np.diff(arms[by_arm]) == 0, np.diff(rewards[by_arm]), 0)
    is_sorted = (jumps >= 0).all() or (jumps <= 0).all()
    arms_that_vary = len(np.unique(arms[by_arm][1:][jumps != 0]))
    if is_sorted and len(arms) >= _FEWEST_ROWS and arms_that_vary >= (1 if are_awaited else 2):
        return np.random.RandomState(0).permutation(len(arms))  # NumPy has frozen this stream
    return np.arange(len(arms))


def all_finite(array: np.ndarray) -> bool:
    return 0 not in np.isfinite(array).tobytes()  # faster than .all()


def _column(name: str, values: Any, rows: int | None = None) -> np.ndarray:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        array = None
    if array is None or array.ndim != 1:
        raise ValueError(f"{name} must be a list of numbers, not {reprlib.repr(values)}.")
    if rows not in (None, len(array)):
        raise ValueError(f"There are {rows:,} arms, but {len(array):,} {name}.")
    return array


def _finite(what: str, array: np.ndarray) -> np.ndarray:
    if not (fits := np.abs(array) <= LARGEST).all():
        raise ValueError(f"{what} must be finite, and fit in a float32, but has {array[~fits][0]}.")
    return array
