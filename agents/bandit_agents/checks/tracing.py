"""Faults of a JAX agent that show when it is traced, before any step is run."""

import operator
from dataclasses import dataclass
from numbers import Number
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents import errors as faults
from bandit_agents.checks.shared_state import global_random_state
from bandit_agents.errors import AgentError, explained
from bandit_agents.ops import value_at
from bandit_agents.protocol import Agent, Spec
from bandit_agents.traces import Trace


@dataclass(frozen=True)
class Checked:
    """Wraps an agent so that its mistakes raise `AgentError` in tracing, at no cost in running.

    It also takes late rewards, whichever of the optional methods the agent has.
    """

    agent: Agent
    name: str

    def init(self, key: jax.Array, spec: Spec) -> Any:
        return first_state(self.agent, key, spec, self.name)

    def act(self, key: jax.Array, state: Any, obs: jax.Array) -> jax.Array:
        with explained(self.name, "act"):
            return self._as_arm(self.agent.act(key, state, obs), "act")

    def recommend(self, state: Any) -> jax.Array:
        with explained(self.name, "recommend"):
            return self._as_arm(self.agent.recommend(state), "recommend")  # type: ignore[attr-defined]

    def _as_arm(self, arm: Any, method: str) -> jax.Array:
        if not _is_array(arm):
            returned = "None" if arm is None else f"a {type(arm).__name__}"
            raise faults.not_an_arm(self.name, returned, method)
        arm = jnp.asarray(arm)
        if arm.shape or not jnp.issubdtype(arm.dtype, jnp.integer):
            raise faults.not_an_arm(self.name, describe_array(arm), method)
        return arm.astype(jnp.int32)

    def update(
        self,
        state: Any,
        obs: jax.Array,
        arm: jax.Array,
        reward: jax.Array,
        propensity: jax.Array | None = None,
    ) -> Any:
        """A late reward comes with its ``propensity``, for an agent that asks for it."""
        extra = [propensity] if propensity is not None and needs_propensity(self.agent) else []
        with explained(self.name, "update"):
            after = self.agent.update(state, obs, arm, jnp.float32(reward), *extra)
            return _with_same_layout(state, jax.tree.map(jnp.asarray, after), self.name, "update")

    def note_pulls(self, state: Any, obs: jax.Array, pending: jax.Array) -> Any:
        """The state to act on while ``pending[a]`` pulls of each arm a await their rewards."""
        if not hasattr(self.agent, "note_pulls"):
            return state
        with explained(self.name, "note_pulls"):
            after = jax.tree.map(jnp.asarray, self.agent.note_pulls(state, obs, pending))
            return _with_same_layout(state, after, self.name, "note_pulls")

    def propensity(self, state: Any, obs: jax.Array, arm: jax.Array) -> jax.Array:
        """The probability that the agent chooses ``arm``, or 1 if it needs no propensity."""
        if not needs_propensity(self.agent):
            return jnp.float32(1)
        with explained(self.name, "probabilities"):
            probabilities = self.agent.probabilities(state, obs)  # type: ignore[attr-defined]
        return jnp.maximum(jnp.float32(value_at(probabilities, arm)), 1e-30)


def needs_propensity(agent: Any) -> bool:
    return getattr(agent, "needs_propensity", False)


def first_state(agent: Agent, key: jax.Array, spec: Spec, name: str) -> Any:
    """Call ``agent.init``. Plain numbers such as ``0`` get the dtype that ``update`` gives them."""
    with explained(name, "init"):
        state = agent.init(key, spec)
    for leaf in jax.tree.leaves(state):
        if not _is_array(leaf):
            raise AgentError(
                f"{name}: init put a {type(leaf).__name__} in the state, where JAX takes only "
                "arrays and numbers. Group them in a NamedTuple or a dict."
            )
    state = jax.tree.map(jnp.asarray, state)
    if not any(jax.typeof(leaf).weak_type for leaf in jax.tree.leaves(state)):
        return state
    with explained(name, "update"):
        after = jax.eval_shape(lambda *step: agent.update(*step), state, *example_pull(spec))

    def settle(old: jax.Array, new: Any) -> jax.Array:
        return old.astype(jnp.result_type(old, new.dtype)) if jax.typeof(old).weak_type else old

    return jax.tree.map(settle, state, after) if _same_structure(state, after) else state


def traces_of(agent: Agent, spec: Spec, name: str) -> tuple[Trace, Trace, Trace]:
    """The traces of ``init``, ``act`` and ``update``."""
    checked, (obs, arm, reward) = Checked(agent, name), example_pull(spec)
    key = jax.eval_shape(lambda: jax.random.key(0, impl="threefry2x32"))
    init = Trace(lambda key: checked.init(key, spec), key)
    act = Trace(checked.act, key, init.result, obs)
    return init, act, Trace(checked.update, init.result, obs, arm, reward)


