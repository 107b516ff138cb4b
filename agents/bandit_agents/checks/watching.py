"""Faults of a Python agent that raise no exception: NaN, and randomness that ignores ``rng``."""

import pickle
from typing import Any

import numpy as np

from bandit_agents.checks.shared_state import generators_of, global_random_state
from bandit_agents.errors import AgentError, nan_in_state

USES_OTHER_RANDOMNESS = (
    "its randomness ignores `rng`, so a seed cannot reproduce its runs. Keep the rng that "
    "__init__ receives, and call self.rng.random() or self.rng.integers(n), never np.random."
)
_GLOBAL = "the global generator"


class Watch:
    """Watches runs for these faults. Call `started` before each run, and `finished` after it."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.used_global_randomness = False
        self._last_start: dict[str, bytes] = {}

    def started(self, agent: object) -> None:
        self._start = _generators(agent)
        self._nan_at_start = _attributes_with_nan(agent)  # there, NaN means "not yet known"

    def finished(self, agent: object) -> None:
        if attributes := _attributes_with_nan(agent) - self._nan_at_start:
            raise nan_in_state(self.name, f"self.{min(attributes)}")
        now = _generators(agent)
        used = [name for name, state in self._start.items() if now.get(name) != state]
        for generator in used:
            if self._last_start.get(generator) == self._start[generator]:
                raise AgentError(
                    f"{self.name}: its randomness ignores `rng`: {generator} starts from the same "
                    "seed in every run, so the runs are not independent. Draw from the rng that "
                    "__init__ receives."
                )
        self.used_global_randomness |= _GLOBAL in used
        self._last_start = self._start


def _generators(agent: object) -> dict[str, bytes]:
    """The state of the global generator, and of each among the agent's attributes."""
    own = {f"self.{name}": pickle.dumps(value) for name, value in generators_of(agent).items()}
    return own | {_GLOBAL: global_random_state()}


def _attributes_with_nan(agent: object) -> set[str]:
    def has_nan(value: Any) -> bool:
        if isinstance(value, dict | list):
            items = value.values() if isinstance(value, dict) else value
            return any(isinstance(item, float | np.floating) and item != item for item in items)
        is_float = isinstance(value, float | np.floating | np.ndarray)
        return is_float and np.asarray(value).dtype.kind == "f" and bool(np.isnan(value).any())

    return {name for name, value in getattr(agent, "__dict__", {}).items() if has_nan(value)}
