"""Each way into the package, beside what a user would write or pick instead.

    python benchmarks/doors.py [--only stepper]

A figure is how many times as fast the package is, in the best wall time of interleaved repeats.
Compiling is not timed. It needs the bench extra, and a C compiler on Linux for one row.
"""

import argparse
import ctypes
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import advice_speed
import gymnasium as gym
import gymnax
import jax
import linear
import numpy as np
from baselines import Work, with_numpy, with_peers
from overheads import NumpyUCB1
from timing import best_times, speed_ratio

import bandit_envs.functional  # noqa: F401
from bandit_agents import AGENTS, Spec, Stepper
from bandit_envs.experiments import compare, rollout, sweep, watch
from bandit_envs.problems import make_problem
from bandit_envs.simulation.loading import load_agent

THUMBNAILS = "ThumbnailBandit-v0"
RATES = make_problem(THUMBNAILS).fixed_means
THREE = ("epsilon-greedy", "ucb1", "thompson")
#: These begin by playing each arm in turn, for which the NumPy baseline computes nothing.
TAKE_TURNS = ("ab-test", "ucb1", "ucb1-tuned", "kl-ucb", "discounted-ucb", "sliding-window-ucb")
OTHERS = ("random", "greedy", "epsilon-greedy", "decayed-epsilon-greedy", "softmax", "gradient")
OTHERS += ("exp3", "thompson", "gaussian-thompson", "gittins")

#: What is timed, what it is timed against, and its ratios.
Row = tuple[str, str, list[float]]


def many_arms() -> Iterator[Row]:
    """Each row has 300, 1,000 and 10,000 arms, first with 4 runs and then with many."""
    cases, rows = [(300, 4), (1_000, 4), (10_000, 4), (300, 256), (1_000, 128), (10_000, 32)], []
    for name in (*OTHERS, *TAKE_TURNS):
        rows.append([_many_arms(name, *case) for case in cases])
        yield f"many arms: {name}", "NumPy", rows[-1]
    mean = np.exp(np.log(rows).mean())
    yield "many arms: the geometric mean, and the least", "NumPy", [mean, np.min(rows)]


def thousands_of_arms() -> Iterator[Row]:
    """ε-greedy and UCB1, each with 700, 1,500 and 2,500 arms and with 1, 4, 16 and 128 runs."""
    cases = itertools.product(THREE[:2], (700, 1_500, 2_500), (1, 4, 16, 128))
    ratios = [_many_arms(*case) for case in cases]
    door = "ε-greedy and UCB1 with 700 to 2,500 arms: the geometric mean, and the least"
    yield door, "NumPy", [np.exp(np.log(ratios).mean()), min(ratios)]


def _many_arms(name: str, arms: int, runs: int) -> float:
    """An agent that takes turns gets a fifth as many steps again after its first round."""
    is_slow = name in ("thompson", "gaussian-thompson", "gittins", "gradient", "exp3", "softmax")
    steps = 200 if is_slow else max(1_000, int(1.2 * arms) if name in TAKE_TURNS else 0)
    rates = np.linspace(0.03, 0.045, arms)
    problem = make_problem(THUMBNAILS, click_rates=rates, horizon=steps)

    def by_hand() -> None:
        agents = with_numpy.Agents(name, arms, runs, steps)
        for _ in range(steps):
            chosen = agents.act()
            agents.update(chosen, agents.rng.random(runs) < rates[chosen])

    agents = [load_agent(name, textbook=True)]
    ours = partial(compare, problem, agents, runs=runs, progress=False)
    return speed_ratio(ours, by_hand, repeats=1 if arms * runs * steps > 10**8 else 3)


def stepper() -> Iterator[Row]:
    """The agent's own work: the rewards of every arm are drawn beforehand."""
    rng, steps = np.random.default_rng(0), 10_000
    clicks = (rng.random((steps, 1)) < RATES).astype(float).tolist()
    yield "`Stepper`, thumbnails", "river", [_beside_river(name, clicks) for name in THREE]
    clicks = (rng.random((steps, 1)) < 8 * RATES).astype(float).tolist()
    ratios = [_beside_river(name, clicks) for name in THREE]
    yield "`Stepper`, eight times those click rates", "river", ratios
    ratios = [_beside_numpy(*size) for size in ((5, 5), (10, 10), (10, 20), (4, 32), (8, 50))]
    yield "`Stepper`, `LinUCB` with 5, 10, 20, 32 and 50 features", "a tight NumPy loop", ratios
    normal = rng.normal(rng.normal(size=10), size=(steps, 10)).tolist()
    names = (*THREE[:2], "gaussian-thompson")
    ratios = [_beside_jit(name, "GaussianBandit-v0", normal) for name in names]
    yield "`Stepper`, normal rewards", "a jitted call a step", ratios
    yield "`Stepper`, a vector env of 1,000", "NumPy", list(map(_on_a_vector_env, THREE))


def _stepping(agent: Any, observations: list[Any], rewards: list[Any]) -> None:
    for obs, paid in zip(observations, rewards, strict=True):
        arm = agent.act(obs)
        agent.update(obs, arm, paid[arm])


