"""`rollout`: one run of an agent, as a single JAX scan."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents._fast.kernel import is_being_traced, jit_as_one_kernel
from bandit_agents._fast.transforms import with_fast_hashes
from bandit_agents.checks.tracing import Checked
from bandit_agents.errors import (
    NONE_AVAILABLE,
    NOT_AVAILABLE,
    needs_unit_rewards,
    out_of_range,
    wrong_rewards,
)
from bandit_agents.protocol import Agent, Mask
from bandit_agents.running.reuse import call_compiled, is_built_in, is_number, reused
from bandit_agents.running.step import Keys, Outcome, Run, keys_at, start, step
from bandit_envs.problems import base
from bandit_envs.problems.options import whole_number
from bandit_envs.simulation.engine.jax_envs import GymnaxEnv


class Trajectory(NamedTuple):
    """The record of one run, from `rollout`. Its arrays have the steps as their first axis.

    Attributes:
        observations: what the agent saw before each pull.
        actions: the arm that it pulled at each step.
        rewards: the reward of each step.
        regret: the regret of each step (not cumulative), or None if the env does not report it.
        agent_state: the agent's state after the last step.
    """

    observations: Array
    actions: Array
    rewards: Array
    regret: Array | None
    agent_state: Any


def rollout(
    agent: Agent, env: Any, params: Any, key: Array, horizon: int | None = None
) -> Trajectory:
    """Run a JAX agent for one episode of a gymnax env.

    This is a pure function, so it can be used under ``jax.jit`` and ``jax.vmap``.

    Args:
        agent: a JAX agent, with ``init``, ``act`` and ``update``.
        env: a gymnax env with discrete actions.
        params: the env's params, as ``gymnax.make`` returns them.
        key: the JAX key from which the agent and the env get their randomness.
        horizon: the number of steps. The default is ``params.max_steps_in_episode``.

    Returns:
        The run's `Trajectory`.
    """
    if horizon is None and not isinstance(params.max_steps_in_episode, jax.core.Tracer):
        horizon = int(params.max_steps_in_episode)
    horizon = None if horizon is None else whole_number("horizon", horizon)

    def play(agent: Agent, params: Any, key: Array) -> Trajectory:
        return _play(agent, env, params, key, horizon)

    leaves, structure = jax.tree.flatten(agent)
    is_ours = is_built_in(agent) and base.is_built_in(env) and base.is_built_in(env.problem)
    if is_ours and all(map(is_number, leaves)):
        jit: Any = jax.jit if is_being_traced(agent, params, key) else jit_as_one_kernel
        return reused((jit, structure, env, horizon), lambda: jit(play))(agent, params, key)
    # Anything else may read a global that has changed, so it is traced again.
    return call_compiled(lambda key: play(agent, params, key), key)


class _ComputedOnce(Checked):
    """An agent whose arm and reward XLA computes once, and not again wherever they are read."""

    def act(self, key: Array, state: Any, obs: Array, available: Mask = None) -> Array:
        return stop_recomputation(super().act(key, state, obs, available))

    def update(
        self, state: Any, obs: Array, arm: Array, reward: Array, *more: Any, **named: Any
    ) -> Any:
        return super().update(
            state, obs, arm, stop_recomputation(jnp.float32(reward)), *more, **named
        )


def _play(agent: Agent, env: Any, params: Any, key: Array, horizon: int | None) -> Trajectory:
    key_data = jax.random.bits(key, (2, 2), jnp.uint32)
    if horizon is None:
        horizon, key_data = _episode_length(env, params, key_data)
    env = GymnaxEnv(env, params, whole_number("horizon", horizon))
    checked = _ComputedOnce(agent, type(agent).__name__, env.spec.num_arms)

    def one_step(run: Run, time: Array) -> tuple[Run, Outcome]:
        return step(checked, env, keys_at(Keys(*key_data), time + 1), time, run)

    first = start(checked, env, keys_at(Keys(*key_data), 0))
    times = jnp.arange(env.spec.horizon, dtype=jnp.int32)
    last, (seen, arms, rewards, regret) = jax.lax.scan(with_fast_hashes(one_step), first, times)
    if env.spec.reward_range is None and needs_unit_rewards(agent):
        outside = ((rewards < 0) | (rewards > 1)).any()
        arms, rewards = eqx.error_if((arms, rewards), outside, str(wrong_rewards(agent, "others")))
    for fault in (NONE_AVAILABLE, NOT_AVAILABLE) if env.spec.has_mask else ():
        message = str(out_of_range(checked.name, fault, env.spec.num_arms))
        arms, rewards, regret = eqx.error_if(
            (arms, rewards, regret), (arms == fault).any(), message
        )
    return Trajectory(seen, arms, rewards, regret, last.agent)


def _episode_length(env: Any, params: Any, key_data: Array) -> tuple[int, Array]:
    """Return the episode's length as a Python integer, which a scan needs, and ``key_data``.

    gymnax's own envs trace their length. The env's default is then used, and checked at run time.
    That check is attached to ``key_data``, so that the compiler does not remove it.
    """
    length = params.max_steps_in_episode
    if not isinstance(length, jax.core.Tracer):
        return int(length), key_data
    default = int(env.default_params.max_steps_in_episode)
    message = "max_steps_in_episode is traced and is not the env's default: pass horizon= too."
    return default, eqx.error_if(key_data, length != default, message)
