"""Clicks that arrive late, with no word of the misses: `Stepper(wait=)` and `compare(delay=)`."""

import collections
import math
import pickle
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

import bandit_agents as agents
from bandit_agents import Spec, Stepper
from bandit_agents.running.delayed import Delayed
from bandit_agents.running.late import LateClicks
from bandit_envs.experiments import compare, load


def serve(stepper, rates, steps, delay, seed=0):
    """Tell the stepper only of clicks, each after a geometric delay. Return its arms and clicks."""
    rng, due, arms, clicks = np.random.default_rng(seed), collections.defaultdict(list), [], []
    for step in range(steps):
        arms.append(stepper.act())
        if rng.random() < rates[arms[-1]]:
            due[step + rng.geometric(1 / delay)].append(arms[-1])
        for arm in due.pop(step, ()):
            stepper.update(None, arm, 1)
            clicks.append(arm)
    return arms, clicks


def counts(stepper):
    return stepper.state.pulls.tolist(), stepper.state.sums.tolist()


def test_a_pull_is_a_miss_after_the_wait_and_a_later_click_takes_the_place_of_a_miss():
    stepper = Stepper(agents.ThompsonSampling(), 2, wait=2)
    for _ in range(2):
        stepper.act(available=[1, 0])
    stepper.update(None, 0, 1)
    assert counts(stepper) == ([1, 0], [1, 0])
    stepper.act(available=[0, 1])
    assert counts(stepper) == ([1, 0], [1, 0])
    stepper.act(available=[0, 1])
    assert counts(stepper) == ([2, 0], [1, 0])
    stepper.update(None, 0, 1)
    assert counts(stepper) == ([3, 0], [2, 0])
    stepper = pickle.loads(pickle.dumps(stepper))
    for arm in (0, 1, 1):
        stepper.act(available=np.arange(2) == arm)
    assert counts(stepper) == ([3, 2], [2, 0])


def test_high_rates_come_out_right_though_a_third_of_the_clicks_are_too_late():
    stepper = Stepper(agents.EpsilonGreedy(1), 3, wait=30, seed=0)
    arms, clicks = serve(stepper, [0.9, 0.5, 0.1], 6000, delay=30)
    pulls, sums = counts(stepper)
    assert sums == np.bincount(clicks).tolist()
    assert 0 <= len(arms) - sum(pulls) <= 30
    assert np.divide(sums, pulls) == pytest.approx([0.9, 0.5, 0.1], abs=0.04)
    assert len(stepper._player.queue._order) <= 30


@pytest.mark.parametrize("agent", [agents.Gittins(), agents.Exp3(0.1), agents.AdaptiveGittins()])
@pytest.mark.sample(1)
def test_a_saved_stepper_keeps_its_wait_and_goes_on_exactly(agent, tmp_path):
    stepper, rates = Stepper(agent, 3, wait=100, seed=0), [0.1, 0.5, 0.2]
    serve(stepper, rates, 403, delay=100)
    stepper.save(tmp_path / "agent")
    loaded = Stepper.load(tmp_path / "agent", agent)
    arms, _ = serve(stepper, rates, 1500, delay=100)
    assert arms == serve(loaded, rates, 1500, delay=100)[0]
    assert np.bincount(arms).argmax() == 1


def test_the_sample_with_a_wait_and_masks_still_opens():
    """It pulled arms 0, 0, 1 and 1 with a wait of 2, and then got a click on arm 0."""
    sample = Path(__file__).with_name("steppers_version_4") / "with_wait.npz"
    stepper = Stepper.load(sample, agents.ThompsonSampling())
    assert counts(stepper) == ([3, 0], [1, 0])
    for arm in (0, 1, 1):
        stepper.act(available=np.arange(2) == arm)
    assert counts(stepper) == ([3, 2], [1, 0])


def test_a_days_clicks_settle_its_pulls_and_a_past_log_settles_none():
    stepper = Stepper(agents.ThompsonSampling(), 1, wait=10)
    stepper.learn([0, 0], [1, 1])
    for _ in range(100):
        stepper.act()
    stepper.learn([0] * 30, [1] * 30)
    for _ in range(100):
        stepper.act()
    assert counts(stepper) == ([2 + 190], [2 + 30])