def check_traces(agent: Agent, spec: Spec, name: str) -> tuple[Trace, Trace, Trace]:
    """Return `traces_of` the agent, or raise `AgentError` unless its methods are pure."""
    random_state = global_random_state()
    traces, again = (traces_of(agent, spec, name) for _ in range(2))
    constants = [constant for trace in traces + again for constant in trace.program.consts]
    if any(isinstance(constant, jax.core.Tracer) for constant in constants):
        raise AgentError(
            f"{name} keeps a JAX array on self, or in a global, from one method to the next. JAX "
            "runs each method once with placeholders, so that array holds no numbers. Return it "
            "from init as part of the state, and read it from there. Plain Python values, such "
            "as spec.num_arms, may stay on self."
        )
    if random_state != global_random_state() or not all(map(_same, traces, again)):
        raise AgentError(
            f"{name}: its randomness ignores the key, or it keeps something outside its state. "
            "JAX runs your code only once, so np.random, random or a counter on self is frozen "
            "at one value. Draw with jax.random and the key that act receives, and keep all that "
            "changes in the state."
        )
    if _repeats_its_draws(*traces):
        raise AgentError(
            f"{name}: its randomness ignores the key: act draws from a fixed key, so it draws the "
            "same numbers again and again. Pass the key that act receives to jax.random."
        )
    return traces


def has_nan(leaf: Any) -> bool:
    return getattr(leaf.dtype, "kind", "i") in "fcV" and bool(np.isnan(np.asarray(leaf)).any())


def leaves_with_nan(state: Any) -> set[str]:
    leaves = jax.tree.leaves_with_path(state)
    return {f"state{jax.tree_util.keystr(path)}" for path, leaf in leaves if has_nan(leaf)}


def check_no_nan(state: Any, name: str, at_start: set[str]) -> None:
    """Raise `AgentError` if the state holds NaN.

    The leaves that held NaN ``at_start`` are exempt, since there it means "not yet known".
    """
    if leaves := leaves_with_nan(state) - at_start:
        raise faults.nan_in_state(name, min(leaves))


def example_pull(spec: Spec) -> tuple[Any, Any, Any]:
    """Stand-ins for an observation, an arm and a reward."""
    like = jax.ShapeDtypeStruct
    return like(spec.obs_shape, jnp.float32), like((), jnp.int32), like((), jnp.float32)


def _is_array(value: Any) -> bool:
    return isinstance(value, Number) or hasattr(value, "dtype")


def _same_structure(before: Any, after: Any) -> bool:
    return operator.eq(jax.tree.structure(before), jax.tree.structure(after))


def _with_same_layout(before: Any, after: Any, name: str, method: str) -> Any:
    if not _same_structure(before, after):
        before, after = (jax.tree.map(describe_array, state) for state in (before, after))
        raise AgentError(
            f"{name}: {method} must return the new state, with the structure that init gave it. "
            f"init returned {before} and {method} returned {after}."
        )
    for (path, old), new in zip(
        jax.tree.leaves_with_path(before), jax.tree.leaves(after), strict=True
    ):
        if (old.shape, old.dtype) != (new.shape, new.dtype):
            advice = (
                "Make it full size in init, and change entries with .at[index].set(value)."
                if old.shape != new.shape
                else f"Make it {new.dtype} in init, or end with .astype(jnp.{old.dtype})."
            )
            raise AgentError(
                f"{name}: {method} changes state{jax.tree_util.keystr(path)} from "
                f"{describe_array(old)} to {describe_array(new)}, but a state must keep its shape "
                f"and dtype. {advice}"
            )
    return after


def describe_array(leaf: Any) -> str:
    return f"{leaf.dtype} of shape {leaf.shape}"


def _same(first: Trace, second: Trace) -> bool:
    def contents(trace: Trace) -> tuple[str, list[bytes]]:
        plain = (jax.random.key_data(c) if is_key(c) else c for c in trace.program.consts)
        return str(trace.program), [np.asarray(c).tobytes() for c in plain]

    return contents(first) == contents(second)


def is_key(value: Any) -> bool:
    return hasattr(value, "dtype") and not isinstance(value.dtype, np.dtype)


def _repeats_its_draws(init: Trace, act: Trace, update: Trace) -> bool:
    """Whether ``act`` draws without using its key, or a key in the state that changes."""
    acting, updating = str(act.program), str(update.program)
    if act.reads(0) or not any(draw in acting for draw in ("random_bits", "random_gamma")):
        return False
    moves_on = "random_fold_in" in acting + updating or "random_split" in updating
    return not (init.reads(0) and moves_on)
