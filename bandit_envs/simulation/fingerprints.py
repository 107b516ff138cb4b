"""Telling whether two results are of the same environment, so that they may be merged.

A fingerprint is a short hash that is the same in every process. It covers the env's plain values,
which show small differences such as a rate of 0.10 against 0.11. It also covers a seeded trial run
with fixed arms, which shows what the env's code does. The code itself is never read.
"""

import contextlib
import dataclasses
import enum
import hashlib
import math
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.checks.shared_state import generators_of
from bandit_agents.running.step import JaxEnv
from bandit_envs.backends.on_numpy import OneRun
from bandit_envs.problems import Problem

_FEWEST_STEPS = 2_000  # of a trial; a shorter run is played several times
_PROBLEM_STEPS = 200  # spread over the horizon
_DEEPEST = 8  # lists within lists, so that one which holds itself comes to an end
_CACHES = {"_cached_spec", "_identity"}  # attributes that wrappers and envs fill in when asked
_SCALARS = (type(None), int, float, str, bytes, np.generic, PurePath, enum.Enum)
_ARRAYS = (np.ndarray, jax.Array)


def of_problem(problem: Problem) -> str:
    if type(problem).__module__.startswith("bandit_envs."):
        # Its fields say everything. Saved results hold this hash, so it must stay as it is.
        fields = f"{type(problem).__name__} {problem.structure[1:]}"
        arrays = problem.parameters.values()
        return _hash([_hash([fields, *arrays]) if arrays else (fields,)])
    fields_and_trial = [problem.structure[1:], problem.parameters, _trial(_problem_run(problem))]
    return _hash([type(problem).__name__, _plain(fields_and_trial)])


def of_gymnax_env(env: Any, params: Any, jax_env: JaxEnv) -> str:
    """``jax_env`` is the same env, with the horizon of the experiment."""
    packages = {type(layer).__module__.partition(".")[0] for layer in _layers(env)}
    # These packages keep no user's code in an env, so a trial would only cost a compilation.
    trial = None if packages <= {"gymnax", "bandit_envs"} else _jax_runs(jax_env)
    return _hash([_plain([_attributes(env), params, trial])])


def of_gymnasium_env(make: Callable[[], gym.Env[Any, Any]], horizon: int) -> str:
    first, second = _attributes_after_a_step(make), _attributes_after_a_step(make)
    # What differs between two equal envs, such as the time at which they began, is no setting.
    settings = {name: value for name, value in first.items() if second.get(name) == value}
    with _seeded(make) as env:
        trials = [_trial(_gymnasium_run(env, horizon, seed)) for seed in _seeds(horizon)]
    options = getattr(make, "keywords", {})
    return _hash([_plain([settings, options, trials])])


def _attributes_after_a_step(make: Callable[[], gym.Env[Any, Any]]) -> dict[str, str]:
    """After a reset and a step, the copy of an env that has been used looks like a new one."""
    with _seeded(make) as env:
        _trial(_gymnasium_run(env, steps=1, seed=0))
        return _attributes(env)


def _problem_run(problem: Problem) -> Iterator[Any]:
    """A problem is told the time, so a few steps can sample a horizon of any length."""
    backend: Any = OneRun(np.random.default_rng(0))
    state = problem.start(backend)
    times = np.unique(np.linspace(0, problem.horizon - 1, _PROBLEM_STEPS).astype(int)).tolist()
    for time, arm in zip(times, _arms(problem.num_arms, len(times)), strict=True):
        obs, means = problem.observation(state), problem.means(backend, state, time)
        state, reward, regret = problem.step(backend, state, time, arm)
        yield [np.asarray(value, np.float32) for value in (obs, means, reward, regret)]


def _gymnasium_run(env: Any, steps: int, seed: int) -> Iterator[Any]:
    yield env.reset(seed=seed)[0]
    for arm in _arms(int(env.action_space.n), steps, seed):
        obs, reward, terminated, truncated, info = env.step(arm + int(env.action_space.start))
        yield obs, reward, terminated, truncated, info.get("regret")
        if terminated or truncated:
            yield env.reset()[0]


