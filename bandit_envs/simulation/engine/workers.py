"""Sharing a Python agent's runs among processes, with the results that one process would give.

Each call starts new workers, and sends them the user's code as it is now. Two checks follow: no run
may change the data that runs share, and a few runs must come out the same here and in a worker.
"""

import contextlib
import functools
import io
import os
import pickle
import sys
import warnings
import zlib
from collections.abc import Generator
from concurrent.futures import BrokenExecutor, Future, wait
from pathlib import Path
from typing import Any

import gymnasium as gym
import loky
import numpy as np
import psutil

from bandit_agents.checks.shared_state import global_random_state
from bandit_agents.checks.snapshots import CodePickler, Snapshot, is_users_module
from bandit_agents.errors import AgentError
from bandit_envs.problems import PROBLEMS
from bandit_envs.simulation.engine.progress import Report
from bandit_envs.simulation.engine.python_agents import PythonJob
from bandit_envs.simulation.engine.tally import Tally

_TASKS_PER_WORKER = 8
_CACHED_FUNCTION: Any = type(functools.cache(len))
_CHANGES_SHARED_DATA = (
    "its runs or its environment change something that all runs share, such as a random "
    "generator, a counter or a log. Keep data on self, and draw from the rng that __init__ gets."
)
_COMES_OUT_DIFFERENTLY = (
    "a run came out differently in a worker. Draw only from the rng that __init__ receives."
)


class _NeedsOneProcess(Exception):
    """Raised, with the reason, when workers would not give the results of one process."""


def play(job: PythonJob, tally: Tally, report: Report, workers: int) -> Generator[None, None, None]:
    """Do what ``job.play`` does. This process plays the first runs, and the workers the rest."""
    size = max(1, tally.runs // (workers * _TASKS_PER_WORKER))
    compared = range(1, tally.runs)[:size]  # these are played both here and in a worker
    rest = range(1 + size, tally.runs)
    if not rest:
        yield from job.play(range(tally.runs), tally, report)
        return

    with contextlib.closing(job.play(range(rest.start), tally, report)) as runs_here:
        yield next(runs_here)  # so a broken agent fails before any worker starts
        parcel = _parcel(job, tally.name)
        spans = [compared, *(rest[first : first + size] for first in range(0, len(rest), size))]
        pool = loky.ProcessPoolExecutor(min(workers, len(spans)))
        try:
            details = tally.name, tally.checkpoints, tally.arms, tally.asks_for_arm
            tasks = [pool.submit(_work, parcel, sys.path, runs, *details) for runs in spans]
            yield from runs_here
            if not _have_same_runs(tally, compared, _result(tasks[0])[0]):
                raise _NeedsOneProcess(_COMES_OUT_DIFFERENTLY)
            output = []
            for runs, task in zip(spans[1:], tasks[1:], strict=True):
                part, printed = _result(task)
                tally.fill(runs, part)
                output.append(printed)
                report(len(runs) * job.horizon)
            print(*output, sep="", end="")
            return
        except _NeedsOneProcess as reason:
            warnings.warn(f"{tally.name} is played in one process, because {reason}", stacklevel=3)
        except BrokenExecutor as error:
            raise AgentError(
                f"{tally.name}: a worker process died. To see why, leave out workers=."
            ) from error
        finally:
            pool.shutdown(kill_workers=True)

    others = Tally(tally.name, tally.checkpoints, len(rest), tally.arms, None, tally.asks_for_arm)
    yield from job.play(rest, others, report)
    tally.fill(rest, others)


def _result(task: Future[tuple[Tally, str]]) -> tuple[Tally, str]:
    while not task.done():
        wait([task], timeout=0.5)  # Windows cannot interrupt an endless wait
    return task.result()


def _have_same_runs(tally: Tally, runs: range, part: Tally) -> bool:
    """Whether ``part``, a tally of only these runs, agrees with the tally of all."""
    here, there = tally.results(visitors=""), part.results(visitors="")
    return all(
        np.array_equal(getattr(here, field)[runs], getattr(there, field))
        for field in ("pulls", "reward", "total_reward", "regret")
        if getattr(here, field) is not None
    )


def _work(
    parcel: bytes,
    path: list[str],
    runs: range,
    name: str,
    checkpoints: np.ndarray,
    arms: int,
    asks_for_arm: bool,
) -> tuple[Tally, str]:
    """Play the runs in a worker. Return their tally, and what they printed."""
    sys.path[:] = path  # loky would read "" as the folder in which Python was started
    job, env_specs, problems = received = pickle.loads(parcel)
    gym.registry.update(env_specs)
    PROBLEMS.update(problems)
    tally = Tally(name, checkpoints, len(runs), arms, None, asks_for_arm)
    before = Snapshot(received)
    left_out, modules = _state_left_out(before), set(sys.modules)
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for _ in job.play(runs, tally, None):
            pass
    after = Snapshot(received)
    if not after.matches(before) or _state_left_out(after) != left_out:
        raise _NeedsOneProcess(_CHANGES_SHARED_DATA)
    _require_unchanged_files(sys.modules.keys() - modules)
    return tally, printed.getvalue()


def _state_left_out(snapshot: Snapshot) -> bytes:
    """What `Snapshot.matches` does not compare."""
    checksums = [zlib.crc32(array.tobytes()) for array in snapshot.large_arrays]
    return pickle.dumps((snapshot.generators, checksums)) + global_random_state()


def _require_unchanged_files(imported: set[str]) -> None:
    """A worker reads these modules from disk, where the user's Python may hold older code."""
    python_started = psutil.Process(os.getppid()).create_time()
    for module in filter(is_users_module, map(sys.modules.get, imported)):
        if (file := Path(vars(module)["__file__"])).stat().st_mtime > python_started:
            raise _NeedsOneProcess(
                f"{file.name} is imported during the runs, and has changed since Python started. "
                "Import it at the top of your code, or start Python again."
            )


def _parcel(job: PythonJob, name: str) -> bytes:
    """Pickle the job, with the registered ids that a worker needs."""
    ids = ({}, {}) if job.problem else (dict(gym.registry), dict(PROBLEMS))
    try:
        _ParcelPickler(file := io.BytesIO()).dump((job, *ids))
    except Exception as error:
        raise AgentError(
            f"{name}, or the environment, cannot be sent to another process: {error}. Such an "
            "object must not be a global of your code, or else leave out workers=."
        ) from error
    return file.getvalue()


class _ParcelPickler(CodePickler):
    """Sends the code of the user's cached functions too, and not just their names."""

    def reducer_override(self, value: Any) -> Any:
        if type(value) is _CACHED_FUNCTION:
            module = sys.modules.get(value.__module__)
            if value.__module__ == "__main__" or module is None or is_users_module(module):
                return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)
