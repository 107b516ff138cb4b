"""The draws and functions that a user's problem gets, on NumPy and on JAX."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats

from bandit_agents import Random
from bandit_envs.experiments import compare
from bandit_envs.gymnasium_env import BanditEnv, BanditVectorEnv
from bandit_envs.problems import Problem, make_problem
from bandit_envs.problems.ads import Ads
from bandit_envs.problems.adversarial import Adversarial
from bandit_envs.problems.classification import Classification
from bandit_envs.problems.log_replay import LogReplay


class Last:
    def __init__(self, num_arms):
        self.arm = num_arms - 1

    def act(self, obs):
        return self.arm

    def update(self, obs, arm, reward):
        pass


@pytest.mark.sample(1)
@pytest.mark.parametrize(
    ("draw", "expected"),
    [
        (lambda backend, mean: backend.poisson(mean), stats.poisson(3)),
        (lambda backend, mean: mean * backend.exponential(), stats.expon(scale=3)),
        (lambda backend, mean: backend.gamma(mean), stats.gamma(3)),
    ],
)
def test_draws_take_the_mean_of_the_pulled_arm(draw, expected):
    class Mine(Problem):
        reward_range = (0, np.inf)

        def means(self, backend, state, time):
            return backend.xp.array([0.0, 3.0]) + 1e-9

        def reward(self, backend, state, time, arm):
            return draw(backend, backend.pick(self.means(backend, state, time), arm))

    env, envs = BanditEnv(Mine, horizon=4000), BanditVectorEnv(Mine, 4000)
    env.reset(seed=0), envs.reset(seed=0)
    assert envs._dynamics is envs.problem  # and so steps as arrays
    on_jax = compare(Mine, [Random()], runs=8000, horizon=1)["Random"]
    for rewards in (
        np.array([env.step(1)[1] for _ in range(4000)]),
        envs.step(np.ones(4000, int))[1],
        on_jax.total_reward[on_jax.pulls[:, 1] == 1],
    ):
        for point in (1, 3, 6):
            below = stats.binomtest(
                int((rewards <= point).sum()), len(rewards), expected.cdf(point)
            )
            assert below.pvalue > 1e-4


def test_xp_gives_functions_that_work_on_both():
    class Fading(Problem):
        def means(self, backend, state, time):
            return np.array([0.2, 0.1]) * backend.xp.exp(-time / 500)

    results = compare(Fading, [Last, Random()], runs=100)
    expected = 0.1 * (1 - np.exp(-2)) / (1 - np.exp(-1 / 500))
    assert results["Last"].regret[0, -1] == pytest.approx(expected)
    assert results["Random"].regret[:, -1].mean() == pytest.approx(expected / 2, 0.02)


def test_numpys_own_function_is_answered_with_xp():
    class Fading(Problem):
        def means(self, backend, state, time):
            return np.array([0.2, 0.1]) * np.exp(-time / 500)

    with pytest.raises(ValueError, match=r"backend\.xp\.exp"):
        compare(Fading, [Random()], runs=1)


@pytest.mark.parametrize("slope", [0.01, -0.002])
def test_click_rates_that_leave_the_range_later_are_refused(slope):
    class Moving(Problem):
        def means(self, backend, state, time):
            return np.array([0.4, 0.8]) * (1 + slope * time)

    with pytest.raises(ValueError, match="from 0 to 1, but at step"):
        make_problem(Moving)


def test_a_rate_that_the_state_takes_above_one_pays_as_one_does():
    class Growing(Problem):
        def start(self, backend):
            return np.array([0.5, 0.0])

        def means(self, backend, state, time):
            return state

        def advance(self, backend, state, time, arm):
            return state * 2

    results = compare(Growing, [Last, Random()], runs=3, horizon=10)
    assert results["Last"].regret[0, -1] == 9.5
    assert (results["Random"].regret[:, -1] <= results["Random"].pulls[:, 1]).all()


@pytest.mark.parametrize("replay", [Ads, LogReplay, Classification])
def test_a_replay_with_other_means_needs_other_rewards(replay):
    class Flat(replay):
        def means(self, backend, state, time):
            return np.zeros(self.num_arms)

    class Whole(Flat):
        def reward(self, backend, state, time, arm):
            return 0.0 * arm

    with pytest.raises(ValueError, match="Override reward too"):
        make_problem(Flat)
    assert make_problem(Whole).fixed_means is None


@pytest.mark.parametrize("method", ["means", "reward"])
def test_an_adversary_with_other_rewards_needs_another_step(method):
    with pytest.raises(ValueError, match="Override step too"):
        make_problem(type("Mine", (Adversarial,), {method: lambda *_: np.zeros(3)}))


def test_a_state_that_is_changed_in_place_still_has_the_right_regret():
    class InPlace(Problem):
        def start(self, backend):
            return np.array([1.0, 0.0])

        def means(self, backend, state, time):
            return state

        def advance(self, backend, state, time, arm):
            state[0] /= 2
            return state

    env = gym.wrappers.OrderEnforcing(BanditEnv(InPlace))
    env.reset()
    assert [env.step(1)[4]["regret"] for _ in range(3)] == [1, 0.5, 0.25]
