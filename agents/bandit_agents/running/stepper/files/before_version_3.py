"""What files of versions 1 and 2 lack.

The linear agents did not standardise their features, and `AdaptiveGittins` had one set of counts.
"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.algorithms.adaptive_gittins import FIRST_EVIDENCE
from bandit_agents.algorithms.lin_ucb import LinUCB
from bandit_agents.algorithms.linear_thompson import LinearThompson
from bandit_agents.protocol import Spec, describes_arms
from bandit_agents.running.batched import Batched


class _Endings(NamedTuple):
    """How the names of a regression's arrays end. The last two are what they become."""

    root: str
    its_rounding: str
    origin: str
    units: str
    first_reward: str


_ENDINGS = {
    1: _Endings(
        *(
            f".regressions.{x}"
            for x in ("root.value", "root.excess", "origin", "units.", "first_reward")
        )
    ),
    2: _Endings(
        "/root_of_inverse", "/root_of_inverse/rounding", "/origin", "/units/", "/first_reward"
    ),
}


def with_units(arrays: dict[str, np.ndarray], version: int) -> dict[str, np.ndarray]:
    """A root is now transposed. An origin becomes units of 1, which no observation moves."""
    endings, new = _ENDINGS[version], {}
    has_regressions = any(name.endswith(endings.root) for name in arrays)
    for name, array in arrays.items():
        if name.endswith((endings.root, endings.its_rounding)) and array.ndim == 3:
            new[name] = array.swapaxes(1, 2)
        elif has_regressions and name.endswith(endings.origin):
            path, is_known = name.removesuffix(endings.origin), not np.isnan(array[-1])
            new[path + endings.units + "observations"] = np.array(np.inf if is_known else 0, "f")
            new[path + endings.units + "mean"] = np.nan_to_num(array[:-1])
            new[path + endings.units + "variance"] = np.full(len(array) - 1, is_known, "f")
            new[path + endings.first_reward] = np.array(array[-1])
        else:
            new[name] = array
    return new


def with_counts_together(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The second set of counts starts as a copy of the first. The names are those of version 2."""
    new = dict(arrays)
    for agent in (
        name.removesuffix("/rise/evidence") for name in arrays if name.endswith("/rise/evidence")
    ):
        new[f"{agent}/evidence"] = np.array(FIRST_EVIDENCE, np.float32)
        for name in ("clicks", "misses", "clicks/rounding", "misses/rounding"):
            if f"{agent}/{name}" in arrays:
                new[f"{agent}/together/{name}"] = arrays[f"{agent}/{name}"]
    return new


def as_saved(agent: Any, arrays: dict[str, np.ndarray], spec: Spec) -> Any:
    """A linear agent whose newer defaults are turned off, if the file began without them."""
    if type(agent) is Batched:
        return Batched(as_saved(agent.agent, arrays, spec), agent.size)
    if type(agent) not in (LinUCB, LinearThompson):
        return agent
    regressions = max((len(array) for name, array in arrays.items() if "root" in name), default=1)
    was_flattened = regressions > 1 and describes_arms(spec.obs_shape, spec.num_arms)
    return dataclasses.replace(
        agent,
        standardise=agent.standardise and any(name.endswith("first_reward") for name in arrays),
        shared=False if was_flattened and agent.shared is None else agent.shared,
    )
