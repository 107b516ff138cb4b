"""An agent knows its own pulls at once. Only the rewards are late."""

import itertools

import gymnasium as gym
import jax.numpy as jnp
import numpy as np
import pytest

import bandit_agents as agents
from bandit_agents import AGENTS, AgentError, Batched, Stepper
from bandit_agents.peers import adapt
from bandit_agents.running.stepper.log_order import learning_order
from bandit_envs.experiments import compare

ADS_MEANS = [0.1703, 0.1295, 0.0728, 0.1196, 0.2695, 0.0126, 0.1112, 0.2091, 0.0952, 0.0489]
SINGLE = [name for name in AGENTS if name != "batched"]
OBS = np.ones(1, np.float32)


def on_ads(agent, batch, runs=200):
    options = {"rates": ADS_MEANS, "horizon": 10_000}
    return compare("BernoulliBandit-v0", {"": agent}, runs=runs, batch=batch, env_kwargs=options)[
        ""
    ]


@pytest.mark.parametrize(
    ("agent", "trial"),
    [
        (agents.ABTest(), 409),
        (agents.UCB1(), 562),
        (agents.Gittins(), 169),
        (agents.Exp3(), 693),
        (agents.GradientBandit(), 269),
    ],
)
@pytest.mark.sample(1)
def test_batches_of_1000_do_as_well_as_an_independent_simulation(agent, trial):
    regret = on_ads(agent, 1000).regret[:, -1]
    assert regret.mean() < trial + 4 * np.sqrt(2) * regret.std() / np.sqrt(len(regret))


@pytest.mark.sample(1, thorough=4)
@pytest.mark.parametrize("name", SINGLE)
@pytest.mark.parametrize("env", ["BernoulliBandit-v0", "GaussianBandit-v0"])
def test_pulls_with_no_rewards_yet_are_spread_over_the_arms(name, env):
    if env.startswith("Gaussian") and hasattr(AGENTS[name], "for_other_rewards"):
        env = "ContextualThumbnailBandit-v0"
    stepper = Stepper(AGENTS[name](), gym.make(env), seed=0)
    arms = stepper.spec.num_arms
    pulls = np.bincount(
        [stepper.act(np.ones(stepper.spec.obs_shape)) for _ in range(60 * arms)], minlength=arms
    )
    assert pulls.min() > 30


@pytest.mark.parametrize("name", ["ucb1", "kl-ucb", "gittins", "lin-ucb", "ab-test"])
@pytest.mark.sample(1)
def test_a_stepper_with_late_rewards_plays_as_a_batched_agent_does(name):
    """Ties between equal arms are broken by the same keys."""
    late = Stepper(AGENTS[name](), 3, horizon=120, seed=1)
    batched = Stepper(Batched(AGENTS[name](), 20), 3, horizon=120, seed=1)
    table = np.random.default_rng(0).random((6, 20, 3)) * [0.7, 1, 0.8]
    for rows in table:
        arms = [late.act() for _ in rows]
        late.learn(arms, rows[range(20), arms])
        for row, arm in zip(rows, arms, strict=True):
            assert batched.act() == arm
            batched.update(OBS, arm, row[arm])


def test_a_new_arm_does_not_take_a_whole_day():
    stepper = Stepper(agents.UCB1(), 2)
    stepper.learn([0] * 100, [1] * 5 + [0] * 95)
    assert np.bincount([stepper.act() for _ in range(900)]).tolist() == pytest.approx(
        [400, 500], abs=1
    )


def test_exp3_weighs_each_reward_by_the_probability_that_chose_it():
    stepper = Stepper(agents.Exp3(0.3), 3, seed=0)
    stepper.learn([0] * 9, [1] * 9)
    before, chosen_with = np.asarray(stepper.state.log_weights.value), stepper.probabilities()
    arms = [stepper.act() for _ in range(50)]
    for arm in reversed(arms):
        stepper.update(OBS, arm, 1.0)
    expected = before + 0.1 * np.bincount(arms, minlength=3) / chosen_with
    assert np.asarray(stepper.state.log_weights.value) == pytest.approx(expected, rel=1e-5)


