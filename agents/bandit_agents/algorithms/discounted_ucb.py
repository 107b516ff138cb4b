"""Discounted UCB."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import expected_reward
from bandit_agents.estimates.memory import Memory
from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import best_arm, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, fraction, not_negative


class State(NamedTuple):
    pulls: Sum  # of each arm, discounted
    rewards: Sum  # of each arm, discounted
    memory: Memory
    scale: Scale


class DiscountedUCB(Settings):
    """UCB1 on statistics that fade, for rates that change (Garivier & Moulines, 2011).

    A pull made s steps ago counts ``discount**s``, so the memory is about ``1 / (1 - discount)``
    steps. The index is ``mean + c * sqrt(ln n / pulls)``, where n is the sum of all pulls.

    By default the memory is longer where clicks are rare, and c is one standard deviation of the
    rewards. The paper's c is 2 sqrt(ξ) with ξ about 1/2, which explores far more.

    Args:
        discount: the share of its weight that a pull keeps at each step.
        c: the factor of the bonus.
    """

    discount: float | None = fraction(None, textbook=0.998)
    c: float | None = not_negative(None, textbook=math.sqrt(0.5))
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        zeros = Sum.start(jnp.zeros(spec.num_arms), spec)
        return State(zeros, zeros, Memory.start(spec), Scale.start(spec, self.c is None))

    def bounds(self, state: State) -> Array:
        pulls = state.pulls.value
        c = state.scale.std if self.c is None else self.c
        bonus = c * jnp.sqrt(jnp.log(jnp.maximum(total(pulls), 1)) / pulls)
        return jnp.where(pulls > 1e-30, state.rewards.value / pulls + bonus, jnp.inf)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.bounds(state), available=available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        """As if each awaited pull had paid its arm's mean."""
        expected = expected_reward(state.rewards.value / state.pulls.value, state.pulls.value)
        rewards = state.rewards.plus(pending * expected)
        return state._replace(pulls=state.pulls.plus(pending), rewards=rewards)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        # A mean with a discount of 1 - 2 / n is as precise as a plain mean of n steps.
        fading = 2 / state.memory.length if self.discount is None else 1 - self.discount
        return State(
            state.pulls.faded_plus_at(arm, 1.0, fading),
            state.rewards.faded_plus_at(arm, reward, fading),
            state.memory.add(reward),
            state.scale.add(arm, reward),
        )

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"estimate": state.rewards.value / state.pulls.value, "bound": self.bounds(state)}
