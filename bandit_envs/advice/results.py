"""Advice on a test: whether there is a winner, by how much, and what to do next."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from bandit_envs.advice.estimates import Gap
from bandit_envs.advice.reports import advice_table, advice_text
from bandit_envs.data.tables import cells
from bandit_envs.look import notebooks
from bandit_envs.look.files import write_page
from bandit_envs.posterior.rates import Posterior
from bandit_envs.text import one_line

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Status = Literal[
    "winner",
    "no winner yet",
    "no winner",
    "too close",
    "broken split",
    "cannot compare",
    "one variant",
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Advice:
    """What the results so far say of a test. Every array has one entry a variant.

    A figure is NaN where the data cannot support it, as for a variant that was never shown.
    """

    #: The variant that has beaten every other, by a rule that may be checked every day.
    winner: str | None
    #: The variant to choose if you must choose now. None if nothing has been shown.
    leader: str | None
    status: Status
    #: About how many more impressions a verdict takes. It is 0 after one, and None if unknown.
    impressions_needed: int | None
    #: The variants that are as good as the best, for all that it matters, best first.
    near_best: tuple[str, ...]
    #: The variants that stand between the leader and a verdict.
    unbeaten: tuple[str, ...]
    #: Those of them that were shown too little to say anything.
    hardly_shown: tuple[str, ...]
    #: The variants that were shown, but never together with the leader.
    never_met: tuple[str, ...]

    labels: tuple[str, ...]
    #: The impressions, or the visitors if they are the `unit`.
    impressions: np.ndarray
    #: The clicks, or the sum of the amounts.
    clicks: np.ndarray
    #: The clicks divided by the impressions.
    observed_rate: np.ndarray
    #: The posterior mean, and the ends of the central 95% credible interval.
    rate: np.ndarray
    low: np.ndarray
    high: np.ndarray
    #: The gain over the baseline as a fraction of its rate, with its interval.
    lift: np.ndarray
    lift_low: np.ndarray
    lift_high: np.ndarray
    probability_best: np.ndarray
    #: What choosing a variant now is expected to lose against the best, for each impression.
    expected_loss: np.ndarray
    next_share: np.ndarray

    baseline: str
    #: The winner against the baseline, or the leader against the next best.
    gap: Gap | None
    #: The same, but measured from the next best where the baseline has won.
    lead: Gap | None
    #: What is compared, such as "click rate".
    measure: str
    #: What is counted, which is "impression", or "visitor" where visitors come back to one variant.
    unit: str
    lower_is_better: bool
    finished: bool
    #: The counts on which the split is checked, and whether they are oddly near to even.
    assigned: np.ndarray
    has_odd_split: bool
    #: The heading of the rewards if they are amounts, and None if they are clicks.
    amount: str | None
    name: str
    report: str
    #: The parts of the report that say what was set aside, or may mislead.
    cautions: tuple[str, ...]
    #: The words for the periods and segments that were compared within.
    strata: str
    posterior: Posterior
    #: Lines that say how the advice was asked for.
    settings: tuple[str, ...] = ()

    @property
    def verdict(self) -> str:
        """The advice in a few sentences."""
        return " ".join(advice_text.sentences(self))

    def summary(self) -> pd.DataFrame:
        """One row a variant."""
        return pd.DataFrame(self._columns(), index=pd.Index(self.labels, name="variant"))

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the posterior of each variant's rate.

        Args:
            ax: the axes to draw on. By default, those of a new figure.
        """
        from bandit_envs.advice.reports.advice_plot import plot_posteriors

        return plot_posteriors(self, ax)

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write one page to share, with the verdict, the table and a chart. It works offline.

        Args:
            path: the ``.html`` file to write.
            command: shown on the page as the way in which it was made.
        """
        from bandit_envs.advice.reports.advice_page import advice_page

        write_page(path, advice_page(self, command))

    def compared_variants(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The summary of the variants that can be compared, and draws from their posterior."""
        draws = self.posterior.counts.as_amounts(self.posterior.draw())
        compared = ~(self.posterior.apart() | np.isnan(self.rate))
        return self.summary()[compared], draws[:, compared]

    def _repr_html_(self) -> str:
        return notebooks.table(self.verdict, self.summary(), self.report)

    def __repr__(self) -> str:
        return _for_terminal(self.verdict, self.summary(), self.report)

    def _columns(self) -> dict[str, np.ndarray]:
        return {
            "impressions": self.impressions,
            "total" if self.amount else "clicks": self.clicks,
            "observed_rate": self.observed_rate,
            "rate": self.rate,
            "rate_low": self.low,
            "rate_high": self.high,
            "probability_best": self.probability_best,
            "lost_per_1000" if self.amount else "clicks_lost_per_1000": 1000 * self.expected_loss,
            "next_share": self.next_share,
            "lift": self.lift,
            "lift_low": self.lift_low,
            "lift_high": self.lift_high,
        }


class AdviceByTest(dict[Any, Advice]):
    """Each test's advice, under its name. With several ``by`` columns, a name is a tuple."""

    #: One line on what was read.
    report: str
    #: Lines that say how the advice was asked for.
    settings: tuple[str, ...] = ()

    def __missing__(self, test: Any) -> Advice:
        """A file has only text, but its test 7 may be asked for as a number."""
        as_text = tuple(map(cells.text, test)) if isinstance(test, tuple) else cells.text(test)
        if as_text not in self:
            raise KeyError(test)
        return self[as_text]

    @property
    def names(self) -> list[Any]:
        """The tests' names, with the parts of a tuple joined."""
        return [" / ".join(map(str, test)) if isinstance(test, tuple) else test for test in self]

    @property
    def verdict(self) -> str:
        """How many tests have a winner."""
        statuses, first = Counter(each.status for each in self.values()), next(iter(self.values()))
        return advice_text.tally_sentence(statuses, first.measure, first.lower_is_better)

    def verdicts(self) -> pd.DataFrame:
        """One row a test, with its leader's lift over a rival, and the next step."""
        rows = [advice_table.verdict_row(advice) for advice in self.values()]
        frame = pd.DataFrame(rows, index=pd.Index(self.names, name="test"))
        return frame.astype({"impressions_needed": "Int64"})

    def summary(self) -> pd.DataFrame:
        """One row for each variant of each test."""
        parts = [advice._columns() for advice in self.values()]
        tests = zip(self.names, self.values(), strict=True)
        index = [(test, label) for test, advice in tests for label in advice.labels]
        return pd.DataFrame(
            {column: np.concatenate([part[column] for part in parts]) for column in parts[0]},
            index=pd.MultiIndex.from_tuples(index, names=["test", "variant"]),
        )

    def __repr__(self) -> str:
        return _for_terminal(self.verdict, self.verdicts(), self.report)

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write one page to share, with the verdict and a table of the tests. It works offline.

        Args:
            path: the ``.html`` file to write.
            command: shown on the page as the way in which it was made.
        """
        from bandit_envs.advice.reports.advice_page import tests_page

        write_page(path, tests_page(self, command))

    def _repr_html_(self) -> str:
        return notebooks.table(self.verdict, self.verdicts(), self.report)


def _for_terminal(verdict: str, table: pd.DataFrame, report: str) -> str:
    """pandas escapes the line breaks in users' names, but not the other control characters."""
    return "\n".join([verdict, *map(one_line, str(table).split("\n")), report])
