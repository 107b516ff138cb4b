"""The student's end of the pipes: it plays one submission on one task.

Requests are pickles of plain values. A reply is a byte and a payload, never a pickle, since the
grader must not run what a submission writes: b"A" and the arms as int32, b"E" and a message up to
the end, or b"S" if the runs share state and must be played one at a time.
"""

import contextlib
import functools
import inspect
import os
import pickle
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import numpy as np

import bandit_agents
from bandit_agents.errors import AgentError, crashed
from bandit_agents.forms import is_jax_agent
from bandit_agents.running.players import Players
from bandit_agents.running.python_player import SharesState
from bandit_envs.grading.coursework.loading import Code, load_class
from bandit_envs.grading.coursework.seeds import take_over_seeds

_ADVICE: dict[type, str] = {
    SystemExit: "An agent must not call sys.exit().",
    EOFError: "There is no keyboard in the grader, so remove input().",
    MemoryError: "It asked for more memory than there is.",
}


def main() -> None:
    requests, replies = _take_pipes()
    threading.Thread(target=_die_with_grader, args=(os.getppid(),), daemon=True).start()
    with contextlib.suppress(OSError):  # when Linux runs out of memory, it should spare the grader
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        _serve(requests, replies)
    except SharesState:
        replies.write(b"S")
    except BaseException as error:
        fault = error if isinstance(error, AgentError) else crashed("Your code", "it", error)
        advice = _ADVICE.get(type(fault.__cause__))
        replies.write(b"E" + f"{fault}\n{advice or ''}".strip().encode(errors="replace"))
    replies.flush()
    os._exit(0)  # exit even if the submission has started threads


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    """Each request holds the arms played and their rewards, and then the next observations."""
    code, task, setting = pickle.load(requests)
    spec, seeds = setting["spec"], setting["seeds"]

    def receive() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        arms, rewards, observations = pickle.load(requests)
        obs = np.frombuffer(observations, np.float32).reshape(-1, *spec["obs_shape"])
        return np.frombuffer(arms, np.uint32), np.frombuffer(rewards), obs.copy()

    take_over_seeds(seeds[0])
    players = Players(_agent(Code(*code), **task), task["name"], spec, setting["batch"])
    group = players.start(seeds, setting["together"])
    obs = receive()[2]
    for player in group:
        for _ in range(setting["steps"]):
            replies.write(b"A" + player.act(obs).astype(np.int32).tobytes())
            replies.flush()
            arms, rewards, next_obs = receive()
            player.update(obs, arms, rewards)
            obs = next_obs


def _agent(
    code: Code,
    name: str,
    form: str,
    settings: dict[str, Any],
    methods: dict[str, str] | None,
    allows_built_in: bool,
) -> Any:
    agent = load_class(code, name)
    if not allows_built_in and _mentions_our_package(code):
        _forbid_built_in_agents()
    if form == "jax" and not is_jax_agent(agent):
        raise AgentError(f"{name} must be a JAX agent, with the methods init, act and update.")
    if form == "python" and is_jax_agent(agent):
        raise AgentError(f"{name} must be a Python agent, made with (num_arms, horizon, rng).")
    if settings:
        try:
            inspect.signature(agent).bind_partial(**settings)
        except TypeError:
            raise AgentError(f"{name}: __init__ must take {', '.join(settings)}.") from None
        agent = functools.partial(agent, **settings)
    if methods:
        from bandit_agents.peers.other_names import adapt

        return adapt(agent, **methods)
    return agent


def _mentions_our_package(code: Code) -> bool:
    """Whether the code names bandit_agents. Only then must the built-in agents, and JAX, load."""
    others = (path.read_bytes() for path in code.root.rglob("*.py") if path.is_file())
    return "bandit_agents" in "".join(code.cells) or any(b"bandit_agents" in x for x in others)


def _forbid_built_in_agents() -> None:
    """From now on in this process, a built-in agent that is asked to play raises an error.

    So it makes no difference whether it is renamed, subclassed or wrapped, and importing one
    for a plot costs nothing.
    """

    def refuse(agent: Any, *arguments: Any) -> NoReturn:
        raise AgentError(
            "This hands back an agent that comes with bandit_agents. The task is to write the "
            "algorithm yourself."
        )

    for agent_class in bandit_agents.AGENTS.values():
        for method in ("act", "probabilities"):
            if hasattr(agent_class, method):
                setattr(agent_class, method, refuse)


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
