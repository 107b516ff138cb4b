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

    def estimates(self) -> tuple[Array, Array, Array]:
        """Each arm's mean reward, its variance as a share of the mean's square, and its pulls.

        The click rate's prior is one click, and the pulls that usually go with one.
        """
        clicks = self.amounts.clicks
        pulls = self.pulls + (total(self.pulls) + 2) / (total(clicks) + 1)
        rate, (amount, doubt_of_amount) = (clicks + 1) / pulls, self.amounts.estimates()
        doubt = (1 - rate) / (clicks + 1) + doubt_of_amount
        # A pending pull will teach as much as any other.
        return rate * amount, doubt * pulls / (pulls + self.pending), pulls + self.pending


class RevenueGittins(Settings):
    """Play the arm with the highest index, for rewards that are mostly 0 and otherwise skewed.

    It learns each arm's click rate and its mean amount separately, in any unit. An arm with few
    clicks gets about the usual amount, so one lucky or unlucky order does not decide its fate. As
    in `Gittins`, the bonus is z standard deviations and a term for the skew, and z shrinks as the
    horizon nears. It is a little larger here, since amounts have longer tails than clicks.

    The algorithm is our own. Its constants were chosen on families of random problems.
    """

    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        zeros = jnp.zeros(spec.num_arms, jnp.int32)
        return State(zeros, Amounts.start(spec), zeros, known_horizon(spec))

    def indices(self, state: State) -> Array:
        mean, doubt, pulls = state.estimates()
        steps = steps_left(1 + total(state.pulls + state.pending), state.horizon)
        z2 = 3 * jnp.log1p(steps / (3 * len(pulls) * pulls))
        return mean + abs(mean) * (jnp.sqrt(z2 * doubt) + z2 * doubt / 3)

    def act(self, key: Key, state: State, obs: Observation) -> Arm:
        return best_arm(key, self.indices(state))

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        amounts = state.amounts.add(jnp.where(reward != 0, arm, -1), reward)  # -1 is no arm
        return state._replace(pulls=add_at(state.pulls, arm, 1), amounts=amounts)

    def belief(self, state: State, obs: Observation) -> Belief:
        mean, doubt, _ = state.estimates()
        return {"normal": (mean, abs(mean) * jnp.sqrt(doubt)), "index": self.indices(state)}
