"""`rollout`: one run, in one scan."""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.checks.assumptions import needs_unit_rewards, wrong_rewards
from bandit_agents.checks.tracing import Checked
from bandit_agents.protocol import Agent
from bandit_envs.engine import _fast
from bandit_envs.engine.jax_envs import GymnaxEnv
from bandit_envs.engine.step import Keys, Outcome, Run, keys_at, start, step
from bandit_envs.problems.options import whole_number


class Trajectory(NamedTuple):
    """One run. Every field but the last has the steps as its first axis."""

    observations: Array  # as seen before each pull
    actions: Array
    rewards: Array
    regret: Array | None  # of each step; None where the env does not report it
    agent_state: Any  # after the last step


def rollout(
    agent: Agent, env: Any, params: Any, key: Array, horizon: int | None = None
) -> Trajectory:
    """Run a JAX agent for one episode of a gymnax env: a pure function, for jit and vmap.

    ``horizon`` is the number of steps, by default ``params.max_steps_in_episode``.
    """
    words = jax.random.bits(key, (2, 2), jnp.uint32)
    if horizon is None:
        horizon, words = _episode_length(env, params, words)
    env = GymnaxEnv(env, params, whole_number("horizon", horizon))
    checked = Checked(agent, type(agent).__name__)

    def one_step(run: Run, time: Array) -> tuple[Run, Outcome]:
        return step(checked, env, keys_at(Keys(*words), time + 1), time, run)

    body = one_step
    if _fast.is_tested():
        from bandit_envs.engine._fast.batching import with_fast_hashes

        body = with_fast_hashes(one_step)
    first = start(checked, env, keys_at(Keys(*words), 0))
    times = jnp.arange(env.spec.horizon, dtype=jnp.int32)
    last, outcomes = lax.scan(body, first, times)
    seen, arms, rewards, regret = outcomes
    if env.spec.reward_range is None and needs_unit_rewards(agent):
        outside = ((rewards < 0) | (rewards > 1)).any()
        arms, rewards = eqx.error_if((arms, rewards), outside, str(wrong_rewards(agent, "others")))
    return Trajectory(seen, arms, rewards, regret, last.agent)


def _episode_length(env: Any, params: Any, words: Array) -> tuple[int, Array]:
    """A scan's length must be known when it is traced, but gymnax's own envs trace theirs.

    The check of a traced length rides on ``words``, so that it is not optimised away.
    """
    length = params.max_steps_in_episode
    if not isinstance(length, jax.core.Tracer):
        return int(length), words
    default = int(env.default_params.max_steps_in_episode)
    message = "max_steps_in_episode is traced and is not the env's default: pass horizon= too."
    return default, eqx.error_if(words, length != default, message)
