import functools
import signal
import threading

import equinox as eqx
import jax
import jax.numpy as jnp
import matplotlib
import numpy as np
import pytest
from scipy import stats

import bandit_agents as agents
from bandit_envs.experiments import compare, sweep
from bandit_envs.problems import PROBLEMS, Problem
from bandit_envs.simulation import comparing
from bandit_envs.simulation.engine import progress
from bandit_envs.simulation.engine._fast import compiling, runner

SHORT = {"click_rates": [0.2, 0.5, 0.4], "horizon": 700}
run = functools.partial(compare, "ThumbnailBandit-v0", runs=40, env_kwargs=SHORT)


class Always:
    def __init__(self, arm):
        self.arm = arm

    def init(self, key, spec):
        return ()

    def act(self, key, state, obs):
        return self.arm

    def update(self, state, obs, arm, reward):
        return state


class Coin:
    def __init__(self, num_arms, horizon, rng, arms=3):
        self.rng, self.arms = rng, arms

    def act(self, obs):
        return self.rng.integers(self.arms)

    def update(self, obs, arm, reward):
        pass


@pytest.mark.parametrize("agent", [agents.EpsilonGreedy(), Coin])
def test_results_are_consistent(agent):
    results = run({"a": agent})
    result, lengths = results["a"], np.diff(results.steps, prepend=0)
    assert (results.steps[-1], result.regret.shape, result.pulls.shape) == (700, (40, 100), (40, 3))
    assert (np.diff(result.regret) >= 0).all()
    assert result.regret[:, -1] == pytest.approx(result.pulls @ [0.3, 0, 0.1], rel=1e-12)
    assert result.reward @ lengths == pytest.approx(result.total_reward)
    assert result.optimal @ lengths == pytest.approx(result.pulls[:, 1])


@pytest.mark.parametrize("checkpoints", [1, 7, 700, 10**6, [3, 600]])
def test_checkpoints_do_not_change_the_runs(checkpoints):
    every, some = (run([agents.UCB1()], checkpoints=n)["UCB1"] for n in (700, checkpoints))
    assert np.array_equal(some.regret, every.regret[:, some.steps - 1])
    assert np.array_equal(some.total_reward, every.total_reward)


@pytest.mark.thorough
@pytest.mark.parametrize("env_id", ["ThumbnailBandit-v0", "GaussianBandit-v0"])
def test_a_run_depends_only_on_the_seed_and_its_number(env_id, monkeypatch):
    agent = agents.ThompsonSampling() if "Thumb" in env_id else agents.GaussianThompson()
    race = functools.partial(compare, env_id, env_kwargs={"horizon": 1000})
    many = race({"b": agents.Random(), "a": agent}, runs=2100)["a"]
    monkeypatch.setattr(compiling, "core_count", lambda: 3)
    monkeypatch.setattr(runner, "_FIRST_CALL_BYTES", 1)
    few = race({"a": agent}, runs=37)["a"]
    for field in ("regret", "total_reward", "pulls"):
        assert np.array_equal(getattr(few, field), getattr(many, field)[:37])
    assert len(np.unique(many.regret, axis=0)) == 2100


def test_python_runs_depend_only_on_the_seed_and_their_number():
    alone, together = run([Coin], runs=3)["Coin"], run([agents.UCB1(), Coin], runs=5)["Coin"]
    assert np.array_equal(alone.regret, together.regret[:3])
    assert len(np.unique(together.regret, axis=0)) == 5


def test_agents_face_the_same_visitors():
    results = run({"low": Always(0), "high": Always(1)}, checkpoints=700)
    assert (results["low"].reward <= results["high"].reward).all()


def test_seeds_use_all_64_bits():
    first, second = (run([agents.UCB1()], seed=seed)["UCB1"].regret for seed in (1, 2**32 + 1))
    assert not np.array_equal(first, second)


def test_summary_pairs_only_what_is_paired():
    results = run({"best": agents.UCB1(c=1), "jax": agents.UCB1(c=1.1), "python": Coin})
    best, same_visitors, others = (result.regret[:, -1] for result in results.values())
    summary = results.summary()
    assert summary.paired.tolist() == [True, True, False]
    # The clearer loser is tested among three pairs, and the other among the one pair that is left.
    assert summary.p_value["jax"] == pytest.approx(stats.ttest_rel(best, same_visitors).pvalue)
    welch = stats.ttest_ind(best, others, equal_var=False)
    assert np.log(summary.p_value["python"]) == pytest.approx(np.log(3 * welch.pvalue))
    interval = stats.ttest_1samp(best, 0).confidence_interval()
    assert summary.loc["best", ["regret_low", "regret_high"]].tolist() == pytest.approx(interval)


def test_summary_of_twins_and_of_one_run():
    summary = run([agents.UCB1(), agents.UCB1()]).summary()
    assert (summary.index.tolist(), summary.differs.any()) == (["UCB1", "UCB1 #2"], False)
    assert run([agents.UCB1()], runs=1).summary().regret_low.isna().all()


def test_labels_come_from_the_agents():
    lineup = [
        agents.EpsilonGreedy(0.05),
        functools.partial(Coin, arms=2),
        lambda rng: Coin(3, 700, rng),
    ]
    assert list(run(lineup, runs=2)) == ["EpsilonGreedy(epsilon=0.05)", "Coin(arms=2)", "<lambda>"]


def test_a_changed_object_is_compiled_again_and_an_equal_one_is_not(monkeypatch):
    agent = Always(0)
    assert run([agent])["Always"].pulls[0].tolist() == [700, 0, 0]
    agent.arm = 2
    assert run([agent])["Always"].pulls[0].tolist() == [0, 0, 700]
    monkeypatch.setattr(compiling, "Compiled", None)
    assert run([Always(0)])["Always"].pulls[0].tolist() == [700, 0, 0]


