"""The scale of the rewards, for the settings that follow it.

A textbook algorithm has constants, such as UCB1's √2, that suit rewards from 0 to 1. To take
rewards in any unit, an agent keeps a `Scale` in its state, and works out from it each setting that
was left at None.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from bandit_agents.estimates.noise import Noise
from bandit_agents.protocol import NO_HORIZON, Arm, Reward, Spec


class Scale(NamedTuple):
    """What has been measured of the rewards. A part that no setting needs is None."""

    noise: Noise | None = None
    only_clicks: Array | None = None  # where no range is stated: whether every reward was 0 or 1
    optimistic_steps: Array | None = None  # the steps left in which untried arms come first

    @classmethod
    def start(cls, spec: Spec, measures_noise: bool) -> "Scale":
        """For an agent that treats clicks like any other rewards."""
        return cls(Noise.start(spec) if measures_noise else None)

    @classmethod
    def unless_clicks(cls, spec: Spec, measures_noise: bool = False) -> "Scale":
        """For an agent that keeps its textbook settings on clicks."""
        if spec.has_unit_range:
            return cls()
        only_clicks = jnp.array(True) if spec.reward_range is None else None
        steps = max(spec.horizon // 10, 100)
        steps = steps if spec.num_arms > steps else NO_HORIZON
        return cls(cls.start(spec, measures_noise).noise, only_clicks, jnp.int32(steps))

    def add(self, arm: Arm, reward: Reward) -> "Scale":
        noise, only_clicks, steps = self
        return Scale(
            None if noise is None else noise.add(arm, reward),
            None if only_clicks is None else only_clicks & ((reward == 0) | (reward == 1)),
            None if steps is None else jnp.maximum(steps - 1, 0),
        )

    @property
    def std(self) -> Array | float:
        """The standard deviation of each arm's rewards, or 1 if it is not measured."""
        return 1.0 if self.noise is None else self.noise.std

    @property
    def overall_std(self) -> Array | float:
        """One standard deviation for all arms, or 1 if it is not measured."""
        return 1.0 if self.noise is None else self.noise.overall_std

    @property
    def pooled_std(self) -> Array | float:
        """The same, without the differences between the arms."""
        return 1.0 if self.noise is None else self.noise.pooled_std

    @property
    def initial_value(self) -> Array | float:
        """An optimistic estimate for an untried arm: 1 on clicks, and else infinity.

        Infinity lasts for a tenth of the horizon, and at least 100 steps, so that trying very many
        arms cannot take up the whole run. After that, untried arms come last.
        """
        if self.optimistic_steps is None:
            return 1.0
        infinity = jnp.float32(jnp.inf) * jnp.where(self.optimistic_steps > 0, 1, -1)
        return self.choose(on_clicks=1.0, otherwise=infinity)

    def choose(self, on_clicks: float, otherwise: Array | float) -> Array | float:
        """One value if the rewards are clicks, and another if not. It needs `unless_clicks`."""
        if self.only_clicks is not None:
            return jnp.where(self.only_clicks, on_clicks, otherwise)
        nothing_is_measured = all(part is None for part in self)
        return on_clicks if nothing_is_measured else otherwise
