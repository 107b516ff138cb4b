"""The NumPy back ends: one for a single run, and one for many runs at once."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_envs.problems.base import Array


class OneRun:
    """Returns Python numbers where it can, as they are much faster than NumPy's scalars."""

    def __init__(self, generator: np.random.Generator) -> None:
        self.generator = generator

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.random(shape or None)

    def normal(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_normal(shape or None)

    def beta(self, a: Array, b: Array, shape: tuple[int, ...]) -> Array:
        return self.generator.beta(a, b, shape)

    def integer(self, high: int) -> Array:
        return int(self.uniform() * high)

    def words(self, count: int) -> Sequence[Array]:
        return tuple(self.generator.integers(2**30, size=count).tolist())

    def pick(self, values: Array, index: Array) -> Array:
        return values.item(index)

    def largest(self, values: Array) -> Array:
        return values.item(values.argmax())

    def one_hot(self, index: Array, size: int) -> Array:
        flags = np.zeros(size, np.int64)
        flags[index] = 1
        return flags


class ManyRuns:
    """Every draw has the runs as its first axis."""

    def __init__(self, generator: "np.random.Generator | SeparateGenerators", runs: int) -> None:
        self.generator = generator
        self.runs = np.arange(runs)

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.random(size=(len(self.runs), *shape))

    def normal(self, shape: tuple[int, ...] = ()) -> Array:
        return self.generator.standard_normal(size=(len(self.runs), *shape))

    def beta(self, a: Array, b: Array, shape: tuple[int, ...]) -> Array:
        return self.generator.beta(a, b, size=(len(self.runs), *shape))

    def integer(self, high: int) -> Array:
        return (self.uniform() * high).astype(np.intp)

    def words(self, count: int) -> Sequence[Array]:
        words = self.generator.integers(2**30, size=(len(self.runs), count))
        return tuple(np.ascontiguousarray(words.T, np.int32))

    def pick(self, values: Array, index: Array) -> Array:
        return values[index] if values.ndim == 1 else values[self.runs, index]

    def largest(self, values: Array) -> Array:
        return self.pick(values, values.argmax(axis=-1))  # faster than max over short rows

    def one_hot(self, index: Array, size: int) -> Array:
        flags = np.zeros((len(self.runs), size), np.int64)
        flags[self.runs, index] = 1
        return flags


class SeparateGenerators:
    """Stands in for the generator of `ManyRuns`, and gives each run what `OneRun` would draw."""

    def __init__(self, seeds: Sequence[int | None]) -> None:
        self._generators = [np.random.default_rng(seed) for seed in seeds]

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)

        def draw(*arguments: Any, size: tuple[int, ...]) -> np.ndarray:
            draws = (getattr(each, method)(*arguments, size=size[1:]) for each in self._generators)
            return np.array(list(draws))

        return draw
