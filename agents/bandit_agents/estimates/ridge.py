"""A ridge regression for each arm, updated one pull at a time.

An arm with contexts X and rewards r has A = ridge * I + XᵀX and weights A⁻¹ Xᵀ r. Updating A⁻¹
itself loses its positive definiteness in float32. So this keeps a square root S with S Sᵀ = A⁻¹
(Potter's update): a variance xᵀ A⁻¹ x is then the sum of squares ‖Sᵀ x‖², and never negative.
"""

import math
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import dot, one_hot
from bandit_agents.protocol import Arm, Observation, Reward, Spec

#: The constant feature that gives an intercept. It is large, so that the ridge penalty hardly
#: shrinks the intercept.
_INTERCEPT = 100.0


class Regressions(NamedTuple):
    weights: Sum  # θ: [arms, features]
    root: Sum  # S: [arms, features, features]
    origin: Array | None  # with an intercept: the first features and reward, or NaN before those

    @classmethod
    def start(cls, spec: Spec, ridge: float, intercept: bool) -> "Regressions":
        """Return the regressions before any pull.

        With an ``intercept``, features and rewards are measured relative to the first ones seen.
        Adding a constant to either, as in seconds since 1970, then changes no choice.
        """
        features = math.prod(spec.obs_shape) + intercept
        weights = jnp.zeros((spec.num_arms, features))
        root = jnp.tile(jnp.eye(features) / jnp.sqrt(ridge), (spec.num_arms, 1, 1))
        origin = jnp.full(features, jnp.nan, jnp.float32) if intercept else None
        return cls(Sum.start(weights, spec), Sum.start(root, spec), origin)

    @property
    def reward_origin(self) -> Array | float:
        """The reward from which the estimates are measured."""
        return 0.0 if self.origin is None else jnp.nan_to_num(self.origin[-1])

    def predict(self, obs: Observation) -> tuple[Array, Array]:
        """Return each arm's predicted reward xᵀθ, and its uncertainty sqrt(xᵀ A⁻¹ x).

        With an intercept, the predictions are relative to the first reward.
        """
        x = self._features(obs)
        whitened = self._whiten(x)
        return dot(self.weights.value, x), jnp.sqrt(dot(whitened, whitened))

    def add(self, obs: Observation, arm: Arm, reward: Reward) -> "Regressions":
        """The regressions with one more row for ``arm``."""
        state = self._with_origin(obs, reward)
        x = state._features(obs)
        reward = reward if state.origin is None else reward - state.origin[-1]
        error = reward - dot(state.weights.value, x)
        return state._with_rows(x, one_hot(arm, len(error), 1.0), error)

    def with_pending(self, obs: Observation, pending: Array) -> "Regressions":
        """Return the regressions as if each pending pull had paid its predicted reward."""
        state = self._with_origin(obs, jnp.float32(0))
        return state._with_rows(state._features(obs), pending.astype(jnp.float32), error=0.0)

    def _with_rows(self, x: Array, rows: Array, error: Array | float) -> "Regressions":
        """Add ``rows[a]`` copies of x to each arm a, with rewards ``error`` above its estimate."""
        whitened = self._whiten(x)
        direction = dot(self.root.value, whitened[:, None, :])  # A⁻¹ x
        variance = 1 + rows * dot(whitened, whitened)
        shrink = direction * (rows / (variance + jnp.sqrt(variance)))[:, None]
        return self._replace(
            weights=self.weights.plus(direction * (rows * error / variance)[:, None]),
            root=self.root.plus(-shrink[:, :, None] * whitened[:, None, :]),
        )

    def _with_origin(self, obs: Observation, reward: Reward) -> "Regressions":
        if self.origin is None:
            return self
        first = jnp.append(obs.ravel(), reward)
        return self._replace(origin=jnp.where(jnp.isnan(self.origin), first, self.origin))

    def _features(self, obs: Observation) -> Array:
        x = obs.ravel()
        if self.origin is not None:
            origin = self.origin[:-1]
            x = jnp.append(jnp.where(jnp.isnan(origin), 0, x - origin), _INTERCEPT)
        return x

    def _whiten(self, x: Array) -> Array:
        """Sᵀ x for each arm."""
        return dot(self.root.value.swapaxes(1, 2), x)
