"""A user's problem gets all that a built-in one gets."""

import dataclasses
import json
import runpy

import gymnasium as gym
import gymnax
import jax
import numpy as np
import pytest

import bandit_envs
from bandit_agents import UCB1, Random, ThompsonSampling
from bandit_envs.experiments import compare, rollout, sweep
from bandit_envs.grading import read_assignment
from bandit_envs.gymnasium_env import BanditEnv, BanditVectorEnv
from bandit_envs.problems import PROBLEMS, Problem, make_problem
from bandit_envs.problems.gaussian import Gaussian
from bandit_envs.problems.thumbnail import Thumbnail
from bandit_envs.simulation.traits import repeats_its_visitors

SOURCE = """
from dataclasses import dataclass
import numpy as np
from bandit_envs.problems import Problem

@dataclass(frozen=True, kw_only=True, eq=False)
class Fading(Problem):
    rates: np.ndarray
    lasts: int = 1000

    def means(self, backend, state, time):
        return self.rates * (time < self.lasts)
"""
OPTIONS = {"rates": [1, 1, 1], "lasts": 4, "horizon": 10}  # so every run gets four clicks
problem_class = dataclasses.dataclass(frozen=True, kw_only=True, eq=False)


@pytest.fixture
def fading(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(SOURCE)
    yield runpy.run_path("mine.py")["Fading"]
    PROBLEMS.pop("Fading-v0", None), gym.registry.pop("Fading-v0", None)


def clicks(env, **options):
    return compare(env, {"": Random()}, runs=3, env_kwargs=options)[""].total_reward.tolist()


def test_a_registered_id_works_everywhere(fading, recwarn):
    bandit_envs.register("Fading-v0", Thumbnail)
    bandit_envs.register("Fading-v0", fading)  # as when a notebook's cell runs again
    env, envs = gym.make("Fading-v0", **OPTIONS), gym.make_vec("Fading-v0", 2, **OPTIONS)
    env.reset(), envs.reset()
    assert sum(env.step(2)[1] for _ in range(10)) == 4
    assert sum(envs.step([0, 2])[1] for _ in range(10)).tolist() == [4, 4]
    assert not recwarn
    assert (
        rollout(UCB1(), *gymnax.make("Fading-v0", **OPTIONS), jax.random.key(0)).rewards.sum() == 4
    )
    assert clicks("Fading-v0", **OPTIONS) == [4] * 3
    assert compare("Fading-v0", [UCB1()], runs=1, env_kwargs=OPTIONS).title.startswith("Fading-v0")
    with pytest.raises(ValueError, match="another Gymnasium env"):
        bandit_envs.register("CartPole-v1", fading)


def test_options_are_applied_to_a_class_a_file_and_an_object(fading):
    made = fading(rates=np.zeros(2), labels=("a", "b"), horizon=99)
    for env in (fading, "mine.py:Fading", made):
        assert clicks(env, **OPTIONS) == [4] * 3
    assert BanditEnv(made, horizon=5).horizon == 5
    assert BanditEnv("mine.py:Fading", **OPTIONS).action_space.n == 3
    study = sweep("mine.py:Fading", UCB1(), {"lasts": [2, 7]}, runs=2, env_kwargs=OPTIONS)
    assert study.summary().total_reward.tolist() == [2, 7]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs the option rates="),
        (OPTIONS | {"last": 3}, "Did you mean 'lasts'"),
        (OPTIONS | {"lasts": "long"}, "lasts must be a whole number"),
        (OPTIONS | {"rates": "high"}, "rates must be a list of numbers"),
        (OPTIONS | {"rates": [0.5, 2]}, "means must be from 0 to 1"),
        (OPTIONS | {"labels": ["a"]}, r"1 labels, but its means have shape \(3,\)"),
        (OPTIONS | {"horizon": 0}, "horizon"),
    ],
)
def test_options_are_checked(fading, options, message):
    with pytest.raises(ValueError, match=message):
        make_problem(fading, **options)


def test_an_object_made_by_create_takes_only_a_horizon_and_labels():
    ads = make_problem("AdsCTR-v0")
    assert make_problem(ads, horizon=5).horizon == 5
    for options, message in [({"shuffle": True}, "pass the class"), ({"horizon": 10**5}, "10000")]:
        with pytest.raises(ValueError, match=message):
            make_problem(ads, **options)


