"""BernoulliBandit-v0."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State


@dataclass(frozen=True, kw_only=True, eq=False)
class Bernoulli(Problem):
    """Arms that pay 0 or 1, at given rates or at rates drawn each episode from a Beta prior.

    The id is ``BernoulliBandit-v0``.

    Args:
        rates: each arm's probability of paying 1. If left out, each episode draws new rates.
        num_arms: the number of arms. The default is the number of rates or priors, or else 10.
        prior: the ``(alpha, beta)`` of the Beta distribution that the rates are drawn from, or a
            list with such a pair for each arm. The default is the uniform distribution. It cannot
            be given together with ``rates``.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
    """

    rates: np.ndarray | None = None
    prior: np.ndarray | None = None  # if both are None, the rates are drawn uniformly

    @classmethod
    def create(
        cls,
        *,
        rates: Sequence[float] | None = None,
        num_arms: int | None = None,
        prior: Sequence[float] | Sequence[Sequence[float]] | None = None,
        labels: Sequence[str] | None = None,
        horizon: int = 1_000,
    ) -> Self:
        options.not_both(rates=rates, prior=prior)
        given = None if rates is None else options.probabilities("rates", rates)
        shapes = None if prior is None else options.numbers("prior", prior, None, low=1e-6)
        if shapes is not None and (shapes.ndim > 2 or shapes.shape[-1:] != (2,)):
            raise ValueError(
                "prior must be a Beta distribution's (alpha, beta), or a list with such a pair for "
                f"each arm, not {reprlib.repr(prior)}."
            )
        if shapes is not None and shapes.ndim == 2:
            num_arms = options.arm_count(num_arms, shapes, "prior")
        return cls(
            rates=given,
            prior=shapes,
            labels=options.arm_labels(labels, options.arm_count(num_arms, given, "rates")),
            horizon=options.whole_number("horizon", horizon),
        )

    def start(self, backend: Backend) -> State:
        if self.rates is not None:
            return None
        if self.prior is None:
            return backend.uniform((self.num_arms,))
        return backend.beta(self.prior[..., 0], self.prior[..., 1], (self.num_arms,))

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return state if self.rates is None else self.rates

    def gymnax_params(self) -> dict[str, Any]:
        uniform = {"prior": np.ones(2)} if self.rates is None else {}
        return uniform | super().gymnax_params()

    @property
    def order_matters(self) -> bool:
        return self.prior is not None and self.prior.ndim == 2

    @property
    def fixed_means(self) -> np.ndarray | None:
        return self.rates