@pytest.mark.thorough
def test_pending_pulls_and_late_clicks_outlive_a_change_of_arms():
    stepper = Stepper(agents.UCB1(), 3, wait=3)
    assert [stepper.act(), stepper.act()] == [0, 1]
    stepper.update(None, 2, 1)
    stepper.remove_arm(0)
    for arm in (2, 1, 1, 1):
        stepper.act(available=np.arange(3) == arm)
    assert counts(stepper) == ([1, 1], [0, 1])


@pytest.mark.parametrize("rate", [0.04, 0.8])
@pytest.mark.parametrize("agent", [agents.ThompsonSampling(), agents.Gittins()])
def test_a_stepper_that_is_told_only_of_clicks_asks_for_a_wait(agent, rate):
    with pytest.raises(ValueError, match="wait="):
        serve(Stepper(agent, 3, seed=0), [rate] * 3, 3000, delay=5)


def test_so_does_one_that_is_told_of_each_days_orders_and_is_saved_in_between():
    stepper = Stepper(agents.GaussianThompson(), 3, seed=0)
    with pytest.raises(ValueError, match="wait="):
        for _ in range(4):
            shown = [stepper.act() for _ in range(1500)]
            stepper.learn(shown[:500], np.arange(1, 501))
            stepper = pickle.loads(pickle.dumps(stepper))
        stepper.act()


def test_a_past_log_and_a_stray_miss_hide_nothing_and_the_stepper_can_be_given_a_wait(tmp_path):
    stepper, agent = Stepper(agents.Gittins(), 3, seed=0), agents.Gittins()
    stepper.update(None, stepper.act(), 0)
    stepper.learn([0, 1, 2] * 10, [0] * 30)
    with pytest.raises(ValueError, match="wait="):
        serve(stepper, [0.2] * 3, 3000, delay=5)
    stepper.save(tmp_path / "agent")
    timed, patient = (Stepper.load(tmp_path / "agent", agent, wait=x) for x in (5, math.inf))
    for each in (timed, patient):
        serve(each, [0.2] * 3, 1000, delay=5)
    assert timed.state.counts.sums.sum() / timed.state.counts.pulls.sum() < 0.25
    assert patient.state.counts.misses.sum() == 31


def test_misses_that_are_reported_all_the_same_count_once():
    stepper = Stepper(agents.ThompsonSampling(), 1, wait=50)
    for reward in [1, 0, 0] * 10:  # a past log
        stepper.update(None, 0, reward)
    shown, clicked = [stepper.act() for _ in range(1000)], [1] * 10 + [0] * 990
    with pytest.raises(ValueError, match="pending=True"):
        stepper.learn(shown, clicked)
    stepper.learn(shown, clicked, pending=True)
    stepper.update(None, 0, 0)
    for _ in range(150):
        stepper.act()
    assert counts(stepper) == ([30 + 1100], [20])


def test_probabilities_describe_the_next_choice():
    stepper = Stepper(agents.UCB1(), 3, wait=5)
    assert all(stepper.probabilities()[stepper.act()] == 1 for _ in range(40))


@pytest.mark.parametrize("rewards", [[1] * 300, [1] * 100 + [0] * 200, range(1, 301)])
def test_a_stepper_that_is_told_every_reward_in_the_end_does_not(rewards):
    stepper = Stepper(agents.EpsilonGreedy(), 3, seed=0)
    for _ in range(3):
        for arm, reward in zip([stepper.act() for _ in rewards], rewards, strict=True):
            stepper.update(None, arm, reward)
    stepper.act()
    assert stepper.state.pulls.sum() == 900


@pytest.mark.parametrize("wait", [0, 2.5, "500", True])
def test_a_wait_is_a_whole_number(wait):
    with pytest.raises(ValueError, match="wait must be a whole number"):
        Stepper(agents.UCB1(), 2, wait=wait)


class Tally:
    """It counts the clicks and the misses that it is told, for each observation."""

    def init(self, key, spec):
        return jnp.zeros((2, 2), int)

    def update(self, state, obs, arm, reward):
        return state.at[jnp.int32(obs[0]), jnp.int32(reward)].add(1)


