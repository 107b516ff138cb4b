"""Fast versions of ordinary operations. You need not open this folder to read an algorithm."""

from bandit_agents._fast.beta import sample_beta
from bandit_agents._fast.choices import (
    arm_at,
    best_arm,
    first_best_arm,
    is_best,
    largest,
    one_hot,
    random_arm,
    softmax,
    total,
)
from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.normal import sample_normal

__all__ = [
    "arm_at",
    "best_arm",
    "first_best_arm",
    "is_best",
    "largest",
    "one_hot",
    "random_arm",
    "sample_beta",
    "sample_normal",
    "softmax",
    "stop_recomputation",
    "total",
]
