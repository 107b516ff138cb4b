"""Telling whether two results are of the same environment, so that they may be merged.

A fingerprint is a short hash that is the same in every process. It covers the env's plain values,
which show small differences such as a rate of 0.10 against 0.11. It also covers a seeded trial run
with fixed arms, which shows what the env's code does. The code itself is never read.
"""

import contextlib
import dataclasses
import enum
import functools
import hashlib
import itertools
import math
import random
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePath
from types import SimpleNamespace
from typing import Any

import jax
import numpy as np

from bandit_agents.checks.shared_state import generators_of
from bandit_agents.checks.snapshots import is_users_module
from bandit_agents.protocol import Spec
from bandit_agents.running.gym_envs import FreshEnv
from bandit_envs.backends.on_numpy import OneRun
from bandit_envs.problems.base import Problem, is_built_in
from bandit_envs.simulation.description import FAILED_TRIAL
from bandit_envs.simulation.engine.jax_envs import GymnaxEnv, OnHost

_FEWEST_STEPS = 2_000  # of a trial; a shorter run is played several times
_MOST_STEPS = 10_000  # a longer run is cut off, or its trial might outlast the experiment
_PROBLEM_STEPS = 1_000  # spread over the horizon
_DEEPEST = 8  # lists within lists, so that one which holds itself comes to an end
#: Attributes that wrappers and envs fill in when asked.
_CACHES = {"_cached_spec", "_identity", "_defaults"}
_SCALARS = (type(None), int, float, str, bytes, np.generic, PurePath, enum.Enum)


def or_failure(find_fingerprint: Callable[[], str]) -> str:
    """The fingerprint, or else the error of its trial, which `Results` shows if asked to merge.

    It is not raised, since the env may only forbid one of the trial's arms.
    """
    try:
        return find_fingerprint()
    except Exception as error:
        return f"{FAILED_TRIAL}{error!r}"


def are_same_problem(first: Problem, second: Problem) -> bool:
    one, other = (or_failure(functools.partial(of_problem, each)) for each in (first, second))
    return one == other and not one.startswith(FAILED_TRIAL)


def of_problem(problem: Problem) -> str:
    if is_built_in(problem):
        # Its fields say everything. Saved results hold this hash, so it must stay as it is.
        fields = f"{type(problem).__name__} {problem.structure[1:]}"
        arrays = problem.parameters.values()
        return _hash([_hash([fields, *arrays]) if arrays else (fields,)])
    trial = _hash(_problem_run(problem))
    return _plain([type(problem).__name__, problem.structure[1:], problem.parameters, trial])


def of_gymnax_env(env: Any, params: Any, jax_env: GymnaxEnv) -> str:
    """``jax_env`` is the same env, with the horizon of the experiment."""
    packages = {type(layer).__module__.partition(".")[0] for layer in _layers(env)}
    if packages <= {"gymnax", "bandit_envs"}:  # no user's code, apart from a problem
        return _plain([_attributes(env), params])
    host_env = OnHost(jax_env)
    return _plain([_attributes(env), params, _trial(lambda: host_env, jax_env.spec)])


def of_gymnasium_env(make: Callable[[], Any], spec: Spec) -> str:
    with _repeatable(make) as new_env, new_env() as env:
        first, second = (_attributes_after_a_step(new_env()) for _ in range(2))
        trial = _trial(lambda: FreshEnv(lambda: env), spec)
    # What differs between two equal envs, such as the time at which they began, is no setting.
    settings = {name: value for name, value in first.items() if second.get(name) == value}
    return _plain([settings, getattr(make, "keywords", {}), trial])


def _trial(new_host_env: Callable[[], Any], spec: Spec) -> str:
    """Hash what an env shows in seeded runs with fixed arms."""
    arms, steps, shown = np.random.RandomState(0), min(spec.horizon, _MOST_STEPS), []
    for seed in range(math.ceil(_FEWEST_STEPS / steps)):
        host_env = new_host_env()
        shown.append(_plain(host_env.reset(seed)))
        for arm in arms.randint(spec.num_arms, size=steps).tolist():
            shown.append(_plain(host_env.step(arm)))
    return _hash(shown)


