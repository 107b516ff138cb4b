"""A finite-horizon Gittins index for clicks."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.errors import require_unit_rewards
from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.index import indices, known_horizon, prior_clicks, steps_left
from bandit_agents.ops import best_arm, total
from bandit_agents.protocol import Arm, Belief, Key, Mask, Observation, Reward, Spec
from bandit_agents.settings import Settings


class State(NamedTuple):
    counts: Counts
    pending: Array  # each arm's pulls that await their rewards
    horizon: Array  # 0 if it is not known

    @property
    def posterior(self) -> tuple[Array, Array]:
        """Each arm's Beta(a, b). The prior is uniform, unless most pulls are clicks."""
        clicks, misses = self.counts.sums, self.counts.misses
        return prior_clicks(clicks, misses) + clicks, 1 + misses


class Gittins(Settings):
    """Play the arm with the highest index: its posterior mean, plus a bonus for exploring.

    The bonus is for what one more pull would teach, and shrinks as the horizon nears. An arm's
    index is the sure rate for which you would give it up, if you could play it for m more steps
    and stop at any time (after Gittins, 1979, and Lattimore, 2016). That supposes a contest of
    two arms. K arms share the steps that are left, so m is 2 / K of them.

    The index is not exact, but a closed form that is fitted to it: see `gittins_index`.
    """

    for_other_rewards = "GaussianThompson"
    arms_may_change = True

    def init(self, key: Key, spec: Spec) -> State:
        require_unit_rewards(self, spec.reward_range)
        return State(Counts.start(spec), jnp.zeros(spec.num_arms, jnp.int32), known_horizon(spec))

    def indices(self, state: State) -> Array:
        steps = steps_left(state.counts.step + total(state.pending), state.horizon)
        return indices(*state.posterior, state.pending, steps)

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return best_arm(key, self.indices(state), available=available)

    def note_pulls(self, state: State, obs: Observation, pending: Array) -> State:
        return state._replace(pending=state.pending + pending)

    def update(self, state: State, obs: Observation, arm: Arm, reward: Reward) -> State:
        return state._replace(counts=state.counts.add(arm, reward))

    def belief(self, state: State, obs: Observation) -> Belief:
        return {"beta": state.posterior, "index": self.indices(state)}
