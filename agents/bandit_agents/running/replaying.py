"""A JAX agent on logged rows, of which it learns only those where it chooses the logged arm."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bandit_agents._fast.hints import one_thread_options
from bandit_agents._fast.transforms import with_fast_hashes
from bandit_agents.checks.tracing import check_no_nan, leaves_with_nan
from bandit_agents.errors import checked_arm
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.step import step_key

_ROWS_AT_ONCE = 2048


class Replayer(FrozenAgent):
    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        super().__init__(agent, name, spec)
        self._play = jax.jit(
            lambda *given: self._some_rows(*given), compiler_options=one_thread_options()
        )

    def choices(
        self,
        words: np.ndarray,
        obs: np.ndarray,
        arms: np.ndarray,
        rewards: np.ndarray,
        rows: np.ndarray,
    ) -> np.ndarray:
        """Play one run on these rows of the log, and return the arm that it chose for each."""
        state, choices = self.init(step_key(words, 0)), []
        nan_at_start = leaves_with_nan(state)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            some = np.resize(rows[first : first + _ROWS_AT_ONCE], _ROWS_AT_ONCE)
            is_real = first + np.arange(_ROWS_AT_ONCE) < len(rows)
            logged = (
                obs.take(some, axis=0, mode="clip"),
                np.where(is_real, arms[some], -1),
                rewards[some],
            )
            state, chosen = self._play(words, first, state, *logged)
            choices.append(chosen)
        check_no_nan(state, self.name, nan_at_start)
        chosen = np.concatenate(choices)[: len(rows)]
        for extreme in (chosen.min(), chosen.max()):
            checked_arm(self.name, extreme, self.spec.num_arms)
        return chosen

    def _some_rows(
        self, words: Array, first: Array, state: Any, *logged: Array
    ) -> tuple[Any, Array]:
        def one_row(state: Any, row: tuple[Array, ...]) -> tuple[Any, Array]:
            step, obs, logged_arm, reward = row
            arm = self.act(step_key(words, step), state, obs)
            learn = lambda: self.update(state, obs, arm, jnp.float32(reward))  # noqa: E731
            return lax.cond(arm == logged_arm, learn, lambda: state), arm

        steps = first + 1 + jnp.arange(_ROWS_AT_ONCE)
        return lax.scan(with_fast_hashes(one_row), state, (steps, *logged))
