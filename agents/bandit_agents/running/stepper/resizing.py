"""A run, and its agent's state, for more arms or fewer, or for masks.

An array that has an entry for each arm shows itself by its shape: in the agent's first state for
the new number of arms, one of its axes has that new length. A new arm gets the entries of that
first state, and every other array stays as it is.
"""

import itertools
from collections.abc import Iterable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.estimates.history import History
from bandit_agents.protocol import Spec
from bandit_agents.running.batched import Batched
from bandit_agents.running.late import Pull
from bandit_agents.running.stepper.late_player import LatePlayer
from bandit_agents.running.stepper.planner import Planner
from bandit_agents.running.stepper.planning_agent import PlanningAgent


def require_changeable_arms(agent: Any, name: str) -> None:
    if isinstance(agent, Batched):
        require_changeable_arms(agent.agent, name)
    elif not getattr(agent, "arms_may_change", False):
        raise ValueError(
            f"{name} is made for a fixed set of arms. Start a new Stepper, and pass it the past "
            "results with learn. An agent of your own can allow it with arms_may_change = True."
        )


def with_other_arms(old: LatePlayer, agent: Any, spec: Spec, kept: list[int]) -> LatePlayer:
    """A player for the arms of ``spec``, which knows all that ``old`` knew of the ``kept`` ones."""
    before = old.planner.frozen
    # Not `PlanningAgent.of`, which would keep the programs of every number of arms there has been.
    frozen = PlanningAgent(agent, before.name, spec)
    player = _successor(old, frozen)
    resize = partial(_resized, agent, before.name, kept=kept, arms=before.spec.num_arms)
    state = jax.jit(resize)(old.planner.state, player.planner.state)  # else JAX keeps programs
    player.planner.go_on_from(frozen.pack(state))
    pulls = _renumbered(old.queue, kept, before.obs_shape, frozen.obs_shape)
    player.wait_for(pulls, {number: old.late_clicks[arm] for number, arm in enumerate(kept)})
    return player


def with_masks(old: LatePlayer, agent: Any, spec: Spec) -> LatePlayer:
    """The same run, compiled for a ``spec`` that has a mask."""
    frozen = PlanningAgent.of(agent, old.planner.frozen.name, spec)
    player = _successor(old, frozen)
    player.planner.go_on_from(frozen.pack(old.planner.state))
    player.wait_for(list(old.queue), old.late_clicks)
    return player


def _successor(old: LatePlayer, frozen: PlanningAgent) -> LatePlayer:
    """A player with the key and the counters of ``old``, which has learned nothing yet."""
    planner = Planner(frozen, np.array(old.planner.key_data, np.uint32))
    planner.acts, planner.learned = old.planner.acts, old.planner.learned
    player = LatePlayer(planner, old.wait)
    player.only_clicks = old.only_clicks
    return player


def _resized(agent: Any, name: str, state: Any, fresh: Any, kept: list[int], arms: int) -> Any:
    """Return ``state`` with only the ``kept`` ones of its ``arms``, in the layout of ``fresh``.

    If it keeps them all, ``fresh`` has one more, which is the new arm.
    """
    is_added = len(kept) == arms
    if isinstance(agent, Batched):
        acting, learning = (
            _resized(agent.agent, name, part, fresh.acting, kept, arms)
            for part in (state.acting, state.learning)
        )
        return fresh._replace(acting=acting, learning=learning, waiting=state.waiting)

    def resize(old: Any, new: Any) -> Any:
        if isinstance(old, History):
            return old.renumbered(kept, arms)
        if old.shape == new.shape:
            return old
        pairs = enumerate(itertools.zip_longest(old.shape, new.shape))
        changes = {axis: lengths for axis, lengths in pairs if lengths[0] != lengths[1]}
        if list(changes.values()) != [(arms, len(kept) + is_added)]:
            raise ValueError(
                f"{name} cannot change its arms here: an array of its state would go from the "
                f"shape {old.shape} to {new.shape}, which is not an entry for each arm."
            )
        (axis,) = changes
        added = new.take(np.arange(arms, arms + is_added), axis)
        return jnp.concatenate([old.take(np.array(kept), axis), added], axis)

    state = jax.tree.map(resize, state, fresh, is_leaf=lambda part: isinstance(part, History))
    return agent.note_new_arm(state) if is_added and hasattr(agent, "note_new_arm") else state


def _renumbered(
    pulls: Iterable[Pull], kept: list[int], shape: tuple[int, ...], new_shape: tuple[int, ...]
) -> list[Pull]:
    """The pending pulls of the ``kept`` arms, with observations of the new shape.

    If those describe the arms, a new arm gets a copy of the last row. Their masks are forgotten.
    """
    numbers, rows = {arm: number for number, arm in enumerate(kept)}, [*kept, kept[-1]]

    def reshaped(obs: bytes) -> bytes:
        if shape == new_shape:
            return obs
        return np.frombuffer(obs, np.float32).reshape(shape)[rows[: new_shape[0]]].tobytes()

    return [
        pull._replace(obs=reshaped(pull.obs), arm=numbers[pull.arm], mask=b"")
        for pull in pulls
        if pull.arm in numbers
    ]
