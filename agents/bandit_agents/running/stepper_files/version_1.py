"""Reading version 1, which named each array by its path in the states of that release."""

from typing import Any

import numpy as np

from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.noise import Noise
from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import Scale, Scaled
from bandit_agents.estimates.sums import Sum
from bandit_agents.running.stepper_files.names import names_of

_GROUP = "<counts>"  # some agents kept their counts in a field of that name, and others did not
#: The paths that are no longer those of the fields. If another field changes, add its class here.
_PATHS: dict[type, tuple[str, ...]] = {
    Sum: (".value", ".excess"),
    Counts: tuple(_GROUP + x for x in (".step", ".pulls", ".rewards.value", ".rewards.excess")),
    Scaled: ("", ""),
    Scale: (".noise.jumps", ".noise.only_clicks", ".optimistic_until"),
    Noise: (".pulls", ".latest", ".squares"),
    Regressions: (".regressions.weights", ".regressions.root", ".regressions.origin"),
}


def migrated(arrays: dict[str, np.ndarray], fresh: Any) -> dict[str, np.ndarray]:
    """The states in ``arrays``, as version 2 has them. ``fresh`` is the agent's first state."""
    old = _without_action_values(arrays)
    new: dict[str, np.ndarray] = {}
    for old_prefix, prefix in (("state", "learned"), ("acting", "acting")):
        paths = names_of(fresh, old_prefix, _PATHS)
        for name, path in zip(names_of(fresh, prefix), paths, strict=True):
            for old_name in (path.replace(_GROUP, ".counts"), path.replace(_GROUP, "")):
                if old_name in old:
                    new.setdefault(name, old[old_name])
    return new


def _without_action_values(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The greedy agents, Softmax and UCB1 kept each arm's estimate beside its sum.

    With a ``step_size`` the two differ. The sum now holds that estimate, times the pulls.
    """
    arrays = dict(arrays)
    for name in [name for name in arrays if name.endswith(".optimistic_until")]:
        agent = name.removesuffix(".optimistic_until")
        pulls, sums = arrays[f"{agent}.counts.pulls"], arrays[f"{agent}.counts.rewards.value"]
        from_means = (pulls * np.where(pulls > 0, arrays[f"{agent}.mean"], 0)).astype(np.float32)
        is_average = np.isclose(from_means, sums, rtol=1e-6, atol=0)
        arrays[f"{agent}.counts.rewards.value"] = np.where(is_average, sums, from_means)
        steps_left = arrays[name] - (arrays[f"{agent}.counts.step"] - 1)
        arrays[name] = np.array(max(steps_left, 0), np.int32)
    return arrays
