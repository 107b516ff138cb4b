"""An agent on an environment, split into numbers, which may change freely, and code to compile."""

import dataclasses
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import jax
import numpy as np

from bandit_agents.checks.tracing import Checked, check_traces
from bandit_agents.protocol import Agent
from bandit_agents.running.reuse import is_built_in, is_number
from bandit_agents.running.step import JaxEnv
from bandit_envs.problems import base
from bandit_envs.simulation.engine.jax_envs import ProblemEnv


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Code:
    """The part of a simulation that is compiled. JAX compiles once for equal `Code` objects."""

    #: None if some of the code is a user's. It may have changed, so no program of it is reused.
    identity: Hashable | None
    build: Callable[..., tuple[Checked, JaxEnv]] = dataclasses.field(compare=False)


class Simulation(NamedTuple):
    """A pytree, to be passed to a jitted function."""

    settings: list[Any]  # the agent's numbers, if it is a built-in one
    parameters: dict[str, Any]  # the problem's arrays
    code: Code

    def build(self) -> tuple[Checked, JaxEnv]:
        return self.code.build(self.settings, self.parameters)


def simulation_of(agent: Agent, name: str, env: JaxEnv) -> Simulation:
    """Split an agent and an env into a `Simulation`.

    Only a built-in agent is split. Any other runs as it is, and its floats stay Python floats.
    """
    is_ours = is_built_in(agent)
    if not is_ours:
        check_traces(agent, env.spec, name)
    leaves, tree = jax.tree.flatten(agent if is_ours else None)
    settings = [np.float32(x) if isinstance(x, float) else x for x in leaves if is_number(x)]
    others = tuple(None if is_number(leaf) else leaf for leaf in leaves)

    parameters, structure = {}, None
    if isinstance(env, ProblemEnv):
        parameters = env.parameters
        structure = env.problem.structure if base.is_built_in(env.problem) else None
        # Take the arrays out of the problem, so that a cached program keeps no table alive.
        env = ProblemEnv(env.problem.replace(**dict.fromkeys(parameters)))

    def build(settings: list[Any], parameters: dict[str, Any]) -> tuple[Checked, JaxEnv]:
        numbers = iter(settings)
        built = jax.tree.unflatten(tree, [next(numbers) if x is None else x for x in others])
        filled = (
            ProblemEnv(env.problem.replace(**parameters)) if isinstance(env, ProblemEnv) else env
        )
        return Checked(built if is_ours else agent, name, env.spec.num_arms), filled

    identity = (tree, others, structure) if is_ours and structure else None
    return Simulation(settings, parameters, Code(identity, build))
