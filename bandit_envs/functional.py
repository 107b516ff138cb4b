"""Any problem as a gymnax environment. Importing this module registers the ids with gymnax."""

import dataclasses
import functools
import hashlib
from typing import Any

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
from flax import serialization, struct
from gymnax.environments import environment, spaces

from bandit_envs.backends.on_jax import JaxBackend, first_state, like, parameters_of
from bandit_envs.problems import PROBLEMS, Problem, make_problem, name_of
from bandit_envs.problems.base import is_built_in
from bandit_envs.problems.options import horizon_within


@struct.dataclass
class BanditState(environment.EnvState):
    hidden: Any  # the problem's own state, which may hold the means: not for agents


class BanditEnvironment(environment.Environment):
    """A problem as a gymnax environment. ``gymnax.make`` builds one from an id.

    An episode is one experiment, and ends by truncation at ``params.max_steps_in_episode``. The
    params hold the problem's arrays under their own names, such as ``click_rates``. ``info`` holds
    the step's ``regret`` and whether the arm was ``optimal``. Compiled code cannot raise an error,
    so an action that is not an arm pays NaN.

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

    @property
    def default_params(self) -> Any:
        arrays = jax.tree.map(jnp.asarray, parameters_of(self.problem))
        return _params(self.problem.horizon, arrays)

    def reset_env(self, key: jax.Array, params: Any) -> tuple[jax.Array, BanditState]:
        state = BanditState(jnp.int32(0), first_state(self._with(params), key))
        return self.get_obs(state, params), state

    def step_env(
        self, key: jax.Array, state: BanditState, action: Any, params: Any
    ) -> tuple[jax.Array, BanditState, jax.Array, jax.Array, dict[str, jax.Array]]:
        action = jnp.reshape(action, ())
        arm = jnp.clip(action.astype(jnp.int32), 0, self.num_actions - 1)
        hidden, reward, regret = self._with(params).step(
            JaxBackend(key), state.hidden, state.time, arm
        )
        reward, regret = (
            jnp.where(action == arm, jnp.asarray(value, jnp.float32), jnp.nan)
            for value in (reward, regret)
        )
        state = BanditState(state.time + 1, like(state.hidden, hidden))
        info = {"regret": regret, "optimal": regret <= 0}
        return self.get_obs(state, params), state, reward, self.is_terminated(state, params), info

    def get_obs(self, state: BanditState, params: Any = None, key: Any = None) -> jax.Array:
        problem = self._with(self.default_params if params is None else params)
        return jnp.asarray(problem.observation(state.hidden), jnp.float32)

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

    def _with(self, params: Any) -> Problem:
        """Return the problem with the arrays in ``params``, whose shapes must not have changed."""
        if longest := self.problem.longest_horizon:
            horizon_within(params.max_steps_in_episode, longest, "the data would run out")
        arrays = {name: jnp.asarray(getattr(params, name)) for name in self.problem.parameters}
        for name, original in self.problem.parameters.items():
            if arrays[name].shape != original.shape:
                raise ValueError(
                    f"params.{name} has shape {arrays[name].shape}, but this environment was made "
                    f"for {original.shape}. Pass the new value to gymnax.make instead."
                )
        problem = self.problem.replace(**arrays)
        # The best arm in hindsight is that of the steps which are played.
        return (
            problem.replace(horizon=params.max_steps_in_episode) if problem.adversarial else problem
        )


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
