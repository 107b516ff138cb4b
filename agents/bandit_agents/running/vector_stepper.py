"""What `Stepper` gives for a vector env."""

import math
import threading
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import iterate

from bandit_agents.errors import require_room
from bandit_agents.masks import joined
from bandit_agents.naming import label
from bandit_agents.protocol import Agent
from bandit_agents.running import spaces
from bandit_agents.running.base_stepper import BaseStepper
from bandit_agents.running.inputs import FLOAT32, Inputs, all_finite, require_agent
from bandit_agents.running.jax_player import AgentOfManyRuns, JaxPlayer
from bandit_agents.running.seeds import run_seeds

#: The attribute in which a vector env notes which episodes have just ended. Our envs and CartPole
#: use the first name, and SyncVectorEnv uses the second.
_ENDED = ("prev_done", "_autoreset_envs")
_USE_SAME_STEP = "make the env with vector_kwargs={'autoreset_mode': 'SameStep'}"


class VectorStepper(BaseStepper):
    """A `Stepper` that drives a copy of its agent for each run of a vector env.

    ``Stepper(agent, env)`` returns one of these if ``env`` is a vector env. Every array has the
    runs as its first axis. It cannot ``learn`` a log, ``rank``, change its arms, or be saved.

    By default a vector env spends the step after an episode's end on a reset, and pays 0 for it.
    The agents learn nothing from that step.
    """

    _frozen: AgentOfManyRuns

    def __init__(
        self,
        agent: Agent,
        env: gym.vector.VectorEnv[Any, Any, Any],
        horizon: int | None = None,
        *,
        seed: int | None = None,
        name: str | None = None,
    ) -> None:
        require_agent(agent)
        name, self._lock = name or label(agent), threading.RLock()
        inputs = Inputs.of(self._one_env(env), horizon, agent, name)
        self._env_has_mask = inputs.spec.has_mask
        self._set_up(AgentOfManyRuns.of(agent, name, inputs.open_spec), inputs)
        self.reset(seed)

    def _one_env(self, env: Any) -> gym.Env[Any, Any]:
        """Take note of the vector env, and return a stand-in for one of its runs."""
        one_env, bare = spaces.one_env_of(env), env.unwrapped
        self.num_envs, self._env, self._bare_env = env.num_envs, env, bare
        self._is_box = isinstance(one_env.observation_space, gym.spaces.Box)
        # Gymnasium 1.3 lets vector envs overwrite each other's metadata, so ask the env first.
        mode = getattr(bare, "autoreset_mode", env.metadata.get("autoreset_mode", "NextStep"))
        self._ended_name, self._last_step = "", math.inf
        if AutoresetMode(mode) is AutoresetMode.NEXT_STEP:
            self._ended_name = next((name for name in _ENDED if hasattr(bare, name)), "")
            if not self._ended_name:  # then only the first episode is safe, if its length is sure
                is_sure = getattr(one_env, "never_ends_early", False)
                self._last_step = (is_sure and spaces.stated_horizon(one_env)) or 0
        return one_env

    @property
    def state(self) -> Any:
        """The agents' states, with the runs as the first axis of each array."""
        with self._lock:
            return self._runs.state

    def _start(self, seed: int) -> None:
        seeds = run_seeds(seed, "agent", range(self.num_envs))
        self._runs = JaxPlayer(self._frozen, seeds)
        self._steps = 0
        self._available: np.ndarray | None = None  # the masks that the latest `act` got
        self._chosen: bytes | None = None  # the arms from `act`, until their rewards come
        self._ended: Any = False  # the runs whose next step only resets, and ignores the arm

    def act(self, obs: Any = None, available: Any = None) -> Any:
        """Choose an action for each run, and return them as an array.

        Args:
            obs: each run's observation. A problem with no context needs none.
            available: for each run, a true or a false for each action. The default is all true.
        """
        with self._lock:
            self._require_known_step()
            self._require_mask(available)
            seen, self._available = self._observations(obs), self._mask(available)
            arms = self._runs.act(
                seen if self._available is None else joined(seen, self._available)
            )
            self._chosen, self._ended = arms.tobytes(), self._ended_now()
        return arms if self._arms_are_actions else arms + self._inputs.first_action

    def update(self, obs: Any, arms: Any, rewards: Any) -> None:
        """Learn the reward of each run's action.

        Args:
            obs: the observations that `act` saw, or None if there is no context.
            arms: the action that each run played.
            rewards: the reward that each run got.
        """
        obs, rewards = self._observations(obs), self._rewards(rewards)
        with self._lock:
            self._require_known_step()
            if self._chosen is None and np.any(self._ended):
                raise ValueError(
                    "An episode has ended, and Stepper cannot tell whether this step only reset "
                    "it. Call act before each step, even if you play other arms, or else "
                    f"{_USE_SAME_STEP}."
                )
            is_array = type(arms) is np.ndarray and arms.ndim == 1
            if not (is_array and arms.tobytes() == self._chosen) or not self._arms_are_actions:
                arms = self._inputs.arms(self._one_each("arms", arms))
            if self.spec.has_mask:  # an arm that was played instead counts as available
                masks = self._inputs.mask(self._available, (self.num_envs,))
                masks[np.arange(self.num_envs), arms] = True
                obs = joined(obs, masks)
            if self._ended is not False:
                arms = np.where(self._ended, -1, arms)
            self._runs.update(obs, arms, rewards)
            self._steps, self._chosen, self._ended = self._steps + 1, None, self._ended_now()

    def probabilities(self, obs: Any = None, available: Any = None) -> np.ndarray:
        """Return the probability that the next `act` chooses each action, as [runs, arms].

        Args:
            obs: the observations that `act` would get.
            available: the masks that it would get.
        """
        with self._lock:
            seen = self._observations(obs), self._mask(available)
            weights = np.asarray(self._frozen.weights_of_runs(self.state, *seen), np.float64)
        return weights / weights.sum(axis=1, keepdims=True)

    def _only_for_one_run(self, *arguments: Any, **options: Any) -> NoReturn:
        raise ValueError(
            "Only a Stepper on a single env can learn a log, rank or change its arms, or be saved."
        )

    learn = rank = add_arm = remove_arm = save = __getstate__ = _only_for_one_run

    def _mask(self, available: Any) -> np.ndarray | None:
        """Check the runs' masks. The first ones compile the agent again."""
        if available is None and not self.spec.has_mask:
            return None
        masks = self._inputs.mask(available, (self.num_envs,))
        if not self.spec.has_mask:
            inputs = self._inputs.with_mask()
            self._set_up(AgentOfManyRuns.of(self._agent, self.name, inputs.open_spec), inputs)
            self._runs.play_with(self._frozen)
        return masks

    def _ended_now(self) -> Any:
        ended = getattr(self._bare_env, self._ended_name, False)
        return ended.astype(bool) if isinstance(ended, np.ndarray) else ended  # a copy

    def _require_known_step(self) -> None:
        require_room(self._steps)
        if self._steps >= self._last_step:
            raise ValueError(
                "This vector env does not say which of its steps only reset an episode, and an "
                "agent must not learn from those. Use vectorization_mode='sync', or else "
                f"{_USE_SAME_STEP}."
            )

    def _observations(self, obs: Any) -> np.ndarray:
        shape = self.num_envs, *self.spec.obs_shape
        is_ready = type(obs) is np.ndarray and obs.dtype is FLOAT32 and obs.shape == shape
        if is_ready and self._is_box and all_finite(obs):
            return obs
        self._require_context(obs)
        if obs is not None and not self._is_box:
            obs = iterate(self._env.observation_space, obs)
        return self._inputs.observations(obs, self.num_envs, is_read=self._frozen.reads_obs)

    def _rewards(self, rewards: Any) -> np.ndarray:
        is_array = type(rewards) is np.ndarray and rewards.dtype.kind in "fbiu"
        if is_array and rewards.shape == (self.num_envs,):
            floats = rewards.astype(np.float32)
            if all_finite(floats):
                return floats
        return self._inputs.rewards(self._one_each("rewards", rewards), self.num_envs)

    def _one_each(self, what: str, values: Any) -> Any:
        if np.shape(values) != (self.num_envs,):
            raise ValueError(
                f"There are {self.num_envs:,} envs, so {what} must have the shape "
                f"{(self.num_envs,)}, not {np.shape(values)}."
            )
        return values
