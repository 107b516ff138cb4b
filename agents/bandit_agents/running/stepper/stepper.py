"""A JAX agent in an ordinary Python loop."""

import gc
import math
import os
import threading
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.errors import needs_unit_rewards, require_unit_rewards
from bandit_agents.naming import label
from bandit_agents.protocol import MAX_ARMS, Agent
from bandit_agents.running.base_stepper import BaseStepper
from bandit_agents.running.inputs import FLOAT32, LARGEST, Inputs, require_agent, whole_number
from bandit_agents.running.seeds import key_data_of, run_seeds
from bandit_agents.running.spaces import stand_in_env
from bandit_agents.running.stepper.files.contents import FORMAT
from bandit_agents.running.stepper.files.saved_runs import Arrays, Header, restored, saved
from bandit_agents.running.stepper.late_player import LatePlayer
from bandit_agents.running.stepper.log_order import learning_order
from bandit_agents.running.stepper.planner import Planner
from bandit_agents.running.stepper.planning_agent import PlanningAgent
from bandit_agents.running.stepper.resizing import (
    require_changeable_arms,
    with_masks,
    with_other_arms,
)
from bandit_agents.running.vector_stepper import VectorStepper

_PLAIN_NUMBERS = frozenset({float, int, bool})
_LONGEST_WAIT = 10**7