def _beside_river(name: str, clicks: list[list[float]]) -> float:
    agent, arms = Stepper(AGENTS[name](), gym.make(THUMBNAILS)), list(range(len(RATES)))
    observations = list(np.ones((len(clicks), 1), np.float32))

    def ours() -> None:
        agent.reset(seed=0)
        _stepping(agent, observations, clicks)

    def theirs() -> None:
        policy = with_peers.RIVER[name](1)
        for paid in clicks:
            arm = policy.pull(arms)
            policy.update(arm, paid[arm])

    return speed_ratio(ours, theirs, 7)


def _beside_numpy(arms: int, features: int) -> float:
    problem = linear.labelled_table(features, arms, steps=3_000)
    ours = Stepper(AGENTS["lin-ucb"](), arms, obs_shape=(features,))
    loops = ours, linear.NumpyLinUCB(arms, features)
    return speed_ratio(*(partial(linear.in_a_loop, agent, problem) for agent in loops), 7)


def _beside_jit(name: str, env_id: str, rewards: list[list[float]]) -> float:
    agent, env = AGENTS[name](), gym.make(env_id, horizon=len(rewards))
    ours, observations = Stepper(agent, env, seed=0), [env.reset(seed=0)[0]]
    observations += [env.step(0)[0] for _ in rewards[1:]]

    @jax.jit
    def step(key: Any, state: Any, obs: Any, arm: Any, reward: Any, next_obs: Any) -> Any:
        (key, draw), state = jax.random.split(key), agent.update(state, obs, arm, reward)
        return key, state, agent.act(draw, state, next_obs)

    def theirs() -> None:
        key, last, arm = jax.random.PRNGKey(0), observations[0], 0
        state = agent.init(key, ours.spec)
        for obs, paid in zip(observations, rewards, strict=True):
            key, state, chosen = step(key, state, last, arm, paid[arm], obs)
            last, arm = obs, np.asarray(chosen).item()

    return speed_ratio(partial(_stepping, ours, observations, rewards), theirs)


def _on_a_vector_env(name: str, runs: int = 1_000, steps: int = 1_000) -> float:
    envs, rng = gym.make_vec(THUMBNAILS, runs), np.random.default_rng(0)
    agent, obs = Stepper(AGENTS[name](), envs), envs.reset(seed=0)[0]
    clicks = list((rng.random((steps, runs)) < RATES.mean()).astype(float))

    def ours() -> None:
        agent.reset(seed=0)
        for rewards in clicks:
            agent.update(obs, agent.act(obs), rewards)

    def theirs() -> None:
        agents = with_numpy.Agents(name, len(RATES), runs, steps)
        for rewards in clicks:
            agents.update(agents.act(), rewards)

    return speed_ratio(ours, theirs, 5)


def rollouts() -> Iterator[Row]:
    (env, params), key = gymnax.make(THUMBNAILS, horizon=2_000), jax.random.key(0)
    keys, again, many = jax.random.split(key, 1_000), [], []
    for agent in (AGENTS[name]() for name in THREE):
        play, by_hand = partial(rollout, agent, env, params), partial(_scan, agent, env, params)
        again.append(speed_ratio(_waiting(play, key), _waiting(jax.jit(by_hand), key), 9))
        ours, theirs = (_waiting(jax.jit(jax.vmap(each)), keys) for each in (play, by_hand))
        many.append(speed_ratio(ours, theirs, 5))
    yield "`rollout`, one run", "a plain `scan` of the same agent", again
    yield "`rollout` under jit and vmap, 1,000 runs", "a plain `vmap` and `scan`", many


def _scan(agent: Any, env: Any, params: Any, key: Any) -> Any:
    def step(before: Any, key: Any) -> Any:
        (obs, env_state, state), (agent_key, env_key) = before, jax.random.split(key)
        arm = agent.act(agent_key, state, obs)
        next_obs, env_state, reward, _, info = env.step_env(env_key, env_state, arm, params)
        after = next_obs, env_state, agent.update(state, obs, arm, reward)
        return after, (obs, arm, reward, info["regret"])

    steps = params.max_steps_in_episode
    agent_key, env_key, key = jax.random.split(key, 3)
    first = *env.reset_env(env_key, params), agent.init(agent_key, Spec(env.num_actions, steps))
    return jax.lax.scan(step, first, jax.random.split(key, steps))[1]


def _waiting(function: Callable[[Any], Any], argument: Any) -> Callable[[], Any]:
    return lambda: jax.block_until_ready(function(argument))


class ListAgent:
    """ε-greedy with lists, about the cheapest Python agent that there is."""

    def __init__(self, num_arms: int, rng: np.random.Generator) -> None:
        self.rng, self.pulls, self.means = rng, [0] * num_arms, [1.0] * num_arms

    def act(self, obs: Any) -> int:
        if self.rng.random() < 0.1:
            return int(self.rng.integers(len(self.means)))
        return self.means.index(max(self.means))

    def update(self, obs: Any, arm: int, reward: float) -> None:
        self.pulls[arm] += 1
        self.means[arm] += (reward - self.means[arm]) / self.pulls[arm]


