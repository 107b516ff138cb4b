"""Any problem as a gymnax environment. Importing this module registers the ids with gymnax."""

import dataclasses
import functools
import hashlib
from typing import Any

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
from equinox.internal import unvmap_any
from flax import serialization, struct
from gymnax.environments import environment, spaces

from bandit_envs.backends.on_jax import JaxBackend, first_state, in_32_bits, like
from bandit_envs.problems import PROBLEMS, Problem, make_problem, name_of
from bandit_envs.problems.base import is_built_in, mask_of, without
from bandit_envs.problems.options import horizon_within


@struct.dataclass
class BanditState(environment.EnvState):
    hidden: Any  # the problem's own state, which may hold the means: not for agents
    derived: dict[str, jax.Array]  # the problem's fields that follow from the params


class BanditEnvironment(environment.Environment):
    """A problem as a gymnax environment. ``gymnax.make`` builds one from an id.

    An episode is one experiment, and ends by truncation at ``params.max_steps_in_episode``. The
    params hold the problem's numeric options under their own names, such as ``click_rates``.
    ``info`` holds the step's ``regret`` and whether the arm was ``optimal``. Compiled code cannot
    raise an error, so an action that is not an arm pays NaN, as does a step with no available arm.

    Args:
        problem: the problem's id, ``"file.py:Name"``, or a `Problem` class or object.
        **options: the problem's options, such as ``horizon``.
    """

    def __init__(self, problem: str | Problem, **options: Any) -> None:
        self.problem = make_problem(problem, **options)

    @functools.cached_property
    def _identity(self) -> tuple[Any, ...]:
        # gymnax compiles once for each unequal env, with its default params as constants.
        if not is_built_in(self.problem):  # it may read a changed global
            return (object(),)
        values = (np.ascontiguousarray(value).data for value in self.problem.parameters.values())
        return self.problem.structure, *(hashlib.sha256(value).digest() for value in values)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @functools.cached_property
    def _defaults(self) -> dict[str, np.ndarray]:
        """The arrays of the params. A plain number is left out if the problem needs its value.

        That is so if it sets a shape, or if a user's code has it in an ``if`` or in ``math``.
        """
        params = self.problem.gymnax_params()
        arrays = {name: value for name, value in params.items() if isinstance(value, np.ndarray)}
        for name, number in params.items():
            if name not in arrays and abs(number) < 2**31 and self._can_trace(name):
                arrays[name] = np.asarray(number)
        return in_32_bits(arrays)

    def _can_trace(self, field: str) -> bool:
        def trial(number: jax.Array, key: jax.Array, zero: jax.Array) -> Any:
            arrays = jax.tree.map(jnp.asarray, in_32_bits(self.problem.parameters))
            problem = self.problem.replace(**arrays, **{field: number})
            state = problem.start(JaxBackend(key))
            return problem.observation(state), problem.step(JaxBackend(key), state, zero, zero)

        try:
            if not is_built_in(self.problem):
                jax.eval_shape(trial, getattr(self.problem, field), jax.random.key(0), 0)
        except Exception:  # any other fault shows at the first real step
            return False
        return True

    @property
    def default_params(self) -> Any:
        return _params(self.problem.horizon, jax.tree.map(jnp.asarray, self._defaults))

    def problem_of(self, params: Any) -> Problem:
        """Return the problem that these params describe, with NumPy arrays.

        Args:
            params: the env's params, which JAX must not be tracing.
        """
        problem = self._problem(params, self._derived(params))
        return problem.replace(**jax.device_get(vars(problem)))

    @functools.partial(jax.jit, static_argnames="self")
    def step(self, key: jax.Array, state: BanditState, action: Any, params: Any = None) -> Any:
        """Take a step, and reset if it ends the episode, as gymnax's own ``step`` does.

        That one computes a reset at every step, which would read all of a large table each time.

        Args:
            key: a ``jax.random`` key.
            state: the env's state.
            action: the arm to pull, counted from 0.
            params: the env's params. The default is ``default_params``.
        """
        params = self.default_params if params is None else params
        step_key, reset_key = jax.random.split(key)
        obs, state, reward, terminated, info = self.step_env(step_key, state, action, params)
        truncated = self.is_truncated(state, params)
        ended, same = terminated | truncated, (obs, state)

        def reset_if_ended() -> Any:
            fresh = like(same, self.reset_env(reset_key, params))
            return jax.tree.map(functools.partial(jnp.where, ended), fresh, same)

        info |= {"terminated": terminated, "truncated": truncated, "final_observation": obs}
        obs, state = jax.lax.cond(unvmap_any(ended), reset_if_ended, lambda: same)
        if self.problem.has_mask:
            info["action_mask"] = self.action_mask(state, params).astype(jnp.int8)
        return obs, state, reward, terminated, truncated, info

    def reset_env(self, key: jax.Array, params: Any) -> tuple[jax.Array, BanditState]:
        derived = self._derived(params)
        problem = self._problem(params, derived)
        state = BanditState(jnp.int32(0), first_state(problem, key), derived)
        return self.get_obs(state, params), state

    def step_env(
        self, key: jax.Array, state: BanditState, action: Any, params: Any
    ) -> tuple[jax.Array, BanditState, jax.Array, jax.Array, dict[str, jax.Array]]:
        action = jnp.reshape(action, ())
        arm = jnp.clip(action.astype(jnp.int32), 0, self.num_actions - 1)
        problem = self._problem(params, state.derived)
        hidden, reward, regret = problem.step(JaxBackend(key), state.hidden, state.time, arm)
        is_valid = action == arm
        if problem.has_mask:
            is_valid &= self.action_mask(state, params).any()
        reward, regret = (
            jnp.where(is_valid, jnp.asarray(value, jnp.float32), jnp.nan)
            for value in (reward, regret)
        )
        state = BanditState(state.time + 1, like(state.hidden, hidden), state.derived)
        info = {"regret": regret, "optimal": regret <= 0}
        return self.get_obs(state, params), state, reward, self.is_terminated(state, params), info

    def get_obs(self, state: BanditState, params: Any = None, key: Any = None) -> jax.Array:
        params = self.default_params if params is None else params
        problem = self._problem(params, state.derived)
        return jnp.asarray(problem.observation(state.hidden), jnp.float32)

    def action_mask(self, state: Any, params: Any = None) -> jax.Array:
        """Return a boolean for each arm: whether it is available. Any other arm pays 0.

        Args:
            state: the env's state, or that of a wrapper around it.
            params: the env's params. The default is ``default_params``.
        """
        parts = jax.tree.leaves(state, is_leaf=lambda part: isinstance(part, BanditState))
        own = next(part for part in parts if isinstance(part, BanditState))
        problem = self._problem(self.default_params if params is None else params, own.derived)
        return mask_of(problem, jnp, own.hidden, own.time)

    def is_terminated(self, state: BanditState, params: Any) -> jax.Array:
        return jnp.array(False)

    @property
    def name(self) -> str:
        return name_of(self.problem)

    @property
    def num_actions(self) -> int:
        return self.problem.num_arms

    def action_space(self, params: Any = None) -> spaces.Discrete:
        return spaces.Discrete(self.num_actions)

    def observation_space(self, params: Any = None) -> spaces.Box:
        return spaces.Box(*self.problem.obs_range, self.problem.obs_shape, jnp.float32)

    def state_space(self, params: Any) -> spaces.Dict:
        return spaces.Dict({"time": spaces.Discrete(params.max_steps_in_episode + 1)})

    def _derived(self, params: Any) -> dict[str, jax.Array]:
        checked = _params(params.max_steps_in_episode, self._arrays(params))
        return self.problem.derived_fields(jnp, checked)

    def _problem(self, params: Any, derived: dict[str, jax.Array]) -> Problem:
        """The problem with the values of ``params``, and with the fields that follow from them."""
        given = {x: array for x, array in self._arrays(params).items() if x in vars(self.problem)}
        others = in_32_bits(without(self.problem.parameters, *given, *derived))
        problem = self.problem.replace(**jax.tree.map(jnp.asarray, others), **given, **derived)
        if problem.adversarial:  # its best arm is that of the steps which are played
            return problem.replace(horizon=params.max_steps_in_episode)
        return problem

    def _arrays(self, params: Any) -> dict[str, jax.Array]:
        """Check the params' shapes. One number may stand for a list, as it may in an option."""
        if longest := self.problem.longest_horizon:
            horizon_within(params.max_steps_in_episode, longest, "the data would run out")
        arrays = {}
        for name, default in self._defaults.items():
            array = jnp.asarray(getattr(params, name))
            if array.shape != default.shape and (array.ndim, default.ndim) != (0, 1):
                raise ValueError(
                    f"params.{name} has shape {array.shape}, but this environment was made "
                    f"for {default.shape}. Pass the new value to gymnax.make instead."
                )
            arrays[name] = jnp.broadcast_to(array, default.shape)
        return arrays


