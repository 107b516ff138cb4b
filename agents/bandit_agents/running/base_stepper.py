"""What the steppers for one env and for a vector env have in common."""

import abc
import copy
import math
import secrets
import threading
from typing import Any

from bandit_agents.protocol import Agent
from bandit_agents.running.batched import Batched
from bandit_agents.running.frozen_agent import FrozenAgent
from bandit_agents.running.inputs import Inputs


class BaseStepper(abc.ABC):
    _lock: threading.RLock
    _env_has_mask = False

    def _set_up(self, frozen: FrozenAgent, inputs: Inputs) -> None:
        self.name, self.spec, self._inputs = frozen.name, inputs.spec, inputs
        self._frozen, self._agent = frozen, _copy_of(frozen.agent)
        self._arms_are_actions = inputs.actions == list(range(self.spec.num_arms))

    @property
    def agent(self) -> Agent:
        """A copy of the agent, with the settings that it plays."""
        return _copy_of(self._agent)

    def reset(self, seed: int | None = None) -> None:
        """Forget all that was learned and all pending pulls, and start a new run.

        Args:
            seed: the seed of the new run. None draws a new one.
        """
        with self._lock:
            self._start(secrets.randbits(128) if seed is None else seed)

    @abc.abstractmethod
    def _start(self, seed: int) -> None: ...

    def _require_mask(self, available: Any) -> None:
        if available is None and self._env_has_mask:
            raise ValueError(
                "In this env only some of the arms are available at a step, and the others pay 0. "
                'Pass available=info["action_mask"].'
            )

    def _require_context(self, obs: Any) -> None:
        # A problem with no context shows a single constant, which need not be passed.
        if obs is None and self._frozen.learns_from_obs and math.prod(self.spec.obs_shape) > 1:
            raise ValueError(f"{self.name} learns from the observations, so pass them as obs=.")


def _copy_of(agent: Agent) -> Agent:
    """The agent with its settings as they are now. What they refer to, such as a log, is shared."""
    if type(agent) is Batched:
        return Batched(_copy_of(agent.agent), agent.size)
    return copy.copy(agent)
