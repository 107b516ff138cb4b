"""A finite-horizon Gittins index for clicks."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import best_arm
from bandit_agents.checks.assumptions import require_unit_rewards
from bandit_agents.estimates.counts import Counts
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings


class State(NamedTuple):
    counts: Counts
    horizon: Array

    @property
    def all_pulls(self) -> Array:
        """So that ``compare`` need not count them again."""
        return self.counts.pulls


class Gittins(Settings):
    """Play the arm with the highest index: its posterior mean, plus a bonus for exploring.

    The bonus is for what one more pull would teach, and shrinks as the horizon nears. An arm's
    index is the sure rate for which you would give it up, if you could play it for m more steps
    and stop at any time (after Gittins, 1979, and Lattimore, 2016). That supposes a contest of
    two arms. K arms share the steps that are left, so m is 2 / K of them.
    """

    for_other_rewards = "GaussianThompson"
    needs_horizon = True
    self_contained = True

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        return State(Counts.start(spec), jnp.int32(spec.horizon))

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        counts = state.counts
        later_steps = jnp.maximum(state.horizon - counts.step, 0) * (2 / len(counts.pulls))
        return best_arm(key, gittins_index(1 + counts.total, 1 + counts.misses, later_steps))

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        return State(state.counts.add(arm, reward), state.horizon)


def gittins_index(a: Array, b: Array, later_steps: Array) -> Array:
    """The index of a Beta(a, b) posterior, with this many steps after the coming one.

    It has the form of Wilson's score interval: the mean, plus z standard deviations, plus a term
    for the skew. z² grows with the steps left for each pull made: at first as the exact index
    does, and in the end as twice their logarithm, the rate of Lai & Robbins. 0.05, 1/3 and 0.31
    are a least-squares fit to the exact index, which dynamic programming gives.
    """
    n = a + b
    mean = a / n
    z2 = 2 * jnp.log(1 + later_steps / (8 * n))
    spread = jnp.sqrt(z2 * (mean * b + 0.05 * z2))
    skew = z2 * (1 - 2 * mean) / 3
    return mean + (spread + skew) / (n + 1 + 0.31 * z2)
