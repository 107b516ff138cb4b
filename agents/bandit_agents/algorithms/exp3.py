"""Exp3."""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import random_arm, softmax, spread_evenly, value_at
from bandit_agents.protocol import Arm, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, fraction


class State(NamedTuple):
    log_weights: Sum  # the weights themselves would overflow
    gamma: Array  # the share of pulls that explore
    horizon: Array


class Exp3(Settings):
    """Exponential weights, safe against any sequence of rewards (Auer et al., 2002b).

    Of K arms, arm a has probability ``p = (1 - gamma) * w[a] / sum(w) + gamma / K``, and a pull
    multiplies its weight by ``exp(gamma * reward / (p * K))``. By default gamma is
    ``sqrt(K ln K / ((e - 1) T))`` for the horizon T, the paper's choice where nothing else is
    known.

    Args:
        gamma: the share of the probability that is spread evenly over the arms.
    """

    gamma: float | None = fraction(None)
    for_other_rewards = "GradientBandit"
    needs_propensity = True
    arms_may_change = True

    @property
    def needs_horizon(self) -> bool:
        return self.gamma is None

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        arms, horizon = spec.num_arms, jnp.float32(spec.horizon)
        return State(Sum.start(jnp.zeros(arms), spec), self.gamma_for(arms, horizon), horizon)

    def gamma_for(self, arms: int, horizon: Array) -> Array:
        default = jnp.minimum(jnp.sqrt(arms * math.log(arms) / (math.e - 1) / horizon), 1)
        return jnp.float32(default if self.gamma is None else self.gamma)

    def probabilities(self, state: State, obs: Observation, available: Mask = None) -> Array:
        shares = softmax(state.log_weights.value, available)
        return (1 - state.gamma) * shares + spread_evenly(state.gamma, len(shares), available)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return random_arm(key, self.probabilities(state, obs, available))

    def update(
        self,
        state: State,
        obs: Observation,
        arm: Arm,
        reward: Reward,
        propensity: Array | None = None,
        available: Mask = None,
    ) -> State:
        """A late reward comes with its ``propensity``: the p with which the arm was chosen."""
        arms = len(state.log_weights.value)
        policy = self.probabilities(state, obs, available)
        p = value_at(policy, arm) if propensity is None else propensity
        estimate = reward / p  # with 0 for the other arms, this is unbiased for each
        log_weights = state.log_weights.plus_at(arm, state.gamma * estimate / arms)
        if available is not None:  # an absent arm earns what the agent did, and so keeps its place
            log_weights = log_weights.plus(jnp.where(available, 0, state.gamma * reward / arms))
        return state._replace(log_weights=log_weights)

    def note_new_arm(self, state: State) -> State:
        """A new arm starts level with the leader, or it would hardly ever be played."""
        gamma = self.gamma_for(len(state.log_weights.value), state.horizon)
        return State(state.log_weights.with_last_as_largest(), gamma, state.horizon)