class Stepper(BaseStepper):
    """Drives a JAX agent from your own loop, and keeps its keys and state.

    Rewards may come late, and in any order: until its reward comes, a pull counts as pending. A
    call that is refused with an error changes nothing. Threads may share a stepper.

    It plays the agent as it is now. A later change to the agent does not reach the stepper.

    Args:
        agent: any object with ``init``, ``act`` and ``update``.
        env: any Gymnasium env with discrete actions, or just the number of arms. With a vector env
            you get a `VectorStepper`, whose `act` and `update` take arrays.
        horizon: how many steps the agent should plan for. The default is the env's episode length,
            or no horizon if there is none.
        seed: the seed of the agent's randomness. None draws a new one.
        obs_shape: the shape of an observation. It is used only if ``env`` is a number of arms.
        wait: with this, report only the clicks. A pull that has had none counts as a miss after
            this many more calls to `act`. The best value is about the mean delay of a click. With
            ``math.inf``, a pull that you never report on counts for nothing.
        name: the agent's name in error messages. The default is its class and settings.

    >>> from bandit_agents import UCB1
    >>> stepper = Stepper(UCB1(), 2, horizon=100)
    >>> stepper.update([1.0], stepper.act([1.0]), reward=0.0)
    >>> stepper.act([1.0])
    1
    """

    _frozen: PlanningAgent

    def __new__(cls, agent: Any = None, env: Any = None, *more: Any, **options: Any) -> Any:
        if not isinstance(env, gym.vector.VectorEnv):
            return super().__new__(cls)
        if cls is not Stepper:
            raise ValueError("For a vector env, subclass VectorStepper and not Stepper.")
        if options.pop("wait", None) is not None:
            raise ValueError(
                "wait= is for a single env. To simulate many runs, use compare(delay=)."
            )
        options.pop("obs_shape", None)  # the env tells it
        return VectorStepper(agent, env, *more, **options)

    def __init__(
        self,
        agent: Agent,
        env: "gym.Env[Any, Any] | gym.vector.VectorEnv[Any, Any, Any] | int",
        horizon: int | None = None,
        *,
        seed: int | None = None,
        obs_shape: tuple[int, ...] = (1,),
        wait: float | None = None,
        name: str | None = None,
    ) -> None:
        require_agent(agent)
        name, self._lock = name or label(agent), threading.RLock()
        one_env = env if isinstance(env, gym.Env) else stand_in_env(env, obs_shape)
        inputs = Inputs.of(one_env, horizon, agent, name)
        self._wait = _checked_wait(wait)
        self._env_has_mask = inputs.spec.has_mask
        self._set_up(PlanningAgent.of(agent, name, inputs.open_spec), inputs)
        self.reset(seed)

    def _set_up(self, frozen: Any, inputs: Inputs) -> None:
        super()._set_up(frozen, inputs)
        # Arms, rewards and observations that match these values skip the slower checks.
        self._actions, self._num_arms = inputs.actions, self.spec.num_arms
        self._has_new_rows = inputs.has_rows and inputs.obs_shape != inputs.observation_space.shape
        limits = (0.0, 1.0) if needs_unit_rewards(self._agent) else (-LARGEST, LARGEST)
        self._lowest, self._highest = limits
        self._is_blind, self._no_obs, self._latest_obs = not frozen.reads_obs, frozen.no_obs, b""
        self._no_mask = frozen.no_mask  # which is empty until the first mask is given
        self._ignored_obs: Any = object()  # the latest that was checked, if the agent reads none

    @property
    def state(self) -> Any:
        """The agent's state, which holds all that it has learned."""
        with self._lock:
            return self._player.planner.state

    def _start(self, seed: int) -> None:
        key_data = key_data_of(run_seeds(seed, "agent", range(1))[0])
        self._player = LatePlayer(Planner(self._frozen, key_data), self._wait)

    def act(self, obs: Any = None, available: Any = None) -> int:
        """Choose an action.

        Args:
            obs: the current observation. A problem with no context needs none.
            available: a true or a false for each action. It chooses among those with a true. The
                default is all of them.

        Returns:
            The action, numbered as in the env's action space.
        """
        self._lock.acquire()  # `with` would take a fifth of the time of a step
        try:
            seen = self._no_obs if obs is self._ignored_obs else self._seen(obs)
            if self._player.only_clicks:
                self._player.only_clicks.check()
            if available is not None or self._no_mask:
                self._require_mask(available)
                seen += self._mask(available).astype(np.float32).tobytes()
            return self._actions[self._player.act(seen)]
        finally:
            self._lock.release()

    def rank(self, obs: Any, slots: int, available: Any = None) -> list[int]:
        """Choose several different actions for one visitor. Each of them is a pending pull.

        Args:
            obs: the current observation, or None if there is no context.
            slots: how many actions to choose.
            available: a true or a false for each action, as in `act`.

        Returns:
            The actions, with that for the first slot first.
        """
        with self._lock:
            inputs, slots, actions = self._inputs, whole_number("slots", slots, MAX_ARMS), []
            self._require_mask(available)
            left = np.zeros(len(inputs.all_actions), bool)
            left[inputs.places] = inputs.mask(available)
            if slots > left.sum():
                raise ValueError(
                    f"{slots} slots need as many arms, but {left.sum()} are available."
                )
            for _ in range(slots):
                actions.append(self.act(obs, left))
                left[actions[-1] - inputs.first_action] = False
            return actions

    def probabilities(self, obs: Any = None, available: Any = None) -> np.ndarray:
        """Return an array with the probability that the next `act` chooses each action.

        It is exact if the agent has a ``probabilities`` method. Otherwise it is estimated from
        65,536 trial choices, with a standard error of at most 0.002.

        Args:
            obs: the observation that `act` would get.
            available: the mask that it would get.
        """
        with self._lock:
            self._require_mask(available)
            obs = np.resize(np.frombuffer(self._seen(obs), np.float32), self.spec.obs_shape)
            mask = self._mask(available) if available is not None or self._no_mask else None
            frozen, inputs = self._frozen, self._inputs
            state = frozen.unpack(*self._player.acting)
        weights = np.zeros(len(inputs.all_actions))
        weights[inputs.places] = frozen.weights(state, obs, mask)
        return weights / weights.sum()

    def update(self, obs: Any, arm: int, reward: float) -> None:
        """Learn the reward of one pull.

        Args:
            obs: the observation that `act` saw for this pull, or None if there is no context.
            arm: the action that was played.
            reward: the reward that it paid.
        """
        if not (type(reward) in _PLAIN_NUMBERS and self._lowest <= reward <= self._highest):
            reward = self._inputs.reward(reward)
            require_unit_rewards(self._agent, (reward, reward))
        self._lock.acquire()
        try:
            obs = self._inputs.with_all_rows(obs) if self._has_new_rows else obs
            if not (type(arm) is int and 0 <= arm < self._num_arms and self._arms_are_actions):
                arm = self._inputs.arm(arm)
            if arm >= 0:  # a removed arm is -1
                seen = self._no_obs if obs is self._ignored_obs else self._seen(obs)
                self._player.update(seen + self._no_mask, arm, reward)
                if self._player.only_clicks:
                    self._count_clicks([reward])
        finally:
            self._lock.release()

    def learn(
        self,
        arms: Any,
        rewards: Any,
        obs: Any = None,
        *,
        propensities: Any = None,
        pending: bool | None = None,
    ) -> None:
        """Learn many results in their order: a past log, or a day's rewards.

        Rows that are sorted by reward, as when they are made from totals, are shuffled first,
        day by day.

        Args:
            arms: the action of each pull.
            rewards: the reward of each pull.
            obs: the observation of each pull, if the agent uses them.
            propensities: the probability with which each action was chosen, for pulls that did not
                come from `act`. Only agents such as `Exp3` use them. The default is each arm's
                share of those pulls.
            pending: whether the rows report on pending pulls, and so settle them. By default the
                rows with the observation of such a pull do, unless they outnumber those pulls.
        """
        with self._lock:
            arms = self._inputs.arms(arms)
            rewards = self._inputs.rewards(rewards, len(arms))
            if not len(rows := np.flatnonzero(arms >= 0)):
                return
            self._require_context(obs)
            obs = self._inputs.with_all_rows(obs) if self._has_new_rows else obs
            obs = self._inputs.observations(obs, len(arms), is_read=not self._is_blind)
            obs = np.ones((len(arms), 1), np.float32) if self._is_blind else obs
            if propensities is not None:
                propensities = self._inputs.propensities(propensities, len(arms))
            require_unit_rewards(self._agent, (rewards.min(), rewards.max()))

            rows = rows[learning_order(arms[rows], rewards[rows])]
            propensities = None if propensities is None else propensities[rows]
            self._player.learn(obs[rows], arms[rows], rewards[rows], propensities, pending)
            if self._player.only_clicks and pending is not False:
                self._count_clicks(rewards.tolist())

    def _count_clicks(self, rewards: list[float]) -> None:
        player: Any = self._player
        player.only_clicks = player.only_clicks.add(rewards, player.planner.acts)

    def add_arm(self) -> int:
        """Add an arm, and return its number, which no arm has had before.

        The agent keeps all that it has learned, and explores the new arm as any untried one. If the
        observation has a row for each arm, `act` needs one more from now on. A linear agent that
        shares one model then judges the new arm by that row alone.
        """
        with self._lock:
            self._change_arms(self._num_arms + 1, self._inputs.removed)
            return self._actions[-1]

    def remove_arm(self, arm: int) -> None:
        """Stop playing an arm. The other arms keep their numbers.

        Rewards that still come for it are ignored. If the observation has a row for each arm, it
        keeps this arm's row.

        Args:
            arm: the action to remove.
        """
        with self._lock:
            if self._inputs.arm(arm) < 0:
                raise ValueError(f"Arm {arm} has been removed already.")
            self._change_arms(self._num_arms - 1, (*self._inputs.removed, int(arm)))

    def _change_arms(self, num_arms: int, removed: tuple[int, ...]) -> None:
        require_changeable_arms(self._agent, self.name)
        inputs = self._inputs.with_arms(num_arms, removed)
        kept = [arm for arm, action in enumerate(self._actions) if action not in removed]
        self._take_over(inputs, with_other_arms(self._player, self._agent, inputs.open_spec, kept))
        gc.collect()  # the old programs take 20 MB, which Python does not count

    def _take_over(self, inputs: Inputs, player: LatePlayer) -> None:
        self._set_up(player.planner.frozen, inputs)
        self._player, self._wait = player, player.wait

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the agent's state, its key and its pending pulls, for `load` to read.

        Args:
            path: the file to write. It is a NumPy ``.npz`` archive, with no pickle.
        """
        with self._lock:  # so that an older state never replaces a newer one
            FORMAT.write(path, *self._saved())

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], agent: Agent, *, wait: float | None = None
    ) -> "Stepper":
        """Return a `Stepper` that continues exactly where the saved one left off.

        Args:
            path: a file that `save` wrote.
            agent: an agent of the saved one's class. The file holds no code, so the agent must be
                passed again.
            wait: a new ``wait``, in place of the saved one.
        """
        require_agent(agent)
        stepper, (header, arrays) = cls.__new__(cls), FORMAT.read(path)
        if wait is not None:
            header |= {"wait": _checked_wait(wait), "only_clicks": None}
        stepper._restore(agent, header, arrays, source=path)
        return stepper

    def __getstate__(self) -> tuple[Agent, Header, Arrays]:
        with self._lock:
            return self._agent, *self._saved()

    def __setstate__(self, state: tuple[Agent, Header, Arrays]) -> None:
        self._restore(*state, source="The pickle")

    def _saved(self) -> tuple[Header, Arrays]:
        header, arrays = saved(self._agent, self._inputs, self._player)
        return header | {"env_has_mask": self._env_has_mask}, arrays

    def _restore(self, agent: Agent, header: Header, arrays: Arrays, source: Any) -> None:
        self._lock, self._env_has_mask = threading.RLock(), header.get("env_has_mask", False)
        self._take_over(*restored(agent, header, arrays, source))

    def _mask(self, available: Any) -> np.ndarray:
        """Check a mask. The first one compiles the agent again."""
        mask = self._inputs.mask(available)
        if not self._no_mask:
            inputs = self._inputs.with_mask()
            self._take_over(inputs, with_masks(self._player, self._agent, inputs.open_spec))
        return mask

    def _seen(self, obs: Any) -> bytes:
        """Check the observation, and return its bytes. Those of one that is not read are fixed."""
        if type(obs) is np.ndarray and obs.dtype is FLOAT32 and obs.shape == self._inputs.obs_shape:
            if self._is_blind:
                self._ignored_obs = obs
                return self._no_obs
            if (seen := obs.tobytes()) == self._latest_obs:
                return seen
            if self._inputs.is_ready(obs):
                self._latest_obs = seen
                return seen
        if obs is None:
            self._require_context(obs)
            return self._no_obs
        obs = self._inputs.observation(obs, is_read=not self._is_blind)
        return self._no_obs if self._is_blind else obs.tobytes()


def _checked_wait(wait: float | None) -> int | None:
    if wait is None:
        return None
    return 0 if wait == math.inf else whole_number("wait", wait, _LONGEST_WAIT)


Stepper.register(VectorStepper)  # so that whatever `Stepper(...)` returns is an instance of it
