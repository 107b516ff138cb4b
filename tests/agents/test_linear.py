"""The linear agents: units, trends, and one model for described arms."""

from pathlib import Path

import jax
import numpy as np
import pytest

from bandit_agents import UCB1, LinearThompson, LinUCB, Spec, Stepper
from bandit_envs.experiments import compare


def taught(agent, obs, arms, rewards, num_arms=2):
    stepper = Stepper(agent, num_arms, obs_shape=np.shape(obs)[1:], seed=0)
    for row in zip(obs, arms, rewards, strict=True):
        stepper.update(*row)
    return stepper


@pytest.mark.parametrize("agent", [LinUCB(), LinUCB(0.1), LinearThompson()])
@pytest.mark.sample(1)
def test_a_feature_that_only_rises(agent):
    x, arms = np.linspace(0, 100, 2000), np.arange(2000) % 2
    stepper = taught(agent, x[:, None], arms, np.where(arms, 0.5, x / 100))
    assert [stepper.act([at]) for at in (5, 35, 65, 95)] == [1, 1, 0, 0]


def test_a_category_that_first_comes_late():
    late, arms = np.arange(1000) >= 500, np.arange(1000) % 2
    stepper = taught(LinUCB(), np.c_[late, np.ones(1000)], arms, arms == late)
    assert [stepper.act([at, 1]) for at in (0, 1)] == [0, 1]


@pytest.mark.thorough
@pytest.mark.parametrize("agent", [LinUCB(), LinUCB(1, ridge=3)])
def test_the_units_of_the_features_change_no_belief(agent):
    rng = np.random.default_rng(0)
    x, arms, rewards = rng.normal(size=(200, 3)), rng.integers(2, size=200), rng.random(200)
    beliefs = []
    for obs in (x, x * [1e-4, 1, 1e6] + [0, 50, 0]):
        stepper = taught(agent, obs, arms, rewards)
        beliefs.append(np.array(agent.belief(stepper.state, np.float32(obs[0]))["bound"]))
    assert beliefs[0] == pytest.approx(beliefs[1], 1e-3)


def test_the_shared_model_is_the_textbooks():
    rng = np.random.default_rng(0)
    obs, arms, rewards = rng.normal(size=(50, 4, 3)), rng.integers(4, size=50), rng.normal(size=50)
    agent = LinUCB(0.7, standardise=False)
    bounds = agent.belief(taught(agent, obs, arms, rewards, 4).state, np.float32(obs[0]))["bound"]
    x = obs[np.arange(50), arms]
    inverse = np.linalg.inv(np.eye(3) + x.T @ x)
    widths = np.sqrt(np.diag(obs[0] @ inverse @ obs[0].T))
    assert bounds == pytest.approx(obs[0] @ inverse @ x.T @ rewards + 0.7 * widths, 1e-4)


@pytest.mark.thorough
def test_sharing_pays_on_described_arms():
    agents = {"shared": LinUCB(), "sampled": LinearThompson(), "flat": LinUCB(shared=False)}
    regret = compare("LinearBandit-v0", agents, runs=16, horizon=1000).summary().regret
    assert max(regret["shared"], regret["sampled"]) < regret["flat"] / 5
    with pytest.raises(ValueError, match="shared=True needs"):
        LinUCB(shared=True).init(jax.random.key(0), Spec(3, 10, (4,)))


@pytest.mark.thorough
def test_timestamps_that_float32_would_blur_are_refused():
    blind = Stepper(UCB1(), 2, obs_shape=(2,))
    assert [blind.act([1.8e9 + second, 1]) for second in (5, 55)] == [0, 1]
    stepper = Stepper(LinUCB(), 2, obs_shape=(2,))
    stepper.act([1.8e9 + 5, 1])
    with pytest.raises(ValueError, match="Subtract a constant"):
        stepper.act([1.8e9 + 55, 1])
    with pytest.raises(ValueError, match="Subtract a constant"):
        stepper.learn([0, 1], [0, 1], [[1.8e9, 1], [1.8e9 + 60, 1]])
    stepper.learn([0, 1], [0, 1], [[1.8e9, 1], [1.8e9 + 86_401, 1]])  # a day keeps its hours


@pytest.mark.thorough
def test_a_large_state_outlives_the_steps_that_follow():
    stepper, x = Stepper(LinUCB(), 4, obs_shape=(60,)), np.ones(60, np.float32)
    before = stepper.state
    for _ in range(3):
        stepper.update(x, stepper.act(x), 1.0)
        stepper.act(x)
    assert (before.units.observations[0], stepper.state.units.observations[0]) == (0, 3)


@pytest.mark.sample(1)
@pytest.mark.parametrize("agent", [LinUCB(), LinUCB(0.5)], ids=["default", "alpha"])
def test_version_1_goes_on_with_its_own_kind_of_regression(agent, tmp_path):
    """These flattened the rows of three arms, and the one with alpha had no intercept."""
    name = "described.npz" if agent.alpha is None else "described_with_alpha.npz"
    Stepper.load(Path(__file__).parent / "steppers_version_1" / name, agent).save(tmp_path / "new")
    stepper = Stepper.load(tmp_path / "new", agent)
    choices = [stepper.probabilities(obs).argmax() for obs in np.eye(6).reshape(6, 3, 2)]
    assert (
        choices == [[0, 0, 1, 2, 2, 1], [0, 0, 1, 1, 2, 1]][agent.alpha is None]
    )  # as version 1 chose