def test_exp3_takes_the_propensities_of_a_log():
    stepper = Stepper(agents.Exp3(0.2), 2)
    stepper.learn([0, 0, 1], [1, 0, 1], propensities=[0.8, 0.8, 0.2])
    assert np.asarray(stepper.state.log_weights.value) == pytest.approx([0.125, 0.5])


def test_every_reward_ends_a_wait_even_if_another_arm_was_played():
    stepper, twin = Stepper(agents.UCB1(), 3), Stepper(agents.UCB1(), 3)
    for _ in range(6):
        stepper.act()
    for each in (stepper, twin):
        each.learn([2] * 6, [0] * 6)
    assert [stepper.act() for _ in range(9)] == [twin.act() for _ in range(9)]


@pytest.mark.thorough
def test_pending_pulls_narrow_lin_ucb_only_where_they_were_made():
    stepper = Stepper(agents.LinUCB(1), 2, obs_shape=(2,), seed=0)
    stepper.learn([0, 0], [0.2, 0.2], obs=np.eye(2))  # arm 1 is the less known in both
    assert {stepper.act([1, 0]) for _ in range(10)} == {0, 1}
    stepper.update([1, 0], 0, 0.1)
    assert stepper.probabilities([0, 1]).tolist() == [0, 1]


@pytest.mark.parametrize("size", [1, 3, 7, 40])
@pytest.mark.sample(1)
def test_a_batched_ab_test_takes_turns_and_keeps_the_best(size):
    stepper, arms = Stepper(Batched(agents.ABTest(0.5), size), 3, horizon=60), []
    for _ in range(60):
        arms.append(stepper.act())
        stepper.update(OBS, arms[-1], arms[-1] == 2)
    test = max(30, size)  # it cannot choose before the first rewards come
    assert arms == [step % 3 for step in range(test)] + [2] * (60 - test)


def test_batched_acts_on_the_rewards_of_whole_batches():
    stepper = Stepper(Batched(agents.EpsilonGreedy(0.3, initial_value=0), 2), 3)
    for expected in ([1 / 3] * 3, [0.1, 0.8, 0.1], [0.1, 0.8, 0.1]):
        stepper.update(OBS, 1, 1)
        assert stepper.probabilities() == pytest.approx(expected)


class CountsRewards:
    """Its arm is the number of rewards that it has seen."""

    def __init__(self):
        self.rewards = 0

    def act(self, obs):
        return self.rewards

    def update(self, obs, arm, reward):
        self.rewards += 1


class CountsRewardsInJax:
    def init(self, key, spec):
        return 0

    def act(self, key, state, obs):
        return state

    def update(self, state, obs, arm, reward):
        return state + 1


@pytest.mark.parametrize("agent", [CountsRewards, CountsRewardsInJax()])
@pytest.mark.parametrize("wrap", [lambda env: env, gym.wrappers.RecordEpisodeStatistics])
def test_compare_batches_every_form_of_agent(agent, wrap):
    env = wrap(gym.make("BernoulliBandit-v0", num_arms=8, horizon=8))
    results = compare(env, {"": agent}, runs=3, batch=3)
    assert results[""].pulls.tolist() == [[3, 0, 0, 3, 0, 0, 2, 0]] * 3
    assert "in batches of 3" in results.title


def test_a_python_agent_gets_each_reward_with_its_own_observation():
    class Checks:
        def act(self, obs):
            return int(obs.argmax())

        def update(self, obs, arm, reward):
            assert arm == obs.argmax() and reward == 1

    options = {"click_rates": np.eye(3), "horizon": 40}
    results = compare(
        "ContextualThumbnailBandit-v0", [Checks], runs=2, batch=10, env_kwargs=options
    )
    assert results["Checks"].total_reward.tolist() == [40, 40]


