"""Reading version 1, which named each array by its path in the states of that release."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from bandit_agents.algorithms import ab_test, discounted_ucb, gradient, sliding_window_ucb
from bandit_agents.estimates.counts import Counts
from bandit_agents.estimates.noise import Noise
from bandit_agents.estimates.ridge import Regressions
from bandit_agents.estimates.scale import Scale
from bandit_agents.estimates.sums import Sum
from bandit_agents.running.stepper.files.names import names_of

_GROUP = "<counts>"  # some agents kept their counts in a field of that name, and others did not
#: The paths that are no longer those of the fields. If another field changes, add its class here.
_PATHS: dict[type, tuple[str, ...]] = {
    Sum: (".value", ".excess"),
    Counts: (*(_GROUP + x for x in (".step", ".pulls", ".rewards.value", ".rewards.excess")), ""),
    Scale: (".noise.jumps", ".noise.only_clicks", ".optimistic_until"),
    Noise: (".pulls", ".latest", ".squares"),
    Regressions: (*(f".regressions.{x}" for x in ("weights", "root", "units", "first_reward")), ""),
    discounted_ucb.State: (".pulls", ".rewards", ".memory", ""),
    gradient.State: (".preferences", ".rewards", ".steps", ""),
    sliding_window_ucb.State: (".history", ".pulls", ".rewards", ".memory", ""),
}
#: The ends of the paths that built-in agents had, but do not always need.
_SPARE = (".excess", ".noise.only_clicks", ".optimistic_until")


def migrated(
    arrays: dict[str, np.ndarray], fresh: Any, takes_plain_averages: bool
) -> dict[str, np.ndarray]:
    """The states in ``arrays``, as version 2 has them. ``fresh`` is the agent's first state."""
    old = _with_winners(_without_action_values(arrays, takes_plain_averages))
    new: dict[str, np.ndarray] = {}
    for old_prefix, prefix in (("state", "learned"), ("acting", "acting")):
        new_names = {}
        paths = names_of(fresh, old_prefix, _PATHS)
        for name, path in zip(names_of(fresh, prefix), paths, strict=True):
            new_names[path.replace(_GROUP, ".counts")] = new_names[path.replace(_GROUP, "")] = name
        for path, array in old.items():
            if path in new_names:
                new[new_names[path]] = array
            elif path.startswith(old_prefix) and not path.endswith(_SPARE):
                new[prefix + path.removeprefix(old_prefix)] = array  # it will be refused, not lost
    return new


def _agents_with(arrays: dict[str, np.ndarray], field: str) -> list[str]:
    """The paths of the built-in agents' states that have this field beside their counts."""
    paths = [name.removesuffix(f".{field}") for name in arrays if name.endswith(f".{field}")]
    return [path for path in paths if f"{path}.counts.rewards.excess" in arrays]


def _with_winners(arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`ABTest` worked out its winner at each step, and now keeps it."""
    arrays = dict(arrays)
    for agent in _agents_with(arrays, "test_length"):

        def field(path: str, agent: str = agent) -> jax.Array:
            return jnp.asarray(arrays[f"{agent}.{path}"])

        counts = Counts(field("counts.step"), field("counts.pulls"), field("counts.rewards.value"))
        test = field("pending"), field("test_length"), field("tie_break")
        state = ab_test.State(counts, *test, winner=jnp.int32(-1)).decided()
        arrays[f"{agent}.winner"] = np.asarray(state.winner, np.int32)
    return arrays


def _without_action_values(
    arrays: dict[str, np.ndarray], takes_plain_averages: bool
) -> dict[str, np.ndarray]:
    """The greedy agents, Softmax and UCB1 kept each arm's estimate beside its sum.

    With a ``step_size`` the two differ. The sum now holds that estimate, times the pulls.
    """
    arrays = dict(arrays)
    for agent in _agents_with(arrays, "optimistic_until"):
        name = f"{agent}.optimistic_until"
        pulls, sums = arrays[f"{agent}.counts.pulls"], arrays[f"{agent}.counts.rewards.value"]
        means = np.where(pulls > 0, arrays.pop(f"{agent}.mean"), 0)
        from_means = (pulls * means).astype(np.float32)
        is_average = takes_plain_averages | np.isclose(from_means, sums, rtol=1e-6, atol=0)
        arrays[f"{agent}.counts.rewards.value"] = np.where(is_average, sums, from_means)
        steps_left = arrays[name] - (arrays[f"{agent}.counts.step"] - 1)
        arrays[name] = np.array(max(steps_left, 0), np.int32)
    return arrays
