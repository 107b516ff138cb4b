"""A policy as users write it: one arm, a share for each arm, or a function of the row."""

import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bandit_envs.advice.context import Row
from bandit_envs.data.tables import cells
from bandit_envs.text import unknown

#: An arm's name, or ``{arm: share}``.
Choice: TypeAlias = Any
Policy: TypeAlias = Choice | Callable[[Row], Choice]

#: The sum of the shares may differ from 1 by this much, so that three shares of 0.33 are accepted.
_ROUNDING = 0.021
_REMEMBERED = 1_000


class Choices:
    """Turns what a policy says into a probability for each of a log's arms."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._places = {label: place for place, label in enumerate(labels)}

    def probabilities(self, choice: Choice) -> np.ndarray:
        if choice is None:
            raise ValueError("expected an arm, or a share for each arm, not None.")
        if isinstance(choice, list | tuple) or (isinstance(choice, np.ndarray) and choice.ndim):
            choice = self._by_place(choice)
        shares = choice if isinstance(choice, Mapping | pd.Series) else {choice: 1}
        probabilities = np.zeros(len(self._labels))
        for arm, share in shares.items():
            if not (isinstance(share, int | float | np.number) and share >= 0):
                raise ValueError(f"the share of {arm!r} must be 0 or more, not {share!r}.")
            if share or cells.text(arm) in self._places:
                probabilities[self._place(arm)] += share
        if not abs((total := probabilities.sum()) - 1) <= _ROUNDING:
            raise ValueError(f"the shares must add up to 1, not {total:g}.")
        return probabilities / total

    def row_by_row(
        self, choices: Iterable[Choice], arms: np.ndarray, model: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's probability of the logged arm, and its choice's modelled reward."""
        of_arm, modelled = np.empty((2, len(arms)))
        known: dict[Any, tuple[np.ndarray, float]] = {}  # most policies repeat a few choices
        for row, (choice, arm) in enumerate(zip(choices, arms, strict=True)):
            key = tuple(choice.items()) if type(choice) is dict else choice
            try:
                found = known[key]
            except (KeyError, TypeError) as error:  # it is new, or cannot be hashed
                probabilities = self.probabilities(choice)
                found = probabilities, probabilities @ model
                if isinstance(error, KeyError) and len(known) < _REMEMBERED:
                    known[key] = found
            of_arm[row], modelled[row] = found[0][arm], found[1]
        return of_arm, modelled

    def _place(self, arm: object) -> int:
        name = cells.text(arm)
        if name not in self._places:
            raise ValueError(unknown("arm", name, self._labels))
        return self._places[name]

    def _by_place(self, shares: Any) -> dict[str, Any]:
        """Match a list of shares to the arms, which must be named 0, 1, 2 and so on."""
        if list(self._labels) != [str(place) for place in range(len(shares))]:
            raise ValueError(
                f"name each share's arm, as in {{{self._labels[0]!r}: 0.5, ...}}, in place of "
                f"{reprlib.repr(shares)}."
            )
        return dict(zip(self._labels, shares, strict=True))
