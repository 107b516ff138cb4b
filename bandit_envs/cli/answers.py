"""The command that was run, with one more option, for a message that asks for that option."""

import os
import shlex
import subprocess
import sys

from bandit_envs.cli.reading import as_flags
from bandit_envs.data.asking import Choice


def command_with(choice: Choice) -> str:
    """The command to paste. The options of the choice replace any of the same names."""
    words = sys.argv[1:]
    for name, value in choice.items():
        if words[0] in ("advise", "evaluate", "grade"):
            words = [*_without(words, f"--{name}"), *as_flags(name, value)]
        else:
            words = [*_without(words, "--set", f"{name}="), "--set", f"{name}={value}"]
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return join(["bandit-envs", *words])


def _without(words: list[str], flag: str, start: str = "") -> list[str]:
    """The words, less each use of a flag whose value starts so."""
    kept: list[str] = []
    for word in words:
        if kept[-1:] == [flag] and word.startswith(start):
            kept.pop()
        elif not word.startswith(f"{flag}={start}"):
            kept.append(word)
    return kept
