"""A submission's process, seen from the grader: its limits, its pipes and its end."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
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
from bandit_envs.grading.keeper import MARK, kill_marked
from bandit_envs.grading.playing import Setting
from bandit_envs.grading.supervision import APART, Supervision

MOST_OUTPUT = 200_000_000  # bytes that a submission may print, which only an endless loop does
_MOST_MESSAGE = 2_000  # bytes of a message or of output that feedback quotes
_WATCH_SECONDS = 0.05
_PIPE_SECONDS = 2e-4  # allowed for each step on top of the time limit, where runs go one at a time
#: The time limit is on processor time, which a busy machine does not change. Code that only waits
#: uses none, so it is ended after this many times the limit, and this many seconds, on the clock.
_CLOCK_FACTOR, _CLOCK_SECONDS = 5, 30
_ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",  # for the files that it opens, in any locale
    "PYTHONIOENCODING": "utf-8:backslashreplace",  # and for its prints
    "MPLBACKEND": "agg",  # so that plt.show() does not wait for a window to close
}


class SubmissionFailed(Exception):
    """A submission crashed or broke a limit. The message is for the student."""

    def __init__(self, cause: str, message: str) -> None:
        super().__init__(message)
        self.cause, self.message = cause, message


class SubmissionProcess:
    """Runs that live in another process, which is sent only observations and rewards."""

    def __init__(self, code: Code, task: Task, setting: Setting, supervision: Supervision) -> None:
        self._rules, self._supervision, self._setting = task.rules, supervision, setting
        self._folder, rules = working_folder(code), task.rules
        wanted = {
            "name": rules.class_name,
            "form": rules.form,
            "settings": rules.settings,
            "methods": rules.methods and rules.methods.model_dump(),
            "allows_built_in": task.allows_built_in,
        }
        self._first_request = tuple(code), wanted, setting._asdict()
        self._mark = f"{supervision.scratch.name} {uuid.uuid4().hex}"
        self._last_step, self._choices = (b"", b""), 0
        self._printed, self._last_printed = 0, b""
        self._broken_limit: SubmissionFailed | None = None
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        output, to_output = os.pipe()
        self._listener = threading.Thread(target=self._listen, args=(output,), daemon=True)
        self._listener.start()
        try:
            self._process: subprocess.Popen[bytes] = subprocess.Popen(
                [sys.executable, "-B", "-P", "-u", str(Path(__file__).with_name("worker.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=to_output,
                cwd=self._folder,
                env=os.environ | _ENVIRONMENT | {MARK: self._mark},
                **APART,
            )
        finally:
            os.close(to_output)
        self._watchdog = threading.Thread(target=self._watch)
        self._watchdog.start()
        self._send(self._first_request)
        return self

    def __exit__(self, *exception: object) -> None:
        self._finished.set()
        self._watchdog.join()
        # Closing the pipe to a dead process raises BrokenPipeError, or on Windows EINVAL.
        with contextlib.suppress(OSError), self._process:
            pass
        self._process.wait()

    def act(self, observations: np.ndarray) -> np.ndarray:
        assert self._process.stdout
        self._send((*self._last_step, observations.tobytes()))
        kind, size = self._process.stdout.read(1), 4 * len(observations)
        if kind == b"S" and self._setting.together:
            raise SharesState
        if kind == b"E":
            reply = self._process.stdout.read(_MOST_MESSAGE).decode(errors="replace")
            cause, _, message = reply.partition("\n")
            raise SubmissionFailed(cause, message)
        if kind == b"A" and len(payload := self._process.stdout.read(size)) == size:
            arms = np.frombuffer(payload, np.uint32)
            if arms.max() < self._setting.spec["num_arms"]:
                self._choices += len(arms)
                return arms
        raise self._why_it_ended()

    def update(self, observations: np.ndarray, arms: np.ndarray, rewards: np.ndarray) -> None:
        # The arms and rewards are sent later, together with the next observations.
        self._last_step = arms.astype(np.uint32).tobytes(), rewards.astype(float).tobytes()

    def _send(self, request: object) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):  # it has died, and the reply will say why
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _listen(self, output: int) -> None:
        """Count what it prints, and keep the end of that."""
        with open(output, "rb", buffering=0) as pipe:
            while printed := pipe.read(2**16):
                self._printed += len(printed)
                self._last_printed = (self._last_printed + printed)[-_MOST_MESSAGE:]
                time.sleep(0.001 * (len(printed) < 2**12))  # so as not to wake for every print

    def _watch(self) -> None:
        """Wait until the process ends, breaks a limit or is no longer needed, and then kill it.

        Killing it also ends any wait on its pipes.
        """
        began = time.monotonic()
        try:
            while not (self._finished.wait(_WATCH_SECONDS) or self._supervision.stop.is_set()):
                self._broken_limit = self._limit_broken(time.monotonic() - began)
                if self._broken_limit or self._process.poll() is not None:
                    break
        finally:
            self._kill_all()

    def _limit_broken(self, on_the_clock: float) -> SubmissionFailed | None:
        rules, setting, memory, seconds = self._rules, self._setting, 0, 0.0
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                memory += process.memory_info().rss
                seconds += sum(process.cpu_times()[:4])  # its own, and that of its dead children
        if self._printed > MOST_OUTPUT:
            flood = f"It printed more than {MOST_OUTPUT // 10**6} MB. Look for an endless loop."
            return SubmissionFailed("too much output", flood)
        if memory > rules.memory_limit * 10**6:
            return SubmissionFailed(
                "out of memory",
                f"It used more than the memory limit of {rules.memory_limit:g} MB. "
                "Look for a huge array, or a list that grows without end.",
            )
        choices = len(setting.seeds) * setting.steps
        allowed = rules.time_limit + _PIPE_SECONDS * choices * (not setting.together)
        if seconds > allowed:
            what = f"It ran past the time limit of {rules.time_limit:g} seconds of processor time"
        elif on_the_clock > _CLOCK_FACTOR * allowed + _CLOCK_SECONDS:
            what = f"It ran past the time limit by waiting for {on_the_clock:.0f} seconds"
        elif time.monotonic() > self._supervision.deadline:
            what = "It used up this task's share of the time limit for the whole submission"
        else:
            return None
        suspect = "a step that goes over the whole history"
        if not self._choices:
            suspect = "an experiment that sets a name which the class uses"
        return SubmissionFailed(
            "timeout",
            f"{what}. It had made {self._choices:,} of its {choices:,} choices "
            f"({self._choices / choices:.0%}), in {len(setting.seeds):,} runs of {setting.steps:,} "
            f"steps. Look for an endless loop, or for {suspect}.",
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
        for process in family:
            with contextlib.suppress(psutil.Error, OSError):
                process.kill()
        kill_marked(self._mark)  # those that left the group, and lost their parent

    def _why_it_ended(self) -> SubmissionFailed:
        self._finished.set()
        self._watchdog.join()
        if self._broken_limit:
            return self._broken_limit
        self._listener.join(timeout=1)
        ending = f"Its process ended before the task did, with exit code {self._process.wait()}."
        printed = self._last_printed.decode(errors="replace").strip()
        return SubmissionFailed(
            "crash", f"{ending} It last printed:\n{printed}" if printed else ending
        )
