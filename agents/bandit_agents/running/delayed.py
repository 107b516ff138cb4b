"""Clicks that arrive late, and misses that are never reported, for a JAX agent in a simulation.

The delays need no clock. For a mean delay of d there are d places. Each pull is put in the one that
is free, and then the pull in a random place arrives. So at each step, a pull that is on its way
arrives with a chance of 1 / d.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents._fast.hints import stop_recomputation
from bandit_agents.checks.tracing import example_pull, needs_propensity
from bandit_agents.ops import add_at, any_arm, one_hot, set_at, value_at
from bandit_agents.protocol import Arm, Key, Mask, Observation, Reward, Spec
from bandit_agents.running.batched import Wrapper
from bandit_agents.running.late import REFRESHES
from bandit_agents.running.step import step_key
from bandit_agents.traces import Trace


class Pull(NamedTuple):
    """A field that the agent does not use is None."""

    obs: Observation | None
    arm: Arm  # -1 stands for no pull
    available: Mask
    propensity: Array | None


class State(NamedTuple):
    learning: Any  # the agent's state
    acting: Any  # the same with its pending pulls noted, or None if it notes none
    on_the_way: tuple[Pull, Reward, Array]  # in each place: a pull, its reward and its step
    free_place: Array
    pending: Pull  # the latest ``wait`` pulls, in a ring
    num_pending: Array  # of each arm
    late_clicks: Array  # of each arm, that came after a write-off. Each cancels the next one
    step: Array
    key_data: Array
    spec: Spec

    @property
    def chooser(self) -> Any:
        return self.learning if self.acting is None else self.acting

    def obs_of(self, pull: Pull) -> Observation:
        return jnp.zeros(self.spec.obs_shape, jnp.float32) if pull.obs is None else pull.obs


class Delayed(Wrapper):
    """The agent learns a click when it comes, and a miss ``wait`` steps after a pull with none."""

    delay: int = eqx.field(static=True)
    wait: int = eqx.field(static=True)

    def init(self, key: Key, spec: Spec) -> State:
        state = self.checked(spec).init(key, spec)
        no_pull = self._no_pull(state, spec)
        return State(
            learning=state,
            acting=state if hasattr(self.agent, "note_pulls") else None,
            on_the_way=_copies((no_pull, jnp.float32(0), jnp.int32(0)), self.delay),
            free_place=jnp.int32(0),
            pending=_copies(no_pull, self.wait),
            num_pending=jnp.zeros(spec.num_arms, jnp.int32),
            late_clicks=jnp.zeros(spec.num_arms, jnp.int32),
            step=jnp.int32(0),
            key_data=jax.random.bits(jax.random.fold_in(key, 2**32 - 1), (2,), jnp.uint32),
            spec=spec,
        )

    def _no_pull(self, state: Any, spec: Spec) -> Pull:
        checked, (obs, arm, reward, available) = self.checked(spec), example_pull(spec)
        update = Trace(checked.update, state, obs, arm, reward, available, reward)
        note = Trace(checked.note_pulls, state, obs, jnp.zeros(spec.num_arms, jnp.int32))
        return Pull(
            obs=jnp.zeros(spec.obs_shape, jnp.float32)
            if update.reads(1) or note.reads(1)
            else None,
            arm=jnp.int32(-1),
            available=jnp.ones(spec.num_arms, jnp.int8)
            if spec.has_mask and update.reads(4)
            else None,
            propensity=jnp.float32(1) if needs_propensity(self.agent) else None,
        )

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return self.checked(state.spec).act(key, state.chooser, obs, available)

    def update(
        self, state: State, obs: Observation, arm: Arm, reward: Reward, available: Mask = None
    ) -> State:
        propensity = self.checked(state.spec).propensity(state.chooser, obs, arm, available)
        fields = zip((obs, arm, available, propensity), state.pending, strict=True)
        pull: Any = Pull._make(None if kept is None else field for field, kept in fields)
        state = self._with_miss(self._with_click(self._with_pull(state, pull, reward)))
        return state._replace(acting=self._acting(state, pull), step=state.step + 1)

    def _with_pull(self, state: State, pull: Pull, reward: Reward) -> State:
        return state._replace(
            on_the_way=_put(state.on_the_way, state.free_place, (pull, reward, state.step)),
            pending=_put(state.pending, state.step % self.wait, pull),
            num_pending=add_at(state.num_pending, pull.arm, 1),
        )

    def _with_click(self, state: State) -> State:
        """One pull arrives. The agent learns it if it was clicked."""
        place = any_arm(step_key(state.key_data, state.step), self.delay)
        pull, reward, made_at = _read(state.on_the_way, place)
        is_click, is_pending = reward != 0, state.step - made_at < self.wait
        settled = jnp.where(is_click & is_pending, made_at % self.wait, -1)
        return state._replace(
            learning=self._learned_if(is_click, state, pull, reward),
            free_place=place,
            pending=state.pending._replace(arm=set_at(state.pending.arm, settled, -1)),
            num_pending=add_at(state.num_pending, pull.arm, -jnp.int32(is_click & is_pending)),
            late_clicks=add_at(state.late_clicks, pull.arm, is_click & ~is_pending),
        )

    def _with_miss(self, state: State) -> State:
        """The oldest pull of the ring is written off, unless it has had its click."""
        pull = self._pending(state, age=self.wait - 1)
        is_cancelled = (pull.arm >= 0) & (_read(state.late_clicks, pull.arm) > 0)
        return state._replace(
            learning=self._learned_if((pull.arm >= 0) & ~is_cancelled, state, pull, jnp.float32(0)),
            num_pending=add_at(state.num_pending, pull.arm, -1),
            late_clicks=add_at(state.late_clicks, pull.arm, -jnp.int32(is_cancelled)),
        )

    def _pending(self, state: State, age: Array | int) -> Pull:
        return _read(state.pending, (state.step - age) % self.wait)

    def _learned_if(self, condition: Array, state: State, pull: Pull, reward: Reward) -> Any:
        available = None if pull.available is None else pull.available > 0
        given = state.obs_of(pull), pull.arm.clip(0), reward, available, pull.propensity
        learned = self.checked(state.spec).update
        return lax.cond(condition, lambda: learned(state.learning, *given), lambda: state.learning)

    def _acting(self, state: State, latest: Pull) -> Any:
        """Noting all pending pulls afresh takes long, so mostly it only notes the latest."""
        if state.acting is None:
            return None

        num_arms = state.spec.num_arms

        def noted(acting: Any, pull: Pull, count: Array | int = 1) -> Any:
            pulls = one_hot(pull.arm, num_arms, count)
            return self.checked(state.spec).note_pulls(acting, state.obs_of(pull), pulls)

        def note_pull(age: Array, acting: Any, /) -> Any:
            return noted(acting, self._pending(state, age))

        def note_arm(arm: Array, acting: Any, /) -> Any:
            return noted(acting, latest._replace(arm=arm), value_at(state.num_pending, arm))

        if latest.obs is None and num_arms < self.wait:
            note, notes, refreshes = note_arm, num_arms, REFRESHES
        else:  # each refresh costs as much as all the steps of one wait
            note, notes, refreshes = note_pull, self.wait - 1, REFRESHES // 4

        def afresh() -> Any:
            return lax.fori_loop(jnp.int32(0), jnp.int32(notes), note, state.learning)

        is_due = state.step % max(self.wait // refreshes, 1) == 0
        return lax.cond(is_due, afresh, lambda: noted(state.acting, latest))


def _copies(entry: Any, count: int) -> Any:
    return jax.tree.map(lambda array: jnp.broadcast_to(array, (count, *array.shape)), entry)


def _read(table: Any, place: Array) -> Any:
    return jax.tree.map(lambda column: stop_recomputation(value_at(column, place)), table)


def _put(table: Any, place: Array, entry: Any) -> Any:
    return jax.tree.map(lambda column, field: set_at(column, place, field), table, entry)
