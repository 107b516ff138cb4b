"""A JAX agent as it is now, for the players that call it long after they were made."""

from typing import Any, Self

import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.checks.tracing import (
    Checked,
    check_traces,
    example_pull,
    needs_propensity,
    reads,
)
from bandit_agents.errors import explained
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.reuse import is_built_in, key_of, reused
from bandit_agents.running.step import step_key

_DRAWS, _DRAWS_AT_ONCE = 2**16, 2**10  # for an agent that does not state its probabilities


class FrozenAgent:
    """The methods of a `Checked` agent, all traced at once, and each compiled on first use.

    A later change to the agent, its class or a global that it reads thus reaches none of them.
    Subclasses add the programs of a player.
    """

    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        if not is_built_in(agent):
            check_traces(agent, spec, name)
        self.agent, self.name, self.spec = agent, name, spec
        checked, (obs, arm, reward) = Checked(agent, name), example_pull(spec)
        key = jax.eval_shape(step_key, jnp.zeros(2, jnp.uint32), 0)

        #: The methods that read the observation, by name.
        self.observers: set[str] = set()

        def frozen(name: str, method: Any, *examples: Any) -> Any:
            replay, jaxpr = _trace(method, *examples)
            leaves = jax.tree.leaves(examples)
            places = [place for place, leaf in enumerate(leaves) if leaf is obs]
            if any(reads(jaxpr, place) for place in places):
                self.observers.add(name)
            return replay

        self.init = frozen("init", lambda key: checked.init(key, spec), key)
        self.example_state = state = jax.eval_shape(self.init, key)
        self.act = frozen("act", checked.act, key, state, obs)
        self.update = frozen("update", checked.update, state, obs, arm, reward)
        if needs_propensity(agent):
            self.update_late = frozen("update", checked.update, state, obs, arm, reward, reward)
        pending = jax.ShapeDtypeStruct((spec.num_arms,), jnp.int32)
        self.note_pulls = frozen("note_pulls", checked.note_pulls, state, obs, pending)
        self.propensity = frozen("propensity", checked.propensity, state, obs, arm)
        #: weights(state, obs) has a weight for each arm, in proportion to its probability.
        self.weights = jax.jit(lambda state, obs: self._count_choices(state, obs))
        if hasattr(agent, "probabilities"):
            with explained(name, "probabilities"):
                self.weights = frozen("probabilities", agent.probabilities, state, obs)

    @classmethod
    def of(cls, agent: Agent, name: str, spec: Spec) -> Self:
        """Equal built-in agents share one, and so compile only once."""
        return reused(key_of(cls, agent, name, spec), lambda: cls(agent, name, spec))

    def _count_choices(self, state: Any, obs: Array) -> Array:
        keys = jax.random.split(jax.random.key(0, impl="threefry2x32"), _DRAWS)
        arms = lax.map(lambda key: self.act(key, state, obs), keys, batch_size=_DRAWS_AT_ONCE)
        return jnp.bincount(arms, length=self.spec.num_arms)


def _trace(method: Any, *examples: Any) -> tuple[Any, Any]:
    """Trace a method now. Return a function that replays the trace, and the trace."""
    # A new function, so that JAX has no older trace of it.
    traced, shapes = jax.make_jaxpr(lambda *given: method(*given), return_shape=True)(*examples)
    if jax.config.values["jax_disable_jit"]:  # the user wants to step through the method itself
        return method, traced
    constants = [jnp.array(constant) for constant in traced.consts]  # NumPy's can change in place

    def replay(*arguments: Any) -> Any:
        results = jax.core.eval_jaxpr(traced.jaxpr, constants, *jax.tree.leaves(arguments))
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    return jax.jit(replay, inline=True), traced
