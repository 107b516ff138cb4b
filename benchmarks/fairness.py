"""How often the shipped assignments fail a right solution, and pass a typical wrong one.

    python benchmarks/fairness.py [--seeds 30] [--wrong-seeds 5]

It plays and judges as the grader does, but in this process and its workers.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bandit_agents.running.groups import players
from bandit_envs.grading import read_assignment
from bandit_envs.grading.assignment import Rules
from bandit_envs.grading.grader import Reference, judge
from bandit_envs.grading.playing import play_task, setting_for

ASSIGNMENTS = Path(__file__).parents[1] / "examples" / "assignments"
RESAMPLES = 100_000

_GREEDY = {"never explores": ("epsilon = 0.1", "epsilon = 0.0")}
#: For each assignment and task: a mistake, as a text in the solution and what replaces it.
MISTAKES = {
    ("1-action-values", 0): _GREEDY | {"always explores": ("< self.epsilon", "> self.epsilon")},
    ("1-action-values", 1): {"tests one pull an arm": ("round(0.15 * horizon)", "num_arms")},
    ("2-ad-clicks", 0): {
        "never explores": (" + bonus)", ")"),
        "t for ln t": ("np.log(self.t)", "self.t"),
        "no ln t": ("np.log(self.t)", "1"),
    },
    ("2-ad-clicks", 1): {
        "swapped Beta": ("1 + self.clicks, 1 + self.misses", "1 + self.misses, 1 + self.clicks"),
        "forgets misses": ("+= 1 - reward", "+= 0"),
    },
    ("3-jax", 0): _GREEDY,
    ("3-jax", 1): {"t for ln t": ("jnp.log(t)", "t"), "no ln t": ("jnp.log(t)", "1")},
    ("4-changing-rates", 0): _GREEDY | {"barely forgets": ("step_size = 0.1", "step_size = 0.002")},
    ("4-changing-rates", 1): {"never forgets": ("window = 300", "window = 10**9")},
    ("5-linucb", 0): {"never explores": ("alpha = 1.0", "alpha = 0.0")},
    ("5-linucb", 1): {"ignores rewards": ("+= reward * obs", "+= obs")},
}


class Attempt(NamedTuple):
    rules: Rules
    passed: bool
    regrets: np.ndarray  # [runs, 2]: its own and the reference's


def solution(folder: str, name: str, mistake: tuple[str, str] | None) -> Any:
    source = (ASSIGNMENTS / folder / "solution.py").read_text(encoding="utf-8")
    if mistake:
        assert mistake[0] in source, mistake
        source = source.replace(*mistake)
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(source, namespace)
    return namespace[name]


def attempt(folder: str, number: int, mistake: tuple[str, str] | None, seed: int) -> Attempt:
    task = read_assignment(ASSIGNMENTS / folder / "assignment.toml").tasks[number]
    agent = solution(folder, task.rules.class_name, mistake)
    reference = Reference(task, seed).results(together=True)
    score = play_task(
        task, seed, players(agent, "solution", setting_for(task, seed)), together=True
    )
    passed = judge(task.rules, score, reference).passed
    return Attempt(task.rules, passed, np.hstack([score.regret, reference.regret]))


def resampled_passes(attempts: list[Attempt]) -> int:
    """A grade is a mean over independent runs, so other draws from all runs stand for seeds."""
    rules, pairs = attempts[0].rules, np.concatenate([each.regrets for each in attempts])
    own, reference = np.random.default_rng(0).choice(pairs, (RESAMPLES, rules.runs)).mean(axis=1).T
    return int(np.sum((rules.floor * reference <= own) & (own <= rules.threshold * reference)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--wrong-seeds", type=int, default=5)
    options = parser.parse_args()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for (folder, number), mistakes in MISTAKES.items():
            for name, mistake in ({"right": None} | mistakes).items():
                seeds = range(options.wrong_seeds if mistake else options.seeds)
                attempts = list(pool.map(partial(attempt, folder, number, mistake), seeds))
                print(
                    f"{folder} task {number + 1}, {name}: "
                    f"passes {sum(each.passed for each in attempts)} of {len(seeds)} seeds, "
                    f"and {resampled_passes(attempts):,} of {RESAMPLES:,} resamples",
                    flush=True,
                )


if __name__ == "__main__":
    main()
