"""A faster loop for Python agents, on problems where no pull changes what comes later.

On such a problem, every arm's reward can be drawn for many steps in advance. The problem's own
``step`` is given an array of times, and treats each as a separate run. The draws are the same as
those of the Gymnasium env.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium.utils import seeding

from bandit_agents.running.loop import LONGEST_BLOCK, Player, Steps
from bandit_envs.backends.on_numpy import ManyRuns, OneRun
from bandit_envs.problems.base import Problem, State, says_self_contained

_MOST_ARMS = 32  # with more, drawing for them all takes longer than a step of the env
_FEWEST_STEPS = 50  # a table has more steps than arms, so that the two axes cannot be confused


def is_possible(problem: Problem) -> bool:
    """Whether rewards can be drawn ahead: there is no context, and a trial matches single steps."""
    has_context = type(problem).observation is not Problem.observation
    if has_context or problem.num_arms > _MOST_ARMS or not says_self_contained(problem):
        return False
    times = np.linspace(0, problem.horizon - 1, _FEWEST_STEPS).astype(int)
    state, arms = problem.start(OneRun(np.random.default_rng(0))), np.arange(len(times))
    generator: Any = _CountingGenerator(1)
    arms, backend = arms % problem.num_arms, OneRun(generator)
    pulls = zip(times.tolist(), arms.tolist(), strict=True)
    states, *expected = zip(*(problem.step(backend, state, *pull) for pull in pulls), strict=True)
    if any(after is not state for after in states) or generator.draws not in (0, len(times)):
        return False  # two draws a step would come in another order
    try:
        tables = _tables(problem, state, np.random.default_rng(1), times)
    except (ValueError, TypeError, IndexError, AttributeError):
        return False
    return np.array_equal(tables[:, arms, np.arange(len(times))], expected)


def play(agent: Player, problem: Problem, seed: int) -> Iterator[Steps]:
    """Yield the same steps as `bandit_agents.running.loop.play` would on the Gymnasium env."""
    generator, act, update = seeding.np_random(seed)[0], agent.act, agent.update
    state = problem.start(OneRun(generator))
    for first in range(0, problem.horizon, LONGEST_BLOCK):
        steps = min(LONGEST_BLOCK, problem.horizon - first)
        times = np.minimum(first + np.arange(max(steps, _FEWEST_STEPS)), problem.horizon - 1)
        tables, arms = _tables(problem, state, generator, times), []
        rewards = [row.data for row in tables[0]]  # a memoryview gives Python floats
        for step, obs in enumerate(np.ones((steps, 1), np.float32)):
            arm = act(obs)
            update(obs, arm, rewards[arm][step])
            arms.append(arm)
        chosen = np.array(arms)[:, None]
        yield Steps(chosen, *tables[:, chosen, np.arange(steps)[:, None]])


def _tables(
    problem: Problem, state: State, generator: np.random.Generator, times: np.ndarray
) -> np.ndarray:
    """The rewards and the regret: [2, arms, steps]. Every arm meets the same draws."""
    tables, before = np.empty((2, problem.num_arms, len(times))), generator.bit_generator.state
    backend = ManyRuns(generator, len(times))
    for arm in range(problem.num_arms):
        generator.bit_generator.state = before
        _, tables[0, arm], tables[1, arm] = problem.step(
            backend, state, times, np.full_like(times, arm)
        )
    return tables


class _CountingGenerator:
    def __init__(self, seed: int) -> None:
        self._generator, self.draws = np.random.default_rng(seed), 0

    def __getattr__(self, method: str) -> Any:
        self.draws += 1
        return getattr(self._generator, method)
