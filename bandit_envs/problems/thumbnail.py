"""ThumbnailBandit-v0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State

if TYPE_CHECKING:
    from bandit_envs.data import Source

VARIANTS = {
    "Original": 0.042,
    "Thumbnail A, title A": 0.03,
    "Thumbnail A, title B": 0.035,
    "Thumbnail B, title A": 0.038,
    "Thumbnail B, title B": 0.045,
}


@dataclass(frozen=True, kw_only=True, eq=False)
class Thumbnail(Problem):
    """Each visitor sees one variant of a video's thumbnail and title, and clicks or not."""

    click_rates: np.ndarray
    self_contained = True

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[float] | None = None,
        labels: Sequence[str] | None = None,
        horizon: int = 10_000,
        data: "Source | None" = None,
        arm: str | Sequence[str] | None = None,
        reward: str | None = None,
        impressions: str | None = None,
        clicks: str | None = None,
        where: Any = None,
    ) -> Self:
        horizon = options.whole_number("horizon", horizon)
        options.not_both(click_rates=click_rates, data=data)
        columns: dict[str, Any] = {
            "arm": arm,
            "reward": reward,
            "impressions": impressions,
            "clicks": clicks,
            "where": where,
        }
        given: Any
        names, origin, report = None, "", ""
        if data is not None:
            from bandit_envs.data import read_totals

            totals = read_totals(data, **columns)
            given, names, origin, report = totals.rates, totals.labels, totals.name, totals.report
        else:
            options.only_with_data(**columns)
            given = click_rates
            if given is None:
                given, names = list(VARIANTS.values()), tuple(VARIANTS)
        rates = options.probabilities("click_rates", given)
        return cls(
            click_rates=rates,
            labels=options.arm_labels(names if labels is None else labels, len(rates), "Variant"),
            horizon=horizon,
            origin=origin,
            report=report,
        )

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.click_rates

    @property
    def fixed_means(self) -> np.ndarray:
        return self.click_rates
