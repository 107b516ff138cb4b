"""A JAX agent as it is now, for the players that call it long after they were made."""

import functools
from typing import Any, Self

import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.checks.tracing import (
    Checked,
    check_traces,
    example_pull,
    needs_propensity,
    traces_of,
)
from bandit_agents.errors import explained
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.reuse import is_built_in, key_of, reused
from bandit_agents.traces import Trace

_DRAWS, _DRAWS_AT_ONCE = 2**16, 2**10  # for an agent that does not state its probabilities


class FrozenAgent:
    """The methods of a `Checked` agent, all traced at once, and each compiled on first use.

    A later change to the agent, its class or a global that it reads thus reaches none of them.
    Each subclass adds the compiled functions that one kind of player needs.
    """

    def __init__(self, agent: Agent, name: str, spec: Spec) -> None:
        self.agent, self.name, self.spec = agent, name, spec
        checked, (obs, arm, reward) = Checked(agent, name), example_pull(spec)
        init, act, update = (traces_of if is_built_in(agent) else check_traces)(agent, spec, name)
        self.example_state = state = init.result
        self.init = _frozen(functools.partial(checked.init, spec=spec), init)
        self.act, self.update = _frozen(checked.act, act), _frozen(checked.update, update)
        self.learns_from_obs = update.reads(1)
        self.reads_obs = self.learns_from_obs or act.reads(2)
        self.has_side_effects = any(
            trace.program.effects or "callback" in str(trace.program) for trace in (act, update)
        )

        def optional(method: Any, *others: Any) -> Any:
            trace = Trace(method, state, obs, *others)
            self.reads_obs |= trace.reads(1)
            return _frozen(method, trace)

        if needs_propensity(agent):
            self.update_late = optional(checked.update, arm, reward, reward)
        pending = jax.ShapeDtypeStruct((spec.num_arms,), jnp.int32)
        self.note_pulls = optional(checked.note_pulls, pending)
        self.propensity = optional(checked.propensity, arm)
        #: weights(state, obs) has a weight for each arm, in proportion to its probability.
        self.weights = jax.jit(lambda state, obs: self._count_choices(state, obs))
        if hasattr(agent, "probabilities"):
            with explained(name, "probabilities"):
                self.weights = optional(agent.probabilities)

    @classmethod
    def of(cls, agent: Agent, name: str, spec: Spec) -> Self:
        """Equal built-in agents share one, and so compile only once."""
        return reused(key_of(cls, agent, name, spec), lambda: cls(agent, name, spec))

    def _count_choices(self, state: Any, obs: Array) -> Array:
        keys = jax.random.split(jax.random.key(0, impl="threefry2x32"), _DRAWS)
        arms = lax.map(lambda key: self.act(key, state, obs), keys, batch_size=_DRAWS_AT_ONCE)
        return jnp.bincount(arms, length=self.spec.num_arms)


def _frozen(method: Any, trace: Trace) -> Any:
    """A function that replays the method's trace."""
    if jax.config.values["jax_disable_jit"]:  # the user wants to step through the method itself
        return method
    constants = [jnp.array(each) for each in trace.program.consts]  # NumPy's can change in place
    return jax.jit(lambda *arguments: trace.replay(constants, *arguments), inline=True)
