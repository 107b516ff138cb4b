"""`score`: where an agent is strong, and where it is weak."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from bandit_agents.errors import AgentError
from bandit_agents.forms import is_jax_agent
from bandit_agents.naming import label
from bandit_envs.look import notebooks
from bandit_envs.look.files import write_page
from bandit_envs.problems.options import whole_number
from bandit_envs.simulation import suite
from bandit_envs.simulation.comparing import compare
from bandit_envs.simulation.engine.progress import Tracker
from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.simulation.lineup import named_agents
from bandit_envs.simulation.reports.scorecard import Row, verdict
from bandit_envs.simulation.statistics import SIGNIFICANCE, mean_and_interval, p_value
from bandit_envs.text import one_line

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_JAX_RUNS, _PYTHON_RUNS = 128, 64


@dataclass(frozen=True, repr=False)
class Scorecard:
    """What `score` returns."""

    rows: list[Row]
    seed: int
    version: int = suite.VERSION

    @property
    def title(self) -> str:
        return f"Mean regret after {suite.HORIZON:,} steps, on version {self.version} of the suite"

    @property
    def verdict(self) -> str:
        """A sentence or two for each agent, on where it is strong and where it is weak."""
        return verdict(self.rows)

    def summary(self) -> "pd.DataFrame":
        """A table with a row for each condition, and within it for each agent.

        ``regret`` is the mean over ``runs`` runs of the ``agent``, with a 95% interval from
        ``regret_low`` to ``regret_high``. ``standard`` names the agent that a course would use
        there, and ``our_best`` the one that we recommend. ``standard_regret`` and
        ``our_best_regret`` are theirs, from the same call. ``ratio`` is the regret over the
        standard agent's. ``vs_standard`` is "better", "worse" or "too close", by a t-test at 5%. If
        the agent could not run, its figures are NaN, and ``reason`` says why.
        """
        import pandas as pd

        return pd.DataFrame(self.rows).set_index("condition")

    def plot(self, *, ax: "Axes | None" = None) -> "Figure":
        """Draw each agent's regret in each condition, as a multiple of the standard agent's.

        Args:
            ax: the Matplotlib axes to draw on. The default is a new figure.
        """
        from bandit_envs.simulation.reports.scorecard_plot import plot_scorecard

        return plot_scorecard(self.rows, self.title, ax)

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write one page to share, with the verdict, the table and the picture. It works offline.

        Args:
            path: the file to write.
            command: shown on the page as the way in which it was made.
        """
        from bandit_envs.simulation.reports.scorecard_plot import scorecard_page

        write_page(path, scorecard_page(self.rows, self.title, self.seed, command))

    def __repr__(self) -> str:
        table = self._short_summary().to_string(float_format="{:.4g}".format)
        return "\n".join([self.title, *map(one_line, table.split("\n")), self.verdict])

    def _repr_html_(self) -> str:
        return notebooks.table(self.verdict, self._short_summary(), self.title)

    def _short_summary(self) -> "pd.DataFrame":
        return self.summary().drop(columns=["ratio", "runs", "reason"]).rename_axis(None)


def score(
    agents: Mapping[str, Any] | Sequence[Any] | Any,
    *,
    runs: int | None = None,
    seed: int = 0,
    progress: bool = True,
    workers: int = 1,
) -> Scorecard:
    """Try agents on a fixed suite of conditions, beside the standard agent and our best.

    If an agent cannot take a condition, its row gives the reason, and the others still run.

    Args:
        agents: one agent, or several as `compare` takes them.
        runs: the runs in each condition. The default is 128, or 64 for a Python agent.
        seed: chooses the visitors and the agents' random draws.
        progress: whether to show a bar.
        workers: the processes that share the runs of Python agents.
    """
    named, rows = named_agents(agents), []
    runs = None if runs is None else whole_number("runs", runs, least=2)
    with Tracker(len(suite.CONDITIONS) * (len(named) + 1), progress) as tracker:
        for title, condition in suite.CONDITIONS.items():
            race = partial(
                compare,
                condition.env_id,
                env_kwargs=condition.options,
                horizon=suite.HORIZON,
                batch=condition.batch,
                delay=condition.delay,
                checkpoints=1,
                seed=seed,
                workers=workers,
                progress=False,
            )
            yardsticks = race([condition.standard, condition.ours], runs=runs or _JAX_RUNS)
            tracker.report(1)
            for name, agent in named.items():
                count = runs or (_JAX_RUNS if is_jax_agent(agent) else _PYTHON_RUNS)
                try:
                    outcome: AgentResults | str = race({name: agent}, runs=count)[name]
                except AgentError as error:
                    outcome = str(error)
                rows.append(_row(title, name, outcome, *yardsticks.values()))
                tracker.report(1)
    return Scorecard(rows, seed)


def _row(
    title: str, name: str, own: AgentResults | str, standard: AgentResults, ours: AgentResults
) -> Row:
    """``own`` is the agent's results, or the reason why it has none."""
    condition, usual = suite.CONDITIONS[title], standard.regret[:, -1]
    row = Row(
        title,
        name,
        standard=label(condition.standard),
        standard_regret=usual.mean(),
        our_best=label(condition.ours),
        our_best_regret=ours.regret[:, -1].mean(),
    )
    if isinstance(own, str):
        return row._replace(reason=own)
    regret = own.regret[:, -1]
    mean, low, high = map(float, mean_and_interval(regret))
    vs_standard = "better" if mean < usual.mean() else "worse"
    if not p_value(regret, usual, paired=own.visitors == standard.visitors) < SIGNIFICANCE:
        vs_standard = "too close"
    row = row._replace(regret=mean, regret_low=low, regret_high=high, runs=len(regret))
    return row._replace(ratio=mean / usual.mean(), vs_standard=vs_standard)
