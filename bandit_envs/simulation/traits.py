"""What a short trial shows of a problem: whether its regret can rank agents."""

from typing import Any, NoReturn

import jax
import numpy as np

from bandit_envs.backends.on_numpy import OneRun
from bandit_envs.problems.base import Array, Problem, draws_clicks, is_built_in, keeps_its_state
from bandit_envs.problems.inspection import steps_to_try

_ARMS_TO_TRY = 100


def traits_of(problem: Any) -> dict[str, Any]:
    """The fields of a `Description` that say how a problem behaves. Anything else has none."""
    if not isinstance(problem, Problem):
        return {}
    return {
        "same_visitors": repeats_its_visitors(problem),
        "pulls_matter": pulls_matter(problem),
        "adversarial": problem.adversarial,
    }


def repeats_its_visitors(problem: Problem) -> bool:
    """Whether every run replays the same visitors in the same order.

    That is so if the rewards differ from the means, although the problem draws nothing at random.
    """
    if draws_clicks(problem) or problem.adversarial:
        return False
    backend = OneRun(_NoDraws())  # type: ignore[arg-type]
    try:
        state = problem.start(backend)
        means = np.asarray(problem.means(backend, state, 0))
        arms = np.arange(min(problem.num_arms, _ARMS_TO_TRY))
        return any(problem.step(backend, state, np.int32(0), a)[1] != means[a] for a in arms)
    except _RandomDraw:
        return False


def pulls_matter(problem: Problem) -> bool:
    """Whether the arm that is pulled changes the problem's state, as when an ad wears out.

    The regret of a step then misleads. An agent that wears out the best arm earns little, and yet
    has no regret while that arm stays the best.
    """
    if problem.pulls_matter is not None:
        return problem.pulls_matter
    if keeps_its_state(problem) or problem.fixed_means is not None:
        return False

    def next_state(backend: OneRun, *pull: Any) -> Any:
        if type(problem).step is Problem.step:  # a reward's draws must not shift the later ones
            return problem.advance(backend, *pull)
        return problem.step(backend, *pull)[0]

    state = problem.start(OneRun(np.random.default_rng(0)))
    for trial, time in enumerate([0] if is_built_in(problem) else steps_to_try(problem)):
        backend = (OneRun, _LowestDraws, _HighestDraws)[trial % 3]
        arms = trial % problem.num_arms, (trial + 1) % problem.num_arms
        state, other = [
            next_state(backend(np.random.default_rng(trial)), state, time, arm) for arm in arms
        ]
        leaves = zip(jax.tree.leaves(state), jax.tree.leaves(other), strict=False)
        if not all(np.asarray(a).tobytes() == np.asarray(b).tobytes() for a, b in leaves):
            return True
    return False


class _RandomDraw(Exception):
    pass


class _NoDraws:
    """A random generator that ends the trial at the first draw."""

    def __getattr__(self, method: str) -> NoReturn:
        raise _RandomDraw


class _LowestDraws(OneRun):
    """The state may change only with an event, such as a click, that is too rare for the trial."""

    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        return np.full(shape, 1e-9)


class _HighestDraws(OneRun):
    def uniform(self, shape: tuple[int, ...] = ()) -> Array:
        return np.full(shape, 1 - 1e-9)
