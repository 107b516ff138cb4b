"""The base class of problems. A problem runs on NumPy (one run or many) and on JAX."""

import copy
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, ClassVar, Protocol, Self, TypeAlias

import numpy as np

#: A Python number, or a NumPy or JAX array. In a vector env, the first axis is the runs.
Array: TypeAlias = Any
#: What a problem remembers within an episode: None, an array or a tuple of arrays.
State: TypeAlias = Any


class Backend(Protocol):
    """Random draws, and the array operations that NumPy and JAX spell differently.

    A problem's methods get a backend as an argument. By using it, the same code runs on NumPy and
    on JAX. Shapes are those of one run: a vector env adds a first axis for the runs.

    If ``shape`` is left out, a draw is a single number, or has the shape of its parameters.
    """

    @property
    def xp(self) -> Any:
        """``numpy`` or ``jax.numpy``, for functions such as ``xp.exp`` and ``xp.where``."""

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        """Draw from [0, 1)."""

    def normal(self, shape: tuple[int, ...] = ()) -> Array:
        """Draw from N(0, 1)."""

    def exponential(self, shape: tuple[int, ...] = ()) -> Array:
        """Draw from the exponential distribution with mean 1. Multiply it for another mean."""

    def gamma(self, a: Array, shape: tuple[int, ...] = ()) -> Array:
        """Draw from Gamma(a), whose mean is ``a``. Multiply it for another scale."""

    def beta(self, a: Array, b: Array, shape: tuple[int, ...] = ()) -> Array:
        """Draw from Beta(a, b)."""

    def poisson(self, mean: Array, shape: tuple[int, ...] = ()) -> Array:
        """Draw a count from the Poisson distribution with this mean."""

    def integer(self, high: int) -> Array:
        """Draw an integer from 0 to ``high - 1``, each with the same probability."""

    def words(self, count: int) -> Sequence[Array]:
        """Draw ``count`` random integers below ``2**30``."""

    def pick(self, values: Array, index: Array) -> Array:
        """Return ``values[index]`` for each run, indexing the last axis."""

    def largest(self, values: Array) -> Array:
        """Return the maximum of ``values`` for each run, over the last axis."""

    def dot(self, rows: Array, vector: Array) -> Array:
        """Return ``rows @ vector`` for each run."""

    def one_hot(self, index: Array, size: int) -> Array:
        """Return ``size`` integers for each run: 1 at ``index``, and 0 elsewhere."""

    def changed_if(self, condition: Array, state: State, change: Callable[[], State]) -> State:
        """Return ``change()`` if a condition on the options holds, and else ``state``.

        Unlike ``xp.where``, it skips the work of ``change`` when that is not needed.
        """


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """A bandit problem. To write your own, subclass this, add fields, and define ``means``.

    The options that ``gym.make`` accepts are the problem's fields. If the class has a class method
    ``create``, they are the parameters of that method instead.

    Fields that hold NumPy arrays are the *parameters*. JAX traces them, so new values need no new
    compilation. All other fields must be hashable. Methods must be pure: they return new values,
    and change nothing in place.

    Args:
        labels: a name for each arm.
        horizon: the number of steps in an episode.
        longest_horizon: the number of steps after which the data runs out, or None for no limit.
        env_id: the id that the problem was made from.
        origin: where the numbers come from, for the titles of plots and tables.
        report: one line that says what was read from the user's data.
        obs_shape: the shape of an observation.
        obs_range: the lowest and the highest value in an observation.
        reward_range: the lowest and the highest reward.
        contextual: whether the best arm depends on the observation.
        changing: whether the best arm changes over time.
    """

    labels: tuple[str, ...]
    horizon: int
    longest_horizon: int | None = None
    env_id: str = ""
    origin: str = ""
    report: str = ""

    obs_shape: tuple[int, ...] = (1,)
    obs_range: tuple[float, float] = (0.0, 1.0)
    reward_range: tuple[float, float] = (0.0, 1.0)
    contextual: bool = False
    changing: bool = False

    #: Whether the rewards are one fixed sequence, and regret is against its best single arm.
    adversarial: ClassVar[bool] = False
    #: Whether the class defines ``available``. It is set for you.
    has_mask: ClassVar[bool] = False
    #: The fields that only name things for a reader, and have no effect on a run.
    for_display: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # A subclass that changes how the arms pay must not inherit its parent's fixed means.
        deciding = {"start", "means", "advance", "step", "fixed_means"}
        cls.has_mask = callable(cls.available) and cls.available is not Problem.available
        if cls.has_mask or "fixed_means" not in next(
            vars(base) for base in cls.__mro__ if deciding & vars(base).keys()
        ):
            cls.fixed_means = Problem.fixed_means  # type: ignore[method-assign]
        # A dataclass would ignore `horizon = 50`, which has no annotation.
        unannotated = {f.name: f.type for f in dataclasses.fields(cls) if f.name in vars(cls)}
        cls.__annotations__ = unannotated | inspect.get_annotations(cls)

    def start(self, backend: Backend) -> State:
        """Return the state at the start of an episode. By default it is None.

        Args:
            backend: the source of random draws and array operations.
        """
        return None

    def observation(self, state: State) -> Array:
        """Return what the agent sees before a pull. By default it is the constant ``[1.0]``.

        Args:
            state: the problem's current state.
        """
        return _NO_CONTEXT

    def observation_name(self, obs: np.ndarray) -> str:
        """Return words for an observation, which ``watch`` shows. By default it shows the numbers.

        Args:
            obs: what the agent saw at one step.
        """
        return ""

    def available(self, state: State, time: Array) -> Array | None:
        """Return a true or a false for each arm, if only some may be pulled at this step.

        Regret is then against the best available arm, and any other arm pays 0.

        Args:
            state: the problem's current state.
            time: the number of pulls made so far.
        """
        return None

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        """Return each arm's expected reward at this step. Every problem must define this.

        Args:
            backend: the source of random draws and array operations.
            state: the problem's current state.
            time: the number of pulls made so far.
        """
        raise NotImplementedError

    def reward(self, backend: Backend, state: State, time: Array, arm: Array) -> Array:
        """Draw the reward of a pull. By default it is a click, with the arm's mean as its chance.

        The random number that is drawn does not depend on the arm, so agents with the same seed
        meet the same visitor.

        Args:
            backend: the source of random draws and array operations.
            state: the problem's current state.
            time: the number of pulls made so far.
            arm: the arm that is pulled, counted from 0.
        """
        return backend.uniform() < backend.pick(self.means(backend, state, time), arm)

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        """Return the state for the next step. By default the state does not change.

        Args:
            backend: the source of random draws and array operations.
            state: the problem's current state.
            time: the number of pulls made so far.
            arm: the arm that is pulled, counted from 0.
        """
        return state

    def step(
        self, backend: Backend, state: State, time: Array, arm: Array
    ) -> tuple[State, Array, Array]:
        """Pull an arm, with ``means``, ``reward`` and ``advance``.

        Args:
            backend: the source of random draws and array operations.
            state: the problem's current state.
            time: the number of pulls made so far.
            arm: the arm that is pulled, counted from 0.

        Returns:
            The next state, the reward, and the regret (the best mean minus the pulled arm's mean).
        """
        means = self.means(backend, state, time)
        best, mean = backend.largest(means), backend.pick(means, arm)
        if type(self).reward is Problem.reward:
            reward = backend.uniform() < mean
            if not is_built_in(self):  # ours check their rates when they are made
                best, mean = _as_chance(best), _as_chance(mean)
        else:
            reward = self.reward(backend, state, time, arm)
        if self.has_mask:
            available = mask_of(self, backend.xp, state, time)
            best = backend.largest(backend.xp.where(available, means, -np.inf))
            best = backend.xp.minimum(best, 1) if draws_clicks(self) else best
            reward, mean = (value * backend.pick(available, arm) for value in (reward, mean))
        return self.advance(backend, state, time, arm), reward, best - mean

    @property
    def num_arms(self) -> int:
        """The number of arms, which is the number of labels."""
        return len(self.labels)

    @property
    def fixed_means(self) -> np.ndarray | None:
        """The arms' means if they are the same at every step of every episode, and else None.

        If a problem defines this, ``compare`` is faster: it computes the regret from the number of
        pulls of each arm.
        """
        return None

    @property
    def pulls_matter(self) -> bool | None:
        """Whether the pulled arm changes later rates, as when an ad wears out.

        If so, agents are ranked by their reward. With None, a short trial decides.
        """
        return None

    @property
    def order_matters(self) -> bool:
        """Whether an agent may know the arms by number, so that a check cannot shuffle them."""
        return self.adversarial

    @property
    def arm_grid(self) -> tuple[Sequence[str], Sequence[str]] | None:
        """If the arms fill a table row by row, the names of its rows and of its columns."""
        return None

    @property
    def bernoulli_rates(self) -> np.ndarray | None:
        """The fixed means if every reward is an independent Bernoulli draw, and else None."""
        return self.fixed_means if type(self).reward is Problem.reward else None

    @property
    def parameters(self) -> dict[str, np.ndarray]:
        """The fields that hold NumPy arrays, by name."""
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def gymnax_params(self) -> dict[str, Any]:
        """What the params of a gymnax env hold. By default, the problem's own arrays and numbers.

        A problem that stores an option in another form gives it here as the user knows it, and
        leaves out the fields that `derived_fields` works out.
        """
        inherited = {field.name for field in dataclasses.fields(Problem)}
        return self.parameters | {
            name: value
            for name, value in vars(self).items()
            if name not in inherited and isinstance(value, Real) and not isinstance(value, bool)
        }

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        """The fields that follow from a gymnax env's params. They are worked out at each reset.

        Args:
            xp: ``jax.numpy``.
            params: the env's params, which have the entries of `gymnax_params` as attributes.
        """
        return {}

    @property
    def structure(self) -> tuple[Any, ...]:
        """Everything that a compiled program depends on. Names and array values are left out."""
        fields = vars(self) | {name: value.shape for name, value in self.parameters.items()}
        names = {"labels": self.num_arms, "env_id": "", "origin": "", "report": ""}
        kept = (each for each in (fields | names).items() if each[0] not in self.for_display)
        return type(self), *kept

    def replace(self, **fields: Any) -> Self:
        """Return a copy of the problem with some fields changed.

        Args:
            **fields: the new values. They are not checked, because JAX may be tracing them.
        """
        problem = copy.copy(self)
        vars(problem).update(fields)
        return problem

    def __deepcopy__(self, memo: Any) -> Self:
        """A problem never changes, so the copies of an env can share its table."""
        return self


