"""The process that runs one submission on one task.

It is run as a script and imports nothing of bandit_envs, so no problem's rates are in its memory.
Requests are pickles. A reply is a byte and a payload, never a pickle, since the grader must not
run what a submission writes: b"A" and the arms as int32, b"E" and a message up to the end, or
b"S" if the runs share state and must be played one at a time.
"""

import os
import pickle
import random
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bandit_agents.checks.faults import AgentError, crashed
from bandit_agents.running.files import run_file
from bandit_agents.running.forms import is_jax_agent
from bandit_agents.running.groups import players
from bandit_agents.running.loop import play
from bandit_agents.running.python_runs import SharesState

_ADVICE: dict[type, str] = {
    SystemExit: "An agent must not call sys.exit().",
    EOFError: "There is no keyboard in the grader, so remove input().",
    MemoryError: "It asked for more memory than there is.",
}


def main() -> None:
    requests, replies = _take_pipes()
    threading.Thread(target=_die_with_grader, args=(os.getppid(),), daemon=True).start()
    try:
        _serve(requests, replies)
    except SharesState:
        replies.write(b"S")
    except BaseException as error:
        fault = error if isinstance(error, AgentError) else crashed("Your code", "it", error)
        advice = _ADVICE.get(type(fault.__cause__))
        replies.write(b"E" + f"{fault}\n{advice or ''}".strip().encode(errors="replace"))
    replies.flush()
    os._exit(0)  # whatever threads the submission has started


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    path, name, form, setting = pickle.load(requests)
    random.seed(setting.seeds[0])  # so that code that ignores its rng gets the same grade twice
    np.random.seed(setting.seeds[0] % 2**32)  # noqa: NPY002
    env, size = _Grader(requests, replies, setting.spec["obs_shape"]), len(setting.seeds)
    for player in players(_find(Path(path), name, form), name, setting):
        for _ in play(player, env, None, setting.spec["horizon"], size if setting.together else 1):
            pass


class _Grader:
    """The grader as a vector env. A run's last reward comes with the next run's first visitor."""

    def __init__(self, requests: BinaryIO, replies: BinaryIO, obs_shape: tuple[int, ...]) -> None:
        self._requests, self._replies, self._obs_shape = requests, replies, obs_shape
        self._receive()

    def reset(self, seed: None) -> tuple[np.ndarray, dict[str, Any]]:
        return self._obs, {}

    def step(self, arms: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool, bool, dict[str, Any]]:
        self._replies.write(b"A" + arms.astype(np.int32).tobytes())
        self._replies.flush()
        rewards = self._receive()
        return self._obs, rewards, False, False, {}

    def _receive(self) -> np.ndarray:
        rewards, observations = pickle.load(self._requests)
        self._obs = np.frombuffer(observations, np.float32).reshape(-1, *self._obs_shape).copy()
        return np.frombuffer(rewards)


def _find(path: Path, name: str, form: str) -> Any:
    module = run_file(path)
    if not hasattr(module, name):
        raise AgentError(f"{path.name} defines no class {name}. Check its spelling and case.")
    agent = getattr(module, name)
    if form == "jax" and not is_jax_agent(agent):
        raise AgentError(f"{name} must be a JAX agent, with the methods init, act and update.")
    if form == "python" and is_jax_agent(agent):
        raise AgentError(f"{name} must be a Python agent, made with (num_arms, horizon, rng).")
    return agent


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the grader's pipes off stdin and stdout, where input() and print() would use them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _die_with_grader(grader: int) -> None:
    while os.getppid() == grader:
        time.sleep(0.5)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    main()
