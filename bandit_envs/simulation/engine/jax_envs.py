"""Problems and gymnax envs in the form that `step` takes, and such envs for Python agents."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from bandit_agents.errors import line_of
from bandit_agents.masks import Masked
from bandit_agents.protocol import Mask, Spec
from bandit_agents.running.seeds import key_data_of
from bandit_agents.running.step import JaxEnv, step_key
from bandit_envs.backends.on_jax import JaxBackend, first_state, in_32_bits, like
from bandit_envs.problems import Problem, name_of
from bandit_envs.problems.base import mask_of


def spec_of(problem: Problem) -> Spec:
    fields = problem.num_arms, problem.horizon, problem.obs_shape, problem.reward_range
    return Spec(*fields, has_mask=problem.has_mask)


@dataclass(frozen=True)
class ProblemEnv:
    """A problem as a `JaxEnv`. It does not use gymnax, which is slow to import."""

    problem: Problem

    @property
    def spec(self) -> Spec:
        return spec_of(self.problem)

    @functools.cached_property
    def parameters(self) -> dict[str, Any]:
        """The problem's arrays in 32 bits, made once for all agents."""
        return in_32_bits(self.problem.parameters)

    def start(self, key: Array) -> Any:
        with self._explained():
            return first_state(self.problem, key)

    def observe(self, state: Any) -> Array:
        with self._explained():
            obs = jnp.asarray(self.problem.observation(state), jnp.float32)
        return obs.reshape(self.problem.obs_shape)

    def available(self, state: Any, time: Array) -> Mask:
        with self._explained():
            return mask_of(self.problem, jnp, state, time) if self.problem.has_mask else None

    def step(self, key: Array, state: Any, time: Array, arm: Array) -> tuple[Any, Array, Array]:
        with self._explained():
            after, reward, regret = self.problem.step(JaxBackend(key), state, time, arm)
        return like(state, after), jnp.asarray(reward), jnp.asarray(regret, jnp.float32)

    def last_means(self, key: Array, state: Any) -> Array:
        """The arms' means at the end of a run."""
        time = jnp.int32(self.problem.horizon - 1)
        return jnp.asarray(self.problem.means(JaxBackend(key), state, time), jnp.float32)

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (jax.errors.JAXTypeError, jax.errors.JAXIndexError) as error:
            raise ValueError(
                f"{name_of(self.problem)} uses the time, the state, the arm or an array field in a "
                "Python `if`, or in a function of NumPy or math. Under JAX these are placeholders. "
                "Take functions from `backend.xp`, as in `backend.xp.exp(-time / 100)` or "
                "`backend.xp.where(time < 100, early, late)`, and keep every array in a field."
                f"{line_of(error)}"
            ) from error


class _Episode(NamedTuple):
    obs: Array
    state: Any


class GymnaxEnv:
    """A gymnax env as a `JaxEnv`. If an episode ends before ``horizon`` steps, another starts."""

    def __init__(self, env: Any, params: Any, horizon: int) -> None:
        from gymnax.environments.environment import Environment
        from gymnax.environments.spaces import Discrete

        from bandit_envs.functional import BanditEnvironment

        if not isinstance(actions := env.action_space(params), Discrete):
            kind = type(actions).__name__
            raise ValueError(
                f"An agent needs discrete actions, but those of {env.name} are {kind}."
            )
        # gymnax's step also computes a reset, at twice the cost. Only a wrapper needs it.
        plain_steps = Environment.step, BanditEnvironment.step
        self._env, self.is_bare = env, getattr(type(env), "step", None) in plain_steps
        problem = getattr(env, "problem", None)
        self._params = params.replace(max_steps_in_episode=horizon) if problem else params
        limit = self._params.max_steps_in_episode
        self._may_truncate = isinstance(limit, jax.core.Tracer) or horizon > limit
        obs = jax.eval_shape(lambda: self._reset(jax.random.key(0)).obs)
        reward_range = problem.reward_range if problem and self.is_bare else None
        has_mask = getattr(problem, "has_mask", False)
        self.spec = Spec(int(actions.n), horizon, obs.shape, reward_range, has_mask=has_mask)

    def start(self, key: Array) -> tuple[_Episode, _Episode]:
        """Return the state: the current episode, and a copy of how the first one began."""
        first = self._reset(key)
        return first, first

    def observe(self, state: tuple[_Episode, _Episode]) -> Array:
        return state[0].obs

    def available(self, state: tuple[_Episode, _Episode], time: Array) -> Mask:
        return self._env.action_mask(state[0].state, self._params) if self.spec.has_mask else None

    def step(self, key: Array, state: Any, time: Array, arm: Array) -> tuple[Any, Array, Any]:
        (now, first), env_step = state, self._env.step_env if self.is_bare else self._env.step
        obs, after, reward, terminated, *_, info = env_step(key, now.state, arm, self._params)
        now = like(now, _Episode(_as_array(obs), after))
        if self.is_bare:
            ended = terminated | (
                self._may_truncate and self._env.is_truncated(after, self._params)
            )
            # A bandit whose episode is one pull, such as bsuite's, shuffles its arms at each
            # reset. So where a reset shows the agent nothing new, the first arms are kept.
            fresh = self._reset(jax.random.fold_in(key, 2**32 - 1))
            now = _where(ended, _where((fresh.obs == first.obs).all(), first, fresh), now)
        return (now, first), jnp.reshape(reward, ()), info.get("regret")

    def _reset(self, key: Array) -> _Episode:
        obs, state = (self._env.reset_env if self.is_bare else self._env.reset)(key, self._params)
        return _Episode(_as_array(obs), jax.tree.map(jnp.asarray, state))


class OnHost:
    """Wraps a `JaxEnv` for a Python agent, with one call into JAX for each step."""

    def __init__(self, env: JaxEnv) -> None:
        def start(key_data: Any) -> Any:
            state = env.start(step_key(key_data, 0))
            return state, (env.observe(state), env.available(state, jnp.int32(0)))

        def step(key_data: Any, state: Any, time: Any, arm: Any) -> Any:
            state, reward, regret = env.step(step_key(key_data, time + 1), state, time, arm)
            shown = env.observe(state), env.available(state, time + 1)
            return state, shown, reward, np.nan if regret is None else regret

        self._start, self._step = jax.jit(start), jax.jit(step)

    def reset(self, seed: int) -> Any:
        self._key_data, self._time = key_data_of(np.array(seed, np.uint64)), np.int32(0)
        self._state, shown = self._start(self._key_data)
        return _on_host(*shown)

    def step(self, arm: int) -> tuple[Any, float, float]:
        self._state, shown, reward, regret = self._step(
            self._key_data, self._state, self._time, np.int32(arm)
        )
        self._time += 1
        return _on_host(*shown), float(reward), float(regret)

    def close(self) -> None:
        pass


def _on_host(obs: Array, available: Mask) -> Any:
    return np.array(obs) if available is None else Masked(np.array(obs), np.array(available))


def _as_array(obs: Any) -> Array:
    """An observation of several arrays is flattened into one."""
    parts = [jnp.asarray(part, jnp.float32) for part in jax.tree.leaves(obs)]
    return parts[0] if len(parts) == 1 else jnp.concatenate([part.ravel() for part in parts])


def _where(condition: Array, if_true: Any, if_false: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), if_true, if_false)