def told_by_jax(pulls, delay, wait, runs):
    """What the agent has been told after each step, as [runs, steps, observation, reward]."""
    agent = Delayed(Tally(), delay, wait)

    def step(state, pull):
        state = agent.update(state, pull[:1], jnp.int32(0), pull[1])
        return state, state.learning

    def run(key):
        return jax.lax.scan(step, agent.init(key, Spec(1, 100)), jnp.float32(pulls))[1]

    return np.array(jax.jit(jax.vmap(run))(jax.random.split(jax.random.key(0), runs)))


def told_by_python(pulls, delay, wait, runs):
    told = np.zeros((runs, len(pulls), 2, 2), int)
    for run in range(runs):
        late_clicks = LateClicks(delay, wait, seed=run)
        for step, (obs, reward) in enumerate(pulls):
            for pull in late_clicks.after(obs, 0, reward):
                told[run, step:, pull.obs, int(pull.reward)] += 1
    return told


@pytest.mark.sample(1)
@pytest.mark.parametrize("told_by", [told_by_jax, told_by_python])
def test_simulated_delays_are_geometric_and_each_pull_counts_once(told_by):
    told = told_by([(1, 1)] + [(0, 0)] * 99, delay=5, wait=4, runs=2000)
    delays = 1 + told[:, :, 1, 1].argmax(axis=1)  # 1 is in time for the next choice
    chances = np.append(stats.geom.pmf(range(1, 15), 1 / 5), stats.geom.sf(14, 1 / 5))
    assert stats.chisquare(np.bincount(delays.clip(max=15))[1:], 2000 * chances).pvalue > 1e-4
    assert (told[:, -1, 1, 0] == (delays > 4)).all()  # it was written off only if it was too late
    assert (told[:, -1].sum(axis=(1, 2)) == 100 - 3).all()
    assert (told[:, 3, 0].sum(), told[:, 4, 0].max()) == (0, 1)


class PythonThompson:
    def __init__(self, num_arms, rng):
        self.counts, self.rng = np.ones((2, num_arms)), rng

    def act(self, obs):
        return self.rng.beta(*self.counts).argmax()

    def update(self, obs, arm, reward):
        self.counts[int(not reward), arm] += 1


@pytest.mark.thorough
def test_a_jax_agent_a_python_agent_and_a_stepper_have_the_same_regret():
    rates, thompson = np.array([0.5, 0.4, 0.2]), agents.ThompsonSampling()
    options = {"env_kwargs": {"click_rates": rates}, "horizon": 1000, "delay": 100, "runs": 200}
    results = compare("ThumbnailBandit-v0", [thompson, PythonThompson], **options)
    steppers = (Stepper(thompson, 3, wait=100, seed=run) for run in range(200))
    live = [
        (0.5 - rates[serve(x, rates, 1000, 100, run)[0]]).sum() for run, x in enumerate(steppers)
    ]
    assert stats.f_oneway(live, *(each.regret[:, -1] for each in results.values())).pvalue > 1e-3


@pytest.mark.parametrize("agent", [agents.Gittins(), agents.Exp3()])
@pytest.mark.thorough
def test_both_engines_play_the_same_runs(agent):
    tuned, plain = (
        compare("PageBandit-v0", {"": agent}, runs=20, horizon=300, delay=40, engine=engine)[""]
        for engine in ("tuned", "plain")
    )
    assert np.array_equal(tuned.pulls, plain.pulls)


@pytest.mark.thorough
def test_many_ads_with_masks_that_the_agent_learns_from():
    options = {"click_rates": [0.1] * 19 + [0.9], "audiences": [1] + [0.5] * 19}
    results = compare("CampaignBandit-v0", [agents.Exp3()], env_kwargs=options, runs=4, delay=200)
    assert results["Exp3"].pulls.argmax(axis=1).tolist() == [19] * 4


def test_results_say_the_delay_and_keep_it(tmp_path):
    def race(**options):
        return compare("ThumbnailBandit-v0", [PythonThompson], runs=2, horizon=9, **options)

    race(delay=5, wait=7).save(tmp_path / "late.npz")
    assert "5 steps late" in load(tmp_path / "late.npz").title
    with pytest.raises(ValueError, match="the wait is 7, and then 5"):
        load(tmp_path / "late.npz") | race(delay=5)
    for options, message in [
        ({"wait": 5}, "needs a delay"),
        ({"delay": 5, "batch": 2}, "not both"),
    ]:
        with pytest.raises(ValueError, match=message):
            race(**options)
