"""What each speed trick gains: one job, timed with the trick and with it taken out.

    python benchmarks/tricks.py [--only "part of a trick's name"]

Each time is the best of three, in a process of its own, after a first call that compiles.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from doors import THUMBNAILS, ListAgent
from timing import best_times

import bandit_agents as agents
from bandit_agents import ops
from bandit_agents._fast import batching, entries, hints, kernel, keys, packing
from bandit_agents.running.stepper import planning_agent
from bandit_envs.experiments import compare
from bandit_envs.simulation.engine import drawn_ahead
from bandit_envs.simulation.engine._fast import compiling, program, scoring

Job = Callable[[], Any]
VISITORS = "ContextualThumbnailBandit-v0"


def race(agent: Any, runs: int, steps: int = 10_000, arms: int = 5) -> Callable[[], Job]:
    options = {"click_rates": np.linspace(0.03, 0.045, arms), "horizon": steps}
    return lambda: partial(compare, THUMBNAILS, [agent], runs=runs, env_kwargs=options)


def stepping(agent: Any, steps: int, env_id: str = THUMBNAILS) -> Callable[[], Job]:
    def prepare() -> Job:
        env = gym.make(env_id, horizon=steps)
        stepper, (obs, _) = agents.Stepper(agent, env, seed=0), env.reset(seed=0)
        rewards = [env.step(0)[1] for _ in range(steps)]
        return lambda: [stepper.update(obs, stepper.act(obs), reward) for reward in rewards]

    return prepare


class Fixed(eqx.Module):
    """A user's agent with one number to tune."""

    share: float

    def init(self, key: Any, spec: Any) -> Any:
        return ()

    def act(self, key: Any, state: Any, obs: Any) -> Any:
        return jnp.int32(jax.random.uniform(key) < self.share)

    def update(self, state: Any, obs: Any, arm: Any, reward: Any) -> Any:
        return state


def tuning() -> Job:
    shares = (1 / number for number in itertools.count(2))
    return lambda: compare(THUMBNAILS, list(map(Fixed, itertools.islice(shares, 10))))


def command() -> Job:
    line = [sys.executable, "-m", "bandit_envs.cli", "compare"]
    return partial(subprocess.run, line, capture_output=True, check=True)


def replace(old: Any, new: Any) -> None:
    """Put ``new`` in the place of a function, in every module of ours that has imported it."""
    for name, module in list(sys.modules.items()):
        if name.startswith("bandit_") and getattr(module, old.__name__, None) is old:
            setattr(module, old.__name__, new)


def plain_hash() -> None:
    replace(batching._on_key, lambda *arguments: [])
    replace(keys.with_fast_hash, lambda operation, *arguments: operation(*arguments))


def plain_choices() -> None:
    def best_arm(key: Any, values: Any, ties: str = "random", available: Any = None) -> Any:
        is_best = values == values.max()
        return jax.random.choice(key, len(values), p=is_best / is_best.sum())

    replace(ops.best_arm, best_arm)
    replace(ops.largest, partial(jnp.max, axis=0))
    replace(ops.total, partial(jnp.sum, axis=0))


def plain_coin() -> None:
    def flip_coin(key: Any, probability: Any) -> Any:
        coin_key, key = jax.random.split(key)
        return jax.random.uniform(coin_key) < probability, key

    replace(ops.flip_coin, flip_coin)


def no_plans() -> None:
    planning_agent._LONGEST_PLAN = 1


def no_packing() -> None:
    """The arms of the plan stay in front, and each array of the state is passed by itself."""
    packing.Packer._fits = lambda self, leaf: leaf.shape == self._leaves[0].shape


def no_click_packing() -> None:
    original = scoring.Scored
    program.Scored = lambda checked, _, clicks: original(checked, False, clicks)


class Trick(NamedTuple):
    name: str
    job: str
    prepare: Callable[[], Job]
    take_out: Callable[[], Any]


