"""A ridge regression for each arm, updated one pull at a time.

An arm with contexts X and rewards r has A = ridge * I + XᵀX and weights A⁻¹ Xᵀ r. Updating A⁻¹
itself loses its positive definiteness in float32. So this keeps a square root S with S Sᵀ = A⁻¹
(Potter's update): a variance xᵀ A⁻¹ x is then the sum of squares |Sᵀ x|², and never negative.
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import one_hot, stop_recomputation, total
from bandit_agents.estimates.sums import Sum
from bandit_agents.protocol import Arm, Observation, Reward, Spec


class Regressions(NamedTuple):
    weights: Sum  # θ: [arms, features]
    root: Sum  # S: [arms, features, features]

    @classmethod
    def start(cls, spec: Spec, ridge: float) -> "Regressions":
        features = math.prod(spec.obs_shape)
        root = jnp.tile(jnp.eye(features) / jnp.sqrt(ridge), (spec.num_arms, 1, 1))
        return cls(Sum.start(jnp.zeros((spec.num_arms, features)), spec), Sum.start(root, spec))

    def predict(self, obs: Observation) -> tuple[Array, Array]:
        """Each arm's estimate xᵀθ, and its uncertainty sqrt(xᵀ A⁻¹ x)."""
        x = stop_recomputation(obs.ravel())
        whitened = self._whiten(x)
        return _dot(self.weights.value, x), jnp.sqrt(_dot(whitened, whitened))

    def add(self, obs: Observation, arm: Arm, reward: Reward) -> "Regressions":
        """The regressions with one more row for ``arm``."""
        x = stop_recomputation(obs.ravel())
        whitened = self._whiten(x)
        direction = _dot(self.root.value, whitened[:, None, :])  # A⁻¹ x
        variance = 1 + _dot(whitened, whitened)
        pulled = one_hot(arm, len(variance), 1.0)
        error = pulled * (reward - _dot(self.weights.value, x)) / variance
        shrink = direction * (pulled / (variance + jnp.sqrt(variance)))[:, None]
        return Regressions(
            self.weights.plus(direction * error[:, None]),
            self.root.plus(-shrink[:, :, None] * whitened[:, None, :]),
        )

    def _whiten(self, x: Array) -> Array:
        """Sᵀ x for each arm."""
        return _dot(self.root.value.swapaxes(1, 2), x)


def _dot(left: Array, right: Array) -> Array:
    """Along the last axis. Unlike a matrix product, this vectorises over runs."""
    return stop_recomputation(total(jnp.moveaxis(left * right, -1, 0)))