def test_refusals():
    class Remembers:
        def act(self):
            return 0

        def update(self, reward):
            pass

    class Grows(CountsRewardsInJax):
        def update(self, state, obs, arm, reward):
            return jnp.zeros(2, jnp.int32)

    env = "BernoulliBandit-v0"
    with pytest.raises(AgentError, match="takes no arm"):
        compare(env, [adapt(Remembers)], batch=5)
    with pytest.raises(AgentError, match="Grows: update changes state"):
        compare(env, [Grows()], batch=5)
    for batch in (0, 2.5, "many"):
        with pytest.raises(ValueError, match="batch"):
            compare(env, batch=batch)
    with pytest.raises(ValueError, match="the batch is 1, and then 5"):
        compare(env, [agents.UCB1()], runs=2) | compare(env, [agents.UCB1()], runs=2, batch=5)


@pytest.mark.thorough
@pytest.mark.parametrize("awaited", [True, False])
def test_a_report_with_its_clicks_first_is_no_change_of_rates(awaited):
    stepper, rng = Stepper(agents.AdaptiveGittins(), 3, seed=0), np.random.default_rng(0)
    for _ in range(5):
        arms = np.array([stepper.act() for _ in range(1000)]) if awaited else np.arange(1000) % 3
        clicks = rng.random(1000) < np.array([0.02, 0.1, 0.03])[arms]
        stepper.learn(arms[np.argsort(~clicks)], np.sort(clicks)[::-1])
    assert stepper.state.changes == 0


def test_an_ab_test_lets_the_arms_that_a_log_lacks_catch_up():
    stepper = Stepper(agents.ABTest(), 3, horizon=1200)
    stepper.learn([0] * 60, [0] * 60)
    assert np.bincount([stepper.act() for _ in range(240)]).tolist() == [40, 100, 100]


def test_an_ab_test_takes_each_arms_share_from_a_log_that_is_grouped_by_arm():
    stepper = Stepper(agents.ABTest(), 3, horizon=4000)
    stepper.learn([0] * 1000 + [1] * 1000, [0] * 2000)
    assert stepper.probabilities().tolist() == [0, 0, 1]  # which has yet to be tested
    stepper.learn([2] * 1000, [1] * 1000)
    assert stepper.state.counts.pulls.tolist() == [334, 333, 333]
    assert stepper.probabilities().tolist() == [0, 0, 1]


@pytest.mark.sample(1)
@pytest.mark.parametrize("agent", [agents.Exp3(0.05), agents.GradientBandit()])
def test_an_uneven_log_with_no_propensities_teaches_the_better_arm(agent):
    rng = np.random.default_rng(0)
    arms = (rng.random(20_000) < 0.1).astype(int)
    (stepper := Stepper(agent, 2)).learn(arms, rng.random(20_000) < np.array([0.3, 0.6])[arms])
    assert stepper.probabilities()[1] > 0.9
    with pytest.raises(ValueError, match="whole log at once"):
        stepper.learn([0] * 50, [1, 0] * 25)


def rows_of_totals(days, clicks_first, views=2000):
    """Each day has a number of clicks for each arm. Its rows go arm by arm, sorted by reward."""
    totals = [(arm, clicks) for day in days for arm, clicks in enumerate(day)]
    rows = np.arange(views) if clicks_first else np.arange(views)[::-1]
    rewards = np.concatenate([rows < clicks for _, clicks in totals])
    return np.repeat([arm for arm, _ in totals], views), rewards


