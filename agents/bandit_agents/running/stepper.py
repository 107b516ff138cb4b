"""A JAX agent in an ordinary Python loop."""

import math
import secrets
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.checks.faults import AgentError
from bandit_agents.naming import label
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running import spaces
from bandit_agents.running.jax_runs import JaxRuns
from bandit_agents.running.seeds import run_seeds

_UNKNOWN_HORIZON = 10**9


class Stepper:
    """Drives a JAX agent from a Gymnasium loop, and keeps its keys and state.

    Args:
        agent: any object with ``init``, ``act`` and ``update``.
        env: any Gymnasium env with discrete actions, or just the number of arms.
        horizon: how many steps the agent should plan for; by default, the env's episode length.
        seed: None takes a fresh one.
        obs_shape: the shape of an observation, where there is no env to tell it.

    >>> from bandit_agents import UCB1
    >>> stepper = Stepper(UCB1(), 2, horizon=100)
    >>> stepper.update([1.0], stepper.act([1.0]), reward=0.0)
    >>> stepper.act([1.0])
    1
    """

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
        self.agent, self.name = agent, name or label(agent)
        if not isinstance(agent, Agent) or isinstance(agent, type):
            raise AgentError(f"Stepper takes an object with init, act and update, not {agent!r}.")
        if not isinstance(env, gym.Env):
            env = _stand_in_env(env, obs_shape)
        horizon = spaces.stated_horizon(env) if horizon is None else horizon
        if horizon is None and getattr(agent, "needs_horizon", False):
            raise AgentError(f"{self.name} plans for a horizon, so pass horizon= to Stepper.")
        if horizon is not None and not horizon >= 1:
            raise ValueError(f"horizon must be at least 1, not {horizon!r}.")
        actions = spaces.discrete_actions(env)
        self._first_action, self._observations = int(actions.start), env.observation_space
        self.spec = Spec(
            num_arms=int(actions.n),
            horizon=int(horizon or _UNKNOWN_HORIZON),
            obs_shape=spaces.array_shape(env.observation_space),
            reward_range=spaces.stated_reward_range(env),
        )
        self._run = JaxRuns(agent, self.name, self.spec, many=False)
        self.reset(seed)

    @property
    def state(self) -> Any:
        """All that the agent has learned."""
        return self._run.state

    def reset(self, seed: int | None = None) -> None:
        """Forget everything, for a new run."""
        seed = secrets.randbits(128) if seed is None else seed
        self._run.start(run_seeds(seed, "agent", range(1))[0])

    def act(self, obs: Any) -> int:
        return int(self._run.act(self._encode(obs))) + self._first_action

    def update(self, obs: Any, arm: int, reward: float) -> None:
        """Learn that ``arm`` paid ``reward``; ``obs`` is the one that `act` saw."""
        index, reward = int(arm) - self._first_action, float(reward)
        if not 0 <= index < self.spec.num_arms:
            raise ValueError(f"{arm!r} is not one of the {self.spec.num_arms} actions.")
        if not math.isfinite(reward):
            raise ValueError(f"The reward must be a finite number, not {reward}.")
        self._run.update(self._encode(obs), index, reward)

    def _encode(self, obs: Any) -> np.ndarray:
        if obs is None:
            return np.ones(self.spec.obs_shape, np.float32)
        array = spaces.as_array(self._observations, obs)
        if array.size != math.prod(self.spec.obs_shape):
            raise ValueError(
                f"The observation has shape {array.shape}, but the agent was started for "
                f"{self.spec.obs_shape}. Give Stepper the env, or obs_shape={array.shape}."
            )
        return array.reshape(self.spec.obs_shape)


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
