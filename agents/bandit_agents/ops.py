"""Operations on arrays with an entry for each arm, for the built-in agents and for yours.

Each does what its name says, for one run. Under ``compare`` it is faster than the ``jax.numpy``
or ``jax.random`` call that it stands for.

In all of them, ``key`` is a ``jax.random`` key, ``arm`` is an arm's number from 0, and ``num_arms``
is the number of arms. ``values`` and ``weights`` are arrays with an entry for each arm. With a
mask ``available``, only the arms that it has as true are chosen, or get a share.
"""

from bandit_agents._fast.beta import sample_beta
from bandit_agents._fast.choices import (
    any_arm,
    arm_at,
    best_arm,
    best_arm_chances,
    flip_coin,
    random_arm,
    softmax,
    spread_evenly,
)
from bandit_agents._fast.divergence import largest_rate_within
from bandit_agents._fast.entries import add_at, changed_at, one_hot, set_at, value_at
from bandit_agents._fast.hints import replaced_if
from bandit_agents._fast.normal import sample_normal
from bandit_agents._fast.reductions import dot, largest, matmul, total

__all__ = [
    "add_at",
    "any_arm",
    "arm_at",
    "best_arm",
    "best_arm_chances",
    "changed_at",
    "dot",
    "flip_coin",
    "largest",
    "largest_rate_within",
    "matmul",
    "one_hot",
    "random_arm",
    "replaced_if",
    "sample_beta",
    "sample_normal",
    "set_at",
    "softmax",
    "spread_evenly",
    "total",
    "value_at",
]
