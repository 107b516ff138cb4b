"""Rewards that are drawn ahead, and runs in other processes, give the results of the plain loop."""

from dataclasses import dataclass

import numpy as np
import pytest

from bandit_envs.experiments import compare
from bandit_envs.problems import Problem, make_problem
from bandit_envs.simulation.engine import drawn_ahead


class Mine:
    def __init__(self, num_arms, rng):
        self.rng, self.means = rng, np.zeros(num_arms)

    def act(self, obs):
        explores = self.rng.random() < 0.2
        return self.rng.integers(len(self.means)) if explores else self.means.argmax()

    def update(self, obs, arm, reward):
        assert (type(arm), type(reward), obs.dtype) == (int, float, np.float32)
        self.means[arm] += (reward - self.means[arm]) / 10


@pytest.mark.parametrize(
    ("env_id", "options", "is_drawn_ahead"),
    [
        ("ThumbnailBandit-v0", {"horizon": 5_020}, True),
        ("ThumbnailBandit-v0", {"horizon": 5}, True),
        ("AdsCTR-v0", {"horizon": 300}, True),
        ("AdsCTR-v0", {"horizon": 300, "shuffle": True}, True),
        ("BernoulliBandit-v0", {"prior": (2, 3)}, True),
        ("GaussianBandit-v0", {}, True),
        ("PiecewiseBandit-v0", {"horizon": 300}, True),
        ("GaussianBandit-v0", {"drift": 0.1}, False),
        ("LogReplay-v0", {"horizon": 100}, False),
        ("ContextualThumbnailBandit-v0", {"horizon": 100}, False),
    ],
)
def test_drawing_ahead(env_id, options, is_drawn_ahead, assert_same):
    problem = make_problem(env_id, **options)
    assert drawn_ahead.is_possible(problem) == is_drawn_ahead
    assert_same(*(compare(problem, {"": Mine}, runs=2, engine=e) for e in ("tuned", "plain")))


@dataclass(frozen=True, kw_only=True, eq=False)
class TwoDraws(Problem):
    labels: tuple = ("a", "b")
    horizon: int = 60

    def means(self, backend, state, time):
        return np.array([0.2, 0.7])

    def reward(self, backend, state, time, arm):
        return (backend.uniform() < 0.001) & (backend.uniform() < 0.5)


def test_a_problem_that_draws_twice_a_step_is_stepped():
    assert not drawn_ahead.is_possible(TwoDraws())
