"""An index for rewards that are a click times an amount."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.amounts import Amounts
from bandit_agents.estimates.index import known_horizon, steps_left
from bandit_agents.ops import add_at, best_arm, total
from bandit_agents.protocol import Arm, Belief, Key, Observation, Reward, Spec
from bandit_agents.settings import Settings


class State(NamedTuple):
    pulls: Array  # of each arm
    amounts: Amounts  # of its clicks, which are the rewards other than 0
    pending: Array  # each arm's pulls that await their rewards
    horizon: Array  # 0 if it is not known

    def estimates(self) -> "Estimates":
        """The click rate's prior is one click, and the pulls that usually go with one."""
        clicks = self.amounts.clicks
        pulls = self.pulls + (total(self.pulls) + 2) / (total(clicks) + 1)
        rate, (amount, size, variance_of_amount) = (clicks + 1) / pulls, self.amounts.estimates()
        variance = (1 - rate) / (clicks + 1) + variance_of_amount
        variance *= pulls / (pulls + self.pending)  # a pending pull will teach as much as any other
        return Estimates(rate * amount, rate * size, variance, pulls + self.pending)


class Estimates(NamedTuple):
    mean: Array  # each arm's mean reward
    size: Array  # the same, but with refunds counted as positive
    relative_variance: Array  # the variance of the mean, over the square of the size
    pulls: Array  # with those of the prior, and the pending ones


class RevenueGittins(Settings):
    """Play the arm with the highest index, for rewards that are mostly 0 and otherwise skewed.

    It learns each arm's click rate and its mean amount separately, in any unit. An arm with few
    clicks gets about the usual amount, so one lucky or unlucky order does not decide its fate. As
    in `Gittins`, the bonus is z standard deviations and a term for the skew, and z shrinks as the
    horizon nears. It is a little larger here, since amounts have longer tails than clicks.

    It expects an arm with no click yet to have an amount within a few times the usual one.

    The algorithm is our own. Its constants were chosen on families of random problems.
    """

    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        zeros = jnp.zeros(spec.num_arms, jnp.int32)
        return State(zeros, Amounts.start(spec), zeros, known_horizon(spec))

    def indices(self, state: State) -> Array:
        mean, size, relative_variance, pulls = state.estimates()
        steps = steps_left(1 + total(state.pulls + state.pending), state.horizon)
        z2 = 3 * jnp.log1p(steps / (3 * len(pulls) * pulls))
        return mean + size * (jnp.sqrt(z2 * relative_variance) + z2 * relative_variance / 3)

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        return best_arm(key, self.indices(state))

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        amounts = state.amounts.add(jnp.where(reward != 0, arm, -1), reward)  # -1 is no arm
        return state._replace(pulls=add_at(state.pulls, arm, 1), amounts=amounts)

    def belief(self, state: State, obs: Observation) -> Belief:
        mean, size, relative_variance, _ = state.estimates()
        return {"normal": (mean, size * jnp.sqrt(relative_variance)), "index": self.indices(state)}
