"""What a JAX agent would choose on each row of a log that someone else made.

A replay in `evaluate` asks this, and so does the grader, whose logs are a student's histories.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bandit_agents._fast.kernel import jit_as_one_kernel
from bandit_agents._fast.transforms import vmap_last, with_fast_hashes
from bandit_agents.checks.tracing import check_no_nan, leaves_with_nan
from bandit_agents.errors import checked_arm
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.seeds import key_data_of
from bandit_agents.running.step import step_key

_ROWS_AT_ONCE = 2048


class Log(NamedTuple):
    """Each array has an entry for each row. One observation may stand for all of them."""

    observations: Any
    arms: Any
    rewards: Any


class AgentOnLogs(FrozenAgent):
    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        super().__init__(agent, name, spec)
        self._start = jax.jit(lambda key_data: self.init(step_key(key_data[:, 0], 0)))
        self._play = jit_as_one_kernel(self._some_rows)

    def choices(
        self, seeds: np.ndarray, log: Log, rows: np.ndarray, learns_every_row: bool
    ) -> np.ndarray:
        """Play one run on these rows, and return its choices as [rows, seeds].

        On each row the agent chooses once for each seed. Unless it ``learns_every_row``, it learns
        only those where its first choice is the logged arm.
        """
        key_data, choices = key_data_of(seeds), []
        state = self._start(key_data)
        nan_at_start = leaves_with_nan(state)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[first : first + _ROWS_AT_ONCE]
            filled = np.resize(some, _ROWS_AT_ONCE)
            part = Log(
                log.observations.take(filled, axis=0, mode="clip").astype(np.float32, copy=False),
                log.arms[filled].astype(np.int32),
                log.rewards[filled].astype(np.float32),
            )
            span = np.array([first, len(some), learns_every_row], np.int32)
            chosen, state = self._play(key_data, span, part, state)
            choices.append(chosen)
        check_no_nan(state, self.name, nan_at_start)
        chosen = np.concatenate(choices)[: len(rows)]
        for extreme in (chosen.min(), chosen.max()):
            checked_arm(self.name, extreme, self.spec.num_arms)
        return chosen

    def _some_rows(self, key_data: Array, span: Array, log: Log, state: Any) -> tuple[Array, Any]:
        first, count, learns_every_row = span

        def one_row(row: Array, carry: tuple[Array, Any]) -> tuple[Array, Any]:
            (choices, state), (seen, arm, reward) = carry, (column[row] for column in log)
            obs, available = self.obs_and_mask(seen)

            def choose(own_key_data: Array) -> Array:
                return self.act(step_key(own_key_data, first + row + 1), state, obs, available)

            is_one = key_data.shape[1] == 1
            chosen = choose(key_data[:, 0])[None] if is_one else vmap_last(choose)(key_data)
            counts = (learns_every_row > 0) | (chosen[0] == arm)
            pull = obs, arm, reward, available
            after = lax.cond(counts, lambda: self.update(state, *pull), lambda: state)
            return lax.dynamic_update_index_in_dim(choices, chosen, row, 0), after

        none_yet = jnp.zeros((_ROWS_AT_ONCE, key_data.shape[1]), jnp.int32)
        return lax.fori_loop(jnp.int32(0), count, with_fast_hashes(one_row), (none_yet, state))
