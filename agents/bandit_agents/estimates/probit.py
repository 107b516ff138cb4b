"""A model of clicks with weights that all arms share, and weights of each arm's own.

An arm's click rate is Φ(score), where Φ is the normal distribution function, and

    score = shared weights · shared features + own weights · own features

The two kinds of weights are learned in turn. An arm's own regression explains what it can of the
reward, and also of the shared features. The shared regression then learns from what is left of
both. That gives the same posterior as one large regression would (Frisch & Waugh, 1933).

Where the observation has a row for each arm, an arm's own regression has only a constant. The
columns that every row repeats describe the visitor, and each arm has `VisitorWeights` for those.
"""

import math
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import erfc

from bandit_agents.estimates.kalman import kalman_step
from bandit_agents.ops import add_at, dot, matmul, value_at
from bandit_agents.protocol import Arm, Reward


class Features(NamedTuple):
    shared: Array  # [arms, shared features]
    own: Array  # [own features], the same for every arm
    visitor: Array | None = None  # [columns]: 0 in those that differ between the arms' rows


class VisitorWeights(NamedTuple):
    """Each arm's weight for each column of the rows, with no covariances.

    Any column may turn out to be repeated, and a matrix for each arm would be far too large.
    """

    means: Array  # [arms, columns]
    variances: Array

    def predict(self, x: Array) -> tuple[Array, Array]:
        return dot(self.means, x), dot(self.variances * x, x)

    def add(self, x: Array, arm: Arm, error: Array | float, error_variance: Array) -> Self:
        variances = value_at(self.variances, arm)
        gain = variances * x / error_variance
        return type(self)(
            add_at(self.means, arm, gain * error),
            add_at(self.variances, arm, -gain * x * variances),
        )


