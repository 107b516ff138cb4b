"""Checking what a user hands to a `Stepper`, and turning it into what the agent takes."""

import dataclasses
import functools
import math
import reprlib
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.errors import AgentError, none_available
from bandit_agents.protocol import MAX_ARMS, NO_HORIZON, Agent, Spec, describes_arms
from bandit_agents.running import spaces

FLOAT32 = np.dtype(np.float32)
LARGEST = float(np.finfo(np.float32).max)
_WHOLE_NUMBERS_END = 2**24  # above this, float32 skips whole numbers


@dataclass(frozen=True)
class Inputs:
    """The agent's arms are the actions that have not been removed, counted from 0."""

    spec: Spec
    observation_space: gym.Space[Any]
    first_action: int
    removed: tuple[int, ...] = ()  # actions
    #: The lowest and highest values of the features, from observations with very large ones.
    _extremes: list[np.ndarray] = field(default_factory=list, compare=False)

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
            has_mask=getattr(env.unwrapped, "has_mask", False),
        )
        return cls(spec, env.observation_space, int(actions.start))

    @property
    def open_spec(self) -> Spec:
        """The spec for the agent, which must be ready for more steps than the horizon."""
        return dataclasses.replace(self.spec, may_run_on=True)

    @functools.cached_property
    def all_actions(self) -> range:
        return range(self.first_action, self.first_action + self.spec.num_arms + len(self.removed))

    @functools.cached_property
    def actions(self) -> list[int]:
        """The action of each of the agent's arms."""
        removed = set(self.removed)
        return [action for action in self.all_actions if action not in removed]

    @functools.cached_property
    def places(self) -> np.ndarray:
        """For each of the agent's arms, its place among all actions."""
        return np.array(self.actions) - self.first_action

    @functools.cached_property
    def _arm_at_place(self) -> np.ndarray:
        arms = np.full(len(self.all_actions), -1, np.int32)
        arms[self.places] = np.arange(self.spec.num_arms)
        return arms

    @functools.cached_property
    def has_rows(self) -> bool:
        return describes_arms(self.spec.obs_shape, self.spec.num_arms)

    @functools.cached_property
    def obs_shape(self) -> tuple[int, ...]:
        """The shape of the user's observations. One that describes the arms keeps all its rows."""
        return (
            (len(self.all_actions), self.spec.obs_shape[1])
            if self.has_rows
            else self.spec.obs_shape
        )

    def with_arms(self, num_arms: int, removed: tuple[int, ...]) -> "Inputs":
        if not 1 <= num_arms <= MAX_ARMS:
            raise ValueError(f"A Stepper must have from 1 to {MAX_ARMS:,} arms.")
        obs_shape = (num_arms, self.spec.obs_shape[1]) if self.has_rows else self.spec.obs_shape
        if describes_arms(obs_shape, num_arms) != self.has_rows:
            raise ValueError(
                f"With {num_arms} arms, an observation of shape {obs_shape} would be taken for a "
                "row for each arm. Use a flat observation."
            )
        spec = dataclasses.replace(self.spec, num_arms=num_arms, obs_shape=obs_shape)
        return dataclasses.replace(self, spec=spec, removed=removed)

    def with_mask(self) -> "Inputs":
        return dataclasses.replace(self, spec=dataclasses.replace(self.spec, has_mask=True))

    def mask(self, available: Any, runs: tuple[int, ...] = ()) -> np.ndarray:
        """Check a mask over all actions, and return one over the agent's arms. None means all."""
        if available is None:
            return np.ones((*runs, self.spec.num_arms), bool)
        given, shape = np.asarray(available), (*runs, len(self.all_actions))
        mask = given.astype(bool) if given.dtype.kind in "biuf" else None
        if mask is None or given.shape != shape or (given.dtype != bool and (mask != given).any()):
            raise ValueError(
                f"available must have a true or a false for each of the {shape[-1]} actions, in "
                f"the shape {shape}, not {reprlib.repr(given.tolist())}."
            )
        mask = mask[..., self.places] if self.removed else mask
        if not mask.any(axis=-1).all():
            raise none_available()
        return mask

    def with_all_rows(self, obs: Any) -> Any:
        """Observations from before an arm was added get copies of their last row."""
        rows = np.shape(obs)[-2] if np.ndim(obs) > 1 else 0
        if not (self.observation_space.shape or (0,))[0] <= rows < len(self.all_actions):
            return obs
        return np.take(obs, np.arange(len(self.all_actions)), axis=-2, mode="clip")

    def is_ready(self, obs: np.ndarray) -> bool:
        """Whether the agent can take this float32 array as it is."""
        is_box = type(self.observation_space) is gym.spaces.Box
        return is_box and self.obs_shape == self.spec.obs_shape and all_finite(obs)

    def observation(self, obs: Any, is_read: bool = True) -> np.ndarray:
        is_box = isinstance(self.observation_space, gym.spaces.Box)
        array = np.asarray(
            obs if is_box else gym.spaces.flatten(self.observation_space, obs), float
        )
        if array.size != math.prod(self.obs_shape):
            raise ValueError(
                f"The observation has shape {array.shape}, but the agent was started for "
                f"{self.obs_shape}. Give Stepper the env, or obs_shape={array.shape}."
            )
        return self._for_agent("The observation", array.reshape(1, *self.obs_shape), is_read)[0]

    def _for_agent(self, what: str, observations: np.ndarray, is_read: bool) -> np.ndarray:
        """Convert observations to float32, and drop the rows of arms that were removed."""
        if not np.abs(observations).max() < _WHOLE_NUMBERS_END:
            _finite(what, observations)
            if is_read:
                self._require_sharp(observations.reshape(-1, (self.obs_shape or (1,))[-1]))
        kept = observations[:, self.places] if self.has_rows and self.removed else observations
        return kept.astype(np.float32)

    def _require_sharp(self, rows: np.ndarray) -> None:
        """Refuse a feature whose values are so large and so close that float32 blurs them."""
        seen = np.vstack([rows, *self._extremes])
        lowest, highest = seen.min(axis=0), seen.max(axis=0)
        step = np.spacing(np.abs(highest).astype(np.float32))
        is_blurred = (step > 1) & (highest - lowest >= 1) & (highest - lowest < 16 * step)
        is_blurred &= (seen != seen.astype(np.float32)).any(axis=0)
        if is_blurred[feature := is_blurred.argmax()]:
            raise ValueError(
                f"Feature {feature} of the observations has values near {highest[feature]:,.0f}. "
                f"Agents get float32, which rounds those to steps of {step[feature]:,.0f}, and so "
                "blurs their differences. Subtract a constant first, such as the time of the start."
            )
        self._extremes[:] = lowest, highest

    def arm(self, action: Any) -> int:
        """Check an action, and return its arm, or -1 if it has been removed."""
        try:
            is_whole = action == int(action)
        except (TypeError, ValueError, OverflowError):
            is_whole = False
        if not (is_whole and int(action) in self.all_actions):
            raise ValueError(
                f"{action!r} is not one of the {len(self.all_actions)} actions, which are numbered "
                f"{self.first_action} to {self.all_actions[-1]}."
            )
        return self._arm_at_place.item(int(action) - self.first_action)

    def reward(self, reward: Any) -> float:
        if reward is None or not abs(reward := float(reward)) <= LARGEST:
            raise ValueError(f"The reward must be a finite number, not {reward}.")
        return reward

    def arms(self, actions: Any) -> np.ndarray:
        actions = _column("arms", actions)
        for action in np.unique(actions).tolist():
            self.arm(int(action) if action.is_integer() else action)
        return self._arm_at_place[(actions - self.first_action).astype(np.intp)]

    def rewards(self, rewards: Any, rows: int) -> np.ndarray:
        return _finite("Each reward", _column("rewards", rewards, rows)).astype(np.float32)

    def propensities(self, propensities: Any, rows: int) -> np.ndarray:
        values = _column("propensities", propensities, rows).astype(np.float32)
        if not ((values > 0) & (values <= 1)).all():
            raise ValueError("Each propensity must be above 0 and at most 1.")
        return values

    def observations(self, observations: Any, rows: int, is_read: bool) -> np.ndarray:
        if observations is None:
            return np.broadcast_to(np.float32(1), (rows, *self.spec.obs_shape))
        if not isinstance(self.observation_space, gym.spaces.Box):
            observations = [self.observation(obs) for obs in observations]
        array, shape = np.asarray(observations, np.float64), (rows, *self.obs_shape)
        if array.shape[:1] != (rows,) or array.size != math.prod(shape):
            raise ValueError(f"obs needs a row for each arm: the shape {shape}, not {array.shape}.")
        return self._for_agent("Each observation", array.reshape(shape), is_read)


def whole_number(name: str, value: Any, most: int) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 1 <= value <= most and value == int(value)):
        raise ValueError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
    return int(value)


def require_agent(agent: Any) -> None:
    if not isinstance(agent, Agent) or isinstance(agent, type):
        raise AgentError(f"Stepper takes an object with init, act and update, not {agent!r}.")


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
