"""The compiled functions behind `Planner`: learn some pulls, and plan the next choices."""

import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bandit_agents._fast.hints import in_callers_thread, one_thread_options
from bandit_agents._fast.kernel import jit_as_one_kernel
from bandit_agents._fast.packing import Packer
from bandit_agents._fast.transforms import with_fast_hashes
from bandit_agents.checks.tracing import needs_propensity
from bandit_agents.masks import split
from bandit_agents.ops import one_hot
from bandit_agents.protocol import Agent, Mask, Spec
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.step import Keys, Run, keys_at, step, step_key

_LONGEST_PLAN = 64
_ROWS_AT_ONCE = 2048
_MOST_TO_COPY = 150_000  # numbers in a state


class _Assumed(NamedTuple):
    """The env of a plan. It always shows this observation, and pays this reward."""

    obs: Array
    mask: Mask
    reward: Array

    def observe(self, state: None) -> Array:
        return self.obs

    def available(self, state: None, time: Array) -> Mask:
        return self.mask

    def step(self, key: Array, state: None, time: Array, arm: Array) -> tuple[None, Array, None]:
        return None, self.reward, None


class PlanningAgent(FrozenAgent):
    """Between calls, a state is packed into one array, after the arms of the latest plan.

    The argument of `advance` is one array too, the request. Its `head` has the data of the
    run's key, the number of choices made, the number of rows, and the new plan's length, reward and
    observation. Each `row` after that is a pull to learn: its arm, reward, propensity and
    observation. The arm -1 stands for the one that the latest plan has at that place. If the spec
    has a mask, each observation is joined with one.
    """

    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        super().__init__(agent, name, spec)
        #: The shape of the observations that it is sent. An agent that reads none gets a constant.
        self.obs_shape = spec.obs_shape if self.reads_obs else (1,)
        self.no_obs = np.ones(self.obs_shape, np.float32).tobytes()
        self.no_mask = np.ones(spec.num_arms if spec.has_mask else 0, np.float32).tobytes()
        features = len(self.no_obs + self.no_mask) // 4
        self.head = struct.Struct(f"=IIIiif{4 * features}s")
        self.row = struct.Struct(f"=iff{4 * features}s")
        # An agent that prints, or raises an error, must not do so for steps that never come.
        self.may_run_ahead = not (jax.config.values["jax_disable_jit"] or self.has_side_effects)
        self.longest = 1  # plan. With features, the next visitor is seldom the same as this one
        if self.may_run_ahead and features == 1:
            self.longest = _LONGEST_PLAN

        no_arms = np.zeros(self.longest, np.int32)
        self._packer = packer = Packer((no_arms, self.example_state))
        self.first_state = jax.jit(lambda key_data: self.init(step_key(key_data, 0)))
        self.pack = jax.jit(lambda state: packer.pack((no_arms, state)))
        self.unpack = jax.jit(lambda *packed: jax.tree.map(jnp.copy, packer.unpack(packed)[1]))
        self.advance = self.advance_in_place = jit_as_one_kernel(self._advance, _with_count)
        # A kernel copies the state, and a large one would take longer than the step. But the state
        # must outlive an agent's error.
        _, *large = jax.eval_shape(self.pack, self.example_state)
        if self.may_run_ahead and sum(leaf.size for leaf in large) > _MOST_TO_COPY:
            self.advance_in_place = jax.jit(
                lambda *given: self._advance(*_with_count(*given)),
                compiler_options=one_thread_options(),
                donate_argnums=range(2, 2 + len(large)),
            )
        #: learn_rows(packed, obs, masks, arms, rewards, propensities) learns any number of pulls.
        self.learn_rows = self._for_each_row(self._learn_row)
        #: note_rows(packed, obs, arms, pulls) counts that many pulls of each row as pending.
        self.note_rows = self._for_each_row(self._note)
        #: note(seen, arm, *packed) counts one, and also returns the probability that chose it.
        self.note = jax.jit(lambda *given: self._note_one(*given))

    def _advance(self, count: Array, request: Array, *packed: Array) -> tuple[Array, ...]:
        arms, state = self._packer.unpack(packed)
        head, rows = jnp.split(request, [self.head.size // 4])
        key_data, acts, length = head[:2].view(jnp.uint32), head[2], head[4]
        env = _Assumed(*self._sent(head[6:].view(jnp.float32)), head[5].view(jnp.float32))

        def learn_row(index: Array, state: Any) -> Any:
            row = rows.reshape(self.longest, -1)[index]
            reward, propensity = row[1:3].view(jnp.float32)
            arm = jnp.where(row[0] < 0, arms[index], row[0])
            obs, available = self._sent(row[3:].view(jnp.float32))
            return self._learn((state, obs, arm, reward, available), propensity)

        def plan_step(index: Array, carry: tuple[Run, Array]) -> tuple[Run, Array]:
            (run, arms), time = carry, acts + index
            keys = keys_at(Keys(key_data, key_data), time + 1)
            if self.longest > 1:
                run, outcome = step(self, env, keys, time, run)  # type: ignore[arg-type]
                return run, lax.dynamic_update_index_in_dim(arms, outcome.arm, index, 0)
            return run, arms.at[index].set(self.act(keys.agent, run.agent, env.obs, env.mask))

        state = lax.fori_loop(jnp.int32(0), count, learn_row, state)
        first = Run(state, None), arms
        _, arms = lax.fori_loop(jnp.int32(0), length, with_fast_hashes(plan_step), first)
        return self._packer.pack((arms, state))

    def _sent(self, numbers: Array) -> tuple[Array, Mask]:
        """The observation and the mask, as the agent takes them."""
        obs, available = split(numbers, self.obs_shape)
        return self._whole(obs), available if self.spec.has_mask else None

    def _whole(self, obs: Array) -> Array:
        """An observation as it was sent, in the shape that the agent takes."""
        shape = self.spec.obs_shape
        return obs.reshape(shape) if self.reads_obs else jnp.ones(shape, jnp.float32)

    def _learn_row(
        self, state: Any, obs: Array, mask: Array, arm: Array, reward: Array, propensity: Array
    ) -> Any:
        """``mask`` is empty unless the agent learns from it."""
        available = mask if mask.size else jnp.ones(self.spec.num_arms, bool)
        pull = state, self._whole(obs), arm, reward, available if self.spec.has_mask else None
        return self._learn(pull, propensity)

    def _learn(self, pull: tuple[Any, ...], propensity: Array) -> Any:
        """A propensity of NaN says that the reward is on time, or that nobody knows it."""
        if not needs_propensity(self.agent):
            return self.update(*pull)
        return lax.cond(
            jnp.isnan(propensity),
            lambda: self.update(*pull),
            lambda: self.update_late(*pull, propensity),
        )

    def _note(self, state: Any, obs: Array, arm: Array, pulls: Array) -> Any:
        return self.note_pulls(state, self._whole(obs), one_hot(arm, self.spec.num_arms, pulls))

    def _note_one(self, seen: Array, arm: Array, *packed: Array) -> tuple[Array, Any]:
        (arms, state), (obs, available) = self._packer.unpack(packed), self._sent(seen)
        noted = self._note(state, obs, arm, jnp.int32(1))
        return self.propensity(state, obs, arm, available), self._packer.pack((arms, noted))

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


def _with_count(request: Array, *packed: Array) -> tuple[Array, ...]:
    return in_callers_thread(request[3]), request, *packed
