"""The public operations agree with the NumPy that their docstrings name."""

import jax.numpy as jnp
import numpy as np
import pytest

from bandit_agents import ops


@pytest.mark.sample(1)
@pytest.mark.parametrize("arms", [3, 70])
@pytest.mark.parametrize("row", [(), (3,), (2, 3)])
def test_an_arms_entry_may_be_a_row(arms, row):
    values = jnp.asarray(np.random.default_rng(0).integers(9, size=(arms, *row)))
    assert np.array_equal(ops.value_at(values, 1), values[1])
    assert np.array_equal(ops.set_at(values, 1, values[2]), values.at[1].set(values[2]))
    assert np.array_equal(ops.add_at(values, 1, values[2]), values.at[1].add(values[2]))


@pytest.mark.sample(1)
@pytest.mark.parametrize("arms", [3, 200])
def test_total_counts_booleans(arms):
    assert ops.total(jnp.arange(arms) > 0) == arms - 1
