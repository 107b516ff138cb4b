"""A faster env for Python agents and `watch`, on problems where no pull changes what comes later.

On such a problem, every arm's reward can be drawn for many steps in advance. The problem's own
``step`` is given an array of times, and treats each as a separate run. The draws are the same as
those of single steps.
"""

from collections.abc import Generator
from typing import Any

import numpy as np

from bandit_envs.backends.on_numpy import ManyRuns, OneRun
from bandit_envs.problems.base import Problem, State
from bandit_envs.simulation.engine.host_envs import ProblemOnHost

_MOST_ARMS = 32  # with more, drawing for them all takes longer than a step of the env
_FEWEST_STEPS = 50  # a table has more steps than arms, so that the two axes cannot be confused
_MOST_STEPS = 5_000


class DrawnAhead(ProblemOnHost):
    def reset(self, seed: int) -> np.ndarray:
        obs, steps = super().reset(seed), self._steps()
        next(steps)
        self.step = steps.send  # type: ignore[method-assign,assignment]  # faster than calling a method
        return obs

    def _steps(self) -> Generator[Any, int, None]:
        """For each arm that is sent, yield that step."""
        problem, observation = self._problem, np.array(self._observation())
        arm = yield
        for first in range(0, problem.horizon, _MOST_STEPS):
            steps = min(_MOST_STEPS, problem.horizon - first)
            times = np.minimum(first + np.arange(max(steps, _FEWEST_STEPS)), problem.horizon - 1)
            tables = _tables(problem, self._state, self._backend.generator, times)
            rewards, regret = ([row.data for row in table] for table in tables)  # Python floats
            for step in range(steps):
                arm = yield observation.copy(), rewards[arm][step], regret[arm][step]


def is_possible(problem: Problem) -> bool:
    """Whether the state stays, and a short run drawn ahead equals one of single steps."""
    if problem.num_arms > _MOST_ARMS or problem.has_mask:
        return False
    times = np.linspace(0, problem.horizon - 1, _FEWEST_STEPS).astype(int)
    arms = np.arange(len(times)) % problem.num_arms
    state = problem.start(OneRun(np.random.default_rng(0)))
    singly, ahead = np.random.default_rng(1), np.random.default_rng(1)
    pulls = zip(times.tolist(), arms.tolist(), strict=True)
    steps = [problem.step(OneRun(singly), state, *pull) for pull in pulls]
    if any(after is not state for after, _, _ in steps):
        return False
    try:
        tables = _tables(problem, state, ahead, times)
    except (ValueError, TypeError, IndexError, AttributeError):  # it can only take single steps
        return False
    return np.array_equal(tables[:, arms, np.arange(len(times))].T, [step[1:] for step in steps])


def _tables(
    problem: Problem, state: State, generator: np.random.Generator, times: np.ndarray
) -> np.ndarray:
    """The rewards and the regret: [2, arms, steps]. Every arm meets the same draws."""
    tables, before = np.empty((2, problem.num_arms, len(times))), generator.bit_generator.state
    for arm in range(problem.num_arms):
        generator.bit_generator.state = before
        backend = _OneDraw(generator, len(times))
        _, tables[0, arm], tables[1, arm] = problem.step(
            backend, state, times, np.full_like(times, arm)
        )
    return tables


class _OneDraw(ManyRuns):
    """Refuses a second draw in a step, whose numbers would come in another order."""

    @property
    def generator(self) -> Any:
        if not self._unused:
            raise ValueError("A problem that draws twice in a step cannot be drawn ahead.")
        return self._unused.pop()

    @generator.setter
    def generator(self, generator: Any) -> None:
        self._unused = [generator]
