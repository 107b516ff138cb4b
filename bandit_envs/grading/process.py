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

from bandit_agents.running.python_player import SharesState
from bandit_envs.grading.assignment import Task
from bandit_envs.grading.candidates import working_folder
from bandit_envs.grading.coursework.loading import Code
from bandit_envs.grading.playing import Setting

MOST_OUTPUT = 200_000_000  # bytes that a submission may print, which only an endless loop does
_KEPT_OUTPUT = 1_000_000  # bytes of it on the disk, after which they are thrown away
_MOST_MESSAGE = 2_000  # bytes of a message or of output that feedback quotes
_WATCH_SECONDS = 0.05
_PIPE_SECONDS = 2e-4  # allowed for each step on top of the time limit, where runs go one at a time
_MARK = "BANDIT_ENVS_SUBMISSION"  # in the environment, so that all it starts inherits it
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",  # for the files that it opens, in any locale
    "PYTHONIOENCODING": "utf-8:backslashreplace",  # and for its prints
    "MPLBACKEND": "agg",  # so that plt.show() does not wait for a window to close
}


class SubmissionFailed(Exception):
    """A submission crashed or broke a limit. The message is for the student."""


class SubmissionProcess:
    """Runs that live in another process, which is sent only observations and rewards."""

    def __init__(self, code: Code, task: Task, setting: Setting, stop: threading.Event) -> None:
        self._rules, self._stop, self._setting = task.rules, stop, setting
        self._folder, rules = working_folder(code), task.rules
        wanted = {
            "name": rules.class_name,
            "form": rules.form,
            "settings": rules.settings,
            "methods": rules.methods and rules.methods.model_dump(),
            "allows_built_in": task.allows_built_in,
        }
        self._first_request = tuple(code), wanted, setting._asdict()
        self._mark, self._last_step, self._printed = uuid.uuid4().hex, (b"", b""), 0
        self._broken_limit: str | None = None
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self._output = stack.enter_context(tempfile.TemporaryFile("a+b"))
            self._process = subprocess.Popen(
                [sys.executable, "-B", "-P", "-u", str(Path(__file__).with_name("worker.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output,
                cwd=self._folder,
                env=os.environ | _ENVIRONMENT | {_MARK: self._mark},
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
        # Closing the pipe to a dead process raises BrokenPipeError, or on Windows EINVAL.
        with self._resources, contextlib.suppress(OSError), self._process:
            pass
        self._process.wait()

    def act(self, observations: np.ndarray) -> np.ndarray:
        assert self._process.stdout
        self._send((*self._last_step, observations.tobytes()))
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
        # The arms and rewards are sent later, together with the next observations.
        self._last_step = arms.astype(np.uint32).tobytes(), rewards.astype(float).tobytes()

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # it has died, and the reply will say why
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _watch(self) -> None:
        """Wait until the process ends, breaks a limit or is no longer needed, and then kill it.

        Killing it also ends any wait on its pipes.
        """
        deadline = time.monotonic() + self._rules.time_limit
        if not self._setting.together:
            deadline += _PIPE_SECONDS * self._rules.runs * self._setting.steps
        try:
            while not (self._finished.wait(_WATCH_SECONDS) or self._stop.is_set()):
                self._broken_limit = self._flood() or self._too_big() or self._too_slow(deadline)
                if self._broken_limit or self._process.poll() is not None:
                    break
        finally:
            self._kill_all()

    def _flood(self) -> str | None:
        if (size := os.fstat(self._output.fileno()).st_size) > _KEPT_OUTPUT:
            self._printed += size
            self._output.truncate(0)
        if self._printed <= MOST_OUTPUT:
            return None
        return f"It printed more than {MOST_OUTPUT // 10**6} MB. Look for an endless loop."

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
            "endless loop, for a step that goes over the whole history again, or for an "
            'experiment outside `if __name__ == "__main__":`.'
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
