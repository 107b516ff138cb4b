"""An assignment: its TOML file, with the problems and reference agents that it names."""

import contextlib
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bandit_agents.checks.tracing import check_traces
from bandit_agents.peers.other_names import adapt
from bandit_agents.running.players import as_agent, is_jax_agent
from bandit_agents.settings import textbook_settings
from bandit_envs.grading.rules import File, Rules, checked
from bandit_envs.problems import Problem, make_problem, option_names
from bandit_envs.problems.classification import Classification
from bandit_envs.problems.registry import find_problem
from bandit_envs.simulation.engine.jax_envs import spec_of
from bandit_envs.simulation.loading import load_agent
from bandit_envs.simulation.traits import pulls_matter

#: The default options for data, which make an assignment play its data exactly as it is.
_AS_IT_IS = {"exact_rates": True, "resample": False}
#: The limit on runs * steps * arms where choices are compared, since they are all kept.
MOST_CHOICES = 2_000_000


@dataclass(frozen=True)
class Task:
    rules: Rules
    problem: Problem
    reference: Any  # None if the limit is absolute and no reference is named
    shuffles_arms: bool
    allows_built_in: bool
    pulls_matter: bool  # as when an ad wears out

    @property
    def steps(self) -> int:
        horizon = self.problem.horizon
        return horizon if self.rules.kind == "regret" else min(self.rules.steps, horizon)


@dataclass(frozen=True)
class Assignment:
    path: Path
    written: File
    tasks: tuple[Task, ...]

    @property
    def title(self) -> str:
        return self.written.title

    @property
    def seed(self) -> int:
        return self.written.seed

    @property
    def points(self) -> float:
        return sum(task.rules.points for task in self.tasks)


def read_assignment(path: str | Path) -> Assignment:
    """Read and check an assignment. Files that it names are relative to it."""
    path = Path(path)
    with _blaming(path.name):
        file = checked(tomllib.loads(path.read_text(encoding="utf-8-sig")))
        names = [rules.name for rules in file.task]
        tasks = []
        for number, rules in enumerate(file.task, 1):
            with _blaming(f"task {number}"):
                if rules.name in names[: number - 1]:
                    raise ValueError(f"'name': another task is also called {rules.name!r}.")
                tasks.append(_task(rules, path.parent, file.version))
    return Assignment(path, file, tuple(tasks))


def _task(rules: Rules, folder: Path, version: int) -> Task:
    with _blaming("'env'"):
        found, env_id = find_problem(rules.env, folder)
    with _blaming("'options'"):
        options = dict(rules.options)
        if isinstance(options.get("data"), str):
            options["data"] = folder / options["data"]
        if "data" in options and not {"propensity", "within"} & options.keys():
            known = option_names(found)
            options = {key: value for key, value in _AS_IT_IS.items() if key in known} | options
        problem = make_problem(env_id or found, **options)
    with _blaming("'reference'"):
        reference = rules.reference and _reference(rules, rules.reference, folder, problem)

    if problem.pulls_matter and rules.max_regret is not None:
        raise ValueError(
            "'max_regret': here a pull changes later rates, so a low regret does not mean many "
            "clicks. Give 'min_reward' or 'threshold' instead."
        )

    shuffles = rules.shuffle_arms
    if shuffles is None:  # the arms of a labelled table are its classes, which have a meaning
        shuffles = version == 1 or not isinstance(problem, Classification)
        shuffles &= not problem.order_matters
    allows_built_in = version == 1 if rules.allow_built_in is None else rules.allow_built_in
    task = Task(
        rules,
        problem,
        reference,
        shuffles and rules.kind == "regret",
        allows_built_in,
        pulls_matter(problem),
    )
    if rules.kind != "regret" and rules.runs * task.steps * problem.num_arms > MOST_CHOICES:
        raise ValueError(f"'runs' times 'steps' times the arms must be at most {MOST_CHOICES:,}.")
    return task


def _reference(rules: Rules, text: str, folder: Path, problem: Problem) -> Any:
    reference = as_agent(load_agent(text, folder, textbook=True), text)
    # UCB plays each arm first, so where its values start changes no choice.
    starts_somewhere = "initial_value" in textbook_settings(type(reference))
    starts_somewhere &= "UCB" not in type(reference).__name__
    if rules.kind != "regret" and starts_somewhere and "initial_value" not in text:
        raise ValueError(
            "courses differ on where the values start, and that changes the choices. "
            "Add initial_value=0, or whatever your handout says."
        )
    if is_jax_agent(reference):
        check_traces(reference, spec_of(problem), text)
    elif rules.methods and hasattr(getattr(reference, "func", reference), rules.methods.act):
        return adapt(reference, **rules.methods.model_dump())
    return reference


@contextlib.contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, FileNotFoundError) as error:
        raise ValueError(f"{place}: {error}") from error
