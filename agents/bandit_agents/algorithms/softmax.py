"""Softmax, or Boltzmann, exploration."""

from dataclasses import KW_ONLY

from jax import Array

from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import random_arm, softmax
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, fraction, positive


class Softmax(Settings):
    """Play arm a with probability proportional to ``exp(mean[a] / temperature)``.

    The temperature has the units of the reward: well above the gaps between the arms it is an
    even split, and well below them it is greedy (Sutton & Barto, 1998, section 2.3). By default
    it is 0.1 for rewards from 0 to 1, and 0.1 standard deviations for others.

    Args:
        temperature: the higher it is, the more evenly the arms are played.
        initial_value: the estimate for an arm that has not been played yet.
        step_size: how far an estimate moves towards each reward. None gives the plain average.
    """

    temperature: float | None = positive(None, textbook=0.1)
    _: KW_ONLY
    initial_value: float | None = finite(None, textbook=1.0)
    step_size: float | None = fraction(None)
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        scale = Scale.unless_clicks(spec, measures_noise=self.temperature is None)
        return Counts.start(spec, scale)

    def probabilities(self, state: Counts, obs: Observation, available: Mask = None) -> Array:
        default = state.scale.choose(on_clicks=0.1, otherwise=0.1 * state.scale.overall_std)
        temperature = default if self.temperature is None else self.temperature
        return softmax(state.means(self.initial_value) / temperature, available)

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        return random_arm(key, self.probabilities(state, obs, available))

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        if self.step_size is None:  # the mean is the sample average
            return state.add(arm, reward)
        old = state.mean_before(arm, reward, self.initial_value)
        return state.add(arm, reward).with_mean(arm, old + self.step_size * (reward - old))

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"estimate": state.means(self.initial_value)}
