"""`compare` beside NumPy, Numba, plain JAX, river and MABWiser, interleaved on the same work.

    python benchmarks/speed.py [--data Ads_Optimisation.csv] [--only "5 arms"] [--repeats 3]

A ratio is how many times faster `compare` is, in the best wall time of the repeats. Every
contender is run once first, so that none is timed compiling. The slowest get fewer runs, and are
compared by their time for a step. It fails if any mean regret disagrees with `compare`'s.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jax
import numpy as np
from baselines import Work, with_jax, with_numba, with_numpy, with_peers

from bandit_agents import AGENTS
from bandit_envs.experiments import compare
from bandit_envs.problems import Problem, make_problem

FIVE = ("epsilon-greedy", "decayed-epsilon-greedy", "softmax", "ucb1", "thompson")
PEERS = ("NumPy", "Numba", "plain JAX", "river", "MABWiser")
STEPS = 10_000

Contender = tuple[Callable[[Work], np.ndarray], int]  # and the runs it gets


class Case(NamedTuple):
    title: str
    problem: Problem
    work: Work
    peers: dict[str, Contender]
    agent: Any = None  # in place of the built-in one that the work names


def cases(data: Path | None) -> Iterator[Case]:
    thumbnail, ads = make_problem("ThumbnailBandit-v0"), make_problem("AdsCTR-v0", data=data)
    wide = make_problem("ThumbnailBandit-v0", click_rates=np.linspace(0.03, 0.045, 100))

    def case(title: str, problem: Any, agent: str, runs: int, **peers: Contender) -> Case:
        rates = problem.click_rates if problem.fixed_means is None else problem.fixed_means
        work = Work(agent, rates, getattr(problem, "clicks", None), STEPS, runs)
        return Case(title, problem, work, {k.replace("_", " "): v for k, v in peers.items()})

    for runs in (1000, 1024):
        for agent in FIVE:
            peers = {"NumPy": (with_numpy.run, runs), "Numba": (with_numba.run, runs)}
            peers["plain JAX"] = with_jax.run, runs // 8 if agent == "thompson" else runs
            if runs == 1000 and agent in with_peers.RIVER:
                peers["river"] = with_peers.run_river, 8
            if runs == 1000 and agent in with_peers.MABWISER:
                peers["MABWiser"] = with_peers.run_mabwiser, 2
            yield case(f"5 arms, {runs:,} runs", thumbnail, agent, runs, **peers)
    for agent in FIVE:
        yield case("Ads table, 1,000 runs", ads, agent, 1000, NumPy=(with_numpy.run, 1000))
    for agent in FIVE:
        yield case("100 arms, 200 runs", wide, agent, 200, NumPy=(with_numpy.run, 200))
    for agent in with_peers.RIVER:
        yield case("one run", thumbnail, agent, 1, river=(with_peers.run_river, 1))
    unshuffled = partial(with_jax.run, shuffle=False), 1000
    own = case("a user's JAX agent", thumbnail, FIVE[0], 1000, plain_JAX=unshuffled)
    yield own._replace(agent=with_jax.PlainAgent(FIVE[0]))
    for agent in ("kl-ucb", "gittins"):
        yield case("5 arms, 1,000 runs", thumbnail, agent, 1000, NumPy=(with_numpy.run, 1000))


def timed(function: Callable[[], np.ndarray]) -> tuple[float, np.ndarray]:
    began = time.perf_counter()
    regrets = function()
    return time.perf_counter() - began, regrets


def race(case: Case, repeats: int) -> list[str]:
    agent = case.agent or AGENTS[case.work.agent]()

    def ours(runs: int = case.work.runs) -> np.ndarray:
        return compare(case.problem, {"": agent}, runs=runs, progress=False)[""].regret[:, -1]

    entries = {"compare": ours}
    entries |= {k: partial(run, case.work._replace(runs=n)) for k, (run, n) in case.peers.items()}
    first = {name: timed(entry) for name, entry in entries.items()}
    best = dict.fromkeys(entries, np.inf)
    for _ in range(repeats):
        for name, entry in entries.items():
            best[name] = min(best[name], timed(entry)[0])

    usual = first["compare"][1] if case.work.runs > 1 else ours(1000)
    for name, (_, regrets) in first.items():
        error = usual.std() * np.sqrt(1 / len(usual) + 1 / len(regrets))
        if abs(regrets.mean() - usual.mean()) > 4 * error + 1e-6:
            raise SystemExit(f"{name} has regret {regrets.mean()}, and compare {usual.mean()}.")

    speed = {name: len(first[name][1]) * STEPS / best[name] for name in entries}
    ratios = [speed["compare"] / speed[name] if name in speed else None for name in PEERS]
    compiling = first["compare"][0] - best["compare"]
    return [
        f"{speed['compare'] / 1e6:.3g}",
        f"{compiling:.1f}" if compiling > 0.1 else "reused",
        *(f"{ratio:,.{1 if ratio < 100 else 0}f}" if ratio else "" for ratio in ratios),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the Ads file; by default the stand-in")
    parser.add_argument("--only", default="", help="run the cases whose title has this text")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    print(f"JAX {jax.__version__} on {jax.devices()}, NumPy {np.__version__}")
    print("| Case | Agent | M steps/s | Compile, s |", " | ".join(PEERS), "|")
    for case in cases(options.data):
        if options.only in f"{case.title} {case.work.agent}":
            cells = race(case, options.repeats)
            print("|", " | ".join([case.title, case.work.agent, *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
