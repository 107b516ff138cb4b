"""A trained Stable-Baselines3 model as an agent. ``compare`` wraps such a model by itself."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from bandit_agents.errors import TakesNoMask


def is_trained_model(candidate: Any) -> bool:
    return hasattr(candidate, "predict") and hasattr(candidate, "action_space")


def from_trained_model(model: Any) -> Callable[..., "TrainedModel"]:
    def make(num_arms: int) -> TrainedModel:
        if getattr(model.action_space, "n", None) != num_arms:
            raise ValueError(
                f"the model was trained on the actions {model.action_space}, but this "
                f"environment has {num_arms} arms."
            )
        return TrainedModel(model)

    make.__name__ = type(model).__name__
    return make


class TrainedModel:
    """Plays the model's likeliest action, and learns nothing more."""

    def __init__(self, model: Any) -> None:
        self.model, self.memory = model, None  # a recurrent policy's hidden state
        self.last_obs: Any = None  # with no context the obs repeats, so the arm can be reused

    def act(self, obs: Any, available: np.ndarray | None = None) -> int:
        if available is not None:
            return self._act_among(obs, available)
        is_array = isinstance(obs, np.ndarray)
        if self.memory is not None or not (is_array and np.array_equal(obs, self.last_obs)):
            action, self.memory = self.model.predict(obs, self.memory, deterministic=True)
            self.last_obs, self.arm = obs, np.asarray(action).item()
        return self.arm

    def _act_among(self, obs: Any, available: np.ndarray) -> int:
        if "action_masks" not in inspect.signature(self.model.predict).parameters:
            raise TakesNoMask(
                f"{type(self.model).__name__} takes no mask, but here only some of the arms are "
                "available at a step. Train sb3-contrib's MaskablePPO instead."
            )
        action, _ = self.model.predict(obs, deterministic=True, action_masks=available)
        return np.asarray(action).item()

    def update(self, obs: Any, arm: int, reward: float) -> None:
        pass
