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
    states_probabilities,
    traces_of,
)
from bandit_agents.masks import joined_shape, split
from bandit_agents.protocol import Agent, Mask, Spec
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
        checked = Checked(agent, name, spec.num_arms)
        obs, arm, reward, available = example_pull(spec)
        init, act, update = (traces_of if is_built_in(agent) else check_traces)(agent, spec, name)
        self.example_state = state = init.result
        self.init = _frozen(functools.partial(checked.init, spec=spec), init)
        self.act, self.update = _frozen(checked.act, act), _frozen(checked.update, update)
        self.learns_from_obs = update.reads(1)
        self.learns_from_mask = spec.has_mask and update.reads(4)
        self.reads_obs = self.learns_from_obs or act.reads(2)
        self.has_side_effects = any(
            trace.program.effects or "callback" in str(trace.program) for trace in (act, update)
        )

        def optional(method: Any, *others: Any) -> Any:
            trace = Trace(method, state, obs, *others)
            self.reads_obs |= trace.reads(1)
            return _frozen(method, trace)

        if needs_propensity(agent):
            self.update_late = optional(checked.update, arm, reward, available, reward)
        pending = jax.ShapeDtypeStruct((spec.num_arms,), jnp.int32)
        self.note_pulls = optional(checked.note_pulls, pending)
        self.propensity = optional(checked.propensity, arm, available)
        #: weights(state, obs, available) is in proportion to each arm's probability.
        self.weights = jax.jit(lambda *given: self._count_choices(*given))
        if states_probabilities(agent, spec):
            self.weights = optional(checked.probabilities, available)

    @classmethod
    def of(cls, agent: Agent, name: str, spec: Spec) -> Self:
        """Equal built-in agents share one, and so compile only once."""
        return reused(key_of(cls, agent, name, spec), lambda: cls(agent, name, spec))

    @property
    def seen_shape(self) -> tuple[int, ...]:
        """The shape of what a player is given at a step: the observation, joined with any mask."""
        spec = self.spec
        return joined_shape(spec.obs_shape, spec.num_arms) if spec.has_mask else spec.obs_shape

    def obs_and_mask(self, seen: Array) -> tuple[Any, Any]:
        return split(seen, self.spec.obs_shape) if self.spec.has_mask else (seen, None)

    def _count_choices(self, state: Any, obs: Array, available: Mask) -> Array:
        keys = jax.random.split(jax.random.key(0, impl="threefry2x32"), _DRAWS)

        def choose(key: Array) -> Array:
            return self.act(key, state, obs, available)

        arms = lax.map(choose, keys, batch_size=_DRAWS_AT_ONCE)
        return jnp.bincount(arms, length=self.spec.num_arms)


def _frozen(method: Any, trace: Trace) -> Any:
    """A function that replays the method's trace."""
    if jax.config.values["jax_disable_jit"]:  # the user wants to step through the method itself
        return method
    constants = [jnp.array(each) for each in trace.program.consts]  # NumPy's can change in place
    return jax.jit(lambda *arguments: trace.replay(constants, *arguments), inline=True)
