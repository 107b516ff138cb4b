"""Settings that follow the scale of the rewards.

A textbook algorithm has constants, such as UCB1's √2, that suit rewards from 0 to 1. The two class
decorators here let it take rewards in any unit. They measure the rewards beside the agent's own
state, and fill in each setting that was left at None before they call one of its methods. So the
algorithm itself sees only numbers, and only its own state.
"""

import copy
import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.noise import Noise
from bandit_agents.protocol import NO_HORIZON, Arm, Key, Observation, Reward, Spec
from bandit_agents.settings import textbook_settings

#: Works out a setting from the noise of the rewards.
Rule: TypeAlias = Callable[[Noise], Array]
_Class = TypeVar("_Class", bound=type)


class Scale(NamedTuple):
    """What has been measured of the rewards. A part that no setting needs is None."""

    noise: Noise | None
    only_clicks: Array | None  # where no range is stated: whether every reward was 0 or 1
    optimistic_steps: Array | None  # the steps left in which untried arms come first

    def add(self, arm: Arm, reward: Reward) -> "Scale":
        noise, only_clicks, steps = self
        return Scale(
            None if noise is None else noise.add(arm, reward),
            None if only_clicks is None else only_clicks & ((reward == 0) | (reward == 1)),
            None if steps is None else jnp.maximum(steps - 1, 0),
        )


class Scaled(NamedTuple):
    """The state of an agent whose settings follow the scale."""

    inner: Any  # the algorithm's own state
    scale: Scale


def on_other_rewards(**rules: Rule) -> Callable[[_Class], _Class]:
    """Give these settings their textbook values on clicks, and else the values of their rules.

    A setting called ``initial_value`` needs no rule. On other rewards it is infinite, which is
    optimistic in any unit. That lasts for a tenth of the horizon, and at least 100 steps, so that
    trying very many arms cannot take up the whole run.
    """
    return _Scaling(rules, textbook_on_clicks=True).wrap


def on_any_rewards(**rules: Rule) -> Callable[[_Class], _Class]:
    """Give these settings the values of their rules, on clicks too."""
    return _Scaling(rules, textbook_on_clicks=False).wrap


class _Scaling(NamedTuple):
    rules: dict[str, Rule]
    textbook_on_clicks: bool

    def wrap(self, cls: _Class) -> _Class:
        wrappers = {"init": self.init, "update": self.update, "note_pulls": self.note_pulls}
        wrappers |= {"act": self.act, "probabilities": self.read, "belief": self.read}
        wrappers |= {"note_new_arm": self.note_new_arm}
        for name, wrapper in wrappers.items():
            if hasattr(cls, name):
                setattr(cls, name, _wrapped(getattr(cls, name), wrapper))
        return cls

    def init(self, method: Any, agent: Any, key: Key, spec: Spec) -> Any:
        state = method(agent, key, spec)
        if self.textbook_on_clicks and spec.has_unit_range:
            return state
        needs_noise = any(getattr(agent, name) is None for name in self.rules)
        may_be_clicks = self.textbook_on_clicks and spec.reward_range is None
        steps = max(spec.horizon // 10, 100)
        steps = steps if spec.num_arms > steps else NO_HORIZON
        scale = Scale(
            Noise.start(spec) if needs_noise else None,
            jnp.array(True) if may_be_clicks else None,
            jnp.int32(steps) if hasattr(agent, "initial_value") else None,
        )
        return Scaled(state, scale)

    def act(self, method: Any, agent: Any, key: Key, state: Any, obs: Observation) -> Arm:
        inner, scale = _parts(state)
        return method(self.filled_in(agent, scale), key, inner, obs)

    def read(self, method: Any, agent: Any, state: Any, obs: Observation) -> Any:
        inner, scale = _parts(state)
        return method(self.filled_in(agent, scale), inner, obs)

    def note_pulls(
        self, method: Any, agent: Any, state: Any, obs: Observation, pending: Array
    ) -> Any:
        inner, scale = _parts(state)
        return _joined(method(self.filled_in(agent, scale), inner, obs, pending), scale)

    def note_new_arm(self, method: Any, agent: Any, state: Any) -> Any:
        inner, scale = _parts(state)
        return _joined(method(agent, inner), scale)

    def update(
        self,
        method: Any,
        agent: Any,
        state: Any,
        obs: Observation,
        arm: Arm,
        reward: Reward,
        *more: Any,
        **named: Any,
    ) -> Any:
        inner, scale = _parts(state)
        scale = scale and scale.add(arm, reward)
        inner = method(self.filled_in(agent, scale), inner, obs, arm, reward, *more, **named)
        return _joined(inner, scale)

    def filled_in(self, agent: Any, scale: Scale | None) -> Any:
        """A copy of the agent, with a value for each of its settings that follow the scale."""
        filled = copy.copy(agent)
        for name, textbook in textbook_settings(agent).items():
            if getattr(agent, name) is None and name in (*self.rules, "initial_value"):
                object.__setattr__(filled, name, self.value_of(name, textbook, scale))
        return filled

    def value_of(self, name: str, textbook: float, scale: Any) -> Array | float:
        if scale is None:
            return textbook
        if name == "initial_value":
            value = jnp.float32(math.inf) * jnp.where(scale.optimistic_steps > 0, 1, -1)
        else:
            value = self.rules[name](scale.noise)
        return value if scale.only_clicks is None else jnp.where(scale.only_clicks, textbook, value)


def _wrapped(method: Any, wrapper: Any) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapped(agent: Any, *arguments: Any, **named: Any) -> Any:
        return wrapper(method, agent, *arguments, **named)

    return wrapped


def _parts(state: Any) -> tuple[Any, Scale | None]:
    return state if isinstance(state, Scaled) else (state, None)


def _joined(inner: Any, scale: Scale | None) -> Any:
    return inner if scale is None else Scaled(inner, scale)
