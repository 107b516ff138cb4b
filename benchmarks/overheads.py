"""What surrounds the engine: Gymnasium steps, other people's envs, and late rewards.

python benchmarks/overheads.py
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import jax
import numpy as np
from timing import best_times

from bandit_agents import UCB1, AdaptiveGittins, Gittins, Stepper, ThompsonSampling
from bandit_envs.experiments import compare
from bandit_envs.problems import PROBLEMS


def stepper(env: Any, actions: list[Any]) -> Callable[[], None]:
    def steps() -> None:
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated is True or truncated is True:  # vector envs reset themselves
                env.reset()

    env.reset(seed=0)
    return steps


def gymnasium_steps() -> None:
    ids = ["CartPole-v1", *PROBLEMS]
    single = best_times({name: stepper(gym.make(name), [0, 1] * 5000) for name in ids}, 7)
    print(f"CartPole-v1: {single['CartPole-v1'] * 100:.1f} µs a step")
    print("| Environment | `gym.make` step / CartPole's | `SyncVectorEnv` step / `make_vec`'s |")
    for name in PROBLEMS:
        actions = [np.arange(1000) % 2] * 20
        envs = {"ours": gym.make_vec(name, 1000), "sync": gym.make_vec(name, 1000, "sync")}
        many = best_times({mode: stepper(env, actions) for mode, env in envs.items()}, 5)
        ratio = single[name] / single["CartPole-v1"]
        print(f"| {name} | {ratio:.2f} | {many['sync'] / many['ours']:.0f} |", flush=True)


class NumpyUCB1:
    def __init__(self, num_arms: int) -> None:
        self.pulls, self.totals, self.t = np.full(num_arms, 1e-9), np.zeros(num_arms), 1

    def act(self, obs: Any) -> Any:
        return (self.totals / self.pulls + np.sqrt(2 * math.log(self.t + 1) / self.pulls)).argmax()

    def update(self, obs: Any, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.totals[arm] += reward
        self.t += 1


def other_engines(runs: int = 256) -> None:
    def wrapped() -> Any:
        return gym.wrappers.TransformReward(gym.make("GaussianBandit-v0"), lambda reward: -reward)

    def by_hand() -> None:
        for run in range(runs):
            env, agent, truncated = wrapped(), NumpyUCB1(10), False
            obs, _ = env.reset(seed=run)
            while not truncated:
                arm = agent.act(obs)
                obs, reward, _, truncated, _ = env.step(arm)
                agent.update(obs, arm, reward)

    race = partial(compare, wrapped, runs=runs, progress=False)
    tasks = {
        "JAX": partial(race, [UCB1(c=math.sqrt(2))]),
        "Python": partial(race, [NumpyUCB1]),
        "loop": by_hand,
    }
    times = best_times(tasks, 3)
    for form in ("JAX", "Python"):
        print(f"A {form} agent on a wrapped env: {times['loop'] / times[form]:.2f} times a loop")
    race = partial(compare, "ThumbnailBandit-v0", [UCB1()], progress=False)
    times = best_times({engine: partial(race, engine=engine) for engine in ("tuned", "plain")}, 3)
    print(f"The tuned engine: {times['plain'] / times['tuned']:.1f} times the plain one")


def real_conditions(rows: int = 10_000) -> None:
    race = partial(compare, "ThumbnailBandit-v0", progress=False)
    tasks = {
        "Thompson": partial(race, [ThompsonSampling()]),
        "AdaptiveGittins": partial(race, [AdaptiveGittins()]),
        "Gittins": partial(race, [Gittins()]),
        "Gittins in batches": partial(race, [Gittins()], batch=100),
    }
    times = best_times(tasks, 4)
    for name in list(tasks)[1:]:
        print(f"{name}: {times['Thompson'] / times[name]:.1f} times Thompson's speed")

    rng, agent = np.random.default_rng(0), Stepper(UCB1(), 5)
    arms, clicks = rng.integers(5, size=rows), rng.random(rows) < 0.1

    def at_once() -> None:
        agent.learn(arms, clicks)
        jax.block_until_ready(agent.state)

    def one_by_one(agent: Any) -> None:
        for arm, click in zip(arms.tolist(), clicks.tolist(), strict=True):
            agent.update(None, arm, click)

    tasks = {
        "learn": at_once,
        "Stepper.update": partial(one_by_one, agent),
        "a NumPy agent's update": partial(one_by_one, NumpyUCB1(5)),
    }
    times = best_times(tasks, 4)
    for name in list(tasks)[1:]:
        print(f"Stepper.learn: {times[name] / times['learn']:.1f} times a loop of {name}")


if __name__ == "__main__":
    gymnasium_steps()
    other_engines()
    real_conditions()
