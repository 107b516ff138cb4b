"""Sliding-window UCB."""

import math
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import expected_reward
from bandit_agents.estimates.history import History, room_for
from bandit_agents.estimates.memory import Memory, longest_memory
from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import add_at, best_arm, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, count, not_negative


class State(NamedTuple):
    history: History  # the latest pulls
    pulls: Array  # of each arm, within the window
    rewards: Sum  # of each arm, within the window
    memory: Memory
    scale: Scale


class SlidingWindowUCB(Settings):
    """UCB1 on the last ``window`` steps alone, for rates that jump (Garivier & Moulines, 2011).

    The index is ``mean + c * sqrt(ln min(t, window) / pulls)``, with the mean and the pulls
    taken within the window. An arm that has left the window comes first.

    By default the window grows longer where clicks are rare, and c is one standard deviation of
    the rewards.

    Args:
        window: the number of steps to remember, at most 2²⁰. All windows up to 4,096 steps share
            one JAX compilation.
        c: the factor of the bonus.
    """

    window: float | None = count(None, textbook=1000, most=2**20)
    c: float | None = not_negative(None, textbook=math.sqrt(0.5))
    history_size: int | None = eqx.field(init=False, static=True, repr=False)
    arms_may_change = True

    def __post_init__(self) -> None:
        self.__check_init__()
        self.history_size = None if self.window is None else room_for(self.window)

    def init(self, key: Key, spec: Spec) -> State:
        history = History.start(self.history_size or room_for(longest_memory(spec)))
        pulls = jnp.zeros(spec.num_arms, jnp.int32)
        scale = Scale.start(spec, measures_noise=self.c is None)
        return State(history, pulls, Sum.start(pulls, spec), Memory.start(spec), scale)

    def bounds(self, state: State) -> Array:
        span = total(state.pulls) + 1
        span = span if self.window is None else jnp.minimum(span, self.window)
        c = state.scale.std if self.c is None else self.c
        index = state.rewards.value / state.pulls + c * jnp.sqrt(jnp.log(span) / state.pulls)
        return jnp.where(state.pulls > 0, index, jnp.inf)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.bounds(state), available=available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        """As if each awaited pull had paid its arm's mean."""
        expected = expected_reward(state.rewards.value / state.pulls, state.pulls)
        rewards = state.rewards.plus(pending * expected)
        return state._replace(pulls=state.pulls + pending, rewards=rewards)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        history = state.history.append(arm, reward)
        if self.window is None:  # the oldest pull leaves, unless the window should grow
            held = total(state.pulls)
            old_arm, old_reward = history.ago(held)
            old_arm = jnp.where(held < state.memory.length, -1, old_arm)
        else:
            old_arm, old_reward = history.ago(self.window)
        return State(
            history,
            add_at(add_at(state.pulls, arm, 1), old_arm, -1),
            state.rewards.plus_at(old_arm, -old_reward).plus_at(arm, reward),
            state.memory.add(reward),
            state.scale.add(arm, reward),
        )

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"estimate": state.rewards.value / state.pulls, "bound": self.bounds(state)}
