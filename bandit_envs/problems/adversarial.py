"""AdversarialBandit-v0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bandit_envs.data.options import CLICK_TABLE_OPTIONS, ReadOptions
from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State, without

if TYPE_CHECKING:
    from bandit_envs.data import Source

_USUAL_REWARDS = (0.5, 1.0, 0.25)


def table_against_ucb(steps: int) -> np.ndarray:
    """A table on which UCB1 earns nothing, although one arm pays 1 at two steps out of three.

    While all its rewards are 0, UCB1 plays the arms in turn. So the adversary knows its next arm,
    and sets that arm's reward to 0 (after Lattimore & Szepesvári, 2020, chapter 11).
    """
    table = np.tile(np.array(_USUAL_REWARDS, np.float32), (steps, 1))
    table[np.arange(steps), np.arange(steps) % len(_USUAL_REWARDS)] = 0
    return table


@dataclass(frozen=True, kw_only=True, eq=False)
class Adversarial(Problem):
    """Any table of rewards from 0 to 1, in order. Nothing is assumed of how they came about.

    Pulling arm a at step t pays the cell [t, a]. Regret is against the best single arm in
    hindsight, so it is negative for an agent that does better than every single arm. The id is
    ``AdversarialBandit-v0``.

    Args:
        data: a path, a DataFrame or a 2-D array, with a row for each step and a column for each
            arm. The default is a table of three arms that is made to defeat UCB1.
        labels: a name for each arm.
        horizon: the number of steps in an episode. With ``data``, the default and the most is the
            number of rows.
        **reading: the `ReadOptions` for a click table.
    """

    rewards: np.ndarray
    best_arms: np.ndarray  # for each step, the arm that has paid most up to there

    adversarial = True
    #: The names that ``create`` takes in ``**reading``.
    reading_options = CLICK_TABLE_OPTIONS

    @classmethod
    def create(
        cls,
        *,
        data: "Source | None" = None,
        labels: Sequence[str] | None = None,
        horizon: int | None = None,
        **reading: Any,
    ) -> Self:
        reading = ReadOptions.passed_to(Adversarial.create, reading, CLICK_TABLE_OPTIONS).given()
        if data is None:
            options.only_with_data(**reading)
            steps = options.whole_number(
                "horizon", 10_000 if horizon is None else horizon, 1, 10**7
            )
            rewards, names, origin, report = table_against_ucb(steps), None, "", ""
        else:
            from bandit_envs.data.click_table import read_reward_table

            table = read_reward_table(data, **reading)
            rewards, names, origin, report = table.clicks, table.labels, table.name, table.report
        rows, arms = rewards.shape
        return cls(
            rewards=rewards,
            best_arms=rewards.cumsum(axis=0, dtype=np.float64).argmax(axis=1),
            labels=options.arm_labels(names if labels is None else labels, arms),
            horizon=options.horizon_within(horizon, rows, f"the table has {rows:,} rows"),
            longest_horizon=rows,
            origin=origin,
            report=report,
        )

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.rewards[time]

    def step(
        self, backend: Backend, state: State, time: Array, arm: Array
    ) -> tuple[State, Array, Array]:
        row, best_in_hindsight = self.rewards[time], self.best_arms[: self.horizon][-1]
        reward = backend.pick(row, arm)
        return state, reward, backend.pick(row, best_in_hindsight) - reward

    def gymnax_params(self) -> dict[str, Any]:
        return without(super().gymnax_params(), "best_arms")

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        """An episode needs only the best arm up to its last step."""
        totals = params.rewards[: params.max_steps_in_episode].sum(axis=0)
        return {"best_arms": totals.argmax(keepdims=True)}
