"""ε-greedy."""

from dataclasses import KW_ONLY

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import any_arm, best_arm, best_arm_chances, flip_coin, spread_evenly
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, fraction, one_of, probability


class EpsilonGreedy(Settings):
    """Play any arm with probability ε, and else the best (Sutton & Barto, 2018, section 2.2).

    Args:
        epsilon: the probability of playing a random arm.
        initial_value: the estimate for an arm that has not been played yet.
        step_size: how far an estimate moves towards each reward. None gives the plain average.
        ties: which of several tied arms to play, "random" or "first".
    """

    epsilon: float = probability(0.1)
    _: KW_ONLY
    initial_value: float | None = finite(None, textbook=1.0)
    step_size: float | None = fraction(None)
    ties: str = one_of("random", "first")
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        return Counts.start(spec, Scale.unless_clicks(spec))

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        explore, key = flip_coin(key, self.epsilon)
        means = state.means(self.initial_value)
        greedy = best_arm(key, means, self.ties, available)
        return jnp.where(explore, any_arm(key, len(means), available), greedy)

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        if self.step_size is None:  # the mean is the sample average
            return state.add(arm, reward)
        old = state.mean_before(arm, reward, self.initial_value)
        return state.add(arm, reward).with_mean(arm, old + self.step_size * (reward - old))

    def probabilities(self, state: Counts, obs: Observation, available: Mask = None) -> Array:
        greedy = best_arm_chances(state.means(self.initial_value), self.ties, available)
        return spread_evenly(self.epsilon, len(greedy), available) + (1 - self.epsilon) * greedy

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"estimate": state.means(self.initial_value)}
