"""A submission's process, seen from the grader: its limits, its pipes and its end."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path
from typing import Self

import numpy as np
import psutil

from bandit_agents.running.groups import Setting
from bandit_agents.running.python_runs import SharesState
from bandit_envs.grading.assignment import Rules

MOST_OUTPUT = 1_000_000  # bytes that a submission may print
_MOST_MESSAGE = 2_000  # bytes of a message or of output that feedback quotes
_WATCH_SECONDS = 0.05
_PIPE_SECONDS = 2e-4  # allowed for each step on top of the time limit, where runs go one at a time
_MARK = "BANDIT_ENVS_SUBMISSION"  # in the environment, so that all it starts inherits it
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class SubmissionFailed(Exception):
    """The message is for the student."""


class SubmissionProcess:
    """Runs that live in another process, which is sent only observations and rewards."""

    def __init__(self, path: Path, rules: Rules, setting: Setting, stop: threading.Event) -> None:
        self._rules, self._stop, self._setting = rules, stop, setting
        self._first_request = str(path), rules.class_name, rules.form, setting
        self._mark, self._rewards = uuid.uuid4().hex, b""
        self._broken_limit: str | None = None
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self._output = stack.enter_context(tempfile.TemporaryFile("a+b"))
            self._process = subprocess.Popen(
                [sys.executable, "-B", "-P", "-u", str(Path(__file__).with_name("worker.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output,
                cwd=folder,
                env=os.environ | _ONE_THREAD | {_MARK: self._mark, "PYTHONHASHSEED": "0"},
                start_new_session=True,
            )
            self._resources = stack.pop_all()
        self._watchdog = threading.Thread(target=self._watch)
        self._watchdog.start()
        self._send(self._first_request)
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._watchdog.join()
        with self._resources, contextlib.suppress(BrokenPipeError), self._process:
            flooded = self._flood()
        if flooded and exception[0] is None:  # even if it finished before the watchdog looked
            raise SubmissionFailed(flooded)

    def act(self, observations: np.ndarray) -> np.ndarray:
        assert self._process.stdout
        self._send((self._rewards, observations.tobytes()))
        kind, size = self._process.stdout.read(1), 4 * len(observations)
        if kind == b"S" and self._setting.together:
            raise SharesState
        if kind == b"E":
            raise SubmissionFailed(
                self._process.stdout.read(_MOST_MESSAGE).decode(errors="replace")
            )
        if kind == b"A" and len(payload := self._process.stdout.read(size)) == size:
            arms = np.frombuffer(payload, np.uint32)
            if arms.max() < self._setting.spec["num_arms"]:
                return arms
        raise SubmissionFailed(self._why_it_ended())

    def update(self, observations: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        self._rewards = rewards.tobytes()  # they travel with the next observations

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # it has died, and the reply will say why
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _watch(self) -> None:
        """Until it ends, breaks a limit or is not needed. Killing it ends any wait on a pipe."""
        deadline = time.monotonic() + self._rules.time_limit
        if not self._setting.together:
            deadline += _PIPE_SECONDS * self._rules.runs * self._setting.spec["horizon"]
        try:
            while not (self._finished.wait(_WATCH_SECONDS) or self._stop.is_set()):
                self._broken_limit = self._flood() or self._too_big() or self._too_slow(deadline)
                if self._broken_limit or self._process.poll() is not None:
                    break
        finally:
            self._kill_all()

    def _flood(self) -> str | None:
        if os.fstat(self._output.fileno()).st_size <= MOST_OUTPUT:
            return None
        return (
            f"It printed more than {MOST_OUTPUT // 10**6} MB. Remove print() from act and update."
        )

    def _too_big(self) -> str | None:
        used = 0
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                used += process.memory_info().rss
        if used <= self._rules.memory_limit * 10**6:
            return None
        return (
            f"It used more than the memory limit of {self._rules.memory_limit:g} MB. "
            "Look for a huge array, or a list that grows without end."
        )

    def _too_slow(self, deadline: float) -> str | None:
        if time.monotonic() < deadline:
            return None
        return (
            f"It ran past the time limit of {self._rules.time_limit:g} seconds. Look for an "
            "endless loop, or for a step that goes over the whole history again."
        )

    def _family(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._process.pid)
            return [process, *process.children(recursive=True)]
        return []

    def _kill_all(self) -> None:
        family = self._family() if self._process.returncode is None else []
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        for process in psutil.process_iter():  # those that left the group, and lost their parent
            with contextlib.suppress(psutil.Error, OSError):
                if process in family or process.environ().get(_MARK) == self._mark:
                    process.kill()

    def _why_it_ended(self) -> str:
        self._finished.set()
        self._watchdog.join()
        if self._broken_limit:
            return self._broken_limit
        self._output.seek(max(0, os.fstat(self._output.fileno()).st_size - _MOST_MESSAGE))
        printed = self._output.read(_MOST_MESSAGE).decode(errors="replace").strip()
        ending = f"Its process ended before the task did, with exit code {self._process.wait()}."
        return f"{ending} It last printed:\n{printed}" if printed else ending
