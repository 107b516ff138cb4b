"""One step of one run in JAX.

`rollout`, both engines of `compare` and the plans of a `Stepper` are loops around it.
"""

from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.protocol import Key, Mask, Spec


class CheckedAgent(Protocol):
    """An agent inside `Checked`, which takes a mask whether or not the agent does."""

    def init(self, key: Key, spec: Spec) -> Any: ...

    def act(self, key: Key, state: Any, obs: Array, available: Mask) -> Array: ...

    def update(self, state: Any, obs: Array, arm: Array, reward: Array, available: Mask) -> Any: ...


class JaxEnv(Protocol):
    """An environment as pure functions. ``time`` counts the pulls made so far."""

    @property
    def spec(self) -> Spec: ...

    def start(self, key: Array) -> Any: ...

    def observe(self, state: Any) -> Array: ...

    def available(self, state: Any, time: Array) -> Mask: ...

    def step(self, key: Array, state: Any, time: Array, arm: Array) -> tuple[Any, Array, Any]:
        """The next state, the reward, and the regret or None."""


class Keys(NamedTuple):
    """The agent's key and the visitors' key.

    They are separate, so all agents meet the same visitors.
    """

    agent: Any
    visitors: Any


class Run(NamedTuple):
    """The state of a run: the agent's state and the env's state."""

    agent: Any
    env: Any


class Outcome(NamedTuple):
    obs: Array  # as seen before the pull
    arm: Array
    reward: Array
    regret: Array | None


def step_key(key_data: Any, step: Any) -> Key:
    """An ordinary Threefry key. Step 0 starts the run, and step t chooses the t-th arm.

    ``key_data`` is the two numbers of the run's key. They are random already, so adding the step
    gives a new key without the cost of a hash.
    """
    second = key_data[1] + jnp.asarray(step).astype(jnp.uint32)
    return jax.random.wrap_key_data(jnp.stack([key_data[0], second], axis=-1), impl="threefry2x32")


def keys_at(key_data: Keys, step: Any) -> Keys:
    """Return the keys of a step. Step 0 starts a run, and step t makes the t-th pull."""
    return Keys(step_key(key_data.agent, step), step_key(key_data.visitors, step))


def start(agent: CheckedAgent, env: JaxEnv, keys: Keys) -> Run:
    return Run(agent.init(keys.agent, env.spec), env.start(keys.visitors))


def step(
    agent: CheckedAgent, env: JaxEnv, keys: Keys, time: Array, run: Run
) -> tuple[Run, Outcome]:
    obs, available = env.observe(run.env), env.available(run.env, time)
    arm = agent.act(keys.agent, run.agent, obs, available)
    env_state, reward, regret = env.step(keys.visitors, run.env, time, arm)
    agent_state = agent.update(run.agent, obs, arm, reward, available)
    return Run(agent_state, env_state), Outcome(obs, arm, reward.astype(jnp.float32), regret)
