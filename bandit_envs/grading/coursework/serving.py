"""The student's end of the pipes: it plays one submission on one task.

Requests are pickles of plain values. A reply is a byte and a payload, never a pickle, since the
grader must not run what a submission writes: b"A" and the arms as int32, b"E" with a line for the
cause and then a message, or b"S" if the runs share state and must be played one at a time.
"""

import contextlib
import functools
import inspect
import os
import pickle
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from bandit_agents.errors import AgentError, crashed
from bandit_agents.forms import is_jax_agent
from bandit_agents.masks import joined_shape
from bandit_agents.running.players import Players
from bandit_agents.running.python_player import SharesState
from bandit_envs.grading.coursework.built_in import HandsBack, forbid_built_in
from bandit_envs.grading.coursework.loading import Code, load_class
from bandit_envs.grading.coursework.seeds import take_over_seeds

_ADVICE: dict[type, str] = {
    SystemExit: "An agent must not call sys.exit().",
    EOFError: "There is no keyboard in the grader, so remove input().",
    MemoryError: "It asked for more memory than there is.",
}


def main() -> None:
    requests, replies = _take_pipes()
    failures: dict[str, BaseException] = {}
    with contextlib.suppress(OSError):  # when Linux runs out of memory, it should spare the grader
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        _serve(requests, replies, failures)
    except SharesState:
        replies.write(b"S")
    except BaseException as error:
        replies.write(b"E" + _described(error, failures).encode(errors="replace"))
    replies.flush()
    os._exit(0)  # exit even if the submission has started threads


def _described(error: BaseException, failures: dict[str, BaseException]) -> str:
    """The cause of a fault, and on the next lines the message for the student."""
    fault = error if isinstance(error, AgentError) else crashed("Your code", "it", error)
    origin = fault.__cause__ or fault
    if isinstance(origin, NameError) and (earlier := failures.get(origin.name or "")):
        fault, origin = (
            crashed("Your code", f"the statement that sets {origin.name}", earlier),
            earlier,
        )
    if isinstance(origin, HandsBack):
        return f"built-in agent\n{origin}"
    cause = "syntax error" if isinstance(origin, SyntaxError) else "crash"
    cause = "not written" if isinstance(origin, NotImplementedError) else cause
    return f"{cause}\n{fault}\n{_ADVICE.get(type(origin), '')}".strip()


def _serve(requests: BinaryIO, replies: BinaryIO, failures: dict[str, BaseException]) -> None:
    """Each request holds the arms played and their rewards, and then the next observations."""
    code, task, setting = pickle.load(requests)
    spec, seeds = setting["spec"], setting["seeds"]
    shape = spec["obs_shape"]
    shape = joined_shape(shape, spec["num_arms"]) if spec["has_mask"] else shape

    def receive() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        arms, rewards, observations = pickle.load(requests)
        obs = np.frombuffer(observations, np.float32).reshape(-1, *shape)
        return np.frombuffer(arms, np.uint32), np.frombuffer(rewards), obs.copy()

    take_over_seeds(seeds[0])
    players = Players(_agent(Code(*code), failures, **task), task["name"], spec, setting["batch"])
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
    failures: dict[str, BaseException],
    name: str,
    form: str,
    settings: dict[str, Any],
    methods: dict[str, str] | None,
    allows_built_in: bool,
) -> Any:
    if not allows_built_in:
        forbid_built_in(code)
    agent = load_class(code, name, failures)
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


def _take_pipes() -> tuple[BinaryIO, BinaryIO]:
    """Move the grader's pipes off stdin and stdout, where input() and print() would use them."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies
