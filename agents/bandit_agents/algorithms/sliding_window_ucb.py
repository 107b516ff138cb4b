"""Sliding-window UCB."""

import math
from typing import NamedTuple

import equinox as eqx
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import best_arm, one_hot
from bandit_agents.estimates.history import History, room_for
from bandit_agents.estimates.sums import Sum
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, count, not_negative


class State(NamedTuple):
    history: History  # the latest pulls
    pulls: Array  # of each arm, within the window
    rewards: Sum  # of each arm, within the window


class SlidingWindowUCB(Settings):
    """UCB1 on the last ``window`` steps alone, for rates that jump (Garivier & Moulines, 2011).

    The index is ``mean + c * sqrt(ln min(t, window) / pulls)``, with the mean and the pulls
    taken within the window. An arm that has left the window comes first.
    """

    window: float = count(1000, most=2**20)
    c: float = not_negative(math.sqrt(0.5))
    history_size: int = eqx.field(init=False, static=True, repr=False)
    self_contained = True

    def __post_init__(self) -> None:
        self.__check_init__()
        self.history_size = room_for(self.window)

    def init(self, key: Key, spec: Spec) -> State:
        pulls = jnp.zeros(spec.num_arms, jnp.int32)
        return State(History.start(self.history_size), pulls, Sum.start(pulls, spec))

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        span = jnp.minimum(state.history.length + 1, self.window)
        index = state.rewards.value / state.pulls + self.c * jnp.sqrt(jnp.log(span) / state.pulls)
        return best_arm(key, jnp.where(state.pulls > 0, index, jnp.inf))

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        history, arms = state.history.append(arm, reward), len(state.pulls)
        old_arm, old_reward = history.ago(self.window)
        return State(
            history,
            state.pulls + one_hot(arm, arms) - one_hot(old_arm, arms),
            state.rewards.plus(one_hot(arm, arms, reward) - one_hot(old_arm, arms, old_reward)),
        )
