"""The linear agents against LinUCB in NumPy, as times as fast.

python benchmarks/linear.py
"""

from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
import pandas as pd
from timing import speed_ratio

from bandit_agents import LinearThompson, LinUCB, Stepper
from bandit_envs.experiments import compare
from bandit_envs.problems import make_problem

#: Features, arms and runs.
SIZES = [
    (4, 2, 1_000),
    (4, 100, 100),
    (4, 10, 1),
    (12, 4, 100),
    (16, 70, 12),
    (24, 5, 1_000),
    (48, 8, 24),
    (100, 30, 2),
    (150, 6, 4),
    (200, 2, 100),
    (200, 100, 1),
]
_rng = np.random.default_rng(0)


def labelled_table(features: int, arms: int, steps: int) -> Any:
    """The problem adds a constant, which counts as one of the features."""
    table = pd.DataFrame(_rng.normal(size=(steps, features - 1))).add_prefix("x")
    return make_problem("ClassificationBandit-v0", data=table.assign(label=np.arange(steps) % arms))


def with_numpy(problem: Any, runs: int) -> None:
    """Vectorised over the runs, in float32, with the inverse updated by Sherman-Morrison."""
    (steps, size), arms, each = problem.features.shape, problem.num_arms, np.arange(runs)
    inverse = np.tile(np.eye(size, dtype=np.float32), (runs, arms, 1, 1))
    weights = np.zeros((runs, arms, size), np.float32)
    for rows in _rng.permuted(np.tile(np.arange(steps), (runs, 1)), axis=1).T:
        x = problem.features[rows]
        directions = (inverse @ x[:, None, :, None])[..., 0]
        variances, means = ((part @ x[..., None])[..., 0] for part in (directions, weights))
        arm = (means + np.sqrt(variances)).argmax(axis=1)
        gain = directions[each, arm] / (1 + variances[each, arm])[:, None]
        weights[each, arm] += gain * ((arm == problem.classes[rows]) - means[each, arm])[:, None]
        inverse[each, arm] -= gain[:, :, None] * directions[each, arm][:, None, :]


class NumpyLinUCB:
    def __init__(self, arms: int, size: int) -> None:
        self.inverse = np.tile(np.eye(size, dtype=np.float32), (arms, 1, 1))
        self.weights = np.zeros((arms, size), np.float32)

    def act(self, x: np.ndarray) -> int:
        return (self.weights @ x + np.sqrt((self.inverse @ x) @ x)).argmax()

    def update(self, x: np.ndarray, arm: int, reward: float) -> None:
        direction = self.inverse[arm] @ x
        gain = direction / (1 + x @ direction)
        self.weights[arm] += gain * (reward - self.weights[arm] @ x)
        self.inverse[arm] -= np.outer(gain, direction)


class UsersLinUCB:
    """A user's JAX agent with matrices, to time the tuned engine against the plain one."""

    def init(self, key: Any, spec: Any) -> Any:
        arms, size = spec.num_arms, spec.obs_shape[0]
        return jnp.tile(jnp.eye(size), (arms, 1, 1)), jnp.zeros((arms, size))

    def act(self, key: Any, state: Any, x: Any) -> Any:
        directions = state[0] @ x
        return jnp.argmax((directions * state[1]).sum(axis=1) + jnp.sqrt(directions @ x))

    def update(self, state: Any, x: Any, arm: Any, reward: Any) -> Any:
        direction = state[0][arm] @ x
        change = jnp.outer(direction, direction) / (1 + x @ direction)
        return state[0].at[arm].add(-change), state[1].at[arm].add(reward * x)


def in_a_loop(agent: Any, problem: Any) -> None:
    for x, label in zip(problem.features, problem.classes.tolist(), strict=True):
        arm = agent.act(x)
        agent.update(x, arm, float(arm == label))


def main() -> None:
    print("| Features, arms, runs | LinUCB | LinearThompson | in a Stepper | tuned against plain |")
    for features, arms, runs in SIZES:
        steps = int(np.clip(2e9 / (runs * arms * (features**2 + 200)), 1_000, 3_000))
        problem = labelled_table(features, arms, steps)
        race = partial(compare, problem, runs=runs, progress=False)
        by_hand = partial(with_numpy, problem, runs)
        agents = LinUCB(), LinearThompson()
        ratios = [speed_ratio(partial(race, [agent]), by_hand, 2) for agent in agents]
        loops = Stepper(LinUCB(), arms, obs_shape=(features,)), NumpyLinUCB(arms, features)
        ratios.append(speed_ratio(*(partial(in_a_loop, agent, problem) for agent in loops)))
        engines = (partial(race, [UsersLinUCB()], engine=name) for name in ("tuned", "plain"))
        ratios.append(speed_ratio(*engines, 1))
        print(f"| {features}, {arms}, {runs:,} |", *(f"{x:.2f} |" for x in ratios), flush=True)


if __name__ == "__main__":
    main()
