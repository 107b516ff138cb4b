"""ContextualThumbnailBandit-v0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State

VARIANTS = ("Face close-up", "Big text", "Screenshot", "Before and after")
#: Made-up click rates, with a row for each kind of visitor and a column for each variant.
AUDIENCES = {
    "subscriber": (0.12, 0.05, 0.06, 0.07),
    "browsing on a phone": (0.04, 0.10, 0.02, 0.05),
    "searching": (0.03, 0.05, 0.11, 0.06),
    "coming from a related video": (0.04, 0.03, 0.04, 0.09),
}


@dataclass(frozen=True, kw_only=True, eq=False)
class ContextualThumbnail(Problem):
    """The best thumbnail depends on the kind of visitor, which the observation gives one-hot.

    All kinds are equally common. Regret is measured against the best variant for each visitor. The
    id is ``ContextualThumbnailBandit-v0``.

    Args:
        click_rates: a table with a row for each kind of visitor and a column for each variant. The
            default has four kinds and four variants.
        visitors: a name for each kind of visitor, which ``watch`` shows.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    click_rates: np.ndarray
    kinds: np.ndarray  # the observation of each kind
    visitors: tuple[str, ...] = ()

    for_display = ("visitors",)

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[Sequence[float]] | None = None,
        labels: Sequence[str] | None = None,
        visitors: Sequence[str] | None = None,
        horizon: int = 10_000,
    ) -> Self:
        if click_rates is None:
            click_rates, labels = list(AUDIENCES.values()), VARIANTS if labels is None else labels
            visitors = list(AUDIENCES) if visitors is None else visitors
        rates = options.probabilities("click_rates", click_rates, ndim=2)
        kinds = options.whole_number("the rows of click_rates", len(rates), most=1_000)
        visitors = [f"kind {n + 1}" for n in range(kinds)] if visitors is None else visitors
        if np.shape(visitors) != (kinds,):
            raise ValueError(f"visitors must have a name for each of the {kinds} rows of rates.")
        return cls(
            visitors=tuple(map(str, visitors)),
            click_rates=rates,
            kinds=np.eye(kinds, dtype=np.float32),
            obs_shape=(kinds,),
            contextual=True,
            labels=options.arm_labels(labels, rates.shape[1], "Variant"),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        """Draw the kind of the next visitor, which is the whole state."""
        return backend.integer(len(self.kinds))

    def observation(self, state: State) -> Array:
        return self.kinds[state]

    def observation_name(self, obs: np.ndarray) -> str:
        return f"Visitor: {self.visitors[obs.argmax()]}" if self.visitors else ""

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.click_rates[state]

    def advance(self, backend: Backend, state: State, time: Array, arm: Array) -> State:
        return self.start(backend)
