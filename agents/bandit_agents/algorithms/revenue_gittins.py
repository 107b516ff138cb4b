"""An index for rewards that are a click times an amount."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.amounts import Amounts
from bandit_agents.estimates.counts import Counts, expected_reward
from bandit_agents.estimates.index import known_horizon, steps_left
from bandit_agents.ops import best_arm, largest, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings


class Estimates(NamedTuple):
    """An arm's mean reward is its ``miss`` plus its ``earnings``."""

    miss: Array  # what each arm pays without a click
    doubt_of_miss: Array  # a few rewards do not prove that an arm's misses pay less than others
    earnings: Array  # its click rate times its mean amount
    relative_variance: Array  # the variance of the earnings, as a share of their square
    pulls: Array  # with those of the prior, and the pending ones


class State(NamedTuple):
    counts: Counts
    amounts: Amounts
    pending: Array  # each arm's pulls that await their rewards
    horizon: Array  # 0 if it is not known

    def estimates(self) -> Estimates:
        """The click rate's prior is one click, and the pulls that usually go with one."""
        counts, clicks = self.counts, self.amounts.clicks
        miss = expected_reward((counts.sums - self.amounts.sums) / counts.pulls, counts.pulls)
        widest_gap = largest(miss) + largest(-miss)
        prior_pulls = (total(counts.pulls) + 2) / (total(clicks) + 1)
        pulls = counts.pulls + prior_pulls
        rate = (clicks + 1) / pulls
        amount, variance_of_amount = self.amounts.estimates(
            rarity=-jnp.log(rate * prior_pulls),
            first_guess=jnp.where(widest_gap > 0, widest_gap, 1),
        )
        variance = (1 - rate) / (clicks + 1) + variance_of_amount
        variance *= pulls / (pulls + self.pending)  # a pending pull will teach as much as any other
        doubt = (largest(miss) - miss) / (1 + counts.pulls + self.pending)
        return Estimates(miss, doubt, rate * amount, variance, pulls + self.pending)


class RevenueGittins(Settings):
    """Play the arm with the highest index, for rewards that are mostly misses, and else skewed.

    It learns each arm's click rate and its mean amount separately, in any unit. A miss may pay
    any fixed amount, such as the cost of a view. An arm with few clicks gets about the usual
    amount, so one lucky or unlucky order does not decide its fate. If rarer clicks have paid more
    so far, it expects that of such an arm too.

    As in `Gittins`, the bonus is z standard deviations and a term for the skew, and z shrinks as
    the horizon nears. It is a little larger here, since amounts have longer tails than clicks.

    The algorithm is our own. Its constants were chosen on families of random problems.
    """

    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        pending = jnp.zeros(spec.num_arms, jnp.int32)
        return State(Counts.start(spec), Amounts.start(spec), pending, known_horizon(spec))

    def indices(self, state: State) -> Array:
        miss, doubt_of_miss, earnings, relative_variance, pulls = state.estimates()
        steps = steps_left(state.counts.step + total(state.pending), state.horizon)
        z2 = 3 * jnp.log1p(steps / (3 * len(pulls) * pulls))
        bonus = earnings * (jnp.sqrt(z2 * relative_variance) + z2 * relative_variance / 3)
        return miss + z2 * doubt_of_miss + earnings + bonus

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.indices(state), available=available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        counts, amounts = state.counts.add(arm, reward), state.amounts.add(arm, reward)
        return state._replace(counts=counts, amounts=amounts)

    def belief(self, state: State, obs: Observation) -> Belief:
        miss, doubt_of_miss, earnings, relative_variance, _ = state.estimates()
        normal = miss + earnings, doubt_of_miss + earnings * jnp.sqrt(relative_variance)
        return {"normal": normal, "index": self.indices(state)}
