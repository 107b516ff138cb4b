"""Agents against float64 versions of their formulas."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, special

import bandit_agents as agents
from bandit_agents import Spec, Stepper
from bandit_agents.estimates.index import gittins_index
from bandit_agents.ops import largest_rate_within

KEY, OBS = jax.random.key(0), np.ones(1, np.float32)


def after(agent, spec, observations, arms, rewards):
    def step(state, feedback):
        return agent.update(state, *feedback), None

    feedback = jnp.float32(observations), jnp.int32(arms), jnp.float32(rewards)
    return jax.lax.scan(step, agent.init(KEY, spec), feedback)[0]


def shares(agent, arms, rewards, num_arms=3):
    state = after(agent, Spec(num_arms, 100), np.ones((len(arms), 1)), arms, rewards)
    chosen = jax.vmap(agent.act, (0, None, None))(jax.random.split(KEY, 40_000), state, OBS)
    return np.bincount(chosen, minlength=num_arms) / len(chosen)


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        (agents.Greedy(), [0.5, 0, 0.5]),
        (agents.Greedy(ties="first"), [1, 0, 0]),
        (agents.EpsilonGreedy(0.3), [0.45, 0.1, 0.45]),
        (agents.EpsilonGreedy(0.3, ties="first"), [0.8, 0.1, 0.1]),
        (agents.DecayedEpsilonGreedy(), [0.3798, 0.2404, 0.3798]),  # ε = 1 / ln 4
        (agents.DecayedEpsilonGreedy(lambda t: 1.2 / t), [0.45, 0.1, 0.45]),
        (agents.Softmax(1), [0.4223, 0.1554, 0.4223]),
        (agents.Softmax(1e-6), [0.5, 0, 0.5]),
        (agents.UCB1(), [1, 0, 0]),
        (agents.UCB1(ties="random"), [0.5, 0, 0.5]),
        pytest.param(
            agents.ThompsonSampling(), [7 / 15, 1 / 15, 7 / 15], marks=pytest.mark.thorough
        ),
    ],
    ids=repr,
)
def test_policy_after_a_click_a_miss_and_a_click(agent, expected):
    assert shares(agent, [0, 1, 2], [1, 0, 1]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "name", ["greedy", "epsilon-greedy", "decayed-epsilon-greedy", "softmax", "ucb1", "thompson"]
)
def test_on_clicks_the_state_is_the_step_the_pulls_and_the_sums(name):
    state = after(agents.AGENTS[name](), Spec(2, 10_000), np.ones((3, 1)), [0, 1, 1], [1, 0, 1])
    assert [leaf.tolist() for leaf in jax.tree.leaves(state)] == [4, [1, 2], [1, 1]]


def test_a_constant_step_size_starts_from_the_first_reward_in_any_unit():
    agent = agents.Greedy(step_size=0.5)
    state = after(agent, Spec(2, 9, reward_range=None), np.ones((2, 1)), [0, 0], [40, 20])
    assert agent.belief(state, OBS)["estimate"].tolist() == [30, np.inf]


def test_a_constant_step_size_fades_the_initial_value():
    agent = agents.Greedy(initial_value=5, step_size=0.5)
    assert after(agent, Spec(2, 9), np.ones((2, 1)), [0, 0], [1, 0]).means(5).tolist() == [1.5, 5]


def test_ab_test_keeps_its_winner_whatever_it_pays():
    stepper, arms = Stepper(agents.ABTest(0.3), 3, horizon=20), []
    for step in range(20):
        arms.append(stepper.act(OBS))
        stepper.update(OBS, arms[-1], {0: 0.4, 1: 0.5, 2: 0}[arms[-1]] * (step < 6))
    assert arms == [0, 1, 2] * 2 + [1] * 14


@pytest.mark.parametrize("schedule", [0.1, lambda t: min(1, 1 / t), lambda t: jnp.log(-t)])
def test_a_bad_schedule_is_refused(schedule):
    with pytest.raises(ValueError, match="schedule"):
        agents.DecayedEpsilonGreedy(schedule)


def test_kl_index_matches_root_finding():
    rates = [0, 1e-5, 1e-3, 0.04, 0.3, 0.5, 0.9, 0.999]
    p, d = (grid.ravel() for grid in np.meshgrid(rates, np.geomspace(1e-8, 20, 30)))

    def root(p, d):
        def excess(q):
            return special.rel_entr(p, q) + special.rel_entr(1 - p, 1 - q) - d

        return optimize.brentq(excess, p, 1 - 1e-12) if excess(1 - 1e-12) > 0 else 1

    found = largest_rate_within(jnp.float32(p), jnp.float32(d))
    assert np.asarray(found) == pytest.approx(list(map(root, p, d)), abs=2e-6)


@pytest.mark.parametrize(("a", "b"), [(1, 1), (2, 40), (8, 200), (20, 20), (30, 5)])
@pytest.mark.parametrize("steps", [1, 20, 300])
def test_gittins_is_near_the_exact_index(a, b, steps):
    def advantage(sure_rate):
        value = np.zeros(steps + 1)
        for pulls in reversed(range(steps)):
            p = (a + np.arange(pulls + 1)) / (a + b + pulls)
            play = p - sure_rate + p * value[1:] + (1 - p) * value[:-1]
            value = np.maximum(play, 0)
        return play[0]

    std = np.sqrt(a * b / (a + b + 1)) / (a + b)
    index = gittins_index(a / (a + b), a + b, steps - 1)
    assert abs(index - optimize.brentq(advantage, 0, 1)) < std / 4


@pytest.mark.parametrize("window", [1, 7, 4096, 5000])
def test_sliding_window_counts_the_last_steps(window):
    rng = np.random.default_rng(0)
    arms, rewards = rng.integers(3, size=12_000), rng.integers(2, size=12_000)
    state = after(agents.SlidingWindowUCB(window), Spec(3, 12_000), arms[:, None], arms, rewards)
    assert state.pulls.tolist() == np.bincount(arms[-window:], minlength=3).tolist()
    assert (
        state.rewards.value.tolist() == np.bincount(arms[-window:], rewards[-window:], 3).tolist()
    )


def test_discounting():
    state = after(agents.DiscountedUCB(0.5), Spec(2, 9), np.ones((3, 1)), [0, 0, 1], [1, 0, 1])
    assert (state.pulls.value.tolist(), state.rewards.value.tolist()) == ([0.75, 1], [0.25, 1])


def test_counts_stay_exact_past_float32():
    agent, steps = agents.Greedy(), 2**24 + 5_000
    state = jax.lax.fori_loop(
        0,
        steps,
        lambda _, state: agent.update(state, OBS, 0, 1.0),
        agent.init(KEY, Spec(2, steps)),
    )
    assert (state.pulls[0], state.sums[0], state.means()[0]) == (steps, steps, 1)


@pytest.mark.thorough
def test_regressions_stay_accurate_for_a_million_steps():
    rng, steps = np.random.default_rng(0), 10**6
    x = np.c_[np.eye(3)[rng.integers(3, size=steps)], rng.normal(2, 3, steps), np.ones(steps)]
    arms = (rng.random(steps) < 0.01).astype(int)
    rewards = x @ [0.1, 0.5, 0.2, 0.03, 0.1] + rng.normal(size=steps)  # x is collinear
    state = after(agents.LinUCB(1, standardise=False), Spec(2, steps, (5,), None), x, arms, rewards)
    for arm in (0, 1):
        own = x[arms == arm]
        inverse = np.linalg.inv(np.eye(5) + own.T @ own)
        for probe in x[:5]:
            estimate, uncertainty = (values[arm] for values in state.predict(jnp.float32(probe)))
            assert estimate == pytest.approx(probe @ inverse @ own.T @ rewards[arms == arm], 1e-3)
            assert uncertainty == pytest.approx(np.sqrt(probe @ inverse @ probe), 1e-3)


@pytest.mark.thorough
def test_exp3_stays_accurate_for_a_million_steps():
    agent, steps = agents.Exp3(0.01), 10**6

    def step(state, draws):
        arm = agent.act(draws[0], state, OBS)
        reward = jnp.float32(draws[1] < jnp.array([0.5, 0.4, 0.2])[arm])
        return agent.update(state, OBS, arm, reward), (
            arm,
            reward / agent.probabilities(state, OBS)[arm],
        )

    draws = jax.random.split(KEY, steps), np.random.default_rng(0).random(steps, np.float32)
    state, (arms, estimates) = jax.lax.scan(step, agent.init(KEY, Spec(3, steps)), draws)
    expected = np.bincount(arms, np.float64(estimates)) * 0.01 / 3
    assert expected.max() > 1000  # far past where exp overflows
    assert np.asarray(state.log_weights.value) == pytest.approx(expected, rel=1e-6)
    assert np.asarray(agent.probabilities(state, OBS)) == pytest.approx(
        [0.99 + 0.01 / 3, 0.01 / 3, 0.01 / 3], 1e-5
    )
