"""The A/B test, or explore-then-commit."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import Counts
from bandit_agents.ops import arm_at, best_arm, best_arm_chances, replaced_if, total, value_at
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, fraction


class State(NamedTuple):
    counts: Counts  # of the test alone
    pending: Array  # each arm's pulls that await their rewards
    test_length: Array
    tie_break: Array  # a random fraction, which picks the winner among tied arms
    winner: Arm  # -1 until the test is over

    @property
    def pulls_made(self) -> Array:
        return self.counts.step - 1 + total(self.pending)

    def decided(self) -> "State":
        """The state with its winner, if the test has just ended.

        While rewards are awaited, the turns go on until there is one reward for each arm.
        """
        is_over = (self.pulls_made >= self.test_length) & (self.counts.step > len(self.pending))
        is_due = is_over & (self.winner < 0)
        return self._replace(winner=replaced_if(is_due, self.winner, self.best_observed))

    def share_of(self, arm: Arm) -> Array:
        """The arm's pulls in the test."""
        arms = len(self.pending)
        return (self.test_length + arms - 1 - arm) // arms

    def best_observed(self, available: Mask = None) -> Arm:
        chances = best_arm_chances(self.counts.means(-jnp.inf), available=available)
        return arm_at(self.tie_break, chances)


class ABTest(Settings):
    """Play the arms in turn, then the best observed for good: the baseline for bandits to beat.

    The test lasts ``explore_fraction`` of the horizon, and at least one pull of each arm
    (explore-then-commit: Lattimore & Szepesvári, 2020, chapter 6).

    Args:
        explore_fraction: the share of the horizon in which the arms are played in turn.
    """

    explore_fraction: float = fraction(0.25)
    needs_horizon = True

    def init(self, key: Key, spec: Spec) -> State:
        length = jnp.round(self.explore_fraction * spec.horizon).astype(jnp.int32)
        return State(
            counts=Counts.start(spec),
            pending=jnp.zeros(spec.num_arms, jnp.int32),
            test_length=jnp.maximum(length, spec.num_arms),
            tie_break=jax.random.uniform(key, dtype=jnp.float32),
            winner=jnp.int32(-1),
        )

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        if available is not None:
            return self.next_available(key, state, available)
        return jnp.where(state.winner < 0, self.next_in_turn(key, state), state.winner)

    def next_available(self, key: Key, state: State, available: Array) -> Arm:
        """Each arm gets its share of the test when it is available, and else the best one plays."""
        pulls = state.counts.pulls + state.pending
        in_the_test = available & (pulls < state.share_of(jnp.arange(len(pulls), dtype=jnp.int32)))
        fewest_pulls = best_arm(key, -pulls, "first", in_the_test)
        return jnp.where(total(in_the_test) > 0, fewest_pulls, state.best_observed(available))

    def next_in_turn(self, key: Key, state: State) -> Arm:
        """A log may have put an arm ahead. Its turn then goes to the arm with the fewest pulls."""
        rounds, arm = jnp.divmod(state.pulls_made, len(state.pending))
        is_ahead = value_at(state.counts.pulls, arm) + value_at(state.pending, arm) > rounds

        def fewest_pulls() -> Arm:
            return best_arm(key, -(state.counts.pulls + state.pending), ties="first")

        return replaced_if(is_ahead, arm, fewest_pulls)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        # Each arm has its share of the test, so a log that is grouped by arm cannot use it all up.
        is_counted = value_at(state.counts.pulls, arm) < state.share_of(arm)
        counts = state.counts.add(jnp.where(is_counted, arm, -1), reward)  # -1 is no arm
        return state._replace(counts=counts._replace(step=state.counts.step + is_counted)).decided()

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending).decided()

    def recommend(self, state: State) -> Arm:
        return jnp.where(state.winner < 0, state.best_observed(), state.winner)

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"estimate": state.counts.means(jnp.nan)}
