"""What a problem is. Each is written once, and runs on NumPy (one run or many) and on JAX."""

import copy
import dataclasses
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np

#: A Python number, or a NumPy or JAX array. In a vector env, the first axis is the runs.
Array: TypeAlias = Any
#: What a problem remembers within an episode: None, an array or a tuple of arrays.
State: TypeAlias = Any


class Backend(Protocol):
    """Random draws, and the few array operations that NumPy and JAX spell differently."""

    def uniform(self, shape: tuple[int, ...] = ()) -> Array: ...
    def normal(self, shape: tuple[int, ...] = ()) -> Array: ...
    def beta(self, a: Array, b: Array, shape: tuple[int, ...]) -> Array: ...

    def integer(self, high: int) -> Array:
        """An integer from 0 to ``high - 1``."""

    def words(self, count: int) -> Sequence[Array]:
        """``count`` random integers below 2**30."""

    def pick(self, values: Array, index: Array) -> Array:
        """Each run's ``values[index]``, along the last axis."""

    def largest(self, values: Array) -> Array:
        """Each run's maximum, along the last axis."""

    def one_hot(self, index: Array, size: int) -> Array:
        """Integers that are 1 at each run's index and 0 elsewhere."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """A bandit. A subclass adds its fields and ``means``.

    Its options are its fields, or the parameters of its class method ``create`` if it has one.
    Fields that hold NumPy arrays are the *parameters*: JAX traces them, so new values need no
    new compilation. All other fields must be hashable. Methods are pure, and ``time`` counts
    the pulls made so far.

    ``self_contained = True`` promises that the methods read nothing but their arguments and the
    fields, names aside. ``compare`` then reuses a compiled program without tracing the problem
    again. The promise is not inherited, since a subclass may break it.
    """

    labels: tuple[str, ...]
    horizon: int
    longest_horizon: int | None = None  # where the data runs out
    env_id: str = ""  # the id that it was made from
    origin: str = ""  # where the numbers come from, for titles
    report: str = ""  # one line on what was read from the user's data

    obs_shape: tuple[int, ...] = (1,)
    obs_range: tuple[float, float] = (0.0, 1.0)
    reward_range: tuple[float, float] = (0.0, 1.0)
    contextual: bool = False  # whether the best arm depends on the observation
    changing: bool = False  # whether the best arm moves over time

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # A parent's fixed means say nothing of a subclass that pays in another way.
        deciding = {"start", "means", "advance", "step", "fixed_means"}
        if "fixed_means" not in next(
            vars(base) for base in cls.__mro__ if deciding & vars(base).keys()
        ):
            cls.fixed_means = Problem.fixed_means  # type: ignore[method-assign]
        # A dataclass would ignore `horizon = 50`, which has no annotation.
        unannotated = {f.name: f.type for f in dataclasses.fields(cls) if f.name in vars(cls)}
        cls.__annotations__ = unannotated | inspect.get_annotations(cls)

    def start(self, backend: Backend) -> State:
        """The state at the start of an episode."""
        return None

    def observation(self, state: State) -> Array:
        """What the agent sees before a pull."""
        return _NO_CONTEXT

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        """Each arm's expected reward at this step."""
        raise NotImplementedError

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        """A click with the arm's mean as its probability.

        One draw serves every arm, so agents with the same seed meet the same visitor.
        """
        return backend.uniform() < backend.pick(self.means(backend, state, time), arm)

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        """The state for the next step."""
        return state

    def step(
        self, backend: Backend, state: State, time: Array, arm: Array
    ) -> tuple[State, Array, Array]:
        """Pull an arm: the next state, the reward and the regret."""
        means = self.means(backend, state, time)
        regret = backend.largest(means) - backend.pick(means, arm)
        reward = self.reward(backend, state, time, arm)
        return self.advance(backend, state, time, arm), reward, regret

    @property
    def num_arms(self) -> int:
        return len(self.labels)

    @property
    def fixed_means(self) -> np.ndarray | None:
        """The arms' means, if they are the same at every step of every episode.

        A problem that gives them gets a faster ``compare``, which counts regret from the pulls.
        """
        return None

    @property
    def bernoulli_rates(self) -> np.ndarray | None:
        """The fixed means, if every pull is an independent click."""
        return self.fixed_means if type(self).reward is Problem.reward else None

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @property
    def structure(self) -> tuple[Any, ...]:
        """All that the compiled dynamics depend on: neither names nor parameters' values."""
        fields = vars(self) | {name: value.shape for name, value in self.parameters.items()}
        names = {"labels": self.num_arms, "env_id": "", "origin": "", "report": ""}
        return type(self), *(fields | names).items()

    def replace(self, **fields: Any) -> Self:
        """A copy with other fields. They may be traced values, so nothing checks them."""
        problem = copy.copy(self)
        vars(problem).update(fields)
        return problem

    def __deepcopy__(self, memo: Any) -> Self:
        """A problem never changes, so the copies of an env can share its table."""
        return self


def says_self_contained(value: object) -> bool:
    """Its own class must say so: a subclass may do anything."""
    return vars(type(value)).get("self_contained", False)


def name_of(problem: Problem) -> str:
    return problem.env_id or type(problem).__name__


_NO_CONTEXT = np.ones(1, np.float32)
