"""Feedback that arrives in batches."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.checks.tracing import Checked
from bandit_agents.ops import one_hot
from bandit_agents.protocol import Agent, Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, count

LARGEST_BATCH = 2**24


class State(NamedTuple):
    """It needs no queue of rewards: a second copy of the agent learns each one at once."""

    acting: Any  # the agent's state, without the rewards of this batch
    learning: Any  # the agent's state, with them
    waiting: Array  # how many rewards that is
    spec: Spec


class Wrapper(Settings):
    """An agent whose rewards are held up. The field ``learning`` of its state has the agent's."""

    agent: Agent

    @property
    def for_other_rewards(self) -> str | None:
        return getattr(self.agent, "for_other_rewards", None)

    @property
    def recommend(self) -> Callable[[Any], Arm]:
        """A property, so that ``hasattr`` is false where the agent has no such method."""
        recommend = self.agent.recommend  # type: ignore[attr-defined]
        return lambda state: recommend(state.learning)

    def checked(self, spec: Spec) -> Checked:
        return Checked(self.agent, type(self.agent).__name__, spec.num_arms)


class Batched(Wrapper):
    """Let an agent learn only every ``size`` steps, as real click reports arrive.

    Only the rewards are late. An agent with ``note_pulls`` is told of each of its pulls at once,
    and one that ``needs_propensity`` gets each reward with the probability that chose its arm.

    Args:
        agent: a JAX agent.
        size: the number of steps in a batch.
    """

    size: float = count(most=LARGEST_BATCH)

    def __check_init__(self) -> None:
        if not isinstance(self.agent, Agent) or isinstance(self.agent, type):
            raise ValueError(f"Batched takes a JAX agent such as UCB1(), not {self.agent!r}.")

    @property
    def needs_horizon(self) -> bool:
        return getattr(self.agent, "needs_horizon", False)

    @property
    def probabilities(self) -> Callable[..., Array]:
        if not hasattr(self.agent, "probabilities"):
            raise AttributeError("probabilities")

        def probabilities(state: State, obs: Observation, available: Mask = None) -> Array:
            return self.checked(state.spec).probabilities(state.acting, obs, available)

        return probabilities

    @property
    def belief(self) -> Callable[[State, Observation], Belief]:
        """The agent's belief, without the rewards that it has yet to be told."""
        belief = self.agent.belief  # type: ignore[attr-defined]
        return lambda state, obs: belief(state.acting, obs)

    def init(self, key: Key, spec: Spec) -> State:
        state = self.checked(spec).init(key, spec)
        return State(state, state, jnp.int32(0), spec)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return self.checked(state.spec).act(key, state.acting, obs, available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(
            acting=self.checked(state.spec).note_pulls(state.acting, obs, pending)
        )

    def update(
        self, state: State, obs: Observation, arm: Arm, reward: Reward, available: Mask = None
    ) -> State:
        checked = self.checked(state.spec)
        propensity = checked.propensity(state.acting, obs, arm, available)
        learning = checked.update(state.learning, obs, arm, reward, available, propensity)
        noted = self.note_pulls(state, obs, one_hot(arm, state.spec.num_arms)).acting
        full = state.waiting + 1 >= self.size
        acting = lax.cond(full, lambda: learning, lambda: noted)
        return State(acting, learning, jnp.where(full, 0, state.waiting + 1), state.spec)


def in_batches(agent: Agent, size: int) -> Agent:
    return agent if size == 1 else Batched(agent, size)
