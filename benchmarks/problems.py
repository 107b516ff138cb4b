"""Five problems against the same ones written by hand, as times as fast.

python benchmarks/problems.py [--only Linear]
"""

import argparse
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from baselines.envs_by_hand import BY_HAND
from gymnasium.envs.registration import EnvSpec
from timing import speed_ratio

from bandit_agents import UCB1, Stepper
from bandit_envs.experiments import compare
from bandit_envs.problems import make_problem

STEPS = 2_000
_rng = np.random.default_rng(0)
#: For each problem, the options and the runs of a small and of a large setting.
SETTINGS = [
    ("ThumbnailTitleBandit-v0", {"factors": {"thumbnail": 3, "title": 3}}, 100),
    ("ThumbnailTitleBandit-v0", {"factors": {"thumbnail": 8, "title": 6, "length": 4}}, 500),
    ("LinearBandit-v0", {"num_arms": 5, "features": 3}, 100),
    ("LinearBandit-v0", {"num_arms": 40, "features": 20}, 200),
    ("TrafficBandit-v0", {}, 100),
    ("TrafficBandit-v0", {"click_rates": _rng.uniform(0.01, 0.05, 100)}, 1_000),
    ("RevenueBandit-v0", {}, 100),
    ("RevenueBandit-v0", {"click_rates": _rng.uniform(0.01, 0.05, 100), "amounts": 20}, 1_000),
    ("AdversarialBandit-v0", {}, 100),
    ("AdversarialBandit-v0", {"data": _rng.random((STEPS, 100))}, 1_000),
]


def ucb1_with_numpy(envs: Any) -> np.ndarray:
    """Vectorised over the runs. It ignores the observation, and so never builds one."""
    envs.reset(seed=0)
    (pulls, sums), regret = np.zeros((2, envs.n, envs.p.num_arms), np.float32), np.zeros(envs.n)
    for envs.t in range(STEPS):
        if envs.t < envs.p.num_arms:
            arms = np.full(envs.n, envs.t)
        else:
            arms = (sums / pulls + np.sqrt(np.float32(2 * np.log(envs.t + 1)) / pulls)).argmax(1)
        rewards, lost = envs.pull(arms)
        pulls[envs.runs, arms] += 1
        sums[envs.runs, arms] += rewards
        regret += lost
    return regret


def step_through(env: Any, actions: Any) -> None:
    env.reset(seed=0)
    for action in actions:
        env.step(action)


def in_compare(problem: Any, runs: int, agent: Any = None) -> None:
    compare(problem, [agent or UCB1(c=2**0.5)], runs=runs, progress=False)


def in_stepper(problem: Any) -> None:
    env = gym.make(EnvSpec("Ours-v0", "bandit_envs.gymnasium_env:BanditEnv"), problem=problem)
    stepper, (obs, _) = Stepper(UCB1(), env, seed=0), env.reset(seed=0)
    for _ in range(STEPS):
        arm = stepper.act(obs)
        next_obs, reward, *_ = env.step(arm)
        stepper.update(obs, arm, reward)
        obs = next_obs


class PythonUCB1:
    def __init__(self, num_arms: int) -> None:
        self.pulls, self.sums, self.t = np.full(num_arms, 1e-9), np.zeros(num_arms), 1

    def act(self, obs: Any) -> int:
        return (self.sums / self.pulls + np.sqrt(2 * np.log(self.t) / self.pulls)).argmax()

    def update(self, obs: Any, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.sums[arm] += reward
        self.t += 1


def print_row(*cells: Any) -> None:
    print(
        "|", " | ".join(f"{x:.2f}" if isinstance(x, float) else x for x in cells), "|", flush=True
    )


def against_envs_by_hand(only: str) -> None:
    print_row("Problem", "Arms, runs", "compare", "gym.make", "make_vec")
    for env_id, options, runs in (each for each in SETTINGS if only in each[0]):
        options = options | {"horizon": STEPS}
        problem, (one, many) = make_problem(env_id, **options), BY_HAND[env_id]
        arms = _rng.integers(problem.num_arms, size=(STEPS, runs))
        singles = gym.make(env_id, **options), gym.make(EnvSpec("Theirs-v0", one), numbers=problem)
        vectors = gym.make_vec(env_id, runs, **options), many(problem, runs)
        print_row(
            env_id,
            f"{problem.num_arms}, {runs:,}",
            speed_ratio(partial(in_compare, problem, runs), partial(ucb1_with_numpy, vectors[1])),
            speed_ratio(*(partial(step_through, env, arms[:, 0].tolist()) for env in singles), 15),
            speed_ratio(*(partial(step_through, envs, arms[:200]) for envs in vectors), 5),
        )


def ignoring_the_observation() -> None:
    """UCB1 on described arms, against the same number of arms with no observation."""
    print_row("Problem", "Arms, features", "compare", "a Python agent", "Stepper")
    for side in (5, 30):
        grid = {"thumbnail": side, "title": side}
        size = {"num_arms": side**2, "horizon": STEPS}
        for pair in [
            (
                make_problem("ThumbnailTitleBandit-v0", factors=grid, horizon=STEPS),
                make_problem("BernoulliBandit-v0", prior=(4, 96), **size),
            ),
            (
                make_problem("LinearBandit-v0", features=2 * side, redraw=False, **size),
                make_problem("GaussianBandit-v0", **size),
            ),
        ]:
            print_row(
                pair[0].env_id,
                f"{side**2}, {2 * side}",
                speed_ratio(*(partial(in_compare, each, 128) for each in pair)),
                speed_ratio(*(partial(in_compare, each, 8, PythonUCB1) for each in pair)),
                speed_ratio(*(partial(in_stepper, each) for each in pair)),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="part of a problem's id, or 'ignoring'")
    only = parser.parse_args().only
    against_envs_by_hand(only)
    if only in ("", "ignoring"):
        ignoring_the_observation()
