"""What a JAX agent would choose at each step of histories that another agent made."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bandit_agents._fast.hints import one_thread_options
from bandit_agents._fast.transforms import vmap_last, with_fast_hashes
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.seeds import key_words
from bandit_agents.running.step import step_key


class Follower(FrozenAgent):
    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        super().__init__(agent, name, spec)
        self._follow = jax.jit(
            lambda *given: lax.map(lambda run: self._one_run(*run), given),
            compiler_options=one_thread_options(),
        )

    def choices(
        self, seeds: np.ndarray, obs: np.ndarray, arms: np.ndarray, rewards: np.ndarray
    ) -> np.ndarray:
        """Learn each history, and before each step choose once for each of the run's seeds.

        ``seeds`` is [runs, draws], the histories are [steps, runs], and so the result is
        [steps, runs, draws].
        """
        pulls = obs, arms.astype(np.int32), rewards.astype(np.float32)
        by_run = (each.swapaxes(0, 1) for each in (key_words(seeds), *pulls))
        return np.asarray(self._follow(*by_run)).swapaxes(0, 1)

    def _one_run(self, words: Array, *pulls: Array) -> Array:
        def one_step(state: Any, pull: tuple[Array, ...]) -> tuple[Any, Array]:
            step, obs, arm, reward = pull
            choose = vmap_last(lambda own: self.act(step_key(own, step), state, obs))
            return self.update(state, obs, arm, reward), choose(words)

        state, steps = self.init(step_key(words[:, 0], 0)), 1 + jnp.arange(len(pulls[0]))
        return lax.scan(with_fast_hashes(one_step), state, (steps, *pulls))[1]
