"""Faults of a JAX agent that show when it is traced, before any step is run."""

import functools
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
from bandit_agents.masks import insists_on_mask, takes_mask
from bandit_agents.ops import total, value_at
from bandit_agents.protocol import Agent, Mask, Spec
from bandit_agents.traces import Trace


@dataclass(frozen=True)
class Checked:
    """Wraps an agent so that its mistakes raise `AgentError` in tracing, at no cost in running.

    It also takes masks and late rewards, whichever of the optional methods the agent has.
    """

    agent: Agent
    name: str
    num_arms: int

    def init(self, key: jax.Array, spec: Spec) -> Any:
        """Plain numbers such as ``0`` get the dtype that ``update`` gives them."""
        with explained(self.name, "init"):
            state = self.agent.init(key, spec)
        for leaf in jax.tree.leaves(state):
            if not _is_array(leaf):
                raise AgentError(
                    f"{self.name}: init put a {type(leaf).__name__} in the state, where JAX takes "
                    "only arrays and numbers. Group them in a NamedTuple or a dict."
                )
        state = jax.tree.map(jnp.asarray, state)
        if not any(jax.typeof(leaf).weak_type for leaf in jax.tree.leaves(state)):
            return state
        update = functools.partial(self._call, self.agent.update, None)
        with explained(self.name, "update"):
            after = jax.eval_shape(update, state, *example_pull(spec)[:3])

        def settle(old: jax.Array, new: Any) -> jax.Array:
            return old.astype(jnp.result_type(old, new.dtype)) if jax.typeof(old).weak_type else old

        return jax.tree.map(settle, state, after) if _same_structure(state, after) else state

    def act(self, key: jax.Array, state: Any, obs: jax.Array, available: Mask = None) -> jax.Array:
        """An arm that is not available becomes one that is out of range, and so raises an error."""
        if available is not None and not takes_mask(self.agent.act):
            raise faults.takes_no_mask(self.name, "def act(self, key, state, obs, available=None)")
        with explained(self.name, "act"):
            arm = self._as_arm(self._call(self.agent.act, available, key, state, obs), "act")
        if available is None:
            return arm
        flags = available.astype(jnp.int32)
        is_absent = (arm >= 0) & (arm < self.num_arms) & (value_at(flags, arm) == 0)
        arm = jnp.where(is_absent, faults.NOT_AVAILABLE, arm)
        return jnp.where(total(flags) > 0, arm, faults.NONE_AVAILABLE)

    def _call(self, method: Any, available: Mask, *arguments: Any) -> Any:
        """Call one of the agent's methods, with the mask if it has that parameter."""
        if available is None and insists_on_mask(method):
            available = jnp.ones(self.num_arms, bool)
        if available is None or not takes_mask(method):
            return method(*arguments)
        return method(*arguments, available=available)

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
        available: Mask = None,
        propensity: jax.Array | None = None,
    ) -> Any:
        """A late or a masked pull comes with its ``propensity``, for an agent that asks for it."""
        if propensity is None and available is not None:
            propensity = self.propensity(state, obs, arm, available)
        extra = [propensity] if propensity is not None and needs_propensity(self.agent) else []
        with explained(self.name, "update"):
            after = self._call(
                self.agent.update, available, state, obs, arm, jnp.float32(reward), *extra
            )
            return _with_same_layout(state, jax.tree.map(jnp.asarray, after), self.name, "update")

    def note_pulls(self, state: Any, obs: jax.Array, pending: jax.Array) -> Any:
        """The state to act on while ``pending[a]`` pulls of each arm a await their rewards."""
        if not hasattr(self.agent, "note_pulls"):
            return state
        with explained(self.name, "note_pulls"):
            after = jax.tree.map(jnp.asarray, self.agent.note_pulls(state, obs, pending))
            return _with_same_layout(state, after, self.name, "note_pulls")

    def propensity(
        self, state: Any, obs: jax.Array, arm: jax.Array, available: Mask = None
    ) -> jax.Array:
        """The probability that the agent chooses ``arm``, or 1 if it needs no propensity."""
        if not needs_propensity(self.agent):
            return jnp.float32(1)
        probabilities = self.probabilities(state, obs, available)
        return jnp.maximum(jnp.float32(value_at(probabilities, arm)), 1e-30)

    def probabilities(self, state: Any, obs: jax.Array, available: Mask = None) -> jax.Array:
        with explained(self.name, "probabilities"):
            method = self.agent.probabilities  # type: ignore[attr-defined]
            if available is not None and not takes_mask(method):
                line = "def probabilities(self, state, obs, available=None)"
                raise faults.takes_no_mask(self.name, line)
            return self._call(method, available, state, obs)


def needs_propensity(agent: Any) -> bool:
    return getattr(agent, "needs_propensity", False)


def states_probabilities(agent: Any, spec: Spec) -> bool:
    """Whether the agent has a method ``probabilities`` that holds for this problem."""
    return hasattr(agent, "probabilities") and (
        takes_mask(agent.probabilities) or not spec.has_mask
    )


def traces_of(agent: Agent, spec: Spec, name: str) -> tuple[Trace, Trace, Trace]:
    """The traces of ``init``, ``act`` and ``update``."""
    checked, (obs, arm, reward, available) = Checked(agent, name, spec.num_arms), example_pull(spec)
    key = jax.eval_shape(lambda: jax.random.key(0, impl="threefry2x32"))
    init = Trace(lambda key: checked.init(key, spec), key)
    act = Trace(checked.act, key, init.result, obs, available)
    return init, act, Trace(checked.update, init.result, obs, arm, reward, available)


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


def example_pull(spec: Spec) -> tuple[Any, Any, Any, Any]:
    """Stand-ins for an observation, an arm, a reward and a mask."""
    like = jax.ShapeDtypeStruct
    available = like((spec.num_arms,), bool) if spec.has_mask else None
    return like(spec.obs_shape, jnp.float32), like((), jnp.int32), like((), jnp.float32), available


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
