"""Results against independent float64 simulations and published figures."""

import gymnasium as gym
import gymnax
import jax
import numpy as np
import pytest

import bandit_agents as agents
import bandit_envs.functional  # noqa: F401
from bandit_envs.experiments import compare, rollout
from bandit_envs.problems import make_problem


def run(env, agent, runs=2000, **options):
    return compare(env, {"": agent}, runs=runs, env_kwargs=options)[""]


def assert_near(samples, mean, error):
    """Within four standard errors of the difference."""
    assert abs(samples.mean() - mean) <= 4 * np.hypot(error, samples.std() / np.sqrt(len(samples)))


def regret(env, agent, runs=2000, **options):
    return run(env, agent, runs, **options).regret[:, -1]


#: The agent, its regret on the thumbnails, and its clicks on the Ads file, with standard errors.
CORE = [
    (agents.Random(), (70.00, 0.01), (1238.0, 0.5)),
    (agents.Greedy(), (61.5, 0.8), (1694, 10)),
    (agents.EpsilonGreedy(0.1), (35.9, 0.3), (2452.7, 2.4)),
    (agents.DecayedEpsilonGreedy(), (34.9, 0.3), (2446.6, 2.0)),
    (agents.Softmax(temperature=1), (69.72, 0.01), (1292.3, 0.5)),
    (agents.Softmax(temperature=0.1), (67.27, 0.02), (1815.7, 0.8)),
    (agents.UCB1(), (64.39, 0.03), (2125, 0)),
    (agents.UCB1(c=np.sqrt(1.5)), None, (2178, 0)),
    (agents.UCB1(c=2), (66.02, 0.02), (1859, 0)),
    (agents.ThompsonSampling(), (39.07, 0.20), (2595.1, 0.4)),
    (agents.ABTest(), (41.8, 0.5), (2317, 0)),
]


@pytest.fixture(scope="module")
def ads_file(shared_data):
    return shared_data / "Ads_Optimisation.csv"


@pytest.mark.parametrize(("agent", "expected"), [row[:2] for row in CORE if row[1]])
@pytest.mark.sample(2)
def test_thumbnail_regret(agent, expected):
    assert_near(regret("ThumbnailBandit-v0", agent), *expected)


@pytest.mark.sample(1, thorough=3)
@pytest.mark.parametrize(("agent", "expected"), [row[::2] for row in CORE])
def test_ads_clicks(agent, expected, ads_file):
    clicks = run("AdsCTR-v0", agent, data=ads_file).total_reward
    assert_near(clicks, *expected)
    assert expected[1] or (clicks == expected[0]).all()


def test_ucb1_gets_the_published_clicks_through_both_apis(ads_file):
    trajectory = rollout(agents.UCB1(), *gymnax.make("AdsCTR-v0", data=ads_file), jax.random.key(0))
    pulls = [947, 417, 338, 380, 5630, 180, 435, 1106, 352, 215]
    assert (trajectory.rewards.sum(), np.bincount(trajectory.actions).tolist()) == (2125, pulls)

    env = gym.make("AdsCTR-v0", data=ads_file)
    stepper, (obs, _), clicks = agents.Stepper(agents.UCB1(), env), env.reset(), 0
    for _ in range(10_000):
        arm = stepper.act(obs)
        obs, reward, *_ = env.step(arm)
        stepper.update(obs, arm, reward)
        clicks += reward
    assert clicks == 2125


@pytest.mark.parametrize(
    ("agent", "reward", "optimal"),
    [
        (agents.EpsilonGreedy(0, initial_value=0), 1.034, 0.365),
        (agents.EpsilonGreedy(0.01, initial_value=0), 1.197, 0.598),
        (agents.EpsilonGreedy(0.1, initial_value=0), 1.304, 0.800),
        (agents.UCB1(c=1), 1.482, 0.924),
        (agents.UCB1(c=2), 1.393, 0.855),
        (agents.GradientBandit(0.25), 1.410, 0.792),
        (agents.Greedy(initial_value=1, step_size=0.1), 1.461, 0.846),
    ],
)
@pytest.mark.sample(1)
def test_ten_armed_testbed(agent, reward, optimal):
    result = run("GaussianBandit-v0", agent, runs=10_000)
    late = result.optimal[:, -10:].mean(axis=1)
    assert_near(result.total_reward / 1000, reward, 0.006)
    assert_near(late, optimal, late.std() / 100)  # the reference has 10,000 runs too


