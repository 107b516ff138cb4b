from pathlib import Path

import gymnax
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnax.wrappers import LogWrapper, StickyActionWrapper

import bandit_agents as agents
import bandit_envs.functional  # noqa: F401
from bandit_envs.experiments import rollout

KEY = jax.random.key(0)
KEYS = jax.random.split(KEY, 200)


@pytest.fixture
def easy():
    return gymnax.make("ThumbnailBandit-v0", click_rates=[0.1, 0.9], horizon=200)


@pytest.mark.thorough
def test_is_one_pure_scan(easy):
    agent = agents.ThompsonSampling()
    eager = rollout(agent, *easy, KEY)
    jitted = jax.jit(rollout, static_argnums=1)(agent, *easy, KEY)
    batch = jax.vmap(lambda key: rollout(agent, *easy, key))(jnp.stack([KEYS[0], KEY]))
    assert eager.actions.tolist() == jitted.actions.tolist() == batch.actions[1].tolist()
    assert np.asarray(eager.regret) == pytest.approx(0.8 * (eager.actions == 0))
    assert eager.agent_state.pulls.tolist() == np.bincount(eager.actions).tolist()
    assert rollout(agent, *easy, jax.random.PRNGKey(0)).actions.tolist() == eager.actions.tolist()


def test_vmap_over_params_and_hyper_parameters(easy):
    env, params = easy

    def share_of_arm_one(rates, epsilon):
        agent = agents.EpsilonGreedy(epsilon)
        return rollout(agent, env, params.replace(click_rates=rates), KEY).actions.mean()

    shares = jax.vmap(share_of_arm_one)(
        jnp.array([[0, 1.0], [1, 0], [1, 0]]), jnp.array([0, 0, 1.0])
    )
    assert np.asarray(shares) == pytest.approx([1, 0, 0.5], abs=0.15)


def test_a_new_hyper_parameter_does_not_retrace(easy):
    traces = []

    @jax.jit
    def run(agent):
        traces.append(agent)
        return rollout(agent, *easy, KEY).rewards.sum()

    assert run(agents.UCB1(c=1)) != run(agents.UCB1(c=50.0))
    assert len(traces) == 1


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("env_id", "agent", "at_least"),
    [
        ("BernoulliBandit-misc", agents.ThompsonSampling(), 0.8),
        ("GaussianBandit-misc", agents.UCB1(c=0.1), 0),
        ("SimpleBandit-bsuite", agents.Greedy(), 0.9),
    ],
)
def test_learns_gymnaxs_own_bandits(env_id, agent, at_least):
    env, params = gymnax.make(env_id)
    run = jax.jit(jax.vmap(lambda params, key: rollout(agent, env, params, key), (None, 0)))
    rewards = run(params, KEYS).rewards
    assert rewards.shape == (200, 100)
    assert rewards[:, 50:].mean() > at_least


@pytest.mark.thorough
def test_broken_assumptions_on_other_envs_are_refused():
    env, params = gymnax.make("GaussianBandit-misc")
    with pytest.raises(Exception, match="GaussianThompson"):
        rollout(agents.ThompsonSampling(), env, params, KEY).rewards.block_until_ready()


@pytest.mark.thorough
def test_wrappers_are_not_bypassed(easy):
    env, params = easy
    assert rollout(agents.UCB1(), LogWrapper(env), params, KEY).rewards.mean() > 0.7
    assert rollout(agents.UCB1(), StickyActionWrapper(env, 1.0), params, KEY).rewards.mean() < 0.3


def test_a_horizon_past_the_data_is_refused():
    with pytest.raises(ValueError, match="the most is 10000"):
        rollout(agents.UCB1(), *gymnax.make("AdsCTR-v0"), KEY, horizon=10_001)


def test_an_episode_that_is_truncated_within_the_run_starts_again():
    run = rollout(agents.UCB1(), *gymnax.make("BernoulliBandit-misc"), KEY, horizon=250)
    times = np.asarray(run.observations[:, -1])
    assert np.array_equal(times[:150], times[100:])


