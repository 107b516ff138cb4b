"""`sweep`: one agent over a grid of its settings, and of the environment's options."""

import dataclasses
import inspect
import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

from bandit_agents.forms import is_jax_agent, is_python_agent, meaning_of
from bandit_agents.naming import label, settings_label, unused_name
from bandit_envs.look import notebooks
from bandit_envs.problems import option_names
from bandit_envs.problems.registry import is_problem, look_up
from bandit_envs.simulation.comparing import compare
from bandit_envs.simulation.engine.tally import AgentResults
from bandit_envs.simulation.environments import Environment, environment_of
from bandit_envs.simulation.results import Results
from bandit_envs.text import one_line, unknown

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GIVEN_BY_THE_ENV = ("num_arms", "horizon")


@dataclass(frozen=True)
class Sweep:
    """What `sweep` returns: the runs of one agent at each point of a grid."""

    name: str
    points: dict[str, dict[str, Any]]  # the values of the grid, under the name of each point
    comparisons: list[Results]  # one for each combination of the environment's options

    @property
    def results(self) -> Mapping[str, AgentResults]:
        """The runs at each point. Where the environment is fixed, this is a `Results`."""
        if len(self.comparisons) == 1:
            return self.comparisons[0]
        runs = {name: each for results in self.comparisons for name, each in results.items()}
        return {name: runs[name] for name in self.points}

    @property
    def title(self) -> str:
        first, *others = self.comparisons
        if any(each.title != first.title for each in others):
            return f"{one_line(first.env.name)}: {first.runs:,} runs at each point"
        return first.title

    def __repr__(self) -> str:
        lines = [f"{self.name} on {self.title}", *self._short_summary().to_string().split("\n")]
        return "\n".join(map(one_line, lines))

    def _repr_html_(self) -> str:
        return notebooks.table(f"{self.name} on {self.title}", self._short_summary())

    def _short_summary(self) -> "pd.DataFrame":
        return self.summary().drop(columns=["p_value", "paired"]).rename_axis(None)

    def summary(self) -> "pd.DataFrame":
        """`Results.summary`, after a column for each name in the grid.

        ``best`` and ``differs`` compare only points with the same environment, and ``p_value`` is
        corrected for the number of those points.
        """
        import pandas as pd

        summary = pd.concat([each.summary() for each in self.comparisons]).loc[list(self.points)]
        return pd.concat([pd.DataFrame(self.points.values(), index=summary.index), summary], axis=1)

    def plot(self, kind: str | None = None, *, ax: "Axes | None" = None) -> "Figure":
        """Draw the parameter study.

        The grid's first name runs along the axis, and the others give a line each.

        Args:
            kind: the mean "reward", which is the default, the final "regret" or the share
                "optimal". With ``goal="best_arm"`` there are also "simple_regret", then the
                default, and "found_best".
            ax: the Matplotlib axes to draw on, which several sweeps can share.
        """
        from bandit_envs.simulation.reports.sweep_plot import plot_sweep

        same_visitors = any(each.env.same_visitors for each in self.comparisons)
        kind = kind or ("simple_regret" if self.comparisons[0].env.goal == "best_arm" else "reward")
        return plot_sweep(self.name, self.title, self.points, self.results, same_visitors, kind, ax)


def sweep(env: Any, agent: Any, grid: Mapping[str, Iterable[Any]], **settings: Any) -> Sweep:
    """Run an agent at every combination of ``grid``.

    Args:
        env: whatever `compare` takes.
        agent: a JAX agent whose other fields are kept, or a class or function that takes the
            grid's names as keywords.
        grid: the values of each name, as in ``{"epsilon": [0.01, 0.1]}``. A name that the agent
            lacks is an option of the environment. Write ``"env.noise"`` where both have it.
        settings: `compare`'s ``runs``, ``seed``, ``env_kwargs`` and so on.
    """
    for name, values in grid.items():
        if isinstance(values, str | Real):
            raise ValueError(f"The grid needs a list of values for {name}, not {values!r}.")
    axes = {name: list(values) for name, values in grid.items()}
    if not axes or not all(axes.values()):
        raise ValueError('The grid is empty. Give values, as in {"epsilon": [0.01, 0.1]}.')
    is_object = is_jax_agent(agent) and not isinstance(agent, type)
    known = inspect.signature(type(agent) if is_object else agent).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    env = look_up(env) if isinstance(env, str) else env
    env_names = option_names(env) if is_problem(env) else []
    own = [
        name
        for name in axes
        if meaning_of(name) not in _GIVEN_BY_THE_ENV
        and (name in known or (takes_any and "." not in name and name not in env_names))
    ]
    if own and is_object and not dataclasses.is_dataclass(agent):
        raise ValueError("sweep cannot copy this agent. Pass its class, or a function to make it.")
    is_python = is_python_agent(agent)

    def agent_with(values: dict[str, Any]) -> Any:
        if not values:
            return agent
        if is_object:
            return dataclasses.replace(agent, **values)
        return partial(agent, **values) if is_python else agent(**values)  # each run makes its own

    def environment_with(values: dict[str, Any]) -> Environment:
        options = {name.removeprefix("env."): value for name, value in values.items()}
        steps = options.pop("horizon") if "horizon" in values else horizon
        fixed = {k: v for k, v in env_kwargs.items() if k != "horizon" or "horizon" not in values}
        try:
            return environment_of(env, fixed | options, steps)
        except ValueError as error:
            surely_the_envs = {*env_names, *env_kwargs, "horizon"}
            for name in values:
                if name not in surely_the_envs and not name.startswith("env."):
                    raise ValueError(  # it may be a slip in the name of the agent's setting
                        f"{unknown(f'{label(agent)} setting', name, known)} So it was taken as an "
                        f"option of the environment, which says: {error}"
                    ) from error
            raise

    env_kwargs, horizon = settings.pop("env_kwargs", None) or {}, settings.pop("horizon", None)
    points: dict[str, dict[str, Any]] = {}
    groups: dict[tuple[int, ...], tuple[Environment, dict[str, Any]]] = {}
    for places in itertools.product(*(range(len(values)) for values in axes.values())):
        point = {name: axes[name][place] for name, place in zip(axes, places, strict=True)}
        group = tuple(place for name, place in zip(axes, places, strict=True) if name not in own)
        if group not in groups:
            groups[group] = environment_with({k: v for k, v in point.items() if k not in own}), {}
        name = unused_name(settings_label(point), points)
        points[name], groups[group][1][name] = point, agent_with({key: point[key] for key in own})
    return Sweep(label(agent), points, [compare(*group, **settings) for group in groups.values()])
