"""KL-UCB."""

import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.counts import Counts
from bandit_agents.ops import best_arm, largest_rate_within
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, not_negative


class KLUCB(Settings):
    """Play the arm with the highest rate that its clicks allow (Garivier & Cappé, 2011).

    That is the largest q with ``pulls * KL(mean, q) <= ln t + c * ln ln t``, where KL is the
    divergence between two coins. Unlike UCB1's bonus, this shrinks with the variance, which is
    small for rare clicks. An arm that was never played comes first.

    Args:
        c: the factor of ``ln ln t``.
    """

    c: float = not_negative(0.0)
    for_other_rewards = "UCB1"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        require_unit_rewards(self, spec.reward_range)
        return Counts.start(spec)

    def bounds(self, state: Counts) -> Array:
        log_t = jnp.log(state.step)
        level = log_t + self.c * jnp.log(jnp.maximum(log_t, 1))
        index = largest_rate_within(state.means(), level / jnp.maximum(state.pulls, 1))
        return jnp.where(state.pulls > 0, index, jnp.inf)

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.bounds(state), available=available)

    def note_pulls(self, state: Counts, obs: Observation, pending: Array) -> Counts:
        return state.with_pending(pending)

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        return state.add(arm, reward)

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"estimate": state.means(), "bound": self.bounds(state)}
