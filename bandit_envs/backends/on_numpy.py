"""The NumPy back ends: one for a single run, and one for many runs at once."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bandit_envs.problems.base import Array, Problem, State, keeps_its_state, mask_of, read_only


class _NumPyBackend:
    """What the two back ends do alike."""

    xp = np
    _fixed: tuple[Array, Array] = None, None  # a read-only array, and its maximum

    def largest(self, values: Array) -> Array:
        if values is self._fixed[0]:
            return self._fixed[1]
        best = self._largest(values)
        if type(values) is np.ndarray and not values.flags.writeable:
            self._fixed = values, best
        return best

    def _largest(self, values: Array) -> Array:
        raise NotImplementedError

    def changed_if(self, condition: Array, state: State, change: Callable[[], State]) -> State:
        return change() if condition else state


class OneRun(_NumPyBackend):
    """The backend of a single run.

    It returns Python numbers where it can, as they are much faster than NumPy's scalars.
    """

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.random(shape or None)

    def normal(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_normal(shape or None)

    def exponential(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_exponential(shape or None)

    def gamma(self, a: Array, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_gamma(a, shape or None)

    def beta(self, a: Array, b: Array, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.beta(a, b, shape or None)

    def poisson(self, mean: Array, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.poisson(mean, shape or None)

    def integer(self, high: int) -> Array:
        return int(self.uniform() * high)

    def words(self, count: int) -> Sequence[Array]:
        return tuple(self.generator.integers(2**30, size=count).tolist())

    def pick(self, values: Array, index: Array) -> Array:
        return values.item(index) if type(values) is np.ndarray else values[index]

    def _largest(self, values: Array) -> Array:
        return values.item(values.argmax()) if type(values) is np.ndarray else max(values)

    def dot(self, rows: Array, vector: Array) -> Array:
        return rows @ vector

    def one_hot(self, index: Array, size: int) -> Array:
        flags = np.zeros(size, np.int64)
        flags[index] = 1
        return flags


class ManyRuns(_NumPyBackend):
    """The backend of many runs at once. Every draw has the runs as its first axis."""

    def __init__(self, generator: "np.random.Generator | SeparateGenerators", runs: int) -> None:
        self.generator = generator
        self.runs = np.arange(runs)

    @functools.cached_property
    def single_runs(self) -> list[OneRun]:
        shared: Any = [self.generator] * len(self.runs)
        return list(map(OneRun, getattr(self.generator, "generators", shared)))

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.random(size=(len(self.runs), *shape))

    def normal(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_normal(size=(len(self.runs), *shape))

    def exponential(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_exponential(size=(len(self.runs), *shape))

    def gamma(self, a: Array, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_gamma(a, size=(len(self.runs), *shape))

    def beta(self, a: Array, b: Array, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.beta(a, b, size=(len(self.runs), *shape))

    def poisson(self, mean: Array, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.poisson(mean, size=(len(self.runs), *shape))

    def integer(self, high: int) -> Array:
        return (self.uniform() * high).astype(np.intp)

    def words(self, count: int) -> Sequence[Array]:
        words = self.generator.integers(2**30, size=(len(self.runs), count))
        return tuple(np.ascontiguousarray(words.T, np.int32))

    def pick(self, values: Array, index: Array) -> Array:
        return values[index] if values.ndim == 1 else values[self.runs, index]

    def _largest(self, values: Array) -> Array:
        return self.pick(values, values.argmax(axis=-1))  # faster than max over short rows

    def dot(self, rows: Array, vector: Array) -> Array:
        return np.einsum("...ij,...j->...i", rows, vector)

    def one_hot(self, index: Array, size: int) -> Array:
        flags = np.zeros((len(self.runs), size), np.int64)
        flags[self.runs, index] = 1
        return flags


def first_state(problem: Any, backend: OneRun | ManyRuns) -> State:
    """An array that no step replaces is made read-only, so that its maximum is found only once."""
    state = problem.start(backend)
    return read_only(state) if type(state) is np.ndarray and keeps_its_state(problem) else state


def means_of(problem: Problem, state: State, time: int) -> np.ndarray:
    """One run's means at the coming step, or else at the last. Its own draws stay the same."""
    spare = OneRun(np.random.default_rng(0))
    return np.array(problem.means(spare, state, min(time, problem.horizon - 1)), np.float64)


class SeparateGenerators:
    """A generator for `ManyRuns` that gives each run the numbers that `OneRun` would draw."""

    def __init__(self, seeds: Sequence[int | None]) -> None:
        self.generators = [np.random.default_rng(seed) for seed in seeds]

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)

        def draw(*parameters: Any, size: tuple[int, ...]) -> np.ndarray:
            by_run = (np.broadcast_to(parameter, size) for parameter in parameters)
            runs = zip(self.generators, *by_run, strict=True)
            return np.array([getattr(each, method)(*own, size=size[1:]) for each, *own in runs])

        return draw


class RunByRun:
    """Plays many runs one by one, for a problem whose methods cannot take arrays of runs."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def start(self, backend: ManyRuns) -> list[State]:
        return [self._problem.start(each) for each in backend.single_runs]

    def observation(self, states: list[State]) -> Array:
        observations = [self._problem.observation(state) for state in states]
        return np.reshape(observations, (-1, *self._problem.obs_shape))

    def available(self, states: list[State], time: int) -> Array:
        return np.array([mask_of(self._problem, np, state, time) for state in states])

    def step(
        self, backend: ManyRuns, states: list[State], time: int, arms: Array
    ) -> tuple[Any, ...]:
        runs = zip(backend.single_runs, states, arms.tolist(), strict=True)
        steps = [self._problem.step(each, state, time, arm) for each, state, arm in runs]
        after, rewards, regret = zip(*steps, strict=True)
        return after, np.array(rewards), np.array(regret)


def for_many_runs(problem: Problem) -> Problem | RunByRun:
    """Return the problem if it works on arrays of runs, and else wrap it in `RunByRun`.

    A short trial decides: the arrays must give the same results as single runs do.
    """
    runs = next(n for n in (2, 3, 5, 7) if n not in (problem.num_arms, *problem.obs_shape[-2:]))

    def trial(dynamics: Any) -> list[np.ndarray]:
        backend, seen = ManyRuns(SeparateGenerators(range(runs)), runs), []
        state = dynamics.start(backend)
        for time in range(min(4, problem.horizon)):
            arms = (np.arange(runs) + time) % problem.num_arms
            obs = np.broadcast_to(dynamics.observation(state), (runs, *problem.obs_shape))
            masks = np.broadcast_to(mask_of(dynamics, np, state, time), (runs, problem.num_arms))
            state, rewards, regret = dynamics.step(backend, state, time, arms)
            seen.append(np.column_stack([obs.reshape(runs, -1), masks, rewards, regret]))
        return seen

    expected = trial(RunByRun(problem))
    try:
        agrees = np.allclose(trial(problem), expected, equal_nan=True)
    except (ValueError, TypeError, IndexError, AttributeError):
        agrees = False
    return problem if agrees else RunByRun(problem)