def _jax_runs(env: JaxEnv) -> Any:
    """Return a checksum of each run, since all the observations might not fit in memory."""

    def mixed(bits: Any) -> Any:
        return bits ^ (bits >> 16)  # or a product would overflow and lose the sign's bit

    def run(key: Any) -> Any:
        def step(time: Any, before: Any) -> Any:
            state, checksum = before
            step_key = jax.random.fold_in(key, time)
            arm = (jax.random.key_data(step_key)[0] % env.spec.num_arms).astype(jnp.int32)
            obs = env.observe(state)
            state, reward, regret = env.step(step_key, state, time, arm)
            for shown in jax.tree.leaves([obs, reward, regret]):
                bits = jnp.asarray(shown, jnp.float32).ravel().view(jnp.uint32)
                places = jnp.arange(1, bits.size + 1, dtype=jnp.uint32)
                checksum = 31 * mixed(checksum) + mixed(bits) @ places
            return state, checksum

        return jax.lax.fori_loop(0, env.spec.horizon, step, (env.start(key), jnp.uint32(0)))[1]

    seeds = np.array(_seeds(env.spec.horizon))
    return jax.jit(lambda: jax.lax.map(run, jax.vmap(jax.random.key)(seeds)))()


def _seeds(horizon: int) -> range:
    return range(math.ceil(_FEWEST_STEPS / horizon))


def _arms(num_arms: int, steps: int, seed: int = 0) -> list[int]:
    return np.random.RandomState(seed).randint(num_arms, size=steps).tolist()


def _trial(run: Iterator[Any]) -> str:
    """Hash what a run shows. An error is part of that, since an env may forbid one of our arms.

    If the fault is real, the agents' runs meet it too, and raise it.
    """

    def shown() -> Iterator[str]:
        try:
            yield from map(_plain, run)
        except Exception as error:
            yield type(error).__name__

    return _hash(shown())


@contextlib.contextmanager
def _seeded(make: Callable[[], gym.Env[Any, Any]]) -> Iterator[gym.Env[Any, Any]]:
    """A new env that repeats itself, even if it draws from a global generator or from its own."""
    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        np.random.seed(0)  # noqa: NPY002
        random.seed(0)
        with contextlib.closing(make()) as env:
            for layer in _layers(env):
                for name, generator in generators_of(layer).items():
                    if isinstance(generator, np.random.Generator):
                        vars(layer)[name] = np.random.default_rng(0)
                    elif isinstance(generator, np.random.RandomState):
                        vars(layer)[name] = np.random.RandomState(0)
                    else:
                        vars(layer)[name] = random.Random(0)
            yield env
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)


def _layers(env: Any) -> list[Any]:
    """The wrappers of a Gymnasium or gymnax env from the outside in, and then the env itself."""
    inner = vars(env).get("env", vars(env).get("_env"))
    return [env, *_layers(inner)] if hasattr(inner, "step") else [env]


def _attributes(env: Any) -> dict[str, str]:
    """The class and the attributes of an env and of each of its wrappers."""
    found = {}
    for depth, layer in enumerate(_layers(env)):
        found[f"{depth}"] = type(layer).__name__
        for name in vars(layer).keys() - _CACHES:
            found[f"{depth}.{name}"] = _plain(vars(layer)[name])
    return found


def _plain(value: Any, depth: int = 0) -> str:
    """Numbers, text, arrays and containers of them as text. Any other object gives its class."""
    if isinstance(value, _SCALARS):
        return repr(value)
    if isinstance(value, Problem):
        return of_problem(value)
    if isinstance(value, type) or depth > _DEEPEST:
        return type(value).__name__
    if isinstance(value, jax.Array) and jnp.issubdtype(value.dtype, jax.dtypes.prng_key):
        value = jax.random.key_data(value)
    if isinstance(value, _ARRAYS) or hasattr(type(value), "to_numpy"):  # or a DataFrame
        array = np.asarray(value)
        if array.dtype.hasobject:
            return _plain(array.tolist(), depth + 1)
        return _hash([array.shape, array])
    if dataclasses.is_dataclass(value):
        value = {each.name: getattr(value, each.name, None) for each in dataclasses.fields(value)}
    if isinstance(value, dict):
        return _hash(sorted(_plain(each, depth + 1) for each in value.items()))
    if isinstance(value, set | frozenset):
        return _hash(sorted(_plain(each, depth + 1) for each in value))
    if isinstance(value, list | tuple):
        return _hash(_plain(each, depth + 1) for each in value)
    return type(value).__name__


def _hash(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()[:16]
