"""`compare`: many agents, many runs."""

import contextlib
import dataclasses
import itertools
import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from bandit_agents.forms import is_jax_agent
from bandit_agents.running.batched import LARGEST_BATCH, in_batches
from bandit_agents.running.delayed import Delayed
from bandit_envs.problems.options import whole_number
from bandit_envs.simulation import fingerprints
from bandit_envs.simulation.engine import drawn_ahead, jax_on_host
from bandit_envs.simulation.engine.choosing import ENGINES, run_compiled
from bandit_envs.simulation.engine.progress import Report, Tracker
from bandit_envs.simulation.engine.python_agents import PythonJob
from bandit_envs.simulation.engine.simulation import simulation_of
from bandit_envs.simulation.engine.tally import AgentResults, Tally
from bandit_envs.simulation.environments import Environment, environment_of
from bandit_envs.simulation.lineup import default_agents, named_agents, settings_lines
from bandit_envs.simulation.results import Results
from bandit_envs.text import unknown

_GOALS = ("reward", "best_arm")
_MOST_WORKERS = 256
_LONGEST_DELAY = 10**6
_SMALL_RESULTS = 2**26  # bytes; below this there is no need to ask how much memory is free


def compare(
    env: Any,
    agents: Mapping[str, Any] | Sequence[Any] | None = None,
    *,
    runs: int = 1000,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    horizon: int | None = None,
    batch: int = 1,
    delay: int | None = None,
    wait: int | None = None,
    goal: str = "reward",
    checkpoints: int | Iterable[int] = 100,
    progress: bool = True,
    engine: str = "tuned",
    workers: int = 1,
) -> Results:
    """Run each agent ``runs`` times on an environment.

    Run i depends only on the seed and i. JAX agents all meet the same visitors in it, and so do
    Python agents among themselves.

    Args:
        env: an id such as "ThumbnailBandit-v0", or any Gymnasium or gymnax id. Or a `Problem`,
            an env with discrete actions, a function that makes one, or "file.py:Name" for these.
        agents: JAX agents and classes of Python agents, as a list or under names. By default,
            a line-up that suits the environment.
        runs: the number of independent runs of each agent.
        seed: chooses the visitors and the agents' random draws.
        env_kwargs: the environment's options.
        horizon: the steps in a run. By default, the length of the environment's episode.
        batch: every agent gets its rewards in batches of this many steps, as click reports come.
        delay: each click arrives after a geometric delay of this many steps on average, and misses
            are never reported.
        wait: with a delay, the steps after which a pull with no click counts as a miss. The default
            is ``delay``.
        goal: "reward" ranks agents by what they earn on the way. "best_arm" ranks them by the arm
            that they recommend at the end.
        checkpoints: how many evenly spaced steps the curves keep, or the steps themselves,
            which are rounded to whole numbers.
        progress: whether long work shows a bar.
        engine: "plain" runs JAX agents by vmap and scan alone, and steps the env itself for
            Python agents. It is slower, with the same runs.
        workers: the processes that share the runs of Python agents. The results are the same.
    """
    runs, seed = whole_number("runs", runs), whole_number("seed", seed, 0, 2**64 - 1)
    batch = whole_number("batch", batch, most=LARGEST_BATCH)
    delay, wait = _delay_and_wait(delay, wait, batch)
    workers = whole_number("workers", workers, most=_MOST_WORKERS)
    if engine not in ENGINES:
        raise ValueError(unknown("engine", engine, ENGINES))
    environment = environment_of(env, dict(env_kwargs or {}), horizon)
    spec, problem = environment.spec, environment.problem
    if goal not in _GOALS:
        raise ValueError(unknown("goal", goal, _GOALS))
    if asks_for_arm := goal == "best_arm":
        _require_a_best_arm(environment)
    named = named_agents(default_agents(environment, goal) if agents is None else agents)
    steps = _checkpoints(checkpoints, spec.horizon, len(named), runs, spec.num_arms)

    tallies, visitors, compiled, on_host = {}, {}, [], []
    with contextlib.ExitStack() as stack:
        tracker = stack.enter_context(Tracker(len(named) * runs * spec.horizon, progress))
        for name, agent in named.items():
            if is_jax_agent(agent):
                agent = Delayed(agent, delay, wait) if delay else in_batches(agent, batch)
            if is_jax_agent(agent) and environment.jax_env:
                means = problem.fixed_means if problem else None
                tallies[name] = Tally(name, steps, runs, spec.num_arms, means, asks_for_arm)
                compiled.append((simulation_of(agent, name, environment.jax_env), tallies[name]))
            else:
                tallies[name] = tally = Tally(name, steps, runs, spec.num_arms, None, asks_for_arm)
                new_env, report = environment.new_host_env, tracker.report
                if is_jax_agent(agent):
                    turns = jax_on_host.jax_runs(agent, new_env, spec, seed, tally, report)
                else:
                    if problem and engine == "tuned" and drawn_ahead.is_possible(problem):
                        new_env = partial(drawn_ahead.DrawnAhead, problem)
                    job = PythonJob(agent, new_env, spec.horizon, batch, delay, wait, seed, problem)
                    turns = _python_runs(job, tally, report, workers)
                on_host.append(stack.enter_context(contextlib.closing(turns)))
            # A problem draws its visitors with JAX for one form of agent, and NumPy for the other.
            visitors[name] = f"{'NumPy' if problem and not is_jax_agent(agent) else 'env'} {seed}"
        for turns in on_host:  # a broken agent fails here, before the long work
            next(turns)
        run_compiled(compiled, engine, seed, tracker)
        for _ in itertools.chain(*on_host):  # the rest of their runs
            pass

    results = {name: tally.results(visitors[name]) for name, tally in tallies.items()}
    if problem and any(result.regret is None for result in results.values()):
        raise ValueError(f"The means of {environment.description.name} came to hold NaN.")
    # This may play a trial, which comes last so that it cannot change the runs.
    fingerprint = fingerprints.or_failure(environment.find_fingerprint)
    description = dataclasses.replace(environment.description, fingerprint=fingerprint, goal=goal)
    description = dataclasses.replace(description, delay=delay, wait=wait)
    description = description.with_run(batch, settings_lines(named, runs=runs, seed=seed))
    is_known = description.adversarial or (problem and problem.fixed_means is not None)
    if not is_known and any(map(_repeats_itself, results.values())):
        description = dataclasses.replace(description, same_visitors=True)
    return Results(results, description)


