"""The agents for context, amounts and moving traffic, and the estimates behind them."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

import bandit_agents as agents
from bandit_agents import Stepper
from bandit_agents.estimates.probit import Features, ProbitModel
from bandit_envs.experiments import compare
from bandit_envs.problems.revenue import Revenue


def ratio(env, agent, against, runs, batch=1, **options):
    lineup = {"ours": agent, "theirs": against}
    results = compare(env, lineup, runs=runs, batch=batch, env_kwargs=options, checkpoints=1)
    return results["ours"].regret.mean() / results["theirs"].regret.mean()


@pytest.mark.thorough
def test_learning_in_turn_equals_one_large_regression():
    rng, widths = np.random.default_rng(0), np.array([0.5, 2.0, 1.0])
    model = ProbitModel.start(2, jnp.array(widths), jnp.array(widths[:2]))
    precision, moments = np.diag(np.r_[widths, widths[:2], widths[:2]] ** -2.0), np.zeros(7)

    def whole(x, arm):
        return np.r_[x.shared[arm], np.kron(np.eye(2)[arm], x.own)]

    for arm in rng.integers(2, size=30):
        x = Features(jnp.array(rng.normal(size=(2, 3))), jnp.array(rng.normal(size=2)))
        score, weight = rng.normal(), rng.random()
        model = model.with_score(x, arm, weight, score - model.predict(x)[0][arm])
        precision += weight * np.outer(whole(x, arm), whole(x, arm))
        moments += weight * score * whole(x, arm)
    rows, covariance = np.array([whole(x, 0), whole(x, 1)]), np.linalg.inv(precision)
    expected = rows @ covariance @ moments, np.diag(rows @ covariance @ rows.T)
    assert np.array(model.predict(x)) == pytest.approx(np.array(expected), 1e-3)


@pytest.mark.thorough
@pytest.mark.parametrize("click", [0, 1])
def test_one_click_gives_the_exact_mean_and_variance(click):
    x = Features(jnp.ones((1, 1)), jnp.ones(1))
    model = ProbitModel.start(1, jnp.full(1, 0.8), jnp.full(1, 0.6))
    model = model._replace(shared_weights=jnp.full(1, -1.5)).add(x, 0, click)

    def moment(power):
        def density(score):
            return stats.norm.pdf(score + 1.5) * stats.norm.cdf(score if click else -score)

        return integrate.quad(lambda score: score**power * density(score), -12, 12)[0]

    mean = moment(1) / moment(0)
    assert np.ravel(model.predict(x)) == pytest.approx(
        [mean, moment(2) / moment(0) - mean**2], 1e-4
    )
    assert model.log_likelihood == pytest.approx(np.log(moment(0)), 1e-4)


@pytest.mark.thorough
def test_contextual_gittins_takes_features_in_any_unit():
    rng, agent, indices = np.random.default_rng(0), agents.ContextualGittins(), []
    x, arms, clicks = rng.normal(size=(200, 2)), rng.integers(3, size=200), rng.random(200) < 0.3
    for obs in (x, x * [1e-4, 1e5] + [0, 1e6]):
        (stepper := Stepper(agent, 3, obs_shape=(2,))).learn(arms, clicks, obs)
        indices.append(np.array(agent.indices(stepper.state, jnp.float32(obs[0]))))
    assert indices[0] == pytest.approx(indices[1], abs=1e-3)


@pytest.mark.thorough
def test_contextual_gittins_follows_a_feature_that_only_rises():
    x, arms = np.linspace(0, 1, 6000), np.arange(6000) % 2
    clicks = np.random.default_rng(0).random(6000) < np.where(arms, 0.5, x)
    stepper = Stepper(agents.ContextualGittins(), 2, obs_shape=(1,), horizon=6000)
    stepper.learn(arms, clicks, x[:, None])
    assert [stepper.act([at]) for at in (0.1, 0.3, 0.7, 0.9)] == [1, 1, 0, 0]


@pytest.mark.parametrize("agent", [agents.ContextualGittins(), agents.RevenueGittins()])
@pytest.mark.sample(1)
def test_pending_pulls_are_spread_over_the_arms(agent):
    stepper = Stepper(agent, 4, seed=0)
    assert np.bincount([stepper.act() for _ in range(400)], minlength=4).min() > 50


def test_revenue_gittins_takes_amounts_in_any_unit():
    rng, agent, indices = np.random.default_rng(0), agents.RevenueGittins(), []
    arms, amounts = rng.integers(3, size=500), (rng.random(500) < 0.1) * rng.lognormal(size=500)
    for unit in (1, 1e4):
        (stepper := Stepper(agent, 3)).learn(arms, unit * amounts)
        indices.append(np.array(jax.jit(agent.indices)(stepper.state)) / unit)
    assert indices[0] == pytest.approx(indices[1], 1e-4)


@pytest.mark.thorough
class TestRegret:
    def test_gittins_at_high_rates(self):
        pair = agents.Gittins(), agents.ThompsonSampling()
        assert ratio("BernoulliBandit-v0", *pair, 4000, prior=(8, 1), horizon=500) < 0.75

    @pytest.mark.exhaustive
    def test_adaptive_gittins_when_all_rates_move_together(self):
        pair = agents.AdaptiveGittins(), agents.ThompsonSampling()
        rates = [[0.02, 0.015, 0.01], [0.04, 0.03, 0.02]] * 4
        assert ratio("PiecewiseBandit-v0", *pair, 1000, rates=rates, horizon=150_000) < 2
        launch = {"daily_cycle": 0, "fatigue": 0, "launch": 2, "launch_half_life": 1400}
        rates = [0.042, 0.03, 0.035, 0.038, 0.045]
        assert ratio("TrafficBandit-v0", *pair, 4000, click_rates=rates, **launch) < 0.8

    def test_revenue_gittins(self):
        pair = agents.RevenueGittins(), agents.GaussianThompson()
        assert ratio("RevenueBandit-v0", *pair, 2000) < 0.72
        tail = {"click_rates": [0.03] * 4, "amounts": [50, 50, 50, 70], "skew": [0.5] * 3 + [1.5]}
        assert ratio("RevenueBandit-v0", *pair, 2000, **tail) < 1.15

    def test_revenue_gittins_finds_a_rare_large_prize(self):
        offers = {"click_rates": [0.1, 0.05, 0.02, 0.008, 0.005], "amounts": [5, 12, 30, 80, 200]}
        pair = agents.RevenueGittins(), agents.ABTest()
        assert ratio("RevenueBandit-v0", *pair, 2000, skew=0.5, horizon=10_000, **offers) < 1

    @pytest.mark.parametrize(
        ("costs", "jitter"), [([0.05, 0.1, 0.08, 0.02, 0.2], 0), ([0.05] * 5, 0.02)]
    )
    def test_revenue_gittins_with_uneven_costs(self, costs, jitter):
        class WithCosts(Revenue):
            def start(self, backend):
                return super().start(backend) - backend.xp.array(costs)

            def reward(self, backend, state, time, arm):
                cost = backend.pick(backend.xp.array(costs), arm) + jitter * backend.normal()
                return super().reward(backend, state, time, arm) - cost

        problem = WithCosts.create(horizon=10_000).replace(reward_range=(-np.inf, np.inf))
        assert ratio(problem, agents.RevenueGittins(), agents.GaussianThompson(), 1000) < 1

    def test_revenue_gittins_beside_an_arm_that_always_pays(self):
        offers = {"click_rates": [1, 0.3, 0.5], "amounts": [1, 10, 1], "skew": 0, "horizon": 5000}
        pair = agents.RevenueGittins(), agents.GaussianThompson()
        assert ratio("RevenueBandit-v0", *pair, 1000, **offers) < 1

    @pytest.mark.exhaustive
    def test_contextual_gittins_on_thumbnails_and_titles(self):
        pair = agents.ContextualGittins(), agents.Gittins()
        assert ratio("ThumbnailTitleBandit-v0", *pair, 200) < 0.8

    @pytest.mark.parametrize("batch", [1, 100])
    @pytest.mark.sample(0, thorough=1)
    def test_contextual_gittins_where_the_visitor_does_not_matter(self, batch):
        pair, rates = (agents.ContextualGittins(), agents.LinUCB()), [[0.05, 0.08, 0.06]] * 10
        assert ratio("ContextualThumbnailBandit-v0", *pair, 100, batch, click_rates=rates) < 0.8


def test_a_few_refunds_do_not_make_revenue_gittins_sure():
    stepper = Stepper(agent := agents.RevenueGittins(), 2)
    stepper.learn([0] * 100 + [1] * 20, [10] * 10 + [0] * 90 + [10, -10, -10] + [0] * 17)
    mean, deviation = agent.belief(stepper.state, None)["normal"]
    assert mean[1] + 2 * deviation[1] > mean[0]
