"""A `Stepper` as plain data, which is what its file and its pickle hold."""

import dataclasses
from typing import Any

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.archives import Format
from bandit_agents.checks.tracing import describe_array, is_key
from bandit_agents.protocol import Agent, Spec
from bandit_agents.running.batched import Batched
from bandit_agents.running.inputs import Inputs
from bandit_agents.running.late import Pull, Queue
from bandit_agents.running.stepper.files.names import names_of
from bandit_agents.settings import Settings

FORMAT = Format("bandit-envs stepper", version=4, writer="Stepper.save()")


def describe_inputs(inputs: Inputs) -> dict[str, Any]:
    return {
        "spec": dataclasses.asdict(inputs.spec),
        "observation_space": _describe_space(inputs.observation_space),
        "first_action": inputs.first_action,
        "removed_actions": inputs.removed,
    }


def inputs_of(header: dict[str, Any]) -> Inputs:
    spec: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in header["spec"].items()}
    space, removed = _space_of(*header["observation_space"]), header.get("removed_actions", ())
    return Inputs(Spec(**spec), space, header["first_action"], tuple(removed))


def takes_plain_averages(agent: Agent) -> bool:
    """Whether it is a built-in agent that could have a ``step_size``, but has none."""
    if isinstance(agent, Batched):
        return takes_plain_averages(agent.agent)
    return isinstance(agent, Settings) and getattr(agent, "step_size", 0) is None


def queue_arrays(queue: Queue, obs_shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """A row for each arm and observation with pending pulls, and then one for each pull."""
    groups = queue.groups.values()
    masks = np.zeros((len(queue), max((len(pull.mask) // 4 for pull in queue), default=0)), bool)
    for mask, pull in zip(masks, queue, strict=True):
        mask[:] = np.frombuffer(pull.mask, np.float32) if pull.mask else True
    obs = np.frombuffer(b"".join(pulls[0].obs for pulls in groups), np.float32)
    return {
        "pending_arms": np.array([pulls[0].arm for pulls in groups], np.int32),
        "pending_obs": obs.reshape(len(groups), *obs_shape),
        "pending_pulls": np.array(list(map(len, groups)), np.int32),
        "pending_propensities": np.array([pull.propensity for pull in queue], np.float32),
        "pending_steps": np.array([pull.step for pull in queue], np.int64),
        "pending_masks": masks,
    }


def pulls_of(arrays: dict[str, np.ndarray]) -> list[Pull]:
    rows = zip(arrays["pending_obs"], arrays["pending_arms"].tolist(), strict=True)
    groups = [(obs.tobytes(), arm) for obs, arm in rows]
    places = np.repeat(np.arange(len(groups)), arrays["pending_pulls"]).tolist()
    steps = arrays.get("pending_steps", np.zeros(len(places), int)).tolist()  # from version 4
    masks = arrays.get("pending_masks", np.zeros((len(places), 0))).astype(np.float32)
    each = zip(places, arrays["pending_propensities"].tolist(), masks, steps, strict=True)
    return [
        Pull(*groups[place], propensity=propensity, mask=mask.tobytes(), step=step)
        for place, propensity, mask, step in each
    ]


def pulls_counted(arrays: dict[str, np.ndarray]) -> int:
    """The largest count of pulls in the saved state of a built-in agent."""
    endings = "/step", "/steps", "/pulls"
    counts = (x for name, x in arrays.items() if name.endswith(endings))
    return max((int(count.sum(dtype=np.float64)) for count in counts), default=0)


def state_arrays(prefix: str, state: Any) -> dict[str, np.ndarray]:
    return dict(zip(names_of(state, prefix), map(_plain, jax.tree.leaves(state)), strict=True))


def state_of(prefix: str, arrays: dict[str, np.ndarray], fresh: Any) -> Any:
    """Rebuild the saved state, which must have the layout of the agent's ``fresh`` state."""
    wanted = state_arrays(prefix, fresh)
    saved = {name: array for name, array in arrays.items() if name.startswith(prefix)}
    for name in sorted(wanted.keys() | saved.keys()):
        if (was := _layout(saved.get(name))) != (now := _layout(wanted.get(name))):
            raise ValueError(
                f"The saved state does not fit this agent: {name} is {was} in the file, but "
                f"{now} in the agent. Pass an agent with the settings of the one that was saved."
            )
    leaves, tree = jax.tree.flatten(fresh)
    return jax.tree.unflatten(tree, map(_restored, (saved[name] for name in wanted), leaves))


def _plain(leaf: Any) -> np.ndarray:
    """Convert a leaf for a NumPy file, which can hold neither keys nor types such as bfloat16."""
    array = np.asarray(jax.random.key_data(leaf) if is_key(leaf) else leaf)
    return array.astype(np.float32) if array.dtype.kind == "V" else array


def _restored(array: np.ndarray, like: Any) -> Any:
    if is_key(like):
        return jax.random.wrap_key_data(jnp.asarray(array), impl=jax.random.key_impl(like))
    return jnp.asarray(array, like.dtype)


def _layout(array: np.ndarray | None) -> str:
    return "absent" if array is None else describe_array(array)


def _describe_space(space: gym.Space[Any]) -> list[Any]:
    """Describe a space for JSON, in just enough detail to flatten its observations."""
    match space:
        case gym.spaces.Box() | gym.spaces.MultiBinary():
            return ["Box", space.shape]
        case gym.spaces.Discrete():
            return ["Discrete", int(space.n), int(space.start)]
        case gym.spaces.MultiDiscrete():
            return ["MultiDiscrete", space.nvec.tolist(), space.start.tolist()]
        case gym.spaces.Tuple():
            return ["Tuple", *map(_describe_space, space.spaces)]
        case gym.spaces.Dict():
            return ["Dict", *([key, _describe_space(part)] for key, part in space.spaces.items())]
    raise ValueError(
        f"A Stepper whose observations are {type(space).__name__} cannot be saved. Wrap the env "
        "in gymnasium.wrappers.FlattenObservation."
    )


def _space_of(kind: str, *parts: Any) -> gym.Space[Any]:
    match kind:
        case "Box":
            return gym.spaces.Box(-np.inf, np.inf, tuple(parts[0]))
        case "Discrete":
            return gym.spaces.Discrete(parts[0], start=parts[1])
        case "MultiDiscrete":
            return gym.spaces.MultiDiscrete(parts[0], start=parts[1])
        case "Tuple":
            return gym.spaces.Tuple([_space_of(*part) for part in parts])
    return gym.spaces.Dict([(key, _space_of(*part)) for key, part in parts])
