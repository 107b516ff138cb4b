"""Random choice."""

import jax.numpy as jnp
from jax import Array

from bandit_agents.ops import any_arm, spread_evenly
from bandit_agents.protocol import Arm, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings


class Random(Settings):
    """Play every arm with equal probability: an even split of the traffic.

    It learns nothing, so its state only shows the number of arms.
    """

    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Array:
        return jnp.full(spec.num_arms, 1 / spec.num_arms, jnp.float32)

    def probabilities(self, state: Array, obs: Observation, available: Mask = None) -> Array:
        return spread_evenly(1, len(state), available)

    def act(self, key: Key, state: Array, obs: Observation, available: Mask = None) -> Arm:
        return any_arm(key, len(state), available)

    def update(self, state: Array, obs: Observation, arm: Arm, reward: Reward) -> Array:
        return state
