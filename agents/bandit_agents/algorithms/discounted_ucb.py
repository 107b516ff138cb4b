"""Discounted UCB."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import best_arm, one_hot, total
from bandit_agents.estimates.sums import Sum
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, fraction, not_negative


class State(NamedTuple):
    pulls: Sum  # of each arm, discounted
    rewards: Sum  # of each arm, discounted


class DiscountedUCB(Settings):
    """UCB1 on statistics that fade, for rates that change (Garivier & Moulines, 2011).

    A pull made s steps ago counts ``discount**s``, so the memory is about ``1 / (1 - discount)``
    steps. The index is ``mean + c * sqrt(ln n / pulls)``, where n is the sum of all pulls.
    """

    discount: float = fraction(0.998)
    c: float = not_negative(math.sqrt(0.5))
    self_contained = True

    def init(self, key: Key, spec: Spec) -> State:
        zeros = Sum.start(jnp.zeros(spec.num_arms), spec)
        return State(zeros, zeros)

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        pulls = state.pulls.value
        bonus = self.c * jnp.sqrt(jnp.log(jnp.maximum(total(pulls), 1)) / pulls)
        return best_arm(key, jnp.where(pulls > 1e-30, state.rewards.value / pulls + bonus, jnp.inf))

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        def fade_and_add(old: Sum, new: Array | float) -> Sum:
            return old.plus((self.discount - 1) * old.value + one_hot(arm, len(old.value), new))

        return State(fade_and_add(state.pulls, 1.0), fade_and_add(state.rewards, reward))
