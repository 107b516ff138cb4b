"""What `compare` returns, and the file in which it is saved."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from bandit_agents.archives import Format
from bandit_agents.naming import unused_name
from bandit_envs.look import notebooks
from bandit_envs.look.files import write_page
from bandit_envs.simulation.description import FAILED_TRIAL, Description
from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.text import count, one_line, unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMAT = Format("bandit-envs results", version=4, writer="results.save()")
#: The fields of a `Description` that have another name in the file.
_IN_FILES = {"same_visitors": "one_order"}
#: The arrays of an agent. The file has the second group only if the env reports regret, and the
#: third only if the goal is the best arm. Version 1 had no such goal. Version 3 added the last
#: group, for a shuffled click table, and the env's ``report``. Version 4 added its delay and wait.
_ALWAYS = ("steps", "reward", "total_reward", "pulls")
_WITH_REGRET = ("regret", "optimal", "optimal_pulls")
_WITH_ANSWERS = ("recommended", "simple_regret")
_WITH_FILE_ORDER = ("in_file_order",)
_RACE_TOGETHER = "Race these agents in one call of compare."


class Results(Mapping[str, AgentResults]):
    """Each agent's runs, under its name."""

    def __init__(self, agents: dict[str, AgentResults], env: Description) -> None:
        if any(agent.regret is None for agent in agents.values()):  # it was not always reported
            without: Any = dict.fromkeys(_WITH_REGRET)
            agents = {name: dataclasses.replace(each, **without) for name, each in agents.items()}
        self._agents, self.env = agents, env
        first = next(iter(agents.values()))
        self.steps, self.has_regret = first.steps, first.regret is not None
        #: "regret". Or "reward" where there is none or it misleads, or else "simple_regret".
        self.ranked_by = "regret" if self.has_regret and not env.regret_misleads else "reward"
        if env.goal == "best_arm":
            self.ranked_by = "simple_regret"

    def __getitem__(self, name: str) -> AgentResults:
        if name not in self._agents:
            raise KeyError(unknown("agent", name, self._agents))
        return self._agents[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._agents)

    def __len__(self) -> int:
        return len(self._agents)

    def __repr__(self) -> str:
        table = self._short_summary().to_string(float_format="{:.5g}".format)
        return "\n".join([self.title, *map(one_line, table.split("\n"))])

    def _repr_html_(self) -> str:
        return notebooks.table(self.verdict, self._short_summary(), self.title)

    def _short_summary(self) -> "pd.DataFrame":
        return self.summary().drop(columns=["best", "p_value"]).rename_axis(None)

    def __or__(self, others: "Results") -> "Results":
        """The agents of both. A name that both use for different runs gets a number."""
        if not isinstance(others, Results):
            return NotImplemented
        for field in ("name", "horizon", "batch", "delay", "wait", "goal"):
            what = "environment" if field == "name" else field
            if (ours := getattr(self.env, field)) != (theirs := getattr(others.env, field)):
                raise ValueError(
                    one_line(f"Cannot merge results: the {what} is {ours}, and then {theirs}.")
                )
        for fingerprint in (self.env.fingerprint, others.env.fingerprint):
            if fingerprint.startswith(FAILED_TRIAL):
                raise ValueError(
                    one_line(f"Cannot tell whether the envs are the same: {fingerprint}. ")
                    + _RACE_TOGETHER
                )
        if (self.env.fingerprint, self.env.labels) != (others.env.fingerprint, others.env.labels):
            raise ValueError(
                f"Cannot merge results of {one_line(self.env.name)} with other options or data, "
                "or with other wrappers or code. An env that does not repeat its run for the same "
                f"seed also counts as different. {_RACE_TOGETHER}"
            )
        if not np.array_equal(self.steps, others.steps):
            raise ValueError("Cannot merge results whose checkpoints differ.")
        agents = dict(self._agents)
        for name, agent in others.items():
            if name not in agents or not _same_runs(agents[name], agent):
                agents[unused_name(name, agents)] = agent
        env = others.env if others.env.same_visitors else self.env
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
        runs = count(self.runs, "run")
        if fewest < self.runs:
            runs = f"{fewest:,} to {runs}"
        title = f"{self.env.name}{origin}: {runs} of {count(self.env.horizon, 'step')}"
        if self.env.batch > 1:
            title += f", in batches of {self.env.batch:,}"
        if self.env.delay:
            title += f", with clicks {count(self.env.delay, 'step')} late on average"
        if self.has_regret and self.env.rewards_are_wrapped:
            title += " (regret is that of the unwrapped env)"
        if self.env.pulls_matter:
            title += " (pulls change later steps, so ranked by reward)"
        if self.env.same_visitors:
            title += " (one order of visitors, so no verdict)"
        return one_line(title)

    @property
    def verdict(self) -> str:
        """One sentence that says which agent did best, and whether that may be chance."""
        from bandit_envs.simulation.reports.summary import summary_rows, verdict_sentence

        return verdict_sentence(self, summary_rows(self, self.ranked_by, self.env.same_visitors))

    def summary(self) -> "pd.DataFrame":
        """A table with a row for each agent: its final regret, with a 95% interval.

        The column ``differs`` says whether a t-test at 5% tells the agent apart from the best
        one. Its ``p_value`` is corrected for the number of agents. The test is ``paired`` if the
        two met the same visitors, and otherwise it is Welch's.
        The test is of what the agents are `ranked_by`, which gets an interval too. With
        ``goal="best_arm"``, ``found_best`` is the share of runs that recommended a best arm.
        Runs that all replay one order of rows count as one sample, and get neither.
        """
        from bandit_envs.simulation.reports.summary import summary_rows, summary_table

        return summary_table(summary_rows(self, self.ranked_by, self.env.same_visitors))

    def to_frame(self) -> "pd.DataFrame":
        """A row for each agent, run and checkpoint, as seaborn and ``groupby`` take it."""
        import pandas as pd

        frames, names = [], pd.Index(self._agents)
        for index, agent in enumerate(self.values()):
            runs, checkpoints = agent.reward.shape
            curves = {"regret": agent.regret, "reward": agent.reward, "optimal": agent.optimal}
            columns = {
                "agent": pd.Categorical.from_codes(np.full(agent.reward.size, index), names),
                "run": np.repeat(np.arange(runs), checkpoints),
                "step": np.tile(agent.steps, runs),
            }
            known = {name: curve.ravel() for name, curve in curves.items() if curve is not None}
            frames.append(pd.DataFrame(columns | known))
        return pd.concat(frames, ignore_index=True)

    def plot(
        self, kind: str | None = None, *, ax: "Axes | None" = None, bound: bool = False
    ) -> "Figure":
        """Draw the agents' results, with 95% intervals. Of over ten, the best are singled out.

        Args:
            kind: "regret", "regret_per_step", "reward", "optimal", "pulls", or with
                ``goal="best_arm"`` "simple_regret". The default is what agents are `ranked_by`.
            ax: the axes to draw on. By default, those of a new figure.
            bound: whether to add the Lai-Robbins bound to the regret of fixed click rates.
        """
        from bandit_envs.simulation.reports.plots import plot_results

        kind = kind or ("regret" if bound else self.ranked_by)
        return plot_results(self, kind, ax, bound)

    def to_html(self, path: str | os.PathLike[str], *, command: str | None = None) -> None:
        """Write one page to share, with the verdict, the table and charts. It works offline.

        Args:
            path: the ``.html`` file to write.
            command: shown on the page as the way in which it was made.
        """
        from bandit_envs.simulation.reports.results_page import results_page

        write_page(path, results_page(self, command))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file, which `load` reads. It is a NumPy ``.npz`` archive, with no pickle.

        Args:
            path: the file. One that is there is replaced only if it was saved in this way, or ends
                in ``.npz``.
        """
        header = {
            "env": {_IN_FILES.get(k, k): v for k, v in dataclasses.asdict(self.env).items()},
            "agents": [{"name": name, "visitors": each.visitors} for name, each in self.items()],
        }
        arrays = {
            f"{number}_{field}": getattr(agent, field)
            for number, agent in enumerate(self.values())
            for field in (*_ALWAYS, *_WITH_REGRET, *_WITH_ANSWERS, *_WITH_FILE_ORDER)
            if getattr(agent, field) is not None
        }
        FORMAT.write(path, header, arrays)


def load(path: str | os.PathLike[str]) -> Results:
    """Read what `Results.save` wrote. It needs neither the agents nor the environment.

    Args:
        path: the saved file.
    """
    header, arrays = FORMAT.read(path)
    with FORMAT.expecting_contents(path):
        agents = {}
        for number, agent in enumerate(header["agents"]):
            fields: tuple[str, ...] = (
                _ALWAYS + _WITH_REGRET if f"{number}_regret" in arrays else _ALWAYS
            )
            fields += _WITH_ANSWERS if header["env"].get("goal") == "best_arm" else ()
            fields += _WITH_FILE_ORDER if f"{number}_in_file_order" in arrays else ()
            own = {field: arrays[f"{number}_{field}"] for field in fields}
            agents[agent["name"]] = AgentResults(visitors=agent["visitors"], **own)
        field_of = {saved_as: field for field, saved_as in _IN_FILES.items()}
        env: dict[str, Any] = {
            field_of.get(name, name): tuple(value) if isinstance(value, list) else value
            for name, value in header["env"].items()
        }
        return Results(agents, Description(**env))


def with_file_order(shuffled: Results, in_file_order: Results) -> Results:
    """The results on a shuffled click table, with what each agent earned on the table as it is."""
    agents = {
        name: dataclasses.replace(agent, in_file_order=in_file_order[name].total_reward)
        for name, agent in shuffled.items()
    }
    return Results(agents, shuffled.env)


def _same_runs(first: AgentResults, second: AgentResults) -> bool:
    own = {key: value for key, value in vars(first).items() if key not in _WITH_FILE_ORDER}
    return all(np.array_equal(value, getattr(second, key)) for key, value in own.items())
