"""Softmax, or Boltzmann, exploration."""

from dataclasses import KW_ONLY

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import largest, random_arm, total
from bandit_agents.estimates.action_values import ActionValues
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, fraction, positive


class Softmax(Settings):
    """Play arm a with probability proportional to ``exp(mean[a] / temperature)``.

    The temperature has the units of the reward: well above the gaps between the arms it is an
    even split, and well below them it is greedy (Sutton & Barto, 1998, section 2.3).
    """

    temperature: float = positive(0.1)
    _: KW_ONLY
    initial_value: float = finite(1.0)
    step_size: float | None = fraction(None)
    self_contained = True

    def init(self, key: Key, spec: Spec) -> ActionValues:
        return ActionValues.start(spec, self.initial_value)

    def weights(self, state: ActionValues) -> Array:
        shortfall = state.mean - largest(state.mean)  # at most 0, so exp cannot overflow
        return jnp.exp(shortfall / self.temperature)

    def probabilities(self, state: ActionValues, obs: Observation) -> Array:
        return self.weights(state) / total(self.weights(state))

    def act(self, key: Key, state: ActionValues, obs: Observation) -> Arm:
        return random_arm(key, self.weights(state))

    def update(
        self, state: ActionValues, obs: Observation, arm: Arm, reward: Reward
    ) -> ActionValues:
        return state.add(arm, reward, self.step_size)
