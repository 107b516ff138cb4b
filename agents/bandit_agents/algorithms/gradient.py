"""The gradient bandit."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import one_hot, random_arm, softmax
from bandit_agents.estimates.sums import Sum
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, one_of, positive


class State(NamedTuple):
    preferences: Sum  # H, one for each arm
    rewards: Sum  # of all arms together
    steps: Array


class GradientBandit(Settings):
    """Climb the gradient of the expected reward (Sutton & Barto, 2018, section 2.8).

    The policy is ``softmax(H)``, and each pull adds ``step_size * (reward - baseline) *
    (pulled - policy)`` to the preferences H. The baseline is the mean of all rewards so far,
    this one included; with ``baseline=False`` it is 0.
    """

    step_size: float = positive(0.1)
    baseline: bool = one_of(True, False)
    self_contained = True

    def init(self, key: Key, spec: Spec) -> State:
        return State(Sum.start(jnp.zeros(spec.num_arms), spec), Sum.start(0, spec), jnp.int32(0))

    def probabilities(self, state: State, obs: Observation) -> Array:
        return softmax(state.preferences.value)

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        return random_arm(key, self.probabilities(state, obs))

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        rewards, steps = state.rewards.plus(reward), state.steps + 1
        advantage = reward - rewards.value / steps if self.baseline else reward
        policy = self.probabilities(state, obs)
        gradient = advantage * (one_hot(arm, len(policy)) - policy)
        return State(state.preferences.plus(self.step_size * gradient), rewards, steps)
