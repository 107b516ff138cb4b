"""What `compare` returns."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.naming import unused_name
from bandit_agents.saving import check_archive_path
from bandit_envs.look import notebooks
from bandit_envs.look.files import write_page
from bandit_envs.simulation import storage
from bandit_envs.simulation.description import Description
from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.text import unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Results(Mapping[str, AgentResults]):
    """Each agent's runs, under its name."""

    def __init__(self, agents: dict[str, AgentResults], env: Description) -> None:
        if any(agent.regret is None for agent in agents.values()):  # it was not always reported
            without: Any = dict.fromkeys(("regret", "optimal", "optimal_pulls"))
            agents = {name: dataclasses.replace(each, **without) for name, each in agents.items()}
        self._agents, self.env = agents, env
        first = next(iter(agents.values()))
        self.steps, self.has_regret = first.steps, first.regret is not None
        #: "regret", or "reward" where there is no regret or a wrapper may have changed the rewards.
        self.ranked_by = "regret" if self.has_regret and not env.rewards_are_wrapped else "reward"

    def __getitem__(self, name: str) -> AgentResults:
        if name not in self._agents:
            raise KeyError(unknown("agent", name, self._agents))
        return self._agents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)

    def __repr__(self) -> str:
        return f"{self.title}\n{self._short_summary().to_string(float_format='{:.5g}'.format)}"

    def _repr_html_(self) -> str:
        return notebooks.table(self.verdict, self._short_summary(), self.title)

    def _short_summary(self) -> "pd.DataFrame":
        return self.summary().drop(columns=["best", "p_value"]).rename_axis(None)

    def __or__(self, others: "Results") -> "Results":
        """The agents of both. A name that both use for different runs gets a number."""
        if not isinstance(others, Results):
            return NotImplemented
        for field, what in {"name": "environment", "horizon": "horizon", "batch": "batch"}.items():
            if (ours := getattr(self.env, field)) != (theirs := getattr(others.env, field)):
                raise ValueError(f"Cannot merge results: the {what} is {ours}, and then {theirs}.")
        if (self.env.fingerprint, self.env.labels) != (others.env.fingerprint, others.env.labels):
            raise ValueError(f"Cannot merge results of {self.env.name} with other options or data.")
        if not np.array_equal(self.steps, others.steps):
            raise ValueError("Cannot merge results whose checkpoints differ.")
        agents = dict(self._agents)
        for name, agent in others.items():
            if name not in agents or not _same_runs(agents[name], agent):
                agents[unused_name(name, agents)] = agent
        env = others.env if others.env.one_order else self.env
        settings = tuple(dict.fromkeys([*self.env.settings, *others.env.settings]))
        return Results(agents, dataclasses.replace(env, settings=settings))

    @property
    def runs(self) -> int:
        """The runs of each agent, or in merged results the most that one has."""
        return max(len(agent.pulls) for agent in self.values())

    @property
    def title(self) -> str:
        origin = f" on {self.env.origin}" if self.env.origin else ""
        fewest = min(len(agent.pulls) for agent in self.values())
        runs = (
            f"{fewest:,} to " * (fewest < self.runs) + f"{self.runs:,} run{'s' * (self.runs > 1)}"
        )
        steps = f"{self.env.horizon:,} step{'s' * (self.env.horizon > 1)}"
        batches = f", in batches of {self.env.batch:,}" * (self.env.batch > 1)
        notes = " (regret is that of the unwrapped env)" * (
            self.has_regret and self.ranked_by != "regret"
        )
        notes += " (one order of visitors, so no verdict)" * self.env.one_order
        return f"{self.env.name}{origin}: {runs} of {steps}{batches}{notes}"

    @property
    def verdict(self) -> str:
        """One sentence that says which agent did best, and whether that may be chance."""
        from bandit_envs.simulation.reports.summary import summary_rows, verdict_sentence

        return verdict_sentence(self, summary_rows(self, self.ranked_by, self.env.one_order))

    def summary(self) -> "pd.DataFrame":
        """A table with a row for each agent: its final regret, with a 95% interval.

        The column ``differs`` says whether a t-test at 5% tells the agent apart from the best
        one. The test is ``paired`` if the two met the same visitors, and otherwise it is Welch's.
        If the agents are `ranked_by` reward, the interval and the test are of the total reward.
        Runs that all replay one order of rows count as one sample, and get neither.
        """
        from bandit_envs.simulation.reports.summary import summary_rows
        from bandit_envs.simulation.reports.tables import summary_table

        return summary_table(summary_rows(self, self.ranked_by, self.env.one_order))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each agent, run and checkpoint, as seaborn and ``groupby`` take it."""
        from bandit_envs.simulation.reports.tables import tidy_table

        return tidy_table(self)

    def plot(
        self, kind: str | None = None, *, ax: "Axes | None" = None, bound: bool = False
    ) -> "Figure":
        """Draw "regret", "regret_per_step", "reward", "optimal" or "pulls", with 95% intervals.

        The default is what the agents are `ranked_by`. ``bound=True`` adds the Lai-Robbins bound
        to the regret of fixed Bernoulli rates.
        """
        from bandit_envs.simulation.reports.plots import plot_results

        return plot_results(self, self.env, self.title, kind or self.ranked_by, ax, bound)

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write one page to share, with the verdict, the table and charts. It works offline.

        ``command`` is shown on the page as the way in which it was made.
        """
        from bandit_envs.simulation.reports.results_page import results_page

        write_page(path, results_page(self, command))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `load` reads. It is a NumPy ``.npz`` archive, with no pickle.

        A file that is there is replaced only if it was saved in this way, or ends in ``.npz``.
        """
        check_archive_path(path)
        storage.write(path, self, self.env)


def load(path: str | os.PathLike[str]) -> Results:
    """Read what `Results.save` wrote. It needs neither the agents nor the environment."""
    return Results(*storage.read(path))


def _same_runs(first: AgentResults, second: AgentResults) -> bool:
    return all(np.array_equal(value, getattr(second, key)) for key, value in vars(first).items())