def is_built_in(value: object) -> bool:
    """Whether a problem or an env is of our own class, so that its fields tell all that it does.

    A user's code may read a global that has changed since, so it has to be traced again.
    """
    return type(value).__module__.startswith("bandit_envs.")


def mask_of(problem: Problem, xp: Any, state: State, time: Array) -> Array:
    """The available arms as an array of booleans, in NumPy or ``jax.numpy``."""
    available = problem.available(state, time)
    return xp.ones(problem.num_arms, bool) if available is None else xp.asarray(available, bool)


def draws_clicks(problem: Problem) -> bool:
    """Whether the problem keeps the default reward: a click with the arm's mean as its chance."""
    return type(problem).reward is Problem.reward and type(problem).step is Problem.step


def keeps_its_state(problem: Problem) -> bool:
    """Whether the problem has no code that could change its state within an episode."""
    return type(problem).advance is Problem.advance and type(problem).step is Problem.step


def without(values: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in names}


def sigmoid(xp: Any, logits: Array) -> Array:
    """The logistic function, in NumPy or ``jax.numpy``. The limit prevents an overflow."""
    return 1 / (1 + xp.exp(-xp.maximum(logits, -80)))


def read_only(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that ``state *= 0.9`` cannot change a field for later runs."""
    view = array.view()
    view.flags.writeable = False
    return view


def _as_chance(rate: Array) -> Array:
    """Clip it to 0 to 1, since a rate above 1 pays no more than 1 does. ``np.clip`` is slower."""
    return rate - (rate < 0) * rate - (rate > 1) * (rate - 1)


def name_of(problem: Problem) -> str:
    return problem.env_id or type(problem).__name__


_NO_CONTEXT = np.ones(1, np.float32)
