"""Any problem as a Gymnasium environment, single or vectorised."""

import dataclasses
import operator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bandit_envs import rendering
from bandit_envs.backends.on_numpy import (
    ManyRuns,
    OneRun,
    SeparateGenerators,
    first_state,
    for_many_runs,
    means_of,
)
from bandit_envs.problems import Problem, make_problem, name_of
from bandit_envs.problems.base import mask_of
from bandit_envs.problems.options import whole_number
from bandit_envs.text import unknown

#: NumPy converts faster to a dtype object than to a class such as `np.float32`.
_FLOAT32, _FLOAT64, _UINT64 = map(np.dtype, ("float32", "float64", "uint64"))
_METADATA = {"render_modes": ["ansi", "rgb_array"], "render_fps": 30}


class BanditEnv(gym.Env[np.ndarray, int]):
    """A problem as a Gymnasium environment. ``gym.make`` builds one from an id.

    An episode is one experiment, and ends by truncation at the horizon. An action is the index of
    an arm. ``info`` holds the step's ``regret`` and whether the arm was ``optimal``. These are for
    judging an agent, which must never read them. If only some arms are available at a step,
    ``info`` also has their ``action_mask``, and any other arm pays 0.

    Args:
        problem: the problem's id, ``"file.py:Name"``, or a `Problem` class or object.
        render_mode: "ansi" for text, "rgb_array" for an image, or None.
        **options: the problem's options, such as ``horizon``.
    """

    metadata = _METADATA
    _spec: EnvSpec | None = None

    def __init__(
        self, problem: str | Problem, render_mode: str | None = None, **options: Any
    ) -> None:
        self.problem = _problem(problem, render_mode, options)
        self.render_mode = render_mode
        self.metadata = dict(_METADATA)  # a vector env of Gymnasium's writes to its first env's
        self.observation_space, self.action_space = _spaces(self.problem)
        self.horizon, self.reward_range = self.problem.horizon, self.problem.reward_range
        self._num_arms = self.problem.num_arms
        self._time = self.problem.horizon
        self._clear_tally()

    @property
    def spec(self) -> EnvSpec | None:
        """The spec that ``gym.make`` set, with the horizon as its ``max_episode_steps``."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and dataclasses.replace(spec, max_episode_steps=self.horizon)

    def _clear_tally(self) -> None:
        self._pulls, self._totals = [0] * self._num_arms, [0.0] * self._num_arms

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start a new episode, and return the first observation and ``info``.

        Args:
            seed: the seed of the env's random generator. None keeps the current generator.
            options: not used.
        """
        super().reset(seed=seed)
        self._backend = OneRun(self.np_random)
        self._state, self._time = first_state(self.problem, self._backend), 0
        self._clear_tally()
        info = self._next_mask() if self.has_mask else {}
        return np.array(self.problem.observation(self._state), _FLOAT32), info

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Pull an arm.

        Args:
            action: the arm, counted from 0.

        Returns:
            The next observation, the reward, ``terminated`` (always False), ``truncated`` (True at
                the horizon), and ``info``.
        """
        problem, time = self.problem, self._time
        try:
            arm = operator.index(action)
        except TypeError:
            arm = -1
        if not 0 <= arm < self._num_arms:
            raise ValueError(_bad_action(action, problem))
        if time >= problem.horizon:
            raise ResetNeeded("The episode is over or has not begun: call reset() before step().")
        if problem.has_mask and 1 not in self._mask.tobytes():  # faster than .any()
            raise _none_available(problem, time)
        self._state, reward, regret = problem.step(self._backend, self._state, time, arm)
        reward, regret, self._time = float(reward), float(regret), time + 1
        if self.render_mode:
            self._pulls[arm] += 1
            self._totals[arm] += reward
        obs = np.array(problem.observation(self._state), _FLOAT32)
        info: dict[str, Any] = {"regret": regret, "optimal": regret <= 0}
        if problem.has_mask:
            info |= self._next_mask()
        return obs, reward, False, self._time == problem.horizon, info

    @property
    def has_mask(self) -> bool:
        """Whether only some of the arms are available at a step."""
        return self.problem.has_mask

    def action_masks(self) -> np.ndarray:
        """A boolean for each arm: whether it is available. sb3-contrib's MaskablePPO calls this."""
        if self._time >= self.horizon:  # no step is left, and a loop may yet ask for one more arm
            return np.ones(self._num_arms, bool)
        return mask_of(self.problem, np, self._state, self._time).copy()

    def _next_mask(self) -> dict[str, Any]:
        self._mask = self.action_masks()
        return {"action_mask": self._mask.astype(np.int8)}

    def true_means(self) -> np.ndarray:
        """Each arm's expected reward at the coming step, or else the last. It is not for agents."""
        return means_of(self.problem, self._state, self._time)

    def render(self) -> Any:
        """Show each arm's pulls and rewards so far, as text or as an image."""
        return rendering.render(self.render_mode, self.problem, self._pulls, self._totals)


