"""A JAX agent's runs on a Gymnasium env, which cannot be compiled."""

import contextlib
from collections.abc import Callable, Generator
from typing import Any

from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.gym_envs import EnvGroup
from bandit_agents.running.jax_player import AgentOfManyRuns, JaxPlayer
from bandit_agents.running.loop import Game
from bandit_agents.running.seeds import run_seeds
from bandit_envs.simulation.engine.progress import Report
from bandit_envs.simulation.engine.tally import Tally

_ENVS_AT_ONCE = 128  # which share the cost of each call into JAX


def jax_runs(
    agent: Agent, new_env: Callable[[], Any], spec: Spec, seed: int, tally: Tally, report: Report
) -> Generator[None, None, None]:
    """Play the runs in groups, each run with its own env.

    It yields once, after checking the agent.
    """
    frozen = AgentOfManyRuns.of(agent, tally.name, spec)
    yield
    for first in range(0, tally.runs, _ENVS_AT_ONCE):
        runs = range(first, min(first + _ENVS_AT_ONCE, tally.runs))
        player = JaxPlayer(frozen, run_seeds(seed, "agent", runs))
        visitors = run_seeds(seed, "visitors", runs).tolist()
        with contextlib.ExitStack() as stack:
            envs = EnvGroup([stack.enter_context(contextlib.closing(new_env())) for _ in runs])
            tally.add_runs(runs, Game(player, envs, visitors, len(runs)).play(spec.horizon), report)
        player.check_no_nan()
