"""Long work: threads to share it, a progress bar, and a way to stop it."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import Any, Self

from rich.console import Console
from rich.progress import Progress

#: Told of each batch of finished steps, over all runs. It raises to stop the work.
Report = Callable[[int], None]

_QUIET_SECONDS = 2.0


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Tracker:
    """Workers call `report`, which raises in them once the work has been stopped."""

    def __init__(self, total: int, show: bool) -> None:
        self._total, self._done, self._show = total, 0, show
        self._began = time.monotonic()
        self._lock = threading.Lock()
        self._bar: _TerminalBar | _NotebookBar | None = None
        self.stopped = False

    def report(self, steps: int) -> None:
        with self._lock:
            if self.stopped:
                raise CancelledError
            self._done += steps
            if self._show and time.monotonic() - self._began > _QUIET_SECONDS:
                self._show, console = False, Console(stderr=True)
                if console.is_jupyter:
                    self._bar = _NotebookBar()
                elif console.is_terminal:
                    self._bar = _TerminalBar(console)
            if self._bar:
                self._bar.show(self._done / self._total)

    def in_parallel(self, tasks: Sequence[Callable[[], Any]], workers: int) -> None:
        """Run tasks on threads. The first error, or Ctrl-C, stops them all."""
        if len(tasks) == 1:
            tasks[0]()
            return
        pool = ThreadPoolExecutor(workers)
        try:
            waiting = {pool.submit(task) for task in tasks}
            while waiting:  # with a time-out, since Windows cannot interrupt an endless wait
                finished, waiting = wait(waiting, timeout=0.5, return_when=FIRST_EXCEPTION)
                for task in finished:
                    task.result()
        except BaseException:
            self.stopped = True
            raise
        finally:
            pool.shutdown(cancel_futures=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self.stopped = True
            if self._bar:
                self._bar.stop()


class _TerminalBar:
    def __init__(self, console: Console) -> None:
        self._bar = Progress(console=console, transient=True, redirect_stdout=False)
        self._task = self._bar.add_task("Running", total=1)
        self._bar.start()

    def show(self, share: float) -> None:
        self._bar.update(self._task, completed=share)

    def stop(self) -> None:
        self._bar.stop()


class _NotebookBar:
    """Plain HTML, since Rich's bar needs ipywidgets in a notebook."""

    def __init__(self) -> None:
        from IPython.display import display

        self._output: Any = display({"text/plain": "Running"}, raw=True, display_id=True)
        self._percent = -1

    def show(self, share: float) -> None:
        if (percent := int(100 * share)) != self._percent:
            self._percent, text = percent, f"Running: {percent}%"
            bar = f'<progress max="100" value="{percent}"></progress> {text}'
            self._output.update({"text/plain": text, "text/html": bar}, raw=True)

    def stop(self) -> None:
        self._output.update({"text/plain": ""}, raw=True)
