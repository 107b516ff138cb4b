"""Top-two Thompson sampling, for finding the best arm."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.counts import Counts
from bandit_agents.ops import arm_at, best_arm, best_arm_chances, sample_beta, set_at
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, probability


class State(NamedTuple):
    counts: Counts
    tie_break: Array  # a random fraction, which picks the recommended arm among tied ones


class TopTwoThompson(Settings):
    """Play the arm that Thompson sampling would, or else its closest rival (after Russo, 2016).

    Thompson sampling soon plays little but its favourite, and so is slow to prove that the others
    are worse. This agent gives the leader of the draws only ``leader_share`` of the pulls. The
    others go to the challenger, which is the arm with the second highest draw.

    The paper draws again until another arm leads, which takes ever longer as it grows sure.

    Args:
        leader_share: the probability of playing the arm with the highest draw.
    """

    leader_share: float = probability(0.5)
    for_other_rewards = "SequentialHalving"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        return State(Counts.start(spec), jax.random.uniform(key, dtype=jnp.float32))

    def posterior(self, state: State) -> tuple[Array, Array]:
        return 1 + state.counts.sums, 1 + state.counts.misses

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        draw_key, tie_key, coin_key = jax.random.split(key, 3)
        rates = sample_beta(draw_key, *self.posterior(state))
        leader = best_arm(tie_key, rates, available=available)
        challenger = best_arm(tie_key, set_at(rates, leader, -1), available=available)
        return jnp.where(jax.random.uniform(coin_key) < self.leader_share, leader, challenger)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        return state._replace(counts=state.counts.add(arm, reward))

    def recommend(self, state: State) -> Arm:
        """The best arm by a cautious estimate: its posterior mean, less a standard deviation."""
        a, b = self.posterior(state)
        mean = a / (a + b)
        cautious = mean - jnp.sqrt(mean * (1 - mean) / (a + b + 1))
        return arm_at(state.tie_break, best_arm_chances(cautious))

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"beta": self.posterior(state)}