class BanditVectorEnv(VectorEnv):
    """Many runs of a problem as a Gymnasium vector env. ``gym.make_vec`` builds one from an id.

    The runs take each step together, and their episodes all end together. Every array has the runs
    as its first axis.

    By default, as everywhere in Gymnasium, the step after an episode's end only resets. It ignores
    the actions and pays 0. That 0 is not a missed click, so an agent must not learn from it.

    Args:
        problem: the problem's id, ``"file.py:Name"``, or a `Problem` class or object.
        num_envs: the number of runs.
        render_mode: "ansi" for text, "rgb_array" for images, or None.
        autoreset_mode: when the next episode starts. ``NEXT_STEP`` spends a step on the reset,
            ``SAME_STEP`` resets within the last step, and ``DISABLED`` leaves it to you.
        max_episode_steps: ends an episode after this many steps, if that is before the horizon.
        **options: the problem's options, such as ``horizon``.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        problem: str | Problem,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.problem = _problem(problem, render_mode, options)
        self.num_envs = whole_number("num_envs", num_envs)
        self.render_mode, self.autoreset_mode = render_mode, AutoresetMode(autoreset_mode)
        self.metadata = _METADATA | {"autoreset_mode": self.autoreset_mode}
        self.horizon, self.reward_range = self.problem.horizon, self.problem.reward_range
        if max_episode_steps not in (None, -1):  # as in gym.make, where -1 means no time limit
            self.horizon = min(self.horizon, whole_number("max_episode_steps", max_episode_steps))
        if self.problem.adversarial:  # its best arm is that of the steps which are played
            self.problem = self.problem.replace(horizon=self.horizon)
        self._dynamics: Any = for_many_runs(self.problem)
        self.single_observation_space, self.single_action_space = _spaces(self.problem)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._backend: ManyRuns | None = None
        self._all, self._none = np.ones(self.num_envs, bool), np.zeros(self.num_envs, bool)
        self._num_arms, self._obs_shape = (
            self.problem.num_arms,
            (self.num_envs, *self.problem.obs_shape),
        )
        self._time = 0

    @property
    def prev_done(self) -> bool:
        """Whether the episodes have just ended. Gymnasium's own vector CartPole has this name."""
        return self._time == self.horizon

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start a new episode in every run, and return the observations and ``info``.

        Args:
            seed: one integer seeds a generator that all runs share. A list with a seed for each run
                gives each its own generator.
            options: may hold Gymnasium's ``reset_mask``, which must select every run.
        """
        if not np.all((options or {}).get("reset_mask", True)):
            raise ValueError("These runs move in step, so reset_mask must select all of them.")
        if np.ndim(seed):
            if len(seed) != self.num_envs:
                raise ValueError(f"Expected {self.num_envs} seeds, but there are {len(seed)}.")
            if any(each is not None for each in seed):
                self._backend = ManyRuns(SeparateGenerators(seed), self.num_envs)
            seed = None
        if seed is not None or self._backend is None:
            super().reset(seed=seed)
            self._backend = ManyRuns(self.np_random, self.num_envs)
        self._state, self._time = first_state(self._dynamics, self._backend), 0
        if self.render_mode:
            self._pulls, self._totals = np.zeros((2, self.num_envs, self.problem.num_arms))
        return self._observations(), self._next_masks()

    def step(
        self, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        """Pull an arm in every run.

        Args:
            actions: an integer array with one arm for each run.

        Returns:
            The observations, the rewards, ``terminated``, ``truncated`` and ``info``, as in
                `BanditEnv` but with an entry for each run.
        """
        if self._backend is None:
            raise ResetNeeded("Call reset() before step().")
        arms, terminated = self._checked(actions), self._none.copy()
        if self._time == self.horizon:
            if self.autoreset_mode is AutoresetMode.DISABLED:
                raise ResetNeeded("The episode is over: call reset() before step().")
            obs, info = self.reset()
            return obs, np.zeros(self.num_envs), terminated, terminated.copy(), info
        if self.problem.has_mask and not self._masks.any(axis=1).all():
            raise _none_available(self.problem, self._time)
        self._state, rewards, regret = self._dynamics.step(
            self._backend, self._state, self._time, arms
        )
        self._time += 1
        if self.render_mode:
            self._pulls[self._backend.runs, arms] += 1
            self._totals[self._backend.runs, arms] += rewards
        obs, over = self._observations(), self._time == self.horizon
        info = self._info(regret) | (masks := self._next_masks())
        if over and self.autoreset_mode is AutoresetMode.SAME_STEP:
            final_obs = np.fromiter(obs, object, self.num_envs)
            info |= {"final_obs": final_obs, "final_info": self._info(regret) | masks}
            info |= {"_final_obs": self._all.copy(), "_final_info": self._all.copy()}
            obs, first_masks = self.reset()
            info |= first_masks
        return (
            obs,
            rewards.astype(_FLOAT64),
            terminated,
            (self._all if over else terminated).copy(),
            info,
        )

    @property
    def has_mask(self) -> bool:
        """Whether only some of the arms are available at a step."""
        return self.problem.has_mask

    def action_masks(self) -> np.ndarray:
        """For each run, a boolean for each arm: whether it is available."""
        masks = np.ones((self.num_envs, self._num_arms), bool)
        if self.has_mask and self._backend and self._time < self.horizon:
            masks[...] = mask_of(self._dynamics, np, self._state, self._time)
        return masks

    def _next_masks(self) -> dict[str, Any]:
        if not self.problem.has_mask:
            return {}
        self._masks = self.action_masks()
        return {"action_mask": self._masks.astype(np.int8), "_action_mask": self._all.copy()}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        tallies = zip(self._pulls, self._totals, strict=True)
        return tuple(rendering.render(self.render_mode, self.problem, *tally) for tally in tallies)

    def _checked(self, actions: np.ndarray) -> np.ndarray:
        arms = np.asarray(actions)
        if arms.shape != (self.num_envs,):
            raise ValueError(f"Expected {self.num_envs} actions, but their shape is {arms.shape}.")
        if arms.dtype.kind not in "iu":
            raise ValueError(_bad_action(arms.tolist()[0], self.problem))
        unsigned = arms.astype(_UINT64)  # so that a negative action is the largest
        if unsigned.item(place := unsigned.argmax()) >= self._num_arms:
            raise ValueError(_bad_action(arms.item(place), self.problem))
        return arms

    def _observations(self) -> np.ndarray:
        obs = np.empty(self._obs_shape, _FLOAT32)
        obs[...] = self._dynamics.observation(self._state)
        return obs

    def _info(self, regret: np.ndarray) -> dict[str, Any]:
        """Gymnasium pairs each key with a mask of the runs that have it."""
        return {
            "regret": regret.astype(_FLOAT64),
            "optimal": regret <= 0,
            "_regret": self._all.copy(),
            "_optimal": self._all.copy(),
        }


def _problem(problem: str | Problem, render_mode: str | None, options: dict[str, Any]) -> Problem:
    if render_mode not in (None, "ansi", "rgb_array"):
        raise ValueError(unknown("render_mode", render_mode, ["ansi", "rgb_array"]))
    return make_problem(problem, **options)


def _spaces(problem: Problem) -> tuple[gym.Space[Any], gym.Space[Any]]:
    observations = gym.spaces.Box(*problem.obs_range, problem.obs_shape, np.float32)
    return observations, gym.spaces.Discrete(problem.num_arms)


def _none_available(problem: Problem, time: int) -> ValueError:
    return ValueError(
        f"No arm of {name_of(problem)} is available after {time:,} steps. Keep one that always is, "
        "such as an ad of your own with no end, audience or budget."
    )


def _bad_action(action: object, problem: Problem) -> str:
    return f"The action must be an integer from 0 to {problem.num_arms - 1}, not {action!r}."
