"""Ridge regressions from the observation to the reward, updated one pull at a time.

A regression with features X and rewards r has A = ridge * I + XᵀX and weights A⁻¹ Xᵀ r. In place
of A⁻¹ it keeps a square root S, as `kalman` explains.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.features import Units, shape_of_rows
from bandit_agents.estimates.kalman import kalman_step
from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import dot, matmul, replaced_if, total, value_at
from bandit_agents.protocol import Arm, Observation, Reward, Spec

#: The constant feature that gives an intercept. It is large, so that the ridge penalty hardly
#: shrinks the intercept.
_INTERCEPT = 100.0


class Regressions(NamedTuple):
    """A regression for each arm on the whole observation, or one for all arms on each one's row."""

    weights: Sum  # θ: [regressions, features]
    root: Sum  # S: [regressions, features, features]
    units: Units | None  # None if the features are taken as they are
    first_reward: Array | None  # with units, rewards are measured from this. It is NaN until known
    scale: Scale  # of the rewards

    @classmethod
    def start(
        cls, spec: Spec, ridge: float | None, shared: bool | None, standardise: bool, scale: Scale
    ) -> "Regressions":
        """Return the regressions before any pull.

        To ``standardise`` also adds an intercept. No choice then depends on the unit or the zero of
        a feature, or on a constant that is added to the rewards.
        """
        rows, features = shape_of_rows(spec, shared)
        if ridge is None:  # the more features there are, the less each is likely to matter
            ridge = features if standardise else 1
        count, size = spec.num_arms if rows == 1 else 1, features + standardise
        return cls(
            weights=Sum.start(jnp.zeros((count, size)), spec),
            root=Sum.start(jnp.tile(jnp.eye(size) / jnp.sqrt(ridge), (count, 1, 1)), spec),
            units=Units.start(features) if standardise else None,
            first_reward=jnp.float32(jnp.nan) if standardise else None,
            scale=scale,
        )

    @property
    def reward_origin(self) -> Array | float:
        """The reward from which the estimates are measured."""
        return 0.0 if self.first_reward is None else jnp.nan_to_num(self.first_reward)

    @property
    def is_shared(self) -> bool:
        return len(self.weights.value) == 1

    def predict(self, obs: Observation) -> tuple[Array, Array]:
        """Return each arm's estimate xᵀθ, from `reward_origin`, and its width sqrt(xᵀ A⁻¹ x)."""
        rows, root = self.features(obs), self.root.value
        whitened = matmul(rows, root[0].T) if self.is_shared else matmul(root, rows[0])
        return dot(self.weights.value, rows), jnp.sqrt(dot(whitened, whitened))

    def add(self, obs: Observation, arm: Arm, reward: Reward, ridge: float | None) -> "Regressions":
        """The regressions with one more pull."""
        state = self._replace(scale=self.scale.add(arm, reward))
        if self.units is None or self.first_reward is None:
            return state._with_reward(obs, arm, reward)
        units, prior_row = self.units.add(obs)
        first_reward = jnp.where(jnp.isnan(self.first_reward), reward, self.first_reward)
        state = state._replace(units=units, first_reward=first_reward)._with_reward(
            obs, arm, reward
        )
        weights, root = replaced_if(
            total(prior_row) > 0,
            (state.weights.value, state.root.value),
            lambda: state._with_prior_row(prior_row, len(prior_row) if ridge is None else ridge),
        )
        return state._replace(
            weights=state.weights._replace(value=weights), root=state.root._replace(value=root)
        )

    def _with_reward(self, obs: Observation, arm: Arm, reward: Reward) -> "Regressions":
        index, x = self._regression_and_features(obs, arm)
        error = reward - self.reward_origin - matmul(value_at(self.weights.value, index), x)
        return self._with_pulls(index, x, 1.0, error)

    def _with_prior_row(self, row: Array, ridge: float) -> tuple[Array, Array]:
        """The weights and the roots, once every regression has learned a row of `Units.add`."""
        x = jnp.append(row, 0)  # with no intercept
        gains, changes = jax.vmap(kalman_step, (0, None, None))(self.root.value, x, ridge)
        errors = -matmul(self.weights.value, x)
        return self.weights.value + gains * errors[:, None], self.root.value + changes

    def with_pending(self, obs: Observation, pending: Array) -> "Regressions":
        """Return the regressions as if one arm's pending pulls had paid what they predict."""
        index, x = self._regression_and_features(obs, jnp.argmax(pending))
        return self._with_pulls(index, x, total(pending).astype(jnp.float32), error=0.0)

    def _with_pulls(
        self, index: Array, x: Array, pulls: Array | float, error: Array | float
    ) -> "Regressions":
        """Add pulls to one regression. Each has a reward ``error`` above its estimate."""
        gain, change = kalman_step(value_at(self.root.value, index), x, pulls)
        weights, root = self.weights.plus_at(index, gain * error), self.root.plus_at(index, change)
        return self._replace(weights=weights, root=root)

    def _regression_and_features(self, obs: Observation, arm: Arm) -> tuple[Array, Array]:
        rows = self.features(obs)
        return (arm, rows[0]) if len(rows) == 1 else (jnp.int32(0), value_at(rows, arm))

    def features(self, obs: Observation) -> Array:
        """One row for all arms, or a row for each."""
        if self.units is None:
            return obs.reshape(-1, self.weights.value.shape[1])
        rows = self.units.standardised(obs)
        return jnp.hstack([rows, jnp.full((len(rows), 1), _INTERCEPT, jnp.float32)])
