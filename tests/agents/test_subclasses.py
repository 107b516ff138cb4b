"""A subclass of a built-in agent is an agent like any other."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from bandit_agents import AGENTS, UCB1, Spec
from bandit_agents.errors import needs_unit_rewards
from bandit_envs.experiments import compare


@pytest.mark.thorough
@pytest.mark.parametrize("env", ["BernoulliBandit-v0", "GaussianBandit-v0"])
def test_an_override_of_act_may_call_a_helper(env):
    class Mine(UCB1):
        def act(self, key, state, obs):
            return self.bounds(state).argmax()

    results = compare(env, {"mine": Mine(), "ours": UCB1()}, runs=4, horizon=100)
    assert np.array_equal(results["mine"].pulls, results["ours"].pulls)


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "batched"])
def test_every_method_takes_the_agent_as_it_was_made_and_the_state_that_init_gave(name):
    agent = AGENTS[name]()
    spec = Spec(3, 100, (2,), (0, 1) if needs_unit_rewards(agent) else None)

    def call_the_helpers(key, obs):
        state = agent.update(agent.init(key, spec), obs, jnp.int32(0), jnp.float32(1))
        helpers = [
            getattr(agent, x) for x in ("bounds", "indices", "posterior") if hasattr(agent, x)
        ]
        has_obs = name.startswith(("lin", "contextual"))
        return [helper(state, obs) if has_obs else helper(state) for helper in helpers]

    results = jax.eval_shape(call_the_helpers, jax.random.key(0), jnp.ones(2))
    assert all(result.shape == (3,) for result in jax.tree.leaves(results))
