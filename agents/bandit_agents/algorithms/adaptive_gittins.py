"""The Gittins index for click rates that may change."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.change_test import ChangeTest
from bandit_agents.estimates.index import indices, known_horizon, prior_clicks, steps_left
from bandit_agents.estimates.shared_level import SharedLevel
from bandit_agents.estimates.sums import Sum
from bandit_agents.ops import best_arm, total, value_at
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings

_ODDS_RATIO = 1.6  # the size of change that the two tests look for
#: The log-odds that the rates move together start here, and stay within the limit.
FIRST_EVIDENCE, _MOST_EVIDENCE = -0.7, 8.0


class State(NamedTuple):
    clicks: Sum  # of each arm since the last change, faded
    misses: Sum  # the same
    pending: Array  # each arm's pulls that await their rewards
    rise: ChangeTest
    fall: ChangeTest
    changes: Array  # how many the tests have found
    all_clicks: Sum  # of all arms, from the start
    step: Array  # t, the number of the coming pull, from 1
    horizon: Array  # 0 if it is not known
    together: SharedLevel  # the counts if all rates move together
    evidence: Array  # the log-odds that they do

    @property
    def rarer_outcomes(self) -> Array:
        """The clicks so far, or the misses if those are fewer. They measure what is known."""
        return 1 + jnp.minimum(self.all_clicks.value, self.step - 1 - self.all_clicks.value)

    @property
    def posterior(self) -> tuple[Array, Array]:
        """Each arm's Beta(a, b). The prior is one of the rarer outcome, at the usual rate."""
        clicks = self.all_clicks.value
        usual_misses = jnp.maximum((self.step - clicks) / (1 + clicks), 1)
        a = prior_clicks(self.clicks.value, self.misses.value) + self.clicks.value
        return a, usual_misses + self.misses.value

    @property
    def posterior_together(self) -> tuple[Array, Array, Array]:
        return self.together.posterior(self.clicks.value, self.misses.value)

    def fading(self, changes: Array | int) -> Array:
        """The share of each count that a step takes away: 1.5 over the steps between changes.

        It reckons with one more change in the run than those found, or with no horizon in eight
        times the steps so far.
        """
        step = self.step.astype(jnp.float32)
        run = jnp.where(self.step <= self.horizon, self.horizon, 8 * step)
        return 1.5 * (1 / (run + 50) + changes / (step + 50))


class AdaptiveGittins(Settings):
    """Play the arm with the highest `Gittins` index, on counts that follow changing rates.

    It is not told when or how often rates change, and it forgets in two ways:

    - When the rewards stray from what it expects, a change test drops the counts from before.
    - Counts fade, so that it looks again at arms that may have improved unseen. They fade slowly
      at first, and faster with each change that is found.

    There is no need to forget if all rates have moved together, as from day to night. So it keeps
    a second set of counts for that case, and weighs the two indices by how well each set has
    predicted the clicks.

    The algorithm is our own. Its constants were chosen on families of random problems.
    """

    for_other_rewards = "DiscountedUCB"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        zeros = jnp.zeros(spec.num_arms, jnp.int32)
        return State(
            clicks=Sum.start(zeros, spec),
            misses=Sum.start(zeros, spec),
            pending=zeros,
            rise=ChangeTest.start(spec.num_arms),
            fall=ChangeTest.start(spec.num_arms),
            changes=jnp.int32(0),
            all_clicks=Sum.start(0, spec),
            step=jnp.int32(1),
            horizon=known_horizon(spec),
            together=SharedLevel.start(spec),
            evidence=jnp.float32(FIRST_EVIDENCE),
        )

    def indices(self, state: State) -> Array:
        """What it learns is of use only until the next change, so it looks no further ahead."""
        step = state.step + total(state.pending)
        until_change = (2 * step.astype(jnp.float32) + 2_000) / (1 + 6 * state.changes)
        steps = jnp.minimum(until_change, steps_left(step, state.horizon))
        afresh = indices(*state.posterior, state.pending, steps)
        a, b, _ = state.posterior_together
        together = indices(a, b, state.pending, steps_left(step, state.horizon))
        return afresh + jax.nn.sigmoid(state.evidence) * (together - afresh)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.indices(state), available=available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        a, b = state.posterior
        rate = value_at(a / (a + b), arm)
        rise = state.rise.add(arm, reward, rate, _ODDS_RATIO)
        fall = state.fall.add(arm, reward, rate, 1 / _ODDS_RATIO)
        # The longer the rates have held, the more evidence a change needs.
        needed = jnp.maximum(2 + jnp.log(state.rarer_outcomes / (1 + state.changes)), 7)
        rose, changed = rise.evidence > needed, jnp.maximum(rise.evidence, fall.evidence) > needed

        def next_count(old: Sum, new: Array, since_rise: Array, since_fall: Array) -> Sum:
            faded = old.faded_plus_at(arm, new, state.fading(state.changes))
            return faded.replaced_if(changed, jnp.where(rose, since_rise, since_fall))

        a, b, level = state.posterior_together
        rate_together = value_at(a / (a + b), arm)
        log_ratio = _log_likelihood(reward, rate_together) - _log_likelihood(reward, rate)
        return state._replace(
            together=state.together.add(arm, reward, level, state.fading(changes=0)),
            evidence=jnp.clip(state.evidence + log_ratio, -_MOST_EVIDENCE, _MOST_EVIDENCE),
            clicks=next_count(state.clicks, reward, rise.clicks, fall.clicks),
            misses=next_count(state.misses, 1 - reward, rise.misses, fall.misses),
            rise=rise.restarted_if(changed),
            fall=fall.restarted_if(changed),
            changes=state.changes + changed,
            all_clicks=state.all_clicks.plus(reward),
            step=state.step + 1,
        )

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"beta": state.posterior, "index": self.indices(state)}


def _log_likelihood(reward: Reward, rate: Array) -> Array:
    return jnp.log(jnp.maximum(reward * rate + (1 - reward) * (1 - rate), 1e-9))
