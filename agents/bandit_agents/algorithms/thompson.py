"""Thompson sampling for clicks."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import AgentError, require_unit_rewards
from bandit_agents.estimates.counts import Counts
from bandit_agents.ops import best_arm, sample_beta
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, positive_for_each_arm


class ThompsonSampling(Settings):
    """Draw a rate for each arm from its posterior, and play the highest (Thompson, 1933).

    With a Beta(alpha, beta) prior, the posterior is ``Beta(alpha + clicks, beta + misses)``. Give
    lists for a prior that differs from arm to arm.

    Args:
        alpha: the clicks of the prior.
        beta: the misses of the prior.
    """

    alpha: Any = positive_for_each_arm(1.0)
    beta: Any = positive_for_each_arm(1.0)
    for_other_rewards = "GaussianThompson"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        require_unit_rewards(self, spec.reward_range)
        for prior in map(jnp.asarray, (self.alpha, self.beta)):
            if prior.ndim and len(prior) != spec.num_arms:
                raise AgentError(
                    f"The prior is for {len(prior)} arms, but there are {spec.num_arms}."
                )
        return Counts.start(spec)

    def posterior(self, state: Counts) -> tuple[Array, Array]:
        return state.sums + self.alpha, state.misses + self.beta

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        draw_key, tie_key = jax.random.split(key)
        rates = sample_beta(draw_key, *self.posterior(state))
        return best_arm(tie_key, rates, available=available)

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        return state.add(arm, reward)

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"beta": self.posterior(state)}
