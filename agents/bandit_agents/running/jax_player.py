"""Many runs of a JAX agent from Python, with one call into JAX a step."""

import math
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from bandit_agents._fast.hints import in_callers_thread, one_thread_options, stop_recomputation
from bandit_agents._fast.packing import Packer
from bandit_agents._fast.transforms import vmap_last
from bandit_agents.checks.tracing import check_no_nan, leaves_with_nan
from bandit_agents.errors import checked_arm, explained, needs_unit_rewards, require_unit_rewards
from bandit_agents.ops import largest
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.seeds import key_data_of
from bandit_agents.running.step import step_key

_CHECK_EVERY = 100  # steps between looks for NaN
#: Each call into JAX gets one array, the request, with a column for each run. Its rows hold the
#: data of the key, the number of the choice, the arm and reward of the pull still to be learned,
#: and then that pull's observation followed by the next observation.
_KEY, _ACT, _ARM, _REWARD, _OBSERVATIONS = slice(2), 2, 3, 4, slice(5, None)


class AgentOfManyRuns(FrozenAgent):
    """The compiled functions of `JaxPlayer`. Between calls, states are packed, with runs last."""

    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        super().__init__(agent, name, spec)
        self._packer = packer = Packer(self.example_state)
        self.start = jax.jit(
            jax.vmap(lambda key_data: packer.pack(self.init(step_key(key_data, 0))), -1, -1)
        )
        self.states_in = jax.jit(jax.vmap(packer.unpack, in_axes=-1))
        self.learn = jax.jit(vmap_last(lambda *given: packer.pack(self._learned(*given))))
        self.learn_and_act = jax.jit(
            lambda *given: self._learn_and_act(*given), compiler_options=one_thread_options()
        )
        self.weights_of_runs = jax.jit(lambda *runs: lax.map(lambda run: self.weights(*run), runs))

    def _learned(self, request: Array, packed: Sequence[Array]) -> Any:
        """Return one run's state after it has learned its stored pull, if it has one."""
        state, arm = self._packer.unpack(packed), request[_ARM]
        obs, available = self.obs_and_mask(self._observations(request)[0])
        pull = obs, arm.clip(0), request[_REWARD].view(jnp.float32), available
        return lax.cond(arm < 0, lambda: state, lambda: self.update(state, *pull))

    def _learn_and_act(
        self, request: Array, packed: Sequence[Array]
    ) -> tuple[Array, Sequence[Array]]:
        """Learn the stored pulls, and choose the next arms. Return the arms and the new states.

        The array of arms has one extra entry at its end, which is 1 if any arm is out of range.
        """

        def one_run(request: Array, packed: Sequence[Array], act: Array) -> Any:
            state, key = (
                self._learned(request, packed),
                step_key(request[_KEY].view(jnp.uint32), act),
            )
            arm = self.act(key, state, *self.obs_and_mask(self._observations(request)[1]))
            return stop_recomputation(arm), self._packer.pack(state)

        acts = jnp.broadcast_to(request[_ACT, 0], request.shape[1:])
        with explained(self.name, "playing many runs at once"):
            arms, packed = vmap_last(one_run)(request, packed, acts)
        is_wrong = largest(((arms < 0) | (arms >= self.spec.num_arms)).astype(jnp.int32))
        return jnp.append(arms, in_callers_thread(is_wrong)), packed

    def _observations(self, request: Array) -> Array:
        """Return the observation of the stored pull, and the one for the next choice."""
        return request[_OBSERVATIONS].view(jnp.float32).reshape(2, *self.seen_shape)


class JaxPlayer:
    """A run of a JAX agent for each seed. Arrays have the runs as their first axis.

    `update` only stores the rewards. The agent learns them in the call into JAX that makes the
    next choices.
    """

    def __init__(self, frozen: AgentOfManyRuns, seeds: np.ndarray) -> None:
        self._key_data, self._checks_rewards = key_data_of(seeds), needs_unit_rewards(frozen.agent)
        self._packed, self.acts, self._has_stored = frozen.start(self._key_data), 0, False
        self.play_with(frozen)
        self._nan_at_start = leaves_with_nan(self.state)

    def play_with(self, frozen: AgentOfManyRuns) -> None:
        """Go on with these compiled functions of the same agent, such as those that take masks."""
        self._learn()
        self._frozen, runs, shape = frozen, self._key_data.shape[1], frozen.seen_shape
        self._request = np.zeros((_OBSERVATIONS.start + 2 * math.prod(shape), runs), np.int32)
        self._request[_KEY] = self._key_data.view(np.int32)
        floats = self._request.view(np.float32)
        self._acts, self._arms, self._rewards = (
            self._request[_ACT],
            self._request[_ARM],
            floats[_REWARD],
        )
        observations = floats[_OBSERVATIONS].reshape(2, *shape, runs)
        self._obs, self._next_obs = np.moveaxis(observations, -1, 1)

    @property
    def state(self) -> Any:
        self._learn()
        return self._frozen.states_in(self._packed)

    def act(self, obs: np.ndarray) -> np.ndarray:
        if (self.acts + 1) % _CHECK_EVERY == 0:
            self.check_no_nan()
        self.acts += 1
        self._next_obs[...], self._acts[0] = obs, self.acts % 2**31
        if not self._has_stored:
            self._arms[...] = -1
        result, self._packed = self._frozen.learn_and_act(self._request, self._packed)
        self._has_stored, arms = False, np.asarray(result).astype(np.intp)
        if arms[-1]:
            for extreme in (arms[:-1].min(), arms[:-1].max()):
                checked_arm(self._frozen.name, int(extreme), self._frozen.spec.num_arms)
        return arms[:-1]

    def update(self, obs: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        """Check each run's reward, and store it to be learned. A run with arm -1 learns nothing."""
        if self._checks_rewards:
            require_unit_rewards(self._frozen.agent, (rewards.min(), rewards.max()))
        self._learn()
        self._obs[...], self._arms[...], self._rewards[...] = obs, arms, rewards
        self._has_stored = True

    def check_no_nan(self) -> None:
        check_no_nan(self._frozen.states_in(self._packed), self._frozen.name, self._nan_at_start)

    def _learn(self) -> None:
        if self._has_stored:  # wait for JAX, which reads `_request` in place, before changing it
            self._packed = jax.block_until_ready(self._frozen.learn(self._request, self._packed))
            self._has_stored = False
