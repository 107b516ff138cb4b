"""The script of a process that cleans up after the grader, even after one that was killed.

It waits on a pipe from the grader. Every system closes the pipes of a process that has ended.
"""

import contextlib
import shutil
import sys
from pathlib import Path

import psutil

#: The variable of the environment that marks a submission's process, and so all that it starts.
MARK = "BANDIT_ENVS_SUBMISSION"


def kill_marked(start: str) -> None:
    """Kill every process whose mark starts with this text."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):
            if process.environ().get(MARK, "").startswith(start):
                process.kill()


if __name__ == "__main__":
    sys.stdin.buffer.read()
    scratch = Path(sys.argv[1])
    kill_marked(scratch.name)
    shutil.rmtree(scratch, ignore_errors=True)
