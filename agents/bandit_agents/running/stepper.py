"""A JAX agent in an ordinary Python loop."""

import functools
import os
import secrets
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.checks.assumptions import needs_unit_rewards, require_unit_rewards
from bandit_agents.checks.tracing import learns_from_observations
from bandit_agents.errors import checked_arm
from bandit_agents.naming import class_name, label
from bandit_agents.protocol import Agent
from bandit_agents.running import late, stepper_file
from bandit_agents.running.inputs import FLOAT32, LARGEST, Inputs, require_agent
from bandit_agents.running.late_steps import LateSteps
from bandit_agents.running.pending import PendingPulls
from bandit_agents.running.reuse import reused
from bandit_agents.running.row_order import learning_order
from bandit_agents.running.seeds import run_seeds
from bandit_agents.running.single_run import SingleRun
from bandit_agents.running.stepper_file import FORMAT, Snapshot
from bandit_agents.running.vector_stepper import VectorStepper

_PLAIN_NUMBERS = frozenset({float, int, bool})


class Stepper:
    """Drives a JAX agent from your own loop, and keeps its keys and state.

    Rewards may come late, and in any order: until its reward comes, a pull counts as pending. A
    call that is refused with an error changes nothing.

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
        if isinstance(env, gym.vector.VectorEnv):
            return VectorStepper(agent, env, *more, **options)
        return super().__new__(cls)

    def __init__(
        self,
        agent: Agent,
        env: "gym.Env[Any, Any] | int",
        horizon: int | None = None,
        *,
        seed: int | None = None,
        obs_shape: tuple[int, ...] = (1,),
        name: str | None = None,
    ) -> None:
        if not isinstance(env, gym.Env):
            env = _stand_in_env(env, obs_shape)
        self._set_up(agent, name, Inputs.of(env, horizon, agent, name or label(agent)), seed)

    def _set_up(self, agent: Agent, name: str | None, inputs: Inputs, seed: int | None) -> None:
        require_agent(agent)
        self.agent, self.name = agent, name or label(agent)
        self.spec, self._inputs = inputs.spec, inputs
        self._run = SingleRun(agent, self.name, self.spec)
        self._late = reused(LateSteps, agent, self.name, self.spec)
        self._notes_pulls = late.notes_pulls(agent)
        self._needs_propensity = late.needs_propensity(agent)
        self._tracks_pulls = self._notes_pulls or self._needs_propensity
        # Arms, rewards and observations that match these values skip the slower checks. An
        # observation is kept as the bytes of its float32 array.
        self._first_action, self._num_arms = inputs.first_action, self.spec.num_arms
        limits = (0.0, 1.0) if needs_unit_rewards(agent) else (-LARGEST, LARGEST)
        self._lowest, self._highest = limits
        self._latest_obs: bytes | None = None
        self.reset(seed)

    @property
    def state(self) -> Any:
        """The agent's state, which holds all that it has learned."""
        return self._run.state

    def reset(self, seed: int | None = None) -> None:
        """Forget all that was learned and all pending pulls, and start a new run.

        Args:
            seed: the seed of the new run. None draws a new one.
        """
        seed = secrets.randbits(128) if seed is None else seed
        self._run.start(run_seeds(seed, "agent", range(1))[0])
        self._pending = PendingPulls(self.spec.obs_shape)
        self._acting: Any = None  # the state with pending pulls included, cached until a reward
        self._is_behind = False  # whether any pull is pending
        # The latest pull. It is not yet counted as pending, because its reward may come next.
        self._last_pull: tuple[bytes, int] | None = None

    def act(self, obs: Any = None) -> int:
        """Choose an action.

        Args:
            obs: the current observation. A problem with no context needs none.

        Returns:
            The action, numbered as in the env's action space.
        """
        seen = self._seen(obs)
        if self._last_pull or self._is_behind:
            arm = self._act_while_pending(seen)
        else:
            arm = self._run.act(seen)
        if self._tracks_pulls:
            self._last_pull = seen, arm
        return arm + self._first_action

    def probabilities(self, obs: Any = None) -> np.ndarray:
        """Return an array with the probability that the next `act` chooses each action.

        It is exact if the agent has a ``probabilities`` method. Otherwise it is estimated from
        65,536 trial choices, with a standard error of at most 0.002.

        Args:
            obs: the observation that `act` would get.
        """
        obs = self._as_array(self._seen(obs))
        weights = self._late.weights(self._state_to_act_on(), obs)
        weights = np.asarray(weights, np.float64)
        return weights / weights.sum()

    def update(self, obs: Any, arm: int, reward: float) -> None:
        """Learn the reward of one pull.

        Args:
            obs: the observation that `act` saw for this pull, or None if there is no context.
            arm: the action that was played.
            reward: the reward that it paid.
        """
        seen = self._seen(obs)
        if not (type(arm) is int and 0 <= arm < self._num_arms and not self._first_action):
            arm = self._inputs.arm(arm)
        if not (type(reward) in _PLAIN_NUMBERS and self._lowest <= reward <= self._highest):
            reward = self._inputs.reward(reward)
            require_unit_rewards(self.agent, (reward, reward))
        if self._is_behind:
            obs = self._as_array(seen)
            propensity = self._settle(arm, obs)
            self._run.state = self._late.learn(self.state, obs, arm, np.float32(reward), propensity)
        else:  # the reward is on time
            self._run.update(seen, arm, reward)
            self._last_pull = None

    def learn(self, arms: Any, rewards: Any, obs: Any = None, *, propensities: Any = None) -> None:
        """Learn many results, as `update` would one by one: a past log, or a day's rewards.

        Rows that are sorted by reward, as when they are made from totals, are shuffled first.

        Args:
            arms: the action of each pull.
            rewards: the reward of each pull.
            obs: the observation of each pull, if the agent uses them.
            propensities: the probability with which each action was chosen, for pulls that did not
                come from `act`. Only agents such as `Exp3` use them.
        """
        arms = self._inputs.arms(arms)
        rewards = self._inputs.rewards(rewards, len(arms))
        if not len(arms):
            return
        self._require_context(obs)
        obs = self._inputs.observations(obs, len(arms))
        if propensities is not None:
            propensities = self._inputs.propensities(propensities, len(arms))
        require_unit_rewards(self.agent, (rewards.min(), rewards.max()))

        self._await_last_pull()
        order = learning_order(arms, rewards, are_awaited=bool(self._pending))
        arms, rewards, obs = arms[order], rewards[order], obs[order]
        noted = np.full(len(arms), np.nan, np.float32)
        for row in range(min(len(arms), len(self._pending))):
            noted[row] = self._settle(int(arms[row]), obs[row])
        propensities = noted if propensities is None else propensities[order]
        self._run.state = self._late.learn_rows(self.state, obs, arms, rewards, propensities)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Save the agent's state, its key and its pending pulls, for `load` to read.

        Args:
            path: the file to write. It is a NumPy ``.npz`` archive, with no pickle.
        """
        FORMAT.write(path, *self._snapshot())

    @classmethod
    def load(cls, path: str | os.PathLike[str], agent: Agent) -> "Stepper":
        """Return a `Stepper` that continues exactly where the saved one left off.

        Args:
            path: a file that `save` wrote.
            agent: an agent with the class and settings of the saved one. The file holds no code, so
                the agent must be passed again.
        """
        stepper = cls.__new__(cls)
        stepper._restore(agent, Snapshot(*FORMAT.read(path)), path)
        return stepper

    def __getstate__(self) -> tuple[Agent, dict[str, Any], dict[str, np.ndarray]]:
        return self.agent, *self._snapshot()

    def __setstate__(self, saved: tuple[Agent, dict[str, Any], dict[str, np.ndarray]]) -> None:
        self._restore(saved[0], Snapshot(*saved[1:]), "The pickle")

    @functools.cached_property
    def _needs_context(self) -> bool:
        return learns_from_observations(self.agent, self.spec)

    def _require_context(self, obs: Any) -> None:
        if obs is None and self._needs_context:
            raise ValueError(f"{self.name} learns from the observations, so pass them as obs=.")

    def _seen(self, obs: Any) -> bytes:
        """Check the observation, and return its bytes. A repeat of the last skips the check."""
        if type(obs) is np.ndarray and obs.dtype is FLOAT32:
            if (seen := obs.tobytes()) == self._latest_obs:
                return seen
            if self._inputs.is_ready(obs):
                self._latest_obs = seen
                return seen
        elif obs is None and not self._needs_context:
            return self._inputs.no_observation
        self._require_context(obs)
        return self._inputs.observation(obs).tobytes()

    def _as_array(self, seen: bytes) -> np.ndarray:
        return np.frombuffer(seen, np.float32).reshape(self.spec.obs_shape)

    def _act_while_pending(self, seen: bytes) -> int:
        state, run = self._state_to_act_on(), self._run
        arm = self._late.act(run.words, np.uint32(run.count_act()), state, self._as_array(seen))
        return checked_arm(self.name, np.asarray(arm).item(), self.spec.num_arms)

    def _await_last_pull(self) -> None:
        """Count the latest pull as pending, since something else came before its reward."""
        if self._last_pull is None:
            return
        # This is the state that chose the pull.
        state = self._acting if self._notes_pulls and self._is_behind else self.state
        obs, arm = self._as_array(self._last_pull[0]), self._last_pull[1]
        propensity = self._late.propensity(state, obs, arm) if self._needs_propensity else 1
        self._pending.add(arm, obs, float(propensity))
        self._acting = self._late.note(state, obs, arm, 1) if self._notes_pulls else state
        self._last_pull, self._is_behind = None, True

    def _settle(self, arm: int, obs: np.ndarray) -> np.float32:
        """Remove a pull from the pending ones. Return its propensity, or NaN if it is unknown."""
        self._await_last_pull()
        propensity, self._acting = self._pending.settle(arm, obs), None
        self._is_behind = bool(self._pending)
        return np.float32(np.nan if propensity is None else propensity)

    def _state_to_act_on(self) -> Any:
        """Return the agent's state, adjusted for its pending pulls."""
        self._await_last_pull()
        if not (self._notes_pulls and self._pending):
            return self.state
        if self._acting is None:
            arms, obs, pulls = self._pending.rows()
            self._acting = self._late.note_rows(self.state, obs, arms, pulls)
        return self._acting

    def _snapshot(self) -> Snapshot:
        header = {
            "agent": class_name(self.agent),
            "name": self.name,
            "key": self._run.words.tolist(),
            "acts": self._run.acts,
        }
        acting, arrays = self._state_to_act_on(), stepper_file.state_arrays("state", self.state)
        if self._pending:
            arrays |= stepper_file.state_arrays("acting", acting)
        arrays |= self._pending.as_arrays()
        return Snapshot(header | stepper_file.describe_inputs(self._inputs), arrays)

    def _restore(self, agent: Agent, snapshot: Snapshot, source: Any) -> None:
        header, arrays = snapshot
        with FORMAT.expecting_contents(source):
            inputs, kind, name = stepper_file.inputs_of(header), header["agent"], header["name"]
            words, acts = np.array(header["key"], np.uint32).reshape(2), int(header["acts"])
            pending = PendingPulls.from_arrays(arrays, inputs.spec.obs_shape)
        self._set_up(agent, name, inputs, seed=0)
        if class_name(agent) != kind:
            raise ValueError(f"{source} holds the state of {kind}, not of {class_name(agent)}.")
        self._run.words, self._run.acts = words, acts
        self._pending, self._is_behind = pending, bool(pending)
        self._run.state = stepper_file.state_of("state", arrays, self.state)
        if pending:
            self._acting = stepper_file.state_of("acting", arrays, self.state)


def _stand_in_env(num_arms: Any, obs_shape: tuple[int, ...]) -> gym.Env[Any, Any]:
    """An env that has only its two spaces."""
    if not isinstance(num_arms, int | np.integer):
        raise ValueError(
            f"Stepper takes an env from gym.make, or a number of arms, not {num_arms!r}."
        )
    if num_arms < 1:
        raise ValueError(f"A bandit needs at least one arm, not {num_arms}.")
    env: gym.Env[Any, Any] = gym.Env()
    env.action_space = gym.spaces.Discrete(int(num_arms))
    env.observation_space = gym.spaces.Box(0, 1, obs_shape)
    return env