class ProbitModel(NamedTuple):
    shared_weights: Array
    shared_root: Array  # see `kalman_step`
    own_weights: Array  # [arms, own features]: what they would be if the shared weights were 0
    own_roots: Array  # [arms, own features, own features]
    explained: Array  # [arms, shared features, own features]: a regression for each shared feature
    log_likelihood: Array  # of the rewards so far, each predicted from those before it
    visitor_weights: VisitorWeights | None = None

    @classmethod
    def start(cls, num_arms: int, shared_widths: Array, own_widths: Array) -> "ProbitModel":
        """The widths are the standard deviations of the weights' priors."""
        return cls(
            shared_weights=jnp.zeros_like(shared_widths),
            shared_root=jnp.diag(shared_widths),
            own_weights=jnp.zeros((num_arms, len(own_widths)), jnp.float32),
            own_roots=jnp.tile(jnp.diag(own_widths), (num_arms, 1, 1)),
            explained=jnp.zeros((num_arms, len(shared_widths), len(own_widths)), jnp.float32),
            log_likelihood=jnp.float32(0),
        )

    def predict(self, x: Features) -> tuple[Array, Array]:
        """The mean and the variance of each arm's score."""
        left_over = x.shared - matmul(self.explained, x.own)
        mean = matmul(left_over, self.shared_weights) + matmul(self.own_weights, x.own)
        own, shared = matmul(self.own_roots, x.own), matmul(left_over, self.shared_root.T)
        variance = dot(own, own) + dot(shared, shared)
        if self.visitor_weights is None or x.visitor is None:
            return mean, variance
        visitor_mean, visitor_variance = self.visitor_weights.predict(x.visitor)
        return mean + visitor_mean, variance + visitor_variance

    def predict_one(self, x: Features, arm: Arm) -> tuple[Array, Array]:
        mean, variance = self._only(arm).predict(x._replace(shared=value_at(x.shared, arm)[None]))
        return mean[0], variance[0]

    def add(self, x: Features, arm: Arm, reward: Reward) -> "ProbitModel":
        """Learn a click or a miss, as the noisy score that has the same effect on the posterior."""
        mean, variance = self.predict_one(x, arm)
        spread = jnp.sqrt(1 + variance)
        signs, shares = jnp.array([1.0, -1.0]), jnp.array([reward, 1 - reward])  # click and miss
        margins = jnp.clip(signs * mean / spread, -8, 8)
        chances = erfc(-margins / math.sqrt(2)) / 2  # Φ
        ratios = jnp.exp(-(margins**2) / 2) / math.sqrt(2 * math.pi) / chances  # φ / Φ
        push = dot(shares, signs * ratios)  # how far the mean moves
        learned = jnp.clip(dot(shares, ratios * (ratios + margins)), 1e-7, 0.999)  # of the variance
        precision = learned / (learned + spread**2 * (1 - learned))
        model = self._replace(log_likelihood=self.log_likelihood + dot(shares, jnp.log(chances)))
        return model.with_score(x, arm, precision, error=push * spread / learned)

    def with_score(
        self, x: Features, arm: Arm, precision: Array, error: Array | float
    ) -> "ProbitModel":
        """Learn that the arm's score was measured ``error`` above its mean, with this precision."""
        own, visitor_weights = self._only(arm), self.visitor_weights
        if visitor_weights is not None and x.visitor is not None:
            error_variance = self.predict_one(x, arm)[1] + 1 / precision
            # To the regressions, the doubt about the visitor's effect is more noise.
            doubt = dot(value_at(visitor_weights.variances, arm) * x.visitor, x.visitor)
            precision /= 1 + precision * doubt
            visitor_weights = visitor_weights.add(x.visitor, arm, error, error_variance)
        left_over = value_at(x.shared, arm) - matmul(own.explained[0], x.own)
        own_gain, own_change = kalman_step(own.own_roots[0], x.own, precision)
        # To the shared regression, the doubt about the arm's own weights is more noise.
        whitened = matmul(own.own_roots[0], x.own)
        left_precision = precision / (1 + precision * matmul(whitened, whitened))
        gain, change = kalman_step(self.shared_root, left_over, left_precision)
        own_error = error + matmul(left_over, self.shared_weights)
        return self._replace(
            shared_weights=self.shared_weights + gain * error,
            shared_root=self.shared_root + change,
            own_weights=add_at(self.own_weights, arm, own_gain * own_error),
            own_roots=add_at(self.own_roots, arm, own_change),
            explained=add_at(self.explained, arm, jnp.outer(left_over, own_gain)),
            visitor_weights=visitor_weights,
        )

    def with_prior_row(self, row: Array, shared_width: Array, own_width: Array) -> "ProbitModel":
        """Learn a row of `Units.add`: once for the shared weights, and once for each arm's own."""
        arms, own_features = self.own_weights.shape
        x = jnp.append(0, row)  # with no constant

        def with_no_effect(turn: Array, model: ProbitModel) -> ProbitModel:
            """Turn -1 is for the shared weights, and the other turns are for the arms."""
            is_own, arm = turn >= 0, jnp.maximum(turn, 0)
            shared = jnp.broadcast_to(x * ~is_own, (arms, len(x)))
            features = Features(shared, x[:own_features] * is_own, visitor=row * is_own)
            precision = jnp.where(is_own, own_width, shared_width) ** -2
            return model.with_score(features, arm, precision, -model.predict_one(features, arm)[0])

        return jax.lax.fori_loop(-1, arms, with_no_effect, self)

    def _only(self, arm: Arm) -> "ProbitModel":
        """The model with this one arm."""
        return self._replace(
            own_weights=value_at(self.own_weights, arm)[None],
            own_roots=value_at(self.own_roots, arm)[None],
            explained=value_at(self.explained, arm)[None],
            visitor_weights=jax.tree.map(lambda x: value_at(x, arm)[None], self.visitor_weights),
        )


def information(score: Array) -> Array:
    """The precision with which one pull measures such a score. It is close to φ² / (Φ (1 - Φ))."""
    return 0.637 * jnp.exp(-0.38 * jnp.minimum(score**2, 9))