def python_agents(runs: int = 200) -> Iterator[Row]:
    def bare() -> None:
        for run in range(runs):
            rng, rates = np.random.default_rng(run), RATES.tolist()
            agent = ListAgent(len(rates), rng)
            for _ in range(10_000):
                arm = agent.act(None)
                agent.update(None, arm, float(rng.random() < rates[arm]))

    race = partial(compare, THUMBNAILS, [ListAgent], runs=runs, progress=False)
    times = best_times({"bare": bare, "1": race, "2": partial(race, workers=2)}, 3)
    ratios = [times["bare"] / times[workers] for workers in "12"]
    yield "a Python agent, with one worker and two", "a bare loop", ratios


def sweeps() -> Iterator[Row]:
    grid = {"epsilon": np.linspace(0.01, 0.3, 10).tolist()}
    ours = partial(sweep, THUMBNAILS, AGENTS[THREE[0]](), grid, runs=200, horizon=2_000)
    theirs = partial(with_numpy.run, Work(THREE[0], RATES, None, 2_000, 10 * 200))
    yield "`sweep` of ten values", "NumPy", [speed_ratio(ours, theirs)]


def watching() -> Iterator[Row]:
    """The loop does less: it keeps its frames, but draws nothing."""

    def by_hand(steps: int) -> None:
        env, agent, frames = gym.make(THUMBNAILS, horizon=steps), NumpyUCB1(len(RATES)), []
        obs, _ = env.reset(seed=0)
        for step in range(steps):
            arm = agent.act(obs)
            agent.update(obs, arm, env.step(arm)[1])
            if step % (steps // 120) == 0:
                frames.append((agent.pulls.copy(), agent.totals.copy()))

    def ours(steps: int, path: Path) -> None:
        watch(THUMBNAILS, [AGENTS["ucb1"]()], horizon=steps, progress=False).save(path)

    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "run.html"
        ratios = [speed_ratio(partial(ours, n, page), partial(by_hand, n)) for n in (10**4, 10**6)]
    yield "`watch` and its page, 10⁴ and 10⁶ steps", "a Gymnasium loop", ratios


def native() -> Iterator[Row]:
    """It holds this process to one core, and so runs in one of its own."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        source = Path(__file__).parent / "baselines" / "thompson.c"
        flags = ["-O3", "-march=native", "-ffast-math", "-fopenmp-simd", "-fPIC"]
        subprocess.run(["cc", *flags, "-c", source, "-o", "c.o"], cwd=folder, check=True)
        subprocess.run(
            ["cc", "-shared", "c.o", "-o", "c.so", "-lmvec", "-lm"], cwd=folder, check=True
        )
        mean_regret = ctypes.CDLL(f"{folder}/c.so").mean_regret
    mean_regret.restype = ctypes.c_double
    theirs = partial(mean_regret, RATES.astype(np.float32).tobytes(), len(RATES), 10_000, 1_024)
    ours = partial(compare, THUMBNAILS, {"": AGENTS["thompson"]()}, runs=1_024, progress=False)
    regret = ours()[""].regret[:, -1]
    if abs(theirs() - regret.mean()) > 4 * regret.std() * np.sqrt(2 / len(regret)):
        raise SystemExit("The C baseline has another regret.")
    yield "Thompson in `compare`, on one core", "vectorised C", [speed_ratio(ours, theirs, 5)]


def commands() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        env = os.environ | {"BANDIT_ENVS_CACHE_DIR": folder}

        def python(*arguments: Any) -> Callable[[], Any]:
            line = [sys.executable, *map(str, arguments)]
            return partial(subprocess.run, line, env=env, capture_output=True, check=True)

        command = partial(python, "-m", "bandit_envs.cli")
        ratio = speed_ratio(command("compare"), python("-c", "import jax"), 5)
        yield "`bandit-envs compare`, cached", "`import jax` alone", [ratio]

        path, ratios = Path(folder) / "log.csv", {"advise": [], "evaluate": []}
        summing = f"import pandas; print(pandas.read_csv({str(path)!r}).groupby('variant').mean())"
        for rows in (1_000, 1_000_000):
            advice_speed.log(rows, propensity=0.2).to_csv(path, index=False)
            for name, found in ratios.items():
                found.append(speed_ratio(command(name, path), python("-c", summing)))
        for name, found in ratios.items():
            yield f"`bandit-envs {name}`, 10³ and 10⁶ rows", "a mean in pandas", found


GROUPS = (many_arms, thousands_of_arms, stepper, rollouts, python_agents, sweeps, watching)
GROUPS += (native, commands)

if __name__ == "__main__":
    groups = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=groups)
    if only := parser.parse_args().only:
        for door, against, ratios in groups[only]():
            figures = ", ".join(f"{ratio:.{2 if ratio < 1 else 1}f}" for ratio in ratios)
            print(f"| {door} | {against} | {figures} |", flush=True)
    else:
        print("| Door | Against | Times as fast |\n|---|---|---|", flush=True)
        for name in groups:
            subprocess.run([sys.executable, __file__, "--only", name], check=True)
