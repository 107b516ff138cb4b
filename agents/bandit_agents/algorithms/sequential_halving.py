"""Sequential halving, for finding the best arm."""

import math
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import TakesNoMask
from bandit_agents.estimates.counts import Counts
from bandit_agents.ops import best_arm, replaced_if, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings


class State(NamedTuple):
    counts: Counts
    pending: Array  # each arm's pulls that await their rewards
    in_the_race: Array  # 1 for each arm that is left, and 0 for the others
    quota: Array  # the round ends when each of those arms has this many rewards
    round_length: Array
    tie_break: Array  # a random number for each arm

    def ranking(self) -> Array:
        """The arms from the best mean to the worst. Those that have left the race come last."""
        return jnp.lexsort((self.tie_break, -self.counts.means(-jnp.inf), -self.in_the_race))

    def better_half(self) -> Array:
        place_of_arm = jnp.argsort(self.ranking())
        return (place_of_arm < (total(self.in_the_race) + 1) // 2).astype(jnp.int32)


class SequentialHalving(Settings):
    """Play the arms evenly, and drop the worse half after each round (Karnin et al., 2013).

    It looks for the best arm, and does not mind what it earns on the way. The horizon is split into
    ⌈log₂ K⌉ equal rounds, so two arms are left in the last. It recommends the better of those.

    The paper judges an arm by the latest round alone. This keeps the earlier rewards too.
    """

    needs_horizon = True

    def init(self, key: Key, spec: Spec) -> State:
        arms = spec.num_arms
        round_length = spec.horizon // max(math.ceil(math.log2(arms)), 1)
        return State(
            counts=Counts.start(spec),
            pending=jnp.zeros(arms, jnp.int32),
            in_the_race=jnp.ones(arms, jnp.int32),
            quota=jnp.int32(max(round_length // arms, 1)),
            round_length=jnp.int32(round_length),
            tie_break=jax.random.uniform(key, (arms,), jnp.float32),
        )

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        if available is not None:
            raise TakesNoMask(
                "SequentialHalving needs every arm at every step, since a round ends only when all "
                "have had their pulls. Where only some are available, use TopTwoThompson."
            )
        pulls_left = state.quota - state.counts.pulls - state.pending
        return best_arm(key, jnp.where(state.in_the_race, pulls_left, -jnp.inf))

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        state = state._replace(counts=state.counts.add(arm, reward))
        arms_behind = total(state.in_the_race * (state.counts.pulls < state.quota))
        round_is_over = (arms_behind == 0) & (total(state.in_the_race) > 2)
        in_the_race = replaced_if(round_is_over, state.in_the_race, state.better_half)
        more = jnp.maximum(state.round_length // total(in_the_race), 1)
        return state._replace(in_the_race=in_the_race, quota=state.quota + round_is_over * more)

    def recommend(self, state: State) -> Arm:
        return state.ranking()[0]

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"estimate": state.counts.means(jnp.nan)}
