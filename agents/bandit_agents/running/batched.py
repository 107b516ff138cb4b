"""Feedback that arrives in batches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.checks.tracing import first_state
from bandit_agents.protocol import Agent, Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, count


class State(NamedTuple):
    acting: Any  # the agent's state, without the rewards of this batch
    learning: Any  # the agent's state, with them
    waiting: Array  # how many rewards that is


class Batched(Settings):
    """Let an agent learn only every ``size`` steps, as real click reports arrive.

    An agent with a ``note_pull`` method is told of each of its pulls at once. Any other acts on
    the same knowledge throughout a batch, so a deterministic one plays a single arm.
    """

    agent: Agent
    size: float = count(most=2**24)
    self_contained = True

    def __check_init__(self) -> None:
        if not isinstance(self.agent, Agent) or isinstance(self.agent, type):
            raise ValueError(f"Batched takes a JAX agent such as UCB1(), not {self.agent!r}.")

    @property
    def for_other_rewards(self) -> str | None:
        return getattr(self.agent, "for_other_rewards", None)

    @property
    def needs_horizon(self) -> bool:
        return getattr(self.agent, "needs_horizon", False)

    @property
    def probabilities(self) -> Callable[[State, Observation], Array]:
        """A property, so that ``hasattr`` is false where the agent has no such method."""
        probabilities = self.agent.probabilities  # type: ignore[attr-defined]
        return lambda state, obs: probabilities(state.acting, obs)

    def init(self, key: Key, spec: Spec) -> State:
        state = first_state(self.agent, key, spec, type(self.agent).__name__)
        return State(state, state, jnp.int32(0))

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        return self.agent.act(key, state.acting, obs)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        learning = self.agent.update(state.learning, obs, arm, reward)
        note_pull = getattr(self.agent, "note_pull", None)
        noted = note_pull(state.acting, obs, arm) if note_pull else state.acting
        full = state.waiting + 1 >= self.size
        acting = lax.cond(full, lambda: learning, lambda: noted)
        return State(acting, learning, jnp.where(full, 0, state.waiting + 1))
