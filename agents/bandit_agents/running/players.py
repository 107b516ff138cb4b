"""Any agent as a `Player` of many runs, which takes and gives arrays."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bandit_agents.checks.shared_state import generators_of
from bandit_agents.errors import AgentError, explained
from bandit_agents.forms import is_jax_agent, is_jax_class
from bandit_agents.peers.trained_model import from_trained_model, is_trained_model
from bandit_agents.running.loop import Player
from bandit_agents.running.python_player import PythonPlayer, SideBySide, one_at_a_time


def as_agent(candidate: Any, name: str) -> Any:
    """Return the candidate as a JAX agent or as a factory of Python agents, or raise an error.

    The class of a JAX agent is called with no arguments.
    """
    if is_jax_class(candidate):
        with explained(name, "creating it with no arguments"):
            return candidate()
    if is_trained_model(candidate):
        return from_trained_model(candidate)
    if is_jax_agent(candidate) or callable(candidate):
        return candidate
    if hasattr(candidate, "act") and hasattr(candidate, "update"):
        raise AgentError(
            f"{name} is an object with no init method. For a JAX agent, add init(key, spec). For "
            "a Python agent, pass the class and not an object of it: each run needs a new one."
        )
    raise AgentError(
        f"{name} is not an agent. Pass an object with init, act and update (JAX), or a class "
        "with __init__(num_arms, horizon, rng), act and update (Python). For other method names, "
        "see bandit_agents.peers.adapt."
    )


class Players:
    """Starts runs of a JAX or Python agent. Only a JAX agent makes it load JAX.

    ``spec`` has the fields of a `Spec`, and the agent gets its rewards every ``batch`` steps.
    """

    def __init__(self, agent: Any, name: str, spec: dict[str, Any], batch: int = 1) -> None:
        self._agent, self._name, self._spec, self._batch = as_agent(agent, name), name, spec, batch
        self._frozen = None
        if is_jax_agent(self._agent):
            from bandit_agents.protocol import Spec
            from bandit_agents.running.batched import in_batches
            from bandit_agents.running.jax_player import AgentOfManyRuns

            self._frozen = AgentOfManyRuns.of(in_batches(self._agent, batch), name, Spec(**spec))

    def start(self, seeds: Sequence[int], together: bool) -> Iterator[Player]:
        """One player for all the runs if they go ``together``, and else one for each run."""
        if self._frozen:
            from bandit_agents.running.jax_player import JaxPlayer

            groups = np.array(seeds, np.uint64).reshape(1 if together else len(seeds), -1)
            return (JaxPlayer(self._frozen, group) for group in groups)
        if together:
            return iter([SideBySide(list(map(self._python_player, seeds)), self._spec)])
        return (SideBySide([run], self._spec) for run in one_at_a_time(self._python_player, seeds))

    def _python_player(self, seed: int) -> PythonPlayer:
        """Start a run whose randomness comes from ``seed``, even if the agent seeds itself."""
        arms, horizon = self._spec["num_arms"], self._spec["horizon"]
        run = PythonPlayer(self._agent, self._name, arms, horizon, self._batch, seed)
        own = [each for each in generators_of(run.inner).values() if each is not run.rng]
        for generator, new_seed in zip(own, itertools.count(seed % 2**31 + 1)):
            if isinstance(generator, np.random.Generator):
                generator.bit_generator.state = type(generator.bit_generator)(new_seed).state
            else:
                generator.seed(new_seed)
        return run
