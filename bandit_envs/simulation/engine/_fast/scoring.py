"""The counts that the tuned engine keeps beside an agent's state, as it reports no single steps."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents.checks.tracing import Checked
from bandit_agents.errors import needs_unit_rewards
from bandit_agents.ops import add_at
from bandit_agents.protocol import Mask, Spec


class Scores(NamedTuple):
    """An agent's state, with its pull counts and latest reward.

    A faulty step is not counted. The runner notices that the pulls no longer add up.
    """

    agent: Any
    pulls: Array
    reward: Array | None = None  # of the latest step


@dataclass(frozen=True)
class Scored:
    """An agent, with its scores and with hints to XLA."""

    checked: Checked
    pays_at_once: bool  # whether the problem only looks up the arm's reward
    pays_clicks: bool

    @property
    def _checks_rewards(self) -> bool:
        return needs_unit_rewards(self.checked.agent) and not self.pays_clicks

    def init(self, key: Array, spec: Spec) -> Scores:
        return Scores(self.checked.init(key, spec), jnp.zeros(spec.num_arms, jnp.int32))

    def act(self, key: Array, state: Scores, obs: Array, available: Mask) -> Array:
        arm = self.checked.act(key, state.agent, obs, available)
        return arm if self.pays_at_once and self.pays_clicks else stop_recomputation(arm)

    def update(
        self, state: Scores, obs: Array, arm: Array, reward: Array, available: Mask
    ) -> Scores:
        if self.pays_at_once and self.pays_clicks:
            # Pack the click into the lowest bit of the arm's integer. Choosing and paying then
            # compile to one loop over the runs, in which the two hashes overlap. An arm that is out
            # of range stays out of range.
            both = stop_recomputation(2 * jnp.clip(arm, -1, 2**29) + reward)
            arm, reward = both >> 1, (both & 1).astype(jnp.float32)
        else:
            reward = stop_recomputation(reward.astype(jnp.float32))
        counted = jnp.where((reward < 0) | (reward > 1), -1, arm) if self._checks_rewards else arm
        pulls = add_at(state.pulls, counted, 1)
        return Scores(self.checked.update(state.agent, obs, arm, reward, available), pulls, reward)
