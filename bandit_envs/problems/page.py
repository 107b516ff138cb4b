"""PageBandit-v0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State

DEFAULT_RATES = (0.05, 0.12, 0.03, 0.08, 0.15, 0.04, 0.10, 0.06)
MOST_SLOTS = 50


@dataclass(frozen=True, kw_only=True, eq=False)
class Page(Problem):
    """Several different ads on a page. Each step fills one slot, and observes it as one-hot.

    An ad is clicked with its rate times the chance that its slot is seen. In a cascade, the visitor
    reads from the top, and the page ends at its first click (Kveton et al., 2015).

    A slot's regret is the expected clicks of the best way to finish the page, less those of the
    best way to finish it after this choice. The id is ``PageBandit-v0``.

    Args:
        click_rates: each ad's rate where it is seen. The default has eight ads, from 3% to 15%.
        slots: the chance that each slot is seen, or a number of slots that are all seen. The
            default is ``[1, 0.5, 0.25]``, or 3 in a cascade.
        cascade: whether a page ends at its first click.
        labels: a name for each arm.
        horizon: the number of slots in an episode, over all of its pages.
    """

    click_rates: np.ndarray
    slots: np.ndarray
    cascade: bool
    best_ads: np.ndarray  # as many as there are slots, the best first
    best_slots: np.ndarray  # row s has the chances of slot s and the later ones, the highest first

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[float] = DEFAULT_RATES,
        slots: int | Sequence[float] | None = None,
        cascade: bool = False,
        labels: Sequence[str] | None = None,
        horizon: int = 15_000,
    ) -> Self:
        rates, cascade = (
            options.probabilities("click_rates", click_rates),
            options.flag("cascade", cascade),
        )
        if slots is None:
            slots = 3 if cascade else (1, 0.5, 0.25)
        if not np.ndim(slots):
            slots = [1] * options.whole_number("slots", slots, most=MOST_SLOTS)
        seen = options.probabilities("slots", slots)
        if len(seen) > (most := min(len(rates), MOST_SLOTS)):
            raise ValueError(
                f"With {len(rates)} ads, a page has at most {most} slots, not {len(seen)}."
            )
        if cascade and seen.min() < 1:
            raise ValueError(f"A cascade is read until its first click, so pass slots={len(seen)}.")
        return cls(
            click_rates=rates,
            slots=seen,
            cascade=cascade,
            **_rankings(np, rates, seen),
            obs_shape=seen.shape,
            contextual=bool(np.ptp(seen)),
            labels=options.arm_labels(labels, len(rates), "Ad"),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        """The state is the slot to fill, and whether each ad is still off the page."""
        return np.int32(0), np.ones(self.num_arms, bool)

    def observation(self, state: State) -> Array:
        return state[0][..., None] == np.arange(len(self.slots))

    def observation_name(self, obs: np.ndarray) -> str:
        return f"Slot {obs.argmax() + 1} of {len(obs)}"

    def available(self, state: State, time: Array) -> Array:
        return state[1]

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return backend.xp.asarray(backend.pick(self.slots, state[0]))[..., None] * self.click_rates

    def step(
        self, backend: Backend, state: State, time: Array, arm: Array
    ) -> tuple[State, Array, Array]:
        slot, is_free = state
        chance = backend.pick(self.slots, slot) * backend.pick(self.click_rates, arm)
        chance *= backend.pick(is_free, arm)
        click = backend.uniform() < chance
        is_still_free = is_free & (backend.one_hot(arm, self.num_arms) == 0)

        best = self._best_finish(backend, slot, is_free)
        regret = best - self._in_turn(chance, self._best_finish(backend, slot + 1, is_still_free))
        regret *= regret > 1e-6 * best  # any less is rounding

        goes_on = slot + 1 < len(self.slots)
        if self.cascade:
            goes_on &= backend.xp.logical_not(click)
        return ((slot + 1) * goes_on, is_still_free | ~goes_on[..., None]), click, regret

    def _best_finish(self, backend: Backend, slot: Array, is_free: Array) -> Array:
        """The expected clicks from this slot on, with the best free ads in the most seen slots."""
        clicks, place = 0.0, slot * len(self.slots)
        for ad in self.best_ads:
            seen = backend.pick(self.best_slots.ravel(), place) * backend.pick(is_free, ad)
            clicks = self._in_turn(clicks, seen * backend.pick(self.click_rates, ad))
            place = place + backend.pick(is_free, ad)
        return clicks

    def _in_turn(self, first: Array, second: Array) -> Array:
        """The expected clicks of two parts of a page."""
        return first + (1 - first) * second if self.cascade else first + second

    @property
    def pulls_matter(self) -> bool:
        """A choice changes only its own page, and its regret allows for that."""
        return False

    def gymnax_params(self) -> dict[str, Any]:
        return {"click_rates": self.click_rates, "slots": self.slots}

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        return _rankings(xp, params.click_rates, params.slots)


def _rankings(xp: Any, rates: Array, seen: Array) -> dict[str, Array]:
    from_each_slot_on = xp.triu(xp.tile(seen, (len(seen) + 1, 1)))
    return {"best_ads": xp.argsort(-rates)[: len(seen)], "best_slots": -xp.sort(-from_each_slot_on)}
