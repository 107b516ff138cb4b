"""Microseconds a step of a single run: in `compare`, in `rollout` and in a replay by `evaluate`.

    python benchmarks/one_run.py [--against path/to/another/checkout]

With ``--against``, a figure is how many times as fast this checkout is.
"""

import argparse
import json
import os
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd
from timing import best_times

from bandit_agents import AGENTS
from bandit_envs.experiments import compare, evaluate, rollout
from bandit_envs.functional import BanditEnvironment
from bandit_envs.problems import make_problem

STEPS = 20_000
WITH_FEATURES = ("lin-ucb", "linear-thompson", "contextual-gittins")
#: The agents, the arms and the features.
CASES = [(WITH_FEATURES, 5, 5), (WITH_FEATURES, 10, 20), (WITH_FEATURES, 6, 40)]
CASES += [(("adaptive-gittins", "revenue-gittins"), arms, 1) for arms in (5, 30)]


def jobs(name: str, arms: int, features: int) -> dict[str, Any]:
    rng, agent = np.random.default_rng(0), AGENTS[name]()
    table = pd.DataFrame(rng.normal(size=(STEPS, features - 1))).add_prefix("x")
    labels = rng.integers(arms, size=STEPS)
    if features > 1:
        problem = make_problem("ClassificationBandit-v0", data=table.assign(label=labels))
    else:
        rates = np.linspace(0.03, 0.06, arms)
        problem = make_problem("TrafficBandit-v0", click_rates=rates, horizon=STEPS)
    env = BanditEnvironment(problem)
    params, key = env.default_params, jax.random.key(0)
    log = table.assign(arm=labels, reward=1 * (rng.random(STEPS) < 0.1), propensity=1 / arms)
    return {
        "compare": partial(compare, problem, [agent], runs=1, progress=False),
        "rollout": lambda: jax.block_until_ready(rollout(agent, env, params, key)),
        "replay": partial(evaluate, log, {"agent": agent}, context=list(table) or None, runs=10),
    }


def times() -> dict[str, list[float]]:
    found = {}
    for names, arms, features in CASES:
        for name in names:
            seconds = best_times(jobs(name, arms, features), 4)  # the first repeat compiles
            seconds["replay"] /= 10
            found[f"{name}, {arms}, {features}"] = [x / STEPS * 1e6 for x in seconds.values()]
    return found


def times_of(checkout: Path) -> dict[str, list[float]]:
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout), str(checkout / "agents")])}
    line = [sys.executable, __file__, "--json"]
    return json.loads(subprocess.run(line, env=env, stdout=subprocess.PIPE, check=True).stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path)
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    table = times()
    if given.json:
        print(json.dumps(table))
        sys.exit()
    if given.against:
        table = {case: np.divide(x, table[case]) for case, x in times_of(given.against).items()}
    table["geometric mean"] = np.exp(np.log(list(table.values())).mean(axis=0))
    print("| Agent, arms, features | compare | rollout | replay |\n|---|---|---|---|")
    for case, figures in table.items():
        print(f"| {case} |", *(f"{figure:.2f} |" for figure in figures))