def test_another_key_compiles_nothing_but_changed_code_is_run(easy, compilations):
    chosen = [0]

    class Mine(agents.Random):
        def act(self, key, state, obs):
            return chosen[0]

    for agent in (agents.UCB1(c=0.3), Mine()):
        first = rollout(agent, *easy, KEYS[0])
        compilations.clear()
        second = rollout(agent, *easy, KEYS[1])
        assert not compilations
        assert not np.array_equal(first.rewards, second.rewards)
    chosen[0] = 1
    assert rollout(Mine(), *easy, KEY).actions.all()


@pytest.mark.thorough
def test_nested_vmaps_and_gradients(easy):
    def estimate(step_size, key):
        agent = agents.EpsilonGreedy(1.0, step_size=step_size, initial_value=0.0)
        return rollout(agent, *easy, key, horizon=10).agent_state.means()[1]

    sizes = jnp.array([0.099, 0.1, 0.101])
    grid = jax.vmap(jax.vmap(estimate, (None, 0)), (0, None))(sizes, KEYS[:2])
    assert grid[1, 1] == pytest.approx(estimate(0.1, KEYS[1]))
    slope = float(grid[2, 1] - grid[0, 1]) / 0.002
    assert jax.grad(estimate)(0.1, KEYS[1]) == pytest.approx(slope, rel=1e-2)
    assert slope > 0


@pytest.mark.thorough
def test_the_gradient_of_many_runs():
    env, params = gymnax.make("BernoulliBandit-v0", rates=[0.2, 0.5, 0.8], horizon=3)

    def regret(rates):
        play = jax.vmap(lambda key: rollout(agents.UCB1(), env, params.replace(rates=rates), key))
        return play(KEYS[:5]).regret[:, 0].sum()

    value, gradient = jax.value_and_grad(regret)(params.rates)
    assert (float(value), gradient.tolist()) == (pytest.approx(3), [-5, 0, 5])


def test_a_custom_gradient_holds_under_vmap(easy):
    rounded = jax.custom_jvp(lambda x: jnp.round(x))
    rounded.defjvp(lambda x, dx: (jnp.round(x[0]), dx[0]))

    class Rounds(agents.Random):
        weight: jax.Array

        def update(self, state, obs, arm, reward):
            return state + rounded(self.weight)

    def loss(weight, key):
        return rollout(Rounds(weight), *easy, key, horizon=10).agent_state[0]

    assert jax.grad(lambda x: jax.vmap(loss, (None, 0))(x, KEYS[:3]).sum())(0.7) == 30


@pytest.mark.exhaustive
@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="counts Linux's memory mappings")
def test_a_long_lived_process_lets_old_programs_go(python):
    growth = python("""
        import gc, pathlib, gymnax, jax, bandit_envs.functional
        from bandit_agents import Random, Stepper
        from bandit_agents.running import reuse
        from bandit_envs.experiments import compare, rollout

        class Mine(Random):
            pass

        def mappings_after(horizons):
            for horizon in horizons:
                made = gymnax.make("BernoulliBandit-v0", rates=[0.1, 0.2], horizon=horizon)
                for agent in (Random(), Mine()):
                    rollout(agent, *made, keys[0])
                    jax.vmap(lambda key: rollout(agent, *made, key).rewards)(keys)
                    Stepper(agent, 2, horizon).act()
                    for engine in ("plain", "tuned"):
                        compare(made[0].problem, [agent], runs=2, engine=engine)
            gc.collect()
            return pathlib.Path("/proc/self/maps").read_text().count("\\n")

        reuse._MOST_PROGRAMS, keys = 7, jax.random.split(jax.random.key(0))
        before = mappings_after(range(20, 23))
        print(mappings_after(range(23, 33)) - before)
    """)
    assert int(growth) < 100


def test_a_subclass_of_the_env_may_have_settings_of_its_own(easy):
    class Costly(type(easy[0])):
        def step_env(self, *arguments):
            obs, state, reward, *rest = super().step_env(*arguments)
            return obs, state, reward - self.cost, *rest

    totals = []
    for cost in (0, 1):
        env = Costly(easy[0].problem)
        env.cost = cost
        totals.append(rollout(agents.Random(), env, easy[1], KEY).rewards.sum())
    assert totals[0] - totals[1] == 200
