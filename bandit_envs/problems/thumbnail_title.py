"""ThumbnailTitleBandit-v0."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State, sigmoid, without

FACTORS = {"thumbnail": 6, "title": 5}


@dataclass(frozen=True, kw_only=True, eq=False)
class ThumbnailTitle(Problem):
    """An arm for every combination of thumbnail and title, or of any other factors.

    The logit of an arm's click rate is that of ``usual_rate``, plus the effect of its thumbnail,
    plus the effect of its title, plus an interaction of its own. Each episode draws new effects.
    The observation has a row for each arm, with a 1 for its thumbnail and a 1 for its title. The id
    is ``ThumbnailTitleBandit-v0``.

    Args:
        factors: for each factor, the number of its levels or a list of their names. The arms go
            through the last factor fastest. The default has six thumbnails and five titles.
        usual_rate: the click rate of an arm whose effects are all 0.
        effect: the standard deviation of a level's effect, or one for each factor.
        interaction: the standard deviation of an arm's own effect.
        click_rates: a table with an axis for each factor, to play in place of drawn rates. A
            DataFrame is matched to the levels by its names.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    levels: tuple[int, ...]  # how many each factor has
    features: np.ndarray  # a row for each arm, and a column for each level of each factor
    usual_logit: np.ndarray
    effects: np.ndarray  # the standard deviation for each column
    interaction: np.ndarray
    click_rates: np.ndarray | None
    level_names: tuple[tuple[str, ...], ...]

    for_display = ("level_names",)

    @classmethod
    def create(
        cls,
        *,
        factors: Mapping[str, int | Sequence[str]] | None = None,
        usual_rate: float = 0.04,
        effect: float | Sequence[float] = 0.25,
        interaction: float = 0.1,
        click_rates: Any = None,
        labels: Sequence[str] | None = None,
        horizon: int = 20_000,
    ) -> Self:
        if hasattr(click_rates, "columns"):
            factors, click_rates = _from_frame(click_rates, factors)
        table = click_rates
        if table is not None:
            table = options.probabilities("click_rates", table, ndim=None)
        if factors is None:
            counts = table.shape if table is not None and table.ndim == 2 else FACTORS.values()
            factors = dict(zip(FACTORS, counts, strict=True))
        names = _names_of_levels(factors)
        levels = tuple(map(len, names))
        obs_shape = options.described_arms(math.prod(levels), sum(levels))
        if table is not None and table.shape not in (levels, obs_shape[:1]):
            raise ValueError(
                f"click_rates has shape {table.shape}, but factors= asks for the shape {levels}."
            )
        level_of_arm = np.unravel_index(np.arange(obs_shape[0]), levels)
        one_hot = [
            np.eye(n, dtype=np.float32)[each] for n, each in zip(levels, level_of_arm, strict=True)
        ]
        rate = options.number("usual_rate", usual_rate, 1e-9, 1 - 1e-9)
        effects = options.for_each("effect", effect, len(levels), "factors", low=0, high=10)
        combinations = map(", ".join, itertools.product(*names))
        return cls(
            levels=levels,
            level_names=tuple(map(tuple, names)),
            features=np.hstack(one_hot),
            usual_logit=np.asarray(np.log(rate / (1 - rate))),
            effects=effects.repeat(levels),
            interaction=options.number("interaction", interaction, high=10),
            click_rates=None if table is None else table.ravel(),
            obs_shape=obs_shape,
            labels=options.arm_labels(combinations if labels is None else labels, obs_shape[0]),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        """Draw the click rates, which are the whole state."""
        if self.click_rates is not None:
            return None
        effects = self.effects * backend.normal((sum(self.levels),))
        interactions = self.interaction * backend.normal((self.num_arms,))
        logits = self.usual_logit + backend.dot(self.features, effects) + interactions
        return sigmoid(backend.xp, logits)

    def observation(self, state: State) -> Array:
        return self.features

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return state if self.click_rates is None else self.click_rates

    @property
    def fixed_means(self) -> np.ndarray | None:
        return self.click_rates

    @property
    def arm_grid(self) -> tuple[Sequence[str], Sequence[str]] | None:
        *firsts, last = self.level_names
        return ([*map(", ".join, itertools.product(*firsts))], last) if firsts else None

    def gymnax_params(self) -> dict[str, Any]:
        as_given = {
            "usual_rate": np.asarray(sigmoid(np, self.usual_logit)),
            "effect": self.effects[np.cumsum(self.levels) - 1],
        }
        return without(super().gymnax_params(), "usual_logit", "effects") | as_given

    def derived_fields(self, xp: Any, params: Any) -> dict[str, Array]:
        return {
            "usual_logit": xp.log(params.usual_rate / (1 - params.usual_rate)),
            "effects": xp.repeat(params.effect, np.array(self.levels)),
        }


def _from_frame(frame: Any, factors: Any) -> tuple[Any, Any]:
    """Return the factors and the rates. Named rows and columns name the levels, or match them."""
    axes = [axis.tolist() for axis in frame.axes]
    levels = [
        len(axis) if axis == list(range(len(axis))) else list(map(str, axis)) for axis in axes
    ]
    if factors is None:
        return dict(zip(FACTORS, levels, strict=True)), frame
    if len(_names_of_levels(factors)) != 2:
        return factors, frame
    factors = dict(factors)
    for axis, (factor, own) in enumerate(zip(factors, levels, strict=True)):
        if isinstance(own, list) and np.ndim(factors[factor]):
            wanted = list(map(str, factors[factor]))
            if sorted(own) != sorted(wanted):
                raise ValueError(f"click_rates has the levels {own}, but {factor!r} has {wanted}.")
            frame = frame.take([own.index(name) for name in wanted], axis=axis)
        elif factors[factor] == len(axes[axis]):
            factors[factor] = own
    return factors, frame


def _names_of_levels(factors: Any) -> list[list[str]]:
    if not (isinstance(factors, Mapping) and factors):
        raise ValueError(f"factors must name each factor, as in {FACTORS}, not {factors!r}.")
    names = []
    for factor, levels in factors.items():
        if np.ndim(levels) == 1 and len(levels):
            names.append(list(map(str, levels)))
        else:
            count = options.whole_number(f"factors[{factor!r}]", levels, most=options.MAX_ARMS)
            names.append([f"{factor} {level + 1}" for level in range(count)])
    return names
