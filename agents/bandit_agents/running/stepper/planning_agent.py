"""The compiled functions behind `Planner`: learn some pulls, and plan the next choices."""

import functools
import math
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bandit_agents._fast.hints import in_callers_thread, one_thread_options
from bandit_agents._fast.packing import Packer
from bandit_agents._fast.transforms import with_fast_hashes
from bandit_agents.checks.tracing import needs_propensity
from bandit_agents.ops import one_hot
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.step import Keys, Run, keys_at, step, step_key

_REQUEST_BYTES = 512  # XLA shares a program with larger arrays among threads, which is slower here
_ROWS_AT_ONCE = 2048
_MOST_TO_COPY = 10_000  # numbers in a state


class _Assumed(NamedTuple):
    """The env of a plan. It always shows this observation, and pays this reward."""

    obs: Array
    reward: Array

    def observe(self, state: None) -> Array:
        return self.obs

    def step(self, key: Array, state: None, time: Array, arm: Array) -> tuple[None, Array, None]:
        return None, self.reward, None


class PlanningAgent(FrozenAgent):
    """Between calls, a state is packed into one array, after the arms of the latest plan.

    The argument of `advance` is one array too, the request. Its `head` has the data of the
    run's key, the number of choices made, the number of rows, and the new plan's length, reward and
    observation. Each `row` after that is a pull to learn: its arm, reward, propensity and
    observation. The arm -1 stands for the one that the latest plan has at that place.
    """

    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        super().__init__(agent, name, spec)
        #: The shape of the observations that it is sent. An agent that reads none gets a constant.
        self.obs_shape = spec.obs_shape if self.reads_obs else (1,)
        features = math.prod(self.obs_shape)
        self.no_obs = np.ones(features, np.float32).tobytes()
        self.head = struct.Struct(f"=IIIiif{4 * features}s")
        self.row = struct.Struct(f"=iff{4 * features}s")
        self.longest = max((_REQUEST_BYTES - self.head.size) // self.row.size, 1)  # plan
        self._is_large = (
            sum(leaf.size for leaf in jax.tree.leaves(self.example_state)) > _MOST_TO_COPY
        )
        if self.reads_obs and features > 1:  # the next visitor is seldom the same as this one
            self.longest = 1
        # An agent that prints, or raises an error, must not do so for steps that never come.
        self.looks_ahead = not (jax.config.values["jax_disable_jit"] or self.has_side_effects)

        no_arms = np.zeros(self.longest, np.int32)
        self._packer = packer = Packer((no_arms, self.example_state))
        self.first_state = jax.jit(lambda key_data: self.init(step_key(key_data, 0)))
        self.pack = jax.jit(lambda state: packer.pack((no_arms, state)))
        self.unpack = jax.jit(lambda *packed: jax.tree.map(jnp.copy, packer.unpack(packed)[1]))
        compiled = functools.partial(jax.jit, compiler_options=one_thread_options())
        self.advance = self.advance_in_place = compiled(lambda *given: self._advance(*given))
        # Copying a large state would take longer than the step. It must outlive an agent's error.
        _, *unpacked = jax.eval_shape(self.pack, self.example_state)
        self.works_in_place = self.looks_ahead and self._is_large
        if self.works_in_place:
            large = tuple(range(2, 2 + len(unpacked)))
            self.advance_in_place = compiled(
                lambda *given: self._advance(*given), donate_argnums=large
            )
        #: learn_rows(packed, obs, arms, rewards, propensities) learns any number of pulls.
        self.learn_rows = self._for_each_row(self._learn)
        #: note_rows(packed, obs, arms, pulls) counts that many pulls of each row as pending.
        self.note_rows = self._for_each_row(self._note)
        #: note(obs, arm, *packed) counts one, and also returns the probability that chose it.
        self.note = jax.jit(lambda *given: self._note_one(*given))

    def _advance(self, request: Array, *packed: Array) -> tuple[Array, ...]:
        arms, state = self._packer.unpack(packed)
        head, rows = jnp.split(request, [self.head.size // 4])
        key_data, acts, (count, length) = head[:2].view(jnp.uint32), head[2], head[3:5]
        env = _Assumed(self._observation(head[6:]), head[5].view(jnp.float32))

        def learn_row(index: Array, state: Any) -> Any:
            row = rows.reshape(self.longest, -1)[index]
            reward, propensity = row[1:3].view(jnp.float32)
            arm = jnp.where(row[0] < 0, arms[index], row[0])
            return self._learn(state, self._observation(row[3:]), arm, reward, propensity)

        def plan_step(index: Array, carry: tuple[Run, Array]) -> tuple[Run, Array]:
            (run, arms), time = carry, acts + index
            keys = keys_at(Keys(key_data, key_data), time + 1)
            if self.looks_ahead and self.longest > 1:
                run, outcome = step(self, env, keys, time, run)  # type: ignore[arg-type]
                return run, lax.dynamic_update_index_in_dim(arms, outcome.arm, index, 0)
            return run, arms.at[index].set(self.act(keys.agent, run.agent, env.obs))

        state = lax.fori_loop(jnp.int32(0), in_callers_thread(count), learn_row, state)
        first = Run(state, None), arms
        _, arms = lax.fori_loop(jnp.int32(0), length, with_fast_hashes(plan_step), first)
        return self._packer.pack((arms, state))

    def _observation(self, numbers: Array) -> Array:
        return self._whole(numbers.view(jnp.float32))

    def _whole(self, obs: Array) -> Array:
        """An observation as it was sent, in the shape that the agent takes."""
        shape = self.spec.obs_shape
        return obs.reshape(shape) if self.reads_obs else jnp.ones(shape, jnp.float32)

    def _learn(self, state: Any, obs: Array, arm: Array, reward: Array, propensity: Array) -> Any:
        """A propensity of NaN says that the reward is on time, or that nobody knows it."""
        pull = state, self._whole(obs), arm, reward
        if not needs_propensity(self.agent):
            return self.update(*pull)
        return lax.cond(
            jnp.isnan(propensity),
            lambda: self.update(*pull),
            lambda: self.update_late(*pull, propensity),
        )

    def _note(self, state: Any, obs: Array, arm: Array, pulls: Array) -> Any:
        return self.note_pulls(state, self._whole(obs), one_hot(arm, self.spec.num_arms, pulls))

    def _note_one(self, obs: Array, arm: Array, *packed: Array) -> tuple[Array, Any]:
        arms, state = self._packer.unpack(packed)
        noted = self._note(state, obs, arm, jnp.int32(1))
        return self.propensity(state, self._whole(obs), arm), self._packer.pack((arms, noted))

    def _for_each_row(self, change: Callable[..., Any]) -> Callable[..., Any]:
        """Apply ``change(state, *row)`` to each row of some columns, of any length."""

        @jax.jit
        def some_rows(packed: Any, count: Array, *columns: Array) -> Any:
            def one_row(index: Array, state: Any) -> Any:
                return change(state, *(column[index] for column in columns))

            arms, state = self._packer.unpack(packed)
            return self._packer.pack((arms, lax.fori_loop(0, count, one_row, state)))

        def all_rows(packed: Any, *columns: np.ndarray) -> Any:
            for first in range(0, len(columns[0]), _ROWS_AT_ONCE):
                parts = [column[first : first + _ROWS_AT_ONCE] for column in columns]
                filled = [np.empty((_ROWS_AT_ONCE, *x.shape[1:]), x.dtype) for x in parts]
                for whole, part in zip(filled, parts, strict=True):
                    whole[: len(part)] = part
                packed = some_rows(packed, np.int32(len(parts[0])), *filled)
            return packed

        return all_rows
