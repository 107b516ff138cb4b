"""Where regret would mislead, agents are ranked by their reward."""

import gymnasium as gym
import gymnax
import numpy as np
import pytest

import bandit_envs.functional  # noqa: F401
from bandit_agents import UCB1, Exp3, Gittins, Random
from bandit_envs.experiments import compare, load, watch
from bandit_envs.problems import PROBLEMS, Problem, make_problem
from bandit_envs.simulation.traits import pulls_matter


class Fatigue(Problem):
    def start(self, backend):
        return np.zeros(2)

    def means(self, backend, state, time):
        return np.array([0.5, 0.1]) / (1 + state * np.array([0.03, 0]))

    def advance(self, backend, state, time, arm):
        return state * 0.99 + backend.one_hot(arm, 2)


class LateFatigue(Fatigue):
    def advance(self, backend, state, time, arm):
        return state + backend.one_hot(arm, 2) * (time > 900)


class SoldOut(Fatigue):
    """Only a click, which is rare, changes the state."""

    def step(self, backend, state, time, arm):
        click = backend.uniform() < 1e-4
        return state + click * backend.one_hot(arm, 2), click, 0.0 * arm


@pytest.mark.thorough
def test_the_verdict_follows_the_clicks_when_pulls_wear_an_arm_out(tmp_path):
    compare(Fatigue, [Random(), Gittins()], horizon=3000, runs=50).save(tmp_path / "race")
    results = load(tmp_path / "race")
    summary = results.summary()
    assert summary.regret["Gittins"] < summary.regret["Random"]
    assert (summary.best["Random"], summary.differs["Gittins"]) == (True, True)
    assert results.verdict.startswith('"Random" has the highest mean total reward')
    assert "Total reward so far" in watch(Fatigue, [Random()], horizon=5)._page(None)


def test_which_problems_that_is():
    ours = [env_id for env_id in PROBLEMS if pulls_matter(make_problem(env_id))]
    assert ours == ["TrafficBandit-v0"]
    assert pulls_matter(make_problem(LateFatigue)) and pulls_matter(make_problem(SoldOut))

    class Drifting(Fatigue):
        def advance(self, backend, state, time, arm):
            return state + backend.uniform((2,))

        def reward(self, backend, state, time, arm):
            return backend.poisson(1 + 5 * arm)

    class Burning(Fatigue):
        def advance(self, backend, state, time, arm):
            return state + backend.one_hot(arm, 2) * (backend.uniform() > 0.9999)

    class Declared(Fatigue):
        pulls_matter = False

    found = [pulls_matter(make_problem(each)) for each in (Drifting, Burning, Declared)]
    assert found == [False, True, False]


@pytest.mark.parametrize(
    "make",
    [
        lambda: gym.wrappers.RecordEpisodeStatistics(gym.make("TrafficBandit-v0", horizon=5)),
        lambda: gymnax.make("TrafficBandit-v0", horizon=5),
    ],
)
@pytest.mark.sample(1)
def test_through_the_other_interfaces(make):
    assert compare(make(), [Random()], runs=2).ranked_by == "reward"


def test_in_file_order_the_best_agent_has_the_most_clicks():
    options = {"data": np.tile([[0, 1], [1, 0]], (200, 1))}
    results = compare("AdsCTR-v0", [UCB1(), Exp3()], env_kwargs=options, runs=10)
    assert not results["UCB1"].total_reward.any()
    assert results.summary().best.tolist() == [False, True]
    assert "highest mean total reward" in results.verdict


@pytest.mark.parametrize("env_id", PROBLEMS)
@pytest.mark.sample(0, thorough=1)
def test_every_problem_has_a_line_up_for_compare_and_watch(env_id, tmp_path):
    compare(env_id, runs=2, horizon=60).to_html(tmp_path / "race.html")
    film = watch(env_id, horizon=60)
    film.save(tmp_path / "film.html")
    assert len(film.frames) == 3
