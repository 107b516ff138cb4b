"""The runs of an agent of either form, as players that take arrays. The grader uses these."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.running.forms import as_agent, is_jax_agent
from bandit_agents.running.loop import Player
from bandit_agents.running.python_runs import PythonRun, SideBySide, one_at_a_time


class Setting(NamedTuple):
    spec: dict[str, Any]  # the fields of a `Spec`, whose class would load JAX
    seeds: list[int]  # one a run
    together: bool  # whether all runs take each step together, which is faster across a pipe


def players(agent: Any, name: str, setting: Setting) -> Iterator[Player]:
    """One player for all runs if they go together, and else one for each run."""
    agent, (spec, seeds, together) = as_agent(agent, name), setting
    if is_jax_agent(agent):
        from bandit_agents.protocol import Spec
        from bandit_agents.running.jax_runs import JaxRuns

        groups = np.array(seeds, np.uint64).reshape(1 if together else len(seeds), -1)
        return map(JaxRuns(agent, name, Spec(**spec)).start, groups)
    start = partial(PythonRun, agent, name, spec["num_arms"], spec["horizon"])
    if together:
        return iter([SideBySide(list(map(start, seeds)))])
    return (SideBySide([run]) for run in one_at_a_time(start, seeds))
