"""How often the shipped assignments fail a right answer, and give full marks to a wrong one.

    python benchmarks/fairness.py [--seeds 20] [--regret-seeds 2] [FOLDER ...]

It plays and judges as the grader does, but in this process and its workers. Tasks on the algorithm
get every seed. Those on regret are slower and get a few, whose runs are then resampled: a grade is
a mean over independent runs, so other draws from them stand for other seeds.
"""

import argparse
import functools
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
from answers import ANSWERS, ASSIGNMENTS, Answer

from bandit_agents.running.players import Players
from bandit_envs.grading import Task, read_assignment
from bandit_envs.grading.by_histories import fault_in, parts_of
from bandit_envs.grading.by_regret import RegretJudge
from bandit_envs.grading.playing import (
    play_for_histories,
    play_for_regret,
    setting_for,
)
from bandit_envs.grading.shadows import Shadows

RESAMPLES = 100_000


@functools.cache
def tasks_of(folder: str, class_name: str) -> list[Task]:
    tasks = read_assignment(ASSIGNMENTS / folder / "assignment.toml").tasks
    return [task for task in tasks if task.rules.class_name == class_name]


def players_of(answer: Answer, task: Task, seed: int) -> Any:
    namespace: dict[str, Any] = {"__name__": __name__}
    exec(answer.source, namespace)
    setting = setting_for(task, seed)
    players = Players(namespace[answer.class_name], answer.name, setting.spec, setting.batch)
    return players.start(setting.seeds, together=True)


def algorithm_passes(answers: list[Answer], seeds: int) -> np.ndarray:
    """A row an answer and a column a seed: whether it passes every task on the algorithm."""
    passes = np.ones((len(answers), seeds), bool)
    tasks = tasks_of(answers[0].folder, answers[0].class_name)
    for task in (part for each in tasks if each.rules.kind != "regret" for part in parts_of(each)):
        shadows = Shadows(task)
        for row, seed in np.argwhere(passes).tolist():
            histories = play_for_histories(task, seed, players_of(answers[row], task, seed), True)
            passes[row, seed] = not fault_in(task, histories, shadows.shares(histories, seed))
    return passes


@functools.cache
def reference_regret(folder: str, class_name: str, name: str, seed: int) -> np.ndarray:
    """The reference's mean regret on each run's visitors."""
    (task,) = (task for task in tasks_of(folder, class_name) if task.rules.name == name)
    return (
        RegretJudge(task, seed).reference_results(True).regret.reshape(-1, task.rules.runs).mean(0)
    )


def regret_failures(answer: Answer, seeds: int) -> float:
    """The share of resampled grades in which it fails some task on regret."""
    failures = 0.0
    for task in tasks_of(answer.folder, answer.class_name):
        if task.rules.kind == "regret":
            own = [
                play_for_regret(task, n, players_of(answer, task, n), True) for n in range(seeds)
            ]
            usual = [
                reference_regret(answer.folder, answer.class_name, task.rules.name, n)
                for n in range(seeds)
            ]
            pairs = np.column_stack([np.vstack([each.regret for each in own]), np.hstack(usual)])
            rules = task.rules
            ours, theirs = (
                np.random.default_rng(0).choice(pairs, (RESAMPLES, rules.runs)).mean(axis=1).T
            )
            failures += np.mean((ours < rules.floor * theirs) | (ours > rules.threshold * theirs))
    return failures


def measure(answers: list[Answer], seeds: int, regret_seeds: int) -> list[str]:
    right, wrong = ([each for each in answers if each.is_right == kind] for kind in (True, False))
    lines = []
    for group, tries in ((right, seeds), (wrong, max(seeds // 5, 1))):
        for answer, passes in zip(group, algorithm_passes(group, tries), strict=True):
            line = f"{answer.folder} {answer.class_name}, {'right' if answer.is_right else 'WRONG'}"
            line += f", {answer.name}: passes {passes.sum()} of {tries}"
            if answer.is_right and regret_seeds:
                line += f"; fails on regret in {regret_failures(answer, regret_seeds):.3%}"
            lines.append(line)
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--seeds", type=int, default=20, help="wrong answers get a fifth as many")
    parser.add_argument("--regret-seeds", type=int, default=2)
    options = parser.parse_args()
    groups: dict[tuple[str, str], list[Answer]] = {}
    for answer in ANSWERS:
        if answer.folder in options.folders or not options.folders:
            groups.setdefault((answer.folder, answer.class_name), []).append(answer)
    work = functools.partial(measure, seeds=options.seeds, regret_seeds=options.regret_seeds)
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for lines in pool.map(work, groups.values()):
            print(*lines, sep="\n", flush=True)


if __name__ == "__main__":
    main()
