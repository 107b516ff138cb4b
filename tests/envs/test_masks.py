"""Campaigns, pages and a user's own mask, against answers worked out without their code."""

import itertools
from dataclasses import dataclass

import gymnasium as gym
import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnax.wrappers import LogWrapper

import bandit_envs.functional  # noqa: F401
from bandit_envs.gymnasium_env import BanditEnv, BanditVectorEnv
from bandit_envs.problems import Problem
from bandit_envs.problems.adversarial import Adversarial

CAMPAIGN = {
    "click_rates": [0.0, 1.0, 0.5, 1.0],
    "starts": [0, 1, 0, 4],
    "ends": [None, 3, np.inf, 9],
    "budgets": [None, 9, 2, 1],
    "horizon": 7,
}
ARMS = [1, 1, 2, 3, 3, 2, 2]
#: At each step: the mask, and then the regret of the arm above. An absent arm spends no budget.
EXPECTED = [
    ([1, 0, 1, 0], 0.5),
    ([1, 1, 1, 0], 0),
    ([1, 1, 1, 0], 0.5),
    ([1, 0, 1, 0], 0.5),
    ([1, 0, 1, 1], 0),
    ([1, 0, 1, 0], 0),
    ([1, 0, 0, 0], 0),
]


def in_gymnasium(env_id, arms, **options):
    """Each step's mask, regret and reward."""
    env = gym.make(env_id, **options)
    info = env.reset(seed=0)[1]
    for arm in arms:
        mask = info["action_mask"]
        assert mask.dtype == np.int8 and (mask == env.unwrapped.action_masks()).all()
        _, reward, _, _, info = env.step(arm)
        yield mask.tolist(), info["regret"], reward


def in_a_vector_env(env_id, arms, **options):
    envs = gym.make_vec(env_id, 3, **options)
    info = envs.reset(seed=0)[1]
    for arm in arms:
        masks = info["action_mask"]
        _, rewards, _, _, info = envs.step(np.full(3, arm))
        yield masks[2].tolist(), info["regret"][2], rewards[2]


def in_gymnax(env_id, arms, **options):
    env, params = gymnax.make(env_id, **options)
    env = LogWrapper(env)
    _, state = env.reset(jax.random.key(0), params)
    for step, arm in enumerate(arms):
        mask = env.action_mask(state, params)
        _, state, reward, *_, info = env.step(jax.random.key(step), state, arm, params)
        assert (info["action_mask"] == env.action_mask(state, params)).all()
        yield mask.tolist(), info["regret"].item(), reward


ADAPTERS = [in_gymnasium, in_a_vector_env, in_gymnax]


@pytest.mark.parametrize("play", ADAPTERS)
def test_a_campaigns_dates_and_budgets(play):
    steps = list(play("CampaignBandit-v0", ARMS, **CAMPAIGN))
    assert [step[:2] for step in steps] == EXPECTED
    assert [steps[step][2] for step in (0, 1, 3, 4, 6)] == [0, 1, 0, 1, 0]


def test_each_ads_audience_is_drawn_on_its_own():
    envs = gym.make_vec("CampaignBandit-v0", 20_000, click_rates=[0.1] * 3, audiences=[1, 0.5, 0.2])
    first = envs.reset(seed=0)[1]["action_mask"]
    second = envs.step(np.zeros(20_000, int))[4]["action_mask"]
    assert second.mean(axis=0) == pytest.approx([1, 0.5, 0.2], abs=0.015)
    assert (first[:, 1] * first[:, 2]).mean() == pytest.approx(0.1, abs=0.01)
    assert (first[:, 1] * second[:, 1]).mean() == pytest.approx(0.25, abs=0.015)


def test_a_step_with_no_available_arm():
    options = {"click_rates": [0.1, 0.2], "ends": 1}
    for play in (in_gymnasium, in_a_vector_env):
        with pytest.raises(ValueError, match="No arm of CampaignBandit-v0 is available after 1 "):
            list(play("CampaignBandit-v0", [0, 0], **options))
    assert np.isnan(list(in_gymnax("CampaignBandit-v0", [0, 0], **options))[1][2])