EPSILON, UCB1, THOMPSON = agents.EpsilonGreedy(), agents.UCB1(), agents.ThompsonSampling()
TRICKS = [
    Trick(
        "Arithmetic keeps the runs last",
        "`ContextualGittins`, 256 runs",
        lambda: partial(compare, VISITORS, [agents.ContextualGittins()], runs=256),
        lambda: setattr(batching, "_ELEMENTWISE", frozenset()),
    ),
    Trick(
        "Indexing keeps the runs last",
        "UCB1, 200 arms, 500 runs",
        race(UCB1, 500, arms=200),
        lambda: replace(batching._by_rule, lambda *arguments: []),
    ),
    Trick("Threefry without a loop", "ε-greedy, 20,000 runs", race(EPSILON, 20_000), plain_hash),
    Trick(
        "A value is computed once",
        "UCB1, 20,000 runs",
        race(UCB1, 20_000),
        lambda: replace(hints.stop_recomputation, lambda array: array),
    ),
    Trick(
        "Chunks of runs on threads",
        "Thompson, 6,000 runs",
        race(THOMPSON, 6_000),
        lambda: replace(compiling.core_count, lambda: 1),
    ),
    Trick(
        "XLA uses the widest vectors",
        "Thompson, 6,000 runs",
        race(THOMPSON, 6_000),
        lambda: hints._OPTIONS.pop("xla_cpu_prefer_vector_width"),
    ),
    Trick(
        "XLA does not split a step among threads",
        "decayed ε-greedy, 50,000 runs",
        race(agents.DecayedEpsilonGreedy(), 50_000),
        lambda: hints._OPTIONS.pop("xla_disable_hlo_passes"),
    ),
    Trick(
        "Choices are written out arm by arm",
        "ε-greedy, 50,000 runs",
        race(EPSILON, 50_000),
        plain_choices,
    ),
    Trick("A coin needs no split", "ε-greedy, 50,000 runs", race(EPSILON, 50_000), plain_coin),
    Trick(
        "The arm and its click share one loop",
        "UCB1, 80,000 runs",
        race(UCB1, 80_000),
        no_click_packing,
    ),
    Trick(
        "Beta draws retry only where needed",
        "Thompson, 200 runs",
        race(THOMPSON, 200),
        lambda: replace(ops.sample_beta, jax.random.beta),
    ),
    Trick(
        "Normal draws use Box-Muller",
        "Gaussian Thompson, 10,000 runs",
        race(agents.GaussianThompson(0, 1, 1), 10_000),
        lambda: replace(ops.sample_normal, lambda key, size: jax.random.normal(key, (size,))),
    ),
    Trick(
        "From 64 arms, a pull changes one entry",
        "A/B test, 1,000 arms, 2,000 runs",
        race(agents.ABTest(), 2_000, arms=1_000),
        lambda: setattr(entries, "MANY_ARMS", 10**9),
    ),
    Trick(
        "A rare branch is skipped",
        "A/B test, 1,000 arms, 500 runs",
        race(agents.ABTest(), 500, arms=1_000),
        lambda: replace(ops.replaced_if, lambda when, old, new: jnp.where(when, new(), old)),
    ),
    Trick(
        "Runs of many arms go one by one",
        "UCB1, 10,000 arms, 16 runs",
        race(UCB1, 16, 20_000, 10_000),
        lambda: replace(compiling._is_faster_one_by_one, lambda *given: False),
    ),
    Trick(
        "One run is one kernel",
        "`AdaptiveGittins`, a run of two million steps",
        race(agents.AdaptiveGittins(), 1, 2_000_000),
        lambda: replace(kernel.is_available, lambda: False),
    ),
    Trick(
        "A user's floats are inputs",
        "ten values of a setting",
        tuning,
        lambda: replace(program._numbers_as_inputs, lambda *programs: (*programs, [])),
    ),
    Trick(
        "Programs are kept on disk",
        "`bandit-envs compare`",
        command,
        lambda: os.environ.update(BANDIT_ENVS_CACHE_DIR=""),
    ),
    Trick(
        "Rewards are drawn ahead",
        "a Python agent, 100 runs",
        race(ListAgent, 100),
        lambda: replace(drawn_ahead.is_possible, lambda problem: False),
    ),
    Trick("`Stepper` plans ahead", "ε-greedy, 200,000 steps", stepping(EPSILON, 200_000), no_plans),
    Trick(
        "A state is packed into one array",
        "UCB1 on normal rewards, 100,000 steps",
        stepping(UCB1, 100_000, "GaussianBandit-v0"),
        no_packing,
    ),
    Trick(
        "A call stays in the caller's thread",
        "`ContextualGittins`, 50,000 steps",
        stepping(agents.ContextualGittins(), 50_000, VISITORS),
        lambda: replace(hints.in_callers_thread, lambda count: count),
    ),
]


def seconds(trick: Trick, without: bool) -> float:
    if without:
        trick.take_out()
    job = trick.prepare()
    job()
    return best_times({"": job}, 3)[""]


def seconds_in_a_new_process(number: int, *flags: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        line = [sys.executable, __file__, "--time", str(number), *flags]
        env = os.environ | {"XDG_CACHE_HOME": folder}
        return float(subprocess.run(line, env=env, stdout=subprocess.PIPE, check=True).stdout)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="")
    parser.add_argument("--time", type=int, help=argparse.SUPPRESS)
    parser.add_argument("--without", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.time is not None:
        print(seconds(TRICKS[given.time], given.without))
        sys.exit()
    print("| Trick | Job | Seconds without | Gain |\n|---|---|---|---|", flush=True)
    for number, trick in enumerate(TRICKS):
        if given.only in trick.name:
            kept = seconds_in_a_new_process(number)
            without = seconds_in_a_new_process(number, "--without")
            cells = trick.name, trick.job, f"{without:.1f}", f"{without / kept:.1f}"
            print("|", " | ".join(cells), "|", flush=True)
