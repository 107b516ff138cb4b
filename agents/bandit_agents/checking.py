"""`check_agent`: try an agent on an easy problem."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bandit_agents.checks.watching import USES_OTHER_RANDOMNESS, Watch
from bandit_agents.errors import AgentError
from bandit_agents.forms import is_jax_agent
from bandit_agents.naming import label
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.jax_player import JaxPlayer, Program
from bandit_agents.running.loop import Game, Player
from bandit_agents.running.players import as_agent
from bandit_agents.running.python_player import PythonPlayer, SideBySide, one_at_a_time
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
    arms = (_jax_runs if is_jax_agent(agent) else _python_runs)(agent, name)
    good_arms = np.arange(_RUNS) % _ARMS
    share = np.mean(arms[_STEPS // 2 :] == good_arms)
    if share < _ENOUGH:
        raise AgentError(
            f"{name} does not learn an easy problem. Of {_ARMS} arms, one pays {_GOOD:.0%} of the "
            f"time and the others {_POOR:.0%}, yet it got only {share:.0%} of the pulls in the "
            f"second half of {_STEPS:,} steps. Check that update records the reward for the arm "
            "that was pulled, that act prefers high values, that every arm gets tried, and that "
            "no NaN from 0 / 0 reaches argmax."
        )


class _EasyProblem:
    """Some runs side by side. Which arm is the good one changes from run to run."""

    def reset(self, runs: range) -> np.ndarray:
        self._good_arms, self._rng = np.array(runs) % _ARMS, np.random.default_rng(runs.start)
        return np.ones((len(runs), 1), np.float32)

    def step(self, arms: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rates = np.where(arms == self._good_arms, _GOOD, _POOR)
        clicks = self._rng.random(len(arms)) < rates
        return np.ones((len(arms), 1), np.float32), clicks.astype(float), _GOOD - rates


def _arms(player: Player, runs: range) -> np.ndarray:
    """The arms that a player chooses in these runs, as [steps, runs]."""
    game = Game(player, _EasyProblem(), runs, len(runs))
    return np.concatenate([steps.arms for steps in game.play(_STEPS)])


def _jax_runs(agent: Agent, name: str) -> np.ndarray:
    player = JaxPlayer(Program.of(agent, name, Spec(_ARMS, _STEPS)), _SEEDS)
    arms = _arms(player, range(_RUNS))
    player.check_no_nan()
    return arms


def _python_runs(factory: Callable[..., Any], name: str) -> np.ndarray:
    start, watch = partial(PythonPlayer, factory, name, _ARMS, _STEPS, 1), Watch(name)
    runs = []
    for run, player in enumerate(one_at_a_time(start, _SEEDS.tolist())):
        watch.started(player.inner)
        runs.append(_arms(SideBySide([player]), range(run, run + 1)))
        watch.finished(player.inner)
    again = _arms(SideBySide([start(int(_SEEDS[0]))]), range(1))
    if watch.used_global_randomness or (runs[0] != again).any():
        raise AgentError(
            f"{name}: {USES_OTHER_RANDOMNESS} If you do, look for a list or array on the class or "
            "module, which one run leaves to the next: make it in __init__."
        )
    return np.hstack(runs)
