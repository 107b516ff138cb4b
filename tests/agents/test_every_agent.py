"""What holds for every built-in agent."""

import dataclasses

import jax
import numpy as np
import pytest
from scipy import stats

from bandit_agents import AGENTS, Batched, Spec, ThompsonSampling, check_agent
from bandit_agents.errors import needs_unit_rewards
from bandit_envs.experiments import compare

RATES = np.array([0.1, 0.6, 0.3, 0.2])
IN_TURN = {"ucb1", "ab-test"}  # these start at arm 0
WITH_PROBABILITIES = {"random", "softmax", "gradient", "exp3"} | {
    n for n in AGENTS if "greedy" in n
}


def make(name):
    return Batched(ThompsonSampling(), 5) if name == "batched" else AGENTS[name]()


def run(agent, rates=RATES, seed=0, runs=400):
    options = {"rates": rates, "horizon": 300}
    return compare("BernoulliBandit-v0", {"": agent}, runs=runs, seed=seed, env_kwargs=options)[""]


def numeric_fields(agent):
    return [f.name for f in dataclasses.fields(agent) if isinstance(getattr(agent, f.name), float)]


@pytest.mark.parametrize("name", AGENTS)
class TestEveryAgent:
    @pytest.mark.sample(1, thorough=3)
    def test_first_action(self, name):
        agent, keys = make(name), jax.random.split(jax.random.key(0), 4000)
        state = agent.init(keys[0], Spec(5, 100))
        arms = jax.jit(jax.vmap(agent.act, (0, None, None)))(keys, state, np.ones(1, np.float32))
        if name in IN_TURN:
            assert not arms.any()
        else:
            assert stats.chisquare(np.bincount(arms, minlength=5)).pvalue > 1e-4

    @pytest.mark.sample(1, thorough=5)
    def test_permuting_the_arms_leaves_mean_regret_alone(self, name):
        first = run(make(name)).regret[:, -1]
        second = run(make(name), RATES[[3, 2, 0, 1]], seed=1).regret[:, -1]
        error = np.sqrt((first.var() + second.var()) / len(first))
        # Taking turns gives the early arms one more pull, which is worth at most the largest gap.
        assert abs(first.mean() - second.mean()) < 4 * error + 0.5 * (name in IN_TURN)

    @pytest.mark.sample(1, thorough=4)
    def test_one_seed_reproduces_and_runs_differ(self, name):
        first = run(make(name))
        assert np.array_equal(first.regret, run(make(name)).regret)
        assert not np.array_equal(first.total_reward, run(make(name), seed=1).total_reward)
        assert len(np.unique(first.total_reward)) > 10
        assert (first.pulls.sum(axis=1) == 300).all()

    @pytest.mark.sample(1, thorough=6)
    def test_a_run_does_not_depend_on_the_number_of_runs(self, name):
        assert np.array_equal(run(make(name), runs=1).regret, run(make(name)).regret[:1])

    @pytest.mark.sample(1, thorough=10)
    def test_new_values_do_not_retrace(self, name, compilations, sees_a_compilation):
        agent = make(name)
        run(agent)
        compilations.clear()
        halved = {field: getattr(agent, field) / 2 for field in numeric_fields(agent)}
        run(dataclasses.replace(agent, **halved | ({"size": 9} if "size" in halved else {})))
        run(agent, RATES / 2, seed=5)
        assert not compilations
        assert sees_a_compilation()

    def test_bad_hyper_parameters_are_refused(self, name):
        agent = make(name)
        for field in numeric_fields(agent):
            for value in (float("nan"), float("inf"), "high", [[1, 2]], [1, -1]):
                with pytest.raises(ValueError, match=field):
                    dataclasses.replace(agent, **{field: value})

    @pytest.mark.sample(1, thorough=3)
    def test_learns_an_easy_problem(self, name):
        if name == "random":
            with pytest.raises(ValueError, match="does not learn"):
                check_agent(make(name))
        else:
            check_agent(make(name))

    @pytest.mark.sample(1, thorough=3)
    def test_probabilities_are_those_of_act(self, name):
        agent, obs = make(name), np.ones(1, np.float32)
        state = agent.init(jax.random.key(0), Spec(3, 100))
        for arm, reward in [(0, 1.0), (1, 0.0), (2, 1.0)]:
            state = agent.update(state, obs, arm, reward)
        assert hasattr(agent, "probabilities") == (name in WITH_PROBABILITIES)
        if name in WITH_PROBABILITIES:
            keys = jax.random.split(jax.random.key(1), 40_000)
            arms = jax.jit(jax.vmap(agent.act, (0, None, None)))(keys, state, obs)
            shares = np.bincount(arms, minlength=3) / len(keys)
            assert np.asarray(agent.probabilities(state, obs)) == pytest.approx(shares, abs=0.01)

    def test_one_arm(self, name):
        agent, key = make(name), jax.random.key(0)
        state = agent.init(key, Spec(1, 10))
        assert jax.jit(agent.act)(key, state, np.ones(1, np.float32)) == 0

    @pytest.mark.sample(1, thorough=4)
    def test_gaussian_rewards_are_learned_or_refused(self, name):
        agent, options = make(name), {"means": [-1, 2, 0], "horizon": 300}
        if needs_unit_rewards(agent):
            with pytest.raises(
                ValueError, match=r"Use (Gaussian|UCB1|Gradient|Discounted|Lin|Seq)"
            ):
                compare("GaussianBandit-v0", [agent], env_kwargs=options)
        else:
            pulls = compare("GaussianBandit-v0", {"": agent}, runs=64, env_kwargs=options)[""].pulls
            assert (pulls[:, 1].mean() > 120) == (name != "random")