def _params(horizon: int, arrays: dict[str, jax.Array]) -> Any:
    return _params_class(tuple(arrays))(max_steps_in_episode=horizon, **arrays)


@functools.cache
def _params_class(names: tuple[str, ...]) -> Any:
    """Make an ``EnvParams`` class with an array for each name.

    The horizon is a static field, because it sets the length of a scan.
    """

    def as_dict(params: Any) -> dict[str, Any]:
        return {name: getattr(params, name) for name in ("max_steps_in_episode", *names)}

    def from_dict(params: Any, saved: dict[str, Any]) -> Any:
        return _params(int(saved["max_steps_in_episode"]), {name: saved[name] for name in names})

    def reduce(params: Any) -> tuple[Any, ...]:
        return _params, (params.max_steps_in_episode, {n: getattr(params, n) for n in names})

    cls = dataclasses.make_dataclass(
        "BanditParams",
        [(name, jax.Array, dataclasses.field(kw_only=True)) for name in names],
        bases=(environment.EnvParams,),
        namespace={"__reduce__": reduce, "replace": dataclasses.replace},
        frozen=True,
    )
    serialization.register_serialization_state(cls, as_dict, from_dict)
    return jax.tree_util.register_dataclass(cls, list(names), ["max_steps_in_episode"])


def register_ids() -> None:
    """Register with gymnax each problem that it does not know yet."""
    for env_id in PROBLEMS:
        if env_id not in gymnax.registered_envs:
            gymnax.register(env_id, functools.partial(BanditEnvironment, env_id))


register_ids()
