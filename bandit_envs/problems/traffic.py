"""TrafficBandit-v0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State


@dataclass(frozen=True, kw_only=True, eq=False)
class Traffic(Problem):
    """Click rates with a daily cycle, a launch that fades, and ads that wear out when shown.

    At step t, an ad's rate is its usual rate times three factors::

        1 + daily_cycle * sin(2π t / day)
        1 + launch * 0.5 ** (t / launch_half_life)
        1 - fatigue * exposure

    An ad's exposure is its share of the recent steps, so a rested ad recovers. ``daily_cycle``,
    ``launch`` and ``fatigue`` are each one number or one for each ad, and 0 turns them off. The id
    is ``TrafficBandit-v0``.

    Args:
        click_rates: each ad's usual rate. The default has five ads, from 1% to 5%.
        daily_cycle: by what share the rates rise at the day's peak, and fall at its low.
        day: the number of steps in a day.
        launch: by what share the rates are higher at the start. 2 makes them three times as high.
        launch_half_life: the number of steps in which the launch's effect halves.
        fatigue: the share of its clicks that an ad loses if it is shown at every step.
        recovery_half_life: the number of steps of rest in which an ad's exposure halves.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    click_rates: np.ndarray
    daily_cycle: float | np.ndarray
    day: int
    launch: float | np.ndarray
    launch_half_life: float
    fatigue: np.ndarray | None
    recovery_half_life: float

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[float] = (0.03, 0.01, 0.05, 0.02, 0.04),
        daily_cycle: float | Sequence[float] = 0.5,
        day: int = 5_000,
        launch: float | Sequence[float] = 1.0,
        launch_half_life: float = 2_000,
        fatigue: float | Sequence[float] = 0.5,
        recovery_half_life: float = 500,
        labels: Sequence[str] | None = None,
        horizon: int = 20_000,
    ) -> Self:
        rates = options.probabilities("click_rates", click_rates)
        cycles = options.for_each("daily_cycle", daily_cycle, len(rates), low=-1, high=1)
        launches = options.for_each("launch", launch, len(rates), low=-1)
        fatigues = options.for_each("fatigue", fatigue, len(rates), low=0, high=1)
        if (peak := max(rates * (1 + abs(cycles)) * (1 + launches.clip(0)))) > 1:
            raise ValueError(
                f"With the daily cycle and the launch, a click rate could reach {peak:.3g}, and "
                "the most is 1. Lower click_rates, daily_cycle or launch."
            )
        return cls(
            click_rates=rates,
            daily_cycle=cycles if np.ptp(cycles) else cycles.item(0),
            day=options.whole_number("day", day),
            launch=launches if np.ptp(launches) else launches.item(0),
            launch_half_life=float(options.number("launch_half_life", launch_half_life, 1)),
            fatigue=fatigues if fatigues.any() else None,
            recovery_half_life=float(
                options.number("recovery_half_life", recovery_half_life, 1, 1e6)
            ),
            changing=bool(cycles.any() or launches.any() or fatigues.any()),
            labels=options.arm_labels(labels, len(rates), "Ad"),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        """The state is the share of its clicks that each ad has lost: fatigue times exposure."""
        return None if self.fatigue is None else 0 * self.click_rates

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        daily = 1 + self.daily_cycle * backend.xp.sin(2 * math.pi / self.day * (time % self.day))
        launch = 1 + self.launch * 0.5 ** (time / self.launch_half_life)
        rates = daily * launch * self.click_rates
        return rates if self.fatigue is None else rates - rates * state

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        if self.fatigue is None:
            return None
        speed = -backend.xp.expm1(math.log(0.5) / self.recovery_half_life)
        return state + speed * (self.fatigue * backend.one_hot(arm, self.num_arms) - state)

    @property
    def pulls_matter(self) -> bool | None:
        return True if self.fatigue is not None and self.fatigue.any() else None

    def gymnax_params(self) -> dict[str, Any]:
        """Each factor has an entry for each ad, so that the params of any two such envs stack."""
        fatigue = 0.0 if self.fatigue is None else self.fatigue
        factors = {"daily_cycle": self.daily_cycle, "launch": self.launch, "fatigue": fatigue}
        for_each_ad = {name: np.full(self.num_arms, value) for name, value in factors.items()}
        return super().gymnax_params() | for_each_ad
