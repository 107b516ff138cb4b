"""Clicks that arrive late, and misses that are never reported, for a JAX agent in a simulation.

The delays need no clock. With a mean delay of d there are d places. Each pull is put in a random
one, and the pull that was there arrives. So a pull arrives with a chance of 1 / d at each step.
"""

from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array, lax

from bandit_agents.ops import add_at, any_arm, one_hot, value_at
from bandit_agents.protocol import Arm, Key, Mask, Observation, Reward, Spec
from bandit_agents.running.batched import Wrapper
from bandit_agents.running.late import REFRESHES
from bandit_agents.running.step import step_key


class Pull(NamedTuple):
    obs: Observation
    arm: Arm  # -1 stands for no pull
    available: Mask
    propensity: Array | None


class State(NamedTuple):
    learning: Any  # the agent's state
    acting: Any  # the same with its pending pulls noted, or None if it notes none
    on_the_way: tuple[Pull, Reward, Array]  # in each place: a pull, its reward and its step
    pending: Pull  # the latest ``wait`` pulls, in a ring
    late_clicks: Array  # of each arm, that came after a write-off. Each cancels the next one
    step: Array
    key_data: Array
    spec: Spec


class Delayed(Wrapper):
    """The agent learns a click when it comes, and a miss ``wait`` steps after a pull with none."""

    delay: int = eqx.field(static=True)
    wait: int = eqx.field(static=True)

    def init(self, key: Key, spec: Spec) -> State:
        checked, obs = self.checked(spec), jnp.zeros(spec.obs_shape, jnp.float32)
        state = checked.init(key, spec)
        available = jnp.ones(spec.num_arms, bool) if spec.has_mask else None
        propensity = jnp.float32(1) if getattr(self.agent, "needs_propensity", False) else None
        no_pull = Pull(obs, jnp.int32(-1), available, propensity)
        return State(
            learning=state,
            acting=state if hasattr(self.agent, "note_pulls") else None,
            on_the_way=_copies((no_pull, jnp.float32(0), jnp.int32(0)), self.delay),
            pending=_copies(no_pull, self.wait),
            late_clicks=jnp.zeros(spec.num_arms, jnp.int32),
            step=jnp.int32(0),
            key_data=jax.random.bits(jax.random.fold_in(key, 2**32 - 1), (2,), jnp.uint32),
            spec=spec,
        )

    def act(self, key: Key, state: State, obs: Observation, available: Mask = None) -> Arm:
        return self.checked(state.spec).act(key, _chooser(state), obs, available)

    def update(
        self, state: State, obs: Observation, arm: Arm, reward: Reward, available: Mask = None
    ) -> State:
        propensity = None
        if state.pending.propensity is not None:
            propensity = self.checked(state.spec).propensity(_chooser(state), obs, arm, available)
        pull = Pull(obs, arm, available, propensity)
        state = self._with_miss(self._with_click(state, pull, reward), pull)
        return state._replace(acting=self._acting(state, pull), step=state.step + 1)

    def _with_click(self, state: State, pull: Pull, reward: Reward) -> State:
        """Send this pull on its way, and learn the one that arrives if it was clicked."""
        place = any_arm(step_key(state.key_data, state.step), self.delay)
        arrived, paid, made_at = _get(state.on_the_way, place)
        is_click, is_pending = paid != 0, state.step - made_at < self.wait
        settled = jnp.where(is_click & is_pending, made_at % self.wait, self.wait)
        return state._replace(
            learning=self._learned_if(is_click, state, arrived, paid),
            on_the_way=_put(state.on_the_way, place, (pull, reward, state.step)),
            pending=state.pending._replace(arm=state.pending.arm.at[settled].set(-1, mode="drop")),
            late_clicks=add_at(state.late_clicks, arrived.arm, is_click & ~is_pending),
        )

    def _with_miss(self, state: State, pull: Pull) -> State:
        """Add this pull to the pending ones, and write off the oldest."""
        pending, oldest = (
            _put(state.pending, state.step % self.wait, pull),
            (state.step + 1) % self.wait,
        )
        due = _get(pending, oldest)
        is_cancelled = (due.arm >= 0) & (value_at(state.late_clicks, due.arm) > 0)
        return state._replace(
            learning=self._learned_if((due.arm >= 0) & ~is_cancelled, state, due, jnp.float32(0)),
            pending=pending._replace(arm=_put(pending.arm, oldest, jnp.int32(-1))),
            late_clicks=add_at(state.late_clicks, due.arm, -jnp.int32(is_cancelled)),
        )

    def _learned_if(self, condition: Array, state: State, pull: Pull, reward: Reward) -> Any:
        given = pull.obs, jnp.maximum(pull.arm, 0), reward, pull.available, pull.propensity
        learned = self.checked(state.spec).update
        return lax.cond(condition, lambda: learned(state.learning, *given), lambda: state.learning)

    def _acting(self, state: State, pull: Pull) -> Any:
        """Noting all pending pulls afresh takes long, so mostly it only notes the new one."""
        if state.acting is None:
            return None

        def noted(acting: Any, pull: Pull) -> Any:
            pulls = one_hot(pull.arm, state.spec.num_arms)
            return self.checked(state.spec).note_pulls(acting, pull.obs, pulls)

        def afresh() -> Any:
            def note(place: Array, acting: Any) -> Any:
                return noted(acting, _get(state.pending, place))

            return lax.fori_loop(jnp.int32(0), jnp.int32(self.wait), note, state.learning)

        is_due = state.step % max(self.wait // REFRESHES, 1) == 0
        return lax.cond(is_due, afresh, lambda: noted(state.acting, pull))


def _chooser(state: State) -> Any:
    return state.learning if state.acting is None else state.acting


def _copies(entry: Any, count: int) -> Any:
    return jax.tree.map(lambda array: jnp.broadcast_to(array, (count, *array.shape)), entry)


def _get(table: Any, place: Array) -> Any:
    return jax.tree.map(lambda rows: lax.dynamic_index_in_dim(rows, place, keepdims=False), table)


def _put(table: Any, place: Array, entry: Any) -> Any:
    def put(rows: Array, row: Array) -> Array:
        return lax.dynamic_update_index_in_dim(rows, row, place, 0)

    return jax.tree.map(put, table, entry)
