"""ThumbnailBandit-v0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from bandit_envs.data.options import TOTALS_OPTIONS, ReadOptions
from bandit_envs.problems import options
from bandit_envs.problems.base import Array, Backend, Problem, State
from bandit_envs.text import with_notes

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
    """Each visitor sees one variant of a video's thumbnail and title, and clicks or not.

    The rates in a file are only estimates, and its best variant was probably a little lucky. So
    with ``data``, each episode draws its own true rates from their pooled posterior. The id is
    ``ThumbnailBandit-v0``.

    Args:
        click_rates: each variant's probability of a click. The default has five variants, with
            rates from 3% to 4.5%. It cannot be given together with ``data``.
        labels: a name for each arm.
        horizon: the number of steps in an episode.
        data: a path, a DataFrame or a 2-D array with the results of a test: a report of impressions
            and clicks, or a log with a row for each impression.
        exact_rates: whether to play the observed rates as they are, instead of drawing them.
        **reading: the `ReadOptions` for totals or a log.
    """

    click_rates: np.ndarray
    #: If the rates are uncertain, each episode multiplies them by a random row of this table.
    factors: np.ndarray | None = None

    #: The names that ``create`` takes in ``**reading``.
    reading_options = TOTALS_OPTIONS

    @classmethod
    def create(
        cls,
        *,
        click_rates: Sequence[float] | None = None,
        labels: Sequence[str] | None = None,
        horizon: int = 10_000,
        data: "Source | None" = None,
        exact_rates: bool | None = None,
        **reading: Any,
    ) -> Self:
        reading = ReadOptions.passed_to(Thumbnail.create, reading, TOTALS_OPTIONS).given()
        horizon = options.whole_number("horizon", horizon)
        options.not_both(click_rates=click_rates, data=data)
        exact = exact_rates is not None and options.flag("exact_rates", exact_rates)
        given: Any
        names, factors, origin, report = None, None, "", ""
        if data is not None:
            given, factors, names, origin, report = _from_data(data, exact, reading)
        else:
            options.only_with_data(**reading)
            given = click_rates
            if given is None:
                given, names = list(VARIANTS.values()), tuple(VARIANTS)
        rates = options.probabilities("click_rates", given)
        return cls(
            click_rates=rates,
            factors=factors,
            labels=options.arm_labels(names if labels is None else labels, len(rates), "Variant"),
            horizon=horizon,
            origin=origin,
            report=report,
        )

    def start(self, backend: Backend) -> State:
        if self.factors is None:
            return None
        return (self.click_rates * self.factors[backend.integer(len(self.factors))]).clip(0, 1)

    def means(self, backend: Backend, state: State, time: Array) -> Array:
        return self.click_rates if self.factors is None else state

    @property
    def fixed_means(self) -> np.ndarray | None:
        return self.click_rates if self.factors is None else None


def _from_data(
    data: "Source", exact: bool, reading: dict[str, Any]
) -> tuple[np.ndarray, np.ndarray | None, tuple[str, ...], str, str]:
    """Return the rates, the ``factors``, the labels, the file's name, and the report on it."""
    from bandit_envs.data import read_totals
    from bandit_envs.data.tables.table import quoted
    from bandit_envs.posterior.comparison import Comparison
    from bandit_envs.posterior.rates import Posterior
    from bandit_envs.posterior.strata import Strata

    if exact:
        options.not_both(exact_rates=True, propensity=reading.get("propensity") or None)
        options.not_both(exact_rates=True, within=reading.get("within") or None)
        reading = {"visitor": False} | reading | {"propensity": False, "within": []}
    totals = read_totals(data, **reading)
    labels = np.array(options.arm_labels(totals.labels, len(totals.labels)), object)
    shown, notes = totals.impressions > 0, []
    if not shown.any():
        raise ValueError(f"{totals.name}: no variant has any impressions.")
    if not shown.all():
        notes.append(f"set aside {quoted(labels[~shown], 3)}, with no impressions")
    if exact:
        rates, factors = totals.rates[shown], None
    else:
        comparison = Comparison.of(totals)
        posterior = Posterior.of(comparison.rows, comparison.strata)
        notes += comparison.notes
        if (apart := posterior.apart()).any():
            notes.append(
                f"{quoted(labels[apart], 3)} never ran together with the others, so the rows are "
                "summed, and the rates cannot be compared"
            )
            posterior = Posterior.of(comparison.rows, Strata.single(comparison.rows))
        draws = posterior.draw()[:, shown]
        rates = draws.mean(axis=0)
        factors = draws / rates
        notes.append("each episode draws its rates from the pooled posterior")
    return rates, factors, tuple(labels[shown]), totals.name, with_notes(totals.report, notes)
