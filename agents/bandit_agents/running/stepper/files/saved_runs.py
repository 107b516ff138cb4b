"""A `Stepper`'s run as a header and arrays, and back again from those of any version."""

from typing import Any

import numpy as np

from bandit_agents.naming import class_name
from bandit_agents.protocol import Agent
from bandit_agents.running.inputs import Inputs
from bandit_agents.running.stepper.files import (
    before_version_3,
    before_version_4,
    contents,
    version_1,
)
from bandit_agents.running.stepper.late_player import LatePlayer
from bandit_agents.running.stepper.only_clicks import OnlyClicks
from bandit_agents.running.stepper.planner import Planner
from bandit_agents.running.stepper.planning_agent import PlanningAgent

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def saved(agent: Agent, inputs: Inputs, player: LatePlayer) -> tuple[Header, Arrays]:
    planner, frozen = player.planner, player.planner.frozen
    header = {
        "version": contents.FORMAT.version,
        "agent": class_name(agent),
        "name": frozen.name,
        "has_step_size": not contents.takes_plain_averages(agent),
        "key": planner.key_data,
        "acts": planner.acts,
        "wait": player.wait,
        "late_clicks": list((+player.late_clicks).items()),
        "staleness": player.staleness,
        "only_clicks": player.only_clicks,
    }
    arrays = contents.state_arrays("learned", planner.state)
    if player.queue:
        arrays |= contents.state_arrays("acting", frozen.unpack(*player.acting))
    arrays |= contents.queue_arrays(player.queue, frozen.obs_shape)
    return header | contents.describe_inputs(inputs), arrays


def restored(
    agent: Agent, header: Header, arrays: Arrays, source: Any
) -> tuple[Inputs, LatePlayer]:
    """``source`` is what an error calls the file."""
    with contents.FORMAT.expecting_contents(source):
        inputs, kind, name = contents.inputs_of(header), header["agent"], header["name"]
        key_data, acts = np.array(header["key"], np.uint32).reshape(2), int(header["acts"])
        pending, late_clicks = contents.pulls_of(arrays), dict(header.get("late_clicks", ()))
        only_clicks = header.get("only_clicks", OnlyClicks())  # these are from version 4
        only_clicks = only_clicks and OnlyClicks(*only_clicks)
    if class_name(agent) != kind:
        raise ValueError(f"{source} holds the state of {kind}, not of {class_name(agent)}.")
    is_plain = contents.takes_plain_averages(agent)
    if is_plain and header.get("has_step_size"):
        raise ValueError(
            f"{source} was saved with a step_size, so it does not hold the plain averages "
            "of the rewards. Pass an agent with a step_size."
        )
    version = header.get("version", 1)  # a pickle of version 1 did not say so
    if version < 3:
        arrays = before_version_3.with_units(arrays, version)
    agent = before_version_3.as_saved(agent, arrays, inputs.spec)
    frozen = PlanningAgent.of(agent, name, inputs.open_spec)
    planner = Planner(frozen, key_data)
    fresh = planner.state
    with contents.FORMAT.expecting_contents(source):
        arrays = _in_latest_version(arrays, version, fresh, is_plain)
    planner.acts, planner.learned = acts, contents.pulls_counted(arrays)
    planner.go_on_from(frozen.pack(contents.state_of("learned", arrays, fresh)))
    player = LatePlayer(planner, header.get("wait"))
    player.only_clicks, player.staleness = only_clicks, header.get("staleness", 0.0)
    if not frozen.reads_obs:
        pending = [pull._replace(obs=frozen.no_obs) for pull in pending]
    acting = contents.state_of("acting", arrays, fresh) if pending else None
    player.wait_for(pending, late_clicks, acting)
    return inputs, player


def _in_latest_version(arrays: Arrays, version: int, fresh: Any, is_plain: bool) -> Arrays:
    if version == 1:
        arrays = version_1.migrated(arrays, fresh, is_plain)
    if version < 3:
        arrays = before_version_3.with_counts_together(arrays)
    if version < 4:
        first = contents.state_arrays("learned", fresh) | contents.state_arrays("acting", fresh)
        arrays = before_version_4.migrated(arrays, first)
    return arrays
