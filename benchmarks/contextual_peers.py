"""Our agents for context and revenue beside Vowpal Wabbit and MABWiser: regret, and time a step.

python benchmarks/contextual_peers.py

Each peer gets the best of a few settings, in hindsight. Ours have their defaults.
"""

import time
from functools import partial
from typing import Any

import numpy as np
from mabwiser.mab import LearningPolicy
from vowpalwabbit import Workspace

from bandit_agents import ContextualGittins, LinUCB, RevenueGittins, Stepper
from bandit_agents.peers import from_mabwiser
from bandit_envs.experiments import compare
from bandit_envs.gymnasium_env import BanditEnv
from bandit_envs.problems import make_problem

STEPS, RUNS, OUR_RUNS = 2_000, 20, 128
PROBLEMS = {
    "doses": make_problem("ClassificationBandit-v0"),
    "kinds of visitor": make_problem("ContextualThumbnailBandit-v0", horizon=STEPS),
    "described arms": make_problem("LinearBandit-v0", clicks=True, intercept=-2, horizon=STEPS),
    "revenue": make_problem("RevenueBandit-v0", horizon=STEPS),
}


class VowpalWabbit:
    """Each arm is an action, with its row of features if it has one."""

    def __init__(self, num_arms: int, rng: np.random.Generator, flags: str) -> None:
        self.arms, self.rng = num_arms, rng
        self.workspace = Workspace(f"--cb_explore_adf -q UA --quiet {flags}")

    def act(self, obs: np.ndarray) -> int:
        def text(values: np.ndarray) -> str:
            return " ".join(f"f{index}:{value:.4g}" for index, value in enumerate(values.tolist()))

        visitor, rows = ("c", list(map(text, obs))) if obs.ndim == 2 else (text(obs), None)
        actions = rows or [f"arm{arm}" for arm in range(self.arms)]
        self.lines = [f"shared |U {visitor}", *(f"|A {action}" for action in actions)]
        self.chances = np.array(self.workspace.predict(self.lines))
        return int(self.chances.cumsum().searchsorted(self.rng.random() * self.chances.sum()))

    def update(self, obs: np.ndarray, arm: int, reward: float) -> None:
        self.lines[arm + 1] = f"0:{-reward}:{self.chances[arm]} {self.lines[arm + 1]}"
        self.workspace.learn(self.lines)


def regret_and_time(problem: Any, agent: Any, runs: int) -> tuple[float, float]:
    began = time.perf_counter()
    regret = compare(problem, {"": agent}, runs=runs, progress=False)[""].regret[:, -1].mean()
    return regret, (time.perf_counter() - began) / runs / STEPS * 1e6


def in_a_stepper(problem: Any, agent: Any) -> float:
    env = BanditEnv(problem)
    stepper, (obs, _) = Stepper(agent, env), env.reset(seed=0)
    began = time.perf_counter()
    for _ in range(STEPS):
        arm = stepper.act(obs)
        next_obs, reward, *_ = env.step(arm)
        stepper.update(obs, arm, reward)
        obs = next_obs
    return (time.perf_counter() - began) / STEPS * 1e6


def main() -> None:
    print("| Problem | Agent | Regret | µs a step | in a Stepper |")
    for name, problem in PROBLEMS.items():
        is_revenue = name == "revenue"
        for agent in [RevenueGittins()] if is_revenue else [ContextualGittins(), LinUCB()]:
            for _ in range(2):  # the first compiles
                regret, speed = regret_and_time(problem, agent, OUR_RUNS)
                stepping = in_a_stepper(problem, agent)
            print(
                f"| {name} | {type(agent).__name__} | {regret:.0f} | {speed:.2f} | {stepping:.0f} |"
            )
        flags = "--epsilon 0.05", "--squarecb", "--squarecb --gamma_scale 100"
        policies = [LearningPolicy.LinUCB(alpha) for alpha in (0.3, 1)]
        if is_revenue:
            policies = [LearningPolicy.UCB1(alpha) for alpha in (1, 4)]
        peers = {
            "Vowpal Wabbit": [partial(VowpalWabbit, flags=each) for each in flags],
            "MABWiser": list(map(from_mabwiser, policies)),
        }
        for peer, settings in peers.items():
            regret, speed = min(regret_and_time(problem, each, RUNS) for each in settings)
            print(f"| {name} | {peer} | {regret:.0f} | {speed:.0f} | |", flush=True)


if __name__ == "__main__":
    main()
