"""The units of features, and the layouts in which features come."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from bandit_agents import ContextualGittins, LinearThompson, LinUCB, Spec, Stepper
from bandit_agents.estimates.features import Units

STEPS = 3000
TIME, NORMAL = np.arange(STEPS), np.random.default_rng(0).normal(size=STEPS)
SELDOM = np.random.default_rng(1).random(STEPS) < 0.01


@jax.jit
def units_after(column):
    return jax.lax.scan(lambda units, x: units.add(x), Units.start(1), column[:, None])[0]


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(np.where(TIME == 0, -999, NORMAL), id="a code comes first"),
        pytest.param(np.where(TIME == 1, 1e9, NORMAL), id="a code comes second"),
        pytest.param(np.where(TIME < 200, -999, NORMAL), id="not logged at first"),
        pytest.param(np.where(SELDOM, -999, NORMAL), id="1% codes"),
        pytest.param(np.where(abs(TIME - 1500) < 700, -999, NORMAL), id="a long outage"),
        pytest.param(np.where(TIME < 32, 1e-17, 1) * NORMAL, id="hardly moves at first"),
        pytest.param(np.where(TIME < 900, 1e-3, 1) * NORMAL, id="hardly moves for long"),
        pytest.param(np.where(TIME < 500, 50, 0) + NORMAL, id="changes its level"),
        pytest.param((TIME - 1500) / 866, id="a clock"),
        pytest.param((TIME // 50 % 24 - 11.5) / 6.9, id="the hour of the day"),
    ],
)
def test_usual_values_are_told_apart_and_not_clipped(column):
    """In each column, the usual values have a mean of 0 and a standard deviation of 1."""
    units = units_after(np.float32(column))
    low, high = np.ravel(units.standardised(jnp.array([-1.5, 1.5])) / units.stretch)
    assert -4 < low < high < 4
    assert 1 / 8 < (high - low) / 3 < 2


def test_a_code_for_missing_counts_as_the_mean_and_an_outlier_is_clipped():
    found = units_after(np.float32(NORMAL)).standardised(jnp.array([-999.0, 9999.0, -20.0, 20.0]))
    assert np.ravel(found).tolist() == [0, 0, -4, 4]


def test_clean_features_keep_their_first_units():
    units = units_after(np.float32(NORMAL))
    found = units.mean[0], units.variance[0], units.stretch[0]
    assert found == pytest.approx((NORMAL[:32].mean(), NORMAL[:32].var(), 1), abs=0.15)


@pytest.mark.thorough
def test_a_grown_unit_gives_the_ridge_regression_in_that_unit():
    x, rewards = TIME * 1.0, TIME / STEPS + NORMAL
    stepper = Stepper(LinUCB(1, ridge=500), 1, obs_shape=(1,))
    stepper.learn(0 * TIME, rewards, x[:, None])
    units = stepper.state.units
    assert units.stretch[0] >= 64
    rows = np.c_[(x - float(units.mean[0])) / float(units.variance[0]) ** 0.5, np.full(STEPS, 100)]
    inverse = np.linalg.inv(500 * np.eye(2) + rows.T @ rows)
    expected = rows[-1] @ inverse @ rows.T @ (rewards - rewards[0]), rows[-1] @ inverse @ rows[-1]
    estimate, width = stepper.state.predict(jnp.float32(x[-1:]))
    assert (estimate[0], width[0] ** 2) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("with_arms_own", [True, False])
@pytest.mark.thorough
def test_contextual_gittins_learns_from_a_visitor_in_each_arms_row(with_arms_own):
    def rows(device):
        repeated = np.tile(np.eye(3)[device], (3, 1))
        return np.c_[repeated, np.eye(3)] if with_arms_own else np.c_[repeated, np.ones(3)]

    devices, arms = np.random.default_rng(0).integers(3, size=(2, STEPS))
    clicks = np.random.default_rng(1).random(STEPS) < np.where(arms == devices, 0.3, 0.1)
    stepper = Stepper(agent := ContextualGittins(), 3, obs_shape=rows(0).shape)
    stepper.learn(arms, clicks, [rows(device) for device in devices])
    estimates = jax.jit(jax.vmap(lambda obs: agent.belief(stepper.state, obs)["estimate"]))
    found = estimates(np.float32([rows(device) for device in range(3)]))
    assert np.array(found) == pytest.approx(0.1 + 0.2 * np.eye(3), abs=0.06)


@pytest.mark.thorough
def test_linear_thompson_draws_one_set_of_weights():
    """With weights from N(0, I), each row wins in the directions to which it is closest."""
    agent = LinearThompson(noise=1.0, standardise=False)
    obs = jnp.array([[1.0, 0], [0.9, 0], [0, 1], [-1, 0]])
    state = agent.init(jax.random.key(0), Spec(4, 100, obs.shape, None))
    keys = jax.random.split(jax.random.key(1), 20_000)
    shares = np.bincount(jax.vmap(lambda key: agent.act(key, state, obs))(keys)) / len(keys)
    assert shares[1] == 0
    assert shares == pytest.approx([3 / 8, 0, 1 / 4, 3 / 8], abs=0.014)
