"""`check_agent`: try an agent on an easy problem."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from bandit_agents.checks.watching import USES_OTHER_RANDOMNESS, Watch
from bandit_agents.errors import AgentError
from bandit_agents.naming import label
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.forms import as_agent, is_jax_agent
from bandit_agents.running.jax_runs import JaxRuns
from bandit_agents.running.loop import Player, play
from bandit_agents.running.python_runs import PythonRun, one_at_a_time
from bandit_agents.running.seeds import run_seeds

_ARMS, _STEPS, _RUNS = 4, 1_000, 12
_GOOD, _POOR = 0.9, 0.1
_ENOUGH = 0.35  # the least share of late pulls on the good arm; chance gives a quarter
_SEEDS = run_seeds(0, "agent", range(_RUNS))


def check_agent(agent: Any, name: str | None = None) -> None:
    """Check that an agent follows the protocol, and that it learns an easy problem.

    The agent plays 12 runs of 1,000 steps on four arms, of which one pays far more often than the
    others. If all is well, nothing is returned or printed.

    Args:
        agent: anything that ``compare`` takes: a JAX agent, or a class or factory of Python agents.
        name: the agent's name in the error message. The default is its class and settings.

    Raises:
        AgentError: if the agent has a fault. The message says how to fix it.

    >>> from bandit_agents import UCB1
    >>> check_agent(UCB1())
    """
    name = name or label(agent)
    agent = as_agent(agent, name)
    arms = np.array(list((_jax_runs if is_jax_agent(agent) else _python_runs)(agent, name)))
    good_arms = np.arange(_RUNS)[:, None] % _ARMS
    share = np.mean(arms[:, _STEPS // 2 :] == good_arms)
    if share < _ENOUGH:
        raise AgentError(
            f"{name} does not learn an easy problem. Of {_ARMS} arms, one pays {_GOOD:.0%} of the "
            f"time and the others {_POOR:.0%}, yet it got only {share:.0%} of the pulls in the "
            f"second half of {_STEPS:,} steps. Check that update records the reward for the arm "
            "that was pulled, that act prefers high values, that every arm gets tried, and that "
            "no NaN from 0 / 0 reaches argmax."
        )


class _EasyProblem:
    """A minimal env for the loop. Which arm is the good one changes from run to run."""

    def reset(self, seed: int) -> tuple[np.ndarray, dict[str, Any]]:
        self._good_arm, self._rng = seed % _ARMS, np.random.default_rng(seed)
        return np.ones(1, np.float32), {}

    def step(self, arm: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        click = self._rng.random() < (_GOOD if arm == self._good_arm else _POOR)
        return np.ones(1, np.float32), float(click), False, False, {}


def _arms(agent: Player, run: int) -> np.ndarray:
    return np.concatenate([steps.arms[:, 0] for steps in play(agent, _EasyProblem(), run, _STEPS)])


def _jax_runs(agent: Agent, name: str) -> Iterator[np.ndarray]:
    player = JaxRuns(agent, name, Spec(_ARMS, _STEPS))
    for run, seed in enumerate(_SEEDS):
        yield _arms(_Alone(player.start(seed[None])), run)
        player.check_no_nan()


class _Alone:
    """Lets a player that takes arrays of runs play a single run with plain values."""

    def __init__(self, player: Player) -> None:
        self._player = player

    def act(self, obs: np.ndarray) -> int:
        return self._player.act(obs[None]).item()

    def update(self, obs: np.ndarray, arm: int, reward: float) -> None:
        self._player.update(obs[None], np.array([arm]), np.array([reward]))


def _python_runs(factory: Callable[..., Any], name: str) -> Iterator[np.ndarray]:
    start, watch = partial(PythonRun, factory, name, _ARMS, _STEPS), Watch(name)
    runs = []
    for run, player in enumerate(one_at_a_time(start, _SEEDS.tolist())):
        watch.started(player.inner)
        runs.append(_arms(player, run))
        watch.finished(player.inner)
    if watch.used_global_randomness or (runs[0] != _arms(start(int(_SEEDS[0])), 0)).any():
        raise AgentError(
            f"{name}: {USES_OTHER_RANDOMNESS} If you do, look for a list or array on the class or "
            "module, which one run leaves to the next: make it in __init__."
        )
    return iter(runs)
