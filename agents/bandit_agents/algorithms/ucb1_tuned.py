"""UCB1-Tuned."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.counts import Counts, expected_reward
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import best_arm
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings


class State(NamedTuple):
    counts: Counts
    squares: Sum  # of each arm's rewards


class UCB1Tuned(Settings):
    """UCB1 with a bonus that follows each arm's variance (Auer et al., 2002).

    The index is ``mean + sqrt(ln t / pulls * min(1/4, V))``. V is the sample variance plus
    ``sqrt(2 ln t / pulls)``, and 1/4 is the most that a reward from 0 to 1 can vary.
    """

    for_other_rewards = "UCB1"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        return State(Counts.start(spec), Sum.start(jnp.zeros(spec.num_arms), spec))

    def bounds(self, state: State) -> Array:
        pulls, mean = state.counts.pulls, state.counts.means()
        width = jnp.log(state.counts.step) / pulls
        variance = state.squares.value / pulls - mean**2 + jnp.sqrt(2 * width)
        index = mean + jnp.sqrt(width * jnp.minimum(1 / 4, variance))
        return jnp.where(pulls > 0, index, jnp.inf)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.bounds(state), available=available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        """Awaited pulls leave the means and the variances as they are."""
        mean_square = expected_reward(state.squares.value / state.counts.pulls, state.counts.pulls)
        return State(state.counts.with_pending(pending), state.squares.plus(pending * mean_square))

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        return State(state.counts.add(arm, reward), state.squares.plus_at(arm, reward**2))

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"estimate": state.counts.means(), "bound": self.bounds(state)}
