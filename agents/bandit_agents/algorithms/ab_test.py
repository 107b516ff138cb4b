"""The A/B test, or explore-then-commit."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast import arm_at, first_best_arm, is_best
from bandit_agents.estimates.counts import Counts
from bandit_agents.protocol import Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings, fraction


class State(NamedTuple):
    counts: Counts  # of the test alone
    test_length: Array
    tie_break: Array  # drawn once, so that a tied winner stays the winner

    @property
    def is_testing(self) -> Array:
        return self.counts.step <= self.test_length


class ABTest(Settings):
    """Play the arms in turn, then the best observed for good: the baseline for bandits to beat.

    The test lasts ``explore_fraction`` of the horizon, and at least one pull of each arm
    (explore-then-commit: Lattimore & Szepesvári, 2020, chapter 6).
    """

    explore_fraction: float = fraction(0.25)
    needs_horizon = True
    self_contained = True

    def init(self, key: Key, spec: Spec) -> State:
        length = jnp.round(self.explore_fraction * spec.horizon).astype(jnp.int32)
        tie_break = jax.random.uniform(key, dtype=jnp.float32)
        return State(Counts.start(spec), jnp.maximum(length, spec.num_arms), tie_break)

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        pulls = state.counts.pulls
        next_in_turn = first_best_arm((pulls == pulls.min()).astype(jnp.float32))
        winner = arm_at(state.tie_break, is_best(state.counts.mean))
        return jnp.where(state.is_testing, next_in_turn, winner)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        counted_arm = jnp.where(state.is_testing, arm, -1)  # after the test, no arm
        return state._replace(counts=state.counts.add(counted_arm, reward))
