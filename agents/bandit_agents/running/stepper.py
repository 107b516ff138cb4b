"""A JAX agent in an ordinary Python loop."""

import copy
import gc
import math
import os
import secrets
import threading
from functools import partial
from typing import Any

import gymnasium as gym
import jax
import numpy as np

from bandit_agents.errors import needs_unit_rewards, require_unit_rewards
from bandit_agents.naming import class_name, label
from bandit_agents.protocol import Agent
from bandit_agents.running.batched import Batched
from bandit_agents.running.inputs import FLOAT32, LARGEST, Inputs, require_agent
from bandit_agents.running.late_player import LatePlayer
from bandit_agents.running.log_order import learning_order
from bandit_agents.running.planner import Planner
from bandit_agents.running.plans import Plans
from bandit_agents.running.resizing import renumbered, require_changeable_arms, resized
from bandit_agents.running.seeds import key_words, run_seeds
from bandit_agents.running.spaces import stand_in_env
from bandit_agents.running.stepper_files import (
    before_version_3,
    before_version_4,
    contents,
    version_1,
)

_PLAIN_NUMBERS = frozenset({float, int, bool})


class Stepper:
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
        name: the agent's name in error messages. The default is its class and settings.

    >>> from bandit_agents import UCB1
    >>> stepper = Stepper(UCB1(), 2, horizon=100)
    >>> stepper.update([1.0], stepper.act([1.0]), reward=0.0)
    >>> stepper.act([1.0])
    1
    """

    def __new__(cls, agent: Any = None, env: Any = None, *more: Any, **options: Any) -> Any:
        if cls is Stepper and isinstance(env, gym.vector.VectorEnv):
            from bandit_agents.running.vector_stepper import VectorStepper

            return super().__new__(VectorStepper)
        return super().__new__(cls)

    def __init__(
        self,
        agent: Agent,
        env: "gym.Env[Any, Any] | gym.vector.VectorEnv[Any, Any, Any] | int",
        horizon: int | None = None,
        *,
        seed: int | None = None,
        obs_shape: tuple[int, ...] = (1,),
        name: str | None = None,
    ) -> None:
        require_agent(agent)
        name, self._lock = name or label(agent), threading.RLock()
        self._set_up(agent, name, Inputs.of(self._one_env(env, obs_shape), horizon, agent, name))
        self.reset(seed)

    def _one_env(self, env: Any, obs_shape: tuple[int, ...]) -> gym.Env[Any, Any]:
        if isinstance(env, gym.vector.VectorEnv):
            raise ValueError("For a vector env, subclass VectorStepper and not Stepper.")
        return env if isinstance(env, gym.Env) else stand_in_env(env, obs_shape)

    def _set_up(self, agent: Agent, name: str, inputs: Inputs, plans: Plans | None = None) -> None:
        self.name, self.spec, self._inputs = name, inputs.spec, inputs
        self._compile(agent, plans)
        self._agent = _copy_of(agent)
        # Arms, rewards and observations that match these values skip the slower checks.
        self._actions, self._num_arms = inputs.actions, self.spec.num_arms
        self._arms_are_actions = inputs.actions == list(range(self._num_arms))
        self._has_new_rows = inputs.has_rows and inputs.obs_shape != inputs.observation_space.shape
        limits = (0.0, 1.0) if needs_unit_rewards(agent) else (-LARGEST, LARGEST)
        self._lowest, self._highest = limits

    def _compile(self, agent: Agent, plans: Plans | None) -> None:
        self._plans = plans or Plans.of(agent, self.name, self._inputs.open_spec)
        self._observers = self._plans.observers
        self._is_blind, self._latest_obs = self._plans.obs_shape != self.spec.obs_shape, b""
        self._no_obs = np.ones(self._plans.obs_shape, np.float32).tobytes()

    @property
    def agent(self) -> Agent:
        """A copy of the agent, with the settings that it plays."""
        return _copy_of(self._agent)

    @property
    def state(self) -> Any:
        """The agent's state, which holds all that it has learned."""
        with self._lock:
            return self._player.planner.state

    def reset(self, seed: int | None = None) -> None:
        """Forget all that was learned and all pending pulls, and start a new run.

        Args:
            seed: the seed of the new run. None draws a new one.
        """
        with self._lock:
            self._start(secrets.randbits(128) if seed is None else seed)

    def _start(self, seed: int) -> None:
        words = key_words(run_seeds(seed, "agent", range(1))[0])
        self._player = LatePlayer(Planner(self._plans, words))

    def act(self, obs: Any = None) -> int:
        """Choose an action.

        Args:
            obs: the current observation. A problem with no context needs none.

        Returns:
            The action, numbered as in the env's action space.
        """
        self._lock.acquire()  # `with` would take a fifth of the time of a step
        try:
            return self._actions[self._player.act(self._seen(obs))]
        finally:
            self._lock.release()

    def probabilities(self, obs: Any = None) -> np.ndarray:
        """Return an array with the probability that the next `act` chooses each action.

        It is exact if the agent has a ``probabilities`` method. Otherwise it is estimated from
        65,536 trial choices, with a standard error of at most 0.002.

        Args:
            obs: the observation that `act` would get.
        """
        with self._lock:
            obs = np.resize(np.frombuffer(self._seen(obs), np.float32), self.spec.obs_shape)
            plans, inputs, state = (
                self._plans,
                self._inputs,
                self._plans.unpack(*self._player.acting),
            )
        weights = np.zeros(len(inputs.all_actions))
        weights[inputs.places] = plans.weights(state, obs)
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
                self._player.update(self._seen(obs), arm, reward)
        finally:
            self._lock.release()

    def learn(self, arms: Any, rewards: Any, obs: Any = None, *, propensities: Any = None) -> None:
        """Learn many results in their order: a past log, or a day's rewards.

        Rows that are sorted by reward, as when they are made from totals, are shuffled first,
        day by day. Rows that report on pending pulls settle them, and a past log does not.

        Args:
            arms: the action of each pull.
            rewards: the reward of each pull.
            obs: the observation of each pull, if the agent uses them.
            propensities: the probability with which each action was chosen, for pulls that did not
                come from `act`. Only agents such as `Exp3` use them. The default is each arm's
                share of those pulls.
        """
        with self._lock:
            arms = self._inputs.arms(arms)
            rewards = self._inputs.rewards(rewards, len(arms))
            if not len(rows := np.flatnonzero(arms >= 0)):
                return
            self._require_context(obs)
            obs = self._inputs.with_all_rows(obs) if self._has_new_rows else obs
            obs = self._inputs.observations(obs, len(arms), is_read=bool(self._observers))
            obs = np.ones((len(arms), 1), np.float32) if self._is_blind else obs
            if propensities is not None:
                propensities = self._inputs.propensities(propensities, len(arms))
            require_unit_rewards(self._agent, (rewards.min(), rewards.max()))

            rows = rows[learning_order(arms[rows], rewards[rows])]
            propensities = None if propensities is None else propensities[rows]
            self._player.learn(obs[rows], arms[rows], rewards[rows], propensities)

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
        inputs, old = self._inputs.with_arms(num_arms, removed), self._player
        kept = [arm for arm, action in enumerate(self._actions) if action not in removed]
        # Not `Plans.of`, which would keep the programs of every number of arms that there has been.
        plans = Plans(self._agent, self.name, inputs.open_spec)
        planner = Planner(plans, np.array(old.planner.words, np.uint32))
        resize = partial(resized, self._agent, self.name, kept=kept, arms=self._num_arms)
        state = jax.jit(resize)(self.state, planner.state)  # unjitted, JAX would keep its programs
        planner.acts, planner.learned = old.planner.acts, old.planner.learned
        planner.follow(planner.plans.pack(state))
        pending = renumbered(old.queue, kept, self._plans.obs_shape, planner.plans.obs_shape)
        self._set_up(self._agent, self.name, inputs, planner.plans)
        self._player = LatePlayer(planner)
        self._player.wait_for(pending)
        del old
        gc.collect()  # the old programs take 20 MB, which Python does not count

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the agent's state, its key and its pending pulls, for `load` to read.

        Args:
            path: the file to write. It is a NumPy ``.npz`` archive, with no pickle.
        """
        with self._lock:  # so that an older state never replaces a newer one
            contents.FORMAT.write(path, *self._contents())

    @classmethod
    def load(cls, path: str | os.PathLike[str], agent: Agent) -> "Stepper":
        """Return a `Stepper` that continues exactly where the saved one left off.

        Args:
            path: a file that `save` wrote.
            agent: an agent of the saved one's class. The file holds no code, so the agent must be
                passed again.
        """
        require_agent(agent)
        stepper = cls.__new__(cls)
        stepper._restore(agent, *contents.FORMAT.read(path), source=path)
        return stepper

    def __getstate__(self) -> tuple[Agent, dict[str, Any], dict[str, np.ndarray]]:
        with self._lock:
            return self._agent, *self._contents()

    def __setstate__(self, saved: tuple[Agent, dict[str, Any], dict[str, np.ndarray]]) -> None:
        self._restore(*saved, source="The pickle")

    def _require_context(self, obs: Any) -> None:
        # A problem with no context shows a single constant, which need not be passed.
        if obs is None and "update" in self._observers and math.prod(self.spec.obs_shape) > 1:
            raise ValueError(f"{self.name} learns from the observations, so pass them as obs=.")

    def _seen(self, obs: Any) -> bytes:
        """Check the observation, and return its bytes. Those of one that is not read are fixed."""
        if type(obs) is np.ndarray and obs.dtype is FLOAT32 and obs.shape == self._inputs.obs_shape:
            if self._is_blind:
                return self._no_obs
            if (seen := obs.tobytes()) == self._latest_obs:
                return seen
            if self._inputs.is_ready(obs):
                self._latest_obs = seen
                return seen
        if obs is None:
            self._require_context(obs)
            return self._no_obs
        obs = self._inputs.observation(obs, is_read=bool(self._observers))
        return self._no_obs if self._is_blind else obs.tobytes()

    def _contents(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        player = self._player
        header = {
            "version": contents.FORMAT.version,
            "agent": class_name(self._agent),
            "name": self.name,
            "has_step_size": not contents.takes_plain_averages(self._agent),
            "key": player.planner.words,
            "acts": player.planner.acts,
        }
        arrays = contents.state_arrays("learned", self.state)
        if player.queue:
            arrays |= contents.state_arrays("acting", self._plans.unpack(*player.acting))
        arrays |= contents.queue_arrays(player.queue, self._plans.obs_shape)
        return header | contents.describe_inputs(self._inputs), arrays

    def _restore(
        self, agent: Agent, header: dict[str, Any], arrays: dict[str, np.ndarray], source: Any
    ) -> None:
        with contents.FORMAT.expecting_contents(source):
            inputs, kind, name = contents.inputs_of(header), header["agent"], header["name"]
            words, acts = np.array(header["key"], np.uint32).reshape(2), int(header["acts"])
            pending = contents.pulls_of(arrays)
        if class_name(agent) != kind:
            raise ValueError(f"{source} holds the state of {kind}, not of {class_name(agent)}.")
        is_plain = contents.takes_plain_averages(agent)
        if is_plain and header.get("has_step_size"):
            raise ValueError(
                f"{source} was saved with a step_size, so it does not hold the plain averages "
                "of the rewards. Pass an agent with a step_size."
            )
        version = header.get("version", 1)  # a pickle of version 1 did not say so
        arrays = before_version_3.with_units(arrays, version) if version < 3 else arrays
        self._lock = threading.RLock()
        self._set_up(before_version_3.as_saved(agent, arrays, inputs.spec), name, inputs)
        planner = Planner(self._plans, words)
        self._player, fresh = LatePlayer(planner), planner.state
        if version == 1:
            with contents.FORMAT.expecting_contents(source):
                arrays = version_1.migrated(arrays, fresh, is_plain)
        arrays = before_version_3.with_counts_together(arrays) if version < 3 else arrays
        if version < 4:
            first = contents.state_arrays("learned", fresh) | contents.state_arrays("acting", fresh)
            with contents.FORMAT.expecting_contents(source):
                arrays = before_version_4.migrated(arrays, first)
        planner.acts, planner.learned = acts, contents.pulls_counted(arrays)
        planner.follow(self._plans.pack(contents.state_of("learned", arrays, fresh)))
        if self._is_blind:
            pending = [pull._replace(obs=self._no_obs) for pull in pending]
        if pending:
            self._player.wait_for(pending, contents.state_of("acting", arrays, fresh))


def _copy_of(agent: Agent) -> Agent:
    """The agent with its settings as they are now. What they refer to, such as a log, is shared."""
    if type(agent) is Batched:
        return Batched(_copy_of(agent.agent), agent.size)
    return copy.copy(agent)