@pytest.mark.parametrize(("others", "expected"), [(0.6, (81.0, 1.6)), (0.8, (231.9, 5.6))])
def test_ucb1_tuned_of_auer_et_al(others, expected):
    options = {"rates": [0.9] + [others] * 9, "horizon": 100_000}
    assert_near(regret("BernoulliBandit-v0", agents.UCB1Tuned(), 256, **options), *expected)


@pytest.mark.parametrize(
    ("agent", "expected"), [(agents.KLUCB(), (273, 4)), (agents.ThompsonSampling(), (483, 10))]
)
@pytest.mark.thorough
def test_piecewise_problem_of_besson(agent, expected):
    assert_near(regret("PiecewiseBandit-v0", agent), *expected)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("forgetful", "stationary"),
    [
        (agents.EpsilonGreedy(step_size=0.1), agents.EpsilonGreedy()),
        (agents.SlidingWindowUCB(), agents.UCB1()),
        (agents.SlidingWindowUCB(), agents.UCB1(c=np.sqrt(0.5))),
        (agents.DiscountedUCB(), agents.UCB1()),
        (agents.DiscountedUCB(), agents.UCB1(c=np.sqrt(0.5))),
    ],
)
def test_forgetting_wins_under_change(forgetful, stationary):
    summary = compare("PiecewiseBandit-v0", [forgetful, stationary], runs=200).summary()
    assert (summary.best.tolist(), summary.differs.tolist()) == ([True, False], [False, True])


@pytest.mark.parametrize("agent", [agents.LinUCB(), agents.LinearThompson()])
@pytest.mark.sample(0, thorough=1)
def test_linear_agents_beat_the_best_fixed_arm(agent):
    thumbnails, doses = map(
        make_problem, ("ContextualThumbnailBandit-v0", "ClassificationBandit-v0")
    )
    for problem, fixed_reward in [
        (thumbnails, thumbnails.click_rates.mean(axis=0).max() * thumbnails.horizon),
        (doses, np.bincount(doses.classes).max()),
    ]:
        assert run(problem, agent, runs=64).total_reward.mean() > 1.2 * fixed_reward


@pytest.mark.thorough
def test_the_cascade_of_kveton_and_others():
    """The references filled 10,000 whole pages, which are about 18,100 slots."""
    page = {"click_rates": [0.2] * 2 + [0.05] * 14, "slots": 2, "cascade": True, "horizon": 18_100}
    thompson, ucb1, gittins = (
        regret("PageBandit-v0", agent, 100, **page)
        for agent in (agents.ThompsonSampling(), agents.UCB1(c=np.sqrt(1.5)), agents.Gittins())
    )
    assert_near(thompson, 117.5, 1.6)
    # The reference's t counted pages. Ours counts slots, and UCB1's regret grows as ln t.
    assert 719 < ucb1.mean() < 719 * np.log(18_100) / np.log(10_000)
    assert gittins.mean() < 0.7 * thompson.mean()


@pytest.mark.thorough
def test_late_clicks_cost_far_less_than_rewards_that_are_held_back():
    """The reference for Thompson sampling is 28 with a wait, and 91 with every reward held."""
    options = {"env_kwargs": {"click_rates": [0.1, 0.05, 0.03]}, "runs": 400, "delay": 500}
    results = compare("ThumbnailBandit-v0", [agents.ThompsonSampling()], **options)
    assert_near(results["ThompsonSampling"].regret[:, -1], 28, 1)