@pytest.mark.sample(1)
@pytest.mark.parametrize("clicks_first", [True, False])
@pytest.mark.parametrize(
    ("days", "rates"),
    [
        ([[120, 80, 40]] * 7, [0.06, 0.04, 0.02]),
        ([[120]], [0.06]),
        (
            [[200, 80, 40]] * 4 + [[60, 20, 10]] * 3,
            [0.03, 0.01, 0.005],
        ),  # the days keep their order
    ],
)
def test_daily_totals_give_the_latest_rates(days, rates, clicks_first):
    stepper = Stepper(agents.AdaptiveGittins(), 3, seed=0)
    stepper.learn(*rows_of_totals(days, clicks_first))
    a, b = stepper.state.posterior
    assert (a / (a + b))[: len(rates)].tolist() == pytest.approx(rates, abs=0.01)


def test_totals_after_a_long_log_are_shuffled_and_the_log_is_not():
    rng = np.random.default_rng(0)
    arms = rng.integers(3, size=30_000)
    log = arms, rng.random(len(arms)) < np.array([0.06, 0.04, 0.02])[arms]
    arms, rewards = map(
        np.hstack, zip(log, rows_of_totals([[120, 80, 40]] * 3, False), strict=True)
    )
    assert learning_order(arms, 1.0 * rewards)[:29_000].tolist() == list(range(29_000))
    (stepper := Stepper(agents.AdaptiveGittins(), 3, seed=0)).learn(arms, rewards)
    a, b = stepper.state.posterior
    assert (a / (a + b)).tolist() == pytest.approx([0.06, 0.04, 0.02], abs=0.01)


def test_a_log_in_its_real_order_keeps_it():
    rng = np.random.default_rng(0)
    for rows, rate in itertools.product([5, 30, 200, 5000], [0.02, 0.5]):
        arms, rewards = rng.integers(3, size=rows), 1.0 * (rng.random(rows) < rate)
        assert learning_order(arms, rewards).tolist() == list(range(rows))


def pending(stepper, tmp_path):
    stepper.save(tmp_path / "agent.npz")
    with np.load(tmp_path / "agent.npz") as saved:
        return np.bincount(saved["pending_arms"], saved["pending_pulls"], 3).tolist()


def test_a_past_log_settles_no_pending_pull(tmp_path):
    stepper = Stepper(agents.UCB1(), 3)
    assert [stepper.act(), stepper.act()] == [0, 1]
    stepper.learn([0], [1], pending=False)
    stepper.learn(np.arange(300) % 3, np.arange(300) % 7 == 0)
    with pytest.raises(ValueError, match="pending=True"):
        stepper.learn([2, 1, 2], [0, 0, 0])
    assert pending(stepper, tmp_path) == [1, 1, 0]
    stepper.learn([1], [0])
    assert pending(stepper, tmp_path) == [1, 0, 0]
    stepper.learn([2] * 50, [0] * 50, pending=True)
    assert pending(stepper, tmp_path) == [0, 0, 0]


@pytest.mark.thorough
def test_rows_settle_pulls_by_their_observation_whatever_arm_was_shown(tmp_path):
    stepper = Stepper(agents.LinUCB(), 3, obs_shape=(2,), seed=0)
    own, others = np.random.default_rng(0).normal(size=(2, 6, 2))
    arms = np.array([stepper.act(row) for row in own])
    stepper.learn(arms, np.zeros(6), others)
    assert sum(pending(stepper, tmp_path)) == 6
    stepper.learn((arms[:5] + 1) % 3, np.zeros(5), own[:5])
    assert sum(pending(stepper, tmp_path)) == 1


@pytest.mark.thorough
def test_a_log_settles_the_pending_pulls_that_it_holds(tmp_path):
    stepper = Stepper(agents.LinUCB(), 3, obs_shape=(2,), seed=0)
    obs = np.random.default_rng(0).normal(size=(105, 2))
    arms = [stepper.act(row) for row in obs[:5]] + [0] * 100
    stepper.learn(arms[2:], np.zeros(103), obs[2:])
    assert pending(stepper, tmp_path) == np.bincount(arms[:2], minlength=3).tolist()