def test_callbacks_and_run_time_checks_work_and_are_not_reused(capsys):
    class Calling(Always):
        def act(self, key, state, obs):
            like, arm = jax.ShapeDtypeStruct((), jnp.int32), self.arm
            return jax.pure_callback(lambda: np.int32(arm), like)

        def update(self, state, obs, arm, reward):
            jax.debug.print("paid {}", eqx.error_if(reward, reward < 0, "negative"))
            return state

    results = run([Calling(0), Calling(2)], runs=1, env_kwargs=SHORT | {"horizon": 3})
    assert [result.pulls[0].tolist() for result in results.values()] == [[3, 0, 0], [0, 0, 3]]
    assert capsys.readouterr().out.count("paid") == 6


def test_a_problem_that_reads_a_changed_global_is_compiled_again():
    rates = [1.0, 0.0]

    class Mine(Problem):
        def means(self, backend, state, time):
            return jnp.array(rates)

    for paid in (5, 0):
        result = compare(Mine(labels=("a", "b"), horizon=5), [Always(0)], runs=2)["Always"]
        assert result.total_reward.tolist() == [paid, paid]
        rates.reverse()


def test_a_module_may_branch_on_its_own_fields():
    class Branching(eqx.Module):
        level: float
        init, update = Always.init, Always.update

        def act(self, key, state, obs):
            return 1 if self.level > 0.5 else 0

    results = run([Branching(0.2), Branching(0.9)])
    assert [result.pulls[0].argmax() for result in results.values()] == [0, 1]


@pytest.mark.thorough
def test_any_sampler_works_and_a_key_may_live_in_the_state():
    class Exotic:
        def init(self, key, spec):
            return key

        def act(self, key, state, obs):
            return jnp.minimum(jax.random.poisson(key, 0.5), 1) + jax.random.bernoulli(state)

        def update(self, state, obs, arm, reward):
            return jax.random.split(state)[0]

    none = np.exp(-0.5)
    shares = run([Exotic()])["Exotic"].pulls.mean(axis=0) / 700
    assert shares == pytest.approx([none / 2, 0.5, (1 - none) / 2], abs=0.012)


@pytest.mark.parametrize("env_id", PROBLEMS)
@pytest.mark.sample(0, thorough=1)
def test_the_default_lineup_suits_each_env(env_id):
    results = compare(env_id, runs=16, env_kwargs={"horizon": 20})
    assert len(results) >= 4
    assert ("Gittins" in results) == (env_id.startswith(("Thumb", "Ads", "Log", "Bern")))


def test_no_global_setting_changes():
    before = dict(jax.config.values), dict(matplotlib.rcParams)
    run([agents.Softmax()], runs=17).plot()
    assert (dict(jax.config.values), dict(matplotlib.rcParams)) == before


def test_ctrl_c_stops_the_workers(monkeypatch):
    report, threads = progress.Tracker.report, threading.active_count()
    interrupts = iter([True])

    def interrupt_once(tracker, steps):
        if next(interrupts, False):
            signal.raise_signal(signal.SIGINT)
        report(tracker, steps)

    monkeypatch.setattr(progress.Tracker, "report", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        compare("ThumbnailBandit-v0", [agents.UCB1()], env_kwargs={"horizon": 10**9})
    assert threading.active_count() == threads


def test_long_work_shows_a_bar_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    run([agents.UCB1()], progress=False)
    assert not capsys.readouterr().err
    run([agents.UCB1()])
    assert "Running" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"runs": 0}, "runs"),
        ({"seed": -1}, "seed"),
        ({"agents": []}, "no agents"),
        ({"checkpoints": [701]}, "checkpoint"),
        ({"runs": 10**9}, r"Lower runs \(1,000,000,000\), checkpoints"),
    ],
)
def test_bad_requests_are_refused_before_any_work(settings, message, monkeypatch):
    monkeypatch.setattr(comparing, "Tracker", None)
    with pytest.raises(ValueError, match=message):
        run(**settings)


def test_a_sweep_compiles_once(compilations, sees_a_compilation):
    settings = {"runs": 40, "env_kwargs": SHORT}
    single = run({"a": agents.EpsilonGreedy(0.25, initial_value=0)})["a"]
    compilations.clear()
    grid = {"epsilon": [1 / 16, 0.25, 1], "initial_value": [0, 2]}
    study = sweep("ThumbnailBandit-v0", agents.EpsilonGreedy(), grid, **settings)
    assert not compilations
    assert sees_a_compilation()
    assert np.array_equal(study.results["epsilon=0.25, initial_value=0"].regret, single.regret)
    assert study.summary().epsilon.tolist() == [1 / 16, 1 / 16, 0.25, 0.25, 1, 1]

    axes = study.plot("regret").axes[0]
    assert axes.lines[0].get_ydata()[1] == pytest.approx(single.regret[:, -1].mean())
    sweep("ThumbnailBandit-v0", Coin, {"arms": [1, 2]}, **settings).plot("regret", ax=axes)
    assert len(axes.get_legend().get_texts()) == 3


@pytest.mark.parametrize(
    ("grid", "message"),
    [({"epsilom": [1]}, "'epsilon'"), ({"epsilon": [2]}, "0 to 1"), ({"epsilon": []}, "empty")],
)
def test_a_bad_grid(grid, message):
    with pytest.raises(ValueError, match=message):
        sweep("ThumbnailBandit-v0", agents.EpsilonGreedy, grid)
