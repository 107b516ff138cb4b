"""Bayesian linear regression, one row at a time.

The weights have a normal posterior. Updating its covariance loses positive definiteness in float32.
So a square root S is kept in its place, with SᵀS equal to the covariance (Potter's update). The
variance of a prediction is then the sum of squares ‖S x‖², and never negative.
"""

import jax.numpy as jnp
from jax import Array

from bandit_agents.ops import matmul


def kalman_step(root: Array, x: Array, precision: Array | float) -> tuple[Array, Array]:
    """Return the gain, and what to add to S, for a row x whose noise has this precision.

    The weights move by the gain times the row's error.
    """
    whitened = matmul(root, x)
    direction = matmul(whitened, root)  # the covariance times x
    surprise = 1 + precision * matmul(whitened, whitened)  # the error's variance, over the noise's
    shrinking = precision / (surprise + jnp.sqrt(surprise))
    return direction * (precision / surprise), -jnp.outer(whitened, shrinking * direction)
