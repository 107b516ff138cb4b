"""Running JAX agents on a JAX env, with the tuned engine if possible and else the plain one."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax

from bandit_agents._fast.transforms import is_tested
from bandit_agents.errors import AgentError
from bandit_envs.simulation.engine import plain
from bandit_envs.simulation.engine.progress import Tracker
from bandit_envs.simulation.engine.simulation import Simulation
from bandit_envs.simulation.engine.tally import Tally

ENGINES = ("tuned", "plain")

Job = tuple[Simulation, Tally]

_log = logging.getLogger("bandit_envs")


def run_compiled(jobs: Sequence[Job], engine: str, seed: int, tracker: Tracker) -> None:
    left, reason = jobs, None
    if engine == "tuned" and jobs:
        if is_tested():
            left, reason = _run_tuned(jobs, seed, tracker)
        else:
            reason = f"is not tested on JAX {jax.__version__}"
    for simulation, tally in left:
        plain.play(simulation, seed, tally, tracker.report)
    if reason:  # warn last, since a fault in the user's code would stop both engines
        _log.warning("The plain engine, which is slower, was used: the tuned one %s.", reason)


def _run_tuned(jobs: Sequence[Job], seed: int, tracker: Tracker) -> tuple[list[Job], str | None]:
    """Run the jobs on the tuned engine. Return those it could not trace or compile, and why."""
    from bandit_envs.simulation.engine._fast.compiling import worker_count
    from bandit_envs.simulation.engine._fast.runner import Runner

    failures: dict[int, Exception] = {}
    compilations, chunks = [], []

    def attempt(index: int, task: Callable[[], Any]) -> Any:
        try:
            return task()
        except AgentError:
            raise
        except Exception as error:
            failures[index] = error

    def play(index: int, runner: Runner, chunk: Callable[[], None]) -> None:
        for compilation in runner.program.pending():  # this waits if another thread is compiling
            if index not in failures:
                attempt(index, compilation)
        if index not in failures:
            chunk()

    parameters = jax.device_put(jobs[0][0].parameters)  # one copy of its tables for every agent
    for index, (simulation, tally) in enumerate(jobs):
        simulation = simulation._replace(parameters=parameters)
        if runner := attempt(index, partial(Runner, simulation, seed, tally, tracker.report)):
            compilations += [partial(attempt, index, task) for task in runner.program.pending()]
            chunks += [partial(play, index, runner, chunk) for chunk in runner.chunks()]
    tracker.in_parallel([*compilations, *chunks], worker_count())
    if not failures:
        return [], None
    names = ", ".join(jobs[index][1].name for index in failures)
    kind = type(next(iter(failures.values()))).__name__
    return [jobs[index] for index in failures], f"cannot compile {names} ({kind})"
