"""The engine's tricks change no result."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from scipy import stats

from bandit_agents import EpsilonGreedy
from bandit_agents._fast.batching import Value, evaluate, varying
from bandit_agents._fast.keys import UnpackedKeys
from bandit_agents._fast.transforms import with_fast_hashes
from bandit_agents.running.seeds import key_data_of, run_seeds
from bandit_agents.running.step import step_key
from bandit_envs.experiments import compare

RUNS = 7
FUNCTIONS = {
    "broadcasts": lambda x, i, t: jnp.where(x[:, :1] > 0, x * t, x[0]) + jnp.clip(t, x[0, 0], 9),
    "layouts": lambda x, i, t: jnp.concatenate([x.T.reshape(-1)[::2], x.ravel("F"), jnp.ones(2)]),
    "stacks": lambda x, i, t: jnp.stack([*x, jnp.ones(3) * t], axis=1),
    "shared index": lambda x, i, t: lax.dynamic_update_index_in_dim(x, x[t] * 2, t - 1, 0),
    "index out of range": lambda x, i, t: lax.dynamic_update_slice(
        x[0], lax.dynamic_slice(x[1], [t - 5], [1]), [t - 6]
    ),
    "one entry": lambda x, i, t: x[0].at[4 * i].add(x[1, 1]).at[i - 1].add(1).at[t].add(2),
    "many entries": lambda x, i, t: (
        jnp.tile(x.ravel(), 12).at[90 * i - 1].add(x[1, 1]).at[i].set(t)[jnp.arange(3) * 71 * i]
    ),
    "own index": lambda x, i, t: x.at[i, 1].add(x[i, i]).at[:, i].set(t),
    "reductions": lambda x, i, t: (
        x.argmax() + x.argmax(0) + x.cumsum(1).sum() + (x @ x.T).max() + jnp.sort(x)
    ),
    "argmax": lambda x, i, t: jnp.stack([jnp.log(x[0]).argmax(), jnp.round(x[1]).argmax()]),
    "shared branch": lambda x, i, t: lax.cond(t > 0, lambda: x + 1, lambda: jnp.zeros_like(x)),
    "own branch": lambda x, i, t: lax.cond(i > 0, lambda: x + t, lambda: -x),
    "loops": lambda x, i, t: lax.fori_loop(0, i + t, lambda _, y: y * 2, jax.nn.relu(x)),
    "nothing varies": lambda x, i, t: jnp.log(t + 1.0),
}


@pytest.mark.sample(1, thorough=3)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_batching_agrees_with_vmap(name):
    rng, function = np.random.default_rng(0), FUNCTIONS[name]
    x, i, t = jnp.float32(rng.normal(size=(2, 3, RUNS))), jnp.arange(RUNS) % 2, jnp.int32(1)
    traced = jax.make_jaxpr(function)(x[..., 0], i[0], t)
    (result,) = evaluate(traced, [Value(x, True), Value(i, True), Value(t, False)], RUNS)
    expected = jax.vmap(function, (-1, -1, None), -1)(x, i, t)
    np.testing.assert_allclose(result.for_each(RUNS), expected, rtol=1e-5)
    assert [result.varies] == varying(traced, [True, True, False]) == [name != "nothing varies"]


def draws(key):
    first, second = jax.random.split(key)
    grid = jax.random.split(second, (2, 2))
    keys = [key, first, grid[0, 1], grid[1, 0], jax.random.fold_in(first, 3)]
    singles = jnp.stack([jax.random.uniform(each) for each in keys])
    many = jax.vmap(jax.random.uniform)(jax.random.split(grid[1, 1], 2))
    return jnp.concatenate([singles, many, jax.random.uniform(grid[0, 0], (3,))])


@pytest.mark.thorough
def test_the_keys_of_all_runs_and_steps_are_independent():
    runs = 20_000
    key_data = key_data_of(run_seeds(0, "agent", range(runs)))
    drawn = np.vstack([jax.vmap(draws, out_axes=-1)(step_key(key_data, step)) for step in (1, 2)])
    assert abs(np.corrcoef(drawn) - np.eye(len(drawn))).max() < 4.5 / np.sqrt(runs)
    assert stats.kstest(np.ravel(drawn), "uniform").pvalue > 1e-3


@pytest.mark.parametrize(
    "function",
    [
        draws,
        lambda key: jax.random.bits(key, (3,), jnp.uint8),
        lambda key: jax.random.bits(key, (2, 2), jnp.uint16),
        lambda key: jax.random.key_data(jax.random.split(key, 3)[1:]),
        lambda key: jax.random.bits(jax.random.fold_in(key, jax.random.bits(key))),
        lambda key: jax.random.permutation(key, 6),
        lambda key: jnp.round(jax.random.gamma(key, jnp.array([0.5, 7])), 3),
        lambda key: lax.cond(jax.random.bernoulli(key), draws, lambda key: -draws(key), key),
    ],
)
@pytest.mark.sample(1, thorough=2)
def test_the_fast_hash_gives_jaxs_own_bits(function):
    key_data = jnp.asarray(key_data_of(run_seeds(0, "agent", range(RUNS))))
    keys = step_key(key_data, 0)
    expected = jax.jit(jax.vmap(function, out_axes=-1))(keys)

    @jax.jit
    def unpacked(key_data):
        traced = jax.make_jaxpr(function)(keys[0])
        return evaluate(traced, [Value(UnpackedKeys(tuple(key_data)), True)], RUNS)[0].array

    assert np.array_equal(unpacked(key_data), expected)
    assert np.array_equal(jax.jit(with_fast_hashes(function))(keys[0]), expected[..., 0])


@pytest.mark.thorough
def test_counts_and_regret_stay_exact_past_float32():
    rates, horizon = np.array([0.9501, 0.95]), 2**24 + 10**6
    options = {"click_rates": rates, "horizon": horizon}
    result = compare("ThumbnailBandit-v0", {"": EpsilonGreedy(0.01)}, runs=1, env_kwargs=options)[
        ""
    ]
    assert result.pulls.sum() == horizon
    assert result.regret[0, -1] == pytest.approx(result.pulls[0] @ (rates.max() - rates), rel=1e-12)
    assert abs(result.total_reward[0] - result.pulls[0] @ rates) < 4 * np.sqrt(horizon * 0.0475)


def test_changing_regret_stays_accurate_in_a_long_run():
    options = {"rates": [[0.3, 0.303], [0.3, 0.303]], "horizon": 3 * 10**6}
    result = compare("PiecewiseBandit-v0", {"": EpsilonGreedy(1)}, runs=1, env_kwargs=options)[""]
    assert result.regret[0, -1] == pytest.approx(result.pulls[0, 0] * 0.003, rel=1e-5)


RACE = """
    import jax, bandit_agents as agents
    from bandit_envs.experiments import compare
    print(jax.device_count(), jax.numpy.ones(1).dtype)
    for env, lineup in {
        "AdsCTR-v0": [agents.ThompsonSampling(0.5, 0.5), agents.UCB1(), agents.ABTest()],
        "PiecewiseBandit-v0": [agents.Batched(agents.SlidingWindowUCB(50), 3), agents.Gittins()],
        "ClassificationBandit-v0": [agents.LinearThompson()],
        "GaussianBandit-v0": [agents.EpsilonGreedy(step_size=0.1)],
    }.items():
        for result in compare(env, lineup, runs=50, env_kwargs={"horizon": 300}).values():
            print(result.pulls.tolist(), result.total_reward.round(2).tolist())
"""


@pytest.mark.exhaustive
def test_x64_and_several_devices_give_the_same_runs(python):
    plain = python(RACE, JAX_PLATFORMS="cpu").splitlines()
    wide = python(RACE, JAX_PLATFORMS="cpu", JAX_ENABLE_X64="1").splitlines()
    split = python(RACE, JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="3").splitlines()
    assert (plain[0], wide[0], split[0]) == ("1 float32", "1 float64", "3 float32")
    assert plain[1:] == split[1:]
    assert plain[1:] == wide[1:]
