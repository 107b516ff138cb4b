"""Sharing a Python agent's runs among processes."""

import contextlib
import os
import pickle
import sys
import warnings
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, wait
from pathlib import Path

import gymnasium as gym
import loky
import numpy as np

from bandit_agents.checks.shared_state import global_random_state
from bandit_agents.errors import AgentError
from bandit_envs.problems import PROBLEMS
from bandit_envs.simulation.engine import parcels
from bandit_envs.simulation.engine.progress import Report
from bandit_envs.simulation.engine.python_agents import PythonJob
from bandit_envs.simulation.engine.tally import Tally

_RUNS_HERE = 2  # the checks that compare one run with the next need them in one process
_TASKS_PER_WORKER = 8
_IDLE_SECONDS = 60  # for which workers wait for another call


class _SharesAGenerator(Exception):
    """Raised when runs share a random generator, whose copies in the workers would repeat draws."""


def play(job: PythonJob, tally: Tally, report: Report, workers: int) -> Generator[None, None, None]:
    """Do what ``job.play`` does. This process plays the first runs, and the workers the rest."""
    rest, parcel = range(_RUNS_HERE, tally.runs), _parcel(job, tally.name)
    parts = np.array_split(rest, workers * _TASKS_PER_WORKER)
    spans = [range(part[0], part[-1] + 1) for part in parts if len(part)]
    pool = loky.get_reusable_executor(workers, timeout=_IDLE_SECONDS)
    details = tally.name, tally.checkpoints, tally.arms
    tasks = {pool.submit(_work, parcel, runs, *details): runs for runs in spans}
    try:
        yield from job.play(range(min(_RUNS_HERE, tally.runs)), tally, report)
        while tasks:  # with a time-out, since Windows cannot interrupt an endless wait
            for task in wait(tasks, timeout=0.5, return_when="FIRST_COMPLETED").done:
                tally.fill(tasks[task], task.result())
                report(len(tasks.pop(task)) * job.horizon)
    except _SharesAGenerator:
        wait(tasks)  # each stops at such a run. Other agents may have work in the same pool
        tasks.clear()
        warnings.warn(
            f"{tally.name} is played in one process, because its runs or its environment draw from "
            "a random generator that they share. Draw from the rng that __init__ receives.",
            stacklevel=3,
        )
        others = Tally(tally.name, tally.checkpoints, len(rest), tally.arms)
        yield from job.play(rest, others, report)
        tally.fill(rest, others)
    except BrokenExecutor as error:
        raise AgentError(
            f"{tally.name}: a worker process died. To see why, leave out workers=."
        ) from error
    finally:
        if tasks:  # after an error or Ctrl-C
            pool.shutdown(kill_workers=True)


def _parcel(job: PythonJob, name: str) -> bytes:
    """Pickle the job, with the registered ids, folder and output setting that a worker needs."""
    ids = ({}, {}) if job.problem else (dict(gym.registry), dict(PROBLEMS))
    try:
        return parcels.pack((job, ids, Path.cwd(), sys.stdout is sys.stderr))
    except Exception as error:
        raise AgentError(
            f"{name}, or the environment, cannot be sent to another process: {error}. Such an "
            "object must not be a global of your code, or else leave out workers=."
        ) from error


def _work(parcel: bytes, runs: range, name: str, checkpoints: np.ndarray, arms: int) -> Tally:
    (job, (env_specs, problems), folder, prints_aside), generators = pickle.loads(parcel)
    gym.registry.update(env_specs)
    PROBLEMS.update(problems)
    os.chdir(folder)
    tally = Tally(name, checkpoints, len(runs), arms)
    before = pickle.dumps(generators), global_random_state()
    with contextlib.redirect_stdout(sys.stderr if prints_aside else sys.stdout):
        for played, _ in enumerate(job.play(runs, tally), 1):
            if played in (1, len(runs)) and before != (
                pickle.dumps(generators),
                global_random_state(),
            ):
                raise _SharesAGenerator
    return tally