def _delay_and_wait(delay: Any, wait: Any, batch: int) -> tuple[int, int]:
    """Both are 0 if the rewards are not delayed."""
    delay = whole_number("delay", delay or 0, 0, _LONGEST_DELAY)
    if wait is not None and not delay:
        raise ValueError("wait says how long to wait for a late click, so it needs a delay too.")
    if delay and batch > 1:
        raise ValueError("Give batch or delay, not both: each is a way for rewards to be late.")
    return delay, delay if wait is None else whole_number("wait", wait, most=_LONGEST_DELAY)


def _require_a_best_arm(environment: Environment) -> None:
    problem, name = environment.problem, environment.description.name
    if problem is None:
        raise ValueError(
            f'goal="best_arm" needs the true means, which {name} does not tell. Pass the id of a '
            "problem or a Problem, with no wrapper."
        )
    reasons = {
        "which arms are available": problem.has_mask,
        "the observation": problem.contextual,
        "which arms were pulled": environment.description.pulls_matter,
        "the adversary": problem.adversarial,
    }
    for reason in filter(reasons.get, reasons):
        raise ValueError(
            f'goal="best_arm" needs one best arm, but in {name} that depends on {reason}.'
        )


def _python_runs(
    job: PythonJob, tally: Tally, report: Report, workers: int
) -> Generator[None, None, None]:
    if workers == 1:
        return job.play(range(tally.runs), tally, report)
    from bandit_envs.simulation.engine.workers import play

    return play(job, tally, report, workers)


def _repeats_itself(agent: AgentResults) -> bool:
    """Whether the rewards went up and down in just the same way in every run.

    That is how an env of someone else shows that it replays one order of rows.
    """
    first, others = agent.reward[0], agent.reward[1:]
    return bool(len(others) and np.ptp(first) and (others == first).all())


def _checkpoints(wanted: Any, horizon: int, agents: int, runs: int, arms: int) -> np.ndarray:
    """The steps at which curves are kept. They end at the horizon, and the results must fit."""
    if isinstance(wanted, Iterable):
        rounded = (round(x) if isinstance(x, Real) and math.isfinite(x) else x for x in wanted)
        steps = {whole_number("each checkpoint", step, 0, horizon) for step in rounded}
        steps = steps - {0} | {horizon}  # every curve starts from step 0
        _check_fits(agents, runs, len(steps), arms)
        return np.array(sorted(steps))
    count = min(whole_number("checkpoints", wanted), horizon)
    _check_fits(agents, runs, count, arms)
    return np.arange(1, count + 1) * horizon // count


def _check_fits(agents: int, runs: int, checkpoints: int, arms: int) -> None:
    needed = agents * runs * Tally.bytes_per_run(checkpoints, arms)
    if needed <= _SMALL_RESULTS:
        return
    import psutil

    if needed > (free := 0.8 * psutil.virtual_memory().available):
        raise ValueError(
            f"The results would take {needed / 1e9:,.1f} GB, and there is room for "
            f"{free / 1e9:,.1f} GB. Lower runs ({runs:,}), checkpoints ({checkpoints:,}) or the "
            f"number of agents ({agents})."
        )
