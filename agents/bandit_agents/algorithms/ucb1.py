"""UCB1."""

import math
from dataclasses import KW_ONLY

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.scale import Scale
from bandit_agents.ops import best_arm
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings, finite, fraction, not_negative, one_of


class UCB1(Settings):
    """Play the arm with the highest upper confidence bound (Auer et al., 2002).

    The bound of arm a at step t is ``mean[a] + c * sqrt(ln t / pulls[a])``.
    An arm that was never played comes first. By default c is the paper's √2 for rewards from
    0 to 1, and √2 standard deviations for others.

    Args:
        c: the factor of the bonus.
        initial_value: the estimate for an arm that has not been played yet.
        step_size: how far an estimate moves towards each reward. None gives the plain average.
        ties: which of several tied arms to play, "random" or "first".
    """

    c: float | None = not_negative(None, textbook=math.sqrt(2))
    _: KW_ONLY
    initial_value: float | None = finite(None, textbook=1.0)
    step_size: float | None = fraction(None)
    ties: str = one_of("first", "random")
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> Counts:
        return Counts.start(spec, Scale.unless_clicks(spec, measures_noise=self.c is None))

    def bounds(self, state: Counts) -> Array:
        default = math.sqrt(2) * state.scale.choose(on_clicks=1, otherwise=state.scale.std)
        c = default if self.c is None else self.c
        bonus = c * jnp.sqrt(jnp.log(state.step) / state.pulls)
        return jnp.where(state.pulls > 0, state.sums / state.pulls + bonus, jnp.inf)

    def act(self, key: Key, state: Counts, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.bounds(state), self.ties, available)

    def update(self, state: Counts, obs: Observation, arm: Arm, reward: Reward) -> Counts:
        if self.step_size is None:  # the mean is the sample average
            return state.add(arm, reward)
        old = state.mean_before(arm, reward, self.initial_value)
        return state.add(arm, reward).with_mean(arm, old + self.step_size * (reward - old))

    def note_pulls(self, state: Counts, obs: Observation, pending: Array) -> Counts:
        return state.with_pending(pending)

    def belief(self, state: Counts, obs: Observation) -> Belief:
        return {"estimate": state.means(self.initial_value), "bound": self.bounds(state)}
