"""What all the students' processes of one grading have in common."""

import contextlib
import math
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

#: With these arguments a new process does not get the Ctrl-C that is meant for the grader.
APART: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


@dataclass(frozen=True)
class Supervision:
    #: The folder for the copies of the students' files. Its name marks their processes.
    scratch: Path
    #: Once this is set, all those processes are ended.
    stop: threading.Event = field(default_factory=threading.Event)
    #: So they are at this `time.monotonic`.
    deadline: float = math.inf
    #: A context that is open while a student's code runs.
    around: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext


@contextlib.contextmanager
def supervised() -> Iterator[Supervision]:
    """However this block ends, no student's process and no copy of their files is left."""
    scratch = Path(tempfile.mkdtemp(prefix="bandit-envs-")).resolve()
    line = [sys.executable, "-P", str(Path(__file__).with_name("keeper.py")), str(scratch)]
    keeper = subprocess.Popen(line, stdin=subprocess.PIPE, **APART)
    try:
        yield Supervision(scratch)
    finally:
        keeper.communicate()  # which closes its pipe, and waits
