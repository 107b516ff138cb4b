"""Many runs, and very long ones: time, peak memory, and whether the counts are still right.

python benchmarks/scale.py
"""

import multiprocessing
import resource
import time

import numpy as np

from bandit_agents import EpsilonGreedy
from bandit_envs.experiments import compare

CASES = [(1_000, 10_000, 1), (100_000, 10_000, 1), (100_000, 10_000, 7), (10, 10**8, 1)]


def measure(runs: int, horizon: int, agents: int) -> None:
    began, lineup = time.perf_counter(), [EpsilonGreedy()] if agents == 1 else None
    results = compare("ThumbnailBandit-v0", lineup, runs=runs, env_kwargs={"horizon": horizon})
    seconds, rates = time.perf_counter() - began, np.array(results.env.bernoulli_rates)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    exact = all((each.pulls.sum(axis=1) == horizon).all() for each in results.values())
    error = max(
        np.abs(each.regret[:, -1] / (each.pulls @ (rates.max() - rates)) - 1).max()
        for each in results.values()
    )
    print(
        f"| {len(results)} | {runs:,} | {horizon:,} | {seconds:.0f} s | {peak:.2f} GB | "
        f"{'exact' if exact else 'WRONG'} | {error:.0e} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| Agents | Runs | Steps | Time | Peak memory | Counts | Error of regret |", flush=True)
    for case in CASES:  # each in a new process, so that its peak is its own
        process = multiprocessing.get_context("spawn").Process(target=measure, args=case)
        process.start()
        process.join()