def _problem_run(problem: Problem) -> Iterator[Any]:
    """A problem is told the time, so a few steps can sample a horizon of any length."""
    backend, arms = OneRun(np.random.default_rng(0)), np.random.RandomState(0)
    state = problem.start(backend)
    for time in np.unique(np.linspace(0, problem.horizon - 1, _PROBLEM_STEPS, dtype=int)).tolist():
        obs, means = problem.observation(state), problem.means(backend, state, time)
        state, reward, regret = problem.step(backend, state, time, arms.randint(problem.num_arms))
        yield from (np.asarray(value, np.float32) for value in (obs, means, reward, regret))


@contextlib.contextmanager
def _repeatable(make: Callable[[], Any]) -> Iterator[Callable[[], Any]]:
    """``make``, with seeds for the global generators and for those that an env keeps itself."""
    seeds = itertools.count()

    def new_env() -> Any:
        env = make()
        for layer in _layers(env):
            for name, generator in generators_of(layer).items():
                is_new_kind = isinstance(generator, np.random.Generator)
                new_generator: Any = np.random.default_rng if is_new_kind else type(generator)
                vars(layer)[name] = new_generator(next(seeds))
        return env

    numpy_state, python_state = np.random.get_state(), random.getstate()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    random.seed(0)
    try:
        yield new_env
    finally:
        np.random.set_state(numpy_state)  # noqa: NPY002
        random.setstate(python_state)


def _layers(env: Any) -> list[Any]:
    """The wrappers of a Gymnasium or gymnax env from the outside in, and then the env itself."""
    inner = vars(env).get("env", vars(env).get("_env"))
    return [env, *_layers(inner)] if hasattr(inner, "step") else [env]


def _attributes_after_a_step(env: Any) -> dict[str, str]:
    """After a reset and a step, the copy of an env that has been used looks like a new one."""
    with env:
        (host_env := FreshEnv(lambda: env)).reset(0)
        host_env.step(0)
        return _attributes(env)


def _attributes(env: Any) -> dict[str, str]:
    """The class and the attributes of an env and of each of its wrappers."""
    found = {}
    for depth, layer in enumerate(_layers(env)):
        found[f"{depth}"] = type(layer).__name__
        for name, value in _values_of(layer).items():
            found[f"{depth}.{name}"] = _plain(value)
    return found


def _values_of(value: Any) -> dict[str, Any]:
    """An object's attributes, with those that the user's own classes give it."""
    found: dict[str, Any] = {}
    for holder in (*filter(_is_users_class, reversed(type(value).__mro__)), value):
        found |= vars(holder)
    return {k: v for k, v in found.items() if k not in _CACHES and not k.startswith("__")}


def _is_users_class(cls: type) -> bool:
    module = sys.modules.get(cls.__module__)
    return module is None or cls.__module__ == "__main__" or is_users_module(module)


def _plain(value: Any, depth: int = 0) -> str:
    """Numbers, text, arrays, and what holds them, as text. A library's object gives its class."""
    if isinstance(value, _SCALARS):
        return repr(value)
    if isinstance(value, Problem):
        return of_problem(value)
    if isinstance(value, type) or depth > _DEEPEST:
        return type(value).__name__
    if isinstance(value, jax.Array) and jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        value = jax.random.key_data(value)
    if isinstance(value, np.ndarray | jax.Array) or hasattr(type(value), "to_numpy"):  # or a frame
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
    is_users = isinstance(value, SimpleNamespace | Namespace) or _is_users_class(type(value))
    if is_users and hasattr(value, "__dict__") and not hasattr(value, "reset"):  # an env is a layer
        return _plain(_values_of(value), depth + 1)
    return type(value).__name__


def _hash(values: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for value in values:
        digest.update(value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode())
    return digest.hexdigest()[:16]