@pytest.mark.thorough
def test_the_command_and_an_assignment_take_a_file(fading, command, tmp_path, monkeypatch):
    line = "compare mine.py:Fading --set rates=1,1 --set lasts=4 --horizon 9 --agent ucb1 --runs 2"
    assert json.loads(command(*line.split(), "--format", "json").stdout)[0]["total_reward"] == 4
    (tmp_path / "quiz.toml").write_text(
        'version = 1\ntitle = "Quiz"\n[[task]]\nname = "a"\nclass = "A"\nenv = "mine.py:Fading"\n'
        'options = { rates = [0.1, 0.9] }\nreference = "ucb1"\npoints = 1'
    )
    monkeypatch.chdir(tmp_path.parent)
    assert read_assignment(tmp_path / "quiz.toml").tasks[0].problem.rates.tolist() == [0.1, 0.9]


def test_a_subclass_with_other_means_has_other_regret_and_more_options():
    @problem_class
    class Reversed(Thumbnail):
        scale: float = 1.0

        def means(self, backend, state, time):
            return self.scale * self.click_rates[::-1]

    options = {"click_rates": [0, 1], "scale": 0.5, "horizon": 50}
    result = compare(Reversed, {"": Random()}, runs=3, env_kwargs=options)[""]
    assert result.regret[:, -1].tolist() == (0.5 * result.pulls[:, 1]).tolist()


def test_a_state_that_starts_as_a_whole_number_may_grow_by_fractions():
    class Warming(Problem):
        def start(self, backend):
            return 0

        def means(self, backend, state, time):
            return np.ones(2) * (state >= 1)

        def advance(self, backend, state, time, arm):
            return state + 0.25

    assert clicks(Warming, horizon=10) == [6] * 3


def test_a_python_if_on_the_time_is_explained():
    class Jumping(Problem):
        def means(self, backend, state, time):
            return np.zeros(2) if time < 5 else np.ones(2)

    with pytest.raises(ValueError, match=r"(?s)Jumping uses the time.*test_own_problems.py, line"):
        clicks(Jumping)


@pytest.mark.parametrize("engine", ["tuned", "plain"])
@pytest.mark.sample(1)
def test_rewards_outside_the_stated_range_do_not_reach_an_agent_for_clicks(engine):
    class Noisy(Problem):
        def means(self, backend, state, time):
            return np.zeros(2)

        def reward(self, backend, state, time, arm):
            return backend.normal()

    with pytest.raises(ValueError, match="Use GaussianThompson"):
        compare(Noisy, [ThompsonSampling()], runs=2, horizon=20, engine=engine)


def test_means_from_a_mixin_are_the_means():
    class Flat:
        def means(self, backend, state, time):
            return 0 * self.click_rates

    assert type("Mine", (Flat, Thumbnail), {}).create().fixed_means is None


def test_a_gaussian_subclass_pays_its_own_means():
    class Negated(Gaussian):
        def means(self, backend, state, time):
            return -state

    assert clicks(Negated, means=[2], noise=0, horizon=5) == [-10] * 3


@pytest.mark.parametrize("decorate", [problem_class, lambda cls: cls])
@pytest.mark.parametrize("base", [Problem, Thumbnail])
def test_a_default_needs_no_annotation(decorate, base):
    members = {"horizon": 7, "means": lambda self, *_: [1.0] * 5}
    env = BanditEnv(decorate(type("Mine", (base,), members)))
    env.reset()
    assert (env.horizon, env.step(4)[1]) == (7, 1)


@pytest.mark.parametrize("runs", [3, 4])
def test_a_problem_written_for_one_run_is_right_in_a_vector_env(runs):
    class Scaled(Problem):
        def start(self, backend):
            return backend.uniform()

        def observation(self, state):
            return np.ones(2) * state

        def means(self, backend, state, time):
            return np.array([0, 0.5, 1]) * state

    envs = BanditVectorEnv(Scaled, runs)
    obs, _ = envs.reset(seed=0)
    assert (obs.shape, len(set(obs[:, 0]))) == ((runs, 2), runs)
    assert envs.step(np.zeros(runs, int))[4]["regret"] == pytest.approx(obs[:, 0])


def test_a_field_cannot_be_changed_in_place(fading):
    class InPlace(fading):
        def advance(self, backend, state, time, arm):
            self.rates[arm] = 0

    env = BanditEnv(InPlace, **OPTIONS)
    env.reset()
    with pytest.raises(ValueError, match="read-only"):
        env.step(0)


def test_a_fault_in_the_means_shows_when_the_problem_is_made():
    class Misspelt(Problem):
        def means(self, backend, state, time):
            return self.ratse

    with pytest.raises(AttributeError, match="ratse"):
        make_problem(Misspelt, labels=["a", "b"])


def test_a_fault_in_the_reward_is_not_taken_for_a_random_draw():
    class Misspelt(Problem):
        def means(self, backend, state, time):
            return np.zeros(2)

        def reward(self, backend, state, time, arm):
            return self.tabel[time, arm]

    with pytest.raises(AttributeError, match="tabel"):
        repeats_its_visitors(make_problem(Misspelt))