@pytest.mark.parametrize(
    ("env_id", "options", "message"),
    [
        ("Campaign", {"click_rates": [0.1], "starts": 5, "ends": 2}, "before it starts"),
        ("Campaign", {"click_rates": [0.1], "starts": [0.5]}, "whole number"),
        ("Campaign", {"audiences": [1, 0.5]}, "one for each of the 10 ads"),
        ("Campaign", {"audiences": 40}, "from 0 to 1"),
        ("Page", {"click_rates": [0.1, 0.2], "slots": 3}, "at most 2 slots"),
        ("Page", {"slots": [1, 0.5], "cascade": True}, "pass slots=2"),
    ],
)
def test_bad_options(env_id, options, message):
    with pytest.raises(ValueError, match=message):
        gym.make(f"{env_id}Bandit-v0", **options)


RATES = np.array([0.3, 0.1, 0.4, 0.2])


@pytest.mark.parametrize("play", ADAPTERS)
def test_a_pages_regrets_add_up_to_those_of_the_papers(play):
    """The middle slot is seen most, so the best ad is wasted on the first."""
    seen, pages = np.array([0.5, 0.9, 0.2]), list(itertools.permutations(range(4), 3))
    options = {"click_rates": RATES, "slots": seen}
    masks, regret, _ = zip(*play("PageBandit-v0", np.ravel(pages), **options), strict=True)
    clicks = RATES[np.array(pages)] @ seen
    assert np.reshape(regret, (-1, 3)).sum(axis=1) == pytest.approx(clicks.max() - clicks, abs=1e-6)
    assert (min(regret), masks[2], masks[3]) == (0, [0, 0, 1, 1], [1, 1, 1, 1])
    assert regret[3 * pages.index((2, 0, 3))] == pytest.approx(0.4 * 0.1, abs=1e-6)


@pytest.mark.parametrize("page", [(2, 0), (0, 2), (1, 2), (2, 3), (3, 1)])
def test_a_cascades_regrets_add_up_to_those_of_the_papers_on_average(page):
    envs = gym.make_vec("PageBandit-v0", 50, click_rates=RATES, slots=2, cascade=True)
    envs.reset(seed=0)
    obs, clicks, _, _, first = envs.step(np.full(50, page[0]))
    second = envs.step(np.full(50, page[1]))[4]
    assert (obs[:, 0] == clicks).all() and (first["action_mask"][:, page[0]] == clicks).all()
    regret = first["regret"][0] + (1 - RATES[page[0]]) * second["regret"][clicks.argmin()]
    expected = np.prod(1 - RATES[list(page)]) - 0.6 * 0.7
    assert regret == pytest.approx(expected) and (regret == 0) == (set(page) == {0, 2})


def test_a_pages_best_ads_follow_its_params():
    env, params = gymnax.make("PageBandit-v0", click_rates=RATES, slots=1)
    params = params.replace(click_rates=jnp.array([0.1, 0.9, 0.2, 0.3]))
    _, state = env.reset(jax.random.key(0), params)
    assert env.step(jax.random.key(0), state, 2, params)[-1]["regret"] == pytest.approx(0.7)


@dataclass(frozen=True, kw_only=True, eq=False)
class Weekends(Problem):
    horizon = 7

    def means(self, backend, state, time):
        return np.array([-3.0, -1.0])

    def reward(self, backend, state, time, arm):
        return backend.pick(self.means(backend, state, time), arm)

    def available(self, state, time):
        return [True, time >= 5]


def test_a_users_problem_has_a_mask():
    env, envs = BanditEnv(Weekends), BanditVectorEnv(Weekends, 3)
    env.reset(), envs.reset()
    assert [env.step(0)[4]["regret"] for _ in range(7)] == [0, 0, 0, 0, 0, 2, 2]
    assert [envs.step([0, 0, 1])[1][2] for _ in range(7)] == [0, 0, 0, 0, 0, -1, -1]


def test_a_mask_that_would_have_no_effect_or_has_the_wrong_shape_is_refused():
    class Short(Weekends):
        def available(self, state, time):
            return [True]

    class Ignored(Adversarial):
        def available(self, state, time):
            return np.arange(3) < 2

    for problem, message in [(Short, "each of the 2 arms"), (Ignored, "never calls it")]:
        with pytest.raises(ValueError, match=message):
            BanditEnv(problem)


def test_a_problem_with_no_mask_has_every_arm_available():
    env = gym.make("ThumbnailBandit-v0")
    assert (env.reset()[1], env.unwrapped.action_masks().tolist()) == ({}, [True] * 5)
